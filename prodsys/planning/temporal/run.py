"""What the planners for pddl-lite's durations and for PDDL's durative actions share."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from prodsys.database.tables import Database
from prodsys.errors import InputError, RunError
from prodsys.grounding.reachability import GroundingMeter
from prodsys.grounding.task import Ungroundable
from prodsys.grounding.temporal.grounder import DatabaseOf, TemporalTask
from prodsys.instance import Instance
from prodsys.language.values import Fact
from prodsys.limits import OutOfWork
from prodsys.planning.options import Request
from prodsys.planning.results import PlanResult, Run, concluded
from prodsys.planning.sequential import sequential_planner
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.temporal.candidates import TemporalIncumbent
from prodsys.planning.temporal.portfolio import TemporalPortfolio
from prodsys.planning.temporal.problem import TemporalProblem
from prodsys.planning.temporal.refining import Refinement

FOR_A_SIDE_QUESTION = 300_000_000  # work


class TemporalRun:
    """One run, with at most `work` spent on its search. A subclass defines `_plan`."""

    def __init__(self, instance: Instance, request: Request, work: float) -> None:
        if request.jobs > 1:
            raise InputError("several jobs cannot share a program with durations", hint="leave the option out")
        if request.relax:
            from prodsys.planning.plans.deordering import require_relaxable

            require_relaxable(instance.program)
        self._instance, self._request, self._work = instance, request, work
        self._statistics = SearchStatistics(instance.budget)
        self._statistics.seconds["reading"] = instance.budget.elapsed
        self._incumbent = TemporalIncumbent(instance, request, self._statistics)
        self._sequential: Run | None = None  # while one runs

    def run(self) -> PlanResult:
        return concluded(self._plan, self.result)

    def result(self, stopped_by: str = "") -> PlanResult:
        return self._incumbent.result(stopped_by)

    def _plan(self) -> None:
        raise NotImplementedError

    @contextmanager
    def _grounding(self) -> Iterator[DatabaseOf]:
        """Whatever keeps a program from being ground leaves the block as `Ungroundable`."""
        instance = self._instance
        bound = GroundingMeter(instance.budget)
        instance.budget.activity = lambda: f"grounding, where {growth}" if (growth := bound.growth()) else "grounding"

        def database_of(facts: Sequence[Fact]) -> Database:
            database = Database(bound, instance.functions)
            database.add_facts(facts)
            return database

        try:
            with self._statistics.timing("grounding"):
                yield database_of
        except OutOfWork:
            if not bound.verdict:
                raise
            raise Ungroundable(": ".join(filter(None, (bound.verdict, bound.growth())))) from None
        except RunError as error:  # it counts only in a state that is really reached
            raise Ungroundable(f"in some state that might be reached: {error.message}") from None
        finally:
            bound.close()
            instance.budget.activity = self._incumbent.activity

    def _problem(self, given: TemporalTask) -> TemporalProblem:
        self._incumbent.stats.update(space="ground", facts=given.task.basic_count, operators=given.task.operator_count)
        return TemporalProblem(given, self._statistics)

    def _search(
        self, portfolio: TemporalPortfolio, freer: Callable[[TemporalProblem], TemporalProblem | None]
    ) -> Refinement | None:
        """What has become of the first plan that passes its replay, if there is one."""
        incumbent, request = self._incumbent, self._request
        incumbent.stats["heuristic"] = "portfolio"
        for found in portfolio.plans():
            incumbent.stats["found_by"] = found.by
            refinement = Refinement(found, partial(freer, found.problem), incumbent, self._statistics)
            refinement.briefly()
            if incumbent.accept():
                if request.anytime or request.optimal:
                    refinement.endlessly(request.anytime)
                    incumbent.accept()
                incumbent.mark_optimal(None)
                return refinement
        return None

    def _in_sequence(self, instance: Instance, request: Request, work: float) -> PlanResult:
        self._sequential = sequential_planner(instance, request, work)
        result = self._sequential.run()
        self._sequential = None
        return result
