"""Warns where a float that arithmetic has computed meets a decimal.

A float stands for its shortest spelling. That of a written one is what was meant, but `1 - 0.07` is 0.9299999999999999.
"""

from __future__ import annotations

import operator
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, TypeAlias

from prodsys.errors import Diagnostic, Position
from prodsys.language import nodes
from prodsys.language.decimals import Decimal, decimal_of
from prodsys.language.forms import binder_order
from prodsys.language.node_base import Node
from prodsys.language.printing import Printer
from prodsys.language.program import Derivation
from prodsys.language.resolve.draft import Draft, Load
from prodsys.language.transform import children
from prodsys.language.values import Value

_MAX_DEPTH = 120  # of expressions and calls together; what is deeper is not looked at
_FOLDED = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
_SIGNS = (*_FOLDED, "//", "%", "**")


class _Number(NamedTuple):
    """What is known of a value. One that is of no kind is taken for an integer."""

    kind: str = ""  # "decimal", "float", or "inexact" for a float that may not be spelt as the exact result is
    value: Value = None  # if the text settles it
    origin: Any = None  # the arithmetic that made it inexact
    cause: int = 0  # the operand of that which had better be a decimal


_OTHER, _DECIMAL, _FLOAT = _Number(), _Number("decimal"), _Number("float")
Known: TypeAlias = dict[str, _Number]


def inexact_floats(draft: Draft) -> list[Diagnostic]:
    """Of a draft whose forms are assigned."""
    finder = _Finder(draft)
    finder.search()
    if finder.stored:  # a statement may read what a later one stores
        finder.search()
    printer = Printer(draft.program.replace(constants={name: name for name in draft.constants}))
    found = [_warning(printer, each) for each in finder.met.values() if each.origin.span is not None]
    return sorted(found, key=lambda each: (each.position.file, each.position.offset) if each.position else ("", 0))


def _warning(printer: Printer, number: _Number) -> Diagnostic:
    origin, last = number.origin, ""
    if type(origin) is nodes.Aggregate:
        exact = origin.replace(element=nodes.Call("decimal", (origin.element,), True))
    else:
        operands = list(origin.operands)
        operands[number.cause] = nodes.Call("decimal", (operands[number.cause],), True)
        exact = origin.replace(operands=tuple(operands))
        last = ", and divide last, as a quotient has 28 digits" if "/" in origin.operators else ""
    message = f"{printer.expression(origin)} is computed with floats, so it may be slightly off when it meets a decimal"
    hint = f"write {printer.expression(exact)}{last}"
    return Diagnostic(message, Position(origin.span.source, origin.span.start), hint, "warning")


