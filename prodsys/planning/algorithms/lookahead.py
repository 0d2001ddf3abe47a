"""Lookahead: follows a relaxed plan in the real space as far as it goes, as YAHSP does (Vidal, 2004 and 2011).

Steps that undo nothing that the rest of the plan needs go first. Where no step applies, another operator that
gives the same proposition may stand in for one.
"""

from __future__ import annotations

from prodsys.containers import BatchedMeter, Heap, IntVector, ints
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, Relaxation

_NO_HARM_FOUND = 2**30


class Lookahead:
    def __init__(self, space: GroundSpace, relaxation: Relaxation, plan: FFHeuristic, meter: BatchedMeter) -> None:
        self._space = space
        self._relaxation = relaxation
        self._plan = plan
        self._meter = meter
        self._preconditions = relaxation.preconditions
        self._achievers = relaxation.achievers()
        self._needs = ints(relaxation.goal + 2)  # how many of the remaining actions need each proposition
        self._remaining = IntVector()  # places in the relaxed plan, nearest first
        self._sorter = Heap()
        self.steps = IntVector()

    def follow(self, state: int) -> None:
        """Walk from the state that the plan was last made for, and list the `steps`."""
        plan = self._plan
        self.steps.size = self._remaining.size = 0
        for place in range(plan.actions.size):
            self._count_needs(plan.actions.data[place], 1)
            if self._relaxation.owner[plan.actions.data[place]] >= 0:
                self._sorter.push(plan.distance[plan.achieved.data[place]], place, place)
        while self._sorter.values.size > 0:
            self._remaining.push(self._sorter.pop())
        self._space.walk_from(state)
        while self._advance():
            self._meter.spend(10 * self._remaining.size)
        for place in range(plan.actions.size):
            action = plan.actions.data[place]
            for entry in range(self._preconditions.start[action], self._preconditions.start[action + 1]):
                self._needs[self._preconditions.items[entry]] = 0

    def _advance(self) -> bool:
        """Take all harmless steps, or else the least harmful one. Returns whether the plan got shorter."""
        plan, before = self._plan, self._remaining.size
        best, least = -1, _NO_HARM_FOUND
        self._remaining.size = 0
        for index in range(before):
            place = self._remaining.data[index]
            action, wanted = plan.actions.data[place], plan.achieved.data[place]
            self._count_needs(action, -1)
            if self._space.truth[wanted] or self._needs[wanted] == 0:
                continue
            if self._applies(action):
                harm = self._harm(action)
                if harm == 0:
                    self._take(action)
                    continue
                if harm < least:
                    best, least = action, harm
            self._count_needs(action, 1)
            self._remaining.push(place)
        if self._remaining.size < before:
            return True
        if best < 0:
            best = self._stand_in()
        if best >= 0:
            self._take(best)
        return best >= 0 and self._drop_achieved()

    def _drop_achieved(self) -> bool:
        before, self._remaining.size = self._remaining.size, 0
        for index in range(before):
            place = self._remaining.data[index]
            if self._space.truth[self._plan.achieved.data[place]]:
                self._count_needs(self._plan.actions.data[place], -1)
            else:
                self._remaining.push(place)
        return self._remaining.size < before

    def _stand_in(self) -> int:
        best, least = -1, _NO_HARM_FOUND
        for index in range(self._remaining.size):
            wanted = self._plan.achieved.data[self._remaining.data[index]]
            self._meter.spend(3 * self._achievers.length(wanted))
            for place in range(self._achievers.start[wanted], self._achievers.start[wanted + 1]):
                action = self._achievers.items[place]
                if self._relaxation.owner[action] >= 0 and self._applies(action) and self._harm(action) < least:
                    best, least = action, self._harm(action)
            if best >= 0:
                break
        return best

    def _applies(self, action: int) -> bool:
        return self._space.applies(action) and self._space.applies(self._relaxation.owner[action])

    def _harm(self, action: int) -> int:
        results, operator = self._space.results, self._relaxation.owner[action]
        harm = 0
        for place in range(results.start[operator], results.start[operator + 1]):
            undone = results.items[place] ^ 1
            harm += self._needs[undone] * self._space.truth[undone]
        return harm

    def _take(self, action: int) -> None:
        self._space.walk(self._relaxation.owner[action])
        self.steps.push(self._relaxation.owner[action])

    def _count_needs(self, action: int, change: int) -> None:
        for place in range(self._preconditions.start[action], self._preconditions.start[action + 1]):
            self._needs[self._preconditions.items[place]] += change
