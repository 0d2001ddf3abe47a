"""Queries: compiled conditions that turn rows of given values into rows of results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import repeat
from operator import add, itemgetter
from typing import NamedTuple

from prodsys.database.tables import Database
from prodsys.errors import Position
from prodsys.language.nodes import Conditions, Expression, Literal, NumberForm, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.values import Row, Value
from prodsys.matching.codegen.builder import Code
from prodsys.matching.codegen.ordered_conditions import OrderedWriter
from prodsys.matching.forms import converted_variables

# Lazy: the database must not change until the results are used up or dropped.
Query = Callable[[Iterable[Row]], Iterator[Row]]
ONCE: tuple[Row, ...] = ((),)  # the input of a query that is given nothing


class Origin(NamedTuple):
    """The statement that a query comes from, for its error messages."""

    owner: str
    position: Position


def named(names: Iterable[str]) -> tuple[Variable, ...]:
    """Variables that keep a value in the form in which it comes."""
    return tuple([Variable(name, NumberForm.COMPUTED) for name in names])


def query_code(
    program: Program,
    origin: Origin,
    given: Sequence[Expression | None] | Pattern,
    conditions: Conditions,
    results: Sequence[Expression],
    database: Database | None = None,
    every_fact: bool = False,
    in_order: bool = False,
) -> Code:
    """For each input row that matches `given`, and each match of the conditions, a row of `results`."""
    writer = OrderedWriter(program, origin.owner, database)
    seed = given if isinstance(given, Pattern) else Pattern("", tuple(given), origin.position)
    names: dict[str, str] = {}
    body = writer.module.body(["rows"])
    writer.unpack(seed, "rows", body, names)
    if seed is not given:
        writer.take_given(conditions, body, names)
    body = (
        writer.match_in_order(conditions, body, names)
        if in_order
        else writer.match(conditions, body, names, every_fact)
    )
    body.write(f"yield {writer.computed(writer.row(results, names), tuple(results), origin.position, body, names)}")
    return writer.finish(body)


class Matcher:
    """Makes the queries of one program over one database."""

    def __init__(self, program: Program, database: Database) -> None:
        self.program = program
        self.database = database

    def query(
        self,
        origin: Origin,
        given: Sequence[Expression | None] | Pattern,
        conditions: Conditions,
        results: Sequence[Expression],
        every_fact: bool = False,
        in_order: bool = False,
    ) -> Query:
        if not conditions:
            plain = given.arguments if isinstance(given, Pattern) else given
            needs_code = isinstance(given, Pattern) and (given.alias or converted_variables(self.program, given))
            if not needs_code and (projection := _projection(plain, results)):
                return projection
        code = query_code(self.program, origin, given, conditions, results, self.database, every_fact, in_order)
        query: Query = code.bind(self.database)
        return query

    def value(self, origin: Origin, expression: Expression) -> Value:
        """The value of an expression without variables."""
        return next(self.query(origin, (), (), (expression,))(ONCE))[0]


def _projection(given: Sequence[Expression | None], results: Sequence[Expression]) -> Query | None:
    """A query that only picks columns and adds literals needs no code of its own."""
    columns = {}
    for column, term in enumerate(given):
        if type(term) is Variable and term.name not in columns:
            columns[term.name] = column
        elif term is not None:
            return None
    picked: list[int] = []
    literals: Row = ()
    for term in results:
        if type(term) is Variable:
            picked.append(columns[term.name])
        elif type(term) is Literal:
            picked.append(len(given) + len(literals))
            literals += (term.value,)
        else:
            return None
    start = picked[0] if picked else 0
    is_run = picked == list(range(start, start + len(picked)))
    pick = itemgetter(slice(start, start + len(picked))) if is_run else itemgetter(*picked)
    if literals:
        return lambda rows: map(pick, map(add, rows, repeat(literals)))
    return lambda rows: map(pick, rows)
