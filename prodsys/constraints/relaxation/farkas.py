"""Farkas certificates: multiples of a model's inequalities whose sum no values can meet.

Floats only suggest the multiples. The sum is checked in integers, so a refutation is a proof.
"""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.constraints.model import Model
from prodsys.constraints.relaxation.inequalities import Inequalities, Inequality
from prodsys.constraints.relaxation.pdhg import Pdhg
from prodsys.limits import Meter

_STEPS_OF_A_ROUND = 40
_MOST_ROUNDS = 50
_MOST_WORK = 100_000_000  # weights, times steps
_ROUNDS_TO_SETTLE = 3  # the first direction that proves it has much noise, and so many needless sources
_TOLERANCE = 1e-7
_LARGEST_MULTIPLES = (1, 2, 3, 4, 6, 12, 60, 1 << 10, 1 << 62)

_Multiples = list[tuple[int, Inequality]]


def refutation(model: Model, meter: Meter) -> list[int] | None:
    """Sources that are proved to have no solution together; or None, which says nothing."""
    inequalities = Inequalities(model, meter)
    if (rows := inequalities.listed()) is None:
        return None
    groups, size = inequalities.groups, 1 + sum([len(row.weights) for row in rows])
    search, promising = Pdhg(rows, groups, {}), 0
    work = _STEPS_OF_A_ROUND * (size + (groups[-1].stop if groups else 0))
    for left in reversed(range(min(_MOST_ROUNDS, _MOST_WORK // work + 1))):
        meter.spend(work // 10)
        search.iterate(_STEPS_OF_A_ROUND)
        if search.violation() < _TOLERANCE:
            break
        promising += (is_promising := search.margin() > _TOLERANCE)
        if is_promising and (promising >= _ROUNDS_TO_SETTLE or not left):
            direction = search.direction()
            top = max(direction)
            for largest in _LARGEST_MULTIPLES:
                meter.spend(size)
                whole = (round(largest * each / top) for each in direction)
                multiples = [(factor, row) for factor, row in zip(whole, rows, strict=True) if factor]
                if (sources := _needed_sources(multiples, groups)) is not None:
                    return sources
    return None


def _needed_sources(multiples: _Multiples, groups: Sequence[range]) -> list[int] | None:
    """None unless the multiples are a certificate. A source is left out if they still are one without it."""
    total = Total(groups)
    total.add(multiples, 1)
    if total.least <= 0:
        return None
    by_source: dict[int, _Multiples] = {}
    for factor, row in multiples:
        if row.source is not None:
            by_source.setdefault(row.source, []).append((factor, row))

    def loss(source: int) -> int:
        before = total.least
        total.add(by_source[source], -1)
        after = total.least
        total.add(by_source[source], 1)
        return before - after

    for source in sorted(by_source, key=loss):
        if loss(source) < total.least:
            total.add(by_source.pop(source), -1)
    return sorted(by_source)


class Total:
    """A sum of multiples of inequalities, and the `least` that it can be."""

    def __init__(self, groups: Sequence[range]) -> None:
        self._group_of = [group for group in groups for _ in group]
        self._weights = [0] * len(self._group_of)
        self.least = 0

    def add(self, multiples: _Multiples, sign: int) -> None:
        weights = self._weights
        groups = {self._group_of[column] for _, row in multiples for column in row.weights}
        self.least -= sum([min(weights[group.start : group.stop]) for group in groups])
        for factor, row in multiples:
            self.least += sign * factor * row.constant
            for column, weight in row.weights.items():
                weights[column] += sign * factor * weight
        self.least += sum([min(weights[group.start : group.stop]) for group in groups])
