"""Plans for a program with tasks: finds a decomposition, a better one if that is wanted, or the reason for none."""

from __future__ import annotations

from prodsys.errors import InputError
from prodsys.instance import Instance
from prodsys.language.program import ValueStatement
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.planning.decompositions.replay import replay_decomposition
from prodsys.planning.decompositions.tree import Decomposition, leaves
from prodsys.planning.hierarchical.portfolio import Decomposer, first_to_end
from prodsys.planning.hierarchical.progression import CHEAPEST, WRITTEN, Progression
from prodsys.planning.hierarchical.trees import decomposition_of
from prodsys.planning.options import Request, Unhandled
from prodsys.planning.results import PlanResult, concluded
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.verdicts import failed_replay
from prodsys.search.algorithm import Status
from prodsys.steps import TimedStep
from prodsys.text import counted

_FOR_AN_OBJECTIVE, _FOR_AN_EXPLANATION = 400_000_000, 200_000_000
_ROUNDING, _LARGEST = 1e-12, 1e11
_OFTEN = 1000  # uses of a method, from which it may be a recursion that runs away
_NOT_INTERLEAVED = "no order of the subtasks works, and they were not interleaved"


class HierarchicalPlanner:
    """One run, with at most `work` spent on its search. `result` says what is known, also after an interruption."""

    def __init__(self, instance: Instance, request: Request, work: float) -> None:
        if request.method != "auto":
            raise Unhandled(f"{request.method} does not handle tasks", hint="use the method auto")
        refused = {
            "a heuristic": request.heuristics,
            "trace": request.trace,
            "relax": request.relax,
            "jobs": request.jobs > 1,
        }
        for option in (name for name, is_given in refused.items() if is_given):
            raise InputError(f"{option} is not for a program with tasks", hint="leave the option out")
        self._instance, self._request, self._work = instance, request, work
        self._statistics = SearchStatistics(instance.budget)
        self._statistics.seconds["reading"] = instance.budget.elapsed
        self._known = PlanResult("gave_up")
        self._pending: Decomposer | None = None  # a plan that is yet to be replayed
        self._stats: dict[str, object] = {"method": "auto", "space": "tasks"}

    def run(self) -> PlanResult:
        self._statistics.cap = self._work
        return concluded(self._plan, self.result)

    def result(self, stopped_by: str = "") -> PlanResult:
        if self._pending:  # a limit must not cost a plan that is already found
            self._instance.budget.reached = True  # or a timer would go on checking it
            self._instance = self._instance._replace(budget=Budget())
            self._accept(self._pending)
        known = self._known._replace(stats=self._stats | self._statistics.summary())
        return known._replace(reason=known.reason or stopped_by) if known.status == "gave_up" else known

    def _activity(self) -> str:
        best = "" if self._known.cost is None else f", best cost {float(self._known.cost):g}"
        stages = [each.busiest for each in self._statistics.searches if isinstance(each, Progression) and each.busiest]
        uses, method = max(((each.uses, each.method) for each in stages), key=lambda pair: pair[0], default=(0, None))
        busy = f", {uses:,} uses of method {method.name} for {method.task}" if method and uses >= _OFTEN else ""
        return f"decomposing ({counted(self._statistics.counters()['expanded'], 'choice')}{busy}{best})"

    def _plan(self) -> None:
        request, (searched, objective) = self._request, _searched(self._instance)
        self._instance.budget.activity = self._activity
        first = first_to_end(searched, self._statistics)
        if first.search.solution is None:
            self._explain(first.compiler.is_reordered)
            return
        self._accept(first)
        is_endless = request.optimal or request.anytime
        if not is_endless:
            self._statistics.cap = min(self._work, self._statistics.spent + _FOR_AN_OBJECTIVE)
        if objective:
            self._better_values(searched, objective)
        elif is_endless or self._known.objective is not None:
            self._cheapest(searched, first)

    def _cheapest(self, searched: Instance, first: Decomposer) -> None:
        """Floats tell costs apart up to `_LARGEST` units of their last decimal place."""
        cost = first.search.cost_of(first.search.last)
        cheaper = Decomposer(searched, self._statistics, CHEAPEST)
        cheaper.search.bound = cost * (1 - _ROUNDING)
        if cheaper.finished().search.solution is not None:
            self._accept(cheaper)
        is_exact = cost <= _LARGEST * 0.1 ** max(first.space.cost_places, cheaper.space.cost_places)
        self._conclude(cheaper, "" if is_exact else "the costs have too many digits to be compared exactly")

    def _better_values(self, searched: Instance, objective: ValueStatement) -> None:
        """Each search has the further goal of a better value."""
        from prodsys.planning.objectives.searched import better_than

        while True:
            better = first_to_end(better_than(searched, objective, self._known.objective), self._statistics)
            if better.search.solution is None:
                self._conclude(better)
                return
            self._accept(better)

    def _conclude(self, last: Decomposer, doubt: str = "") -> None:
        """The search that was the `last` has left nothing better."""
        doubt = "partly ordered subtasks were not interleaved" if last.compiler.is_reordered else doubt
        self._known = self._known._replace(optimal=not doubt, reason=doubt)

    def _accept(self, found: Decomposer) -> None:
        self._pending, self._stats["found_by"] = found, found.name
        with self._statistics.timing("checking"):
            self._known = _checked(self._instance, decomposition_of(found.search, found.space, self._obey_limits))
        self._pending, self._instance.budget.activity = None, self._activity
        for name in ("cost", "objective"):
            if (value := getattr(self._known, name)) is not None and abs(value) < 1e300:
                self._statistics.note(name, float(value))
        if self._request.on_plan:
            self._request.on_plan(self.result())

    def _obey_limits(self) -> None:
        """For a tree that might never be written out."""
        self._pending = None
        self._instance.budget.check()

    def _explain(self, is_reordered: bool) -> None:
        """The search is made again, as pruning ends it before the condition that a reader would look for, or
        before an error of the program."""
        from prodsys.planning.hierarchical.blame import Blame

        reason = _NOT_INTERLEAVED if is_reordered else "no decomposition of the tasks exists"
        self._known = PlanResult("gave_up" if is_reordered else "unsolvable", reason=reason)
        plain = Decomposer(_searched(self._instance, guards_all=True)[0], self._statistics, WRITTEN, prunes=False)
        self._statistics.searches.remove(plain.search)
        with self._statistics.capped("explaining", _FOR_AN_EXPLANATION):
            plain.search.run()
        if plain.search.furthest >= 0 or plain.search.status is Status.EXHAUSTED:
            why, blockers = Blame(plain.search, plain.space).explained()
            self._known = self._known._replace(reason=f"{reason}: {why}", blockers=blockers)
            if self._instance.program.is_temporal:
                from prodsys.planning.temporal.sequential import reworded

                self._known = reworded(self._known)


