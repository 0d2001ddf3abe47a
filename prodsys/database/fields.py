"""Checks values against the types of declared fields."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from prodsys.errors import suggest
from prodsys.language.nodes import Literal
from prodsys.language.program import Relation
from prodsys.language.values import Date, Value, written

PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (float,),
    "string": (str,),
    "bool": (bool,),
    "date": (Date,),
    "any": (str, int, float, bool, Date),
}
_MEMBERS_SHOWN = 8


class WrongType(ValueError):
    """The hint may be a function, as looking for a near miss takes long and is not always wanted."""

    def __init__(self, message: str, hint: str | Callable[[], str] = "") -> None:
        super().__init__(message)
        self._hint = hint

    @property
    def hint(self) -> str:
        return self._hint if isinstance(self._hint, str) else self._hint()


def plain_value(value: Any) -> Value:
    """A Python value as the language holds it. Subclasses and NumPy's scalars become the plain kinds."""
    if isinstance(value, float) and value != value:
        raise WrongType("NaN is not a value", "give None for a value that is missing")
    if value is None or type(value) in PYTHON_TYPES["any"]:
        return value
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        raise WrongType(f"{value} has a time of day, and a date has none", "give its date(), or a string")
    if isinstance(value, datetime.date):
        return Date(value.year, value.month, value.day)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value)
    if getattr(value, "shape", None) == ():
        return plain_value(value.item())
    raise WrongType(f"a {type(value).__name__} is not a value", "use a string, a number, a bool, a date or None")


def field_checker(
    relation: Relation, column: int, types: Mapping[str, Mapping[Value, None]]
) -> Callable[[Value], Value]:
    """A function that returns a value as the field stores it, or raises `WrongType`."""
    field = relation.fields[column]
    exact = PYTHON_TYPES.get(field.type, ())
    members = {} if exact else types[field.type]
    takes_none = not relation.declared or (isinstance(field.default, Literal) and field.default.value is None)

    def check(value: Value) -> Value:
        kind = type(value)
        if kind in exact or value in members or (value is None and takes_none):
            return value
        if kind is int and field.type == "float":
            return float(value)
        subject = f"field {field.name} of {relation.name}"
        if value is None:
            raise WrongType(f"{subject} does not take none", "a field takes none only if its default is none")
        general = f"give a value of type {field.type}, or change the field's type"
        hint = general if exact else partial(members_hint, value, field.type, members)
        raise WrongType(f"{written(value)} is not of type {field.type}, as {subject} must be", hint)

    return check


def members_hint(value: Value, name: str, members: Mapping[Value, None]) -> str:
    shown = ", ".join(map(written, islice(members, _MEMBERS_SHOWN))) + ", ..." * (len(members) > _MEMBERS_SHOWN)
    listing = f"{name} has: {shown}" if members else f"{name} has no members"
    return suggest(str(value), (member for member in members if isinstance(member, str)), listing)
