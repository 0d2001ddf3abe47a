"""A solution's circuits as routes, with what each leg costs and where each node lies."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from math import cos, radians
from typing import NamedTuple

from prodsys.constraints.model import label
from prodsys.constraints.views.costs import Breakdown
from prodsys.constraints.views.evaluation import Evaluation
from prodsys.constraints.views.shapes import described, nouns
from prodsys.datafiles.columns import folded
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.transform import walk
from prodsys.language.values import Value

# The names of the fields that place a node: across, and up.
_AXES = (
    ("x", "y"),
    ("easting", "northing"),
    ("longitude", "latitude"),
    ("lon", "lat"),
    ("lng", "lat"),
    ("long", "lat"),
)
_FARTHEST = 1e100


class Route(NamedTuple):
    """It goes from each stop to the next, and from the last to the first. `costs` has, for sums in the objective,
    the part of the leg from each stop. `points` are on a plane, or empty.
    """

    name: str
    variable: str
    stops: Sequence[Value]
    costs: Mapping[str, Sequence[Value]]
    points: Sequence[tuple[float, float]]


def _is_circuit(node: object) -> bool:
    return isinstance(node, nodes.Aggregate) and node.function == "circuit"


def routes(evaluation: Evaluation, breakdowns: Sequence[Breakdown]) -> Iterator[Route]:
    for node, bindings, at in evaluation.required(evaluation.program.constraints, _is_circuit):
        assert isinstance(node, nodes.Aggregate) and isinstance(node.element, nodes.Call)
        successor, outer = node.element.arguments[1], {name: bindings[name] for name in node.outer}
        variable, indexes = _chooser(successor, node.conditions)
        rows = [row for _, row in evaluation.matches(node.conditions, outer, (*node.element.arguments, *indexes), at)]
        arcs = {here: there for here, there, *_ in rows}
        stops, here = [], next(iter(arcs), None)
        while here in arcs:
            stops.append(here)
            here = arcs.pop(here)
        if not stops:
            continue
        legs = {label(variable, tuple(index)): here for here, _, *index in rows}
        costs = {each.text: _costs(evaluation, each, variable, legs, stops) for each in breakdowns}
        names = nouns(evaluation.program.constraints, evaluation.program)
        name = described([(names.get(each, f"{each} ="), value) for each, value in outer.items()])
        yield Route(
            name, variable, stops, {text: each for text, each in costs.items() if each}, _points(evaluation, stops)
        )


def _chooser(successor: nodes.Expression, conditions: nodes.Conditions) -> tuple[str, Sequence[nodes.Expression]]:
    """The decision that chooses a leg: the successor, or one for each arc, such as `use[?a, ?b]`."""
    arcs = (each for each in walk(conditions) if isinstance(each, nodes.Decision) and successor in each.indexes)
    decision = successor if isinstance(successor, nodes.Decision) else next(arcs, None)
    return (decision.name, decision.indexes) if decision else ("", ())


def _costs(
    evaluation: Evaluation, breakdown: Breakdown, variable: str, legs: Mapping[str, Value], stops: Sequence[Value]
) -> list[Value]:
    """A summand belongs to the leg whose successor it reads. Empty if the sum is not one over legs."""
    totals: dict[Value, Value] = {}
    is_hidden = not any(each.partition("[")[0] == variable for part in breakdown.summands for each in part.decisions)
    if not evaluation.mentions(breakdown.aggregate, lambda n: isinstance(n, nodes.Decision) and n.name == variable):
        return []
    for _, value, bindings, decisions in breakdown.summands:
        # Within a function, it is taken to read the successor of the node that it is given.
        read = [label(variable, (each,)) for each in bindings.values()] if is_hidden else decisions
        if len(own := {legs[each] for each in read if each in legs}) > 1:
            return []
        for stop in own:
            totals[stop] = totals.get(stop, 0) + value
    return [totals.get(stop, 0) for stop in stops] if totals else []


def _points(evaluation: Evaluation, stops: Sequence[Value]) -> list[tuple[float, float]]:
    """From a relation with a pair of such fields, and another field that has each stop just once."""
    for name, relation in evaluation.program.relations.items():
        fields = [folded(field.name) for field in relation.fields]
        for across, up in ((fields.index(x), fields.index(y)) for x, y in _AXES if x in fields and y in fields):
            rows = list(evaluation.database.table(name))
            for column in (each for each in range(len(fields)) if each not in (across, up)):
                places = {row[column]: (row[across], row[up]) for row in rows}
                if len(places) == len(rows) and all(
                    stop in places and all(map(_is_near, places[stop])) for stop in stops
                ):
                    points = [(float(places[stop][0]), float(places[stop][1])) for stop in stops]
                    is_on_globe = fields[up].startswith("lat")
                    narrowing = cos(radians(sum(y for _, y in points) / len(points))) if is_on_globe else 1
                    return [(x * narrowing, y) for x, y in points]
    return []


def _is_near(value: Value) -> bool:
    return type(value) in (int, float, Decimal) and abs(value) < _FARTHEST
