"""Makes a temporal plan better, by rearranging it, and by searching again from a part of it (ruin and recreate)."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from math import inf

from prodsys.containers import IntVector
from prodsys.grounding.task import Ungroundable
from prodsys.planning.temporal.dispatching import Dispatcher
from prodsys.planning.temporal.problem import FAR, Manner, TemporalProblem
from prodsys.planning.temporal.rearranging import Rearranger
from prodsys.search.algorithm import Status

# These are tried first, from the very start, until one fails. The later ones cost more.
_AFRESH = (Manner(30, 3, 5), Manner(30, 3, FAR), Manner(30, 0.3, 3), Manner(4, 0.3))
_MANNERS = (
    Manner(4, 0.3, 8, 0.3),
    Manner(4, 0.3, 0, 0.1),
    Manner(8, 1, FAR, 1),
    Manner(1, 0.1, 4, 0.3),
    Manner(2, 0.03, 0, 0.1),
    Manner(4, 0.3, FAR, 1),
    Manner(8, 1, 3, 0.3),
)
_SLACKS = (0, 0.01, 0.003, 0.03)  # of the score, by which a plan may be worse than the last
_MEMORY = 0.8  # of what each way has gained, that counts after its next turn


class Improver:
    """`moves` is the best plan, of that `score`. The two ways share the work by what each has lately gained."""

    def __init__(self, problem: TemporalProblem, moves: Sequence[int]) -> None:
        self.problem, self._statistics = problem, problem.statistics
        self._rearranger = Rearranger(problem.walker, problem.relaxation, self._statistics.meter)
        self._first, self._first_score = list(moves), problem.walker.score_of(moves)
        self._charged, self._gains = [0.0, 0.0], [0.0, 0.0]
        self._afresh = iter(_AFRESH)
        self._dispatcher = Dispatcher(problem.walker, self._statistics.meter)
        self._turns = self._rearrangements = self.fruitless = 0

    @property
    def score(self) -> float:
        return min(self._first_score, self._rearranger.best_score)

    @property
    def moves(self) -> list[int]:
        return (
            self._first if self._first_score < self._rearranger.best_score else list(self._rearranger.best.to_array())
        )

    def turn(self) -> None:
        statistics, before = self._statistics, self.score
        began, way = statistics.spent, int(self._charged[1] < self._charged[0])
        self.problem.restart()
        with suppress(Ungroundable):  # a step that the packed numbers cannot take, and no plan has to
            if self._turns == 0:
                self._rearranger.offer(self._first, 0)
            else:
                (self._rearrange, self._recreate)[way]()
        self._turns += 1
        self.fruitless = 0 if self.score < before else self.fruitless + 1
        self._gains[way] = _MEMORY * self._gains[way] + (self.score < before)
        self._charged[way] += (statistics.spent - began + 50_000) / (0.3 + self._gains[way])

    def _slack(self) -> float:
        """It grows while nothing is gained, and now and then all starts again from the best plan."""
        phase, turn = divmod(self.fruitless, 40)
        if phase and not turn:
            self._rearranger.offer(self.moves, inf)
        return _SLACKS[phase % len(_SLACKS)] * abs(self.score) * (1 - turn / 40)

    def _rearrange(self) -> None:
        if self._rearrangements % 8 == 0:
            ordered = IntVector()
            self._dispatcher.dispatch(self._rearranger.moves, self._rearrangements // 8, ordered)
            self._rearranger.offer(ordered.to_array(), 0)
        self._rearrangements += 1
        self._rearranger.anneal(min(64 + min(4 * self.fruitless, 2000), 4 * len(self._first) ** 2), self._slack())

    def _recreate(self) -> None:
        problem, statistics, rearranger = self.problem, self._statistics, self._rearranger
        slack = self._slack()
        if manner := next(self._afresh, None):
            problem.restart()
            margin = inf  # with a bound, a search that has gone astray would go on trying
        elif rearranger.ruin():
            manner = _MANNERS[self._turns % len(_MANNERS)]._replace(seed=self._turns)
            margin = 0.1 * abs(rearranger.score) + slack
        else:
            return
        # Where further steps may gain something, the search has to go on past the goal.
        is_strict = not problem.walker.only_grows and self._turns % 4 < 3
        search = problem.search(manner, rearranger.score + (-1e-9 if is_strict else margin))
        until, length = statistics.spent + (2 + self._turns / 100) * problem.short_run, 3 * len(self._first) + 20
        try:
            while search.run(1) is Status.IN_PROGRESS and statistics.spent < until and search.expanded < length:
                pass
        finally:
            statistics.retire(search)
        if search.solution is None:
            self._afresh = iter(())
        else:
            rearranger.offer(search.solution, slack)
