"""Lagrangian bounds: the least that the cost can be once multiples of the model's inequalities are added to it.

Any multiples give a true bound. Floats only suggest good ones, and the bound is worked out in integers.
"""

from __future__ import annotations

from collections.abc import Mapping
from math import isfinite

from prodsys.constraints.model import Model
from prodsys.constraints.relaxation.farkas import Total
from prodsys.constraints.relaxation.inequalities import Inequalities
from prodsys.constraints.relaxation.pdhg import Pdhg
from prodsys.limits import Meter

_STEPS_OF_A_ROUND = 16
_FIRST_EPOCH, _EPOCH_GROWTH = 4, 1.15  # rounds between restarts
_DENOMINATOR = 1 << 30


class Lagrangian:
    """Of the sum of the variables in `terms`, each times its weight. `estimate` is the best that the floats promise."""

    def __init__(self, model: Model, terms: Mapping[int, int], meter: Meter) -> None:
        inequalities = Inequalities(model, meter)
        rows = inequalities.listed()
        self._rows = rows or []
        self._cost = inequalities.at_most_zero(terms.items() if rows else (), 0, None)
        self._groups, self._meter = inequalities.groups, meter
        self._size = sum([len(row.weights) + 2 for row in self._rows]) + 4 * sum(map(len, self._groups))
        self._search = Pdhg(self._rows, self._groups, self._cost.weights)
        self._epoch, self._rounds = float(_FIRST_EPOCH), 0
        self._multipliers: list[float] = []
        self.is_usable = bool(rows)
        self.estimate = -1e300
        self.epochs = 0

    def advance(self) -> None:
        self._meter.spend(_STEPS_OF_A_ROUND * self._size // 5 + 1000)
        self._search.iterate(_STEPS_OF_A_ROUND)
        self._rounds += 1
        if self._rounds >= self._epoch:
            self._rounds, self._epoch, self.epochs = 0, self._epoch * _EPOCH_GROWTH, self.epochs + 1
            self._search.restart()
            if isfinite(estimate := self._search.bound()) and estimate > self.estimate:
                self.estimate, self._multipliers = estimate, self._search.multipliers()

    def least(self) -> int:
        """What the multipliers of the estimate prove."""
        self._meter.spend(20 * self._size)
        factors = (round(each * _DENOMINATOR) for each in self._multipliers)
        total = Total(self._groups)
        total.add(
            [(_DENOMINATOR, self._cost), *(each for each in zip(factors, self._rows, strict=False) if each[0] > 0)], 1
        )
        return -(-total.least // _DENOMINATOR)
