"""The planner's entry: checks a request, and plans a sequence of steps, a schedule or a decomposition."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import inf
from typing import TYPE_CHECKING

from prodsys import kernels
from prodsys.database.types import kind_of
from prodsys.errors import InputError, LimitReached
from prodsys.instance import Functions, Instance
from prodsys.language.program import Program
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.planning.instance import Tasks, planning_instance
from prodsys.planning.options import METHODS, Event, Request
from prodsys.planning.results import OUT_OF_MEMORY as OUT_OF_MEMORY
from prodsys.planning.results import PlanResult, Run
from prodsys.planning.sequential import sequential_planner
from prodsys.search.options import require_method, settings_of

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


def plan(
    source: Program | Engine,
    *,
    method: str = "auto",
    optimal: bool = False,
    heuristic: str | Sequence[str] | None = None,
    goal: str | None = None,
    tasks: Tasks | None = None,
    lifted: bool = False,
    relax: bool = False,
    anytime: bool = False,
    on_plan: Callable[[PlanResult], object] | None = None,
    jobs: int = 1,
    trace: Callable[[Event], object] | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
    **settings: float | str,
) -> PlanResult:
    """Find a plan; with `optimal`, a cheapest one, or one with the best value of the program's objective.

    Where operators have durations, the result has a schedule, and the makespan takes the place of the cost.

    It starts from an engine's present facts, or from a program's once its rules have run. `goal` and `tasks` take the
    place of the program's own, `lifted` searches without grounding, and `relax` adds the plan's partial order.
    With `anytime` it goes on to ever cheaper plans, and gives each to `on_plan`, until the
    budget ends or one is proved cheapest. `jobs` is the number of processes. `ask` answers the rules' questions.
    `tasks` are text, or a list such as [("deliver", "p1")].
    `settings` are the fields of `search.options.SearchSettings`.
    """
    if not isinstance(heuristic, str | Sequence | None):
        hint = "write a `heuristic` statement and choose `file`; prodsys.search takes Python functions"
        raise InputError(f"expected the name of a heuristic, not {kind_of(heuristic)}", hint=hint)
    heuristics = (heuristic,) if isinstance(heuristic, str) else tuple(heuristic or ())
    require_method(method, METHODS)
    chosen = settings_of(settings, [method], plan.__kwdefaults__ or ())
    request = Request(method, heuristics, optimal, lifted, relax, chosen, trace, anytime, jobs, on_plan)
    try:
        instance = planning_instance(source, functions, budget or Budget(), goal, ask, tasks, seed=chosen.seed)
    except LimitReached as limit:
        return PlanResult("gave_up", reason=limit.message, stats={})
    planner = Planner(instance, request)
    try:
        return planner.run()
    except KeyboardInterrupt:
        if not anytime:
            raise
        return planner.result("interrupted")


class Planner:
    """One run, with at most `work` spent on its search. `result` says what is known, also after an interruption."""

    def __init__(self, instance: Instance, request: Request, work: float = inf) -> None:
        kernels.require_fresh()
        request.check(instance.program)
        if on_plan := request.on_plan:
            request = request._replace(on_plan=lambda result: on_plan(_public(result)))
        self._planner: Run
        if instance.program.is_hierarchical:
            from prodsys.planning.hierarchical.planner import HierarchicalPlanner

            self._planner = HierarchicalPlanner(instance, request, work)
        elif instance.program.is_temporal and instance.program.from_pddl:
            from prodsys.planning.temporal.durative_planner import DurativePlanner

            self._planner = DurativePlanner(instance, request, work)
        elif instance.program.is_temporal:
            from prodsys.planning.temporal.plain_planner import PlainPlanner

            self._planner = PlainPlanner(instance, request, work)
        else:
            self._planner = sequential_planner(instance, request, work)

    def run(self) -> PlanResult:
        return _public(self._planner.run())

    def result(self, stopped_by: str = "") -> PlanResult:
        return _public(self._planner.result(stopped_by))


def _public(result: PlanResult) -> PlanResult:
    cost, objective, makespan = map(to_python, (result.cost, result.objective, result.makespan))
    return result._replace(cost=cost, objective=objective, makespan=makespan)
