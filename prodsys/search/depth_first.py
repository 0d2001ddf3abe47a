"""Searches that follow one path: depth-first with backtracking, iterative deepening, and IDA* (Korf, 1985).

The path is an explicit stack, so its length is not bound by Python's.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, FloatVector, IntVector
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic, Space

_ROUNDING = 1e-12


class DepthFirst(Search):
    """Never enters a state twice, so it ends on any finite space."""

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter) -> None:
        super().__init__(space, heuristic, meter)
        self._path = IntVector()
        self._costs = FloatVector()  # of the path up to each of its states
        self._untried = IntVector()  # for each state of the path in turn: -1, then its moves, last first

    def initialize(self) -> None:
        self.enter(0, -1, -1)
        self._arrive(0, 0)

    def step(self) -> None:
        """Go on until a state is expanded."""
        expanded = self.expanded
        while self.expanded == expanded and self.solution is None:
            if self._path.size == 0:
                self._start_over()
                return
            state = self._path.data[self._path.size - 1]
            move = self._untried.pop()
            if move < 0:
                self._path.size -= 1
                self._costs.size -= 1
                if self.trace is not None:
                    self.note("backtrack from", state, {"depth": self._path.size})
                self._leave(state)
                continue
            found = self.successor(state, move)
            if self.enter(found, state, move):
                self._arrive(found, self._costs.data[self._costs.size - 1] + self._length(move))

    def _arrive(self, state: int, cost: float) -> None:
        """Go on into a new state, unless it is cut off or a goal."""
        estimate = self.estimate(state)
        if estimate == inf or self._cuts_off(cost + estimate):
            self._leave(state)
            return
        is_goal = self.space.is_goal(state)
        if self.trace is not None:
            self.note("goal" if is_goal else "expand", state, {"depth": self._path.size, "g": cost, "h": estimate})
        if is_goal:
            self.succeed(self.path_to(state))
            return
        moves = self.expand(state)
        self._path.push(state)
        self._costs.push(cost)
        self._untried.push(-1)
        for place in range(moves.size - 1, -1, -1):
            self._untried.push(moves.data[place])
        self.count_lists(self._untried.size - self._path.size, self.parents.size)

    def _start_over(self) -> None:
        self.exhaust()

    def _length(self, move: int) -> float:
        return self.space.cost(move)

    def _cuts_off(self, total: float) -> bool:
        return False

    def _leave(self, state: int) -> None:
        """For subclasses."""


class DepthFirstIterativeDeepening(DepthFirst):
    """Searches depth first under a bound, which rises each time to the least value that it cut off.

    It remembers only the path. With `counts_moves` and a blind heuristic the bound is the depth; else it is IDA*.
    """

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter, counts_moves: bool) -> None:
        super().__init__(space, heuristic, meter)
        self._counts_moves = counts_moves
        self._next_bound = 0.0

    def initialize(self) -> None:
        self.enter(0, -1, -1)
        self._next_bound = 0 if self._counts_moves else self.estimate(0)

    def _start_over(self) -> None:
        if self._next_bound == inf:
            self.exhaust()
            return
        self.frontier, self._next_bound = self._next_bound, inf
        self.note("start from", 0, {"bound": self.frontier})
        self._arrive(0, 0)

    def _length(self, move: int) -> float:
        return 1 if self._counts_moves else self.space.cost(move)

    def _cuts_off(self, total: float) -> bool:
        if total <= self.frontier + abs(self.frontier) * _ROUNDING:
            return False
        self._next_bound = min(self._next_bound, total)
        return True

    def _leave(self, state: int) -> None:
        self.forget_from(max(state, 1))
