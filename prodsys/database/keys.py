"""Keys: finds two rows of a table that agree in its relation's key. A kernel.

A key has an ordinary index, which links the rows of each key. So a commit may have two of them for a moment, and once
it is through, the links of a new row show whether it has a rival.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from prodsys.database import indexes
from prodsys.database.changes import Delta
from prodsys.database.indexes import Index
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.native import Memory

if TYPE_CHECKING:
    from prodsys.language.program import Relation

Clash = tuple[Table, int, int]  # the older row, and the newer


class Keys:
    def __init__(self, relations: Iterable[Relation], database: Database) -> None:
        self._database = database
        self._indexes: list[Index | None] = []  # by the table's number
        self._key = Words()
        for relation in relations:
            if len(relation.key) == len(relation.fields):  # it always holds, as a table is a set
                continue
            table = database.table(relation.name)
            table.fit(len(relation.fields))
            self._indexes += [None] * (table.number + 1 - len(self._indexes))
            self._indexes[table.number] = table.index(relation.key)

    def holder(self, table: Table, row: Memory) -> int:
        """The row that has the same key as one that is not in the table; -1 if there is none."""
        index = self._index(table.number)
        if index is None:
            return -1
        self._key.size = 0
        for place in range(index.columns.size):
            self._key.push(row[index.columns.data[place]])
        slot = index.find(self._key.data, 0)
        return index.oldest(slot) if slot >= 0 else -1

    def clash_among(self, added: Delta, start: int) -> Clash | None:
        """For the rows that a commit has put in, from a place on."""
        for place in range(start, added.size):
            index, row = self._index(added.table_number(place)), added.row(place)
            if index is not None and index.links[2 * row + indexes.OLDER] >= 0 and added.table(place).age(row) > 0:
                return added.table(place), index.links[2 * row + indexes.OLDER], row
        return None

    def clash(self) -> Clash | None:
        """Anywhere. To find that there is none takes one comparison for each table."""
        for number in range(len(self._indexes)):
            index, table = self._index(number), self._database.numbered[number]
            if index is not None and index.keys < table.size:
                row = table.oldest()
                while index.links[2 * row + indexes.OLDER] < 0:
                    row = table.newer(row)
                return table, index.links[2 * row + indexes.OLDER], row
        return None

    def _index(self, number: int) -> Index | None:
        return self._indexes[number] if number < len(self._indexes) else None


def keys_of(relations: Iterable[Relation], database: Database) -> Keys | None:
    """None if there is nothing to check."""
    keyed = [relation for relation in relations if relation.key]
    return Keys(keyed, database) if keyed else None
