"""Intervals as a Gantt chart by resource. Below a cumulative resource is its load."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date, datetime, timedelta
from fractions import Fraction
from itertools import pairwise

from prodsys.constraints.views.intervals import Interval, Resource
from prodsys.language.values import Value, text_of, to_python
from prodsys.pictures.calendars import Calendar
from prodsys.pictures.gantt import Bar, Row, gantt
from prodsys.pictures.markup import Content, chip, field, note

_LOAD = "load"


def schedule_chart(resources: Sequence[Resource], variables: Iterable[str]) -> Content:
    """The `variables` are labels in the order of their declaration, which the legend follows."""
    intervals = [each for resource in resources for each in resource.intervals]
    place, calendar, remark = _axis(intervals)
    has_groups = any(each.group for each in intervals)
    keys: dict[object, int] = {}
    details: dict[int, list[Content]] = {}
    rows = []
    for resource in resources:
        name, bars = resource.name or f"line {resource.position.line}", []
        for each in resource.intervals:
            key = keys.setdefault((each.variable, each.end) if each.variable else object(), len(keys))
            bars.append(Bar(each.name, place(each.start), place(each.end), key, each.group if has_groups else ""))
            amount = "" if each.demand is None else f": {text_of(each.demand)} of {text_of(resource.capacity)}"
            details.setdefault(key, _about(each)).append(field("takes", name + amount))
        rows.append(Row(name, bars))
        if resource.capacity is not None:
            loads = [
                Bar(
                    _amount(load),
                    start,
                    end,
                    keys.setdefault(object(), len(keys)),
                    _LOAD,
                    load >= _exact(resource.capacity),
                )
                for start, end, load in _profile(resource.intervals, place)
            ]
            rows.append(Row(f"{name}: load, at most {text_of(resource.capacity)}", loads))
    groups = {each.variable: each.group for resource in resources for each in resource.intervals}
    ordered = [groups[label] for label in variables if label in groups]
    return gantt(rows, details, critical="at capacity", calendar=calendar, groups=ordered), remark and note(remark)


def _about(interval: Interval) -> list[Content]:
    when = f"{text_of(interval.start)} to {text_of(interval.end)}"
    return [
        field("interval", [chip(interval.name, "step"), when]),
        field("start", interval.variable and chip(interval.variable)),
    ]


def _axis(intervals: Sequence[Interval]) -> tuple[Callable[[Value], float], Calendar | None, str]:
    """Each time as a number; what that stands for, if the times are not numbers; and any remark."""
    ends = (to_python(time) for each in intervals for time in (each.start, each.end))
    if not (times := [time for time in ends if isinstance(time, date)]):
        return _number, None, ""
    first = min(map(_moment, times)).replace(hour=0, minute=0, second=0, microsecond=0)
    has_hours = any(isinstance(time, datetime) for time in times)
    unit, seconds = ("hours", 3600) if has_hours else ("days", 86400)
    zone = " in UTC" if any(getattr(time, "tzinfo", None) for time in times) else ""

    def place(time: Value) -> float:
        known = to_python(time)
        return (_moment(known) - first).total_seconds() / seconds if isinstance(known, date) else _number(time)

    if len(times) < 2 * len(intervals):  # other resources have numbers
        return place, None, f"The axis counts {unit} from the start of {first.date()}{zone}."
    return place, Calendar(first, has_hours), zone and f"Times are{zone}."


def _moment(time: date) -> datetime:
    if not isinstance(time, datetime):
        return datetime(time.year, time.month, time.day)
    return time.replace(tzinfo=None) - (time.utcoffset() or timedelta())


def _number(time: Value) -> float:
    return time if type(time) is int else float(time)


def _exact(amount: Value) -> Fraction:
    """As it is written, so that 0.1 and 0.2 fill a capacity of 0.3."""
    return Fraction(text_of(amount + 0))


def _amount(load: Fraction) -> str:
    return str(load) if load.denominator == 1 else f"{float(load):.10g}"


def _profile(intervals: Sequence[Interval], place: Callable[[Value], float]) -> Iterator[tuple[float, float, Fraction]]:
    changes: dict[float, Fraction] = {}
    for each in intervals:
        for time, sign in (place(each.start), 1), (place(each.end), -1):
            changes[time] = changes.get(time, 0) + sign * _exact(each.demand)
    load = Fraction()
    for start, end in pairwise(sorted(time for time in changes if changes[time])):
        if load := load + changes[start]:
            yield start, end, load
