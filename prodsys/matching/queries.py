"""The matcher: makes the queries and the effects of one program over one database."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import repeat
from operator import add, itemgetter
from typing import TYPE_CHECKING

from prodsys.database.changes import Changes
from prodsys.database.tables import Database, Table
from prodsys.language import nodes
from prodsys.language.analysis import called, calls, reads
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.values import Row, Value
from prodsys.matching.context import ONCE, Origin, Query, named
from prodsys.matching.forms import converted_variables, places_by_column
from prodsys.matching.joins import Effects, QueryJoin

if TYPE_CHECKING:
    from prodsys.matching.machine.tallies import Profiler

# Called with a `Changes`, and a value for each given variable.
CompiledEffects = Callable[[Changes, Sequence[Value]], None]
_SUMMARIES_KEPT = 1024


class Matcher:
    expensive = 192
    patience = 32
    due = 150_000
    profiler: Profiler | None = None

    def __init__(self, program: Program, database: Database) -> None:
        self.program = program
        self.database = database
        if program.has_decimals:
            database.set_places(places_by_column(program))
        self.recursive = frozenset(name for each in program.strata if each.recursive for name in each.relations)
        self.evaluators: dict[tuple[str, ...], object] = {}
        self._summaries: dict[nodes.Aggregate | nodes.Exists, object] = {}

    def query(
        self,
        origin: Origin,
        given: Sequence[Expression | None] | Pattern,
        conditions: Conditions,
        results: Sequence[Expression],
        every_fact: bool = False,
        in_order: bool = False,
        tables: Mapping[str, Table] | None = None,
    ) -> Query:
        """For each input row that matches `given`, and each match of the conditions, a row of `results`."""
        if not conditions:
            plain = given.arguments if isinstance(given, Pattern) else given
            needs_plan = isinstance(given, Pattern) and (given.alias or converted_variables(self.program, given))
            if not needs_plan and (projection := _projection(plain, results)):
                return projection
        return QueryJoin(self, origin, given, conditions, results, "written" if in_order else "any", every_fact, tables)

    def value(self, origin: Origin, expression: Expression) -> Value:
        """The value of an expression without variables."""
        if isinstance(expression, Literal):
            return expression.value
        return next(self.query(origin, (), (), (expression,))(ONCE))[0]

    def effects(
        self, origin: Origin, given: Sequence[str], effects: nodes.Effects, in_order: bool = True
    ) -> CompiledEffects:
        """`in_order` makes a `forall` go through its matches in the contract's order. A planner has no use for that."""
        return Effects(self, origin, named(given), effects, in_order)

    def summary(self, origin: Origin, subquery: nodes.Aggregate | nodes.Exists) -> object:
        """All the plans that have a subquery share its summary."""
        from prodsys.matching.summaries.aggregates import summary_of

        if self.inputs(origin, subquery) is None:
            return None
        if subquery not in self._summaries:
            if len(self._summaries) == _SUMMARIES_KEPT:
                self._summaries.clear()
            self._summaries[subquery] = summary_of(self, origin, subquery)
        return self._summaries[subquery]

    def inputs(self, origin: Origin, subquery: nodes.Aggregate | nodes.Exists) -> list[str] | None:
        """The relations that a subquery reads; None if it can change while they and its variables do not."""
        relations, functions = reads(subquery, self.program.functions), self.program.functions
        bodies = tuple([function.body for function in called(subquery, functions)])
        is_written = None not in bodies and calls((subquery, bodies)).keys() <= functions.keys()
        return list(relations) if is_written and origin.guarded.isdisjoint(relations) else None

    def narrowing(
        self,
        origin: Origin,
        pattern: Pattern,
        keyed: tuple[int, ...],
        tests: Sequence[tuple[int, Condition]],
        inputs: tuple[str, ...],
    ) -> object:
        from prodsys.matching.summaries.narrowing import narrowing_of

        return narrowing_of(self, origin._replace(guarded=frozenset()), pattern, keyed, tests, inputs)


def _projection(given: Sequence[Expression | None], results: Sequence[Expression]) -> Query | None:
    """A query that only picks columns and adds literals needs no plan."""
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
