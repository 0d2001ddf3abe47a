"""The nodes of a network that are not sums."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Sequence
from typing import Any

from prodsys.constraints.local_search.network import Invariant, Network
from prodsys.errors import RunError

MISSING = _MISSING = -(1 << 62)
_TRIES = 6
_WORK_OF_PYTHON = 200


class Lookup(Invariant):
    """A table with an entry for each combination of values, in their order. One that cannot be is `MISSING`."""

    def __init__(self, network: Network, inputs: Sequence[int], entries: array[int]) -> None:
        super().__init__(network, inputs)
        strides, size = [], len(entries)
        for variable in inputs:
            size //= network.high[variable] - network.low[variable] + 1
            strides.append(size)
        self._strides, self._entries = array("q", strides), entries

    def value(self) -> int:
        self.network.work += 3
        return self._entries[self._key()]

    def blame(self, change: int) -> int:
        """The best of a few changes of one input."""
        network, key = self.network, self._key()
        place = network.dice.below(len(self.inputs))
        variable, best = self.inputs[place], self._entries[key]
        network.wish = 0
        for _ in range(1 + network.dice.below(_TRIES)):
            step = network.low[variable] - network.cells[variable]
            step += network.dice.below(network.high[variable] - network.low[variable] + 1)
            entry = self._entries[key + step * self._strides[place]]
            if entry != _MISSING and ((change > 0 and entry > best) or (change < 0 and entry < best)):
                best, network.wish = entry, step
        return variable

    def _key(self) -> int:
        key = 0
        for place in range(len(self.inputs)):
            variable = self.inputs[place]
            key += (self.network.cells[variable] - self.network.low[variable]) * self._strides[place]
        return key


class Pick(Invariant):
    """The first input, from 0, picks one of the others."""

    def value(self) -> int:
        return self.network.cells[self.inputs[1 + self.network.cells[self.inputs[0]]]]

    def blame(self, change: int) -> int:
        network = self.network
        index = network.cells[self.inputs[0]]
        if network.dice.below(2) and network.low[self.inputs[1 + index]] < network.high[self.inputs[1 + index]]:
            network.wish = change
            return self.inputs[1 + index]
        network.wish = 0
        for _ in range(_TRIES):
            other = network.dice.below(len(self.inputs) - 1)
            difference = network.cells[self.inputs[1 + other]] - network.cells[self.inputs[1 + index]]
            if (difference > 0 and change > 0) or (difference < 0 and change < 0):
                network.wish = other - index
                break
        return self.inputs[0]


class Greatest(Invariant):
    """Its cell has an input that is the greatest, or -1 once that one has fallen."""

    def __init__(self, network: Network, inputs: Sequence[int]) -> None:
        super().__init__(network, inputs)
        self._cell = network.reserve(1)

    def begin(self) -> None:
        self.network.cells[self._cell] = -1

    def changed(self, place: int, old: int, new: int) -> None:
        leader = self.network.cells[self._cell]
        if leader == self.inputs[place] and new < old:
            self.network.store(self._cell, -1)
        elif leader >= 0 and new > self.network.cells[leader]:
            self.network.store(self._cell, self.inputs[place])

    def value(self) -> int:
        network = self.network
        if network.cells[self._cell] < 0:
            leader = self.inputs[0]
            for place in range(1, len(self.inputs)):
                if network.cells[self.inputs[place]] > network.cells[leader]:
                    leader = self.inputs[place]
            network.work += len(self.inputs) >> 2
            network.store(self._cell, leader)
        return network.cells[network.cells[self._cell]]

    def blame(self, change: int) -> int:
        network, greatest = self.network, self.value()
        variable = network.cells[self._cell] if change < 0 else self.inputs[network.dice.below(len(self.inputs))]
        network.wish = change and greatest + change - network.cells[variable]
        return variable


class Times(Invariant):
    def value(self) -> int:
        return self.network.cells[self.inputs[0]] * self.network.cells[self.inputs[1]]

    def blame(self, change: int) -> int:
        network = self.network
        place = network.dice.below(2)
        if network.cells[self.inputs[1 - place]] == 0:
            place = 1 - place
        other = network.cells[self.inputs[1 - place]]
        network.wish = 0 if other == 0 or change == 0 else 1 if (other > 0) == (change > 0) else -1
        return self.inputs[place]


class Over(Invariant):
    """Rounded down, also where compiled division rounds towards zero."""

    def value(self) -> int:
        dividend, divisor = self.network.cells[self.inputs[0]], self.network.cells[self.inputs[1]]
        quotient = dividend // divisor
        excess = dividend - quotient * divisor
        return quotient - (excess != 0 and (excess < 0) != (divisor < 0))

    def blame(self, change: int) -> int:
        is_constant = self.network.low[self.inputs[1]] == self.network.high[self.inputs[1]]
        self.network.wish = 0
        return self.inputs[0 if is_constant else self.network.dice.below(2)]


class Clamp(Invariant):
    """Its one input, brought within bounds."""

    def __init__(self, network: Network, inputs: Sequence[int], low: int, high: int) -> None:
        super().__init__(network, inputs)
        self._low, self._high = low, high

    def value(self) -> int:
        return min(max(self.network.cells[self.inputs[0]], self._low), self._high)

    def blame(self, change: int) -> int:
        self.network.wish = change
        return self.inputs[0]


class Clashes(Invariant):
    """How many inputs, each plus its offset, have a value that an earlier one has. All lie in `values`."""

    def __init__(self, network: Network, inputs: Sequence[int], offsets: Sequence[int], values: range) -> None:
        super().__init__(network, inputs)
        self._cell = network.reserve(1 + len(values))
        self._tallies = array("q", [self._cell + 1 - values[0] + offset for offset in offsets])

    def begin(self) -> None:
        for place in range(len(self.inputs)):
            tally = self._tallies[place] + self.network.cells[self.inputs[place]]
            self.network.cells[self._cell] += self.network.cells[tally] > 0
            self.network.cells[tally] += 1

    def changed(self, place: int, old: int, new: int) -> None:
        network, left, joined = self.network, self._tallies[place] + old, self._tallies[place] + new
        network.store(self._cell, network.cells[self._cell] + (network.cells[joined] > 0) - (network.cells[left] > 1))
        network.store(left, network.cells[left] - 1)
        network.store(joined, network.cells[joined] + 1)
        network.work += 2

    def value(self) -> int:
        return self.network.cells[self._cell]

    def blame(self, change: int) -> int:
        network, count = self.network, len(self.inputs)
        place = network.dice.below(count)
        for _ in range(count):
            if network.cells[self._tallies[place] + network.cells[self.inputs[place]]] > 1:
                break
            place = place + 1 if place + 1 < count else 0
        network.work += count >> 3
        network.wish = 0
        return self.inputs[place]


class Overload(Invariant):
    """By how much the intervals' demands pass a fixed capacity, summed over the times, which all lie in `times`.

    The inputs are the starts, the lengths, the presences and the demands. The cells have the overload, the load at
    each time, and each input as the loads know it.
    """

    def __init__(self, network: Network, inputs: Sequence[int], capacity: int, times: range) -> None:
        super().__init__(network, inputs)
        self._count, self._capacity = len(inputs) // 4, capacity
        self._cell = network.reserve(1)
        self._loads = network.reserve(len(times)) - times[0]
        self._known = network.reserve(len(inputs))

    def begin(self) -> None:
        for place in range(len(self.inputs)):
            self.network.cells[self._known + place] = self.network.cells[self.inputs[place]]
        for interval in range(self._count):
            self._lay(interval, 1)

    def changed(self, place: int, old: int, new: int) -> None:
        self._lay(place % self._count, -1)
        self.network.store(self._known + place, new)
        self._lay(place % self._count, 1)

    def value(self) -> int:
        return self.network.cells[self._cell]

    def blame(self, change: int) -> int:
        network, count = self.network, self._count
        interval = network.dice.below(count)
        for _ in range(count):
            if self._is_overloaded(interval):
                break
            interval = interval + 1 if interval + 1 < count else 0
        part = network.dice.below(4)
        variable = self.inputs[part * count + interval]
        is_start = part == 0 or network.low[variable] == network.high[variable]
        network.wish = 0 if is_start else -1
        return self.inputs[interval] if is_start else variable

    def _part(self, part: int, interval: int) -> int:
        return self.network.cells[self._known + part * self._count + interval]

    def _is_overloaded(self, interval: int) -> bool:
        cell = self._loads + self._part(0, interval)
        end = cell + self._part(1, interval) * self._part(2, interval)
        while cell < end and self.network.cells[cell] <= self._capacity:
            cell += 1
        self.network.work += 2
        return cell < end

    def _lay(self, interval: int, sign: int) -> None:
        network, demand = self.network, sign * self._part(2, interval) * self._part(3, interval)
        if demand != 0:
            first, overload = self._loads + self._part(0, interval), network.cells[self._cell]
            for cell in range(first, first + self._part(1, interval)):
                excess = network.cells[cell] - self._capacity
                overload += max(excess + demand, 0) - max(excess, 0)
                network.store(cell, network.cells[cell] + demand)
            network.store(self._cell, overload)
            network.work += max(self._part(1, interval), 0)


class Opaque(Invariant):
    """Python code. A search passes through values that other constraints rule out, so an error is only `fallback`."""

    def __init__(self, network: Network, inputs: Sequence[int], evaluate: Callable[[Any], int], fallback: int) -> None:
        super().__init__(network, inputs)
        self._evaluate, self._fallback = evaluate, fallback

    def value(self) -> int:
        self.network.work += _WORK_OF_PYTHON + 10 * len(self.inputs)
        try:
            return self._evaluate(self.network.cells)
        except RunError:
            return self._fallback
