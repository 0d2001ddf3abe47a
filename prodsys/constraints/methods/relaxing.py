"""Bounds from the linear relaxation."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator
from copy import copy

from prodsys.constraints.incumbent import NO_CEILING, Incumbent, Search
from prodsys.constraints.model import Constraint, Model, Sum
from prodsys.constraints.solver.search import Solver
from prodsys.constraints.structure import Structure, narrowed

_PRECISION = 20  # a gain of less than this part of the gap is not worth having
_OPTIMISM = 0.75
_PATIENCE = 12  # epochs


class Relaxing(Search):
    """First it raises a Lagrangian bound. Then it bisects: a cost that the relaxation refutes is one that no solution
    has. `solver` gives one at its root, which narrows the decision variables for each cost.
    """

    def __init__(self, structure: Structure, best: Incumbent, solver: Callable[[], Solver]) -> None:
        self._structure, self._meter, self._best, self._solver = structure, structure.meter, best, solver
        self._unrefuted = NO_CEILING
        self._steps = self._raising()

    @property
    def is_ready(self) -> bool:
        best = self._best
        is_open = _PRECISION * (self._unrefuted - best.least) > best.ceiling - best.least
        return best.values is not None and is_open

    def turn(self, work: int) -> None:
        end = self._meter.spent + work
        for _ in self._steps:
            if self._meter.spent >= end or self._best.is_final:
                return
        if not self._best.is_final:
            self._bisect()

    def _raising(self) -> Iterator[None]:
        from prodsys.constraints.relaxation.lagrangian import Lagrangian

        best, terms, ceiling = self._best, self._structure.terms, self._best.ceiling
        assert best.values
        offset = best.values[best.cost] - sum([weight * best.values[each] for each, weight in terms.items()])
        if (model := self._within(ceiling)) is None:
            best.rule_out(ceiling)
            return
        relaxation, gained_at, mark = Lagrangian(model, terms, self._meter), 0, best.least
        while relaxation.is_usable and relaxation.epochs < gained_at + _PATIENCE:
            relaxation.advance()
            promise = relaxation.estimate + offset
            if promise > mark + (best.ceiling - mark) // _PRECISION:
                best.rule_out(min(relaxation.least() + offset - 1, ceiling))
                gained_at, mark = relaxation.epochs, max(best.least, int(promise) + 1)
            yield
        if relaxation.estimate + offset > best.least:
            best.rule_out(min(relaxation.least() + offset - 1, ceiling))

    def _bisect(self) -> None:
        from prodsys.constraints.relaxation.farkas import refutation

        best = self._best
        ceiling = min(best.ceiling, best.least + int(_OPTIMISM * (self._unrefuted - best.least - 1)))
        if model := self._within(ceiling):
            model.constraints = [*model.constraints, Constraint(Sum((best.cost,), (1,), -ceiling, "<="))]
            if refutation(model, self._meter) is None:
                self._unrefuted = ceiling
                return
        best.rule_out(ceiling)

    def _within(self, ceiling: int) -> Model | None:
        """None if it is plain that no solution costs so little."""
        solver, model = self._solver(), copy(self._structure.model)
        solver.ceiling = ceiling
        if not solver.assume(array("i"), ()):
            return None
        model.domains = [*narrowed(model, solver.domains), *model.domains[len(model.slots) :]]
        return model
