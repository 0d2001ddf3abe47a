"""Turns conditions into ground formulas, for a whole table of bindings at a time.

The result for a condition is a column: one literal of the circuit for each row of the table.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice, repeat
from typing import Protocol, assert_never

from prodsys.grounding.circuit import Circuit
from prodsys.grounding.effects import GroundEffect
from prodsys.grounding.reachability import GroundingMeter
from prodsys.grounding.relaxation import DeleteRelaxation, own_variables
from prodsys.grounding.task import FALSE, TRUE, Ungroundable
from prodsys.language import nodes
from prodsys.language.analysis import counterexample, reads, variables
from prodsys.language.nodes import COMPARISONS, Condition, Conditions, Expression, Pattern
from prodsys.language.transform import walk
from prodsys.language.values import Row, Value
from prodsys.matching.context import Origin, named
from prodsys.matching.queries import Matcher
from prodsys.tuples import NamedTuple

_BATCH, _MANY_MATCHES = 20_000, 400_000
Column = list[int]
# For each fluent relation, the literal of each fact that could be true.
Literals = dict[str, dict[Row, int]]


class Bindings(NamedTuple):
    variables: tuple[str, ...]
    rows: Sequence[Row]
    origin: Origin


class Numeric(Protocol):
    """What makes the atoms of a task that may have numbers."""

    def comparison(self, table: Bindings, test: nodes.OperatorChain) -> Column: ...

    def estimates(self, table: Bindings, cost: Expression) -> list[float]: ...

    def assignment(self, table: Bindings, effect: GroundEffect) -> Column: ...


class Formulas:
    by_cases: Callable[[Bindings, Expression], Column]  # for a test of what is computed from changing facts

    def __init__(self, matcher: Matcher, relaxation: DeleteRelaxation, circuit: Circuit, literals: Literals) -> None:
        self.matcher = matcher
        self.relaxation = relaxation
        self.circuit = circuit
        self.literals = literals
        self.arithmetic: Numeric | None = None

    def values(self, table: Bindings, expressions: Sequence[Expression]) -> Iterable[Row]:
        self.matcher.database.meter.spend(len(table.rows))
        return self.matcher.query(table.origin, named(table.variables), (), expressions)(table.rows)

    def extended(self, table: Bindings, conditions: Conditions) -> Bindings:
        """Each row with each way in which the conditions could hold. Its own columns stay first."""
        names = own_variables(conditions, table.variables)
        query = self.matcher.query(
            table.origin, named(table.variables), self.relaxation.relaxed(conditions), named(names)
        )
        rows, found, meter = query(table.rows), dict[Row, None](), self.matcher.database.meter
        while batch := list(islice(rows, _BATCH)):
            found.update(dict.fromkeys(batch))
            if isinstance(meter, GroundingMeter) and len(found) > _MANY_MATCHES:
                meter.matches = max(meter.matches, len(found))
        return Bindings(names, list(found), table.origin)

    def facts(self, table: Bindings, relation: str, arguments: Sequence[Expression], absent: int = FALSE) -> Column:
        row = tuple([each.value for each in arguments if type(each) is nodes.Literal])
        if len(row) == len(arguments):  # as all are in a domain that is written out ground
            self.matcher.database.meter.spend(len(table.rows))
            return [self.literals[relation].get(row, absent)] * len(table.rows)
        return list(map(self.literals[relation].get, self.values(table, arguments), repeat(absent)))

    def columns(self, table: Bindings, conditions: Conditions) -> list[Column]:
        """A column for each fluent condition. The rows must satisfy the relaxed conditions."""
        return [self._column(table, condition) for condition in conditions if self.relaxation.is_fluent(condition)]

    def conjunction(self, table: Bindings, conditions: Conditions) -> Column:
        columns = self.columns(table, conditions)
        if len(columns) > 1:
            return list(map(self.circuit.all_of, zip(*columns, strict=True)))
        return columns[0] if columns else [TRUE] * len(table.rows)

    def exists(self, table: Bindings, conditions: Conditions, outer: tuple[str, ...]) -> Column:
        if len(conditions) == 1 and self._is_one_fact(conditions[0], outer):
            return self._column(table, conditions[0])
        keys, matches = self._matches(table, conditions, outer)
        options: dict[Row, list[int]] = {}
        for row, literal in zip(matches.rows, self.conjunction(matches, conditions), strict=True):
            options.setdefault(row[: len(outer)], []).append(literal)
        formulas = {key: self.circuit.any_of(literals) for key, literals in options.items()}
        return list(map(formulas.get, keys, repeat(FALSE)))

    def weighted(self, table: Bindings, aggregate: nodes.Aggregate) -> tuple[list[Row], list[tuple[Row, Value, int]]]:
        """Each row's values for the aggregate's outer variables; and for each possible match, those values,
        its element, and the literal for whether it holds."""
        self.relaxation.require_static(aggregate.element, table.origin.position)
        keys, matches, literals = self.matches_of(table, aggregate)
        columns = matches.rows, self.values(matches, (aggregate.element,)), literals
        return keys, [
            (row[: len(aggregate.outer)], element, literal) for row, (element,), literal in zip(*columns, strict=True)
        ]

    def matches_of(self, table: Bindings, aggregate: nodes.Aggregate) -> tuple[list[Row], Bindings, Column]:
        """Each row's values for the outer variables; the possible matches, which start with such; their literals."""
        conditions = with_aliases(aggregate.conditions)
        keys, matches = self._matches(table, conditions, aggregate.outer)
        return keys, matches, self.conjunction(matches, conditions)

    def inlined(self, table: Bindings, call: nodes.Call) -> Bindings:
        """The bindings under which the body of a called function stands for the call."""
        self.relaxation.require_static(call.arguments, table.origin.position)
        parameters = self.matcher.program.functions[call.function].parameters
        return Bindings(parameters, list(self.values(table, call.arguments)), table.origin)

    def _is_one_fact(self, condition: Condition, outer: tuple[str, ...]) -> bool:
        if not isinstance(condition, Pattern) or condition.relation not in self.literals or condition.alias:
            return False
        plain = all(type(term) in (nodes.Variable, nodes.Literal, nodes.Constant) for term in condition.arguments)
        return plain and all(name in outer for name in variables(condition))

    def _matches(self, table: Bindings, conditions: Conditions, outer: tuple[str, ...]) -> tuple[list[Row], Bindings]:
        """Each row's values for `outer`, and the possible matches for each distinct one of those."""
        keys = list(self.values(table, named(outer)))
        return keys, self.extended(Bindings(outer, list(dict.fromkeys(keys)), table.origin), conditions)

    def _column(self, table: Bindings, condition: Condition) -> Column:
        match condition:
            case Pattern(relation, _, _, nodes.Variable() as alias):
                return [self.literals[relation][row] for (row,) in self.values(table, (alias,))]
            case Pattern(relation, arguments):
                given = [argument for argument in arguments if argument is not None]
                if len(given) == len(arguments):
                    return self.facts(table, relation, given)
                return self.exists(table, with_aliases((condition,)), tuple(variables(condition)))
            case nodes.Exists(inner, outer):
                return self.exists(table, inner, outer)
            case nodes.Not(inner, outer):
                return [literal ^ 1 for literal in self.exists(table, inner, outer)]
            case nodes.Forall(outer=outer):
                return [literal ^ 1 for literal in self.exists(table, counterexample(condition), outer)]
            case nodes.Or(branches, outer):
                options = [self.exists(table, b, tuple(n for n in variables(b) if n in outer)) for b in branches]
                return list(map(self.circuit.any_of, zip(*options, strict=True)))
            case nodes.Test(expression):
                return self._test(table, expression)
            case nodes.Bind() | nodes.Member():
                raise Ungroundable(f"the test at {condition.position} is computed from facts that change")
            case _:
                assert_never(condition)

    def _test(self, table: Bindings, test: Expression) -> Column:
        """Gates tell the relaxation exactly what a count needs, but a sum would take many, and a variable has none."""
        if self.arithmetic is None or not (isinstance(test, nodes.OperatorChain) and test.operators[0] in COMPARISONS):
            return self.by_cases(table, test)
        if not reads(test, {}).keys() <= self.matcher.program.relations.keys():
            return self.arithmetic.comparison(table, test)
        if all(node.function == "count" for node in walk(test) if isinstance(node, nodes.Aggregate)):
            with suppress(Ungroundable):
                return self.by_cases(table, test)
        with suppress(Ungroundable):
            return self.arithmetic.comparison(table, test)
        return self.by_cases(table, test)


def with_aliases(conditions: Conditions) -> Conditions:
    """Each pattern binds its fact, so that each fact makes a row of its own."""
    return tuple(
        each.replace(alias=each.alias or nodes.Variable(f"fact{number}")) if isinstance(each, Pattern) else each
        for number, each in enumerate(conditions)
    )
