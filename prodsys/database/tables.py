"""The global database: for each relation, a set of rows with hash indexes that are built on demand."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import islice
from operator import itemgetter
from typing import Any, TypeAlias

from prodsys.database.aggregates import IncrementalAggregate
from prodsys.language.values import Row, Value
from prodsys.limits import Meter

# From the values of some columns (bare if there is one column) to the rows that have them, oldest first.
Index: TypeAlias = dict[Value, dict[Row, None]]
BATCHED_ABOVE = 48
_SMALL = BATCHED_ABOVE  # a C integer once compiled, which other modules cannot see
_FEW_GAPS = 1024


class Table:
    """`rows` maps each row to its age, oldest first.

    Compiled code holds on to `rows` and to the indexes, so they are only ever changed in place.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows: dict[Row, int] = {}
        self._columns: list[tuple[int, ...]] = []
        self._indexes: list[Index] = []
        self._summaries: list[IncrementalAggregate] = []
        self._distinct: dict[int, tuple[int, int]] = {}
        # A dict keeps a gap for each deletion, and every loop from its start steps over them all.
        self._gaps = 0
        self._queues: dict[int, list[tuple[Row, int]]] = {}  # by the id of `rows` or an index entry; oldest last

    def index(self, columns: tuple[int, ...]) -> Index:
        """An index that is kept up to date from now on. It has no empty entries."""
        if columns not in self._columns:
            index: Index = {}
            for row in self.rows:
                _enter(index, columns, row)
            self._columns, self._indexes = [*self._columns, columns], [*self._indexes, index]  # both, even at Ctrl-C
        return self._indexes[self._columns.index(columns)]

    def summary(self, function: str, columns: tuple[int, ...], column: int) -> IncrementalAggregate:
        """An aggregate of one column for each value of some others, kept up to date from now on."""
        for summary in self._summaries:
            if summary.subject == (function, columns, column):
                return summary
        self._summaries.append(IncrementalAggregate(function, columns, column))
        return self._summaries[len(self._summaries) - 1]

    def add(self, row: Row, age: int) -> None:
        """Add a row that is not present."""
        self.rows[row] = age
        self._note(row)

    def _note(self, row: Row) -> None:
        for number in range(len(self._indexes)):
            _enter(self._indexes[number], self._columns[number], row)
        for summary in self._summaries:
            summary.count(row, 1)

    def remove(self, row: Row) -> int:
        """Remove a row that is present, and return its age."""
        age = self.rows.pop(row)
        for number in range(len(self._indexes)):
            index = self._indexes[number]
            key = _key(row, self._columns[number])
            bucket = index[key]
            del bucket[row]
            if not bucket:
                del index[key]
                if self._queues:
                    self._queues.pop(id(bucket), None)
        for summary in self._summaries:
            summary.count(row, -1)
        self._gaps += 1
        if self._gaps > _FEW_GAPS + 4 * len(self.rows):
            self._close_gaps()
        return age

    def oldest(self, rows: dict[Row, Any], count: int) -> list[tuple[Row, int]]:
        """The first of `rows`, which are the table's or an index entry's, with their ages.

        While the oldest are taken one by one, a copy stands in for the dict, until it is used up.
        """
        found: list[tuple[Row, int]] = []
        queue = self._queues.pop(id(rows), [])  # so that Ctrl-C cannot leave it with rows missing
        while queue and len(found) < count:
            entry = queue.pop()
            if self.rows.get(entry[0]) == entry[1]:
                found.append(entry)
        queue.extend(reversed(found))
        if queue:
            self._queues[id(rows)] = queue
        if len(found) == count or len(found) == len(rows):
            return found
        if self._gaps < _FEW_GAPS:
            return [(row, self.rows[row]) for row in islice(rows, count)]
        queue = self._queues[id(rows)] = [(row, self.rows[row]) for row in reversed(rows)]
        return list(islice(reversed(queue), count))

    def _close_gaps(self) -> None:
        self._gaps = 0
        _compact(self.rows)
        for index in self._indexes:
            for bucket in index.values():
                _compact(bucket)

    def clear(self) -> None:
        self.rows.clear()
        self._gaps = 0
        if self._queues:
            self._queues.clear()
        for index in self._indexes:
            index.clear()
        for summary in self._summaries:
            summary.clear()

    def replace(self, rows: Iterable[tuple[Row, int]]) -> None:
        """Make these rows, with their ages, the whole content."""
        ordered = sorted(rows, key=itemgetter(1))
        self.clear()
        for row, age in ordered:
            self.add(row, age)

    def fanout(self, columns: Iterable[int]) -> float:
        """About how many rows share given values in these columns."""
        size = max(len(self.rows), 2)  # a table that is empty now may not stay so
        estimate = float(size)
        for column in columns:
            counted_at, distinct = self._distinct.get(column, (0, 1))
            if not counted_at / 2 < size < counted_at * 2:
                distinct = len(set(map(itemgetter(column), self.rows)))
                self._distinct[column] = size, distinct
            estimate /= max(distinct, 1.5)
        return estimate


