"""A lifted space for long plans. A state is kept only as the step that first led to it, and is known by a hash.

The hash is Zobrist's, of 124 bits. The database goes from one state to another along their tree.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys import native
from prodsys.containers import BatchedMeter, IntVector
from prodsys.database.words import Words
from prodsys.language.analysis import reads
from prodsys.language.fluents import fluent_strata
from prodsys.planning.lifted.numbering import Sequences
from prodsys.planning.lifted.space import LiftedSpace, StepJoin

if TYPE_CHECKING:
    from prodsys.instance import Instance
    from prodsys.language.transform import Tree
    from prodsys.language.values import Row

_MOST_WATCHED = 2000  # or the bits would take memory by the square of their number


class TrailSpace(LiftedSpace):
    """`unmet` has, for each state, how many of the goal's facts are not as they should be. For the state that is
    visited, `missing` has a bit for each of those, among the `watched_goals`. `changed_facts` counts those that
    any step has changed."""

    def __init__(self, start: Instance, meter: BatchedMeter) -> None:
        LiftedSpace.__init__(self, start, meter)
        self._hashes, self._hash = Sequences(), Words()
        self._parents, self._arrivals, self._depths, self.unmet = IntVector(), IntVector(), IntVector(), IntVector()
        self._descent, self._at = IntVector(), 0
        self._has_changed, self.changed_facts = IntVector(), 0
        self._views = {name for stratum in fluent_strata(self.program) for name in stratum.relations}
        self._goal_reads_derived = self.reads_derived(self.program.goals)
        self._waypoints: dict[int, int] = {}  # the place of each one's bit
        self._passed = [0]  # by state, if there are any: those on the first way to it
        self._hash.pad(2)
        self._hash.data[0] = self._hash.data[1] = 0
        self._keep(-1, -1, self._unmet_at_first)
        self._bits: dict[int, int] = {}
        self.missing = 0
        bit = self.missing + 1
        self.watched_goals = list(self.goal.facts.items())[:_MOST_WATCHED]
        for (relation, row), holds in self.watched_goals:
            fact = self.fact_number(relation, row)
            self._bits[fact], bit = bit, 2 * bit
            if holds != (fact < self.facts.initial_count):
                self.missing |= self._bits[fact]

    def add_waypoint(self, relation: str, row: Row) -> None:
        """Before any step is taken."""
        if len(self._waypoints) < _MOST_WATCHED:
            self._waypoints.setdefault(self.fact_number(relation, row), len(self._waypoints))

    def progress(self, state: int) -> int:
        """The waypoints that have been passed, less the goal's unmet facts. Those count double, or undoing one for a
        waypoint would cost nothing."""
        return (self._passed[state].bit_count() if self._waypoints else 0) - 2 * self.unmet.data[state]

    def has_held(self, relation: str, row: Row) -> bool:
        """In any state so far. Steps must change its relation."""
        fact = self.fact_number(relation, row)
        return fact < self.facts.initial_count or (fact < self._has_changed.size and self._has_changed.data[fact] > 0)

    def reads_derived(self, tree: Tree) -> bool:
        """Whether it reads a relation that is derived from what steps change."""
        return self._has_derived and not self._views.isdisjoint(reads(tree, self.program.functions))

    def visit(self, state: int) -> None:
        self.go_to(state, True)

    def go_to(self, state: int, derives: bool) -> None:
        """Unless it `derives`, the derived relations may be those of another state."""
        self._descent.size = 0
        while state != self._at:
            if self._depths.data[state] > self._depths.data[self._at]:
                self._descent.push(state)
                state = self._parents.data[state]
            else:
                self._flip(self._at)
                self._at = self._parents.data[self._at]
        while self._descent.size > 0:
            self._at = self._descent.pop()
            self._flip(self._at)
        if derives and self._changed:
            self.database.spend(100)
            self._derived.refresh(self._changed)
            self._changed = set()

    def is_goal(self, state: int) -> bool:
        if self.unmet.data[state] > 0 and not self.goal.parts:
            return False
        self.go_to(state, self._goal_reads_derived)
        return self.goal.holds()

    def step_into(self, state: int) -> tuple[int, Row]:
        """The first that led to it."""
        return self.step(self._arrivals.data[state])

    def join_of(self, operator: int, names: tuple[str, ...]) -> StepJoin:
        return self._join_of(operator, names)

    def find_step(self, join: StepJoin, given: Words, is_first: bool) -> bool:
        """The first or the next step that applies in the visited state. Its arguments are then in the join's frame."""
        self._join = join
        return self._find(is_first, given)

    def state_after(self, move: int) -> int:
        """The one that the step which was just found leads to."""
        unmet = self.unmet.data[self._at]
        self._hashes.load(self._at, self._hash)
        for place in range(self.flips.size):
            fact = self.flips.data[place]
            self._hash.data[0] ^= native.mixed(native.mixed(native.mixed(1, fact), 3), fact)
            self._hash.data[1] ^= native.mixed(native.mixed(native.mixed(fact, 77), fact), 5)
            self._note_change(fact)
            if fact < self._losses.size:
                is_as_at_first = self.facts.is_true.data[fact] == (fact < self.facts.initial_count)
                unmet += self._losses.data[fact] if is_as_at_first else -self._losses.data[fact]
        return self._keep(self._at, move, unmet)

    def _note_change(self, fact: int) -> None:
        while self._has_changed.size <= fact:
            self._has_changed.push(False)
        if not self._has_changed.data[fact]:
            self._has_changed.data[fact] = True
            self.changed_facts += 1

    def _keep(self, parent: int, move: int, unmet: int) -> int:
        state = self._hashes.number(self._hash)
        if state == self._parents.size:
            self._parents.push(parent)
            self._arrivals.push(move)
            self._depths.push(self._depths.data[parent] + 1 if parent >= 0 else 0)
            self.unmet.push(unmet)
            if self._waypoints:
                self._pass_waypoints(parent)
        return state

    def _pass_waypoints(self, parent: int) -> None:
        bits = self._passed[parent]
        for place in range(self.flips.size):
            if self.flips.data[place] in self._waypoints:
                bits |= 1 << self._waypoints[self.flips.data[place]]
        self._passed.append(bits)

    def _flip(self, state: int) -> None:
        self._moves.load(self._arrivals.data[state], self._move)
        for place in range(3 + self._move.data[2], self._move.size):
            fact = self._move.data[place]
            table = self.facts.flip(fact)
            if self._has_derived:
                self._changed.add(table.name)
            if fact < self._losses.size and self._losses.data[fact] != 0 and fact in self._bits:
                self.missing ^= self._bits[fact]
        self.database.spend(3 * self._move.size)
