"""Comparisons of values that are computed from changing facts, as formulas of the circuit.

A value is a list of cases, of which exactly one holds in any state. Whole numbers and decimals stay linear in the
literals for as long as they can, so that a comparison is one threshold. Any other operation goes through its operands'
values.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple, TypeAlias

from prodsys.grounding.formulas import Bindings, Column, Formulas, with_aliases
from prodsys.grounding.normal_form.aggregates import MIRRORED
from prodsys.grounding.normal_form.expressions import applied
from prodsys.grounding.task import FALSE, TRUE, Ungroundable
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.decimals import Decimal, in_decimal_form, places_of
from prodsys.language.nodes import COMPARISONS, Expression, OperatorChain
from prodsys.language.transform import children
from prodsys.language.values import FALSE as FALSE_VALUE
from prodsys.language.values import TRUE as TRUE_VALUE
from prodsys.language.values import Row, Truth, Value
from prodsys.matching.context import named

_MOST_CASES = 5_000
_EXACT = 2**53
_ZERO = Decimal(0, 0, 0)


class Sum(NamedTuple):
    """A whole number: the constant, and the weight of each literal that holds."""

    constant: int
    weights: Mapping[int, int]


class DecimalSum(NamedTuple):
    """The weight of each literal that holds. It is an integer unless some decimal is among those weights."""

    terms: tuple[tuple[int, Decimal | int], ...]

    def in_units(self) -> tuple[Value, int]:
        """As a whole number of the unit of its last place, and how many places it has."""
        places = max(places_of(weight) for _, weight in self.terms)
        return _sum_of([(literal, int(weight * 10**places)) for literal, weight in self.terms]), places

    def decimals(self) -> list[tuple[int, Decimal]]:
        return [(literal, weight) for literal, weight in self.terms if isinstance(weight, Decimal)]


Cases: TypeAlias = list[tuple[int, Value]]  # each a literal, and a value, a `Sum` or a `DecimalSum`


class Comparisons:
    """Raises `Ungroundable` if a test has too many cases, or one of them raises."""

    def __init__(self, formulas: Formulas) -> None:
        self._formulas = formulas
        self._circuit = formulas.circuit
        self._is_fluent = formulas.relaxation.is_fluent
        self._spend = formulas.matcher.database.meter.spend
        self._thresholds: dict[object, int] = {}

    def column(self, table: Bindings, test: Expression) -> Column:
        """For each row, the literal of the test."""
        names = tuple(variables(test))
        keys = list(self._formulas.values(table, named(names)))
        distinct = table._replace(variables=names, rows=list(dict.fromkeys(keys)))
        try:
            literals = dict(zip(distinct.rows, map(self._truth, self._values(distinct, test)), strict=True))
        except (ArithmeticError, TypeError, ValueError) as error:
            raise Ungroundable(f"a test in the statement at {table.origin.position} {_reason(error)}") from None
        return [literals[key] for key in keys]

    def cases(self, table: Bindings, value: Expression) -> Cases:
        """For a table of one row."""
        try:
            return self._without_decimal_sums(self._values(table, value)[0])
        except (ArithmeticError, TypeError, ValueError) as error:
            raise Ungroundable(f"a value in the statement at {table.origin.position} {_reason(error)}") from None

    def _truth(self, cases: Cases) -> int:
        if any(type(value) is not Truth for _, value in cases):
            raise TypeError
        return self._circuit.any_of(literal for literal, value in cases if value)

    def _values(self, table: Bindings, node: Expression) -> list[Cases]:
        if not self._is_fluent(node):
            return [[(TRUE, value)] for (value,) in self._formulas.values(table, (node,))]
        match node:
            case nodes.Aggregate("count" | "sum"):
                return self._sums(table, node)
            case nodes.Exists(conditions, outer):
                return list(map(_either, self._formulas.exists(table, conditions, outer)))
            case nodes.Conditional(test, chosen, otherwise):
                literals = self._formulas.exists(table, test.conditions, test.outer)
                return list(map(self._chosen, literals, self._values(table, chosen), self._values(table, otherwise)))
            case nodes.Coercion(value, relation, column):
                field = self._formulas.matcher.program.relations[relation].fields[column]
                kind = "decimal" if field.is_decimal else field.type
                found = self._values(table, value)
                if kind == "any" or (kind in ("int", "float") and all(_whole(v) for cases in found for _, v in cases)):
                    return found
            case OperatorChain((first, _, *_) as signs, operands) if first in COMPARISONS:
                pairs = tuple(OperatorChain((sign,), operands[i : i + 2]) for i, sign in enumerate(signs))
                return self._values(table, OperatorChain(("and",) * (len(pairs) - 1), pairs))
            case OperatorChain(signs, operands):
                found = self._values(table, operands[0])
                for sign, operand in zip(signs, operands[1:], strict=True):
                    step, right = OperatorChain((sign,), ()), self._values(table, operand)
                    found = [self._applied(step, pair) for pair in zip(found, right, strict=True)]
                return found
            case nodes.Unary() | nodes.Call(builtin=True) if getattr(node, "function", "") != "str":
                columns = [self._values(table, each) for each in children(node) if isinstance(each, Expression)]
                return [self._applied(node, operands) for operands in zip(*columns, strict=True)]
        raise Ungroundable(f"a test in the statement at {table.origin.position} is computed from facts that change")

    def _sums(self, table: Bindings, aggregate: nodes.Aggregate) -> list[Cases]:
        conditions = with_aliases(aggregate.conditions)
        keys = list(self._formulas.values(table, named(aggregate.outer)))
        matches = self._formulas.extended(
            Bindings(aggregate.outer, list(dict.fromkeys(keys)), table.origin), conditions
        )
        literals = self._formulas.conjunction(matches, conditions)
        terms: dict[Row, list[tuple[int, Value]]] = {key: [] for key in keys}
        for row, literal, cases in zip(matches.rows, literals, self._values(matches, aggregate.element), strict=True):
            terms[row[: len(aggregate.outer)]] += self._terms(literal, cases)
        totals = {key: self._total(each) for key, each in terms.items()}
        return [totals[key] for key in keys]

    def _terms(self, literal: int, cases: Cases) -> Iterator[tuple[int, Value]]:
        """What a value adds to a sum where the literal holds."""
        for case, value in cases:
            where = self._circuit.all_of((literal, case))
            if isinstance(value, DecimalSum):
                yield from ((self._circuit.all_of((where, each)), weight) for each, weight in value.terms)
                continue
            if isinstance(value, Sum):
                yield from ((self._circuit.all_of((where, each)), weight) for each, weight in value.weights.items())
                value = value.constant
            yield where, +value

    def _total(self, terms: Sequence[tuple[int, Value]]) -> Cases:
        """Floats add up exactly, and are rounded once, as in the matcher."""
        if decimals := [literal for literal, weight in terms if type(weight) is Decimal]:
            if not any(type(weight) is float for _, weight in terms):
                return [(TRUE, DecimalSum(tuple(terms)))]
            some, plain = self._circuit.any_of(decimals), [each for each in terms if type(each[1]) is not Decimal]
            exact = DecimalSum(tuple([(literal, _ZERO + weight) for literal, weight in terms]))
            return [(some, exact), *((self._circuit.all_of((some ^ 1, each)), v) for each, v in self._total(plain))]
        ratios = [(literal, *weight.as_integer_ratio()) for literal, weight in terms]
        scale = max((denominator for _, _, denominator in ratios), default=1)
        total = _sum_of([(literal, top * (scale // bottom)) for literal, top, bottom in ratios])
        if scale == 1 and _whole(total):
            return [(TRUE, total)]
        if any(type(weight) is int and abs(weight) >= _EXACT for _, weight in terms) or scale == 1:
            raise OverflowError
        return [(literal, value / scale) for literal, value in self._listed([(TRUE, total)])]

    def _without_decimal_sums(self, cases: Cases) -> Cases:
        found: Cases = []
        for literal, value in cases:
            if not isinstance(value, DecimalSum):
                found.append((literal, value))
                continue
            (total, places), least = value.in_units(), max(weight.least for _, weight in value.decimals())
            some = self._circuit.any_of(each for each, _ in value.decimals())
            for each, count in self._listed([(literal, total)]):
                whole, rest = divmod(count, 10**places)
                exact = Decimal(count, places, places).showing(least)
                found.append((each if rest else self._circuit.all_of((each, some)), exact))
                found += [] if rest or some == TRUE else [(self._circuit.all_of((each, some ^ 1)), whole)]
        return found

    def _chosen(self, literal: int, chosen: Cases, otherwise: Cases) -> Cases:
        if all(_whole(value) for _, value in chosen + otherwise):
            return [(TRUE, _sum_of([*self._terms(literal, chosen), *self._terms(literal ^ 1, otherwise)]))]
        sides = (literal, chosen), (literal ^ 1, otherwise)
        return self._merged([(self._circuit.all_of((side, c)), value) for side, cases in sides for c, value in cases])

    def _applied(self, node: OperatorChain | nodes.Unary | nodes.Call, operands: Sequence[Cases]) -> Cases:
        if isinstance(node, OperatorChain) and node.operators[0] in ("+", "-"):
            operands = list(map(self._summed, operands))
        found: Cases = []
        for literal, values in self._combinations(operands):
            cases = self._linear(node, values)
            if cases is None:
                listed = self._combinations([self._listed([(TRUE, value)]) for value in values])
                cases = [(each, applied(node, plain)) for each, plain in listed]
            found += ((self._circuit.all_of((literal, each)), value) for each, value in cases)
            if len(found) > 10 * _MOST_CASES:
                raise OverflowError
        return self._merged(found)

    def _summed(self, cases: Cases) -> Cases:
        """As one case if they are whole, or the cases of a long sum would multiply. Truth values count as 0 and 1."""
        if all(type(value) is Truth or _whole(value) for _, value in cases):
            return [(TRUE, _sum_of(list(self._terms(TRUE, cases))))]
        return cases

    def _combinations(self, operands: Sequence[Cases]) -> Iterator[tuple[int, list[Value]]]:
        number = math.prod(map(len, operands))
        if number > 10 * _MOST_CASES:
            raise OverflowError
        self._spend(10 * number)
        for cases in product(*operands):
            if (literal := self._circuit.all_of(each for each, _ in cases)) != FALSE:
                yield literal, [value for _, value in cases]

    def _linear(self, node: OperatorChain | nodes.Unary | nodes.Call, values: list[Value]) -> Cases | None:
        """None if the operation does not keep whole numbers linear."""
        if not any(isinstance(value, Sum | DecimalSum) for value in values):
            return None
        if any(isinstance(value, Decimal | DecimalSum) for value in values):
            return self._linear_in_decimals(node, values)
        sign = node.operators[0] if isinstance(node, OperatorChain) else ""
        left, right = values[0], values[-1]
        if sign in COMPARISONS and _is_fraction(left):
            return _either(self._compared(right, MIRRORED[sign], left))
        if sign in COMPARISONS and _is_fraction(right):
            return _either(self._compared(left, sign, right))
        if not all(map(_whole, values)):
            return None
        match node:
            case _ if sign in COMPARISONS:
                return _either(self._compared(_combined((1, left), (-1, right)), sign, 0))
            case _ if sign in ("+", "-"):
                cases = [(TRUE, _combined((1, left), (1 if sign == "+" else -1, right)))]
            case _ if sign == "*" and not (isinstance(left, Sum) and isinstance(right, Sum)):
                cases = [(TRUE, _combined((int(right), left) if isinstance(left, Sum) else (int(left), right)))]
            case nodes.Unary("-"):
                cases = [(TRUE, _combined((-1, left)))]
            case nodes.Call("abs"):
                negative = self._compared(left, "<", 0)
                cases = [(negative, _combined((-1, left))), (negative ^ 1, left)]
            case nodes.Call("min" | "max" as name) if (
                len(values) == 2 and isinstance(left, Sum) and isinstance(right, Sum)
            ):
                first = self._compared(_combined((1, left), (-1, right)), "<" if name == "min" else ">", 0)
                cases = [(first, left), (first ^ 1, right)]
            case _:
                return None
        return cases if all(_whole(value) for _, value in cases) else None

    def _linear_in_decimals(self, node: OperatorChain | nodes.Unary | nodes.Call, values: list[Value]) -> Cases | None:
        if not all(isinstance(value, int | Sum | DecimalSum) or _is_fraction(value) for value in values):
            return None
        left, right = values[0], values[-1]
        match node:
            case OperatorChain((sign,)) if sign in COMPARISONS:
                exact = [in_decimal_form(0, value) for value in values]
                margin, _ = _decimal_sum((1, exact[0]), (-1, exact[1])).in_units()
                return _either(self._compared(margin, sign, 0))
            case _ if float in map(type, values) and not any(map(_is_always_decimal, values)):
                return None
            case OperatorChain(("+" | "-" as sign,)):
                return [(TRUE, _decimal_sum((1, left), (1 if sign == "+" else -1, right)))]
            case OperatorChain(("*",)) if not all(isinstance(value, Sum | DecimalSum) for value in values):
                return [(TRUE, _decimal_sum((right, left) if isinstance(left, Sum | DecimalSum) else (left, right)))]
            case nodes.Unary("-"):
                return [(TRUE, _decimal_sum((-1, left)))]
            case nodes.Call(nodes.FORMED) if len(values) == 2:
                return [(TRUE, _decimal_sum((1, left), (1, _ZERO)))]
        return None

    def _compared(self, value: Value, sign: str, bound: float) -> int:
        reaches = self._at_least(value, math.ceil(bound)) if sign not in (">", "<=") else TRUE
        exceeds = self._at_least(value, math.floor(bound) + 1) if sign not in (">=", "<") else FALSE
        return self._circuit.all_of((reaches, exceeds ^ 1)) ^ (sign in ("<", ">", "!="))

    def _at_least(self, value: Value, bound: int) -> int:
        if not isinstance(value, Sum):
            return TRUE if value >= bound else FALSE
        terms = tuple((weight, literal) for literal, weight in value.weights.items())
        key, before = (bound - value.constant, terms), self._circuit.atom_count
        if key not in self._thresholds:
            self._thresholds[key] = self._circuit.at_least(*key)
        self._spend(len(terms) + self._circuit.atom_count - before)
        return self._thresholds[key]

    def _listed(self, cases: Cases) -> Cases:
        """With a case for each value that a sum can have."""
        found: Cases = []
        for literal, value in self._without_decimal_sums(cases):
            if not isinstance(value, Sum):
                found.append((literal, value))
                continue
            totals = {value.constant}
            for weight in value.weights.values():
                totals |= {total + weight for total in totals}
                if len(totals) * len(value.weights) > 4 * _MOST_CASES:
                    raise OverflowError
            ordered = sorted(totals)
            reached = [*(self._at_least(value, total) for total in ordered), FALSE]
            found += (
                (self._circuit.all_of((literal, reached[i], reached[i + 1] ^ 1)), t) for i, t in enumerate(ordered)
            )
        return found

    def _merged(self, cases: Cases) -> Cases:
        """With one case for each plain value."""
        literals: dict[tuple[type, Value], list[int]] = {}
        for literal, value in cases:
            if literal != FALSE and not isinstance(value, Sum | DecimalSum):
                literals.setdefault((type(value), value), []).append(literal)
        sums = [case for case in cases if case[0] != FALSE and isinstance(case[1], Sum | DecimalSum)]
        return sums + [(self._circuit.any_of(each), value) for (_, value), each in literals.items()]


def _either(literal: int) -> Cases:
    return [case for case in ((literal, TRUE_VALUE), (literal ^ 1, FALSE_VALUE)) if case[0] != FALSE]


def _is_fraction(value: Value) -> bool:
    return type(value) is Decimal or (type(value) is float and math.isfinite(value))


def _whole(value: Value) -> bool:
    """Whether it is always a whole number so small that it makes no difference if it is held as a float."""
    if isinstance(value, Sum):
        return abs(value.constant) + sum(map(abs, value.weights.values())) < _EXACT
    return type(value) in (int, float) and abs(value) < _EXACT and value == int(value)


def _sum_of(terms: Sequence[tuple[int, Value]]) -> Value:
    """From literals with whole weights. Without a literal that can change, it is a plain number."""
    constant, weights = 0, dict[int, int]()
    for literal, weight in terms:
        if literal & 1:
            constant, literal, weight = constant + int(weight), literal ^ 1, -weight
        weights[literal] = weights.get(literal, 0) + int(weight)
    constant += weights.pop(TRUE, 0)
    weights = {literal: weight for literal, weight in weights.items() if weight}
    return Sum(constant, weights) if weights else constant


def _combined(*parts: tuple[int, Value]) -> Value:
    """The sum of whole values, each times its factor."""
    terms = []
    for factor, value in parts:
        if isinstance(value, Sum):
            terms += [(literal, factor * weight) for literal, weight in value.weights.items()]
        terms.append((TRUE, factor * int(value.constant if isinstance(value, Sum) else value)))
    return _sum_of(terms)


def _is_always_decimal(value: Value) -> bool:
    return type(value) is Decimal or (isinstance(value, DecimalSum) and TRUE in dict(value.decimals()))


def _decimal_sum(*parts: tuple[Value, Value]) -> DecimalSum:
    """The sum of any numbers, each times its factor. A float counts as a decimal."""
    terms: list[tuple[int, Decimal | int]] = []
    for factor, value in parts:
        own = [(TRUE, value.constant), *value.weights.items()] if isinstance(value, Sum) else [(TRUE, value)]
        for literal, weight in value.terms if isinstance(value, DecimalSum) else own:
            terms.append(
                (literal, weight * factor if type(weight) is type(factor) is int else (_ZERO + weight) * factor)
            )
        terms += [] if type(factor) is int else [(TRUE, _ZERO)]
    return DecimalSum(tuple(terms))


def _reason(error: Exception) -> str:
    return "has too many cases" if isinstance(error, OverflowError) else "may raise an error in some state"
