"""The complete searches of the portfolio, which are the ones that prove."""

from __future__ import annotations

from collections.abc import Callable
from math import inf

from prodsys.constraints.incumbent import Incumbent, Search
from prodsys.constraints.model import Model
from prodsys.constraints.solver.search import Solver
from prodsys.limits import Meter

FIRST_RESTART = 100  # failures
_FAILURES_OF_A_STEP = 20
_SOLUTIONS_BETWEEN_LEAPS = 32
_WORK_OF_A_LEAP = 5_000_000
_LONGEST_RUN = 16  # times the first
_HOPELESS = 300  # times the work so far


class TreeSearch(Search):
    """`solver` gives one at its root, and `restart` takes one there with a new seed."""

    def __init__(
        self,
        model: Model,
        meter: Meter,
        best: Incumbent,
        solver: Callable[[], Solver],
        restart: Callable[[Solver], None],
    ) -> None:
        self._model, self._meter, self._best = model, meter, best
        self._solver, self._restart = solver, restart
        self._solutions = 0

    def _improve(self, solver: Solver, ceiling: int, failures: int) -> bool:
        """Go on to a solution that costs at most the ceiling."""
        best = self._best
        solver.ceiling = ceiling
        if solver.is_guided and best.values:
            solver.guide(best.values)
        is_found = solver.find(failures)
        best.least = max(best.least, solver.least)
        if is_found:
            best.offer(solver.solution(len(self._model.domains)))
        elif solver.is_exhausted and not solver.is_chronological:
            best.rule_out(ceiling)
        return is_found

    def _descend(self, solver: Solver, failures: int) -> bool:
        if not self._improve(solver, self._best.ceiling, failures):
            return False
        self._solutions += 1
        if self._solutions % _SOLUTIONS_BETWEEN_LEAPS == 0:
            self._leap(solver)
        return not self._best.is_final

    def _leap(self, solver: Solver) -> None:
        """Many small improvements call for larger ones: ask for twice the step while that is easy."""
        best, step, is_easy, end = self._best, 1, True, self._meter.spent + _WORK_OF_A_LEAP
        while is_easy and not best.is_final and self._meter.spent < end:
            step *= 2
            solver.restart(0)
            is_easy = self._improve(solver, max(best.ceiling - step, best.least), FIRST_RESTART)
        solver.restart(0)


class BranchAndBound(TreeSearch):
    """It has its solver to itself. It starts again, near the best solution, only while it is getting nowhere.

    `remaining` is the work that it seems to have left, at its recent pace.
    """

    remaining = inf
    review_at = 0  # the work after which it next thinks of starting again
    _spent = 0
    _marks: tuple[tuple[int, float], ...] = ((0, 0.0),)  # the work and what was covered, now and then
    _is_guided = False

    def turn(self, work: int) -> None:
        solver, meter = self._solver(), self._meter
        started = meter.spent
        if self._spent > self.review_at:
            if self.remaining > _HOPELESS * self._spent:
                self._restart(solver)
                self._is_guided, self._marks = True, ((self._spent, 0.0),)
            self.review_at = 2 * self._spent
        solver.is_guided = self._is_guided
        while meter.spent < started + work and not self._best.is_final:
            self._descend(solver, _FAILURES_OF_A_STEP)
        self._spent += meter.spent - started
        since, covered = self._marks[0]
        pace = (solver.covered - covered) / max(self._spent - since, 1)
        self.remaining = (1 - solver.covered) / pace if pace > 0 else inf
        if len(self._marks) == 1 or self._spent - self._marks[1][0] > self._spent // 8:
            self._marks = (self._marks[-1], (self._spent, solver.covered))


class Roaming(TreeSearch):
    """Solution-guided search (Beck, 2007): short runs that try the values of the best solution first.

    Until there is one, the runs try the cheapest values, and every other one lays out intervals from left to right.
    """

    _runs = 0

    def turn(self, work: int) -> None:
        end, best = self._meter.spent + work, self._best
        while self._meter.spent < end and not best.is_final:
            solver = self._solver()
            if self._runs:
                self._restart(solver)
            self._runs += 1
            solver.is_chronological = (
                solver.has_timeline and self._runs % 2 == 1 and not (best.values and self._runs > 1)
            )
            solver.is_guided = self._runs > 1 and best.values is not None
            failures = FIRST_RESTART * min(_luby(self._runs), _LONGEST_RUN)
            while self._descend(solver, failures) and self._meter.spent < end:
                pass


class Bounding(TreeSearch):
    """Destructive lower bounds (Klein and Scholl, 1999): refute a cost a step above the bound, and so raise it."""

    _step = 1
    _failures = 1

    @property
    def is_ready(self) -> bool:
        return self._best.values is not None and self._failures <= FIRST_RESTART * _LONGEST_RUN * 4

    def turn(self, work: int) -> None:
        end, best = self._meter.spent + work, self._best
        while self._meter.spent < end and self.is_ready and not best.is_final:
            solver, least = self._solver(), best.least
            solver.is_guided = False
            step = min(self._step, (best.ceiling - least) // 2 + 1)
            self._improve(solver, least + step - 1, self._failures)
            self._meter.spend(1000)
            if best.least > least:
                self._step = 2 * step
            elif step > 1 + (best.ceiling - least) // 50:
                self._step = step // 4 + (step < 4)
            else:
                self._failures *= 2


def _luby(number: int) -> int:
    """1, 1, 2, 1, 1, 2, 4, ... (Luby, Sinclair and Zuckerman, 1993)."""
    while number + 1 & number:
        number -= (1 << number.bit_length() - 1) - 1
    return (number + 1) // 2
