"""Shares out work among the ways to make a plan cheaper: each goes on for as long as it pays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import fsum
from typing import TYPE_CHECKING

from prodsys.grounding.task import Ungroundable
from prodsys.planning.ground_space import AmbiguousStep
from prodsys.planning.plans.improvement import PlanImprover
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.outcomes import SearchOutcome
from prodsys.planning.statistics import SearchStatistics

if TYPE_CHECKING:
    from prodsys.planning.plans.replanning import GoalReplanner

# Shares of the effort, which is all the work that went into the first plan.
_TO_REPLAN, _TO_SEARCH = 0.02, 0.015  # on trust; the first is times the stretch
_MOST_STRETCH = 5
_EARNED = 2.5  # times the share of the cost that is saved
_MOST_AHEAD = 0.1
_MOST_FOR_A_WAY = 0.4

_START_UP = 60_000_000
_TO_GROUND = 150  # for each literal of the task
_MOST_EFFORT = 1_000_000_000
_SHORT_PLAN = 60
_FIRST_EDGES, _MOST_EDGES = 1_000, 3_000_000
_TRIALS_FOR_A_STEP = 3  # in a row that gain nothing
_STUCK = 10  # such trials, after which they take out more, and may go on from a worse plan
_WORK_FOR_EACH_STEP = 10_000_000  # of the plan to have a trial: a short plan needs few, however quick they are
_SLICES = 8  # of a thorough round, in which the slack falls to 0


def cost_of(analyses: TaskAnalyses, moves: Sequence[int]) -> float:
    return fsum(analyses.task.costs[move] for move in moves)


def _trial(replanner: GoalReplanner) -> bool:
    with suppress(Ungroundable):  # a step that the packed numbers cannot take, and no plan has to
        return replanner.trial()
    return False


class _Allowance:
    """Work that is granted on trust, and renewed by gains in proportion to the `effort`."""

    def __init__(self, statistics: SearchStatistics, work: float, effort: float = 0) -> None:
        self._statistics, self._effort = statistics, effort
        self._end = statistics.spent + work
        self.most = max(2 * work, _MOST_FOR_A_WAY * effort)

    @property
    def is_left(self) -> bool:
        return self._statistics.spent < self._end and (not self._effort or self._statistics.has_time_to_spare)

    def earn(self, before: float, after: float) -> None:
        if after < before:
            now = self._statistics.spent
            earned = max(self._end, now) + _EARNED * self._effort * (1 - after / before)
            self._end = max(self._end, min(earned, now + _MOST_AHEAD * self._effort))


class Improvement:
    """`moves` is a plan at all times, of that `cost`. `replanned` is the share of it that replanning last saved."""

    def __init__(self, analyses: TaskAnalyses, first: SearchOutcome) -> None:
        self._analyses, self._statistics = analyses, analyses.statistics
        self._checked = first
        self._is_proved = first.is_proved
        self._take(first.moves or ())
        self._edges = _FIRST_EDGES
        self.replanned = 0.0
        self.has_equal_costs = len(set(analyses.task.costs)) <= 1

    @property
    def is_final(self) -> bool:
        return self._is_proved or self.cost == 0

    @property
    def stretch(self) -> float:
        """The plan's length over that of a relaxed plan. The greater, the more there may be to gain."""
        self._analyses.space.restart()
        return len(self.moves) / max(self._analyses.relaxed_plan.estimate(0), 1)

    def outcome(self) -> SearchOutcome:
        """The best plan, unless it meets an ambiguous step. That is for the searches to report, if they get there."""
        space, state = self._analyses.space, 0
        if self.moves != self._checked.moves and self._has_ambiguous_steps:
            space.restart()
            try:
                for move in self.moves:
                    space.expand(state)
                    state = space.successor(state, move)
            except AmbiguousStep:
                self._take(self._checked.moves or ())
        self._checked = self._checked._replace(moves=self.moves, is_proved=self._is_proved)
        return self._checked

    def quickly(self) -> None:
        effort = self.effort()
        if self._analyses.task.numbers:
            self._reduce_repeats(effort / 2)
        self._eliminate_actions(effort / 8)
        if len(self.moves) < _SHORT_PLAN:  # the states may be so few that the first neighbourhood has them all
            with self._statistics.capped("improving", effort / 8):
                self._search_neighbourhood()
        if not self.is_final:
            # The first searches count steps, so there is more to gain where costs differ.
            trust = _TO_REPLAN * min(max(self.stretch, 1) * (1 if self.has_equal_costs else 3), _MOST_STRETCH)
            self._replan(_Allowance(self._statistics, trust * effort, effort))
        self.by_wider_neighbourhoods()

    def by_wider_neighbourhoods(self) -> None:
        """Unless the narrowest, which is the plan's own states, would take too much."""
        space, effort = self._analyses.space, self.effort()
        space.restart()
        if not self.is_final:
            space.expand(0)
            if len(self.moves) * space.moves.size * (100 + 3 * space.state_size) < _MOST_AHEAD * effort:
                self._search_neighbourhoods(_Allowance(self._statistics, _TO_SEARCH * effort, effort))

    def by_neighbourhoods(self, work: float) -> None:
        self._eliminate_actions(work / 2)
        self._search_neighbourhoods(_Allowance(self._statistics, work / 2))

    def by_annealing(self, work: float, seed: int) -> Iterator[None]:
        """Replanning that also goes on from worse plans, ever less so. It pauses now and then."""
        replanner, first_cost = self._replanner(seed), self.cost
        for left in reversed(range(_SLICES)):
            replanner.slack = (1 + seed % 3) * left / _SLICES
            allowance, trials = _Allowance(self._statistics, work / _SLICES), 0
            with self._statistics.timing("improving"):
                while allowance.is_left and trials < len(self.moves) * work / _SLICES / _WORK_FOR_EACH_STEP:
                    _trial(replanner)
                    trials += 1
            self._take_replanned(replanner, first_cost)
            yield

    @cached_property
    def _has_ambiguous_steps(self) -> bool:
        return len(set(self._analyses.task.steps)) < self._analyses.task.operator_count

    def effort(self) -> float:
        task = self._analyses.task
        grounding = _TO_GROUND * (len(task.conditions.items) + len(task.results.items))
        return min(_START_UP + grounding + self._statistics.spent, _MOST_EFFORT)

    def _take(self, moves: Sequence[int]) -> None:
        self.moves, self.cost = list(moves), cost_of(self._analyses, moves)

    def _eliminate_actions(self, work: float) -> None:
        improver = PlanImprover(self._analyses.space, self.moves, self._analyses.meter)
        with self._statistics.capped("improving", work), suppress(Ungroundable):
            improver.eliminate_actions()
        self._take(improver.moves)

    def _reduce_repeats(self, work: float) -> None:
        from prodsys.planning.plans.cancellation import cancel_opposite_runs

        improver = PlanImprover(self._analyses.space, self.moves, self._analyses.meter)
        with self._statistics.capped("improving", work), suppress(Ungroundable):
            improver.batch_repeated_steps()
            cancel_opposite_runs(self._analyses.space, improver)
        self._take(improver.moves)

    def _replanner(self, seed: int) -> GoalReplanner:
        from prodsys.planning.plans.replanning import GoalReplanner

        self._analyses.space.restart()
        with self._statistics.timing("improving"):
            return GoalReplanner(
                self._analyses.space, self._analyses.relaxation, self.moves, self._analyses.meter, seed
            )

    def _replan(self, allowance: _Allowance) -> None:
        replanner, fruitless = self._replanner(0), 0
        with self._statistics.capped("improving", allowance.most):
            while allowance.is_left and fruitless < _TRIALS_FOR_A_STEP * len(replanner.moves):
                before, replanner.slack = replanner.cost, float(fruitless > _STUCK)
                fruitless = 0 if _trial(replanner) else fruitless + 1
                allowance.earn(before, replanner.cost)
        self._take_replanned(replanner, self.cost)
        if self.replanned:
            self._eliminate_actions(allowance.most / 8)

    def _take_replanned(self, replanner: GoalReplanner, first_cost: float) -> None:
        if replanner.cost < self.cost:
            self._take(replanner.moves)
            self._edges = _FIRST_EDGES
        self.replanned = 1 - self.cost / first_cost if first_cost else 0

    def _search_neighbourhoods(self, allowance: _Allowance) -> None:
        with self._statistics.capped("improving", allowance.most):
            while allowance.is_left and not self.is_final and self._edges < _MOST_EDGES:
                before = self.cost
                self._search_neighbourhood()
                allowance.earn(before, self.cost)

    def _search_neighbourhood(self) -> None:
        improver, before = PlanImprover(self._analyses.space, self.moves, self._analyses.meter), self.cost
        try:
            self._is_proved = improver.search_neighbourhood(self._edges)
        except (AmbiguousStep, Ungroundable):
            self._edges = _MOST_EDGES
            return
        self._take(improver.moves)
        self._edges = 2 * max(self._edges, improver.edges)
        if self.cost < before:
            with suppress(Ungroundable):
                improver.eliminate_actions()
            self._take(improver.moves)
