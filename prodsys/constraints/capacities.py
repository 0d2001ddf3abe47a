"""Ties a capacity to whether its bin is used at all, so that a linear relaxation can count the bins."""

from __future__ import annotations

from copy import copy

from prodsys.constraints.clauses import Clauses
from prodsys.constraints.model import Model, Sum

_LEAST_ITEMS = 4


def with_used_capacities(model: Model) -> Model:
    """`load <= 150` becomes `load <= 150 * is_used`, where the cost counts whether any item of that load is there."""
    definitions = {target: relation for relation, target, _, _ in model.constraints if target is not None}
    cost = definitions.get(model.objective) if isinstance(model.objective, int) else None
    counted = [
        (term, relation)
        for term in (cost.inputs if type(cost) is Sum else ())
        if type(relation := definitions.get(term)) is Sum and relation.relation == "<="
        if len(relation.inputs) >= _LEAST_ITEMS and max(relation.weights) < 0
    ]
    if not counted:
        return model
    clauses, bins = Clauses(model), dict[int, tuple[int, set[int]]]()
    for is_used, relation in counted:
        if (gate := clauses.gate(relation)) and gate.is_or:
            bins |= dict.fromkeys(relation.inputs, (is_used, set(relation.inputs)))
    result = copy(model)
    result.constraints = model.constraints[:]
    for number, (load, target, _, _) in enumerate(model.constraints):
        if target is None and type(load) is Sum and load.relation == "<=" and len(load.inputs) >= _LEAST_ITEMS:
            is_used, items = bins.get(load.inputs[0], (-1, set()))
            if items.issuperset(load.inputs) and load.constant < 0 < min(load.weights):
                tied = Sum((*load.inputs, is_used), (*load.weights, load.constant), 0, "<=")
                result.constraints[number] = model.constraints[number]._replace(relation=tied)
    return result
