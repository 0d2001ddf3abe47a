"""Model rotation: values that break just one constraint of a conflict prove that it is needed, and a few changes to
them often break just another. That spares a search for each.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from random import Random

from prodsys.constraints.model import Constraint, Model, Sum, Values
from prodsys.limits import Meter

_MOST_STEPS = 60
_MOST_VARIABLES_TRIED = 40
_MOST_VALUES_TRIED = 8
_TABU = 4
_SPARE_FAILURES = 3


class Rotation:
    """For a model with no solution. The attempts that fail may outnumber those that succeed by only a few."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self._model, self._meter, self._random = model, meter, Random(0)
        self._credit = _SPARE_FAILURES
        self._values: list[int] = []
        self._totals: dict[int, int] = {}  # of the sums that are required
        self._violations: dict[int, int] = {}  # by constraint, where that is not 0
        self._trail: list[tuple[int, int]] = []  # each variable that was changed, with its value before
        self._definitions: list[list[Constraint]] = [[] for _ in model.slots]
        self._readers: list[list[tuple[int, int]]] = [[] for _ in model.domains]  # requirements, with the weight there
        self._sources: list[dict[int, None]] = [{} for _ in model.slots]
        self._scopes: dict[int, list[int]] = {}
        roots = [{variable} for variable in range(len(model.domains))]
        for number, constraint in enumerate(model.constraints):
            relation, target, source, _ = constraint
            scope = set().union(*(roots[each] for each in relation.inputs))
            scope = {variable for variable in scope if variable < len(model.slots)}
            meter.spend(10 + len(scope))
            if target is not None:
                roots[target] = scope
                for variable in scope:
                    self._definitions[variable].append(constraint)
            elif source is not None:
                self._scopes[number] = sorted(scope)
                weights = relation.weights if isinstance(relation, Sum) else [0] * len(relation.inputs)
                for variable, weight in zip(relation.inputs, weights, strict=True):
                    self._readers[variable].append((number, weight))
                for variable in scope:
                    self._sources[variable][source] = None

    def needed(self, start: Values, known: Set[int]) -> Iterator[int]:
        """Sources that are proved to be needed, beyond the `known`, from values for the decision variables."""
        if self._credit <= 0:
            return
        self._start(start)
        seen, pending = set(known), [(0, self._neighbours())]
        while pending and self._credit > 0:
            mark, targets = pending[-1]
            if (target := next((each for each in targets if each not in seen), None)) is None:
                pending.pop()
                continue
            while len(self._trail) > mark:
                self._set(*self._trail.pop())
            seen.add(target)
            is_reached = self._walk(target)
            self._credit += 1 if is_reached else -1
            if is_reached:
                yield target
                pending.append((len(self._trail), self._neighbours()))

    def _start(self, start: Values) -> None:
        model = self._model
        self._values = [*start, *(domain[0] for domain in model.domains[len(start) :])]
        model.complete(self._values)
        self._totals, self._violations, self._trail = {}, {}, []
        for number in self._scopes:
            if isinstance(relation := model.constraints[number].relation, Sum):
                self._totals[number] = relation.total(self._values)
            self._judge(number)

    def _neighbours(self) -> Iterator[int]:
        """The sources that share a variable with what is broken."""
        variables = [variable for number in self._violations for variable in self._scopes[number]]
        return (source for variable in variables for source in self._sources[variable])

    def _broken(self, target: int) -> list[int]:
        return [number for number in self._violations if self._model.constraints[number].source != target]

    def _distance(self, target: int) -> int:
        return sum([self._violations[number] for number in self._broken(target)])

    def _walk(self, target: int) -> bool:
        """Min-conflicts, until all holds but the target."""
        for step in range(_MOST_STEPS):
            if not (broken := self._broken(target)):
                return True
            tabu = [variable for variable, _ in self._trail[len(self._trail) - min(step, _TABU) :]]
            if (move := self._best_move(self._random.choice(broken), target, tabu)) is None:
                return False
            self._trail.append((move[0], self._values[move[0]]))
            self._set(*move)
        return False

    def _best_move(self, number: int, target: int, tabu: Sequence[int]) -> tuple[int, int] | None:
        """Of those that bring this requirement nearer, or else of any."""
        scope, violation, distance = self._scopes[number], self._violations[number], self._distance(target)
        best, least = None, (True, float("inf"))
        for variable in self._random.sample(scope, min(len(scope), _MOST_VARIABLES_TRIED)):
            old = self._values[variable]
            for value in () if variable in tabu else self._other_values(variable, violation):
                self._set(variable, value)
                score = self._violations.get(number, 0) >= violation, self._distance(target)
                if score < least:
                    best, least = (variable, value), score
            self._set(variable, old)
            if least < (False, distance):
                break
        return best

    def _other_values(self, variable: int, step: int) -> list[int]:
        domain, old = self._model.domains[variable], self._values[variable]
        drawn = self._random.sample(domain, min(len(domain), _MOST_VALUES_TRIED))
        return [value for value in dict.fromkeys((old + step, old - step, *drawn)) if value != old and value in domain]

    def _set(self, variable: int, value: int) -> None:
        values, totals = self._values, self._totals
        changes, values[variable] = [(variable, value - values[variable])], value
        for relation, target, _, _ in self._definitions[variable]:
            assert target is not None
            if change := relation.evaluate(values) - values[target]:
                values[target] += change
                changes.append((target, change))
        touched = set()
        for changed, change in changes:
            for number, weight in self._readers[changed]:
                touched.add(number)
                if weight:
                    totals[number] += weight * change
        self._meter.spend(30 * (1 + len(touched) + len(self._definitions[variable])))
        for number in touched:
            self._judge(number)

    def _judge(self, number: int) -> None:
        relation = self._model.constraints[number].relation
        if isinstance(relation, Sum):
            total, sign = self._totals[number], relation.relation
            violation = max(total, 0) if sign == "<=" else abs(total) if sign == "==" else not total
        else:
            violation = not relation.evaluate(self._values)
        if violation:
            self._violations[number] = violation
        else:
            self._violations.pop(number, None)
