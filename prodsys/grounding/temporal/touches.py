"""Lists what each move of a pruned task touches. It reads the task from before pruning, as two steps may conflict on
what cannot matter to the goal.
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.grounding.temporal import activities, snaps
from prodsys.grounding.temporal.quantities import Quantities

# Why an atom is no quantity: it links snap actions, belongs to a window, or stands for the use of a resource.
LINK, WINDOW, USE = 1, 2, 3
_WINDOW, _USE = WINDOW, USE
_START, _END, _HOLDS, _LOOSE = activities.START, activities.END, snaps.HOLDS, snaps.LOOSE
_READ, _ADD, _DELETE = activities.READ, activities.ADD, activities.DELETE
_INCREASE, _ASSIGN = activities.INCREASE, activities.ASSIGN
_AT_START, _AT_END, _DURING = activities.AT_START, activities.AT_END, activities.DURING


class TouchLister:
    """`indexes` has the window of a literal, or the resource of a use. A move's entry in `steps` is as a `Merger`'s."""

    def __init__(self, quantities: Quantities, skipped: array[int], indexes: array[int], meter: BatchedMeter) -> None:
        self._quantities, self._skipped, self._indexes, self._meter = quantities, skipped, indexes, meter
        self._conditions, self._results, self._effects = quantities.conditions, quantities.results, quantities.effects
        self._is_changed = ints(quantities.count)
        self._modes, self._touched = ints(quantities.count, -1), IntVector()
        self.has_plain_reads = True  # none is under a formula, whose other parts may make it moot
        self._is_held = ints(len(indexes))
        self.touches, self.uses, self.windows = JaggedArrayBuilder(), JaggedArrayBuilder(), JaggedArrayBuilder()

    def list_plain(self, steps: array[int]) -> None:
        """For pddl-lite, whose steps hold all that they touch from start to end."""
        for move in range(len(steps)):
            self._note_changes(steps[move] >> 2)
        for move in range(len(steps)):
            self._gather(steps[move] >> 2, _DURING)
            for place in range(self._touched.size):
                if self._modes[self._touched.data[place]] != _READ:
                    self._modes[self._touched.data[place]] = _ASSIGN
            self._flush(_DURING)
            self._end_rows()

    def list_snaps(self, steps: array[int], roles: array[int], holds: array[int], ends: array[int]) -> None:
        for move in range(len(steps)):
            self._note_changes(steps[move] >> 2)
            self._note_changes(ends[steps[move] >> 2])
        for move in range(len(steps)):
            start = steps[move] >> 2
            if steps[move] & 3 != _END:
                is_loose, is_split = roles[start] < _HOLDS and roles[start] & _LOOSE != 0, steps[move] & 3 == _START
                self._mark_held(holds[start], is_loose)
                self._gather(start, _AT_START)
                self._mark_held(holds[start], False)
                self._gather_held(holds[start], False, is_split)
                self._flush(_AT_START)
                self._gather_held(holds[start], True, not is_split)
                self._flush(_DURING)
                self._gather(ends[start], _AT_END)
                self._gather_held(holds[start], False, is_split)
                self._flush(_AT_END)
            self._end_rows()

    def _note_changes(self, operator: int) -> None:
        if operator >= 0:
            for place in range(self._effects.start[operator] - 1, self._effects.start[operator + 1]):
                rule = operator if place < self._effects.start[operator] else self._effects.items[place]
                for entry in range(self._results.start[rule], self._results.start[rule + 1]):
                    if self._quantities.changed_by(self._results.items[entry]) >= 0:
                        self._is_changed[self._quantities.changed_by(self._results.items[entry])] = True

    def _mark_held(self, hold: int, is_held: bool) -> None:
        if hold >= 0:
            for place in range(self._conditions.start[hold], self._conditions.start[hold + 1]):
                if self._conditions.items[place] >> 1 < self._quantities.basic_count:
                    self._is_held[self._conditions.items[place]] = is_held

    def _gather_held(self, hold: int, with_facts: bool, with_others: bool) -> None:
        """While a step is under way, others may change what its invariant is computed from, if that stays true."""
        if hold >= 0:
            for place in range(self._conditions.start[hold], self._conditions.start[hold + 1]):
                literal = self._conditions.items[place]
                if with_facts if literal >> 1 < self._quantities.basic_count else with_others:
                    self._need(literal, _DURING)

    def _gather(self, operator: int, when: int) -> None:
        if operator < 0:
            return
        for place in range(self._effects.start[operator] - 1, self._effects.start[operator + 1]):
            rule = operator if place < self._effects.start[operator] else self._effects.items[place]
            for entry in range(self._conditions.start[rule], self._conditions.start[rule + 1]):
                if rule != operator or not self._is_held[self._conditions.items[entry]]:
                    self._need(self._conditions.items[entry], when)
            for entry in range(self._results.start[rule], self._results.start[rule + 1]):
                self._change(self._results.items[entry])

    def _need(self, literal: int, when: int) -> None:
        if self._skipped[literal >> 1] == _WINDOW:
            self.windows.push(4 * self._indexes[literal] + when)
        elif not self._skipped[literal >> 1]:
            self._read(literal >> 1)

    def _read(self, atom: int) -> None:
        if atom < self._quantities.basic_count:
            self._touch(atom, _READ)
            return
        self._quantities.find_under(atom)
        for place in range(self._quantities.found.size):
            quantity = self._quantities.found.data[place]
            self.has_plain_reads &= quantity >= self._quantities.basic_count or not self._is_changed[quantity]
            self._touch(quantity, _READ)
        self.has_plain_reads &= self._quantities.is_comparison[atom] != 0 or self._quantities.targets[atom] >= 0

    def _change(self, literal: int) -> None:
        quantity = self._quantities.changed_by(literal)
        if self._skipped[literal >> 1] == _USE:
            self.uses.push(self._indexes[literal])
        elif quantity >= self._quantities.basic_count:
            self._touch(quantity, _INCREASE if self._quantities.adds[literal >> 1] else _ASSIGN)
            self._read(literal >> 1)
        elif quantity >= 0 and not self._skipped[quantity]:
            self._touch(quantity, _DELETE if literal & 1 else _ADD)

    def _touch(self, quantity: int, mode: int) -> None:
        if not self._is_changed[quantity]:
            return
        if self._modes[quantity] < 0:
            self._touched.push(quantity)
        self._modes[quantity] = mode if self._modes[quantity] < 0 or self._modes[quantity] == mode else _ASSIGN

    def _flush(self, when: int) -> None:
        for place in range(self._touched.size):
            quantity = self._touched.data[place]
            self.touches.push(quantity << 5 | when << 3 | self._modes[quantity])
            self._modes[quantity] = -1
        self._meter.spend(10 + 10 * self._touched.size)
        self._touched.size = 0

    def _end_rows(self) -> None:
        self.touches.end_row()
        self.uses.end_row()
        self.windows.end_row()


def timing(
    steps: array[int], costs: array[float], ends: array[int], terms: array[int]
) -> tuple[array[int], array[int], array[float], array[float], array[int]]:
    """The first five parts of `Activities`. The other arguments are by operator."""
    count = len(steps)
    kinds, partners, own_terms = ints(count), ints(count, -1), ints(count)
    least, most = array("d", [0]) * count, array("d", [0]) * count
    for move in range(count):
        start = steps[move] >> 2
        kinds[move], own_terms[move] = steps[move] & 3, terms[start]
        least[move] = most[move] = costs[start]
        if ends[start] >= 0:
            most[move] = max(most[move], costs[ends[start]])
        if move > 0 and kinds[move] == _END and steps[move - 1] == steps[move] - _END + _START:
            partners[move], partners[move - 1] = move - 1, move
    return kinds, partners, least, most, own_terms
