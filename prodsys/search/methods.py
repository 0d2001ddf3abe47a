"""Makes the search that a method's name stands for."""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from prodsys.containers import BatchedMeter
from prodsys.search.algorithm import Search
from prodsys.search.best_first import BestFirst, BreadthFirst
from prodsys.search.options import METHODS, SearchSettings
from prodsys.search.space import Heuristic, Space


class _DeadEndsOnly(Heuristic):
    """A method that takes no guidance can still leave out the states that a heuristic proves hopeless."""

    def __init__(self, heuristic: Heuristic) -> None:
        self._heuristic = heuristic

    def estimate(self, state: int) -> float:
        return inf if self._heuristic.estimate(state) == inf else 0


def search_for(
    method: str, space: Space, heuristics: Sequence[Heuristic], meter: BatchedMeter, settings: SearchSettings
) -> Search:
    """Only hill climbing uses more than the first heuristic."""
    heuristic = heuristics[0]
    if METHODS[method].guidance == "none" and type(heuristic) is not Heuristic:
        heuristic = _DeadEndsOnly(heuristic)
    match method:
        case "breadth-first":
            return BreadthFirst(space, heuristic, meter)
        case "uniform-cost" | "astar":
            return BestFirst(space, heuristic, meter)
        case "weighted-astar":
            return BestFirst(space, heuristic, meter, weight=settings.weight)
        case "best-first":
            return BestFirst(space, heuristic, meter, cost_weight=0)
        case "depth-first" | "iterative-deepening" | "idastar":
            from prodsys.search.depth_first import DepthFirst, DepthFirstIterativeDeepening

            if method == "depth-first":
                return DepthFirst(space, heuristic, meter)
            return DepthFirstIterativeDeepening(space, heuristic, meter, counts_moves=method != "idastar")
        case "greedy" | "beam":
            from prodsys.search.beam import Beam

            return Beam(space, heuristic, meter, 1 if method == "greedy" else settings.width)
        case "generate-and-test":
            from prodsys.search.generate_and_test import GenerateAndTestSearch

            return GenerateAndTestSearch(space, heuristic, meter, settings.tries, settings.seed)
    from prodsys.search.hill_climbing import HillClimbing

    return HillClimbing(space, heuristics, meter, settings)
