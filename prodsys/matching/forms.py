"""Gives a value the form of the variable or the field that it goes into, where it may come in another."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cache

from prodsys.language import nodes
from prodsys.language.analysis import within_branches
from prodsys.language.decimals import Decimal, in_decimal_form
from prodsys.language.forms import field_form
from prodsys.language.nodes import Conditions, DecimalForm, Form, NumberForm, Pattern, Variable
from prodsys.language.program import Program
from prodsys.language.values import Value, float_form, untyped_form


def may_differ(source: Form, target: Form) -> bool:
    if target is NumberForm.COMPUTED or target is NumberForm.DEFINITION:
        return False
    return source != target or isinstance(source, str)  # a type may be worked out after its first facts are


def converted_variables(program: Program, pattern: Pattern) -> dict[int, Variable]:
    """By column, the user's variables whose form is not the field's. Engines' own tables hold the variables' forms."""
    if pattern.relation not in program.relations:
        return {}
    converted = {}
    for column, term in enumerate(pattern.arguments):
        if type(term) is Variable and term.name.startswith("?"):
            form = field_form(program, pattern.relation, column)
            if type(form) is DecimalForm and term.form is NumberForm.COMPUTED:  # one that holds decimals has their form
                converted[column] = term.replace(form=NumberForm.UNTYPED)
            elif may_differ(form, term.form):
                converted[column] = term
    return converted


def key_form(program: Program, relation: str, column: int, key: nodes.Expression) -> Form | None:
    """The form to give a key before it is looked up in a column; None if its word will do as it is."""
    if relation not in program.relations:
        return None
    form, source = field_form(program, relation, column), source_form(key)
    if type(form) is DecimalForm:
        return None if source == form else form
    return NumberForm.UNTYPED if may_be_decimal(source) else None


def are_alike(program: Program, pattern: Pattern, one: int, other: int) -> bool:
    """Whether equal values in two columns have equal words."""
    if not program.has_decimals or pattern.relation not in program.relations:
        return True
    forms = {field_form(program, pattern.relation, column) for column in (one, other)}
    return len(forms) == 1 or DecimalForm not in map(type, forms)


def is_hashed(program: Program, relation: str, column: int) -> bool:
    """Whether `==` with a column may be answered by hash. To compare two datetimes can be an error, which that would
    hide; and the forms of decimals in an engine's own table are not known."""
    if relation not in program.relations:
        return not program.has_decimals
    derived = program.signatures.derived.get(relation) if program.signatures else None
    field = program.relations[relation].fields[column]
    if field.type == "any" and derived:
        return {part.kind for part in derived[column]} - {"none"} != {"datetime"}
    return field.type != "datetime" or field.hides


def may_be_decimal(form: Form) -> bool:
    return type(form) is DecimalForm or form is NumberForm.COMPUTED or form is NumberForm.DEFINITION


def places_by_column(program: Program) -> dict[str, list[int]]:
    """For `Database.set_places`."""
    return {
        name: [field.places or 0 if field.is_decimal else -1 for field in relation.fields]
        for name, relation in program.relations.items()
    }


def as_key(program: Program, relation: str, column: int, value: Value) -> Value:
    """A value in the form in which a column would have it, for look-ups from Python."""
    field = program.relations[relation].fields[column] if relation in program.relations else None
    if field is not None and field.is_decimal:
        return in_decimal_form(field.places or 0, value)
    return value.plain() if field is not None and type(value) is Decimal else value


def in_form(program: Program, form: Form, value: Value) -> Value:
    """A value as a variable of that form holds it, for bindings from Python."""
    if isinstance(form, str):
        return member_form(program.types.get(form, {}))(value)
    if isinstance(form, DecimalForm):
        return in_decimal_form(form.places, value)
    return (
        float_form(value) if form is NumberForm.FLOAT else untyped_form(value) if form is NumberForm.UNTYPED else value
    )


def bound_forms(conditions: Conditions) -> dict[str, Form]:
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


def source_form(value: nodes.Expression) -> Form:
    """The form in which a value comes. One that is not known counts as computed, and is converted."""
    if type(value) is Variable and value.name.startswith("?"):
        return value.form
    if type(value) is nodes.Literal:
        if type(value.value) is Decimal:
            return DecimalForm(value.value.least)
        return NumberForm.FLOAT if type(value.value) is float else NumberForm.UNTYPED
    return NumberForm.COMPUTED


def members_form(program: Program, collection: nodes.ValueSet) -> NumberForm:
    is_untyped = isinstance(collection, nodes.TypeSet) and not (
        collection.name in program.float_types or collection.name in program.decimal_types
    )
    return NumberForm.UNTYPED if is_untyped or isinstance(collection, nodes.Range) else NumberForm.COMPUTED


def member_form(members: Mapping[Value, None]) -> Callable[[Value], Value]:
    floats = cache(lambda: {member: member for member in members if type(member) is float})
    return lambda value: floats().get(value, untyped_form(value))
