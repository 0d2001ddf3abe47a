"""History: the database as it was, for an explanation. To go further back is cheap, and forward is not.

While nothing that is asked about has changed since the time in question, the present database serves. Otherwise a copy
is made, and the changes are undone in that, with the derived relations maintained as in a run. Beyond a
table's horizon, the copy has only the rows that are remembered.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from prodsys.database.changes import Delta
from prodsys.database.tables import Database, Table
from prodsys.errors import RunError
from prodsys.graphs import components
from prodsys.matching.datalog.dred import DRed
from prodsys.matching.queries import Matcher
from prodsys.rules.cycle.provenance.ledger import age_of

if TYPE_CHECKING:
    from prodsys.language.values import Row
    from prodsys.rules.cycle.interpreter import Interpreter

_MOST_REORDERED = 1_000  # sorting a larger table at each step back would take too long


class History:
    """Once it `is_closed`, it knows nothing more. `copies` counts those that it has made."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.strata = interpreter.rule_set.program.derived()
        self.is_closed, self.copies = False, 0
        self._memory, self._present, self._rule_set = interpreter.memory, interpreter.database, interpreter.rule_set
        self._present_matcher = interpreter.matcher
        self._inputs: dict[str, Collection[str]] = {table.name: () for table in self._present.numbered}
        self._inputs.update({name: stratum.reads for name, stratum in self.strata.items()})
        self._places: dict[int, int] | None = None  # of the departures, by age
        self._horizons: dict[str, int] = {}
        self._start()

    def _start(self) -> None:
        self.matcher, self.database, self._time = self._present_matcher, self._present, self._present.clock
        self._unseen = self._unrestored = self._memory.departures()  # how many of those are still to look at
        self._shrunk: set[Table] = set()  # since the time that was last asked for
        self._maintainer: DRed | None = None
        self._maintained: set[str] | None = None  # the relations that the copy keeps up, if not all
        # In the copy, a heap of the newest row of each table, and of each row put back: by negated age.
        self._arrivals: list[tuple[int, int, int, bool]] = []

    def row_of(self, name: str, values: Row, age: int) -> int:
        """The place of the fact of that age in the present table, where it may have gone; -1 if it is forgotten."""
        table = self._present.table(name)
        if table.age_of(values) == age:
            return table.number_of(values)
        if self._places is None:
            self._places = {self._memory.departure_age(at): at for at in range(self._memory.departures())}
        place = self._places.get(age, -1)
        return self._memory.departure_row(place) if place >= 0 and self._memory.departure_table(place) is table else -1

    def horizon(self, name: str) -> int:
        """From this time on, nothing is forgotten that a relation has, or is derived from."""
        if name not in self._horizons:
            for component in components(self._inputs, [name]):
                latest = 0
                for each in component:
                    latest = max(latest, self._memory.ledger.horizon(self._present.table(each)))
                    for read in self._inputs[each]:
                        latest = max(latest, self._horizons.get(read, 0))
                self._horizons.update(dict.fromkeys(component, latest))
        return self._horizons.get(name, 0)

    def go_back(self, time: int, relations: Collection[str]) -> bool:
        """Make these relations, in `database`, what they were when the clock stood at `time`, as far as the firing at
        that time read them. Returns False if too much is forgotten for that."""
        if self.is_closed:
            return False
        if time not in self._memory.ledger.whole and max(map(self.horizon, relations), default=0) > time:
            return False
        if time > self._time or not (self._maintained is None or self._maintained.issuperset(relations)):
            self._start()
        try:
            self._go_back(time, relations)
        except RunError:  # what is remembered may be a state that never was, so leave out all that is not asked for
            self._start()
            self._maintained = {name for component in components(self._inputs, relations) for name in component}
            try:
                self._go_back(time, relations)
            except RunError:
                self._start()
                return False
        return True

    def _go_back(self, time: int, relations: Iterable[str]) -> None:
        self._time = time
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
        strata = list(self._rule_set.strata)
        if self._maintained is not None:
            strata = [each for each in strata if each.stratum.relations[0] in self._maintained]
        self._maintainer = DRed(strata, self.matcher)
        self.copies += 1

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
            if age_of(table, row) <= time:
                table.cells.data[row * table.stride] = -age_of(table, row)
                table.relink(row)
                added.append(table, row, -1)
                heappush(self._arrivals, (-table.age(row), table.number, row, False))
                grown.add(table)
        if self._maintainer is not None:
            self._maintainer.update(gone, added)
        for table in grown:
            if table.size <= _MOST_REORDERED:  # of several facts that would serve, the oldest is then shown
                table.rebuild()
