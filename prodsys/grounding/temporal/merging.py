"""Makes a task to search from ground snap actions: a step's start and end become one operator, or stay two.

One that stays two is under way in between, and the goal has it ended. Its invariant is for the search to keep.
"""

from __future__ import annotations

from array import array
from typing import TYPE_CHECKING

from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.grounding.task import Task, Ungroundable
from prodsys.grounding.temporal import activities, snaps, touches
from prodsys.grounding.temporal.quantities import Quantities

if TYPE_CHECKING:
    from prodsys.grounding.temporal.composition import Composition

_WHOLE, _START, _END, _TIMED = activities.WHOLE, activities.START, activities.END, activities.TIMED
_HELD, _HOLDS, _ENDS, _INSTANT = snaps.HELD, snaps.HOLDS, snaps.ENDS, snaps.INSTANT
_TIMED_EFFECT = snaps.TIMED_EFFECT
_TRUE, _FALSE, _LINK = 0, 1, touches.LINK
_MERGED, _IMPOSSIBLE, _ENTANGLED = range(3)
# Which steps stay two: those that must; also those that give or take something only while they run; or any.
FEWEST, ENVELOPES, ALL = range(3)
_ENVELOPES, _ALL = ENVELOPES, ALL


class Merger:
    """A step is known by its start's operator. A new operator's entry in `steps` is four times that, plus its kind.

    `skipped` marks the atoms that are left out: links, and those of windows.
    """

    def __init__(
        self,
        task: Task,
        quantities: Quantities,
        roles: array[int],
        skipped: array[int],
        composition: Composition | None,
        meter: BatchedMeter,
    ) -> None:
        self._task, self._quantities, self._composition, self._meter = task, quantities, composition, meter
        self._conditions, self._results, self._effects = task.conditions, task.results, quantities.effects
        self._roles, self._skipped = roles, skipped
        self.holds, self.ends, self._links = ints(len(roles), -1), ints(len(roles), -1), ints(len(roles))
        self._pair()
        # For the step at hand: the literal that its start gives each quantity, which counts if it has the stamp.
        self._given, self._stamps, self._stamp = ints(quantities.count), ints(quantities.count), 0
        self._overridden = ints(quantities.count)
        self._first, self._last = IntVector(), IntVector()  # what its start and its end always do
        self._needs, self._gives = IntVector(), IntVector()
        self._is_wanted, self._is_compared = ints(2 * task.atom_count), ints(quantities.count)
        self._note_wanted()

    def _pair(self) -> None:
        starts = ints(len(self._skipped), -1)
        for operator in range(len(self._roles)):
            role = self._roles[operator]
            rules = self._results if role < _HOLDS else self._conditions
            for place in range(rules.start[operator], rules.start[operator + 1] if role <= _ENDS else 0):
                link = rules.items[place] >> 1
                if self._skipped[link] != _LINK:
                    continue
                if role < _HOLDS:
                    other, starts[link], self._links[operator] = starts[link], operator, 2 * link
                elif role == _HOLDS:
                    other, self.holds[starts[link]] = self.holds[starts[link]], operator
                else:
                    other, self.ends[starts[link]] = self.ends[starts[link]], operator
                if other >= 0:
                    raise Ungroundable("a durative action has several outcomes for the same arguments")

    def _note_wanted(self) -> None:
        """The literals that some step needs from another."""
        for rule in range(self._conditions.count):
            if rule < len(self._roles) and self._roles[rule] < _HOLDS:
                self._begin(rule)
                self._want(self.holds[rule], True)
                self._want(self.ends[rule], True)
            if rule >= len(self._roles) or not _HOLDS <= self._roles[rule] <= _ENDS:
                self._want(rule, False)
        for atom in range(self._quantities.basic_count, len(self._skipped)):
            if self._quantities.is_comparison[atom]:
                self._quantities.find_under(atom)
                for place in range(self._quantities.found.size):
                    self._is_compared[self._quantities.found.data[place]] = True

    def _want(self, rule: int, is_later: bool) -> None:
        if rule < 0:
            return
        for place in range(self._conditions.start[rule], self._conditions.start[rule + 1]):
            literal = self._conditions.items[place]
            if not (is_later and literal >> 1 < self._quantities.basic_count and self._is_given(literal >> 1)):
                self._is_wanted[literal] = True

    def has_envelopes(self) -> bool:
        for start in range(len(self._roles)):
            if self._roles[start] < _HOLDS and self.ends[start] >= 0:
                self._begin(start)
                if self._is_envelope():
                    return True
        return False

    def _is_envelope(self) -> bool:
        """Whether the end takes back what the start gives; or gives back a number that it takes, which others share."""
        for place in range(self._last.size):
            literal = self._last.data[place]
            quantity = self._quantities.changed_by(literal)
            if not self._is_given(quantity):
                continue
            if quantity >= self._quantities.basic_count:
                if self._is_compared[quantity] and self._quantities.adds[self._given[quantity] >> 1]:
                    return True
            elif self._given[quantity] == literal ^ 1 and self._is_wanted[literal ^ 1]:
                return True
        return False

    def merged(self, splitting: int) -> Task:
        """Its count of atoms is out of date where numbers were composed.

        Of its goals that steps have ended, those are `awaited` whose ends need something of other steps.
        """
        self._new_conditions, self._new_results = JaggedArrayBuilder(), JaggedArrayBuilder()
        self._effect_conditions, self._effect_results = JaggedArrayBuilder(), JaggedArrayBuilder()
        self._steps, self._owners, self._ended, self.awaited = IntVector(), IntVector(), IntVector(), IntVector()
        for operator in range(len(self._roles)):
            role = self._roles[operator]
            self._meter.spend(40)
            if _INSTANT <= role <= _TIMED_EFFECT:
                self._copy(operator, 4 * operator + (_WHOLE if role == _INSTANT else _TIMED))
            elif role < _HOLDS and self.ends[operator] >= 0 and (self.holds[operator] >= 0 or not role & _HELD):
                self._begin(operator)
                is_envelope = splitting >= _ENVELOPES and self._is_envelope()
                outcome = _ENTANGLED if is_envelope else self._merge(operator)
                if outcome == _ENTANGLED or splitting == _ALL:
                    self._split(operator)
        return self._finished()

    def _begin(self, start: int) -> None:
        self._stamp += 1
        self._list_certain(start, self._first)
        self._list_certain(self.ends[start], self._last)
        for place in range(self._first.size):
            literal = self._first.data[place]
            quantity = self._quantities.changed_by(literal)
            if not (self._is_given(quantity) and literal & 1):  # an add prevails
                self._stamps[quantity], self._given[quantity] = self._stamp, literal

    def _is_given(self, quantity: int) -> bool:
        return self._stamps[quantity] == self._stamp

    def _list_certain(self, operator: int, literals: IntVector) -> None:
        literals.size = 0
        if operator >= 0:
            self._list_results(operator, literals)
            for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
                if self._is_certain(self._effects.items[place]):
                    self._list_results(self._effects.items[place], literals)

    def _list_results(self, rule: int, literals: IntVector) -> None:
        for place in range(self._results.start[rule], self._results.start[rule + 1]):
            literal = self._results.items[place]
            if literal > _FALSE and not self._skipped[literal >> 1]:
                literals.push(literal)

    def _is_certain(self, effect: int) -> bool:
        for place in range(self._conditions.start[effect], self._conditions.start[effect + 1]):
            if self._conditions.items[place] != _TRUE:
                return False
        return True

    def _merge(self, start: int) -> int:
        end = self.ends[start]
        for place in range(self._effects.start[start], self._effects.start[start + 1]):
            if not self._is_certain(self._effects.items[place]) and not self._is_apart(
                self._effects.items[place], start
            ):
                return _ENTANGLED
        self._needs.size = self._gives.size = 0
        self._list_conditions(start)
        outcome = max(self._regress(self.holds[start]), self._regress(end))
        for place in range(self._last.size):
            self._overridden[self._quantities.changed_by(self._last.data[place])] = self._stamp
            outcome = max(outcome, self._give(self._last.data[place]))
        for place in range(self._first.size):
            if self._overridden[self._quantities.changed_by(self._first.data[place])] != self._stamp:
                self._gives.push(self._first.data[place])
        for place in range(self._effects.start[end], self._effects.start[end + 1]):
            if outcome == _MERGED and not self._is_certain(self._effects.items[place]):
                outcome = _MERGED if self._can_follow(self._effects.items[place]) else _ENTANGLED
        if outcome != _MERGED:
            return outcome
        self._write_operator(4 * start + _WHOLE)
        self._copy_effects(start, False)
        self._copy_effects(end, True)
        return _MERGED

    def _is_apart(self, effect: int, start: int) -> bool:
        """Whether nothing after the start reads or changes what one of its conditional effects may."""
        for place in range(self._results.start[effect], self._results.start[effect + 1]):
            quantity = self._quantities.changed_by(self._results.items[place])
            for later in range(2):
                operator = self.ends[start] if later else self.holds[start]
                if operator >= 0 and quantity >= 0:
                    if self._mentions(operator, quantity):
                        return False
                    for entry in range(self._effects.start[operator], self._effects.start[operator + 1]):
                        if self._mentions(self._effects.items[entry], quantity):
                            return False
        return True

    def _mentions(self, rule: int, quantity: int) -> bool:
        for side in range(2):
            rules = self._results if side else self._conditions
            for place in range(rules.start[rule], rules.start[rule + 1]):
                if self._quantities.changed_by(rules.items[place]) == quantity:
                    return True
                self._quantities.find_under(rules.items[place] >> 1)
                for entry in range(self._quantities.found.size):
                    if self._quantities.found.data[entry] == quantity:
                        return True
        return False

    def _can_follow(self, effect: int) -> bool:
        """Whether a conditional effect of the end can take place along with the start's."""
        needs, gives = self._needs.size, self._gives.size
        outcome = self._regress(effect)
        for place in range(self._results.start[effect], self._results.start[effect + 1]):
            literal = self._results.items[place]
            quantity = self._quantities.changed_by(literal)
            if quantity >= 0 and self._is_given(quantity) and self._overridden[quantity] != self._stamp:
                if quantity >= self._quantities.basic_count or (literal & 1 and not self._given[quantity] & 1):
                    outcome = _ENTANGLED
            outcome = max(outcome, self._give(literal))
        self._needs.size, self._gives.size = needs, gives
        return outcome != _ENTANGLED

    def _list_conditions(self, rule: int) -> None:
        for place in range(self._conditions.start[rule], self._conditions.start[rule + 1]):
            if not self._skipped[self._conditions.items[place] >> 1]:
                self._needs.push(self._conditions.items[place])

    def _regress(self, rule: int) -> int:
        """Add to the needs what must hold before the start, for a rule's conditions to hold after it."""
        outcome = _MERGED
        if rule < 0:
            return outcome
        for place in range(self._conditions.start[rule], self._conditions.start[rule + 1]):
            literal = self._conditions.items[place]
            if self._skipped[literal >> 1]:
                continue
            reach = self._reach_of_start(literal >> 1)
            if reach == 0:
                self._needs.push(literal)
            elif literal >> 1 < self._quantities.basic_count:
                outcome = max(outcome, _MERGED if self._given[literal >> 1] == literal else _IMPOSSIBLE)
            elif reach == 1 and self._quantities.is_comparison[literal >> 1] and self._composition is not None:
                self._needs.push(self._composition.comparison(literal, self._assignments()))
            else:
                outcome = _ENTANGLED
        return outcome

    def _give(self, literal: int) -> int:
        reach = self._reach_of_start(literal >> 1) if literal >> 1 >= self._quantities.basic_count else 0
        target = self._quantities.targets[literal >> 1]
        if reach == 2:
            return _ENTANGLED
        if self._composition is not None and target >= 0 and (reach or self._is_given(target)):
            literal = self._composition.assignment(literal, self._assignments())
        if literal >= 0:
            self._gives.push(literal)
        return _MERGED

    def _reach_of_start(self, atom: int) -> int:
        """0 if the start changes nothing that the atom rests on, 1 if only numbers, and else 2."""
        quantities, reach = self._quantities, 0
        if atom < quantities.basic_count:
            return 2 * self._is_given(atom)
        quantities.find_under(atom)
        for place in range(quantities.found.size):
            if self._is_given(quantities.found.data[place]):
                reach = max(reach, 1 + (quantities.found.data[place] < quantities.basic_count))
        return reach

    def _assignments(self) -> list[int]:
        found = []
        for place in range(self._first.size):
            if self._first.data[place] >> 1 >= self._quantities.basic_count:
                found.append(self._first.data[place])
        return found

    def _split(self, start: int) -> None:
        link, end = self._links[start], self.ends[start]
        self._needs.size = 0
        if self._effects.length(start) == 0 and self._regress(self.holds[start]) == _IMPOSSIBLE:
            return
        self._list_conditions(start)
        self._needs.push(link ^ 1)
        self._list_certain(start, self._gives)
        self._gives.push(link)
        self._write_operator(4 * start + _START)
        self._copy_effects(start, False)
        self._needs.size = 0
        self._needs.push(link)
        self._list_conditions(end)
        if self.holds[start] >= 0:
            self._list_conditions(self.holds[start])
        self._list_certain(end, self._gives)
        self._gives.push(link ^ 1)
        self._write_operator(4 * start + _END)
        self._copy_effects(end, False)
        self._ended.push(link ^ 1)
        if self._awaits(end, self.holds[start]):
            self.awaited.push(link ^ 1)

    def _awaits(self, end: int, hold: int) -> bool:
        """Whether the end needs what neither the start gives nor the invariant keeps."""
        for place in range(self._conditions.start[end], self._conditions.start[end + 1]):
            literal = self._conditions.items[place]
            atom = literal >> 1
            is_sure = literal == _TRUE or self._skipped[atom] != 0
            is_sure |= atom < self._quantities.basic_count and self._is_given(atom) and self._given[atom] == literal
            if hold >= 0:
                for entry in range(self._conditions.start[hold], self._conditions.start[hold + 1]):
                    is_sure |= self._conditions.items[entry] == literal
            if not is_sure:
                return True
        return False

    def _copy(self, operator: int, step: int) -> None:
        self._needs.size = 0
        self._list_conditions(operator)
        self._list_certain(operator, self._gives)
        self._write_operator(step)
        self._copy_effects(operator, False)

    def _copy_effects(self, operator: int, is_regressed: bool) -> None:
        """To the operator that was written last."""
        for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
            effect = self._effects.items[place]
            self._needs.size = self._gives.size = 0
            if self._is_certain(effect) or (is_regressed and self._regress(effect) != _MERGED):
                continue
            if is_regressed:
                for entry in range(self._results.start[effect], self._results.start[effect + 1]):
                    self._give(self._results.items[entry])
            else:
                self._list_conditions(effect)
                self._list_results(effect, self._gives)
            _write_row(self._effect_conditions, self._needs)
            _write_row(self._effect_results, self._gives)
            self._owners.push(self._steps.size - 1)

    def _write_operator(self, step: int) -> None:
        _write_row(self._new_conditions, self._needs)
        _write_row(self._new_results, self._gives)
        self._steps.push(step)

    def _finished(self) -> Task:
        task, count = self._task, self._steps.size
        conditions, results = self._effect_conditions.finish(), self._effect_results.finish()
        for effect in range(conditions.count):
            self._new_conditions.copy_row(conditions, effect)
            self._new_conditions.end_row()
            self._new_results.copy_row(results, effect)
            self._new_results.end_row()
        for axiom in range(task.axiom_start, self._conditions.count):
            self._new_conditions.copy_row(self._conditions, axiom)
            self._new_conditions.end_row()
            self._new_results.copy_row(self._results, axiom)
            self._new_results.end_row()
        return task._replace(
            goal=task.goal + self._ended.to_array(),
            conditions=self._new_conditions.finish(),
            results=self._new_results.finish(),
            owner=array("i", range(count)) + self._owners.to_array() + task.owner[task.axiom_start :],
            operator_count=count,
            axiom_start=count + self._owners.size,
            costs=array("d", [1]) * count,
            steps=self._steps.to_array(),
        )


def _write_row(rows: JaggedArrayBuilder, values: IntVector) -> None:
    for place in range(values.size):
        rows.push(values.data[place])
    rows.end_row()
