"""A schedule to step through: what starts, ends and changes at each time, and the facts after that."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from prodsys.errors import Error
from prodsys.language.values import Fact
from prodsys.pictures.markup import Content, Html, chips, field, tag
from prodsys.pictures.planning.plan_stepper import MOST_STEPS, StateHistory
from prodsys.pictures.stepper import Frame, stepper
from prodsys.planning.timed.replay import Event, Replay
from prodsys.planning.timed.schedules import END, START, TIMED, brief_text


def schedule_stepper(replay: Replay, texts: Sequence[str]) -> Html:
    """That of an invalid plan opens at the failure."""
    verdict = replay.verdict
    last = verdict.time if verdict.time is not None else verdict.makespan
    events = (each for each in replay.events if last is None or (each.time or 0) <= last or verdict.makespan)
    moments = [(time or 0, list(group)) for time, group in groupby(events, lambda event: event.time)]
    history, frames = StateHistory(replay.instance), [Frame("", "start", None)]
    with suppress(Error):
        frames += _frames(replay, texts, moments[:MOST_STEPS], history)
    if verdict.status == "invalid" and len(frames) > len(moments):
        when = "" if verdict.time is None else f" at {brief_text(verdict.time)}"
        frames.append(Frame("", f"fails{when}", tag("p.remark.failed", verdict.reason), "failed"))
    at = len(frames) - 1 if frames[-1].kind else 0
    return stepper(frames, len(moments), "times", below=history.panels(), at=at)


def _frames(
    replay: Replay, texts: Sequence[str], moments: Sequence[tuple[float, list[Event]]], history: StateHistory
) -> Iterator[Frame]:
    world, running = history.begin(), dict[int, None]()
    for time, events in moments:
        before: dict[Fact, bool] = {}
        after: dict[Fact, bool] = {}
        owners: dict[str, list[int]] = {START: [], END: [], TIMED: []}
        for (kind, owner), _, _, gone, added in events:
            owners[kind].append(owner)
            for facts, holds in ((gone, False), (added, True)):
                for fact in facts:
                    before.setdefault(fact, not holds)
                    after[fact] = holds
        gone, added = ([f for f, holds in after.items() if holds == side != before[f]] for side in (False, True))
        world.change(gone, added)
        history.note(world, gone, added)
        starts = [index for index in owners[START] if replay.durations[index]]
        taken = [index for index in owners[START] if not replay.durations[index]]
        ends = [index for index in owners[END] if replay.durations[index]]
        running = {index: None for index in running if index not in ends}
        groups = {"ends": ends, "takes": taken, "starts": starts}
        detail: list[Content] = [
            field(name, chips([texts[index] for index in indexes], "step"))
            for name, indexes in (groups | {"goes on": list(running)}).items()
        ]
        running.update(dict.fromkeys(starts))
        said = [f"{name} {texts[index]}" for name, indexes in groups.items() for index in indexes]
        said += ["a timed initial literal"] * bool(owners[TIMED])
        label = said[0] + (f", and {len(said) - 1} more" if said[1:] else "")
        yield Frame(brief_text(time), label, [detail, history.changes(history.length - 1)])
