"""Bounds a linear objective by one linear constraint, far more tightly than either does alone.

The cost is the least that it could be if items could be taken in part (Dantzig, 1957), and an item whose
other values would lose more than the gap is narrowed. Where every item is 0 or 1 and the capacity is small,
a table of the exact optimum for each tail of the items bounds it too.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import BOUNDED, Domains, longs
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import ints

_ROUNDING = 1e-12  # of the sizes involved: the bound is computed in floats, and must err on the safe side
_LARGEST_TABLE = 6_000_000


class Knapsack(Propagator):
    """`cost == constant + sum(costs * x)` and `sum(weights * x) <= capacity`, over the same variables.

    The first `trades` variables gain on one side what they lose on the other, best ratio first.
    """

    def __init__(
        self,
        domains: Domains,
        variables: Sequence[int],
        costs: Sequence[int],
        weights: Sequence[int],
        trades: int,
        cost: int,
        constant: int,
        capacity: int,
    ) -> None:
        super().__init__(domains, [*variables, cost], BOUNDED)
        self.is_slow = True
        self._costs, self._weights = longs(costs), longs(weights)
        self._trades, self._cost, self._constant, self._capacity = trades, cost, constant, capacity
        self._columns = 0
        self._best = ints(0)
        is_plain = max([domains.high[each] - domains.low[each] for each in variables[:trades]]) <= 1
        if (
            is_plain
            and sum([max(each, -each) for each in costs]) < 2**31
            and 0 < (trades + 1) * (self._room() + 1) <= _LARGEST_TABLE
        ):
            self._fill_table(self._room())

    def propagate(self) -> bool:
        domains = self.domains
        room, price = self._room(), 0.0  # what a unit of weight is worth at the margin
        if room < 0:
            return False
        for place in range(self._trades):
            variable, weight = self.variables[place], abs(self._weights[place])
            room -= weight * (domains.high[variable] - domains.low[variable])
            if room < 0:
                price = abs(self._costs[place]) / (1.0 * weight)
                break
        bound = self._constant - price * self._capacity
        size = abs(1.0 * self._constant) + abs(price * self._capacity)
        for place in range(len(self._costs)):
            variable, net = self.variables[place], self._costs[place] + price * self._weights[place]
            value = domains.low[variable] if net > 0 else domains.high[variable]
            bound += net * value
            reach = max(-domains.low[variable], domains.high[variable])
            size += (abs(self._costs[place]) + price * abs(self._weights[place])) * reach
        gap = domains.high[self._cost] - bound + size * _ROUNDING * len(self._costs)
        if gap < 0 or not self._by_table():
            return False
        for place in range(len(self._costs)):
            variable, net = self.variables[place], self._costs[place] + price * self._weights[place]
            if abs(net) * (domains.high[variable] - domains.low[variable]) > gap:
                steps = int(gap / abs(net))
                if net > 0:
                    domains.at_most(variable, domains.low[variable] + steps)
                else:
                    domains.at_least(variable, domains.high[variable] - steps)
        return True

    def _light_value(self, place: int) -> int:
        """The value of a variable that weighs least; of two that weigh the same, the cheaper."""
        is_low = self._weights[place] > 0 or (self._weights[place] == 0 and self._costs[place] > 0)
        return self.domains.low[self.variables[place]] if is_low else self.domains.high[self.variables[place]]

    def _room(self) -> int:
        room = self._capacity
        for place in range(len(self._weights)):
            room -= self._weights[place] * self._light_value(place)
        return room

    def _fill_table(self, room: int) -> None:
        """Row i has, for each room, the most that the trades from i on can save."""
        self._columns = room + 1
        self._is_open = array("i", [self.domains.size[self.variables[place]] > 1 for place in range(self._trades)])
        self._first_light = longs([self._light_value(place) for place in range(self._trades)])
        self._best = ints((self._trades + 1) * self._columns)
        for place in range(self._trades - 1, -1, -1):
            row, below = place * self._columns, (place + 1) * self._columns
            weight, saving = abs(self._weights[place]), abs(self._costs[place]) * self._is_open[place]
            for left in range(self._columns):
                self._best[row + left] = self._best[below + left]
                if left >= weight:
                    self._best[row + left] = max(self._best[below + left], saving + self._best[below + left - weight])

    def _by_table(self) -> bool:
        """The trades up to the first open one are as they are fixed; the later ones are taken to be all open."""
        if self._columns == 0:
            return True
        first = 0
        while first < self._trades and self.domains.size[self.variables[first]] == 1:
            first += 1
        room, cost = self._capacity, self._constant
        for place in range(len(self._costs)):
            value = self._first_light[place] if first <= place < self._trades else self._light_value(place)
            room -= self._weights[place] * value
            cost += self._costs[place] * value
        return room >= 0 and self.domains.at_least(self._cost, cost - self._best[first * self._columns + room])
