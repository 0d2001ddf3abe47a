"""The earliest time of each fact in temporal PDDL if nothing is ever undone, and so a deadline that must be missed.

It is Dijkstra's search over starts, invariants and ends. A step that fits no window, or no envelope, is taken anyway,
and is blamed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from prodsys.containers import BatchedMeter
from prodsys.grounding.grounder import Grounding
from prodsys.grounding.printing import GroundPrinter
from prodsys.grounding.temporal.abstraction import without_numbers
from prodsys.grounding.temporal.grounder import DatabaseOf
from prodsys.grounding.temporal.snaps import ENDS, HOLDS, INSTANT, TIMED_EFFECT, action_name, snaps_of
from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.language.values import Row
from prodsys.planning.analysis.blocking_chain import Blocker
from prodsys.planning.results import PlanResult
from prodsys.planning.schedules.schedules import LATEST_IN_PDDL, brief_text

_TOLERANCE = 0.006  # the most by which a plan may understate a duration, and still be valid
_NOISE = 1e-9


class _Need(NamedTuple):
    """A literal that must hold for so long."""

    literal: int
    length: float


class _Miss(NamedTuple):
    operator: int
    need: _Need
    earliest: float
    lateness: float


class _Envelope(NamedTuple):
    """A step that gives a fact only while it is under way."""

    longest: float
    start: int


class _Arrival(NamedTuple):
    """A link's time is its step's start. It has the step's least duration, and the windows that its start needs."""

    time: float
    miss: _Miss | None = None  # the worst on the way
    length: float = 0
    needs: tuple[_Need, ...] = ()

    @property
    def rank(self) -> tuple[float, float]:
        return self.miss.lateness if self.miss else 0, self.time


