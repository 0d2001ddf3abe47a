"""The ledger: the facts that have gone, and the firings that asserted each fact after its maker did."""

from __future__ import annotations

from typing import NamedTuple

from prodsys.database import words
from prodsys.database.changes import Delta
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.language.values import Row
from prodsys.rules.cycle.matches import Match

_ENTRY = 4  # words: a table's number, a row, when it went, and whether it was modified
# Added to the age of a row that is released out of turn, so that no suspended loop knows it, and follows its links.
_STALE = 1 << 58
_FIRINGS_OF_A_RULE = 10  # that are kept for one fact
_MOST_REPEATS = 20_000  # firings that are kept although an earlier one of their rule is

# A row's tally has a bit for whether any reassertion is kept, the number of the rule last counted, and the count.
_ONE_MORE = 1 << 20
_RULE_BITS = _ONE_MORE - 2


class Departure(NamedTuple):
    """A fact that has gone, with the firings that made it and removed it."""

    relation: str
    row: Row
    age: int
    time: int
    was_modified: bool
    maker: Match | None
    remover: Match | None


class RowNumbers:
    """A number for each row of each table, at first 0."""

    def __init__(self) -> None:
        self._tables: list[Words] = []

    def get(self, table: int, row: int) -> int:
        if table >= len(self._tables):
            return 0
        numbers = self._tables[table]
        return numbers.data[row] if row < numbers.size else 0

    def has_table(self, table: int) -> bool:
        return table < len(self._tables)

    def put(self, table: int, row: int, number: int) -> None:
        if number == 0 and self.get(table, row) == 0:
            return
        while len(self._tables) <= table:
            self._tables.append(Words())
        numbers = self._tables[table]
        if row >= numbers.size:
            numbers.pad(row + 1)
        numbers.data[row] = number

    def copy(self) -> RowNumbers:
        other = RowNumbers()
        for numbers in self._tables:
            other._tables.append(numbers.copy())
        return other

    def entries(self) -> list[tuple[int, int, int]]:
        """The table, the row and the number, where that is not 0."""
        found = []
        for table in range(len(self._tables)):
            numbers = self._tables[table]
            for row in range(numbers.size):
                if numbers.data[row]:
                    found.append((table, row, numbers.data[row]))
        return found


