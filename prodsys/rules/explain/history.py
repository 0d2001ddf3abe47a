"""History: the database as it was, rebuilt for an explanation. It only ever goes further back."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from prodsys.database.changes import Change
from prodsys.database.tables import Database
from prodsys.graphs import components
from prodsys.language.values import Row
from prodsys.matching.datalog.delta_rules import guard_name
from prodsys.matching.datalog.views import fixpoint_of
from prodsys.matching.queries import Matcher
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.working_memory import HISTORY

_MOST_REORDERED = 1_000  # sorting a larger table at each step back would take too long


class History:
    """Derived relations are computed afresh, so that each derived fact is newer than some derivation's premises."""

    def __init__(self, interpreter: Interpreter) -> None:
        program, present = interpreter.rule_set.program, interpreter.database
        history = interpreter.memory.history
        self.database = Database(present.meter, present.functions)
        self.matcher = Matcher(program, self.database)
        self.strata = program.derived()
        self.retired = {change.age: change for change in history}
        self.horizon = history[0].time if len(history) == HISTORY else 0
        self.older_than = float("inf")  # the age below which a recursive derivation may use a fact
        self._present = present
        self._inputs = {name: self.strata[name].reads if name in self.strata else () for name in program.relations}
        self._arrivals: dict[str, list[tuple[int, Row]]] = {}
        self._departures: dict[str, list[Change]] = {name: [] for name in program.relations}
        for change in history:
            self._departures[change.table.name].append(change)
        self._versions = dict.fromkeys(program.relations, 0)
        self._derived_from: dict[str, list[int]] = {}
        for name in self.strata:
            self.database.functions[guard_name(name)] = partial(self._is_older, name)

    def go_back(self, time: int, relations: Iterable[str]) -> None:
        """Make these relations what they were when the clock stood at `time`."""
        for component in components(self._inputs, relations):
            name = component[0]
            if name not in self.strata:
                self._rewind(name, time)
                continue
            stratum = self.strata[name]
            versions = [self._versions[read] for read in sorted(stratum.reads.difference(component))]
            if self._derived_from.get(stratum.relations[0]) != versions:
                self._derived_from[stratum.relations[0]] = versions
                for member in component:
                    self.database.table(member).clear()
                    self._versions[member] += 1
                fixpoint_of(self.matcher, stratum).saturate()

    def _rewind(self, name: str, time: int) -> None:
        table, departures = self.database.table(name), self._departures[name]
        if name not in self._arrivals:
            table.replace(self._present.table(name).rows.items())
            versions = [*((age, row) for row, age in table.rows.items()), *((c.age, c.row) for c in departures)]
            self._arrivals[name] = sorted(versions)
        arrivals = self._arrivals[name]
        before = len(arrivals) + len(departures)
        while arrivals and arrivals[-1][0] > time:
            age, row = arrivals.pop()
            if table.rows.get(row) == age:
                table.remove(row)
        size = len(table.rows)
        while departures and departures[-1].time > time:
            change = departures.pop()
            if change.age <= time:
                table.add(change.row, change.age)
        if size < len(table.rows) <= _MOST_REORDERED:  # of several facts that would serve, the oldest is then shown
            table.replace(table.rows.items())
        self._versions[name] += before != len(arrivals) + len(departures)

    def _is_older(self, name: str, row: Row) -> bool:
        return self.database.table(name).rows[row] < self.older_than
