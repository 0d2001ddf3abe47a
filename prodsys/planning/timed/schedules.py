"""Schedules, and the happenings that they put in order."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from prodsys.errors import InputError
from prodsys.language.program import SEPARATION, Program
from prodsys.language.resolve.checks import is_amount
from prodsys.language.values import is_python_decimal, text_of, untyped_form
from prodsys.steps import Step
from prodsys.text import counted

START, END, TIMED = "start", "end", "timed"
SAME_INSTANT = SEPARATION / 10  # PDDL's happenings that are no further apart are simultaneous, as for VAL
_ROUNDING = 4e-15  # the share of a time that sums of floats may get wrong

# The start and the duration of each step. A duration is None where a plan file states none.
Schedule: TypeAlias = Sequence[tuple[float, float | None]]


class Happening(NamedTuple):
    """The start or the end of a step, or a timed effect. `owner` is the index of either."""

    kind: str
    owner: int


class Instant(NamedTuple):
    """Happenings that take place together. The time is None where they have only been given an order."""

    time: float | None
    happenings: list[Happening]


def end_of(start: float, duration: float) -> float:
    """Their sum as on paper: 0.1 and 0.2 give 0.3. Whole numbers and decimals stay so."""
    if type(start) is not float and type(duration) is not float:
        return start + duration
    end = float(start) + float(duration)
    short = float(f"{end:.15g}")
    return short if short > start and abs(short - end) <= 2 * math.ulp(end) else end


def is_same_time(one: float, other: float, scale: float = 0) -> bool:
    """Whether they differ only by the rounding of floats as large as themselves, or as `scale`."""
    if one == other or (type(one) is int and type(other) is int):
        return one == other
    one, other = float(one), float(other)
    return abs(one - other) <= _ROUNDING * max(one, other, float(scale))


def time_text(time: float, places: int = 0) -> str:
    """With no exponent, at least so many places, and all the digits that tell it from any other time."""
    digits, _, exponent = text_of(untyped_form(time)).partition("e")
    whole, _, fraction = digits.partition(".")
    if exponent:
        point, digits = len(whole) + int(exponent), whole + fraction
        digits = "0" * (1 - point) + digits.ljust(point, "0")
        whole, fraction = digits[: max(point, 1)], digits[max(point, 1) :]
    fraction = fraction.rstrip("0").ljust(places, "0")
    return f"{whole}.{fraction}" if fraction else whole


def checked_schedule(given: object, length: int) -> Schedule:
    """A caller's schedule."""
    hint = "give a (start, duration) for each step, as in a result's `schedule`"
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"expected a schedule, not {given!r}", hint=hint)
    schedule = []
    for item in given:
        match item:
            case [start, duration] if _is_time(start) and (duration is None or _is_time(duration)):
                schedule.append((start, duration))
            case _:
                raise InputError(f"expected a start and a duration, each 0 or more, not {item!r}", hint=hint)
    if len(schedule) != length:
        raise InputError(f"the plan has {counted(length, 'step')}, and the schedule {len(schedule)}", hint=hint)
    return schedule


def _is_time(value: object) -> bool:
    return is_amount(float(str(value)) if is_python_decimal(value) and "N" not in str(value) else value)


def instants_of(program: Program, steps: Sequence[Step], schedule: Schedule) -> list[Instant]:
    """In the order in which they are replayed."""
    durative = {str(action.name) for action in program.durative_actions}
    timed = [(each.time, Happening(TIMED, index)) for index, each in enumerate(program.timed_effects)]
    for index, (start, duration) in enumerate(schedule):
        timed.append((start, Happening(START, index)))
        if not program.from_pddl or steps[index].name in durative:
            timed.append((end_of(start, duration or 0), Happening(END, index)))
    timed.sort(key=lambda each: each[0])
    instants: list[Instant] = []
    first, is_pddl = -1.0, program.from_pddl
    for time, happening in timed:
        if time == first or (
            float(time) - float(first) <= SAME_INSTANT * 1.001 if is_pddl else is_same_time(time, first)
        ):
            instants[-1].happenings.append(happening)
        else:
            instants.append(Instant(first := time, [happening]))
    return instants if is_pddl else [part for instant in instants for part in _in_turn(instant)]


def _in_turn(instant: Instant) -> list[Instant]:
    """In pddl-lite the ends come first, then the steps that take no time, and then the starts."""
    time, happenings = instant
    if len(happenings) == 1:
        return [instant]
    starts, ends = ({owner for kind, owner in happenings if kind == wanted} for wanted in (START, END))
    turns = [[Happening(END, owner) for owner in sorted(ends - starts)]]
    turns += ([Happening(kind, owner)] for owner in sorted(starts & ends) for kind in (START, END))
    turns += ([Happening(START, owner)] for owner in sorted(starts - ends))
    return [Instant(time, turn) for turn in turns if turn]