class Ledger:
    """Departures are numbered from the one that went first. The row of one is not released until it is forgotten.

    A row's *generation* is the length of its line of facts, each used up by the firing that made the next.
    A table's *horizon* is when the latest of its forgotten rows went. For a time in `whole`, nothing is forgotten
    that the explanation of that time's firing reads.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self.generations = RowNumbers()
        self.horizons = Words()  # by table
        self.whole: set[int] = set()
        self.latest = Words()  # by table, when a row last went
        self._entries, self._spare = Words(), Words()
        self._removers: list[Match | None] = []
        self._reassertions: dict[int, tuple[Match, ...]] = {}  # by the fact's age
        self._tallies = RowNumbers()
        self._repeats = 0
        self._rule: object = None  # that was last asked about, with its blocks and its bits in a tally
        self._blocks, self._rule_bits = Words(), 0

    def copy_for(self, database: Database) -> Ledger:
        other = Ledger(database)
        other.generations, other.horizons, other.whole = self.generations.copy(), self.horizons.copy(), self.whole
        other._entries, other._removers = self._entries.copy(), self._removers[:]
        other._reassertions, other._tallies = dict(self._reassertions), self._tallies.copy()
        other._repeats, other.latest = self._repeats, self.latest.copy()
        return other

    def departures(self) -> int:
        return len(self._removers)

    def departure(self, place: int) -> Departure:
        table, row = self.table(place), self.row(place)
        was_modified = self._entries.data[_ENTRY * place + 3] != 0
        causes = maker_of(table, row), self._removers[place]
        return Departure(table.name, table.values(row), age_of(table, row), self.time(place), was_modified, *causes)

    def table(self, place: int) -> Table:
        return self.database.numbered[self.table_number(place)]

    def table_number(self, place: int) -> int:
        return self._entries.data[_ENTRY * place]

    def row(self, place: int) -> int:
        return self._entries.data[_ENTRY * place + 1]

    def time(self, place: int) -> int:
        return self._entries.data[_ENTRY * place + 2]

    def horizon(self, table: Table) -> int:
        return self.horizons.data[table.number] if table.number < self.horizons.size else 0

    def retire(self, table: Table, row: int, time: int, was_modified: bool, remover: Match | None) -> None:
        entries, at = self._entries, _ENTRY * len(self._removers)
        entries.reserve(at + _ENTRY)
        entries.data[at], entries.data[at + 1] = table.number, row
        entries.data[at + 2], entries.data[at + 3] = time, was_modified
        entries.size = at + _ENTRY
        if table.number >= self.latest.size:
            self.latest.pad(table.number + 1)
        self.latest.data[table.number] = time
        self._removers.append(remover)

    def credit(self, cause: Match, gone: Delta, gone_count: int, added: Delta, added_count: int) -> None:
        """Make a firing the maker of the first rows that came, as the first that went were its doing."""
        generation = 0
        for place in range(gone_count if added_count else 0):
            if gone.partner(place) < 0:
                earlier = self.generations.get(gone.table_number(place), gone.row(place))
                if earlier >= generation and self._has_premise(cause, age_of(gone.table(place), gone.row(place))):
                    generation = earlier + 1
        for place in range(added_count):
            table, row, old = added.table(place), added.row(place), added.partner(place)
            while len(table.makers) <= row:
                table.makers.append(None)
            table.makers[row] = cause
            if old >= 0:
                self.generations.put(table.number, row, max(generation, self.generations.get(table.number, old) + 1))
            elif generation:
                self.generations.put(table.number, row, generation)

    def reassert(self, table: Table, row: int, cause: Match) -> None:
        """A rule's first firing for a fact is always kept. Its others are within limits, and then only counted."""
        age, tally = table.age(row), self._tallies.get(table.number, row)
        if self._has_premise(cause, age):
            return  # a fact is no reason for itself
        is_full = self._repeats >= _MOST_REPEATS
        if is_full and self._rule_bits and tally & _RULE_BITS == self._rule_bits:
            self._tallies.put(table.number, row, tally + _ONE_MORE)  # without a look at firings, which are not cached
            return
        maker, kept = maker_of(table, row), self.reassertions(table, row)
        like = 1 if maker is not None and maker.rule is cause.rule else 0
        for other in kept:
            like += other.rule is cause.rule
        if like and (is_full or like >= _FIRINGS_OF_A_RULE):
            self._tallies.put(table.number, row, (tally & ~_RULE_BITS | self._rule_bits) + _ONE_MORE)
        else:
            self._reassertions[age] = (*kept, cause)
            self._tallies.put(table.number, row, tally | 1)
            self._repeats += like > 0

    def reassertions(self, table: Table, row: int) -> tuple[Match, ...]:
        return self._reassertions[age_of(table, row)] if self._tallies.get(table.number, row) & 1 else ()

    def uncounted(self, table: Table, row: int) -> int:
        """How many more reassertions there were than are kept."""
        return self._tallies.get(table.number, row) // _ONE_MORE

    def is_reasserted(self, table: Table) -> bool:
        """Whether any of its facts may be."""
        return self._tallies.has_table(table.number)

    def reasserted(self) -> list[tuple[Table, int]]:
        return [(self.database.numbered[table], row) for table, row, _ in self._tallies.entries()]

    def adopt_reassertions(self, table: Table, row: int, firings: tuple[Match, ...], uncounted: int) -> None:
        if firings:
            self._reassertions[age_of(table, row)] = firings
        self._tallies.put(table.number, row, _ONE_MORE * uncounted + bool(firings))
        self._repeats += self._repeats_of(table, row)

    def forget(self, count: int, marks: RowNumbers, whole: set[int]) -> None:
        """Forget those of the first departures that have no mark. An interruption can at worst lose rows' places."""
        earlier, entries, removers = self._entries, self._spare, []
        entries.size = 0
        entries.reserve(earlier.size)
        self.horizons.pad(len(self.database.numbered))
        self.whole = whole
        for place in range(count):
            table, row = self.database.numbered[earlier.data[_ENTRY * place]], earlier.data[_ENTRY * place + 1]
            table.cells.data[row * table.stride] = -(age_of(table, row) + _STALE)
            if marks.get(table.number, row):
                entries.extend(earlier.data, _ENTRY * place, _ENTRY)
                removers.append(self._removers[place])
            elif self.time(place) > self.horizons.data[table.number]:
                self.horizons.data[table.number] = self.time(place)
        entries.extend(earlier.data, _ENTRY * count, _ENTRY * (len(self._removers) - count))
        self._entries, self._spare, self._removers[:count] = entries, earlier, removers
        for place in range(count):
            table, row = self.database.numbered[earlier.data[_ENTRY * place]], earlier.data[_ENTRY * place + 1]
            if not marks.get(table.number, row):
                self._release(table, row)

    def mark_symbols(self) -> None:
        for causes in [*[table.makers for table in self.database.numbered], self._removers]:
            last = None  # one firing may stand for many rows, and every word that is marked puts the next sweep off
            for cause in causes:
                if cause is not None and cause is not last:
                    self.database.symbols.mark(cause.data, cause.size)
                    last = cause
        for firings in self._reassertions.values():
            for cause in firings:
                self.database.symbols.mark(cause.data, cause.size)

    def _has_premise(self, cause: Match, age: int) -> bool:
        if cause.rule is not self._rule:
            self._rule, self._blocks.size = None, 0
            for block in cause.rule.blocks:
                self._blocks.push(block)
            number = cause.rule.number
            self._rule_bits, self._rule = 2 * number + 2 if 2 * number < _RULE_BITS else 0, cause.rule
        for place in range(self._blocks.size):
            if cause.data[self._blocks.data[place]] == words.of_integer(age):
                return True
        return False

    def _repeats_of(self, table: Table, row: int) -> int:
        firings, maker = self.reassertions(table, row), maker_of(table, row)
        rules = {cause.rule for cause in firings}
        if maker is not None:
            rules.discard(maker.rule)
        return len(firings) - len(rules)

    def _release(self, table: Table, row: int) -> None:
        if self._tallies.get(table.number, row):
            self._repeats -= self._repeats_of(table, row)
            self._tallies.put(table.number, row, 0)
            self._reassertions.pop(age_of(table, row), None)
        if row < len(table.makers):
            table.makers[row] = None
        self.generations.put(table.number, row, 0)
        table.release(row)


def age_of(table: Table, row: int) -> int:
    """Whether it is there or has gone."""
    return abs(table.cells.data[row * table.stride]) & (_STALE - 1)


def maker_of(table: Table, row: int) -> Match | None:
    """The firing that asserted a row."""
    maker: Match | None = table.makers[row] if 0 <= row < len(table.makers) else None
    return maker
