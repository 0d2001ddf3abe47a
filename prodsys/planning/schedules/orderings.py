"""The orderings that a plan needs. Any schedule that keeps them, and the resources' capacities, is as valid."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from prodsys.language.program import SEPARATION
from prodsys.planning.schedules.footprints import Footprints
from prodsys.planning.schedules.reads import Key
from prodsys.planning.schedules.replay import Event, Replay
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening
from prodsys.planning.schedules.touches import CHANGES, NEEDS_FALSE, NEEDS_TRUE, NEEDS_UNCHANGED, Touches, commuting


class Ordering(NamedTuple):
    """Each of `after` is at least `gap` later than each of `before`. At one instant, the plan's order is to be kept.

    `key` is what they conflict on: a key of their touches, or one of a footprint's `invariants`.
    """

    before: Sequence[Happening]
    after: Sequence[Happening]
    gap: float
    key: Hashable


def orderings_of(replay: Replay, footprints: Footprints) -> list[Ordering]:
    """Touches that commute are grouped, so these are about as many as the touches."""
    found = _of_happenings(replay, footprints) if replay.program.from_pddl else _of_steps(replay, footprints)
    return [each for each in list(found) if each.before and each.after]


class _Runs:
    """The touches of one key, in runs that commute."""

    def __init__(self) -> None:
        self.touch = 0
        self.members: list[Happening] = []
        self.changers: list[Happening] = []  # the last run that changed it

    def add(self, happening: Happening, touch: int, commuting: frozenset[int]) -> list[Happening] | None:
        """The run before, if this begins a new one."""
        before = None
        if touch != self.touch or touch not in commuting:
            before, self.members, self.touch = self.members, [], touch
            if touch & CHANGES:
                self.changers = self.members
        self.members.append(happening)
        return before


def _of_steps(replay: Replay, footprints: Footprints) -> Iterator[Ordering]:
    alike = commuting(replay.program)
    runs: dict[Key, _Runs] = {}
    starts: dict[Key, list[Happening]] = {}  # of each key's last run
    last: dict[Hashable, int] = {}
    for happening, *_ in replay.events:
        kind, index = happening
        step = footprints.steps[index]
        if kind == STEP_END:
            for instance in step.invariants:
                if instance in last:  # at one instant, a step that takes no time comes after the other ends
                    later = STEP_END if footprints.steps[last[instance]].duration else STEP_START
                    yield Ordering([Happening(STEP_END, last[instance])], [Happening(later, index)], 0, instance)
                last[instance] = index
            continue
        for key in step.between | step.end:
            touch = step.between.get(key, 0) | step.end.get(key, 0)
            before = runs.setdefault(key, _Runs()).add(Happening(STEP_END, index), touch, alike)
            if before is not None:
                starts[key] = []
                yield Ordering(before, starts[key], 0, key)
            starts[key].append(happening)


class _OverAll:
    """Keeps what steps need over all. A literal needs its achiever first, and its spoilers afterwards.

    Any other condition must see the same states, so the changes to what it reads keep their order while it runs.
    """

    def __init__(self, footprints: Footprints, runs: dict[Key, _Runs]) -> None:
        self._steps = footprints.steps
        self._runs = runs
        self._flippers: dict[Key, Happening] = {}
        self._open: dict[Key, dict[int, None]] = {}
        self._latest: dict[int, Happening] = {}  # for a running step, the last happening that its condition saw
        self._ended: dict[tuple[Key, int], list[Happening]] = {}  # the ends that later changes must wait for
        self._waiting: dict[Key, tuple[list[Happening], list[Happening]]] = {}  # a run, and the ends that it follows

    def open(self, start: Happening) -> Iterator[Ordering]:
        self._latest[start.owner] = start
        for key, need in self._steps[start.owner].between.items():
            if need == NEEDS_UNCHANGED:
                self._open.setdefault(key, {})[start.owner] = None
                yield Ordering(list(self._runs[key].changers) if key in self._runs else [], [start], 0, key)
            elif key in self._flippers:
                yield Ordering([self._flippers[key]], [start], 0, key)

    def close(self, end: Happening) -> Iterator[Ordering]:
        latest = self._latest.pop(end.owner, None)
        for key, need in self._steps[end.owner].between.items() if latest else ():
            self._ended.setdefault((key, need), []).append(end)
            if need == NEEDS_UNCHANGED:
                del self._open[key][end.owner]
                yield Ordering([latest] if latest else [], [end], 0, key)

    def change(self, event: Event, touches: Touches) -> Iterator[Ordering]:
        happening = event.happening
        for facts, spoilt in ((event.gone, NEEDS_TRUE), (event.added, NEEDS_FALSE)):
            for key in filter(touches.__contains__, facts):
                self._flippers[key] = happening
                self._waiting[key] = self._runs[key].members, self._ended.pop((key, spoilt), []) + self._ends(key)
        for key, touch in touches.items():
            if not touch & CHANGES:
                continue
            run, ends = self._runs[key].members, self._ends(key)
            if fresh := self._ended.pop((key, NEEDS_UNCHANGED), None):
                ends = ends + fresh
            self._waiting[key] = run, ends
            yield Ordering(ends, [happening], 0, key)
            for index in self._open.get(key, ()):
                if self._latest[index] != happening:
                    yield Ordering([self._latest[index]], [happening], 0, key)
                    self._latest[index] = happening

    def _ends(self, key: Key) -> list[Happening]:
        """Those that the key's present run has to follow."""
        run, ends = self._waiting.get(key, ([], []))
        return ends if run is self._runs[key].members else []


def _of_happenings(replay: Replay, footprints: Footprints) -> Iterator[Ordering]:
    alike = commuting(replay.program)
    runs: dict[Key, _Runs] = {}
    over_all = _OverAll(footprints, runs)
    for _, group in groupby(replay.events, lambda event: event.instant):
        events = list(group)
        ends = [event.happening for event in events if event.happening.kind == STEP_END]
        for end in ends:
            yield from over_all.close(end)
        for event in events:
            touches = _touches(footprints, event.happening)
            for key, touch in touches.items():
                run = runs.setdefault(key, _Runs())
                if (before := run.add(event.happening, touch, alike)) is not None:
                    yield Ordering(before, run.members, SEPARATION, key)
            yield from over_all.change(event, touches)
        for (kind, index), *_ in events:
            if kind == STEP_START and Happening(STEP_END, index) not in ends:
                yield from over_all.open(Happening(STEP_START, index))


def _touches(footprints: Footprints, happening: Happening) -> Touches:
    kind, index = happening
    if kind == TIMED_LITERAL:
        return footprints.timed[index]
    return footprints.steps[index].start if kind == STEP_START else footprints.steps[index].end
