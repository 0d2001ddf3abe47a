"""Rewrites constraints into conditions that the matcher can run on a solution.

A decision variable becomes a call that looks its value up. So does an operation on one, where the matcher's own could
differ from `semantics`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeAlias

from prodsys.constraints import semantics
from prodsys.constraints.flatten.conditions import REIFIED, SYMBOLIC, Splitter, is_arithmetic
from prodsys.constraints.flatten.terms import Symbolic
from prodsys.constraints.semantics import Places, as_number, as_numbers, equal
from prodsys.language import nodes
from prodsys.language.analysis import binds, counterexample
from prodsys.language.nodes import Condition, Conditions, Expression
from prodsys.language.transform import map_children
from prodsys.language.values import Value
from prodsys.matching import runtime
from prodsys.matching.compiler.expressions import is_test
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime_errors import supplied_value

Kinds: TypeAlias = Mapping[str, Symbolic | None]  # of the variables in sight; None for one that is not symbolic
_PARTIAL_OPERATORS = frozenset(("/", "//", "%", "**"))
_SIGNS: dict[str, Callable[..., Value]] = {"-": operator.neg, "+": operator.pos}


class Substitution:
    """What it gives is for its own `matcher`. `values` has each declaration's, by index."""

    def __init__(
        self, matcher: Matcher, splitter: Splitter, values: Mapping[str, Mapping[Value, Value]], has_fractions: bool
    ) -> None:
        self._database, self._program, self._splitter = matcher.database, matcher.program, splitter
        self._values, self._has_fractions = values, has_fractions
        self._functions = dict(matcher.program.functions)
        self._unwritten: list[tuple[str, Expression, Kinds]] = []
        self.matcher = Matcher(matcher.program.replace(functions=self._functions), matcher.database)

    def conditions(self, conditions: Conditions, kinds: Kinds) -> Conditions:
        rewritten = self._conditions(conditions, kinds)[0]
        self._write_functions()
        return rewritten

    def expression(self, node: Expression, kinds: Kinds) -> Expression:
        rewritten = self._expression(node, kinds)
        self._write_functions()
        return rewritten

    def _write_functions(self) -> None:
        """One after another, or they would nest the stack."""
        while self._unwritten:
            name, body, kinds = self._unwritten.pop()
            self._functions[name] = self._functions[name].replace(body=self._operand(body, kinds))

    def _call(self, function: Callable[..., Value], *arguments: Expression) -> nodes.Call:
        name = f"check {len(self._database.functions)}"
        self._database.functions[name] = function
        return nodes.Call(name, arguments, False)

    def _conditions(self, conditions: Conditions, outer: Kinds) -> tuple[Conditions, Kinds]:
        kinds = dict.fromkeys(binds(conditions)) | dict(outer)
        definitions = self._splitter.definitions(conditions, outer.keys(), {name for name in outer if outer[name]})
        for each in definitions:
            kinds[each.variable.name] = REIFIED if self._splitter.defines_reified(each, kinds) else SYMBOLIC
        rewritten: list[Condition] = []
        for condition in conditions:
            if isinstance(condition, nodes.Bind) and any(condition is each for each in definitions):
                rewritten.append(condition.replace(value=self._expression(condition.value, kinds)))
            elif not self._splitter.is_symbolic(condition, kinds):
                rewritten.append(condition)
            elif isinstance(condition, nodes.Pattern):
                rewritten += self._pattern(condition, kinds)
            else:
                rewritten.append(self._condition(condition, kinds))
        return tuple(rewritten), kinds

    def _within(self, conditions: Conditions, outer: Iterable[str], kinds: Kinds) -> tuple[Conditions, Kinds]:
        return self._conditions(conditions, {name: kinds[name] for name in outer})

    def _condition(self, condition: Condition, kinds: Kinds) -> Condition:
        match condition:
            case nodes.Not(inner, outer) | nodes.Exists(inner, outer):
                return condition.replace(conditions=self._within(inner, outer, kinds)[0])
            case nodes.Forall(outer=outer):
                return nodes.Not(self._within(counterexample(condition), outer, kinds)[0], outer, condition.position)
            case nodes.Or(branches, outer):
                return condition.replace(branches=tuple(self._within(each, outer, kinds)[0] for each in branches))
            case nodes.Bind(variable, value):
                test = self._call(equal, self._operand(variable, kinds), self._operand(value, kinds))
            case nodes.Member():
                test = self._membership(condition, kinds)
            case _:
                assert isinstance(condition, nodes.Test)
                return condition.replace(expression=self._expression(condition.expression, kinds))
        return nodes.Test(test, condition.position)

    def _membership(self, member: nodes.Member, kinds: Kinds) -> nodes.Call:
        element, collection = member.element, member.collection
        items = collection.items if isinstance(collection, nodes.ListOf) else ()
        has_reified = self._splitter.has_reified((element, *items), kinds)
        parts = [self._counted(self._operand(each, kinds), has_reified) for each in (element, *items)]
        if isinstance(collection, nodes.Range):
            ends = self._operand(collection.low, kinds), self._operand(collection.high, kinds)
            return self._call(semantics.in_interval, *parts, *ends)
        if isinstance(collection, nodes.ListOf):
            return self._call(lambda value, *members: any(equal(value, each) for each in members), *parts)
        known = map(self._splitter.read, self._program.types[collection.name])
        places = Places(map(as_number, known) if has_reified else known)
        return self._call(lambda value: bool(places.all_of(value)), *parts)

    def _pattern(self, pattern: nodes.Pattern, kinds: Kinds) -> list[Condition]:
        """A symbolic argument is compared as the model's numbers are, and so may equal several values of its column."""
        found: list[Condition] = []
        arguments = list(pattern.arguments)
        for column, term in enumerate(arguments):
            if term is not None and self._splitter.is_symbolic(term, kinds):
                is_number = self._splitter.is_number_key(term, pattern.relation, column, kinds)
                key = self._counted(self._expression(term, kinds), is_number)
                equals = self._call(self._equals_in(pattern.relation, column), key)
                arguments[column] = stand_in = nodes.Variable(equals.function)
                found.append(nodes.Member(stand_in, equals, pattern.position))  # type: ignore[arg-type]
        return [*found, pattern.replace(arguments=tuple(arguments))]

    def _equals_in(self, relation: str, column: int) -> Callable[[Value], list[Value]]:
        by_reading: dict[Value, list[Value]] = {}
        for value in dict.fromkeys(row[column] for row in self._database.table(relation)):
            by_reading.setdefault(self._splitter.read(value), []).append(value)
        places, groups = Places(by_reading), list(by_reading.values())
        return lambda key: [value for place in places.all_of(key) for value in groups[place]]

    def _counted(self, node: Expression, is_number: bool) -> Expression:
        return self._call(as_number, node) if is_number else node

    def _operands(self, operands: Iterable[Expression], kinds: Kinds) -> tuple[Expression, ...]:
        return tuple([self._operand(each, kinds) for each in operands])

    def _operand(self, node: Expression, kinds: Kinds) -> Expression:
        """One that meets a decision variable. If it has none itself, it is still worked out exactly."""
        if not self._has_fractions or self._splitter.is_symbolic(node, kinds):
            return self._expression(node, kinds)
        if isinstance(node, nodes.Literal):
            return nodes.Literal(self._splitter.read(node.value))
        if not is_arithmetic(node):
            return self._call(self._splitter.read, node)
        if isinstance(node, nodes.Unary):
            return self._call(_SIGNS[node.operator], self._operand(node.operand, kinds))
        assert isinstance(node, nodes.OperatorChain)
        return self._call(partial(semantics.chain, node.operators), *self._operands(node.operands, kinds))

    def _expression(self, node: Expression, kinds: Kinds) -> Expression:
        if not self._splitter.is_symbolic(node, kinds):
            return node
        match node:
            case nodes.Decision(name, indexes):
                values = self._values[name]
                parts = [
                    self._counted(self._operand(each, kinds), self._splitter.is_number_index(node, dimension, kinds))
                    for dimension, each in enumerate(indexes)
                ]
                return self._call(values.__getitem__ if len(parts) == 1 else lambda *index: values[index], *parts)
            case nodes.OperatorChain():
                return self._chain(node, kinds)
            case nodes.Unary("-" | "+" as sign, operand):
                return self._call(_SIGNS[sign], self._expression(operand, kinds))
            case nodes.Call():
                return self._function(node, kinds)
            case nodes.Exists(inner, outer):
                return node.replace(conditions=self._within(inner, outer, kinds)[0])
            case nodes.Conditional(test, chosen, otherwise):
                chosen, otherwise = self._operands((chosen, otherwise), kinds)
                return node.replace(test=self._expression(test, kinds), chosen=chosen, otherwise=otherwise)
            case nodes.Aggregate():
                return self._aggregate(node, kinds)
            case nodes.Format(pieces):
                texts = (
                    self._call(semantics.formatted, self._operand(v, kinds), self._expression(f, kinds))
                    for v, f in pieces
                )
                return self._call(lambda *each: runtime.joined(each), *texts)
        return map_children(node, lambda part: self._expression(part, kinds))  # type: ignore[arg-type]

    def _chain(self, node: nodes.OperatorChain, kinds: Kinds) -> Expression:
        signs, operands = node.operators, self._operands(node.operands, kinds)
        if is_test(node):
            has_reified = self._splitter.has_reified(node.operands, kinds)
            operands = tuple(self._counted(each, has_reified) for each in operands)
        is_own = self._has_fractions or (len(signs) > 1 if is_test(node) else not _PARTIAL_OPERATORS.isdisjoint(signs))
        if is_own and signs[0] not in ("and", "or"):  # a chain of comparisons needs all its operands to have values
            return self._call(partial(semantics.chain, signs), *operands)
        return node.replace(operands=operands)

    def _function(self, call: nodes.Call, kinds: Kinds) -> Expression:
        name, written = call.function, None if call.builtin else self._program.functions[call.function]
        if written and written.body:
            inner = {p: self._splitter.kind(a, kinds) for p, a in zip(written.parameters, call.arguments, strict=True)}
            name += "".join(" fixed" if kind is None else f" open {kind.is_reified}" for kind in inner.values()) + " "
            if name not in self._functions:
                self._functions[name] = written.replace(name=name)
                self._unwritten.append((name, written.body, inner))
            return nodes.Call(name, tuple(self._expression(each, kinds) for each in call.arguments), False)
        arguments = self._operands(call.arguments, kinds)
        if call.builtin and name == "all_different" and self._splitter.has_reified(call.arguments, kinds):
            return self._call(lambda *values: semantics.aggregate(name, as_numbers(*values)), *arguments)
        if self._has_fractions or name in ("min", "max"):
            function = runtime.BUILTINS[name] if call.builtin else supplied_value(self._database, name)
            exactly = partial(semantics.call, has_decimals=self._program.has_decimals)
            return self._call(partial(exactly, name if call.builtin else "", function), *arguments)
        return call.replace(arguments=arguments)

    def _aggregate(self, node: nodes.Aggregate, kinds: Kinds) -> Expression:
        conditions, inner = self._within(node.conditions, node.outer, kinds)
        if node.function in nodes.GLOBAL_CONSTRAINTS:
            assert isinstance(node.element, nodes.Call)
            parts = node.element.replace(arguments=self._operands(node.element.arguments, inner))
            members = nodes.Aggregate("list", parts, conditions, node.outer)
            capacity = self._operands(filter(None, [node.separator]), kinds)
            return self._call(partial(semantics.global_constraint, node.function), members, *capacity)
        element, separator = (
            self._operand(node.element, inner),
            node.separator and self._expression(node.separator, kinds),
        )
        if not (self._has_fractions or node.function in ("min", "max", "the")):
            return node.replace(conditions=conditions, element=element, separator=separator)
        values = nodes.Aggregate("list", element, conditions, node.outer)
        return self._call(partial(semantics.aggregate, node.function), values, *filter(None, [separator]))
