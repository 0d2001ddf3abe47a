"""The satisficing portfolio, which looks for any plan. No one search is best everywhere, so several take turns."""

from __future__ import annotations

from math import inf

from prodsys.planning.algorithms.bfws import BFWS
from prodsys.planning.algorithms.lazy_alternation import LazyAlternation
from prodsys.planning.algorithms.lookahead import Lookahead
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.heuristics.landmarks import LandmarkCount
from prodsys.planning.portfolio.analyses import TaskAnalyses
from prodsys.planning.portfolio.components import Component
from prodsys.planning.portfolio.outcomes import Outcomes
from prodsys.search.algorithm import Status, Trace

_GREEDY, _LOOKAHEAD, _WIDTH, _SHUFFLED = "greedy search", "lookahead search", "width search", "shuffled restarts"
_HEAD_START = 25_000_000  # for the greedy search, whose plans are the shortest
_SECOND_OPINION = 100_000_000
_BEFORE_MUTEXES = 50_000_000
_FOR_LOOKAHEAD = 250  # estimates of a large task
_FIRST_RESTART = 100_000_000
_SHUFFLED_SHARE = 0.3


def greedy(name: str, tables: TaskAnalyses, plan: FFHeuristic, looks_ahead: bool, seed: int) -> Component:
    """With an odd seed it trusts the preferred moves less."""
    component = Component(name, tables)
    space, pacer = tables.space, tables.pacer
    with tables.account.timing("landmarks"):
        landmarks = LandmarkCount(space, tables.landmarks, pacer)
    lookahead = Lookahead(space, tables.relaxation, plan, pacer) if looks_ahead else None
    return component.begin(LazyAlternation(space, plan, landmarks, pacer, lookahead, seed, 50 if seed % 2 else 1000))


class SatisficingPortfolio:
    """Of several `lanes`, each takes its share of the searches. With a `trace`, the greedy one runs alone."""

    def __init__(self, tables: TaskAnalyses, lane: int, lanes: int, trace: Trace | None = None) -> None:
        self._tables = tables
        self._trace = trace
        names = [_GREEDY] if trace else [_GREEDY, _LOOKAHEAD, _WIDTH, *[_SHUFFLED] * (lanes - 3)]
        self._names = names[lane::lanes]
        self._seeds = iter(range(1 + lane, 2**31, lanes))
        self._restart_after: float = _FIRST_RESTART
        self._components: list[Component] = []

    def run(self) -> Outcomes:
        account = self._tables.account
        began = account.spent
        mutexes_at = inf if self._trace else max(_BEFORE_MUTEXES, 2 * self._tables.work_for_mutexes())
        self._components = [self._start(self._names[0])]
        while True:
            if account.spent - began > mutexes_at:
                self._reduce(4 * mutexes_at)
                mutexes_at = inf
            if account.spent - began > _HEAD_START:
                self._components += map(self._start, self._names[len(self._components) :])
            component = min(self._components, key=lambda each: each.charged)
            status = component.turn()
            if status is Status.SOLVED:
                yield component.plan(False)
                if component.name == _LOOKAHEAD:
                    yield from self._second_opinion(component.spent + _SECOND_OPINION)
                return
            if status is Status.EXHAUSTED:
                yield component.proof_of_none()
                return
            if status is Status.GAVE_UP or self._is_due(component):
                self._restart(component)
            yield None

    def _second_opinion(self, until: int) -> Outcomes:
        """A lookahead's plan can be twice as long as that of the others, which are often about to find one."""
        others = [component for component in self._components if component.name in (_GREEDY, _WIDTH)]
        while others and self._tables.account.has_time_to_spare:
            component = min(others, key=lambda each: each.spent)
            status = component.turn()
            if status is Status.SOLVED:
                yield component.plan(False)
                return
            if status is not Status.IN_PROGRESS or component.spent > until:
                others.remove(component)
            yield None

    def _start(self, name: str) -> Component:
        tables = self._tables
        if name == _WIDTH:
            component = Component(name, tables)
            return component.begin(BFWS(tables.space, tables.relaxed_plan, tables.pacer))
        seed = next(self._seeds) if name == _SHUFFLED else 0
        component = greedy(name, tables, tables.relaxed_plan, name != _GREEDY and seed % 4 < 2, seed)
        component.search.trace = self._trace
        component.share = _SHUFFLED_SHARE if name == _SHUFFLED else 1
        return component

    def _is_due(self, component: Component) -> bool:
        """A lookahead helps soon or never, and then only repeats the greedy search."""
        if component.name == _LOOKAHEAD:
            return component.spent > _FOR_LOOKAHEAD * (self._tables.relaxation.size + 1_000_000)
        return component.name == _SHUFFLED and component.spent > self._restart_after

    def _restart(self, component: Component) -> None:
        """Luck decides much in a greedy search, so it is tried in ever longer runs with other orders of the moves."""
        place = self._components.index(component)
        self._tables.account.retire(component.search)
        if component.name == _SHUFFLED:
            self._restart_after *= 1.3
        self._names[place] = _SHUFFLED
        self._components[place] = self._start(_SHUFFLED)
        self._components[place].charged = component.charged

    def _reduce(self, work: float) -> None:
        """Steps into dead ends lead a greedy search astray. If there are any, all start again without them."""
        tables, mutexes = self._tables.without_useless_operators(work)
        if mutexes.knows_dead_ends or tables.task.operator_count < 0.97 * self._tables.task.operator_count:
            for component in self._components:
                tables.account.retire(component.search)
            self._tables = tables
            self._components = list(map(self._start, self._names))
