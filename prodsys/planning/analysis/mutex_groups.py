"""Mutex groups, of whose atoms at most one holds, read as finite-domain variables (Helmert, 2009).

A group grows from an atom along the operators that trade one atom for another; groups may overlap. The values are
its atoms in order, then "none of them" if that can happen. Operators that do the same to a variable share a label.
"""

from __future__ import annotations

from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.grounding.task import Task
from prodsys.planning.analysis.h2_mutexes import H2Mutexes


class FiniteDomainVariable:
    """`moves[label]` lists pairs of values, before and after. Label 0 leaves every value as it is."""

    def __init__(self, atoms: list[int], task: Task) -> None:
        self.atoms = atoms
        self.size = len(atoms) + 1
        self.operator_count = task.operator_count
        self.mentions = IntVector()  # pairs of an operator and its label
        self.changers = IntVector()
        self.start = len(atoms)
        self.is_goal: list[bool] = []
        self.causes: list[int] = []  # the variables that its changers mention
        self.moves = JaggedArrayBuilder().finish()


class MutexGroups:
    def __init__(self, task: Task, mutexes: H2Mutexes, meter: BatchedMeter) -> None:
        self._task = task
        self._mutexes = mutexes
        self._meter = meter
        self._conditions, self._results = task.conditions, task.results
        self._users = self._conditions.inverted(2 * task.atom_count)
        self._givers = self._results.inverted(2 * task.atom_count)
        self._value = ints(task.atom_count, -1)  # in the group at hand
        self.all: list[FiniteDomainVariable] = []
        self.homes: list[list[int]] = [[] for _ in range(task.atom_count)]  # the variables that each atom is in
        for atom in [literal >> 1 for literal in task.goal] + list(range(task.atom_count)):
            if not self.homes[atom] and mutexes.together(2 * atom, 2 * atom):
                self._add(FiniteDomainVariable(self._group(atom), task))
        for variable in self.all:
            self._find_causes(variable)

    def _add(self, variable: FiniteDomainVariable) -> None:
        self._label(variable)
        for atom in variable.atoms:
            self.homes[atom].append(len(self.all))
            self._value[atom] = -1
        self.all.append(variable)

    def _group(self, seed: int) -> list[int]:
        atoms, tried = [seed], ints(len(self._value))
        tried[seed] = True
        self._value[seed] = 0
        for atom in atoms:
            for negated in range(2):
                given = 2 * atom + negated
                self._meter.spend(10 * self._givers.length(given))
                for entry in range(self._givers.start[given], self._givers.start[given + 1]):
                    operator = self._givers.items[entry]
                    for place in range(self._results.start[operator], self._results.start[operator + 1]):
                        other = self._results.items[place] >> 1
                        if self._results.items[place] & 1 != negated and not tried[other]:
                            tried[other] = True
                            if self._excludes(other, atoms):
                                self._value[other] = len(atoms)
                                atoms.append(other)
        return atoms

    def _excludes(self, atom: int, atoms: list[int]) -> bool:
        for other in atoms:
            if self._mutexes.together(2 * atom, 2 * other):
                return False
        return self._mutexes.together(2 * atom, 2 * atom)

    def _label(self, variable: FiniteDomainVariable) -> None:
        none = len(variable.atoms)
        for atom in self._task.initial:
            if self._value[atom] >= 0:
                variable.start = self._value[atom]
        operators: dict[int, None] = {}
        for atom in variable.atoms:
            for literal in range(2 * atom, 2 * atom + 2):
                operators.update(dict.fromkeys(self._users.row(literal) + self._givers.row(literal)))
        has_none = variable.start == none
        for operator in operators:
            has_none |= self._outcome(operator, -1, none) < 0 and self._deletes_some(operator)
        variable.size = none + has_none
        stay = tuple([value // 2 for value in range(2 * variable.size)])
        labels = {stay: 0}
        for operator in operators:
            pairs = self._moves(operator, variable)
            variable.mentions.push(operator)
            variable.mentions.push(labels.setdefault(pairs, len(labels)))
            if pairs[::2] != pairs[1::2]:
                variable.changers.push(operator)
            self._meter.spend(300 + 5 * variable.size)
        moves = JaggedArrayBuilder()
        for pairs in labels:
            moves.add_row(pairs)
        variable.moves = moves.finish()
        goal = self._task.goal
        variable.is_goal = [all(self._mutexes.together(2 * a, wanted) for wanted in goal) for a in variable.atoms]
        if has_none:
            variable.is_goal.append(not set(goal).intersection([2 * a for a in variable.atoms]))

    def _moves(self, operator: int, variable: FiniteDomainVariable) -> tuple[int, ...]:
        none = len(variable.atoms)
        for place in range(self._conditions.start[operator], self._conditions.start[operator + 1]):
            literal = self._conditions.items[place]
            if not literal & 1 and self._value[literal >> 1] >= 0:
                return self._value[literal >> 1], self._outcome(operator, self._value[literal >> 1], none)
        pairs = []
        for value in range(variable.size):
            if value == none or self._mutexes.allows(self._conditions, operator, 2 * variable.atoms[value]):
                pairs += [value, self._outcome(operator, value, none)]
        return tuple(pairs)

    def _outcome(self, operator: int, value: int, none: int) -> int:
        outcome = value
        for place in range(self._results.start[operator], self._results.start[operator + 1]):
            member = self._value[self._results.items[place] >> 1]
            if member >= 0 and not self._results.items[place] & 1:
                return member
            if member >= 0 and member == value:
                outcome = none
        return outcome

    def _deletes_some(self, operator: int) -> bool:
        place, end = self._results.start[operator], self._results.start[operator + 1]
        while place < end and self._value[self._results.items[place] >> 1] < 0:
            place += 1
        return place < end

    def _find_causes(self, variable: FiniteDomainVariable) -> None:
        causes, seen = set(), ints(len(self._value))
        for entry in range(variable.changers.size):
            operator = variable.changers.data[entry]
            for lists in (self._conditions, self._results):
                for place in range(lists.start[operator], lists.start[operator + 1]):
                    if not seen[lists.items[place] >> 1]:
                        seen[lists.items[place] >> 1] = True
                        causes.update(self.homes[lists.items[place] >> 1])
        variable.causes = sorted(causes)
