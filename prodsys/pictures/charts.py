"""Line charts, as SVG."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, log10

from prodsys.pictures.markup import Content, Html, clipped, left_out, note, tag

Points = Sequence[Sequence[float]]

_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 350.0, 170.0, 40.0, 22.0, 8.0, 22.0
_MOST_POINTS, _MOST_CHARTS = 200, 24
_LARGEST = 1e300
_RESULTS = {name: f"{name} of the best plan" for name in ("cost", "makespan")}


def progress_charts(progress: Mapping[str, Points], first: Html | None = None) -> Content:
    """A chart for each search whose figure changed. Their scales differ, as do their heuristics."""
    lines = {_RESULTS.get(name, name): points for name, points in progress.items()}
    lines = {name: points for name, points in lines.items() if len(points) > 1}
    charts = [
        chart(f"{name}, from {points[0][0]:.2f} s on", {name: [(t - points[0][0], v) for t, v in points]}, " s")
        for name, points in list(lines.items())[:_MOST_CHARTS]
    ]
    if not (charts or first):
        return None
    said = "Over time, a greedy search has its least estimate so far, and A* and its like the bound that they reached."
    return tag("div.charts", first, charts), note(said) if charts else None, left_out(len(charts), len(lines), "charts")


def round_step(rough: float) -> float:
    """The least figure such as 1, 2, 5 or 10 that is as large."""
    unit = 10.0 ** floor(log10(rough))
    return next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)


def _ticks(highest: float, least_step: float, lowest: float = 0) -> list[float]:
    """Round figures that cover both, and 0."""
    lowest = min(lowest, 0)
    step = round_step(max((max(highest, 0) - lowest) / 5, least_step))
    return [step * number for number in range(floor(lowest / step), max(ceil(highest / step), 1) + 1)]


def _time(time: float, unit: str, last: float) -> str:
    return f"{time * 1000:g} ms" if unit and last < 1 else f"{time:g}{unit}"


def chart(title: str, series: Mapping[str, Points], unit: str = "") -> Html | None:
    """Over seconds, a figure holds until the next. With no `unit`, the points are steps, and lines join them."""
    series = {name: kept for name, points in series.items() if (kept := [p for p in points if abs(p[1]) < _LARGEST])}
    every = [point for points in series.values() for point in points]
    if not every:
        return None
    is_whole = all(value == int(value) for _, value in every)
    across = _ticks(max(time for time, _ in every), 0.0001 if unit else 1)
    values = [value for _, value in every]
    up = _ticks(max(values), 1 if is_whole else 0.001, min(values))

    def place(time: float, value: float) -> tuple[float, float]:
        x = _LEFT + time / across[-1] * (_WIDTH - _LEFT - _RIGHT)
        return x, _HEIGHT - _BOTTOM - (value - up[0]) / (up[-1] - up[0]) * (_HEIGHT - _TOP - _BOTTOM)

    def line(points: Points) -> Iterator[Html]:
        kept = [*points[: -1 : ceil(len(points) / _MOST_POINTS)], points[-1]]
        places = [place(*point) for point in kept]
        rest = "".join(f"H{x:.1f}V{y:.1f}" if unit else f"L{x:.1f} {y:.1f}" for x, y in places[1:])
        yield tag("path.line", d=f"M{places[0][0]:.1f} {places[0][1]:.1f}{rest}")
        for (time, value), (x, y) in zip(kept, places, strict=True) if len(kept) <= 40 else ():
            yield tag("circle", tag("title", f"{value:g} at {time:g}{unit}"), cx=x, cy=y, r=2.5)

    parts: list[Content] = [
        tag("text", _time(time, unit, across[-1]), x=place(time, 0)[0], y=_HEIGHT - 5) for time in across
    ]
    for value in up:
        y = place(0, value)[1]
        parts.append(tag("path.rule", d=f"M{_LEFT} {y:.1f}H{_WIDTH - _RIGHT}"))
        parts.append(tag("text.end", f"{value:.4g}", x=_LEFT - 6, y=y + 4))
    parts += (tag(f"g.series.c{number}", line(points)) for number, points in enumerate(series.values()))
    legend = (tag(f"span.key.c{number}", clipped(name)) for number, name in enumerate(series) if len(series) > 1)
    drawing = tag("svg.chart", parts, viewBox=f"0 0 {_WIDTH:g} {_HEIGHT:g}", role="img", aria_label=clipped(title))
    return tag("figure", tag("figcaption", clipped(title)), drawing, legend)
