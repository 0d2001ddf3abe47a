"""The propagators of `NoOverlap`: for a pair of intervals, and for a whole resource (Vilím, 2004 and 2007)."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.constraints.solver.domains import BOUNDED, Domains, longs
from prodsys.constraints.solver.intervals import IntervalPropagator
from prodsys.constraints.solver.negative_cycles import signed
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import BatchedMeter, ints

_NEVER = -(1 << 61)  # the completion time of no intervals
_WORK_OF_AN_INTERVAL = 20


class Disjunction(Propagator):
    """Two intervals do not overlap, and the 0/1 variable `order` says whether both take time and the first is first."""

    def __init__(self, domains: Domains, inputs: Sequence[int], order: int) -> None:
        super().__init__(domains, [each for each in dict.fromkeys((order, *inputs)) if domains.size[each] > 1], BOUNDED)
        self._order = order
        self._start, self._length, self._presence, self._other_start, self._other_length, self._other_presence = inputs

    def propagate(self) -> bool:
        domains, order = self.domains, self._order
        start, length, presence = self._start, self._length, self._presence
        other_start, other_length, other_presence = self._other_start, self._other_length, self._other_presence
        takes_time = domains.low[presence] > 0 and domains.low[length] > 0
        other_takes_time = domains.low[other_presence] > 0 and domains.low[other_length] > 0
        are_both = takes_time and other_takes_time
        if not are_both and 0 in (
            domains.high[presence],
            domains.high[length],
            domains.high[other_presence],
            domains.high[other_length],
        ):
            return domains.fix(order, 0)
        may_follow = domains.low[other_start] + domains.low[other_length] <= domains.high[start]
        if domains.low[start] + domains.low[length] > domains.high[other_start] and not domains.fix(order, 0):
            return False
        if are_both and not may_follow and not domains.fix(order, 1):
            return False
        if domains.low[order] > 0:
            return (
                are_both or (self._take_time(length, presence) and self._take_time(other_length, other_presence))
            ) and self._push(start, length, other_start)
        if domains.high[order] > 0:
            return True
        if are_both:
            return self._push(other_start, other_length, start)
        if may_follow or not (takes_time or other_takes_time):
            return True
        return self._take_none(other_length, other_presence) if takes_time else self._take_none(length, presence)

    def _take_time(self, length: int, presence: int) -> bool:
        return self.domains.at_least(length, 1) and self.domains.fix(presence, 1)

    def _take_none(self, length: int, presence: int) -> bool:
        if self.domains.low[length] > 0:
            return self.domains.fix(presence, 0)
        return self.domains.low[presence] == 0 or self.domains.fix(length, 0)

    def _push(self, start: int, length: int, following: int) -> bool:
        domains = self.domains
        least = domains.low[length]
        if domains.causes is not None:
            if domains.low[start] + least > domains.low[following]:
                domains.causes[signed(following, -1)] = signed(start, -1), -least
            if domains.high[following] - least < domains.high[start]:
                domains.causes[signed(start, 1)] = signed(following, 1), -least
        return (
            domains.at_least(following, domains.low[start] + least)
            and domains.at_most(start, domains.high[following] - least)
            and domains.at_most(length, domains.high[following] - domains.low[start])
        )


class Disjunctive(IntervalPropagator):
    """Overload checking, detectable precedences, not-first/not-last and edge finding, each in O(n log n).

    They use a Θ-Λ tree, whose leaves are the intervals by earliest start. A node has the total length and the earliest
    completion of those below it that are in Θ, and the greatest that these become with one more, from Λ.
    Only intervals that are present enter Θ.
    """

    def __init__(
        self,
        domains: Domains,
        starts: Sequence[int],
        lengths: Sequence[int],
        presences: Sequence[int],
        meter: BatchedMeter,
    ) -> None:
        super().__init__(domains, starts, lengths, presences, (), meter)
        nodes = [0] * (4 * len(starts) + 2)
        self._total, self._end = longs(nodes), longs(nodes)
        self._grey_total, self._grey_end = longs(nodes), longs(nodes)
        self._leaf = ints(len(starts))
        self._first_leaf = 1

    def propagate(self) -> bool:
        self.load()
        if self.present == 0:
            return True
        self.sort()
        self.meter.spend(_WORK_OF_AN_INTERVAL * self.count)
        if not self._apply_rules():
            return False
        self.mirror()
        return self._apply_rules()

    def _apply_rules(self) -> bool:
        self._first_leaf = 1
        while self._first_leaf < self.count:
            self._first_leaf *= 2
        for place in range(self.count):
            self._leaf[self.by_est[place]] = self._first_leaf + place
        return self._find_edges() and self._detect_precedences() and self._find_not_last()

    def _find_edges(self) -> bool:
        """An interval that cannot end by the deadline of a set, together with it, follows all of it."""
        self._empty()
        for place in range(self.count):
            each, leaf = self.by_est[place], self._first_leaf + place
            self._grey_total[leaf], self._grey_end[leaf] = self.length[each], self.ect[each]
            if self.is_present[each]:
                self._total[leaf], self._end[leaf] = self.length[each], self.ect[each]
        for node in range(self._first_leaf - 1, 0, -1):
            self._join_grey(node)
        for place in range(self.count - 1, -1, -1):
            last = self.by_lct[place]
            if not self.is_present[last]:
                continue
            if self._end[1] > self.lct[last]:
                return False
            while self._grey_end[1] > self.lct[last]:
                leaf = self._responsible()
                if not self.start_from(self.by_est[leaf - self._first_leaf], self._end[1]):
                    return False
                self._grey_total[leaf], self._grey_end[leaf] = 0, _NEVER
                self._leave_theta(leaf)
            self._leave_theta(self._leaf[last])
        return True

    def _detect_precedences(self) -> bool:
        """An interval follows all those that must start before it can end."""
        self._empty()
        done = 0
        for place in range(self.count):
            each = self.by_ect[place]
            while done < self.count and self.lst[self.by_lst[done]] < self.ect[each]:
                self._insert(self.by_lst[done])
                done += 1
            if self._end[1] > self.est[each] and not self.start_from(each, self._end_without(each)):
                return False
        return True

    def _find_not_last(self) -> bool:
        """An interval that cannot follow all of a set ends by the latest start in it."""
        self._empty()
        done, last, second_last = 0, -1, -1
        for place in range(self.count):
            each = self.by_lct[place]
            while done < self.count and self.lst[self.by_lst[done]] < self.lct[each]:
                if self.is_present[self.by_lst[done]]:
                    last, second_last = self.by_lst[done], last
                    self._insert(last)
                done += 1
            if self._end[1] > self.lst[each] and self._end_without(each) > self.lst[each]:
                if not self.end_by(each, self.lst[second_last if last == each else last]):
                    return False
        return True

    def _empty(self) -> None:
        for node in range(1, 2 * self._first_leaf):
            self._total[node] = self._grey_total[node] = 0
            self._end[node] = self._grey_end[node] = _NEVER

    def _insert(self, each: int) -> None:
        """Into Θ, while Λ is not in use."""
        if self.is_present[each]:
            node = self._leaf[each]
            self._total[node], self._end[node] = self.length[each], self.ect[each]
            while node > 1:
                node >>= 1
                self._join(node)

    def _end_without(self, each: int) -> int:
        node, total, end = self._leaf[each], 0, _NEVER
        while node > 1:
            other = node ^ 1
            end = (
                max(end, self._end[other] + total) if other < node else max(self._end[other], end + self._total[other])
            )
            total += self._total[other]
            node >>= 1
        return end

    def _leave_theta(self, node: int) -> None:
        self._total[node], self._end[node] = 0, _NEVER
        while node > 1:
            node >>= 1
            self._join_grey(node)

    def _join(self, node: int) -> None:
        left, right = 2 * node, 2 * node + 1
        self._total[node] = self._total[left] + self._total[right]
        self._end[node] = max(self._end[right], self._end[left] + self._total[right])

    def _join_grey(self, node: int) -> None:
        left, right = 2 * node, 2 * node + 1
        self._join(node)
        self._grey_total[node] = max(
            self._grey_total[left] + self._total[right], self._total[left] + self._grey_total[right]
        )
        self._grey_end[node] = max(
            self._grey_end[right], self._end[left] + self._grey_total[right], self._grey_end[left] + self._total[right]
        )

    def _responsible(self) -> int:
        """The leaf in Λ that gives the root its greatest completion time."""
        node, by_total = 1, False
        while node < self._first_leaf:
            left, right = 2 * node, 2 * node + 1
            if by_total:
                node = left if self._grey_total[node] == self._grey_total[left] + self._total[right] else right
            elif self._grey_end[node] == self._grey_end[right]:
                node = right
            elif self._grey_end[node] == self._end[left] + self._grey_total[right]:
                node, by_total = right, True
            else:
                node = left
        return node
