"""Traversals of task networks: what `tasks` and `method` statements list."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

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
