"""A circuit as its legs in order, beside a map if its nodes have places."""

from __future__ import annotations

from collections.abc import Sequence
from math import atan2, degrees

from prodsys.constraints.views.routes import Route
from prodsys.language.values import text_of
from prodsys.pictures.markup import Content, Html, clipped, left_out, shortened, table, tag
from prodsys.pictures.solving.grids import NAMED_COLOURS
from prodsys.text import width_of

_MOST_ROUTES, _MOST_LEGS, _MOST_LABELS, _MOST_POINTS = 50, 1_000, 120, 5_000
_LONGEST_LABEL = 28
_SIZE, _MARGIN = 520, 44
_LETTER, _LINE = 7.3, 12  # pixels
_COLOURS = 12  # as in views.css


def route_figures(routes: Sequence[Route]) -> Content:
    shown = routes[:_MOST_ROUTES]
    tables = (tag("figure", tag("figcaption", clipped(route.name)), _legs(route)) for route in shown)
    return tag("div.grids.routes", _map(shown), tables), left_out(len(shown), len(routes), "routes")


def _legs(route: Route) -> Content:
    stops = [clipped(text_of(stop)) for stop in route.stops]
    legs = zip(stops, [*stops[1:], stops[0]], *route.costs.values(), strict=True)
    rows = [[str(at), here, there, *map(_cost, costs)] for at, (here, there, *costs) in enumerate(legs, 1)]
    totals = [["", "", tag("b", "Total"), *(tag("b", _cost(sum(each))) for each in route.costs.values())]]
    costs = ["cost"] if len(route.costs) == 1 else list(map(clipped, route.costs))
    listed = table(["leg", "from", "to", *costs], rows[:_MOST_LEGS] + totals * bool(costs), numbers_from=3)
    return listed, left_out(_MOST_LEGS, len(rows), "legs")


def _cost(value: object) -> str:
    return f"{value:.10g}" if isinstance(value, float) else text_of(value)


def _map(routes: Sequence[Route]) -> Html | None:
    points = [point for route in routes for point in route.points]
    if not 0 < len(points) <= _MOST_POINTS:
        return None
    (left, *_, right), (bottom, *_, top) = (sorted(axis * 2) for axis in zip(*points, strict=True))
    scale = _SIZE / (max(right - left, top - bottom) or 1)
    lines: list[Content] = []
    marks: dict[str, Content] = {}
    boxes = [(_MARGIN + (x - left) * scale, _MARGIN + (top - y) * scale + 4, 4.0) for x, y in points]  # the nodes
    is_named = all(route.name in NAMED_COLOURS for route in routes)  # or the red van might go in blue
    hues = [NAMED_COLOURS[route.name] if is_named else f"c{at % _COLOURS}" for at, route in enumerate(routes)]
    for number, route in enumerate(routes):
        placed = [(_MARGIN + (x - left) * scale, _MARGIN + (top - y) * scale) for x, y in route.points]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in placed)
        arrows = map(_arrow, placed, [*placed[1:], *placed[:1]]) if len(points) <= _MOST_LABELS else ()
        lines.append(tag(f"g.{hues[number]}", tag("polygon", tag("title", clipped(route.name)), points=path), arrows))
        for at, (stop, (x, y)) in enumerate(zip(route.stops, placed, strict=False)):
            dot = tag("circle" if at else "circle.first", tag("title", clipped(text_of(stop))), cx=x, cy=y, r=4)
            if text_of(stop) not in marks:
                name = (
                    _label(shortened(text_of(stop), _LONGEST_LABEL), x, y, boxes)
                    if len(points) <= _MOST_LABELS
                    else None
                )
                marks[text_of(stop)] = dot, name
    width, height = ((right - left) * scale + 2 * _MARGIN, (top - bottom) * scale + 2 * _MARGIN)
    drawing = tag("svg.map", lines, marks.values(), viewBox=f"0 0 {width:.0f} {height:.0f}", width=width, role="img")
    keys = (tag(f"span.key.{hues[at]}", clipped(each.name)) for at, each in enumerate(routes) if routes[1:])
    return tag("figure", drawing, keys)


def _label(text: str, x: float, y: float, boxes: list[tuple[float, float, float]]) -> Html:
    """On the side of its node where it covers the fewest `boxes`, each a middle and half a width. It joins them."""
    half = _LETTER * width_of(text) / 2

    def covered(place: tuple[float, float]) -> int:
        return sum(abs(place[0] - u) < half + other and abs(place[1] - v) < _LINE for u, v, other in boxes)

    across, down = min([(x, y - 9), (x, y + 17), (x + half + 7, y + 4), (x - half - 7, y + 4)], key=covered)
    boxes.append((across, down, half))
    return tag("text", text, x=across, y=down)


def _arrow(here: tuple[float, float], there: tuple[float, float]) -> Html:
    (x, y), (u, v) = here, there
    placing = f"translate({(x + u) / 2:.1f} {(y + v) / 2:.1f}) rotate({degrees(atan2(v - y, u - x)):.0f})"
    return tag("path", d="M5 0L-4 4V-4Z", transform=placing)
