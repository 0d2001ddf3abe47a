"""Drives the portfolios for each aim: a plan soon (satisficing), a cheapest one, or ever better ones (anytime)."""

from __future__ import annotations

from contextlib import closing, suppress
from itertools import count

from prodsys.planning.ground_space import AmbiguousStep
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.improving import Improvement, cost_of
from prodsys.planning.portfolio.outcomes import Outcomes, SearchOutcome
from prodsys.planning.spaces.heuristic_factory import relaxed_plan
from prodsys.search.algorithm import Status, Trace

_WORTH_IMPROVING = 1.5  # times the cost of the best plan
_RESHAPED = 0.05  # of the cost, saved by replanning
_BY_COST = 0.12  # of the effort, for a search by cost where replanning has done little
_MILD_SEED = 10  # one that puts the least weight on costs, with no lookahead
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

    best: Improvement | None = None
    with closing(SatisficingPortfolio(analyses, worker, worker_count, trace).run()) as searching:
        for outcome in searching:
            yield outcome
            if outcome and outcome.moves is not None:
                best = _better(analyses, best, outcome)
                yield best.outcome()
                if best.is_final or _needs_no_second_opinion(best):
                    break
                improved_at = analyses.statistics.spent
        else:
            if best and analyses.statistics.spent > improved_at:
                best.by_wider_neighbourhoods()
                yield best.outcome()
    if best is None:
        return
    wants_costs = not (best.has_equal_costs or best.is_final or trace) and best.replanned < _RESHAPED
    work = _BY_COST * best.effort() if wants_costs and analyses.statistics.has_time_to_spare else 0
    if work and (found := _greedy_by_cost(analyses, best.cost, work, _MILD_SEED)):
        best = _better(analyses, best, found)
        yield best.outcome()
    if aim == "anytime" and not best.outcome().is_proved:
        yield from _ever_better(analyses, best, worker, worker_count)


def _better(analyses: TaskAnalyses, best: Improvement | None, outcome: SearchOutcome) -> Improvement:
    other = Improvement(analyses, outcome)
    is_promising = best is None or other.cost < _WORTH_IMPROVING * best.cost
    if is_promising and not other.is_final and analyses.statistics.has_time_to_spare:
        other.quickly()
    return other if best is None or other.is_final or other.cost < best.cost else best


def _needs_no_second_opinion(best: Improvement) -> bool:
    """The other searches count steps. They will hardly beat a relaxed plan's length, or replanning by cost."""
    return best.stretch <= 1.3 if best.has_equal_costs else best.replanned >= _RESHAPED and best.stretch <= 3


def _ever_better(analyses: TaskAnalyses, best: Improvement, worker: int, worker_count: int) -> Outcomes:
    """Rounds of growing length. Each way to a cheaper plan gets the same work, but replanning more while it gains."""
    from prodsys.planning.portfolio.optimal import OptimalPortfolio

    statistics = analyses.statistics
    prover = OptimalPortfolio(analyses, worker, worker_count, best.cost)
    proving = prover.run()
    for number in count():
        work, seed = _FIRST_ROUND * 1.5 ** min(number, 30), 1 + worker + number * worker_count
        for _ in best.by_annealing(work * (4 if best.replanned else 1), seed):
            yield best.outcome()
        best.by_neighbourhoods(work)
        yield best.outcome()
        for attempt in (_greedy_by_cost, _weighted):
            if not best.is_final and (found := attempt(analyses, best.cost, work, seed)):
                other = Improvement(analyses, found)
                other.quickly()
                other.by_neighbourhoods(work)
                best = other if other.is_final or other.cost < best.cost else best
            yield best.outcome()
        if best.outcome().is_proved:
            return
        until, prover.bound = statistics.spent + work, best.cost
        while statistics.spent < until:
            if proof := next(proving):
                is_better = proof.moves is not None and cost_of(analyses, proof.moves) < prover.bound
                yield proof if is_better else best.outcome()._replace(is_proved=True)
                return
            yield None


def _greedy_by_cost(analyses: TaskAnalyses, bound: float, work: float, seed: int) -> SearchOutcome | None:
    from prodsys.planning.portfolio.satisficing import greedy

    plan = relaxed_plan(analyses.relaxation, analyses.meter, False)
    plan.weigh_costs(1 + seed % 5)
    component, status = greedy("greedy search by cost", analyses, plan, seed % 3 == 0, seed), Status.IN_PROGRESS
    while status is Status.IN_PROGRESS and component.spent < work:
        status = component.turn()
    analyses.statistics.retire(component.search)
    return component.plan(False) if status is Status.SOLVED else None


def _weighted(analyses: TaskAnalyses, bound: float, work: float, seed: int) -> SearchOutcome | None:
    from prodsys.search.best_first import BestFirst

    analyses.space.restart()
    plan = relaxed_plan(analyses.relaxation, analyses.meter, True)
    search = BestFirst(analyses.space, plan, analyses.meter, weight=_WEIGHTS[seed % len(_WEIGHTS)], bound=bound)
    analyses.statistics.searches.append(search)
    with analyses.statistics.capped("weighted A*", work), suppress(AmbiguousStep):
        search.run()
    analyses.statistics.retire(search)
    return None if search.solution is None else SearchOutcome(search.solution, False, "weighted A*")
