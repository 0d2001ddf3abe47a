"""Difference constraints: bounds on terms and on their differences, closed by shortest paths.

All ordered values stand on one line, as a comparison between two kinds is an error and so never holds.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from math import ceil, floor, inf, isfinite
from typing import NamedTuple, TypeAlias

from prodsys.authoring.lint.logic.formulas import App, Const, Term, subterms
from prodsys.language.decimals import Decimal
from prodsys.language.times import DateTime
from prodsys.language.values import EXACT_IN_FLOAT, Date, Truth, Value

Number: TypeAlias = int | Fraction
Limit: TypeAlias = tuple[Number, bool]  # and whether it may be reached, so that the tighter one is the smaller
_STRING_BYTES = 40
_ROUNDING = Fraction(1, 10**9)  # of the numbers in an expression: far more than floats can be out by
_MOST_TERMS = 40
_ROUNDERS = ("round", "floor", "ceil")


def position(value: Value) -> Number | None:
    """Where a value stands among those of its kind. A float stands for its spelling, as it does beside a decimal."""
    kind = type(value)
    if kind is int or kind is Truth:
        return int(value)
    if kind is float and isfinite(value):
        return int(value) if value.is_integer() or abs(value) > EXACT_IN_FLOAT else Fraction(repr(value))
    if kind is Decimal:
        return int(value) if value.is_integer() else Fraction(*value.as_integer_ratio())
    if kind is Date:
        return int(value.toordinal())
    if kind is DateTime:
        return Fraction(value.since(DateTime(0, value.is_utc)), 10**6)
    if kind is str and "\0" not in value and len(code := value.encode("utf-8", "surrogatepass")) <= _STRING_BYTES:
        return int.from_bytes(code.ljust(_STRING_BYTES, b"\0"))
    return None


class Interval(NamedTuple):
    low: Number | float = -inf
    high: Number | float = inf
    has_low: bool = True
    has_high: bool = True

    def has(self, point: Number) -> bool:
        is_above = self.low < point or (self.has_low and self.low == point)
        return is_above and (point < self.high or (self.has_high and self.high == point))


class _Sum:
    """A linear expression. It is exact if it stays among whole numbers; `size` scales the error of any other."""

    def __init__(self, is_whole: Callable[[Term], bool], unrounds: bool) -> None:
        self.slack: Number = 0  # by how much rounding may have moved it
        self._unrounds = unrounds
        self.weights: dict[Term, Number] = {}
        self.offset: Number = 0
        self.size: Number = 0
        self.is_exact = self.is_usable = True
        self._is_whole = is_whole

    def add(self, term: Term, weight: Number) -> None:
        match term:
            case Const(value):
                number = self._number(value) * weight
                self.offset, self.size = self.offset + number, self.size + max(number, -number)
            case App("+" | "-" as sign, (*first, last)):
                for each in first:
                    self.add(each, weight)
                self.add(last, -weight if sign == "-" else weight)
            case App("*", (factor, Const(value))):
                self.add(factor, weight * self._number(value))
            case App("/", (dividend, Const(value))) if divisor := self._number(value):
                self.is_exact = False
                self.add(dividend, weight / Fraction(divisor))
            case App(name, (inner, *rest)) if self._unrounds and name in _ROUNDERS and (unit := _unit(rest)):
                self.is_exact = False
                self.slack += max(weight, -weight) * unit
                self.add(inner, weight)
            case _:
                self.is_exact &= self._is_whole(term)
                # A string cannot be taken from both sides, nor can a float without error.
                self.is_usable &= term not in self.weights or self._is_whole(term)
                self.weights[term] = self.weights.get(term, 0) + weight

    def _number(self, value: Value) -> Number:
        number = None if isinstance(value, str) else position(value)
        self.is_usable &= number is not None
        self.is_exact &= type(number) is int and type(value) is not DateTime
        return number or 0


class Bounds:
    """`None` stands for zero. Each limit is on the first term less the second."""

    def __init__(self, is_whole: Callable[[Term], bool]) -> None:
        self._is_whole = is_whole
        self._limits: dict[Term | None, dict[Term | None, Limit]] = {None: {}}

    def __contains__(self, term: Term) -> bool:
        return term in self._limits

    def __len__(self) -> int:
        return len(self._limits)

    def terms(self) -> list[Term]:
        return [term for term in self._limits if term is not None]

    def add(self, left: Term, right: Term, may_equal: bool) -> None:
        """`left <= right`, or `left < right`."""
        (one, first), (other, second) = _placed(left), _placed(right)
        self._limit(one, other, (second - first, may_equal))
        if isinstance(left, App) or isinstance(right, App):
            self._add_linear(left, right, may_equal, False)
            if any(
                isinstance(each, App) and each.operator in _ROUNDERS for each in (*subterms(left), *subterms(right))
            ):
                self._add_linear(left, right, may_equal, True)

    def close(self) -> bool:
        """Whether all can hold."""
        limits = self._limits
        for middle, onward in limits.items():
            for start, row in limits.items() if middle is not None else ():
                if middle in row and start != middle:
                    length, may_equal = row[middle]
                    for end, (more, reaches) in list(onward.items()):
                        self._limit(start, end, (length + more, may_equal and reaches))
        if any(row.get(term, (0, True)) < (0, True) for term, row in limits.items()):
            return False
        return all(each.low < each.high or each.has(_point(each)) for each in map(self.interval, self.terms()))

    def interval(self, term: Term) -> Interval:
        if isinstance(term, Const) and (point := position(term.value)) is not None:
            return Interval(point, point)
        high, has_high = self._limits.get(term, {}).get(None, (inf, True))
        low, has_low = self._limits[None].get(term, (inf, True))
        return Interval(-low, high, has_low, has_high)

    def coincide(self, one: Term, other: Term) -> bool:
        first, second = self.interval(one), self.interval(other)
        if first.low == first.high == second.low == second.high:
            return True
        return self._limits.get(one, {}).get(other) == self._limits.get(other, {}).get(one) == (0, True)

    def _add_linear(self, left: Term, right: Term, may_equal: bool, unrounds: bool) -> None:
        total = _Sum(self._is_whole, unrounds)
        total.add(left, 1)
        total.add(right, -1)
        weights = {term: weight for term, weight in total.weights.items() if weight}
        above = [term for term in weights if weights[term] > 0]
        below = [term for term in weights if weights[term] < 0]
        scales = {max(weight, -weight) for weight in weights.values()} or {1}
        if not total.is_usable or above[1:] or below[1:] or len(scales) > 1:
            return
        (scale,) = scales
        if above and below and scale != 1 and not total.is_exact:  # two neighbours may round to one
            return
        room = -total.offset if total.is_exact else total.size * _ROUNDING + total.slack - total.offset
        limit = room if scale == 1 else room / Fraction(scale), may_equal
        self._limit(above[0] if above else None, below[0] if below else None, limit)

    def _limit(self, one: Term | None, other: Term | None, limit: Limit) -> None:
        limits = self._limits
        if one not in limits or other not in limits:
            if len(limits) > _MOST_TERMS:
                return
            limits.setdefault(one, {})
            limits.setdefault(other, {})
        if (one is None or self._is_whole(one)) and (other is None or self._is_whole(other)):
            limit = floor(limit[0]) if limit[1] else ceil(limit[0]) - 1, True
        if other not in limits[one] or limit < limits[one][other]:
            limits[one][other] = limit


def _unit(arguments: Sequence[Term]) -> Number:
    """That which is rounded to, from the arguments after the first; 0 if it is not known."""
    match arguments:
        case []:
            return 1
        case [Const(int(places)), *_] if 0 <= places < 9:
            return Fraction(1, 10**places)
    return 0


def _placed(term: Term) -> tuple[Term | None, Number]:
    point = position(term.value) if isinstance(term, Const) else None
    return (term, 0) if point is None else (None, point)


def _point(interval: Interval) -> Number:
    assert not isinstance(interval.low, float)
    return interval.low
