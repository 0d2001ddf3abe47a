"""Planning with the portfolio: starts it for a request, and keeps the best of what it reports."""

from __future__ import annotations

from contextlib import closing
from math import inf

from prodsys.planning.incumbent import Candidate, Incumbent
from prodsys.planning.options import Request
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.anytime import outcomes
from prodsys.planning.portfolio.improving import cost_of
from prodsys.planning.spaces.problems import GroundProblem
from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.wording import exhausted, tracer


def run_portfolio(problem: GroundProblem, request: Request, statistics: SearchStatistics, incumbent: Incumbent) -> None:
    analyses = TaskAnalyses(problem.space, statistics)
    aim = "anytime" if request.anytime else "optimal" if request.optimal else "first"
    incumbent.stats["heuristic"] = "portfolio"
    if request.jobs > 1:
        from prodsys.planning.portfolio.parallel import shared_outcomes

        found = shared_outcomes(analyses, aim, request.jobs)
    else:
        found = outcomes(analyses, aim, trace=tracer(problem, request.trace) if request.trace else None)
    best = inf if incumbent.known.cost is None else float(incumbent.known.cost)
    with closing(found):
        for outcome in filter(None, found):
            if outcome.moves is None:
                incumbent.known = exhausted(problem, outcome.states, outcome.pruned, outcome.is_reduced)
            elif (cost := cost_of(analyses, outcome.moves)) < best or outcome.is_proved:
                best, incumbent.pending = cost, Candidate(problem, outcome.moves, outcome.is_proved)
                incumbent.stats["found_by"] = outcome.by
                statistics.note("cost", best)
                if request.anytime:
                    incumbent.accept(incumbent.pending)
            if outcome.is_proved or best == 0:
                break
    if incumbent.pending:
        incumbent.accept(incumbent.pending)
