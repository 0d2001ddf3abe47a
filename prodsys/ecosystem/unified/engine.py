"""The engines that `register` adds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import IO, Any
from warnings import warn

from unified_planning.engines import Engine, LogLevel, LogMessage, PlanGenerationResult
from unified_planning.engines import PlanGenerationResultStatus as Status
from unified_planning.engines.mixins import OneshotPlannerMixin, OptimalityGuarantee
from unified_planning.model import Problem, ProblemKind

from prodsys.ecosystem.unified.expressions import Unsupported
from prodsys.ecosystem.unified.problem import Translation
from prodsys.ecosystem.unified.temporal import TemporalTranslation
from prodsys.ecosystem.unified.timed_plans import Inexact, overlaps_itself, timed_plan
from prodsys.errors import InputError, LimitReached, RunError
from prodsys.language.program import Program
from prodsys.limits import Budget
from prodsys.planning.options import METHODS, Request
from prodsys.planning.planner import OUT_OF_MEMORY, plan
from prodsys.planning.results import PlanResult
from prodsys.search.options import SearchSettings, require_method, settings_of

_KIND_VERSION = 2
_FEATURES = """
    ACTION_BASED FLAT_TYPING HIERARCHICAL_TYPING STATE_INVARIANTS
    NEGATIVE_CONDITIONS DISJUNCTIVE_CONDITIONS EQUALITIES EXISTENTIAL_CONDITIONS UNIVERSAL_CONDITIONS
    CONDITIONAL_EFFECTS FORALL_EFFECTS INCREASE_EFFECTS DECREASE_EFFECTS
    STATIC_FLUENTS_IN_BOOLEAN_ASSIGNMENTS STATIC_FLUENTS_IN_NUMERIC_ASSIGNMENTS STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS
    FLUENTS_IN_BOOLEAN_ASSIGNMENTS FLUENTS_IN_NUMERIC_ASSIGNMENTS FLUENTS_IN_OBJECT_ASSIGNMENTS
    SIMPLE_NUMERIC_PLANNING GENERAL_NUMERIC_PLANNING BOUNDED_TYPES UNDEFINED_INITIAL_NUMERIC
    INT_FLUENTS REAL_FLUENTS OBJECT_FLUENTS
    BOOL_FLUENT_PARAMETERS BOUNDED_INT_FLUENT_PARAMETERS BOOL_ACTION_PARAMETERS BOUNDED_INT_ACTION_PARAMETERS
    PLAN_LENGTH ACTIONS_COST INT_NUMBERS_IN_ACTIONS_COST REAL_NUMBERS_IN_ACTIONS_COST
    STATIC_FLUENTS_IN_ACTIONS_COST FLUENTS_IN_ACTIONS_COST
    FINAL_VALUE OVERSUBSCRIPTION INT_NUMBERS_IN_OVERSUBSCRIPTION REAL_NUMBERS_IN_OVERSUBSCRIPTION
""".split()
# A problem with time may have these, and the others but for those below.
_TIME_FEATURES = """
    CONTINUOUS_TIME TIMED_EFFECTS DURATION_INEQUALITIES SELF_OVERLAPPING MAKESPAN
    INT_TYPE_DURATIONS REAL_TYPE_DURATIONS STATIC_FLUENTS_IN_DURATIONS FLUENTS_IN_DURATIONS
""".split()
_NOT_WITH_TIME = """
    STATE_INVARIANTS OBJECT_FLUENTS STATIC_FLUENTS_IN_OBJECT_ASSIGNMENTS FLUENTS_IN_OBJECT_ASSIGNMENTS
    BOOL_FLUENT_PARAMETERS BOUNDED_INT_FLUENT_PARAMETERS BOOL_ACTION_PARAMETERS BOUNDED_INT_ACTION_PARAMETERS
    OVERSUBSCRIPTION INT_NUMBERS_IN_OVERSUBSCRIPTION REAL_NUMBERS_IN_OVERSUBSCRIPTION
