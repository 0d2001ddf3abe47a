"""An engine's facts: commits changes whole or not at all, and remembers where each fact came from."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from prodsys.database.changes import Change
from prodsys.database.tables import Database
from prodsys.language.values import Fact
from prodsys.matching.maintenance import Maintainer, swap

if TYPE_CHECKING:
    from prodsys.rules.rulebook import Rulebook

HISTORY = 20_000  # facts that have gone, kept for explanations


class Cause:
    """A firing: its rule, its match, its number, and the clock as its effects saw the database."""

    rule: Any
    match: tuple[Any, ...]
    cycle: int
    time: int


class Memory:
    def __init__(self, book: Rulebook, database: Database) -> None:
        self.database = database
        self.maintainer = Maintainer(book.strata, database)
        self.causes: dict[int, Cause] = {}  # by the age of the fact
        self.history: deque[Change] = deque(maxlen=HISTORY)
        self.initial: Sequence[Fact] = ()
        self._derived_from = self.maintainer.readers
        self._has_strata = len(book.strata) > 0
        self._remember = self.history.append
        # Of the changes that were last applied: when, how many are not derived, and whether any may be.
        self._time = self._gone_count = self._added_count = 0
        self._has_derived = False

    def become(self, other: Memory) -> None:
        for name, table in other.database.tables.items():
            self.database.table(name).replace(table.rows.items())
        self.database.clock = other.database.clock
        self.initial = other.initial
        self.causes.update(other.causes)
        self.history.extend(other.history)
        self.maintainer.ranks.update(other.maintainer.ranks)

    def reset(self, initial: Sequence[Fact]) -> None:
        """The initial facts take the ages from 1, in order."""
        self.initial = initial
        self.database.clear()
        self.causes.clear()
        self.history.clear()
        self.database.add_facts(initial)
        if self._has_strata:
            self.maintainer.compute()

    def apply(self, gone: list[Change], added: list[Change]) -> None:
        """Make net changes, and append to the lists those of the derived relations.

        Either `keep` or `undo` must follow, and `undo` if this raises.
        """
        self._time = self.database.tick()
        self._gone_count, self._added_count = len(gone), len(added)
        derives = self._has_derived = False
        for change in gone:
            change.age = change.table.remove(change.row)
            derives = derives or (self._has_strata and change.table.name in self._derived_from)
        for change in added:
            change.age = self.database.tick()
            change.table.add(change.row, change.age)
            derives = derives or (self._has_strata and change.table.name in self._derived_from)
        if derives:
            self._has_derived = True
            self.maintainer.update(gone, added)

    def keep(self, gone: list[Change], added: list[Change], cause: Cause | None) -> None:
        for number in range(self._gone_count):
            change = gone[number]
            change.maker = self.causes.pop(change.age, None)
            change.remover = cause
            change.time = self._time
            self._remember(change)
        if cause is not None:
            for number in range(self._added_count):
                change = added[number]
                self.causes[change.age] = cause

    def undo(self, gone: list[Change], added: list[Change]) -> None:
        """No suspended loop over the tables may go on after this."""
        time = self._time
        swap(added, gone)
        if self._has_derived:
            self.maintainer.undo_ranks()
        touched = {change.table for change in gone}
        for table in self.database.tables.values():
            if table in touched or (table.rows and table.rows[next(reversed(table.rows))] > time):
                table.replace([(row, age) for row, age in table.rows.items() if age < time])
        self.database.clock = time - 1
