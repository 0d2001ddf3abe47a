"""The critical path of a caller's plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from prodsys.errors import InputError
from prodsys.instance import Functions, Instance
from prodsys.language.program import Program
from prodsys.limits import Budget
from prodsys.planning.given_steps import steps_of
from prodsys.planning.instance import planning_instance, require_no_tasks
from prodsys.planning.schedules.critical_path import CriticalPath as CriticalPath
from prodsys.planning.schedules.critical_path import critical_path_of
from prodsys.planning.schedules.schedules import checked_schedule
from prodsys.planning.schedules.validation import replayed
from prodsys.steps import Step, schedule_of

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


def critical_path(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    schedule: Iterable[Sequence[float]] | None = None,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> CriticalPath:
    """Of a valid plan for a program with durations. The arguments are those of `validate`."""
    instance, steps = planning_instance(source, functions, budget or Budget(), goal, ask), steps_of(steps)
    times = schedule_of(steps) if schedule is None else checked_schedule(schedule, len(steps))
    require_durations(instance)
    replay = replayed(instance, steps, times)
    if replay.verdict.status != "valid":
        reason, position = replay.verdict.reason, replay.verdict.position
        raise InputError(f"only a valid plan has a critical path, and {reason}", position)
    return critical_path_of(replay)


def require_durations(instance: Instance) -> None:
    require_no_tasks(instance.program, "the critical path", "each step waits for the one before it")
    if not instance.program.is_temporal:
        hint = "relaxing a plan shows which of its steps can run in parallel"
        raise InputError("the program has no durations, so its plans have no critical path", hint=hint)
