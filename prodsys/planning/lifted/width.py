"""Best-first width search in the lifted space (Corrêa and Seipp, 2022): by novelty, then by fewest goals left.

A state's group is its count of unmet goals and of useful facts, which are those of a relaxed plan. Its novelty is 1 if
it has a fact that no state of its group had, and 2 if it has such a pair. Other states are not stored at first: their
parent waits to be expanded again. So the search is complete; and as the oldest states get turns, also where there is no
end of states.
"""

from __future__ import annotations

from collections.abc import Iterable

from prodsys import native
from prodsys.containers import BatchedMeter, Heap, IntVector
from prodsys.database.words import Words
from prodsys.language.values import Fact
from prodsys.planning.lifted.numbering import Sequences
from prodsys.planning.lifted.space import LiftedSpace
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic

# How far a state's expansion has come: it was left for a better child; its novel children are stored; all are.
_UNSEEN, _BEGUN, _SIFTED, _CLOSED = range(4)
_OLD = 3  # the novelty of a state with nothing new
_MOVES_A_STEP = 64
_MOST_PAIRED = 64  # facts, of which all pairs are looked at
_OLDEST_SHARE = 16
_MOST_WORDS = 1 << 22
_RANK = 1e9
_DEPTH = 1e-7


class Novelty:
    """A bit for each hash of a group with a fact or a pair. A table that fills up gives way to an empty, larger one.

    Of a state's facts it sees those that the first state lacks, and those that the last step changed.
    """

    def __init__(self) -> None:
        self._bits, self._atoms, self._fresh = Words(), Words(), Words()
        self._bits.pad(1 << 10)
        self._filled = self._group = self.work = 0

    def of_built(self, space: LiftedSpace, group: int, is_as_parents: bool) -> int:
        if self._filled > 8 * self._bits.size:
            size = min(4 * self._bits.size, _MOST_WORDS)
            self._bits.size = self._filled = 0
            self._bits.reserve(size)
            self._bits.pad(size)
        atoms, fresh, self._group = self._atoms, self._fresh, group
        atoms.size = fresh.size = 0
        for place in range(space.built.size):
            if space.built.data[place] >= space.facts.initial_count:
                atoms.push(space.built.data[place])
        novelty = _OLD
        for place in range(space.flips.size):
            fact = space.flips.data[place]
            if not space.facts.is_true.data[fact]:
                fresh.push(fact)
            elif fact < space.facts.initial_count and self._is_new(fact, -1):
                novelty = 2
        if not is_as_parents:
            if self._is_new(-1, -1):
                novelty = 1
            if atoms.size <= _MOST_PAIRED:
                fresh.extend(atoms.data, 0, atoms.size)
        for place in range(fresh.size):
            fact = fresh.data[place]
            if self._is_new(fact, fact):
                novelty = 1
            for at in range(atoms.size):
                if self._is_new(min(fact, atoms.data[at]), max(fact, atoms.data[at])):
                    novelty = min(novelty, 2)
        self.work = fresh.size * atoms.size >> 3
        return novelty

    def _is_new(self, first: int, second: int) -> bool:
        hashed = native.mixed(native.mixed(self._group, first), second) >> 24
        one = 1
        place, bit = hashed >> 5 & (self._bits.size - 1), one << (hashed & 31)
        if self._bits.data[place] & bit:
            return False
        self._bits.data[place] |= bit
        self._filled += 1
        return True


