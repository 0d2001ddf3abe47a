"""Looks for any plan. No one search is best everywhere, so several take turns."""

from __future__ import annotations

from math import inf

from prodsys.planning.landmarks import LandmarkCount
from prodsys.planning.portfolio.alternation import Alternation
from prodsys.planning.portfolio.lookahead import Lookahead
from prodsys.planning.portfolio.turns import Findings, Runner, Tables
from prodsys.planning.portfolio.width import WidthSearch
from prodsys.planning.relaxation import RelaxedPlan
from prodsys.search.base import Trace
from prodsys.search.stepwise import EXHAUSTED, FOUND

_GREEDY, _LOOKAHEAD, _WIDTH, _SHUFFLED = "greedy search", "lookahead search", "width search", "shuffled restarts"
_HEAD_START = 25_000_000  # for the greedy search, whose plans are the shortest
_SECOND_OPINION = 100_000_000
_BEFORE_MUTEXES = 50_000_000
_FOR_LOOKAHEAD = 250  # estimates of a large task
_FIRST_RESTART = 100_000_000
_SHUFFLED_SHARE = 0.3


def greedy(name: str, tables: Tables, plan: RelaxedPlan, looks_ahead: bool, seed: int) -> Runner:
    """With an odd seed it trusts the preferred moves less."""
    runner = Runner(name, tables)
    space, pacer = tables.space, tables.pacer
    with tables.account.timing("landmarks"):
        landmarks = LandmarkCount(space, tables.landmarks, pacer)
    lookahead = Lookahead(space, tables.relaxation, plan, pacer) if looks_ahead else None
    return runner.begin(Alternation(space, plan, landmarks, pacer, lookahead, seed, 50 if seed % 2 else 1000))


class FirstPlan:
    """Of several `lanes`, each takes its share of the searches. With a `trace`, the greedy one runs alone."""

    def __init__(self, tables: Tables, lane: int, lanes: int, trace: Trace | None = None) -> None:
        self._tables = tables
        self._trace = trace
        names = [_GREEDY] if trace else [_GREEDY, _LOOKAHEAD, _WIDTH, *[_SHUFFLED] * (lanes - 3)]
        self._names = names[lane::lanes]
        self._seeds = iter(range(1 + lane, 2**31, lanes))
        self._restart_after: float = _FIRST_RESTART
        self._runners: list[Runner] = []

    def run(self) -> Findings:
        account = self._tables.account
        began = account.spent
        mutexes_at = inf if self._trace else max(_BEFORE_MUTEXES, 2 * self._tables.work_for_mutexes())
        self._runners = [self._start(self._names[0])]
        while True:
            if account.spent - began > mutexes_at:
                self._reduce(4 * mutexes_at)
                mutexes_at = inf
            if account.spent - began > _HEAD_START:
                self._runners += map(self._start, self._names[len(self._runners) :])
            runner = min(self._runners, key=lambda each: each.charged)
            status = runner.turn()
            if status == FOUND:
                yield runner.plan(False)
                if runner.name == _LOOKAHEAD:
                    yield from self._second_opinion(runner.spent + _SECOND_OPINION)
                return
            if status == EXHAUSTED and runner.name != _WIDTH:
                yield runner.proof_of_none()
                return
            if status == EXHAUSTED or self._is_due(runner):
                self._restart(runner)
            yield None

    def _second_opinion(self, until: int) -> Findings:
        """A lookahead's plan can be twice as long as that of the others, which are often about to find one."""
        others = [runner for runner in self._runners if runner.name in (_GREEDY, _WIDTH)]
        while others and self._tables.account.has_time_to_spare:
            runner = min(others, key=lambda each: each.spent)
            status = runner.turn()
            if status == FOUND:
                yield runner.plan(False)
                return
            if status == EXHAUSTED or runner.spent > until:
                others.remove(runner)
            yield None

    def _start(self, name: str) -> Runner:
        tables = self._tables
        if name == _WIDTH:
            runner = Runner(name, tables)
            return runner.begin(WidthSearch(tables.space, tables.relaxed_plan, tables.pacer))
        seed = next(self._seeds) if name == _SHUFFLED else 0
        runner = greedy(name, tables, tables.relaxed_plan, name != _GREEDY and seed % 4 < 2, seed)
        runner.search.trace = self._trace
        runner.share = _SHUFFLED_SHARE if name == _SHUFFLED else 1
        return runner

    def _is_due(self, runner: Runner) -> bool:
        """A lookahead helps soon or never, and then only repeats the greedy search."""
        if runner.name == _LOOKAHEAD:
            return runner.spent > _FOR_LOOKAHEAD * (self._tables.relaxation.size + 1_000_000)
        return runner.name == _SHUFFLED and runner.spent > self._restart_after

    def _restart(self, runner: Runner) -> None:
        """Luck decides much in a greedy search, so it is tried in ever longer runs with other orders of the moves."""
        place = self._runners.index(runner)
        self._tables.account.retire(runner.search)
        if runner.name == _SHUFFLED:
            self._restart_after *= 1.3
        self._names[place] = _SHUFFLED
        self._runners[place] = self._start(_SHUFFLED)
        self._runners[place].charged = runner.charged

    def _reduce(self, work: float) -> None:
        """Steps into dead ends lead a greedy search astray. If there are any, all start again without them."""
        tables, mutexes = self._tables.without_useless_operators(work)
        if mutexes.knows_dead_ends or tables.task.operator_count < 0.97 * self._tables.task.operator_count:
            for runner in self._runners:
                tables.account.retire(runner.search)
            self._tables = tables
            self._runners = list(map(self._start, self._names))
