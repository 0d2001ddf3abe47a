"""A relaxed plan that pays for what it consumes, much as Sapa's does (Do and Kambhampati, 2003).

The relaxation lets one unit of a resource serve every step. So the plan's fixed changes are added up, and where they
would take a variable below the least that it can be, the cheapest step that raises it joins the plan, repeated.
"""

from __future__ import annotations

from array import array

from prodsys import native
from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.numeric.subgoaling import RepetitionHeuristic

_ROUNDS = 4  # what makes up one lack may cause another
_MOST_REPEATS = 100_000
_UNMET = 4  # steps, for each step that a lack would stop and that nothing can make up for


class ResourceHeuristic(RepetitionHeuristic):
    def __init__(self, relaxation: Relaxation, meter: BatchedMeter, by_cost: bool) -> None:
        super().__init__(relaxation, meter, by_cost)
        numbers = relaxation.space.task.numbers
        assert numbers
        self._floors = numbers.floors
        self._flows = array("d", [0]) * len(numbers.initial)
        self._largest = array("d", [0]) * len(numbers.initial)  # of the amounts that a step of the plan takes
        self._given_up = ints(len(numbers.initial))
        self._consumed = IntVector()
        raised = JaggedArrayBuilder()
        assignments = self._updates.assignments
        for operator in range(relaxation.space.task.operator_count):
            for place in range(assignments.start[operator], assignments.start[operator + 1]):
                if not self._amounts[assignments.items[place]] <= 0:
                    raised.push(self._updates.targets[assignments.items[place]])
            raised.end_row()
        self._producers = raised.finish().inverted(len(numbers.initial))

    def _complete(self) -> float:
        penalty = 0.0
        for _ in range(_ROUNDS):
            self._add_up()
            before = self.suppliers.size
            for place in range(self._consumed.size):
                variable = self._consumed.data[place]
                lack = self._floors[variable] - self._updates.evaluator.get(variable) - self._flows[variable]
                if lack > 1e-9 and self._given_up[variable] != self._round and not self._supply(variable, lack):
                    penalty += _UNMET * min(lack / self._largest[variable], _MOST_REPEATS)
            if self.suppliers.size == before:
                break
        return penalty

    def _add_up(self) -> None:
        assignments, targets = self._updates.assignments, self._updates.targets
        for variable in range(len(self._flows)):
            self._flows[variable] = self._largest[variable] = 0
        self._consumed.size = 0
        for index in range(self._plan.size):
            operator = self._plan.data[index]
            for place in range(assignments.start[operator], assignments.start[operator + 1]):
                variable, amount = targets[assignments.items[place]], self._amount(assignments.items[place])
                self._flows[variable] += amount * self.times[operator]
                if amount < 0 and self._largest[variable] == 0:
                    self._consumed.push(variable)
                self._largest[variable] = max(self._largest[variable], -amount)
        self._meter.spend(len(self._flows) // 2 + 12 * self._plan.size)

    def _amount(self, assignment: int) -> float:
        """What it would add as things are."""
        amount = self._amounts[assignment]
        if amount != amount:
            evaluator = self._updates.evaluator
            amount = evaluator.value(self._updates.terms[assignment]) - evaluator.get(self._updates.targets[assignment])
        return amount if amount == amount else 0

    def _supply(self, variable: int, lack: float) -> bool:
        """Returns whether the relaxation reaches any step that can."""
        assignments, producers = self._updates.assignments, self._producers
        self._explore_further()
        best, least, best_times, is_fixed = -1, 0.0, 0, True
        for index in range(producers.start[variable], producers.start[variable + 1]):
            operator = producers.items[index]
            if self._progress[2 * operator] > 0:
                continue
            for place in range(assignments.start[operator], assignments.start[operator + 1]):
                assignment = assignments.items[place]
                if self._updates.targets[assignment] == variable:
                    amount = self._amount(assignment)
                    is_repeated = self._amounts[assignment] > 0
                    times = native.truncated(min(lack / amount - 1e-9, _MOST_REPEATS)) + 1 if is_repeated else 1
                    cost = 1.0 * (times - 1) * self._fresh[2 * operator + 1]
                    cost += (
                        self._fresh[2 * operator + 1] if self._in_plan[operator] else self._progress[2 * operator + 1]
                    )
                    if best < 0 or cost < least:
                        best, least, best_times, is_fixed = operator, cost, times, is_repeated
        self._meter.spend(8 * producers.length(variable))
        if best < 0 or not is_fixed:  # a refill is counted once, as it would fill more when it is really needed
            self._given_up[variable] = self._round
        if best >= 0:
            self._include(best, best_times + (self.times[best] if self._in_plan[best] else 0))
            self.suppliers.push(best)
            self._support(best)
        return best >= 0