""".split()


class SatisficingPlanner(Engine, OneshotPlannerMixin):  # type: ignore[misc]
    """Its `params` are `memory_limit` in bytes, and those of `prodsys.plan` that choose the search."""

    name = "prodsys"

    def __init__(
        self,
        method: str = "auto",
        heuristic: str | Sequence[str] | None = None,
        optimal: bool = False,
        lifted: bool = False,
        memory_limit: float | None = None,
        **settings: float | str,
    ) -> None:
        Engine.__init__(self)
        OneshotPlannerMixin.__init__(self)
        _check_params(method, heuristic, memory_limit, optimal=optimal, lifted=lifted)
        require_method(method, METHODS)
        if "time_limit" in settings or "timeout" in settings:
            raise InputError("a time limit is not among the params", hint="pass timeout= to solve")
        for name, value in settings.items():
            if (
                name in SearchSettings._fields
                and name != "trace_all"
                and isinstance(value, bool) != (name == "steepest")
            ):
                raise _wrong(name, "True or False" if name == "steepest" else "a number", value)
        heuristics = (heuristic,) if isinstance(heuristic, str) else tuple(heuristic or ())
        Request(method, heuristics, optimal, lifted, settings=settings_of(settings, [method])).check(Program())
        self._options: dict[str, Any] = {"method": method, "heuristic": heuristic, "lifted": lifted, **settings}
        self._optimal = optimal
        self._memory_limit = memory_limit

    @staticmethod
    def supported_kind() -> ProblemKind:
        return ProblemKind(_FEATURES + _TIME_FEATURES, version=_KIND_VERSION)

    @staticmethod
    def supports(problem_kind: ProblemKind) -> bool:
        return problem_kind <= SatisficingPlanner.supported_kind() and not _lacking_with_time(problem_kind)

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return bool(optimality_guarantee == OptimalityGuarantee.SATISFICING)

    def _solve(
        self,
        problem: Problem,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
    ) -> PlanGenerationResult:
        return self._solve_with_params(problem, heuristic, timeout, output_stream)

    def _solve_with_params(
        self,
        problem: Problem,
        heuristic: object = None,
        timeout: float | None = None,
        output_stream: IO[str] | None = None,
        warm_start_plan: object = None,
        **others: object,
    ) -> PlanGenerationResult:
        for name, given in {"heuristic": heuristic, "warm_start_plan": warm_start_plan, **others}.items():
            if given is not None:
                warn(f"{self.name} ignores the argument {name} of solve", stacklevel=3)
        budget = Budget(timeout, self._memory_limit)
        try:
            result = self._result(problem, budget)
        except Unsupported as error:
            result = self._without_plan(Status.UNSUPPORTED_PROBLEM, error.message)
        except LimitReached as limit:
            result = self._without_plan(_stopped_by(budget, limit.message), limit.message)
        except RunError as error:  # as on a division by zero
            result = self._without_plan(Status.INTERNAL_ERROR, error.message)
        result.metrics = {**(result.metrics or {}), "engine_internal_time": str(budget.elapsed)}
        if output_stream is not None:
            print(f"{self.name}: {result.status.name}", *result.log_messages or (), sep="\n", file=output_stream)
        return result

    def _result(self, problem: Problem, budget: Budget) -> PlanGenerationResult:
        # For an engine that is chosen by name, the library only warns.
        kind = problem.kind
        if not isinstance(problem, Problem) or not self.supports(kind):
            lacking = ", ".join(sorted(kind.features - self.supported_kind().features))
            lacking = lacking or f"{', '.join(_lacking_with_time(kind))} in a problem with time"
            raise Unsupported(f"{self.name} does not support {lacking}")
        options = {"optimal": self._optimal or self.optimality_metric_required, "budget": budget, **self._options}
        if not kind.features.isdisjoint(_TIME_FEATURES):
            return self._timed_result(problem, budget, options)
        translation = Translation(problem, budget)
        try:
            found = plan(translation.program, functions=translation.functions, **options)
        except RunError as error:
            if translation.pricing.met_negative and translation.program.objective is None:
                raise Unsupported(f"negative costs are not supported: {error.message}") from error
            raise
        if found.plan is None:
            return _with_counters(self._failure(found, budget, True), found)
        status = Status.SOLVED_OPTIMALLY if found.optimal and translation.keeps_optimum else Status.SOLVED_SATISFICING
        return _with_counters(PlanGenerationResult(status, translation.plan(found.plan), self.name), found)

    def _timed_result(self, problem: Problem, budget: Budget, options: dict[str, Any]) -> PlanGenerationResult:
        """No plan is called optimal: with its dependent events nearer together, it would be shorter."""
        translation = TemporalTranslation(problem, budget, has_locks=False)
        try:
            found = plan(translation.program, **options)
            if not problem.self_overlapping and overlaps_itself(found):  # that is rare, and locks slow a search
                translation = TemporalTranslation(problem, budget, has_locks=True)
                found = plan(translation.program, **options)
        except InputError as error:
            raise Unsupported(error.message) from error
        if found.plan is None:
            return _with_counters(self._failure(found, budget, translation.is_exact), found)
        try:
            result = PlanGenerationResult(Status.SOLVED_SATISFICING, timed_plan(translation, found), self.name)
        except Inexact as fault:
            result = self._without_plan(Status.UNSOLVABLE_INCOMPLETELY, str(fault))
        return _with_counters(result, found)

    def _failure(self, found: PlanResult, budget: Budget, is_exact: bool) -> PlanGenerationResult:
        is_proved = found.status == "unsolvable" and is_exact
        return self._without_plan(
            Status.UNSOLVABLE_PROVEN if is_proved else _stopped_by(budget, found.reason), found.reason
        )

    def _without_plan(self, status: Status, reason: str) -> PlanGenerationResult:
        is_fault = status in (Status.UNSUPPORTED_PROBLEM, Status.INTERNAL_ERROR)
        message = LogMessage(LogLevel.ERROR if is_fault else LogLevel.INFO, reason)
        return PlanGenerationResult(status, None, self.name, log_messages=[message])


class OptimalPlanner(SatisficingPlanner):
    name = "prodsys-opt"

    def __init__(self, optimal: bool = True, **params: Any) -> None:
        if not isinstance(optimal, bool):
            raise _wrong("optimal", "True or False", optimal)
        super().__init__(optimal=True, **params)

    @staticmethod
    def supported_kind() -> ProblemKind:
        return ProblemKind(_FEATURES, version=_KIND_VERSION)

    @staticmethod
    def supports(problem_kind: ProblemKind) -> bool:
        return bool(problem_kind <= OptimalPlanner.supported_kind())

    @staticmethod
    def satisfies(optimality_guarantee: OptimalityGuarantee) -> bool:
        return True


def _lacking_with_time(kind: ProblemKind) -> list[str]:
    return [] if kind.features.isdisjoint(_TIME_FEATURES) else sorted(kind.features.intersection(_NOT_WITH_TIME))


def _with_counters(result: PlanGenerationResult, found: PlanResult) -> PlanGenerationResult:
    result.metrics = {name: str(value) for name, value in found.stats.items()}
    return result


def _check_params(method: object, heuristic: object, memory_limit: object, **switches: object) -> None:
    """They often come from a configuration file, where "false" is text, and so true."""
    if not isinstance(method, str):
        raise _wrong("method", "the name of a method", method)
    names = heuristic if isinstance(heuristic, list | tuple) else [heuristic]
    if heuristic is not None and not all(isinstance(name, str) for name in names):
        raise _wrong("heuristic", "the name of a heuristic, or a list of names", heuristic)
    is_size = isinstance(memory_limit, int | float) and not isinstance(memory_limit, bool) and memory_limit > 0
    if memory_limit is not None and not is_size:
        raise _wrong("memory_limit", "a number of bytes above 0", memory_limit)
    for name, value in switches.items():
        if not isinstance(value, bool):
            raise _wrong(name, "True or False", value)


def _wrong(name: str, wanted: str, given: object) -> InputError:
    return InputError(f"{name} must be {wanted}, not {given!r}")


def _stopped_by(budget: Budget, reason: str) -> Status:
    if budget.reached:
        return Status.TIMEOUT if budget.elapsed >= budget.time_limit else Status.MEMOUT
    return Status.MEMOUT if reason == OUT_OF_MEMORY else Status.UNSOLVABLE_INCOMPLETELY
