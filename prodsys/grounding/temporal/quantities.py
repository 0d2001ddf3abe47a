"""The quantities of a ground task, which are its basic atoms and then its variables, and what each atom rests on."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.grounding.relevance import effects_by_operator
from prodsys.grounding.task import Task

if TYPE_CHECKING:
    from prodsys.grounding.numeric.arithmetic import Arithmetic


class Quantities:
    """`targets` has the quantity that each assignment changes, and `adds` whether it only adds to that."""

    def __init__(self, task: Task, arithmetic: Arithmetic | None, meter: BatchedMeter) -> None:
        self.basic_count, self._atom_count = task.basic_count, task.atom_count
        self.count = task.basic_count + (len(arithmetic.variables) if arithmetic else 0)
        self.conditions, self.results = task.conditions, task.results
        self.effects = effects_by_operator(task)
        self._meter = meter
        self.targets, self.adds = ints(task.atom_count, -1), ints(task.atom_count)
        self.is_comparison = ints(task.atom_count)
        parts: dict[int, list[int]] = {}  # atoms, and variables numbered after them
        for axiom in range(task.axiom_start, self.conditions.count):
            body = parts.setdefault(self.results.items[self.results.start[axiom]] >> 1, [])
            body += [literal >> 1 for literal in self.conditions.row(axiom)]
        if arithmetic:
            self._add_numbers(arithmetic, parts)
        rows = JaggedArrayBuilder()
        for atom in range(task.basic_count, task.atom_count):
            rows.add_row(parts.get(atom, ()))
        self._parts = rows.finish()
        self._seen, self._stamp = ints(task.atom_count + self.count), 0
        self._pending, self.found = IntVector(), IntVector()

    def _add_numbers(self, arithmetic: Arithmetic, parts: dict[int, list[int]]) -> None:
        terms = arithmetic.terms
        read = {literal >> 1: term for term, literal in arithmetic.comparisons.items()}
        for atom in read:
            self.is_comparison[atom] = True
        for (variable, term), literal in arithmetic.assignments.items():
            self.targets[literal >> 1], read[literal >> 1] = self.basic_count + variable, term
            self.adds[literal >> 1] = terms.adds_to(term, variable)
        for atom, term in read.items():
            own = self.targets[atom] - self.basic_count if self.adds[atom] else None
            parts[atom] = [~each if each < 0 else self._atom_count + each for each in terms.slopes(term) if each != own]

    def find_under(self, atom: int) -> None:
        """Fill `found` with the quantities that the atom is, or is computed from."""
        self.found.size = 0
        self._stamp += 1
        self._pending.push(atom)
        while self._pending.size > 0:
            part = self._pending.pop()
            if self._seen[part] == self._stamp:
                continue
            self._seen[part] = self._stamp
            if part >= self._atom_count:
                self.found.push(part - self._atom_count + self.basic_count)
            elif part >= self.basic_count:
                row = part - self.basic_count
                self._meter.spend(5 * self._parts.length(row))
                for place in range(self._parts.start[row], self._parts.start[row + 1]):
                    self._pending.push(self._parts.items[place])
            elif part > 0:
                self.found.push(part)

    def changed_by(self, literal: int) -> int:
        """The quantity that a result changes, or -1."""
        return self.targets[literal >> 1] if not 0 < literal >> 1 < self.basic_count else literal >> 1
