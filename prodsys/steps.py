"""A step of a plan."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.errors import InputError
from prodsys.language.values import Row, same_values, written_fact
from prodsys.tuples import NamedTuple


class Step(NamedTuple):
    """An operator's name, and a value for each of its parameters, in Python's standard types."""

    name: str
    arguments: Row = ()

    def __eq__(self, other: object) -> bool:
        is_equal = tuple.__eq__(self, other)
        return (
            same_values(self.arguments, other.arguments) if is_equal is True and isinstance(other, Step) else is_equal
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return tuple.__hash__(self)

    def __str__(self) -> str:
        return written_fact(self.name, self.arguments)


class RespeltStep(Step):
    """A step from a file that is not in NFC. Text from Python need not be, so `spelt` may be the step that is meant."""

    spelt: Step


class TimedStep(Step):
    """A step with its times, which take no part in equality. The duration is None where a plan file states none."""

    start: float
    duration: float | None
    spelt: Step | None = None  # as for a RespeltStep

    @classmethod
    def of(cls, step: Step, start: float, duration: float | None) -> TimedStep:
        timed = cls(*step)
        timed.start, timed.duration = start, duration
        if isinstance(step, RespeltStep):
            timed.spelt = step.spelt
        return timed


def schedule_of(steps: Sequence[Step]) -> list[tuple[float, float | None]] | None:
    """The steps' own times; None if they have none."""
    schedule = [(step.start, step.duration) for step in steps if isinstance(step, TimedStep)]
    if 0 < len(schedule) < len(steps):
        raise InputError("only some of the steps have times", hint="give a `schedule` for them all")
    return schedule or None
