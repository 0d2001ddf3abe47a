"""What `circuit`, `no_overlap` and `cumulative` mean on known values. Their arithmetic is exact."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from itertools import accumulate

from prodsys.language.decimals import Decimal
from prodsys.language.times import DateTime
from prodsys.language.values import Date, Row, Truth, Value, truth_of, written


class TimeAxis:
    """Gives starts as numbers. Dates count days, and datetimes seconds, from the first that it is given."""

    def __init__(self) -> None:
        self.origin: Value = None

    def offset(self, start: Value) -> Value:
        is_time = type(start) in (Date, DateTime)
        if not is_time and (start is None or isinstance(start, str | tuple)):
            raise TypeError(f"a start is a number, a date or a datetime, not {written(start)}")
        if self.origin is None:
            self.origin = start if is_time else 0
        if type(self.origin) is not (type(start) if is_time else int):
            raise TypeError("the starts must be all numbers, all dates or all datetimes")
        if type(start) is DateTime and type(self.origin) is DateTime:
            seconds = Fraction(start.since(self.origin), 10**6)
            return seconds if seconds.denominator > 1 else seconds.numerator
        return start - self.origin if is_time else amount("start", start)


def amount(role: str, value: Value) -> Value:
    """A float stands for its shortest spelling. An engine's own kinds of number stay as they are."""
    if value is None or isinstance(value, str | tuple | Date | DateTime):
        raise TypeError(f"a {role} is a number, not {written(value)}")
    if type(value) is float:
        return Fraction(repr(value))
    if type(value) is Decimal:
        return Fraction(*value.as_integer_ratio())
    return value.number if type(value) is Truth else value


def size(role: str, value: Value) -> Value:
    if (number := amount(role, value)) < 0:
        raise ValueError(f"a {role} cannot be negative, and this one is {written(value)}")
    return number


def is_one_tour(arcs: Iterable[Row]) -> bool:
    """A pair that is listed twice counts once."""
    successors: dict[Value, Value] = {}
    if any(successors.setdefault(node, successor) != successor for node, successor in arcs):
        return False
    first = here = next(iter(successors), None)
    while here in successors:
        here = successors.pop(here)
    return not successors and here == first


def peak(intervals: Iterable[Row]) -> Value:
    """The greatest total demand at any time, of rows of a start, a length and a demand."""
    changes: dict[Value, Value] = {}
    for start, length, demand in intervals:
        changes[start] = changes.get(start, 0) + demand
        changes[start + length] = changes.get(start + length, 0) - demand
    return max(accumulate([changes[time] for time in sorted(changes)], initial=0))


def circuit(arcs: Iterable[Row]) -> Truth:
    return truth_of(is_one_tour(arcs))


def no_overlap(intervals: Iterable[Row]) -> Truth:
    return cumulative([(start, length, 1) for start, length in intervals], 1)


def cumulative(intervals: Iterable[Row], capacity: Value) -> Truth:
    axis = TimeAxis()
    rows = [(axis.offset(start), size("length", length), size("demand", demand)) for start, length, demand in intervals]
    return truth_of(peak(rows) <= amount("capacity", capacity))
