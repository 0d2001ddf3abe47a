"""The propagator of `Cumulative`: time-tabling, and time-table edge finding (Vilím, 2011; Schutt and Wolf, 2013)."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import Domains, longs
from prodsys.constraints.solver.intervals import IntervalPropagator
from prodsys.containers import BatchedMeter

_NEVER = -(1 << 61)
_LEAST_LONGEST_REST = 32
_WORK_OF_AN_INTERVAL = 8


class CumulativePropagator(IntervalPropagator):
    """An interval that is present surely covers the time from its latest start to its earliest completion.

    The profile is the total demand of those compulsory parts: each of its steps has a `_height` from its `_time` on,
    and the `_energy` before that. Edge finding takes O(n²), and is tried ever less often while it finds nothing.
    """

    def __init__(
        self,
        domains: Domains,
        starts: Sequence[int],
        lengths: Sequence[int],
        presences: Sequence[int],
        demands: Sequence[int],
        capacity: int,
        meter: BatchedMeter,
    ) -> None:
        super().__init__(domains, starts, lengths, presences, (*demands, capacity), meter)
        self._demands, self._capacity = array("i", demands), capacity
        self._demand, self._energy_at_est = longs([0] * len(starts)), longs([0] * len(starts))
        steps = [0] * (2 * len(starts) + 1)
        self._time, self._height, self._energy = longs(steps), longs(steps), longs(steps)
        self._steps = self._rest = self._turns_to_skip = 0

    def propagate(self) -> bool:
        domains = self.domains
        self.load()
        for each in range(len(self.starts)):
            self._demand[each] = domains.low[self._demands[each]]
            if self.is_present[each] and not (
                domains.at_least(self._capacity, self._demand[each])
                and domains.at_most(self._demands[each], domains.high[self._capacity])
            ):
                return False
        self.sort()
        self.meter.spend(_WORK_OF_AN_INTERVAL * self.count)
        before = self.changes
        if not self._time_table():
            return False
        self.mirror()
        if not self._time_table():
            return False
        if self.changes > before:  # it will run again
            return True
        self._turns_to_skip -= 1
        if self._turns_to_skip >= 0:
            return True
        self._turns_to_skip = 0
        is_consistent = self._find_edges()
        if is_consistent:
            self.mirror()
            self._build_profile()
            is_consistent = self._find_edges()
        if is_consistent and self.changes == before:
            self._rest = self._turns_to_skip = min(2 * self._rest + 1, max(_LEAST_LONGEST_REST, self.count))
        else:
            self._rest //= 4
        return is_consistent

    def _build_profile(self) -> int:
        """Returns its peak."""
        self._time[0], self._height[0], self._energy[0] = _NEVER, 0, 0
        last, started, ended, peak = 0, 0, 0, 0
        while ended < self.count:
            if started < self.count and self.lst[self.by_lst[started]] < self.ect[self.by_ect[ended]]:
                each = self.by_lst[started]
                time, change = self.lst[each], self._demand[each]
                started += 1
            else:
                each = self.by_ect[ended]
                time, change = self.ect[each], -self._demand[each]
                ended += 1
            if self.is_present[each] and self.lst[each] < self.ect[each]:
                if time > self._time[last]:
                    self._energy[last + 1] = self._energy[last] + self._height[last] * (time - self._time[last])
                    self._time[last + 1], self._height[last + 1] = time, self._height[last]
                    last += 1
                self._height[last] += change
                peak = max(peak, self._height[last])
        self._steps = last + 1
        return peak

    def _step_at(self, time: int) -> int:
        low, high = 0, self._steps - 1
        while low < high:
            middle = (low + high + 1) >> 1
            if self._time[middle] <= time:
                low = middle
            else:
                high = middle - 1
        return low

    def _energy_before(self, time: int) -> int:
        step = self._step_at(time)
        return self._energy[step] + self._height[step] * (time - self._time[step])

    def _time_table(self) -> bool:
        """Moves each interval past the steps that leave it no room."""
        domains = self.domains
        if not domains.at_least(self._capacity, self._build_profile()):
            return False
        capacity = domains.high[self._capacity]
        for place in range(self.count):
            each = self.by_est[place]
            demand, start = self._demand[each], self.est[each]
            if demand > capacity:
                if not self.leave_out(each):
                    return False
            elif start < self.lst[each] or not self.is_present[each] or domains.size[self._demands[each]] > 1:
                step = self._step_at(start)
                while (
                    step < self._steps - 1 and self._time[step] < start + self.length[each] and start <= self.lst[each]
                ):
                    if self.is_present[each] and self.lst[each] <= self._time[step] < self.ect[each]:
                        if not domains.at_most(self._demands[each], capacity - self._height[step] + demand):
                            return False
                    elif self._height[step] + demand > capacity:
                        start = self._time[step + 1]
                    step += 1
                if not self.start_from(each, start):
                    return False
        return True

    def _find_edges(self) -> bool:
        self.meter.spend(self.count * self.count // 2)
        for place in range(self.count):
            self._energy_at_est[self.by_est[place]] = self._energy_before(self.est[self.by_est[place]])
        end = _NEVER
        for place in range(self.count):
            last = self.by_lct[place]
            if self.is_present[last] and self.lct[last] > end:
                end = self.lct[last]
                if not self._check_windows_to(end):
                    return False
        return True

    def _check_windows_to(self, end: int) -> bool:
        """A window holds the profile and the intervals that lie within it. Any other gets only the energy that is left.

        Of those others, it looks at the one that needs most there if it starts first.
        """
        domains = self.domains
        capacity, energy_at_end = domains.high[self._capacity], self._energy_before(end)
        inside, neediest, need, its_part = 0, -1, 0, 0
        for place in range(self.count - 1, -1, -1):
            each = self.by_est[place]
            begin = self.est[each]
            if begin >= end:
                continue
            first_end = min(self.ect[each], end)
            compulsory = max(first_end - self.lst[each], 0) if self.is_present[each] else 0
            energy = self._demand[each] * (first_end - begin - compulsory)
            if self.is_present[each] and self.lct[each] <= end:
                inside += energy
            elif energy > need:
                neediest, need, its_part = each, energy, compulsory
            used = inside + energy_at_end - self._energy_at_est[each]
            left = capacity * (end - begin) - used
            if left < 0:
                return False
            if used > domains.low[self._capacity] * (end - begin):
                if not domains.at_least(self._capacity, (used - 1) // (end - begin) + 1):
                    return False
            if need > left and not self.start_from(neediest, end - its_part - left // self._demand[neediest]):
                return False
        return True
