"""Plans for a program with invariants or an objective, by planning for searched programs that have neither.

An objective that cannot become the operators' costs is optimised by *attempts*, each with the further goal of a better
value. The plan is optimal once an attempt to beat it by any amount is proved unsolvable.
"""

from __future__ import annotations

from collections import Counter
from math import inf
from typing import Any

from prodsys.errors import LimitReached
from prodsys.instance import Instance
from prodsys.language.nodes import Literal
from prodsys.language.program import ValueStatement
from prodsys.limits import Budget
from prodsys.planning.cost_planner import CostPlanner
from prodsys.planning.objectives.checks import InvariantChecker
from prodsys.planning.objectives.searched import better_than, searched
from prodsys.planning.objectives.statements import invariants_of, objective_of
from prodsys.planning.optimisation.blame import broken_at_first, explained, unexplained
from prodsys.planning.optimisation.ties import without_needless_steps
from prodsys.planning.options import Request, Unhandled
from prodsys.planning.plans.partial_order_plan import PartialOrder
from prodsys.planning.plans.validation import replay
from prodsys.planning.results import OUT_OF_MEMORY, PlanResult
from prodsys.planning.verdicts import failed_replay
from prodsys.planning.wording import unreachable
from prodsys.search.options import COUNTERS
from prodsys.simulator import Simulator

# The work for better values when no proof is asked for: this, and a multiple of what the first plan took.
_EFFORT, _TIMES_THE_FIRST = 400_000_000, 3
# Of that, one attempt gets this, or as much as all before it: so little is spent where nothing is gained.
_LEAST_WORK = 50_000_000
_LARGEST = 1e300  # the searches compute in floats
# What an attempt counts for besides its search.
_FOR_AN_ATTEMPT, _FOR_AN_OPERATOR, _FOR_A_STEP = 8_000_000, 3_000, 100_000


def _is_open_choice(request: Request) -> bool:
    return request.method == "auto" and not request.heuristics and not request.trace


def _has_free_steps(task: Instance) -> bool:
    return any(operator.cost == Literal(0) for operator in task.program.operators)


def _charted(value: float) -> float:
    return value if isinstance(value, int) else float(value)


