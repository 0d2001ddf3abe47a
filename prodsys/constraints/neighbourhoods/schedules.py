"""Neighbourhoods of schedules. The tasks that are not freed keep their order on each resource, but not their times.

That is a partial order schedule (Policella and others, 2004), as Godard, Laborie and Nuijten (2005) use it.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from random import Random

from prodsys.constraints.model import Cumulative, NoOverlap, Precedes, Relation, Sum, Values
from prodsys.constraints.neighbourhoods.parts import Part
from prodsys.constraints.structure import Structure

_LEAST_TIMES = 10  # values, in the domain of a variable that is taken for a time


class Schedule:
    """A task is a decision variable that gives a time. It is tied to its orderings, and to choices such as its machine.

    `kept` has those, and the other decision variables that the cost and the times leave little say to.
    """

    def __init__(self, structure: Structure, random: Random) -> None:
        self._structure, self._random = structure, random
        self.tied: dict[int, list[int]] = {}
        self._lanes: list[Sequence[int]] = []  # the tasks of each resource
        for resource in structure.resources:
            self._add(resource)
        for literal, relation in structure.definitions.items():
            if len(times := self._times_ordered(relation)) > 1:
                for task in times:
                    self.tied.setdefault(task, []).append(literal)
        self.tasks = list(self.tied)
        self.kept = sorted({each for tied in self.tied.values() for each in tied}.difference(self.tasks))
        self.unordered = [each for each in structure.resources if not (isinstance(each, NoOverlap) and each.orders)]

    def parts(self) -> dict[str, Part]:
        parts: dict[str, Part] = {"window": self._window, "tasks": self._any, "chains": self._chains}
        return parts | ({"resources": self._resources} if len(self._lanes) > 1 else {})

    def precedences(self, values: Values, freed: Collection[int]) -> list[tuple[int, int, int]]:
        """For the resources that have no orderings: starts, each with its length and a start that stays after it."""
        found = [each for resource in self.unordered for each in self._chained(resource, values, freed)]
        return sorted(found, key=lambda each: values[each[0]])

    def _add(self, resource: NoOverlap | Cumulative) -> None:
        roots, lane = self._structure.roots, []
        demands = resource.demands if isinstance(resource, Cumulative) else resource.presences
        for start, *rest in zip(resource.starts, resource.lengths, resource.presences, demands, strict=True):
            for task in roots[start]:
                lane.append(task)
                self.tied.setdefault(task, []).extend([root for variable in rest for root in roots[variable]])
        self._lanes.append(lane)

    def _times_ordered(self, relation: Relation) -> Sequence[int]:
        structure = self._structure
        if isinstance(relation, Precedes):
            return [*structure.roots[relation.inputs[0]], *structure.roots[relation.inputs[3]]]
        if isinstance(relation, Sum) and relation.relation == "<=":
            slots, domains = structure.model.slots, structure.model.domains
            terms = zip(relation.inputs, relation.weights, strict=True)
            times = {v: weight for v, weight in terms if v < len(slots) and len(domains[v]) >= _LEAST_TIMES}
            return list(times) if len(times) == 2 and sum(times.values()) == 0 else ()
        return ()

    def _any(self, _: Values, size: int) -> Sequence[int]:
        return self._random.sample(self.tasks, min(size, len(self.tasks)))

    def _window(self, values: Values, size: int) -> Sequence[int]:
        """The tasks that start within a stretch of time. The two ends are as likely to be in it as the middle is."""
        first = self._random.randint(-size // 2, max(len(self.tasks) - size // 2, 0))
        first = max(min(first, len(self.tasks) - size), 0)
        return sorted(self.tasks, key=values.__getitem__)[first : first + size]

    def _resources(self, values: Values, size: int) -> Iterator[int]:
        """The tasks of a few resources: all, or those around one time."""
        random = self._random
        time, share = values[random.choice(self.tasks)], random.choice([1, 1, 2, 3])
        for lane in random.sample(self._lanes, len(self._lanes)):
            near = sorted(lane, key=lambda task: abs(values[task] - time))
            yield from near[: min(1 + len(lane) // share, 1 + size // 2)]

    def _chains(self, _: Values, size: int) -> Iterator[int]:
        """Tasks that other constraints link, as the steps of a job are."""
        seen = set()
        for first in self._any((), size):
            reached = [first]
            for task in reached:
                if task not in seen and task in self.tied:
                    seen.add(task)
                    yield task
                    reached += [other for scope in self._structure.scopes_of[task] if len(scope) < 5 for other in scope]

    def _chained(
        self, resource: NoOverlap | Cumulative, values: Values, freed: Collection[int]
    ) -> Iterator[tuple[int, int, int]]:
        """Each interval takes its units of the resource from those that have ended, and then comes after those."""
        is_cumulative, roots = isinstance(resource, Cumulative), self._structure.roots
        demands = resource.demands if isinstance(resource, Cumulative) else resource.presences
        capacity = values[resource.inputs[-1]] if is_cumulative else 1
        intervals = sorted(
            (values[start], start, length, values[demand])
            for start, length, presence, demand in zip(
                resource.starts, resource.lengths, resource.presences, demands, strict=True
            )
            if values[presence] and values[length] and values[demand] and not any(map(freed.__contains__, roots[start]))
        )
        holders: list[list[int]] = [[intervals[0][0], -1, -1, capacity]] if intervals else []
        for time, start, length, demand in intervals:
            # Those that ended first hold it back least.
            holders.sort()
            wanted = demand
            while wanted:
                _, earlier, its_length, units = holder = holders[0]
                taken = min(units, wanted)
                wanted, holder[3] = wanted - taken, units - taken
                if earlier >= 0:
                    yield earlier, its_length, start
                if taken == units:
                    del holders[0]
            holders.append([time + values[length], start, length, demand])
