"""The inner loop of local search: moves at one temperature, under weights that grow on what stays violated.

The weights are those of the breakout method (Morris, 1993) and of Feasibility Jump (Luteberget and Sartor, 2023).
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from math import log

from prodsys.constraints.local_search.moves import KIND_COUNT, Moves
from prodsys.constraints.local_search.network import Network
from prodsys.containers import BatchedMeter, IntVector, ints

_ALLOWANCES = 4096
_NO_COST = 1 << 62
_HEAVIEST = 1e30


class Walk:
    """`units` has each requirement's weight for one typical step of its violation. `least` is the least that the
    variable `goal` has been while all held, and `best` has the values then. With no goal, it is 0 once all has held.
    """

    def __init__(self, network: Network, moves: Moves, units: Sequence[float], goal: int, meter: BatchedMeter) -> None:
        self._network, self._moves, self._goal, self._meter = network, moves, goal, meter
        self._units = array("d", units)
        self._allowances = array("d", [-log((step + 0.5) / _ALLOWANCES) for step in range(_ALLOWANCES)])
        self.tickets = array("i", moves.kinds)  # each move's kind is drawn from these
        # For each kind of move: how many were made, their work, and what they gained.
        self.counts, self.works, self.gains = (
            array("d", [0.0]) * KIND_COUNT,
            array("d", [0.0]) * KIND_COUNT,
            array("d", [0.0]) * KIND_COUNT,
        )
        self.best = array("q", [0]) * network.variable_count
        self._is_stale, self._stale = ints(network.variable_count), IntVector()
        self.least = _NO_COST
        self.patience, self.growth, self.increment = 1, 1.0, 0.0
        self.bumps = self.calms = self._waited = 0
        self._has_held = False

    def begin(self, values: Sequence[int]) -> None:
        self._moves.load(values)
        for variable in range(self._network.variable_count):
            self._note(variable)
        self.least = _NO_COST
        self._keep_if_best()

    def reweigh(self, factor: float, floor: float) -> None:
        """Scale the weights, but leave each at least `floor` units."""
        weights = self._network.weights
        for node in range(len(weights)):
            weights[node] = max(weights[node] * factor, floor * self._units[node])
        self._network.work += len(weights) >> 2

    def require(self, variable: int, value: int) -> None:
        """Set a variable that no move does."""
        self._network.assign(variable, value)
        self._network.settle()
        self._note_changes()
        self._network.commit()

    def run(self, work: int, temperature: float) -> None:
        """Without a cost to go by, it ends as soon as all holds."""
        network, moves, dice = self._network, self._moves, self._network.dice
        end = network.work + work
        while network.work < end and (network.broken > 0 or moves.cost >= 0):
            kind, before = self.tickets[dice.below(len(self.tickets))], network.work
            self._waited += 1
            if moves.make(kind, temperature * self._allowances[dice.below(_ALLOWANCES)]):
                energy = moves.energy()
                if energy < 0:
                    self.gains[kind] += 1
                    self._waited = self._waited if moves.cost >= 0 else 0
                self._note_changes()
                moves.commit()
                self._keep_if_best()
            else:
                network.undo(0)
            self.counts[kind] += 1
            self.works[kind] += network.work - before
            if self._waited >= max(self.patience, network.broken):
                self._bump()
            self._meter.spend(network.work - before)

    def _bump(self) -> None:
        network = self._network
        for place in range(network.violated.size):
            node = network.violated.data[place]
            weight = network.weights[node] * self.growth + self.increment * self._units[node]
            network.weights[node] = min(weight, _HEAVIEST)
        self.bumps += 1
        self.calms += self._has_held or network.broken == 0
        self._waited, self._has_held = 0, False

    def _note_changes(self) -> None:
        network = self._network
        for step in range(network.trail_size >> 1):
            if network.trail[2 * step] < network.variable_count:
                self._note(network.trail[2 * step])

    def _note(self, variable: int) -> None:
        if not self._is_stale[variable]:
            self._is_stale[variable] = True
            self._stale.push(variable)

    def _keep_if_best(self) -> None:
        network = self._network
        if network.broken == 0:
            self._has_held = True
            cost = network.cells[self._goal] if self._goal >= 0 else 0
            if cost < self.least:
                self.least = cost
                while self._stale.size > 0:
                    variable = self._stale.pop()
                    self.best[variable], self._is_stale[variable] = network.cells[variable], False
