"""The alpha index: finds the patterns that a row may match, so that a fact costs only the rules it can affect.

Patterns are hashed by their literal arguments. Those that also bound a field by numbers go into a segment
tree for that field. The answer may have too many, never too few: the rule's own code has the last word.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from prodsys.language.values import Row, Value

Interval = tuple[int, float, float]  # a column, and the least and the greatest value that may match there


class Intervals:
    """Leaf 2i + 1 stands for the i-th end point, and leaf 2i for the values just below it."""

    def __init__(self, column: int, entries: Sequence[tuple[int, float, float]]) -> None:
        self._column = column
        self._all = [number for number, _, _ in entries]
        self._ends = sorted({end for _, low, high in entries for end in (low, high)})
        self._leaves = 2 * len(self._ends) + 1
        self._nodes: list[list[int] | None] = [None] * (2 * self._leaves)
        for number, low, high in entries:
            self._cover(number, self._leaf(low), self._leaf(high) + 1)

    def collect(self, row: Row, found: list[int]) -> None:
        value = row[self._column]
        if not isinstance(value, (int, float)):  # comparing it is an error, for the rule to raise
            found.extend(self._all)
            return
        node = self._leaf(value)
        while node > 0:
            numbers = self._nodes[node]
            if numbers is not None:
                found.extend(numbers)
            node >>= 1

    def _leaf(self, value: float) -> int:
        place = bisect_left(self._ends, value)
        return self._leaves + 2 * place + (place < len(self._ends) and self._ends[place] == value)

    def _cover(self, number: int, first: int, end: int) -> None:
        while first < end:
            if first & 1:
                self._note(first, number)
            if end & 1:
                self._note(end - 1, number)
            first, end = (first + 1) >> 1, end >> 1

    def _note(self, node: int, number: int) -> None:
        numbers = self._nodes[node]
        if numbers is None:
            self._nodes[node] = [number]
        else:
            numbers.append(number)


class AlphaIndex:
    """Each entry is a target, the values that it needs by column, and perhaps an interval."""

    def __init__(self, entries: Sequence[tuple[object, Mapping[int, Value], Interval | None]]) -> None:
        self.targets: list[Any] = [entry[0] for entry in entries]
        groups: dict[tuple[int, ...], dict[Row, list[tuple[int, Interval | None]]]] = {}
        for number, (_, values, interval) in enumerate(entries):
            groups.setdefault(tuple(values), {}).setdefault(tuple(values.values()), []).append((number, interval))
        self._columns = list(groups)
        self._branches = [{key: _branch(members) for key, members in group.items()} for group in groups.values()]
        self._takes_all = not any(values or interval for _, values, interval in entries)

    def matching(self, row: Row) -> list[Any]:
        """The targets, in the order given. The list must not be changed."""
        if self._takes_all:
            return self.targets
        found: list[int] = []
        for number in range(len(self._columns)):
            columns = self._columns[number]
            branch = self._branches[number].get(tuple([row[column] for column in columns]))
            if branch is not None:
                found.extend(branch[0])
                for tree in branch[1]:
                    tree.collect(row, found)
        if len(found) > 1:
            found.sort()
        return [self.targets[number] for number in found]


def _branch(members: Sequence[tuple[int, Interval | None]]) -> tuple[list[int], list[Intervals]]:
    bounded: dict[int, list[tuple[int, float, float]]] = {}
    for number, interval in members:
        if interval:
            bounded.setdefault(interval[0], []).append((number, interval[1], interval[2]))
    unbounded = [number for number, interval in members if not interval]
    return unbounded, [Intervals(column, entries) for column, entries in bounded.items()]
