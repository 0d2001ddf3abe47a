"""A complete assignment whose defined variables and violations follow each change incrementally, and can go back.

This is constraint-based local search (Van Hentenryck and Michel, 2005). A node is a definition or a requirement. Sums,
which are nearly all of them, live in flat arrays, and each other node is an `Invariant`.
"""

from __future__ import annotations

from array import array
from collections.abc import Sequence
from typing import NamedTuple

from prodsys.containers import IntVector, JaggedArrayBuilder, grow, ints

KINDS = ("value", "<=", "==", "!=")
VALUE, AT_MOST, EQUAL, UNEQUAL, OTHER = range(5)
_VALUE, _AT_MOST, _EQUAL, _OTHER = VALUE, AT_MOST, EQUAL, OTHER
_NONE = -(1 << 62)
_SPARSEST = 8  # values in the span of a variable, for each of its literals


class Node(NamedTuple):
    """`target` is -1 for a requirement. Of a node that is no sum, the weights are the inputs' places."""

    kind: int
    inputs: Sequence[int]
    weights: Sequence[int]
    constant: int
    target: int


class Dice:
    """Lehmer's generator, which gives the same numbers compiled or not."""

    def __init__(self, seed: int) -> None:
        self._state = (seed * 1_000_003 + 12_345_701) % 0x7FFFFFFE + 1

    def below(self, count: int) -> int:
        self._state = self._state * 48271 % 0x7FFFFFFF
        return self._state * count >> 31 if count >> 31 == 0 else self._state * (count >> 31)


class Invariant:
    """Keeps the value of a definition, or the violation of a requirement. Its memory is in the network's cells."""

    def __init__(self, network: Network, inputs: Sequence[int]) -> None:
        self.network = network
        self.inputs = array("i", inputs)

    def begin(self) -> None:
        """Take in the inputs' first values."""

    def changed(self, place: int, old: int, new: int) -> None:
        """Hear that an input has changed. Others may not be up to date yet."""

    def value(self) -> int:
        return 0

    def blame(self, change: int) -> int:
        """An input that could bring a change of the value. How it should change is left in the network's `wish`."""
        self.network.wish = 0
        return self.inputs[self.network.dice.below(len(self.inputs))]


