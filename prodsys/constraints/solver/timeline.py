"""Chronological branching: the interval that can start first does so, or is postponed until another has ended."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import Domains
from prodsys.containers import JaggedArrayBuilder


class Timeline:
    """Each resource is the starts, the lengths and the presences of its intervals.

    `chosen` is the variable that `earliest` last gave. Unless it is a start, `value` is the one to try.
    """

    def __init__(self, domains: Domains, resources: Sequence[Sequence[Sequence[int]]]) -> None:
        self._domains = domains
        self._starts = array("i", [start for resource in resources for start in resource[0]])
        self._lengths = array("i", [length for resource in resources for length in resource[1]])
        self._presences = array("i", [presence for resource in resources for presence in resource[2]])
        self.count = len(self._starts)
        first, end = array("i"), array("i")  # for each interval, those of its resource
        for resource in resources:
            size = len(resource[0])
            first.extend([len(end)] * size)
            end.extend([len(end) + size] * size)
        self._first, self._end = first, end
        starts = JaggedArrayBuilder()
        for interval in range(self.count):
            starts.push(self._starts[interval])
            starts.end_row()
        self._intervals = starts.finish().inverted(len(domains.low))
        self.chosen, self.value = -1, 0

    def is_start(self, variable: int) -> bool:
        return self._intervals.start[variable] < self._intervals.start[variable + 1]

    def earliest(self, noise: int) -> int:
        """An open variable of the most urgent among the intervals that can start first, or -1.

        Of those that share a start, the shortest comes first. Unless `noise` is 0, it blurs their lengths.
        """
        domains, best, best_time, best_urgency = self._domains, -1, 0, 0
        for interval in range(self.count):
            start, length, presence = self._starts[interval], self._lengths[interval], self._presences[interval]
            if domains.high[presence] == 0 or (best >= 0 and domains.low[start] > best_time):
                continue
            if domains.size[start] > 1 or domains.size[presence] > 1 or domains.size[length] > 1:
                noise = noise * 48271 % 0x7FFFFFFF
                urgency = domains.high[start] + (domains.low[length] if domains.size[presence] > 1 else 0)
                urgency += noise % (max(domains.low[length], 0) + 1)
                if best < 0 or domains.low[start] < best_time or urgency < best_urgency:
                    best, best_time, best_urgency = interval, domains.low[start], urgency
        if best < 0:
            self.chosen = -1
        elif domains.size[self._presences[best]] > 1:
            self.chosen, self.value = self._presences[best], 1
        elif domains.size[self._lengths[best]] > 1:
            self.chosen, self.value = self._lengths[best], domains.low[self._lengths[best]]
        else:
            self.chosen = self._starts[best]
        return self.chosen

    def postponed(self, start: int) -> int:
        """The next time at which an interval that shares a resource with it can end, or else its latest."""
        domains = self._domains
        time = domains.high[start]
        for entry in range(self._intervals.start[start], self._intervals.start[start + 1]):
            own = self._intervals.items[entry]
            for other in range(self._first[own], self._end[own] if domains.high[self._presences[own]] else 0):
                end = domains.low[self._starts[other]] + domains.low[self._lengths[other]]
                if self._starts[other] != start and domains.high[self._presences[other]] and end > domains.low[start]:
                    time = min(time, end)
        return time
