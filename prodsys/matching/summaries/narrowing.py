"""Narrowing: finds the rows of a pattern that can pass the comparisons after it, by a hash or an ordered index."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Expression, Pattern, Variable
from prodsys.language.values import Row
from prodsys.matching.context import Context, Origin, named
from prodsys.matching.forms import as_key, is_hashed
from prodsys.matching.summaries.aggregates import Summary
from prodsys.matching.summaries.bounds import Bound, bounds_of
from prodsys.matching.summaries.rental import FAILURES


class Narrowing:
    """It may give too many rows, never too few: the plan still tests them."""

    def __init__(self, context: Context, pattern: Pattern, keyed: tuple[int, ...]) -> None:
        self.table = context.database.table(pattern.relation)
        self.keyed = keyed
        self._as_key = partial(as_key, context.program, pattern.relation)

    def rows(self, key: Row, inputs: Row, count: int, most: int, visits: int) -> list[int] | None:
        """Of the `count` rows with a key; None if they must all be tried, as when a range has more than `most`.

        The scan has made so many `visits` so far.
        """
        raise NotImplementedError


class _ByValue(Narrowing):
    """A column must equal a computed value."""

    def __init__(
        self, context: Context, origin: Origin, pattern: Pattern, keyed: tuple[int, ...], inputs: tuple[str, ...]
    ) -> None:
        super().__init__(context, pattern, keyed)
        self._given = context, origin, named(inputs)

    def of(self, values: dict[int, Expression]) -> _ByValue:
        context, origin, given = self._given
        targets = named(f"value {column}" for column in values)
        binds = (nodes.Bind(*pair, origin.position) for pair in zip(targets, values.values(), strict=True))
        self._values = context.query(origin, given, tuple(binds), targets)
        self._columns = self.keyed + tuple(values)
        return self

    def rows(self, key: Row, inputs: Row, count: int, most: int, visits: int) -> list[int] | None:
        try:
            values = next(self._values((inputs,)), None)
        except RunError:
            return None
        if values is None:
            return []
        return self.table.numbers_with(self._columns, (*key, *map(self._as_key, self._columns[len(key) :], values)))


class _ByRange(Narrowing):
    def __init__(
        self,
        context: Context,
        origin: Origin,
        pattern: Pattern,
        keyed: tuple[int, ...],
        inputs: tuple[str, ...],
        column: int,
        bounds: list[Bound],
    ) -> None:
        super().__init__(context, pattern, keyed)
        self._columns, self._visits = (*keyed, column), 0
        variable, position = pattern.arguments[column], pattern.position
        assert isinstance(variable, Variable)
        terms = {place: Variable(f"key {place}") for place in keyed} | {column: variable}
        entries = (
            Pattern(pattern.relation, tuple(map(terms.get, range(len(pattern.arguments)))), position),
            nodes.Test(nodes.OperatorChain(("!=",), (variable, nodes.Literal(None))), position),
        )
        outer = (*(terms[place].name for place in keyed), *inputs)
        self._summary = Summary(context, origin, nodes.Exists(entries, outer, position), variable.name, bounds)

    def rows(self, key: Row, inputs: Row, count: int, most: int, visits: int) -> list[int] | None:
        outer, work, self._visits = key + inputs, min(visits - self._visits, count), visits
        tree = self._summary.tree_of(outer)
        if tree is None:
            self._summary.charge(outer, work)
            return None
        try:
            lower, upper = self._summary.bounds_for(outer)
            values = tree.positions(lower, upper, most)
        except FAILURES:
            return None
        if values is None:
            return None
        keys = [self._as_key(self._columns[-1], value) for value in (*values, None)]
        return [row for value in keys for row in self.table.numbers_with(self._columns, (*key, value))]


def narrowing_of(
    context: Context,
    origin: Origin,
    pattern: Pattern,
    keyed: tuple[int, ...],
    tests: Sequence[tuple[int, Condition]],
    inputs: tuple[str, ...],
) -> Narrowing | None:
    """Each test is on a column, and needs only the `inputs` beside that."""
    values: dict[int, Expression] = {}
    bounds: dict[int, list[Bound]] = {}
    for column, test in tests:
        variable = pattern.arguments[column]
        assert isinstance(variable, Variable)
        if (value := _equated(test, variable.name)) is not None:
            if is_hashed(context.program, pattern.relation, column):
                values[column] = value
        bounds.setdefault(column, []).extend(bounds_of(test, variable.name) or ())
    if values:
        return _ByValue(context, origin, pattern, keyed, inputs).of(values)
    column = max(bounds, key=lambda column: len({bound.side for bound in bounds[column]}))
    return _ByRange(context, origin, pattern, keyed, inputs, column, bounds[column]) if bounds[column] else None


def _equated(test: Condition, name: str) -> Expression | None:
    match test:
        case nodes.Test(nodes.OperatorChain(("==",), (left, right))) | nodes.Bind(left, right):
            for side, other in ((left, right), (right, left)):
                if isinstance(side, Variable) and side.name == name and name not in variables(other):
                    return other.replace(form=nodes.NumberForm.COMPUTED) if isinstance(other, Variable) else other
    return None
