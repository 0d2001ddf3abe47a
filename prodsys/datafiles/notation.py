"""Parses numbers, dates and times in the notations that people write them in.

A text may have two readings, one under each convention, so these give every reading and choose none.
"""

from __future__ import annotations

import re
from contextlib import suppress

from prodsys.datafiles.sheet import NUL
from prodsys.language.times import DateTime, parse_datetime
from prodsys.language.values import Date

_MONTHS = "january february march april may june july august september october november december".split()
_MONTH_NUMBERS = {
    name: number for number, month in enumerate(_MONTHS, 1) for name in (month, month[:3], month.replace("ember", ""))
}
_TIME = r"(?:(?:t|,? +)(?P<time>\d\d?:\d\d.*))?"
_DATES = [
    re.compile(pattern + _TIME, re.ASCII)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<either>\d\d?)([-/.]) ?(?P<other>\d\d?)\2 ?(?P<year>\d{4})",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /](?P<month>[a-z]{3,9})\.?,?[- /](?P<year>\d{4})",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]
_MIDNIGHT = re.compile(r"0?0:00(?::00(?:[.,]0+)?)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?|12:00(?::00)? ?am")
_CLOCK = re.compile(
    r"(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:[.,]\d++)?)?) ?(?:(?P<half>[ap])\.?m\.? ?)?"
    r"(?P<utc>z|utc|gmt)?(?P<offset>[+-]\d\d(?::?\d\d)?)?",
    re.ASCII,
)
_FULL_WIDTH = {ord(c) + 0xFEE0: ord(c) for c in "0123456789+-.,/:"}  # as East Asian keyboards type them
_SIGNS = _FULL_WIDTH | str.maketrans("\u2212\u00a0\u202f\u2009\u2019", "-   '")


def _number(point: str, group: str) -> re.Pattern[str]:
    # The second form is the Indian grouping: 12,34,567.
    grouped = rf"[1-9]\d{{0,2}}(?P<mark>[{group} '])\d{{3}}(?:(?P=mark)\d{{3}})*|[1-9]\d?(?:{group}\d\d)+{group}\d{{3}}"
    return re.compile(
        rf"(?P<whole>[+-]?(?={point}?\d)(?:{grouped}|\d*+))(?:{point}(?P<part>\d*+))?(?P<power>[eE][+-]?\d++)?",
        re.ASCII,
    )


_NUMBERS = {"point": _number(r"\.", ","), "comma": _number(",", r"\.")}
_GROUPING = str.maketrans("", "", ",. '")
_AS_PYTHON = {"point": str.maketrans("", "", ", '"), "comma": str.maketrans(",", ".", ". '")}
_TO_NINES = str.maketrans("12345678", "9" * 8)
_FROM_MARKED = str.maketrans("01", "90")


def number_readings(text: str) -> dict[str, str]:
    """The number as Python spells it, by decimal mark: `point` or `comma`."""
    text = text.translate(_SIGNS)
    return {
        mark: found["whole"].translate(_GROUPING)
        + (f".{found['part']}" if found["part"] else "")
        + (found["power"] or "")
        for mark, pattern in _NUMBERS.items()
        if (found := pattern.fullmatch(text)) and not (found["mark"] and found["power"])
    }


def with_ascii_signs(text: str) -> str:
    """As `translate` would, which is slow on a long text that is not ASCII."""
    for sign, plain in () if text.isascii() else _SIGNS.items():
        text = text.replace(chr(sign), chr(plain))
    return text


def number_shapes(text: str) -> list[str]:
    """The shape of each of the cells that NULs part: a text that has its readings, but for the digits.

    Every digit becomes 9, except a leading zero and that of a final `.0`. A column has few shapes.
    """
    text = f"{NUL}{with_ascii_signs(text)}{NUL}".translate(_TO_NINES)
    for zero in (f"{NUL}0", "-0", "+0", f".0{NUL}", f",0{NUL}"):
        text = text.replace(zero, zero.replace("0", "1"))
    return text[1:-1].translate(_FROM_MARKED).split(NUL)


def as_python(text: str, mark: str) -> str:
    """Numbers that all have a reading by this decimal mark, as Python spells them."""
    return with_ascii_signs(text).translate(_AS_PYTHON[mark])


def date_readings(text: str) -> dict[str, Date]:
    """The date, by what comes first: `day` or `month`. Raises a `ValueError` if it has a time of day."""
    readings, time = _days_and_time(text)
    if time and not _MIDNIGHT.fullmatch(time):
        raise ValueError(text)
    return readings


def day_readings(text: str) -> dict[str, Date]:
    """Likewise, whatever the time."""
    return _days_and_time(text)[0]


def datetime_readings(text: str) -> dict[str, DateTime]:
    """Likewise. A date alone is its midnight. Raises a `ValueError` if the time is none that a datetime can hold."""
    days, time = _days_and_time(text)
    found = _CLOCK.fullmatch(time or "0:00")
    if not found or (found["half"] and not 1 <= int(found["hour"]) <= 12):
        return {}
    hour = int(found["hour"]) % 12 + 12 * (found["half"] == "p") if found["half"] else int(found["hour"])
    offset = found["offset"] or ("Z" if found["utc"] else "")
    return {first: parse_datetime(f"{day}T{hour:02}{found['rest']}{offset}") for first, day in days.items()}


def _days_and_time(text: str) -> tuple[dict[str, Date], str]:
    text = text.lower().translate(_SIGNS)
    found = next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)
    if not found:
        return {}, ""
    if "either" in found.re.groupindex:
        orders = {"day": (found["other"], found["either"]), "month": (found["either"], found["other"])}
    else:
        orders = dict.fromkeys(("day", "month"), (found["month"], found["day"]))
    readings = {}
    for first, (month, day) in orders.items():
        with suppress(ValueError):
            readings[first] = Date(int(found["year"]), _MONTH_NUMBERS.get(month) or int(month), int(day))
    return readings, found["time"] or ""
