"""Keeps the quantities that build up along a tour at their least, so that a move need only choose the order.

One that would pass its upper bound stays there, and the rest is its excess: the time warp of Nagata, Bräysy and
Dullaert (2010).
"""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence

from prodsys.constraints.local_search.arcs import Arcs
from prodsys.constraints.local_search.network import Network
from prodsys.constraints.local_search.transits import Sweep
from prodsys.containers import ints


class Cumuls:
    """The `sweeps` go one way, each round one tour of a fleet. Each variable has one of the `excesses`."""

    def __init__(self, network: Network, sweeps: Sequence[Sweep], arcs: Arcs, excesses: Mapping[int, int]) -> None:
        self._network, self._count, self._is_backward = network, arcs.count, sweeps[0].is_backward
        self._starts = array("i", [each.start for each in sweeps])
        variables = sorted({variable for each in sweeps for variable in each.variables})
        places = {variable: place for place, variable in enumerate([*variables, -1])}
        self._variables, self._excesses = array("i", variables), array("i", [excesses[each] for each in variables])
        transits = {arc: own for each in sweeps for arc, own in each.transits.items()}
        rows = [transits.get(divmod(arc, arcs.count), ()) for arc in range(len(arcs.prices))]
        self._first = ints(len(rows) + 1)
        for arc in range(len(rows)):
            self._first[arc + 1] = self._first[arc] + len(rows[arc])
        self._sources = array("i", [places[each.source] for row in rows for each in row])
        self._targets = array("i", [places[each.target] for row in rows for each in row])
        self._amounts = array("q", [each.amount for row in rows for each in row])
        self._levels, self._over = array("q", [0]) * len(places), array("q", [0]) * len(places)
        self._previous = ints(len(arcs.successors))

    def follow(self, successors: array[int]) -> None:
        """Assign the variables for tours in which each stop has this successor."""
        network = self._network
        for place in range(len(self._variables)):
            self._levels[place], self._over[place] = network.low[self._variables[place]], 0
        for place in range(len(successors) if self._is_backward else 0):
            self._previous[successors[place]] = place
        for place in range(len(self._starts)):
            self._sweep(self._starts[place], self._previous if self._is_backward else successors)
        for place in range(len(self._variables)):
            network.assign(self._variables[place], self._levels[place])
            network.assign(self._excesses[place], self._over[place])
        network.work += self._count + len(self._variables)

    def _sweep(self, start: int, following: array[int]) -> None:
        stop, base = start, start - start % self._count
        while True:
            arc = stop * self._count + following[stop] - base
            for step in range(self._first[arc], self._first[arc + 1]):
                place, level = self._targets[step], self._levels[self._sources[step]] + self._amounts[step]
                most = self._network.high[self._variables[place]]
                self._over[place] = max(self._over[place], level - most)
                self._levels[place] = max(self._levels[place], min(level, most))
            stop = following[stop]
            if stop == start:
                return
