"""Recognises `NoOverlap` where a model says of each pair of intervals that one ends before the other starts.

It reads the flattened model, so the spelling does not matter: `or`, `not (... and ...)`, `abs`, `max` against `min`,
or variables for the ends. A pair may also be excused by conditions, such as being on different machines.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from itertools import combinations
from typing import NamedTuple

from prodsys.constraints.clauses import Clauses, Literal, variable_of
from prodsys.constraints.flatten.terms import Linear, Number, TooLarge, Variables, weighted
from prodsys.constraints.model import LIMIT, Constraint, Maximum, Model, NoOverlap, Sum, TableConstraint
from prodsys.constraints.solver.cliques import covering_cliques
from prodsys.limits import Meter

_LEAST_CLIQUE = 3
_MOST_MACHINES = 32
_MOST_CASES = 6  # of a comparison of maxima
_MOST_IN_AN_END = 4  # variables of an equation that gives an end, or of a precedence
_MOST_FOLLOWED = 1000  # variables along precedences
_SPARSEST = 10  # the pairs of a group of intervals, for each that is stated, up to which the others are looked at
_NEARLY_ALL = 0.9
_WORK_OF_A_PAIR = 50


class _Interval(NamedTuple):
    """It is present if its `conditions` hold. With a `machine` variable, it only excludes those on the same one."""

    start: int
    length: Sum
    conditions: frozenset[Literal] = frozenset()
    machine: int = -1


class _Disjunction(NamedTuple):
    """The constraint with this number keeps two intervals apart, unless one of the `excuses` holds."""

    number: int
    one: _Interval
    other: _Interval
    excuses: list[Literal]
    orders: tuple[Literal, ...] = ()  # those that say which comes first


def with_no_overlap(model: Model, meter: Meter) -> Model:
    """A requirement gives way to `NoOverlap`s if those say all that it does. With setup times they are only implied."""
    reader = _Reader(model)
    disjunctions: list[_Disjunction] = []
    parts = Counter[int]()  # of each requirement, the clauses that no `NoOverlap` stands for
    for number, constraint in enumerate(model.constraints):
        if constraint.source is not None and type(constraint.relation) is Sum:
            meter.spend(10)
            for found in reader.disjunctions(number, constraint.relation):
                parts[number] += 1
                disjunctions += filter(None, [found])
    writer, disjunctions = _Writer(model), list(reader.with_conditions(disjunctions))
    covered = _cover(disjunctions, reader, writer, meter)
    if len(covered) < _NEARLY_ALL * len(disjunctions) and (shortened := _without_setups(disjunctions)) != disjunctions:
        writer, covered = _Writer(model), []  # what it has are chance groups with the same setups
        implied = set(_cover(shortened, reader, writer, meter))
        for each in disjunctions:
            if each.number in implied and len(each.orders) == 2:
                writer.exclude(each.orders, model.constraints[each.number].source)
    parts.subtract(covered)
    result = writer.model
    result.constraints = [each for number, each in enumerate(result.constraints) if parts.get(number) != 0]
    return result


def _cover(disjunctions: Sequence[_Disjunction], reader: _Reader, writer: _Writer, meter: Meter) -> list[int]:
    """Adds `NoOverlap`s, and gives the number of each disjunction that one of them stands for."""
    numbers: dict[_Interval, int] = {}
    stated: dict[tuple[int, int], list[int]] = {}
    for number, one, other, _, _ in disjunctions:
        first, second = sorted([numbers.setdefault(each, len(numbers)) for each in (one, other)])
        stated.setdefault((first, second), []).append(number)
    intervals, covered = list(numbers), []
    for clique in _cliques(intervals, stated.keys(), reader, meter):
        pairs = [pair for pair in combinations(sorted(clique), 2) if pair in stated]
        fresh = [number for pair in pairs for number in stated[pair]]
        # Cliques that mostly repeat others would only slow the solvers.
        if 2 * sum([bool(stated[pair]) for pair in pairs]) >= len(pairs) > 1 and len(clique) >= _LEAST_CLIQUE:
            if writer.add([intervals[each] for each in sorted(clique)], fresh):
                covered += fresh
                stated.update({pair: [] for pair in pairs})
    return covered


def _without_setups(disjunctions: Sequence[_Disjunction]) -> list[_Disjunction]:
    """Where an interval's length depends on which other follows it, it gets the least of those."""

    def task(interval: _Interval) -> _Interval:
        return interval._replace(length=interval.length._replace(constant=0))

    least: dict[_Interval, _Interval] = {}
    for interval in (interval for each in disjunctions for interval in (each.one, each.other)):
        least[task(interval)] = min(least.get(task(interval), interval), interval, key=lambda own: own.length.constant)
    return [each._replace(one=least[task(each.one)], other=least[task(each.other)]) for each in disjunctions]


