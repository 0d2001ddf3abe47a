"""The two kinds of problem that the planner searches, ground and lifted, and the choice between them."""

from __future__ import annotations

from collections.abc import Collection
from functools import cached_property
from typing import TypeAlias

from prodsys.containers import BatchedMeter
from prodsys.errors import RunError
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.relevance import Pruner
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.language.fluents import basic_fluents
from prodsys.language.printing import Printer
from prodsys.limits import Meter
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.options import LIFTED_HEURISTICS
from prodsys.planning.spaces.heuristic_factory import ground_heuristic, linear_heuristic
from prodsys.planning.spaces.literal_printer import LiteralPrinter
from prodsys.search.space import Heuristic
from prodsys.simulator import Simulator
from prodsys.steps import Step

_SMALL_TASK = 20_000  # literals in the task


class GroundProblem:
    """Raises `Ungroundable`, or a `RunError` that may belong to a state that is never reached.

    Unless it is to be `whole`, what cannot help with the goal is left out.
    """

    slowness = 1

    def __init__(self, start: Instance, meter: Meter, whole: bool, with_own_heuristic: bool) -> None:
        self.program = start.program
        self.meter = BatchedMeter(meter)
        self.grounding = Grounding(
            start.program, start.database(), start.program.heuristic if with_own_heuristic else None
        )
        self.pruner = Pruner(self.grounding.task, self.meter)
        self.goal_is_reachable = all(self.pruner.reachable[literal] for literal in self.grounding.task.goal)
        self.task = self.pruner.pruned(whole or with_own_heuristic or self.grounding.has_ambiguous_operators)
        self.is_small = len(self.task.conditions.items) + len(self.task.results.items) < _SMALL_TASK
        self.has_equal_costs = len(set(self.task.costs)) <= 1

    @cached_property
    def space(self) -> GroundSpace:
        return GroundSpace(self.task, self.meter)

    @cached_property
    def relaxation(self) -> Relaxation:
        return Relaxation(self.space)

    def usable(self, name: str | None, admissible: bool) -> str:
        return name or ("lmcut" if admissible else "ff")

    def heuristic(self, name: str, by_cost: bool = True) -> Heuristic:
        if name == "file":
            return linear_heuristic(self.space, self.grounding, self.pruner)
        return ground_heuristic(name, by_cost, self.space, lambda: self.relaxation, self.meter)

    def step(self, move: int) -> Step:
        return Step(*self.grounding.step(self.task.steps[move]))

    def facts(self, state: int) -> list[str]:
        """The state's facts that can change."""
        return [self.literal(2 * atom) for atom in sorted(self.space.atoms(state)) if atom < self.task.basic_count]

    def literal(self, literal: int) -> str:
        return self._printer.literal(literal)

    @cached_property
    def _printer(self) -> LiteralPrinter:
        return LiteralPrinter(self.program, self.grounding, self.pruner)


class LiftedProblem:
    slowness = 100  # how much longer the same work takes than in a ground space
    is_small = True
    goal_is_reachable = True  # as far as is known

    def __init__(self, start: Instance, meter: Meter, because: str) -> None:
        from prodsys.planning.spaces.lifted import LiftedSpace

        self.program = start.program
        self.meter = BatchedMeter(meter)
        self.because = because
        self.space = LiftedSpace(Simulator(start))
        costs = {getattr(operator.cost, "value", None) for operator in self.program.operators}
        self.has_equal_costs = len(costs) <= 1 and None not in costs

    def usable(self, name: str | None, admissible: bool) -> str:
        if name in LIFTED_HEURISTICS:
            return name
        return "blind" if admissible else "file" if self.program.heuristic else "goal-count"

    def heuristic(self, name: str, by_cost: bool = True) -> Heuristic:
        from prodsys.planning.spaces.lifted import LiftedGoalCount, OwnHeuristic

        if name == "file" and self.program.heuristic:
            return OwnHeuristic(self.space, self.program.heuristic)
        return LiftedGoalCount(self.space) if name == "goal-count" else Heuristic()

    def step(self, move: int) -> Step:
        step: Step = self.space.edges[move][0]
        return step

    def facts(self, state: int) -> list[str]:
        self.space.visit(state)
        printer, table = Printer(self.program), self.space.simulator.database.table
        return sorted(printer.fact(name, row) for name in basic_fluents(self.program) for row in table(name))


Problem: TypeAlias = GroundProblem | LiftedProblem


def problem_of(start: Instance, meter: Meter, heuristics: Collection[str], whole: bool, lifted: bool) -> Problem:
    """Ground if that is possible, and not ruled out."""
    because = "it was asked for"
    if not lifted:
        start.budget.activity = lambda: "grounding"
        try:
            return GroundProblem(start, meter, whole, "file" in heuristics)
        except Ungroundable as cause:
            because = str(cause)
        except RunError as error:  # it counts only in a state that is really reached
            because = f"in some state that might be reached: {error.message}"
    return LiftedProblem(start, meter, because)
