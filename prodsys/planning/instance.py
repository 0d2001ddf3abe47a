"""The problem instance for planning: a program and its initial facts, with a goal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.database.types import kind_of
from prodsys.errors import InputError, Source
from prodsys.instance import Functions, Instance, instance_from, lacking, program_of, require_closed
from prodsys.language.program import Compiled, ConditionStatement, Program
from prodsys.limits import Budget

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


def planning_instance(
    source: Program | Engine,
    functions: Functions | None,
    budget: Budget,
    goal: str | None = None,
    ask: Asker | None = None,
) -> Instance:
    """`goal` replaces the program's own."""
    program = program_of(source)
    if goal is not None:
        from prodsys.loading.fragments import read_conditions

        if not isinstance(goal, str):
            raise InputError(f"expected the goal as text, not {kind_of(goal)}")
        conditions = read_conditions(program, Source("<goal>", goal))
        program = program.replace(goals=(ConditionStatement(conditions, conditions[0].position),), compiled=Compiled())
        require_closed(program)
    if not program.goals:
        hint = "give the problem's file too" if program.from_pddl else "add a `goal` statement"
        raise lacking(program, "goal to plan for", hint)
    return instance_from(source, functions, budget, ask)._replace(program=program)
