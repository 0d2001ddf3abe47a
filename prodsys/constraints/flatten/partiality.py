"""Partial functions: raises the errors that were deferred while tabulating code, unless other conditions guard them."""

from __future__ import annotations

from prodsys.constraints.methods.restarts import DomWdegWithRestarts
from prodsys.constraints.model import Constraint, DeferredError, Model, Sum
from prodsys.constraints.submodel import SubModels, renumbered
from prodsys.limits import Meter


def raise_unguarded(model: Model, meter: Meter) -> None:
    """An error counts if some choice leads to it, and meets the constraints that can raise none."""
    submodels = SubModels(model)
    safe = set(range(len(model.sources))) - {deferred.source for deferred in model.deferred_errors}
    about: dict[int, list[int]] = {}
    for relation, _, source, _ in model.constraints:
        if source is not None and source in safe:
            for variable in relation.inputs:
                about.setdefault(variable, []).append(source)

    def occurrence(deferred: DeferredError, sources: set[int]) -> tuple[list[int], dict[int, int]] | None:
        submodel, new = submodels.submodel(sources, (deferred.variable, *deferred.inputs))
        submodel.constraints.append(Constraint(Sum((new[deferred.variable],), (-1,), 1, "<=")))
        values = DomWdegWithRestarts(submodel, meter, 0, None).first()
        return None if values is None else (list(values), new)

    for deferred in model.deferred_errors:
        # The guard is nearly always close by, and then the whole model need not be searched.
        near = {
            source for variable in submodels.reach((), (deferred.variable,))[1] for source in about.get(variable, ())
        }
        if occurrence(deferred, set()) and occurrence(deferred, near) and (found := occurrence(deferred, safe)):
            renumbered(deferred.evaluate, deferred.inputs, found[1])(found[0])
