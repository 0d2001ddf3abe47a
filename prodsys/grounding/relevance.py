"""Reachability and relevance analysis: shrinks a ground task to what can happen and can matter to the goal.

Forwards, a literal is reachable if it could become true were nothing ever undone; one whose negation is
not reachable is a constant. Backwards, a literal is needed if the goal, or a rule that gives a needed
literal, asks for it. Leaving the rest out keeps every cheapest plan's cost.
"""

from __future__ import annotations

from array import array
from collections.abc import Iterable

from prodsys.containers import BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder, ints
from prodsys.grounding.task import Task


def effects_by_operator(task: Task) -> JaggedArray:
    """For each operator, the rules that are its conditional effects."""
    owners = JaggedArrayBuilder()
    owner, first, last = task.owner, task.operator_count, task.axiom_start
    for rule in range(last):
        if rule >= first:
            owners.push(owner[rule])
        owners.end_row()
    return owners.finish().inverted(first)


class Pruner:
    def __init__(self, task: Task, meter: BatchedMeter) -> None:
        self._task = task
        self._needs = task.needs
        self._meter = meter
        self._conditions = task.conditions
        self._results = task.results
        self._owner = task.owner
        self._operator_count = task.operator_count
        self._axiom_start = task.axiom_start
        self._effects = effects_by_operator(task)
        self._missing = ints(task.conditions.count)  # 0 for a rule that can apply
        self._kept = ints(task.conditions.count)
        self._needed = ints(2 * task.atom_count)
        self.renamed = ints(2 * task.atom_count, -1)
        self._marks = ints(2 * task.atom_count, -1)
        self._pending = IntVector()
        self.reachable = ints(2 * task.atom_count)
        self.dropped_irrelevant = False
        self._explore()

    def pruned(self, keep_irrelevant: bool) -> Task:
        """The smaller task. It fills `renamed` with each literal's new number, or -1."""
        task = self._task
        for literal in task.goal:  # a goal that is never met is no constant to leave out
            self._needed[literal] = not self.reachable[literal]
        for literal in range(2 * task.atom_count) if keep_irrelevant else task.goal:
            self._need(literal)
        if self._needs:
            for literal in self._needs.needed:
                self._need(literal)
            for literal in self._needs.carried:
                self._needed[literal ^ 1] = self._varies(literal)
        self._propagate_needs()
        self._atom_count = 0
        for atom in range(task.basic_count):
            self._number(atom)
            self.dropped_irrelevant |= self._varies(2 * atom) and not self._matters(2 * atom)
        for atom in task.numbers.comparisons() if task.numbers else ():  # a state has a bit for each
            self._number(atom)
        basic_count = self._atom_count
        for atom in range(task.basic_count, task.atom_count):
            self._number(atom)
        atom_count = self._atom_count
        conditions, results, owners = JaggedArrayBuilder(), JaggedArrayBuilder(), IntVector()
        origins = self._write_operators(conditions, results, owners, keep_irrelevant)
        self._write_effects(origins, conditions, results, owners)
        axiom_start = owners.size
        self._write_axioms(conditions, results, owners)
        return Task(
            atom_count=atom_count,
            basic_count=basic_count,
            initial=array("i", [literal // 2 for literal in self._rename([2 * atom for atom in task.initial])]),
            goal=array("i", dict.fromkeys(self._rename(task.goal))),
            conditions=conditions.finish(),
            results=results.finish(),
            owner=owners.to_array(),
            operator_count=origins.size,
            axiom_start=axiom_start,
            costs=array("d", map(task.costs.__getitem__, origins.to_array())),
            steps=array("i", map(task.steps.__getitem__, origins.to_array())),
            numbers=task.numbers and task.numbers.renumbered(self.renamed, self.reachable, atom_count),
        )

    def _number(self, atom: int) -> None:
        if self._matters(2 * atom) and self.renamed[2 * atom] < 0:
            self.renamed[2 * atom] = 2 * self._atom_count
            self.renamed[2 * atom + 1] = 2 * self._atom_count + 1
            self._atom_count += 1

    def _rename(self, literals: Iterable[int]) -> list[int]:
        renamed = []
        for literal in literals:
            if self._matters(literal):
                renamed.append(self.renamed[literal])
        return renamed

    def _explore(self) -> None:
        readers = self._conditions.inverted(len(self.reachable))
        for atom in self._task.initial:
            self._reach(2 * atom)
        for literal in range(0, len(self.reachable), 2):
            if not self.reachable[literal]:
                self._reach(literal + 1)
        for literal in self._needs.reachable if self._needs else ():
            self._reach(literal)
        for rule in range(self._conditions.count):
            is_effect = self._operator_count <= rule < self._axiom_start
            self._missing[rule] = self._conditions.length(rule) + is_effect + 1
        for rule in range(self._conditions.count):
            self._count_down(rule)
        while self._pending.size > 0:
            literal = self._pending.pop()
            self._meter.spend(readers.length(literal))
            for place in range(readers.start[literal], readers.start[literal + 1]):
                self._count_down(readers.items[place])

    def _reach(self, literal: int) -> None:
        if not self.reachable[literal]:
            self.reachable[literal] = True
            self._pending.push(literal)

    def _count_down(self, rule: int) -> None:
        self._missing[rule] -= 1
        if self._missing[rule] == 0:
            for place in range(self._results.start[rule], self._results.start[rule + 1]):
                self._reach(self._results.items[place])
            if rule < self._operator_count:
                for place in range(self._effects.start[rule], self._effects.start[rule + 1]):
                    self._count_down(self._effects.items[place])

    def _varies(self, literal: int) -> bool:
        return self.reachable[literal] != 0 and self.reachable[literal ^ 1] != 0

    def _matters(self, literal: int) -> bool:
        return self._needed[literal] != 0 or self._needed[literal ^ 1] != 0

    def _need(self, literal: int) -> None:
        if not self._needed[literal] and self._varies(literal):
            self._needed[literal] = True
            self._pending.push(literal)

    def _need_conditions(self, rule: int, negated: int) -> None:
        for place in range(self._conditions.start[rule], self._conditions.start[rule + 1]):
            self._need(self._conditions.items[place] ^ negated)

    def _propagate_needs(self) -> None:
        writers = self._results.inverted(len(self._needed))
        while self._pending.size > 0:
            needed = self._pending.pop()
            for harms in range(2):
                literal = needed ^ harms
                self._meter.spend(writers.length(literal))
                for place in range(writers.start[literal], writers.start[literal + 1]):
                    rule = writers.items[place]
                    if self._missing[rule] > 0:
                        continue
                    if rule >= self._axiom_start:
                        self._kept[rule] = True
                        self._need_conditions(rule, harms)
                        continue
                    if not harms:
                        self._keep_operator(self._owner[rule])
                    if rule >= self._operator_count and self._kept[self._owner[rule]]:
                        self._keep_effect(rule)

    def _keep_operator(self, operator: int) -> None:
        if self._kept[operator]:
            return
        self._kept[operator] = True
        self._need_conditions(operator, 0)
        for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
            effect = self._effects.items[place]
            for entry in range(self._results.start[effect], self._results.start[effect + 1]):
                if self._missing[effect] == 0 and self._matters(self._results.items[entry]):
                    self._keep_effect(effect)

    def _keep_effect(self, effect: int) -> None:
        """A plan may have to bring a conditional effect about, or to avoid it."""
        if not self._kept[effect]:
            self._kept[effect] = True
            self._need_conditions(effect, 0)
            self._need_conditions(effect, 1)

    def _copy(self, source: JaggedArray, rule: int, target: JaggedArrayBuilder, mark: int) -> None:
        """Write a rule's literals that matter under their new numbers, but for those that have the mark."""
        for place in range(source.start[rule], source.start[rule + 1]):
            literal = source.items[place]
            if self.renamed[literal] >= 0 and self._marks[literal] != mark:
                self._marks[literal] = mark
                target.push(self.renamed[literal])

    def _is_unconditional(self, effect: int) -> bool:
        place, end = self._conditions.start[effect], self._conditions.start[effect + 1]
        while place < end and self.renamed[self._conditions.items[place]] < 0:
            place += 1
        return place == end

    def _write_operators(
        self, conditions: JaggedArrayBuilder, results: JaggedArrayBuilder, owners: IntVector, keep_irrelevant: bool
    ) -> IntVector:
        origins = IntVector()
        for operator in range(self._operator_count):
            if not (self._kept[operator] or (keep_irrelevant and self._missing[operator] == 0)):
                self.dropped_irrelevant |= self._missing[operator] == 0
                continue
            self._copy(self._conditions, operator, conditions, 2 * operator)
            self._copy(self._results, operator, results, 2 * operator + 1)
            for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
                effect = self._effects.items[place]
                if self._kept[effect] and self._is_unconditional(effect):
                    self._copy(self._results, effect, results, 2 * operator + 1)
            conditions.end_row()
            results.end_row()
            owners.push(origins.size)
            origins.push(operator)
            self._meter.spend(10)
        return origins

    def _write_effects(
        self, origins: IntVector, conditions: JaggedArrayBuilder, results: JaggedArrayBuilder, owners: IntVector
    ) -> None:
        for number in range(origins.size):
            operator = origins.data[number]
            for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
                effect = self._effects.items[place]
                if self._kept[effect] and not self._is_unconditional(effect):
                    self._write_rule(effect, conditions, results)
                    owners.push(number)

    def _write_axioms(self, conditions: JaggedArrayBuilder, results: JaggedArrayBuilder, owners: IntVector) -> None:
        for axiom in range(self._axiom_start, self._conditions.count):
            if self._kept[axiom]:
                self._write_rule(axiom, conditions, results)
                owners.push(-1)

    def _write_rule(self, rule: int, conditions: JaggedArrayBuilder, results: JaggedArrayBuilder) -> None:
        self._copy(self._conditions, rule, conditions, 2 * rule)
        self._copy(self._results, rule, results, 2 * rule + 1)
        conditions.end_row()
        results.end_row()
        self._meter.spend(10)
