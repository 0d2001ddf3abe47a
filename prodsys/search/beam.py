"""Beam search, and greedy search, which is a beam of one."""

from __future__ import annotations

from heapq import nsmallest
from math import inf

from prodsys.containers import BatchedMeter
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic, Space
from prodsys.text import counted


class Beam(Search):
    """Keeps the best `width` new states of each depth, even if they are worse than the last, and never looks back."""

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter, width: int) -> None:
        super().__init__(space, heuristic, meter)
        self._width = width
        self._beam: list[tuple[float, int]] = []  # estimates and states
        self._kept = {0}
        self._depth = 0

    def initialize(self) -> None:
        super().initialize()
        self._beam = [(self.estimate(0), 0)]

    def step(self) -> None:
        """Go one depth further."""
        candidates: dict[int, tuple[int, int]] = {}
        for estimate, state in self._beam:
            self.frontier = min(self.frontier, estimate)
            if self.space.is_goal(state):
                self.note("goal", state, {"depth": self._depth})
                self.succeed(self.path_to(state))
                return
            self.note("expand", state, {"depth": self._depth, "h": estimate})
            for move, found in self.neighbours(state):
                if found not in self._kept:
                    candidates.setdefault(found, (state, move))
        for found, (state, move) in candidates.items():  # it may have been passed over at an earlier depth
            self.parents.data[found], self.arrivals.data[found] = state, move
        scored = [(-inf if self.space.is_goal(found) else self.estimate(found), found) for found in candidates]
        self._beam = nsmallest(self._width, (entry for entry in scored if entry[0] < inf))
        self._kept.update(state for _, state in self._beam)
        self.count_lists(len(self._beam), self.expanded)
        if not self._beam:
            what = "it came to a state" if self._width == 1 else f"the beam of {self._width} came to states"
            self.give_up(f"after {counted(self._depth, 'step')} {what} with no new way on, and it never looks back")
        self._depth += 1
