"""One attempt at a goal: ground if that is possible, then run one search or the portfolio."""

from __future__ import annotations

from math import inf

from prodsys.instance import Instance
from prodsys.planning.ground_space import AmbiguousPath
from prodsys.planning.incumbent import Incumbent
from prodsys.planning.options import Request
from prodsys.planning.plans.validation import replay
from prodsys.planning.single_search import prove_optimal, search_alone
from prodsys.planning.spaces.problems import GroundProblem, LiftedProblem, Problem, problem_of
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.wording import unreachable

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
        request, stats = self._request, self._incumbent.stats
        # The classical methods are there to be watched and compared, so they get the space as it is.
        whole = request.method != "auto"
        with self._statistics.timing("grounding"):
            problem = problem_of(self._instance, self._statistics, request.heuristics, whole, request.lifted)
        if isinstance(problem, LiftedProblem):
            stats.update(space="lifted", lifted_because=problem.because)
        else:
            stats.update(space="ground", facts=problem.task.basic_count, operators=problem.task.operator_count)
            if not problem.goal_is_reachable:
                self._explain_unreachable(problem)
                return
        try:
            self._search(problem)
        except AmbiguousPath as ambiguity:  # the replay meets it too, and raises with the variable's name
            replay(self._instance, map(problem.step, ambiguity.args[0]))
            raise

    def _search(self, problem: Problem) -> None:
        request, statistics, incumbent = self._request, self._statistics, self._incumbent
        statistics.cap = statistics.spent + self._work / problem.slowness
        self._instance.budget.activity = incumbent.activity
        is_auto = request.method == "auto"
        is_open_choice = is_auto and not request.heuristics and not (request.optimal and request.trace)
        if is_open_choice and isinstance(problem, GroundProblem):
            from prodsys.planning.portfolio.driver import run_portfolio

            run_portfolio(problem, request, statistics, incumbent)
        else:
            search_alone(problem, request, statistics, incumbent)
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
