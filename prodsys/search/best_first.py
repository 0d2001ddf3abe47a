"""Searches with an open and a closed list: breadth-first, and the family that A* belongs to."""

from __future__ import annotations

from prodsys.containers import FloatVector, Heap, IntVector, Pacer
from prodsys.search.base import Search
from prodsys.search.space import Heuristic, Space

_INFINITY = float("inf")


class BreadthFirst(Search):
    """Finds a path with the fewest moves. States are numbered as they are found, so the numbers are the queue."""

    def run(self) -> list[int] | None:
        self.enter(0, -1, -1)
        if self.space.is_goal(0):
            return []
        state = depth = last_of_depth = 0
        while state < self.parents.size:
            if state > last_of_depth:
                depth, last_of_depth = depth + 1, self.parents.size - 1
            self.frontier = depth
            if self.estimate(state) < _INFINITY:
                if self.trace is not None:
                    self.note("expand", state, {"depth": depth, "open": self.parents.size - state - 1})
                moves = self.expand(state)
                for place in range(moves.size):
                    found = self.successor(state, moves.data[place])
                    if self.enter(found, state, moves.data[place]) and self.space.is_goal(found):
                        self.note("goal", found, {"depth": depth + 1})
                        return self.path_to(found)
            state += 1
            self.count_lists(self.parents.size - state, state)
        return None


class BestFirst(Search):
    """Expands the open state with the least `cost_weight * g + weight * h`.

    Weights 1 and 1 are A*, 1 and w weighted A*, 0 and 1 greedy best-first; with a blind heuristic it is
    uniform-cost search. Where costs count, a closed state is reopened when a cheaper way to it turns up,
    and a successor's estimate is raised to its parent's less the move (pathmax), so a heuristic need not be
    monotonic. Only paths that cost less than `bound` are looked for.
    """

    def __init__(
        self,
        space: Space,
        heuristic: Heuristic,
        pacer: Pacer,
        cost_weight: float = 1,
        weight: float = 1,
        bound: float = _INFINITY,
    ) -> None:
        super().__init__(space, heuristic, pacer)
        self._cost_weight = cost_weight
        self._weight = weight
        self._bound = bound
        self._open = Heap()
        self._front, self._front_key, self._front_tie = -1, 0.0, 0.0
        self._cost = FloatVector()
        self._estimate = FloatVector()
        self._is_open = IntVector()
        self._open_count = 0
        self._successors = IntVector()

    def run(self) -> list[int] | None:
        self._reach(0, -1, -1, 0, 0)
        while self._front >= 0 or self._open.values.size > 0:
            state, total, self._front = self._front, self._front_key, -1
            if state < 0:
                total = self._open.keys.data[0]
                state = self._open.pop()
            if not self._is_open.data[state]:
                continue
            self._is_open.data[state] = False
            self._open_count -= 1
            self.frontier = total
            is_goal = self.space.is_goal(state)
            if self.trace is not None:
                figures = {"g": self._cost.data[state], "h": self._estimate.data[state], "f": total}
                self.note("goal" if is_goal else "expand", state, {**figures, "open": self._open_count})
            if is_goal:
                return self.path_to(state)
            self._expand(state)
            self.count_lists(self._open_count, self.expanded - self.reopened)
        return None

    def _expand(self, state: int) -> None:
        moves = self.expand(state)
        # All successors first: the heuristic moves the space's attention to the state that it estimates.
        self._successors.size = 0
        for place in range(moves.size):
            self._successors.push(self.successor(state, moves.data[place]))
        for place in range(moves.size):
            step = self.space.cost(moves.data[place])
            least = self._estimate.data[state] - step if self._cost_weight > 0 else -_INFINITY
            self._reach(self._successors.data[place], state, moves.data[place], self._cost.data[state] + step, least)

    def _reach(self, state: int, parent: int, move: int, cost: float, least: float) -> None:
        if self.enter(state, parent, move):
            self._cost.push(cost)
            self._is_open.push(False)
            self._estimate.push(self.estimate(state))
        elif cost < self._cost.data[state] and self._cost_weight > 0:
            self.parents.data[state] = parent
            self.arrivals.data[state] = move
            if not self._is_open.data[state] and self._cost.data[state] + self._estimate.data[state] < self._bound:
                self.reopened += 1
                self.note("reopen", state, {"g": cost, "was": self._cost.data[state]})
            self._cost.data[state] = cost
        else:
            return
        estimate = self._estimate.data[state] = max(self._estimate.data[state], least)
        if cost + estimate < self._bound:
            self._open_count += not self._is_open.data[state]
            self._is_open.data[state] = True
            # Among equals, the nearest to a goal and then the oldest: free moves must not starve a state.
            self._push(self._cost_weight * cost + self._weight * estimate, estimate + state * 1e-10, state)

    def _push(self, key: float, tie: float, state: int) -> None:
        """An entry that beats all others waits at the `_front`: it is usually the next, and then skips the heap."""
        if self._front < 0:
            is_best = self._open.values.size == 0 or self._open._follows(0, key, tie)
        else:
            is_best = key < self._front_key or (key == self._front_key and tie < self._front_tie)
            if is_best:
                self._open.push(self._front_key, self._front_tie, self._front)
        if is_best:
            self._front, self._front_key, self._front_tie = state, key, tie
        else:
            self._open.push(key, tie, state)
