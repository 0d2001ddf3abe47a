"""One attempt at a goal: ground if that is possible, then run one search or the portfolio."""

from __future__ import annotations

from math import inf

from prodsys.grounding.reachability import OVERTAKEN, Meanwhile
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.planning.ground_space import AmbiguousPath
from prodsys.planning.incumbent import Candidate, Incumbent
from prodsys.planning.options import Request
from prodsys.planning.plans.validation import replay
from prodsys.planning.sharing import Sharing
from prodsys.planning.single_search import prove_optimal, search_alone
from prodsys.planning.spaces.problems import (
    ASKED_FOR,
    VARYING_COST,
    GroundProblem,
    LiftedProblem,
    NotGround,
    Problem,
    grounded,
)
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.wording import exhausted, unreachable

# The work, a few milliseconds of it, that is spent on looking for a cheapest plan once there is a plan.
_POLISH = 3_000_000


class Attempt:
    """It spends at most `work` on its search, and tells the `incumbent` what it finds."""

    def __init__(
        self, instance: Instance, request: Request, statistics: SearchStatistics, incumbent: Incumbent, work: float
    ) -> None:
        self._instance, self._request, self._work = instance, request, work
        self._statistics, self._incumbent = statistics, incumbent

    def run(self) -> None:
        request, incumbent, stats = self._request, self._incumbent, self._incumbent.stats
        sharing = Sharing(self._instance, self._statistics, request.optimal)
        problem = self._ground(sharing.catch_up if self._is_open_choice and not request.trace else None)
        if request.anytime and isinstance(problem, NotGround) and problem.because == OVERTAKEN:
            self._note(problem)
            self._run_lifted_portfolio(problem, sharing)
            if incumbent.known.status != "solved" or incumbent.known.optimal:
                return
            problem = self._ground(None)  # a ground task has far better means to find cheaper plans
        if isinstance(problem, NotGround):
            self._search_lifted(problem, sharing)
            return
        sharing.close()
        for name in ("lifted_because", "grew"):
            stats.pop(name, None)
        stats.update(space="ground", facts=problem.task.basic_count, operators=problem.task.operator_count)
        if problem.task.numbers:
            stats["numbers"] = len(set(problem.task.numbers.targets) - {-1})
        if not problem.goal_is_reachable:
            self._explain_unreachable(problem)
            return
        try:
            self._search_ground(problem)
        except AmbiguousPath as ambiguity:  # the replay meets it too, and raises with the variable's name
            replay(self._instance, map(problem.step, ambiguity.args[0]))
            if problem.has_exact_costs:
                raise
            self._search_lifted(NotGround(VARYING_COST), sharing)  # only the estimates differ
        except Ungroundable as cause:  # such as a number that is too large for a packed state
            if incumbent.pending:
                incumbent.accept(incumbent.pending)
            if incumbent.known.status != "solved" or request.optimal or request.anytime:
                self._search_lifted(NotGround(str(cause)), sharing)

    @property
    def _is_open_choice(self) -> bool:
        return self._request.method == "auto" and not self._request.heuristics

    def _ground(self, meanwhile: Meanwhile | None) -> GroundProblem | NotGround:
        request = self._request
        if request.lifted:
            return ASKED_FOR
        # The classical methods are there to be watched and compared, so they get the space as it is.
        whole = request.method != "auto"
        with self._statistics.timing("grounding"):
            return grounded(self._instance, self._statistics, request.heuristics, whole, meanwhile)

    def _search_ground(self, problem: GroundProblem) -> None:
        request, statistics, incumbent = self._request, self._statistics, self._incumbent
        statistics.cap = statistics.spent + self._work
        self._instance.budget.activity = incumbent.activity
        if problem.task.numbers:
            self._instance.budget.activity = lambda: f"{incumbent.activity()}; with numbers, states may have no end"
        if not problem.has_exact_costs:
            request = request._replace(optimal=False, anytime=False)
        if self._is_open_choice and not (request.optimal and request.trace):
            from prodsys.planning.portfolio.driver import run_portfolio

            run_portfolio(problem, request, statistics, incumbent)
        else:
            search_alone(problem, request, statistics, incumbent)
        if incumbent.known.status == "unsolvable" and problem.task.numbers:
            from prodsys.planning.near_misses import near_misses

            reason = "\n  ".join([incumbent.known.reason, *near_misses(problem)])
            incumbent.known = incumbent.known._replace(reason=reason)
        if problem.has_exact_costs:
            self._improve(problem)
        elif incumbent.known.status == "solved":
            self._improve(LiftedProblem(self._instance, statistics, VARYING_COST))

    def _note(self, cause: NotGround) -> None:
        """For the statistics, and for the message of a limit."""
        incumbent, budget = self._incumbent, self._instance.budget
        incumbent.stats.update(space="lifted", lifted_because=cause.because)
        if cause.grew:
            incumbent.stats["grew"] = cause.grew
        why = "" if cause is ASKED_FOR else f" without grounding, as {': '.join(filter(None, cause))}"
        budget.activity = lambda: incumbent.activity() + why

    def _search_lifted(self, cause: NotGround, sharing: Sharing) -> None:
        instance, statistics, incumbent = self._instance, self._statistics, self._incumbent
        self._note(cause)
        statistics.cap = statistics.spent + self._work / LiftedProblem.slowness
        if incumbent.known.status == "solved":
            problem = LiftedProblem(instance, statistics, cause.because)
        elif self._is_open_choice and not self._request.trace:
            problem = self._run_lifted_portfolio(cause, sharing)
        else:
            problem = LiftedProblem(instance, statistics, cause.because)
            search_alone(problem, self._request, statistics, incumbent)
        self._improve(problem)

    def _run_lifted_portfolio(self, cause: NotGround, sharing: Sharing) -> LiftedProblem:
        statistics, incumbent, optimal = self._statistics, self._incumbent, self._request.optimal
        incumbent.stats["heuristic"] = "blind" if optimal else "portfolio"
        portfolio = sharing.portfolio
        portfolio.is_watched = True
        with statistics.timing("searching"):
            portfolio.run(inf)
        assert portfolio.finish
        name, search, space, moves = portfolio.finish
        problem = LiftedProblem(self._instance, statistics, cause.because, space)
        if moves is None:
            incumbent.known = exhausted(problem, search.states, search.pruned)
            return problem
        incumbent.stats["found_by"] = name
        incumbent.pending = Candidate(problem, moves, optimal)
        if not optimal:
            with statistics.timing("shortening"):
                incumbent.pending = Candidate(problem, portfolio.shortened(), False)
        incumbent.accept(incumbent.pending)
        return problem

    def _improve(self, problem: Problem) -> None:
        request, statistics, incumbent = self._request, self._statistics, self._incumbent
        is_auto = request.method == "auto"
        if incumbent.known.status == "solved" and not incumbent.known.optimal:
            if request.optimal or request.anytime:
                # A method's counters are its own.
                prove_optimal(problem, statistics, incumbent, inf, is_counted=is_auto)
            elif is_auto and problem.is_small:
                prove_optimal(problem, statistics, incumbent, _POLISH, is_counted=False)

    def _explain_unreachable(self, problem: GroundProblem) -> None:
        from prodsys.planning.analysis.unsolvability import explain

        method = self._request.method
        self._incumbent.known = unreachable(method)  # in case a limit stops the explanation
        if blocking_chain := explain(problem.grounding, problem.pruner.reachable, self._instance.facts):
            self._incumbent.known = unreachable(method, str(blocking_chain))._replace(blockers=blocking_chain.blockers)
