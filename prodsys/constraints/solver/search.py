"""Propagation to a fixed point, and depth-first search over it.

A choice has two branches: a variable takes a value or does not, or for a large domain, one half or the
other. The variable is that with the fewest values for its weight, which grows whenever one of its
constraints fails (Boussemart and others, 2004).
"""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterable, Mapping, Sequence

from prodsys.constraints.solver.domains import FIXED, Domains, longs
from prodsys.constraints.solver.negative_cycles import has_negative_cycle
from prodsys.constraints.solver.propagator import Propagator
from prodsys.constraints.solver.sweeps import sweep_order
from prodsys.constraints.solver.timeline import DEAD_END, Timeline
from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints

_FIXED, _DEAD_END = FIXED, DEAD_END
_NO_LIMIT = 1 << 62
_SPLIT_ABOVE = 2000
_SPLIT_TIMES_ABOVE = 4
_WIDEST_TABLE, _MOST_COMBINATIONS = 4, 1000
_CALM = 50  # after this many choices without a failure, only the first open variables are compared
_WINDOW = 1000
_FAILURES_OF_A_DIVE = 50
_LEAST_FOR_A_SWEEP = 200  # propagators; among fewer, no order costs much
_SWEEPS = 3  # in a row: forwards, backwards and forwards
_EQUAL, _AT_MOST, _AT_LEAST, _NOT_EQUAL, _POSTPONE, _ALL_EARLIEST, _ONE_BY_ONE = range(7)
_SIGNS = ("=", "<=", ">=", "!=", "waits at", "and all other starts from", "from")


