"""What a requirement asks of each arc of a circuit, by partial evaluation with the successor fixed.

`at[next[?c]] >= at[?c] + far(?c, next[?c])` says of the arc from a to b that `at[b] >= at[a] + 7`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from prodsys.constraints.model import LIMIT, Circuit, Element, Maximum, Model, Predicate, Relation, Sum
from prodsys.limits import Meter

NEVER = Sum((), (), 1, "<=")
_MOST_CASES = 300_000
_DEEPEST = 30
_SEVERAL = -1


class ArcConditions(NamedTuple):
    """Where the `successor` has a value, the requirement implies that value's `inequalities`.

    If it `is_exact`, they say all that it does. If it `is_close`, they do but for close calls, whose own requirements
    are `served`. One that `is_indexed` reads a variable by way of the successor.
    """

    successor: int
    inequalities: Mapping[int, Sequence[Sum]]
    is_exact: bool
    is_close: bool
    is_indexed: bool
    served: frozenset[Relation]


def arc_conditions(model: Model, meter: Meter) -> dict[Sum, ArcConditions]:
    """Of the requirements that rest on one successor, and either index by it or hold for just one of its values."""
    successors = {each for relation, *_ in model.constraints if type(relation) is Circuit for each in relation.inputs}
    if not successors:
        return {}
    reducer, found, left = _Reducer(model, successors), {}, _MOST_CASES
    for relation, target, _, _ in model.constraints:
        if target is not None or type(relation) is not Sum or (successor := reducer.lead(relation)) is None:
            continue
        values = reducer.guarded_by(relation, successor)
        is_indexed = not values and not reducer.indexed.isdisjoint(relation.inputs)
        values = model.domains[successor] if is_indexed else values
        if 0 < len(values) <= left:
            left -= len(values)
            meter.spend(1000 * len(values))
            conditions = reducer.conditions(relation, successor, values, is_indexed)
            if any(len(each.inputs) > 1 for own in conditions.inequalities.values() for each in own):
                found[relation] = conditions
    return found


class _Affine(NamedTuple):
    weights: dict[int, int]
    constant: int


class _Reducer:
    """`indexed` has the variables that rest on one that a successor picks out."""

    def __init__(self, model: Model, successors: set[int]) -> None:
        self._domains = model.domains
        self._definitions = {each.target: each.relation for each in model.constraints if each.target is not None}
        # An optional node's successor is made from a decision variable, which then stands for it.
        pending = list(successors)
        for variable in pending:
            pending += self._definitions[variable].inputs if variable in self._definitions else ()
        self._leads = {v: v for v in pending if v not in self._definitions and len(self._domains[v]) > 2}
        self._depths: dict[int, int] = {}
        self._served: dict[int, list[Sum]] = {}
        self.indexed: set[int] = set()
        for relation, target, _, serves in model.constraints:
            if target is None:
                if serves >= 0 and type(relation) is Sum:
                    self._served.setdefault(serves, []).append(relation)
                continue
            self._depths[target] = 1 + max([self._depths.get(each, 0) for each in relation.inputs], default=0)
            if leads := {self._leads[each] for each in relation.inputs if each in self._leads}:
                self._leads[target] = leads.pop() if len(leads) == 1 else _SEVERAL
                is_picked = type(relation) is Element and len(relation.inputs) > 3 and relation.inputs[0] in self._leads
                if is_picked or not self.indexed.isdisjoint(relation.inputs):
                    self.indexed.add(target)

    def lead(self, requirement: Sum) -> int | None:
        """The one successor that it rests on."""
        leads = {self._leads[each] for each in requirement.inputs if each in self._leads}
        is_shallow = all(self._depths.get(each, 0) <= _DEEPEST for each in requirement.inputs)
        return leads.pop() if len(leads) == 1 and _SEVERAL not in leads and is_shallow else None

    def guarded_by(self, requirement: Sum, successor: int) -> Sequence[int]:
        """The value without which it always holds, if there is one."""
        terms = dict(zip(requirement.inputs, requirement.weights, strict=True))
        for literal in requirement.inputs if requirement.relation == "<=" else ():
            match self._definitions.get(literal):
                case Sum((only,), (1,), constant, "==") if only == successor and -constant in self._domains[only]:
                    if self._bounds(_Affine(terms | {literal: 0}, requirement.constant))[1] <= 0:
                        return (-constant,)
        return ()

    def conditions(self, requirement: Sum, successor: int, values: Sequence[int], is_indexed: bool) -> ArcConditions:
        self._is_exact = self._is_close = True
        self._used: set[Relation] = set()
        inequalities = {}
        for value in values:
            self._known = {successor: _Affine({}, value)}
            self._found: list[Sum] = []
            self._require(requirement, True)
            inequalities[value] = self._found
        return ArcConditions(successor, inequalities, self._is_exact, self._is_close, is_indexed, frozenset(self._used))

    def _require(self, comparison: Sum, holds: bool) -> None:
        terms, constant = list(zip(comparison.inputs, comparison.weights, strict=True)), comparison.constant
        negated = [(variable, -weight) for variable, weight in terms]
        if comparison.relation == "<=":
            self._at_most(self._total(terms, constant) if holds else self._total(negated, 1 - constant))
        elif holds == (comparison.relation == "=="):
            self._at_most(self._total(terms, constant))
            self._at_most(self._total(negated, -constant))
        else:
            self._is_exact = self._is_close = False

    def _at_most(self, total: _Affine) -> None:
        (weights, constant), (least, most) = total, self._bounds(total)
        if most <= 0:
            return
        if least > 0:
            self._found.append(NEVER)
        elif least == 0 and all(self._is_test(variable) for variable in weights):
            for variable, weight in weights.items():
                self._settle(variable, weight < 0)
        elif abs(constant) + max(abs(least - constant), abs(most - constant)) >= LIMIT:
            self._is_exact = self._is_close = False
        elif not (open_ := [each for each in weights if each in self._definitions]):
            self._found.append(Sum(tuple(weights), tuple(weights.values()), constant, "<="))
        elif len(open_) == 1 and type(greatest := self._definitions.get(open_[0])) is Maximum and weights[open_[0]] > 0:
            rest = [(variable, weight) for variable, weight in weights.items() if variable != open_[0]]
            for option in greatest.inputs:
                self._at_most(self._total([*rest, (option, weights[open_[0]])], constant))
        else:
            self._is_exact = self._is_close = False

    def _is_test(self, variable: int) -> bool:
        relation = self._definitions.get(variable)
        is_comparison = type(relation) is Sum and relation.relation != "value"
        return len(self._domains[variable]) == 2 and (is_comparison or type(relation) is Predicate)

    def _settle(self, test: int, holds: bool) -> None:
        self._known[test] = _Affine({}, int(holds))
        if type(relation := self._definitions[test]) is Sum:
            self._require(relation, holds)
            return
        self._is_exact = False
        self._is_close &= type(relation) is Predicate and relation.is_close_call
        for consequence in self._served.get(test, ()):
            self._used.add(consequence)
            self._require(consequence, True)

    def _total(self, terms: Iterable[tuple[int, int]], constant: int) -> _Affine:
        weights: dict[int, int] = {}
        for variable, factor in terms:
            own, more = self._reduced(variable)
            constant += factor * more
            for each, weight in own.items():
                weights[each] = weights.get(each, 0) + factor * weight
        return _Affine({variable: weight for variable, weight in weights.items() if weight}, constant)

    def _bounds(self, total: _Affine) -> tuple[int, int]:
        least = most = total.constant
        for variable, weight in total.weights.items():
            low, high = weight * self._domains[variable][0], weight * self._domains[variable][-1]
            least, most = least + min(low, high), most + max(low, high)
        return least, most

    def _reduced(self, variable: int) -> _Affine:
        if variable not in self._known:
            self._known[variable] = self._simplified(variable) or _Affine({variable: 1}, 0)
        return self._known[variable]

    def _simplified(self, variable: int) -> _Affine | None:
        relation = self._definitions.get(variable)
        if len(self._domains[variable]) == 1:
            return _Affine({}, self._domains[variable][0])
        if relation is None or type(relation) is Predicate:
            return None
        if type(relation) is Sum:
            total = self._total(zip(relation.inputs, relation.weights, strict=True), relation.constant)
            if relation.relation == "value":
                return total
            least, most = self._bounds(total)
            if least == most or least > 0 or most < 0 or (most == 0 and relation.relation == "<="):
                return _Affine({}, int(Sum((), (), most, relation.relation).evaluate(())))
            return None
        if type(relation) is Element:
            weights, place = self._reduced(relation.inputs[0])
            return None if weights else self._reduced(relation.inputs[1 + place])
        parts = {each: self._reduced(each) for each in relation.inputs}
        if any(weights for weights, _ in parts.values()):
            return None
        return _Affine({}, int(relation.evaluate({each: part.constant for each, part in parts.items()})))  # type: ignore[arg-type]
