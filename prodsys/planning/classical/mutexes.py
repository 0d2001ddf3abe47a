"""Mutexes for the classical methods: pairs of literals that hold together in no reachable state.

h² takes neither derived atoms nor conditional effects, so it gets the task without the atoms that those decide.
That task reaches all that the whole one does, so its mutexes are true of the whole.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from functools import cache

from prodsys.containers import BatchedMeter, JaggedArray, JaggedArrayBuilder
from prodsys.grounding.task import Task
from prodsys.planning.analysis.h2_mutexes import H2Mutexes

# A larger task gets none: the table has a bit for each pair of literals, and each operator goes through its rows.
MOST_ATOMS = 2_000
_MOST_ATOMS_TIMES_OPERATORS = 5_000_000


class Mutexes:
    """`usable` has the operators whose preconditions may hold together."""

    def __init__(self, task: Task, meter: BatchedMeter) -> None:
        self._meter = meter
        self._known: set[int] = set()
        self.usable: range | set[int] = range(task.operator_count)
        self.of = cache(self._of)
        if task.basic_count > MOST_ATOMS or task.basic_count * task.operator_count > _MOST_ATOMS_TIMES_OPERATORS:
            return
        effects = range(task.operator_count, task.axiom_start)
        conditional = {literal >> 1 for effect in effects for literal in task.results.row(effect)}
        self._known = {literal for literal in range(2 * task.basic_count) if literal >> 1 not in conditional}
        projected = task._replace(
            atom_count=task.basic_count,
            goal=array("i"),  # or it would also rule out what can be reached, but leads to no goal
            conditions=self._projected(map(task.conditions.row, self.usable)),
            results=self._projected(map(task.results.row, self.usable)),
        )
        self._table = H2Mutexes(projected, meter)
        self._table.find()
        self.usable = set(self._table.reduced()[1])

    def _of(self, literal: int) -> frozenset[int]:
        """The literals that never hold along with this one."""
        if literal not in self._known:
            return frozenset()
        self._meter.spend(10 * len(self._known))
        return frozenset(other for other in self._known if not self._table.together(literal, other))

    def _projected(self, rows: Iterable[Iterable[int]]) -> JaggedArray:
        builder = JaggedArrayBuilder()
        for row in rows:
            builder.add_row(array("i", filter(self._known.__contains__, row)))
        return builder.finish()
