"""Decision variables that local search need not move, because the others leave them one best value.

An equation such as `load == sum(...)` gives it. So do bounds such as `late >= end - due`, if less is never worse.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence, Set

from prodsys.constraints.model import LIMIT, Maximum, Quotient, Relation, Sum
from prodsys.constraints.structure import Structure

_ANY = range(-LIMIT, LIMIT + 1)


class Followers:
    """`sums` has the value that each follows, within its own bounds. `definitions` has the new variables in those."""

    def __init__(
        self,
        structure: Structure,
        requirements: Sequence[Relation],
        domains: Sequence[Sequence[int]],
        taken: Set[int],
        variable: Callable[[Sequence[int]], int],
    ) -> None:
        self._structure, self._domains, self._variable = structure, domains, variable
        self._requirements = [each for each in requirements if not is_bound(structure, each)]
        self._slots = len(structure.model.slots)
        self.definitions: dict[int, Relation] = {}
        self.sums = {v: total for v, total in filter(None, map(self._solved, requirements)) if v not in taken}
        for side in 1, -1:
            for follower, bounds in self._bounded(side):
                if follower not in taken and follower not in self.sums:
                    tightest = self._define(Maximum(tuple([self._bound(follower, each) for each in bounds])))
                    self.sums[follower] = Sum((tightest,), (side,), 0, "value")

    def _widest(self, variables: Sequence[int]) -> int | None:
        """Of the decision variables among them, if one is, and it has no holes."""
        sizes = sorted((len(self._domains[v]), v) for v in variables if v < self._slots)
        if not sizes or (len(sizes) > 1 and sizes[-2][0] == sizes[-1][0]):
            return None
        size, variable = sizes[-1]
        return variable if size > self._domains[variable][-1] - self._domains[variable][0] else None

    def _solved(self, relation: Relation) -> tuple[int, Sum] | None:
        if not isinstance(relation, Sum) or relation.relation != "==" or len(relation.inputs) < 2:
            return None
        terms = dict(zip(relation.inputs, relation.weights, strict=True))
        if (variable := self._widest(relation.inputs)) is None or abs(sign := -terms.pop(variable)) != 1:
            return None
        return variable, Sum(tuple(terms), tuple(sign * w for w in terms.values()), sign * relation.constant, "value")

    def _bounded(self, side: int) -> Iterator[tuple[int, list[Sum]]]:
        """Those that only these lower bounds keep from falling; or with the side -1, upper bounds from rising."""
        bounds: dict[int, list[Sum]] = {}
        rest = []
        for each in self._requirements:
            if type(each) is Sum and each.relation == "<=":
                if (follower := self._widest([v for v, way in _pulls(each, 1) if way == side])) is not None:
                    bounds.setdefault(follower, []).append(each)
                    each = _without(each, follower)
            rest.append(each)
        found = pulls(self._structure, rest) if bounds else set()
        return ((v, own) for v, own in bounds.items() if (v, side) not in found and (v, -side) in found)

    def _bound(self, follower: int, requirement: Sum) -> int:
        """A variable for the least that it allows the follower to be, or for minus the most."""
        size, rest = abs(requirement.weights[requirement.inputs.index(follower)]), _without(requirement, follower)
        total = self._define(rest._replace(constant=rest.constant + size - 1, relation="value"))
        return total if size == 1 else self._define(Quotient((total, self._variable((size,)))))

    def _define(self, relation: Relation) -> int:
        self.definitions[target := self._variable(_ANY)] = relation
        return target


def is_bound(structure: Structure, requirement: Relation) -> bool:
    """Whether it only bounds a decision variable, as its narrowed domain then does."""
    inputs = requirement.inputs
    return (
        type(requirement) is Sum
        and requirement.relation != "!="
        and len(inputs) == 1
        and inputs[0] not in structure.definitions
    )


def pulls(structure: Structure, requirements: Sequence[Relation]) -> set[tuple[int, int]]:
    """Each variable with each way, 1 or -1, in which the cost or one of these may want it to go."""
    found = {(structure.cost, -1)}
    for each in requirements:
        structure.meter.spend(20 * len(each.inputs))
        found.update(_pulls(each, 1))
    for target, relation in reversed(structure.definitions.items()):
        found.update(*[_pulls(relation, way) for way in (1, -1) if (target, way) in found])
    return found


def _without(total: Sum, variable: int) -> Sum:
    place = total.inputs.index(variable)
    return total._replace(
        inputs=total.inputs[:place] + total.inputs[place + 1 :],
        weights=total.weights[:place] + total.weights[place + 1 :],
    )


def _pulls(relation: Relation, way: int) -> list[tuple[int, int]]:
    """The ways in which its inputs may need to go for its value or its truth to go one way."""
    if type(relation) is Sum and relation.relation in ("value", "<="):
        way *= 1 if relation.relation == "value" else -1
        return [(v, way if weight > 0 else -way) for v, weight in zip(relation.inputs, relation.weights, strict=True)]
    return [(v, each) for v in relation.inputs for each in ((way,) if type(relation) is Maximum else (1, -1))]
