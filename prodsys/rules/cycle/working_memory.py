"""Working memory: an engine's facts. It commits changes whole or not at all, and remembers where each came from.

A fact's `age` is its time tag: the clock's reading when it was asserted, so a newer fact has a higher one.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from prodsys.database.changes import Changes, Delta
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.language.values import Fact
from prodsys.matching.datalog.dred import DRed
from prodsys.rules.cycle.matches import Match
from prodsys.rules.cycle.provenance.ledger import Departure, Ledger, age_of, maker_of
from prodsys.rules.cycle.provenance.retention import Retention, first_due
from prodsys.rules.cycle.provenance.revisions import NO_REVISIONS

if TYPE_CHECKING:
    from prodsys.matching.context import Context
    from prodsys.matching.datalog.delta_rules import StratumRules
    from prodsys.matching.datalog.evaluators import EvaluatedStratum

    Reassertions = tuple[Table, int, list[Match], int]  # a row, the firings that are kept, and the number of the rest


class WorkingMemory:
    """`gone` and `added` are the last commit's. `given_later` has the ages of the facts that a newer program gave."""

    def __init__(self, strata: Sequence[StratumRules | EvaluatedStratum], context: Context) -> None:
        self.database = database = context.database
        self.initial: Sequence[Fact] = ()
        self.gone, self.added = Delta(database), Delta(database)
        self._maintainer = DRed(strata, context)
        self._derived_from = self._maintainer.readers
        self._has_strata = len(strata) > 0
        self.given_later: frozenset[int] = frozenset()
        self.revisions = NO_REVISIONS
        self.ledger, self._retention = Ledger(database), Retention(context)
        self._again = Delta(database)  # the rows that the last commit asserted, and that were there
        # Of the changes that were last applied: when, how many are not derived, and how many that went are kept.
        self._time = self._gone_count = self._added_count = self._kept = 0
        self._saved: dict[Table, Any] = {}

    def copy_state_from(self, other: WorkingMemory) -> None:
        """Its database is a copy of the other's."""
        self.initial, self.given_later, self.revisions = other.initial, other.given_later, other.revisions
        for theirs in other.database.numbered:
            self.database.table(theirs.name).makers = theirs.makers[:]
        self.ledger, self._retention.due = other.ledger.copy_for(self.database), other._retention.due

    def maker(self, table: Table, row: int) -> Match | None:
        """The firing that asserted a row."""
        return maker_of(table, row)

    def departures(self) -> int:
        return self.ledger.departures()

    def departure(self, place: int) -> Departure:
        """They are numbered from the one that went first."""
        return self.ledger.departure(place)

    def departure_table(self, place: int) -> Table:
        return self.ledger.table(place)

    def departure_row(self, place: int) -> int:
        return self.ledger.row(place)

    def departure_time(self, place: int) -> int:
        return self.ledger.time(place)

    def departure_age(self, place: int) -> int:
        return age_of(self.ledger.table(place), self.ledger.row(place))

    def reassertions(self) -> list[Reassertions]:
        ledger, found = self.ledger, {}
        for table, row in ledger.reasserted():
            found[age_of(table, row)] = table, row, list(ledger.reassertions(table, row)), ledger.uncounted(table, row)
        # An interrupted collection may have left some of a row that is forgotten.
        gone = {self.departure_age(place) for place in range(self.departures() if found else 0)}
        return [found[age] for age in sorted(found) if age in gone or found[age][0].age(found[age][1]) > 0]

    def notes(self) -> dict[str, Any]:
        """What else `adopt` needs, as plain data. `generations` has an age and its generation in turn."""
        ledger, tables = self.ledger, self.database.numbered
        pairs = sorted([(age_of(tables[at], row), number) for at, row, number in ledger.generations.entries()])
        return {
            "horizons": dict(
                sorted([(table.name, ledger.horizon(table)) for table in tables if ledger.horizon(table)])
            ),
            "whole": sorted(ledger.whole),
            "generations": [number for pair in pairs for number in pair],
            "due": self._retention.due,
        }

    def adopt(
        self,
        initial: Sequence[Fact],
        given_later: frozenset[int],
        gone: Iterable[tuple[Table, int, int, bool, Match | None]],
        reassertions: Iterable[Reassertions],
        notes: Any,
    ) -> None:
        """Take on a saved past. Its rows are in the tables, with their makers; those that have gone are unlinked.

        Each of `gone`, oldest first, has its time, whether it was modified, and its remover. Notes that are not of the
        form that `notes` gives are a ValueError.
        """
        horizons, whole, generations, due = _checked(notes)
        ledger = Ledger(self.database)
        for table, row, time, was_modified, remover in gone:
            ledger.retire(table, row, time, was_modified, remover)
        for table, row, firings, uncounted in reassertions:
            if not 0 <= uncounted < 1 << 40:
                raise ValueError(f"{uncounted!r} is no count")
            ledger.adopt_reassertions(table, row, tuple(firings), uncounted)
        ledger.whole = set(whole)
        ledger.horizons.pad(len(self.database.numbered))
        for table in self.database.numbered:
            ledger.horizons.data[table.number] = horizons.get(table.name, 0)
            for row in range(len(table.makers) if generations else 0):
                if table.makers[row] is not None:
                    ledger.generations.put(table.number, row, generations.get(age_of(table, row), 0))
        self.initial, self.given_later, self.ledger, self._retention.due = initial, given_later, ledger, due

    def tidy(self) -> None:
        """Forget, now and then, what no explanation needs. No firing may be under way."""
        if self.ledger.departures() >= self._retention.due:
            self._retention.collect(self.ledger)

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
        self.ledger, self._retention.due = Ledger(self.database), first_due()
        self.initial, self.given_later, self.revisions, self._saved = initial, frozenset(), NO_REVISIONS, {}

    def restore(self) -> None:
        for table in self.database.numbered:
            table.restore(self._saved.get(table) or (Words(), Words(), Words(), 0))
        self.database.clock = self._time - 1
        self._maintainer.forget()

    def begin(self) -> None:
        """Get ready to `apply` or `insert`, and then `derive`. From here on, `undo` can cope with any part of that."""
        self._maintainer.keep_ranks()
        self.database.era.data[0] += 1
        self.gone.size = self.added.size = self._again.size = self._kept = 0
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
            elif change.asserted and not change.comes:
                row = change.table.find(changes.cells.data, change.start)
                if row >= 0:
                    self._again.append(change.table, row, -1)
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
                was_modified = self.gone.partner(place) >= 0
                self.ledger.retire(self.gone.table(place), self.gone.row(place), self._time, was_modified, cause)
            else:
                self.gone.table(place).release(self.gone.row(place))
        if cause is not None:
            self.ledger.credit(cause, self.gone, self._gone_count, self.added, self._added_count)
            while self._again.size:
                self._again.size -= 1
                self.ledger.reassert(self._again.table(self._again.size), self._again.row(self._again.size), cause)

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
        self.ledger.mark_symbols()
        self._maintainer.mark()

    def _is_read(self, delta: Delta) -> bool:
        for place in range(delta.size):
            if delta.table(place).name in self._derived_from:
                return True
        return False


def _checked(notes: Any) -> tuple[dict[str, int], list[int], dict[int, int], int]:
    try:
        horizons, whole, generations, due = dict(notes["horizons"]), notes["whole"], notes["generations"], notes["due"]
        for number in [*horizons.values(), *whole, *generations, due]:
            if type(number) is not int or not 0 <= number < 1 << 53:
                raise ValueError(f"{number!r} is no time or count")
        return horizons, whole, dict(zip(generations[::2], generations[1::2], strict=True)), due
    except (KeyError, TypeError) as error:
        raise ValueError(f"the notes on the past are malformed: {error}") from None
