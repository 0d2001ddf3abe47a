"""Immutable sequences that keep the facts of data files by column, and make rows and positions on demand.

A file's facts are held in blocks of a few thousand rows. In each block, a column of numbers is an array, and any other
is a tuple, whose equal values are mostly one object.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, chain, compress, repeat
from operator import eq
from types import NoneType
from typing import NamedTuple, TypeVar, overload

from prodsys.errors import Position, Source
from prodsys.language.values import Fact, Row, Value

Item = TypeVar("Item")

_TYPECODES: dict[type, str] = {int: "iq", float: "d"}  # the narrowest first


class _Lazy(Sequence[Item]):
    """Indexed, sliced, compared and hashed as the tuple of its items is."""

    def at(self, index: int) -> Item:
        """The index is within range, and not negative."""
        raise NotImplementedError

    @overload
    def __getitem__(self, index: int) -> Item: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Item, ...]: ...
    def __getitem__(self, index: int | slice) -> Item | tuple[Item, ...]:
        chosen = range(len(self))[index]
        return self.at(chosen) if isinstance(chosen, int) else tuple(map(self.at, chosen))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, tuple | _Lazy):
            return NotImplemented
        return self is other or (len(self) == len(other) and all(map(eq, self, other)))

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return f"<sequence of {len(self):,} items>"


class Concatenation(_Lazy[Item]):
    def __init__(self, parts: Iterable[Sequence[Item]]) -> None:
        self._parts = tuple(parts)
        self._starts = (0, *accumulate(map(len, self._parts)))

    def __len__(self) -> int:
        return self._starts[-1]

    def __iter__(self) -> Iterator[Item]:
        return chain.from_iterable(self._parts)

    def at(self, index: int) -> Item:
        number = bisect_right(self._starts, index) - 1
        part, index = self._parts[number], index - self._starts[number]
        return part[index]


class _Without(_Lazy[Item]):
    """All the items but those at some indexes, which are in order."""

    def __init__(self, items: Sequence[Item], dropped: Sequence[int]) -> None:
        self._items = items
        self._kept_before = array("I", [index - number for number, index in enumerate(dropped)])

    def __len__(self) -> int:
        return len(self._items) - len(self._kept_before)

    def __iter__(self) -> Iterator[Item]:
        is_kept = bytearray([True]) * len(self._items)
        for number, kept in enumerate(self._kept_before):
            is_kept[kept + number] = False
        return compress(self._items, is_kept)

    def at(self, index: int) -> Item:
        return self._items[index + bisect_right(self._kept_before, index)]


class _Gapped(_Lazy[Value]):
    """Numbers, with none in some places."""

    def __init__(self, numbers: Sequence[Value], is_filled: bytes) -> None:
        self.numbers, self._is_filled = numbers, is_filled

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[Value]:
        values = list(self.numbers)
        for gap in indexes_of(self._is_filled, 0):
            values[gap] = None
        return iter(values)

    def at(self, index: int) -> Value:
        return self.numbers[index] if self._is_filled[index] else None


def indexes_of(items: Sequence[Item], item: Item) -> Iterator[int]:
    """Quicker than a loop over the items, where few are equal to this one."""
    index = -1
    with suppress(ValueError):
        while True:
            yield (index := items.index(item, index + 1))


def compact(values: Sequence[Value]) -> Sequence[Value]:
    """The same values, without an object for each number."""
    kinds = set(map(type, values))
    if len(kinds - {NoneType}) != 1 or kinds.isdisjoint(_TYPECODES):
        return tuple(values)
    if NoneType in kinds:
        (kind,) = kinds - {NoneType}
        numbers, is_filled = list(values), bytearray([True]) * len(values)
        for gap in indexes_of(values, None):
            numbers[gap], is_filled[gap] = kind(), False
        return _Gapped(compact(numbers), bytes(is_filled))
    for typecode in _TYPECODES[kinds.pop()]:
        with suppress(OverflowError):
            return array(typecode, values)
    return tuple(values)


def one_of_each_class(values: Sequence[Value]) -> Iterable[Value]:
    if isinstance(values, array):
        return values[:1]
    if isinstance(values, _Gapped):
        return None, values.numbers[0]
    return (next(value for value in values if type(value) is kind) for kind in set(map(type, values)))


class Columns(_Lazy[Row]):
    """The rows of one or more columns."""

    def __init__(self, columns: Iterable[Sequence[Value]]) -> None:
        self.columns = tuple(columns)
        self._size = len(self.columns[0])

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[Row]:
        return zip(*self.columns, strict=True)

    def at(self, index: int) -> Row:
        return tuple([column[index] for column in self.columns])


class Facts(_Lazy[Fact]):
    """Each row, paired with its relation."""

    def __init__(self, relation: str, rows: Sequence[Row]) -> None:
        self._relation, self._rows = relation, rows

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Fact]:
        return zip(repeat(self._relation), self._rows)

    def at(self, index: int) -> Fact:
        return self._relation, self._rows[index]


class StoredSource:
    """Keeps a text as UTF-8 until it is needed, as one character such as € doubles the size of a whole string."""

    def __init__(self, source: Source) -> None:
        self._path, self._sheet = source.path, source.sheet
        self._text = source.text if source.text.isascii() else source.text.encode()

    @cached_property
    def source(self) -> Source:
        if isinstance(self._text, bytes):
            self._text = self._text.decode()
        return Source(self._path, self._text, self._sheet)


class Positions(_Lazy[Position]):
    def __init__(self, stored: StoredSource, offsets: Sequence[int]) -> None:
        self._stored, self._offsets = stored, offsets

    def __len__(self) -> int:
        return len(self._offsets)

    def __iter__(self) -> Iterator[Position]:
        return map(Position, repeat(self._stored.source), self._offsets)

    def at(self, index: int) -> Position:
        return Position(self._stored.source, self._offsets[index])


class Block(NamedTuple):
    """Consecutive facts of one relation, and where each is written."""

    relation: str
    rows: Sequence[Row]
    positions: Sequence[Position]

    def columns(self) -> Iterable[Sequence[Value]]:
        return self.rows.columns if isinstance(self.rows, Columns) else zip(*self.rows, strict=True)

    def with_rows(self, rows: Iterable[Row]) -> Block:
        return self._replace(rows=Columns(map(compact, zip(*rows, strict=True))))

    def without(self, indexes: Sequence[int]) -> Block:
        """The indexes are in order."""
        return Block(self.relation, _Without(self.rows, indexes), _Without(self.positions, indexes))
