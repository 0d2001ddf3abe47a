"""The model in CP-SAT, from the optional package `ortools`."""

from __future__ import annotations

import atexit
from collections.abc import Iterator
from contextlib import suppress
from queue import Empty, Queue
from threading import Thread
from typing import Any

from prodsys.constraints.methods.base import Method, Trace
from prodsys.constraints.methods.cp_sat_model import CpSatModel
from prodsys.constraints.model import Constraint, Model, Values
from prodsys.errors import InputError
from prodsys.limits import Meter, cores

_WAIT = 0.02


class CpSat(Method):
    """It searches in a thread, so that limits and Ctrl-C hold and solutions can be taken one at a time.

    It is not given the close calls. A solution that gets one wrong is ruled out, and it searches again.
    """

    uses_bounds = True

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        try:
            import ortools.sat.python.cp_model  # type: ignore[import-not-found, unused-ignore]
        except ImportError:
            hint = 'run `pip install ortools`, or install prodsys with its extra: pip install ".[ortools]"'
            raise InputError("cp-sat needs the package ortools, which is not installed", hint=hint) from None
        api: Any = ortools.sat.python.cp_model  # it is optional, so the type check must not rest on it
        self._api = api
        self._translated = CpSatModel(api, model, meter)
        self._model = self._translated.native
        self._counters = {"choices": 0, "backtracks": 0}

    def counters(self) -> dict[str, int]:
        return self._counters

    def solutions(self) -> Iterator[Values]:
        return (values for values in self._search(every=True) if not self._mistakes(values))

    def first(self) -> Values | None:
        found = next(self._best_ones(), None)
        if found is not None:
            self.failure = ""  # one solution needs no proof
        return found

    def improving(self) -> Iterator[Values]:
        if not isinstance(cost := self.model.objective, int):
            yield from super().improving()
            return
        self._translated.minimize(cost)
        least = None
        for values in self._best_ones():
            if least is None or values[cost] < least:
                least = values[cost]
                yield values

    def _best_ones(self) -> Iterator[Values]:
        """Searches until the last solution of a search has no mistake, or there is none."""
        while True:
            mistakes: list[Constraint] = []
            # With no objective there is one solution, and the search's counters come after it.
            search = self._search(every=False)
            for values in search if self._model.has_objective() else list(search):
                if not (mistakes := self._mistakes(values)):
                    yield values
            if not mistakes:
                return
            for relation, target, _, _ in mistakes:
                scope = [*relation.inputs, *(() if target is None else (target,))]
                self._translated.forbid(scope, values)

    def _mistakes(self, values: Values) -> list[Constraint]:
        return [
            each
            for each in self._translated.close_calls
            if each.relation.evaluate(values) != (1 if each.target is None else values[each.target])
        ]

    def _search(self, every: bool) -> Iterator[Values]:
        api = self._api
        found: Queue[Values | None] = Queue(maxsize=256)
        solver, statuses = api.CpSolver(), []
        solver.parameters.random_seed = self.seed % 2**31
        solver.parameters.catch_sigint_signal = False
        solver.parameters.enumerate_all_solutions = every
        solver.parameters.num_workers = 1 if every else cores()
        solver.parameters.absolute_gap_limit = 0  # the gap is a float, and 0 between large numbers that differ
        solver.parameters.presolve_inclusion_work_limit = 0  # that step loses solutions (google/or-tools issue 5293)

        def on_solution(callback: Any) -> None:
            found.put(self._translated.values(callback))

        def work() -> None:
            try:
                statuses.append(solver.solve(self._model, collector))
            finally:
                found.put(None)

        collector = type("Collector", (api.CpSolverSolutionCallback,), {"on_solution_callback": on_solution})()
        thread = Thread(target=work, daemon=True)

        def stop() -> None:
            while thread.is_alive():
                solver.stop_search()
                with suppress(Empty):
                    found.get(timeout=_WAIT / 10)

        # A listing may be left unfinished, and a search that is still running when Python ends would abort it.
        atexit.register(stop)
        thread.start()
        try:
            while True:
                self.meter.budget.check()
                with suppress(Empty):
                    if (values := found.get(timeout=_WAIT)) is None:
                        break
                    yield values
        finally:
            stop()
            atexit.unregister(stop)
            if statuses:
                self._counters["choices"] += solver.num_branches
                self._counters["backtracks"] += solver.num_conflicts
        if statuses not in ([api.OPTIMAL], [api.INFEASIBLE]):
            self.failure = f"CP-SAT did not finish: {self._model.validate() or 'it reached a limit of its own'}"
        elif self._translated.is_wide():
            self.failure = "CP-SAT's proofs are not reliable with values or sums past 31 bits; the default method's are"