class Optimiser:
    """As a `CostPlanner`. Every plan is replayed against the program as it is written."""

    def __init__(self, instance: Instance, request: Request, work: float) -> None:
        self._instance, self._request, self._work = instance, request, work
        self._objective = objective_of(instance.program)
        self._sign = -1 if self._objective and self._objective.keyword == "maximize" else 1
        self._known = PlanResult("gave_up")
        self._running: CostPlanner | None = None
        self._replayed: object = None  # the last plan that was
        self._lacks_value = False  # whether a plan has ended where the objective has none
        self._spent: float = 0
        self._phases: dict[str, float] = {"reading": instance.budget.elapsed}
        self._counters: Counter[str] = Counter(dict.fromkeys(COUNTERS, 0))
        self._values: list[tuple[float, float]] = []

    def run(self) -> PlanResult:
        try:
            self._plan()
            if self._known.plan is not None and (self._request.relax or self._request.method == "partial-order"):
                from prodsys.planning.plans.deordering import relaxed

                self._known = self._known._replace(order=self._known.order or relaxed(self._instance, self._known.plan))
        except LimitReached as limit:
            return self.result(limit.message)
        except MemoryError:
            return self.result(OUT_OF_MEMORY)
        return self.result()

    def result(self, stopped_by: str = "") -> PlanResult:
        if self._running:
            self._instance.budget.reached = True  # or a timer would go on checking it
            self._finish(self._running.result(stopped_by))
        known = self._so_far()
        return known._replace(reason=stopped_by or known.reason) if known.status == "gave_up" else known

    def _so_far(self) -> PlanResult:
        stats: dict[str, Any] = {"method": self._request.method, **self._known.stats, **self._counters}
        progress = stats.get("progress", {})
        if self._objective:
            progress = {name: line for name, line in progress.items() if name != "cost"}
            progress["objective"] = list(self._values)
        phases = {name: round(seconds, 3) for name, seconds in self._phases.items()}
        times = {"seconds": round(self._instance.budget.elapsed, 3), "phases": phases, "progress": progress}
        return self._known._replace(stats=stats | times)

    def _plan(self) -> None:
        instance, request = self._instance, self._request
        instance.budget.activity = lambda: "compiling the constraints and the objective"
        if instance.program.constraints and (violation := InvariantChecker(Simulator(instance)).violation()):
            self._known = broken_at_first(instance, violation)
            return
        task, objective = searched(instance)
        if objective:
            request = request._replace(optimal=False, anytime=False)
        elif self._objective and request.optimal and _is_open_choice(request) and _has_free_steps(task):
            # A* would wander among the free steps. With a plan as its bound, it need not go to the end of them.
            request = request._replace(optimal=False, anytime=True)
        result = self._attempt(task, request, self._work)
        if objective and self._lacks_value and self._known.plan is None:
            result = self._attempt(better_than(task, objective, None), request, self._work)
        if (plan := self._known.plan) is None:
            self._explain(result)
        elif objective:
            try:
                self._improve(task, objective, request)
            except Unhandled as error:
                message = f"{error.message}, once the goal asks for a better value of this objective"
                raise Unhandled(message, objective.position, error.diagnostics[0].hint) from None
        else:
            self._known = self._known._replace(optimal=result.optimal)
            if self._objective and request.method == "auto" and not instance.budget.reached:
                if len(shorter := without_needless_steps(task, plan)) < len(plan):
                    self._offer(result._replace(plan=tuple(shorter)))

    def _explain(self, result: PlanResult) -> None:
        """The searches give their reasons in the terms of the searched program."""
        assert result.plan is None
        self._known = result
        is_proved = result.status == "unsolvable" or result.blockers
        if is_proved and (self._lacks_value or invariants_of(self._instance.program)):
            self._blame(result, unexplained(self._instance, self._lacks_value))  # in case a limit stops the explanation
            self._blame(result, explained(self._instance, self._lacks_value, self._request.lifted))

    def _blame(self, result: PlanResult, cause: PlanResult) -> None:
        reason = (
            cause.reason if result.status == "unsolvable" else unreachable(self._request.method, cause.reason).reason
        )
        self._known = result._replace(reason=reason, blockers=cause.blockers)

    def _improve(self, task: Instance, objective: ValueStatement, request: Request) -> None:
        """The stride doubles while attempts succeed, and starts again when one fails. Only the attempt with no
        stride proves anything, so the others get only so much work."""
        is_endless = self._request.optimal or self._request.anytime
        end = self._work if is_endless else min(self._work, _EFFORT + (1 + _TIMES_THE_FIRST) * self._spent)
        stride: float = 0
        unreached = -inf  # as a value to minimise
        while self._spent < end and not self._instance.budget.reached and abs(self._best) < _LARGEST:
            best, work = self._best, end - self._spent
            stride = min(stride, (best - unreached) / 2) if -inf < unreached < best else stride
            target = best - (int(stride) if isinstance(best, int) else stride)
            if target == best or (isinstance(best, int) and stride < 2):
                work = work if is_endless else min(work, max(_LEAST_WORK, self._spent))
                result = self._attempt(better_than(task, objective, self._sign * best), request, work)
                if self._best == best:
                    self._known = self._known._replace(optimal=result.status == "unsolvable")
                    return
            else:
                work = min(work / 2, max(_LEAST_WORK, self._spent / 4))
                self._attempt(better_than(task, objective, self._sign * target, or_equal=True), request, work)
            if self._best < best:
                stride = 2 * (best - self._best)
            else:
                unreached, stride = target, 0

    @property
    def _best(self) -> float:
        assert self._known.objective is not None
        return self._sign * self._known.objective

    def _attempt(self, task: Instance, request: Request, work: float) -> PlanResult:
        on_plan = self._offer if request.on_plan else None
        self._running = planner = CostPlanner(task, request._replace(relax=False, on_plan=on_plan), work)
        result = planner.run()
        self._finish(result)
        size = _FOR_AN_OPERATOR * result.stats.get("operators", 0) + _FOR_A_STEP * len(result.plan or ())
        self._spent += planner.spent + _FOR_AN_ATTEMPT + size
        return result

    def _finish(self, result: PlanResult) -> None:
        self._offer(result)
        self._running = None
        if self._known.plan is None or self._known.plan is result.plan:
            self._known = self._known._replace(stats=result.stats)
        for name, seconds in result.stats["phases"].items():
            self._phases[name] = self._phases.get(name, 0) + (0 if name == "reading" else seconds)
        for name in COUNTERS:
            earlier, own = self._counters[name], result.stats[name]
            self._counters[name] = max(earlier, own) if name.startswith("peak") else earlier + own
        if self._objective:
            self._counters["attempts"] += 1

    def _tightened(self, own: PartialOrder) -> PartialOrder:
        """A method's own order may let the objective vary. How the method came to its steps is kept."""
        from prodsys.planning.plans.deordering import relaxed

        order = relaxed(self._instance._replace(budget=Budget()), own.steps)
        order.refinements = own.refinements
        return order

    def _offer(self, found: PlanResult) -> None:
        """Takes a plan of a searched program, if it is better than the known one, or as good and no more expensive."""
        if found.plan is None or found.plan is self._replayed:
            return
        # A limit must not cost a plan that is already found, and whose replay has been seen to end.
        verdict = replay(self._instance._replace(budget=Budget()), found.plan)
        if verdict.cost is None:
            if not self._objective or verdict.position != self._objective.position:
                raise failed_replay(verdict)
            self._lacks_value = True
            return
        known = self._known
        old, new = ((self._sign * (each.objective or 0), each.cost or 0) for each in (known, verdict))
        if known.plan is None or new <= old:
            order = self._tightened(found.order) if self._objective and found.order else found.order
            self._known = PlanResult(
                "solved", found.plan, verdict.cost, known.optimal, "", (), found.stats, order, verdict.objective
            )
            is_better = known.plan is None or (new[0] < old[0] if self._objective else new < old)
            if is_better and verdict.objective is not None and abs(verdict.objective) < _LARGEST:
                self._values.append((round(self._instance.budget.elapsed, 4), _charted(verdict.objective)))
            if is_better and self._request.on_plan:
                self._request.on_plan(self._so_far())
        self._replayed = found.plan
