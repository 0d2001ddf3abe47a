"""Reification: the truth of a comparison, a connective or Python code as a 0/1 variable, its literal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import product
from math import ceil, floor, gcd

from prodsys.constraints.flatten.estimates import Estimate, Estimated
from prodsys.constraints.flatten.terms import (
    BlackBoxTerm,
    EnumTerm,
    Linear,
    Symbolic,
    Term,
    TooLarge,
    is_number,
    is_truth,
    linear,
    value_of,
    weighted,
)
from prodsys.constraints.flatten.time_terms import TimeTerm, TimeTerms
from prodsys.constraints.model import (
    Constraint,
    DeferredError,
    Model,
    Predicate,
    Relation,
    Sum,
    TableConstraint,
    Values,
)
from prodsys.constraints.rounding import exact, plain
from prodsys.constraints.semantics import COMPARISONS, operate
from prodsys.errors import Position, RunError
from prodsys.language.values import Value
from prodsys.limits import Meter
from prodsys.matching.runtime import NoValue, truth

MAX_TABLE = 4096
_MAX_TABLE_OF_A_CLOSE_CALL = 16  # its estimate propagates nearly as well, and fractions are slow
_UNDEFINED = object()

# Whether something holds: True, False, or a `Linear` that `is_bool`. The language's own are TRUE and FALSE.
Truth = Term
Table = Callable[[tuple[int, ...]], Term]  # makes the look-up by some inputs


class Reifier(TimeTerms):
    """`defined` gathers what must hold for the terms made so far to have values, and `context` has what holds
    wherever the present term is evaluated.

    `position` is that of the condition being built, and `wrap` turns an exception in Python code into its error.
    """

    position: Position
    wrap: Callable[[Exception], Exception]

    def __init__(self, model: Model, meter: Meter) -> None:
        super().__init__(model)
        self.meter = meter
        self.defined: list[Truth] = []
        self.context: list[Truth] = []
        self.equalities: dict[int, tuple[int, int]] = {}  # the truths of `variable == number`
        # For each close call: what follows if it fails, and if it holds.
        self._consequences: dict[Predicate, tuple[Sequence[Relation | bool], Sequence[Relation | bool]]] = {}

    def require(self, relation: Relation | bool, source: int | None, serves: int = -1) -> None:
        if isinstance(relation, Predicate) and relation.is_close_call:
            for consequence in self._consequences[relation][True]:
                self.require(consequence, source, serves)
        if relation is not True:
            table = self._as_table(relation, required=True) if relation else Sum((), (), 1, "<=")
            self.model.constraints.append(Constraint(table, None, source, serves))

    def reified(self, relation: Relation | bool) -> Truth:
        if isinstance(relation, bool):
            return relation
        if isinstance(relation, Sum) and relation.relation == "!=":
            return self.negation(self.reified(relation._replace(relation="==")))
        literal = self.define(self._as_table(relation, required=False), range(2))
        if isinstance(relation, Sum) and relation.relation == "==" and relation.weights == (1,):
            self.equalities[literal] = relation.inputs[0], -relation.constant
        holds = Linear({literal: 1}, 0, True)
        if isinstance(relation, Predicate) and relation.is_close_call:
            for other_case, consequences in zip(
                (holds, self.negation(holds)), self._consequences[relation], strict=True
            ):
                for consequence in consequences:
                    self.require(self.at_least(1, [other_case, self.reified(consequence)]), None, literal)
        return holds

    def negation(self, term: Truth) -> Truth:
        if not isinstance(term, Linear):
            return not term
        return Linear({variable: -weight for variable, weight in term.weights.items()}, 1 - term.constant, True)

    def at_least(self, count: int, terms: Iterable[Truth]) -> Relation | bool:
        return self.compare(weighted((1, term) for term in terms), ">=", count)

    def any_of(self, terms: Iterable[Truth]) -> Truth:
        undecided = [term for term in terms if term is not False]
        if not undecided:
            return False
        return undecided[0] if len(undecided) == 1 else self.reified(self.at_least(1, undecided))

    def all_of(self, terms: Iterable[Truth]) -> Truth:
        undecided = [term for term in terms if term is not True]
        if not undecided:
            return True
        return undecided[0] if len(undecided) == 1 else self.reified(self.at_least(len(undecided), undecided))

    def while_true(self, truths: Iterable[Truth]) -> Truth:
        """All of them, where each is made only in the context of those before it."""
        start = len(self.context)
        for each in truths:
            self.context.append(each)
            if each is False:
                break
        found = self.context[start:]
        del self.context[start:]
        return self.all_of(found)

    def until_true(self, truths: Iterable[Truth]) -> list[Truth]:
        """Alternatives, each made only in the context that those before it fail."""
        start, found = len(self.context), []
        for each in truths:
            found.append(each)
            if each is True:
                break
            self.context.append(self.negation(each))
        del self.context[start:]
        return found

    def compare(self, left: Term, sign: str, right: Term) -> Relation | bool:
        """A relation to require or to reify, unless the answer is known."""
        self.meter.spend(20)
        if type(left) is Linear and type(right) is int and not left.is_bool:
            with suppress(TooLarge):
                return self._compare_numbers(Linear(left.weights, left.constant - right), sign)
        if type(left) is TimeTerm or type(right) is TimeTerm:
            if both := self.aligned((left, right)):
                left, right = both[1]
            elif sign in ("==", "!="):
                left, right = self.coded(left), self.coded(right)
        if sign in ("==", "!=") and not (self.is_rounded(left) or self.is_rounded(right)):
            if isinstance(right, EnumTerm):
                left, right = right, left
            if isinstance(left, EnumTerm) and (isinstance(right, EnumTerm) or not isinstance(right, Symbolic)):
                other = Linear({right.variable: 1}) if isinstance(right, EnumTerm) else self.code(exact(right))
                left, right = Linear({left.variable: 1}), other
        if is_number(left) and is_number(right):
            if sign in ("==", "!=") and is_truth(left) != is_truth(right):
                return sign == "!="
            with suppress(TooLarge):
                return self._compare_numbers(weighted([(1, left), (-1, right)]), sign)
        self.model.has_fractions = True
        code = self.black_box(lambda a, b: operate(sign, a, b), left, right)
        if isinstance(code, BlackBoxTerm) and (estimates := self.estimates((left, right))):
            return self._compare_estimates(estimates[0], sign, estimates[1], code)
        return self.holds(code)

    def coded(self, term: Term) -> Term:
        """A time as an `EnumTerm`, to stand beside values of other kinds. Any other term as it is."""
        if type(term) is not TimeTerm or len(term.offset.weights) != 1:
            return term
        (variable,) = term.inputs
        if len(domain := self.model.domains[variable]) > MAX_TABLE and isinstance(domain, range):
            return term
        self.meter.spend(10 * len(domain))
        rows: dict[tuple[int, ...], int] = {(each,): self.code(term.value({variable: each})) for each in domain}
        return EnumTerm(self.define(TableConstraint((variable,), rows), tuple(sorted(rows.values()))), self.symbols)

    def _compare_estimates(self, left: Estimate, sign: str, right: Estimate, code: BlackBoxTerm) -> Relation | bool:
        """Only where the estimate of the difference lies in `low..high` can the sides be equal."""
        difference = weighted([(1, left.near), (-1, right.near)])
        (whole,), unit, error = self.in_units([Estimate(Linear(difference.weights), left.error + right.error)])
        low, high = ceil((-difference.constant - error) / unit), floor((-difference.constant + error) / unit)
        not_less, not_more = self.compare(whole, ">=", low), self.compare(whole, "<=", high)
        if low > high or not_less is False or not_more is False:
            return sign == "!=" if sign in ("==", "!=") else not_more if sign[0] == "<" else not_less
        relation = Predicate(tuple(code.inputs), code.value, self.position, True)
        self._consequences[relation] = {
            "<": ([not_less], [not_more]),
            ">": ([not_more], [not_less]),
            "=": ([], [not_less, not_more]),
            "!": ([not_less, not_more], []),
        }[sign[0]]
        return relation

    def _compare_numbers(self, difference: Linear, sign: str) -> Relation | bool:
        self.model.has_fractions |= not difference.is_whole
        low, high = self.bounds(difference)
        test = COMPARISONS[sign]
        if (answer := test(low, 0)) == test(high, 0) == test(min(max(0, low), high), 0):
            return bool(answer)
        is_equation, scale = sign in ("==", "!="), difference.scale
        inputs, weights, constant, _ = self.sum_of(difference, sign, -scale if sign[0] == ">" else scale)
        # In lowest terms equal comparisons look alike, and 2 * x + 4 * y == 7 is plainly false.
        divisor = gcd(*weights) * (-1 if is_equation and weights[0] < 0 else 1)
        if is_equation and constant % divisor:
            return sign == "!="
        constant = -(-(constant + (len(sign) == 1)) // divisor)
        return Sum(inputs, tuple([weight // divisor for weight in weights]), constant, sign if is_equation else "<=")

    def holds(self, term: Term) -> Relation | bool:
        """The relation that a value is true. Any value but true or false is an error."""
        if isinstance(term, Linear) and term.is_bool:
            return self.compare(term, ">=", 1)
        checked = self.black_box(lambda value: truth(plain(value)), term)
        if not isinstance(checked, Symbolic):
            return bool(checked)
        is_small = self.size(checked.inputs, MAX_TABLE) <= MAX_TABLE
        guard = linear(True if is_small else self._is_reached())

        def test(values: Values) -> bool:
            try:
                return bool(guard.value(values) and checked.value(values))
            except NoValue:
                return False

        return Predicate(tuple(dict.fromkeys((*checked.inputs, *guard.inputs))), test, self.position)

    def truth(self, term: Term) -> Truth:
        return term if isinstance(term, Linear) and term.is_bool else self.reified(self.holds(term))

    def needed(self, term: Term) -> Term:
        """Python code finds out late that it has no value. This makes that fail the whole of its condition."""
        if isinstance(term, BlackBoxTerm) and not isinstance(term, Estimated):
            self.defined.append(self.reified(self.holds(self.black_box(lambda _: True, term))))
        return term

    def black_box(self, function: Callable[..., Value], *operands: Term) -> Term:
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

        term = BlackBoxTerm(guarded, operands)
        if term.inputs:
            return term
        try:
            return guarded(())
        except NoValue:
            self.defined.append(False)
            return 0

    def tabulated(self, term: Term, most: int = 0, alike: list[Table] | None = None) -> Term:
        """Python code over few combinations of values becomes a table, which propagates. `most` may allow it more.

        `alike` keeps the tables for other terms that are the same function of inputs with the same domains.
        """
        most = max(most, MAX_TABLE)
        if not isinstance(term, BlackBoxTerm) or self.size(term.inputs, most) > most:
            return term
        tables, errors = alike, len(self.model.deferred_errors)
        if not tables:
            _, results = self._results(term)
            known = {row: value for row, value in results.items() if value is not _UNDEFINED}
            tables = [self._table({row: row in known for row in results})] if len(known) < len(results) else []
            filler = next(iter(known.values()), 0)
            tables.append(self._table({row: known.get(row, filler) for row in results}))
            if alike is not None and len(self.model.deferred_errors) == errors:
                alike += tables
        *defined, value = [table(tuple(term.inputs)) for table in tables]
        self.defined += defined
        return value

    def _is_reached(self) -> Truth:
        return self.all_of([*self.context, *self.defined])

    def _results(self, term: Symbolic) -> tuple[tuple[int, ...], dict[tuple[int, ...], Value]]:
        """A row that raises has no value. Whether its error counts is settled once the model is whole."""
        inputs = tuple(term.inputs)
        results, raising = {}, set()
        for row in product(*(self.model.domains[variable] for variable in inputs)):
            self.meter.spend(10)
            try:
                results[row] = term.value(dict(zip(inputs, row, strict=True)))
            except NoValue:
                results[row] = _UNDEFINED
            except RunError:
                results[row] = _UNDEFINED
                raising.add(row)
        if raising:
            raises = self.all_of([self._is_reached(), self.lookup(inputs, {row: row in raising for row in results})])
            self.model.deferred_errors.append(
                DeferredError(self.variable(linear(raises)), len(self.model.sources), inputs, term.value)
            )
        return inputs, results

    def lookup(self, inputs: tuple[int, ...], results: dict[tuple[int, ...], Value]) -> Term:
        return self._table(results)(inputs)

    def _table(self, results: dict[tuple[int, ...], Value]) -> Table:
        distinct = list(dict.fromkeys(results.values()))
        if len(distinct) < 2:
            return lambda _: distinct[0] if distinct else 0
        numbers, term_of = self.encoded(distinct)
        number_of = dict(zip(distinct, numbers, strict=True))
        rows, domain = {row: number_of[value] for row, value in results.items()}, tuple(sorted(set(numbers)))
        entries = tuple(rows.values())
        return lambda inputs: term_of(self.define(TableConstraint(inputs, rows), domain, entries))

    def _as_table(self, relation: Relation, required: bool) -> Relation:
        """A predicate over few combinations as a table of its rows; any other relation as it is."""
        if not isinstance(relation, Predicate):
            return relation
        most = min(MAX_TABLE, _MAX_TABLE_OF_A_CLOSE_CALL) if relation.is_close_call else MAX_TABLE
        if self.size(relation.inputs, most) > most:
            return relation
        inputs, results = self._results(BlackBoxTerm(relation.test, [Linear(dict.fromkeys(relation.inputs, 1))]))
        return TableConstraint(
            inputs, {row: int(holds is True) for row, holds in results.items() if holds is True or not required}
        )
