"""Draws an acyclic graph as SVG, from the top down, in layers (Sugiyama, Tagawa and Toda, 1981).

Nodes take the even layers. An edge has a box in each layer that it crosses, and the last of them holds its label.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from itertools import accumulate, pairwise
from math import inf
from statistics import fmean
from textwrap import wrap
from typing import TYPE_CHECKING
from unicodedata import east_asian_width

from prodsys.pictures.markup import Content, Html, clipped, tag
from prodsys.pictures.right_to_left import CLOSE, OPEN, isolated

if TYPE_CHECKING:
    from networkx import DiGraph

_LETTER, _LINE, _GAP, _MARGIN = 7.3, 15.0, 12.0, 10.0
_MOST_LINES, _MOST_LETTERS = 4, 36
_SWEEPS = 12


class _Box:
    def __init__(self, label: str = "", padding: float = 0.0) -> None:
        self.label = label
        lines = label.split("\n") if label else []
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1} more"]
        self.lines = [part for line in lines for part in _wrapped(line)]
        self.width = max(map(text_width, self.lines), default=0.0) + 2 * padding
        self.height = len(self.lines) * _LINE + 1.5 * padding
        self.x = self.y = 0.0
        self.above: list[_Box] = []
        self.below: list[_Box] = []


def _wrapped(line: str) -> Iterator[str]:
    """A right-to-left name that is broken is isolated on each of its lines."""
    text, is_open = isolated(clipped(line)), False
    for part in [text] if len(text) <= _MOST_LETTERS + 8 else wrap(text, _MOST_LETTERS, break_on_hyphens=False):
        part = OPEN * is_open + part
        is_open = part.count(OPEN) > part.count(CLOSE)
        yield part + CLOSE * is_open


def text_width(text: str) -> float:
    return _LETTER * sum(1.7 if east_asian_width(each) in "WF" else each not in OPEN + CLOSE for each in text)


def diagram(graph: DiGraph) -> Html:
    import networkx

    generations = list(networkx.topological_generations(graph))
    ranks = {node: 2 * rank for rank, generation in enumerate(generations) for node in generation}
    boxes = {node: _Box(data["label"], 9.0) for node, data in graph.nodes(data=True)}
    layers: list[list[_Box]] = [[] for _ in range(2 * len(generations) - 1)]
    for node, box in boxes.items():
        layers[ranks[node]].append(box)
    routes = {}
    for tail, head, label in graph.edges(data="label", default=""):
        between = [*(_Box() for _ in range(ranks[head] - ranks[tail] - 2)), _Box(label, 2.0)]
        for rank, box in enumerate(between, ranks[tail] + 1):
            layers[rank].append(box)
        routes[tail, head] = [boxes[tail], *between, boxes[head]]
        for upper, lower in pairwise(routes[tail, head]):
            upper.below.append(lower)
            lower.above.append(upper)
    _order(layers)
    beside = {box: (layer, place) for layer in layers for place, box in enumerate(layer)}
    for _ in range(3):
        for route in routes.values():
            _straighten(route[1:-1], beside)
    width, height = _place(layers)
    numbers = {node: number for number, node in enumerate(graph)}
    edges = (
        tag(
            f"g.edge.{graph.edges[ends].get('kind', '')}",
            _edge(route),
            data_ends=f"{numbers[ends[0]]} {numbers[ends[1]]}",
        )
        for ends, route in routes.items()
    )
    nodes = (
        tag(f"g.node.{graph.nodes[node].get('kind', '')}", _labelled(box), data_node=numbers[node])
        for node, box in boxes.items()
    )
    size = {"width": width, "height": height, "viewBox": f"0 0 {width:.1f} {height:.1f}"}
    return tag("div.scroll.tall", tag("svg.diagram", edges, nodes, role="img", **size))  # type: ignore[arg-type]


def _order(layers: list[list[_Box]]) -> None:
    """Move each box towards the mean of its neighbours, in sweeps down and up."""
    for layer in layers:
        _spread(layer, [0.0] * len(layer))
    for sweep in range(_SWEEPS):
        is_down, is_late = sweep % 2 == 0, sweep >= _SWEEPS // 2
        for layer in layers if is_down else reversed(layers):
            near = {box: box.above + box.below if is_late else box.above if is_down else box.below for box in layer}
            wanted = {box: fmean([other.x for other in near[box] or [box]]) for box in layer}
            if not is_late:
                layer.sort(key=wanted.__getitem__)
            _spread(layer, [wanted[box] for box in layer])


def _straighten(boxes: list[_Box], beside: dict[_Box, tuple[list[_Box], int]]) -> None:
    """Line the boxes of one edge up, in runs that are as long as their neighbours leave room for."""
    runs: list[tuple[float, float, list[_Box]]] = []
    for box in boxes:
        layer, place = beside[box]
        low = max((o.x + (o.width + box.width) / 2 + _GAP for o in layer[max(place - 1, 0) : place]), default=-inf)
        high = min((o.x - (o.width + box.width) / 2 - _GAP for o in layer[place + 1 : place + 2]), default=inf)
        run = [box]
        if runs and max(low, runs[-1][0]) <= min(high, runs[-1][1]):
            earlier_low, earlier_high, earlier = runs.pop()
            low, high, run = max(low, earlier_low), min(high, earlier_high), [*earlier, box]
        runs.append((low, high, run))
    for low, high, run in runs:
        x = min(max(fmean([box.x for box in run]), low), high)
        for box in run:
            box.x = x


def _place(layers: list[list[_Box]]) -> tuple[float, float]:
    """Returns the size of the whole."""
    boxes = [box for layer in layers for box in layer]
    left, top = min(box.x - box.width / 2 for box in boxes) - _MARGIN, _MARGIN
    for layer in layers:
        height = max((box.height for box in layer), default=0.0)
        for box in layer:
            box.x, box.y, box.height = box.x - left, top + height / 2, box.height if box.lines else height
        top += height + 22
    return max(box.x + box.width / 2 for box in boxes) + _MARGIN, top - 22 + _MARGIN


def _spread(layer: Sequence[_Box], wanted: Sequence[float]) -> None:
    """The nearest places that keep the order with no overlap, by pooling adjacent violators."""
    offsets = list(accumulate(((a.width + b.width) / 2 + _GAP for a, b in pairwise(layer)), initial=0.0))
    pools: list[tuple[float, int]] = []
    for place, offset in zip(wanted, offsets, strict=False):
        total, count = place - offset, 1
        while pools and pools[-1][0] / pools[-1][1] > total / count:
            earlier, size = pools.pop()
            total, count = total + earlier, count + size
        pools.append((total, count))
    bases = (total / count for total, count in pools for _ in range(count))
    for box, offset, base in zip(layer, offsets, bases, strict=False):
        box.x = base + offset


def _port(node: _Box, others: list[_Box], other: _Box) -> float:
    """Edges meet a node side by side, in the order of where they lead."""
    place = sorted(others, key=lambda box: box.x).index(other)
    return node.x + (place - (len(others) - 1) / 2) * min(16.0, (node.width - 16) / len(others))


def _edge(route: list[_Box]) -> Content:
    tail, *between, head = route
    x, y = _port(tail, tail.below, between[0]), tail.y + tail.height / 2
    end_x, end_y = _port(head, head.above, between[-1]), head.y - head.height / 2
    path = f"M{x:.0f} {y:.0f}"
    stops = [(box.x, box.y - box.height / 2, box.y + box.height / 2) for box in between]
    for to_x, top, bottom in [*stops, (end_x, end_y - 6, end_y - 5)]:
        middle = (y + top) / 2
        if to_x != x:
            path += f"V{y:.0f}C{x:.0f} {middle:.0f} {to_x:.0f} {middle:.0f} {to_x:.0f} {top:.0f}"
        x, y = to_x, bottom
    path += f"V{y:.0f}"
    arrow = tag("path.arrow", d=f"M{end_x:.0f} {end_y:.0f}l-3.5 -7h7z")
    return tag("path.line", d=path), arrow, _labelled(between[-1]) if between[-1].lines else None


def _labelled(box: _Box) -> Iterator[Html]:
    yield tag("title", clipped(box.label, 600))
    yield tag("rect", x=box.x - box.width / 2, y=box.y - box.height / 2, width=box.width, height=box.height, rx=6)
    for number, line in enumerate(box.lines):
        yield tag("text", Html(escape(line)), x=box.x, y=box.y + (number - (len(box.lines) - 1) / 2) * _LINE + 4)
