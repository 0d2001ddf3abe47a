"""Tells whether a part of a model has a solution, by the cheapest means that can."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from math import inf
from typing import NamedTuple

from prodsys.constraints.model import Model, Values
from prodsys.constraints.solver.posting import solver_for
from prodsys.constraints.solver.search import Solver
from prodsys.errors import InputError, LimitReached, RunError
from prodsys.limits import Budget, Meter, OutOfWork

_FAILURES_OF_A_GLANCE = 200
_LEAST_FOR_A_DIVE = 500  # variables
_RESTART_GROWTH = 1.5
_WORK_OF_A_SEARCH = 3_000_000
_SECONDS_OF_CP_SAT = 0.5


class Verdict(NamedTuple):
    """Proved, unless `is_solvable` is None. A `core` has sources that are enough for there to be no solution."""

    is_solvable: bool | None
    solution: Values = ()
    core: list[int] | None = None


class Share(Budget):
    """Some seconds of another budget, whose own limits hold too."""

    def __init__(self, whole: Budget, seconds: float) -> None:
        super().__init__(seconds, inf)
        self._whole = whole

    def check(self) -> None:
        self._whole.check()
        super().check()


class Oracle:
    """It gives up on a test sooner or later in proportion to `effort`."""

    def __init__(self, budget: Budget, may_use_cp_sat: bool) -> None:
        self._budget, self._may_use_cp_sat = budget, may_use_cp_sat
        self.effort = 1

    def verdict(self, model: Model, is_hasty: bool = False) -> Verdict:
        meter = Meter(self._budget)
        self._budget.check()
        solver: Solver | None = solver_for(model, meter)

        def search(is_glance: bool) -> Verdict | None:
            nonlocal solver
            meter.cap = meter.spent + _WORK_OF_A_SEARCH * self.effort
            try:
                return _searched(solver, model, is_glance) if solver else None
            except (OutOfWork, RunError):  # what guards against an error may be among the constraints left out
                solver = None
                return None

        steps: list[Callable[[], Verdict | None]] = [
            lambda: search(True),
            lambda: self.by_counting(model),
            lambda: search(False),
            lambda: self._by_cp_sat(model),
        ]
        return next(filter(None, (step() for step in steps[: 1 if is_hasty else None])), Verdict(None))

    def by_counting(self, model: Model) -> Verdict | None:
        from prodsys.constraints.relaxation.farkas import refutation

        core = refutation(model, Meter(self._budget))
        return None if core is None else Verdict(False, core=core)

    def _by_cp_sat(self, model: Model) -> Verdict | None:
        if not self._may_use_cp_sat:
            return None
        from prodsys.constraints.methods.cp_sat import CpSat

        share = Share(self._budget, inf)
        with suppress(InputError, RunError, LimitReached):  # it is not installed, or does not take this part
            method = CpSat(model, Meter(share), 0, None)
            share.time_limit = share.elapsed + _SECONDS_OF_CP_SAT * self.effort
            if (solution := method.first()) is not None:
                return Verdict(True, solution)
            if not method.failure:
                return Verdict(False)
        self._budget.check()
        return None


def _searched(solver: Solver, model: Model, is_glance: bool) -> Verdict | None:
    if is_glance and not solver.settle():
        return Verdict(False)
    if is_glance and len(model.slots) >= _LEAST_FOR_A_DIVE and (found := solver.dive(list(range(len(model.slots))))):
        return Verdict(True, found)
    for restarts in (0,) if is_glance else count(1):
        solver.restart(7919 * restarts)
        if solver.find(int(_FAILURES_OF_A_GLANCE * _RESTART_GROWTH**restarts)):
            return Verdict(True, solver.solution(len(model.domains)))
        if solver.is_exhausted:
            return Verdict(False)
    return None
