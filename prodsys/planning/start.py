"""Where planning starts: a program, the facts of the first state, and what running it needs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from prodsys.database.tables import Database
from prodsys.errors import InputError, Position, Source
from prodsys.language.program import Program
from prodsys.language.values import Row, Value
from prodsys.limits import Budget, Meter

Functions = Mapping[str, Callable[..., Value]]


class Start(NamedTuple):
    program: Program
    facts: Sequence[tuple[str, Row]]  # none of them derived
    functions: Functions
    budget: Budget

    def database(self) -> Database:
        database = Database(Meter(self.budget), self.functions)
        database.add_facts(self.facts)
        return database


def start_of(program: Program, functions: Functions | None, budget: Budget) -> Start:
    if not program.goals:
        hint = "give the problem's file too" if program.from_pddl else "add a `goal` statement"
        raise InputError("the program has no goal to plan for", Position(Source(program.files[-1], ""), 0), hint)
    if program.rules:
        raise InputError(
            "rules cannot be run yet, and a plan would start from their results", program.rules[0].position
        )
    return Start(program, program.facts, functions or {}, budget)
