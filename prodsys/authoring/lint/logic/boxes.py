"""An index of boxes, which spares comparing every pair of statements. A set of boxes is the bits of an integer."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import accumulate
from math import inf
from operator import or_

from prodsys.authoring.lint.logic.bounds import Interval, Number

Box = Mapping[Hashable, Interval]  # it is unbounded in any other dimension
_End = tuple[Number | float, int]  # an end that is left out lies just inside its number


def _ends(interval: Interval) -> tuple[_End, _End]:
    return (interval.low, not interval.has_low), (interval.high, interval.has_high - 1)


class _Axis:
    def __init__(self, intervals: Sequence[tuple[int, Interval]]) -> None:
        lows: dict[_End, int] = {}
        highs: dict[_End, int] = {}
        for number, interval in intervals:
            low, high = _ends(interval)
            lows[low] = lows.get(low, 0) | 1 << number
            highs[high] = highs.get(high, 0) | 1 << number
        self._lows, self._highs = sorted(lows), sorted(highs)
        self._starting_from = [*accumulate((lows[each] for each in reversed(self._lows)), or_, initial=0)][::-1]
        self._ending_before = [*accumulate((highs[each] for each in self._highs), or_, initial=0)]

    def missing(self, low: _End, high: _End) -> int:
        """Those that start after `low`, or end before `high`."""
        return self._starting_from[bisect_right(self._lows, low)] | self._ending_before[bisect_left(self._highs, high)]


class BoxIndex:
    def __init__(self, boxes: Sequence[Box]) -> None:
        by_dimension: dict[Hashable, list[tuple[int, Interval]]] = {}
        for number, box in enumerate(boxes):
            for dimension, interval in box.items():
                if (interval.low, interval.high) != (-inf, inf):
                    by_dimension.setdefault(dimension, []).append((number, interval))
        self._axes = {dimension: _Axis(intervals) for dimension, intervals in by_dimension.items()}

    def containing(self, box: Box, among: int) -> int:
        """Only the dimensions that the box lists count."""
        for dimension, interval in box.items():
            if axis := self._axes.get(dimension):
                among &= ~axis.missing(*_ends(interval))
        return among

    def overlapping(self, box: Box, among: int) -> int:
        for dimension, interval in box.items():
            if axis := self._axes.get(dimension):
                low, high = _ends(interval)
                among &= ~axis.missing(high, low)
        return among


def members(bits: int) -> Iterator[int]:
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest
