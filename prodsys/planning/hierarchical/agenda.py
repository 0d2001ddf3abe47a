"""What is left of a method once some of its subtasks are done. Those are given as a bit for each.

They are mostly its first, so no question here goes through all of a long method.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import accumulate
from math import inf
from typing import NamedTuple

from prodsys.language.analysis import variables
from prodsys.language.program import ForEachSubtask, Method, Subtask
from prodsys.language.tasks import simple_subtasks
from prodsys.planning.hierarchical.hopes import Hopes
from prodsys.planning.hierarchical.reach import Reach


class Outlook(NamedTuple):
    """Of some subtasks, as a `Stage` has it."""

    least_cost: float
    fewest_steps: float
    hopes: int

    def joined(self, other: Outlook) -> Outlook:
        return Outlook(self[0] + other[0], self[1] + other[1], self[2] | other[2])


class Agenda:
    def __init__(self, method: Method, reach: Reach, hopes: Hopes) -> None:
        ranges, subtasks = reach.ranges(method), method.subtasks

        def outlook(subtask: Subtask | ForEachSubtask) -> Outlook:
            bits = 0
            for each in simple_subtasks((subtask,)) if hopes else ():
                slots = map(reach.slot, each.arguments)
                bits |= hopes.of(each.name, [ranges.get(slot) if isinstance(slot, str) else slot for slot in slots])
            if isinstance(subtask, ForEachSubtask):
                return Outlook(0.0, 0.0, bits)
            return Outlook(reach.least_costs.get(subtask.name, inf), reach.fewest_steps.get(subtask.name, inf), bits)

        self.is_plain = all(isinstance(each, Subtask) for each in subtasks)
        self._own = list(map(outlook, subtasks))
        nothing = Outlook(0.0, 0.0, 0 if hopes else -1)
        self._from = list(accumulate(reversed(self._own), Outlook.joined, initial=nothing))[::-1]
        self._users: dict[str, int] = {}
        for place, subtask in enumerate(subtasks):
            for name in variables(subtask):
                self._users[name] = self._users.get(name, 0) | 1 << place
        self._is_ordered, self._before = method.orderings is None, [0] * len(subtasks)
        for before, after in method.orderings or ():
            self._before[after] |= 1 << before

    def outlook(self, done: int) -> Outlook:
        found = self._from[done.bit_length()]
        for place in _unset(done, done.bit_length()):
            found = found.joined(self._own[place])
        return found

    def uses(self, done: int, variable: str) -> bool:
        return bool(self._users.get(variable, 0) & ~done)

    def choices(self, done: int) -> Iterator[int | None]:
        """The subtasks that may come next, or None at the end."""
        if done.bit_count() == len(self._own):
            return iter([None])
        if self._is_ordered:
            return iter([done.bit_length()])
        return (place for place in _unset(done, len(self._own)) if not self._before[place] & ~done)


def _unset(bits: int, end: int) -> Iterator[int]:
    while (place := (~bits & (bits + 1)).bit_length() - 1) < end:
        yield place
        bits |= 1 << place
