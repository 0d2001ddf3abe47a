"""Prepares a model's resources for solving: finds those that are stated pair by pair, and orders their intervals."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from itertools import combinations

from prodsys.constraints.model import Constraint, Maximum, Model, NoOverlap, Precedes, Sum
from prodsys.limits import Meter

_MOST_ORDERED = 64  # intervals of one resource
_MOST_ORDERS = 30_000


def with_resources(model: Model, meter: Meter) -> Model:
    """It has the same solutions. A source no longer tells all that a constraint stands for."""
    if _may_have_disjunctions(model):
        from prodsys.constraints.disjunctions import with_no_overlap

        model = with_no_overlap(model, meter)
    counts = [each.relation.count for each in model.constraints if type(each.relation) is NoOverlap]
    if not 0 < sum([count * (count - 1) // 2 for count in counts if count <= _MOST_ORDERED]) <= _MOST_ORDERS:
        return model
    ordered = copy(model)
    ordered.domains, ordered.constraints = model.domains[:], []
    orders: dict[Precedes, int] = {}
    for constraint in model.constraints:
        if type(resource := constraint.relation) is NoOverlap and resource.count <= _MOST_ORDERED:
            pairs = list(_pairs(resource, model.domains))
            meter.spend(5 * len(pairs))
            for pair in pairs:
                if pair not in orders:
                    orders[pair] = ordered.variable(range(2))
                    ordered.constraints.append(Constraint(pair, orders[pair]))
            inputs = (*resource.inputs[: 3 * resource.count], *map(orders.__getitem__, pairs))
            constraint = constraint._replace(relation=resource._replace(inputs=inputs))
        ordered.constraints.append(constraint)
    return ordered


def _may_have_disjunctions(model: Model) -> bool:
    """A quick test: two variables that are no truth values are compared within an `or`, or through a maximum."""
    domains, maxima, count = model.domains, set(), 0
    for relation, target, _, _ in model.constraints:
        if type(relation) is Maximum:
            maxima.add(target)
        elif type(relation) is Sum and relation.relation == "<=":
            if target is None:
                count += bool(maxima) and not maxima.isdisjoint(relation.inputs)
            else:
                count += sum([len(domains[each]) > 2 for each in relation.inputs]) > 1
    return count > 2


def _pairs(resource: NoOverlap, domains: Sequence[Sequence[int]]) -> Iterator[Precedes]:
    """Those whose windows let them meet."""
    intervals = sorted(zip(resource.starts, resource.lengths, resource.presences, strict=True))
    windows = [(domains[start][0], domains[start][-1] + domains[length][-1]) for start, length, _ in intervals]
    for (one, (first, last)), (other, (begin, end)) in combinations(zip(intervals, windows, strict=True), 2):
        if first < end and begin < last:
            yield Precedes((*one, *other))
