"""A bound on how many atoms are true at once, which says whether a list of them is a shorter state than a bit set.

An atom is *traded* if each operator that adds it deletes as many traded preconditions as it adds traded atoms. The
number of true ones then never grows. All the others are taken to be true together.
"""

from __future__ import annotations

from prodsys.containers import IntVector, ints
from prodsys.grounding.task import Task


class TrueAtomBound:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._conditions, self._results = task.conditions, task.results
        self._is_free = ints(task.basic_count)
        self._free = IntVector()  # the atoms that are not traded
        self._needed_by = ints(task.atom_count, -1)
        self._givers = task.results.inverted(2 * task.atom_count)

    def at_most(self, limit: int) -> int:
        """The bound, or -1 if it exceeds the limit."""
        operator_count = self._task.operator_count
        for rule in range(self._task.axiom_start):
            # Two conditional effects may delete the same atom, so they trade nothing.
            if rule >= operator_count:
                self._free_adds(rule, True)
            else:
                self._balance(rule)
            if self._free.size > limit:
                return -1
        done = 0
        while done < self._free.size <= limit:
            deletion = 2 * self._free.data[done] + 1
            done += 1
            for place in range(self._givers.start[deletion], self._givers.start[deletion + 1]):
                self._balance(self._givers.items[place])
        bound = self._free.size
        for atom in self._task.initial:
            bound += not self._is_free[atom]
        return bound if bound <= limit else -1

    def _balance(self, rule: int) -> None:
        """Give up first on the atoms that nothing deletes, as no trade rests on them."""
        if self._gain(rule) > 0:
            self._free_adds(rule, False)
            if self._gain(rule) > 0:
                self._free_adds(rule, True)

    def _gain(self, rule: int) -> int:
        """The most by which the rule raises the number of true traded atoms."""
        for place in range(self._conditions.start[rule], self._conditions.start[rule + 1]):
            if not self._conditions.items[place] & 1:
                self._needed_by[self._conditions.items[place] >> 1] = rule
        gain = 0
        for place in range(self._results.start[rule], self._results.start[rule + 1]):
            atom = self._results.items[place] >> 1
            if self._is_free[atom]:
                continue
            if not self._results.items[place] & 1:
                gain += 1
            elif self._needed_by[atom] == rule:
                self._needed_by[atom] = -1
                gain -= 1
        return gain

    def _free_adds(self, rule: int, deleted_too: bool) -> None:
        for place in range(self._results.start[rule], self._results.start[rule + 1]):
            literal = self._results.items[place]
            is_chosen = not literal & 1 and (deleted_too or self._givers.length(literal + 1) == 0)
            if is_chosen and not self._is_free[literal >> 1]:
                self._is_free[literal >> 1] = True
                self._free.push(literal >> 1)