class Solver:
    """It branches on the `preferred` variables while any is open. `upward` says which try their greatest value
    first, and `cost`, unless it is -1, must stay at most `ceiling`. `least` is its bound before any choice.

    `covered` estimates the share of the tree that is done, by taking all values of a variable to be equally hard.
    While it `is_chronological`, it schedules intervals from left to right, and may pass over solutions.
    """

    def __init__(
        self,
        domains: Domains,
        propagators: list[Propagator],
        preferred: Sequence[int],
        others: Sequence[int],
        upward: Sequence[int],
        cost: int,
        meter: BatchedMeter,
    ) -> None:
        self.domains = domains
        self._propagators = propagators
        self._whole_order, self._all_preferred = array("i", [*preferred, *others]), len(preferred)
        self._open_order = ints(0)
        self._take_whole_order()
        self._first_open = self._undone_at = 0
        self._guide = longs(())
        self._ranked, self._first_ranked = longs(()), ints(len(upward) + 1)
        self._is_steered = ints(len(upward))
        self._timeline: Timeline | None = None
        self._upward = array("i", upward)
        self._cost = cost
        self._meter = meter
        self._weights = array("d", [1.0]) * len(upward)
        self._watch(len(upward))
        self._quick, self._slow = IntVector(), IntVector()
        self._next_quick = self._heard = 0
        self._sweep_order: list[int] | None = None
        self._choices = IntVector()  # for each open choice, its variable and its second branch
        self._choice_values = longs([0] * 64)  # and its value, and the mark to go back to
        self._choice_shares = array("d", [0.0]) * 64  # and its second branch's share of the tree
        self._share, self.covered = 1.0, 0.0
        self._random = 0
        self._root = self._one_by_one_from = -1
        self._needs_backtrack = False
        self.learns = self.is_guided = True
        self.is_chronological = False
        self.least = domains.low[cost] if cost >= 0 else 0
        self.ceiling = _NO_LIMIT
        self.is_exhausted = False
        self.trace: Callable[[str, int, str, int, int], object] | None = None
        self.choices = self.failures = self.propagations = self.counted = 0

    @property
    def has_timeline(self) -> bool:
        return self._timeline is not None

    def add(self, propagator: Propagator) -> None:
        """One that has nothing to say at the root."""
        self._propagators.append(propagator)
        self._watch(len(self._upward))

    def steer(self, ranked: Mapping[int, Sequence[int]], monotone: Iterable[int], timeline: Timeline | None) -> None:
        """Try the `ranked` values in their order, and never draw a value for a `monotone` variable.

        With a timeline, the search may find a solution twice.
        """
        values = array("q")
        for variable in range(len(self._upward)):
            values.extend(ranked.get(variable, ()))
            self._first_ranked[variable + 1] = len(values)
        self._ranked, self._timeline = values, timeline
        for variable in monotone:
            self._is_steered[variable] = True

    def restart(self, seed: int) -> None:
        """Go back to the root. With a seed other than 0, ties and unguided values are drawn at random."""
        if self._root >= 0:
            self._undo(self._root)
            self._choices.size = 0
            self._needs_backtrack = self.is_exhausted = False
        if self._timeline is not None:
            self._timeline.retreat(-1)
        self._random, self._one_by_one_from = seed & 0x7FFFFFFF, -1
        self._share, self.covered = 1.0, 0.0
        self._take_whole_order()

    def assume(self, kept: array[int], freed: Iterable[int]) -> bool:
        """From the root, give the kept variables that are not freed the guide's values, where the ceiling leaves those.

        False on a contradiction. Until the next restart, the search is only of what is left.
        """
        domains, is_freed = self.domains, ints(len(self._upward))
        for variable in freed:
            is_freed[variable] = True
        if not (self._within_ceiling() and self._propagate()):
            return False
        for place in range(len(kept)):
            if not is_freed[kept[place]]:
                domains.fix(kept[place], self._guide[kept[place]])
        self._meter.spend(len(self._upward) + len(kept))
        if not self._propagate():
            return False
        self._take_open_order()
        return True

    def wake_last(self) -> None:
        """The propagator that was last added has something new to say."""
        self._schedule(len(self._propagators) - 1)

    def settle(self) -> bool:
        """Propagate before any choice. False if that shows there to be no solution."""
        return self._start()

    def dive(self, variables: list[int]) -> list[int] | None:
        """A solution, if one is found by fixing these variables in large batches at the bounds that are tried first.

        It takes a few propagations, where the search takes one for each choice. The solver stays at its root.
        """
        if self._root < 0 and not self._start():
            return None
        learns, self.learns = self.learns, False
        rising: list[int] = []
        falling: list[int] = []
        for variable in variables:
            (rising if self._upward[variable] else falling).append(variable)
        is_solved = self._within_ceiling() and self._propagate() and self._fix_all(rising) and self._fix_all(falling)
        found = self._retried_solution() if is_solved and self._select() < 0 else None
        self.learns = learns
        self._undo(self._root)
        return found

    def guide(self, values: Sequence[int]) -> None:
        """From now on, while it `is_guided`, try these values first."""
        self._guide = longs(values)

    def find(self, failures: int) -> bool:
        """Go on to the next solution. False if there is none, or after this many more failures."""
        give_up_at = self.failures + failures
        if self._root < 0 and not self._start():
            return False
        is_consistent = not self._needs_backtrack and self._within_ceiling() and self._propagate()
        self._needs_backtrack = True
        while True:
            if is_consistent:
                variable = self._select()
                if variable == _DEAD_END:
                    is_consistent = False
                    self.failures += 1
                    continue
                if variable < 0:
                    if self.domains.retried:
                        self._retried_solution()
                    return True
                is_consistent = self._choose(variable)
            elif self._choices.size == 0:
                self.is_exhausted = True
                return False
            elif self.failures >= give_up_at:
                return False
            else:
                is_consistent = self._take_other_branch()

    def count(self, limit: int) -> None:
        """Pass over up to `limit` more solutions. `counted` has their number, also after an interruption."""
        self.counted = 0
        while self.counted < limit and self.find(_NO_LIMIT):
            self.counted += 1

    def solution(self, count: int) -> list[int]:
        """The values of the first variables."""
        return [self.domains.low[variable] for variable in range(count)]

    def _fix_all(self, variables: list[int]) -> bool:
        """A batch that fails is halved, and a single variable that fails loses that value. Nothing else is undone."""
        domains = self.domains
        done, size, failures, value = 0, len(variables), 0, 0
        while done < len(variables) and failures < _FAILURES_OF_A_DIVE:
            mark = domains.mark()
            for variable in variables[done : done + size]:
                value = domains.high[variable] if self._upward[variable] else domains.low[variable]
                domains.fix(variable, value)
            if self._propagate():
                done, size = done + size, 2 * size
                continue
            self._undo(mark)
            failures += 1
            if size == 1 and not (domains.remove(variables[done], value) and self._propagate()):
                return False
            size = max(min(size, len(variables) - done) // 2, 1)
        return done >= len(variables)

    def _retried_solution(self) -> list[int]:
        values = self.solution(len(self._upward))
        for test in self.domains.retried:
            test(values)
        return values

    def _start(self) -> bool:
        for number in range(len(self._propagators)):
            self._schedule(number)
        for variable in range(len(self._upward)):
            if self.domains.size[variable] == 1 and not self.domains.events[variable]:
                self.domains.events[variable] = _FIXED
                self.domains.changed.push(variable)
        is_consistent = not self.is_exhausted and self._propagate()
        if self.trace is not None:
            self.trace("start" if is_consistent else "fail", -1, "", 0, 0)
        if is_consistent:
            self._root = self.domains.mark()
            self.least = self.domains.low[self._cost] if self._cost >= 0 else 0
        self.is_exhausted = not is_consistent
        return is_consistent

    def _choose(self, variable: int) -> bool:
        domains, timeline = self.domains, self._timeline
        low, high, upward = domains.low[variable], domains.high[variable], self._upward[variable]
        is_guided = self.is_guided and len(self._guide) > 0
        is_time = timeline is not None and timeline.is_start[variable]
        if self.is_chronological and timeline is not None and variable == timeline.chosen:
            if is_time:
                return self._open(variable, _EQUAL, low, _POSTPONE, low)
            first, value = _EQUAL, timeline.value
        elif timeline is not None and timeline.is_ordered[variable] and self._one_by_one_from < 0:
            # The orders are settled, so most likely everything can start as soon as it may.
            return self._open(variable, _ALL_EARLIEST, low, _ONE_BY_ONE, low)
        elif is_guided and domains.contains(variable, self._guide[variable]):
            first, value = _EQUAL, self._guide[variable]
            if is_time and value < high:
                first = _AT_MOST
        elif timeline is not None and timeline.earlier[variable] >= 0:
            first, value = _EQUAL, timeline.roomier(variable) ^ (self._random != 0 and self._draw(8) == 0)
        elif self._first_ranked[variable] < self._first_ranked[variable + 1]:
            first, value = _EQUAL, self._cheapest(variable)
        elif domains.size[variable] > (_SPLIT_TIMES_ABOVE if is_time else _SPLIT_ABOVE):
            middle = low + (high - low) // 2
            first, value = (_AT_LEAST, middle + 1) if upward else (_AT_MOST, middle)
        elif self._random and not (is_guided or is_time or self._is_steered[variable]):
            first, value = _EQUAL, domains.following(variable, low + self._draw(high - low + 1))
        else:
            first, value = _EQUAL, high if upward else low
        if first == _EQUAL and low < value < high and not domains.has_bits[variable]:  # it cannot lose that value
            first = _AT_MOST if upward else _AT_LEAST
        return self._open(
            variable, first, value, _NOT_EQUAL - first, value + (first == _AT_MOST) - (first == _AT_LEAST)
        )

    def _cheapest(self, variable: int) -> int:
        value = self.domains.low[variable]
        for place in range(self._first_ranked[variable], self._first_ranked[variable + 1]):
            if self.domains.contains(variable, self._ranked[place]):
                value = self._ranked[place]
                if not self._random or self._draw(8):
                    break
        return value

    def _open(self, variable: int, first: int, value: int, second: int, other_value: int) -> bool:
        """Take the first branch of a choice, and note the second."""
        place = self._choices.size
        if place == len(self._choice_values):
            self._choice_values = longs(list(self._choice_values) * 2)
            self._choice_shares = array("d", list(self._choice_shares) * 2)
        self._choices.push(variable)
        self._choices.push(second)
        self._choice_values[place] = other_value
        self._choice_values[place + 1] = self.domains.mark()
        share = self._share / (self.domains.size[variable] if first == _EQUAL else 2)
        self._share, self._choice_shares[place] = share, self._share - share
        self.choices += 1
        return self._branch(variable, first, value)

    def _take_other_branch(self) -> bool:
        kind = self._choices.pop()
        variable = self._choices.pop()
        self._undo(self._choice_values[self._choices.size + 1])
        if self._timeline is not None:
            self._timeline.retreat(self._choices.size)
        if kind == _ONE_BY_ONE or self._one_by_one_from > self._choices.size:
            self._one_by_one_from = self._choices.size if kind == _ONE_BY_ONE else -1
        self.covered += self._share
        self._share = self._choice_shares[self._choices.size]
        return self._branch(variable, kind, self._choice_values[self._choices.size])

    def _branch(self, variable: int, kind: int, value: int) -> bool:
        domains = self.domains
        if kind == _EQUAL:
            domains.fix(variable, value)
        elif kind == _NOT_EQUAL:
            domains.remove(variable, value)
        elif kind == _AT_MOST:
            domains.at_most(variable, value)
        elif kind == _AT_LEAST:
            domains.at_least(variable, value)
        elif kind == _POSTPONE and self._timeline is not None:
            self._timeline.postpone(variable, self._choices.size)
        elif kind == _ALL_EARLIEST and self._timeline is not None:
            self._timeline.start_all()
        is_consistent = self._within_ceiling() and self._propagate()
        self.failures += not is_consistent
        self._meter.spend((min(self._preferred, _WINDOW) + 2 * self._heard >> 2) + 10)
        self._heard = 0
        if self.trace is not None:
            self.trace("choose" if is_consistent else "fail", variable, _SIGNS[kind], value, self._choices.size // 2)
        return is_consistent

    def _within_ceiling(self) -> bool:
        return self._cost < 0 or self.domains.at_most(self._cost, self.ceiling)

    def _select(self) -> int:
        if self.is_chronological and self._timeline is not None:
            self._meter.spend(self._timeline.count >> 1)
            best = self._timeline.earliest(self._draw(1 << 30) if self._random else 0)
            if best != -1:
                return best
        first = self._first_open
        while first < self._order_size and self.domains.size[self._order[first]] == 1:
            first += 1
        self._first_open = first
        count = (self._preferred if first < self._preferred else self._order_size) - first
        if self.choices > self._undone_at + _CALM:
            count = min(count, _WINDOW)
        best, best_score = -1, 0.0
        start = self._draw(count) if self._random and count else 0
        for step in range(count):
            variable = self._order[first + start + step - (count if start + step >= count else 0)]
            size = self.domains.size[variable]
            if size > 1 and self._timeline is not None:
                score = self._score_in_time(variable, self._timeline)
                if best < 0 or score < best_score:
                    best, best_score = variable, score
            elif size > 1 and (best < 0 or size < best_score * self._weights[variable]):
                best, best_score = variable, size / self._weights[variable]
        return best

    def _score_in_time(self, variable: int, timeline: Timeline) -> float:
        """An order goes by the domains and weights of its two starts (Grimes and Hebrard, 2015), and precedes them."""
        one, other = timeline.earlier[variable], timeline.later[variable]
        if one >= 0:
            return (self.domains.size[one] + self.domains.size[other]) / (self._weights[one] + self._weights[other])
        return self.domains.size[variable] / self._weights[variable] * (1e20 if timeline.is_ordered[variable] else 1)

    def _take_whole_order(self) -> None:
        self._order, self._order_size, self._preferred = self._whole_order, len(self._whole_order), self._all_preferred
        self._first_open = 0

    def _take_open_order(self) -> None:
        if len(self._open_order) == 0:
            self._open_order = ints(len(self._whole_order))
        self._order, self._order_size, self._preferred, self._first_open = self._open_order, 0, 0, 0
        for place in range(len(self._whole_order)):
            if self.domains.size[self._whole_order[place]] > 1:
                self._order[self._order_size] = self._whole_order[place]
                self._order_size += 1
                self._preferred += place < self._all_preferred

    def _draw(self, count: int) -> int:
        self._random = self._random * 48271 % 0x7FFFFFFF or 1
        return self._random % count

    def _propagate(self) -> bool:
        domains = self.domains
        domains.causes = None
        started, patience = self.propagations, 1000 + 10 * len(self._propagators)
        first_patience = patience
        sweep_at, sweeps = 1000 + 2 * len(self._propagators), 0
        while True:
            if self.propagations - started == patience:  # watch for a while what pushes the bounds
                domains.causes = {}
            elif domains.causes is not None and self.propagations - started > patience + patience // 5:
                if has_negative_cycle(domains.causes):
                    return False
                domains.causes, patience = None, 8 * patience
            while domains.changed.size > 0:
                variable = domains.changed.pop()
                event = domains.events[variable]
                domains.events[variable] = 0
                if not self._wake(variable, event):
                    return False
            if self.propagations - started == sweep_at:  # the queue's own order is proving slow
                sweep_at += self._queue_sweep(sweeps % 2 == 1)
                sweeps = (sweeps + 1) % _SWEEPS
                sweep_at *= 1 if sweeps else 4
            # Bounds that creep round a wide cycle never empty the quick queue, though a table would end that at once.
            is_slow_due = self.propagations - started > first_patience and self.propagations & 1023 < 64
            if self._next_quick < self._quick.size and not (is_slow_due and self._slow.size > 0):
                number = self._quick.data[self._next_quick]
                self._next_quick += 1
                if self._next_quick == self._quick.size:
                    self._next_quick = self._quick.size = 0
                elif self._next_quick > len(self._propagators):
                    self._compact_queue()
            elif self._slow.size > 0:
                number = self._slow.pop()
            else:
                return True
            propagator = self._propagators[number]
            propagator.is_queued = False
            self.propagations += 1
            if propagator.is_slow:
                self._meter.spend(self._effort(propagator))
            elif self.propagations & 255 == 0:
                self._meter.spend((len(propagator.variables) + 6) << 7)
            if not propagator.propagate():
                return self._blame(propagator)

    def _effort(self, propagator: Propagator) -> int:
        """A slow propagator with few variables goes through combinations of their values, as a table does."""
        count, combinations = len(propagator.variables), 1
        if count > _WIDEST_TABLE or propagator.hears_fixes:
            return count
        for place in range(count - 1):
            combinations *= min(self.domains.size[propagator.variables[place]], _MOST_COMBINATIONS)
        return count + min(combinations, _MOST_COMBINATIONS)

    def _queue_sweep(self, backwards: bool) -> int:
        """Put the propagators that pass bounds on at the head of the queue, in order. Returns how many."""
        if self._sweep_order is None:
            self._sweep_order = sweep_order(self._propagators, len(self._upward))
        if len(self._sweep_order) < _LEAST_FOR_A_SWEEP:
            return 0
        waiting = self._quick.to_array()[self._next_quick :]
        self._clear_quick()
        for number in [*(self._sweep_order[::-1] if backwards else self._sweep_order), *waiting]:
            if not self._propagators[number].is_queued:
                self._schedule(number)
        return len(self._sweep_order)

    def _compact_queue(self) -> None:
        self._quick.size -= self._next_quick
        for place in range(self._quick.size):
            self._quick.data[place] = self._quick.data[place + self._next_quick]
        self._next_quick = 0

    def _wake(self, variable: int, event: int) -> bool:
        for entry in range(self._watchers.start[variable], self._watchers.start[variable + 1]):
            watch = self._watchers.items[entry]
            number = self._watch_owner.data[watch]
            propagator = self._propagators[number]
            if event >= propagator.wakes_on:
                if propagator.hears_fixes:
                    self._heard += len(propagator.variables) + 4
                    if not propagator.fixed(self._watch_place.data[watch]):
                        return self._blame(propagator)
                if propagator.resting > 0:
                    propagator.resting -= 1
                elif not propagator.is_queued:
                    self._schedule(number)
        return True

    def _schedule(self, number: int) -> None:
        propagator = self._propagators[number]
        propagator.is_queued = True
        (self._slow if propagator.is_slow else self._quick).push(number)

    def _blame(self, propagator: Propagator) -> bool:
        if self.learns:
            for place in range(len(propagator.variables)):
                self._weights[propagator.variables[place]] += 1
        return False

    def _undo(self, mark: int) -> None:
        self.domains.undo(mark)
        self._first_open, self._undone_at = 0, self.choices
        self._clear_quick()
        while self._slow.size > 0:
            propagator = self._propagators[self._slow.pop()]
            propagator.is_queued = False

    def _clear_quick(self) -> None:
        while self._quick.size > self._next_quick:
            propagator = self._propagators[self._quick.pop()]
            propagator.is_queued = False
        self._next_quick = self._quick.size = 0

    def _watch(self, count: int) -> None:
        watched = JaggedArrayBuilder()
        self._watch_owner, self._watch_place = IntVector(), IntVector()
        for number in range(len(self._propagators)):
            propagator = self._propagators[number]
            for place in range(len(propagator.variables)):
                variable = propagator.variables[place]
                self.domains.interest[variable] = min(self.domains.interest[variable], propagator.wakes_on)
                watched.push(variable)
                watched.end_row()
                self._watch_owner.push(number)
                self._watch_place.push(place)
        self._watchers = watched.finish().inverted(count)
