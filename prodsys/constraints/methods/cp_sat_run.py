"""One search of CP-SAT. It runs in a thread, so that limits and Ctrl-C hold and other work can go on beside it."""

from __future__ import annotations

import atexit
from collections.abc import Callable
from contextlib import suppress
from math import ceil, isfinite
from queue import Empty, Queue
from threading import Thread
from typing import Any

from prodsys.constraints.model import Values
from prodsys.limits import cores

_WAIT_TO_STOP = 0.002
_WORKERS_FOR_ALL = 8  # with fewer, CP-SAT leaves that search out


class CpSatRun:
    """`native` is the model, and `read` gives a callback's solution. With `every` it lists them all.
    With `is_linear`, it uses its fullest linear relaxation however few its workers are.

    `least` is the bound that CP-SAT claims for the objective, if any. Once the run `is_over`, `is_complete` says
    whether it claims to have finished.
    """

    def __init__(
        self, api: Any, native: Any, read: Callable[[Any], Values], seed: int, every: bool, is_linear: bool
    ) -> None:
        self._found: Queue[Values | None] = Queue(maxsize=256)
        self._solver = solver = api.CpSolver()
        solver.parameters.random_seed = seed % 2**31
        solver.parameters.catch_sigint_signal = False
        solver.parameters.enumerate_all_solutions = every
        solver.parameters.num_workers = 1 if every else cores()
        solver.parameters.absolute_gap_limit = 0  # the gap is a float, and 0 between large numbers that differ
        solver.parameters.presolve_inclusion_work_limit = 0  # that step loses solutions (google/or-tools issue 5293)
        self.least: int | None = None
        self.is_over = self.is_complete = False
        self.counters = {"choices": 0, "backtracks": 0}
        if native.has_objective():
            solver.best_bound_callback = self._note_bound
        if is_linear and cores() == 1:
            solver.parameters.linearization_level = 2
        elif is_linear and cores() < _WORKERS_FOR_ALL:
            solver.parameters.extra_subsolvers.append("max_lp")

        def work() -> None:
            try:
                status = solver.solve(native, collector)
                self.counters = {"choices": solver.num_branches, "backtracks": solver.num_conflicts}
                self.is_complete = status in (api.OPTIMAL, api.INFEASIBLE)
            finally:
                self._found.put(None)

        methods = {"on_solution_callback": lambda callback: self._found.put(read(callback))}
        collector = type("Collector", (api.CpSolverSolutionCallback,), methods)()
        self._thread = Thread(target=work, daemon=True)
        # A listing may be left unfinished, and a search that is still running when Python ends would abort it.
        atexit.register(self.stop)
        self._thread.start()

    def next(self, seconds: float) -> Values | None:
        """Its next solution, unless so much time passes first or the run is over."""
        with suppress(Empty):
            values = self._found.get(timeout=seconds)
            self.is_over = values is None
            return values
        return None

    def stop(self) -> None:
        while self._thread.is_alive():
            self._solver.stop_search()
            with suppress(Empty):
                self._found.get(timeout=_WAIT_TO_STOP)
        atexit.unregister(self.stop)

    def _note_bound(self, bound: float) -> None:
        if isfinite(bound):
            self.least = ceil(bound - 0.25)  # the objective is whole
