"""Validates a plan in time, by replaying it against the program as it is written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence

from prodsys.errors import LimitReached
from prodsys.instance import Instance
from prodsys.language.program import SEPARATION
from prodsys.language.values import to_python
from prodsys.planning.schedules.replay import Replay, StatedPlan
from prodsys.planning.schedules.schedules import (
    STEP_END,
    STEP_START,
    TIMED_LITERAL,
    Happening,
    Instant,
    Schedule,
    end_of,
    instants_of,
    require_exact,
)
from prodsys.planning.verdicts import Validation
from prodsys.steps import Step

IN_SEQUENCE = "the plan has no times, so its steps were taken one after another"
_ROUNDED = "the plan's times are rounded, so the true ones were taken"
_MOST_READINGS = 256


def replay_timed(instance: Instance, steps: Sequence[Step], schedule: Schedule | None) -> Validation:
    return replayed(instance, steps, schedule).verdict


def replayed(instance: Instance, steps: Sequence[Step], schedule: Schedule | None) -> Replay:
    """Without a schedule, each step starts when the one before has ended."""
    instance.budget.activity = lambda: "checking the plan"
    note = IN_SEQUENCE if schedule is None and steps else ""
    first = _replayed(instance, steps, schedule)
    spelt = [getattr(step, "spelt", None) or step for step in steps]
    if first.verdict.status == "invalid" and spelt != list(steps):  # a file that is not in NFC may mean what it says
        first = min(first, _replayed(instance, spelt, schedule), key=lambda each: each.verdict.status != "valid")
    if first.is_misstated and schedule:
        from prodsys.planning.schedules.rounding import unrounded

        second = _replayed(instance, first.steps, unrounded(instance, first.steps, schedule))
        if len(second.events) > len(first.events):
            first, note = second, _ROUNDED
    first.verdict = first.verdict._replace(note=note)
    return first


def replayed_in_order(
    instance: Instance,
    steps: Sequence[Step],
    order: Iterable[Happening] | None = None,
    durations: Mapping[int, float] | None = None,
) -> Replay:
    """With happenings that have an order and no times. By default each step ends before the next starts.

    The timed effects that are left out come last. A step whose duration is not chosen takes the least that it may.
    """
    if order is None:
        order = (Happening(kind, index) for index in range(len(steps)) for kind in (STEP_START, STEP_END))
    listed = dict.fromkeys(order)
    listed |= dict.fromkeys(Happening(TIMED_LITERAL, index) for index in range(len(instance.program.timed_effects)))
    instants = [Instant(None, [happening]) for happening in listed]
    chosen = [(durations or {}).get(index) for index in range(len(steps))]

    def run(choices: Sequence[int]) -> Replay:
        replay = _replay(instance, StatedPlan(steps, chosen), choices)
        replay.take(instants)
        replay.finish()
        return replay

    return _first_valid(run)


def _replayed(instance: Instance, steps: Sequence[Step], given: Schedule | None) -> Replay:
    def run(choices: Sequence[int]) -> Replay:
        schedule = _in_sequence(instance, steps, choices) if given is None else given
        starts = [to_python(start) for start, _ in schedule]
        stated = [to_python(duration) for _, duration in schedule]
        schedule = list(zip(starts, stated, strict=True))
        require_exact(instance.program, steps, schedule)
        replay = _replay(instance, StatedPlan(steps, stated, starts), choices)
        makespan = None
        if replay.take(instants_of(instance.program, steps, schedule)):
            lengths = (each or 0 for each in replay.durations)
            makespan = max(map(end_of, starts, lengths), default=0)
        replay.finish(makespan)
        return replay

    return _first_valid(run)


def _replay(instance: Instance, plan: StatedPlan, choices: Sequence[int]) -> Replay:
    if instance.program.from_pddl:
        from prodsys.planning.schedules.durative_steps import DurativeSteps

        return DurativeSteps(instance, plan, choices)
    from prodsys.planning.schedules.whole_steps import WholeSteps

    return WholeSteps(instance, plan)


def _first_valid(run: Callable[[Sequence[int]], Replay]) -> Replay:
    """PDDL's actions may share a name. If no choice among them is valid, the one that gets furthest."""
    choices: list[int] = []
    best = replay = run(choices)
    for _ in range(_MOST_READINGS):
        if replay.verdict.status == "valid":
            return replay
        best = max(best, replay, key=lambda each: len(each.events))
        choices = (choices + [0] * len(replay.options))[: len(replay.options)]
        while choices and choices[-1] + 1 == replay.options[len(choices) - 1]:
            choices.pop()
        if not choices:
            return best
        choices[-1] += 1
        replay = run(choices)
    raise LimitReached(f"too many steps may be either of two actions of one name; at best, {best.verdict.reason}")


def _in_sequence(instance: Instance, steps: Sequence[Step], choices: Sequence[int]) -> Schedule:
    """A step's duration may depend on the state, and that on the timed effects that have come."""
    program = instance.program
    replay = _replay(instance, StatedPlan(steps, [None] * len(steps)), choices)
    timed = [(each.time, Happening(TIMED_LITERAL, index)) for index, each in enumerate(program.timed_effects)][::-1]
    schedule: list[tuple[float, float | None]] = []
    now: float = 0
    for index in range(len(steps)):
        due = []
        while timed and timed[-1][0] < now + SEPARATION:  # the step may depend on it
            now = max(now, end_of(timed[-1][0], SEPARATION))
            due.append(timed.pop()[1])
        replay.take(Instant(None, [happening]) for happening in (*due, Happening(STEP_START, index)))
        duration = replay.durations[index]
        schedule.append((now, duration))
        now, due = end_of(now, duration or 0), []
        while timed and timed[-1][0] < now:
            due.append(timed.pop()[1])
        replay.take(Instant(None, [happening]) for happening in (*due, Happening(STEP_END, index)))
        now = end_of(now, SEPARATION) if program.from_pddl else now
    return schedule
