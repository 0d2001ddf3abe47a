"""Drives the portfolios for each aim: a plan soon (satisficing), a cheapest one, or ever better ones (anytime)."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from math import fsum

from prodsys.planning.ground_space import AmbiguousStep
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.plans.improvement import PlanImprover
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.outcomes import Outcomes, SearchOutcome
from prodsys.search.algorithm import Status, Trace

_TO_IMPROVE = 6_000_000  # the work, to which comes a share of all that went into the first plan
_SHARE_TO_IMPROVE = 0.4
_MOST_TO_IMPROVE = 400_000_000
_FIRST_EDGES, _MOST_EDGES = 1_000, 3_000_000
_FIRST_ROUND = 50_000_000
_WEIGHTS = (3, 2, 5, 1.5)


def outcomes(
    analyses: TaskAnalyses, aim: str, worker: int = 0, worker_count: int = 1, trace: Trace | None = None
) -> Outcomes:
    """`aim` is "first", "optimal" or "anytime". A plan may be no better than the one before."""
    if aim == "optimal":
        from prodsys.planning.portfolio.optimal import OptimalPortfolio

        yield from OptimalPortfolio(analyses, worker, worker_count).run()
        return
    from prodsys.planning.portfolio.satisficing import SatisficingPortfolio

    plans = []
    for outcome in SatisficingPortfolio(analyses, worker, worker_count, trace).run():
        yield outcome
        if outcome and outcome.moves is not None:
            plans.append(outcome)
    if not plans:
        return
    outcome = min(plans, key=lambda plan: (cost_of(analyses, plan.moves or ()), not plan.is_proved))
    if not outcome.is_proved and (aim == "anytime" or analyses.statistics.has_time_to_spare):
        # Grounding is Python, and its units of work are much more expensive.
        effort = analyses.statistics.spent + 40 * (
            len(analyses.task.conditions.items) + len(analyses.task.results.items)
        )
        outcome = _improved(analyses, outcome, min(_TO_IMPROVE + _SHARE_TO_IMPROVE * effort, _MOST_TO_IMPROVE))
        yield outcome
    if aim == "anytime" and not outcome.is_proved:
        yield from _ever_better(analyses, outcome, worker, worker_count)


def cost_of(analyses: TaskAnalyses, moves: Sequence[int]) -> float:
    return fsum(analyses.task.costs[move] for move in moves)


def _improved(analyses: TaskAnalyses, outcome: SearchOutcome, work: float, patience: int = 3) -> SearchOutcome:
    """It stops early after `patience` ever wider searches in a row that gain nothing."""
    improver = PlanImprover(analyses.space, list(outcome.moves or ()), analyses.meter)
    edges, fruitless, is_proved = _FIRST_EDGES, 0, False
    with analyses.statistics.capped("improving", work / 2):
        improver.eliminate_actions()
    # An ambiguous step is for the searches to report, as they know the way there.
    with analyses.statistics.capped("improving", work), suppress(AmbiguousStep):
        while not is_proved and fruitless < patience and edges < _MOST_EDGES:
            before = improver.cost()
            is_proved = improver.search_neighbourhood(edges)
            fruitless = fruitless + 1 if improver.cost() == before else 0
            if not fruitless:
                improver.eliminate_actions()
            edges = 2 * max(edges, improver.edges)
    return outcome._replace(moves=list(improver.moves), is_proved=is_proved)


def _ever_better(analyses: TaskAnalyses, best: SearchOutcome, worker: int, worker_count: int) -> Outcomes:
    """Rounds of growing length, in which each way to a cheaper plan gets the same work."""
    from prodsys.planning.portfolio.optimal import OptimalPortfolio

    statistics = analyses.statistics
    prover = OptimalPortfolio(analyses, worker, worker_count, cost_of(analyses, best.moves or ()))
    proving = prover.run()
    for number in count():
        work, seed = _FIRST_ROUND * 1.5 ** min(number, 30), 1 + worker + number * worker_count
        for attempt in (None, _greedy_by_cost, _weighted):  # first, only shorten the best plan
            found = attempt(analyses, prover.bound, work, seed) if attempt else best
            if found:
                found = _improved(analyses, found, work, patience=12)
                cost = cost_of(analyses, found.moves or ())
                if found.is_proved or cost < prover.bound:
                    best, prover.bound = found, cost
                    yield best
            yield None
        until = statistics.spent + work
        while statistics.spent < until:
            if proof := next(proving):
                is_better = proof.moves is not None and cost_of(analyses, proof.moves) < prover.bound
                yield proof if is_better else best._replace(is_proved=True)
                return
            yield None


def _greedy_by_cost(analyses: TaskAnalyses, bound: float, work: float, seed: int) -> SearchOutcome | None:
    from prodsys.planning.portfolio.satisficing import greedy

    plan = FFHeuristic(analyses.relaxation, analyses.meter, False)
    plan.weigh_costs(1 + seed % 5)
    component, status = greedy("greedy search by cost", analyses, plan, seed % 3 == 0, seed), Status.IN_PROGRESS
    while status is Status.IN_PROGRESS and component.spent < work:
        status = component.turn()
    analyses.statistics.retire(component.search)
    return component.plan(False) if status is Status.SOLVED else None


def _weighted(analyses: TaskAnalyses, bound: float, work: float, seed: int) -> SearchOutcome | None:
    from prodsys.search.best_first import BestFirst

    analyses.space.restart()
    plan = FFHeuristic(analyses.relaxation, analyses.meter, True)
    search = BestFirst(analyses.space, plan, analyses.meter, weight=_WEIGHTS[seed % len(_WEIGHTS)], bound=bound)
    analyses.statistics.searches.append(search)
    with analyses.statistics.capped("weighted A*", work), suppress(AmbiguousStep):
        search.run()
    analyses.statistics.retire(search)
    return None if search.solution is None else SearchOutcome(search.solution, False, "weighted A*")
