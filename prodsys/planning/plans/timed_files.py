"""The times in a plan file: `0.000: (copy s1 ann) [5.000]`, or a start and an end before the step."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.errors import InputError, Position
from prodsys.language.program import Program
from prodsys.language.values import untyped_form
from prodsys.planning.schedules.schedules import checked_schedule, time_text
from prodsys.steps import Step, TimedStep
from prodsys.tuples import NamedTuple

_PLACES = 3
_FORM = "write each step as in 0.000: (name a b) [5.000]"


class WrittenTimes(NamedTuple):
    """What stands around one step. A start has a colon after it, or an end; any other label only counts the steps."""

    start: str | None
    end: str | None
    duration: str | None
    position: Position


def timed_lines(program: Program, steps: Sequence[Step], lines: Sequence[str], schedule: object) -> list[str]:
    """PDDL's instantaneous actions have no duration."""
    durative = {str(action.name) for action in program.durative_actions}
    timed = []
    for step, line, (start, duration) in zip(steps, lines, checked_schedule(schedule, len(steps)), strict=True):
        line = f"{time_text(start, _PLACES)}: {line}"
        if duration is not None and (step[0] in durative or not program.from_pddl):
            line += f" [{time_text(duration, _PLACES)}]"
        timed.append(line)
    return timed


def with_times(program: Program, steps: list[Step], times: Sequence[WrittenTimes]) -> list[Step]:
    """`0:`, `1:` and so on with no durations only count the steps, unless the program's actions have none."""
    starts = [each.start for each in times if each.start]
    is_instantaneous = program.from_pddl and not program.durative_actions
    has_durations = any(each.end or each.duration for each in times)
    if not (has_durations or any("." in start for start in starts) or (starts and is_instantaneous)):
        return steps
    timed: list[Step] = []
    for step, (start, end, duration, position) in zip(steps, times, strict=True):
        if start is None:
            raise InputError("this step has no start time, in a plan that has times", position, _FORM)
        begins, length = _time(start, position), None if duration is None else _time(duration, position)
        if end is not None:
            if _time(end, position) < begins:
                raise InputError("this step ends before it starts", position, "write the start, the end and the step")
            length = _difference(end, start)
        timed.append(TimedStep.of(step, begins, length))
    return timed


def _time(word: str, position: Position) -> float:
    try:
        time = float(word)
    except ValueError:
        raise InputError(f"expected a time, not `{word}`", position, _FORM) from None
    if not 0 <= time < 1e300:
        raise InputError(f"a time is a number from 0 to 1e300, not {word[:20]}", position)
    whole, _, fraction = word.partition(".")
    exact: float = int(whole.lstrip("0") or 0) if whole.isdecimal() and not fraction.strip("0") else untyped_form(time)
    return exact


def _difference(end: str, start: str) -> float:
    """As on paper."""
    from decimal import Decimal

    length = Decimal(end) - Decimal(start)
    return int(length) if length == int(length) else float(length)
