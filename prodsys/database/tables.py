"""The global database: for each relation, a set of rows in one flat array, with hash indexes built on demand.

A row is known by its number, and is its age followed by a word for each column. The age is positive while the row is
there, negated once it has gone, and 0 while it is only *staged*: known to the unique index, but to no reader. A row
that has gone keeps its place until it is released, and places are used again in the order of their release. So the
links of a row that has gone lead only to rows that went later or are still there.

The ages and cells are the truth: if an interruption tears the indexes, `rebuild` restores them.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import Any

from prodsys import native
from prodsys.database import indexes
from prodsys.database.indexes import Index
from prodsys.database.words import Symbols, Words, words_from
from prodsys.language.decimals import in_decimal_form
from prodsys.language.values import Fact, Row, Value, untyped_form
from prodsys.limits import Meter
from prodsys.native import Memory

NEVER = 1 << 59  # later than any age
_FEW_RELEASED = 16
_SHORT_LOG = 1024
_CACHED_KEYS, _BATCH = 8192, 32
_WORK_BETWEEN_REPORTS = 2_000


class Table:
    """Its width is that of the first pattern or row that it meets. Columns past `key_width` are no part of a row's
    identity, which makes it a map. Python sees it as a set of tuples, oldest first."""

    def __init__(self, name: str, symbols: Symbols, width: int = -1, key_width: int = -1) -> None:
        self.name = name
        self.number = -1  # in its database
        self.symbols = symbols
        self.size = self.version = 0
        self.era = words_from([0])  # its database's
        self.changed_in = -1  # set before a change begins, for whoever must be able to undo that
        self.makers: list[Any] = []  # by row, for an engine
        self.places: list[int] | None = None  # in a program with decimals: those that each column shows, or -1
        self.width = self.stride = -1
        self.cells = Words()
        self.staged = Words()
        self.ranks = Words()  # by row, for recursive derivation; 0 stands for the age
        self._released = Words()
        self._reused = 0  # how many of those
        self._indexes: dict[tuple[int, ...], Index] = {}
        self._distinct: dict[int, tuple[int, int]] = {}
        self._log: Words | None = None
        self._log_start = self._log_read = 0
        if width >= 0:
            self._shape(width, width if key_width < 0 else key_width)

    def fit(self, width: int) -> None:
        if self.width < 0:
            self._shape(width, width)
        elif width != self.width:
            raise AssertionError(f"the rows of {self.name} have {self.width} columns, not {width}")

    def _shape(self, width: int, key_width: int) -> None:
        self.stride = width + 1
        self._scratch = Words()
        self._scratch.pad(width)
        key = tuple(range(key_width))
        self.unique = Index(words_from(list(key)), self.cells, self.stride, True)
        self.every = Index(Words(), self.cells, self.stride, False)
        self._indexes = {key: self.unique, (): self.every}
        self.width = width

    def index(self, columns: tuple[int, ...]) -> Index:
        """An index that is kept up to date from now on."""
        index = self._indexes.get(columns)
        if index is None:
            index = Index(words_from(list(columns)), self.cells, self.stride, False)
            row = self.oldest()
            while row >= 0:
                index.add(row)
                row = self.newer(row)
            index.following, self.every.following, self._indexes[columns] = self.every.following, index, index
        return index

    def age(self, row: int) -> int:
        return self.cells.data[row * self.stride]

    def holds(self, row: int, age: int) -> bool:
        """Whether that place still has the fact of that age."""
        return row * self.stride < self.cells.size and self.cells.data[row * self.stride] == age

    def start(self, row: int) -> int:
        """Where a row's columns are in `cells`."""
        return row * self.stride + 1

    def rank(self, row: int) -> int:
        return self.ranks.data[row] if row < self.ranks.size and self.ranks.data[row] else abs(self.age(row))

    def oldest(self) -> int:
        return self.every.oldest(0) if self.size else -1

    def newest(self) -> int:
        return self.every.newest(0) if self.size else -1

    def older(self, row: int) -> int:
        return self.every.links[2 * row + indexes.OLDER]

    def newer(self, row: int) -> int:
        return self.every.links[2 * row + indexes.NEWER]

    def find(self, key: Memory, start: int) -> int:
        """The row with this key; -1 if there is none."""
        slot = self.unique.find(key, start) if self.size else -1
        if slot < 0:
            return -1
        row = self.unique.oldest(slot)
        return row if self.age(row) else -1

    def stage(self, source: Memory, start: int) -> int:
        """The row with this key. A new one is appended to `staged`."""
        self.changed_in = self.era.data[0]
        is_reusing = self._released.size - self._reused > _FEW_RELEASED + (self.size >> 2)
        vacant = self._released.data[self._reused] if is_reusing else self.cells.size // self.stride
        if not is_reusing:
            self.cells.reserve(self.cells.size + self.stride)
        row = self.unique.claim(source, start, vacant)
        if row != vacant:
            return row
        self.cells.data[row * self.stride] = 0
        native.copy_words(self.cells.data, row * self.stride + 1, source, start, self.width)
        if not is_reusing:
            self.cells.size += self.stride
        else:
            self._reused += 1
            if row < self.ranks.size:
                self.ranks.data[row] = 0
        self.staged.push(row)
        return row

    def stage_soon(self, source: Memory, start: int, batch: Words) -> None:
        """By `stage_batch` at the latest. A large index is not in the cache, so slots are fetched many at a time."""
        if self.unique.keys < _CACHED_KEYS and not batch.size:
            self.stage(source, start)
        else:
            self.unique.expect(source, start)
            batch.extend(source, start, self.width)
            if batch.size >= _BATCH * self.width:
                self.stage_batch(batch)

    def stage_batch(self, batch: Words) -> None:
        for number in range(batch.size // self.width if batch.size else 0):
            self.stage(batch.data, number * self.width)
        batch.size = 0

    def publish(self, row: int, age: int) -> None:
        """Make a staged row the newest. The caller takes it off `staged`."""
        self.cells.data[row * self.stride] = age
        self._link(row)

    def insert(self, source: Memory, start: int, age: int) -> int:
        """Add a row as the newest, and return it; -1 if it is there already."""
        waiting = self.staged.size
        row = self.stage(source, start)
        if self.staged.size == waiting:
            return -1
        self.staged.size = waiting
        self.publish(row, age)
        return row

    def unlink(self, row: int) -> None:
        """Take a row out. It can still be read until it is released."""
        self.changed_in = self.era.data[0]
        self.cells.data[row * self.stride] = -self.age(row)
        self.unique.remove(row)
        index: Index | None = self.every
        while index is not None:
            index.remove(row)
            index = index.following
        self.size -= 1
        self._note(row)

    def relink(self, row: int) -> None:
        """Put a row that was unlinked back, as the newest."""
        self.unique.add(row)
        self.publish(row, -self.age(row))

    def release(self, row: int) -> None:
        if self._reused > _SHORT_LOG and 2 * self._reused > self._released.size:
            left = self._released.copy()
            left.drop_first(self._reused)
            self._released, self._reused = left, 0
        self._released.push(row)

    def delete(self, row: int) -> None:
        self.unlink(row)
        self.release(row)

    def _link(self, row: int) -> None:
        index: Index | None = self.every
        while index is not None:
            index.add(row)
            index = index.following
        self.size += 1
        self._note(row)

    def _note(self, row: int) -> None:
        self.version += 1
        if self._log is not None:
            self._log.extend(self.cells.data, row * self.stride, self.stride)
            if self._log.size > (_SHORT_LOG + self.size) * self.stride:
                half = self._log.size // self.stride // 2
                if self._log_read < self._log_start + half:  # every reader has fallen behind
                    self.forget_log()
                else:
                    self._log_start += half
                    self._log.drop_first(half * self.stride)

    def follow(self) -> int:
        """Keep a log from now on, and return the moment to ask for `changes_since`."""
        if self._log is None:
            self._log, self._log_start = Words(), self.version
        self._log_read = self.version
        return self.version

    def changes_since(self, moment: int) -> dict[Row, int] | None:
        """1 for each row that came, and -1 for each that went; None if the log no longer reaches back so far."""
        log = self._log
        if log is None or moment < self._log_start:
            return None
        self._log_read = self.version
        net: dict[Row, int] = {}
        for entry in range(moment - self._log_start, self.version - self._log_start):
            row = self.symbols.row(log.data, entry * self.stride + 1, self.width)
            if net.pop(row, None) is None:
                net[row] = 1 if log.data[entry * self.stride] > 0 else -1
        return net

    def forget_log(self) -> None:
        self._log = None
        self.version += 1

    def clear(self) -> None:
        if self.cells.size:
            self._clear_indexes()
            self.cells.size = self.ranks.size = self._released.size = self._reused = 0

    def _clear_indexes(self) -> None:
        self.forget_log()
        self.unique.clear()
        index: Index | None = self.every
        while index is not None:
            index.clear()
            index = index.following
        self.size = self.staged.size = 0

    def rebuild(self) -> None:
        """Index the rows whose age is positive, and no others. No suspended loop over them may go on."""
        if self.width >= 0:
            ages = []
            for row in range(self.cells.size // self.stride):
                if self.age(row) > 0:
                    ages.append((self.age(row), row))
            ages.sort()
            self._clear_indexes()
            for _, row in ages:
                self.unique.add(row)
                self._link(row)

    def roll_back(self, time: int) -> None:
        """Discard the staged rows and those newer than a time, however torn the table is, and rebuild it."""
        staged, self.staged = self.staged, Words()
        for place in range(staged.size):
            if not self.age(staged.data[place]):
                self.release(staged.data[place])
        for row in range(self.cells.size // self.stride if self.width >= 0 else 0):
            if self.age(row) > time:
                self.cells.data[row * self.stride] = 0
                self.release(row)
        self.rebuild()

    def save(self) -> tuple[Words, Words, Words, int]:
        """What `restore` needs, here or in a table whose symbols are a copy of these."""
        return self.cells.copy(), self.ranks.copy(), self._released.copy(), self._reused

    def restore(self, saved: tuple[Words, Words, Words, int]) -> None:
        cells, ranks, released, self._reused = saved
        self.cells.size = 0
        self.cells.extend(cells.data, 0, cells.size)
        self.ranks, self._released = ranks.copy(), released.copy()
        self.rebuild()

    def mark(self) -> None:
        self.forget_log()
        for place in range(self._reused, self._released.size):  # what a released row held must not be kept for it
            for column in range(self.width):
                self.cells.data[self.start(self._released.data[place]) + column] = 0
        self.symbols.mark(self.cells.data, self.cells.size)

    def fanout(self, columns: list[int]) -> float:
        """About how many rows share given values in these columns."""
        size = max(self.size, 2)  # a table that is empty now may not stay so
        estimate = float(size)
        for column in columns:
            counted_at, distinct = self._distinct.get(column, (0, 1))
            if not counted_at < 2 * size < 4 * counted_at:
                distinct = self._count_distinct(column)
                self._distinct[column] = size, distinct
            estimate /= distinct if distinct > 1 else 1.5
        return estimate

    def _count_distinct(self, column: int) -> int:
        """By the bits that their hashes set in a sparse map, so a little too few."""
        seen = Words()
        seen.pad(self.size // 4 + 8)
        count, row = 0, self.oldest()
        while row >= 0:
            word = self.cells.data[self.start(row) + column]
            place = (native.mixed(0, word >> 1) >> 20) % (seen.size * 31)  # not `stable_hash`, which varies by process
            if not seen.data[place // 31] >> (place % 31) & 1:
                seen.data[place // 31] |= 1 << (place % 31)
                count += 1
            row = self.newer(row)
        return count

    def values(self, row: int) -> Row:
        return self.symbols.row(self.cells.data, row * self.stride + 1, self.width)

    def values_in(self, rows: Words) -> list[Row]:
        return [self.values(rows.data[place]) for place in range(rows.size)]

    def _known(self, column: int, value: Value) -> int:
        """The word to look a value up by, whatever its form."""
        if self.places is not None:
            value = untyped_form(value) if self.places[column] < 0 else in_decimal_form(self.places[column], value)
        return self.symbols.known(value)

    def number_of(self, values: Row) -> int:
        """The row that has these values; -1 if there is none."""
        if not self.size or len(values) != self.width:
            return -1
        for column in range(self.width):
            self._scratch.data[column] = self._known(column, values[column])
        return self.find(self._scratch.data, 0)

    def numbers_with(self, columns: tuple[int, ...], key: Row) -> list[int]:
        """The rows that have some values in some columns, oldest first."""
        found: list[int] = []
        if self.size:
            index = self.index(columns)
            for place in range(len(key)):
                self._scratch.data[place] = self._known(columns[place], key[place])
            slot = index.find(self._scratch.data, 0)
            row = index.oldest(slot) if slot >= 0 else -1
            while row >= 0 and self.age(row):
                found.append(row)
                row = -1 if index.is_unique else index.links[2 * row + indexes.NEWER]
        return found

    def having(self, columns: tuple[int, ...], key: Row) -> list[Row]:
        return [self.values(row) for row in self.numbers_with(columns, key)]

    def age_of(self, values: Row) -> int:
        """0 for a row that is not there."""
        row = self.number_of(values)
        return self.age(row) if row >= 0 else 0

    def add(self, values: Row, age: int) -> bool:
        """Returns whether the row is new."""
        self.fit(len(values))
        for column in range(self.width):
            self._scratch.data[column] = self.symbols.intern(values[column])
        return self.insert(self._scratch.data, 0, age) >= 0

    def remove(self, values: Row) -> None:
        row = self.number_of(values)
        if row < 0:
            raise KeyError(values)
        self.delete(row)

    def rows(self, most: int = -1) -> list[Row]:
        found: list[Row] = []
        row = self.oldest()
        while row >= 0 and len(found) != most:
            found.append(self.values(row))
            row = self.newer(row)
        return found

    def ages(self) -> dict[Row, int]:
        found = {}
        row = self.oldest()
        while row >= 0:
            found[self.values(row)] = self.age(row)
            row = self.newer(row)
        return found

    def staged_count(self) -> int:
        """How many rows wait to be published."""
        return self.staged.size

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows())

    def __len__(self) -> int:
        return self.size

    def __contains__(self, values: Row) -> bool:
        return self.number_of(values) >= 0


class Database:
    """The tables, with what conditions need beside them: the symbols, a meter and the supplied functions."""

    def __init__(self, meter: Meter, functions: Mapping[str, Callable[..., Value]] | None = None) -> None:
        self.tables: dict[str, Table] = {}
        self.numbered: list[Table] = []
        self._places: dict[str, list[int]] = {}
        self.era = words_from([0])  # a count of commits, which the tables share
        self.symbols = Symbols()
        self.meter = meter
        self.functions = dict(functions or {})
        self.clock = 0
        self.rank_limit = NEVER  # a guarded pattern sees only the rows of lower rank
        self.work = self._reported = 0

    def table(self, relation: str) -> Table:
        table = self.tables.get(relation)
        if table is None:
            table = Table(relation, self.symbols)
            table.number, table.era, table.places = len(self.numbered), self.era, self._places.get(relation)
            self.numbered.append(table)
            self.tables[relation] = table
        return table

    def set_places(self, places: dict[str, list[int]]) -> None:
        """The `places` of each relation's table."""
        self._places = places
        for table in self.numbered:
            table.places = places.get(table.name)

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def spend(self, work: int) -> None:
        """The meter is told in batches. That call also lets Python see Ctrl-C."""
        self.work += work
        if self.work - self._reported > _WORK_BETWEEN_REPORTS:
            work, self._reported = self.work - self._reported, self.work
            self.meter.spend(work)

    def add(self, relation: str, rows: Iterable[Row]) -> None:
        table = self.table(relation)
        for row in rows:
            self.clock += table.add(row, self.clock + 1)

    def add_facts(self, facts: Iterable[Fact]) -> None:
        for relation, row in facts:
            self.clock += self.table(relation).add(row, self.clock + 1)

    def clear(self) -> None:
        for table in self.numbered:
            table.clear()
        self.clock = 0

    def copy_from(self, other: Database) -> None:
        """Become its copy, with the same numbers for tables, rows and symbols. This one must have no table yet."""
        self.symbols.copy_from(other.symbols)
        self._copy_tables(other, other.tables)

    def borrow_from(self, other: Database, copied: Container[str]) -> None:
        """Likewise, for as long as the other does not change: its symbols, and the tables not `copied`, are shared."""
        self.symbols = other.symbols
        self._copy_tables(other, copied)

    def _copy_tables(self, other: Database, copied: Container[str]) -> None:
        self.clock, self._places = other.clock, other._places
        for theirs in other.numbered:
            if theirs.name not in copied:
                self.tables[theirs.name] = theirs
                self.numbered.append(theirs)
                continue
            table = self.table(theirs.name)
            if theirs.width >= 0:
                table.fit(theirs.width)
                table.restore(theirs.save())
