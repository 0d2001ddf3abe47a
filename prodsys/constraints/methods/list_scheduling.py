"""A first schedule of very many intervals, by the serial schedule generation scheme (Kolisch, 1996).

The tree search would propagate over all of a resource's intervals for each one that it places.
"""

from __future__ import annotations

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

from prodsys.constraints.model import Cumulative, Model, NoOverlap, Relation, Sum
from prodsys.constraints.solver.domains import Domains
from prodsys.constraints.solver.search import Solver
from prodsys.limits import Meter


def list_schedule(model: Model, solver: Solver, meter: Meter) -> list[int] | None:
    """It heeds only resources and plain precedences, so the solver has the last word. That is left at its root."""
    if not solver.settle() or (starts := _starts(model, solver.domains, meter)) is None:
        return None
    solver.guide([starts.get(variable, 0) for variable in range(len(model.domains))])
    is_consistent = solver.assume(array("i", starts), ())
    values = solver.dive([slot.variable for slot in model.slots]) if is_consistent else None
    solver.guide(())
    solver.restart(0)
    return values


def _starts(model: Model, domains: Domains, meter: Meter) -> dict[int, int] | None:
    """The one that must end first goes first, as soon as it fits. Any that may be present is taken to be."""
    low, high = domains.low, domains.high
    needs: dict[int, list[tuple[_Profile, int, int]]] = {}  # each with a length and a demand
    successors: dict[int, list[tuple[int, int]]] = {}  # each with its lag
    definitions = {}
    for relation, target, _, _ in model.constraints:
        match relation:
            case _ if target is not None:
                definitions[target] = relation
            case NoOverlap() | Cumulative():
                profile = _Profile(high[relation.capacity] if type(relation) is Cumulative else 1, meter)
                for place, start in enumerate(relation.starts):
                    length = low[relation.lengths[place]]
                    demand = low[relation.demands[place]] if type(relation) is Cumulative else 1
                    if length and high[relation.presences[place]] and 0 < demand <= profile.capacity:
                        needs.setdefault(start, []).append((profile, length, demand))
            case Sum((one, other), (1, -1), lag, "<=") | Sum((other, one), (-1, 1), lag, "<="):
                successors.setdefault(one, []).append((other, lag))

    def urgency(start: int) -> tuple[bool, int, int]:
        return low[start] < high[start], high[start] + max([length for _, length, _ in needs[start]]), low[start]

    starts: dict[int, int] = {}
    releases: dict[int, int] = {}
    for start in sorted(needs, key=urgency):
        options = _options(start, model, definitions)
        before, time = None, releases.get(start, low[start])
        while time != before:
            if time > high[start] or time > options[-1]:
                return None
            before = time = options[bisect_left(options, time)]
            for profile, length, demand in needs[start]:
                time = profile.fit(time, length, demand)
        starts[start] = time
        for profile, length, demand in needs[start]:
            profile.add(time, length, demand)
        for successor, lag in successors.get(start, ()):
            releases[successor] = max(releases.get(successor, low[successor]), time + lag)
    return starts


def _options(start: int, model: Model, definitions: Mapping[int, Relation]) -> Sequence[int]:
    """Beside lengths that are not whole, a start is a multiple of a decision, and its domain has more than those."""
    match definitions.get(start):
        case Sum((decision,), (factor,), offset, "value") if (
            factor > 0 and type(own := model.domains[decision]) is range
        ):
            return range(factor * own[0] + offset, factor * own[-1] + offset + 1, factor)
    return model.domains[start]


class _Profile:
    """A resource's load, as steps: each load holds from its time on."""

    def __init__(self, capacity: int, meter: Meter) -> None:
        self.capacity, self._meter = capacity, meter
        self._times, self._loads = [-(1 << 62)], [0]
        self._full: dict[tuple[int, int], range] = {}  # for a length and a demand, starts that were found not to fit

    def fit(self, time: int, length: int, demand: int) -> int:
        """The first start from this time on that has room."""
        times, loads, room, first = self._times, self._loads, self.capacity - demand, time
        if time in (full := self._full.get((length, demand), range(0))):
            first, time = full.start, full.stop
        step = first_step = bisect_right(times, time) - 1
        while step < len(times) and times[step] < time + length:
            time = times[step + 1] if loads[step] > room else time
            step += 1
        self._meter.spend(100 + 10 * (step - first_step))
        if time > first:
            self._full[length, demand] = range(first, time)
        return time

    def add(self, time: int, length: int, demand: int) -> None:
        first, end = self._split(time), self._split(time + length)
        for step in range(first, end):
            self._loads[step] += demand
        for step in end, first:
            if self._loads[step] == self._loads[step - 1]:
                del self._times[step], self._loads[step]

    def _split(self, time: int) -> int:
        step = bisect_left(self._times, time)
        if step == len(self._times) or self._times[step] > time:
            self._times.insert(step, time)
            self._loads.insert(step, self._loads[step - 1])
        return step
