"""Gives a value the form of the variable or the field that it goes into, where it may come in another."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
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


def binding_occurrences(conditions: Conditions) -> Iterator[Variable]:
    for condition in within_branches(conditions):
        terms: tuple[object, ...] = ()
        match condition:
            case Pattern(_, arguments):
                terms = arguments
            case nodes.Bind(target) | nodes.Member(target):
                terms = (target,)
        yield from (term for term in terms if type(term) is Variable and term.name.startswith("?"))


def definitions(conditions: Conditions) -> dict[str, int]:
    """The computed variables, each with the place of the condition that gives it its value."""
    found = {}
    for place, condition in enumerate(conditions):
        match condition:
            case nodes.Bind(Variable(name, NumberForm.DEFINITION)) | nodes.Member(
                Variable(name, NumberForm.DEFINITION)
            ):
                found[name] = place
    return found


def member_form(members: Mapping[Value, None]) -> Callable[[Value], Value]:
    floats = cache(lambda: {member: member for member in members if type(member) is float})
    return lambda value: floats().get(value, untyped_form(value))
