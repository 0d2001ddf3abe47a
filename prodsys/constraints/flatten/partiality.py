"""Raises the errors that were met while tabulating Python code, unless other conditions guard against them."""

from __future__ import annotations

from prodsys.constraints.methods.restarts import Auto
from prodsys.constraints.model import Constraint, Hazard, Model, Sum
from prodsys.constraints.submodel import Parts, renumbered
from prodsys.limits import Meter


def raise_unguarded(model: Model, meter: Meter) -> None:
    """An error counts if some choice leads to it, and meets the constraints that can raise none."""
    parts = Parts(model)
    safe = set(range(len(model.sources))) - {hazard.source for hazard in model.hazards}
    about: dict[int, list[int]] = {}
    for relation, _, source, _ in model.constraints:
        if source is not None and source in safe:
            for variable in relation.inputs:
                about.setdefault(variable, []).append(source)

    def occurrence(hazard: Hazard, sources: set[int]) -> tuple[list[int], dict[int, int]] | None:
        part, new = parts.part(sources, (hazard.variable, *hazard.inputs))
        part.constraints.append(Constraint(Sum((new[hazard.variable],), (-1,), 1, "<=")))
        values = Auto(part, meter, 0, None).first()
        return None if values is None else (list(values), new)

    for hazard in model.hazards:
        # The guard is nearly always close by, and then the whole model need not be searched.
        near = {source for variable in parts.reach((), (hazard.variable,))[1] for source in about.get(variable, ())}
        if occurrence(hazard, set()) and occurrence(hazard, near) and (found := occurrence(hazard, safe)):
            renumbered(hazard.evaluate, hazard.inputs, found[1])(found[0])
