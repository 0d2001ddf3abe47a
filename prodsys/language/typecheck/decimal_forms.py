"""Gives the form of a decimal to the variables and the literals that `decimal_flow` has found one can reach."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from prodsys.language import nodes
from prodsys.language.analysis import reads
from prodsys.language.decimals import MAX_PLACES, Decimal
from prodsys.language.forms import ARITHMETIC, Forms, field_form
from prodsys.language.nodes import (
    FORMED,
    Condition,
    Conditions,
    DecimalForm,
    Expression,
    Form,
    Literal,
    NumberForm,
    Pattern,
    Variable,
    as_decimal,
)
from prodsys.language.program import Field, Program, ValueStatement
from prodsys.language.transform import children, walk
from prodsys.language.values import untyped_form

_COMPOUND = frozenset({nodes.OperatorChain, nodes.Unary, nodes.ListOf})
_DEEPEST_CALL = 2  # that is looked into, for the places that a result shows


class DecimalForms:
    """`reached` has what may be a decimal, and whether the text makes it one: a node's identity with a variable that
    it binds, or with "" for its value; or 0 with a constant's name."""

    def __init__(self, program: Program, reached: Mapping[tuple[int, str], bool]) -> None:
        self._program, self._reached = program, reached

    def may_be_decimal(self, constant: str) -> bool:
        return (0, constant) in self._reached

    def bound_form(self, binder: Condition, name: str, written: Form, forms: Forms) -> Form:
        """Of a variable that would have the `written` form if there were no decimals."""
        is_known = self._reached.get((id(binder), name))
        if is_known is None or isinstance(written, DecimalForm):
            return written
        if isinstance(binder, nodes.Or):
            return DecimalForm(0) if is_known else written
        return DecimalForm(self._places(children(binder)[1], forms, _DEEPEST_CALL)) if is_known else NumberForm.COMPUTED

    def definition(self, bind: nodes.Bind, formed: Any, conditions: Conditions) -> Any:
        """A computed variable that is looked up needs one form for each value, which a decimal from Python lacks."""
        name, functions = bind.variable.name, self._program.functions
        for node in walk(conditions) if (id(bind), name) in self._reached else ():
            if type(node) is Pattern or type(node) is nodes.Call:
                is_argument = name in [term.name for term in node.arguments if type(term) is Variable]
                if is_argument and reads(node, functions):
                    return formed.replace(value=nodes.Call(FORMED, (formed.value,), True, span=bind.value.span))
        return formed

    def places(self, statement: ValueStatement, forms: Forms) -> int | None:
        """None unless its value is a decimal."""
        return self._places(statement.value, forms, _DEEPEST_CALL) if self._reached.get((id(statement), "")) else None

    def prepared(self, node: Any, forms: Forms) -> Any:
        """Literals get their fields' forms, and a choice or a sum that may be a decimal is always one in arithmetic."""
        kind = type(node)
        if kind is Pattern or kind is nodes.Assert:
            pairs = zip(self._program.relations[node.relation].fields, node.arguments, strict=True)
            if kind is Pattern:
                return node.replace(arguments=tuple([self._looked_up(field, term) for field, term in pairs]))
            return node.replace(arguments=tuple([_literal_for(field, term) for field, term in pairs]))
        if kind is nodes.Coercion:
            return node.replace(
                value=_literal_for(self._program.relations[node.relation].fields[node.column], node.value)
            )
        if kind is nodes.Conditional and self._reached.get((id(node), "")):
            chosen, otherwise = [as_decimal(e) if type(e) is Literal else e for e in (node.chosen, node.otherwise)]
            return node.replace(chosen=chosen, otherwise=otherwise)
        if kind is Field:
            return node.replace(default=_literal_for(node, node.default))
        if kind is nodes.OperatorChain and node.operators[0] in ARITHMETIC and not self._program.decisions:
            return node.replace(operands=tuple([self._operand(each, forms) for each in node.operands]))
        return node

    def _operand(self, operand: Expression, forms: Forms) -> Expression:
        if not self._reached.get((id(operand), "")):
            return operand
        places = Literal(self._places(operand, forms, _DEEPEST_CALL))
        return nodes.Call(FORMED, (operand, places), True, span=operand.span)

    def _looked_up(self, field: Field, term: Expression | None) -> Any:
        """Indexes take a pattern's literals and constants as they are. So a constant is made a computed argument."""
        if type(term) is nodes.Constant and (field.is_decimal or (0, term.name) in self._reached):
            return nodes.Call(FORMED, (term,), True, span=term.span)
        if type(term) is Literal and type(term.value) is Decimal and not field.is_decimal:
            return term.replace(value=untyped_form(term.value))
        return _literal_for(field, term)

    def _places(self, value: Any, forms: Forms, depth: int) -> int:
        """How many a decimal shows: as many as the fields that it is computed from, or as it is rounded to."""
        kind = type(value)
        if kind is Variable or kind is nodes.FieldOf:
            form = forms.get(value.name) if kind is Variable else self._form_of_field(value)
            return form.places if isinstance(form, DecimalForm) else 0
        parts: Iterable[Any] = children(value)
        if kind is nodes.Aggregate:
            forms, parts = dict(forms), [value.element]
            for pattern in [each for each in reversed(value.conditions) if type(each) is Pattern]:
                for column, term in enumerate(pattern.arguments):
                    if type(term) is Variable and term.name not in value.outer:
                        forms[term.name] = field_form(self._program, pattern.relation, column)
        elif kind is nodes.Conditional:
            parts = value.chosen, value.otherwise
        elif kind is nodes.Call and value.builtin and value.function == "round" and len(value.arguments) > 1:
            digits = value.arguments[1]
            is_known = type(digits) is Literal and type(digits.value) is int and 0 <= digits.value <= MAX_PLACES
            return int(digits.value) if is_known else 0
        elif kind is nodes.Call and not value.builtin:
            function = self._program.functions[value.function]
            if function.body is None or not depth:
                return 0
            given = [DecimalForm(self._places(each, forms, depth)) for each in value.arguments]
            return self._places(function.body, dict(zip(function.parameters, given, strict=True)), depth - 1)
        elif kind not in _COMPOUND and not (kind is nodes.Call and value.function in ("abs", "min", "max")):
            return 0
        return max([self._places(part, forms, depth) for part in parts] or [0])

    def _form_of_field(self, field: nodes.FieldOf) -> Form | None:
        return None if field.column is None else field_form(self._program, field.relation, field.column)


def _literal_for(field: Field, term: Any) -> Any:
    if field.is_decimal and type(term) is Literal:
        term = as_decimal(term)
        return term.replace(value=term.value.showing(field.places or 0)) if type(term.value) is Decimal else term
    return term
