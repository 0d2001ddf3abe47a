"""Shares out work among the ways to a better schedule, and to the proof that there is none."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING

from prodsys.grounding.temporal.activities import END, START, WHOLE
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.temporal.candidates import TemporalIncumbent
from prodsys.planning.temporal.improving import Improver
from prodsys.planning.temporal.portfolio import Found
from prodsys.planning.temporal.problem import TemporalProblem
from prodsys.search.algorithm import Status

if TYPE_CHECKING:
    from prodsys.planning.temporal.proving import BranchAndBound

# The effort is the work that went into the first plan, with the start of the program and its grounding.
_START_UP, _TO_GROUND, _MOST_EFFORT = 60_000_000, 200, 2_000_000_000
_ON_TRUST, _EARNED, _MOST = 0.06, 0.6, 0.18  # shares of it; the second is times the share of the score that is saved
_FOR_A_PROOF, _PROOFS_SHARE = 3_000_000, 0.3
_FOR_DEADLINES, _FOR_RESOURCES = 2, 12  # times as much
_BETWEEN_REPLAYS = 50_000_000


class Refinement:
    """`freer` gives a task in which more steps can overlap, if there is one. It keeps the best plan pending.

    For pddl-lite it also branches and bounds, and `bound` becomes the ground task's least makespan once that is known.
    It `is_critical` if that is what the longest chain of needed steps takes, whatever conflicts there are.
    """

    def __init__(
        self,
        found: Found,
        freer: Callable[[], TemporalProblem | None],
        incumbent: TemporalIncumbent,
        statistics: SearchStatistics,
    ) -> None:
        self._incumbent, self._statistics, self._freer = incumbent, statistics, freer
        self._problem, self._may_prove = found.problem, found.problem.given.activities.separation == 0
        self._effort = min(_START_UP + _TO_GROUND * found.problem.relaxation.size + statistics.spent, _MOST_EFFORT)
        self._first, incumbent.pending = found, [found]
        found.problem.restart()
        self._improvers = [Improver(found.problem, found.moves)]
        self._score, self._moves = self._improvers[0].score, found.moves
        self._prover: BranchAndBound | None = None
        self.bound: float | None = None
        self.is_critical = False

    def briefly(self) -> None:
        """Each gain earns more work. Resources and deadlines leave a first plan more to gain, so they earn it more."""
        timeline = self._problem.walker.timeline
        self._prove(_FOR_A_PROOF / 4)
        self._while_it_pays(_FOR_RESOURCES if self._may_prove else _FOR_DEADLINES if timeline.has_deadlines else 1)
        if self._widen():
            self._while_it_pays(_FOR_DEADLINES)
        if self._statistics.has_time_to_spare:
            self._prove(4 * _FOR_A_PROOF)

    def _while_it_pays(self, generosity: float) -> None:
        statistics, effort = self._statistics, generosity * self._effort
        until, most = statistics.spent + _ON_TRUST * effort, _MOST * effort
        last = statistics.spent + most
        with statistics.capped("improving", 2 * most):  # a turn that has begun may go on
            while statistics.spent < until and statistics.has_time_to_spare and not self._is_settled(generosity):
                before = self._score
                self._improve(self._improvers[-1])
                if gain := min((before - self._score) / (abs(before) or 1), 1):
                    until = min(max(until + _EARNED * effort * gain, statistics.spent + _ON_TRUST * effort / 2), last)

    def endlessly(self, announces: bool) -> None:
        statistics = self._statistics
        while not self._is_final:
            if announces and self._incumbent.pending:
                self._incumbent.accept()
            work = _BETWEEN_REPLAYS / len(self._improvers)
            for improver in self._improvers:
                until = statistics.spent + work
                with statistics.timing("improving"):
                    while statistics.spent < until:
                        self._improve(improver)
            self._prove(work * (_PROOFS_SHARE if announces else 1 / _PROOFS_SHARE))

    @property
    def _is_final(self) -> bool:
        return self.bound is not None or (self._score == 0 and self._problem.walker.only_grows)

    def _is_settled(self, generosity: float) -> bool:
        """A short plan has few neighbours."""
        return self._is_final or self._improvers[-1].fruitless > generosity * (3 + len(self._moves))

    def _improve(self, improver: Improver) -> None:
        try:
            improver.turn()
        finally:
            if (improver.score, len(improver.moves)) < (self._score, len(self._moves)):
                self._keep(improver.problem, improver.moves, improver.score)

    def _keep(self, problem: TemporalProblem, moves: Sequence[int], score: float) -> None:
        fallback = [self._first] if self._incumbent.known.plan is None else []
        self._incumbent.pending = [*fallback, Found(problem, moves, self._first.by)]
        self._score, self._moves = score, moves

    def _widen(self) -> bool:
        """A step that is split there starts and ends in turn."""
        freer = self._freer()
        if freer is None:
            return False
        numbers, moves = {step: move for move, step in enumerate(freer.given.task.steps)}, []
        for step in map(self._problem.given.task.steps.__getitem__, self._moves):
            parts = [step] if step in numbers else [step - WHOLE + START, step - WHOLE + END]
            moves += [numbers[part] for part in parts if part in numbers]
        if freer.walker.score_of(moves) == inf:
            return False
        self._improvers.append(Improver(freer, moves))
        return True

    def _prove(self, work: float) -> None:
        if not self._may_prove or self._is_final:
            return
        from prodsys.planning.temporal.proving import BranchAndBound

        statistics = self._statistics
        if self._prover is None:
            own = TemporalProblem(self._problem.given, statistics)
            self._prover = BranchAndBound(own.walker, own.relaxed_plan, statistics.meter, self._score)
            statistics.searches.append(self._prover)
        prover, until = self._prover, statistics.spent + work
        prover.bound = self._score
        try:
            with statistics.timing("proving"):
                while prover.run(16) is Status.IN_PROGRESS and statistics.spent < until:
                    pass
        finally:
            if is_better := prover.bound < self._score:
                self._keep(self._problem, prover.best, prover.bound)
        if is_better:
            self._improvers[0] = Improver(self._problem, prover.best)
        if prover.status is Status.EXHAUSTED:
            self.bound, self.is_critical = prover.bound, prover.bound <= prover.critical * (1 + 1e-12)
