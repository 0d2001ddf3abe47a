"""A lookahead for numeric tasks: each step of the relaxed plan is repeated, in one jump, until it has done its job."""

from __future__ import annotations

from prodsys.containers import BatchedMeter, ints
from prodsys.planning.algorithms.lookahead import Lookahead
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.numeric.subgoaling import RepetitionHeuristic

_MOST_STEPS = 20_000


class Jumps(Lookahead):
    def __init__(
        self, space: GroundSpace, relaxation: Relaxation, plan: RepetitionHeuristic, meter: BatchedMeter
    ) -> None:
        super().__init__(space, relaxation, plan, meter)
        self._repeating = plan
        self._left = ints(space.task.operator_count)  # how often each operator of the plan may still be taken

    def follow(self, state: int) -> None:
        plan = self._repeating
        self.steps.size = self._remaining.size = 0
        for place in range(plan.actions.size):
            self._count_needs(plan.actions.data[place], 1)
            operator = self._relaxation.owner[plan.actions.data[place]]
            if operator >= 0:
                self._left[operator] = plan.times[operator]
                self._sorter.push(plan.distance[plan.achieved.data[place]], place, place)
        for place in range(plan.suppliers.size):
            self._left[plan.suppliers.data[place]] = plan.times[plan.suppliers.data[place]]
            self._count_needs(plan.suppliers.data[place], 1)
        while self._sorter.values.size > 0:
            self._remaining.push(self._sorter.pop())
        self._space.walk_from(state)
        while self._supply() | self._jump() and self.steps.size < _MOST_STEPS:
            self._meter.spend(10 * (self._remaining.size + plan.suppliers.size))
        for proposition in range(len(self._needs)):
            self._needs[proposition] = 0

    def _supply(self) -> bool:
        before = self.steps.size
        for place in range(self._repeating.suppliers.size):
            operator = self._repeating.suppliers.data[place]
            while self._left[operator] > 0 and self._space.applies(operator) and self.steps.size < _MOST_STEPS:
                self._left[operator] -= 1
                self._take(operator)
        return self.steps.size > before

    def _jump(self) -> bool:
        """With the first action that is still of use and does least harm."""
        plan, best, least = self._repeating, -1, 0
        for index in range(self._remaining.size):
            place = self._remaining.data[index]
            action, wanted = plan.actions.data[place], plan.achieved.data[place]
            if self._is_wanted(action, wanted):
                self._count_needs(action, -1)
                harm = self._harm(action)
                self._count_needs(action, 1)
                if best < 0 or harm < least:
                    best, least = place, harm
                if harm == 0:
                    break
        if best < 0:
            return False
        action, wanted = plan.actions.data[best], plan.achieved.data[best]
        while self._is_wanted(action, wanted) and self.steps.size < _MOST_STEPS:
            self._left[self._relaxation.owner[action]] -= 1
            self._take(action)
        if self._space.truth[wanted]:
            self._count_needs(action, -1)
        return True

    def _is_wanted(self, action: int, wanted: int) -> bool:
        is_left = self._left[self._relaxation.owner[action]] > 0
        return is_left and not self._space.truth[wanted] and self._needs[wanted] > 0 and self._applies(action)