class Network:
    """`cells` has each variable's value, each node's total, each node's violation, and then the invariants' memory.

    `penalty` is what the changes since the last `commit` have added to the weighted sum of the violations.
    """

    def __init__(self, domains: Sequence[Sequence[int]], nodes: Sequence[Node], dice: Dice) -> None:
        """Each node comes after those that define its inputs."""
        self.dice = dice
        self.variable_count, self.node_count = len(domains), len(nodes)
        self.totals, self.violations = len(domains), len(domains) + len(nodes)
        self._memory = self._cell_count = self.violations + len(nodes)
        self.low = array("q", [domain[0] for domain in domains])
        self.high = array("q", [domain[len(domain) - 1] for domain in domains])
        self.kinds = array("i", [node.kind for node in nodes])
        self.targets = array("i", [node.target for node in nodes])
        self.constants = array("q", [node.constant for node in nodes])
        self.coefficients = array("q", [weight for node in nodes for weight in node.weights])
        self.invariants: list[Invariant] = [Invariant(self, ())] * len(nodes)
        self.weights = array("d", [1.0]) * len(nodes)
        self.definers = ints(len(domains), -1)
        self._levels = ints(len(nodes))
        self._link(nodes)
        self._index_literals(nodes)
        self._watch()
        self._first_queued = ints(len(nodes) + 1, -1)  # for each level
        self._next_queued = ints(len(nodes), -2)
        self._queued = self._lowest = 0
        self.violated = IntVector()
        self._violated_at = ints(len(nodes), -1)
        self._trail_storage = array("q", [0]) * 256
        self.trail = self._trail_storage
        self.trail_size = self.broken = self.work = self.wish = 0
        self.penalty = 0.0

    def reserve(self, count: int) -> int:
        """The first of so many cells for an invariant."""
        self._cell_count += count
        return self._cell_count - count

    def pin(self, variable: int) -> None:
        """Let it seem able neither to rise nor to fall, so that no violation is put down to it."""
        self.low[variable], self.high[variable] = self.high[variable], self.low[variable]

    def load(self, values: Sequence[int]) -> None:
        """Start from these values of the variables that nothing defines."""
        self.cells = array("q", values) + array("q", [0]) * (self._cell_count - self.variable_count)
        self.violated.size = self.broken = 0
        for node in range(self.node_count):
            self._violated_at[node] = -1
            if self.kinds[node] == _OTHER:
                invariant = self.invariants[node]
                invariant.begin()
            else:
                self.cells[self.totals + node] = self.total(node)
            if self.targets[node] >= 0:
                self.cells[self.targets[node]] = self._value(node)
            else:
                self._violate(node, self._value(node))
            self.commit()
        self.work += 4 * len(self.coefficients)

    def total(self, node: int) -> int:
        total = self.constants[node]
        for entry in range(self.inputs.start[node], self.inputs.start[node + 1]):
            total += self.coefficients[entry] * self.cells[self.inputs.items[entry]]
        return total

    def store(self, cell: int, value: int) -> None:
        if self.trail_size == len(self.trail):
            self.trail = array("q")
            grow(self._trail_storage)
            self.trail = self._trail_storage
        self.trail[self.trail_size], self.trail[self.trail_size + 1] = cell, self.cells[cell]
        self.trail_size += 2
        self.cells[cell] = value

    def assign(self, variable: int, value: int) -> None:
        """What rests on the variable is up to date only after `settle`."""
        old = self.cells[variable]
        if value == old:
            return
        self.store(variable, value)
        first, end = self._watches.start[variable], self._watches.start[variable + 1]
        self.work += 2 + end - first
        for watch in range(first, end):
            node, weight = self._watch_nodes[watch], self._watch_weights[watch]
            if self.kinds[node] == _OTHER:
                invariant = self.invariants[node]
                invariant.changed(weight, old, value)
                self._enqueue(node)
                continue
            self.store(self.totals + node, self.cells[self.totals + node] + weight * (value - old))
            if self.targets[node] < 0:
                self._violate(node, self._value_of_sum(node))
            elif self._value_of_sum(node) != self.cells[self.targets[node]]:
                self._enqueue(node)
        base = self._literal_base[variable]
        if base != _NONE:
            if self._literals[base + old] >= 0:
                self.assign(self._literals[base + old], 0)
            if self._literals[base + value] >= 0:
                self.assign(self._literals[base + value], 1)

    def settle(self) -> None:
        """Level by level, so that each node is evaluated once, and on values that belong together."""
        while self._queued > 0:
            node = self._first_queued[self._lowest]
            if node < 0:
                self._lowest += 1
                continue
            self._first_queued[self._lowest], self._next_queued[node] = self._next_queued[node], -2
            self._queued -= 1
            if self.targets[node] >= 0:
                self.assign(self.targets[node], self._value(node))
            else:
                self._violate(node, self._value(node))

    def undo(self, mark: int) -> None:
        """Back to when the trail had this size."""
        while self.trail_size > mark:
            self.trail_size -= 2
            cell, old = self.trail[self.trail_size], self.trail[self.trail_size + 1]
            if self.violations <= cell < self._memory:
                self._account(cell - self.violations, old)
            self.cells[cell] = old
        if mark == 0:
            self.penalty = 0.0

    def commit(self) -> None:
        violated = self.violated
        for step in range(self.trail_size >> 1):
            node = self.trail[2 * step] - self.violations
            if 0 <= node < self.node_count:
                place = self._violated_at[node]
                if place < 0 and self.cells[self.violations + node] > 0:
                    self._violated_at[node] = violated.size
                    violated.push(node)
                elif place >= 0 and self.cells[self.violations + node] == 0:
                    violated.size -= 1
                    violated.data[place] = violated.data[violated.size]
                    self._violated_at[violated.data[place]] = place
                    self._violated_at[node] = -1
        self.trail_size, self.penalty = 0, 0.0

    def worsened(self) -> int:
        """Any requirement that the changes since the last `commit` have left further from holding, or -1."""
        chosen, count = -1, 0
        for step in range(self.trail_size >> 1):
            cell = self.trail[2 * step]
            if self.violations <= cell < self._memory and self.cells[cell] > self.trail[2 * step + 1]:
                count += 1
                if self.dice.below(count) == 0:
                    chosen = cell - self.violations
        self.work += self.trail_size >> 3
        return chosen

    def _value(self, node: int) -> int:
        if self.kinds[node] != _OTHER:
            return self._value_of_sum(node)
        invariant = self.invariants[node]
        return invariant.value()

    def _value_of_sum(self, node: int) -> int:
        kind, total = self.kinds[node], self.cells[self.totals + node]
        if kind == _VALUE:
            return total
        if kind == _AT_MOST:
            return max(total, 0) if self.targets[node] < 0 else total <= 0
        if kind == _EQUAL:
            return max(total, -total) if self.targets[node] < 0 else total == 0
        return (total == 0) == (self.targets[node] < 0)

    def _violate(self, node: int, violation: int) -> None:
        if violation != self.cells[self.violations + node]:
            self._account(node, violation)
            self.store(self.violations + node, violation)

    def _account(self, node: int, violation: int) -> None:
        old = self.cells[self.violations + node]
        self.penalty += self.weights[node] * (violation - old)
        self.broken += (violation > 0) - (old > 0)

    def _enqueue(self, node: int) -> None:
        if self._next_queued[node] == -2:
            level = self._levels[node]
            self._lowest = min(self._lowest, level) if self._queued else level
            self._next_queued[node], self._first_queued[level] = self._first_queued[level], node
            self._queued += 1

    def _link(self, nodes: Sequence[Node]) -> None:
        inputs = JaggedArrayBuilder()
        for node in range(self.node_count):
            for variable in nodes[node].inputs:
                inputs.push(variable)
                if self.definers[variable] >= 0:
                    self._levels[node] = max(self._levels[node], self._levels[self.definers[variable]] + 1)
            inputs.end_row()
            if self.targets[node] >= 0:
                self.definers[self.targets[node]] = node
        self.inputs = inputs.finish()

    def _index_literals(self, nodes: Sequence[Node]) -> None:
        """Of the literals `x == 1`, `x == 2` and so on, a change of x touches two. Those keep no totals."""
        found: dict[int, dict[int, int]] = {}
        for kind, inputs, weights, constant, target in nodes:
            if kind == EQUAL and target >= 0 and tuple(weights) == (1,):
                if self.low[inputs[0]] <= -constant <= self.high[inputs[0]]:
                    found.setdefault(inputs[0], {})[-constant] = target
        self._literal_base = array("q", [_NONE]) * self.variable_count
        self._is_indexed = ints(self.node_count)
        literals = array("i")
        for variable, own in found.items():
            if self.high[variable] - self.low[variable] < _SPARSEST * len(own):
                self._literal_base[variable] = len(literals) - self.low[variable]
                literals.extend([own.get(value, -1) for value in range(self.low[variable], self.high[variable] + 1)])
                for literal in own.values():
                    self._is_indexed[self.definers[literal]] = True
        self._literals = literals

    def _watch(self) -> None:
        watched, owners = JaggedArrayBuilder(), ints(len(self.coefficients))
        for node in range(self.node_count):
            for entry in range(self.inputs.start[node], self.inputs.start[node + 1]):
                owners[entry] = node
                if not self._is_indexed[node]:
                    watched.push(self.inputs.items[entry])
                watched.end_row()
        self._watches = watched.finish().inverted(self.variable_count)
        count = self._watches.start[self.variable_count]
        self._watch_nodes = array("i", [owners[self._watches.items[watch]] for watch in range(count)])
        self._watch_weights = array("q", [self.coefficients[self._watches.items[watch]] for watch in range(count)])
