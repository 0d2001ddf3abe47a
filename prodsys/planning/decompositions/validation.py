"""Validates a plan for a program with tasks: its decomposition as well as its steps."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prodsys.database.rows import plain_row
from prodsys.errors import InputError
from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.language.tasks import networks
from prodsys.language.values import WrongType
from prodsys.planning.decompositions.replay import replay_decomposition
from prodsys.planning.decompositions.tree import Decomposition, assembled, leaves, places_for, plain_task
from prodsys.planning.verdicts import Validation
from prodsys.steps import Step

ONLY_STEPS = "the plan has no decomposition, so only its steps were checked, and not that they do the program's tasks"
NO_TASKS = "the program has no tasks, so the plan's decomposition was not checked"


def decomposition_of(given: object) -> tuple[Decomposition, ...]:
    """A caller's trees. Each is a `Decomposition`, or a mapping as in the JSON."""
    hint = "give a result's `decomposition`, or that of its JSON"
    if not isinstance(given, list | tuple):
        raise InputError(f"expected a sequence of decompositions, not {type(given).__name__}", hint=hint)
    entries, pending = [], list(reversed(given))
    while pending:
        node = pending.pop()
        match node:
            case Decomposition([str(name), [*arguments]], str() | None as method, [*subtasks]):
                pass
            case {"task": [str(name), *arguments]} if isinstance(node.get("subtasks", []), list):
                method, subtasks = node.get("method"), node.get("subtasks", [])
            case _:
                raise InputError(f"expected a task and its decomposition, not {type(node).__name__}", hint=hint)
        try:
            plain_row(tuple(arguments))
        except WrongType as error:
            raise InputError(f"in the task {name}, {error}") from None
        entries.append((Step(name, tuple(arguments)), None if method is None else str(method), len(subtasks)))
        pending += reversed(subtasks)
    return assembled(entries)


def decomposition_verdict(
    instance: Instance,
    trees: Sequence[Decomposition],
    steps: Sequence[Step],
    places: Sequence[int] | None = None,
    taken: list[Step] | None = None,
) -> Validation:
    """`places` has the index among the steps of each leaf, if a file has said it. Times are not looked at.

    `taken` is as for `replay_decomposition`.
    """
    program = instance.program
    places = places_for(steps, trees, places)
    if places is None:
        return _other_steps(instance, leaves(trees), steps)
    is_partial = any(each.orderings is not None for each in networks(program))
    if list(places) == list(range(len(steps))):
        verdict = replay_decomposition(instance, trees, steps, taken)
        if verdict.status == "valid" or not is_partial:
            return verdict
    from prodsys.planning.decompositions.interleaving import replay_interleaved

    return replay_interleaved(instance, trees, steps, places)


def _other_steps(instance: Instance, own: Sequence[Step], steps: Iterable[Step]) -> Validation:
    printer, number = Printer(instance.program), 0
    for number, step in enumerate(steps, 1):
        if number > len(own) or plain_task(step) != plain_task(own[number - 1]):
            there = printer.fact(*own[number - 1]) if number <= len(own) else "no more steps"
            reason = f"step {number} is {printer.fact(*step)}, and the decomposition has {there} there"
            return Validation("invalid", None, number, reason)
    return Validation("invalid", None, None, f"the plan ends before {printer.fact(*own[number])} of its decomposition")
