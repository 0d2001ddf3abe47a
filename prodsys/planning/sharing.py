"""Shares the work between grounding and the lifted searches, so that a task that is huge to ground need not wait."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.errors import RunError
from prodsys.instance import Instance
from prodsys.planning.statistics import SearchStatistics

if TYPE_CHECKING:
    from prodsys.planning.lifted.portfolio import LiftedPortfolio

# Work is in rows visited. A row of a grounding costs about 60 in all, and a unit of its work about 2.
_LEAST_DUE = 400_000  # so most tasks are ground before the lifted searches begin
# What it costs to set the searches up.
_FOR_A_FACT = 40
_FOR_AN_OPERATOR = 4_000
# What they earn.
_FOR_A_ROW = 5
_MOST_FOR_A_ROW = 100
_MANY_ROWS = 300_000
_MUCH_WORK = 40_000_000


def _due(work: int, rows: int, optimal: bool) -> float:
    """The lifted work that a grounding of this size has earned. Blind search seldom wins, and so earns less."""
    for_a_row = min(_FOR_A_ROW * max(1, rows / _MANY_ROWS) ** 2, _MOST_FOR_A_ROW)
    return (rows * for_a_row + work / 20 + 2 * max(0, work - _MUCH_WORK)) / (5 if optimal else 1)


class Sharing:
    """The lifted searches get a few percent of a small grounding's work, and most of a large one's."""

    def __init__(self, instance: Instance, statistics: SearchStatistics, optimal: bool) -> None:
        self._instance, self._statistics, self._optimal = instance, statistics, optimal
        self._portfolio: LiftedPortfolio | None = None
        self._error: RunError | None = None
        self._setup = _FOR_A_FACT * len(instance.facts) + _FOR_AN_OPERATOR * len(instance.program.operators)

    @property
    def portfolio(self) -> LiftedPortfolio:
        """Raises the error that it has met, if any."""
        if self._error:
            raise self._error
        if self._portfolio is None:
            from prodsys.planning.lifted.portfolio import LiftedPortfolio

            self._portfolio = LiftedPortfolio(self._instance, self._statistics, self._optimal)
        return self._portfolio

    def catch_up(self, work: int, rows: int) -> bool:
        """Called as grounding goes on, with its work and size so far. Returns whether it is no longer needed."""
        due = _due(work, rows, self._optimal)
        if due < max(_LEAST_DUE, self._setup) or self._error:
            return False
        try:
            self.portfolio.run(due)
        except RunError as error:  # a ground search may never come to that state
            self._error = error
            return False
        return self.portfolio.finish is not None

    def close(self) -> None:
        if self._portfolio:
            self._portfolio.close()
        self._portfolio = self._error = None
