"""The built-in functions of dates and datetimes. One with an offset is read in UTC."""

from __future__ import annotations

import datetime
from collections.abc import Callable
from functools import partial
from typing import Any

from prodsys.language.times import DateTime, datetime_of, parse_datetime
from prodsys.language.values import Date, Value, WrongType, untyped_form, written


def _standard(function: str, value: Value) -> Any:
    if type(value) is DateTime:
        return value.standard()
    if type(value) is not Date:
        raise TypeError(f"{function} takes a date or a datetime, not {written(value)}")
    return value


def _part(name: str, value: Value) -> int:
    if name in ("hour", "minute") and type(value) is not DateTime:
        raise TypeError(f"{name} takes a datetime, not {written(value)}")
    return int(getattr(_standard(name, value), name))


def _date(value: Value) -> Date:
    if isinstance(value, str):
        try:
            return Date.fromisoformat(value.strip())
        except ValueError:
            raise WrongType(f"{written(value[:60])} is not a date", "write it as in 2024-03-01") from None
    return Date.fromordinal(_standard("date", value).toordinal())


def _datetime(value: Value) -> DateTime:
    if type(value) is DateTime:
        return value
    if type(value) is Date:
        return datetime_of(datetime.datetime(value.year, value.month, value.day))
    if not isinstance(value, str):
        raise TypeError(f"datetime takes a string or a date, not {written(value)}")
    try:
        return parse_datetime(value.strip())
    except ValueError:
        raise WrongType(f"{written(value[:60])} is not a datetime", "write it as in 2024-03-01 09:30") from None


def _add_months(value: Value, months: Value) -> Value:
    """It stops at the month's last day."""
    start, whole = _standard("add_months", value), untyped_form(months)
    if type(whole) is not int:
        raise TypeError(f"add_months takes a whole number of months, not {written(months)}")
    year, month = divmod(12 * start.year + start.month - 1 + whole, 12)
    if not datetime.MINYEAR <= year <= datetime.MAXYEAR:
        raise OverflowError("a date must be in the years 1 to 9999")
    last = 31 if month == 11 else (datetime.date(year, month + 2, 1) - datetime.timedelta(1)).day
    moved = start.replace(year, month + 1, min(start.day, last))
    return datetime_of(moved) if type(value) is DateTime else Date.fromordinal(moved.toordinal())


def _years_between(start: Value, end: Value) -> int:
    """Whole years, as an age. Beside a date, a datetime counts as its day."""
    first, last = _standard("years_between", start), _standard("years_between", end)
    if type(start) is not type(end):
        return _years_between(_date(start), _date(end))
    if end < start:
        return -_years_between(end, start)
    is_early = (last.month, last.day) < (first.month, first.day)
    if type(start) is DateTime and (last.month, last.day) == (first.month, first.day):
        is_early = last.time() < first.time()
    return int(last.year - first.year - is_early)


FUNCTIONS: dict[str, Callable[..., Value]] = {
    **{name: partial(_part, name) for name in ("year", "month", "day", "hour", "minute")},
    "weekday": lambda value: _standard("weekday", value).isoweekday(),
    "date": _date,
    "datetime": _datetime,
    "add_months": _add_months,
    "years_between": _years_between,
}
