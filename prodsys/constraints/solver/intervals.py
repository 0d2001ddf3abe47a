"""What the propagators of a resource share: its intervals' bounds, in order, and seen from either end of time."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import BOUNDED, Domains, longs
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import BatchedMeter, ints


class IntervalPropagator(Propagator):
    """An interval counts at its least `length`, and not at all while that is 0 or once it is absent.

    It has an earliest and a latest start and completion time: `est`, `lst`, `ect` and `lct`. The orders by those list
    the `count` intervals that count. A rule only raises earliest times, and does the rest in the `mirror`.
    """

    def __init__(
        self,
        domains: Domains,
        starts: Sequence[int],
        lengths: Sequence[int],
        presences: Sequence[int],
        others: Sequence[int],
        meter: BatchedMeter,
    ) -> None:
        watched = [each for each in dict.fromkeys((*starts, *lengths, *presences, *others)) if domains.size[each] > 1]
        super().__init__(domains, watched, BOUNDED)
        self.is_slow = True
        self.meter = meter
        self.starts, self.lengths, self.presences = array("i", starts), array("i", lengths), array("i", presences)
        size = len(starts)
        self.est, self.lst = longs([0] * size), longs([0] * size)
        self.ect, self.lct = longs([0] * size), longs([0] * size)
        self.length, self.is_present = longs([0] * size), ints(size)
        self.by_est, self.by_lst, self.by_ect, self.by_lct = ints(size), ints(size), ints(size), ints(size)
        self._orders = array("i", range(size)) * 4  # of all intervals, as they last were, so nearly sorted
        self.count = self.present = self.changes = 0
        self.is_mirrored = False

    def load(self) -> None:
        """Reads the bounds. The rules go by these even after they have narrowed the domains."""
        domains = self.domains
        self.is_mirrored = False
        self.present = 0
        for each in range(len(self.starts)):
            length = domains.low[self.lengths[each]] * domains.high[self.presences[each]]
            self.length[each] = length
            self.is_present[each] = length > 0 and domains.low[self.presences[each]] > 0
            self.present += self.is_present[each]
            self.est[each], self.lst[each] = domains.low[self.starts[each]], domains.high[self.starts[each]]
            self.ect[each], self.lct[each] = self.est[each] + length, self.lst[each] + length

    def sort(self) -> None:
        self._sort(0, self.est, self.by_est)
        self._sort(1, self.lst, self.by_lst)
        self._sort(2, self.ect, self.by_ect)
        self._sort(3, self.lct, self.by_lct)

    def mirror(self) -> None:
        self.is_mirrored = not self.is_mirrored
        for place in range(self.count):
            each, opposite = self.by_est[place], self.count - 1 - place
            self.est[each], self.lct[each] = -self.lct[each], -self.est[each]
            self.lst[each], self.ect[each] = -self.ect[each], -self.lst[each]
            self.by_est[place], self.by_lct[opposite] = self.by_lct[opposite], each
            self.by_lst[place], self.by_ect[opposite] = self.by_ect[opposite], self.by_lst[place]

    def start_from(self, each: int, time: int) -> bool:
        """If it is present, it starts no sooner."""
        if time <= self.est[each]:
            return True
        if time > self.lst[each]:
            return self.leave_out(each)
        if not self.is_present[each]:
            return True
        self.changes += 1
        if self.is_mirrored:
            return self.domains.at_most(self.starts[each], -time - self.length[each])
        return self.domains.at_least(self.starts[each], time)

    def end_by(self, each: int, time: int) -> bool:
        """If it is present, it ends no later."""
        if time >= self.lct[each]:
            return True
        if time < self.ect[each]:
            return self.leave_out(each)
        if not self.is_present[each]:
            return True
        self.changes += 1
        if self.is_mirrored:
            return self.domains.at_least(self.starts[each], -time)
        return self.domains.at_most(self.starts[each], time - self.length[each])

    def leave_out(self, each: int) -> bool:
        self.changes += 1
        return self.domains.fix(self.presences[each], 0)

    def _sort(self, which: int, times: array[int], counted: array[int]) -> None:
        """Shell's sort, which on a short list is insertion."""
        size = len(self.starts)
        first, gap = which * size, 1
        while gap < size // 16:
            gap = 3 * gap + 1
        while gap > 0:
            for place in range(first + gap, first + size):
                each, hole = self._orders[place], place
                while hole >= first + gap and times[self._orders[hole - gap]] > times[each]:
                    self._orders[hole] = self._orders[hole - gap]
                    hole -= gap
                self._orders[hole] = each
            gap //= 3
        self.count = 0
        for place in range(first, first + size):
            if self.length[self._orders[place]] > 0:
                counted[self.count] = self._orders[place]
                self.count += 1
