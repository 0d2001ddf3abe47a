"""Planning with one search: that of a named method or heuristic, or the A* that proves a plan cheapest."""

from __future__ import annotations

from prodsys.limits import OutOfWork
from prodsys.planning.ground_space import AmbiguousPath, AmbiguousStep
from prodsys.planning.incumbent import Candidate, Incumbent
from prodsys.planning.options import ADMISSIBLE, METHODS, PLAN_SPACE_METHODS, Request, Unhandled
from prodsys.planning.results import PlanResult
from prodsys.planning.spaces.problems import LiftedProblem, Problem
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.wording import exhausted, tracer
from prodsys.search.algorithm import Search, Status
from prodsys.search.best_first import BestFirst
from prodsys.search.methods import search_for


def search_alone(problem: Problem, request: Request, statistics: SearchStatistics, incumbent: Incumbent) -> None:
    if request.method in PLAN_SPACE_METHODS:
        search, proves = _plan_space_search(request, problem), False
        if request.method == "goal-stack":
            incumbent.stats["goal_order"] = request.settings.goal_order
    else:
        search, proves = _state_space_search(request, problem, incumbent)
    statistics.searches.append(search)
    _run(search, statistics, "searching")
    if search.solution is not None:
        incumbent.accept(Candidate(problem, search.solution, proves, getattr(search, "order", None)))
    elif search.status is Status.GAVE_UP:
        incumbent.known = PlanResult("gave_up", reason=search.failure)
    else:
        # A search that keeps no states counts them again and again.
        states = 0 if search.states > search.parents.size else search.states
        incumbent.known = exhausted(problem, states, search.pruned)


def prove_optimal(
    problem: Problem, statistics: SearchStatistics, incumbent: Incumbent, work: float, is_counted: bool
) -> None:
    """Look for a cheaper plan than the known one, with an admissible heuristic and this much work."""
    assert incumbent.known.cost is not None
    problem.space.forget_from(1)
    heuristic = problem.heuristic(problem.usable(None, True))
    search = BestFirst(problem.space, heuristic, problem.meter, bound=float(incumbent.known.cost))
    statistics.cap = statistics.spent + work / problem.slowness
    if is_counted:
        statistics.searches.append(search)
    try:
        _run(search, statistics, "proving")
    except OutOfWork:
        return
    if search.solution is None:
        incumbent.mark_optimal(problem)
    else:
        incumbent.accept(Candidate(problem, search.solution, True))


def _run(search: Search, statistics: SearchStatistics, phase: str) -> None:
    try:
        with statistics.watching(phase, search):
            search.run()
    except AmbiguousStep as ambiguity:
        state, move = ambiguity.args
        raise AmbiguousPath([*search.path_to(state), move]) from None


def _state_space_search(request: Request, problem: Problem, incumbent: Incumbent) -> tuple[Search, bool]:
    """The search, and whether what it finds is proved cheapest."""
    method = "astar" if request.method == "auto" and request.optimal else request.method
    kind = METHODS[method]
    wanted = request.heuristics or ("blind" if kind.guidance == "none" else None,)
    names = [problem.usable(name, kind.guidance != "any") for name in wanted]
    incumbent.stats["heuristic"] = ",".join(names)
    heuristics = [problem.heuristic(name, by_cost=method != "auto") for name in names]
    search: Search
    if method == "auto":
        from prodsys.search.lazy_greedy import LazyGreedy

        search = LazyGreedy(problem.space, heuristics[0], problem.meter, isinstance(problem, LiftedProblem))
    else:
        search = search_for(method, problem.space, heuristics, problem.meter, request.settings)
    if request.trace:
        search.trace = tracer(problem, request.trace)
    is_cheapest = kind.cheapest == "always" or (kind.cheapest == "if costs are equal" and problem.has_equal_costs)
    return search, is_cheapest and (kind.guidance == "none" or names[0] in ADMISSIBLE)


def _plan_space_search(request: Request, problem: Problem) -> Search:
    if isinstance(problem, LiftedProblem):
        raise Unhandled.by(request.method, f"programs that cannot be grounded, and here {problem.because}")
    if request.method == "goal-stack":
        from prodsys.planning.classical.goal_stack import GoalStack

        return GoalStack(problem, request.trace, request.settings.goal_order == "written")
    from prodsys.planning.classical.pocl import POCLSearch

    return POCLSearch(problem, request.trace, request.settings.trace_all)
