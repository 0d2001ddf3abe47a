"""The primal-dual hybrid gradient method, with diagonal steps (Pock and Chambolle, 2011). A kernel.

It looks for shares of the columns, which add up to 1 in each group, that meet all the inequalities. If there are none,
its multipliers grow along a direction that proves so (Applegate, Diaz, Lu and Lubin, 2024). With costs, it looks
for the cheapest shares, and restarts from its averages as PDLP does (Applegate and others, 2021).
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence
from math import sqrt

from prodsys.constraints.relaxation.inequalities import Inequality

_STILL = 1e-12


class Pdhg:
    def __init__(self, rows: Sequence[Inequality], groups: Sequence[range], costs: Mapping[int, int]) -> None:
        self._units = [max(map(abs, row.weights.values()), default=1) for row in rows]
        starts, columns, weights, row_steps = [0], [], [], []
        loads = [0.0] * sum(map(len, groups))
        for row, unit in zip(rows, self._units, strict=True):
            for column, weight in row.weights.items():
                columns.append(column)
                weights.append(weight / unit)
                loads[column] += abs(weight / unit)
            row_steps.append(unit / max(sum(map(abs, row.weights.values())), 1))
            starts.append(len(columns))
        self._starts, self._columns, self._weights = array("i", starts), array("i", columns), array("d", weights)
        self._constants = array("d", [row.constant / unit for row, unit in zip(rows, self._units, strict=True)])
        self._row_steps = array("d", row_steps)
        self._group_starts = array("i", [0, *[group.stop for group in groups]])
        self._group_steps = array("d", [1.0 / (max(loads[group.start : group.stop]) or 1) for group in groups])
        self._shares = array("d", [1.0 / len(group) for group in groups for _ in group])
        self._prices, self._ahead = array("d", loads), array("d", loads)
        self._multipliers, self._growth = array("d", [0.0] * len(rows)), array("d", [0.0] * len(rows))
        self._costs = array("d", [costs.get(column, 0) for column in range(len(loads))])
        self._balance = float(max(map(abs, costs.values()), default=1))  # of the dual steps against the primal
        self._steps = 0  # since the last restart, of which these are the sums and the starting point:
        self._share_sums, self._multiplier_sums = array("d", [0.0] * len(loads)), array("d", [0.0] * len(rows))
        self._first_shares, self._first_multipliers = array("d", self._shares), array("d", self._multipliers)

    def iterate(self, times: int) -> None:
        for row in range(len(self._growth)):
            self._growth[row] = self._multipliers[row]
        for _ in range(times):
            self._price(False)
            for group in range(len(self._group_steps)):
                self._move(
                    self._group_starts[group], self._group_starts[group + 1], self._group_steps[group] / self._balance
                )
            for row in range(len(self._growth)):
                raised = self._multipliers[row] + self._balance * self._row_steps[row] * self._excess(row, True)
                self._multipliers[row] = max(raised, 0.0)
                self._multiplier_sums[row] += self._multipliers[row]
        self._steps += times
        for row in range(len(self._growth)):
            self._growth[row] = max(self._multipliers[row] - self._growth[row], 0.0)

    def restart(self) -> None:
        """Go on from the averages, with steps in proportion to how far each side has come."""
        primal = dual = 0.0
        for group in range(len(self._group_steps)):
            for column in range(self._group_starts[group], self._group_starts[group + 1]):
                share = self._share_sums[column] / self._steps
                moved = share - self._first_shares[column]
                primal += moved * moved / self._group_steps[group]
                self._shares[column], self._first_shares[column], self._share_sums[column] = share, share, 0.0
        for row in range(len(self._growth)):
            multiplier = self._multiplier_sums[row] / self._steps
            moved = multiplier - self._first_multipliers[row]
            dual += moved * moved / self._row_steps[row]
            self._multipliers[row], self._first_multipliers[row], self._multiplier_sums[row] = (
                multiplier,
                multiplier,
                0.0,
            )
        if primal > _STILL and dual > _STILL:
            self._balance = sqrt(self._balance * sqrt(dual / primal))
        self._steps = 0

    def violation(self) -> float:
        """The most by which the shares miss an inequality."""
        worst = 0.0
        for row in range(len(self._growth)):
            worst = max(worst, self._excess(row, False))
        return worst

    def margin(self) -> float:
        """The least that the inequalities can add up to, each times its multiplier's latest growth."""
        return self._least(True)

    def bound(self) -> float:
        """The least that the costs and the inequalities can add up to, each of those times its multiplier."""
        return self._least(False)

    def multipliers(self) -> list[float]:
        """For the inequalities as they were given."""
        return [self._multipliers[row] / self._units[row] for row in range(len(self._growth))]

    def _least(self, by_growth: bool) -> float:
        self._price(by_growth)
        total = 0.0
        for row in range(len(self._growth)):
            total += (self._growth[row] if by_growth else self._multipliers[row]) * self._constants[row]
        for group in range(len(self._group_steps)):
            least = self._prices[self._group_starts[group]]
            for column in range(self._group_starts[group], self._group_starts[group + 1]):
                least = min(least, self._prices[column])
            total += least
        return total

    def direction(self) -> list[float]:
        """The latest growth of the multipliers, for the inequalities as they were given."""
        return [self._growth[row] / self._units[row] for row in range(len(self._growth))]

    def _price(self, by_growth: bool) -> None:
        for column in range(len(self._prices)):
            self._prices[column] = 0.0 if by_growth else self._costs[column]
        for row in range(len(self._growth)):
            multiplier = self._growth[row] if by_growth else self._multipliers[row]
            if multiplier > 0.0:
                for entry in range(self._starts[row], self._starts[row + 1]):
                    self._prices[self._columns[entry]] += multiplier * self._weights[entry]

    def _excess(self, row: int, looks_ahead: bool) -> float:
        total = self._constants[row]
        for entry in range(self._starts[row], self._starts[row + 1]):
            column = self._columns[entry]
            total += self._weights[entry] * (self._ahead[column] if looks_ahead else self._shares[column])
        return total

    def _move(self, first: int, last: int, step: float) -> None:
        """A step against the prices, and back onto the simplex (Michelot, 1986)."""
        for column in range(first, last):
            self._ahead[column] = self._shares[column] - step * self._prices[column]
        level, count = -1e300, last - first + 1
        while True:
            total, above = 0.0, 0
            for column in range(first, last):
                if self._ahead[column] > level:
                    total += self._ahead[column]
                    above += 1
            if above >= count or above == 0:
                break
            level, count = (total - 1.0) / above, above
        for column in range(first, last):
            share = max(self._ahead[column] - level, 0.0)
            self._ahead[column] = 2.0 * share - self._shares[column]
            self._shares[column] = share
            self._share_sums[column] += share
