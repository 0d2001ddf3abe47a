"""The moves of local search. Most follow a violation, or the cost, down to a variable that could lessen it."""

from __future__ import annotations

from array import array
from collections.abc import Mapping, Sequence

from prodsys.constraints.local_search.network import AT_MOST, OTHER, UNEQUAL, VALUE, Network
from prodsys.constraints.local_search.sequence import TaskSequence
from prodsys.constraints.local_search.tours import Tours, jagged
from prodsys.containers import ints

CHANGE, SWAP, BLOCK, RECTANGLE, CHAIN, KEMPE, REORDER, REROUTE, RESEQUENCE, KIND_COUNT = range(10)
_CHANGE, _SWAP, _BLOCK, _CHAIN, _KEMPE = CHANGE, SWAP, BLOCK, CHAIN, KEMPE
_REORDER, _REROUTE, _RESEQUENCE = REORDER, REROUTE, RESEQUENCE
_VALUE, _AT_MOST, _UNEQUAL, _OTHER = VALUE, AT_MOST, UNEQUAL, OTHER
_LONGEST_CHAIN = 40
_LONGEST_BLOCK = 6
_MOST_SCANNED = 64
_NARROW = 64  # values; in a wider domain, most steps are small


def _owners(runs: Sequence[Sequence[int]], count: int) -> array[int]:
    """For each variable, the number of a run that it lies in, or -1."""
    owners = ints(count, -1)
    for number, run in enumerate(runs):
        for variable in range(run[0], run[0] + run[1]):
            owners[variable] = number
    return owners


