"""Where planning starts: a program, the facts of the first state, and what running it needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from prodsys.database.fields import kind_of
from prodsys.database.tables import Database
from prodsys.errors import InputError, LimitReached, Position, Source
from prodsys.language.program import Compiled, Program, Requirement
from prodsys.language.values import Fact, Value
from prodsys.limits import Budget, Meter

if TYPE_CHECKING:
    from prodsys.rules.actions import Asker
    from prodsys.rules.engine import Engine

Functions = Mapping[str, Callable[..., Value]]


class Start(NamedTuple):
    program: Program
    facts: Sequence[Fact]  # none of them derived
    functions: Functions
    budget: Budget
    output: Sequence[str] = ()  # what the rules printed on the way here

    def database(self) -> Database:
        database = Database(Meter(self.budget), self.functions)
        database.add_facts(self.facts)
        return database


def start_of(
    source: Program | Engine,
    functions: Functions | None,
    budget: Budget,
    goal: str | None = None,
    ask: Asker | None = None,
) -> Start:
    """An engine's present facts; or a program's, once its rules have run. `goal` replaces the program's own."""
    if not isinstance(source, Program) and not hasattr(source, "base_facts"):
        hint = "get a program from prodsys.load(path) or prodsys.parse(text)"
        raise InputError(f"expected a Program or an Engine, not {kind_of(source)}", hint=hint)
    program = source if isinstance(source, Program) else source.program
    if goal is not None:
        from prodsys.loading.fragments import read_conditions

        if not isinstance(goal, str):
            raise InputError(f"expected the goal as text, not {kind_of(goal)}")
        conditions = read_conditions(program, Source("<goal>", goal))
        program = program._replace(goals=(Requirement(conditions, conditions[0].position),), compiled=Compiled())
    if not program.goals:
        hint = "give the problem's file too" if program.from_pddl else "add a `goal` statement"
        raise InputError("the program has no goal to plan for", Position(Source(program.files[-1], ""), 0), hint)
    if not isinstance(source, Program):
        return Start(program, source.base_facts(), {**source.functions, **(functions or {})}, budget)
    if not program.rules:
        return Start(program, program.facts, functions or {}, budget)
    from prodsys.rules.engine import Engine

    engine = Engine(program._replace(goals=(), compiled=Compiled()), functions=functions, ask=ask, budget=budget)
    result = engine.run()
    if result.status == "gave_up":
        raise LimitReached(result.reason)
    return Start(program, engine.base_facts(), functions or {}, budget, result.output)
