"""The heuristics that any search can use in the lifted space."""

from __future__ import annotations

from prodsys.errors import RunError
from prodsys.language.decimals import Decimal
from prodsys.language.program import ValueStatement
from prodsys.language.values import written
from prodsys.matching.context import ONCE, Origin
from prodsys.planning.lifted.space import LiftedSpace
from prodsys.search.space import Heuristic

_FAR = 1e300
_QUERY_WORK = 50


class LiftedGoalCount(Heuristic):
    """How many of the goal's facts, independent parts and instances of a `forall` fail."""

    def __init__(self, space: LiftedSpace) -> None:
        self._space = space

    def estimate(self, state: int) -> float:
        space = self._space
        if space.goal.parts:
            space.visit(state)
        return space.unmet_facts(state) + sum(len(unmet) for _, unmet in space.goal.unmet_parts())


class OwnHeuristic(Heuristic):
    """The program's `heuristic`. It only guides: not even an infinite value rules a state out."""

    def __init__(self, space: LiftedSpace, measure: ValueStatement) -> None:
        self._space = space
        self._position = measure.position
        self._value = space.matcher.query(Origin("the heuristic", measure.position), (), (), (measure.value,))

    def estimate(self, state: int) -> float:
        self._space.visit(state)
        self._space.database.spend(_QUERY_WORK)
        (value,) = next(self._value(ONCE))
        if isinstance(value, bool) or not isinstance(value, int | float | Decimal):
            raise RunError(f"the heuristic is {written(value)}, not a number", self._position)
        return float(max(0, min(_FAR, value)))
