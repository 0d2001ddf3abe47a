"""Posting of `NoOverlap`, `Cumulative` and `Circuit`, each of which has several propagators."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.constraints.model import Circuit, Constraint, Cumulative, NoOverlap, Precedes, Sum
from prodsys.constraints.solver.arc_costs import arc_costs
from prodsys.constraints.solver.circuit import Connectivity, Subtours
from prodsys.constraints.solver.cumulative import CumulativePropagator
from prodsys.constraints.solver.disjunctive import Disjunction, Disjunctive
from prodsys.constraints.solver.domains import Domains
from prodsys.constraints.solver.globals import AllDifferentPropagator
from prodsys.constraints.solver.held_karp import MOST_COST, HeldKarp
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import BatchedMeter

_MOST_TOUR_BOUNDS = 3
_MOST_NODES_BOUNDED = 1000


def global_propagators(
    constraints: Sequence[Constraint], domains: Domains, meter: BatchedMeter
) -> Iterator[Propagator]:
    for relation, target, _, _ in constraints:
        if type(relation) is Precedes and target is not None:
            yield Disjunction(domains, relation.inputs, target)
        elif type(relation) is NoOverlap and relation.count > 1:
            yield Disjunctive(domains, relation.starts, relation.lengths, relation.presences, meter)
        elif type(relation) is Cumulative and relation.count:
            yield from _of_cumulative(relation, domains, meter)
        elif type(relation) is Circuit:
            successors, nodes, is_partial, _ = relation
            yield AllDifferentPropagator(domains, successors, (0,) * len(nodes))
            yield Subtours(domains, successors, nodes, is_partial)
            yield Connectivity(domains, successors, nodes, is_partial, meter)
            if not is_partial and 3 < len(nodes) <= _MOST_NODES_BOUNDED:
                yield from _tour_bounds(relation, constraints, domains, meter)


def _of_cumulative(resource: Cumulative, domains: Domains, meter: BatchedMeter) -> Iterator[Propagator]:
    columns = resource.starts, resource.lengths, resource.presences
    yield CumulativePropagator(domains, *columns, resource.demands, resource.capacity, meter)
    # Of the intervals with the greatest demands, no two may fit side by side.
    demands = [domains.low[each] for each in resource.demands]
    heaviest = sorted(range(resource.count), key=lambda each: -demands[each])
    count = 1
    while (
        count < len(heaviest)
        and demands[heaviest[count - 1]] + demands[heaviest[count]] > domains.high[resource.capacity]
    ):
        count += 1
    if count > 2:
        starts, lengths, presences = ([column[each] for each in heaviest[:count]] for column in columns)
        yield Disjunctive(domains, starts, lengths, presences, meter)


def _tour_bounds(
    circuit: Circuit, constraints: Sequence[Constraint], domains: Domains, meter: BatchedMeter
) -> Iterator[Propagator]:
    """One for each sum that has the tour's cost in it. The objective is among the last."""
    definitions = {target: relation for relation, target, _, _ in constraints if target is not None}
    count = 0
    for total, target, _, _ in reversed(constraints):
        if type(total) is not Sum or 2 * len(total.inputs) < len(circuit.nodes):
            continue
        if total.relation == "value" and target is not None:
            total = Sum((*total.inputs, target), (*total.weights, -1), total.constant, "==")
        elif target is not None or total.relation == "!=":
            continue
        if count < _MOST_TOUR_BOUNDS and (found := arc_costs(circuit, total, definitions)):
            costs = _filled(found.matrix)
            if 2 * max([abs(cost) for row in costs for cost in row]) * len(costs) < MOST_COST:
                others, weights, constant, _ = found.rest
                count += 1
                yield HeldKarp(domains, circuit.inputs, circuit.nodes, costs, others, weights, -constant, meter)


def _filled(matrix: Sequence[Sequence[int | None]]) -> list[list[int]]:
    """An arc that cannot be may have any cost. It gets one that keeps the matrix symmetric, if it is."""
    arcs = [[None if tail == head else cost for head, cost in enumerate(row)] for tail, row in enumerate(matrix)]
    usual = next((cost for row in arcs for cost in row if cost is not None), 0)
    return [
        [cost if cost is not None else usual if back is None else back for cost, back in zip(row, column, strict=True)]
        for row, column in zip(arcs, zip(*arcs, strict=True), strict=True)
    ]
