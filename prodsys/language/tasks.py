"""Analyses of task networks: what `tasks` and `method` statements list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.errors import Diagnostic
from prodsys.graphs import components
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import Pattern
from prodsys.language.program import ForEachSubtask, Method, Operator, Program, Subtask, Subtasks


def networks(program: Program) -> tuple[Method, ...]:
    """The top network, and then the methods."""
    return program.methods if program.tasks is None else (program.tasks, *program.methods)


def simple_subtasks(subtasks: Subtasks) -> Iterator[Subtask]:
    """Each subtask, with those inside a `forall` in its place."""
    for subtask in subtasks:
        if isinstance(subtask, ForEachSubtask):
            yield from simple_subtasks(subtask.subtasks)
        else:
            yield subtask


def given_variables(statement: Method | Operator) -> Sequence[str]:
    """Those that keep the form in which a task gives them. Any other has that of the condition that binds it."""
    if isinstance(statement, Operator):
        return statement.given
    matched = binds([condition for condition in statement.conditions if isinstance(condition, Pattern)])
    return [name for name in variables(statement.arguments) if name not in matched]


def owner(method: Method) -> str:
    """How messages speak of it."""
    return f"method {method.name}" if method.task else "`tasks`"


def unfinishable(program: Program) -> Iterator[Diagnostic]:
    """Warnings of tasks that no decomposition finishes, whatever holds. A `forall` may have no match."""
    methods = program.methods
    waiting: dict[str, list[int]] = {method.task: [] for method in methods}
    used = {each.name: each for network in networks(program)[::-1] for each in simple_subtasks(network.subtasks)}
    for name in [name for name in program.compound_tasks if name in used and name not in waiting]:  # only in HDDL
        yield Diagnostic(f"the task {name} has no method", used[name].position, "add a (:method ...)", "warning")
    lacking = [
        {each.name for each in m.subtasks if isinstance(each, Subtask) and each.name in waiting} for m in methods
    ]
    for index, names in enumerate(lacking):
        for name in names:
            waiting[name].append(index)
    due = [index for index, names in enumerate(lacking) if not names]
    for index in due:  # which grows
        for other in waiting.pop(methods[index].task, ()):
            lacking[other].remove(methods[index].task)
            if not lacking[other]:
                due.append(other)
    calls: dict[str, list[str]] = {name: [] for name in waiting}
    for method, names in zip(methods, lacking, strict=True):
        calls.get(method.task, []).extend(sorted(names))
    for name, *_ in components(calls)[:1]:  # the innermost, which is the cause
        message = f"{name} can never be finished: each of its methods leads back to it"
        position = next(each.position for each in methods if each.task == name)
        yield Diagnostic(message, position, "add a method for the case where nothing is left to do", "warning")
