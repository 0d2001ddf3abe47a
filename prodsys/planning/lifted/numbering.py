"""Numbers for the facts, states and moves of the lifted space, given out as they are first met."""

from __future__ import annotations

from collections.abc import Iterable

from prodsys import native
from prodsys.containers import IntVector, ints
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.language.values import Row
from prodsys.native import Memory

_SHORT = 1 << 30
_PIECE = (1 << 22) - 1


class Sequences:
    """Sequences of words, end to end under an open hash table. A short word takes 32 bits; any other, -1 and three."""

    def __init__(self) -> None:
        self.count = 0
        self._items, self._hashes = IntVector(), IntVector()
        self._starts, self._other = Words(), Words()
        self._starts.push(0)
        self._slots = ints(64, -1)

    def number(self, sequence: Words) -> int:
        """It is new if it equals `count` before the call."""
        hashed = 1
        for place in range(sequence.size):
            hashed = native.mixed(hashed, sequence.data[place])
        hashed >>= 31
        mask = len(self._slots) - 1
        slot = hashed & mask
        while self._slots[slot] >= 0:
            if self._hashes.data[self._slots[slot]] == hashed and self._equals(self._slots[slot], sequence):
                return self._slots[slot]
            slot = (slot + 1) & mask
        self._slots[slot] = self.count
        self._append(sequence, hashed)
        return self.count - 1

    def load(self, number: int, target: Words) -> None:
        target.size = 0
        place = self._starts.data[number]
        while place < self._starts.data[number + 1]:
            word = self._items.data[place]
            if word < 0:
                word = self._items.data[place + 1]
                word = (word * (_PIECE + 1) + self._items.data[place + 2]) * (_PIECE + 1) + self._items.data[place + 3]
                place += 3
            target.push(word)
            place += 1

    def forget_from(self, number: int) -> None:
        """The newest is the last of its run of slots, so emptying its slot breaks no other's."""
        mask = len(self._slots) - 1
        while self.count > number:
            self.count -= 1
            slot = self._hashes.pop() & mask
            while self._slots[slot] != self.count:
                slot = (slot + 1) & mask
            self._slots[slot] = -1
        self._starts.size, self._items.size = self.count + 1, self._starts.data[self.count]

    def _equals(self, number: int, sequence: Words) -> bool:
        self.load(number, self._other)
        if self._other.size != sequence.size:
            return False
        place = 0
        while place < sequence.size and self._other.data[place] == sequence.data[place]:
            place += 1
        return place == sequence.size

    def _append(self, sequence: Words, hashed: int) -> None:
        for place in range(sequence.size):
            word = sequence.data[place]
            if 0 <= word < _SHORT:
                self._items.push(word)
            else:
                self._items.push(-1)
                self._items.push(word >> 44)
                self._items.push(word >> 22 & _PIECE)
                self._items.push(word & _PIECE)
        self._starts.push(self._items.size)
        self._hashes.push(hashed)
        self.count += 1
        if 3 * self.count > 2 * len(self._slots):
            self._rehash()

    def _rehash(self) -> None:
        self._slots = ints(2 * len(self._slots), -1)
        mask = len(self._slots) - 1
        for number in range(self.count):
            slot = self._hashes.data[number] & mask
            while self._slots[slot] >= 0:
                slot = (slot + 1) & mask
            self._slots[slot] = number


class Facts:
    """The facts of a database's `changing` tables. Those that it has at first are below `initial_count`.

    Each such table has a twin with every fact that has been met, where a row's age is its fact's number plus one.
    """

    def __init__(self, database: Database, changing: Iterable[Table]) -> None:
        self._database = database
        self.is_true = IntVector()  # in the database, now
        self._tables, self._rows = IntVector(), IntVector()
        self._numbered: list[Table | None] = []
        for table in changing:
            self._take(table)
        self.initial_count = self.is_true.size

    def _take(self, table: Table) -> None:
        self._numbered += [None] * (table.number + 1 - len(self._numbered))
        self._numbered[table.number] = Table(table.name, table.symbols, table.width)
        row = table.oldest()
        while row >= 0:
            fact = self.number(table.number, table.cells.data, table.start(row))
            self.is_true.data[fact] = 1
            row = table.newer(row)

    def _of(self, table: int) -> Table:
        return self._numbered[table]  # type: ignore[return-value]

    def find(self, table: int, source: Memory, start: int) -> int:
        """The number of a row of the table with this number; -1 if it has none yet."""
        known = self._of(table)
        row = known.find(source, start)
        return known.age(row) - 1 if row >= 0 else -1

    def number(self, table: int, source: Memory, start: int) -> int:
        fact = self.find(table, source, start)
        if fact < 0:
            fact = self.is_true.size
            self._rows.push(self._of(table).insert(source, start, fact + 1))
            self._tables.push(table)
            self.is_true.push(0)
        return fact

    def number_of(self, relation: str, row: Row) -> int:
        table, given = self._database.table(relation), Words()
        for value in row:
            given.push(table.symbols.intern(value))
        return self.number(table.number, given.data, 0)

    def flip(self, fact: int) -> Table:
        """Put it in the database, or take it out. Returns its table."""
        known, table = self._of(self._tables.data[fact]), self._database.numbered[self._tables.data[fact]]
        start = known.start(self._rows.data[fact])
        if self.is_true.data[fact]:
            table.delete(table.find(known.cells.data, start))
        else:
            table.insert(known.cells.data, start, self._database.tick())
        self.is_true.data[fact] ^= 1
        return table
