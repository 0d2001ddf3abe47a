"""Lazy greedy search that takes turns among several queues (Röger and Helmert, 2010).

They order states by FF, by the landmark count, and by novelty among the states of one count (Corrêa and
Seipp, 2025); two more hold only preferred moves. A state's untried moves lie in `_moves`, the preferred ones first,
and whichever queue picks the state takes the next of them. With a lookahead, the state that it reaches is visited
at once, and its arrival is -2 less the place of its steps in `_walks`.
"""

from __future__ import annotations

from prodsys.containers import Heap, IntVector, Pacer
from prodsys.planning.landmarks import LandmarkCount
from prodsys.planning.lookahead import Lookahead
from prodsys.planning.novelty import Novelty
from prodsys.planning.packed import PackedSpace
from prodsys.planning.relaxation import RelaxedPlan
from prodsys.search.stepwise import EXHAUSTED, FOUND, GOING, Stepwise

_INFINITY = float("inf")
_PREFERRED_QUEUES = 2


class Queue:
    def __init__(self) -> None:
        self.heap = Heap()
        self.turns = 0


class Alternation(Stepwise):
    """The preferred queues gain `boost` turns at each new low of an estimate. A `seed` other than 0 shuffles moves."""

    def __init__(
        self,
        space: PackedSpace,
        plan: RelaxedPlan,
        landmarks: LandmarkCount,
        pacer: Pacer,
        lookahead: Lookahead | None,
        seed: int,
        boost: int,
    ) -> None:
        super().__init__(space, plan, pacer)
        self._packed = space
        self._landmarks = landmarks
        self._lookahead = lookahead
        self._novelty = Novelty(space, pacer)
        self._random = seed
        self._boost = boost
        self._queues = [Queue() for _ in range(5)]
        self._moves = IntVector()
        self._next, self._preferred_end, self._end = IntVector(), IntVector(), IntVector()
        self._counts = IntVector()
        self._walks = IntVector()
        self._fewest = _INFINITY
        self._untried = 0
        self._enter(0, -1, -1)

    def advance(self, visits: int) -> int:
        for _ in range(visits):
            if self._packed.is_goal(self.current):
                self.note("goal", self.current, {})
                return FOUND
            if not self._visit(self.current) and not self._pick():
                return EXHAUSTED
        return GOING

    def path_to(self, state: int) -> list[int]:
        moves = []
        while state != 0:
            arrival = self.arrivals.data[state]
            if arrival >= 0:
                moves.append(arrival)
            else:
                for place in range(-2 - arrival + self._walks.data[-2 - arrival], -2 - arrival, -1):
                    moves.append(self._walks.data[place])
            state = self.parents.data[state]
        moves.reverse()
        return moves

    def _enter(self, state: int, parent: int, move: int) -> bool:
        if not self.enter(state, parent, move):
            return False
        self._next.push(0)
        self._preferred_end.push(0)
        self._end.push(0)
        self._counts.push(-1)
        self._landmarks.arrive(parent)
        self.current = state
        return True

    def _visit(self, state: int) -> bool:
        """Queue the state's moves. Returns whether a lookahead has found the next state to visit."""
        estimate = self.estimate(state)
        if estimate == _INFINITY:
            return False
        count = self._counts.data[state] = int(self._landmarks.estimate(state))
        parent = self.parents.data[state]
        self._packed._registry.copy_to_draft(state)
        novelty = self._novelty.of_draft(count, parent if parent >= 0 and self._counts.data[parent] == count else -1)
        if estimate < self.frontier or count < self._fewest:
            self.frontier, self._fewest = min(self.frontier, estimate), min(self._fewest, count)
            for index in range(_PREFERRED_QUEUES):
                queue = self._queues[index]
                queue.turns -= self._boost
        self._list_moves(state)
        if self._preferred_end.data[state] > self._next.data[state]:
            self._push(0, estimate, state)
            self._push(1, count, state)
        self._push(2, estimate, state)
        self._push(3, count, state)
        self._push(4, novelty * 1e6 + count + estimate * 1e-5, state)
        self.count_lists(self._untried, self.expanded)
        if self.trace is not None:
            self.note("expand", state, {"h": estimate, "landmarks": count, "novelty": novelty})
        return (
            self._lookahead is not None and self._end.data[state] > self._next.data[state] and self._look_ahead(state)
        )

    def _push(self, index: int, key: float, state: int) -> None:
        queue = self._queues[index]
        queue.heap.push(key, state, state)
        self.pacer.spend(20)

    def _list_moves(self, state: int) -> None:
        moves = self.expand(state)
        if self._random:
            for place in range(moves.size - 1, 0, -1):
                other = self._draw(place + 1)
                moves.data[place], moves.data[other] = moves.data[other], moves.data[place]
        self._next.data[state] = self._moves.size
        for place in range(moves.size):
            if self.heuristic.prefers(moves.data[place]):
                self._moves.push(moves.data[place])
        self._preferred_end.data[state] = self._moves.size
        for place in range(moves.size):
            if not self.heuristic.prefers(moves.data[place]):
                self._moves.push(moves.data[place])
        self._end.data[state] = self._moves.size
        self._untried += moves.size

    def _draw(self, below: int) -> int:
        self._random = (self._random * 48271 + 1) % 2147483647
        return self._random % below

    def _look_ahead(self, state: int) -> bool:
        lookahead = self._lookahead
        assert lookahead is not None
        lookahead.follow(state)
        steps, results = lookahead.steps, self._packed._results
        if steps.size < 2 or not self._enter(self._packed._registry.register_draft(), state, -2 - self._walks.size):
            return False
        self._walks.push(steps.size)
        for place in range(steps.size):
            self._walks.push(steps.data[place])
            for entry in range(results.start[steps.data[place]], results.start[steps.data[place] + 1]):
                self._landmarks.pass_through(results.items[entry])
        return True

    def _pick(self) -> bool:
        """Make `current` a new state, if one is left."""
        while self._untried > 0:
            chosen, best = -1, self._queues[0]
            for index in range(len(self._queues)):
                queue = self._queues[index]
                if queue.heap.values.size > 0 and (chosen < 0 or queue.turns < best.turns):
                    chosen, best = index, queue
            state = best.heap.values.data[0]
            ends = self._preferred_end if chosen < _PREFERRED_QUEUES else self._end
            if self._next.data[state] >= ends.data[state]:
                best.heap.pop()
                continue
            move = self._moves.data[self._next.data[state]]
            self._next.data[state] += 1
            self._untried -= 1
            best.turns += 1
            if self._enter(self.successor(state, move), state, move):
                return True
        return False
