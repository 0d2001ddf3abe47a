"""Plans with PDDL's durative actions. It takes them whole where it can, and as starts and ends where it must."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.errors import InputError
from prodsys.grounding.task import Ungroundable
from prodsys.grounding.temporal.grounder import SnapGrounder
from prodsys.grounding.temporal.merging import ALL, ENVELOPES, FEWEST
from prodsys.grounding.temporal.snaps import snaps_of
from prodsys.instance import Instance
from prodsys.planning.options import Request, Unhandled
from prodsys.planning.results import PlanResult
from prodsys.planning.temporal.portfolio import TemporalPortfolio
from prodsys.planning.temporal.problem import TemporalProblem
from prodsys.planning.temporal.run import FOR_A_SIDE_QUESTION, TemporalRun

_FEATURE = "durative actions or timed literals"
_NONE_FOUND = "no plan was found among the orders of starts and ends that were tried"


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
        self._is_late = False

    def _plan(self) -> None:
        try:
            if not self._search_ground():
                self._explain(_NONE_FOUND)
        except Ungroundable as cause:
            if self._incumbent.known.plan is None:
                self._incumbent.known = PlanResult("gave_up", reason=f"{_FEATURE} need a ground task, and {cause}")

    def _search_ground(self) -> bool:
        instance, statistics = self._instance, self._statistics
        objective = instance.program.objective
        sign = -1 if objective and objective.keyword == "maximize" else 1
        with self._grounding() as database_of:
            grounder = SnapGrounder(snaps_of(instance.program), instance.facts, sign, database_of, statistics.meter)
        statistics.cap = statistics.spent + self._work
        levels = [FEWEST, *[ENVELOPES] * grounder.has_envelopes(), *[ALL] * bool(instance.program.durative_actions)]
        made: dict[TemporalProblem, int] = {}

        def problem(level: int) -> TemporalProblem | None:
            with statistics.timing("grounding"):
                given = grounder.task(level)
                return given and self._problem(given)

        def problems() -> Iterator[TemporalProblem]:
            for level in levels:
                if found := problem(level):
                    made[found] = level
                    yield found

        def freer(present: TemporalProblem) -> TemporalProblem | None:
            return problem(ENVELOPES) if made[present] == FEWEST and ENVELOPES in levels else None

        refinement = self._search(TemporalPortfolio(problems(), statistics), freer)
        self._is_late = any(each.walker.timeline.misfits for each in made)
        return refinement is not None

    def _explain(self, reason: str) -> None:
        """Only a program that has every plan of this one, and more, can prove that there is none."""
        relaxed = snaps_of(self._instance.program, is_relaxed=True)
        if refusal := self._incumbent.refusal:
            reason += f"; the nearest fails {refusal.reason}"
        elif self._is_late:
            reason += "; some had no room in time, for a duration, a deadline or a window"
        self._incumbent.known = PlanResult("gave_up", reason=reason)
        result = self._in_sequence(self._instance._replace(program=relaxed.program), Request(), FOR_A_SIDE_QUESTION)
        if result.status == "unsolvable" and relaxed.is_exact:
            self._incumbent.known = result._replace(reason=f"even with no regard to time, {result.reason}")
        elif result.status == "unsolvable":
            self._incumbent.known = PlanResult("gave_up", reason=f"with the durations that were tried, {result.reason}")
