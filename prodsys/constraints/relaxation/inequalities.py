"""A model as linear inequalities over 0/1 columns, of which each group has exactly one set.

A variable is a group. If other variables are functions of it alone, as `shift == early` is, it has a column for each
value, and they are sums of those. Otherwise it has one for each end, and its other values are mixtures of the two.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from prodsys.constraints.model import (
    AllDifferent,
    Circuit,
    Constraint,
    Element,
    Maximum,
    Model,
    Predicate,
    Relation,
    Sum,
)
from prodsys.limits import Meter

_MOST_VALUES = 256
_MOST_WEIGHTS = 1_000_000


class Inequality(NamedTuple):
    """The constant and the weights of the columns that are set add up to at most 0."""

    weights: dict[int, int]
    constant: int
    source: int | None  # None if it follows from a definition


class Inequalities:
    """Every solution of the model meets them. What is not linear is left out."""

    def __init__(self, model: Model, meter: Meter) -> None:
        self._domains, self._meter = model.domains, meter
        self.groups: list[range] = []
        self._roots = list(range(len(model.domains)))  # the variable that each is a function of
        self._split: set[int] = set()  # the roots that have a column for each value
        self._columns: dict[int, range] = {}  # by root
        self._values: dict[int, dict[int, int]] = {}  # of a variable, in each column where that is not 0
        self._constraints = model.constraints
        for relation, target, _, _ in model.constraints:
            if (root := self._only_root(relation)) is not None:
                self._split.add(root)
                if target is not None:
                    self._roots[target] = root
            elif isinstance(relation, AllDifferent | Circuit):
                self._split.update(each for each in relation.inputs if len(self._domains[each]) <= _MOST_VALUES)

    def listed(self) -> list[Inequality] | None:
        """None if they are too large."""
        rows, size = [], 0
        for row in self:
            rows.append(row)
            if (size := size + len(row.weights)) > _MOST_WEIGHTS:
                return None
        return rows

    def __iter__(self) -> Iterator[Inequality]:
        for constraint in self._constraints:
            relation, target, source, _ = constraint
            if (root := self._only_root(relation)) is None:
                yield from self._linear(constraint)
            elif target is None:
                allowed = self._tabulated(relation, root)
                yield Inequality({column: 1 for column in self._group(root) if column not in allowed}, 0, source)
            else:
                self._values[target] = self._tabulated(relation, root)

    def _only_root(self, relation: Relation) -> int | None:
        roots = {self._roots[each] for each in relation.inputs}
        if len(roots) > 1:
            roots = {root for root in roots if len(self._domains[root]) > 1}
        if len(roots) != 1 or isinstance(relation, Predicate):
            return None
        (root,) = roots
        return root if len(self._domains[root]) <= _MOST_VALUES else None

    def _options(self, root: int) -> Sequence[int]:
        domain = self._domains[root]
        return domain if root in self._split else (domain[0], domain[-1])

    def _group(self, root: int) -> range:
        if root not in self._columns:
            first, options = self.groups[-1].stop if self.groups else 0, self._options(root)
            columns = self._columns[root] = range(first, first + len(options))
            self._values[root] = {column: value for column, value in zip(columns, options, strict=True) if value}
            self.groups.append(columns)
        return self._columns[root]

    def _tabulated(self, relation: Relation, root: int) -> dict[int, int]:
        columns, domain = self._group(root), self._domains[root]
        match relation:
            case Sum((variable,), (1,), constant, "==") if variable == root:
                return {columns[domain.index(-constant)]: 1} if -constant in domain else {}
        self._meter.spend(10 * len(columns) * len(relation.inputs))
        inputs = [(each, self._values[each]) for each in relation.inputs if self._roots[each] == root]
        constants = {each: self._constant(each) for each in relation.inputs if self._roots[each] != root}
        rows = ((column, {each: values.get(column, 0) for each, values in inputs} | constants) for column in columns)
        return {column: int(value) for column, row in rows if (value := relation.evaluate(row))}  # type: ignore[arg-type]

    def _constant(self, variable: int) -> int:
        column = self._group(self._roots[variable]).start
        return self._values[variable].get(column, 0)

    def at_most_zero(self, terms: Iterable[tuple[int, int]], constant: int, source: int | None) -> Inequality:
        weights: dict[int, int] = {}
        for variable, weight in terms:
            self._group(self._roots[variable])
            for column, value in self._values[variable].items():
                weights[column] = weights.get(column, 0) + weight * value
        self._meter.spend(10 + 3 * len(weights))
        return Inequality({column: weight for column, weight in weights.items() if weight}, constant, source)

    def _linear(self, constraint: Constraint) -> Iterator[Inequality]:
        relation, target, source, _ = constraint
        match relation:
            case Sum(inputs, weights, constant, "<=" | "==" | "value" as sign):
                for side in (1,) if sign == "<=" else (1, -1):
                    terms = [(each, side * weight) for each, weight in zip(inputs, weights, strict=True)]
                    if target is None or sign == "value":
                        own = [] if target is None else [(target, -side)]
                        yield self.at_most_zero(terms + own, side * constant, source)
                    else:
                        yield self._if_literal(target, True, terms, side * constant)
                if target is not None and sign == "<=":
                    yield self._if_literal(target, False, [(each, -weight) for each, weight in terms], 1 - constant)
            case Maximum(inputs) if target is not None:
                yield from (self.at_most_zero([(each, 1), (target, -1)], 0, None) for each in inputs)
            case Element((index, *options)) if target is not None and self._roots[index] in self._split:
                yield from self._picked(index, options, target)
            case Circuit(inputs):
                yield from self._linear(constraint._replace(relation=AllDifferent(inputs, (0,) * len(inputs))))
            case AllDifferent(inputs, offsets):
                takers: dict[int, dict[int, int]] = {}
                for variable, offset in zip(inputs, offsets, strict=True):
                    for column in self._group(root) if (root := self._roots[variable]) in self._split else ():
                        row = takers.setdefault(self._values[variable].get(column, 0) + offset, {})
                        row[column] = row.get(column, 0) + 1
                yield from (Inequality(row, -1, source) for row in takers.values())

    def _picked(self, index: int, options: Sequence[int], target: int) -> Iterator[Inequality]:
        """In each column of the index, the target is at most that option; it is enough for `open[served[?c]]`."""
        for column in self._group(self._roots[index]):
            option = options[self._values[index].get(column, 0)]
            most = self._domains[target][-1] - self._domains[option][0]
            row = self.at_most_zero([(target, 1), (option, -1)], -most, None)
            row.weights[column] = row.weights.get(column, 0) + most
            yield row

    def _if_literal(self, literal: int, holds: bool, terms: list[tuple[int, int]], constant: int) -> Inequality:
        """The sum is at most 0 where the literal has this truth, and elsewhere at most the most that it can be."""
        most = constant + sum([weight * self._domains[each][-1 if weight > 0 else 0] for each, weight in terms])
        return self.at_most_zero([*terms, (literal, most if holds else -most)], constant - most * holds, None)
