"""Keeps the quantities that build up along a tour at their least, so that a move need only choose the order.

One that would pass its upper bound stays there, and the rest is its excess: the time warp of Nagata, Bräysy and
Dullaert (2010).
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.local_search.network import Network
from prodsys.constraints.local_search.transits import Sweep
from prodsys.containers import ints


class Cumuls:
    """Each of the sweep's variables has one of the `excesses`. The tour has `count` nodes."""

    def __init__(self, network: Network, sweep: Sweep, count: int, excesses: Sequence[int]) -> None:
        self._network, self._count, self._start, self._is_backward = network, count, sweep.start, sweep.is_backward
        variables = sweep.variables
        places = {variable: place for place, variable in enumerate([*variables, -1])}
        self._variables, self._excesses = array("i", variables), array("i", excesses)
        rows = [sweep.transits.get(divmod(arc, count), ()) for arc in range(count * count)]
        self._first = ints(len(rows) + 1)
        for arc in range(len(rows)):
            self._first[arc + 1] = self._first[arc] + len(rows[arc])
        self._sources = array("i", [places[each.source] for row in rows for each in row])
        self._targets = array("i", [places[each.target] for row in rows for each in row])
        self._amounts = array("q", [each.amount for row in rows for each in row])
        self._levels, self._over = array("q", [0]) * len(places), array("q", [0]) * len(places)
        self._previous = ints(count)

    def follow(self, successors: array[int]) -> None:
        """Assign the variables for a tour in which each node has this successor."""
        network, node = self._network, self._start
        for place in range(len(self._variables)):
            self._levels[place], self._over[place] = network.low[self._variables[place]], 0
        for place in range(self._count if self._is_backward else 0):
            self._previous[successors[place]] = place
        for _ in range(self._count):
            other = self._previous[node] if self._is_backward else successors[node]
            for step in range(self._first[node * self._count + other], self._first[node * self._count + other + 1]):
                place, level = self._targets[step], self._levels[self._sources[step]] + self._amounts[step]
                most = network.high[self._variables[place]]
                self._over[place] = max(self._over[place], level - most)
                self._levels[place] = max(self._levels[place], min(level, most))
            node = other
        for place in range(len(self._variables)):
            network.assign(self._variables[place], self._levels[place])
            network.assign(self._excesses[place], self._over[place])
        network.work += 2 * self._count
