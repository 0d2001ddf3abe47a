"""The problem instance for planning: a program and its initial facts, with a goal or tasks."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.database.types import kind_of
from prodsys.errors import InputError, Source
from prodsys.instance import Functions, Instance, instance_from, lacking, program_of, require_closed
from prodsys.language.program import Compiled, ConditionStatement, Program
from prodsys.limits import Budget
from prodsys.matching.operators import require_own_values

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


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
    tasks: str | None = None,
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

        if not isinstance(tasks, str):
            raise InputError(f"expected the tasks as text, not {kind_of(tasks)}", hint='write tasks="deliver(p1)"')
        program = program.replace(tasks=read_tasks(program, Source("<tasks>", tasks)), compiled=Compiled())
        require_closed(program)
    if not program.is_hierarchical:
        if not program.goals:
            word = "tasks" if program.methods else "goal"
            hint = "give the problem's file too" if program.from_pddl else f"add a `{word}` statement"
            raise lacking(program, f"{word} to plan for", hint)
        for operator in program.operators:
            require_own_values(operator)
    return instance_from(source, functions, budget, ask)._replace(program=program)
