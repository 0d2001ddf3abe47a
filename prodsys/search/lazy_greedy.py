"""Lazy greedy best-first search with preferred operators (Richter and Helmert, 2009).

Evaluation is deferred: a move waits under its parent's estimate, and its successor is generated and estimated only
when the move is taken.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, IntVector
from prodsys.search.algorithm import Search
from prodsys.search.open_lists import EdgeOpenList
from prodsys.search.space import Heuristic, Space

_BOOST = 1000  # turns that the preferred queue gains whenever the estimate reaches a new low


class LazySearch(Search):
    """The loop of every lazy search. A subclass says how moves enter its open lists, and how they leave."""

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter) -> None:
        super().__init__(space, heuristic, meter)
        self._untried = 0  # moves

    def step(self) -> None:
        """Expand the `current` state, and find the next."""
        state = self.current
        if self.space.is_goal(state):
            self.note("goal", state, {})
            self.succeed(self.path_to(state))
            return
        estimate = self.estimate(state)
        if estimate < inf:
            self._queue_moves(state, estimate)
        if self.current == state:  # or a lookahead has found the next
            self._find_next()
        if self.current == state:
            self.exhaust()

    def _queue_moves(self, state: int, estimate: float) -> None:
        """Put the state's moves in the open lists, and add them to `_untried`."""
        raise NotImplementedError

    def _find_next(self) -> None:
        """Take moves until one comes to a new state, and make that `current`; or until none is left."""
        raise NotImplementedError


class LazyGreedy(LazySearch):
    """One heuristic, in any space. With `fair` the oldest moves get turns too, so that an endless space is covered."""

    def __init__(self, space: Space, heuristic: Heuristic, meter: BatchedMeter, fair: bool = False) -> None:
        super().__init__(space, heuristic, meter)
        self._all = EdgeOpenList()
        self._preferred = EdgeOpenList(preferred_only=True)
        self._oldest = EdgeOpenList()
        self._fair = fair
        self._chosen = IntVector()

    def _queue_moves(self, state: int, estimate: float) -> None:
        if estimate < self.frontier:
            self.frontier = estimate
            self._preferred.turns -= _BOOST
        moves = self.expand(state)
        self._chosen.size = 0
        for place in range(moves.size):
            if self.heuristic.prefers(moves.data[place]):
                self._chosen.push(moves.data[place])
        self._all.insert_moves(estimate, state, moves)
        self._preferred.insert_moves(estimate, state, self._chosen)
        if self._fair:
            self._oldest.insert_moves(0, state, moves)
        self._untried += moves.size
        self.count_lists(self._untried, self.expanded)
        if self.trace is not None:
            self.note("expand", state, {"h": estimate, "moves": moves.size, "preferred": self._chosen.size})

    def _find_next(self) -> None:
        """It chooses as an `Alternation` does, but in line: the call for each move would slow a cheap heuristic."""
        while self._untried > 0:
            queue = self._all
            if self._preferred.turns < queue.turns and self._preferred.size > 0:
                queue = self._preferred
            if self._oldest.turns < queue.turns and self._oldest.size > 0:
                queue = self._oldest
            queue.turns += 1
            self._untried -= queue is self._all
            move = queue.remove_move()
            state = self.successor(queue.source, move)
            if self.enter(state, queue.source, move):
                self.current = state
                return
