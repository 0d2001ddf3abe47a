"""The forward planner: ground if that is possible, search, and replay what is found."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys import kernels
from prodsys.errors import InputError, LimitReached, RunError, counted, suggest
from prodsys.grounding.task import Ungroundable
from prodsys.language.program import Program
from prodsys.limits import Budget, Meter, OutOfWork
from prodsys.planning.options import ADMISSIBLE, HEURISTICS, LIFTED_HEURISTICS
from prodsys.planning.packed import AmbiguousStep
from prodsys.planning.problems import GroundProblem, LiftedProblem
from prodsys.planning.start import Functions, Start, start_of
from prodsys.planning.steps import Step
from prodsys.planning.validation import replay
from prodsys.search.best_first import AStar, GreedySearch

if TYPE_CHECKING:
    from prodsys.planning.blockers import Blocker
    from prodsys.rules.engine import Engine

# The work, a few milliseconds of it, that is spent on looking for a cheapest plan once there is a plan.
_GROUND_POLISH = 600_000
_LIFTED_POLISH = 30_000
_EXACT_SUMS = 2**53  # searches add costs as floats


class PlanResult(NamedTuple):
    """`status` is "solved", "unsolvable" (proved) or "gave_up". `optimal` is true only if that is proved."""

    status: str
    plan: tuple[Step, ...] | None
    cost: float | None
    optimal: bool
    reason: str  # why there is no plan
    blockers: tuple[Blocker, ...]  # from the goal to the root of the trouble, where that is known
    stats: dict[str, Any]


def plan(
    source: Program | Engine,
    *,
    goal: str | None = None,
    optimal: bool = False,
    heuristic: str | None = None,
    lifted: bool = False,
    functions: Functions | None = None,
    budget: Budget | None = None,
) -> PlanResult:
    """Find a plan; with `optimal`, a cheapest one. `lifted` searches without grounding.

    It starts from an engine's present facts, or from a program's once its rules have run. `goal` gives
    conditions in place of the program's own.
    """
    try:
        start = start_of(source, functions, budget or Budget(), goal)
    except LimitReached as limit:
        return PlanResult("gave_up", None, None, False, limit.message, (), {})
    return Planner(start, optimal, heuristic, lifted).run()


class Planner:
    """One run. `result` says what is known so far, also after an interruption."""

    def __init__(self, start: Start, optimal: bool, heuristic: str | None, lifted: bool) -> None:
        kernels.require_fresh()
        if heuristic is not None and heuristic not in HEURISTICS:
            hint = suggest(heuristic, HEURISTICS, f"choose from: {', '.join(HEURISTICS)}")
            raise InputError(f"there is no heuristic {heuristic}", hint=hint)
        if heuristic == "file" and not start.program.heuristic:
            raise InputError("the program has no heuristic of its own", hint="add a `heuristic` statement")
        self._start = start
        self._optimal = optimal
        self._heuristic = heuristic
        self._lifted = lifted or heuristic == "file"
        self._meter = Meter(start.budget)
        self._search: GreedySearch | AStar | None = None
        self._stats: dict[str, Any] = {}
        self._known = PlanResult("gave_up", None, None, False, "", (), {})

    def run(self) -> PlanResult:
        try:
            self._solve()
        except LimitReached as limit:
            return self.result(limit.message)
        except MemoryError:
            return self.result("the machine ran out of memory")
        return self.result()

    def result(self, stopped_by: str = "") -> PlanResult:
        stats = dict(self._stats)
        for counter in ("states", "expanded", "generated", "dead_ends"):
            stats[counter] = getattr(self._search, counter, 0)
        stats["seconds"] = round(self._start.budget.elapsed, 3)
        known = self._known._replace(stats=stats)
        return known._replace(reason=stopped_by) if known.status == "gave_up" else known

    def _solve(self) -> None:
        if not self._lifted:
            self._start.budget.activity = lambda: "grounding"
            try:
                problem = GroundProblem(self._start, self._meter)
            except Ungroundable as cause:
                self._stats["lifted_because"] = str(cause)
            except RunError as error:  # it counts only in a state that is really reached
                self._stats["lifted_because"] = f"in some state that might be reached: {error.message}"
            else:
                self._solve_ground(problem)
                return
        self._stats["space"] = "lifted"
        self._search_in(LiftedProblem(self._start, self._meter))

    def _solve_ground(self, problem: GroundProblem) -> None:
        self._stats.update(space="ground", grounding_seconds=round(self._start.budget.elapsed, 3))
        if problem.goal_is_reachable:
            self._stats.update(facts=problem.task.basic_count, operators=problem.task.operator_count)
            self._search_in(problem)
            return
        from prodsys.planning.blockers import explain

        reason = "the goal cannot be reached, even if no step ever undid anything"
        self._known = self._known._replace(status="unsolvable", reason=reason)
        if blockage := explain(problem.grounding, problem.pruner.reachable):
            self._known = self._known._replace(reason=str(blockage), blockers=blockage.chain)

    def _search_in(self, problem: GroundProblem | LiftedProblem) -> None:
        is_lifted = isinstance(problem, LiftedProblem)
        name = self._heuristic
        if name is None or (is_lifted and name not in LIFTED_HEURISTICS):
            name = problem.default_heuristic(self._optimal)
        self._stats["heuristic"] = name
        proves = self._optimal and name in ADMISSIBLE
        if self._optimal:
            self._search = AStar(problem.space, problem.heuristic(name), problem.pacer)
        else:
            self._search = GreedySearch(problem.space, problem.heuristic(name), problem.pacer, is_lifted)
        moves = self._run(self._search, problem)
        if moves is None:
            self._known = self._known._replace(status="unsolvable", reason=self._exhausted(problem))
            return
        self._accept(problem, moves, proves or not moves)
        if self._optimal and not proves:
            self._prove(problem, float("inf"))
        elif not self._known.optimal and problem.is_small:
            self._prove(problem, _LIFTED_POLISH if is_lifted else _GROUND_POLISH)

    def _prove(self, problem: GroundProblem | LiftedProblem, work: float) -> None:
        """Look for a cheaper plan than the known one, with an admissible heuristic and this much work."""
        assert self._known.cost is not None
        problem.restart()
        search = AStar(
            problem.space, problem.heuristic(problem.default_heuristic(True)), problem.pacer, self._known.cost
        )
        self._meter.cap = self._meter.spent + work
        try:
            moves = self._run(search, problem)
        except OutOfWork:
            return
        if moves is None:
            self._known = self._known._replace(optimal=self._known.cost < _EXACT_SUMS)
        else:
            self._accept(problem, moves, True)

    def _run(self, search: GreedySearch | AStar, problem: GroundProblem | LiftedProblem) -> list[int] | None:
        self._start.budget.activity = _progress_of(search)
        try:
            return search.run()
        except AmbiguousStep as ambiguity:  # the replay meets it too, and raises with the variable's name
            state, move = ambiguity.args
            replay(self._start, map(problem.step, [*search.path_to(state), move]))
            raise

    def _accept(self, problem: GroundProblem | LiftedProblem, moves: list[int], proved: bool) -> None:
        steps = tuple(map(problem.step, moves))
        verdict = replay(self._start, steps)
        if verdict.cost is None:
            hint = "this is a fault in prodsys, unless a supplied function is not pure"
            raise RunError(f"the plan that was found fails its replay: {verdict.reason}", verdict.position, hint)
        self._known = PlanResult("solved", steps, verdict.cost, proved and verdict.cost < _EXACT_SUMS, "", (), {})

    def _exhausted(self, problem: GroundProblem | LiftedProblem) -> str:
        assert self._search
        reason = f"all {self._search.states:,} reachable states were searched"
        if self._search.states == 1:
            reason = "the 1 reachable state was searched"
        if self._search.dead_ends:
            reason += f", leaving out what lies beyond {counted(self._search.dead_ends, 'proved dead end')}"
        if isinstance(problem, GroundProblem) and problem.pruner.dropped_irrelevant:
            reason += "; facts and steps that cannot help with the goal were set aside"
        return reason


def _progress_of(search: GreedySearch | AStar) -> Callable[[], str]:
    label = "any plan costs at least" if isinstance(search, AStar) else "best estimate"
    return lambda: f"searching ({counted(search.states, 'state')}; {label} {search.frontier:g})"
