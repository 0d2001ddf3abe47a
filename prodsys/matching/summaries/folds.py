"""How each aggregate is kept in a `Tree`, so that its value is just what computing it afresh would give."""

from __future__ import annotations

from collections.abc import Callable
from operator import add
from typing import NamedTuple

from prodsys.language.decimals import Decimal
from prodsys.language.values import EXACT_IN_FLOAT, Truth, Value
from prodsys.matching import runtime

_SCALE = 1074  # every float is a whole multiple of 2 ** -1074
_COUNT_BITS = 64
_LARGE = 1 << 32
_LONG_DECIMAL = 50_000  # bits: no sum of shorter ones can pass the limit


class Unfit(Exception):
    """A value that only the plain evaluation treats rightly."""


class Fold(NamedTuple):
    """`entry` gives an element's part of the key and its amount; `result` the value, from the fold and the count."""

    entry: Callable[[Value], tuple[Value, Value]]
    result: Callable[[Value, int], Value]
    combine: Callable[[Value, Value], Value] | None = None
    times: Callable[[Value, Value, int, int], Value] | None = None


class _Amounts:
    """A sum that has decimals: their total, how many show each number of places, and the sum of the other numbers."""

    __slots__ = ("counts", "others", "total")

    def __init__(self, total: Decimal, counts: dict[int, int], others: int) -> None:
        self.total, self.counts, self.others = total, counts, others

    def __add__(self, other: _Amounts | int) -> _Amounts | int:
        if isinstance(other, int):
            return _Amounts(self.total, self.counts, self.others + other)
        counts = dict(self.counts)
        for places, count in other.counts.items():
            counts[places] = counts.get(places, 0) + count
            if not counts[places]:
                del counts[places]
        others = self.others + other.others
        return _Amounts(self.total + other.total, counts, others) if counts else others

    __radd__ = __add__

    def __neg__(self) -> _Amounts:
        return _Amounts(-self.total, {places: -count for places, count in self.counts.items()}, -self.others)


def _addend(value: Value) -> tuple[int, _Amounts | int]:
    """Exact, so the sum is the same whatever came and went. The low bits count the floats and `_LARGE` integers."""
    if type(value) is Decimal and value.size() < _LONG_DECIMAL:
        return 0, _Amounts(value, {value.least: 1}, 0)
    if type(value) is float and abs(value) < 1e290:
        numerator, denominator = value.as_integer_ratio()
        return 0, (numerator << _SCALE + _COUNT_BITS + 1 - denominator.bit_length()) + 1
    if type(value) is Truth or (type(value) is int and abs(value) <= EXACT_IN_FLOAT):
        return 0, int(value) << _SCALE + _COUNT_BITS
    if type(value) is int and value.bit_length() < runtime.SMALL_BITS - _COUNT_BITS:
        return 0, (value << _SCALE + _COUNT_BITS) + _LARGE
    raise Unfit


def _total(folded: _Amounts | int, _: int) -> Value:
    if isinstance(folded, _Amounts):
        if folded.others % _LARGE:  # beside a decimal, each float stands for its spelling
            raise Unfit
        return folded.total.showing(max(folded.counts)) + (folded.others >> _SCALE + _COUNT_BITS)
    scaled = folded >> _COUNT_BITS
    large, floats = divmod(folded % (1 << _COUNT_BITS), _LARGE)
    if large and floats:  # such an integer is rounded before it is added
        raise Unfit
    return scaled / (1 << _SCALE) if floats else scaled >> _SCALE


def _added(total: Value, amount: Value, sign: int, _: int) -> Value:
    return total + (amount if sign > 0 else -amount)


def _factor(value: Value) -> tuple[int, int]:
    if type(value) is not int:  # floats round at each step
        raise Unfit
    return value, value


def _candidate(sign: int) -> Callable[[Value], tuple[Value, Value]]:
    """Of 2 and 2.0, the integer is chosen; and a decimal before either."""

    def entry(value: Value) -> tuple[Value, Value]:
        if value is None or type(value) is Truth:
            raise Unfit
        ranked = value, sign * runtime.form_rank(value)
        return ranked, ranked

    return entry


def _sole(value: Value) -> tuple[Value, Value]:
    ranked = runtime.sort_key(value), runtime.form_rank(value), value
    return ranked, (ranked, ranked)


def _the(folded: Value, _: int) -> Value:
    least, greatest = folded
    if least[0] != greatest[0]:
        raise Unfit
    return least[2]


FOLDS = {
    "count": Fold(lambda _: (0, 0), lambda _, count: count),
    "sum": Fold(_addend, _total, add, _added),
    "mean": Fold(_addend, lambda folded, count: _total(folded, count) / count, add, _added),
    "product": Fold(_factor, lambda folded, _: folded, runtime.multiply, lambda _, x, __, n: runtime.power(x, n)),
    "min": Fold(_candidate(1), lambda folded, _: folded[0], min),
    "max": Fold(_candidate(-1), lambda folded, _: folded[0], max),
    "the": Fold(_sole, _the, lambda one, other: (min(one[0], other[0]), max(one[1], other[1]))),
    "all_different": Fold(lambda value: (runtime.sort_key(value), 0), lambda _, count: count),
}
