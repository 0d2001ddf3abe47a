"""Looks for a first temporal plan: timed searches take turns with the classical portfolio, over ever freer tasks."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from itertools import count
from math import inf

from prodsys.planning.statistics import SearchStatistics
from prodsys.planning.temporal.improving import Improver
from prodsys.planning.temporal.problem import FAR, Manner, TemporalProblem
from prodsys.search.algorithm import Status
from prodsys.tuples import NamedTuple

_MANNERS = (
    Manner(4, 0.3, FAR),
    Manner(4, 0.3),
    Manner(30, 1, 6),
    Manner(1, 0.1),
    Manner(30, 1),
    Manner(8, 1, FAR),
)
_TURN = 2_000_000
_GROWTH = 1.4
_PATIENCE = 200  # turns of a repair that gain nothing
_BESIDE_THE_CLASSICAL, _WITH_DEADLINES = 0.25, 3  # the timed searches' shares, where the classical portfolio has 1
_BEFORE_FREER_TASKS = 300_000_000
_FREER_SHARE = 0.3


class Found(NamedTuple):
    problem: TemporalProblem
    moves: Sequence[int]
    by: str


class _Turns(NamedTuple):
    """The searches of one kind. They yield after each turn, and return whether they have searched every state."""

    problem: TemporalProblem
    searching: Generator[Found | None, None, bool]
    share: float


class TemporalPortfolio:
    """Each problem has all the plans of the one before. None stands for no further one, as yet."""

    def __init__(self, problems: Iterator[TemporalProblem | None], statistics: SearchStatistics) -> None:
        self._problems, self._statistics = problems, statistics
        self._charged: dict[_Turns, float] = {}
        self._share = 1.0

    def plans(self) -> Iterator[Found]:
        statistics = self._statistics
        widen_at = 0
        while True:
            if not self._charged or statistics.spent > widen_at:
                widen_at = statistics.spent + _BEFORE_FREER_TASKS
                if not self._widen() and not self._charged:
                    return
            turns, began = min(self._charged, key=self._charged.__getitem__), statistics.spent
            try:
                if found := next(turns.searching):
                    yield found
                self._charged[turns] += (statistics.spent - began + 1) / turns.share
            except StopIteration as end:
                ended = [
                    each for each in self._charged if each is turns or (end.value and each.problem is turns.problem)
                ]
                for each in ended:
                    del self._charged[each]

    def _widen(self) -> bool:
        problem = next(self._problems, None)
        if problem is None:
            return False
        self._share = self._share * _FREER_SHARE if self._charged else 1
        charged, timeline = min(self._charged.values(), default=0), problem.walker.timeline
        share = 1 if timeline.has_splits else _WITH_DEADLINES if timeline.has_deadlines else _BESIDE_THE_CLASSICAL
        head_start = (problem.short_run + _TURN) / share
        self._charged[_Turns(problem, _timed(problem), self._share * share)] = charged - head_start
        if not timeline.has_splits:
            self._charged[_Turns(problem, _classical(problem), self._share)] = charged
            if len(problem.given.activities.windows.items) > 0:
                self._charged[_Turns(problem, _repairing(problem), self._share * share)] = charged
        return True


def _timed(problem: TemporalProblem) -> Generator[Found | None, None, bool]:
    """Luck decides much in a greedy search, so it is tried in ever longer runs, each in another manner."""
    statistics, exhausted = problem.statistics, 0
    for run in count():
        rounds, manner = run // len(_MANNERS), _MANNERS[run % len(_MANNERS)]
        problem.restart()
        search = problem.search(manner._replace(noise=0.2 * (rounds % 3), seed=run))
        left = allowed = problem.short_run * _GROWTH**run
        while search.status is Status.IN_PROGRESS and left > 0 and problem.running is search:
            began, frontier = statistics.spent, search.frontier
            with statistics.watching("timed search", search):
                while search.run(1) is Status.IN_PROGRESS and statistics.spent < began + _TURN:
                    pass
            left -= statistics.spent - began
            if search.frontier < frontier - 0.5 and frontier < inf:  # one that is getting somewhere may go on
                left = max(left, min(allowed, _TURN))
            yield None if search.solution is None else Found(problem, search.solution, "timed search")
        statistics.retire(search)
        exhausted += search.status is not Status.IN_PROGRESS
        if search.status is Status.GAVE_UP and not problem.walker.timeline.has_deadlines:
            return True
        if exhausted == 2 * len(_MANNERS):
            break
    return False


def _repairing(problem: TemporalProblem) -> Generator[Found | None, None, bool]:
    """A search learns late that a window is overbooked. So this takes a plan that is overdue, and makes it less so."""
    lenient, least = TemporalProblem(problem.given, problem.statistics, is_lenient=True), inf
    for found in _timed(lenient):
        yield None
        if found:
            improver, best = Improver(lenient, found.moves), inf
            while improver.fruitless < _PATIENCE:
                if improver.score < best:
                    best = lenient.walker.score_of(improver.moves)
                    if best < least:
                        least, problem.least_overdue = best, (lenient, improver.moves)
                    if lenient.walker.timeline.overdue == 0:
                        yield Found(problem, improver.moves, "repair of deadlines")
                with problem.statistics.timing("repair of deadlines"):
                    improver.turn()
                yield None
    return False


def _classical(problem: TemporalProblem) -> Generator[Found | None, None, bool]:
    """It knows nothing of time, so its plan may miss a deadline."""
    from prodsys.planning.ground_space import GroundSpace
    from prodsys.planning.portfolio.analyses import TaskAnalyses
    from prodsys.planning.portfolio.satisficing import SatisficingPortfolio
    from prodsys.planning.temporal.walker import Walker

    statistics = problem.statistics
    walker = Walker(problem.given, statistics.meter)  # the problem's own is in the middle of a timed search
    for outcome in SatisficingPortfolio(
        TaskAnalyses(GroundSpace(problem.given.task, statistics.meter), statistics), 0, 1
    ).run():
        if outcome and outcome.moves is None:
            return True
        is_plan = outcome and outcome.moves is not None and walker.score_of(outcome.moves) < inf
        yield Found(problem, outcome.moves, outcome.by) if is_plan and outcome and outcome.moves is not None else None
    return False
