"""The language's values, and how they are written."""

from __future__ import annotations

import datetime
from typing import Any, TypeAlias

# str, int, float, bool, Date or None. Programs mix them freely, so they are checked as they are used.
Value: TypeAlias = Any
Row: TypeAlias = tuple[Value, ...]
Fact: TypeAlias = tuple[str, Row]  # a relation, and a row of it

RESERVED = frozenset("if then else not and or in for as exists forall modify retract ask halt true false none".split())
MAX_DIGITS = 100_000
MAX_BITS = 332_193  # of the largest number that has so many digits
MAX_STRING = 10_000_000
MAX_RANGE = 100_000_000
_SAFE_DIGITS = 600  # Python may refuse to convert longer integers to and from text
_ESCAPED = {code: f"\\u{code:04x}" for code in (*range(32), 127)}
_ESCAPED |= str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"})


class Date(datetime.date):
    """A date whose arithmetic is in whole days."""

    __slots__ = ()

    def __add__(self, days: Value) -> Date:
        if isinstance(days, datetime.timedelta):  # the embedding program sees it as any other date
            return super().__add__(days)
        if type(days) is not int:
            raise TypeError("only a whole number of days can be added to a date")
        return Date.fromordinal(self.toordinal() + days)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        if isinstance(other, datetime.date):
            return self.toordinal() - other.toordinal()
        return self + -other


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
