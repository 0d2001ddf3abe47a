"""Clique detection: finds the AllDifferent constraints that a model states pair by pair."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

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
    for clique in covering_cliques(neighbours, meter):
        inputs = tuple(clique)
        kept.append(
            Constraint(Sum(inputs, (1, -1), 0, "!=") if len(inputs) == 2 else AllDifferent(inputs, (0,) * len(inputs)))
        )
    return kept


def covering_cliques(neighbours: Mapping[int, set[int]], meter: Meter) -> Iterator[list[int]]:
    """Maximal cliques, found greedily, that together have every edge of a graph."""
    uncovered = {vertex: set(others) for vertex, others in neighbours.items()}
    for vertex in sorted(neighbours, key=lambda each: -len(neighbours[each])):
        while uncovered[vertex]:
            clique, candidates = [vertex], neighbours[vertex]
            while candidates:
                meter.spend(len(candidates))
                clique.append(min(candidates & uncovered[vertex] or candidates))
                candidates = candidates & neighbours[clique[-1]]
            for member in clique:
                uncovered[member].difference_update(clique)
            yield clique
