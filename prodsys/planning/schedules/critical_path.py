"""Why each step of a schedule starts no sooner, how much later it could, and the chain that sets the makespan.

All of that is for the plan's own durations, and with the steps that depend on each other in the plan's own order.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from heapq import heapify, heappop, heappush, nlargest
from typing import Any, NamedTuple

from prodsys import display
from prodsys.language.printing import Printer
from prodsys.language.program import SEPARATION
from prodsys.language.values import Value
from prodsys.planning.schedules.footprints import Footprints, footprints_of
from prodsys.planning.schedules.orderings import Ordering, orderings_of
from prodsys.planning.schedules.replay import Replay
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening, brief_text, end_of
from prodsys.planning.schedules.touches import ADDS, CHANGES, DELETES, key_text

_MOST_WAITS = 8
_VERBS = ("gives", "removes", "changes", "holds", "needs", "")  # the most telling first


class Wait(NamedTuple):
    """A step cannot start before `until`, because of the `step` with that index; None is a timed initial literal."""

    step: int | None
    until: float
    reason: str


class CriticalPath(NamedTuple):
    """`path` has the indexes of a chain of steps, each of which the next waits for, up to one that ends last.

    For each step, `waits` has the latest first, and `slack` is how far it may slip with the makespan unchanged.
    `idle` is how much sooner it could start.
    """

    path: tuple[int, ...]
    waits: tuple[tuple[Wait, ...], ...]
    slack: tuple[float, ...]
    idle: tuple[float, ...]

    @property
    def critical(self) -> set[int]:
        """The steps on the path, and any others that have no slack."""
        return {*self.path, *(index for index, slack in enumerate(self.slack) if not slack)}

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


class _Resource(NamedTuple):
    value: Value


def critical_path_of(replay: Replay) -> CriticalPath:
    replay.instance.budget.activity = lambda: "finding the critical path"
    return _Network(replay, footprints_of(replay)).analysis()


class _Network:
    def __init__(self, replay: Replay, footprints: Footprints) -> None:
        assert replay.starts is not None
        self._replay, self._footprints = replay, footprints
        self._printer = Printer(replay.program)
        self._starts = [float(start) for start in replay.starts]
        self._ends = [end_of(start, step.duration) for start, step in zip(self._starts, footprints.steps, strict=True)]
        # PDDL's times are often rounded to its separation.
        self._rounding = SEPARATION * 0.999 if replay.program.from_pddl else max(self._ends, default=0) * 1e-12
        self._orderings = [*map(self._as_kept, orderings_of(replay, footprints)), *self._handovers()]

    def analysis(self) -> CriticalPath:
        waits = self._waits()
        earliest = [max(0, own[0].until) if own else 0 for own in waits]
        idle = (self._tidy(start - time) for start, time in zip(self._starts, earliest, strict=True))
        return CriticalPath(self._path(waits), tuple(waits), tuple(map(self._tidy, self._slack())), tuple(idle))

    def _tidy(self, time: float) -> float:
        """Without the noise of sums of floats."""
        if time <= self._rounding:
            return 0
        time = round(time, 14 - len(str(int(max(self._ends)))))
        return int(time) if time.is_integer() else time

    def _time(self, happening: Happening) -> float:
        kind, owner = happening
        if kind == TIMED_LITERAL:
            return float(self._replay.program.timed_effects[owner].time)
        return self._starts[owner] if kind == STEP_START else self._ends[owner]

    def _as_kept(self, ordering: Ordering) -> Ordering:
        """To be safe, one for an invariant may hold back a step's start, where the plan holds back only its end."""
        later, *_ = ordering.after
        if later.kind == STEP_START and self._time(later) + self._rounding < self._time(ordering.before[0]):
            return ordering._replace(after=[Happening(STEP_END, later.owner)])
        return ordering

    def _handovers(self) -> Iterator[Ordering]:
        """A step takes the units of a resource that have been free longest, each from the step that last held it."""
        given_back: dict[Value, list[tuple[float, int, int]]] = {}  # when, by which step, and how many
        for index in sorted(range(len(self._starts)), key=self._starts.__getitem__):
            step = self._footprints.steps[index]
            for resource, wanted in step.resources.items() if step.duration else ():
                units = given_back.setdefault(resource, [(-1, -1, self._footprints.capacities.get(resource, 1))])
                left = wanted
                while left > 0:
                    time, holder, number = heappop(units)
                    if number > left:
                        heappush(units, (time, holder, number - left))
                    left -= number
                    if holder >= 0:
                        yield Ordering(
                            [Happening(STEP_END, holder)], [Happening(STEP_START, index)], 0, _Resource(resource)
                        )
                heappush(units, (self._ends[index], index, wanted))

    def _waits(self) -> list[tuple[Wait, ...]]:
        found: list[dict[Happening, tuple[float, int, Happening, Happening, Hashable]]] = [{} for _ in self._starts]
        for before, after, gap, key in self._orderings:
            self._replay.instance.budget.check()
            latest = nlargest(_MOST_WAITS, before, key=self._time)
            for later in (each for each in after if each.kind != TIMED_LITERAL):
                own, lead = found[later.owner], self._time(later) - self._starts[later.owner]
                for earlier in (each for each in latest if each.kind == TIMED_LITERAL or each.owner != later.owner):
                    until = self._time(earlier) + gap - lead
                    rank = _VERBS.index(self._verb(earlier, key)) + len(_VERBS) * (later.kind == STEP_END)
                    entry = -self._tidy(until), rank, earlier, later, key
                    other = earlier if earlier.kind == TIMED_LITERAL else Happening(STEP_START, earlier.owner)
                    if until >= 0 and (other not in own or entry[:2] < own[other][:2]):
                        own[other] = entry
        ordered = (sorted(own.values(), key=lambda entry: entry[:3])[:_MOST_WAITS] for own in found)
        return [
            tuple(
                Wait(None if a.kind == TIMED_LITERAL else a.owner, -t, self._reason(a, b, key))
                for t, _, a, b, key in own
            )
            for own in ordered
        ]

    def _verb(self, happening: Happening, key: Any) -> str:
        """What the happening's step does with the key."""
        if isinstance(key, _Resource):
            return "holds"
        kind, owner = happening
        if kind == TIMED_LITERAL:
            touch = self._footprints.timed[owner].get(key, 0)
        else:
            step = self._footprints.steps[owner]
            if key in step.invariants:
                return ""
            touch = (step.start if kind == STEP_START else step.end).get(key, 0)
        return "gives" if touch & ADDS else "removes" if touch & DELETES else "changes" if touch & CHANGES else "needs"

    def _reason(self, earlier: Happening, later: Happening, key: Any) -> str:
        program, verb = self._replay.program, self._verb(earlier, key)
        waits = "its end waits" if later.kind == STEP_END else "waits"
        if earlier.kind == TIMED_LITERAL:
            becomes = {"gives": "becomes true", "removes": "becomes false"}.get(verb, "changes")
            return f"{waits} until {brief_text(self._time(earlier))}, when {key_text(program, key)} {becomes}"
        other = self._printer.fact(*self._replay.steps[earlier.owner])
        if earlier.kind == STEP_START and self._footprints.steps[earlier.owner].duration:
            other = f"the start of {other}"
        if verb == "holds":
            return f"{waits} for {self._printer.value(key.value)}, which {other} holds"
        if not verb:
            return f"{waits} for {other}, as both bear on one constraint or key"
        return f"{waits} for {other}, which {verb} {key_text(program, key)}"

    def _path(self, waits: Sequence[Sequence[Wait]]) -> tuple[int, ...]:
        """A step that runs within another may hold it up in turn, so the chain can come back to itself."""
        path: dict[int, None] = {}
        index = max(range(len(waits)), key=lambda each: (self._ends[each], each), default=None)
        while index is not None:
            path[index] = None
            binding = (each for each in waits[index] if each.until >= waits[index][0].until - self._rounding)
            index = next((each.step for each in binding if each.step not in path), None)
        return tuple(reversed(path))

    def _slack(self) -> list[float]:
        """Shortest paths back from the makespan and the timed effects, over the gaps that the orderings leave.

        The steps are the first nodes, and the orderings the rest.
        """
        count, makespan = len(self._starts), max(self._ends, default=0)
        sources: list[list[tuple[float, int]]] = [[] for _ in range(count + len(self._orderings))]
        due = [(makespan - end, index) for index, end in enumerate(self._ends)]
        for node, (before, after, gap, _) in enumerate(self._orderings, count):
            last = max(map(self._time, before))
            sources[node] = [(last - self._time(each), each.owner) for each in before if each.kind != TIMED_LITERAL]
            for each in after:
                edge = max(0, self._time(each) - gap - last), node
                (due if each.kind == TIMED_LITERAL else sources[each.owner]).append(edge)
        heapify(due)
        slack: dict[int, float] = {}
        while due:
            distance, node = heappop(due)
            if node not in slack:
                slack[node] = distance
                for length, source in sources[node]:
                    heappush(due, (distance + (length if length > self._rounding else 0), source))
        return [slack[index] for index in range(count)]
