"""Moments in time, whose arithmetic is in seconds."""

from __future__ import annotations

import datetime
from typing import Any

from prodsys import native
from prodsys.language.decimals import decimal_of

_SECOND = 1_000_000
_PYTHON_SECOND = 1_000_000  # no C integer, as C would round a long time before it divides
_DAY = 86_400 * _SECOND
_END = datetime.date.max.toordinal() * _DAY
_FIRST = (datetime.datetime.min, datetime.datetime.min.replace(tzinfo=datetime.UTC))
_MICROSECOND, _STANDARD = datetime.timedelta.resolution, datetime.datetime
_MOST_SECONDS = 1 << 40  # more than all the years have, and its microseconds fit in 64 bits
_OUT_OF_RANGE = "a datetime must be in the years 1 to 9999"


class MixedOffsets(TypeError):
    def __init__(self, one: DateTime, other: DateTime) -> None:
        with_offset, without = (one, other) if one.is_utc else (other, one)
        super().__init__(f"{with_offset} has an offset and {without} has none, so they cannot be compared")


class DateTime:
    """The microseconds since the year 1 began: in UTC if it was given with an offset, and otherwise in no zone."""

    __slots__ = ("is_utc", "microseconds")

    def __init__(self, microseconds: int, is_utc: bool) -> None:
        self.microseconds = microseconds
        self.is_utc = is_utc

    def __reduce__(self) -> tuple[Any, ...]:
        return DateTime, (self.microseconds, self.is_utc)

    def __str__(self) -> str:
        return str(self.standard())

    def __repr__(self) -> str:
        return f'datetime("{self}")'

    def __format__(self, specification: str) -> str:
        return format(self.standard(), specification)

    def __hash__(self) -> int:
        return self.microseconds

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, DateTime):
            return False
        moment = other
        return self.microseconds == moment.microseconds and self.is_utc == moment.is_utc

    def __lt__(self, other: Any) -> Any:
        return self.since(other) < 0 if type(other) is DateTime else NotImplemented

    def __le__(self, other: Any) -> Any:
        return self.since(other) <= 0 if type(other) is DateTime else NotImplemented

    def __gt__(self, other: Any) -> Any:
        return self.since(other) > 0 if type(other) is DateTime else NotImplemented

    def __ge__(self, other: Any) -> Any:
        return self.since(other) >= 0 if type(other) is DateTime else NotImplemented

    def __add__(self, seconds: Any) -> Any:
        return self._moved(seconds, 1)

    def __radd__(self, seconds: Any) -> Any:
        return self._moved(seconds, 1)

    def __sub__(self, other: Any) -> Any:
        if not isinstance(other, DateTime):
            return self._moved(other, -1)
        elapsed = self.since(other)
        return elapsed / _PYTHON_SECOND if elapsed % _SECOND else elapsed // _SECOND

    def since(self, other: DateTime) -> int:
        """In microseconds."""
        if self.is_utc != other.is_utc:
            raise MixedOffsets(self, other)
        return self.microseconds - other.microseconds

    def standard(self) -> datetime.datetime:
        return _FIRST[self.is_utc] + _MICROSECOND * self.microseconds

    def _moved(self, seconds: Any, sign: int) -> Any:
        if type(seconds) is int:
            whole = native.clamped(seconds)
            if not -_MOST_SECONDS < whole < _MOST_SECONDS:
                raise OverflowError(_OUT_OF_RANGE)
            return _made(self.microseconds + sign * whole * _SECOND, self.is_utc)
        if type(seconds) is float and abs(seconds) > _MOST_SECONDS:
            raise OverflowError(_OUT_OF_RANGE)
        exact = decimal_of(seconds)
        if exact is None:
            return NotImplemented
        elapsed = exact.rounded(6, "half_even").coefficient
        if abs(elapsed) > _END:
            raise OverflowError(_OUT_OF_RANGE)
        return _made(self.microseconds + sign * elapsed, self.is_utc)


def datetime_of(moment: datetime.datetime) -> DateTime:
    offset = moment.utcoffset()
    if type(moment) is _STANDARD:  # a subclass may have other arithmetic
        elapsed = moment - _FIRST[offset is not None]
        days, whole, part = elapsed.days, elapsed.seconds, elapsed.microseconds
        return _made(days * _DAY + whole * _SECOND + part, offset is not None)
    seconds = (moment.toordinal() - 1) * 86_400 + moment.hour * 3600 + moment.minute * 60 + moment.second
    microseconds = seconds * _SECOND + moment.microsecond
    if offset:
        microseconds -= offset // _MICROSECOND
    return _made(microseconds, offset is not None)


def parse_datetime(text: str) -> DateTime:
    """Of ISO 8601. Python's reader would drop digits, and take any character between the day and the time."""
    if text[4:5] != "-" or text[7:8] != "-":
        if not text[:8].isdigit() or text[8:9] not in ("", "T"):
            raise ValueError("it is not a datetime")
    elif text[10:11] not in ("", "T", "t", " "):
        raise ValueError("it is not a datetime")
    moment = datetime.datetime.fromisoformat(text.upper())
    if "." in text or "," in text:
        before, _, after = text.replace(",", ".").partition(".")
        if len(before) != (19 if text[4] == "-" else 15):
            raise ValueError("only seconds may have a fraction")
        if after[: len(after) - len(after.lstrip("0123456789"))][6:].strip("0"):
            raise ValueError("a datetime has no part smaller than a microsecond")
    try:
        return datetime_of(moment)
    except OverflowError as error:
        raise ValueError(str(error)) from None


def _made(microseconds: int, is_utc: bool) -> DateTime:
    if not 0 <= microseconds < _END:
        raise OverflowError(_OUT_OF_RANGE)
    made = DateTime.__new__(DateTime)
    made.microseconds, made.is_utc = microseconds, is_utc
    return made
