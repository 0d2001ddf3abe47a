"""Lazy greedy search with alternation among several open lists (Röger and Helmert, 2010).

They order states by FF, by the landmark count, and by novelty among the states of one count (Corrêa and
Seipp, 2025); two more hold only preferred moves. Whichever queue picks a state takes its next untried move, the
preferred ones first; those lie in `_preferred`, each state's followed by -1. With a lookahead, the state that it
reaches is visited at once, and its arrival is -2 less the place of its steps in `_walks`.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, IntVector
from prodsys.planning.algorithms.lookahead import Lookahead
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.heuristics.landmarks import LandmarkCount
from prodsys.planning.heuristics.novelty import Novelty
from prodsys.search.lazy_greedy import LazySearch
from prodsys.search.open_lists import Alternation, BucketOpenList, OpenList

_PRIME = 1_000_000_007
_INSERTION_WORK = 60


class LazyAlternation(LazySearch):
    """The preferred queues gain `boost` turns at each new low of an estimate. A `seed` other than 0 shuffles moves."""

    def __init__(
        self,
        space: GroundSpace,
        plan: FFHeuristic,
        landmarks: LandmarkCount,
        meter: BatchedMeter,
        lookahead: Lookahead | None,
        seed: int,
        boost: int,
    ) -> None:
        super().__init__(space, plan, meter)
        self._preferred_by_ff = BucketOpenList(preferred_only=True)
        self._preferred_by_landmarks = BucketOpenList(preferred_only=True)
        self._by_ff, self._by_landmarks, self._by_novelty = BucketOpenList(), BucketOpenList(), BucketOpenList()
        queues: list[OpenList] = [
            self._preferred_by_ff,
            self._preferred_by_landmarks,
            self._by_ff,
            self._by_landmarks,
            self._by_novelty,
        ]
        self._queues = Alternation(queues, boost)
        self._ground = space
        self._landmarks = landmarks
        self._lookahead = lookahead
        self._novelty = Novelty(space, meter)
        self._seed = seed
        self._preferred = IntVector()
        self._next = IntVector()  # for each state, the place of its next preferred move
        self._left = IntVector()  # how many of all its moves are untried
        self._counts = IntVector()  # its landmark count
        self._walks = IntVector()
        self._fewest = inf
        self._enter(0, -1, -1)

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

    def _queue_moves(self, state: int, estimate: float) -> None:
        count = self._counts.data[state] = int(self._landmarks.estimate(state))
        parent = self.parents.data[state]
        self._ground.scratch_copy(state)
        novelty = self._novelty.of_scratch(count, parent if parent >= 0 and self._counts.data[parent] == count else -1)
        if estimate < self.frontier or count < self._fewest:
            self.frontier, self._fewest = min(self.frontier, estimate), min(self._fewest, count)
            self._queues.boost_preferred()
        if self._list_moves(state) > 0:
            self._insert(self._preferred_by_ff, estimate, state)
            self._insert(self._preferred_by_landmarks, count, state)
        self._insert(self._by_ff, estimate, state)
        self._insert(self._by_landmarks, count, state)
        self._by_novelty.insert_ranked(novelty, count, estimate, state)
        self.meter.spend(_INSERTION_WORK)
        self.count_lists(self._untried, self.expanded)
        if self.trace is not None:
            self.note("expand", state, {"h": estimate, "landmarks": count, "novelty": novelty})
        if self._lookahead is not None and self._left.data[state] > 0:
            self._look_ahead(self._lookahead, state)

    def _insert(self, queue: OpenList, key: float, state: int) -> None:
        queue.insert(key, 0, state)
        self.meter.spend(_INSERTION_WORK)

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

    def _look_ahead(self, lookahead: Lookahead, state: int) -> None:
        lookahead.follow(state)
        steps, results = lookahead.steps, self._ground.results
        if steps.size < 2 or not self._enter(self._ground.register_scratch(), state, -2 - self._walks.size):
            return
        self._walks.push(steps.size)
        for place in range(steps.size):
            self._walks.push(steps.data[place])
            for entry in range(results.start[steps.data[place]], results.start[steps.data[place] + 1]):
                self._landmarks.pass_through(results.items[entry])

    def _find_next(self) -> None:
        """Only a new state counts as a turn."""
        while self._untried > 0:
            queue = self._queues.select()
            state = queue.peek()
            if self._try_preferred(state) or (not queue.preferred_only and self._try_others(state)):
                queue.turns += 1
                return
            queue.remove_min()

    def _try_preferred(self, state: int) -> bool:
        while (move := self._preferred.data[self._next.data[state]]) >= 0:
            self._next.data[state] += 1
            if self._enter(self.successor(state, move), state, move):
                return True
        return False

    def _try_others(self, state: int) -> bool:
        """Finding the moves again costs less than an estimate, and keeping them all would fill the memory."""
        if self._left.data[state] > 0:
            self._ground.expand(state)
        moves = self._ground.moves
        while self._left.data[state] > 0:
            move = moves.data[self._shuffled(state, moves.size - self._left.data[state], moves.size)]
            self._left.data[state] -= 1
            self._untried -= 1
            if self._enter(self.successor(state, move), state, move):
                return True
        return False
