"""Retention: a mark-and-sweep collector for the facts that have gone. Its roots are the facts that hold.

It keeps the latest departures, and the derivations of the roots: the premises of each firing, and the rows that its
lookups would have found. A collection waits for departures in proportion to its work, so each costs a constant.
"""

from __future__ import annotations

from heapq import heappop, heappush
from typing import TYPE_CHECKING

from prodsys import native
from prodsys.database import words
from prodsys.database.tables import Table
from prodsys.database.words import Symbols, Words, words_from
from prodsys.rules.cycle.matches import Match
from prodsys.rules.cycle.provenance.ledger import Ledger, RowNumbers, age_of, maker_of

if TYPE_CHECKING:
    from prodsys.matching.context import Context
    from prodsys.rules.cycle.compiled_rule import CompiledRule
    from prodsys.rules.cycle.provenance.lookups import Lookup, LookupFinder

HISTORY = 20_000  # the departures that are always kept, and the longest chain that is
# Many running totals have a chain each. So that memory stays flat, the older departures have a ceiling too.
CEILING, CEILING_PER_FACT = 200_000, 4
_FEW = 16  # rows of one lookup, which are kept even when memory is short


def first_due() -> int:
    return HISTORY + HISTORY // 10


class Retention:
    def __init__(self, context: Context) -> None:
        self.due = first_due()  # the number of departures at which to collect
        self.marks, self.marked = RowNumbers(), Words()  # kept, as a table may have far more places than marks
        self._context = context
        self._finder: LookupFinder | None = None
        self._lookups: dict[CompiledRule, list[Lookup] | None] = {}

    def collect(self, ledger: Ledger) -> None:
        """No firing may be under way."""
        facts, old = sum(map(len, ledger.database.numbered)), ledger.departures() - HISTORY
        if old < facts // 2:
            self.due = HISTORY + facts // 2
            return
        ceiling = CEILING + CEILING_PER_FACT * facts
        marking = Marking(ledger, self, HISTORY, ceiling // 2)
        marking.run()
        while marking.longest and marking.reach_within(old, ceiling) < marking.longest:
            marking = Marking(ledger, self, marking.reach_within(old, ceiling // 2), ceiling // 2)
            marking.run()
        self._lookups = {compiled: self._lookups[compiled] for compiled in marking.rules}
        ledger.forget(old, marking.marks, marking.whole)
        self.due = ledger.departures() + max(HISTORY // 4, (facts + marking.work) // 2)

    def lookups(self, compiled: CompiledRule) -> list[Lookup] | None:
        if compiled not in self._lookups:
            if self._finder is None:
                from prodsys.rules.cycle.provenance.lookups import LookupFinder

                self._finder = LookupFinder(self._context.program)
            self._lookups[compiled] = self._finder.of(compiled)
        return self._lookups[compiled]


class PastIndex:
    """The departures of one table by some columns, as time runs backward. A lookup takes out those of its key."""

    def __init__(self, ledger: Ledger, table: Table, columns: tuple[int, ...]) -> None:
        self.table = table
        self._ledger, self._columns = ledger, words_from(list(columns))
        self._unseen = ledger.departures()
        self._chains = Words()  # pairs of a row, and the place of the next pair with its key
        self._heads: dict[int, int] = {}
        self.lost: dict[int, int] = {}  # for a key, the age of the oldest row that was taken out and not kept

    def take(self, key: int, time: int, found: Words) -> int:
        """Append the rows that were there at a time, and that no lookup has taken. Returns the work done."""
        ledger, table, chains, before = self._ledger, self.table, self._chains, self._unseen
        while self._unseen and ledger.time(self._unseen - 1) > time:
            self._unseen -= 1
            if ledger.table_number(self._unseen) == table.number:
                row, own = ledger.row(self._unseen), 0
                for place in range(self._columns.size):
                    own = _mixed(own, table.cells.data[table.start(row) + self._columns.data[place]], table.symbols)
                chains.push(row)
                chains.push(self._heads.get(own, -1))
                self._heads[own] = chains.size - 2
        place = self._heads.pop(key, -1)
        while place >= 0:
            if age_of(table, chains.data[place]) <= time:
                found.push(chains.data[place])
            place = chains.data[place + 1]
        return before - self._unseen


class Reader:
    """Where the firings of one rule have their premises, and the keys of their lookups."""

    def __init__(self) -> None:
        self.tables: list[Table] = []
        self.blocks = Words()
        self.indexes: list[PastIndex] = []
        self.keys: list[Words] = []  # pairs of a register, or else -1, and a constant
        self.horizon = self.latest = 0  # of all the tables that an explanation reads: the last to be forgotten; to go


class Marking:
    """A row's mark is its distance from a root, in firings. Chains are followed up to the `longest` distance.

    Lookups of more than a few rows are met, the latest first, for as long as there is `room`.
    """

    def __init__(self, ledger: Ledger, retention: Retention, longest: int, room: int) -> None:
        self.longest, self.work = longest, 0
        self.whole: set[int] = set()
        self.rules: dict[CompiledRule, Reader] = {}
        self._ledger, self._retention, self._room, self._overlong = ledger, retention, room, HISTORY
        self.marks, self._marked = self._retention.marks, self._retention.marked
        for at in range(0, self._marked.size - 1, 2):
            self.marks.put(self._marked.data[at], self._marked.data[at + 1], 0)
        self._marked.size = 0
        self._queue = Words()  # of the rows to follow, nearest first: a table's number and a row for each
        self._found = Words()
        self._indexes: dict[tuple[str, tuple[int, ...]], PastIndex] = {}
        self._times: list[int] = []  # a heap of the firings with lookups, by negated time
        self._now = self._ledger.database.clock  # only the reassertion of a row that was looked up can be later
        self._waiting: dict[int, tuple[Match, int]] = {}
        self._last: Match | None = None
        self._reader: Reader | None = None  # of the last firing

    def run(self) -> None:
        ledger = self._ledger
        for number in range(len(ledger.database.numbered)):
            table = ledger.database.numbered[number]
            row = table.oldest() if table.makers or ledger.is_reasserted(table) else -1
            while row >= 0:
                self._visit_all(table, row, 0)
                if self.longest < self._overlong and self.longest < ledger.generations.get(number, row):
                    ledger.generations.put(number, row, self._overlong)  # it is cut, so it need not grow again
                row = table.newer(row)
        self._follow()
        while self._times:
            cause, distance = self._waiting[-heappop(self._times)]
            self._look_up(cause, distance)
            self._follow()

    def reach_within(self, old: int, most: int) -> int:
        """The greatest distance, up to `longest`, within which at most so many of the first departures lie."""
        if old <= most:
            return self.longest
        counts = Words()
        counts.pad(self.longest + 2)
        for place in range(old):
            counts.data[self.marks.get(self._ledger.table_number(place), self._ledger.row(place))] += 1
        for distance in range(1, counts.size):
            most -= counts.data[distance]
            if most < 0:
                return max(distance - 2, 0)
        return self.longest

    def _follow(self) -> None:
        queue, at = self._queue, 0
        while at < queue.size:
            table, row = self._ledger.database.numbered[queue.data[at]], queue.data[at + 1]
            self._visit_all(table, row, self.marks.get(table.number, row))
            at += 2
        queue.size = 0

    def _visit_all(self, table: Table, row: int, distance: int) -> None:
        self._visit(maker_of(table, row), distance)
        for cause in self._ledger.reassertions(table, row):
            self._visit(cause, distance)

    def _visit(self, cause: Match | None, distance: int) -> None:
        if cause is None or cause is self._last:
            return
        reader = self._reader
        if reader is None or self._last is None or cause.rule is not self._last.rule:
            reader = self._reader = self._reader_of(cause.rule)
        self._last = cause
        for place in range(reader.blocks.size):
            table, block = reader.tables[place], reader.blocks.data[place]
            row = cause.data[block + 1]
            if row >= 0 and row * table.stride < table.cells.size and table.age(row) < 0:
                if words.of_integer(age_of(table, row)) == cause.data[block]:
                    self._keep(table, row, distance + 1)
        if cause.time < reader.latest and cause.time not in self._waiting:
            self._waiting[cause.time] = cause, distance
            heappush(self._times, -cause.time)

    def _keep(self, table: Table, row: int, distance: int) -> None:
        if not self.marks.get(table.number, row):
            self._marked.push(table.number)
            self._marked.push(row)
            self.marks.put(table.number, row, distance)
            self.work += 2
            if distance <= self.longest and self._ledger.generations.get(table.number, row) < self._overlong:
                self._queue.push(table.number)
                self._queue.push(row)

    def _look_up(self, cause: Match, distance: int) -> None:
        reader, time, found = self.rules[cause.rule], cause.time, self._found
        if time > self._now or (time < reader.horizon and time not in self._ledger.whole):
            return
        self._now, is_whole = time, True
        for number in range(len(reader.indexes)):
            index, sources, key = reader.indexes[number], reader.keys[number], 0
            for at in range(0, sources.size, 2):
                word = sources.data[at + 1] if sources.data[at] < 0 else cause.data[sources.data[at]]
                key = _mixed(key, word, index.table.symbols)
            found.size = 0
            self.work += 2 + index.take(key, time, found)
            if found.size > _FEW and found.size > self._room:
                oldest = time
                for at in range(found.size):
                    oldest = min(oldest, age_of(index.table, found.data[at]))
                index.lost[key] = min(oldest, index.lost.get(key, oldest))
            else:
                self._room -= found.size if found.size > _FEW else 0
                for at in range(found.size):
                    self._keep(index.table, found.data[at], distance + 1)
            is_whole = is_whole and not (index.lost and index.lost.get(key, time + 1) <= time)
        if is_whole:
            self.whole.add(time)

    def _reader_of(self, compiled: CompiledRule) -> Reader:
        reader = self.rules.get(compiled)
        if reader is not None:
            return reader
        database, lookups = self._ledger.database, self._retention.lookups(compiled)
        reader = self.rules[compiled] = Reader()
        self.work += 20
        for pattern, block in zip(compiled.patterns, compiled.blocks, strict=True):
            table = database.table(pattern.relation)
            if self._last_departure(table):  # so not a derived one
                reader.tables.append(table)
                reader.blocks.push(block)
        if lookups is None:
            return reader
        tables = reader.tables[:]
        for name, key, _ in lookups:
            table = database.table(name)
            if self._last_departure(table):
                tables.append(table)
                columns, sources = tuple([column for column, _ in key]), Words()
                for _, source in key:
                    sources.push(source if isinstance(source, int) else -1)
                    sources.push(0 if isinstance(source, int) else database.symbols.intern(source.value))
                if (name, columns) not in self._indexes:
                    self._indexes[name, columns] = PastIndex(self._ledger, table, columns)
                reader.indexes.append(self._indexes[name, columns])
                reader.keys.append(sources)
        for table in tables:
            reader.horizon = max(reader.horizon, self._ledger.horizon(table))
            reader.latest = max(reader.latest, self._last_departure(table))
        return reader

    def _last_departure(self, table: Table) -> int:
        latest = self._ledger.latest
        return max(self._ledger.horizon(table), latest.data[table.number] if table.number < latest.size else 0)


def _mixed(key: int, word: int, symbols: Symbols) -> int:
    """Numbers that a join may convert into each other count alike."""
    if word & 2 == 0:
        return native.mixed(key, word >> 1)
    value = symbols.value(word)
    if not hasattr(value, "__float__"):
        return native.mixed(key, word >> 1)
    if abs(value) >= 1 << 53:
        return key
    real = float(value)
    return native.mixed(key, words.of_integer(int(real)) >> 1 if real.is_integer() else hash(real))
