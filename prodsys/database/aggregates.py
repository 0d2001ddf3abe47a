"""Incremental aggregates: sums, means, minima and maxima of large groups of rows, updated one row at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection
from heapq import heapify, heappop, heappush
from operator import itemgetter

from prodsys.language.values import Row, Value

FUNCTIONS = ("sum", "mean", "min", "max")
_LARGE_GROUP = 32
_UNIT = 1 << 1074  # every float is a whole multiple of 1 / _UNIT


def _is_ordinary(value: Value) -> bool:
    return (type(value) is int and abs(value) < 1 << 53) or (type(value) is float and abs(value) < 1e290)


class _Total:
    """Exact, and so the same as summing afresh, whatever came and went."""

    def __init__(self) -> None:
        self._whole = self._scaled = self._floats = 0

    def count(self, value: float, change: int) -> None:
        if isinstance(value, int):
            self._whole += change * value
        else:
            numerator, denominator = value.as_integer_ratio()
            self._scaled += change * numerator << 1075 - denominator.bit_length()
            self._floats += change

    def value(self) -> float:
        return (self._whole * _UNIT + self._scaled) / _UNIT if self._floats else self._whole


class _Extreme:
    def __init__(self, sign: int) -> None:
        self._sign = sign
        self._counts: dict[tuple[float, bool], int] = {}
        self._heap: list[tuple[float, bool]] = []

    def count(self, value: float, change: int) -> None:
        entry = self._sign * value, isinstance(value, float)
        if entry not in self._counts:
            heappush(self._heap, entry)
        self._counts[entry] = self._counts.get(entry, 0) + change
        if not self._counts[entry]:
            del self._counts[entry]
        if len(self._heap) > 2 * len(self._counts) + _LARGE_GROUP:
            self._heap = list(self._counts)
            heapify(self._heap)

    def value(self) -> float:
        while self._heap[0] not in self._counts:
            heappop(self._heap)
        return self._sign * self._heap[0][0]


class IncrementalAggregate:
    """A group is followed from the first time that it is asked for while large, and while it holds only numbers."""

    def __init__(self, function: str, columns: tuple[int, ...], column: int) -> None:
        self.subject = function, columns, column
        self._function = function
        self._key: Callable[[Row], Value] = itemgetter(*columns) if columns else lambda row: ()
        self._element = itemgetter(column)
        self._groups: dict[Value, _Total | _Extreme] = {}
        self._sizes: dict[Value, int] = {}

    def count(self, row: Row, change: int) -> None:
        key = self._key(row)
        if key in self._groups:
            self._sizes[key] += change
            if self._sizes[key] and _is_ordinary(self._element(row)):
                self._groups[key].count(self._element(row), change)
            else:
                del self._groups[key], self._sizes[key]

    def clear(self) -> None:
        self._groups.clear()
        self._sizes.clear()

    def value(self, key: Value, rows: Collection[Row], recompute: Callable[..., Value]) -> Value:
        """The aggregate of the rows that have a key. `recompute` computes it from the values."""
        if len(rows) < _LARGE_GROUP:
            return recompute(map(self._element, rows))
        if key not in self._groups:
            values = list(map(self._element, rows))
            if not all(map(_is_ordinary, values)):
                return recompute(values)
            group = _Total() if self._function in ("sum", "mean") else _Extreme(1 if self._function == "min" else -1)
            for value in values:
                group.count(value, 1)
            self._groups[key], self._sizes[key] = group, len(values)
        result = self._groups[key].value()
        return result / len(rows) if self._function == "mean" else result
