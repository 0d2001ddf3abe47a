"""A relaxed plan in time, much as POPF's temporal planning graph gives: facts are there from when the timeline has
them, and each other one comes by the step that gives it soonest. So a vehicle that is free is chosen over a busy one.
"""

from __future__ import annotations

from array import array
from math import inf

from prodsys import native
from prodsys.containers import BatchedMeter, Heap, ints
from prodsys.grounding.temporal import activities
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, Relaxation
from prodsys.planning.temporal.walker import Walker

_UNREACHED = 2**31 - 1
_OVERDUE = 1.0  # times its lateness, by which a step that misses its windows seems later still
_START, _END, _TIMED = activities.START, activities.END, activities.TIMED
_READ, _AT_START = activities.READ, activities.AT_START


class TimedRelaxedPlan(FFHeuristic):
    """It estimates the state in which the timeline ends, and no step starts before `now`.

    A way to a fact is judged by its time, plus `thrift` times its toil, which is the sum of its durations. With no
    thrift, and only fixed durations, no plan of pddl-lite ends before the `finish`. `unit` is a typical duration.
    """

    def __init__(self, relaxation: Relaxation, walker: Walker, quantities: array[int], meter: BatchedMeter) -> None:
        super().__init__(relaxation, meter, False)
        self._walker, self._timeline, self._quantities = walker, walker.timeline, quantities
        self._preconditions = relaxation.preconditions
        count = relaxation.goal + 1
        self._keys, self._times, self._toils = (array("d", [0]) * count for _ in range(3))
        self._heap = Heap()
        self._is_early = ints(len(self._effects.items))  # whether an effect comes at its step's start
        self._note_early_effects()
        self._tolls = array("d", [0]) * len(self._timeline.kinds)  # what a move's charge is worth in time
        self.unit = self.thrift = self.now = self.finish = self.noise = 0.0
        self.seed, self.is_barred = 0, ints(len(self._tolls))
        for move in range(len(self._tolls)):
            self.unit += self._timeline.least[move] / len(self._tolls) if self._timeline.kinds[move] != _TIMED else 0
        self.unit = self.unit or 1.0
        rate = 1 / self._walker.weight if self._walker.weight > 0 else self.unit
        for move in range(len(self._tolls)):
            self._tolls[move] = max(self._walker.charges[move], 0) * rate

    def _note_early_effects(self) -> None:
        touches = self._timeline.touches
        marks = ints(max(self._quantities) + 1 if len(self._quantities) else 0, -1)
        for action in range(self._effects.count):
            move = self._relaxation.owner[action]
            if move < 0:
                continue
            for place in range(touches.start[move], touches.start[move + 1]):
                touch = touches.items[place]
                if touch & 7 != _READ and touch >> 5 < len(marks):
                    if touch >> 3 & 3 == _AT_START or self._timeline.kinds[move] != _START:
                        marks[touch >> 5] = action if touch >> 3 & 3 == _AT_START else -1
            for entry in range(self._effects.start[action], self._effects.start[action + 1]):
                quantity = self._quantities[self._effects.items[entry] >> 1]
                self._is_early[entry] = quantity >= 0 and marks[quantity] == action

    def _explore(self, state: int, target: int, forbidden: tuple[int, ...]) -> int:
        relaxation, heap = self._relaxation, self._heap
        self._work = len(self._fresh) // 8 + len(self.distance)
        self._progress[:] = self._fresh
        for proposition in range(len(self.distance)):
            self.distance[proposition], self._keys[proposition] = _UNREACHED, inf
        heap.clear()
        relaxation.list_starts(state)
        for place in range(relaxation.starts.size):
            proposition = relaxation.starts.data[place]
            quantity = self._quantities[proposition >> 1] if proposition < relaxation.always else -1
            self._times[proposition] = self._timeline.ready(quantity) if quantity >= 0 else 0.0
            self._keys[proposition], self._toils[proposition] = -1.0, 0.0
            self.distance[proposition], self._supporter[proposition] = 0, -1
        for place in range(relaxation.starts.size):
            self._pass_on(relaxation.starts.data[place])
        rank = 0
        while self._keys[target] == inf and heap.values.size > 0:
            proposition = heap.pop()
            self._work += 25
            if self.distance[proposition] == _UNREACHED:
                rank += 1
                self.distance[proposition] = rank
                self._pass_on(proposition)
        self._meter.spend(self._work)
        self.finish = max(self._times[target], self._timeline.makespan)
        return _UNREACHED if self._keys[target] == inf else rank

    def _pass_on(self, proposition: int) -> None:
        self._work += 8 + 2 * self._readers.length(proposition)
        for place in range(self._readers.start[proposition], self._readers.start[proposition + 1]):
            action = self._readers.items[place]
            self._progress[2 * action] -= 1
            if self._progress[2 * action] == 0:
                self._apply(action)

    def _apply(self, action: int) -> None:
        timeline, move = self._timeline, self._relaxation.owner[action]
        if move >= 0 and self.is_barred[move]:
            return
        start = toil = length = 0.0
        self._work += 10 + 2 * (self._preconditions.length(action) + self._effects.length(action))
        for place in range(self._preconditions.start[action], self._preconditions.start[action + 1]):
            start = max(start, self._times[self._preconditions.items[place]])
            toil += self._toils[self._preconditions.items[place]]
        handicap = 0.0
        if move >= 0:
            start, length = max(start, self.now), timeline.least[move]
            if timeline.kinds[move] == _TIMED:
                start, length = length, 0.0
            elif timeline.kinds[move] == _END:
                length = 0.0
            for place in range(timeline.uses.start[move], timeline.uses.start[move + 1] if length > 0 else 0):
                start = max(start, timeline.free_at(timeline.uses.items[place]))
            if timeline.windows.length(move) > 0:
                fitted = timeline.fitted(move, start, 0.0, length)
                is_overdue = fitted == inf and timeline.is_lenient
                start = start + _OVERDUE * timeline.lateness(move, start, length) if is_overdue else fitted
            toil += 0.25 * self.unit + self._tolls[move]
            # Of two envelopes, the longer has more room for other steps.
            toil += (
                0.25 * self.unit * self.unit / (self.unit + length) if timeline.kinds[move] == _START else 0.75 * length
            )
            handicap = self._tolls[move]
            if self.noise > 0:
                handicap += self.noise * self.unit * (native.mixed(self.seed, move) >> 52) / 1024
        handicap += self.thrift * toil
        for entry in range(self._effects.start[action], self._effects.start[action + 1]):
            effect, time = self._effects.items[entry], start if self._is_early[entry] else start + length
            if time + handicap < self._keys[effect] and self.distance[effect] == _UNREACHED:
                self._keys[effect], self._times[effect], self._toils[effect] = time + handicap, time, toil
                self._supporter[effect] = action
                self._heap.push(time + handicap, toil, effect)
