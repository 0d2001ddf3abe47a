"""Eager searches with an open and a closed list: breadth-first, and the family of A* (Hart et al., 1968)."""

from __future__ import annotations

from math import inf, isclose

from prodsys.containers import BatchedMeter, FloatVector, IntVector
from prodsys.search.algorithm import Search
from prodsys.search.open_lists import OldestFirstOpenList, OpenList
from prodsys.search.space import Heuristic, Space


class BreadthFirst(Search):
    """Finds a path with the fewest moves. States are numbered as they are found, so the numbers are the queue."""

    def initialize(self) -> None:
        self.enter(0, -1, -1)
        self._depth = self._last_of_depth = 0
        if self.space.is_goal(0):
            self.succeed([])

    def step(self) -> None:
        state = self.current
        if state > self._last_of_depth:
            self._depth, self._last_of_depth = self._depth + 1, self.parents.size - 1
        self.frontier = self._depth
        if self.estimate(state) < inf:
            if self.trace is not None:
                self.note("expand", state, {"depth": self._depth, "open": self.parents.size - state - 1})
            moves = self.expand(state)
            for place in range(moves.size):
                found = self.successor(state, moves.data[place])
                if self.enter(found, state, moves.data[place]) and self.space.is_goal(found):
                    self.note("goal", found, {"depth": self._depth + 1})
                    self.succeed(self.path_to(found))
                    return
        self.current += 1
        self.count_lists(self.parents.size - self.current, self.current)
        if self.current == self.parents.size:
            self.exhaust()


class BestFirst(Search):
    """Expands the open state with the least `cost_weight * g + weight * h`, and then the least h.

    Weights 1 and 1 are A*, 1 and w weighted A*, 0 and 1 greedy best-first; with a blind heuristic it is
    uniform-cost search. Where costs count, a closed state is reopened when a cheaper way to it turns up,
    and a successor's estimate is raised to its parent's less the move (pathmax), so a heuristic need not be
    monotonic. Only paths that cost less than `bound` are looked for.
    """

    def __init__(
        self,
        space: Space,
        heuristic: Heuristic,
        meter: BatchedMeter,
        cost_weight: float = 1,
        weight: float = 1,
        bound: float = inf,
    ) -> None:
        super().__init__(space, heuristic, meter)
        self._cost_weight = cost_weight
        self._weight = weight
        self.bound = bound
        self._open: OpenList = OldestFirstOpenList()
        self._cost = FloatVector()  # g
        self._estimate = FloatVector()  # h
        self._is_open = IntVector()  # an entry of any other state is stale
        self._open_count = 0
        self._successors = IntVector()
        self._unraised: dict[int, float] = {}  # for a trace: the heuristic's own estimates, where pathmax raised them

    def initialize(self) -> None:
        self._reach(0, -1, -1, 0, 0)

    def step(self) -> None:
        if self._open.size == 0:
            self.exhaust()
            return
        total = self._open.min_key()
        state = self._open.remove_min()
        if self._is_open.data[state]:
            self.frontier = total
            self._close(state)

    def _close(self, state: int) -> None:
        self._is_open.data[state] = False
        self._open_count -= 1
        self.current = state
        is_goal = self.space.is_goal(state)
        if self.trace is not None:
            cost, own = self._cost.data[state], self._unraised.get(state, self._estimate.data[state])
            figures = {"g": cost, "h": own, "f": self.frontier, "open": self._open_count}
            if not isclose(before := self._cost_weight * cost + self._weight * own, self.frontier, rel_tol=1e-12):
                figures["before_pathmax"] = before
            self.note("goal" if is_goal else "expand", state, figures)
        if is_goal:
            self.succeed(self.path_to(state))
        else:
            self._expand(state)

    def _expand(self, state: int) -> None:
        moves = self.expand(state)
        # All successors first: the heuristic moves the space's attention to the state that it estimates.
        self._successors.size = 0
        for place in range(moves.size):
            self._successors.push(self.successor(state, moves.data[place]))
        for place in range(moves.size):
            step = self.space.cost(moves.data[place])
            least = self._estimate.data[state] - step if self._cost_weight > 0 else -inf
            self._reach(self._successors.data[place], state, moves.data[place], self._cost.data[state] + step, least)
        self.count_lists(self._open_count, self.expanded - self.reopened)

    def _reach(self, state: int, parent: int, move: int, cost: float, least: float) -> None:
        """Open the state if this way to it is the first or a cheaper one. Its estimate is raised to `least`."""
        if self.enter(state, parent, move):
            self._cost.push(cost)
            self._is_open.push(False)
            self._estimate.push(self._first_estimate(state))
        elif cost < self._cost.data[state] and self._cost_weight > 0:
            self.parents.data[state] = parent
            self.arrivals.data[state] = move
            if self._is_closed(state):
                self.reopened += 1
                if self.trace is not None:
                    self.note("reopen", state, {"g": cost, "was": self._cost.data[state]})
            self._cost.data[state] = cost
        else:
            return
        if self.trace is not None and least > self._estimate.data[state]:
            self._unraised.setdefault(state, self._estimate.data[state])
        estimate = self._estimate.data[state] = max(self._estimate.data[state], least)
        is_open = cost + estimate < self.bound
        self._open_count += is_open - self._is_open.data[state]
        self._is_open.data[state] = is_open
        if is_open:
            self._open.insert(self._cost_weight * cost + self._weight * estimate, estimate, state)

    def _first_estimate(self, state: int) -> float:
        return self.estimate(state)

    def _is_closed(self, state: int) -> bool:
        """A state beyond the bound was never opened."""
        return not self._is_open.data[state] and self._cost.data[state] + self._estimate.data[state] < self.bound