class _Finder:
    def __init__(self, draft: Draft) -> None:
        self.met: dict[int, _Number] = {}  # by the identity of the origin
        self.stored: dict[tuple[str, int], _Number] = {}  # the inexact floats in fields without a type
        self._draft, self._program = draft, draft.program
        self._results: dict[tuple[object, ...], _Number] = {}  # of constants and calls
        self._depth = 0

    def search(self) -> None:
        draft = self._draft
        self._results.clear()
        for name in draft.constants:
            self._constant(name)
        for statement in (*draft.initial, *self._program.statements()):
            if not isinstance(statement, Load):
                self._visit(statement, {})

    def _visit(self, node: Any, known: Known) -> _Number:
        if type(node) is nodes.Literal:
            return _written(node.value)
        if type(node) is nodes.Variable:
            return _DECIMAL if type(node.form) is nodes.DecimalForm else known.get(node.name, _OTHER)
        if self._depth > _MAX_DEPTH:
            return _OTHER
        self._depth += 1
        result = self._compound(node, known)
        self._depth -= 1
        return result

    def _compound(self, node: Any, known: Known) -> _Number:
        kind = type(node)
        if kind is nodes.OperatorChain:
            return self._chain(node, [self._visit(each, known) for each in node.operands])
        if kind is nodes.Constant:
            return self._constant(node.name)
        if kind is nodes.Call:
            return self._call(node, [self._visit(each, known) for each in node.arguments])
        if kind is nodes.FieldOf:
            return _OTHER if node.column is None else self._field(node.relation, node.column)
        if kind is nodes.Coercion:
            return self._store(node.relation, node.column, self._visit(node.value, known))
        if kind is nodes.Unary:
            found = self._visit(node.operand, known)
            is_negated = node.operator == "-" and found.value is not None
            return _OTHER if node.operator == "not" else found._replace(value=-found.value) if is_negated else found
        if kind is nodes.Conditional:
            self._visit(node.test, known)
            return _either([self._visit(node.chosen, known), self._visit(node.otherwise, known)])
        if kind is nodes.Or:
            for branch in node.branches:
                self._conditions(branch, dict(known))
            return _OTHER
        return self._scope(node, known)

    def _scope(self, node: Node, known: Known) -> _Number:
        """Or anything else that is only looked into."""
        for name in ("conditions", "consequences"):
            if hasattr(node, name):
                known = self._conditions(getattr(node, name), dict(known))
        if type(node) is nodes.Aggregate:
            return _aggregated(node, self._visit(node.element, known))
        if isinstance(node, nodes.Assert | Derivation):
            for column, term in enumerate(node.arguments):
                self._store(node.relation, column, self._visit(term, known))
            return _OTHER
        others = tuple(getattr(node, name) for name in node.child_fields if name not in ("conditions", "consequences"))
        for child in children(others):
            self._visit(child, known)
        return _OTHER

    def _conditions(self, conditions: nodes.Conditions, known: Known) -> Known:
        for pattern in conditions:
            if type(pattern) is nodes.Pattern:
                for column, term in enumerate(pattern.arguments):
                    if type(term) is nodes.Variable:
                        known.setdefault(term.name, self._field(pattern.relation, column))
        others = dict(enumerate(conditions))
        for place, names in binder_order(conditions, known.keys()):
            binder = others.pop(place)
            found = self._visit(binder.value if type(binder) is nodes.Bind else binder, known)
            known.update(dict.fromkeys(names, found))
        for condition in others.values():
            self._visit(condition, known)
        return known

    def _field(self, relation: str, column: int) -> _Number:
        field = self._program.relations[relation].fields[column]
        if field.is_decimal:
            return _DECIMAL
        return _FLOAT if field.type == "float" else self.stored.get((relation, column), _OTHER)

    def _store(self, relation: str, column: int, number: _Number) -> _Number:
        field = self._program.relations[relation].fields[column]
        if field.is_decimal:
            return self._meet([number])
        if field.type == "any" and number.kind == "inexact":
            self.stored.setdefault((relation, column), number._replace(value=None))
        return _OTHER

    def _meet(self, numbers: Sequence[_Number]) -> _Number:
        self.met.update((id(each.origin), each) for each in numbers if each.kind == "inexact")
        return _DECIMAL

    def _constant(self, name: str) -> _Number:
        if (name,) not in self._results:
            self._results[name,] = _OTHER  # if it is defined by way of itself
            self._results[name,] = self._visit(self._draft.constants[name].value, {})
        return self._results[name,]

    def _call(self, call: nodes.Call, arguments: list[_Number]) -> _Number:
        name, has_decimal = call.function, _DECIMAL in arguments
        if call.builtin:
            if name == "decimal" or (has_decimal and name in ("min", "max")):
                return self._meet(arguments)
            if name == "round" and len(arguments) > 1:
                return _FLOAT if arguments[0].kind == "inexact" else _Number(arguments[0].kind)
            if name in ("abs", "min", "max", nodes.FORMED):
                return _either(arguments)
            return _FLOAT if name == "float" else _OTHER
        function = self._program.functions[name]
        if function.body is None:
            return _DECIMAL if has_decimal else _OTHER
        key = name, *((each.kind, each.value, id(each.origin)) for each in arguments), None
        if key not in self._results and len(self._results) < 10_000:  # calls within calls can multiply
            self._results[key] = _OTHER
            self._results[key] = self._visit(function.body, dict(zip(function.parameters, arguments, strict=True)))
        return self._results.get(key, _OTHER)

    def _chain(self, chain: nodes.OperatorChain, operands: list[_Number]) -> _Number:
        if chain.operators[0] not in _SIGNS:
            if chain.operators[0] in nodes.COMPARISONS and _DECIMAL in operands:
                self._meet(operands)
            return _OTHER
        if chain.operators[0] == "**" and _DECIMAL in operands:
            return self._meet(operands)
        result = operands[0]
        for place, (sign, right) in enumerate(zip(chain.operators, operands[1:], strict=True), 1):
            if _DECIMAL in (result, right):
                result = self._meet([result, right])
            elif "inexact" in (result.kind, right.kind):
                result = _either([result, right])
            else:
                cause = 1 if place == 1 and right.kind and not result.kind else 0
                result = _computed(result, sign, right)
                if result.kind == "inexact":
                    result = result._replace(origin=chain, cause=cause)
        return result


def _written(value: Value) -> _Number:
    if type(value) in (int, float):
        return _Number("float" if type(value) is float else "", value)
    return _DECIMAL if type(value) is Decimal else _OTHER


def _either(numbers: Sequence[_Number]) -> _Number:
    """The one that says most."""
    return max(numbers, key=lambda each: ("", "float", "decimal", "inexact").index(each.kind))._replace(value=None)


def _computed(left: _Number, sign: str, right: _Number) -> _Number:
    """Of integers, and floats that are spelt as they are meant."""
    has_float = "float" in (left.kind, right.kind)
    if left.value is not None and right.value is not None and sign in _FOLDED:
        with suppress(ArithmeticError, ValueError):
            value = _FOLDED[sign](left.value, right.value)
            exact = _FOLDED[sign](decimal_of(left.value), decimal_of(right.value))
            return _written(value) if decimal_of(value) == exact else _Number("inexact")
        return _OTHER
    if sign == "/" and not left.kind and _divides_a_power_of_ten(right.value):  # as ?percent / 100 is rounded just once
        return _FLOAT
    return _Number("inexact") if (has_float and sign != "//") or sign == "/" else _OTHER


def _divides_a_power_of_ten(value: Value) -> bool:
    return value is not None and value != 0 and value % 1 == 0 and 10**9 % value == 0


def _aggregated(node: nodes.Aggregate, element: _Number) -> _Number:
    if node.function not in ("sum", "product", "mean", "min", "max", "the"):
        return _OTHER
    is_computed = node.function == "mean" or (element.kind == "float" and node.function in ("sum", "product"))
    if is_computed and element.kind in ("", "float"):
        return _Number("inexact", None, node)
    return element._replace(value=None)
