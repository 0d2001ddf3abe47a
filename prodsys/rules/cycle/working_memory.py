"""Working memory: an engine's facts. It commits changes whole or not at all, and remembers where each came from.

A fact's `age` is its time tag: the clock's reading when it was asserted, so a newer fact has a higher one.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsys.database.changes import Change
from prodsys.database.tables import Database, Table
from prodsys.language.values import Fact, Row
from prodsys.matching.datalog.dred import DRed, swap

if TYPE_CHECKING:
    from prodsys.rules.cycle.compiled_rule import CompiledRule, Match
    from prodsys.rules.cycle.rule_set import RuleSet

HISTORY = 20_000  # facts that have gone, kept for explanations


class Cause:
    """A firing: its rule, its match, its number, and the clock as its effects saw the database."""

    rule: CompiledRule
    match: Match
    cycle: int
    time: int


class WorkingMemory:
    def __init__(self, rule_set: RuleSet, database: Database) -> None:
        self.database = database
        self.maintainer = DRed(rule_set.strata, database)
        self.causes: dict[int, Cause] = {}  # by the age of the fact
        self.history: deque[Change] = deque(maxlen=HISTORY)
        self.initial: Sequence[Fact] = ()
        self._derived_from = self.maintainer.readers
        self._has_strata = len(rule_set.strata) > 0
        self._remember = self.history.append
        # Of the changes that were last applied: when, how many are not derived, and whether any may be.
        self._time = self._gone_count = self._added_count = 0
        self._has_derived = False
        self._kept = 0  # how many of those that went are in the history
        self._restoring: dict[Table, list[tuple[Row, int]]] = {}  # what `undo` has still to put back
        self._content: dict[Table, dict[Row, int]] = {}  # and what `restore` has
        self._ranks: dict[Fact, int] = {}

    def copy_state_from(self, other: WorkingMemory) -> None:
        for name, table in other.database.tables.items():
            self.database.table(name).replace(table.rows.items())
        self.database.clock = other.database.clock
        self.initial = other.initial
        self.causes.update(other.causes)
        self.history.extend(other.history)
        self.maintainer.ranks.update(other.maintainer.ranks)

    def remember_content(self) -> None:
        """Get ready to `refill`. From here on, `restore` can cope with any part of that."""
        self._content = {table: table.rows.copy() for table in self.database.tables.values() if table.rows}
        self._time = self.database.clock + 1
        self._ranks = self.maintainer.ranks.copy() if self._has_strata else {}

    def refill(self, initial: Sequence[Fact]) -> None:
        """The initial facts take the ages from 1, in order. `forget` or `restore` must follow."""
        self.database.clear()
        self.database.add_facts(initial)
        if self._has_strata:
            self.maintainer.compute()

    def forget(self, initial: Sequence[Fact]) -> None:
        self.initial = initial
        self.causes.clear()
        self.history.clear()
        self._content = {}

    def restore(self) -> None:
        for table in self.database.tables.values():
            table.replace(self._content.get(table, {}).items())
        self.database.clock = self._time - 1
        self.maintainer.ranks.clear()
        self.maintainer.ranks.update(self._ranks)

    def begin(self, gone: list[Change], added: list[Change]) -> None:
        """Get ready to `apply` settled changes. From here on, `undo` can cope with any part of that."""
        if self._has_derived:
            self.maintainer.keep_ranks()
        self._has_derived = False
        self._time = self.database.clock + 1
        self._gone_count, self._added_count, self._kept = len(gone), len(added), 0

    def apply(self, gone: list[Change], added: list[Change]) -> None:
        """Make the changes, and append to the lists those of the derived relations. `keep` or `undo` must follow."""
        self.database.tick()
        derives = False
        for change in gone:
            change.table.remove(change.row)
            derives = derives or (self._has_strata and change.table.name in self._derived_from)
        for change in added:
            change.age = self.database.tick()
            change.table.add(change.row, change.age)
            derives = derives or (self._has_strata and change.table.name in self._derived_from)
        if derives:
            self._has_derived = True
            self.maintainer.update(gone, added)

    def keep(self, gone: list[Change], added: list[Change], cause: Cause | None) -> None:
        """It may be called again after an interruption."""
        while self._kept < self._gone_count:
            change = gone[self._kept]
            maker = self.causes.get(change.age)
            if maker is not None:  # not `pop`, whose result an interruption could lose
                change.maker = maker
                del self.causes[change.age]
            change.remover = cause
            change.time = self._time
            self._kept += 1
            self._remember(change)
        if cause is not None:
            for number in range(self._added_count):
                change = added[number]
                self.causes[change.age] = cause

    def undo(self, gone: list[Change], added: list[Change], is_torn: bool) -> None:
        """No suspended loop over the tables may go on after this. It may be called again after an interruption.

        A table `is_torn` if the work may have stopped between one of its indexes and the next.
        """
        time = self._time
        if not is_torn:
            swap(added, ())
        if self._has_derived:
            self.maintainer.undo_ranks()
        lost: dict[Table, dict[Row, int]] = {change.table: {} for change in added} if is_torn else {}
        for change in gone:
            lost.setdefault(change.table, {})[change.row] = change.age
        for table in self.database.tables.values():
            has_new_rows = table.rows and table.rows[next(reversed(table.rows))] > time
            if table not in self._restoring and (table in lost or has_new_rows):
                rows = table.rows | lost.get(table, {})
                self._restoring[table] = [(row, age) for row, age in rows.items() if age < time]
        for table, content in self._restoring.items():
            table.replace(content)
        self._restoring = {}
        self.database.clock = time - 1
