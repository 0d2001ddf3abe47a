"""The incumbent: the best answer so far in one run of the planner. A plan becomes that only by passing its replay."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsys.instance import Instance
from prodsys.limits import Budget
from prodsys.planning.options import Request
from prodsys.planning.plans.validation import replay
from prodsys.planning.results import PlanResult
from prodsys.planning.spaces.problems import Problem
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.verdicts import failed_replay
from prodsys.steps import Step
from prodsys.text import counted
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.planning.plans.partial_order_plan import PartialOrder

_EXACT_SUMS = 2**53  # searches add costs as floats


class Candidate(NamedTuple):
    """A plan as a search gives it."""

    problem: Problem
    moves: Sequence[int]
    is_proved: bool  # to be a cheapest one
    order: PartialOrder | None = None


def _is_told_apart(cost: float, length: int, problem: Problem) -> bool:
    """Whether floats tell this total from any lower one. Decimals differ by at least a unit of their last place."""
    if not problem.cost_places:
        return cost < _EXACT_SUMS
    return problem.cost_places < 16 and float(cost) * 10.0**problem.cost_places * 4 * (length + 1) < _EXACT_SUMS


class Incumbent:
    """`known` is the answer, and `pending` a better plan that is yet to be replayed. `stats` go into the result."""

    def __init__(self, instance: Instance, request: Request, statistics: SearchStatistics) -> None:
        self._instance = instance
        self._request = request
        self._statistics = statistics
        self.known = PlanResult("gave_up")
        self.pending: Candidate | None = None
        self.stats: dict[str, object] = {"method": request.method}

    def result(self, stopped_by: str = "") -> PlanResult:
        if self.pending:  # a limit must not cost a plan that is already found
            self._instance.budget.reached = True  # or a timer would go on checking it
            self._check(self.pending, self._instance._replace(budget=Budget()))
        known = self.known._replace(stats=self.stats | self._statistics.summary())
        return known._replace(reason=stopped_by or known.reason) if known.status == "gave_up" else known

    def activity(self) -> str:
        best = "" if self.known.cost is None else f", best cost {float(self.known.cost):g}"
        return f"searching ({counted(self._statistics.counters()['states'], 'state')}{best})"

    def accept(self, candidate: Candidate) -> None:
        steps = self._check(candidate, self._instance)
        if self._request.relax and candidate.order is None:  # last, so that a limit met here does not lose the plan
            from prodsys.planning.plans.deordering import relaxed

            self.known = self.known._replace(order=relaxed(self._instance, steps))

    def mark_optimal(self, problem: Problem) -> None:
        """A search has proved that no plan is cheaper than the known one."""
        assert self.known.cost is not None
        self.known = self.known._replace(optimal=_is_told_apart(self.known.cost, len(self.known.plan or ()), problem))

    def _check(self, candidate: Candidate, instance: Instance) -> tuple[Step, ...]:
        steps = tuple(map(candidate.problem.step, candidate.moves))
        self.pending = candidate
        with self._statistics.timing("checking"):
            verdict = replay(instance, steps)
        self.pending = None
        self._instance.budget.activity = self.activity
        if verdict.cost is None:
            raise failed_replay(verdict)
        is_proved = candidate.is_proved and candidate.problem.has_exact_costs
        optimal = verdict.cost == 0 or (is_proved and _is_told_apart(verdict.cost, len(steps), candidate.problem))
        is_better = self.known.cost is None or verdict.cost < self.known.cost
        self.known = PlanResult("solved", steps, verdict.cost, optimal, order=candidate.order)
        self._statistics.note("cost", verdict.cost if isinstance(verdict.cost, int) else float(verdict.cost))
        if self._request.on_plan and is_better:
            self._request.on_plan(self.result())
        return steps
