"""Clique detection: finds the AllDifferent constraints that a model states pair by pair."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.constraints.model import AllDifferent, Constraint, Sum
from prodsys.limits import Meter


def with_cliques(constraints: Sequence[Constraint], meter: Meter) -> list[Constraint]:
    """Requirements `x != y` give way to cliques that cover them, which are quicker and also count values."""
    kept = []
    neighbours: dict[int, set[int]] = {}
    for constraint in constraints:
        match constraint:
            case Constraint(Sum((one, other), (1, -1) | (-1, 1), 0, "!="), None):
                neighbours.setdefault(one, set()).add(other)
                neighbours.setdefault(other, set()).add(one)
            case _:
                kept.append(constraint)
    uncovered = {variable: set(others) for variable, others in neighbours.items()}
    for variable in sorted(neighbours, key=lambda each: -len(neighbours[each])):
        while uncovered[variable]:
            clique, candidates = [variable], neighbours[variable]
            while candidates:
                meter.spend(len(candidates))
                clique.append(min(candidates & uncovered[variable] or candidates))
                candidates = candidates & neighbours[clique[-1]]
            for member in clique:
                uncovered[member].difference_update(clique)
            inputs = tuple(clique)
            is_pair = len(inputs) == 2
            kept.append(
                Constraint(Sum(inputs, (1, -1), 0, "!=") if is_pair else AllDifferent(inputs, (0,) * len(inputs)))
            )
    return kept
