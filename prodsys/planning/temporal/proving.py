"""Branch and bound for the least makespan of a pddl-lite program.

Take a best schedule whose starts are as early as can be. Its steps in order of start are a sequence to which the
timeline gives that very schedule. So only sequences whose starts never fall are tried, with ties in a fixed order, and
none that comes back to a state.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, IntVector
from prodsys.planning.temporal.relaxed_plan import TimedRelaxedPlan
from prodsys.planning.temporal.walker import Walker
from prodsys.search.algorithm import Search

_ROUNDING = 1e-12


class BranchAndBound(Search):
    """It has the walker and the relaxed plan to itself. `best` is the plan that last lowered the `bound`.

    `critical` is the time that the longest chain of needed steps takes.
    """

    def __init__(self, walker: Walker, plan: TimedRelaxedPlan, meter: BatchedMeter, bound: float) -> None:
        super().__init__(walker.space, plan, meter)
        self._walker, self._ground, self._timeline, self._plan = walker, walker.space, walker.timeline, plan
        self.bound = bound
        self.best: list[int] = []
        self.critical = 0.0
        self._untried = IntVector()  # for each state of the path, -1 and then its moves

    def initialize(self) -> None:
        self._visit(0)

    def step(self) -> None:
        timeline = self._timeline
        if self._untried.size == 0:
            self.exhaust()
            return
        move, state = self._untried.pop(), timeline.depth
        if move < 0:
            timeline.cut(max(state - 1, 0))
            return
        self._ground.forget_from(state + 1)  # so a state's number is its depth
        self._ground.scratch_copy(state)
        if self._walker.push(move):
            if not (self._is_in_order(move) and self.successor(state, move) > state and self._visit(state + 1)):
                timeline.pop()

    def _is_in_order(self, move: int) -> bool:
        timeline, last = self._timeline, 2 * self._timeline.depth - 2
        if last == 0:
            return True
        start, before = timeline.times.data[last], timeline.times.data[last - 2]
        if start != before:
            return start > before * (1 - _ROUNDING)
        is_instant = timeline.times.data[last + 1] == start or timeline.times.data[last - 1] == before
        return is_instant or move >= timeline.move_at(timeline.depth - 2)

    def _visit(self, state: int) -> bool:
        timeline, plan = self._timeline, self._plan
        self.states += 1
        if timeline.makespan >= self.bound * (1 - _ROUNDING):
            return False
        if self._ground.is_goal(state):
            self.bound, self.best = timeline.makespan, [move for move, _, _ in timeline.schedule()]
            return False
        plan.now = timeline.times.data[2 * timeline.depth - 2] if state > 0 else 0.0
        if plan.estimate(state) == inf:
            return False
        self.critical = self.critical if state > 0 else plan.finish
        if plan.finish >= self.bound * (1 - _ROUNDING):
            return False
        moves = self.expand(state)
        self._untried.push(-1)
        for is_preferred in range(2):
            for place in range(moves.size - 1, -1, -1):
                if plan.prefers(moves.data[place]) == is_preferred:
                    self._untried.push(moves.data[place])
        return True
