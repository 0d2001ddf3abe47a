"""A bound on the work that an export spends on what is not essential."""

from __future__ import annotations

from prodsys.limits import Budget, OutOfWork


class WorkAllowance(Budget):
    """Raises `OutOfWork`. It counts checks, not seconds, so that an export is the same on every run."""

    def __init__(self, budget: Budget, checks: float) -> None:
        super().__init__()
        self._budget = budget
        self._checks_left = checks

    def renew(self, checks: float) -> None:
        self._checks_left = checks

    def check(self) -> None:
        self._budget.check()
        self._checks_left -= 1
        if self._checks_left < 0:
            raise OutOfWork
