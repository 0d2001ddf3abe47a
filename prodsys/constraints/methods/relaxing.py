"""Bounds from the linear relaxation: a cost that it refutes is one that no solution has."""

from __future__ import annotations

from array import array
from collections.abc import Callable
from copy import copy

from prodsys.constraints.incumbent import NO_CEILING, Incumbent, Search
from prodsys.constraints.model import Constraint, Model, Sum
from prodsys.constraints.solver.search import Solver
from prodsys.constraints.structure import narrowed
from prodsys.limits import Meter

_PRECISION = 20  # it stops within this part of the gap
_OPTIMISM = 0.75


class Relaxing(Search):
    """It bisects. `solver` gives one at its root, which narrows the decision variables for each cost."""

    def __init__(self, model: Model, meter: Meter, best: Incumbent, solver: Callable[[], Solver]) -> None:
        self._model, self._meter, self._best, self._solver = model, meter, best, solver
        self._unrefuted = NO_CEILING

    @property
    def is_ready(self) -> bool:
        best = self._best
        is_open = _PRECISION * (self._unrefuted - best.least) > best.ceiling - best.least
        return best.values is not None and is_open

    def turn(self, work: int) -> None:
        from prodsys.constraints.relaxation.farkas import refutation

        best, solver, model = self._best, self._solver(), copy(self._model)
        ceiling = min(best.ceiling, best.least + int(_OPTIMISM * (self._unrefuted - best.least - 1)))
        solver.ceiling = ceiling
        if solver.assume(array("i"), ()):
            model.domains = [*narrowed(model, solver.domains), *model.domains[len(model.slots) :]]
            model.constraints = [*model.constraints, Constraint(Sum((best.cost,), (1,), -ceiling, "<="))]
            if refutation(model, self._meter) is None:
                self._unrefuted = ceiling
                return
        best.rule_out(ceiling)