def _cliques(
    intervals: Sequence[_Interval], stated: Iterable[tuple[int, int]], reader: _Reader, meter: Meter
) -> Iterator[list[int]]:
    """Two intervals that cannot meet anyway are often not stated, and may share a clique all the same."""
    wanted: dict[int, set[int]] = {each: set() for each in range(len(intervals))}
    for one, other in stated:
        wanted[one].add(other)
        wanted[other].add(one)
    seen: set[int] = set()
    for first in wanted:
        group = [] if first in seen else [first]
        seen.add(first)
        for each in group:
            group += wanted[each] - seen
            seen |= wanted[each]
        neighbours = {each: set(wanted[each]) for each in group}
        pairs = sum(map(len, neighbours.values()))
        if len(group) ** 2 <= _SPARSEST * pairs:
            for one, other in combinations(group, 2):
                if other not in wanted[one] and reader.are_apart(intervals[one], intervals[other]):
                    neighbours[one].add(other)
                    neighbours[other].add(one)
        work = 0
        for clique in covering_cliques(neighbours, meter):
            yield clique
            if (work := work + len(clique) * len(neighbours[clique[0]])) > _WORK_OF_A_PAIR * pairs:
                break


class _Reader:
    def __init__(self, model: Model) -> None:
        self._model, self._clauses, self._bounds = model, Clauses(model), Variables(model).bounds
        self._equations: dict[int, list[Linear]] = {}
        # For a variable, others that are more than it, each by at least a gap.
        self._precedences: dict[int, list[tuple[int, Linear]]] = {}
        self._required: set[Literal] = set()
        self._later: dict[_Interval, set[int]] = {}
        for relation, target, _, _ in model.constraints:
            if target is None and type(relation) is Sum:
                if relation.relation == "==" and len(relation.inputs) <= _MOST_IN_AN_END:
                    for variable in relation.inputs:
                        self._equations.setdefault(variable, []).append(_linear(relation))
                for clause in self._clauses.of(relation) or ():
                    if len(clause) == 1:
                        self._required.add(clause[0])
                        if inequality := self._inequality(clause[0]):
                            self._note_precedence(inequality)
                if relation.relation == "<=":
                    self._note_precedence(_linear(relation))

    def disjunctions(self, number: int, requirement: Sum) -> Iterator[_Disjunction | None]:
        """One for each of its clauses: None for any that is something else."""
        if (clauses := self._clauses.of(requirement)) is None:
            yield self._disjunction(number, [_linear(requirement)], []) if requirement.relation == "<=" else None
            return
        for clause in clauses:
            if len(clause) == 1 and not self._inequality(clause[0]):
                yield None  # others are read in the light of it, so it must stay
                continue
            literals = [self._essence(literal) for literal in clause if ~literal not in self._required]
            read = {literal: self._inequality(literal) for literal in literals}
            excuses = [literal for literal, inequality in read.items() if inequality is None]
            found = self._disjunction(number, list(filter(None, read.values())), excuses)
            yield found and found._replace(orders=tuple([literal for literal in read if read[literal]]))

    def _essence(self, literal: Literal) -> Literal:
        """A comparison with a look-up in it also asks that to have a value, which is mostly required anyway."""
        if (gate := self._clauses.gate_of(literal)) and not gate.is_or:
            others = [each for each in gate.literals if each not in self._required]
            return others[0] if len(others) == 1 else literal
        return literal

    def with_conditions(self, disjunctions: Sequence[_Disjunction]) -> Iterator[_Disjunction]:
        """Gives each excuse to the interval that it most often comes with. Any choice would say the same."""
        affinity = Counter(
            (variable, interval.start)
            for _, one, other, excuses, _ in disjunctions
            for literal in excuses
            for variable in self._machines(literal) or (variable_of(literal),)
            for interval in (one, other)
        )
        for number, one, other, excuses, orders in disjunctions:
            for literal in excuses:
                if one.machine < 0 and (machines := self._machines(literal)):
                    first, second = sorted(machines, key=lambda m: affinity[m, other.start] - affinity[m, one.start])
                    one, other = one._replace(machine=first), other._replace(machine=second)
                    continue
                lead = affinity[variable_of(literal), one.start] - affinity[variable_of(literal), other.start]
                if lead >= 0:
                    one = one._replace(conditions=one.conditions | {~literal})
                if lead <= 0:
                    other = other._replace(conditions=other.conditions | {~literal})
            yield _Disjunction(number, one, other, [], orders)

    def are_apart(self, one: _Interval, other: _Interval) -> bool:
        """Whether bounds or precedences keep them from overlapping."""
        domains = self._model.domains
        return any(
            domains[second.start][0] - domains[first.start][-1] >= self._bounds(_linear(first.length))[1]
            or second.start in self._after(first)
            for first, second in ((one, other), (other, one))
        )

    def _after(self, interval: _Interval) -> set[int]:
        """Variables that are no less than its end, wherever it is present."""
        if interval not in self._later:
            length = _linear(interval.length)
            found = [
                following
                for following, gap in self._precedences.get(interval.start, ())
                if self._least(weighted([(1, gap), (-1, length)]), interval.conditions) >= 0
            ]
            seen = self._later[interval] = set(found)
            for variable in found:
                for following, gap in self._precedences.get(variable, ()) if len(found) < _MOST_FOLLOWED else ():
                    if following not in seen and self._bounds(gap)[0] >= 0:
                        seen.add(following)
                        found.append(following)
        return self._later[interval]

    def _least(self, term: Linear, conditions: Iterable[Literal]) -> Number:
        """A look-up is known if a condition says what it is looked up by."""
        definitions, known = self._clauses.definitions, {}
        for condition in conditions:
            match definitions.get(condition):
                case Sum(inputs, (1,), offset, "=="):
                    known[inputs] = (-offset,)
        weights, constant = dict(term.weights), term.constant
        for variable in term.weights:
            if type(table := definitions.get(variable)) is TableConstraint and known.get(table.inputs) in table.rows:
                constant += weights.pop(variable) * table.rows[known[table.inputs]]
        return self._bounds(Linear(weights, constant))[0]

    def _note_precedence(self, inequality: Linear) -> None:
        later = [variable for variable, weight in inequality.weights.items() if weight < 0]
        if len(later) == 1 and inequality.weights[later[0]] == -1 and len(inequality.weights) <= _MOST_IN_AN_END:
            for first in [variable for variable, weight in inequality.weights.items() if weight == 1]:
                gap = {each: weight for each, weight in inequality.weights.items() if each not in (first, *later)}
                self._precedences.setdefault(first, []).append((later[0], Linear(gap, inequality.constant)))

    def _inequality(self, literal: Literal) -> Linear | None:
        """What is at most 0 just if it holds, where it compares numbers."""
        relation, definitions = self._clauses.definitions.get(variable_of(literal)), self._clauses.definitions
        if type(relation) is not Sum or relation.relation != "<=":
            return None
        numbers = [each for each in relation.inputs if not self._clauses.is_boolean[each]]
        if len(numbers) < 2 and not any(type(definitions.get(each)) is Maximum for each in numbers):
            return None
        return _linear(relation) if literal >= 0 else weighted([(-1, _linear(relation)), (1, 1)])

    def _machines(self, excuse: Literal) -> tuple[int, ...]:
        """The two variables, if it says that they differ."""
        match self._clauses.definitions.get(~excuse):
            case Sum(inputs, (1, -1), 0, "==") if max(len(self._model.domains[v]) for v in inputs) <= _MOST_MACHINES:
                return inputs
        return ()

    def _disjunction(self, number: int, inequalities: list[Linear], excuses: list[Literal]) -> _Disjunction | None:
        cases = [case for each in inequalities for case in self._cases(each)]
        if len(cases) != 2:
            return None
        later = [[variable for variable, weight in case.weights.items() if weight < 0] for case in cases]
        if any(len(own) != 1 or case.weights[own[0]] != -1 for own, case in zip(later, cases, strict=True)):
            return None
        (second,), (first,) = later
        one, other = self._interval(first, cases[0], second), self._interval(second, cases[1], first)
        return _Disjunction(number, one, other, excuses) if one and other and first != second else None

    def _cases(self, inequality: Linear) -> list[Linear]:
        """A maximum is large enough if any of its inputs is."""
        cases = [inequality]
        for variable, weight in inequality.weights.items():
            maximum = self._clauses.definitions.get(variable) if weight < 0 else None
            if type(maximum) is Maximum and len(cases) * len(maximum.inputs) <= _MOST_CASES:
                options = [weighted([(1, self._value(each)), (-1, Linear({variable: 1}))]) for each in maximum.inputs]
                cases = [weighted([(1, case), (weight, option)]) for case in cases for option in options]
        return cases if len(cases) == 1 else [case for case in cases if self._bounds(case)[0] <= 0]

    def _value(self, variable: int) -> Linear:
        relation = self._clauses.definitions.get(variable)
        return _linear(relation) if type(relation) is Sum and relation.relation == "value" else Linear({variable: 1})

    def _interval(self, start: int, inequality: Linear, following: int) -> _Interval | None:
        """The inequality says `start + length <= following`. With a length of 0, `NoOverlap` would say less."""
        length = weighted([(1, inequality), (1, Linear({following: 1, start: -1}))])
        if start in length.weights:
            for equation in self._equations.get(start, ()):
                if equation.weights[start] in (1, -1) and len(equation.weights.keys() & length.weights.keys()) > 1:
                    length = weighted([(1, length), (-length.weights[start] * equation.weights[start], equation)])
                    break
        if start in length.weights or self._bounds(length)[0] <= 0:
            return None
        inputs = tuple(sorted(length.weights))
        return _Interval(
            start, Sum(inputs, tuple([int(length.weights[v]) for v in inputs]), int(length.constant), "value")
        )


