"""Explores a whole space, keeping every move, to hold heuristics against the true costs."""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, FloatVector, Heap, IntVector
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic, Space

_EPSILON = 2.220446049250313e-16  # the gap between 1 and the next float
_EXACT = 9007199254740992.0  # 2 ** 53: below this, floats hold whole numbers and their sums exactly
_OWN_ROUNDINGS = 16  # that a heuristic's formula may have, beside one for each move that it adds up


def _exceeds(value: float, limit: float, moves: int) -> bool:
    """By more than the rounding in two sums of this many costs."""
    if value <= limit:
        return False
    if abs(value) < _EXACT and abs(limit) < _EXACT and value % 1 == 0 and limit % 1 == 0:
        return True
    return limit == -inf or value - limit > (_OWN_ROUNDINGS + moves) * _EPSILON * abs(limit)


class Exploration(Search):
    """Goes breadth first, so the first counter-example is a nearest one. Each is -1 if there is none.

    `compare` finds them afterwards, as the rounding to allow for depends on the way to a goal.
    """

    def __init__(
        self, space: Space, heuristic: Heuristic, meter: BatchedMeter, rival: Heuristic | None, limit: int
    ) -> None:
        super().__init__(space, heuristic, meter)
        self._rival = rival
        self._limit = limit
        self.estimates = FloatVector()
        self.true_costs = FloatVector()
        self._moves_to_goal = IntVector()
        self._rival_estimates = FloatVector()
        self._goals = IntVector()
        # The moves into each state are a linked list: the newest, and for each its source and the one before.
        self._newest_edge = IntVector()
        self._earlier_edge = IntVector()
        self._sources = IntVector()
        self._edge_moves = IntVector()
        self.overestimated = -1  # an estimate above the cost of a known way to a goal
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

    def compare(self) -> None:
        """Fill `true_costs`, and find the first counter-example of each kind among what has been explored."""
        self._find_true_costs()
        first_drop = self._sources.size
        for state in range(self._newest_edge.size):
            estimate, moves = self.estimates.data[state], self._moves_to_goal.data[state]
            if self.overestimated < 0 and _exceeds(estimate, self.true_costs.data[state], moves):
                self.overestimated = state
            if self._rival is not None:
                other = self._rival_estimates.data[state]
                if self.below_rival < 0 and _exceeds(other, estimate, moves):
                    self.below_rival, self.rival_estimate = state, other
                if self.above_rival < 0 and _exceeds(estimate, other, moves):
                    self.above_rival = state
            edge = self._newest_edge.data[state]
            while edge >= 0:
                source, move = self._sources.data[edge], self._edge_moves.data[edge]
                bound = self.space.cost(move) + estimate
                if edge < first_drop and _exceeds(self.estimates.data[source], bound, self._moves_to_goal.data[source]):
                    first_drop, self.drop_from, self.drop_move, self.drop_to = edge, source, move, state
                edge = self._earlier_edge.data[edge]

    def _find_true_costs(self) -> None:
        """Dijkstra's algorithm, backwards from the goals."""
        heap = Heap()
        depth = len(self.path_to(self.parents.size - 1)) if self.parents.size > 0 else 0
        for _ in range(self._newest_edge.size):
            self.true_costs.push(inf)
            self._moves_to_goal.push(depth)  # where no way to a goal is known
        for place in range(self._goals.size):
            self.true_costs.data[self._goals.data[place]] = 0
            self._moves_to_goal.data[self._goals.data[place]] = 0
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
                    self._moves_to_goal.data[source] = self._moves_to_goal.data[state] + 1
                    heap.push(through, 0, source)
                edge = self._earlier_edge.data[edge]

    def _arrive(self, state: int, parent: int, move: int) -> None:
        if not self.enter(state, parent, move):
            return
        estimate = self.heuristic.estimate(state)
        is_goal = self.space.is_goal(state)
        if self._rival is not None:
            self._rival_estimates.push(self._rival.estimate(state))
        self.estimates.push(estimate)
        self._newest_edge.push(-1)
        if is_goal:
            self._goals.push(state)

    def _add_edge(self, state: int, move: int, found: int) -> None:
        self._sources.push(state)
        self._edge_moves.push(move)
        self._earlier_edge.push(self._newest_edge.data[found])
        self._newest_edge.data[found] = self._sources.size - 1
