"""Partial-expansion A* (Yoshizumi, Miura and Ishida, 2000), with LM-cut deferred to the states that it expands.

The landmarks of a state that do not hold a move are landmarks after it too, so each move has a bound for free.
Moves whose bound lies past the present one wait in `_batches` (the state, the moves, then -1), and most are never
generated. A cheap heuristic judges each state that is; one that it puts past the bound is forgotten, and its move
waits too, as a move takes far less memory than a state.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, Heap, IntVector
from prodsys.planning.algorithms.stubborn_sets import StubbornSets
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.lm_cut import LandmarkCut
from prodsys.search.best_first import BestFirst
from prodsys.search.open_lists import OpenList
from prodsys.search.space import Heuristic


class PartialExpansionAStar(BestFirst):
    """An entry of the open list is a state, or -1 less the place of a batch. Only plans below `bound` are sought."""

    def __init__(
        self,
        space: GroundSpace,
        cuts: LandmarkCut | None,
        meter: BatchedMeter,
        stubborn: StubbornSets | None,
        bound: float,
    ) -> None:
        super().__init__(space, Heuristic(), meter, bound=bound)
        self._ground = space
        self._cuts = cuts
        self.most_kept = 24  # entries of `_batches` for one state
        self._stubborn = stubborn
        self._open = OpenList()
        self._sorter = Heap()
        self._batches = IntVector()
        self._ready = IntVector()
        self.frontier = 0
        self.initialize()  # the start counts as a state even if the search never gets a turn

    def step(self) -> None:
        if self._open.size > 0:
            self.frontier = max(self.frontier, self._open.min_key())
        if self._open.size == 0 or self.frontier >= self.bound:
            self.exhaust()
            return
        rest = self._open.min_tie()
        entry = self._open.remove_min()
        if entry < 0:
            self._generate_batch(-1 - entry, rest)
        elif self._is_open.data[entry]:
            self._close(entry)

    def bytes_held(self) -> int:
        return self.parents.size * (44 + 4 * self._ground.state_size) + 4 * self._batches.size + 20 * self._open.size

    def _expand(self, state: int) -> None:
        cost, known = self._cost.data[state], self._estimate.data[state]
        cut = 0.0
        if self._cuts is not None:
            cut = self._cuts.estimate(state)
            known = self._estimate.data[state] = max(known, cut)
        if cost + known >= self.bound:
            self.pruned += known == inf
            self.dead_ends += known == inf
            return
        moves = self.expand(state)
        if self._stubborn is not None:
            self._stubborn.prune(moves)
        self._ready.size = 0
        for place in range(moves.size):
            move = moves.data[place]
            rest = known
            if self._cuts is not None:
                rest = max(known, self._ground.costs[move] + cut - self._cuts.charged(move))
            if cost + rest <= self.frontier:
                self._ready.push(move)
            elif cost + rest < self.bound:
                self._sorter.push(rest, place, move)
        for place in range(self._ready.size):
            self._generate(state, self._ready.data[place], known)
        self._queue_batches(state)
        self.count_lists(self._open.size, self.expanded - self.reopened)

    def _queue_batches(self, state: int) -> None:
        """Of many moves only the nearest are kept. An empty batch stands for the rest, and expands the state anew."""
        first = self._batches.size
        while self._sorter.values.size > 0:
            rest = self._sorter.keys.data[0]
            self._open.insert(self._cost.data[state] + rest, rest, -1 - self._batches.size)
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
        step = self._ground.costs[move]
        cost, successor = self._cost.data[state], self.successor(state, move)
        estimate = self.estimate(successor) if successor == self.parents.size else 0
        if estimate == 0 or step + estimate <= rest or cost + (step + estimate) <= self.frontier:
            least = max(rest - step, estimate)
            self._reach(successor, state, move, cost + step, least)
            self._estimate.data[successor] = max(self._estimate.data[successor], least)  # even by a worse way
            return
        self._ground.forget_from(successor)
        if cost + step + estimate < self.bound:
            self._sorter.push(step + estimate, move, move)

    def _first_estimate(self, state: int) -> float:
        """The cheap estimate is made before a state is kept, and LM-cut only when it is expanded."""
        return 0

    def _is_closed(self, state: int) -> bool:
        """LM-cut may have put a state beyond the bound after it was closed."""
        return not self._is_open.data[state]
