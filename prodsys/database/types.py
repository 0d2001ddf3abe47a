"""Checks values against the types of declared fields."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from prodsys.language.nodes import Literal
from prodsys.language.program import Relation
from prodsys.language.values import (
    TYPE_OF_CLASS,
    VALUE_TYPES,
    Value,
    WrongType,
    constructed_types,
    text_of,
    untyped_form,
    value_type_of,
    written,
)
from prodsys.text import suggest

# For each built-in type, the classes of the values that its fields hold just as they come.
PYTHON_TYPES: dict[str, tuple[type, ...]] = {name: (entry.held_as,) for name, entry in VALUE_TYPES.items()}
# A float that is whole changes its form there. Strings come first, as the commonest.
PYTHON_TYPES["any"] = (str, *(entry.held_as for entry in VALUE_TYPES.values() if entry.held_as not in (str, float)))
_PLAIN = frozenset({type(None), *PYTHON_TYPES["any"]})
_MEMBERS_SHOWN = 8
_KINDS = f"use a string, a number, a bool, {', '.join(f'a {name}' for name in constructed_types())} or None"


class WrongFieldType(WrongType):
    """A value that a field refuses. The message names the field."""


def kind_of(value: object) -> str:
    """`a list`, `an int`."""
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'aeiouAEIO' else 'a'} {name}"


def plain_value(value: Any) -> Value:
    """A Python value as the language holds it. Subclasses and NumPy's scalars become the plain kinds."""
    if type(value) in _PLAIN:
        return value
    if entry := TYPE_OF_CLASS.get(type(value)) or value_type_of(value):
        return entry.from_python(value)
    if getattr(value, "shape", None) == ():
        # By itself, `item` makes a date or a duration in nanoseconds an int, and leaves a long double as it is.
        kind = getattr(getattr(value, "dtype", None), "kind", "")
        if kind != "m":
            item = float(value) if kind == "f" else (value.astype("datetime64[us]") if kind == "M" else value).item()
            if type(item) is not type(value):
                return plain_value(item)
    hint = "convert it with float()" if hasattr(value, "as_integer_ratio") else _KINDS
    raise WrongType(f"{kind_of(value)} is not a value", hint)


def field_checker(
    relation: Relation, column: int, types: Mapping[str, Mapping[Value, None]]
) -> Callable[[Value], Value]:
    """A function that returns a value as the field stores it, or raises `WrongType`."""
    field = relation.fields[column]
    built_in, exact = VALUE_TYPES.get(field.type), PYTHON_TYPES.get(field.type, ())
    members = {} if exact else types[field.type]
    takes_none = not relation.declared or (isinstance(field.default, Literal) and field.default.value is None)
    spellings: dict[Value, Value] = {}

    def as_declared() -> Mapping[Value, Value]:
        if not spellings:
            spellings.update({member: member for member in members})
        return spellings

    def check(value: Value) -> Value:
        kind = type(value)
        if kind in exact or (value is None and takes_none):
            return value
        if value in members:  # 2 and 2.0 are the same member, which has the form that it is written in
            return value if kind is str else as_declared()[value]
        if built_in and (coerced := built_in.coerced(value)) is not None:
            return coerced
        if kind is float and field.type == "any":
            return untyped_form(value)
        subject = f"field {field.name} of {relation.name}"
        if value is None:
            raise WrongFieldType(f"{subject} does not take none", "a field takes none only if its default is none")
        general = f"give a value of type {field.type}, or change the field's type"
        hint = general if exact else partial(members_hint, value, field.type, members)
        raise WrongFieldType(f"{written(value)} is not of type {field.type}, as {subject} must be", hint)

    return check


def members_hint(value: Value, name: str, members: Mapping[Value, None]) -> str:
    shown = ", ".join(map(written, islice(members, _MEMBERS_SHOWN)))
    if len(members) > _MEMBERS_SHOWN:
        shown += ", ..."
    listing = f"{name} has: {shown}" if members else f"{name} has no members"
    return suggest(text_of(value), (member for member in members if isinstance(member, str)), listing)
