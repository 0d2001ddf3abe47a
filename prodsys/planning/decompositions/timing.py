"""Validates a plan for tasks whose operators have durations: a subtask ends before the next one starts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

from prodsys.instance import Instance
from prodsys.planning.decompositions.tree import Decomposition
from prodsys.planning.decompositions.validation import decomposition_verdict
from prodsys.planning.timed.schedules import Schedule, end_of, is_same_time, time_text
from prodsys.planning.timed.validation import replayed
from prodsys.planning.verdicts import Validation
from prodsys.steps import Step


def timed_verdict(
    instance: Instance, trees: Sequence[Decomposition], steps: Sequence[Step], schedule: Schedule | None
) -> Validation:
    replay = replayed(instance, steps, schedule)
    if replay.verdict.status != "valid":
        return replay.verdict
    spans = [
        (start, end_of(start, duration or 0))
        for start, duration in zip(replay.starts or (), replay.durations, strict=True)
    ]
    order = sorted(range(len(steps)), key=spans.__getitem__)
    for one, other in pairwise(order):
        start, end = spans[other][0], spans[one][1]
        if start < end and not is_same_time(start, end):
            reason = (
                f"{replay.step_text(other)}, starts at {time_text(start)}, before {replay.step_text(one)}, has ended"
            )
            return Validation("invalid", None, other + 1, f"{reason}, and tasks are done in order", time=start)
    in_sequence = decomposition_verdict(instance, trees, [steps[index] for index in order])
    return replay.verdict if in_sequence.status == "valid" else in_sequence
