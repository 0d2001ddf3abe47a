"""The language's values: what is equal, which form each has, and how they are written and given to Python.

Equal values are one value. A whole number has two forms, 2 and 2.0, and each field and variable has just one of them.
"""

from __future__ import annotations

import datetime
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

# str, int, float, Truth, Date or None. Programs mix them freely, so they are checked as they are used.
Value: TypeAlias = Any
Row: TypeAlias = tuple[Value, ...]
Fact: TypeAlias = tuple[str, Row]  # a relation, and a row of it

RESERVED = frozenset("if then else not and or in for as exists forall modify retract ask halt true false none".split())
MAX_DIGITS = 100_000
MAX_BITS = 332_193  # of the largest number that has so many digits
MAX_STRING = 10_000_000
MAX_RANGE = 100_000_000
EXACT_IN_FLOAT = 2**53  # past it, a float no longer tells one whole number from the next
_SAFE_DIGITS = 600  # Python may refuse to convert longer integers to and from text
_ESCAPED = {code: f"\\u{code:04x}" for code in (*range(32), 127)}
_ESCAPED |= str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def _as_number(operation: Callable[[Value, Value], Value]) -> Callable[[Truth, Value], Value]:
    return lambda truth, other: operation(truth.number, other)


def _as_right_number(operation: Callable[[Value, Value], Value]) -> Callable[[Truth, Value], Value]:
    return lambda truth, other: operation(other, truth.number)


class Truth:
    """`true` or `false`. Unlike Python's bool it equals no number, though it counts as 1 or 0 in arithmetic."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number

    def __bool__(self) -> bool:
        return self is TRUE

    def __index__(self) -> int:
        return self.number

    __pos__ = __abs__ = __index__

    def __neg__(self) -> int:
        return -self.number

    def __round__(self, digits: int | None = None) -> int:
        return self.number

    def __repr__(self) -> str:
        return "true" if self.number else "false"

    def __reduce__(self) -> str:
        return repr(self).upper()

    __lt__, __le__, __gt__, __ge__ = map(_as_number, (operator.lt, operator.le, operator.gt, operator.ge))
    __add__, __radd__ = _as_number(operator.add), _as_right_number(operator.add)
    __sub__, __rsub__ = _as_number(operator.sub), _as_right_number(operator.sub)
    __mul__, __rmul__ = _as_number(operator.mul), _as_right_number(operator.mul)
    __truediv__, __rtruediv__ = _as_number(operator.truediv), _as_right_number(operator.truediv)
    __floordiv__, __rfloordiv__ = _as_number(operator.floordiv), _as_right_number(operator.floordiv)
    __mod__, __rmod__ = _as_number(operator.mod), _as_right_number(operator.mod)
    __pow__, __rpow__ = _as_number(operator.pow), _as_right_number(operator.pow)


FALSE, TRUE = Truth(0), Truth(1)


def truth_of(holds: object) -> Truth:
    return TRUE if holds else FALSE


class Date(datetime.date):
    """A date whose arithmetic is in whole days."""

    __slots__ = ()

    def __add__(self, days: Value) -> Date:
        if type(whole := untyped_form(days)) is not int:
            raise TypeError("only a whole number of days can be added to a date")
        return Date.fromordinal(self.toordinal() + whole)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        if isinstance(other, datetime.date):
            return self.toordinal() - other.toordinal()
        return self + -other


def untyped_form(value: Value) -> Value:
    """The value as a field without a type holds it: a whole number is an integer."""
    return int(value) if type(value) is float and value.is_integer() else value


def float_form(value: Value) -> Value:
    """The float that equals an integer, if there is one. Anything else stays as it is."""
    if type(value) is int and value.bit_length() <= 1023 and float(value) == value:
        return float(value)
    return value


def to_python(value: Value) -> Any:
    """The value in the standard type that the embedding program expects."""
    kind = type(value)
    if kind is Truth:
        return value is TRUE
    return datetime.date(value.year, value.month, value.day) if kind is Date else value


def same_values(one: Row, other: Row) -> bool:
    """Whether two rows of Python's values are equal in the language, where True is not 1."""
    if one[:] != other[:]:  # a slice is a plain tuple
        return False
    kinds, others = [*map(type, one)], [*map(type, other)]
    return kinds == others or [kind is bool for kind in kinds] == [kind is bool for kind in others]


def parse_integer(digits: str) -> int:
    if len(digits) <= _SAFE_DIGITS:
        return int(digits)
    if len(digits.lstrip("+-")) > MAX_DIGITS:
        raise ValueError(f"a number may have at most {MAX_DIGITS:,} digits")
    from decimal import Decimal

    return int(Decimal(digits))


def text_of(value: Value) -> str:
    """The value as `print` shows it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and value.bit_length() > 3 * _SAFE_DIGITS:
        from decimal import Decimal

        return str(Decimal(value))
    return str(value)


def is_name(text: str) -> bool:
    return text.isidentifier() and text != "_" and text.lower() not in RESERVED


def written(value: Value) -> str:
    """The value as a program would spell it."""
    if isinstance(value, str):
        return value if is_name(value) else quoted(value)
    if isinstance(value, datetime.date):
        return f'date("{value}")'
    return text_of(value)


def quoted(text: str) -> str:
    return f'"{text.translate(_ESCAPED)}"'


def written_fact(relation: str, row: Row) -> str:
    return f"{relation}({', '.join(map(written, row))})" if row else relation
