"""A ground temporal task with the means to search it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import inf

from prodsys.grounding.temporal.grounder import TemporalTask
from prodsys.planning.algorithms.lookahead import Lookahead
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic, Relaxation
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.temporal.relaxed_plan import TimedRelaxedPlan
from prodsys.planning.temporal.search import TimedSearch
from prodsys.planning.temporal.walker import Walker
from prodsys.steps import Step
from prodsys.tuples import NamedTuple

FAR = 100_000  # a stride


class Manner(NamedTuple):
    """How a timed search goes about it; see `TimedSearch` and `TimedRelaxedPlan`."""

    haste: float
    thrift: float
    stride: int = 0
    noise: float = 0
    seed: int = 0


class TemporalProblem:
    """Its searches share one timeline, so only the one that is `running` may go on."""

    def __init__(self, given: TemporalTask, statistics: SearchStatistics, is_lenient: bool = False) -> None:
        self.given, self.statistics = given, statistics
        self.walker = Walker(given, statistics.meter, is_lenient)
        self.relaxation = Relaxation(self.walker.space)
        self.relaxed_plan = TimedRelaxedPlan(self.relaxation, self.walker, given.quantities, statistics.meter)
        self.running: TimedSearch | None = None
        self.least_overdue: tuple[TemporalProblem, Sequence[int]] | None = None  # a lenient problem, and its best plan
        self.short_run = 2_000_000 + 150 * self.relaxation.size  # the work in which a search that goes well ends

    @cached_property
    def _guide(self) -> FFHeuristic | None:
        if not self.given.task.numbers:
            return None
        from prodsys.planning.numeric.resources import ResourceHeuristic

        return ResourceHeuristic(self.relaxation, self.statistics.meter, False)

    @cached_property
    def _lookahead(self) -> Lookahead:
        return Lookahead(self.walker.space, self.relaxation, self.relaxed_plan, self.statistics.meter)

    def restart(self) -> None:
        self.running = None
        self.walker.space.restart()
        self.walker.timeline.cut(0)

    def search(self, manner: Manner, bound: float = inf) -> TimedSearch:
        """From where the walker stands."""
        plan = self.relaxed_plan
        plan.thrift, plan.noise, plan.seed = manner.thrift, manner.noise, manner.seed
        lookahead = self._lookahead if manner.stride else None
        search = self.running = TimedSearch(
            self.walker, plan, self._guide, lookahead, self.statistics.meter, manner.haste, manner.stride, bound
        )
        self.statistics.searches.append(search)
        return search

    def step(self, move: int) -> Step:
        return Step(*self.given.grounding.step(self.given.task.steps[move] >> 2))
