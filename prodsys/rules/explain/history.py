"""History: the database as it was, for an explanation. It only ever goes further back.

While nothing that is asked about has changed since the time in question, the present database serves. Otherwise a copy
is made, and the changes are undone in that, with the derived relations maintained as in a run.
"""

from __future__ import annotations

from collections.abc import Iterable
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from prodsys.database.changes import Delta
from prodsys.database.tables import Database, Table
from prodsys.graphs import components
from prodsys.matching.datalog.dred import DRed
from prodsys.matching.queries import Matcher
from prodsys.rules.cycle.working_memory import HISTORY

if TYPE_CHECKING:
    from prodsys.rules.cycle.interpreter import Interpreter
    from prodsys.rules.cycle.working_memory import Departure

_MOST_REORDERED = 1_000  # sorting a larger table at each step back would take too long


class History:
    def __init__(self, interpreter: Interpreter) -> None:
        self.matcher, self.database = interpreter.matcher, interpreter.database
        self.strata = interpreter.rule_set.program.derived()
        self._memory, self._present, self._rule_set = interpreter.memory, interpreter.database, interpreter.rule_set
        self.horizon = self._memory.departure(0).time if self._memory.departures() == HISTORY else 0
        relations = interpreter.rule_set.program.relations
        self._inputs = {name: self.strata[name].reads if name in self.strata else () for name in relations}
        self._retired: dict[int, int] | None = None
        self._unseen = self._unrestored = self._memory.departures()  # how many of those are still to look at
        self._shrunk: set[Table] = set()  # since the time that was last asked for
        self._maintainer: DRed | None = None
        # In the copy, a heap of the newest row of each table, and of each row put back: by negated age.
        self._arrivals: list[tuple[int, int, int, bool]] = []

    def retired(self, age: int) -> Departure | None:
        """The fact of that age, if it has gone and is remembered."""
        if self._retired is None:
            self._retired = self._memory.departures_by_age()
        return self._memory.departure(self._retired[age]) if age in self._retired else None

    def go_back(self, time: int, relations: Iterable[str]) -> None:
        """Make these relations, in `database`, what they were when the clock stood at `time`."""
        while self._unseen and self._memory.departure_time(self._unseen - 1) > time:
            self._unseen -= 1
            self._shrunk.add(self._memory.departure_table(self._unseen))
        if self._maintainer is None:
            if not self._has_changed(relations, time):
                return
            self._copy()
        self._rewind(time)

    def _has_changed(self, relations: Iterable[str], time: int) -> bool:
        for component in components(self._inputs, relations):
            table = self._present.table(component[0])
            if table.name not in self.strata:
                if table in self._shrunk or (table.size and table.age(table.newest()) > time):
                    return True
        return False

    def _copy(self) -> None:
        """It shares the tables that have never changed."""
        changing = {self._memory.departure_table(place).name for place in range(self._memory.departures())}
        for table in self._present.numbered:
            if table.name not in self.strata and table.size and table.age(table.newest()) > len(self._memory.initial):
                changing.add(table.name)
                heappush(self._arrivals, (-table.age(table.newest()), table.number, table.newest(), True))
        for stratum in self._rule_set.program.strata:
            if not changing.isdisjoint(stratum.reads):
                changing.update(stratum.relations)
        self.database = Database(self._present.meter, self._present.functions)
        self.database.borrow_from(self._present, changing)
        self.matcher = Matcher(self._rule_set.program, self.database)
        self._maintainer = DRed(self._rule_set.strata, self.matcher)

    def _rewind(self, time: int) -> None:
        gone, added = Delta(self.database), Delta(self.database)
        self.database.tick()
        while self._arrivals and -self._arrivals[0][0] > time:
            _, number, row, is_present = heappop(self._arrivals)
            table, present = self.database.numbered[number], self._present.numbered[number]
            gone.append(table, row, -1)
            table.unlink(row)
            if is_present and present.older(row) >= 0:
                heappush(self._arrivals, (-present.age(present.older(row)), number, present.older(row), True))
        grown = set()
        while self._unrestored > self._unseen:
            self._unrestored -= 1
            table = self.database.numbered[self._memory.departure_table(self._unrestored).number]
            row = self._memory.departure_row(self._unrestored)
            if -table.age(row) <= time:
                table.relink(row)
                added.append(table, row, -1)
                heappush(self._arrivals, (-table.age(row), table.number, row, False))
                grown.add(table)
        if self._maintainer is not None:
            self._maintainer.update(gone, added)
        for table in grown:
            if table.size <= _MOST_REORDERED:  # of several facts that would serve, the oldest is then shown
                table.rebuild()
