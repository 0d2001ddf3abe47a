"""Compiles expressions, and conditions whose variables are all bound."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, assert_never

from prodsys.database.tables import Table
from prodsys.database.types import exact_classes, field_checker, value_reader
from prodsys.language import nodes
from prodsys.language.analysis import counterexample
from prodsys.language.nodes import DecimalForm, Form, NumberForm
from prodsys.language.values import MAX_RANGE, untyped_form, written_fact
from prodsys.matching import runtime
from prodsys.matching.compiler.scopes import Scope, Slot, Statement, scope_of
from prodsys.matching.forms import as_key, key_form, may_be_decimal, may_differ, member_form, source_form
from prodsys.matching.machine.expressions import (
    Among,
    Apply,
    Arithmetic,
    Between,
    Call,
    Comparison,
    Conditional,
    Constant,
    Expression,
    Fact,
    Function,
    Key,
    Logical,
    Negation,
    OnNumbers,
    Register,
    Supplied,
    Truth,
)
from prodsys.matching.machine.forms import Coercion, InDecimalForm, InForm

if TYPE_CHECKING:
    from prodsys.matching.context import Context, Origin

_FEW_ITEMS = 8
_COPYING = ("lower", "upper", "str")  # their work grows with the size of their result
_SIGNS = {"-": lambda value: -value + 0, "+": lambda value: +value + 0}  # so that -0.0 is 0.0


def is_test(node: nodes.Expression) -> bool:
    """Whether its value can only be `true` or `false`."""
    if type(node) is nodes.OperatorChain:
        return node.operators[0] in nodes.COMPARISONS
    return type(node) is nodes.Exists or (type(node) is nodes.Unary and node.operator == "not")


class ExpressionCompiler(Statement):
    def __init__(self, context: Context, origin: Origin, tables: Mapping[str, Table] | None = None) -> None:
        Statement.__init__(self, context, origin, tables)
        self._functions: dict[str, Function] = {}
        self._unwritten: list[tuple[Function, nodes.Expression, Scope]] = []

    def holds(self, subquery: nodes.Exists | nodes.Not, scope: Scope) -> Expression:
        """Whether its conditions have a match."""
        raise NotImplementedError

    def aggregate(self, node: nodes.Aggregate, scope: Scope) -> Expression:
        raise NotImplementedError

    def finish(self) -> int:
        """The size of a frame. Functions are compiled only now, one after another, or they would nest the stack."""
        while self._unwritten:
            function, body, scope = self._unwritten[0]
            function.body = self.expression(body, scope)
            del self._unwritten[0]  # only now, in case of an interruption
        return self.size

    def variable(self, slot: Slot) -> Expression:
        if slot.width < 0:
            return Register(self.database, slot.register)
        return Fact(self.database, slot.register, slot.width)

    def variables(self, slots: list[Slot]) -> list[Expression]:
        return [self.variable(slot) for slot in slots]

    def cell(self, slot: Slot, column: int) -> Expression:
        if slot.width < 0:  # it came as one value
            return Apply(self.database, operator.itemgetter(column), [self.variable(slot)])
        return Register(self.database, slot.register + 2 + column)

    def expressions(self, parts: tuple[nodes.Expression, ...], scope: Scope) -> list[Expression]:
        return [self.expression(part, scope) for part in parts]

    def expression(self, node: nodes.Expression, scope: Scope) -> Expression:
        database = self.database
        if isinstance(node, nodes.Variable):
            return self.variable(scope.slots[node.name])
        if isinstance(node, nodes.Literal):
            return Constant(database, node.value)
        if isinstance(node, nodes.OperatorChain):
            signs, operands = node.operators, self.expressions(node.operands, scope)
            if signs[0] in nodes.COMPARISONS:
                return Comparison(database, signs, operands)
            if signs[0] in ("and", "or"):
                return Logical(database, signs[0] == "or", operands)
            return Arithmetic(database, signs, operands)
        if isinstance(node, nodes.Coercion):
            return self._coercion(node, scope)
        if isinstance(node, nodes.Constant):
            return Constant(database, self.program.constants[node.name])
        if isinstance(node, nodes.FieldOf):
            if node.column is None:
                return Apply(database, partial(written_fact, node.relation), [self.expression(node.fact, scope)])
            return self.cell(scope.slots[node.fact.name], node.column)
        if isinstance(node, nodes.Unary):
            operand = self.expression(node.operand, scope)
            if node.operator == "not":
                return Negation(database, operand)
            if node.operator == "-":
                return OnNumbers(database, "-", _SIGNS["-"], [operand])
            return Apply(database, _SIGNS[node.operator], [operand])
        if isinstance(node, nodes.Call):
            return self._call(node, self.expressions(node.arguments, scope))
        if isinstance(node, nodes.Conditional):
            chosen, otherwise = self.expression(node.chosen, scope), self.expression(node.otherwise, scope)
            return Conditional(database, self.holds(node.test, scope), chosen, otherwise)
        if isinstance(node, nodes.Exists):
            return self.holds(node, scope)
        if isinstance(node, nodes.Aggregate):
            return self.aggregate(node, scope)
        if isinstance(node, nodes.Format):
            pieces: list[Expression] = [
                Apply(database, runtime.formatted, self.expressions(piece, scope)) for piece in node.pieces
            ]
            return Apply(database, runtime.joined, [Apply(database, None, pieces), Constant(database, database.meter)])
        if isinstance(node, nodes.Decision):
            raise AssertionError("decision variables have no value outside a constraint model")
        assert_never(node)

    def in_form(self, value: Expression, source: Form, target: Form) -> Expression:
        if not may_differ(source, target):
            return value
        if isinstance(target, str):
            return Apply(self.database, member_form(self.program.types.get(target, {})), [value])
        if isinstance(target, DecimalForm):
            return InDecimalForm(self.database, value, target.places)
        return InForm(self.database, value, target is NumberForm.FLOAT)

    def key(self, relation: str, column: int, node: nodes.Expression, scope: Scope) -> Expression:
        """A value to look up in a column."""
        form = key_form(self.program, relation, column, node)
        if form is None:
            return self.expression(node, scope)
        if type(node) is nodes.Literal or type(node) is nodes.Constant:
            return Constant(self.database, as_key(self.program, relation, column, self.program.known_value(node)))
        return self.in_form(self.expression(node, scope), NumberForm.COMPUTED, form)

    def _untyped(self, node: nodes.Expression, scope: Scope) -> Expression:
        if type(node) is nodes.Constant:
            return Constant(self.database, untyped_form(self.program.constants[node.name]))
        value = self.expression(node, scope)
        return InForm(self.database, value, False) if may_be_decimal(source_form(node)) else value

    def test(self, condition: nodes.Condition, scope: Scope) -> Expression:
        """Of any condition but a pattern."""
        database = self.database
        if isinstance(condition, nodes.Test):
            value = self.expression(condition.expression, scope)
            return value if is_test(condition.expression) else Truth(database, value)
        if isinstance(condition, nodes.Not):
            return Negation(database, self.holds(condition, scope))
        if isinstance(condition, nodes.Exists):
            return self.holds(condition, scope)
        if isinstance(condition, nodes.Forall):
            refuted = nodes.Exists(counterexample(condition), condition.outer, condition.position)
            return Negation(database, self.holds(refuted, scope))
        if isinstance(condition, nodes.Or):
            branches = [nodes.Exists(branch, condition.outer, condition.position) for branch in condition.branches]
            return Logical(database, True, [self.holds(branch, scope) for branch in branches])
        if isinstance(condition, nodes.Bind):
            return Comparison(database, ("==",), self.expressions((condition.variable, condition.value), scope))
        if isinstance(condition, nodes.Member):
            element, collection = self.expression(condition.element, scope), condition.collection
            if isinstance(collection, nodes.Range):
                low, high = self.expression(collection.low, scope), self.expression(collection.high, scope)
                return Between(database, element, low, high, condition.dense)
            if isinstance(collection, nodes.ListOf) and len(collection.items) <= _FEW_ITEMS and element.source() >= 0:
                members = Key(database, [self._untyped(item, scope) for item in collection.items])
                return Among(database, element.source(), members, self.registers(members.size))
            return Apply(database, operator.contains, [self.members(collection, scope), element])
        if isinstance(condition, nodes.Pattern):
            raise AssertionError("a pattern is a step")
        assert_never(condition)

    def members(self, collection: nodes.ValueSet | nodes.Call, scope: Scope) -> Expression:
        """Its value is a collection of Python's, with each member once. An engine may give a call that makes one."""
        if isinstance(collection, nodes.TypeSet):
            return Constant(self.database, self.program.types[collection.name])
        if isinstance(collection, nodes.Range):
            low, high = self.program.known_value(collection.low), self.program.known_value(collection.high)
            if type(low) is int and type(high) is int and high - low < MAX_RANGE:
                return Constant(self.database, runtime.span(low, high))
            return Apply(self.database, runtime.span, self.expressions((collection.low, collection.high), scope))
        if isinstance(collection, nodes.Call):
            return self.expression(collection, scope)
        literals = [item.value for item in collection.items if isinstance(item, nodes.Literal)]
        if len(literals) == len(collection.items):
            return Constant(self.database, dict.fromkeys(literals))
        return Apply(
            self.database, dict.fromkeys, [Apply(self.database, None, self.expressions(collection.items, scope))]
        )

    def _coercion(self, node: nodes.Coercion, scope: Scope) -> Expression:
        relation, value = self.program.relations[node.relation], self.expression(node.value, scope)
        field = relation.fields[node.column]
        exact = exact_classes(field)
        if type(node.value) is nodes.Literal and type(node.value.value) in exact:
            return value
        make_check = partial(field_checker, relation, node.column, self.program.types)
        return Coercion(
            self.database, value, make_check, exact, self.program.types[field.type] if field.has_members else ()
        )

    def _call(self, node: nodes.Call, arguments: list[Expression]) -> Expression:
        database, name = self.database, node.function
        if node.builtin and name in ("abs", "min", "max"):
            return OnNumbers(database, name, runtime.BUILTINS[name], arguments)
        if name == nodes.FORMED and len(arguments) == 2 and isinstance(node.arguments[1], nodes.Literal):
            return InDecimalForm(database, arguments[0], node.arguments[1].value)
        if node.builtin:
            call = Apply(database, runtime.BUILTINS[name], arguments)
            if name in _COPYING:
                return Apply(database, runtime.checked, [call, Constant(database, database.meter)])
            return call
        written = self.program.functions.get(name)
        if written is None:  # one that an engine gives its own conditions
            return Apply(database, database.functions[name], arguments)
        if written.body is None:
            return Supplied(database, name, arguments, value_reader(self.program))
        function = self._functions.get(name)
        if function is None:
            function = Function()
            scope = scope_of(self, (), [], written.parameters)
            function.parameters = scope.first
            self._unwritten.append((function, written.body, scope))
            self._functions[name] = function
        return Call(database, function, arguments, self.registers(len(arguments)))
