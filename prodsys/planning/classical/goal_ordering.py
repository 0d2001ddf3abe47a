"""Goal ordering: which of two goals to achieve first, by the direct analysis of Koehler and Hoffmann (2000)."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from prodsys.containers import BatchedMeter
from prodsys.planning.classical.achievers import Achievers


class GoalOrder:
    def __init__(self, achievers: Achievers, meter: BatchedMeter) -> None:
        self._achievers = achievers
        self._meter = meter
        self._blocked_by = cache(self._find_blocked)
        self.precedes = cache(self._must_precede)

    def sorted(self, goals: Sequence[int], distances: Sequence[float]) -> list[int]:
        """Each after those that it would get in the way of; else the hardest first, as it disturbs the most."""
        self._meter.spend(len(goals) ** 2)
        waiting = {goal: {other for other in goals if self.precedes(other, goal)} for goal in goals}
        ordered = []
        while waiting:
            first = min(waiting, key=lambda goal: (len(waiting[goal]), -distances[goal]))
            ordered.append(first)
            del waiting[first]
            for earlier in waiting.values():
                earlier.discard(first)
        return ordered

    def _must_precede(self, goal: int, other: int) -> bool:
        """Whether, once the other goal is achieved, this one seems out of reach without undoing that."""
        return goal != other and not self._is_possible(goal, other, self._blocked_by(other))

    def _find_blocked(self, goal: int) -> frozenset[int]:
        """The literals that achieving a goal always undoes, and that stay undone for as long as it holds."""
        undone = [self._achievers.undoes(action) for action in self._achievers.of(goal)]
        blocked = frozenset.intersection(*undone) if undone else frozenset()
        while freed := {literal for literal in blocked if self._is_possible(literal, goal, blocked)}:
            blocked -= freed
        return blocked

    def _is_possible(self, literal: int, kept: int, blocked: frozenset[int]) -> bool:
        achievers = self._achievers

        def is_usable(action: int) -> bool:
            self._meter.spend(10)
            return kept not in achievers.undoes(action) and blocked.isdisjoint(achievers.needs(action))

        def is_supported(need: int) -> bool:
            return need == kept or not achievers.of(need) or any(map(is_usable, achievers.of(need)))

        return any(
            is_usable(action) and all(map(is_supported, achievers.needs(action))) for action in achievers.of(literal)
        )
