"""Working memory: an engine's facts. It commits changes whole or not at all, and remembers where each came from.

A fact's `age` is its time tag: the clock's reading when it was asserted, so a newer fact has a higher one.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys.database.changes import Changes, Delta
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.language.values import Fact, Row
from prodsys.matching.datalog.dred import DRed
from prodsys.rules.cycle.matches import Match

if TYPE_CHECKING:
    from prodsys.matching.context import Context
    from prodsys.matching.datalog.delta_rules import StratumRules

HISTORY = 20_000  # facts that have gone, kept for explanations
_HISTORY = HISTORY  # a C integer once compiled, which other modules cannot see
_ENTRY = 4  # words: a table's number, a row, when it went, and whether it was modified


class Departure(NamedTuple):
    """A fact that has gone, with the firings that made it and removed it."""

    relation: str
    row: Row
    age: int
    time: int
    was_modified: bool
    maker: Match | None
    remover: Match | None


class WorkingMemory:
    """`gone` and `added` are the last commit's. A row that is in the history is not released until it leaves that."""

    def __init__(self, strata: Sequence[StratumRules], context: Context) -> None:
        self.database = database = context.database
        self.initial: Sequence[Fact] = ()
        self.gone, self.added = Delta(database), Delta(database)
        self._maintainer = DRed(strata, context)
        self._derived_from = self._maintainer.readers
        self._has_strata = len(strata) > 0
        self._history = Words()  # a ring, whose oldest entry is `_oldest`
        self._removers: list[Match | None] = []
        self._oldest = 0
        # Of the changes that were last applied: when, how many are not derived, and how many that went are kept.
        self._time = self._gone_count = self._added_count = self._kept = 0
        self._saved: dict[Table, Any] = {}

    def copy_state_from(self, other: WorkingMemory) -> None:
        """Its database is a copy of the other's."""
        self.initial = other.initial
        for theirs in other.database.numbered:
            self.database.table(theirs.name).makers = theirs.makers[:]
        self._history, self._removers, self._oldest = other._history.copy(), other._removers[:], other._oldest

    def maker(self, table: Table, row: int) -> Match | None:
        """The firing that asserted a row."""
        maker: Match | None = table.makers[row] if 0 <= row < len(table.makers) else None
        return maker

    def departures(self) -> int:
        return len(self._removers)

    def departure(self, place: int) -> Departure:
        """They are numbered from the one that went first."""
        table, row, at = self.departure_table(place), self.departure_row(place), self._entry(place)
        time, was_modified = self._history.data[at + 2], self._history.data[at + 3] != 0
        maker, remover = self.maker(table, row), self._removers[at // _ENTRY]
        return Departure(table.name, table.values(row), -table.age(row), time, was_modified, maker, remover)

    def departure_table(self, place: int) -> Table:
        return self.database.numbered[self._history.data[self._entry(place)]]

    def departure_row(self, place: int) -> int:
        return self._history.data[self._entry(place) + 1]

    def departure_time(self, place: int) -> int:
        return self._history.data[self._entry(place) + 2]

    def departures_by_age(self) -> dict[int, int]:
        return {-self.departure_table(at).age(self.departure_row(at)): at for at in range(len(self._removers))}

    def _entry(self, place: int) -> int:
        return (self._oldest + place) % len(self._removers) * _ENTRY

    def remember_content(self) -> None:
        """Get ready to `refill`. From here on, `restore` can cope with any part of that."""
        saved = {}
        for table in self.database.numbered:
            if table.cells.size:
                saved[table] = table.save()
        self._saved, self._time = saved, self.database.clock + 1

    def refill(self, initial: Sequence[Fact]) -> None:
        """The initial facts take the ages from 1, in order. `forget` or `restore` must follow."""
        self.database.clear()
        self.database.add_facts(initial)
        if self._has_strata:
            self._maintainer.compute()

    def forget(self, initial: Sequence[Fact]) -> None:
        for table in self._saved:
            table.makers = []
        self.initial, self._removers, self._saved = initial, [], {}
        self._history.size = self._oldest = 0

    def restore(self) -> None:
        for table in self.database.numbered:
            table.restore(self._saved.get(table) or (Words(), Words(), Words(), 0))
        self.database.clock = self._time - 1
        self._maintainer.forget()

    def begin(self) -> None:
        """Get ready to `apply` or `insert`, and then `derive`. From here on, `undo` can cope with any part of that."""
        self._maintainer.keep_ranks()
        self.database.era.data[0] += 1
        self.gone.size = self.added.size = self._kept = 0
        self._time = self.database.clock + 1

    def apply(self, changes: Changes) -> None:
        """They are settled."""
        self.database.tick()
        change = changes.head
        for _ in range(changes.count):
            if change.row >= 0:
                change.place = self.gone.size
                self.gone.append(change.table, change.row, -1)
                change.table.unlink(change.row)
            change = changes.after(change)
        change = changes.head
        for _ in range(changes.count):
            if change.comes:
                row = change.table.insert(changes.cells.data, change.start, self.database.tick())
                # A fact lives on through a `modify` only if its old row goes, and its new one was not there.
                if change.source is not None and change.source.row >= 0:
                    self.gone.set_partner(change.source.place, row)
                self.added.append(change.table, row, -1 if change.source is None else change.source.row)
            change = changes.after(change)

    def insert(self, table: Table, rows: Words, count: int) -> None:
        """Some may be there already."""
        self.database.tick()
        for place in range(count):
            row = table.insert(rows.data, place * table.width, self.database.clock + 1)
            if row >= 0:
                self.database.clock += 1
                self.added.append(table, row, -1)

    def derive(self) -> int:
        """Append the changes of the derived relations, and count the others that came. `keep` or `undo` follows."""
        self._gone_count, self._added_count = self.gone.size, self.added.size
        if self._has_strata and (self._is_read(self.gone) or self._is_read(self.added)):
            self._maintainer.update(self.gone, self.added)
        return self._added_count

    def keep(self, cause: Match | None) -> None:
        """It may be called again after an interruption, which can at worst lose a row's place."""
        while self._kept < self.gone.size:
            place = self._kept
            self._kept += 1
            if place < self._gone_count:
                self._retire(self.gone.table(place), self.gone.row(place), self.gone.partner(place) >= 0, cause)
            else:
                self.gone.table(place).release(self.gone.row(place))
        for place in range(0 if cause is None else self._added_count):
            self._set_maker(self.added.table(place), self.added.row(place), cause)

    def undo(self) -> None:
        """No suspended loop over the tables may go on after this. It may be called again after an interruption."""
        for place in range(self.gone.size):
            table, row = self.gone.table(place), self.gone.row(place)
            table.cells.data[row * table.stride] = abs(table.age(row))
        self._maintainer.undo()
        for table in self.database.numbered:
            if table.changed_in == self.database.era.data[0]:
                table.roll_back(self._time - 1)
        self.database.clock = self._time - 1

    def mark(self) -> None:
        for causes in [*[table.makers for table in self.database.numbered], self._removers]:
            for cause in causes:
                if cause is not None:
                    self.database.symbols.mark(cause.data, cause.size)

    def _is_read(self, delta: Delta) -> bool:
        for place in range(delta.size):
            if delta.table(place).name in self._derived_from:
                return True
        return False

    def _retire(self, table: Table, row: int, was_modified: bool, remover: Match | None) -> None:
        place, history, leaving = self._oldest, self._history, -1
        if len(self._removers) < _HISTORY:
            place = len(self._removers)
            history.pad(_ENTRY * (place + 1))
        else:
            leaving, left = history.data[_ENTRY * place], history.data[_ENTRY * place + 1]
        at = _ENTRY * place
        history.data[at], history.data[at + 1] = table.number, row
        history.data[at + 2], history.data[at + 3] = self._time, was_modified
        if leaving < 0:
            self._removers.append(remover)
            return
        self._removers[place], self._oldest = remover, place + 1 if place + 1 < _HISTORY else 0
        table = self.database.numbered[leaving]
        self._set_maker(table, left, None)
        table.release(left)

    def _set_maker(self, table: Table, row: int, cause: Match | None) -> None:
        while cause is not None and len(table.makers) <= row:
            table.makers.append(None)
        if row < len(table.makers):
            table.makers[row] = cause
