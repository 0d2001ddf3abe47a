"""Fact views: convert between an engine's tables and the embedding program's facts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from prodsys.database.changes import Delta
from prodsys.database.rows import RowMaker, python_row
from prodsys.database.tables import Database, Table
from prodsys.database.types import unheld_decimal
from prodsys.errors import InputError
from prodsys.language.askables import is_hidden
from prodsys.language.nodes import Literal, Pattern
from prodsys.language.program import Program, Relation
from prodsys.language.values import Row, Value, to_python
from prodsys.rules.argument_checks import unexpected
from prodsys.rules.cycle.matches import Match
from prodsys.rules.facts import Fact, fact_class
from prodsys.rules.results import Activation
from prodsys.text import suggest


class FactView(NamedTuple):
    table: Table
    maker: RowMaker
    fact: Callable[[Row], Fact]
    is_derived: bool


def _fact_maker(relation: Relation) -> Callable[[Row], Fact]:
    made = fact_class(relation)
    if all(field.type in ("int", "float", "string") for field in relation.fields):
        return made
    return lambda row: made(python_row(row))


def key_value(maker: RowMaker, column: int, value: Value) -> Value:
    """To look up. A field that holds no decimals may hold a number that equals one."""
    try:
        return maker.value(column, value)
    except InputError as error:
        if (unheld := unheld_decimal(error)) is None:
            raise
        return unheld.value.plain()


class FactViews(dict[str, FactView]):
    """A view for each relation, made when first used."""

    def __init__(self, program: Program, database: Database) -> None:
        self.program = program
        self._database = database
        self._derived = set(program.derived())

    def __missing__(self, name: str) -> FactView:
        relation = self.program.relations.get(name)
        if relation is None:
            raise self.unknown(name)
        maker = RowMaker(relation, self.program.types)
        view = self[name] = FactView(self._database.table(name), maker, _fact_maker(relation), name in self._derived)
        return view

    def unknown(self, name: object) -> InputError:
        if isinstance(name, Fact):
            return InputError("expected a relation's name, not a fact", hint="write add(fact._relation, *fact)")
        if not isinstance(name, str):
            return unexpected("a relation's name", name, 'give the name, then the values: add("age", "Ada", 81)')
        if "(" in name:
            hint = "give only the name; change() and query() take text"
            return InputError(f"the program has no relation {name}", hint=hint)
        general = f"declare it with `relation {name}(...)`" if name.isidentifier() else "give only the name"
        return InputError(f"the program has no relation {name}", hint=suggest(name, self.program.relations, general))

    def changeable(self, name: str) -> FactView:
        if not isinstance(name, str):
            raise self.unknown(name)
        view = self[name]
        if view.is_derived:
            message = f"{name} is derived, so nothing else may assert or retract it"
            raise InputError(message, view.maker.relation.position, "change the facts that it is derived from")
        return view

    def row_of(self, fact: Fact) -> Row | None:
        """The row in which a fact is stored, if it is present."""
        if fact._relation not in self.program.relations:
            return None
        table, maker, *_ = self[fact._relation]
        try:
            row = maker.row(tuple(fact), None)
        except InputError:  # it comes from another program, or from `_replace`
            return None
        return row if row in table else None

    def holding(self, fact: Fact) -> tuple[FactView, Row]:
        """The view and the row of a fact that is present, and may be changed."""
        if not isinstance(fact, Fact):
            raise unexpected("a fact", fact, "take one from add() or facts()")
        view, row = self.changeable(fact._relation), self.row_of(fact)
        if row is None:
            hint = "a rule or a call may have changed it: look it up again with facts()"
            raise InputError(f"{fact} is not in the database", view.maker.relation.position, hint)
        return view, row

    def fact(self, name: str, row: Row) -> Fact:
        return self[name].fact(row)

    def facts_of(self, delta: Delta) -> tuple[Fact, ...]:
        return tuple([self[name].fact(row) for name, row in delta.facts() if not is_hidden(name)])

    def public(self, bindings: Mapping[str, Value], conditions: Iterable[object]) -> dict[str, Value]:
        """Bindings by name without the `?`, with a fact for each variable that `as` binds."""
        named = {c.alias.name: c.relation for c in conditions if isinstance(c, Pattern) and c.alias}
        return {
            name[1:]: self.fact(named[name], value) if name in named else to_python(value)
            for name, value in bindings.items()
        }

    def activation(self, match: Match) -> Activation:
        compiled, rule, symbols = match.rule, match.rule.rule, self._database.symbols
        assert isinstance(rule.priority, Literal)
        facts = tuple(self.fact(name, row) for name, row, _ in compiled.facts(match, symbols))
        bindings = self.public(compiled.bindings(match, symbols), rule.conditions)
        return Activation(rule.name, facts, bindings, rule.priority.value, rule.group, rule.position, rule.description)

    def base_facts(self) -> list[tuple[str, Row]]:
        """All but the derived facts, oldest first."""
        tables = [self._database.table(name) for name in self.program.relations if name not in self._derived]
        aged = sorted((age, table.name, row) for table in tables for row, age in table.ages().items())
        return [(name, row) for _, name, row in aged]
