"""The relaxed plan with repetitions, h-mrp (Scala, Saetti, Serina and Gerevini, 2020).

It is h-FF over the subgoaling relaxation: an action achieves a comparison at the cost of as many repetitions as would
close its gap. What one repetition gains is found by trying it on the state, so effects need not be constant or linear.
"""

from __future__ import annotations

from array import array
from math import inf

from prodsys import native
from prodsys.containers import BatchedMeter, IntVector, ints
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, Relaxation

_UNREACHED = 2**31 - 1
_MOST_REPEATS = 1_000_000
_IN_VAIN = 20  # for each unit of the gap, where an action does not help as things are


class RepetitionHeuristic(FFHeuristic):
    """`times` says how often each operator of the plan is needed. `suppliers` are in it for what they produce."""

    def __init__(self, relaxation: Relaxation, meter: BatchedMeter, by_cost: bool) -> None:
        super().__init__(relaxation, meter, by_cost)
        self._space = relaxation.space
        assert self._space.updates is not None and self._space.task.numbers
        self._updates = self._space.updates
        self._is_comparison = ints(relaxation.goal + 1)
        for atom in range(len(self._updates.terms)):
            self._is_comparison[2 * atom] = self._is_comparison[2 * atom + 1] = self._updates.terms[atom] >= 0
        self._repeats = ints(relaxation.goal + 1, 1)  # of each proposition's supporter
        self._gaps = array("d", [0]) * (relaxation.goal + 1)
        self._measured, self._round = ints(relaxation.goal + 1), 0
        self._amounts = self._space.task.numbers.amounts
        # For each effect of each action whose gain is the same in every state, once that is known.
        self._gains = array("d", [inf]) * len(self._effects.items)
        self.times = ints(relaxation.effects.count)
        self.suppliers = IntVector()
        self._open = IntVector()

    def estimate(self, state: int) -> float:
        while self._plan.size > 0:
            self._in_plan[self._plan.pop()] = False
        if not self._explore_numbers(state):
            return inf
        self.actions.size = self.achieved.size = self.suppliers.size = 0
        self._wanted.push(self._relaxation.goal)
        self._extract()
        total = self._complete() * self._scale
        for place in range(self._plan.size):
            operator = self._plan.data[place]
            total += 1.0 * self.times[operator] * self._fresh[2 * operator + 1]
        return total / self._scale

    def _complete(self) -> float:
        """For a subclass, to add to the plan, and to say what more it costs."""
        return 0.0

    def _extract(self) -> None:
        preconditions = self._relaxation.preconditions
        while self._wanted.size > 0:
            proposition = self._wanted.pop()
            action = self._supporter[proposition]
            if action < 0:
                continue
            self._supporter[proposition] = -1
            self.actions.push(action)
            self.achieved.push(proposition)
            for place in range(preconditions.start[action], preconditions.start[action + 1]):
                self._wanted.push(preconditions.items[place])
            if self._relaxation.owner[action] >= 0:
                self._include(self._relaxation.owner[action], self._repeats[proposition])

    def _include(self, operator: int, times: int) -> None:
        if not self._in_plan[operator]:
            self._in_plan[operator], self.times[operator] = True, 0
            self._plan.push(operator)
        self.times[operator] = max(self.times[operator], times)

    def _support(self, action: int) -> None:
        preconditions = self._relaxation.preconditions
        for place in range(preconditions.start[action], preconditions.start[action + 1]):
            self._wanted.push(preconditions.items[place])
        self._extract()

    def _explore_numbers(self, state: int) -> bool:
        relaxation = self._relaxation
        self._work = len(self._fresh) // 8 + len(self.distance)
        self._progress[:] = self._fresh
        self._round = self._round % 2_000_000_000 + 1
        for proposition in range(len(self.distance)):
            self.distance[proposition] = _UNREACHED
        self._queue.clear()
        relaxation.list_starts(state)
        self._space.scratch_copy(state)
        for place in range(relaxation.starts.size):
            self.distance[relaxation.starts.data[place]] = 0
            self._supporter[relaxation.starts.data[place]] = -1
        for place in range(relaxation.starts.size):
            self._pass_on(relaxation.starts.data[place], 0)
        while self.distance[relaxation.goal] == _UNREACHED and self._settle_next():
            pass
        self._meter.spend(self._work)
        return self.distance[relaxation.goal] != _UNREACHED

    def _explore_further(self) -> None:
        """Past the goal, to the end."""
        self._work = 0
        while self._settle_next():
            pass
        self._meter.spend(self._work)

    def _settle_next(self) -> bool:
        proposition = self._queue.pop()
        if proposition >= 0 and self._queue.key == self.distance[proposition]:
            self._pass_on(proposition, self._queue.key)
        return proposition >= 0

    def _pass_on(self, proposition: int, distance: int) -> None:
        self._work += 8 + 2 * self._readers.length(proposition)
        for place in range(self._readers.start[proposition], self._readers.start[proposition + 1]):
            action = self._readers.items[place]
            self._progress[2 * action + 1] += distance
            self._progress[2 * action] -= 1
            if self._progress[2 * action] == 0:
                self._apply(action, min(self._progress[2 * action + 1], self._ceiling))

    def _apply(self, action: int, once: int) -> None:
        self._open.size = 0
        self._work += self._effects.length(action)
        for entry in range(self._effects.start[action], self._effects.start[action + 1]):
            effect = self._effects.items[entry]
            if once >= self.distance[effect]:
                continue
            if not self._is_comparison[effect]:
                self._reach(effect, action, once)
                continue
            if self._measured[effect] != self._round:
                self._measured[effect], self._gaps[effect] = self._round, -self._updates.margin(effect)
                self._work += 15
            if self._gains[entry] == inf:
                self._open.push(entry)
            else:
                self._repeat(effect, action, once, self._gains[entry])
        if self._open.size:
            self._try(action, once)

    def _try(self, action: int, once: int) -> None:
        owner = self._relaxation.owner[action]
        is_steady = self._adds_constants(action) and self._adds_constants(owner)
        self._updates.suppose(action, owner)
        for place in range(self._open.size):
            entry = self._open.data[place]
            effect = self._effects.items[entry]
            gain = self._updates.margin(effect) + self._gaps[effect]
            if is_steady and self._amounts[effect >> 1] == 0:
                self._gains[entry] = gain
            self._repeat(effect, action, once, gain)
        self._updates.undo()
        self._work += 40 + 15 * self._open.size

    def _adds_constants(self, rule: int) -> bool:
        assignments = self._updates.assignments
        for place in range(assignments.start[rule], assignments.start[rule + 1]):
            if self._amounts[assignments.items[place]] != self._amounts[assignments.items[place]]:
                return False
        return True

    def _repeat(self, effect: int, action: int, once: int, gain: float) -> None:
        gap = self._gaps[effect]
        needed = gap / gain if gain > 1e-9 else _IN_VAIN * (1 + gap)
        needed += 1e-7 if effect & 1 else -1e-7  # a negated comparison is strict
        times = native.truncated(needed) + 1 if 0 < needed < _MOST_REPEATS else 1 if needed <= 0 else _MOST_REPEATS
        distance = min(once + (times - 1) * max(self._fresh[2 * action + 1], 1), self._ceiling)
        if distance < self.distance[effect]:
            self._repeats[effect] = times
            self._reach(effect, action, distance)

    def _reach(self, effect: int, action: int, distance: int) -> None:
        self.distance[effect] = distance
        self._supporter[effect] = action
        self._queue.push(distance, effect)
