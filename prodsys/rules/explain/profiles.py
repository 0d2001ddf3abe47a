"""Profiles: what each statement has cost an engine, in the terms in which it is written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, cast, get_args

from prodsys import display
from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import called
from prodsys.language.printing import as_written
from prodsys.language.program import Derivation, Program, Rule
from prodsys.language.transform import Tree, children

if TYPE_CHECKING:
    from prodsys.matching.machine.tallies import Account, Profiler

_CONDITIONS = get_args(nodes.Condition)


class ConditionProfile(NamedTuple):
    """The partial matches that came to a condition, and those that it passed on, in whatever order they were joined.

    One that stands within another, or in an effect or a function, has a `depth` above 0.
    """

    text: str
    position: Position
    depth: int
    rows_in: int
    rows_out: int


class StatementProfile(NamedTuple):
    """`matches` are those that were looked for and found. A `derive` has its relation's name, and no firings."""

    kind: str
    name: str
    position: Position
    seconds: float
    matches: int
    firings: int
    conditions: tuple[ConditionProfile, ...]

    @property
    def multiplies_at(self) -> ConditionProfile | None:
        """The condition that adds the most rows, if any passes on more than it gets."""
        growing = [each for each in self.conditions if each.rows_out > each.rows_in]
        return max(growing, key=lambda each: each.rows_out - each.rows_in, default=None)


class Profile(NamedTuple):
    """`seconds` also has what belongs to no statement, such as testing the goal and storing the given facts."""

    statements: tuple[StatementProfile, ...]
    seconds: float

    def __str__(self) -> str:
        return display.renderer.text(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)


def profile_of(profiler: Profiler, program: Program) -> Profile:
    derivations = [each for stratum in program.strata for each in stratum.derivations]
    written = {each.position: each for each in cast("list[Rule | Derivation]", [*program.rules, *derivations])}
    found = [_statement(each, profiler.accounts.get(at), program) for at, each in written.items()]
    seconds = sum(account.seconds for account in (profiler.rest, *profiler.accounts.values()))
    return Profile(tuple(sorted(found, key=lambda each: -each.seconds)), seconds)


def _statement(statement: Rule | Derivation, account: Account | None, program: Program) -> StatementProfile:
    kind, name = ("rule", statement.name) if isinstance(statement, Rule) else ("derive", statement.relation)
    if account is None:
        return StatementProfile(kind, name, statement.position, 0.0, 0, 0, ())
    values = statement.effects if isinstance(statement, Rule) else statement.arguments
    bodies = tuple(function.body for function in called(statement, program.functions))
    conditions: dict[object, ConditionProfile] = {}  # a field's default may stand in several places
    for condition, depth in (*_conditions(statement.conditions, 0), *_conditions((values, bodies), 1)):
        came, went = account.rows(condition)
        if came.number or not depth:
            text = as_written(program, condition)
            conditions.setdefault(came, ConditionProfile(text, condition.position, depth, came.number, went.number))
    counts = account.seconds, account.matches.number, account.firings
    return StatementProfile(kind, name, statement.position, *counts, tuple(conditions.values()))


def _conditions(root: Tree, depth: int) -> Iterator[tuple[nodes.Condition, int]]:
    """In written order. A pattern that is all of a `not` or an `exists` would only repeat that one's figures."""
    for part in children(root):
        is_condition = isinstance(part, _CONDITIONS)
        if is_condition:
            yield cast(nodes.Condition, part), depth
        if not (isinstance(part, nodes.Not | nodes.Exists) and _is_one_look_up(part.conditions)):
            yield from _conditions(part, depth + is_condition)


def _is_one_look_up(conditions: nodes.Conditions) -> bool:
    return len(conditions) == 1 and type(conditions[0]) is nodes.Pattern
