"""Plans for a pddl-lite program with durations. Every schedule is a sequence of whole steps, so those are searched."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from prodsys.grounding.task import Ungroundable
from prodsys.grounding.temporal.grounder import PlainGrounder
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.limits import OutOfWork
from prodsys.planning.objectives.invariants import HOLDS
from prodsys.planning.objectives.searched import better_than, keeping, without_objective
from prodsys.planning.objectives.statements import invariants_of, objective_of
from prodsys.planning.options import Request, Unhandled
from prodsys.planning.results import PlanResult
from prodsys.planning.temporal.candidates import LARGEST_PROVED
from prodsys.planning.temporal.portfolio import TemporalPortfolio
from prodsys.planning.temporal.run import FOR_A_SIDE_QUESTION, TemporalRun
from prodsys.planning.temporal.sequential import (
    capacities_of,
    ready_to_ground,
    reworded,
    within_capacities,
    without_times,
)
from prodsys.planning.verdicts import failed_replay

_HAS_CONSTRAINTS = "with a constraint, the search does not cover every way for steps to overlap"
_HAS_CHANGING_DURATIONS = "the search has no bound for a duration that is computed from a number that changes"
_HAS_UNCERTAIN_CONFLICTS = "the state decides what some step reads or changes, so the search may miss an overlap"
_IS_LARGE = f"a proof needs a makespan below {LARGEST_PROVED:g}"


class PlainPlanner(TemporalRun):
    """The timed searches need a ground task and a free choice of method. Otherwise, and for an objective, a sequence is
    planned as if there were no time, and then scheduled."""

    def __init__(self, instance: Instance, request: Request, work: float) -> None:
        self._objective = objective_of(instance.program)
        self._is_open_choice = request.method == "auto" and not (request.heuristics or request.lifted or request.trace)
        if request.optimal and not (self._objective or self._is_open_choice):
            hint = "leave out the method, the heuristic, lifted and trace"
            raise Unhandled("only the default search can prove a makespan optimal", hint=hint)
        super().__init__(instance, request, work)
        self._unscheduled: PlanResult | None = None  # a sequence, until it has its times
        self._unprovable = _HAS_CONSTRAINTS if invariants_of(instance.program) and not self._objective else ""

    def result(self, stopped_by: str = "") -> PlanResult:
        if sequential := self._sequential:
            self._sequential = None
            self._unscheduled = sequential.result(stopped_by)
        if self._unscheduled:
            self._incumbent.lift_limits()
            self._take(self._unscheduled)
        result = super().result(stopped_by)
        if self._request.optimal and result.plan is not None and not result.optimal:
            return result._replace(reason=self._unprovable or stopped_by)
        return result

    def _plan(self) -> None:
        capacities = capacities_of(self._instance)
        instance = within_capacities(self._instance, capacities)
        if self._is_open_choice and not self._objective:
            try:
                self._search_ground(instance, capacities, self._work)
            except Ungroundable as cause:
                self._unprovable = f"a proof needs a ground task, and {cause}"
            self._incumbent.accept()
            if self._incumbent.known.plan is not None:
                return
        self._plan_sequence(instance)
        value = self._incumbent.known.objective
        if self._objective and value is not None and self._is_open_choice and not instance.budget.reached:
            self._request = self._request._replace(optimal=False, anytime=False)
            with suppress(Ungroundable, OutOfWork):  # of the plans that are as good, one that ends sooner
                as_good = better_than(without_objective(instance), self._objective, value, or_equal=True)
                self._search_ground(as_good, capacities, FOR_A_SIDE_QUESTION)

    def _search_ground(self, instance: Instance, capacities: Mapping[Value, int], work: float) -> None:
        statistics, invariants = self._statistics, invariants_of(instance.program)
        kept = ready_to_ground(keeping(without_objective(instance), invariants))
        if not kept.program.operators:
            return
        with self._grounding() as database_of:
            grounder = PlainGrounder(kept.program, kept.facts, capacities, [HOLDS], database_of, statistics.meter)
            given = grounder.task()
            problems = [self._problem(given)] if given else []
        if given is None:
            return
        statistics.cap = statistics.spent + work
        refinement = self._search(TemporalPortfolio(iter(problems), statistics), lambda _: None)
        if refinement is None and self._incumbent.refusal:
            raise failed_replay(self._incumbent.refusal)
        if refinement is None or invariants or self._objective:
            return
        if max(given.activities.terms, default=-1) >= 0:
            self._unprovable = _HAS_CHANGING_DURATIONS
        elif refinement.is_critical or (given.has_plain_reads and _changes_are_fixed(instance.program)):
            self._incumbent.mark_optimal(refinement.bound)
            is_large = (self._incumbent.known.makespan or 0) >= LARGEST_PROVED
            self._unprovable = _IS_LARGE if is_large else _HAS_UNCERTAIN_CONFLICTS
        else:
            self._unprovable = _HAS_UNCERTAIN_CONFLICTS

    def _plan_sequence(self, instance: Instance) -> None:
        """This also explains why there is no plan."""
        request = self._request._replace(relax=False, on_plan=self._take if self._request.on_plan else None)
        if not self._objective:
            request = request._replace(optimal=False)
        self._take(self._in_sequence(without_times(instance), request, self._work))

    def _take(self, result: PlanResult) -> None:
        incumbent, self._unscheduled = self._incumbent, result
        if result.plan is None:
            incumbent.known = reworded(result)
        else:
            if self._instance.budget.reached:
                incumbent.lift_limits()
            if not incumbent.accept_sequence(result.plan):
                assert incumbent.refusal
                raise failed_replay(incumbent.refusal)
            if self._objective:
                incumbent.known = incumbent.known._replace(optimal=result.optimal)
            incumbent.mark_optimal(None)
        incumbent.adopt(result.stats)
        self._unscheduled = None


def _changes_are_fixed(program: Program) -> bool:
    """Whether each step changes the same facts in every state. If not, the ground task sees conflicts that are none."""
    fluents = basic_fluents(program).union(*(stratum.relations for stratum in fluent_strata(program)))
    return not any(
        not fluents.isdisjoint(reads(scope, program.functions))
        or (isinstance(effect, nodes.Retract) and None in effect.pattern.arguments)
        for operator in program.operators
        for scope, effect in simple_effects(operator.effects)
    )
