"""Prepares a model's resources for solving: finds those that are stated pair by pair, and orders their intervals."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from copy import copy
from itertools import combinations

from prodsys.constraints.flatten.terms import Variables
from prodsys.constraints.model import Maximum, Model, NoOverlap, Precedes, Sum
from prodsys.constraints.submodel import trimmed
from prodsys.limits import Meter

_MOST_ORDERED = 64  # intervals of one resource
_MOST_ORDERS = 30_000
_MOST_PAIRS = 100_000
_MOST_MACHINES = 1000


def with_resources(model: Model, meter: Meter) -> Model:
    """It has the same solutions, but a source no longer tells all that a constraint stands for."""
    if _may_have_disjunctions(model):
        from prodsys.constraints.disjunctions import with_no_overlap

        model = trimmed(with_no_overlap(model, meter))
    counts = [each.relation.count for each in model.constraints if type(each.relation) is NoOverlap]
    if 0 < sum([count * (count - 1) // 2 for count in counts if count <= _MOST_ORDERED]) <= _MOST_PAIRS:
        return _with_orders(model, meter)
    return model


def comparisons(model: Model, starts: Container[int]) -> Iterator[tuple[int, int, int]]:
    """Each literal that says that one of the starts is some time before another, with those two."""
    for relation, target, _, _ in model.constraints:
        match relation:
            case Sum((one, other), (1, -1), _, "<=") | Sum((other, one), (-1, 1), _, "<="):
                if target is not None and one in starts and other in starts:
                    yield target, one, other


def _with_orders(model: Model, meter: Meter) -> Model:
    """A pair that the model still compares both ways, as for setup times, has its order in those literals."""
    compared = {(one, other) for _, one, other in comparisons(model, range(len(model.domains)))}
    compared &= {(other, one) for one, other in compared}
    pairs = {
        number: [each for each in _pairs(resource, model.domains) if each.inputs[::3] not in compared]
        for number, (resource, *_) in enumerate(model.constraints)
        if type(resource) is NoOverlap and resource.count <= _MOST_ORDERED
    }
    ordered = copy(model)
    ordered.domains, ordered.constraints = model.domains[:], []
    variables = Variables(ordered)
    machines = _shared_machines(model, [pair for own in pairs.values() for pair in own])

    def order(pair: Precedes) -> int:
        if pair in machines:
            start, length, _, other_start, other_length, _ = pair.inputs
            together = variables.define(Sum(machines[pair], (1, -1), 0, "=="), range(2))
            pair = Precedes((start, length, together, other_start, other_length, together))
        return variables.define(pair, range(2))

    for number, constraint in enumerate(model.constraints):
        if number in pairs:
            meter.spend(10 * len(pairs[number]))
            resource = constraint.relation
            constraint = constraint._replace(
                relation=resource._replace(inputs=(*resource.inputs, *map(order, pairs[number])))
            )
        ordered.constraints.append(constraint)
        if len(ordered.domains) > len(model.domains) + _MOST_ORDERS:
            return model
    return ordered


def _shared_machines(model: Model, pairs: Sequence[Precedes]) -> dict[Precedes, tuple[int, int]]:
    """Two intervals that are kept apart on whichever machine they both choose need only one order, not one for each.

    It gives the variables by which they choose.
    """
    choices = {}  # the truths of `variable == value`
    for relation, target, _, _ in model.constraints:
        if target is not None and type(relation) is Sum and relation.relation == "==" and relation.weights == (1,):
            choices[target] = relation.inputs[0], -relation.constant
    groups: dict[tuple[int, ...], dict[int, Precedes]] = {}
    for pair in pairs:
        start, length, presence, other_start, other_length, other_presence = pair.inputs
        if presence in choices and other_presence in choices:
            (one, value), (other, other_value) = choices[presence], choices[other_presence]
            if value == other_value and one != other:
                groups.setdefault((one, other, start, length, other_start, other_length), {})[value] = pair
    shared: dict[Precedes, tuple[int, int]] = {}
    for (one, other, *_), by_value in groups.items():
        fewer, more = sorted((model.domains[one], model.domains[other]), key=len)
        if len(by_value) > 1 and len(fewer) <= _MOST_MACHINES and all(v in by_value or v not in more for v in fewer):
            shared |= dict.fromkeys(by_value.values(), (one, other))
    return shared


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
