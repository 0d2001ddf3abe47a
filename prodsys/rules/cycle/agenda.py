"""The agenda, with lazy matching as in LEAPS (Miranker and others, 1990): it finds only the next match to fire.

A new fact leaves a *seed* for each pattern that it may match. A seed stands for the matches whose newest
fact it is, and produces them one at a time, in firing order, from loops that are suspended between
firings. Matches that cannot be had in order, and those that a change in a nested condition wakes, wait in
a heap. Either kind is checked again before it fires.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heapify, heappop, heappush
from typing import TYPE_CHECKING, Any

from prodsys.database.changes import Change
from prodsys.errors import RunError
from prodsys.language.values import Row
from prodsys.rules.cycle.refraction import RuleState

if TYPE_CHECKING:
    from prodsys.rules.cycle.compiled_rule import Match
    from prodsys.rules.cycle.conflict_resolution import Key, Strategy

_FIRST_COMPACTION = 1024
_LONG_CODE = 5_000  # characters


class Seed:
    state: RuleState
    place: int
    row: Row
    age: int
    in_order: bool
    started: bool
    moved: bool  # its loops were started for an earlier version of its fact
    matches: Iterator[Match] | None  # the suspended loops, if there may be more
    current: Match | None

    def is_alive(self) -> bool:
        if self.started and self.matches is None and self.current is None:
            return False
        if self.place < 0 or self.age == self.state.database.clock:  # nothing has happened since
            return True
        table = self.state.tables[self.place]
        return table.rows.get(self.row) == self.age

    def peek(self) -> Match | None:
        """The first of its matches that is ready."""
        if self.current is not None and not self.state.is_ready(self.current):
            self.current = None
        while self.current is None and self.matches is not None:
            match = next(self.matches, None)
            if match is None:
                self.matches = None
            else:
                match = self.with_its_fact(match) if self.moved else match
                if self.state.is_ready(match):
                    self.current = match
        return self.current

    def with_its_fact(self, match: Match) -> Match:
        values = list(match)
        values[self.place] = self.age
        for place in self.state.compiled.row_places[self.place]:
            values[place] = self.row
        return tuple(values)


class SalienceLevel:
    """The candidates of the rules that share a group, a priority and whatever else orders whole rules."""

    def __init__(self, rank: Key, strategy: Strategy, active: list[tuple[Key, SalienceLevel]]) -> None:
        self.rank = rank
        self._strategy = strategy
        self._newest_first = strategy.newest_first
        self._settled = strategy.settled_by_seed
        self._active = active  # the heap of its group's levels that may have a ready match
        self._is_active = False
        self._seeds: list[Seed] = []  # by age; those before `_first` are used up
        self._first = 0
        self._waiting: list[tuple[Key, RuleState, Match]] = []
        self._woken: dict[RuleState, None] = {}
        self._compact_at = _FIRST_COMPACTION
        # What `choose` found, and the seed that it came from. Until then, `state` is the rule being matched.
        self.state: Any = None
        self.match: Match = ()
        self._source: Seed | None = None

    def enqueue_seed(self, state: RuleState, place: int, row: Row, age: int, alone: bool, old: Change | None) -> None:
        """`alone`: the row fits no other pattern of the rule. `old`: the fact's row before a `modify`."""
        seed = Seed.__new__(Seed)
        seed.state, seed.place, seed.row, seed.age = state, place, row, age
        seed.in_order = alone and self._settled == 2
        seed.started = seed.moved = False
        seed.matches = seed.current = None
        if old is not None and seed.in_order and state.last_seed is not None and not old.mask & state.masks[place]:
            self._take_over(seed, state.last_seed, old.age)
        state.last_seed = seed
        self._activate()  # first, as only active levels are cleared after an interruption
        self._seeds.append(seed)

    def _take_over(self, seed: Seed, earlier: Seed, old_age: int) -> None:
        """The rule saw nothing new but a change to fields that it does not test, so the matches go on from where
        they were. A rule that adds each item to a running total would otherwise take quadratic time."""
        if earlier.age == old_age and earlier.place == seed.place and earlier.started and earlier.in_order:
            seed.started = seed.moved = True
            seed.matches = earlier.matches
            if earlier.current is not None:
                seed.current = seed.with_its_fact(earlier.current)
            earlier.matches = earlier.current = None

    def wake(self, state: RuleState) -> None:
        self._activate()
        self._woken[state] = None

    def offer(self, state: RuleState, match: Match) -> None:
        state.last_seed = None
        self._activate()
        heappush(self._waiting, (self.key(state, match), state, match))

    def key(self, state: RuleState, match: Match) -> Key:
        if state.tie is None:
            state.tie = state.compiled.tie(self._newest_first).bind(state.database)
        return self._strategy.key(state.compiled, match, state.tie(match))

    def choose(self) -> bool:
        """Put the first ready match in `state` and `match`, if there is one."""
        if self._woken:
            self._offer_woken()
        while True:
            seed = self._next_seed()
            if self._waiting and (seed is None or self._waiting[0][0] < self._prefix(seed)):
                if self._choose_waiting():
                    return True
            elif seed is None:
                self._is_active = False
                return False
            else:
                self.state = seed.state
                match = seed.peek() if seed.started else self._start(seed)
                if match is None:
                    continue
                if not self._waiting or self._precedes_waiting(seed, match):
                    self.match, self._source = match, seed
                    return True
                if self._choose_waiting():
                    return True

    def consume(self) -> None:
        """Take away the match that was chosen."""
        if self._source is None:
            heappop(self._waiting)
            return
        self._source.current = None
        if self._source.matches is None:
            self._drop_seed()

    def clear(self) -> None:
        del self._seeds[:], self._waiting[:]
        self._woken.clear()
        self._first = 0
        self._is_active = False

    def _activate(self) -> None:
        if not self._is_active:
            self._is_active = True
            heappush(self._active, (self.rank, self))
        if len(self._seeds) + len(self._waiting) > self._compact_at:
            self._compact()

    def _compact(self) -> None:
        """Drop what has died unseen, so that a level which never gets its turn does not grow for ever."""
        self._seeds = [seed for seed in self._seeds[self._first :] if seed.is_alive()]
        self._first = 0
        kept = {}
        for key, state, match in self._waiting:
            try:
                is_kept = state.is_ready(match)
            except RunError:  # it counts only when the match's turn comes
                is_kept = True
            if is_kept:
                kept[key] = key, state, match
        self._waiting = list(kept.values())
        heapify(self._waiting)
        self._compact_at = _FIRST_COMPACTION + 2 * (len(self._seeds) + len(self._waiting))

    def _next_seed(self) -> Seed | None:
        while self._first < len(self._seeds):
            seed = self._seeds[len(self._seeds) - 1 if self._newest_first else self._first]
            if seed.is_alive():
                return seed
            self._drop_seed()
        return None

    def _drop_seed(self) -> None:
        if self._newest_first:
            self._seeds.pop()
        else:
            self._first += 1

    def _prefix(self, seed: Seed) -> Key:
        """A key that comes just before those of all the seed's matches."""
        return (-seed.age if self._newest_first else seed.age, seed.state.number)[: self._settled]

    def _precedes_waiting(self, seed: Seed, match: Match) -> bool:
        first = self._waiting[0][0]
        return first[:2] != self._prefix(seed) or self.key(seed.state, match) < first

    def _choose_waiting(self) -> bool:
        key, state, match = self._waiting[0]
        self.state = state
        # A match whose place in a list has shifted was woken, and waits under its new key too.
        if state.is_ready(match) and (not state.compiled.layout.shifting or self.key(state, match) == key):
            self.match, self._source = match, None
            return True
        heappop(self._waiting)
        return False

    def _start(self, seed: Seed) -> Match | None:
        state = seed.state
        if state.seeded[seed.place + 1] is None:
            code, in_order = state.compiled.seeded(seed.place, self._newest_first)
            state.seeded[seed.place + 1] = code.bind(state.database), in_order
            if len(code.source) > _LONG_CODE:  # a long rule has many ways in, and each is slow to compile
                state.database.meter.budget.check()
        function, in_order = state.seeded[seed.place + 1]
        found = function(seed.row, seed.age)
        seed.started = True
        if found is None:
            return None
        if seed.in_order and type(found) is tuple:
            seed.current = None if state.has_fired(found) else found
            return seed.current
        if seed.in_order and in_order:
            seed.matches = found
            return seed.peek()
        seed.in_order = False
        self._offer_all(state, (found,) if type(found) is tuple else found)
        return None

    def _offer_woken(self) -> None:
        for state in self._woken:
            self.state = state
            for view in state.views:
                if view.woken:
                    if view.matches is None:
                        view.matches = state.compiled.matches(view.names).bind(state.database)
                    self._offer_all(state, view.matches(view.woken))
                    view.woken.clear()
        self._woken.clear()

    def _offer_all(self, state: RuleState, matches: Iterable[Match]) -> None:
        for match in matches:
            if not state.has_fired(match):
                self.offer(state, match)
