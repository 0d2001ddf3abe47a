"""Lazy greedy search that takes turns among several queues (Röger and Helmert, 2010).

They order states by FF, by the landmark count, and by novelty among the states of one count (Corrêa and
Seipp, 2025); two more hold only preferred moves. Whichever queue picks a state takes its next untried move, the
preferred ones first; those lie in `_preferred`, each state's followed by -1. With a lookahead, the state that it
reaches is visited at once, and its arrival is -2 less the place of its steps in `_walks`.
"""

from __future__ import annotations

from prodsys.containers import Heap, IntVector, Pacer
from prodsys.planning.landmarks import LandmarkCount
from prodsys.planning.packed import PackedSpace
from prodsys.planning.portfolio.lookahead import Lookahead
from prodsys.planning.portfolio.novelty import Novelty
from prodsys.planning.relaxation import RelaxedPlan
from prodsys.search.stepwise import EXHAUSTED, FOUND, GOING, Stepwise

_INFINITY = float("inf")
_PREFERRED_QUEUES = 2
_PRIME = 1_000_000_007


class Queue:
    """States by least key, then first in, first out. Those of one key are a linked list, so each takes one integer.

    A key that has states is in `_keys`, with the first of them; `_last` has the last.
    """

    def __init__(self) -> None:
        self._keys = Heap()
        self._last: dict[float, int] = {}
        self._next = IntVector()
        self.turns = 0

    def push(self, key: float, state: int) -> None:
        while self._next.size <= state:
            self._next.push(-1)
        last = self._last.get(key, -1)
        if last < 0:
            self._keys.push(key, 0, state)
        else:
            self._next.data[last] = state
        self._last[key] = state

    def first(self) -> int:
        return self._keys.values.data[0] if self._keys.values.size > 0 else -1

    def drop_first(self) -> None:
        self._keys.values.data[0] = self._next.data[self._keys.values.data[0]]
        if self._keys.values.data[0] < 0:
            del self._last[self._keys.keys.data[0]]
            self._keys.pop()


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
        self._seed = seed
        self._boost = boost
        self._queues = [Queue() for _ in range(5)]
        self._preferred = IntVector()
        self._next, self._left = IntVector(), IntVector()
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
        self._left.push(0)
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
        if self._list_moves(state) > 0:
            self._push(0, estimate, state)
            self._push(1, count, state)
        self._push(2, estimate, state)
        self._push(3, count, state)
        self._push(4, novelty * 1e6 + count + estimate * 1e-5, state)
        self.count_lists(self._untried, self.expanded)
        if self.trace is not None:
            self.note("expand", state, {"h": estimate, "landmarks": count, "novelty": novelty})
        return self._lookahead is not None and self._left.data[state] > 0 and self._look_ahead(state)

    def _push(self, index: int, key: float, state: int) -> None:
        queue = self._queues[index]
        queue.push(key, state)
        self.pacer.spend(60)

    def _list_moves(self, state: int) -> int:
        """Returns how many are preferred."""
        moves = self.expand(state)
        first = self._next.data[state] = self._preferred.size
        for place in range(moves.size):
            move = moves.data[self._shuffled(state, place, moves.size)]
            if self.heuristic.prefers(move):
                self._preferred.push(move)
        self._preferred.push(-1)
        self._left.data[state] = moves.size
        self._untried += moves.size
        return self._preferred.size - 1 - first

    def _shuffled(self, state: int, place: int, count: int) -> int:
        """A large prime steps through all places."""
        return (_PRIME * (place + (self._seed + state) * 48271 % _PRIME)) % count if self._seed else place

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
                if queue.first() >= 0 and (chosen < 0 or queue.turns < best.turns):
                    chosen, best = index, queue
            state = best.first()
            if self._try_preferred(state) or (chosen >= _PREFERRED_QUEUES and self._try_others(state)):
                best.turns += 1
                return True
            best.drop_first()
        return False

    def _try_preferred(self, state: int) -> bool:
        while (move := self._preferred.data[self._next.data[state]]) >= 0:
            self._next.data[state] += 1
            if self._enter(self.successor(state, move), state, move):
                return True
        return False

    def _try_others(self, state: int) -> bool:
        """Finding the moves again costs less than an estimate, and keeping them all would fill the memory."""
        if self._left.data[state] > 0:
            self._packed.expand(state)
        moves = self._packed.moves
        while self._left.data[state] > 0:
            move = moves.data[self._shuffled(state, moves.size - self._left.data[state], moves.size)]
            self._left.data[state] -= 1
            self._untried -= 1
            if self._enter(self.successor(state, move), state, move):
                return True
        return False
