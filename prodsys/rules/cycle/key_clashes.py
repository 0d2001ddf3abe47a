"""Says where two facts of an engine that have one key came from. It is asked before their commit is undone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsys.errors import Error, InputError, RunError
from prodsys.language.values import Fact, Row
from prodsys.matching.keys import Claim, derived_error, two_facts

if TYPE_CHECKING:
    from prodsys.database.changes import Changes
    from prodsys.database.keys import Clash
    from prodsys.database.tables import Table
    from prodsys.language.program import Program
    from prodsys.matching.queries import Matcher
    from prodsys.rules.cycle.matches import Match
    from prodsys.rules.cycle.working_memory import WorkingMemory

_REPLACE = "modify the fact that is there, or retract it first"


def commit_error(
    matcher: Matcher, memory: WorkingMemory, clash: Clash, began: int, changes: Changes | None, cause: Match | None
) -> RunError:
    """The commit's own rows are those that are newer than `began`."""
    table, older, newer = clash
    if table.name in matcher.program.derived():
        return derived_error(matcher, table.name, table.values(older), table.values(newer))
    if cause is not None:
        second = _fired(matcher, table.values(newer), cause)
    elif changes is not None:
        second = _changed(matcher.program, table.name, table.values(newer), changes.owner)
    else:
        second = Claim(table.values(newer), "added now")
    if table.age(older) > began:
        first, hint = second._replace(row=table.values(older)), "give each key one fact"
    else:
        first = _earlier(matcher, memory, table, older)
        hint = _REPLACE if cause is None else "modify the fact that is there, or test with `not` that there is none"
    error = RunError(*two_facts(matcher.program.relations[table.name], first, second, hint)[:3])
    if cause is not None:
        error.statement = cause.rule.origin.owner
    return error


def addition_error(matcher: Matcher, memory: WorkingMemory, table: Table, holder: int, row: Row) -> RunError:
    claims = _earlier(matcher, memory, table, holder), Claim(row, "added now")
    return RunError(*two_facts(matcher.program.relations[table.name], *claims, _REPLACE)[:3])


def start_error(matcher: Matcher, clash: Clash, facts: Sequence[Fact]) -> Error:
    """For the facts that an engine starts from. The program's own have been checked, so any others were saved."""
    table, older, newer = clash
    rows = table.values(older), table.values(newer)
    if table.name in matcher.program.derived():
        return derived_error(matcher, table.name, *rows)
    first, second = (Claim(row, f"saved as fact {facts.index((table.name, row)) + 1}") for row in rows)
    return InputError.of([two_facts(matcher.program.relations[table.name], first, second, "remove one of them")])


def _earlier(matcher: Matcher, memory: WorkingMemory, table: Table, number: int) -> Claim:
    row, age, program = table.values(number), table.age(number), matcher.program
    if (maker := memory.maker(table, number)) is not None:
        return _fired(matcher, row, maker)
    if age > len(memory.initial):
        return Claim(row, "added earlier")
    is_written = memory.initial is program.facts and program.fact_positions
    return Claim(row, "given", program.fact_positions[age - 1] if is_written else None)


def _changed(program: Program, relation: str, row: Row, owner: str) -> Claim:
    if owner == "the answer":
        asking = (each.position for each in program.askables if each.question.relation == relation)
        return Claim(row, "answered", next(asking, None))
    steps = (each.position for each in program.operators if f"operator {each.name}" == owner)
    return Claim(row, f"asserted by {owner}", next(steps, None))


def _fired(matcher: Matcher, row: Row, cause: Match) -> Claim:
    origin = cause.rule.origin
    premises = tuple((name, values) for name, values, _ in cause.rule.facts(cause, matcher.database.symbols))
    return Claim(row, f"asserted by {origin.owner}", origin.position, premises)
