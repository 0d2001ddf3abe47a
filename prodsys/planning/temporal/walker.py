"""Takes moves in a state space and on a timeline together, and scores where they lead."""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from math import inf

from prodsys.containers import BatchedMeter, FloatVector, IntVector
from prodsys.grounding.temporal.grounder import TemporalTask
from prodsys.grounding.temporal.metric import Metric
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.temporal.timeline import Timeline

_MOST_WAITING = 24
_SOONER = 0.02  # the weight of the makespan, beside what is overdue


class Walker:
    """A walk has come to `depth`. The timeline may still hold more of an earlier one, which is kept while they agree.

    A score is the metric, less a constant. `weight` is that of the makespan. A lenient walker scores by
    what is overdue instead.
    """

    def __init__(self, given: TemporalTask, meter: BatchedMeter, is_lenient: bool = False) -> None:
        self.space, self.timeline = GroundSpace(given.task, meter), Timeline(given.activities, meter)
        self._meter, self._siblings = meter, given.siblings or array("i")
        self._terms, self._invariants = given.activities.terms, given.invariants
        self.timeline.is_lenient = is_lenient
        metric = Metric(_SOONER) if is_lenient else given.metric
        self.weight, self.only_grows = metric.weight, metric.only_grows
        self.charges = metric.charges or array("d", [0]) * given.task.operator_count
        self._term, self._sign, self._clock = metric.term, metric.sign, metric.clock
        self._charged, self._waiting = FloatVector(), IntVector()  # the sum of the charges, at each depth
        self._charged.push(0.0)
        self.depth = 0

    def length(self, move: int) -> float:
        """Its step's duration, in the scratch state."""
        if self._terms[move] < 0 or self.space.updates is None:
            return self.timeline.least[move]
        return self.space.updates.evaluator.value(self._terms[move])

    def push(self, move: int) -> bool:
        """To the end of the timeline, from the scratch state."""
        length = self.length(move)
        if not (length >= 0 and self.timeline.push(move, length)):
            return False
        self._charged.size = self.timeline.depth
        self._charged.push(self._charged.data[self.timeline.depth - 1] + self.charges[move])
        return True

    def keeps_invariants(self) -> bool:
        """Whether those of the steps that are under way hold in the unpacked state."""
        for index in range(self.timeline.open.size):
            start = self.timeline.moves.data[self.timeline.open.data[index]]
            for place in range(self._invariants.start[start], self._invariants.start[start + 1]):
                if not self.space.truth[self._invariants.items[place]]:
                    return False
        return True

    def so_far(self, makespan: float) -> float:
        """The part of the score that is known without the last state."""
        return self.weight * makespan + self._charged.data[self.timeline.depth] + self.timeline.overdue

    def score(self) -> float:
        """Of the timeline, which must end in the scratch state."""
        if self._term < 0 or self.space.updates is None:
            return self.so_far(self.timeline.makespan)
        evaluator = self.space.updates.evaluator
        evaluator.put(self._clock, self.timeline.makespan)
        value = self._sign * evaluator.value(self._term)
        return value if value == value else 1e300

    def follow(self, moves: IntVector, is_patient: bool, bound: float) -> bool:
        """Walk from the start, leaving out the moves that do not apply; if patient, only until they do.

        False if that breaks an invariant, or is sure to score above the bound.
        """
        self.space.walk_from(0)
        self.depth = self._waiting.size = 0
        if self.timeline.has_splits:  # which steps are under way is known only at the timeline's end
            self.timeline.cut(0)
        for place in range(moves.size):
            if not self._take(moves.data[place]):
                if is_patient and self._waiting.size < _MOST_WAITING:
                    self._waiting.push(moves.data[place])
                continue
            while self.keeps_invariants() and self._take_waiting():
                pass
            if not self.keeps_invariants():
                return False
            if self.only_grows and self.depth == self.timeline.depth and self.so_far(self.timeline.makespan) > bound:
                return False
        self.timeline.cut(self.depth)
        return True

    def judge(self, moves: IntVector, is_patient: bool, bound: float) -> float:
        """The score of what is left of the moves, if that is a plan; or else infinity."""
        is_ended = self.follow(moves, is_patient, bound) and self.timeline.open.size == 0
        return self.score() if is_ended and self.space.unmet_goals_here() == 0 else inf

    def score_of(self, moves: Sequence[int]) -> float:
        """As `judge`, with the states numbered afresh. The timeline then has the schedule."""
        listed = IntVector()
        for move in moves:
            listed.push(move)
        self.space.restart()
        return self.judge(listed, True, inf)

    def list_moves(self, moves: IntVector) -> None:
        moves.size = 0
        for depth in range(self.timeline.depth):
            moves.push(self.timeline.move_at(depth))

    def _take_waiting(self) -> bool:
        for index in range(self._waiting.size):
            if self._take(self._waiting.data[index]):
                self._waiting.size -= 1
                for place in range(index, self._waiting.size):
                    self._waiting.data[place] = self._waiting.data[place + 1]
                return True
        return False

    def applicable(self, move: int) -> int:
        """The move, or another that is the same step, if one applies; or else -1."""
        given = move
        self._meter.spend(8)
        while not self.space.applies(move):
            move = self._siblings[move] if len(self._siblings) > 0 else move
            if move == given:
                return -1
            self._meter.spend(4)
        return move

    def _take(self, move: int) -> bool:
        move = self.applicable(move)
        if move < 0:
            return False
        if self.depth == self.timeline.depth or self.timeline.move_at(self.depth) != move:
            self.timeline.cut(self.depth)
            if not self.push(move):
                return False
        self._meter.spend(40)
        self.space.walk(move)
        self.depth += 1
        return True
