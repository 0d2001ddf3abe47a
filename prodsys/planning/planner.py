"""Runs a planning method: ground if that is possible, search, and replay what is found."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from math import inf
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys import kernels
from prodsys.database.fields import kind_of
from prodsys.errors import InputError, LimitReached, RunError, counted
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.limits import Budget, OutOfWork
from prodsys.planning.account import Account
from prodsys.planning.options import ADMISSIBLE, METHODS, PLAN_SPACE_METHODS, Event, Request, Unhandled
from prodsys.planning.packed import AmbiguousStep
from prodsys.planning.portfolio.turns import AmbiguousPath, Tables
from prodsys.planning.problems import GroundProblem, LiftedProblem, Problem, problem_of
from prodsys.planning.start import start_of
from prodsys.planning.steps import Step
from prodsys.planning.validation import replay
from prodsys.rules.starting import Functions, Start
from prodsys.search.base import Search
from prodsys.search.best_first import BestFirst
from prodsys.search.methods import search_for
from prodsys.search.options import require_method, settings_of

if TYPE_CHECKING:
    from prodsys.planning.blockers import Blocker
    from prodsys.planning.orders import PartialOrder
    from prodsys.rules.actions import Asker
    from prodsys.rules.engine import Engine

# The work, a few milliseconds of it, that is spent on looking for a cheapest plan once there is a plan.
_POLISH = 3_000_000
_LIFTED_SLOWNESS = 100  # how much longer the same work takes in the lifted space
_EXACT_SUMS = 2**53  # searches add costs as floats


class PlanResult(NamedTuple):
    """`status` is "solved", "unsolvable" (proved) or "gave_up". `optimal` is true only if that is proved."""

    status: str
    plan: tuple[Step, ...] | None = None
    cost: float | None = None
    optimal: bool = False
    reason: str = ""  # why there is no plan
    blockers: tuple[Blocker, ...] = ()  # from the goal to the root of the trouble, where that is known
    stats: dict[str, Any] = {}  # noqa: RUF012 (never changed in place)
    order: PartialOrder | None = None  # from the partial-order method, or if relaxing was asked for

    @property
    def graph(self) -> Any:
        """A networkx DiGraph of the steps."""
        from prodsys.pictures.notebook import graph_of

        return graph_of(self)

    def _repr_html_(self) -> str:
        from prodsys.pictures.notebook import html_of

        return html_of(self)


def plan(
    source: Program | Engine,
    *,
    method: str = "auto",
    optimal: bool = False,
    heuristic: str | Sequence[str] | None = None,
    goal: str | None = None,
    lifted: bool = False,
    relax: bool = False,
    anytime: bool = False,
    on_plan: Callable[[PlanResult], object] | None = None,
    jobs: int = 1,
    trace: Callable[[Event], object] | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
    **settings: float,
) -> PlanResult:
    """Find a plan; with `optimal`, a cheapest one.

    It starts from an engine's present facts, or from a program's once its rules have run. `goal` gives
    conditions in place of the program's own, `lifted` searches without grounding, and `relax` adds the
    plan's partial order. With `anytime` it goes on to ever cheaper plans, and gives each to `on_plan`, until the
    budget ends or one is proved cheapest. `jobs` is the number of processes. `ask` answers the rules' questions.
    `settings` are the fields of `search.options.Settings`.
    """
    if not isinstance(heuristic, str | Sequence | None):
        hint = "write a `heuristic` statement and choose `file`; prodsys.search takes Python functions"
        raise InputError(f"expected the name of a heuristic, not {kind_of(heuristic)}", hint=hint)
    heuristics = (heuristic,) if isinstance(heuristic, str) else tuple(heuristic or ())
    require_method(method, METHODS)
    chosen = settings_of(settings, [method])
    request = Request(method, heuristics, optimal, lifted, relax, chosen, trace, anytime, jobs, on_plan)
    try:
        start = start_of(source, functions, budget or Budget(), goal, ask)
    except LimitReached as limit:
        return PlanResult("gave_up", reason=limit.message, stats={})
    planner = Planner(start, request)
    try:
        return planner.run()
    except KeyboardInterrupt:
        if not anytime:
            raise
        return planner.result("interrupted")


class Planner:
    """One run, with at most `work` spent on its search. `result` says what is known, also after an interruption."""

    def __init__(self, start: Start, request: Request, work: float = inf) -> None:
        kernels.require_fresh()
        request.check(start.program)
        self._start = start
        self._request = request
        self._account = Account(start.budget)
        self._account.seconds["reading"] = start.budget.elapsed
        self._work = work
        self._search: Search | None = None
        self._unchecked: tuple[Problem, Sequence[int], bool] | None = None
        self._stats: dict[str, Any] = {"method": request.method}
        self._known = PlanResult("gave_up")

    def run(self) -> PlanResult:
        try:
            self._solve()
        except LimitReached as limit:
            return self.result(limit.message)
        except OutOfWork:
            return self.result("it took too much work")
        except MemoryError:
            return self.result("the machine ran out of memory")
        return self.result()

    def result(self, stopped_by: str = "") -> PlanResult:
        if self._unchecked:  # a limit must not cost a plan that is already found
            self._start.budget.reached = True  # or a timer would go on checking it
            self._accept(*self._unchecked, self._start._replace(budget=Budget()))
        phases = {name: round(seconds, 3) for name, seconds in self._account.seconds.items()}
        progress = {name: list(points) for name, points in self._account.progress.items()}
        times = {"seconds": round(self._start.budget.elapsed, 3), "phases": phases, "progress": progress}
        known = self._known._replace(stats=self._stats | self._account.counters() | times)
        return known._replace(reason=stopped_by or known.reason) if known.status == "gave_up" else known

    def _solve(self) -> None:
        request = self._request
        # The classical methods are there to be watched and compared, so they get the space as it is.
        whole = request.method != "auto"
        with self._account.timing("grounding"):
            problem = problem_of(self._start, self._account, request.heuristics, whole, request.lifted)
        if isinstance(problem, LiftedProblem):
            self._stats.update(space="lifted", lifted_because=problem.because)
        else:
            self._stats.update(space="ground", facts=problem.task.basic_count, operators=problem.task.operator_count)
            if not problem.goal_is_reachable:
                self._explain_unreachable(problem)
                return
        self._allow(self._work, problem)
        self._start.budget.activity = self._searching
        is_open_choice = request.method == "auto" and not request.heuristics and not (request.optimal and request.trace)
        if is_open_choice and isinstance(problem, GroundProblem):
            try:
                self._take_turns(problem)
            except AmbiguousPath as ambiguity:  # the replay meets it too, and raises with the variable's name
                replay(self._start, map(problem.step, ambiguity.args[0]))
                raise
        else:
            self._search_alone(problem)
        if self._known.status == "solved" and not self._known.optimal:
            if request.optimal or request.anytime:
                self._prove(problem, inf)
            elif request.method == "auto" and problem.is_small:
                self._prove(problem, _POLISH)

    def _searching(self) -> str:
        best = "" if self._known.cost is None else f", best cost {self._known.cost:g}"
        return f"searching ({counted(self._account.counters()['states'], 'state')}{best})"

    def _search_alone(self, problem: Problem) -> None:
        search, proves = self._search_for(problem)
        self._search = search
        self._account.searches.append(search)
        moves = self._run(search, problem, "searching")
        if moves is not None:
            self._accept(problem, moves, proves)
        elif search.failure:
            self._known = PlanResult("gave_up", reason=search.failure)
        else:
            # A search that keeps no states counts them again and again.
            states = 0 if search.states > search.parents.size else search.states
            self._known = PlanResult("unsolvable", reason=_exhausted(problem, states, search.pruned))

    def _take_turns(self, problem: GroundProblem) -> None:
        from prodsys.planning.portfolio.aims import cost_of, findings

        request, tables = self._request, Tables(problem.space, self._account)
        aim = "anytime" if request.anytime else "optimal" if request.optimal else "first"
        self._stats["heuristic"] = "portfolio"
        if request.jobs > 1:
            from prodsys.planning.portfolio.crew import shared_findings

            found = shared_findings(tables, aim, request.jobs)
        else:
            found = findings(tables, aim, trace=_tracer(problem, request.trace) if request.trace else None)
        best = inf
        with closing(found):
            for moves, is_proved, by, *proof in filter(None, found):
                if moves is None:
                    self._known = PlanResult("unsolvable", reason=_exhausted(problem, *proof))
                elif (cost := cost_of(tables, moves)) < best or is_proved:
                    best, self._unchecked = cost, (problem, moves, is_proved)
                    self._stats["found_by"] = by
                    self._account.note("cost", best)
                    if request.anytime:
                        self._accept(*self._unchecked)
                if is_proved or best == 0:
                    break
        if self._unchecked:
            self._accept(*self._unchecked)

    def _explain_unreachable(self, problem: GroundProblem) -> None:
        from prodsys.planning.blockers import explain

        method = self._request.method
        status, opening = "unsolvable", ""
        if not METHODS[method].complete:
            status, opening = "gave_up", f"{method} has nowhere to start, as "
        self._known = PlanResult(
            status, reason=f"{opening}the goal cannot be reached, even if no step ever undid anything"
        )
        if blockage := explain(problem.grounding, problem.pruner.reachable, self._start.facts):
            self._known = PlanResult(status, reason=f"{opening}{blockage}", blockers=blockage.blockers)

    def _search_for(self, problem: Problem) -> tuple[Search, bool]:
        """The search, and whether what it finds is proved cheapest."""
        request = self._request
        if request.method in PLAN_SPACE_METHODS:
            return _plan_space_search(request, problem), False
        method = "astar" if request.method == "auto" and request.optimal else request.method
        kind = METHODS[method]
        wanted = request.heuristics or ("blind" if kind.guidance == "none" else None,)
        names = [problem.usable(name, kind.guidance != "any") for name in wanted]
        self._stats["heuristic"] = ",".join(names)
        heuristics = [problem.heuristic(name, by_cost=method != "auto") for name in names]
        search: Search
        if method == "auto":
            from prodsys.search.lazy import LazySearch

            search = LazySearch(problem.space, heuristics[0], problem.pacer, isinstance(problem, LiftedProblem))
        else:
            search = search_for(method, problem.space, heuristics, problem.pacer, request.settings)
        if request.trace:
            search.trace = _tracer(problem, request.trace)
        is_cheapest = kind.cheapest == "always" or (kind.cheapest == "if costs are equal" and problem.has_equal_costs)
        return search, is_cheapest and (kind.guidance == "none" or names[0] in ADMISSIBLE)

    def _prove(self, problem: Problem, work: float) -> None:
        """Look for a cheaper plan than the known one, with an admissible heuristic and this much work."""
        assert self._known.cost is not None
        problem.space.forget_from(1)
        search = BestFirst(
            problem.space, problem.heuristic(problem.usable(None, True)), problem.pacer, bound=self._known.cost
        )
        self._allow(work, problem)
        if work == inf and self._request.method == "auto":  # a method's counters are its own
            self._account.searches.append(search)
        try:
            moves = self._run(search, problem, "proving")
        except OutOfWork:
            return
        if moves is None:
            self._known = self._known._replace(optimal=self._known.cost < _EXACT_SUMS)
        else:
            self._accept(problem, moves, True)

    def _allow(self, work: float, problem: Problem) -> None:
        self._account.cap = self._account.spent + work / (_LIFTED_SLOWNESS if isinstance(problem, LiftedProblem) else 1)

    def _run(self, search: Search, problem: Problem, phase: str) -> list[int] | None:
        try:
            with self._account.watching(phase, search):
                return search.run()
        except AmbiguousStep as ambiguity:  # the replay meets it too, and raises with the variable's name
            state, move = ambiguity.args
            replay(self._start, map(problem.step, [*search.path_to(state), move]))
            raise

    def _accept(self, problem: Problem, moves: Sequence[int], proved: bool, start: Start | None = None) -> None:
        steps = tuple(map(problem.step, moves))
        self._unchecked = problem, moves, proved
        with self._account.timing("checking"):
            verdict = replay(start or self._start, steps)
        self._unchecked = None
        self._start.budget.activity = self._searching
        if verdict.cost is None:
            hint = "this is a fault in prodsys, unless a supplied function is not pure"
            raise RunError(f"the plan that was found fails its replay: {verdict.reason}", verdict.position, hint)
        order = getattr(self._search, "order", None)
        optimal = verdict.cost == 0 or (proved and verdict.cost < _EXACT_SUMS)
        is_better = self._known.cost is None or verdict.cost < self._known.cost
        self._known = PlanResult("solved", steps, verdict.cost, optimal, order=order)
        self._account.note("cost", verdict.cost)
        if self._request.on_plan and is_better:
            self._request.on_plan(self.result())
        if self._request.relax and order is None and not start:  # last, so that a limit met here does not lose the plan
            from prodsys.planning.deordering import relaxed

            self._known = self._known._replace(order=relaxed(self._start, steps))


def _plan_space_search(request: Request, problem: Problem) -> Search:
    if isinstance(problem, LiftedProblem):
        raise Unhandled.by(request.method, f"programs that cannot be grounded, and here {problem.because}")
    if request.method == "goal-stack":
        from prodsys.planning.goal_stack import GoalStack

        return GoalStack(problem, request.trace)
    from prodsys.planning.partial_order import PartialOrderSearch

    return PartialOrderSearch(problem, request.trace)


def _tracer(problem: Problem, trace: Callable[[Event], object]) -> Callable[[str, int, int, dict[str, float]], None]:
    printer = Printer(problem.program)

    def note(what: str, state: int, move: int, figures: dict[str, float]) -> None:
        subject = f"state {state}" + (f", after {printer.fact(*problem.step(move))}" if move >= 0 else "")
        trace(Event(what, subject, {**figures, "facts": problem.facts(state)}))

    return note


def _exhausted(problem: Problem, states: int, pruned: int, is_reduced: int = False) -> str:
    reason = f"all {states:,} reachable states were searched"
    if states == 0:
        reason = "every path without a repeated state was searched"
    elif states == 1:
        reason = "the 1 reachable state was searched"
    if pruned:
        reason += f", leaving out what lies beyond {counted(pruned, 'proved dead end')}"
    if is_reduced or (isinstance(problem, GroundProblem) and problem.pruner.dropped_irrelevant):
        reason += "; facts and steps that cannot help with the goal were set aside"
    return reason
