"""Plan validation: replays a plan against the program as it is written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from prodsys.instance import Functions, Instance
from prodsys.language.program import Program
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.planning.given_steps import steps_of
from prodsys.planning.instance import Tasks, planning_instance
from prodsys.planning.plans.readings import settled
from prodsys.planning.verdicts import StepChecker
from prodsys.planning.verdicts import Validation as Validation
from prodsys.steps import Step, schedule_of

if TYPE_CHECKING:
    from prodsys.planning.decompositions.tree import Decomposition
    from prodsys.planning.schedules.schedules import Schedule
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


def validate(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    schedule: Iterable[Sequence[float]] | None = None,
    decomposition: Sequence[Decomposition | Mapping[str, Any]] | None = None,
    goal: str | None = None,
    tasks: Tasks | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> Validation:
    """Whether the steps apply, keep the invariants and reach the goal; if not, what fails.

    For a program with durations, `schedule` has each step's start and duration, unless the steps have their own.
    For one with tasks, the `decomposition` is checked too; steps that `read_plan` gives have the file's.
    """
    instance = planning_instance(source, functions, budget or Budget(), goal, ask, tasks)
    trees, places = getattr(steps, "decomposition", None), getattr(steps, "places", None)
    if decomposition is not None:
        from prodsys.planning.decompositions.validation import decomposition_of

        trees = decomposition_of(decomposition)
    verdict = verdict_on(instance, steps_of(steps), schedule, trees, places)
    return verdict._replace(cost=to_python(verdict.cost), objective=to_python(verdict.objective))


def verdict_on(
    instance: Instance,
    steps: Sequence[Step],
    schedule: object = None,
    decomposition: Sequence[Decomposition] | None = None,
    places: Sequence[int] | None = None,
) -> Validation:
    """Of the steps, and of their decomposition. `places` is as in a `DecomposedPlan`."""
    program = instance.program
    if decomposition is None and not program.is_hierarchical:
        return _verdict_on_steps(instance, steps, schedule)
    from prodsys.planning.decompositions.validation import NO_TASKS, ONLY_STEPS, decomposition_verdict

    if decomposition is None or not program.is_hierarchical:
        verdict = _verdict_on_steps(instance, steps, schedule)
        note = ONLY_STEPS if decomposition is None else NO_TASKS
        return verdict._replace(note="; ".join(filter(None, (note, verdict.note))))
    if not program.is_temporal:
        return decomposition_verdict(instance, decomposition, settled(instance, steps), places)
    from prodsys.planning.decompositions.timing import timed_verdict

    return timed_verdict(instance, decomposition, steps, _times(steps, schedule))


def _verdict_on_steps(instance: Instance, steps: Sequence[Step], schedule: object) -> Validation:
    """In time if the program has durations, and else with the steps one after another."""
    if not instance.program.is_temporal:
        return replay(instance, steps)
    from prodsys.planning.schedules.validation import replay_timed

    return replay_timed(instance, steps, _times(steps, schedule))


def _times(steps: Sequence[Step], schedule: object) -> Schedule | None:
    from prodsys.planning.schedules.schedules import checked_schedule

    times = schedule_of(steps) if schedule is None else schedule
    return None if times is None else checked_schedule(times, len(steps))


def replay(instance: Instance, steps: Iterable[Step]) -> Validation:
    """Of the steps one after another, with no regard to time."""
    instance.budget.activity = lambda: "checking the plan"
    steps = settled(instance, steps)
    run = StepChecker(instance)
    taken = (run.take(Step(name, tuple(arguments))) for name, arguments in steps)
    return run.initial_failure() or next(filter(None, taken), None) or run.verdict()
