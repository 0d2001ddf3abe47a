"""Dates and datetimes for an example to choose among: those near which a test may turn from false to true."""

from __future__ import annotations

import datetime
from calendar import monthrange
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

from prodsys.authoring.lint.logic.bounds import Interval
from prodsys.authoring.lint.logic.formulas import App
from prodsys.language.times import DateTime, datetime_of
from prodsys.language.values import Date, Value

# The coarser come first, so that to set one leaves the earlier ones as they are.
CALENDAR = ("years_between", "add_months", "year", "month", "day", "weekday", "hour", "minute")
_MOST_NEAR = 60
_MOST_STARTS = 12
_MOST_PARTS = 8  # values of one function
_MOST = 400
_FIRST_YEAR = 1000  # a smaller number is there for another purpose
_LONGEST_SPAN = 10**8  # in days or in seconds


def moments(known: Sequence[Value], numbers: Sequence[int], uses: Iterable[tuple[App, Interval]]) -> list[Value]:
    """Near the `known` ones, and then with the parts that the calendar's functions are to give, by their bounds."""
    spans = [each for each in numbers if abs(each) < _LONGEST_SPAN]
    steps = [0, 1, -1, *(sign * each + more for each in spans for sign in (1, -1) for more in (0, 1, -1))]
    near = list(islice(_shifted(known, [*steps, *range(2, 8)]), _MOST_NEAR))
    found = list(_shifted(known, (0, 1, -1)))[:_MOST_STARTS]
    for use, bounds in sorted(uses, key=lambda each: CALENDAR.index(each[0].operator)):
        ends = [int(end) for end in bounds[:2] if not isinstance(end, float)]
        parts = dict.fromkeys(each + more for each in (*ends, *spans) for more in (0, 1, -1))
        fitting = [part for part in parts if bounds.has(part)]
        changed = (each for moment in found for each in islice(_with_parts(moment, use.operator, fitting), _MOST_PARTS))
        found = list(islice(dict.fromkeys(changed), _MOST)) or found
    return list(dict.fromkeys([*near, *found]))


def _shifted(known: Sequence[Value], steps: Iterable[int]) -> Iterator[Value]:
    for step, value in product(steps, known):
        with suppress(ValueError, OverflowError):
            yield value + step


def _with_parts(moment: Value, function: str, parts: Iterable[int]) -> Iterator[Value]:
    plain = moment.standard() if isinstance(moment, DateTime) else datetime.date.fromordinal(moment.toordinal())
    for part in parts:
        with suppress(ValueError, OverflowError, TypeError):  # there is no such month, or a date has no hour
            for each in _with_part(plain, function, part):
                yield datetime_of(each) if isinstance(moment, DateTime) else Date.fromordinal(each.toordinal())


def _with_part(moment: Any, function: str, part: int) -> Iterator[Any]:
    if function in ("years_between", "add_months"):  # it may stand at either end of the span
        months = part * (12 if function == "years_between" else 1)
        for step in (-months, months):
            year, month = divmod(moment.year * 12 + moment.month - 1 + step, 12)
            yield moment.replace(year, month + 1, min(moment.day, monthrange(year, month + 1)[1]))
    elif function == "weekday":
        yield moment + datetime.timedelta((part - moment.isoweekday()) % 7)
    elif function != "year" or part >= _FIRST_YEAR:
        yield moment.replace(**{function: part})
