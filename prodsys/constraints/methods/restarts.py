"""dom/wdeg (Boussemart, Hemery, Lecoutre and Sais, 2004) with restarts.

It branches first on the variables with few values whose constraints fail most.
"""

from __future__ import annotations

from prodsys.constraints.methods.base import NO_LIMIT, Propagation, Trace
from prodsys.constraints.methods.tree_searches import FIRST_RESTART
from prodsys.constraints.model import Cumulative, Model, NoOverlap, Values
from prodsys.constraints.solver.search import Solver
from prodsys.limits import Meter

_LEAST_FOR_A_DIVE = 500  # variables
_LEAST_FOR_A_LIST = 200  # intervals of one resource
_RESTART_GROWTH = 1.3


class DomWdegWithRestarts(Propagation):
    """For one solution, it restarts with random values."""

    is_plain = False

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        self._restarts = 0
        self._run_length = float(FIRST_RESTART)
        self._restart_at = FIRST_RESTART

    def counters(self) -> dict[str, int]:
        return {**super().counters(), "restarts": self._restarts}

    def first(self) -> Values | None:
        values = self._dive()
        while not (values or self._solver.is_exhausted):
            values = self._go_on(NO_LIMIT)
        return values

    def _go_on(self, failures: int) -> Values | None:
        solver = self._solver
        if solver.find(min(failures, self._restart_at - solver.failures)):
            return solver.solution(len(self.model.domains))
        if solver.failures >= self._restart_at and not solver.is_exhausted:
            self._restart(solver)
            self._run_length = min(self._run_length * _RESTART_GROWTH, NO_LIMIT)
            self._restart_at = solver.failures + int(self._run_length)
        return None

    def _dive(self) -> Values | None:
        """A large model is often easy, and each of its many choices would wake the constraints over all variables."""
        model, values = self.model, None
        if self.trace:
            return None
        if len(model.slots) >= _LEAST_FOR_A_DIVE:
            values = self._solver.dive([slot.variable for slot in model.slots])
        counts = (each.count for each, *_ in model.constraints if isinstance(each, NoOverlap | Cumulative))
        if values is None and max(counts, default=0) >= _LEAST_FOR_A_LIST:
            from prodsys.constraints.methods.list_scheduling import list_schedule

            values = list_schedule(model, self._solver, self.meter)
        return values and values[: len(self.model.domains)]

    def _restart(self, solver: Solver) -> None:
        self._restarts += 1
        solver.restart((self.seed * 1_000_003 + self._restarts * 7919) % 0x7FFFFFFE + 1)
        if self.trace and solver is self._solver:
            self.trace("restart")
