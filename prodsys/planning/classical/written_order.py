"""The order in which the program writes its goals and preconditions, which grounding does not keep."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from math import inf

from prodsys.grounding.formulas import Bindings
from prodsys.language.nodes import Conditions
from prodsys.matching.context import ONCE, Origin
from prodsys.planning.spaces.problems import GroundProblem


class WrittenOrder:
    """The literals that one condition stands for, as a `forall` or a derived fact does, take its place together."""

    def __init__(self, problem: GroundProblem) -> None:
        self._problem = problem
        self._places = cache(self._find_places)

    def sorted(self, literals: Sequence[int], operator: int) -> tuple[int, ...]:
        """Of an operator's conditions; with -1, of the goal's."""
        places = self._places(operator)
        return tuple(sorted(literals, key=lambda literal: places.get(literal >> 1, inf)))

    def _find_places(self, operator: int) -> dict[int, int]:
        """Each condition is ground again, alone, which gives the same atoms."""
        grounding, renamed = self._problem.grounding, self._problem.pruner.renamed
        places: dict[int, int] = {}
        opened = set()
        for table, conditions in self._written(operator):
            columns = grounding.formulas.columns(grounding.formulas.extended(table, conditions), conditions)
            pending = [literal for column in columns for literal in column][::-1]
            while pending:
                literal = pending.pop()
                if literal < len(renamed) and renamed[literal] >= 0:
                    places.setdefault(renamed[literal] >> 1, len(places))
                if not literal & 1 and literal not in opened:
                    opened.add(literal)
                    pending += reversed(grounding.circuit.inputs(literal >> 1))
        return places

    def _written(self, operator: int) -> Iterable[tuple[Bindings, Conditions]]:
        grounding = self._problem.grounding
        if operator < 0:
            goals = grounding.program.goals
            return [(Bindings((), ONCE, Origin("the goal", goal.position)), goal.conditions) for goal in goals]
        written, arguments = grounding.operator_of(self._problem.task.steps[operator])
        return [(arguments, written.conditions)]
