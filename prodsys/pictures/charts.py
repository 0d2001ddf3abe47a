"""Charts of a search's progress."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import ceil, floor, log10

from prodsys.pictures.markup import Content, Html, clipped, tag

Points = Sequence[Sequence[float]]

COLOURS = 12
_WIDTH, _HEIGHT, _LEFT, _RIGHT, _TOP, _BOTTOM = 560.0, 230.0, 58.0, 22.0, 24.0, 26.0
_MOST_POINTS, _MOST_SERIES = 200, 16


def progress_charts(progress: Mapping[str, Points], seconds: float) -> Html | None:
    """One chart for the searches' estimates, and one for the costs of the plans, if there were several."""
    drawable = {name: [p for p in points if abs(p[1]) < 1e300] for name, points in progress.items()}
    costs = drawable.pop("cost", [])
    searches = {name: points for name, points in drawable.items() if points}
    charts = [
        _chart("least estimate so far, or A*'s bound", searches, seconds) if searches else None,
        _chart("cost of the best plan", {"cost": costs}, seconds) if len(costs) > 1 else None,
    ]
    return tag("div.charts", charts) if any(charts) else None


def _ticks(highest: float, least_step: float) -> list[float]:
    """Round figures from 0 that cover it."""
    rough = max(highest / 5, least_step)
    unit = 10.0 ** floor(log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [step * number for number in range(max(ceil(highest / step), 1) + 1)]


def _chart(title: str, series: Mapping[str, Points], seconds: float) -> Html:
    every = [point for points in series.values() for point in points]
    seconds = max(seconds, *(time for time, _ in every))
    is_whole = all(value == int(value) for _, value in every)
    across, up = _ticks(seconds, 0.001), _ticks(max(value for _, value in every), 1 if is_whole else 0.001)

    def place(time: float, value: float) -> tuple[float, float]:
        x = _LEFT + time / across[-1] * (_WIDTH - _LEFT - _RIGHT)
        return x, _HEIGHT - _BOTTOM - max(value, 0) / up[-1] * (_HEIGHT - _TOP - _BOTTOM)

    def line(name: str, points: Points) -> Iterator[Html]:
        kept = [*points[: -1 : ceil(len(points) / _MOST_POINTS)], points[-1]]
        places = [place(*point) for point in kept]
        steps = "".join(f"H{x:.1f}V{y:.1f}" for x, y in places[1:])
        yield tag("path.line", d=f"M{places[0][0]:.1f} {places[0][1]:.1f}{steps}")
        for (time, value), (x, y) in zip(kept, places, strict=True):
            yield tag("circle", tag("title", f"{clipped(name)}: {value:g} at {time:g} s"), cx=x, cy=y, r=2.5)

    parts: list[Content] = [tag("text.caption", title, x=_LEFT, y=12)]
    for value in up:
        y = place(0, value)[1]
        parts += (
            tag("path.rule", d=f"M{_LEFT} {y:.1f}H{_WIDTH - _RIGHT}"),
            tag("text.end", f"{value:g}", x=_LEFT - 8, y=y + 4),
        )
    parts += (tag("text", f"{time:g} s", x=place(time, 0)[0], y=_HEIGHT - 8) for time in across)
    shown = list(enumerate(series.items()))[:_MOST_SERIES]
    parts += (tag(f"g.series.c{number % COLOURS}", line(*each)) for number, each in shown)
    legend = (tag(f"span.key.c{number % COLOURS}", clipped(name)) for number, (name, _) in shown)
    chart = tag("svg.chart", parts, viewBox=f"0 0 {_WIDTH:g} {_HEIGHT:g}", role="img", aria_label=title)
    return tag("figure", chart, tag("figcaption", legend))
