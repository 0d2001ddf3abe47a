"""Lazy greedy best-first search with preferred moves (Richter and Helmert, 2009), and A*."""

from __future__ import annotations

from prodsys.containers import FloatVector, Heap, IntVector, Pacer
from prodsys.search.space import Heuristic, Space

_INFINITY = float("inf")
_BOOST = 1000  # turns that the preferred queue gains whenever the estimate reaches a new low
_STATE_WORK = 20


class Search:
    """The tree of states found so far, and the counters. Those stay readable if a limit stops `run`."""

    def __init__(self, space: Space, heuristic: Heuristic, pacer: Pacer) -> None:
        self._space = space
        self._heuristic = heuristic
        self._pacer = pacer
        self._parent = IntVector()
        self._move = IntVector()
        self.expanded = self.generated = self.dead_ends = 0
        self.frontier = _INFINITY  # the least estimate so far, or for A* the proved bound on the cost

    @property
    def states(self) -> int:
        return self._parent.size

    def path_to(self, state: int) -> list[int]:
        moves = []
        while state != 0:
            moves.append(self._move.data[state])
            state = self._parent.data[state]
        moves.reverse()
        return moves


class EdgeQueue:
    """Moves that wait to be tried: least key first, then first in, first out.

    The moves from one state share a key, so they take one heap entry. That points to a batch in
    `_batches`: the state, then the moves, then -1. Taking a move shifts the state into its place.
    """

    def __init__(self) -> None:
        self._heap = Heap()
        self._batches = IntVector()
        self.turns = 0
        self.state = self.move = -1

    def is_empty(self) -> bool:
        return self._heap.values.size == 0

    def push(self, key: float, state: int, moves: IntVector) -> None:
        if moves.size > 0:
            self._heap.push(key, self._batches.size, self._batches.size)
            self._batches.push(state)
            for place in range(moves.size):
                self._batches.push(moves.data[place])
            self._batches.push(-1)

    def take(self) -> None:
        """Put the next edge in `state` and `move`."""
        place = self._heap.values.data[0]
        self.state = self._batches.data[place]
        self.move = self._batches.data[place + 1]
        self.turns += 1
        if self._batches.data[place + 2] < 0:
            self._heap.pop()
        else:
            self._batches.data[place + 1] = self.state
            self._heap.values.data[0] = place + 1


class GreedySearch(Search):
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
        """The moves of a plan, or None if there is none."""
        self._parent.push(-1)
        self._move.push(-1)
        state = 0
        while state >= 0:
            if self._space.is_goal(state):
                return self.path_to(state)
            self._visit(state)
            state = self._next_new_state()
        return None

    def _visit(self, state: int) -> None:
        estimate = self._heuristic.estimate(state)
        if estimate == _INFINITY:
            self.dead_ends += 1
            return
        if estimate < self.frontier:
            self.frontier = estimate
            self._preferred.turns -= _BOOST
        self._space.expand(state)
        self.expanded += 1
        moves = self._space.moves
        self._chosen.size = 0
        for place in range(moves.size):
            if self._heuristic.prefers(moves.data[place]):
                self._chosen.push(moves.data[place])
        self._all.push(estimate, state, moves)
        self._preferred.push(estimate, state, self._chosen)
        if self._fair:
            self._oldest.push(0, state, moves)

    def _next_new_state(self) -> int:
        while not self._all.is_empty():
            queue = self._all
            if self._preferred.turns < queue.turns and not self._preferred.is_empty():
                queue = self._preferred
            if self._oldest.turns < queue.turns and not self._oldest.is_empty():
                queue = self._oldest
            queue.take()
            state = self._space.successor(queue.state, queue.move)
            self.generated += 1
            self._pacer.spend(_STATE_WORK)
            if state == self._parent.size:
                self._parent.push(queue.state)
                self._move.push(queue.move)
                return state
        return -1


class AStar(Search):
    """Reopens a state when a cheaper way to it turns up, so the heuristic need only be admissible.

    Only plans that cost less than `bound` are looked for.
    """

    def __init__(self, space: Space, heuristic: Heuristic, pacer: Pacer, bound: float = _INFINITY) -> None:
        super().__init__(space, heuristic, pacer)
        self._bound = bound
        self._open = Heap()
        self._cost = FloatVector()
        self._estimate = FloatVector()
        self._successors = IntVector()

    def run(self) -> list[int] | None:
        """The moves of a cheapest plan, or None if there is none."""
        self.frontier = 0
        self._reach(0, -1, -1, 0)
        while self._open.values.size > 0:
            total = self._open.keys.data[0]
            state = self._open.pop()
            if total > self._cost.data[state] + self._estimate.data[state]:
                continue
            self.frontier = max(self.frontier, total)
            if self._space.is_goal(state):
                return self.path_to(state)
            self._expand(state)
        return None

    def _expand(self, state: int) -> None:
        self._space.expand(state)
        self.expanded += 1
        moves = self._space.moves
        # All successors first: the heuristic moves the space's attention to the state that it estimates.
        self._successors.size = 0
        for place in range(moves.size):
            self._successors.push(self._space.successor(state, moves.data[place]))
        self.generated += moves.size
        self._pacer.spend(_STATE_WORK * (moves.size + 1))
        for place in range(moves.size):
            move = moves.data[place]
            self._reach(self._successors.data[place], state, move, self._cost.data[state] + self._space.cost(move))

    def _reach(self, state: int, parent: int, move: int, cost: float) -> None:
        if state == self._parent.size:
            self._parent.push(parent)
            self._move.push(move)
            self._cost.push(cost)
            self._estimate.push(self._heuristic.estimate(state))
            if self._estimate.data[state] == _INFINITY:
                self.dead_ends += 1
        elif cost < self._cost.data[state]:
            self._parent.data[state] = parent
            self._move.data[state] = move
            self._cost.data[state] = cost
        else:
            return
        estimate = self._estimate.data[state]
        if cost + estimate < self._bound:
            # Among equals, the nearest to a goal and then the oldest: free moves must not starve a state.
            self._open.push(cost + estimate, estimate + state * 1e-10, state)
