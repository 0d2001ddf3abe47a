"""Plans with PDDL's durative actions. It takes them whole where it can, and as starts and ends where it must."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TYPE_CHECKING

from prodsys.errors import InputError, RunError
from prodsys.grounding.task import Ungroundable
from prodsys.grounding.temporal.grounder import SnapGrounder
from prodsys.grounding.temporal.merging import ALL, ENVELOPES, FEWEST
from prodsys.grounding.temporal.snaps import snaps_of, without_void_invariants
from prodsys.instance import Instance
from prodsys.language.program import Program
from prodsys.planning.options import Request, Unhandled
from prodsys.planning.results import PlanResult, PlanStatus
from prodsys.planning.schedules.schedules import LATEST_IN_PDDL
from prodsys.planning.temporal.portfolio import Found, TemporalPortfolio
from prodsys.planning.temporal.problem import TemporalProblem
from prodsys.planning.temporal.run import FOR_A_SIDE_QUESTION, TemporalRun

if TYPE_CHECKING:
    from prodsys.planning.temporal.deadlines import EarliestTimes

_FEATURE = "durative actions or timed literals"
_NONE_FOUND = "no plan was found among the orders of starts and ends that were tried"
_NO_ROOM = "; some had no room in time, for a duration, a deadline or a window"
_MANY_STEPS = 1000
_BEFORE_A_PROOF = 200_000  # work for each start, invariant and end, all of which the proof grounds again


class _Overdue(Exception):
    """Ends the search, as a deadline cannot be met."""


class DurativePlanner(TemporalRun):
    def __init__(self, instance: Instance, request: Request, work: float) -> None:
        if request.method != "auto":
            raise Unhandled(f"{request.method} does not handle {_FEATURE}", hint="use the method auto")
        if request.optimal:
            raise Unhandled(f"a plan with {_FEATURE} cannot be proved optimal", hint="use anytime, with a time limit")
        for option, is_given in (
            ("a heuristic", request.heuristics),
            ("lifted", request.lifted),
            ("trace", request.trace),
        ):
            if is_given:
                raise InputError(f"{option} is not for {_FEATURE}", hint="leave the option out")
        super().__init__(instance, request, work)
        self._problems: list[TemporalProblem] = []  # that have been searched in vain, unless more is known

    def result(self, stopped_by: str = "") -> PlanResult:
        incumbent = self._incumbent
        if incumbent.known.status != "gave_up" or incumbent.pending or not self._problems:
            return super().result(stopped_by)
        if overdue := next((each.least_overdue for each in self._problems if each.least_overdue), None):
            incumbent.lift_limits()
            with suppress(RunError):
                incumbent.examine(Found(*overdue, "repair of deadlines"))
        result = super().result(stopped_by)
        return result if result.plan is not None else result._replace(reason=result.reason + self._obstacle())

    def _obstacle(self) -> str:
        if refusal := self._incumbent.refusal:
            return f"; the nearest fails {refusal.reason}"
        late = [each for each in self._problems if each.walker.timeline.misfits]
        if any(max(each.given.activities.least) * _MANY_STEPS > LATEST_IN_PDDL for each in late):
            return f"{_NO_ROOM}; times must also stay below {LATEST_IN_PDDL:g}"
        return _NO_ROOM if late else ""

    def _plan(self) -> None:
        written = self._instance.program
        # What `over all` asks of a step of no time is void, but was surely meant, so it is given up last.
        programs = filter(None, (written, without_void_invariants(written)))
        try:
            if not any(map(self._search_ground, programs)):
                self._explain()
        except _Overdue:
            pass
        except Ungroundable as cause:
            if self._incumbent.known.plan is None:
                self._incumbent.known = PlanResult("gave_up", reason=f"{_FEATURE} need a ground task, and {cause}")

    def _search_ground(self, program: Program) -> bool:
        instance, statistics = self._instance, self._statistics
        objective = program.objective
        sign = -1 if objective and objective.keyword == "maximize" else 1
        with self._grounding() as database_of:
            grounder = SnapGrounder(snaps_of(program), instance.facts, sign, database_of, statistics.meter)
        statistics.cap = statistics.spent + self._work
        levels = [FEWEST, *[ENVELOPES] * grounder.has_envelopes(), *[ALL] * bool(program.durative_actions)]
        made: dict[TemporalProblem, int] = {}

        def problem(level: int) -> TemporalProblem | None:
            with statistics.timing("grounding"):
                given = grounder.task(level)
                return given and self._problem(given)

        def problems() -> Iterator[TemporalProblem | None]:
            for level in levels:
                if found := problem(level):
                    made[found] = level
                    self._check_deadlines(found)
                    self._problems.append(found)
                    yield found
                    self._check_envelopes(found)
            while self._problems:
                yield None
                self._check_envelopes(self._problems[-1])

        def freer(present: TemporalProblem) -> TemporalProblem | None:
            return problem(ENVELOPES) if made[present] == FEWEST and ENVELOPES in levels else None

        refinement = self._search(TemporalPortfolio(problems(), statistics), freer)
        return refinement is not None

    def _check_deadlines(self, problem: TemporalProblem) -> None:
        """The search's own first estimate is quick but proves nothing, so it only says whether to try for a proof."""
        if problem.walker.timeline.has_deadlines and problem.relaxed_plan.estimate(0) == inf and self._is_overdue():
            raise _Overdue

    def _check_envelopes(self, problem: TemporalProblem) -> None:
        """A step may be too long for every envelope. The proof waits until the search has cost more than it will."""
        is_due = self._statistics.spent > _BEFORE_A_PROOF * problem.given.grounding.task.operator_count
        if problem.walker.timeline.has_splits and is_due and self._is_overdue():
            raise _Overdue

    @cached_property
    def _earliest(self) -> EarliestTimes | None:
        from prodsys.planning.temporal.deadlines import EarliestTimes

        with suppress(Ungroundable), self._grounding() as database_of:
            return EarliestTimes(self._instance, database_of, self._statistics.meter)
        return None

    def _is_overdue(self) -> bool:
        if verdict := self._earliest and self._earliest.verdict():
            self._incumbent.known, self._problems = verdict, []
        return bool(verdict)

    def _explain(self) -> None:
        """Only a program that has every plan of this one, and more, can prove that there is none."""
        from prodsys.planning.temporal.blame import blamed, with_phases_in_words

        instance, incumbent = self._instance, self._incumbent
        incumbent.known = PlanResult("gave_up", reason=_NONE_FOUND)
        if self._is_overdue():
            return
        relaxed = snaps_of(instance.program, is_relaxed=True)
        result = self._in_sequence(instance._replace(program=relaxed.program), Request(), FOR_A_SIDE_QUESTION)
        if result.status != "unsolvable":
            return
        is_proved = relaxed.is_exact or bool(self._earliest and self._earliest.is_out_of_reach)

        def conclude(found: PlanResult) -> None:
            opening = "even with no regard to time" if is_proved else "with the durations that were tried"
            status: PlanStatus = "unsolvable" if is_proved else "gave_up"
            incumbent.known = found._replace(status=status, reason=f"{opening}, {found.reason}")

        self._problems = []
        conclude(with_phases_in_words(result))  # in case a limit stops the rest
        with suppress(Ungroundable), self._grounding() as database_of:
            if result.blockers and (found := blamed(relaxed, instance.facts, database_of, self._statistics.meter)):
                conclude(found)
