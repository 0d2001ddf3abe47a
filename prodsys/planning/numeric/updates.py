"""What a step does to the numbers of a packed state, and to the comparisons that rest on them."""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder, ints
from prodsys.grounding.numeric import numbers
from prodsys.grounding.numeric.evaluator import Evaluator, inexact
from prodsys.grounding.task import Task

_WORD = 0xFFFFFFFF


class Updates:
    """It works on its evaluator's words. `changes` are each rule's results among facts.

    A *quantity* is a variable, or after all those an atom. `readers` has the comparisons of each.
    """

    def __init__(self, task: Task, atom_words: int, meter: BatchedMeter) -> None:
        assert task.numbers
        self.evaluator = Evaluator(task.numbers, atom_words)
        self.terms, self.targets = task.numbers.terms, task.numbers.targets
        self.variable_count = len(task.numbers.initial)
        self._meter = meter
        self._split(task.results)
        self.quantities = _quantities(task.numbers, task.basic_count)
        self.readers = self.quantities.inverted(self.variable_count + task.basic_count)
        self._moved, self.flipped = IntVector(), IntVector()  # quantities; and the literals that have come to hold
        self._values = array("d", [0]) * self.variable_count
        self._stamps, self._stamp = ints(self.variable_count + task.basic_count), 0
        self._judged = ints(task.basic_count)
        self._saved = array("I", [0]) * self.evaluator.size

    def begin(self) -> None:
        if self._stamp == 2_000_000_000:
            self._stamps, self._judged, self._stamp = ints(len(self._stamps)), ints(len(self._judged)), 0
        self._stamp += 1
        self._moved.size = 0

    def gather(self, rule: int, is_real: bool) -> None:
        """Note what a rule assigns. All are noted before anything changes."""
        for place in range(self.assignments.start[rule], self.assignments.start[rule + 1]):
            atom = self.assignments.items[place]
            variable, value = self.targets[atom], self.evaluator.value(self.terms[atom])
            if is_real and value != value:
                raise inexact()
            self._values[variable] = value
            self._move(variable)
        for place in range(self.changes.start[rule], self.changes.start[rule + 1]):
            quantity = self.variable_count + (self.changes.items[place] >> 1)
            if self.readers.length(quantity):
                self._move(quantity)

    def finish(self) -> None:
        """Once the facts have changed: assign, and judge the comparisons again."""
        evaluator, work = self.evaluator, 0
        self.flipped.size = 0
        self._assign()
        for index in range(self._moved.size):
            quantity = self._moved.data[index]
            work += 2 + self.readers.length(quantity)
            for place in range(self.readers.start[quantity], self.readers.start[quantity + 1]):
                atom = self.readers.items[place]
                if self._judged[atom] != self._stamp:
                    self._judged[atom] = self._stamp
                    held = evaluator.words[atom >> 5] >> (atom & 31) & 1
                    if evaluator.holds(self.terms[atom]) != held:
                        evaluator.words[atom >> 5] ^= (_WORD & 1) << (atom & 31)
                        self.flipped.push(2 * atom + held)
        self._meter.spend(10 * work)

    def suppose(self, rule: int, owner: int) -> None:
        """Do what a rule and its operator would, whatever their conditions, for margins to be read until `undo`."""
        self.begin()
        self.gather(owner, False)
        if rule != owner:
            self.gather(rule, False)
        for index in range(self._moved.size):
            at = self._word_of(self._moved.data[index])
            self._saved[at] = self.evaluator.words[at]
            if at >= self.evaluator.first:
                self._saved[at + 1] = self.evaluator.words[at + 1]
        self._assign()
        self._change_read_atoms(owner)
        self._change_read_atoms(rule)

    def undo(self) -> None:
        for index in range(self._moved.size):
            at = self._word_of(self._moved.data[index])
            self.evaluator.words[at] = self._saved[at]
            if at >= self.evaluator.first:
                self.evaluator.words[at + 1] = self._saved[at + 1]

    def margin(self, literal: int) -> float:
        """By how much a comparison's literal holds. A negated one needs more than 0."""
        margin = self.evaluator.margin(self.terms[literal >> 1])
        return -margin if literal & 1 else margin

    def _word_of(self, quantity: int) -> int:
        if quantity < self.variable_count:
            return self.evaluator.first + 2 * quantity
        return (quantity - self.variable_count) >> 5

    def _move(self, quantity: int) -> None:
        if self._stamps[quantity] != self._stamp:
            self._stamps[quantity] = self._stamp
            self._moved.push(quantity)

    def _assign(self) -> None:
        for index in range(self._moved.size):
            if self._moved.data[index] < self.variable_count:
                self.evaluator.put(self._moved.data[index], self._values[self._moved.data[index]])

    def _change_read_atoms(self, rule: int) -> None:
        for place in range(self.changes.start[rule], self.changes.start[rule + 1]):
            literal = self.changes.items[place]
            if self.readers.length(self.variable_count + (literal >> 1)):
                bit = (_WORD & 1) << (literal >> 1 & 31)
                self.evaluator.words[literal >> 6] |= bit
                self.evaluator.words[literal >> 6] ^= bit if literal & 1 else 0

    def _split(self, results: JaggedArray) -> None:
        changes, assignments = JaggedArrayBuilder(), JaggedArrayBuilder()
        for rule in range(results.count):
            for place in range(results.start[rule], results.start[rule + 1]):
                literal = results.items[place]
                if self.terms[literal >> 1] < 0:
                    changes.push(literal)
                elif self.targets[literal >> 1] >= 0:
                    assignments.push(literal >> 1)
            changes.end_row()
            assignments.end_row()
        self.changes, self.assignments = changes.finish(), assignments.finish()


def _quantities(given: numbers.Numbers, basic_count: int) -> JaggedArray:
    """For each basic atom, those that it compares."""
    read: list[frozenset[int]] = []
    for term, kind in enumerate(given.kinds):
        operands = given.operands[given.starts[term] : given.starts[term + 1]]
        if kind in (numbers.VARIABLE, numbers.ATOM):
            read.append(frozenset([int(given.constants[term]) + (kind == numbers.ATOM) * len(given.initial)]))
        else:
            read.append(frozenset().union(*[read[operand] for operand in operands]))
    rows = JaggedArrayBuilder()
    for atom in range(basic_count):
        rows.add_row(sorted(read[given.terms[atom]]) if given.terms[atom] >= 0 else ())
    return rows.finish()
