"""Heuristic audit and method comparison, on a planning problem."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys import display, kernels
from prodsys.errors import InputError, LimitReached
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Functions, Instance
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.limits import Budget, Meter
from prodsys.planning.ground_space import AmbiguousStep
from prodsys.planning.instance import planning_instance, require_no_tasks
from prodsys.planning.objectives.searched import searched
from prodsys.planning.options import METHODS, Request, Unhandled, check_heuristics
from prodsys.planning.planner import Planner
from prodsys.planning.plans.validation import replay
from prodsys.planning.results import PlanResult
from prodsys.planning.spaces.problems import LiftedProblem, Problem, problem_of
from prodsys.search.exploration import Exploration
from prodsys.search.heuristic_audit import DEFAULT_LIMIT, Audit, judge
from prodsys.search.options import require_method, settings_of

if TYPE_CHECKING:
    from networkx import DiGraph

    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

SECONDS_FOR_A_METHOD = 5.0
_BRIEF_SECONDS = 1.0  # in a longer run, imports take no share to speak of
_LIFTED_LIMIT = 100_000


class Trial(NamedTuple):
    """`result.status` is "unhandled" where the problem has a feature that the method lacks."""

    method: str
    result: PlanResult


class Comparison(list[Trial]):
    """A list of trials that a notebook shows as a table."""

    @property
    def graph(self) -> DiGraph:
        """A networkx DiGraph of the methods' plans, which share their nodes while they agree."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)


def audit(
    source: Program | Engine,
    heuristic: str = "file",
    *,
    against: str | None = None,
    limit: int | None = None,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> Audit:
    """Whether a heuristic is admissible, monotonic, and more informed than another, on up to `limit` states."""
    try:
        return audited(planning_instance(source, functions, budget or Budget(), goal, ask), heuristic, against, limit)
    except LimitReached as stop:
        return Audit("gave_up", None, None, None, 0, {}, stop.message)


def audited(
    instance: Instance, heuristic: str, against: str | None, limit: int | None, catch_interrupt: bool = False
) -> Audit:
    kernels.require_fresh()
    require_no_tasks(instance.program, "auditing a heuristic", "a heuristic estimates the way to a goal")
    if instance.program.is_temporal:
        hint = "a heuristic estimates a cost and not a makespan: audit the program without its durations"
        raise InputError("a program with durations cannot be audited", hint=hint)
    names = [heuristic, *filter(None, [against])]
    check_heuristics(names, instance.program)
    instance = searched(instance).instance
    problem = problem_of(instance, Meter(instance.budget), names, whole=True, lifted=False)
    try:
        return _audited(instance, problem, heuristic, against, limit, catch_interrupt)
    except Ungroundable as cause:
        problem = LiftedProblem(instance, Meter(instance.budget), str(cause))
        return _audited(instance, problem, heuristic, against, limit, catch_interrupt)


def _audited(
    instance: Instance, problem: Problem, heuristic: str, against: str | None, limit: int | None, catch_interrupt: bool
) -> Audit:
    for name in filter(None, (heuristic, against)):
        if isinstance(problem, LiftedProblem) and problem.usable(name, True) != name:
            raise InputError(
                f"{name} needs a ground task, and here {problem.because}", hint="use blind, goal-count or file"
            )
    if limit is None:
        limit = _LIFTED_LIMIT if isinstance(problem, LiftedProblem) else DEFAULT_LIMIT
    rival = problem.heuristic(against) if against else None
    exploration = Exploration(problem.space, problem.heuristic(heuristic), problem.meter, rival, limit)
    instance.budget.activity = lambda: f"exploring ({exploration.states:,} states)"
    printer = Printer(instance.program)
    with naming_ambiguity(instance, problem, exploration):
        return judge(
            exploration,
            rival is not None,
            instance.budget,
            problem.facts,
            lambda move: printer.fact(*problem.step(move)),
            catch_interrupt,
        )


@contextmanager
def naming_ambiguity(instance: Instance, problem: Problem, exploration: Exploration) -> Iterator[None]:
    """Replays the way to a step with two outcomes, as that raises an error with the variable's name."""
    try:
        yield
    except AmbiguousStep as ambiguity:
        state, move = ambiguity.args
        replay(instance, map(problem.step, [*exploration.path_to(state), move]))
        raise


def compare(
    source: Program | Engine,
    methods: Iterable[str] = (),
    *,
    time_limit: float = SECONDS_FOR_A_METHOD,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    **settings: float | str,
) -> Comparison:
    """Run each method, or all, with a time limit of its own. A method may name its heuristic: "astar:max"."""
    seed = settings_of({"seed": settings.get("seed", 0)}, [], ()).seed
    instance = planning_instance(source, functions, Budget(), goal, ask, seed=seed)
    requests = requests_for([methods] if isinstance(methods, str) else methods, (), settings, instance.program)
    return Comparison(trial(instance, *each, lambda: nullcontext(Budget(time_limit))) for each in requests.items())


def requests_for(
    methods: Iterable[str], heuristics: tuple[str, ...], given: dict[str, float | str], program: Program
) -> dict[str, Request]:
    """`heuristics` are for the methods that take guidance and name none."""
    require_no_tasks(program, "comparing search methods", "only the method auto plans for tasks: use `plan`")
    requests = {}
    for name in list(methods) or METHODS:
        method, _, own = name.partition(":")
        usual = () if require_method(method, METHODS).guidance == "none" else heuristics
        requests[name] = Request(method, tuple(own.split(",")) if own else usual)
        requests[name].check(program)
    settings = settings_of(given, [request.method for request in requests.values()])
    return {name: request._replace(settings=settings) for name, request in requests.items()}


def trial(
    instance: Instance, name: str, request: Request, new_budget: Callable[[], AbstractContextManager[Budget]]
) -> Trial:
    """A brief run that had to import its code is made again, or whichever method came first would seem slow."""

    def run() -> PlanResult:
        with new_budget() as budget:
            return Planner(instance._replace(budget=budget), request).run()

    modules = len(sys.modules)
    try:
        result = run()
        is_skewed = len(sys.modules) > modules and result.stats.get("seconds", 0) < _BRIEF_SECONDS
        return Trial(name, run() if is_skewed else result)
    except Unhandled as error:
        return Trial(name, PlanResult("unhandled", reason=error.message, stats={}))
