"""Repairs a plan with durations: as a sequence, which is then scheduled afresh."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Sequence

from prodsys.errors import InputError
from prodsys.instance import Instance
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.planning.repair.results import Edit, RepairResult
from prodsys.planning.temporal.scheduling import scheduled
from prodsys.planning.temporal.sequential import capacities_of, within_capacities, without_times
from prodsys.planning.timed.schedules import end_of
from prodsys.planning.timed.validation import replay_timed
from prodsys.planning.verdicts import Validation, failed_replay
from prodsys.steps import Step, TimedStep, schedule_of


def repaired_in_time(
    instance: Instance, steps: Sequence[Step], in_sequence: Callable[[Instance, Sequence[Step]], RepairResult]
) -> RepairResult:
    """A valid plan keeps its times. The edits have the dropped steps first, and then the others in order of start."""
    if instance.program.from_pddl:
        message = "a plan with durative actions or timed initial literals cannot be repaired"
        raise InputError(message, hint="plan afresh, from the present facts")
    times = schedule_of(steps)
    # Effects take place in this order.
    ends = [(end_of(start, duration or 0), not duration) for start, duration in times or ()]
    order = sorted(range(len(steps)), key=lambda index: ends[index] if ends else 0)
    untimed = without_times(within_capacities(instance, capacities_of(instance)))
    result = in_sequence(untimed, [Step(*steps[index]) for index in order])
    if result.plan is None:
        return result
    instance = instance._replace(budget=Budget())  # a limit must not lose the repair
    edits = [edit._replace(number=edit.number and order[edit.number - 1] + 1) for edit in result.edits]
    verdict = replay_timed(instance, steps, times) if times else None
    if times and verdict and verdict.status == "valid":
        timed = sorted(zip(steps, times, strict=True), key=lambda each: each[1][0])
        plan, schedule = [step for step, _ in timed], [(start, duration or 0) for _, (start, duration) in timed]
        edits = [Edit("kept", Step(*step), number) for number, step in enumerate(steps, 1)]
    else:
        found = scheduled(instance, result.plan)
        if isinstance(found, Validation):
            raise failed_replay(found)
        plan, schedule = list(found.steps), list(found.schedule)
        if (verdict := replay_timed(instance, plan, schedule)).status != "valid":
            raise failed_replay(verdict)
    waiting: dict[Step, deque[Edit]] = {}
    for edit in (edit for edit in edits if edit.action != "dropped"):
        waiting.setdefault(edit.step, deque()).append(edit)
    edits = [*(edit for edit in edits if edit.action == "dropped"), *(waiting[step].popleft() for step in plan)]
    return result._replace(
        plan=tuple(TimedStep.of(step, *when) for step, when in zip(plan, schedule, strict=True)),
        cost=to_python(verdict.cost),
        optimal=False,
        edits=tuple(edits),
        stats=result.stats
        | {kind: sum(edit.action == kind for edit in edits) for kind in ("kept", "dropped", "added")},
        makespan=verdict.makespan,
        schedule=tuple(schedule),
    )
