"""The optimal portfolio, which looks for a cheapest plan in a race of two A* searches.

One is expensive for each state and well informed (LM-cut); the other is cheap (pattern databases, or else blind).
Most work goes to the one that needed less work to raise its bound. The databases improve as the race goes on. Where
memory gets short, the search that holds more is dropped.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from math import inf

from prodsys.planning.algorithms.partial_expansion_astar import PartialExpansionAStar
from prodsys.planning.analysis.h2_mutexes import H2Mutexes
from prodsys.planning.heuristics.lm_cut import LandmarkCut
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.components import BYTES_FOR_AN_ATOM, TURN, BlindProbe, Component
from prodsys.planning.portfolio.outcomes import Outcomes
from prodsys.search.algorithm import Status

_CUTS, _PROJECTIONS = "A* with LM-cut", "A* without LM-cut"
_MOST_FOR_MUTEXES = 1_000_000_000
_LEAST_FOR_A_PROBE = 20_000_000
_HEAD_START = 40_000_000
_FOR_PATTERNS, _FOR_ORDERS = 400_000_000, 600_000_000
_LEADERS_SHARE = 6  # times that of the other
_BYTES_FOR_THE_TRAILING = 8_000_000  # or as many as the leader holds
_BYTES_FOR_A_STEP = 10_000
_FRUITLESS_ORDERS = 30  # in a row


class _OptimalComponent(Component):
    search: PartialExpansionAStar

    def __init__(self, name: str, analyses: TaskAnalyses, bound: float) -> None:
        super().__init__(name, analyses)
        stubborn = None
        if analyses.is_reduced:
            from prodsys.planning.algorithms.stubborn_sets import StubbornSets

            stubborn = StubbornSets(analyses.space, analyses.meter)
        cuts = LandmarkCut(analyses.space, analyses.relaxation, analyses.meter) if name == _CUTS else None
        self.begin(PartialExpansionAStar(analyses.space, cuts, analyses.meter, stubborn, bound))
        self._progress: list[tuple[float, int]] = []

    def turn(self) -> Status:
        status = super().turn()
        self._progress.append((self.search.frontier, self.spent))
        return status

    def is_narrow(self) -> bool:
        """Whether it holds few states for the size of the task or for its own depth, and so may well get through."""
        depth = len(self.search.path_to(self.search.current))
        room = max(BYTES_FOR_AN_ATOM * self.analyses.task.atom_count, _BYTES_FOR_A_STEP * depth)
        return self.search.bytes_held() < room

    def work_to_pass(self, bound: float) -> int:
        place = bisect_right(self._progress, (bound, inf))
        return self._progress[place][1] if place < len(self._progress) else self.spent


class OptimalPortfolio:
    """Only plans below `bound` are sought; it may be lowered between turns. Two workers take one search each."""

    def __init__(self, analyses: TaskAnalyses, worker: int, worker_count: int, bound: float = inf) -> None:
        self._analyses = analyses
        self._names = [_CUTS, _PROJECTIONS][worker % 2 :: min(worker_count, 2)]
        self.bound = bound
        self._racers: list[_OptimalComponent] = []

    def run(self) -> Outcomes:
        for racer in self._schedule():
            racer.search.bound = self.bound
            status = racer.turn()
            if status is not Status.IN_PROGRESS:
                yield racer.plan(True) if status is Status.SOLVED else racer.proof_of_none()
                return
            yield None

    def _schedule(self) -> Iterator[_OptimalComponent | BlindProbe]:
        """Each costly preparation waits until the search has spent about as much."""
        mutexes, preparation = None, self._analyses.work_for_mutexes()
        first = _OptimalComponent(self._names[0], self._analyses, self.bound)
        if preparation < _MOST_FOR_MUTEXES:
            yield from self._before_mutexes(first, preparation)
            self._analyses.statistics.retire(first.search)
            self._analyses, mutexes = self._analyses.without_useless_operators(4 * _MOST_FOR_MUTEXES)
            first = _OptimalComponent(self._names[0], self._analyses, self.bound)
        while first.spent < _HEAD_START and first.name == _CUTS:
            yield first
        self._racers = [first, *(_OptimalComponent(name, self._analyses, self.bound) for name in self._names[1:])]
        del first
        growth = self._grow(mutexes) if mutexes else iter(())
        while True:
            next(growth, None)
            yield self._next_racer()

    def _before_mutexes(self, first: _OptimalComponent, work: float) -> Iterator[_OptimalComponent | BlindProbe]:
        probe = BlindProbe(self._analyses, self.bound) if first.name == _CUTS and work > _LEAST_FOR_A_PROBE else None
        while first.spent <= work:
            yield probe if probe and probe.is_due(first.spent) else first
        if probe:
            self._analyses.statistics.retire(probe.search)

    def _next_racer(self) -> _OptimalComponent:
        hungriest = max(self._racers, key=lambda racer: racer.search.bytes_held())
        if len(self._racers) > 1 and hungriest.search.bytes_held() > self._analyses.statistics.budget.memory_limit / 3:
            self._racers.remove(hungriest)
            self._analyses.statistics.retire(hungriest.search)
        bound = min(racer.search.frontier for racer in self._racers)
        leader = min(self._racers, key=lambda racer: racer.work_to_pass(bound))
        for racer in self._racers:
            racer.share = _LEADERS_SHARE if racer is leader else 1
        chosen = min(self._racers, key=lambda racer: racer.charged)
        held = chosen.search.bytes_held()
        if held > max(leader.search.bytes_held(), _BYTES_FOR_THE_TRAILING) and not chosen.is_narrow():
            chosen.charged = leader.charged  # it waits, and earns no turns by that
            return leader
        return chosen

    def _grow(self, mutexes: H2Mutexes) -> Iterator[None]:
        """Improve the pattern databases, for about a turn at a time."""
        from prodsys.planning.analysis.mutex_groups import MutexGroups
        from prodsys.planning.heuristics.cost_partitioning import SaturatedCostPartitioning

        analyses, statistics = self._analyses, self._analyses.statistics
        with analyses.statistics.timing("projections"):
            variables = MutexGroups(analyses.task, mutexes, analyses.meter)
            heuristic = SaturatedCostPartitioning(analyses.space, variables, analyses.relaxation, analyses.meter)
        for place in range(len(self._racers)):  # a variable of this generator would keep a dropped racer alive
            self._racers[place].search.heuristic = heuristic
        for_patterns = for_orders = fruitless = 0
        while for_orders < _FOR_ORDERS and fruitless < _FRUITLESS_ORDERS:
            before = statistics.spent
            with analyses.statistics.timing("projections"):
                if for_patterns < _FOR_PATTERNS and for_patterns <= 2 * for_orders:
                    while statistics.spent < before + _HEAD_START and heuristic.try_pattern():
                        pass
                    for_patterns += _HEAD_START
                ordering = statistics.spent
                self._racers[-1].resume()
                fruitless = 0 if heuristic.try_order(self._racers[-1].search.current) else fruitless + 1
                for_orders += statistics.spent - ordering
            for _ in range(1 + (statistics.spent - before) // TURN):
                yield None
