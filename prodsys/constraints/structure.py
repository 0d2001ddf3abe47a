"""What a model's shape says about where to search: its arrays, its constraint graph and the terms of its cost."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby
from math import prod
from typing import NamedTuple

from prodsys.constraints.model import Circuit, Cumulative, Maximum, Model, NoOverlap, Sum
from prodsys.constraints.solver.domains import Domains
from prodsys.language.values import Value
from prodsys.limits import Meter

_MOST_VALUES_PRICED = 4096
_MOST_ROOTS = 64
_MOST_NODES_RANKED = 10


class DecisionArray(NamedTuple):
    """The variables of one declaration, in the order of their indexes. Each dimension has its index set."""

    variables: range
    dimensions: tuple[tuple[Value, ...], ...]

    def stride(self, dimension: int) -> int:
        return prod(map(len, self.dimensions[dimension + 1 :]))

    def line(self, dimension: int, place: int) -> list[int]:
        """The variables that have one index in a dimension, such as a row or a column."""
        stride = self.stride(dimension)
        starts = self.variables[place * stride :: stride * len(self.dimensions[dimension])]
        return [start + step for start in starts for step in range(stride)]


class Structure:
    """Each part is worked out when it is first asked for. Only the speed of a search rests on any of it."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self.model = model
        self.meter = meter
        self.cost = model.objective if isinstance(model.objective, int) else -1
        self.definitions = {target: relation for relation, target, _, _ in model.constraints if target is not None}
        self.requirements = [relation for relation, target, _, _ in model.constraints if target is None]
        self.circuits = [each for each in self.requirements if isinstance(each, Circuit)]
        self.resources = [each for each in self.requirements if isinstance(each, NoOverlap | Cumulative)]

    @cached_property
    def arrays(self) -> list[DecisionArray]:
        arrays = []
        for _, group in groupby(self.model.slots, key=lambda slot: slot.name):
            slots = list(group)
            dimensions = tuple(tuple(dict.fromkeys(column)) for column in zip(*(s.indexes for s in slots), strict=True))
            if prod(map(len, dimensions)) != len(slots):  # a sub-model has only some of them, which make no grid
                dimensions = (tuple(range(len(slots))),)
            arrays.append(DecisionArray(range(slots[0].variable, slots[-1].variable + 1), dimensions))
        return arrays

    @cached_property
    def roots(self) -> list[Sequence[int]]:
        """For each variable, the decision variables that it rests on; only some, where they are very many."""
        roots: list[Sequence[int]] = [(variable,) for variable in range(len(self.model.slots))]
        roots += [()] * (len(self.model.domains) - len(roots))
        for target, relation in self.definitions.items():
            self.meter.spend(50 + 10 * len(relation.inputs))
            roots[target] = _union(roots, relation.inputs)[:_MOST_ROOTS]
        return roots

    @cached_property
    def scopes_of(self) -> list[list[Sequence[int]]]:
        """The constraint graph. Each decision variable has the scopes of its requirements and its terms of the cost."""
        scopes_of: list[list[Sequence[int]]] = [[] for _ in self.model.slots]
        for inputs in [*(each.inputs for each in self.requirements), *zip(self.terms)]:
            self.meter.spend(50 * len(inputs))
            scope = _union(self.roots, inputs)
            for variable in scope if len(scope) > 1 else ():
                scopes_of[variable].append(scope)
        return scopes_of

    @cached_property
    def terms(self) -> dict[int, int]:
        """The cost as a sum, less its constant: the weight of each variable."""
        weights = {self.cost: 1} if self.cost >= 0 else {}
        for target, relation in reversed(self.definitions.items()):
            if target in weights and isinstance(relation, Sum) and relation.relation == "value":
                factor = weights.pop(target)
                for variable, weight in zip(relation.inputs, relation.weights, strict=True):
                    weights[variable] = weights.get(variable, 0) + factor * weight
        return {variable: weight for variable, weight in weights.items() if weight}

    @cached_property
    def bottleneck(self) -> tuple[int, Sequence[int]] | None:
        """Where the cost grows with one maximum or one decision alone: that, and the variables which it tops."""
        if len(self.terms) == 1:
            ((variable, weight),) = self.terms.items()
            relation = self.definitions.get(variable)
            if weight > 0 and (relation is None or isinstance(relation, Maximum)):
                return variable, relation.inputs if relation else (variable,)
        return None

    @cached_property
    def prices(self) -> dict[int, dict[int, int]]:
        """For the decision variables that have terms of the cost to themselves, what each value adds."""
        prices: dict[int, dict[int, int]] = {}
        for term, weight in self.terms.items():
            variable, steps = term, []
            while (relation := self.definitions.get(variable)) and len(relation.inputs) == 1:
                steps.append(relation)
                (variable,) = relation.inputs
            domain = self.model.domains[variable]
            if steps and relation is None and len(domain) <= _MOST_VALUES_PRICED:
                self.meter.spend(10 * len(domain))
                own = prices.setdefault(variable, dict.fromkeys(domain, 0))
                for value in domain:
                    result = value
                    for step in reversed(steps):
                        result = step.evaluate({step.inputs[0]: result})  # type: ignore[arg-type]
                    own[value] += weight * result
        return prices

    def nearest(self, circuit: Circuit) -> list[list[int]]:
        """For each node, a few others that are cheapest to go to. There are none if its arcs have no price."""
        node_of = {value: node for node, value in enumerate(circuit.nodes)}
        nearest = []
        for node, successor in enumerate(circuit.inputs):
            prices = self.prices.get(successor, {})
            self.meter.spend(len(prices))
            ranked = (node_of.get(value, node) for value in sorted(prices, key=prices.__getitem__))
            nearest.append([other for other in ranked if other != node][:_MOST_NODES_RANKED])
        return nearest


def narrowed(model: Model, domains: Domains) -> list[Sequence[int]]:
    """What a solver has left of the decision variables' domains."""
    found: list[Sequence[int]] = []
    for variable, whole in enumerate(model.domains[: len(model.slots)]):
        low, high = domains.low[variable], domains.high[variable]
        if domains.size[variable] <= high - low:
            found.append(tuple(domains.values(variable)))
        elif len(whole) <= whole[-1] - whole[0] and not domains.has_bits[variable]:
            found.append(tuple([value for value in whole if low <= value <= high]))
        else:
            found.append(range(low, high + 1))
    return found


def _union(roots: Sequence[Sequence[int]], variables: Iterable[int]) -> Sequence[int]:
    return tuple(dict.fromkeys([root for variable in variables for root in roots[variable]]))
