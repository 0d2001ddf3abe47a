"""Lazy greedy best-first search with preferred moves (Richter and Helmert, 2009): the planner's default."""

from __future__ import annotations

from prodsys.containers import Heap, IntVector, Pacer
from prodsys.search.base import Search
from prodsys.search.space import Heuristic, Space

_INFINITY = float("inf")
_BOOST = 1000  # turns that the preferred queue gains whenever the estimate reaches a new low


class EdgeQueue:
    """Moves that wait to be tried: least key first, then first in, first out.

    The moves from one state share a key, so they take one heap entry. That points to a batch in
    `_batches`: the state, then the moves, then -1. Taking a move shifts the state into its place.
    """

    def __init__(self) -> None:
        self._heap = Heap()
        self._batches = IntVector()
        self.turns = self.size = 0
        self.state = self.move = -1

    def push(self, key: float, state: int, moves: IntVector) -> None:
        if moves.size > 0:
            self._heap.push(key, self._batches.size, self._batches.size)
            self._batches.push(state)
            for place in range(moves.size):
                self._batches.push(moves.data[place])
            self._batches.push(-1)
            self.size += moves.size

    def take(self) -> None:
        """Put the next edge in `state` and `move`."""
        place = self._heap.values.data[0]
        self.state = self._batches.data[place]
        self.move = self._batches.data[place + 1]
        self.turns += 1
        self.size -= 1
        if self._batches.data[place + 2] < 0:
            self._heap.pop()
        else:
            self._batches.data[place + 1] = self.state
            self._heap.values.data[0] = place + 1


class LazySearch(Search):
    """A successor waits under its parent's estimate, and is generated and estimated only when it is taken.

    With `fair`, every other turn goes to the oldest move, so that a goal is found even in an endless space.
    """

    def __init__(self, space: Space, heuristic: Heuristic, pacer: Pacer, fair: bool = False) -> None:
        super().__init__(space, heuristic, pacer)
        self._all = EdgeQueue()
        self._preferred = EdgeQueue()
        self._oldest = EdgeQueue()
        self._chosen = IntVector()
        self._fair = fair

    def run(self) -> list[int] | None:
        self.enter(0, -1, -1)
        state = 0
        while state >= 0:
            if self.space.is_goal(state):
                self.note("goal", state, {})
                return self.path_to(state)
            self._visit(state)
            state = self._next_new_state()
        return None

    def _visit(self, state: int) -> None:
        estimate = self.estimate(state)
        if estimate == _INFINITY:
            return
        if estimate < self.frontier:
            self.frontier = estimate
            self._preferred.turns -= _BOOST
        moves = self.expand(state)
        self._chosen.size = 0
        for place in range(moves.size):
            if self.heuristic.prefers(moves.data[place]):
                self._chosen.push(moves.data[place])
        self._all.push(estimate, state, moves)
        self._preferred.push(estimate, state, self._chosen)
        if self._fair:
            self._oldest.push(0, state, moves)
        self.count_lists(self._all.size, self.expanded)
        if self.trace is not None:
            self.note("expand", state, {"h": estimate, "moves": moves.size, "preferred": self._chosen.size})

    def _next_new_state(self) -> int:
        while self._all.size > 0:
            queue = self._all
            if self._preferred.turns < queue.turns and self._preferred.size > 0:
                queue = self._preferred
            if self._oldest.turns < queue.turns and self._oldest.size > 0:
                queue = self._oldest
            queue.take()
            state = self.successor(queue.state, queue.move)
            if self.enter(state, queue.state, queue.move):
                return state
        return -1
