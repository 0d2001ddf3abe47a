"""A* that spends LM-cut only on the states that it expands.

The landmarks of a state that do not hold a move are landmarks after it too, so each move has a bound for free.
Moves whose bound lies past the present one wait in `_batches` (the state, the moves, then -1), and most are never
generated. A cheap heuristic judges each state that is; one that it puts past the bound is forgotten, and its move
waits too, as a move takes far less memory than a state.
"""

from __future__ import annotations

from prodsys.containers import FloatVector, Heap, IntVector, Pacer
from prodsys.planning.lmcut import LandmarkCut
from prodsys.planning.packed import PackedSpace
from prodsys.planning.portfolio.stubborn import StubbornSets
from prodsys.search.space import Heuristic
from prodsys.search.stepwise import EXHAUSTED, FOUND, GOING, Stepwise

_INFINITY = float("inf")


class Cheapest(Stepwise):
    """An entry of the open list is a state, or -1 less the place of a batch. Only plans below `bound` are sought."""

    def __init__(
        self, space: PackedSpace, cuts: LandmarkCut | None, pacer: Pacer, stubborn: StubbornSets | None, bound: float
    ) -> None:
        super().__init__(space, Heuristic(), pacer)
        self._packed = space
        self._width = self._packed._registry.width
        self._cuts = cuts
        self.most_kept = 24  # entries of `_batches` for one state
        self._stubborn = stubborn
        self.bound = bound
        self._open = Heap()
        self._sorter = Heap()
        self._batches = IntVector()
        self._ready = IntVector()
        self._cost = FloatVector()
        self._estimate = FloatVector()
        self._is_open = IntVector()
        self.frontier = 0
        self._reach(0, -1, -1, 0, 0)

    def advance(self, visits: int) -> int:
        for _ in range(visits):
            if self._open.values.size == 0:
                return EXHAUSTED
            self.frontier = max(self.frontier, self._open.keys.data[0])
            if self.frontier >= self.bound:
                return EXHAUSTED
            rest = self._open.ties.data[0]
            entry = self._open.pop()
            if entry < 0:
                self._generate_batch(-1 - entry, rest)
            elif self._is_open.data[entry]:
                self._is_open.data[entry] = False
                self.current = entry
                if self._packed.is_goal(entry):
                    return FOUND
                self._expand(entry)
        return GOING

    def bytes_held(self) -> int:
        return self.parents.size * (44 + 4 * self._width) + 4 * self._batches.size + 20 * self._open.values.size

    def _expand(self, state: int) -> None:
        cost, known = self._cost.data[state], self._estimate.data[state]
        cut = 0.0
        if self._cuts is not None:
            cut = self._cuts.estimate(state)
            known = self._estimate.data[state] = max(known, cut)
        if cost + known >= self.bound:
            self.pruned += known == _INFINITY
            self.dead_ends += known == _INFINITY
            return
        moves = self.expand(state)
        if self._stubborn is not None:
            self._stubborn.prune(moves)
        self._ready.size = 0
        for place in range(moves.size):
            move = moves.data[place]
            rest = known
            if self._cuts is not None:
                rest = max(known, self._packed._costs[move] + cut - self._cuts.charged(move))
            if cost + rest <= self.frontier:
                self._ready.push(move)
            elif cost + rest < self.bound:
                self._sorter.push(rest, place, move)
        for place in range(self._ready.size):
            self._generate(state, self._ready.data[place], known)
        self._queue_batches(state)
        self.count_lists(self._open.values.size, self.expanded - self.reopened)

    def _queue_batches(self, state: int) -> None:
        """Of many moves only the nearest are kept. An empty batch stands for the rest, and expands the state anew."""
        first = self._batches.size
        while self._sorter.values.size > 0:
            rest = self._sorter.keys.data[0]
            self._open.push(self._cost.data[state] + rest, rest, -1 - self._batches.size)
            self._batches.push(state)
            if self._batches.size - first > self.most_kept:
                self._sorter.clear()
            while self._sorter.values.size > 0 and self._sorter.keys.data[0] == rest:
                self._batches.push(self._sorter.pop())
                if self._batches.size - first > self.most_kept:
                    break
            self._batches.push(-1)

    def _generate_batch(self, place: int, rest: float) -> None:
        state = self._batches.data[place]
        if self._batches.data[place + 1] < 0:
            self._expand(state)
        while self._batches.data[place + 1] >= 0:
            place += 1
            self._generate(state, self._batches.data[place], rest)
        self._queue_batches(state)

    def _generate(self, state: int, move: int, rest: float) -> None:
        """`rest` bounds the cost from the state by way of this move."""
        step = self._packed._costs[move]
        cost, successor = self._cost.data[state], self.successor(state, move)
        estimate = self.estimate(successor) if successor == self.parents.size else 0
        if estimate == 0 or step + estimate <= rest or cost + (step + estimate) <= self.frontier:
            self._reach(successor, state, move, cost + step, max(rest - step, estimate))
            return
        self._packed.forget_from(successor)
        if cost + step + estimate < self.bound:
            self._sorter.push(step + estimate, move, move)

    def _reach(self, state: int, parent: int, move: int, cost: float, least: float) -> None:
        if self.enter(state, parent, move):
            self._cost.push(cost)
            self._is_open.push(False)
            self._estimate.push(0)
        elif cost < self._cost.data[state]:
            self.parents.data[state] = parent
            self.arrivals.data[state] = move
            self.reopened += not self._is_open.data[state]
            self._cost.data[state] = cost
        else:
            self._estimate.data[state] = max(self._estimate.data[state], least)
            return
        estimate = self._estimate.data[state] = max(self._estimate.data[state], least)
        self._is_open.data[state] = self._cost.data[state] + estimate < self.bound
        if self._is_open.data[state]:
            self._open.push(self._cost.data[state] + estimate, estimate, state)
