"""The model in CP-SAT, from the optional package `ortools`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prodsys.constraints.methods.base import INSTALL_OR_TOOLS, Method, Trace
from prodsys.constraints.methods.cp_sat_model import CpSatModel
from prodsys.constraints.methods.cp_sat_run import CpSatRun
from prodsys.constraints.model import Constraint, Cumulative, Model, NoOverlap, Values
from prodsys.errors import InputError, LimitReached
from prodsys.limits import Meter

_WAIT = 0.02


def _imported() -> Any:
    """The module `cp_model`. It is optional, so the type check must not rest on it."""
    try:
        import ortools.sat.python.cp_model  # type: ignore[import-not-found, unused-ignore]
    except (LimitReached, MemoryError):
        raise
    except Exception as error:  # beside the wrong protobuf or NumPy, it fails in other ways than ImportError
        if isinstance(error.__context__, KeyboardInterrupt):  # it landed in an extension that was starting
            raise error.__context__ from None
        state = "is not installed" if isinstance(error, ModuleNotFoundError) else f"does not load: {error}"
        raise InputError(f"cp-sat needs the package ortools, which {state}", hint=INSTALL_OR_TOOLS) from None
    if tuple(map(int, vars(ortools)["__version__"].split(".")[:2])) < (9, 10):
        raise InputError("cp-sat needs version 9.10 or later of ortools", hint="run `pip install --upgrade ortools`")
    return ortools.sat.python.cp_model


class CpSat(Method):
    """It is not given the close calls. A solution that gets one wrong is ruled out, and it searches again."""

    uses_bounds = True

    def __init__(self, model: Model, meter: Meter, seed: int, trace: Trace | None) -> None:
        super().__init__(model, meter, seed, trace)
        api = self._api = _imported()
        self._translated = CpSatModel(api, model, meter)
        self._model = self._translated.native
        self._counters = {"choices": 0, "backtracks": 0}
        self._run: CpSatRun | None = None
        self._is_schedule = any(isinstance(each.relation, NoOverlap | Cumulative) for each in model.constraints)

    @property
    def is_reliable(self) -> bool:
        """Whether its proofs and bounds are. That can change with what is added to the model, such as the objective."""
        return not self._translated.is_wide()

    @property
    def is_linear(self) -> bool:
        """Whether to rely on a relaxation. That proves most optima, but says little of a schedule."""
        return self._model.has_objective() and not self._is_schedule

    def counters(self) -> dict[str, int]:
        return self._counters

    def least(self) -> int | None:
        if not isinstance(cost := self.model.objective, int):
            return None
        claimed = self._run.least if self._run and self.is_reliable else None
        return self.model.domains[cost][0] if claimed is None else claimed

    def solutions(self) -> Iterator[Values]:
        return (values for values in self._search(every=True) if not self.mistakes(values))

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

    def start_from(self, cost: int, values: Values | None, least: int) -> CpSatRun:
        """For a caller that searches beside it, with this solution and this bound so far. The caller must `end` it."""
        if cost >= 0:
            self._translated.minimize(cost)
        if cost >= 0 and not self.is_linear:  # a second copy of the objective's row spoils the cuts
            self._translated.restrict(cost, least, values[cost] if values else self.model.domains[cost][-1])
        self._translated.hint(values)
        return self._start(every=False)

    def end(self, run: CpSatRun) -> None:
        run.stop()
        for name, count in run.counters.items():
            self._counters[name] += count

    def mistakes(self, values: Values) -> list[Constraint]:
        return [
            each
            for each in self._translated.close_calls
            if each.relation.evaluate(values) != (1 if each.target is None else values[each.target])
        ]

    def forbid_mistakes(self, values: Values) -> None:
        for relation, target, _, _ in self.mistakes(values):
            self._translated.forbid([*relation.inputs, *(() if target is None else (target,))], values)

    def _best_ones(self) -> Iterator[Values]:
        """Searches until the last solution of a search has no mistake, or there is none."""
        while True:
            is_right = True
            # With no objective there is one solution, and the search's counters come after it.
            search = self._search(every=False)
            for values in search if self._model.has_objective() else list(search):
                if is_right := not self.mistakes(values):
                    yield values
            if is_right:
                return
            self.forbid_mistakes(values)

    def _start(self, every: bool) -> CpSatRun:
        self._run = CpSatRun(self._api, self._model, self._translated.values, self.seed, every, self.is_linear)
        return self._run

    def _search(self, every: bool) -> Iterator[Values]:
        run = self._start(every)
        try:
            while not run.is_over:
                self.meter.budget.check()
                if (values := run.next(_WAIT)) is not None:
                    yield values
        finally:
            self.end(run)
        if not run.is_complete:
            self.failure = f"CP-SAT did not finish: {self._model.validate() or 'it reached a limit of its own'}"
        elif not self.is_reliable:
            self.failure = "CP-SAT's proofs are not reliable with values or sums past 31 bits; the default method's are"