class EarliestTimes:
    def __init__(self, instance: Instance, database_of: DatabaseOf, meter: BatchedMeter) -> None:
        self._program, self._meter = instance.program, meter
        snaps = snaps_of(without_numbers(instance.program), is_relaxed=True)
        self._grounding = grounding = Grounding(snaps.program, database_of(instance.facts), is_draft=True)
        self._task = task = grounding.task
        counts = zip(snaps.roles, grounding.operator_counts, strict=True)
        self._roles = [role for role, count in counts for _ in range(count)]
        self._gives = [set[int]() for _ in self._roles]  # a conditional effect is taken to be certain
        for rule in range(task.axiom_start):
            self._gives[task.owner[rule]].update(task.results.row(rule))
        self._windows, self._envelopes = self._find_windows(), self._find_envelopes()
        self._links = {
            literal
            for name, literals in grounding.literals.items()
            if name not in instance.program.relations
            for literal in literals.values()
        }
        self._goals = self._arrivals(0)

    @property
    def is_out_of_reach(self) -> bool:
        """Whether the goal is so at any time."""
        return None in self._goals.values()

    def verdict(self) -> PlanResult | None:
        """None if the goal may be had in time, or not at all."""
        reached = {literal: arrival for literal, arrival in self._goals.items() if arrival}
        if self.is_out_of_reach or not reached:
            return None
        goal = max(reached, key=lambda literal: reached[literal].rank)
        printer, (time, miss, *_) = GroundPrinter(self._grounding), reached[goal]
        opening = f"the goal `{printer.literal(goal)}` cannot be reached"
        if miss is None:
            reason = f"{opening} before {time:.15g}, and times must stay below {LATEST_IN_PDDL:g}"
            return PlanResult("gave_up", reason=reason) if time >= LATEST_IN_PDDL else None
        step, fact = self._step(miss.operator), printer.literal(miss.need.literal)
        blockers = (
            Blocker(printer.literal(goal), "the goal", self._program.goals[0].position),
            Blocker(fact, step, self._grounding.operator_of(miss.operator)[0].position),
        )
        is_proved = any(arrival and arrival.miss for arrival in self._arrivals(_TOLERANCE).values())
        proviso = "" if miss.need.literal in self._envelopes else ", even if no step ever undid anything"
        reason = f"{opening} in time{proviso}\n  {step} {self._why(miss, fact)}"
        return PlanResult("unsolvable" if is_proved else "gave_up", reason=reason, blockers=blockers)

    def _step(self, operator: int) -> str:
        name, arguments = self._grounding.step(operator)
        return Printer(self._program).fact(action_name(name), arguments)

    def _why(self, miss: _Miss, fact: str) -> str:
        operator, (literal, length), earliest, lateness = miss
        if envelope := self._envelopes.get(literal):
            return (
                f"takes {brief_text(length)} and needs `{fact}` over all, which holds for at most "
                f"{brief_text(envelope.longest)} at a time, until the end of {self._step(envelope.start)}"
            )
        role, windows = self._roles[operator], self._windows[literal]
        when = "over all" if length else {ENDS: "at its end", INSTANT: ""}.get(role, "at its start")
        needs, closes = f"needs `{fact}` {when}".rstrip(), windows[-1][1]
        if earliest + length > closes:
            verb = "end" if length or role == ENDS else "start"
            return (
                f"{needs}, which holds only until {brief_text(closes)}; it cannot {verb} before "
                f"{brief_text(earliest + length)}, which is {brief_text(lateness)} too late"
            )
        return (
            f"takes {brief_text(length)} and {needs}, which from {brief_text(earliest)} on "
            f"holds for at most {brief_text(length - lateness)} at a time"
        )

    def _find_windows(self) -> dict[int, list[tuple[float, float]]]:
        """For the literals that timed effects change and no step gives, the times at which they may hold."""
        task, initial = self._task, set(self._task.initial)
        changes: dict[int, dict[float, bool]] = {}
        given: set[int] = set()
        for operator, role in enumerate(self._roles):
            if role != TIMED_EFFECT:
                given |= self._gives[operator]
                continue
            for literal in (each for each in self._gives[operator] if each >> 1):
                history, time = changes.setdefault(literal >> 1, {}), task.costs[operator]
                history[time] = history.get(time, False) or not literal & 1  # an add prevails
        windows = {}
        for atom, history in changes.items():
            for literal in {2 * atom, 2 * atom + 1} - given:
                times = [0.0] if (atom in initial) != literal & 1 else []
                for time, holds in sorted(history.items()):
                    if (holds != literal & 1) != len(times) % 2:
                        times.append(time)
                if times:
                    windows[literal] = list(zip(times[::2], [*times[1::2], inf], strict=False))
        return windows

    def _find_envelopes(self) -> dict[int, _Envelope]:
        """For the facts that are given only by starts whose ends always take them back, the longest such step.

        Two cannot give one for longer: the first end takes it back, and no start may give it at that instant.
        """
        task, starts, found = self._task, dict[Row, int](), dict[int, _Envelope]()
        lasting = {2 * atom for atom in task.initial}
        for operator, role in enumerate(self._roles):  # an action's ends come after its starts, and before others
            if role < HOLDS:
                starts[self._grounding.step(operator)[1]] = operator
                continue
            lasting |= self._gives[operator]
            if role == ENDS:
                start = starts[self._grounding.step(operator)[1]]
                envelope = _Envelope(max(task.costs[start], task.costs[operator]), start)
                for literal in self._gives[start]:
                    if literal & 1 or literal ^ 1 not in task.results.row(operator):
                        lasting.add(literal)
                    found[literal] = max(found.get(literal, envelope), envelope)
        return {literal: envelope for literal, envelope in found.items() if literal not in lasting}

    def _arrivals(self, tolerance: float) -> dict[int, _Arrival | None]:
        """Of the goal's facts. Negations without windows, and formulas, are taken to hold from the start."""
        task, initial = self._task, {0, *self._task.initial}

        def awaited(literals: Sequence[int]) -> set[int]:
            facts = (each for each in literals if not each & 1 and each >> 1 < task.basic_count)
            return {each for each in facts if each >> 1 not in initial} | ({1} & set(literals))

        needs = [awaited(task.conditions.row(each)) - self._windows.keys() for each in range(len(self._roles))]
        readers: dict[int, list[int]] = {}
        for operator, literals in enumerate(needs):
            for literal in literals:
                readers.setdefault(literal, []).append(operator)
        missing, found = list(map(len, needs)), dict[int, _Arrival]()
        heap: list[tuple[tuple[float, float], int, int, _Arrival]] = []
        ready = [operator for operator, count in enumerate(missing) if not count]
        while ready or heap:
            for operator in ready:
                self._meter.spend(2000)
                arrival = self._taken(operator, {literal: found[literal] for literal in needs[operator]}, tolerance)
                for literal in self._gives[operator] - found.keys() - {1}:
                    heappush(heap, (arrival.rank, literal, operator, arrival))
            ready = []
            if heap and (entry := heappop(heap))[1] not in found:
                found[entry[1]] = entry[3]
                for operator in readers.get(entry[1], ()):
                    missing[operator] -= 1
                    ready += [operator] * (not missing[operator])
        return {literal: found.get(literal) for literal in sorted(awaited(task.goal))}

    def _taken(self, operator: int, before: dict[int, _Arrival], tolerance: float) -> _Arrival:
        role, cost = self._roles[operator], self._task.costs[operator]
        if role == TIMED_EFFECT:
            return _Arrival(cost)
        time = max((each.time for each in before.values()), default=0)
        link = next((each for literal, each in before.items() if literal in self._links), _Arrival(0))
        length = max(cost - tolerance, 0) if role < HOLDS else link.length
        own = (each for each in self._task.conditions.row(operator) if each in self._windows)
        needs = tuple(_Need(each, length if role == HOLDS else 0) for each in own)
        misses = [each.miss for each in before.values() if each.miss]
        if role == HOLDS:
            needs += link.needs
            for literal in before.keys() & self._envelopes.keys():
                if (excess := length - self._envelopes[literal].longest) > 2 * tolerance + _NOISE * (1 + length):
                    misses.append(_Miss(operator, _Need(literal, length), time, excess))
        elif role == ENDS:
            time = max(time, link.time + length)
        time, miss = self._fitted(operator, time, needs, tolerance)
        return _Arrival(time, max([*misses, *miss], key=lambda each: each.lateness, default=None), length, needs)

    def _fitted(
        self, operator: int, time: float, needs: Sequence[_Need], tolerance: float
    ) -> tuple[float, list[_Miss]]:
        """The first time from this one on that has all the windows."""
        while True:
            first = time
            for need in needs:
                lateness, start = min(self._chances(need, time, tolerance))
                if lateness:
                    closes = self._windows[need.literal][-1][1]
                    is_past = time + need.length > closes
                    return time, [_Miss(operator, need, time, time + need.length - closes if is_past else lateness)]
                time = start
            if time == first:
                return time, []

    def _chances(self, need: _Need, time: float, tolerance: float) -> Iterator[tuple[float, float]]:
        """For each window, by how much it is too short from the time on, and when the step would start in it."""
        for opens, closes in self._windows[need.literal]:
            start = max(time, opens - tolerance)
            excess = start + need.length - closes
            yield excess if excess > tolerance + _NOISE * (1 + start) else 0, start
