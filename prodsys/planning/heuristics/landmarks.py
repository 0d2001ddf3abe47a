"""Landmarks, the literals that every plan makes true, and the heuristic that counts those still to come.

They are found by passing labels through the relaxation (Zhu and Givan, 2003): an action needs what any of its
preconditions needs, and a proposition what all its achievers need. A label is a set of bits, one for each
proposition of a relaxed plan, as no other can be a landmark. The count is LAMA's (Richter and Westphal, 2010).
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, Relaxation
from prodsys.search.space import Heuristic

_MOST_WORK = 20_000_000  # words of labels times the size of the relaxation; further candidates are left out
_WORD = 0xFFFFFFFF


class Landmarks:
    """`literals` are the landmarks. `enables[i]` lists those that need landmark i just before they first hold."""

    def __init__(self, relaxation: Relaxation, plan: FFHeuristic, meter: BatchedMeter) -> None:
        self._relaxation = relaxation
        self._meter = meter
        self._preconditions = relaxation.preconditions
        self._bit = ints(relaxation.goal + 1, -1)
        self._plan = plan
        self._plan.estimate(0)
        candidates = self._plan.achieved
        count = min(candidates.size, 31 + 32 * (_MOST_WORK // self._relaxation.size))
        for place in range(count):
            self._bit[candidates.data[place]] = place
        self._width = count // 32 + 1
        self._labels = array("I", [_WORD]) * (self._width * (relaxation.goal + 1))
        self._label = array("I", [0]) * self._width
        self._missing = ints(self._preconditions.count)
        self._propagate()

        self.literals = IntVector()
        self.number = ints(relaxation.goal + 1, -1)
        for literal in self._relaxation.space.task.goal:
            self._add(literal)
        self.goal_count = self.literals.size
        self._label_action(self._preconditions.count - 1)
        for place in range(count):
            if self._label[place >> 5] >> (place & 31) & 1:
                self._add(candidates.data[place])
        self._order()
        self._labels = array("I")

    def _add(self, literal: int) -> None:
        if self.number[literal] < 0 and literal < self._relaxation.always:
            self.number[literal] = self.literals.size
            self.literals.push(literal)

    def _propagate(self) -> None:
        """First in, first out, so that most labels are right the first time."""
        relaxation = self._relaxation
        readers, effects = relaxation.readers, relaxation.effects
        for action in range(len(self._missing)):
            self._missing[action] = self._preconditions.length(action)
        queue, is_queued, is_reached = IntVector(), ints(len(self._bit)), ints(len(self._bit))
        relaxation.list_starts(0)
        for place in range(relaxation.starts.size):
            self._narrow(relaxation.starts.data[place])
            queue.push(relaxation.starts.data[place])
            is_queued[relaxation.starts.data[place]] = True
        done = 0
        while done < queue.size:
            proposition = queue.data[done]
            done += 1
            is_queued[proposition] = False
            for place in range(readers.start[proposition], readers.start[proposition + 1]):
                action = readers.items[place]
                self._missing[action] -= not is_reached[proposition]
                if self._missing[action] == 0:
                    self._label_action(action)
                    for entry in range(effects.start[action], effects.start[action + 1]):
                        effect = effects.items[entry]
                        if self._narrow(effect) and not is_queued[effect]:
                            is_queued[effect] = True
                            queue.push(effect)
            is_reached[proposition] = True

    def _label_action(self, action: int) -> None:
        for word in range(self._width):
            self._label[word] = 0
        for place in range(self._preconditions.start[action], self._preconditions.start[action + 1]):
            proposition = self._preconditions.items[place]
            for word in range(self._width):
                self._label[word] |= self._labels[proposition * self._width + word]
            if self._bit[proposition] >= 0:
                self._label[self._bit[proposition] >> 5] |= (_WORD & 1) << (self._bit[proposition] & 31)
        self._meter.spend((2 + self._width) * self._preconditions.length(action))

    def _narrow(self, proposition: int) -> bool:
        """Keep of its label what the action's has too. The last bit stands for nothing, so a first call counts."""
        changed = False
        for word in range(self._width):
            old = self._labels[proposition * self._width + word]
            self._labels[proposition * self._width + word] = old & self._label[word]
            changed |= old & self._label[word] != old
        return changed

    def _order(self) -> None:
        """What all first achievers of a landmark need is one too, also if it holds at the start."""
        achievers = self._relaxation.achievers()
        needs, uses = JaggedArrayBuilder(), ints(len(self._bit))
        done = 0
        while done < self.literals.size:
            literal = self.literals.data[done]
            done += 1
            first = IntVector()
            if self._bit[literal] >= 0:
                for place in range(achievers.start[literal], achievers.start[literal + 1]):
                    if self._can_come_first(achievers.items[place], self._bit[literal]):
                        first.push(achievers.items[place])
            for change in range(1, -2, -2):
                for member in range(first.size):
                    action = first.data[member]
                    for place in range(self._preconditions.start[action], self._preconditions.start[action + 1]):
                        needed = self._preconditions.items[place]
                        uses[needed] += change
                        if uses[needed] == first.size and needed < self._relaxation.always:
                            self._add(needed)
                            needs.push(self.number[needed])
            needs.end_row()
        self.enables = needs.finish().inverted(self.literals.size)

    def _can_come_first(self, action: int, bit: int) -> bool:
        if self._missing[action] > 0:
            return False
        self._label_action(action)
        return not self._label[bit >> 5] >> (bit & 31) & 1


class LandmarkCount(Heuristic):
    """The landmarks that have not held on the way to a state, and those that must hold again. Not admissible.

    Each state that is estimated keeps a bit for each landmark that is past.
    """

    def __init__(self, space: GroundSpace, landmarks: Landmarks, meter: BatchedMeter) -> None:
        self._space = space
        self._landmarks = landmarks
        self._meter = meter
        self._width = landmarks.literals.size // 31 + 1
        self._pasts = IntVector()
        self._past = ints(self._width)

    def arrive(self, parent: int) -> None:
        is_known = 0 <= parent < self._pasts.size // self._width
        for word in range(self._width):
            self._past[word] = self._pasts.data[parent * self._width + word] if is_known else 0

    def pass_through(self, literal: int) -> None:
        """The literal held on the way from the parent."""
        number = self._landmarks.number[literal]
        if number >= 0:
            self._past[number // 31] |= 1 << number % 31

    def estimate(self, state: int) -> float:
        landmarks, enables = self._landmarks, self._landmarks.enables
        self._space.unpack(state)
        self._meter.spend(4 * landmarks.literals.size)
        for number in range(landmarks.literals.size):
            self._past[number // 31] |= self._space.truth[landmarks.literals.data[number]] << number % 31
        count = 0
        for number in range(landmarks.literals.size):
            if number < landmarks.goal_count:
                count += not self._space.truth[landmarks.literals.data[number]]
            elif not self._is_past(number):
                count += 1
            elif not self._space.truth[landmarks.literals.data[number]]:
                place = enables.start[number]
                while place < enables.start[number + 1] and self._is_past(enables.items[place]):
                    place += 1
                count += place < enables.start[number + 1]
        while self._pasts.size < (state + 1) * self._width:
            self._pasts.push(0)
        for word in range(self._width):
            self._pasts.data[state * self._width + word] = self._past[word]
            self._past[word] = 0
        return count if self._space.unmet_goals_here() else 0

    def _is_past(self, number: int) -> bool:
        return self._past[number // 31] >> number % 31 & 1 != 0
