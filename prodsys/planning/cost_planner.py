"""Planning by the operators' costs alone, which makes a result of whatever ends the search."""

from __future__ import annotations

from math import inf

from prodsys.instance import Instance
from prodsys.limits import OutOfWork
from prodsys.planning.attempt import Attempt
from prodsys.planning.incumbent import Incumbent
from prodsys.planning.options import Request
from prodsys.planning.results import PlanResult, concluded
from prodsys.planning.spaces.problems import LiftedProblem
from prodsys.planning.statistics import SearchStatistics


class CostPlanner:
    """One run for a program with no invariants and no objective, with at most `work` spent on its search."""

    def __init__(self, instance: Instance, request: Request, work: float = inf) -> None:
        self._instance = instance
        self._request = request
        self._statistics = SearchStatistics(instance.budget)
        self._statistics.seconds["reading"] = instance.budget.elapsed
        self._work = work
        self._incumbent = Incumbent(instance, request, self._statistics)

    @property
    def spent(self) -> float:
        """In the units of `work`."""
        is_lifted = self._incumbent.stats.get("space") == "lifted"
        return self._statistics.spent * (LiftedProblem.slowness if is_lifted else 1)

    def run(self) -> PlanResult:
        return concluded(self._plan, self.result)

    def _plan(self) -> None:
        try:
            Attempt(self._instance, self._request, self._statistics, self._incumbent, self._work).run()
        except OutOfWork:
            if self._incumbent.pending:
                self._incumbent.accept(self._incumbent.pending)
            raise

    def result(self, stopped_by: str = "") -> PlanResult:
        return self._incumbent.result(stopped_by)
