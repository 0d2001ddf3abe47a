"""Plan repair: turns an almost correct plan into a correct one, keeping as many of its steps as it can.

Following the old plan has a head start. Then it shares the work with planning afresh, so that a repair never fails,
or takes many times as long, where that succeeds.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import inf
from typing import TYPE_CHECKING

from prodsys import kernels
from prodsys.database.types import plain_value
from prodsys.errors import LimitReached, RunError
from prodsys.instance import Functions, Instance
from prodsys.language.program import Program
from prodsys.language.values import to_python
from prodsys.limits import Budget
from prodsys.planning.attempt import Attempt
from prodsys.planning.given_steps import steps_of
from prodsys.planning.incumbent import Incumbent
from prodsys.planning.instance import planning_instance, require_no_tasks
from prodsys.planning.options import Request
from prodsys.planning.repair.alignment import edits_between
from prodsys.planning.repair.following import Follower, Repair, work_to_ground
from prodsys.planning.repair.results import Edit as Edit
from prodsys.planning.repair.results import RepairResult as RepairResult
from prodsys.planning.results import OUT_OF_MEMORY, PlanResult
from prodsys.planning.spaces.problems import LiftedProblem
from prodsys.planning.statistics import SearchStatistics
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

_HEAD_START = 200_000_000
_LONG_SEARCH = 1_000_000_000


def repair(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> RepairResult:
    """A valid plan that keeps what it can of the given steps, in their order."""
    try:
        return repaired(planning_instance(source, functions, budget or Budget(), goal, ask), steps)
    except LimitReached as limit:
        return RepairResult("gave_up", None, None, False, limit.message, (), {})


def repaired(instance: Instance, steps: Iterable[Step]) -> RepairResult:
    hint = "plan again from the present facts, with the tasks that are left"
    require_no_tasks(instance.program, "repairing a plan", hint)
    if instance.program.is_temporal:
        from prodsys.planning.repair.rescheduling import repaired_in_time

        return repaired_in_time(instance, steps_of(steps), repaired)
    if instance.program.constraints or instance.program.objective:
        from prodsys.planning.repair.constrained import repaired_within

        return repaired_within(instance, steps_of(steps), repaired)
    kernels.require_fresh()
    race = _Race(instance, steps_of(steps))
    outcome = race.run()
    stats = {"searches": race.searches, "seconds": round(instance.budget.elapsed, 3)}
    if isinstance(outcome, PlanResult):
        return RepairResult(outcome.status, None, None, False, outcome.reason, (), stats)
    edits, cost = outcome
    stats |= {action: sum(edit.action == action for edit in edits) for action in ("kept", "dropped", "added")}
    return RepairResult("solved", tuple(outcome.plan), to_python(cost), cost == 0, "", tuple(edits), stats)


class _Repaired(Exception):
    """Ends the planning afresh."""


class _SharingStatistics(SearchStatistics):
    """Calls `meanwhile` as the work goes on."""

    def __init__(self, budget: Budget, meanwhile: Callable[[], None]) -> None:
        super().__init__(budget)
        self._meanwhile = meanwhile

    def refill(self) -> None:
        super().refill()
        self._meanwhile()


class _Race:
    def __init__(self, instance: Instance, old: Sequence[Step]) -> None:
        self._instance = instance
        self._follower = Follower(instance, old)
        self._following = self._follower.run()
        self._is_following = True
        self._statistics = _SharingStatistics(instance.budget, self._meanwhile)
        self._afresh = Incumbent(instance, Request(), self._statistics)

    @property
    def searches(self) -> int:
        return self._follower.searches + ("space" in self._afresh.stats)

    def run(self) -> Repair | PlanResult:
        """The repair with the fewer changes, or why there is no plan."""
        follower, repairs = self._follower, []
        try:
            self._follow(lambda: follower.spent < _HEAD_START and not follower.has_met_dead_end)
            if follower.best:
                return follower.best
            afresh = self._plan_afresh()
        except LimitReached as limit:
            afresh = PlanResult("gave_up", reason=limit.message)
        if afresh.plan is not None and afresh.cost is not None:
            repairs.append(Repair(edits_between(follower.old, afresh.plan), plain_value(afresh.cost)))
            with suppress(LimitReached):
                self._follow(self._is_due)
        repairs = [*filter(None, [follower.best]), *follower.fallbacks, *repairs]
        return min(repairs, key=lambda each: each.changes) if repairs else afresh

    def _plan_afresh(self) -> PlanResult:
        try:
            with suppress(_Repaired):
                Attempt(self._instance, Request(), self._statistics, self._afresh, inf).run()
        except LimitReached as limit:
            return self._afresh.result(limit.message)
        except MemoryError:
            return self._afresh.result(OUT_OF_MEMORY)
        return self._afresh.result()

    def _meanwhile(self) -> None:
        budget = self._instance.budget
        activity = budget.activity
        self._follow(self._is_due)
        budget.activity = activity
        if self._follower.best:
            raise _Repaired

    def _is_due(self) -> bool:
        """Following gets as much work as planning afresh, and of a long search a fifth as much."""
        stats = self._afresh.stats
        slowness = LiftedProblem.slowness if stats.get("space") == "lifted" else 1
        work = work_to_ground(stats) + slowness * self._statistics.spent
        return self._follower.spent < _HEAD_START + min(work, _LONG_SEARCH + work / 5)

    def _follow(self, is_due: Callable[[], bool]) -> None:
        try:
            while self._is_following and is_due():
                self._is_following = next(self._following, False) is None
        except RunError:  # a new plan may never come to where that was raised
            self._is_following = False
