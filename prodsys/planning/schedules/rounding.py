"""Rounds a schedule for a table, and reads the true times back from one that is rounded."""

from __future__ import annotations

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import pairwise

from prodsys.instance import Instance
from prodsys.language.analysis import variables
from prodsys.language.program import DURATION, Program
from prodsys.planning.schedules.replay import StatedPlan
from prodsys.planning.schedules.schedules import (
    PLACES,
    SHORT_FRACTION,
    STEP_END,
    STEP_START,
    Happening,
    Instant,
    Schedule,
    end_of,
    is_same_time,
    places_of,
)
from prodsys.steps import Step

Span = tuple[float, float]  # a start and an end
_MOST_PLACES = 12


def spans_of(schedule: Schedule) -> list[Span]:
    return [(start, end_of(start, duration or 0)) for start, duration in schedule]


def shown_spans(program: Program, steps: Sequence[Step], schedule: Schedule) -> list[Span]:
    """With long fractions rounded, if a plan that states them so is as valid."""
    spans = spans_of(schedule)
    if all(places_of(time) <= SHORT_FRACTION for span in spans for time in span):
        return spans
    places = _places_in_pddl(program, steps, spans) if program.from_pddl else _places(spans)
    return spans if places is None else [(round(float(a), places), round(float(b), places)) for a, b in spans]


def _places_in_pddl(program: Program, steps: Sequence[Step], spans: Sequence[Span]) -> int | None:
    """A duration may be stated so roughly. Rounding keeps an end's distance from what needs none."""
    readers = {
        str(each.name)
        for each in program.durative_actions
        if DURATION in variables((each.start, each.invariant, each.end))
    }
    fixed = [each.time for each in program.timed_effects]
    for step, (start, end) in zip(steps, spans, strict=True):
        fixed += (start, end) if step.name in readers or end - start < 10**-PLACES else (start,)
    return PLACES if all(places_of(time) <= PLACES for time in fixed) else None


def _places(spans: Sequence[Span]) -> int | None:
    """The fewest that tell all times apart. Only a start that is an end, or needs no rounding, can be read back."""
    ends = {end for start, end in spans if end > start}
    times = sorted({float(time) for span in spans for time in span})
    least = max([PLACES, *(places_of(start) for start, _ in spans if start not in ends)])
    for places in range(least, _MOST_PLACES + 1):
        if all(is_same_time(a, b) == (round(a, places) == round(b, places)) for a, b in pairwise(times)):
            return places
    return None


def unrounded(instance: Instance, steps: Sequence[Step], given: Schedule) -> Schedule:
    """For pddl-lite: with the true durations where the given ones are those rounded, to three places or more.

    A start that is some end, rounded, is that end.
    """
    from prodsys.planning.schedules.whole_steps import WholeSteps

    places = max([PLACES, *(places_of(time or 0) for times in given for time in times)])
    found = list(given)
    if places > _MOST_PLACES:
        return found

    def rounded(time: float) -> float:
        return round(float(time), places)

    replay = WholeSteps(instance, StatedPlan(steps, [None] * len(steps)))
    running: list[tuple[float, int]] = []
    now: float = 0
    for index in sorted(range(len(steps)), key=lambda each: (given[each][0], bool(given[each][1]))):
        start, stated = given[index]
        while running and rounded(running[0][0]) <= rounded(start):
            now, ends = running[0][0], []
            while running and is_same_time(running[0][0], now):
                ends.append(Happening(STEP_END, heappop(running)[1]))
            replay.take([Instant(None, sorted(ends))])
        now = now if rounded(now) == rounded(start) else start
        replay.take([Instant(None, [Happening(STEP_START, index)])])
        true = replay.durations[index]
        if true and stated:
            if rounded(true) == rounded(stated) or rounded(end_of(now, true)) == rounded(end_of(start, stated)):
                stated = true
        found[index] = now, stated
        heappush(running, (end_of(now, stated or 0), index))
    return found
