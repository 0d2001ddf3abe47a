"""Stages, which methods are compiled to. A search is at a stage with some values, which it passes on to the next."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys.containers import IntVector
from prodsys.database.words import Symbols, Words

if TYPE_CHECKING:
    from prodsys.matching.joins import Join
    from prodsys.planning.lifted.space import StepJoin

# It matches conditions; takes a step; does a compound task; does one as the last thing, so that it need not come back;
# gives a task's caller the arguments that were free; or lists subtasks that only the state can tell.
MATCH, STEP, CALL, TAIL_CALL, RETURN, LIST = range(6)


class Head(NamedTuple):
    """A compound task, and which of its arguments are given."""

    name: str
    given: tuple[bool, ...]


class Link:
    """To a stage that is compiled when it is first reached. There may turn out to be none."""

    def __init__(self, stage: Stage | None = None, make: Callable[[], Stage | None] | None = None) -> None:
        self._stage, self._make = stage, make

    def stage(self) -> Stage | None:
        if self._make is not None:
            self._stage, self._make = self._make(), None
        return self._stage


class Stage:
    """`given` and `kept` are places among its values, then its `constants`, and then the arguments that were free.

    The first are the arguments of its task, and the second the values for the stage that is `following`. A match has
    its join's results for those. `alike` has pairs of places that must agree. From here to its method's end, the steps
    cost at least `least_cost`, are at least `fewest_steps`, and could give the goals whose bits `hopes` has, or any if
    that is -1. `claims` are the facts that the steps after a call use up: a table's number, and places of values.
    """

    def __init__(self, number: int, kind: int, task: Any = None) -> None:
        self.number, self.kind, self.task = number, kind, task
        self.method: Any = None  # that a match begins
        self.uses = 0  # how often that has applied
        self.join: Join | None = None
        self.operators: tuple[StepJoin, ...] = ()  # of a step; PDDL's actions may share a name
        self.reads_derived = False
        self.width = 0  # of a match's results
        self.lister: Callable[[tuple[Any, ...]], Stage | None] | None = None
        self.following = self.otherwise = self.callee = _NOWHERE
        self.given = self.kept = self.alike = self.free = _NONE
        self.constants = _NO_WORDS
        self.least_cost = self.fewest_steps = 0.0
        self.hopes = -1
        self.claims: tuple[tuple[int, tuple[int, ...]], ...] = ()

    def pass_on(self, given: Sequence[int], kept: Sequence[int], alike: Sequence[int], free: Sequence[int]) -> None:
        """`free` has the columns of a step's free arguments."""
        self.given, self.kept, self.alike, self.free = [_places(tuple(each)) for each in (given, kept, alike, free)]

    def keep_constants(self, values: Sequence[object], symbols: Symbols) -> None:
        self.constants = Words()
        for value in values:
            self.constants.push(symbols.intern(value))


@lru_cache(1024)
def _places(places: tuple[int, ...]) -> IntVector:
    """Shared, as a `forall` makes a stage for each of its subtasks."""
    vector = IntVector()
    for place in places:
        vector.push(place)
    return vector


_NOWHERE, _NONE, _NO_WORDS = Link(), IntVector(), Words()
