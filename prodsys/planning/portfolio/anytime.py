"""Drives the portfolios for each aim: a plan soon (satisficing), a cheapest one, or ever better ones (anytime)."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from math import fsum

from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.plans.improvement import PlanImprover
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.outcomes import Outcomes, SearchOutcome
from prodsys.planning.spaces.ground import AmbiguousStep
from prodsys.search.algorithm import Status, Trace

_TO_IMPROVE = 6_000_000  # the work, to which comes a share of all that went into the first plan
_SHARE_TO_IMPROVE = 0.4
_MOST_TO_IMPROVE = 400_000_000
_FIRST_EDGES, _MOST_EDGES = 1_000, 3_000_000
_FIRST_ROUND = 50_000_000
_WEIGHTS = (3, 2, 5, 1.5)


def outcomes(tables: TaskAnalyses, aim: str, lane: int = 0, lanes: int = 1, trace: Trace | None = None) -> Outcomes:
    """`aim` is "first", "optimal" or "anytime". A plan may be no better than the one before."""
    if aim == "optimal":
        from prodsys.planning.portfolio.optimal import OptimalPortfolio

        yield from OptimalPortfolio(tables, lane, lanes).run()
        return
    from prodsys.planning.portfolio.satisficing import SatisficingPortfolio

    plans = []
    for outcome in SatisficingPortfolio(tables, lane, lanes, trace).run():
        yield outcome
        if outcome and outcome.moves is not None:
            plans.append(outcome)
    if not plans:
        return
    outcome = min(plans, key=lambda plan: cost_of(tables, plan.moves or ()))
    if aim == "anytime" or tables.account.has_time_to_spare:
        # Grounding is Python, and its units of work are much more expensive.
        effort = tables.account.spent + 40 * (len(tables.task.conditions.items) + len(tables.task.results.items))
        outcome = _improved(tables, outcome, min(_TO_IMPROVE + _SHARE_TO_IMPROVE * effort, _MOST_TO_IMPROVE))
        yield outcome
    if aim == "anytime" and not outcome.is_proved:
        yield from _ever_better(tables, outcome, lane, lanes)


def cost_of(tables: TaskAnalyses, moves: Sequence[int]) -> float:
    return fsum(tables.task.costs[move] for move in moves)


def _improved(tables: TaskAnalyses, outcome: SearchOutcome, work: float, patience: int = 3) -> SearchOutcome:
    """It stops early after `patience` ever wider searches in a row that gain nothing."""
    improver = PlanImprover(tables.space, list(outcome.moves or ()), tables.pacer)
    edges, fruitless, is_proved = _FIRST_EDGES, 0, False
    with tables.account.capped("improving", work / 2):
        improver.eliminate_actions()
    # An ambiguous step is for the searches to report, as they know the way there.
    with tables.account.capped("improving", work), suppress(AmbiguousStep):
        while not is_proved and fruitless < patience and edges < _MOST_EDGES:
            before = improver.cost()
            is_proved = improver.search_neighbourhood(edges)
            fruitless = fruitless + 1 if improver.cost() == before else 0
            if not fruitless:
                improver.eliminate_actions()
            edges = 2 * max(edges, improver.edges)
    return outcome._replace(moves=list(improver.moves), is_proved=is_proved)


def _ever_better(tables: TaskAnalyses, best: SearchOutcome, lane: int, lanes: int) -> Outcomes:
    """Rounds of growing length, in which each way to a cheaper plan gets the same work."""
    from prodsys.planning.portfolio.optimal import OptimalPortfolio

    account = tables.account
    prover = OptimalPortfolio(tables, lane, lanes, cost_of(tables, best.moves or ()))
    proving = prover.run()
    for number in count():
        work, seed = _FIRST_ROUND * 1.5 ** min(number, 30), 1 + lane + number * lanes
        for attempt in (None, _greedy_by_cost, _weighted):  # first, only shorten the best plan
            found = attempt(tables, prover.bound, work, seed) if attempt else best
            if found:
                found = _improved(tables, found, work, patience=12)
                cost = cost_of(tables, found.moves or ())
                if found.is_proved or cost < prover.bound:
                    best, prover.bound = found, cost
                    yield best
            yield None
        until = account.spent + work
        while account.spent < until:
            if proof := next(proving):
                is_better = proof.moves is not None and cost_of(tables, proof.moves) < prover.bound
                yield proof if is_better else best._replace(is_proved=True)
                return
            yield None


def _greedy_by_cost(tables: TaskAnalyses, bound: float, work: float, seed: int) -> SearchOutcome | None:
    from prodsys.planning.portfolio.satisficing import greedy

    plan = FFHeuristic(tables.relaxation, tables.pacer, False)
    plan.weigh_costs(1 + seed % 5)
    component, status = greedy("greedy search by cost", tables, plan, seed % 3 == 0, seed), Status.IN_PROGRESS
    while status is Status.IN_PROGRESS and component.spent < work:
        status = component.turn()
    tables.account.retire(component.search)
    return component.plan(False) if status is Status.SOLVED else None


def _weighted(tables: TaskAnalyses, bound: float, work: float, seed: int) -> SearchOutcome | None:
    from prodsys.search.best_first import BestFirst

    tables.space.restart()
    plan = FFHeuristic(tables.relaxation, tables.pacer, True)
    search = BestFirst(tables.space, plan, tables.pacer, weight=_WEIGHTS[seed % len(_WEIGHTS)], bound=bound)
    tables.account.searches.append(search)
    with tables.account.capped("weighted A*", work), suppress(AmbiguousStep):
        search.run()
    tables.account.retire(search)
    return None if search.solution is None else SearchOutcome(search.solution, False, "weighted A*")
