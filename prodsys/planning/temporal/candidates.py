"""The best schedule so far in one run. A candidate becomes that only by passing its replay."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import isclose
from typing import Any

from prodsys.containers import BatchedMeter
from prodsys.grounding.temporal import activities
from prodsys.instance import Instance
from prodsys.language.values import untyped_form
from prodsys.limits import Budget, Meter
from prodsys.planning.options import Request
from prodsys.planning.results import PlanResult
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening
from prodsys.planning.schedules.validation import replay_timed, replayed
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.temporal.portfolio import Found
from prodsys.planning.temporal.timed_plan import TimedPlan, tidy
from prodsys.planning.temporal.walker import Walker
from prodsys.planning.verdicts import Validation
from prodsys.steps import Step
from prodsys.text import counted

LARGEST_PROVED = 1e11


class TemporalIncumbent:
    """`known` is the answer, and `pending` has better plans that are yet to be replayed, the best last.

    `stats` go into the result.
    """

    def __init__(self, instance: Instance, request: Request, statistics: SearchStatistics) -> None:
        self._instance, self._request, self._statistics = instance, request, statistics
        objective = instance.program.objective
        self._sign = -1 if objective and objective.keyword == "maximize" else 1
        self.known = PlanResult("gave_up")
        self.pending: list[Found] = []
        self._is_limited = True
        self.refusal: Validation | None = None  # of the last candidate that failed
        self.stats: dict[str, object] = {"method": request.method}

    def result(self, stopped_by: str = "") -> PlanResult:
        if self.pending:
            self.lift_limits()
            self.accept()
        known = self.known._replace(stats=self._statistics.summary() | self.stats)
        return known._replace(reason=stopped_by or known.reason) if known.status == "gave_up" else known

    def lift_limits(self) -> None:
        """A limit must not cost a plan that is already found."""
        self._instance.budget.reached = True  # or a timer would go on checking it
        self._instance, self._is_limited = self._instance._replace(budget=Budget()), False

    def adopt(self, stats: Mapping[str, Any]) -> None:
        """The statistics of a sequential planner that has run."""
        self._statistics.absorb(stats)
        self.stats |= {name: value for name, value in stats.items() if name not in self._statistics.summary()}

    def mark_optimal(self, bound: float | None) -> None:
        """No schedule ends before the bound, if there is one. Floats tell whole numbers apart up to a limit."""
        makespan = self.known.makespan
        if makespan is not None and self.known.objective is None and makespan < LARGEST_PROVED:
            self.known = self.known._replace(optimal=isclose(makespan, bound or 0, rel_tol=1e-13))

    def activity(self) -> str:
        best = "" if self.known.makespan is None else f", best makespan {float(self.known.makespan):g}"
        return f"searching ({counted(self._statistics.counters()['states'], 'state')}{best})"

    def accept(self) -> bool:
        """Replay the pending plans, until one passes."""
        with self._statistics.timing("checking"):
            is_valid = any(map(self._accept, reversed(self.pending)))
        self.pending = []
        return is_valid

    def _accept(self, found: Found) -> bool:
        """The ground task may hide a conflict, or see one that is none, so the steps may be scheduled again."""
        walker, own, steps = self._walked(found)
        times = walker.timeline.schedule()
        if not self._instance.program.from_pddl:
            is_valid = self.accept_sequence(steps)
            if is_valid and float(self.known.makespan or 0) > walker.timeline.makespan * (1 + 1e-9):
                # A step with several matches was scheduled by its first, and the search has chosen a better one.
                self._offer(TimedPlan.of(steps, [(_short(start), _short(length)) for _, start, length in times]))
            return is_valid
        schedule = [tidy(*times[step][1:]) for step in own]
        plan = TimedPlan.of(steps, schedule)
        replay = replayed(self._instance, *plan)
        if replay.verdict.status == "valid" and not replay.is_crowded():
            return self._take(plan, replay.verdict)
        order = _order(self._instance, times, walker.timeline.points(), {step: at for at, step in enumerate(own)})
        durations = {index: each[1] for index, each in enumerate(schedule)}
        return (
            self.accept_sequence(steps, order, durations, is_cautious=True)
            or self._take(plan, replay.verdict)
            or self.accept_sequence(steps, order, durations)
        )

    def _walked(self, found: Found) -> tuple[Walker, list[int], list[Step]]:
        """A walker whose timeline has the plan; the places there that are not timed effects; and their steps."""
        problem, walker = found.problem, found.problem.walker
        problem.restart()
        if not self._is_limited:
            walker = Walker(problem.given, BatchedMeter(Meter(Budget())), walker.timeline.is_lenient)
        walker.score_of(found.moves)
        moves, kinds = [move for move, _, _ in walker.timeline.schedule()], problem.given.activities.kinds
        own = [place for place, move in enumerate(moves) if kinds[move] != activities.TIMED]
        return walker, own, [problem.step(moves[place]) for place in own]

    def examine(self, overdue: Found) -> None:
        """The `refusal` then says which deadline it misses."""
        walker, own, steps = self._walked(overdue)
        times = walker.timeline.schedule()
        self._offer(TimedPlan.of(steps, [tidy(*times[place][1:]) for place in own]))

    def accept_sequence(
        self,
        steps: Sequence[Step],
        order: list[Happening] | None = None,
        durations: dict[int, float] | None = None,
        is_cautious: bool = False,
    ) -> bool:
        from prodsys.planning.temporal.scheduling import scheduled

        plan = scheduled(self._instance, steps, order, durations, is_cautious)
        if isinstance(plan, Validation):
            self.refusal = plan
        return isinstance(plan, TimedPlan) and self._offer(plan)

    def _offer(self, plan: TimedPlan) -> bool:
        return self._take(plan, replay_timed(self._instance, *plan))

    def _take(self, plan: TimedPlan, verdict: Validation) -> bool:
        self._instance.budget.activity = self.activity
        if verdict.makespan is None:
            self.refusal = verdict
            return False
        if self.known.plan is None or self._worth(verdict) < self._worth(self.known):
            is_proved = self.known.optimal and verdict.objective is not None
            found = PlanResult("solved", plan.steps, verdict.cost, is_proved, objective=verdict.objective)
            self.known = found._replace(makespan=verdict.makespan, schedule=plan.schedule)
            self._statistics.note("makespan", float(verdict.makespan))
            if verdict.objective is not None:
                self._statistics.note("objective", float(verdict.objective))
            if self._request.on_plan:
                self._request.on_plan(self.known._replace(stats=self._statistics.summary() | self.stats))
        return True

    def _worth(self, plan: Validation | PlanResult) -> tuple[float, float]:
        return self._sign * (plan.objective or 0), plan.makespan or 0


def _short(time: float) -> float:
    short: float = untyped_form(float(f"{time:.15g}"))
    return short


def _order(
    instance: Instance, times: list[tuple[int, float, float]], points: list[int], indexes: dict[int, int]
) -> list[Happening]:
    """By time, and otherwise as the moves are. A step's end comes before a timed effect at that time, and its start
    after one."""
    timed = [
        (each.time, 1, Happening(TIMED_LITERAL, index)) for index, each in enumerate(instance.program.timed_effects)
    ]
    times_of_timed = {time for time, _, _ in timed}
    for point in points:
        if point >> 1 in indexes:
            _, start, duration = times[point >> 1]
            time = round(start + duration * (point & 1), 9)
            rank = 1 if time not in times_of_timed else 0 if point & 1 and duration else 2
            timed.append((time, rank, Happening(STEP_END if point & 1 else STEP_START, indexes[point >> 1])))
    return [happening for _, _, happening in sorted(timed, key=lambda each: each[:2])]