class LiftedBFWS(Search):
    """A step does part of an expansion, so the space must be its own."""

    def __init__(self, space: LiftedSpace, meter: BatchedMeter) -> None:
        Search.__init__(self, space, Heuristic(), meter)
        self._lifted, self._novelty, self._open = space, Novelty(), Heap()
        self._has_parts = len(space.goal.parts) > 0
        self._stages, self._depths, self._unmet_parts = IntVector(), IntVector(), IntVector()
        self._is_useful = IntVector()
        self._outcomes = Sequences()  # of this expansion, as symmetries give many steps the same
        self._children = IntVector()  # each with its novelty, until the database is free to judge them
        self._oldest = self._oldest_work = self._least = 0
        self._is_expanding = False

    def initialize(self) -> None:
        self._add(0, -1, -1, 1)
        self._judge(0, 1)
        self._children.size = 0

    def favour(self, useful: Iterable[Fact]) -> None:
        for relation, row in useful:
            fact = self._lifted.fact_number(relation, row)
            while self._is_useful.size <= fact:
                self._is_useful.push(0)
            self._is_useful.data[fact] = 1

    def step(self) -> None:
        if not self._is_expanding:
            self._begin()
            return
        for _ in range(_MOVES_A_STEP):
            if not self._lifted.advance():
                self.dead_ends += not self._has_moves
                self._end(_SIFTED if self._has_dropped else _CLOSED)
                return
            if self._try():
                self._end(_BEGUN)
                return

    def _begin(self) -> None:
        while self._oldest < self._stages.size and self._stages.data[self._oldest] == _CLOSED:
            self._oldest += 1
        if self._oldest == self._stages.size:
            self.exhaust()
            return
        self._began = self._lifted.database.work
        self._is_oldest = _OLDEST_SHARE * self._oldest_work < self._began and self.expanded > _OLDEST_SHARE
        self.current = self._oldest if self._is_oldest else self._open.pop()
        if self._stages.data[self.current] == _CLOSED:
            return
        self._keeps_all = self._is_oldest or self._stages.data[self.current] == _SIFTED
        self._lifted.begin(self.current)
        self._outcomes.forget_from(0)
        self._group = self._group_of(self._lifted.present)
        self._is_expanding, self._has_dropped, self._has_moves = True, False, False
        self.expanded += 1

    def _try(self) -> bool:
        """Returns whether to leave the expansion for a child that is better than any state before."""
        space = self._lifted
        self.generated += 1
        self._has_moves = True
        known = self._outcomes.count
        if self._outcomes.number(space.flips) < known:
            return False
        space.build()
        unmet, group = space.unmet_in(space.built), self._group_of(space.built)
        novelty = self._novelty.of_built(space, group, group == self._group)
        space.database.spend(self._novelty.work)
        is_best = unmet < self._least
        if novelty == _OLD and not (self._keeps_all or is_best):
            self._has_dropped = True
            return False
        state = space.keep_built()
        if state < self.parents.size:
            return False
        self._add(state, self.current, space.keep_move(), novelty)
        self._least = min(self._least, unmet)
        is_first_time = self._stages.data[self.current] == _UNSEEN and not self._keeps_all
        return is_best and (is_first_time or (unmet == 0 and not self._has_parts))

    def _end(self, stage: int) -> None:
        self._is_expanding = False
        self._stages.data[self.current] = stage
        if stage != _CLOSED:
            self._queue(self.current, 1 if stage == _BEGUN else _OLD, 0.0)
        for at in range(0, self._children.size, 2):
            if self.solution is None:
                self._judge(self._children.data[at], self._children.data[at + 1])
        self._children.size = 0
        if self._is_oldest:
            self._oldest_work += self._lifted.database.work - self._began
        self.count_lists(self._open.values.size, self.expanded)

    def _add(self, state: int, parent: int, move: int, novelty: int) -> None:
        self.enter(state, parent, move)
        self._stages.push(_UNSEEN)
        self._unmet_parts.push(0)
        self._depths.push(self._depths.data[parent] + 1 if parent >= 0 else 0)
        self._children.push(state)
        self._children.push(novelty)
        if parent < 0:
            self._least = self._lifted.unmet_facts(state)

    def _judge(self, state: int, novelty: int) -> None:
        parts, gap = 0, 0.0
        if self._has_parts:
            self._lifted.visit(state)
            parts, gap = self._lifted.goal.measure()
        self._unmet_parts.data[state] = parts
        unmet = parts + self._lifted.unmet_facts(state)
        if unmet == 0 and self._lifted.is_goal(state):
            self.succeed(self.path_to(state))
        self._queue(state, 1 if unmet < self.frontier else novelty, gap)
        self.frontier = min(self.frontier, unmet)

    def _queue(self, state: int, novelty: int, gap: float) -> None:
        unmet = self._unmet_parts.data[state] + self._lifted.unmet_facts(state)
        self._open.push(novelty * _RANK + unmet, gap + _DEPTH * self._depths.data[state], state)
        self._lifted.database.spend(8)

    def _group_of(self, difference: Words) -> int:
        """The goal's parts count as they do in the state that is being expanded."""
        useful = 0
        for place in range(difference.size):
            if difference.data[place] < self._is_useful.size:
                useful += self._is_useful.data[difference.data[place]]
        unmet = self._lifted.unmet_in(difference) + self._unmet_parts.data[self.current]
        return native.mixed(native.mixed(1, unmet), useful)
