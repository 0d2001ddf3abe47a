"""Gives a value the form of the variable or the field that it goes into, where it may come in another."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from prodsys.language import nodes
from prodsys.language.analysis import within_branches
from prodsys.language.forms import field_form
from prodsys.language.nodes import Conditions, NumberForm, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.values import Value, untyped_form


def may_differ(source: NumberForm | str, target: NumberForm | str) -> bool:
    if target is NumberForm.COMPUTED or target is NumberForm.DEFINITION:
        return False
    return source is not target or isinstance(source, str)  # a type may be worked out after its first facts are


def converted_variables(program: Program, pattern: Pattern) -> dict[int, Variable]:
    """By column, the user's variables whose form is not the field's. Engines' own tables hold the variables' forms."""
    if pattern.relation not in program.relations:
        return {}
    return {
        column: term
        for column, term in enumerate(pattern.arguments)
        if type(term) is Variable and term.name.startswith("?")
        if may_differ(field_form(program, pattern.relation, column), term.form)
    }


def bound_forms(conditions: Conditions) -> dict[str, NumberForm | str]:
    """The form in which the conditions bind each of the user's variables."""
    forms = {}
    for condition in within_branches(conditions):
        terms: tuple[object, ...] = ()
        if type(condition) is Pattern:
            terms = condition.arguments
        elif type(condition) is nodes.Bind:
            terms = (condition.variable,)
        elif type(condition) is nodes.Member:
            terms = (condition.element,)
        for term in terms:
            if type(term) is Variable and term.name.startswith("?"):
                forms[term.name] = term.form
    return forms


def source_form(value: nodes.Expression) -> NumberForm | str:
    """The form in which a value comes. One that is not known counts as computed, and is converted."""
    if type(value) is Variable and value.name.startswith("?"):
        return value.form
    if type(value) is nodes.Literal:
        return NumberForm.FLOAT if type(value.value) is float else NumberForm.UNTYPED
    return NumberForm.COMPUTED


def members_form(program: Program, collection: nodes.ValueSet) -> NumberForm:
    is_untyped = isinstance(collection, nodes.TypeSet) and collection.name not in program.float_types
    return NumberForm.UNTYPED if is_untyped or isinstance(collection, nodes.Range) else NumberForm.COMPUTED


def member_form(members: Mapping[Value, None]) -> Callable[[Value], Value]:
    floats = cache(lambda: {member: member for member in members if type(member) is float})
    return lambda value: floats().get(value, untyped_form(value))
