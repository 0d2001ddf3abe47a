"""Min-conflicts (Minton and others, 1992): hill climbing over complete assignments, with restarts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import repeat
from operator import add
from random import Random

from prodsys.constraints.methods.base import Method, Trace, assignment
from prodsys.constraints.model import AllDifferent, Constraint, Global, Model, Predicate, Sum, Values
from prodsys.errors import RunError
from prodsys.limits import Meter
from prodsys.text import counted

_RESTARTS = 20
_MOST_VALUES_TRIED = 5_000
_NOISE = 0.02  # how often a move is random, to leave a local minimum


class MinConflicts(Method):
    """Takes a variable that is in a conflict, and gives it a value that is in the fewest."""

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        model.constraints = list(map(_lenient, model.constraints))
        self._random = Random(seed)
        self._moves = self._restarts = 0
        self._values = [domain[0] for domain in model.domains]
        slots = range(len(model.slots))
        # For each decision variable: the definitions and requirements that rest on it; and where it stands
        # directly in an all-different, the tally of the values there with its offset, which is much quicker.
        self._definitions: list[list[Constraint]] = [[] for _ in slots]
        self._requirements: list[list[int]] = [[] for _ in slots]
        self._tallies: list[list[tuple[Counter[int], int]]] = [[] for _ in slots]
        self._scopes: dict[int, list[int]] = {}
        roots: list[set[int]] = [{variable} for variable in range(len(model.domains))]
        for number, constraint in enumerate(model.constraints):
            relation, target, source, _ = constraint
            scope = set().union(*(roots[each] for each in relation.inputs))
            if target is not None:
                roots[target] = scope
                for variable in scope:
                    self._definitions[variable].append(constraint)
            elif isinstance(relation, AllDifferent) and sorted(relation.inputs) == sorted(scope):
                tally = Counter[int]()
                for variable, offset in zip(*relation, strict=True):
                    self._tallies[variable].append((tally, offset))
            elif source is not None:
                self._scopes[number] = sorted(scope)
                for variable in scope:
                    self._requirements[variable].append(number)
        self._broken: dict[int, None] = {}

    def counters(self) -> dict[str, int]:
        return {"moves": self._moves, "restarts": self._restarts}

    def solutions(self) -> Iterator[Values]:
        """Each climb gives at most one, and those may not be all."""
        seen = set()
        for self._restarts in range(_RESTARTS + 1):
            if self._climb() and tuple(self._values) not in seen:
                seen.add(tuple(self._values))
                yield self._values[:]
        self.failure = (
            f"min-conflicts made {counted(self._moves, 'move')} in {_RESTARTS + 1} climbs, and proves nothing"
        )

    def _climb(self) -> bool:
        slots, values = self.model.slots, self._values
        for tallies in self._tallies:
            for tally, _ in tallies:
                tally.clear()
        for slot in slots:
            values[slot.variable] = self._random.choice(self.model.domains[slot.variable])
        self.model.complete(values)
        self._broken = {number: None for number in self._scopes if self._violation(number)}
        for slot in slots:
            self._place(slot.variable, False)
        for _ in range(200 + 30 * len(slots)):
            variable = self._in_conflict()
            if variable is None:
                return not self._broken
            for tally, offset in self._tallies[variable]:
                tally[values[variable] + offset] -= 1
            self._place(variable, self._random.random() < _NOISE)
            self._moves += 1
            if self.trace:
                self.trace(f"move {assignment(slots[variable], '=', values[variable])}")
        return False

    def _in_conflict(self) -> int | None:
        values = self._values
        clashing = [
            v for v, tallies in enumerate(self._tallies) if any(t[values[v] + offset] > 1 for t, offset in tallies)
        ]
        broken = [self._scopes[number] for number in self._broken if self._scopes[number]]
        self.meter.spend(len(values) + len(broken))
        choices = [*broken, *([variable] for variable in clashing)]
        return self._random.choice(self._random.choice(choices)) if choices else None

    def _place(self, variable: int, at_random: bool) -> None:
        """Give a variable that no tally counts its best value, and count it."""
        candidates = self._candidates(variable)
        scores = [0] * len(candidates)
        for tally, offset in self._tallies[variable]:
            scores = list(map(add, scores, map(tally.get, map(add, candidates, repeat(offset)), repeat(0))))
        requirements = self._requirements[variable]
        for place, value in enumerate(candidates if requirements else ()):
            self._set(variable, value)
            scores[place] += sum(map(self._violation, requirements))
        self.meter.spend(len(candidates) * (1 + len(requirements) + len(self._definitions[variable])))
        least = min(scores)
        value = self._random.choice(
            [each for each, score in zip(candidates, scores, strict=True) if at_random or score == least]
        )
        self._set(variable, value)
        for tally, offset in self._tallies[variable]:
            tally[value + offset] += 1
        for number in requirements:
            self._broken.pop(number, None)
            if self._violation(number):
                self._broken[number] = None

    def _candidates(self, variable: int) -> Sequence[int]:
        """In a wide range: steps of every size from where it is."""
        domain = self.model.domains[variable]
        if len(domain) <= _MOST_VALUES_TRIED:
            return domain
        steps = (self._values[variable] + sign * (1 << size) for size in range(62) for sign in (1, -1))
        return [self._values[variable], *self._random.sample(domain, 20), *(step for step in steps if step in domain)]

    def _set(self, variable: int, value: int) -> None:
        self._values[variable] = value
        for relation, target, _, _ in self._definitions[variable]:
            assert target is not None
            self._values[target] = relation.evaluate(self._values)

    def _violation(self, number: int) -> int:
        """How far a requirement is from holding."""
        relation, values = self.model.constraints[number].relation, self._values
        if isinstance(relation, Sum) and relation.relation != "!=":
            total = relation.total(values)
            return max(total, 0) if relation.relation == "<=" else abs(total)
        if isinstance(relation, Global):
            return relation.violation(values)
        return not relation.evaluate(values)


def _lenient(constraint: Constraint) -> Constraint:
    """A climb passes through values that other constraints rule out, so there an error is only a conflict."""
    relation = constraint.relation
    if not isinstance(relation, Predicate):
        return constraint

    def test(values: Values) -> bool:
        try:
            return relation.test(values)
        except RunError:
            return False

    return constraint._replace(relation=relation._replace(test=test))