class Moves:
    """`domains` has those of the variables that a move may set. `groups` hold variables that may swap their values.

    Each of the `grids` is an array of several dimensions: its first variable, its size, and each dimension's length.
    Each of the `orders` is a run of variables that all differ: its first, and how many.
    """

    def __init__(
        self,
        network: Network,
        domains: Mapping[int, Sequence[int]],
        groups: Sequence[Sequence[int]],
        grids: Sequence[Sequence[int]],
        orders: Sequence[Sequence[int]],
        tours: list[Tours],
        sequence: TaskSequence | None,
    ) -> None:
        self._network, self._dice, self.tours = network, network.dice, tours
        self.sequence, count = sequence, network.variable_count
        self._free = array("i", domains)
        self._low, self._high, self._is_free = array("q", [0]) * count, array("q", [0]) * count, ints(count)
        self._first_listed, self._listed_count = ints(count), ints(count)
        listed = array("q")
        for variable, domain in domains.items():
            self._low[variable], self._high[variable], self._is_free[variable] = domain[0], domain[len(domain) - 1], 1
            if len(domain) <= self._high[variable] - self._low[variable]:
                self._first_listed[variable], self._listed_count[variable] = len(listed), len(domain)
                listed.extend(domain)
        self._listed = listed
        self._groups, self._grids, self._orders = jagged(groups), jagged(grids), jagged(orders)
        self._groups_of = self._groups.inverted(count)
        self._grid_of, self._order_of = _owners(grids, count), _owners(orders, count)
        self._set_in = array("q", [-1]) * count  # the move that last set each variable
        self.made = self._value = self._stride = self._place = self._length = 0
        self._rerouted = -1
        self.cost = -1  # the variable to make least, while that counts
        self._cost_before = 0
        has_many_values = max(map(len, domains.values()), default=0) > 2
        has_chains = bool(domains) and sequence is None
        wanted = [domains, groups, grids, grids, has_chains, has_chains and has_many_values, orders, tours, sequence]
        self.kinds = [kind for kind in range(KIND_COUNT) if wanted[kind]]

    def load(self, values: Sequence[int]) -> None:
        """Start from these values of the variables that nothing defines."""
        self._network.load(values)
        for tours in self.tours:
            tours.load()
        if self.sequence is not None:
            self.sequence.load()

    def make(self, kind: int, allowance: float) -> bool:
        """Make a move in the network, which is left to commit or undo. False if it is none, or raises the energy by
        more than the allowance."""
        network = self._network
        self.made += 1
        network.work += 8
        self._rerouted = -1
        self._cost_before = network.cells[self.cost] if self.cost >= 0 else 0
        if kind == _REROUTE:
            return self._reroute(allowance)
        if kind == _RESEQUENCE and self.sequence is not None:
            return self.sequence.propose() and self.energy() <= allowance
        variable = self._first_step()
        if variable < 0:
            return False
        old, value = network.cells[variable], self._value
        if kind == _CHANGE:
            self._set(variable, value)
        elif kind == _SWAP:
            self._swap(variable, self._holder(variable, value))
        elif kind == _REORDER:
            self._reorder(variable, value)
        elif kind == _CHAIN:
            return self._chain(variable, value, allowance)
        elif kind == _KEMPE:
            return self._kempe_chain(variable, old, value, allowance)
        else:
            self._swap_in_grid(variable, value, kind == _BLOCK)
        network.settle()
        if network.trail_size == 0 or (self.sequence is not None and not self.sequence.follow()):
            return False
        return self.energy() <= allowance

    def energy(self) -> float:
        """What the move in hand adds to the cost and the weighted violations."""
        network = self._network
        return network.penalty + (network.cells[self.cost] - self._cost_before if self.cost >= 0 else 0)

    def commit(self) -> None:
        self._network.commit()
        if self.sequence is not None:
            self.sequence.commit()
        if self._rerouted >= 0:
            tour = self.tours[self._rerouted]
            tour.commit()

    def _first_step(self) -> int:
        """A variable, with a new value for it in `_value`; or -1."""
        network, style = self._network, self._dice.below(4)
        if style < 2 and network.violated.size > 0:
            return self._mend(network.violated.data[self._dice.below(network.violated.size)])
        if style == 2 and self.cost >= 0:
            return self._follow(self.cost, -1)
        return self._follow(self._free[self._dice.below(len(self._free))], 0)

    def _mend(self, node: int) -> int:
        variable = self._culprit(node, -1 if self._network.kinds[node] == _OTHER else 1)
        return self._follow(variable, self._network.wish)

    def _follow(self, variable: int, change: int) -> int:
        """From a variable that should change by so much, or with 0 at all, down to one that is free."""
        network = self._network
        while variable >= 0 and network.definers[variable] >= 0:
            node = network.definers[variable]
            if change == 0 and network.kinds[node] != _VALUE and network.kinds[node] != _OTHER:
                change = 1 - 2 * network.cells[variable]
            variable = self._culprit(node, change)
            change = network.wish
        if variable < 0 or not self._is_free[variable] or self._set_in[variable] == self.made:
            return -1
        self._value = self._stepped(variable, change)
        return variable if self._value != network.cells[variable] else -1

    def _culprit(self, node: int, change: int) -> int:
        """An input to change by the network's `wish`, or -1. Of a comparison, 1 asks that it hold, -1 the opposite."""
        network, kind = self._network, self._network.kinds[node]
        first, count = network.inputs.start[node], network.inputs.length(node)
        if count == 0:
            return -1
        if kind == _OTHER:
            invariant = network.invariants[node]
            return invariant.blame(change)
        if kind != _VALUE:
            total = network.total(node) if count == 1 else network.cells[network.totals + node]
            if kind == _AT_MOST:
                change = -total if change > 0 else 1 - total
            else:
                change = -total if (change > 0) != (kind == _UNEQUAL) else 0
        place, step = self._dice.below(count), 1 if self._dice.below(2) else count - 1
        for _ in range(count):
            variable, weight = network.inputs.items[first + place], network.coefficients[first + place]
            value, sign = network.cells[variable], 0 if change == 0 else 1 if (change > 0) == (weight > 0) else -1
            network.work += 1
            can_rise, can_fall = value < network.high[variable], value > network.low[variable]
            if ((sign >= 0 and can_rise) or (sign <= 0 and can_fall)) and self._set_in[variable] != self.made:
                size = max(weight, -weight)
                network.wish = sign * ((max(change, -change) + size - 1) // size)
                network.wish = min(max(network.wish, network.low[variable] - value), network.high[variable] - value)
                return variable
            place += step - (count if place + step >= count else 0)
        return -1

    def _stepped(self, variable: int, change: int) -> int:
        """A value that is so far from the present one, or as near to that as the domain has. With 0, any other."""
        dice, value = self._dice, self._network.cells[variable]
        low, high, count = self._low[variable], self._high[variable], self._listed_count[variable]
        if change == 0 and count > 0:
            drawn = self._listed[self._first_listed[variable] + dice.below(count - 1)]
            return drawn if drawn != value else high
        if change == 0 and (high - low < _NARROW or dice.below(4) == 0):
            drawn = low + dice.below(high - low)
            return drawn if drawn != value else high
        if change == 0:
            change = 1
            while change < high - low and dice.below(4):
                change *= 2
            change = (1 + dice.below(change)) * (1 if dice.below(2) else -1)
        value = min(max(value + change, low), high)
        if count == 0:
            return value
        place = self._rank(variable, value)
        return self._listed[place - (change < 0 and self._listed[place] > value)]

    def _rank(self, variable: int, value: int) -> int:
        """Where the least of its listed values stands that is at least this one."""
        first = self._first_listed[variable]
        last = first + self._listed_count[variable] - 1
        while first < last:
            middle = first + last >> 1
            if self._listed[middle] < value:
                first = middle + 1
            else:
                last = middle
        return first

    def _may_take(self, variable: int, value: int) -> bool:
        if not (self._is_free[variable] and self._low[variable] <= value <= self._high[variable]):
            return False
        return self._listed_count[variable] == 0 or self._listed[self._rank(variable, value)] == value

    def _set(self, variable: int, value: int) -> None:
        """The variable is marked as set, and so is each literal that changes with it at once."""
        network = self._network
        mark = network.trail_size
        network.assign(variable, value)
        for step in range(mark >> 1, network.trail_size >> 1):
            if network.trail[2 * step] < network.variable_count:
                self._set_in[network.trail[2 * step]] = self.made

    def _swap(self, one: int, other: int) -> None:
        if other >= 0:
            mine, theirs = self._network.cells[one], self._network.cells[other]
            if self._may_take(one, theirs) and self._may_take(other, mine):
                self._network.assign(one, theirs)
                self._network.assign(other, mine)

    def _holder(self, variable: int, value: int) -> int:
        """One of the variable's fellows that has this value, or else one that differs from it; or -1."""
        network, count = self._network, self._groups_of.length(variable)
        if count == 0:
            return -1
        group = self._groups_of.items[self._groups_of.start[variable] + self._dice.below(count)]
        first, count, found = self._groups.start[group], self._groups.length(group), -1
        for _ in range(min(count, _MOST_SCANNED)):
            other = self._groups.items[first + self._dice.below(count)]
            network.work += 1
            if network.cells[other] == value:
                return other
            found = other if network.cells[other] != network.cells[variable] else found
        return found

    def _reorder(self, variable: int, value: int) -> None:
        """Bring the value to the variable by reversing the stretch between, or by moving it there with a few more."""
        network, order = self._network, self._order_of[variable]
        if order < 0:
            return
        first = other = self._orders.items[self._orders.start[order]]
        last = first + self._orders.items[self._orders.start[order] + 1] - 1
        while other < last and network.cells[other] != value:
            other += 1
        network.work += other - first >> 2
        if self._dice.below(2):
            self._reverse(min(variable, other), max(variable, other))
            return
        more = self._dice.below(2) * self._dice.below(3)
        if variable < other:
            first, middle, last = variable, other, min(other + more, last)
        else:
            first, middle, last = max(other - more, first), other + 1, variable
        if first < middle <= last:
            self._reverse(first, middle - 1)
            self._reverse(middle, last)
            self._reverse(first, last)

    def _reverse(self, first: int, last: int) -> None:
        for step in range(last - first + 1 >> 1):
            self._swap(first + step, last - step)

    def _swap_in_grid(self, variable: int, value: int, is_block: bool) -> None:
        """Swap with another of one line, and then between the same two lines beside that, or where it evens out."""
        network, dice, grid = self._network, self._dice, self._grid_of[variable]
        if grid < 0:
            return
        rank = self._grids.length(grid) - 2
        across = dice.below(rank)
        self._locate(variable, grid, across)
        gap = 0
        for _ in range(min(self._length, _MOST_SCANNED)):
            gap = (dice.below(self._length) - self._place) * self._stride
            if network.cells[variable + gap] == value:
                break
        old, value = network.cells[variable], network.cells[variable + gap]
        if old == value:
            return
        self._locate(variable, grid, (across + 1 + dice.below(rank - 1)) % rank)
        start = variable - self._place * self._stride
        if is_block:
            size = 2 + dice.below(_LONGEST_BLOCK - 1 if dice.below(8) else self._length)
            first = self._place - dice.below(size)
            for place in range(max(first, 0), min(first + size, self._length)):
                self._swap(start + place * self._stride, start + place * self._stride + gap)
            return
        for _ in range(min(self._length, _MOST_SCANNED)):
            corner = start + dice.below(self._length) * self._stride
            network.work += 1
            if network.cells[corner] == value and network.cells[corner + gap] != value:
                self._swap(variable, variable + gap)
                self._swap(corner, corner + gap)
                return

    def _locate(self, variable: int, grid: int, dimension: int) -> None:
        first = self._grids.start[grid]
        self._stride = self._grids.items[first + 1]
        for each in range(dimension + 1):
            self._length = self._grids.items[first + 2 + each]
            self._stride //= self._length
        self._place = (variable - self._grids.items[first]) // self._stride % self._length

    def _chain(self, variable: int, value: int, allowance: float) -> bool:
        """An ejection chain: each further step is the best of a few that mend what the steps before have broken."""
        network = self._network
        for _ in range(_LONGEST_CHAIN):
            self._set(variable, value)
            network.settle()
            energy = self.energy()
            if energy <= allowance:
                return True
            node, mark = network.worsened(), network.trail_size
            if node < 0 or self._dice.below(8) == 0 or energy - network.penalty > allowance + energy / 2:
                break
            variable, least = -1, 0.0
            for _ in range(3):
                tried = self._mend(node)
                if tried >= 0 and (tried != variable or self._value != value):
                    network.assign(tried, self._value)
                    network.settle()
                    if variable < 0 or self.energy() < least:
                        variable, value, least = tried, self._value, self.energy()
                    network.undo(mark)
            if variable < 0 or (least > energy and self._dice.below(2)):
                break
        return False

    def _kempe_chain(self, variable: int, one: int, other: int, allowance: float) -> bool:
        """Exchange two values among variables, for as long as that breaks something."""
        network, value = self._network, other
        for _ in range(_LONGEST_CHAIN):
            self._set(variable, value)
            network.settle()
            node = network.worsened()
            if node < 0:
                break
            variable = self._mend(node)
            variable = self._mend(node) if variable < 0 else variable
            if variable < 0 or (network.cells[variable] != one and network.cells[variable] != other):
                break
            value = one + other - network.cells[variable]
            if not self._may_take(variable, value):
                break
        return self.energy() <= allowance

    def _reroute(self, allowance: float) -> bool:
        network = self._network
        self._rerouted = self._dice.below(len(self.tours))
        tour = self.tours[self._rerouted]
        # The prices of the arcs tell a bad move only while nothing else is to be gained.
        if not tour.propose(allowance if network.broken == 0 else 1e300):
            return False
        network.settle()
        if self.energy() > allowance:
            return False
        return tour.is_taken()