def _linear(total: Sum) -> Linear:
    return Linear(dict(zip(total.inputs, total.weights, strict=True)), total.constant)


def _truth(literal: Literal) -> Linear:
    return Linear({literal: 1}) if literal >= 0 else Linear({~literal: -1}, 1)


class _Writer:
    """Adds to a copy of a model."""

    def __init__(self, model: Model) -> None:
        self.model = copy(model)
        self.model.domains, self.model.constraints = model.domains[:], model.constraints[:]
        self._variables = Variables(self.model)

    def add(self, intervals: Sequence[_Interval], numbers: Sequence[int]) -> bool:
        """For the constraints with these numbers. False if the times are too large."""
        domains = self.model.domains
        sources = [source for number in numbers if (source := self.model.constraints[number].source) is not None]
        try:
            lengths = [self._variables.variable(_linear(each.length)) for each in intervals]
        except TooLarge:
            return False
        reach = max(max(-domains[each.start][0], domains[each.start][-1]) for each in intervals)
        if reach + sum([domains[each][-1] for each in lengths]) >= LIMIT // 4:
            return False
        for rows in self._by_machine(intervals, lengths):
            if len(rows) > 1:
                inputs = tuple([each for column in zip(*rows, strict=True) for each in column])
                relation = NoOverlap(inputs, len(rows), ({},) * len(rows))
                self.model.constraints.append(Constraint(relation, None, sources[0]))
        return True

    def exclude(self, orders: Sequence[Literal], source: int | None) -> None:
        """Each of two intervals cannot come before the other."""
        total = weighted([(1, -1), *((1, _truth(each)) for each in orders)])
        self.model.constraints.append(Constraint(self._variables.sum_of(total, "<="), None, source))

    def _by_machine(
        self, intervals: Sequence[_Interval], lengths: Sequence[int]
    ) -> Iterator[list[tuple[int, int, int]]]:
        """For each resource, the start, the length and the presence of each interval that may be on it."""
        domains, machine = self.model.domains, intervals[0].machine
        pairs = list(zip(intervals, lengths, strict=True))
        if machine < 0:
            yield [(each.start, length, self._all_of(each.conditions)) for each, length in pairs]
            return
        for value in sorted({value for each in intervals for value in domains[each.machine]}):
            rows = []
            for each, length in pairs:
                if value in domains[each.machine]:
                    is_on = self._variables.define(Sum((each.machine,), (1,), -value, "=="), range(2))
                    rows.append((each.start, length, self._all_of({is_on, *each.conditions})))
            yield rows

    def _all_of(self, literals: Iterable[Literal]) -> int:
        truths = list(map(_truth, sorted(literals)))
        if len(truths) < 2:
            return self._variables.variable(truths[0] if truths else Linear({}, 1))
        lacking = weighted([(1, len(truths)), *((-1, each) for each in truths)])
        return self._variables.define(self._variables.sum_of(lacking, "<="), range(2))
