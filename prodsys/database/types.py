"""Checks values against the types of declared fields."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Mapping
from functools import partial
from itertools import islice
from typing import Any

from prodsys.language.nodes import Literal
from prodsys.language.program import Relation
from prodsys.language.values import EXACT_IN_FLOAT, Date, Truth, Value, text_of, truth_of, untyped_form, written
from prodsys.text import suggest

# For each built-in type, the classes of the values that its fields hold just as they come.
PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "int": (int,),
    "float": (float,),
    "string": (str,),
    "bool": (Truth,),
    "date": (Date,),
    "any": (str, int, Truth, Date),
}
_MEMBERS_SHOWN = 8
_KINDS = "use a string, a number, a bool, a date or None"
_FOR_MISSING = "leave out a value that is missing, so that its field takes the default"


class WrongType(ValueError):
    """The hint may be a function, as looking for a near miss takes long and is not always wanted."""

    def __init__(self, message: str, hint: str | Callable[[], str] = "") -> None:
        super().__init__(message)
        self._hint = hint

    @property
    def hint(self) -> str:
        return self._hint if isinstance(self._hint, str) else self._hint()


def kind_of(value: object) -> str:
    """`a list`, `an int`."""
    name = type(value).__name__
    return "None" if value is None else f"{'an' if name[0] in 'aeiouAEIO' else 'a'} {name}"


def plain_value(value: Any) -> Value:
    """A Python value as the language holds it. Subclasses and NumPy's scalars become the plain kinds."""
    if isinstance(value, float | datetime.date) and value != value:
        raise WrongType(f"{'NaN' if isinstance(value, float) else 'NaT'} is not a value", _FOR_MISSING)
    if value is None or type(value) in PYTHON_TYPES["any"]:
        return value
    if isinstance(value, bool):
        return truth_of(value)
    if isinstance(value, datetime.datetime) and value.time() != datetime.time():
        raise WrongType(f"{value} has a time of day, and a date has none", "give its date(), or a string")
    if isinstance(value, datetime.date):
        return Date(value.year, value.month, value.day)
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int | float):
        return int(value) if isinstance(value, int) else float(value) + 0.0  # -0.0 is 0.0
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
    exact = PYTHON_TYPES.get(field.type, ())
    members = {} if exact else types[field.type]
    takes_none = not relation.declared or (isinstance(field.default, Literal) and field.default.value is None)
    spellings: dict[Value, Value] = {}

    def spelt() -> Mapping[Value, Value]:
        if not spellings:
            spellings.update({member: member for member in members})
        return spellings

    def check(value: Value) -> Value:
        kind = type(value)
        if kind in exact or (value is None and takes_none):
            return value
        if value in members:  # 2 and 2.0 are the same member, which has the form that it is written in
            return value if kind is str else spelt()[value]
        if kind is int and field.type == "float":
            return float(value)
        if kind is float and field.type == "any":
            return untyped_form(value)
        if kind is float and field.type == "int" and value.is_integer() and abs(value) <= EXACT_IN_FLOAT:
            return int(value)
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
    return suggest(text_of(value), (member for member in members if isinstance(member, str)), listing)