def _checked(instance: Instance, trees: tuple[Decomposition, ...]) -> PlanResult:
    """With durations, each step starts as the one before it ends: the subtasks are in order."""
    verdict, steps = replay_decomposition(instance, trees), tuple(leaves(trees))
    if verdict.cost is None:
        raise failed_replay(verdict)
    result = PlanResult("solved", steps, verdict.cost, objective=verdict.objective, decomposition=trees)
    if not instance.program.is_temporal:
        return result
    from prodsys.planning.schedules.validation import replayed

    replay = replayed(instance, steps, None)
    if replay.verdict.makespan is None:
        raise failed_replay(replay.verdict)
    schedule = tuple(zip(replay.starts or (), (to_python(each or 0) for each in replay.durations), strict=True))
    steps = tuple(TimedStep.of(step, *times) for step, times in zip(steps, schedule, strict=True))
    return result._replace(plan=steps, makespan=replay.verdict.makespan, schedule=schedule)


def _searched(instance: Instance, guards_all: bool = False) -> tuple[Instance, ValueStatement | None]:
    """With no durations, invariants or objective; and the objective, if that could not become the operators' costs.

    If it `guards_all`, the invariants stay as they are written, and are not regressed.
    """
    if instance.program.is_temporal:
        from prodsys.planning.temporal.sequential import capacities_of, within_capacities, without_times

        instance = without_times(within_capacities(instance, capacities_of(instance)))
    if not (instance.program.constraints or instance.program.objective):
        return instance, None
    from prodsys.planning.objectives.invariants import guarded
    from prodsys.planning.objectives.searched import better_than, searched
    from prodsys.planning.objectives.statements import invariants_of, parts_of

    if guards_all:
        parts = tuple(part for each in invariants_of(instance.program) for part in parts_of(each))
        instance = instance._replace(program=guarded(instance.program.replace(constraints=()), parts))
    instance, objective = searched(instance)
    return better_than(instance, objective, None) if objective else instance, objective
