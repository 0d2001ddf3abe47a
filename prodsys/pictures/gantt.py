"""Gantt charts: rows of bars on a time axis. They are HTML, so a label is cut to its bar at any width."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from heapq import heappop, heappush
from math import ceil, floor
from statistics import median
from typing import NamedTuple

from prodsys.pictures.calendars import Calendar
from prodsys.pictures.charts import round_step
from prodsys.pictures.markup import Content, Html, clipped, joined, left_out, tag, within
from prodsys.text import width_of

MOST_BARS = 2_000
_MOST_MOMENTS = 200
MOST_GROUPS = 12  # that colours tell apart
_PIXELS_FOR_A_BAR, _PIXELS_FOR_A_TICK, _USUAL_WIDTH, _WIDEST = 44, 110, 900, 6_000
_PIXELS_FOR_A_LETTER = 7
_ROOM_FOR_A_POINT = 0.012  # of the axis
_LARGEST = 1e300


class Bar(NamedTuple):
    """One of no length is a diamond. Bars with one `key`, which is not negative, are one thing in several rows."""

    label: str
    start: float
    end: float
    key: int
    group: str = ""  # those of a group have one colour
    is_critical: bool = False
    has_failed: bool = False
    related: tuple[int, ...] = ()  # the keys that are marked while it is selected
    briefer: tuple[str, ...] = ()  # ever shorter labels, for a bar that has no room for its own


class Row(NamedTuple):
    label: str
    bars: Sequence[Bar]


class Moment(NamedTuple):
    """A line across all the rows."""

    time: float
    label: str


def gantt(
    rows: Sequence[Row],
    details: Mapping[int, Content] = {},
    moments: Sequence[Moment] = (),
    selected: int | None = None,
    critical: str = "critical path",
    calendar: Calendar | None = None,
    groups: Sequence[str] = (),
) -> Html | None:
    """`details` has, by key, what to say below the chart of the bar that is selected. None if there is no bar.

    The legend has the `groups` first, in their order.
    """
    total = sum(len(row.bars) for row in rows)
    used = dict.fromkeys(bar.group for row in rows for bar in row.bars)
    ordered = dict.fromkeys(group for group in groups if group in used) | used
    hues = {group: number % MOST_GROUPS for number, group in enumerate(ordered)}
    rows = _earliest(rows, selected)
    bars = [bar for row in rows for bar in row.bars]
    if not bars:
        return None
    axis = _Axis(bars, moments[:_MOST_MOMENTS], calendar)
    lines = (tag("i.moment", style=f"left:{axis.place(each.time)}") for each in axis.moments)
    if axis.moments:
        rows.insert(0, Row("events", [Bar(text, at, at, -1) for at, text in axis.moments]))
    body = (_row(row, axis, hues) for row in rows)
    sizes = f"--least:{axis.width}px;--letters:{max(width_of(clipped(row.label)) for row in rows)}"
    sizes += f";--digits:{axis.digits:.1f}"
    sheet = tag("div.sheet", axis.heading(), body, tag("div.lines", axis.lines(), lines), style=sizes)
    panels = (
        tag("div.about", details[key], data_key=key, hidden=key != selected)
        for key in sorted({bar.key: None for bar in bars if bar.key in details}, key=lambda key: key != selected)
    )
    zoom = (
        tag("button", sign, type="button", data_zoom=repr(factor), aria_label=name)
        for sign, factor, name in (("\u2212", 0.5, "Zoom out"), ("+", 2, "Zoom in"))
    )
    legend = (
        tag("span.controls", zoom, hidden=True),
        tag("span.sample.critical", f"▸ {critical}") if any(bar.is_critical for bar in bars) else None,
        tag("span.sample.failed", "✗ fails") if any(bar.has_failed for bar in bars) else None,
        (tag(f"span.key.c{hue}", clipped(name)) for name, hue in hues.items() if name and 1 < len(hues) <= MOST_GROUPS),
    )
    parts = (
        tag("div.legend", legend),
        tag("div.scroll", sheet),
        tag("p.readout", hidden=True),
        within(1_500_000, panels),
    )
    return joined([tag("div.gantt", parts, data_selected=selected), left_out(len(bars), total, "bars")])


def lanes(spans: Sequence[tuple[float, float]]) -> list[int]:
    """For each span, the first lane that is free at its start. That takes the fewest lanes."""
    found, free, busy = [0] * len(spans), list[int](), list[tuple[float, int]]()
    for index in sorted(range(len(spans)), key=spans.__getitem__):
        start, end = spans[index]
        while busy and busy[0][0] <= start:
            heappush(free, heappop(busy)[1])
        found[index] = heappop(free) if free else len(busy)
        heappush(busy, (end, found[index]))
    return found


def _earliest(rows: Sequence[Row], selected: int | None) -> list[Row]:
    order = sorted(
        (bar.key != selected, bar.start, number, place)
        for number, row in enumerate(rows)
        for place, bar in enumerate(row.bars)
        if abs(bar.start) < _LARGEST and abs(bar.end) < _LARGEST
    )
    kept: dict[int, list[Bar]] = {}
    for *_, number, place in sorted(order[:MOST_BARS], key=lambda entry: entry[1:]):
        kept.setdefault(number, []).append(rows[number].bars[place])
    return [Row(rows[number].label, kept[number]) for number in sorted(kept)]


class _Axis:
    def __init__(self, bars: Sequence[Bar], moments: Sequence[Moment], calendar: Calendar | None) -> None:
        self.text = calendar.text if calendar else _time
        first, last = float(min(bar.start for bar in bars)), float(max(bar.end for bar in bars))
        self.first = 0 if 0 <= first <= last / 2 and not calendar else first
        self.length = last - self.first or max(abs(last) / 1e6, 1)
        # One far beyond the last bar would squeeze them all.
        self.moments = [each for each in moments if self.first <= each.time <= last + self.length / 4]
        self.length = max([self.length, *(float(each.time) - self.first for each in self.moments)]) * 1.02
        usual = median([float(bar.end - bar.start) for bar in bars if bar.end > bar.start] or [self.length])
        self.width = ceil(min(_PIXELS_FOR_A_BAR * self.length / usual, _WIDEST))
        if self.width < 2 * _USUAL_WIDTH:  # to see it whole is worth more than a few letters on each bar
            self.width = min(self.width, _USUAL_WIDTH)
        rough = max(self.length * _PIXELS_FOR_A_TICK / max(self.width, _USUAL_WIDTH), 1e-9)
        step = calendar.step(rough) if calendar else round_step(rough)
        if all(bar.start % 1 == 0 == bar.end % 1 for bar in bars):
            step = max(step, 1)
        numbers = range(ceil(self.first / step), floor((self.first + self.length) / step) + 1)
        self._step, self._ticks = step, [step * number for number in numbers]
        # Where the marks lack room, every second one goes, and then every second of the rest: see views.css.
        self._strides = [number & -number or 1 << len(numbers).bit_length() for number in numbers]
        self._marks = calendar.marks(self._ticks, self._strides) if calendar else list(map(_time, self._ticks))
        self.digits = max((len(mark) - sum(map(mark.count, ",.:- ")) / 3 for mark in self._marks), default=0)

    def share(self, length: float) -> str:
        return f"{float(length) / self.length:.3%}"

    def pixels(self, length: float) -> float:
        """As the chart opens, fitted to a usual window."""
        return float(length) / self.length * _USUAL_WIDTH

    def place(self, time: float) -> str:
        return self.share(float(time) - self.first)

    def heading(self) -> Html:
        marks = (
            tag("span", mark, style=self._style(at, min(stride * self._step, self.first + self.length - at)))
            for at, stride, mark in zip(self._ticks, self._strides, self._marks, strict=True)
        )
        return tag("div.row.axis", tag("div.name"), tag("div.track", marks))

    def lines(self) -> Iterator[Html]:
        ticks = zip(self._ticks, self._strides, strict=True)
        return (tag("i", style=self._style(at, stride * self._step)) for at, stride in ticks)

    def _style(self, time: float, room: float) -> str:
        return f"left:{self.place(time)};--room:{self.share(room)}"


def _row(row: Row, axis: _Axis, hues: Mapping[str, int]) -> Html:
    room = axis.length * _ROOM_FOR_A_POINT * _USUAL_WIDTH / max(axis.width, _USUAL_WIDTH)
    places = lanes([(bar.start, bar.end if bar.end > bar.start else float(bar.start) + room) for bar in row.bars])
    bars = (
        _bar(bar, lane, axis, hues[bar.group] if bar.key >= 0 else None)
        for bar, lane in zip(row.bars, places, strict=True)
    )
    name = tag("div.name", clipped(row.label), title=clipped(row.label))
    return tag("div.row", name, tag("div.track", bars, style=f"--lanes:{max(places) + 1}"))


def _bar(bar: Bar, lane: int, axis: _Axis, hue: int | None) -> Html:
    is_point = bar.end <= bar.start
    when = f"at {axis.text(bar.start)}" if is_point else f"{axis.text(bar.start)} to {axis.text(bar.end)}"
    kinds = {"point": is_point, "critical": bar.is_critical, "failed": bar.has_failed, f"c{hue}": hue is not None}
    remark = " (fails)" if bar.has_failed else " (critical)" if bar.is_critical else ""
    width = "" if is_point else f";width:{axis.share(bar.end - bar.start)}"
    letters = axis.pixels(bar.end - bar.start) / _PIXELS_FOR_A_LETTER - 1 - bar.is_critical
    labels = [bar.label] if is_point else [bar.label, *bar.briefer]
    label = next((each for each in labels if width_of(each) <= letters), labels[-1])
    kinds["narrow"] = not is_point and width_of(label) > letters
    kinds["letter"] = width_of(label) == 1
    # Names that end in a number differ there, so they are cut from the left.
    kinds["numbered"] = kinds["narrow"] and bool(bar.briefer) and label[-1:].isdigit()
    return tag(
        ".".join(["button.span", *(kind for kind, holds in kinds.items() if holds)]),
        tag("span", tag("bdi", clipped(label)) if kinds["numbered"] else clipped(label)),
        type="button",
        title=f"{clipped(bar.label)}: {when}{remark}",
        style=f"left:{axis.place(bar.start)};--lane:{lane}{width}",
        data_key=bar.key if bar.key >= 0 else None,
        data_related=" ".join(map(str, bar.related[:50])) or None,
    )


def _time(time: float) -> str:
    if type(time) is float and abs(time) >= 0.1 and abs(round(time, 6) - time) > 1e-12 * abs(time):
        time = round(time, 3)
    return f"{time:,}" if type(time) is int else f"{float(time) + 0.0:,.12g}"
