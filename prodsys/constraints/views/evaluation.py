"""Evaluates parts of a program's constraints where the decision variables have a solution's values."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeAlias

from prodsys.constraints.results import Setting, Solution
from prodsys.constraints.rounding import plain
from prodsys.constraints.solution_check import Checker
from prodsys.database.rows import plain_row
from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import binds, called
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, Expression
from prodsys.language.program import ConditionStatement
from prodsys.language.transform import Tree, walk
from prodsys.language.values import Row, Value
from prodsys.limits import Budget
from prodsys.matching.context import Query
from prodsys.matching.datalog.views import DerivedRelations
from prodsys.matching.queries import Matcher

Bindings: TypeAlias = Mapping[str, Value]


class Evaluation:
    def __init__(self, setting: Setting, budget: Budget) -> None:
        self.program = setting.instance.program
        self.database = setting.instance._replace(budget=budget).database()
        matcher = Matcher(self.program, self.database)
        DerivedRelations(matcher)
        self._checker = Checker(matcher, setting.model, False)
        self._queries: dict[object, tuple[object, list[str], Query]] = {}
        self._mentions: dict[tuple[int, object], tuple[Tree, bool]] = {}

    def take(self, solution: Solution) -> None:
        self._checker.assign(plain_row(tuple(solution.values())))

    def matches(
        self, conditions: Conditions, given: Bindings, expressions: Sequence[Expression], at: Position
    ) -> Iterator[tuple[Bindings, Row]]:
        """Each match, with the expressions' values. A query is known by its nodes' identities, which is quick."""
        key = id(conditions), *map(id, expressions), *given
        if key not in self._queries:
            names = [*given, *(name for name in binds(conditions) if name.startswith("?") and name not in given)]
            own = [nodes.Variable(f"value {place}", nodes.NumberForm.DEFINITION) for place in range(len(expressions))]
            named = (nodes.Bind(variable, each, at) for variable, each in zip(own, expressions, strict=True))
            query = self._checker.query((*conditions, *named), list(given), [*names, *(each.name for each in own)], at)
            self._queries[key] = (conditions, expressions), names, query
        _, names, query = self._queries[key]
        for row in list(query((tuple(given.values()),))):
            self.database.meter.spend(100)
            yield dict(zip(names, row, strict=False)), tuple(map(plain, row[len(names) :]))

    def mentions(self, node: Tree, is_wanted: Callable[[object], bool]) -> bool:
        """In the node, or in a function that it calls."""
        if (key := (id(node), is_wanted)) not in self._mentions:
            bodies = tuple(function.body for function in called(node, self.program.functions))
            self._mentions[key] = node, any(map(is_wanted, walk((node, bodies))))
        return self._mentions[key][1]

    def required(
        self, statements: Sequence[ConditionStatement], is_wanted: Callable[[object], bool]
    ) -> Iterator[tuple[Node, Bindings, Position]]:
        """Each case of each such node that simply has to hold."""

        def within(node: Node, bindings: Bindings, at: Position) -> Iterator[tuple[Node, Bindings, Position]]:
            if is_wanted(node):
                yield node, bindings, at
            elif self.mentions(node, is_wanted):
                for part, inner in self._conjuncts(node, bindings, at):
                    yield from within(part, inner, getattr(part, "position", at))

        for statement in statements:
            yield from within(statement, {}, statement.position)

    def _conjuncts(self, node: Node, bindings: Bindings, at: Position) -> Iterator[tuple[Node, Bindings]]:
        match node:
            case nodes.Forall(left, right, outer):
                for case, _ in self.matches(left, {name: bindings[name] for name in outer}, (), at):
                    yield from self._of_first_match(right, case, at)
            case nodes.Exists(conditions, outer):
                yield from self._of_first_match(conditions, {name: bindings[name] for name in outer}, at)
            case ConditionStatement(conditions):
                yield from self._of_first_match(conditions, {}, at)
            case nodes.Test(expression):
                yield expression, bindings
            case nodes.OperatorChain(("and", *_), operands):
                yield from ((operand, bindings) for operand in operands)
            case nodes.Call(name, arguments, False) if body := self.program.functions[name].body:
                for _, values in self.matches((), bindings, arguments, at):
                    yield body, dict(zip(self.program.functions[name].parameters, values, strict=True))

    def _of_first_match(self, conditions: Conditions, given: Bindings, at: Position) -> Iterator[tuple[Node, Bindings]]:
        if not binds(conditions).keys() <= given.keys():
            given = next(self.matches(conditions, given, (), at))[0]
        return ((condition, given) for condition in conditions)
