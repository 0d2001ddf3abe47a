"""The problem instance for planning: a program and its initial facts, with a goal or tasks."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, TypeAlias

from prodsys.database.types import kind_of
from prodsys.errors import InputError, Position, Source
from prodsys.instance import Functions, Instance, instance_from, lacking, program_of, require_closed
from prodsys.language.program import Compiled, ConditionStatement, Method, Program
from prodsys.limits import Budget
from prodsys.matching.operators import require_own_values
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

Tasks: TypeAlias = str | Step | Iterable[Sequence[object]]


def require_no_tasks(program: Program, what: str, hint: str) -> None:
    """For a tool that knows only goals. `what` names it."""
    if program.tasks:
        raise InputError(f"{what} is not supported for a program with tasks", program.tasks.position, hint)


def planning_instance(
    source: Program | Engine,
    functions: Functions | None,
    budget: Budget,
    goal: str | None = None,
    ask: Asker | None = None,
    tasks: Tasks | None = None,
    on_print: Callable[[str], None] | None = None,
    seed: int = 0,
) -> Instance:
    """`goal` and `tasks` replace the program's own."""
    program = program_of(source)
    if goal is not None:
        from prodsys.loading.fragments import read_conditions

        if not isinstance(goal, str):
            raise InputError(f"expected the goal as text, not {kind_of(goal)}")
        conditions = read_conditions(program, Source("<goal>", goal))
        program = program.replace(goals=(ConditionStatement(conditions, conditions[0].position),), compiled=Compiled())
        require_closed(program)
    if tasks is not None:
        from prodsys.loading.fragments import read_tasks
        from prodsys.planning.given_steps import tasks_text

        text = Source("<tasks>", tasks if isinstance(tasks, str) else tasks_text(program, tasks))
        is_empty_list = not text.text and not isinstance(tasks, str)
        top = Method("", "", (), (), (), Position(text, 0)) if is_empty_list else read_tasks(program, text)
        program = program.replace(tasks=top, compiled=Compiled())
        require_closed(program)
    if not program.is_hierarchical:
        if not program.goals:
            word = "tasks" if program.methods else "goal"
            hint = "give the problem's file too" if program.from_pddl else f"add a `{word}` statement"
            hint += ", or give them with --tasks or tasks=" * (word == "tasks")
            raise lacking(program, f"{word} to plan for", hint)
        for operator in program.operators:
            require_own_values(operator)
    instance = instance_from(source, functions, budget, ask, on_print, seed)._replace(program=program)
    return instance if tasks is None else _with_decimals_of_tasks(instance)


def _with_decimals_of_tasks(instance: Instance) -> Instance:
    from prodsys.loading.widening import converted, widened_for_tasks

    program = widened_for_tasks(instance.program)
    if program is instance.program:
        return instance
    return instance._replace(program=program, facts=tuple(converted(instance.facts, program, instance.program)))
