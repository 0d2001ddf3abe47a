"""Explores a whole space, keeping every move, to hold heuristics against the true costs."""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, FloatVector, Heap, IntVector
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic, Space

_ROUNDING = 1e-9


def _exceeds(value: float, limit: float) -> bool:
    return value > limit + _ROUNDING * max(1, abs(limit))


class Exploration(Search):
    """Goes breadth first, so the first counter-example is a nearest one. Each is -1 until one is found."""

    def __init__(
        self, space: Space, heuristic: Heuristic, meter: BatchedMeter, rival: Heuristic | None, limit: int
    ) -> None:
        super().__init__(space, heuristic, meter)
        self._rival = rival
        self._limit = limit
        self.estimates = FloatVector()
        self.true_costs = FloatVector()
        self._goals = IntVector()
        # The moves into each state are a linked list: the newest, and for each its source and the one before.
        self._newest_edge = IntVector()
        self._earlier_edge = IntVector()
        self._sources = IntVector()
        self._edge_moves = IntVector()
        self.drop_from = self.drop_move = self.drop_to = -1  # an estimate that falls by more than the move costs
        self.below_rival = self.above_rival = -1
        self.rival_estimate = 0.0  # at `below_rival`

    def initialize(self) -> None:
        self._arrive(0, -1, -1)

    def step(self) -> None:
        if self.parents.size > self._limit:
            self.give_up(f"the space has more than {self.states - 1:,} states")
            return
        state = self.current
        moves = self.expand(state)
        for place in range(moves.size):
            move = moves.data[place]
            found = self.successor(state, move)
            self._arrive(found, state, move)
            self._add_edge(state, move, found)
        self.current += 1
        if self.current == self.parents.size:
            self.exhaust()

    def overestimated(self) -> int:
        """A state whose estimate exceeds the cost of a known way to a goal, or -1. It fills `true_costs`."""
        heap = Heap()
        for _ in range(self._newest_edge.size):
            self.true_costs.push(inf)
        for place in range(self._goals.size):
            self.true_costs.data[self._goals.data[place]] = 0
            heap.push(0, 0, self._goals.data[place])
        while heap.values.size > 0:
            cost = heap.keys.data[0]
            state = heap.pop()
            edge = self._newest_edge.data[state] if cost == self.true_costs.data[state] else -1
            while edge >= 0:
                source = self._sources.data[edge]
                through = cost + self.space.cost(self._edge_moves.data[edge])
                if through < self.true_costs.data[source]:
                    self.true_costs.data[source] = through
                    heap.push(through, 0, source)
                edge = self._earlier_edge.data[edge]
        for state in range(self._newest_edge.size):
            if _exceeds(self.estimates.data[state], self.true_costs.data[state]):
                return state
        return -1

    def _arrive(self, state: int, parent: int, move: int) -> None:
        if not self.enter(state, parent, move):
            return
        estimate = self.heuristic.estimate(state)
        is_goal = self.space.is_goal(state)
        if self._rival is not None:
            other = self._rival.estimate(state)
            if self.below_rival < 0 and _exceeds(other, estimate):
                self.below_rival, self.rival_estimate = state, other
            if self.above_rival < 0 and _exceeds(estimate, other):
                self.above_rival = state
        self.estimates.push(estimate)
        self._newest_edge.push(-1)
        if is_goal:
            self._goals.push(state)

    def _add_edge(self, state: int, move: int, found: int) -> None:
        self._sources.push(state)
        self._edge_moves.push(move)
        self._earlier_edge.push(self._newest_edge.data[found])
        self._newest_edge.data[found] = self._sources.size - 1
        if self.drop_from < 0:
            if _exceeds(self.estimates.data[state], self.space.cost(move) + self.estimates.data[found]):
                self.drop_from, self.drop_move, self.drop_to = state, move, found
