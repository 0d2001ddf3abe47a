"""Truth values over a model: comparisons, connectives, and Python code made into constraints."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import product

from prodsys.constraints.arithmetic import exact, operate
from prodsys.constraints.model import Constraint, Model, Predicate, Relation, Sum, Table, Values
from prodsys.constraints.terms import (
    Coded,
    Linear,
    Opaque,
    Symbolic,
    Term,
    TooLarge,
    Variables,
    is_number,
    value_of,
    weighted,
)
from prodsys.errors import Position
from prodsys.language.values import Value
from prodsys.limits import Meter
from prodsys.matching.runtime import NoValue, truth

_MAX_TABLE = 4096
_UNDEFINED = object()

# A truth value is True, False, or a `Linear` that `is_bool`.
Truth = Term


class Logic(Variables):
    """`defined` gathers what must hold for the terms made so far to have values.

    `position` is that of the condition being built, and `wrap` turns an exception in Python code into its error.
    """

    position: Position
    wrap: Callable[[Exception], Exception]

    def __init__(self, model: Model, meter: Meter) -> None:
        super().__init__(model)
        self.meter = meter
        self.defined: list[Truth] = []

    def require(self, relation: Relation | bool, source: int | None) -> None:
        if relation is not True:
            table = self._as_table(relation, required=True) if relation else Sum((), (), 1, "<=")
            self.model.constraints.append(Constraint(table, None, source))

    def reified(self, relation: Relation | bool) -> Truth:
        if isinstance(relation, bool):
            return relation
        if isinstance(relation, Sum) and relation.relation == "!=":
            return self.negation(self.reified(relation._replace(relation="==")))
        return Linear({self.define(self._as_table(relation, required=False), range(2)): 1}, 0, True)

    def negation(self, term: Truth) -> Truth:
        if not isinstance(term, Linear):
            return not term
        opposite = weighted([(1, 1), (-1, term)])
        return Linear(opposite.weights, opposite.constant, True)

    def at_least(self, count: int, terms: Iterable[Truth]) -> Relation | bool:
        return self.compare(weighted((1, term) for term in terms), ">=", count)

    def any_of(self, terms: Iterable[Truth]) -> Truth:
        open_terms = [term for term in terms if term is not False]
        return open_terms[0] if len(open_terms) == 1 else self.reified(self.at_least(1, open_terms))

    def all_of(self, terms: Iterable[Truth]) -> Truth:
        open_terms = [term for term in terms if term is not True]
        return open_terms[0] if len(open_terms) == 1 else self.reified(self.at_least(len(open_terms), open_terms))

    def compare(self, left: Term, sign: str, right: Term) -> Relation | bool:
        """A relation to require or to reify, unless the answer is known."""
        if sign in ("==", "!="):
            if isinstance(right, Coded):
                left, right = right, left
            if isinstance(left, Coded) and (isinstance(right, Coded) or not isinstance(right, Symbolic)):
                other = Linear({right.variable: 1}) if isinstance(right, Coded) else self.code(exact(right))
                left, right = Linear({left.variable: 1}), other
        if is_number(left) and is_number(right):
            with suppress(TooLarge):
                return self._compare_numbers(weighted([(1, left), (-1, right)]), sign)
        return self.holds(self.opaque(lambda a, b: operate(sign, a, b), left, right))

    def _compare_numbers(self, difference: Linear, sign: str) -> Relation | bool:
        low, high = self.bounds(difference)
        answers = {operate(sign, value, 0) for value in (low, high, min(max(0, low), high))}
        if len(answers) == 1:
            return bool(answers.pop())
        self.model.has_fractions |= not difference.is_whole
        if sign in ("==", "!="):
            return self.sum_of(difference, sign, difference.scale)
        total = self.sum_of(difference, "<=", -difference.scale if sign[0] == ">" else difference.scale)
        return total._replace(constant=total.constant + (len(sign) == 1))

    def holds(self, term: Term) -> Relation | bool:
        """The relation that a value is true. Any value but true or false is an error."""
        if isinstance(term, Linear) and term.is_bool:
            return self.compare(term, ">=", 1)
        checked = self.opaque(truth, term)
        if not isinstance(checked, Symbolic):
            return bool(checked)

        def test(values: Values) -> bool:
            try:
                return bool(checked.value(values))
            except NoValue:
                return False

        return Predicate(tuple(checked.inputs), test, self.position)

    def truth(self, term: Term) -> Truth:
        return term if isinstance(term, Linear) and term.is_bool else self.reified(self.holds(term))

    def opaque(self, function: Callable[..., Value], *operands: Term) -> Term:
        """A function of the operands' values; the result itself if they are known."""
        return self.lazy(lambda values: function(*[value_of(operand, values) for operand in operands]), operands)

    def lazy(self, function: Callable[[Values], Value], operands: Sequence[Term]) -> Term:
        wrap = self.wrap

        def guarded(values: Values) -> Value:
            try:
                return function(values)
            except NoValue:
                raise
            except Exception as error:
                raise wrap(error)  # noqa: B904 (it has its cause)

        term = Opaque(guarded, operands)
        if term.inputs:
            return term
        try:
            return guarded(())
        except NoValue:
            self.defined.append(False)
            return 0

    def tabulated(self, term: Term) -> Term:
        """Python code over few combinations of values becomes a table, which propagates."""
        if not isinstance(term, Opaque) or self.size(term.inputs, _MAX_TABLE) > _MAX_TABLE:
            return term
        inputs, results = self._results(term)
        known = {row: value for row, value in results.items() if value is not _UNDEFINED}
        if len(known) < len(results):
            self.defined.append(self._lookup(inputs, {row: row in known for row in results}))
        filler = next(iter(known.values()), 0)
        return self._lookup(inputs, {row: known.get(row, filler) for row in results})

    def _results(self, term: Symbolic) -> tuple[tuple[int, ...], dict[tuple[int, ...], Value]]:
        inputs = tuple(term.inputs)
        results = {}
        for row in product(*(self.model.domains[variable] for variable in inputs)):
            self.meter.spend(10)
            try:
                results[row] = term.value(dict(zip(inputs, row, strict=True)))
            except NoValue:
                results[row] = _UNDEFINED
        return inputs, results

    def _lookup(self, inputs: tuple[int, ...], results: dict[tuple[int, ...], Value]) -> Term:
        distinct = list(dict.fromkeys(results.values()))
        if len(distinct) < 2:
            return distinct[0] if distinct else 0
        numbers, term_of = self.encoded(distinct)
        number_of = dict(zip(distinct, numbers, strict=True))
        table = Table(inputs, {row: number_of[value] for row, value in results.items()})
        return term_of(self.define(table, tuple(sorted(set(numbers)))))

    def _as_table(self, relation: Relation, required: bool) -> Relation:
        """A predicate over few combinations as a table of its rows; any other relation as it is."""
        if not isinstance(relation, Predicate) or self.size(relation.inputs, _MAX_TABLE) > _MAX_TABLE:
            return relation
        inputs, results = self._results(Opaque(relation.test, [Linear(dict.fromkeys(relation.inputs, 1))]))
        return Table(inputs, {row: int(holds) for row, holds in results.items() if holds or not required})
