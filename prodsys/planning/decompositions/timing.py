"""Validates a plan for tasks whose operators have durations: a subtask ends before the next one starts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from prodsys.instance import Instance
from prodsys.planning.decompositions.tree import Decomposition
from prodsys.planning.decompositions.validation import decomposition_verdict
from prodsys.planning.schedules.schedules import Schedule, end_of, is_same_time, time_text
from prodsys.planning.schedules.validation import replayed
from prodsys.planning.verdicts import Validation
from prodsys.steps import Step


def timed_verdict(
    instance: Instance, trees: Sequence[Decomposition], steps: Sequence[Step], schedule: Schedule | None
) -> Validation:
    order = list(range(len(steps)))
    if schedule is not None:
        order.sort(key=[(start, duration or 0) for start, duration in schedule].__getitem__)
    taken: list[Step] = []
    in_sequence = decomposition_verdict(instance, trees, [steps[index] for index in order], None, taken)
    if in_sequence.status != "valid":
        return in_sequence
    formed = dict(zip(order, taken, strict=True))
    replay = replayed(instance, [formed[index] for index in range(len(steps))], schedule)
    starts = replay.starts or ()
    for one, other in pairwise(order if replay.verdict.status == "valid" else ()):
        start, end = starts[other], end_of(starts[one], replay.durations[one] or 0)
        if start < end and not is_same_time(start, end):
            early = f"{replay.step_text(other)}, starts at {time_text(start)}"
            reason = f"{early}, before {replay.step_text(one)}, has ended, and tasks are done in order"
            return Validation("invalid", None, other + 1, reason, time=start)
    return replay.verdict
