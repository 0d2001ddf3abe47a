"""Schedules, and the happenings that they put in order."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

from prodsys.errors import InputError, RunError
from prodsys.language.printing import Printer
from prodsys.language.program import SEPARATION, DurativeAction, Operator, Program
from prodsys.language.values import is_amount, is_python_decimal, text_of, untyped_form
from prodsys.steps import Step
from prodsys.text import counted
from prodsys.tuples import NamedTuple

STEP_START, STEP_END, TIMED_LITERAL = "start", "end", "timed"
SAME_INSTANT = SEPARATION / 10  # PDDL's happenings that are no further apart are simultaneous, as for VAL
_ROUNDING = 4e-15  # the share of a time that sums of floats may get wrong
# Floats hold each whole number below the first, and tell PDDL's instants apart below the second.
_LATEST, LATEST_IN_PDDL = 1e15, 1e11
_BRIEFEST = 1e-13  # the share of its end that a step of pddl-lite must last, to stand clear of that rounding
PLACES, SHORT_FRACTION = 3, 6  # a time is shown to the first many places, if it has more than the second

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
    one, other = float(one), float(other)
    return abs(one - other) <= min(_ROUNDING * max(one, other, float(scale)), 0.5)


def require_exact(program: Program, steps: Sequence[Step], schedule: Schedule) -> None:
    """Past these limits, floats would take different times for the same."""
    latest = LATEST_IN_PDDL if program.from_pddl else _LATEST
    for step, (start, duration) in zip(steps, schedule, strict=True):
        end = float(start) + float(duration or 0)
        if end >= latest:
            fault, hint = f"ends at {end:.15g}, and times must stay below {latest:g}", "count in a larger unit"
        elif duration and float(duration) < _BRIEFEST * end and not program.from_pddl:
            fault = f"takes {float(duration):g} and ends at {end:.15g}, and must take at least {_BRIEFEST:g} of that"
            hint = "give it no duration, or count the time from a nearer start"
        else:
            continue
        actions = list[Operator | DurativeAction]((*program.operators, *program.durative_actions))
        position = next((each.position for each in actions if str(each.name) == step.name), None)
        raise RunError(f"the step {Printer(program).fact(*step)} {fault}", position, hint)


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


def places_of(time: float) -> int:
    return len(time_text(time).partition(".")[2])


def brief_text(time: float) -> str:
    """For the eye: one with a long fraction has three places, or three digits."""
    if places_of(time) > SHORT_FRACTION:
        time = round(float(time), PLACES) if abs(time) >= 0.1 else float(f"{time:.3g}")
    return time_text(time)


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
    timed = [(each.time, Happening(TIMED_LITERAL, index)) for index, each in enumerate(program.timed_effects)]
    for index, (start, duration) in enumerate(schedule):
        timed.append((start, Happening(STEP_START, index)))
        if not program.from_pddl or steps[index].name in durative:
            timed.append((end_of(start, duration or 0), Happening(STEP_END, index)))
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
    starts, ends = ({owner for kind, owner in happenings if kind == wanted} for wanted in (STEP_START, STEP_END))
    turns = [[Happening(STEP_END, owner) for owner in sorted(ends - starts)]]
    turns += ([Happening(kind, owner)] for owner in sorted(starts & ends) for kind in (STEP_START, STEP_END))
    turns += ([Happening(STEP_START, owner)] for owner in sorted(starts - ends))
    return [Instant(time, turn) for turn in turns if turn]
