"""A schedule to step through: what starts, ends and changes at each time, and the facts after that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from prodsys.errors import Error
from prodsys.instance import Instance
from prodsys.language.values import Fact
from prodsys.pictures.markup import Content, Html, chips, field, tag
from prodsys.pictures.planning.goal_progress import misses_goal
from prodsys.pictures.planning.plan_stepper import MOST_STEPS, StateHistory, windows
from prodsys.pictures.stepper import Frame, stepper
from prodsys.planning.schedules.replay import Event, Replay
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, brief_text

_Moments = Sequence[tuple[float, list[Event]]]


def schedule_stepper(replay: Replay, texts: Sequence[str], edited: int | None = None) -> Html:
    """That of an invalid plan opens at the failure, and that of a repair where the `edited` step starts."""
    verdict = replay.verdict
    last = verdict.time if verdict.time is not None else verdict.makespan
    events = (each for each in replay.events if last is None or (each.time or 0) <= last or verdict.makespan)
    moments = [(time or 0, list(group)) for time, group in groupby(events, lambda event: event.time)]
    starts = (at for at, (_, group) in enumerate(moments) for each in group if each.happening == (STEP_START, edited))
    focus = len(moments) if verdict.status == "invalid" else next(starts, -1)
    for skipped in windows(focus, len(moments)):
        start, running = _after(replay, moments[:skipped])
        history, frames = StateHistory(start), [Frame("", "earlier times" if skipped else "start", None)]
        with suppress(Error):
            frames += _frames(replay, texts, moments[skipped : skipped + MOST_STEPS], history, running)
        if skipped + len(frames) > focus:
            break
    if verdict.status == "invalid":
        when = "" if verdict.time is None else f" at {brief_text(verdict.time)}"
        kind = "failed.unmet" if misses_goal(verdict, replay.program) else "failed"
        frames.append(Frame("", f"fails{when}", tag("p.remark.failed", verdict.reason), kind))
    at = min(focus + 1 - skipped, len(frames) - 1)
    return stepper(frames, len(moments), "times", below=history.panels(at), at=at, skipped=skipped)


def _after(replay: Replay, moments: _Moments) -> tuple[Instance, dict[int, None]]:
    """The state, and the steps that are still running."""
    facts, running = dict.fromkeys(replay.instance.facts), dict[int, None]()
    for (kind, owner), _, _, gone, added in (event for _, events in moments for event in events):
        for fact in gone:
            facts.pop(fact, None)
        facts.update(dict.fromkeys(added))
        if kind == STEP_START and replay.durations[owner]:
            running[owner] = None
        elif kind == STEP_END:
            running.pop(owner, None)
    return replay.instance._replace(facts=list(facts)), running


def _frames(
    replay: Replay, texts: Sequence[str], moments: _Moments, history: StateHistory, running: dict[int, None]
) -> Iterator[Frame]:
    world = history.begin()
    for time, events in moments:
        before: dict[Fact, bool] = {}
        after: dict[Fact, bool] = {}
        owners: dict[str, list[int]] = {STEP_START: [], STEP_END: [], TIMED_LITERAL: []}
        for (kind, owner), _, _, gone, added in events:
            owners[kind].append(owner)
            for facts, holds in ((gone, False), (added, True)):
                for fact in facts:
                    before.setdefault(fact, not holds)
                    after[fact] = holds
        gone, added = ([f for f, holds in after.items() if holds == side != before[f]] for side in (False, True))
        world.change(gone, added)
        history.note(world, gone, added)
        starts = [index for index in owners[STEP_START] if replay.durations[index]]
        taken = [index for index in owners[STEP_START] if not replay.durations[index]]
        ends = [index for index in owners[STEP_END] if replay.durations[index]]
        running = {index: None for index in running if index not in ends}
        groups = {"ends": ends, "takes": taken, "starts": starts}
        detail: list[Content] = [
            field(name, chips([texts[index] for index in indexes], "step"))
            for name, indexes in (groups | {"goes on": list(running)}).items()
        ]
        running.update(dict.fromkeys(starts))
        said = [f"{name} {texts[index]}" for name, indexes in groups.items() for index in indexes]
        said += ["a timed initial literal"] * bool(owners[TIMED_LITERAL])
        label = said[0] + (f", and {len(said) - 1} more" if said[1:] else "")
        yield Frame(brief_text(time), label, [detail, history.changes(history.length - 1)])
