"""The global database: for each relation, a set of rows with hash indexes that are built on demand."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count, filterfalse
from operator import itemgetter

from prodsys.language.values import Row, Value
from prodsys.limits import Meter

# From the values of some columns (bare if there is one column) to the rows that have them, oldest first.
Index = dict[Value, dict[Row, None]]


class Table:
    """`rows` maps each row to its age, oldest first.

    Compiled code holds on to `rows` and to the indexes, so they are only ever changed in place.
    """

    __slots__ = ("_distinct", "_indexes", "_keyed", "rows")

    def __init__(self) -> None:
        self.rows: dict[Row, int] = {}
        self._indexes: dict[tuple[int, ...], Index] = {}
        self._keyed: list[tuple[Callable[[Row], Value], Index]] = []
        self._distinct: dict[int, tuple[int, int]] = {}

    def index(self, columns: tuple[int, ...]) -> Index:
        """An index that is kept up to date from now on. It has no empty entries."""
        if columns not in self._indexes:
            key, index = itemgetter(*columns), Index()
            _enter(self.rows, key, index)
            self._indexes[columns] = index
            self._keyed.append((key, index))
        return self._indexes[columns]

    def insert(self, rows: Collection[Row], ages: Iterable[int]) -> None:
        """Add rows that are not present."""
        self.rows.update(zip(rows, ages, strict=False))
        for key, index in self._keyed:
            _enter(rows, key, index)

    def remove(self, row: Row) -> None:
        del self.rows[row]
        for key, index in self._keyed:
            value = key(row)
            bucket = index[value]
            del bucket[row]
            if not bucket:
                del index[value]

    def clear(self) -> None:
        self.rows.clear()
        for _, index in self._keyed:
            index.clear()

    def fanout(self, columns: Iterable[int]) -> float:
        """About how many rows share given values in these columns."""
        size = max(len(self.rows), 2)  # a table that is empty now may not stay so
        estimate = float(size)
        for column in columns:
            counted_at, distinct = self._distinct.get(column, (0, 1))
            if not counted_at / 2 < size < counted_at * 2:
                distinct = max(len(set(map(itemgetter(column), self.rows))), 1)
                self._distinct[column] = size, distinct
            estimate /= max(distinct, 1.5)
        return estimate


def _enter(rows: Iterable[Row], key: Callable[[Row], Value], index: Index) -> None:
    for row in rows:
        value = key(row)
        if value in index:
            index[value][row] = None
        else:
            index[value] = {row: None}


class Database:
    """The tables, with what compiled conditions need beside them: a meter and the supplied functions."""

    def __init__(self, meter: Meter, functions: Mapping[str, Callable[..., Value]] | None = None) -> None:
        self.tables: dict[str, Table] = {}
        self.meter = meter
        self.functions = functions or {}
        self.clock = count(1)

    def table(self, relation: str) -> Table:
        table = self.tables.get(relation)
        if table is None:
            table = self.tables[relation] = Table()
        return table

    def add(self, relation: str, rows: Iterable[Row]) -> list[Row]:
        """Assert rows, and return those that are new."""
        table = self.table(relation)
        distinct = rows if isinstance(rows, dict) else dict.fromkeys(rows)
        fresh = list(filterfalse(table.rows.__contains__, distinct))
        table.insert(fresh, self.clock)
        return fresh

    def add_facts(self, facts: Iterable[tuple[str, Row]]) -> None:
        for relation, row in facts:
            table = self.table(relation)
            if row not in table.rows:
                table.insert((row,), self.clock)
