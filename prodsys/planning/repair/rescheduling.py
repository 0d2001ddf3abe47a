"""Repairs a plan with durations: by new times for its steps, or else as a sequence, which is then scheduled."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from prodsys.errors import InputError, RunError
from prodsys.instance import Instance
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.planning.repair.results import Edit, RepairResult
from prodsys.planning.schedules.schedules import Schedule, brief_text, end_of, is_same_time
from prodsys.planning.schedules.validation import replay_timed, replayed
from prodsys.planning.temporal.scheduling import scheduled
from prodsys.planning.temporal.sequential import capacities_of, in_plain_words, within_capacities, without_times
from prodsys.planning.temporal.timed_plan import TimedPlan
from prodsys.planning.verdicts import Validation, failed_replay
from prodsys.simulator import Simulator
from prodsys.steps import Step, schedule_of

_TRIES, _TRIES_FOR_A_STEP = 20_000, 20  # to find an order in which all the steps apply


def repaired_in_time(
    instance: Instance, steps: Sequence[Step], in_sequence: Callable[[Instance, Sequence[Step]], RepairResult]
) -> RepairResult:
    """A valid plan keeps its times. The edits have the dropped steps first, and then the others in order of start."""
    if instance.program.from_pddl:
        message = "a plan with durative actions or timed initial literals cannot be repaired"
        raise InputError(message, hint="plan afresh, from the present facts")
    times, bare = schedule_of(steps), [Step(*step) for step in steps]
    # Effects take place in this order.
    ends = [(end_of(start, duration or 0), not duration) for start, duration in times or ()]
    order = sorted(range(len(steps)), key=lambda index: ends[index] if ends else 0)
    retimed = list(_retimed(instance, steps, times, order)) if times else []
    if times and retimed:
        plan = min(retimed, key=lambda each: max(end_of(*when) for when in each.schedule))
        edits = [Edit("kept", bare[index], index + 1) for index in sorted(order, key=lambda each: times[each][0])]
        stats = {"searches": 0, "seconds": round(instance.budget.elapsed, 3)}
        result = RepairResult("solved", (), None, False, "", tuple(edits), stats)
        return _finished(instance._replace(budget=Budget()), result, plan, times)
    untimed = without_times(within_capacities(instance, capacities_of(instance)))
    result = in_sequence(untimed, [bare[index] for index in order])
    if result.plan is None:
        return result._replace(reason=in_plain_words(result.reason))
    instance = instance._replace(budget=Budget())  # a limit must not lose the repair
    edits = [
        Edit(action, step, number and order[number - 1] + 1, in_plain_words(reason))
        for action, step, number, reason in result.edits
    ]
    found = scheduled(instance, result.plan)
    if isinstance(found, Validation):
        raise failed_replay(found)
    return _finished(instance, result._replace(edits=tuple(edits)), found, times)


def _retimed(instance: Instance, steps: Sequence[Step], times: Schedule, by_end: list[int]) -> Iterator[TimedPlan]:
    """Schedules of just these steps."""
    with suppress(RunError):  # a repair may never come to where that was raised
        replay = replayed(instance, steps, times)
        if replay.verdict.status == "valid":
            lengths = (each or 0 for each in replay.durations)
            yield TimedPlan.of(replay.steps, list(zip(replay.starts or (), lengths, strict=True)))
            return
    by_start = sorted(by_end, key=lambda index: times[index][0])
    for order in dict.fromkeys(map(tuple, (by_end, by_start))):
        with suppress(RunError):
            sequence = _patiently(instance, [Step(*steps[index]) for index in order])
            if sequence and isinstance(found := scheduled(instance, sequence), TimedPlan):
                if replay_timed(instance, *found).status == "valid":
                    yield found


def _patiently(instance: Instance, steps: Sequence[Step]) -> list[Step] | None:
    """Each is put off until it applies, and keeps the invariants."""
    from prodsys.planning.objectives.checks import InvariantChecker

    simulator = Simulator(within_capacities(instance, capacities_of(instance)))
    invariants = InvariantChecker(simulator)
    taken, left, passed = list[Step](), deque(steps), list[Step]()
    for _ in range(_TRIES + _TRIES_FOR_A_STEP * len(steps)):
        if not left:
            return None if passed else taken
        instance.budget.check()
        outcome = simulator.take(step := left.popleft())
        if outcome and not invariants.is_broken_after((*outcome.gone, *outcome.added)):
            taken.append(step)
            left.extendleft(reversed(passed))
            passed.clear()
        else:
            passed.append(step)
            if outcome:
                simulator.change(outcome.added, outcome.gone)
    return None


def _finished(instance: Instance, result: RepairResult, plan: TimedPlan, old: Schedule | None) -> RepairResult:
    if (verdict := replay_timed(instance, *plan)).status != "valid":
        raise failed_replay(verdict)
    waiting: dict[Step, deque[Edit]] = {}
    for edit in (edit for edit in result.edits if edit.action != "dropped"):
        waiting.setdefault(edit.step, deque()).append(edit)
    edits = [edit for edit in result.edits if edit.action == "dropped"]
    for step, (start, _) in zip(plan.steps, plan.schedule, strict=True):
        edit = waiting[step].popleft()
        if old and edit.number:
            before = old[edit.number - 1][0]
            if not is_same_time(before, start) and brief_text(before) != brief_text(start):
                edit = edit._replace(reason=f"moved from {brief_text(before)}")
        edits.append(edit)
    return result._replace(
        plan=plan.steps,
        cost=to_python(verdict.cost),
        objective=verdict.objective,
        optimal=False,
        edits=tuple(edits),
        stats=result.stats
        | {kind: sum(edit.action == kind for edit in edits) for kind in ("kept", "dropped", "added")},
        makespan=verdict.makespan,
        schedule=plan.schedule,
    )
