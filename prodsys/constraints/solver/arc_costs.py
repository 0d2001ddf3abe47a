"""Finds the cost of each arc of a circuit in a sum of values that are looked up by successor."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from prodsys.constraints.model import Circuit, Relation, Sum, TableConstraint


class ArcCosts(NamedTuple):
    """The sum is that of `matrix[tail][head]` over the arcs, plus the `rest`. An arc that cannot be has None."""

    matrix: list[list[int | None]]
    rest: Sum


def arc_costs(circuit: Circuit, total: Sum, definitions: Mapping[int, Relation]) -> ArcCosts | None:
    """None unless it has a look-up for most of the nodes. `definitions` has each defined variable's."""
    tails = {variable: tail for tail, variable in enumerate(circuit.inputs)}
    lookups: dict[int, list[tuple[int, list[TableConstraint]]]] = {}
    rest = {}
    for variable, weight in zip(total.inputs, total.weights, strict=True):
        source, tables = variable, []  # a cost that is not whole is looked up in two steps
        while (
            source not in tails and type(table := definitions.get(source)) is TableConstraint and len(table.inputs) == 1
        ):
            source = table.inputs[0]
            tables.append(table)
        if tables and source in tails:
            lookups.setdefault(tails[source], []).append((weight, tables))
        else:
            rest[variable] = weight
    if 2 * len(lookups) < len(circuit.nodes):
        return None
    matrix: list[list[int | None]] = [[0] * len(circuit.nodes) for _ in circuit.nodes]
    for tail, own in lookups.items():
        for weight, tables in own:
            values: list[int | None] = list(circuit.nodes)
            for table in reversed(tables):
                values = [None if value is None else table.rows.get((value,)) for value in values]
            pairs = zip(matrix[tail], values, strict=True)
            matrix[tail] = [None if cost is None or more is None else cost + weight * more for cost, more in pairs]
    return ArcCosts(matrix, total._replace(inputs=tuple(rest), weights=tuple(rest.values())))
