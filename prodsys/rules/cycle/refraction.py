"""Refraction: which matches have fired and still hold. This record is the truth; the agenda only offers candidates.

A fired match is dropped when one of its facts goes or changes a tested field, or when a nested condition stops holding.
A fact is known by its age; one that a `modify` has changed only in other fields keeps the age that it had. Every change
to the record can be made again after an interruption and a `repair`, with the same result.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys import native
from prodsys.database import indexes, words
from prodsys.database.tables import Table
from prodsys.database.words import Symbols, Words, words_from
from prodsys.native import Memory

if TYPE_CHECKING:
    from prodsys.rules.cycle.compiled_rule import CompiledRule


class Refraction:
    """A row of `fired` is a key: the facts' ages and the free values. If the rule is volatile, the match follows."""

    def __init__(self, compiled: CompiledRule, size: int, symbols: Symbols) -> None:
        deferred = [each.variable.name for each in compiled.deferred]
        self._sources = words_from(
            [*compiled.blocks, *[compiled.registers[n][0] for n in compiled.free if n not in deferred]]
        )
        self._facts, self._symbols = len(compiled.blocks), symbols
        self.match_at = self._sources.size
        self._match_size = size if compiled.volatile else 0
        self.fired = Table("fired", symbols, self.match_at + self._match_size, self.match_at)
        self._former: Table | None = None  # from a pattern's place and a fact's age, to the age that it is known by
        self._key, self._noted, self._moved = Words(), Words(), Words()
        self._key.pad(self.match_at)
        self._noted.pad(self.fired.width)
        self._moved.pad(3)
        self._serial = 0

    def has(self, match: Memory) -> bool:
        if not self.fired.size:
            return False
        self._write_key(match, self._key.data)
        return self.fired.find(self._key.data, 0) >= 0

    def note(self, match: Memory) -> None:
        """Get ready to `remember` or `forget` a match, whatever becomes of its facts meanwhile."""
        self._write_key(match, self._noted.data)
        native.copy_words(self._noted.data, self.match_at, match, 0, self._match_size)

    def remember(self) -> None:
        self._serial += 1
        self.fired.insert(self._noted.data, 0, self._serial)

    def forget(self) -> None:
        row = self.fired.find(self._noted.data, 0)
        if row >= 0:
            self.fired.delete(row)

    def noted_row(self) -> int:
        return self.fired.find(self._noted.data, 0)

    def column_of(self, register: int) -> int:
        """Where a row of `fired` has a variable."""
        for place in range(self._facts, self.match_at):
            if self._sources.data[place] == register:
                return place
        return self.match_at + register

    def present_ages(self) -> dict[tuple[int, int], int]:
        """From a pattern's place and the age that a fact is known by, to its own, where those differ."""
        return {} if self._former is None else {(place, known): age for place, age, known in self._former.rows()}

    def is_empty(self) -> bool:
        return not self.fired.size and (self._former is None or not self._former.size)

    def fact_changed(self, place: int, age: int, new_age: int) -> None:
        """It has gone, or changed a tested field; or with a new age, it has changed only others."""
        moved = self._moved.data
        moved[0], moved[1] = words.of_integer(place), words.of_integer(age)
        former = self._former
        entry = -1 if former is None else former.find(moved, 0)
        moved[2] = moved[1] if former is None or entry < 0 else former.cells.data[former.start(entry) + 2]
        index = self.fired.index((place,))
        slot = index.find(moved, 2)
        if slot >= 0 and new_age:
            if former is None:
                former = self._former = Table("former", self._symbols, 3, 2)
            moved[1] = words.of_integer(new_age)
            former.insert(moved, 0, 1)
        elif slot >= 0:
            row = index.oldest(slot)
            while row >= 0:
                self.fired.delete(row)
                row = -1 if index.is_unique else index.links[2 * row + indexes.NEWER]
        if former is not None and entry >= 0:
            former.delete(entry)

    def clear(self) -> None:
        self.fired.clear()
        if self._former is not None:
            self._former.clear()

    def repair(self) -> None:
        self.fired.rebuild()
        if self._former is not None:
            self._former.rebuild()

    def copy_from(self, other: Refraction) -> None:
        self._serial = other._serial
        self.fired.restore(other.fired.save())
        if other._former is not None:
            self._former = Table("former", self._symbols, 3, 2)
            self._former.restore(other._former.save())

    def _write_key(self, match: Memory, key: Memory) -> None:
        for place in range(self.match_at):
            key[place] = match[self._sources.data[place]]
        former, moved = self._former, self._moved.data
        if former is not None and former.size:
            for place in range(self._facts):
                moved[0], moved[1] = words.of_integer(place), key[place]
                entry = former.find(moved, 0)
                if entry >= 0:
                    key[place] = former.cells.data[former.start(entry) + 2]
