"""Tells whether a part of a model has a solution, by the cheapest means that can."""

from __future__ import annotations

from contextlib import suppress
from math import inf
from typing import NamedTuple

from prodsys.constraints.methods.base import Method
from prodsys.constraints.model import Model, Values
from prodsys.constraints.resources import with_resources
from prodsys.constraints.solver.posting import solver_for
from prodsys.errors import InputError, LimitReached, RunError
from prodsys.limits import Budget, Meter, OutOfWork

_FAILURES_OF_A_GLANCE = 200
_LEAST_FOR_A_DIVE = 500  # variables
_WORK_OF_A_SEARCH = 8_000_000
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
        self._budget.check()
        steps = (self._at_a_glance, self.by_counting, self._by_our_solver, self._by_cp_sat)
        for step in steps[:1] if is_hasty else steps:
            # What guards against an error may be among the constraints that are left out.
            with suppress(OutOfWork, RunError):
                if verdict := step(model):
                    return verdict
        return Verdict(None)

    def fails_at_once(self, model: Model) -> bool:
        with suppress(RunError):
            return not solver_for(model, Meter(self._budget)).settle()
        return False

    def _at_a_glance(self, model: Model) -> Verdict | None:
        meter = Meter(self._budget)
        solver = solver_for(model, meter)
        meter.cap = meter.spent + _WORK_OF_A_SEARCH * self.effort
        if not solver.settle():
            return Verdict(False)
        if len(model.slots) >= _LEAST_FOR_A_DIVE and (found := solver.dive(list(range(len(model.slots))))):
            return Verdict(True, found)
        if solver.find(_FAILURES_OF_A_GLANCE):
            return Verdict(True, solver.solution(len(model.domains)))
        return Verdict(False) if solver.is_exhausted else None

    def _by_our_solver(self, model: Model) -> Verdict | None:
        from prodsys.constraints.methods.portfolio import Portfolio

        meter = Meter(self._budget)
        method = Portfolio(with_resources(model, meter), meter, 0, None)
        meter.cap = meter.spent + _WORK_OF_A_SEARCH * self.effort
        return _verdict_of(method)

    def by_counting(self, model: Model) -> Verdict | None:
        from prodsys.constraints.relaxation.farkas import refutation

        core = refutation(model, Meter(self._budget))
        return None if core is None else Verdict(False, core=core)

    def _by_cp_sat(self, model: Model) -> Verdict | None:
        if not self._may_use_cp_sat:
            return None
        from prodsys.constraints.methods.cp_sat import CpSat

        share = Share(self._budget, inf)
        with suppress(InputError, LimitReached):  # it is not installed, or does not take this part
            method = CpSat(with_resources(model, Meter(share)), Meter(share), 0, None)
            share.time_limit = share.elapsed + _SECONDS_OF_CP_SAT * self.effort
            return _verdict_of(method)
        self._budget.check()
        return None


def _verdict_of(method: Method) -> Verdict | None:
    solution = method.first()
    return Verdict(True, solution) if solution is not None else None if method.failure else Verdict(False)
