"""Beam search, and greedy search, which is a beam of one."""

from __future__ import annotations

from heapq import nsmallest
from math import inf

from prodsys.containers import Pacer
from prodsys.errors import counted
from prodsys.search.base import Search
from prodsys.search.space import Heuristic, Space


class Beam(Search):
    """Keeps the best `width` new states of each depth, even if they are worse than the last, and never looks back."""

    def __init__(self, space: Space, heuristic: Heuristic, pacer: Pacer, width: int) -> None:
        super().__init__(space, heuristic, pacer)
        self._width = width

    def run(self) -> list[int] | None:
        self.enter(0, -1, -1)
        kept, beam, depth = {0}, [(self.estimate(0), 0)], 0
        while beam:
            candidates: dict[int, tuple[int, int]] = {}
            for estimate, state in beam:
                self.frontier = min(self.frontier, estimate)
                if self.space.is_goal(state):
                    self.note("goal", state, {"depth": depth})
                    return self.path_to(state)
                self.note("expand", state, {"depth": depth, "h": estimate})
                for move, found in self.neighbours(state):
                    if found not in kept:
                        candidates.setdefault(found, (state, move))
            for found, (state, move) in candidates.items():  # it may have been passed over at an earlier depth
                self.parents.data[found], self.arrivals.data[found] = state, move
            scored = [(-inf if self.space.is_goal(found) else self.estimate(found), found) for found in candidates]
            beam = nsmallest(self._width, (entry for entry in scored if entry[0] < inf))
            kept.update(state for _, state in beam)
            self.count_lists(len(beam), self.expanded)
            depth += 1
        what = "it came to a state" if self._width == 1 else f"the beam of {self._width} came to states"
        self.failure = f"after {counted(depth - 1, 'step')} {what} with no new way on, and it never looks back"
        return None
