"""Branching for intervals: on the order of two, or chronologically, by SetTimes (Le Pape and others, 1994).

There the interval that can start first does so, or is postponed until propagation has moved it. That gives only
schedules in which nothing could start sooner.
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence

from prodsys.constraints.solver.domains import Domains
from prodsys.containers import IntVector, ints

DEAD_END = _DEAD_END = -2
_NEVER = -(1 << 62)


class Timeline:
    """Each interval is a start, a length and a presence. `orders` has the two intervals of each variable that says
    whether the first precedes the second.

    `chosen` is the variable that `earliest` last gave, and `value` the one to try.
    """

    def __init__(
        self, domains: Domains, intervals: Sequence[Sequence[int]], orders: Mapping[int, Sequence[int]]
    ) -> None:
        self._domains = domains
        self._starts = array("i", [each[0] for each in intervals])
        self._lengths = array("i", [each[1] for each in intervals])
        self._presences = array("i", [each[2] for each in intervals])
        self.count, count = len(intervals), len(domains.low)
        self.is_start, self.is_ordered = ints(count), ints(count)
        for interval in range(self.count):
            self.is_start[self._starts[interval]] = True
        self.earlier, self.later = ints(count, -1), ints(count, -1)  # the two starts of each order
        self._earlier_length, self._later_length = ints(count), ints(count)
        for order, (start, length, _, other, other_length, _) in orders.items():
            self.earlier[order], self._earlier_length[order] = start, length
            self.later[order], self._later_length[order] = other, other_length
            self.is_ordered[start] = self.is_ordered[other] = True
        self._postponed_at = array("q", [_NEVER]) * count
        self._postponed = IntVector()  # each start, with the depth of the search then
        self._former_times: list[int] = []
        self.chosen, self.value = -1, 0

    def roomier(self, order: int) -> int:
        """The value of an order that leaves more slack."""
        domains, one, other = self._domains, self.earlier[order], self.later[order]
        slack = domains.high[other] - domains.low[one] - domains.low[self._earlier_length[order]]
        return slack >= domains.high[one] - domains.low[other] - domains.low[self._later_length[order]]

    def earliest(self, noise: int) -> int:
        """An open variable of the most urgent among the intervals that can start first; or -1, or `DEAD_END`.

        Of those that share a start, the shortest comes first. Unless `noise` is 0, it blurs their urgency.
        """
        domains, best, best_time, best_urgency = self._domains, -1, 0, 0
        deadline = -_NEVER  # by when a postponed one could have been out of the way, or must have started
        for interval in range(self.count):
            start, length, presence = self._starts[interval], self._lengths[interval], self._presences[interval]
            time = domains.low[start]
            if domains.high[presence] == 0:
                continue
            if time == self._postponed_at[start]:
                deadline = min(deadline, time + max(domains.low[length], 1), domains.high[start])
            elif (best < 0 or time <= best_time) and (
                domains.size[start] > 1 or domains.size[presence] > 1 or domains.size[length] > 1
            ):
                noise = noise * 48271 % 0x7FFFFFFF
                urgency = domains.high[start] + (domains.low[length] if domains.size[presence] > 1 else 0)
                urgency += noise % (2 * domains.low[length] + 1)
                if best < 0 or time < best_time or urgency < best_urgency:
                    best, best_time, best_urgency = interval, time, urgency
        if deadline != -_NEVER and (best < 0 or deadline <= best_time):
            return _DEAD_END
        self.chosen = -1
        if best >= 0 and domains.size[self._presences[best]] > 1:
            self.chosen, self.value = self._presences[best], 1
        elif best >= 0:
            self.chosen = self._lengths[best] if domains.size[self._lengths[best]] > 1 else self._starts[best]
            self.value = domains.low[self.chosen]
        return self.chosen

    def start_all(self) -> None:
        """Each interval that has orders, as soon as it can."""
        for interval in range(self.count):
            if self.is_ordered[self._starts[interval]]:
                self._domains.fix(self._starts[interval], self._domains.low[self._starts[interval]])

    def postpone(self, start: int, depth: int) -> None:
        self._postponed.push(start)
        self._postponed.push(depth)
        self._former_times.append(self._postponed_at[start])
        self._postponed_at[start] = self._domains.low[start]

    def retreat(self, depth: int) -> None:
        """Forget what was postponed below this depth."""
        while self._postponed.size > 0 and self._postponed.data[self._postponed.size - 1] > depth:
            self._postponed.size -= 2
            self._postponed_at[self._postponed.data[self._postponed.size]] = self._former_times.pop()