def _key(row: Row, columns: tuple[int, ...]) -> Value:
    if len(columns) == 1:
        return row[columns[0]]
    if len(columns) == 2:
        return row[columns[0]], row[columns[1]]
    return tuple([row[column] for column in columns])


def _enter(index: Index, columns: tuple[int, ...], row: Row) -> None:
    key = _key(row, columns)
    bucket = index.get(key)
    if bucket is None:
        index[key] = {row: None}
    else:
        bucket[row] = None


def _compact(rows: dict[Row, Any]) -> None:
    kept = list(rows.items())
    try:
        rows.clear()
    finally:  # even if Ctrl-C comes between the two
        rows.update(kept)


def in_age_order(rows: Any, table: Table, newest_first: bool, meter: Meter) -> Iterable[Row]:
    """The rows of a table or of an index entry, for a loop that is suspended while they change.

    It may give rows that have gone since, or came later. A loop that ends early pays only for what it saw.
    """
    if len(rows) > _SMALL:
        return _in_growing_batches(rows, table, newest_first, meter)
    copied = list(rows)
    if newest_first:
        copied.reverse()
    return copied


def _in_growing_batches(rows: Any, table: Table, newest_first: bool, meter: Meter) -> Iterator[Row]:
    size, passed = 8, None
    while rows:
        if newest_first:  # a dict keeps the gaps that deletions leave at its end, until `popitem` drops them
            rows.update(map(dict.popitem, (rows,)))  # one call, so that Ctrl-C cannot lose the row
            batch = [(row, table.rows[row]) for row in islice(reversed(rows), size)]
        else:
            batch = table.oldest(rows, size)
        meter.spend(len(batch))
        for row, age in batch:
            if passed is None or (age < passed if newest_first else age > passed):
                passed = age
                yield row
        if len(batch) < size:
            return
        size *= 8


class Database:
    """The tables, with what compiled conditions need beside them: a meter and the supplied functions."""

    def __init__(self, meter: Meter, functions: Mapping[str, Callable[..., Value]] | None = None) -> None:
        self.tables: dict[str, Table] = {}
        self.meter = meter
        self.functions = dict(functions or {})
        self.clock = 0

    def table(self, relation: str) -> Table:
        table = self.tables.get(relation)
        if table is None:
            table = self.tables[relation] = Table(relation)
        return table

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def add(self, relation: str, rows: Iterable[Row]) -> list[Row]:
        """Assert rows, and return those that are new."""
        table = self.table(relation)
        fresh = []
        known, size = table.rows, len(table.rows)
        for row in rows:
            known.setdefault(row, self.clock + 1)  # a tuple's hash is not kept, so look it up only once
            if len(known) > size:
                size += 1
                self.clock += 1
                table._note(row)
                fresh.append(row)
        return fresh

    def add_facts(self, facts: Iterable[tuple[str, Row]]) -> None:
        for relation, row in facts:
            table = self.table(relation)
            if row not in table.rows:
                table.add(row, self.tick())

    def clear(self) -> None:
        for table in self.tables.values():
            table.clear()
        self.clock = 0
