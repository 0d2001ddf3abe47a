"""Checks values against the types of declared fields."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Literal
from prodsys.language.program import Field, Program, Relation
from prodsys.language.times import DateTime
from prodsys.language.values import (
    TYPE_OF_CLASS,
    VALUE_TYPES,
    Date,
    Value,
    ValueType,
    WrongType,
    constructed_types,
    quoted,
    text_of,
    untyped_form,
    value_type_of,
    written,
)
from prodsys.text import counted, suggest

# The classes of the values that a field without a type holds just as they come. Strings are first, as the commonest.
_UNCHANGED = (str, *(each.held_as for each in VALUE_TYPES.values() if each.held_as not in (str, float, Decimal)))
_PLAIN = frozenset({type(None), Decimal, *_UNCHANGED})
_DECIMAL = VALUE_TYPES["decimal"]
_CONVERSIONS = {(DateTime, "date"): "take its day with date()", (Date, "datetime"): "take its midnight with datetime()"}
_MEMBERS_SHOWN = 8
_KINDS = f"use a string, a number, a bool, {', '.join(f'a {name}' for name in constructed_types())} or None"


class WrongFieldType(WrongType):
    """A value that a field refuses. The message names the field."""


class UnheldDecimal(WrongFieldType):
    """A decimal for a field without a type, that holds none so far. An engine may widen the field, and try again."""

    field: tuple[str, int]
    value: Decimal
    is_final = False  # an engine has found that it cannot


def unheld_decimal(error: BaseException | None) -> UnheldDecimal | None:
    """The one that led to an error."""
    while error is not None and not isinstance(error, UnheldDecimal):
        error = error.__cause__ or error.__context__
    return None if error is None or error.is_final else error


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
            item = float(value) if kind == "f" else _moment(value) if kind == "M" else value.item()
            if type(item) is not type(value):
                return plain_value(item)
    hint = "convert it with float()" if hasattr(value, "as_integer_ratio") else _KINDS
    raise WrongType(f"{kind_of(value)} is not a value", hint)


def _moment(value: Any) -> Any:
    """NumPy's datetime as Python's. It is a date if its unit is a day or longer."""
    if str(value.dtype).endswith(("[D]", "[W]", "[M]", "[Y]")):
        return value.item()
    rounded = value.astype("datetime64[us]")
    if value == value and rounded.astype(value.dtype) != value:
        raise WrongType(f"{value} has a part smaller than a microsecond", 'round it, as with .astype("M8[us]")')
    return rounded.item()


def date_value(value: Any) -> Value:
    """As `plain_value`, where a date is wanted. Data frames have one as its midnight."""
    if type(value) in _PLAIN:
        return value
    if getattr(getattr(value, "dtype", None), "kind", "") == "M" and getattr(value, "shape", None) == ():
        value = _moment(value)
    return VALUE_TYPES["date"].from_python(value) if isinstance(value, datetime.datetime) else plain_value(value)


def value_reader(program: Program) -> Callable[[Any], Value]:
    """For a value from Python that goes into no field."""
    return plain_value if program.has_times else date_value


def exact_classes(field: Field) -> tuple[type, ...]:
    """Those of the values that a field holds just as they come."""
    if field.type == "any":
        return tuple(each for each in _UNCHANGED if each is not int) if field.is_decimal else _UNCHANGED
    return (field.value_type.held_as,) if field.value_type and not field.is_decimal else ()


def field_checker(
    relation: Relation, column: int, types: Mapping[str, Mapping[Value, None]]
) -> Callable[[Value], Value]:
    """A function that returns a value as the field stores it, or raises `WrongType`."""
    field = relation.fields[column]
    built_in, exact = field.value_type, exact_classes(field)
    members = types[field.type] if field.has_members else {}
    takes_none = not relation.declared or (isinstance(field.default, Literal) and field.default.value is None)
    subject = f"field {field.name or column + 1} of {relation.name}"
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
        if kind is Decimal and field.type == "any":
            hint = "give that field the type decimal, or convert the value with float()"
            error = UnheldDecimal(
                f"{written(value)} is a decimal, and nothing in the program gives {subject} one", hint
            )
            error.field, error.value = (relation.name, column), value
            raise error
        if value is None:
            raise WrongFieldType(f"{subject} does not take none", "a field takes none only if its default is none")
        general = _CONVERSIONS.get((kind, field.type), f"give a value of type {field.type}, or change the field's type")
        if kind is str and built_in and built_in.has_constructor:
            general = _constructor_hint(built_in, value)
        advice = partial(members_hint, value, field.type, members) if field.has_members else general
        raise WrongFieldType(f"{written(value)} is not of type {field.type}, as {subject} must be", advice)

    places, least = field.places, field.places or 0

    def check_decimal(value: Value) -> Value:
        number = value if type(value) is Decimal else _DECIMAL.coerced(value)
        if number is None:
            return check(value)
        number = number.showing(least)
        if places is not None and number.places > places:
            message = f"{number} has more than the {counted(places, 'decimal place')} of {subject}"
            raise WrongFieldType(message, f"round it, as in round(x, {places}, half_up), or give the field more places")
        return number

    return check_decimal if field.is_decimal and not field.has_members else check


def _constructor_hint(wanted: ValueType, text: str) -> str:
    try:
        wanted.parse(text)
    except ValueError:
        return f'write {wanted.layout}, as in {wanted.name}("{wanted.example}")'
    return f"write {wanted.name}({quoted(text)}); from Python, give a {wanted.name} in place of the string"


def members_hint(value: Value, name: str, members: Mapping[Value, None]) -> str:
    shown = ", ".join(map(written, islice(members, _MEMBERS_SHOWN)))
    if len(members) > _MEMBERS_SHOWN:
        shown += ", ..."
    listing = f"{name} has: {shown}" if members else f"{name} has no members"
    return suggest(text_of(value), (member for member in members if isinstance(member, str)), listing)
