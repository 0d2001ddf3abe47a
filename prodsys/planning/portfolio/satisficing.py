"""The satisficing portfolio, which looks for any plan. No one search is best everywhere, so several take turns."""

from __future__ import annotations

from math import inf

from prodsys.planning.algorithms.bfws import BFWS
from prodsys.planning.algorithms.lazy_alternation import LazyAlternation
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.heuristics.landmarks import LandmarkCount
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.components import BlindProbe, Component
from prodsys.planning.portfolio.outcomes import Outcomes
from prodsys.search.algorithm import Status, Trace

_GREEDY, _LOOKAHEAD, _WIDTH, _SHUFFLED = "greedy search", "lookahead search", "width search", "shuffled restarts"
_HEAD_START = 25_000_000  # for the greedy search, whose plans are the shortest
_SECOND_OPINION = 100_000_000
_NUMERIC_SHARE = 0.25  # of those two, as steps that are taken one by one rarely keep up with jumps
_BEFORE_MUTEXES = 50_000_000
_FOR_LOOKAHEAD = 250  # estimates of a large task
_FIRST_RESTART = 100_000_000
_SHUFFLED_SHARE = 0.3


def greedy(name: str, analyses: TaskAnalyses, plan: FFHeuristic, looks_ahead: bool, seed: int) -> Component:
    """With an odd seed it trusts the preferred moves less."""
    component = Component(name, analyses)
    space, meter = analyses.space, analyses.meter
    with analyses.statistics.timing("landmarks"):
        landmarks = LandmarkCount(space, analyses.landmarks, meter)
    lookahead = analyses.lookahead(plan) if looks_ahead else None
    return component.begin(LazyAlternation(space, plan, landmarks, meter, lookahead, seed, 50 if seed % 2 else 1000))


class SatisficingPortfolio:
    """Of several `worker_count`, each takes its share of the searches. With a `trace`, the greedy one runs alone."""

    def __init__(self, analyses: TaskAnalyses, worker: int, worker_count: int, trace: Trace | None = None) -> None:
        self._analyses = analyses
        self._trace = trace
        names = [_GREEDY] if trace else [_GREEDY, _LOOKAHEAD, _WIDTH, *[_SHUFFLED] * (worker_count - 3)]
        self._names = names[worker::worker_count]
        self._seeds = iter(range(1 + worker, 2**31, worker_count))
        self._restart_after: float = _FIRST_RESTART
        self._components: list[Component] = []
        self._probe: BlindProbe | None = None
        self._patience = _NUMERIC_SHARE if analyses.task.numbers else 1

    def run(self) -> Outcomes:
        statistics = self._analyses.statistics
        began = statistics.spent
        mutexes_at = inf if self._trace else max(_BEFORE_MUTEXES, 2 * self._analyses.work_for_mutexes())
        self._components = [self._start(self._names[0])]
        needs_probe = self._analyses.space.has_lists or self._analyses.task.numbers
        if needs_probe and self._names[0] == _GREEDY and not self._trace:
            self._probe = BlindProbe(self._analyses)
        while True:
            if statistics.spent - began > mutexes_at:
                self._reduce(4 * mutexes_at)
                mutexes_at = inf
            if statistics.spent - began > self._patience * _HEAD_START:
                self._components += map(self._start, self._names[len(self._components) :])
            component = self._due_probe() or min(self._components, key=lambda each: each.charged)
            status = component.turn()
            if status is Status.SOLVED:
                yield component.plan(component is self._probe)
                if component.name == _LOOKAHEAD:
                    yield from self._second_opinion(self._patience * (component.spent + _SECOND_OPINION))
                return
            if status is Status.EXHAUSTED:
                yield component.proof_of_none()
                return
            if status is Status.GAVE_UP or self._is_due(component):
                self._restart(component)
            yield None

    def _second_opinion(self, until: float) -> Outcomes:
        """A lookahead's plan can be twice as long as that of the others, which are often about to find one."""
        others = [component for component in self._components if component.name in (_GREEDY, _WIDTH)]
        while others and self._analyses.statistics.has_time_to_spare:
            component = self._due_probe() or min(others, key=lambda each: each.spent)
            status = component.turn()
            if status is Status.SOLVED:
                yield component.plan(component is self._probe)
                return
            if component in others and (status is not Status.IN_PROGRESS or component.spent > until):
                others.remove(component)
            yield None

    def _due_probe(self) -> Component | None:
        return self._probe if self._probe and self._probe.is_due(self._analyses.statistics.spent) else None

    def _start(self, name: str) -> Component:
        analyses = self._analyses
        if name == _WIDTH:
            component = Component(name, analyses)
            return component.begin(BFWS(analyses.space, analyses.relaxed_plan, analyses.meter))
        seed = next(self._seeds) if name == _SHUFFLED else 0
        plan = analyses.relaxed_plan if seed % 3 == 1 else analyses.supplied_plan
        component = greedy(name, analyses, plan, name != _GREEDY and seed % 4 < 2, seed)
        component.search.trace = self._trace
        component.share = _SHUFFLED_SHARE if name == _SHUFFLED else 1
        return component

    def _is_due(self, component: Component) -> bool:
        """A lookahead helps soon or never, and then only repeats the greedy search."""
        if component.name == _LOOKAHEAD:
            return component.spent > _FOR_LOOKAHEAD * (self._analyses.relaxation.size + 1_000_000)
        return component.name == _SHUFFLED and component.spent > self._restart_after

    def _restart(self, component: Component) -> None:
        """Luck decides much in a greedy search, so it is tried in ever longer runs with other orders of the moves."""
        place = self._components.index(component)
        self._analyses.statistics.retire(component.search)
        if component.name == _SHUFFLED:
            self._restart_after *= 1.3
        self._names[place] = _SHUFFLED
        self._components[place] = self._start(_SHUFFLED)
        self._components[place].charged = component.charged

    def _reduce(self, work: float) -> None:
        """Steps into dead ends lead a greedy search astray. If there are any, all start again without them."""
        analyses, mutexes = self._analyses.without_useless_operators(work)
        if mutexes.knows_dead_ends or analyses.task.operator_count < 0.97 * self._analyses.task.operator_count:
            for component in self._components:
                analyses.statistics.retire(component.search)
            self._analyses = analyses
            self._components = list(map(self._start, self._names))
