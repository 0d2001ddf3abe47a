"""Steps with their times."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.language.values import untyped_form
from prodsys.steps import Step, TimedStep
from prodsys.tuples import NamedTuple


class TimedPlan(NamedTuple):
    steps: tuple[Step, ...]
    schedule: tuple[tuple[float, float], ...]

    @classmethod
    def of(cls, steps: Sequence[Step], schedule: Sequence[tuple[float, float]]) -> TimedPlan:
        """In order of start."""
        order = sorted(range(len(steps)), key=lambda index: schedule[index][0])
        return cls(
            tuple(TimedStep.of(steps[index], *schedule[index]) for index in order),
            tuple(schedule[index] for index in order),
        )


def tidy(start: float, duration: float) -> tuple[float, float]:
    """A PDDL step's times, without the noise of their arithmetic."""
    return untyped_form(round(start, 3)), untyped_form(duration)
