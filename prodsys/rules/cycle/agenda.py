"""The agenda, with lazy matching as in LEAPS (Miranker and others, 1990): it finds only the next match to fire.

A new fact leaves a *seed* for each pattern that it may match, which stands for the matches whose newest fact it is. A
seed is started only when its turn has come. Its matches then wait in a heap: if they come in firing order, only the
first, with its loops suspended. Those that a change in a nested condition wakes wait there too. Each is checked again
before it fires.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from prodsys import native
from prodsys.database.words import Words
from prodsys.errors import RunError
from prodsys.matching.machine.expressions import Frame
from prodsys.matching.machine.steps import Plan
from prodsys.rules.cycle.matches import Match, RulePlans
from prodsys.rules.cycle.rule_state import RuleState, View

if TYPE_CHECKING:
    from prodsys.matching.context import Context
    from prodsys.rules.cycle.conflict_resolution import Key, Strategy

_FIRST_COMPACTION = 1024
_SEED = 4  # words: the serial number of its rule's state, the pattern's place, and the fact's row and age


class SalienceLevel:
    """The candidates of the rules that share a group, a priority and whatever else orders whole rules."""

    def __init__(
        self,
        context: Context,
        rank: Key,
        strategy: Strategy,
        active: list[SalienceLevel],
        states: list[RuleState],
    ) -> None:
        self.rank = rank
        self._database, self._expensive = context.database, context.expensive
        self._strategy, self._states = strategy, states
        self._newest_first = strategy.newest_first
        self._settled = strategy.settled_by_seed
        self._active = active  # its group's levels that may have a ready match, the first to fire last
        self._urgency = float(max(-1e300, min(rank[0], 1e300)))  # quicker to compare than `rank`
        self._is_active = False
        self._seeds = Words()  # by age; those before `_first` are used up
        self._first = 0
        self._waiting: list[Any] = []  # a heap of `_count` matches. A list that shrinks and grows is slow
        self._count = 0
        self._woken: list[RuleState] = []
        self._compact_at = _FIRST_COMPACTION
        self.state: RuleState | None = None  # of the match that `choose` found; until then, the rule being matched

    def enqueue_seed(self, state: RuleState, place: int, row: int, age: int, old_age: int) -> None:
        """With an `old_age`, the fact was modified only in fields that the rule does not test, and fits only here."""
        self._activate()  # first, as only active levels are cleared after an interruption
        if old_age == state.last_age and place == state.last_place and state.last_has_started:
            self._take_over(state, row)
        else:
            state.last_has_started, state.last_match = False, None
            seeds = self._seeds
            seeds.reserve(seeds.size + _SEED)
            seeds.data[seeds.size], seeds.data[seeds.size + 1] = state.serial, place
            seeds.data[seeds.size + 2], seeds.data[seeds.size + 3] = row, age
            seeds.size += _SEED
        state.last_age, state.last_place = age, place

    def wake(self, state: RuleState) -> None:
        if not state.is_woken:
            self._activate()
            self._woken.append(state)
            state.is_woken = True

    def key(self, state: RuleState, match: Match) -> Key:
        """Its place in firing order, as a tuple."""
        self._rank(state, match)
        tie = state.plans.tie(match) if match.tie is None else match.tie
        if match.recency is None:
            return match.rank, match.number, tie
        return match.rank, match.recency, match.number, tie

    def choose(self) -> Match | None:
        """The first ready match, if there is one."""
        if self._woken:
            self._offer_woken()
        while True:
            first: Match | None = self._waiting[0] if self._count else None
            if first is not None:
                state = first.state
                if first.is_spent and (first.plan is None or not state.plans.has_fact(first, first.seed)):
                    self._pop()
                    continue
            if self._first < self._seeds.size and (first is None or not self._precedes_seed(first)):
                first = self._start_seed()
                if first is not None:
                    return first
            elif first is None:
                self._is_active = False
                return None
            else:
                self.state = state = first.state
                if first.is_spent:
                    self._go_on(state, first)
                elif self._is_ready(state, first):
                    state.plans.complete(first)
                    return first
                else:
                    first.is_spent = True

    def consume(self, match: Match) -> Match:
        """Take away the match that was chosen, and return it or a copy, to keep as a cause."""
        match.is_spent, state = True, match.state
        if match.plan is not None:
            match = state.plans.match_in(match, None)
        else:
            self._pop()
            match.state = match.objects = None
        native.untrack(match)
        return match

    def clear(self) -> None:
        self._waiting, self._woken = [], []
        self._seeds.size = self._first = self._count = 0
        self._is_active = False

    def mark(self) -> None:
        for match in self._waiting[: self._count]:
            self._database.symbols.mark(match.data, match.size)

    def _take_over(self, state: RuleState, row: int) -> None:
        """The rule saw nothing new but that change, so the matches go on from where they were. A rule that adds each
        item to a running total would otherwise take quadratic time."""
        earlier, state.last_match = state.last_match, None
        if earlier is not None and (earlier.plan is not None or not earlier.is_spent):
            match = state.plans.match_in(earlier, earlier.plan)
            state.plans.take_fact(match, state.last_place, row)
            match.seed, match.is_spent, match.checked_at = state.last_place, earlier.is_spent, -1
            match.tie, state.last_match = None, match
            self._push(state, match)

    def _activate(self) -> None:
        if not self._is_active:
            self._active.insert(self._place_among(self._active), self)
            self._is_active = True  # last, as only a listed level is cleared after an interruption
        if (self._seeds.size >> 2) + self._count > self._compact_at:
            self._compact()

    def _place_among(self, levels: list[SalienceLevel]) -> int:
        low, high = 0, len(levels)
        while low < high:
            other = levels[(low + high) >> 1]
            if other._urgency > self._urgency if other._urgency != self._urgency else other.rank > self.rank:
                low = ((low + high) >> 1) + 1
            else:
                high = (low + high) >> 1
        return low

    def _compact(self) -> None:
        """Drop what has died unseen, so that a level which never gets its turn does not grow for ever."""
        seeds = Words()
        for at in range(self._first, self._seeds.size, _SEED):
            if self._is_alive(at):
                seeds.extend(self._seeds.data, at, _SEED)
        seen: set[Any] = set()
        waiting, self._waiting = self._waiting[: self._count], []
        self._seeds, self._first, self._count = seeds, 0, 0
        for match in waiting:
            state = match.state
            if match.plan is not None:
                is_kept = state.plans.has_fact(match, match.seed)
            else:
                is_kept = not match.is_spent and self._may_be_ready(state, match) and _is_new(state, match, seen)
            if is_kept:
                self._sift_up(match)
        self._compact_at = _FIRST_COMPACTION + 2 * (seeds.size // _SEED + self._count)

    def _may_be_ready(self, state: RuleState, match: Match) -> bool:
        try:
            return self._is_ready(state, match)
        except RunError:  # it counts only when the match's turn comes
            return True

    def _is_ready(self, state: RuleState, match: Match) -> bool:
        plans = state.plans
        if state.has_fired(match) or not plans.holds(match):
            return False
        # A match whose place in a list has shifted was woken, and waits under its new key too.
        return not plans.is_shifting or plans.tie(match) == match.tie

    def _is_alive(self, at: int) -> bool:
        seeds = self._seeds.data
        if seeds[at + 1] < 0:
            return True
        state = self._states[seeds[at]]
        table = state.tables[seeds[at + 1]]
        return table.holds(seeds[at + 2], seeds[at + 3])

    def _precedes_seed(self, match: Match) -> bool:
        """Whether it comes before any match that the next seed may have."""
        at = self._seeds.size - _SEED if self._newest_first else self._first
        rank = -self._seeds.data[at + 3] if self._newest_first else self._seeds.data[at + 3]
        if self._settled < 2 or match.rank != rank:
            return self._settled > 0 and match.rank < rank
        state = self._states[self._seeds.data[at]]
        return match.number < state.number

    def _start_seed(self) -> Match | None:
        """Returns its match if that is its only one, and is plainly the next to fire."""
        if self._newest_first:
            at = self._seeds.size = self._seeds.size - _SEED
        else:
            at, self._first = self._first, self._first + _SEED
        if not self._is_alive(at):
            return None
        seeds = self._seeds.data
        self.state = state = self._states[seeds[at]]
        place, age, plans = seeds[at + 1], seeds[at + 3], state.prepared()
        plan = plans.seeded(place, seeds[at + 2])
        before, match = self._database.work, None
        is_found = plan.first(plans.scratch)
        is_lazy = self._settled == 2 and (plan.is_ordered or plan.last_loop is None)
        if is_found and is_lazy:
            match = plans.match_in(plans.scratch, None if plan.last_loop is None else plan)
            match.seed = place
            self._push(state, match)
        elif is_found:
            self._offer_all(state, plan, plans.scratch)
        plans.work += self._database.work - before
        if age == state.last_age and place == state.last_place and (is_lazy or not is_found):
            state.last_has_started, state.last_match = True, match
        if match is None or self._count > 1 or match.plan is not None or plans.is_shifting or state.has_fired(match):
            return None
        if self._first < self._seeds.size and not self._precedes_seed(match):
            return None
        plans.complete(match)
        return match

    def _go_on(self, state: RuleState, match: Match) -> None:
        """With the first in the heap, past what has fired."""
        plans = state.plans
        while plans.go_on(match):
            if not state.has_fired(match):
                self._rank(state, match)
                self._sift_down(match)
                return
        match.plan = None
        self._pop()

    def _offer_woken(self) -> None:
        for state in self._woken:
            self.state, state.is_woken, state.last_age = state, False, -1
            for view in state.views:
                if view.woken.staged.size and state.may_match():
                    self._offer_view(state, view)
                view.woken.clear()
        self._woken = []

    def _offer_view(self, state: RuleState, view: View) -> None:
        plans, woken, before = state.plans, view.woken, self._database.work
        for place in range(woken.staged.size):
            plan, frame = plans.given(view.names, woken.cells.data, woken.start(woken.staged.data[place]))
            if plan.first(frame):
                self._offer_all(state, plan, frame)
        plans.work += self._database.work - before
        if self._database.work - before > self._expensive:
            view.watch()

    def _offer_all(self, state: RuleState, plan: Plan, frame: Frame) -> None:
        """The match that a plan has found, and the rest."""
        is_found = True
        while is_found:
            if state.refraction is None or not state.refraction.has(frame.data):
                self._push(state, state.plans.match_in(frame, None))
            is_found = plan.next(frame)

    def _rank(self, state: RuleState, match: Match) -> None:
        plans, newest = state.plans, 0
        for place in range(plans.blocks.size):
            newest = max(newest, plans.age(match.data, 0, place))
        match.rank, match.number = -newest if self._newest_first else newest, state.number
        if not state.is_ordered_by_ages:
            match.tie = plans.tie(match)
        if self._settled < 2:
            self._rank_by_all_ages(plans, match)

    def _rank_by_all_ages(self, plans: RulePlans, match: Match) -> None:
        ages = [plans.age(match.data, 0, place) for place in range(plans.blocks.size)]
        if self._strategy.name == "random":
            plans.complete(match)
            free = [match.value(self._database.symbols, match.rule.registers[name][0], -1) for name in match.rule.free]
            match.rank = self._strategy.draw(match.rule.rule.name, ages + free)
            return
        if self._settled == 0 and ages:
            match.rank = -ages[0]
        match.recency = (*sorted([-age for age in ages]), 0)  # the 0 puts a match after those that go on with more

    def _precedes(self, one: Match, other: Match) -> bool:
        if one.rank != other.rank:
            return one.rank < other.rank
        if one.recency is not None and other.recency is not None and one.recency != other.recency:
            return one.recency < other.recency
        if one.number != other.number:
            return one.number < other.number
        if one.tie is not None and other.tie is not None:
            return one.tie < other.tie
        state = one.state
        blocks = state.plans.blocks
        for place in range(blocks.size):
            block = blocks.data[place]
            if one.data[block] != other.data[block]:
                is_newer: bool = one.data[block] > other.data[block]
                return is_newer == self._newest_first
        return False

    def _push(self, state: RuleState, match: Match) -> None:
        match.state = state
        self._rank(state, match)
        self._sift_up(match)

    def _pop(self) -> None:
        self._count -= 1
        last, self._waiting[self._count] = self._waiting[self._count], None
        if self._count:
            self._sift_down(last)

    def _sift_up(self, match: Match) -> None:
        heap, hole = self._waiting, self._count
        if hole == len(heap):
            heap.append(None)
        self._count += 1
        while hole and self._precedes(match, heap[(hole - 1) >> 1]):
            heap[hole] = heap[(hole - 1) >> 1]
            hole = (hole - 1) >> 1
        heap[hole] = match

    def _sift_down(self, match: Match) -> None:
        """It takes the place of the first."""
        heap, hole, child = self._waiting, 0, 1
        while child < self._count:
            if child + 1 < self._count and self._precedes(heap[child + 1], heap[child]):
                child += 1
            if not self._precedes(heap[child], match):
                break
            heap[hole] = heap[child]
            hole, child = child, 2 * child + 1
        heap[hole] = match


def _is_new(state: RuleState, match: Match, seen: set[tuple[object, ...]]) -> bool:
    """A match that is woken again and again waits as many times."""
    if not state.views or match is state.last_match:
        return True
    key = [state.serial, match.tie]
    for register in match.rule.blocks:
        key.append(match.data[register])
    count = len(seen)
    seen.add(tuple(key))
    return len(seen) > count
