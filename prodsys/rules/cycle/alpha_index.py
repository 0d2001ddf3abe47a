"""The alpha index: finds the patterns that a row may match, so that a fact costs only the rules it can affect.

Patterns are hashed by their literal arguments. Those that also bound a field by numbers go into a segment
tree for that field. The answer may have too many, never too few: the rule's own plan has the last word.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

from prodsys import native
from prodsys.database import words
from prodsys.database.words import Symbols, Words, words_from
from prodsys.language.values import Value
from prodsys.native import Memory

Interval = tuple[int, float, float]  # a column, and the least and the greatest value that may match there


class Intervals:
    """Leaf 2i + 1 stands for the i-th end point, and leaf 2i for the values just below it.

    The end points are floats, as bits. The entries of node n are `_entries` from `_starts[n]` up to `_starts[n + 1]`.
    """

    def __init__(self, column: int, entries: Sequence[tuple[int, float, float]]) -> None:
        self.column = column
        self._all = words_from([number for number, _, _ in entries])
        ends = sorted({_as_float(end) for _, low, high in entries for end in (low, high)})
        self._ends = words_from([native.bits_of(end) for end in ends])
        self._leaves = 2 * len(ends) + 1
        nodes: list[list[int]] = [[] for _ in range(2 * self._leaves)]
        for number, low, high in entries:
            first, end = self._leaf(_as_float(low)), self._leaf(_as_float(high)) + 1
            while first < end:
                if first & 1:
                    nodes[first].append(number)
                if end & 1:
                    nodes[end - 1].append(number)
                first, end = (first + 1) >> 1, end >> 1
        self._starts = words_from(list(accumulate(map(len, nodes), initial=0)))
        self._entries = words_from(list(chain.from_iterable(nodes)))

    def collect(self, word: int, found: Words) -> None:
        if not words.is_number(word):  # Python must compare it, which may be an error for the rule to raise
            found.extend(self._all.data, 0, self._all.size)
            return
        node = self._leaf(words.real_of(word))
        while node > 0:
            for at in range(self._starts.data[node], self._starts.data[node + 1]):
                found.push(self._entries.data[at])
            node >>= 1

    def _leaf(self, value: float) -> int:
        low, high = 0, self._ends.size
        while low < high:
            if native.real_of(self._ends.data[(low + high) >> 1]) < value:
                low = ((low + high) >> 1) + 1
            else:
                high = (low + high) >> 1
        return self._leaves + 2 * low + (low < self._ends.size and native.real_of(self._ends.data[low]) == value)


class Branch:
    """The entries that need the same values."""

    def __init__(self, members: Sequence[tuple[int, Interval | None]]) -> None:
        bounded: dict[int, list[tuple[int, float, float]]] = {}
        for number, interval in members:
            if interval:
                bounded.setdefault(interval[0], []).append((number, interval[1], interval[2]))
        self.unbounded = words_from([number for number, interval in members if not interval])
        self.trees = [Intervals(column, entries) for column, entries in bounded.items()]


class Group:
    """The entries that need values in the same columns, by the hash of those. A slot is a hash and a branch."""

    def __init__(self, columns: tuple[int, ...], members: Mapping[int, Sequence[tuple[int, Interval | None]]]) -> None:
        self.columns = words_from(list(columns))
        self._branches = [Branch(each) for each in members.values()]
        self._mask = (2 << len(members).bit_length()) - 1
        self._slots = words_from([-1] * (2 * self._mask + 2))
        for number, hashed in enumerate(members):
            slot = self._slot(hashed)
            self._slots.data[slot], self._slots.data[slot + 1] = hashed, number

    def branch(self, hashed: int) -> Branch | None:
        number = self._slots.data[self._slot(hashed) + 1]
        return None if number < 0 else self._branches[number]

    def _slot(self, hashed: int) -> int:
        at = hashed & self._mask
        while self._slots.data[2 * at] != hashed and self._slots.data[2 * at] >= 0:
            at = (at + 1) & self._mask
        return 2 * at


class AlphaIndex:
    """Each entry is a target, the values that it needs by column, and perhaps an interval. Engines share it."""

    def __init__(self, entries: Sequence[tuple[object, Mapping[int, Value], Interval | None]]) -> None:
        self.targets: list[Any] = [entry[0] for entry in entries]
        groups: dict[tuple[int, ...], dict[int, list[tuple[int, Interval | None]]]] = {}
        symbols = Symbols()
        for number, (_, values, interval) in enumerate(entries):
            key = words_from([symbols.intern(value) for value in values.values()])
            hashed = _hash(symbols, key.data, 0, words_from(list(range(key.size))))
            groups.setdefault(tuple(values), {}).setdefault(hashed, []).append((number, interval))
        self._groups = [Group(columns, members) for columns, members in groups.items()]

    def find(self, symbols: Symbols, cells: Memory, start: int, found: Words) -> bool:
        """Make `found` the numbers of a row's targets. Returns whether they are in order."""
        found.size = parts = 0
        for group in self._groups:
            branch = group.branch(_hash(symbols, cells, start, group.columns))
            if branch is not None:
                found.extend(branch.unbounded.data, 0, branch.unbounded.size)
                parts += 1
                for tree in branch.trees:
                    tree.collect(cells[start + tree.column], found)
                    parts += 1
        return parts <= 1


def _hash(symbols: Symbols, cells: Memory, start: int, columns: Words) -> int:
    hashed = 0
    for place in range(columns.size):
        hashed = native.mixed(hashed, symbols.stable_hash(cells[start + columns.data[place]]))
    return hashed >> 32


def _as_float(end: float) -> float:
    """Only numbers up to 2**53 are looked up, so a larger end may be rounded."""
    return float(max(-1e300, min(end, 1e300)))
