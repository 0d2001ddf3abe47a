"""Moves that keep a circuit a circuit: 2-opt and or-opt."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.local_search.cumuls import Cumuls
from prodsys.constraints.local_search.network import Network
from prodsys.containers import IntVector, JaggedArrayBuilder, ints

FORBIDDEN = _FORBIDDEN = 1e30
_LONGEST_SHORT_SEGMENT = 3


class Tour:
    """Node k has the variable `successors[k]`, and is the value `codes[k]`.

    `prices` has the arcs row by row, with `FORBIDDEN` for those outside the domains. The `cumuls` follow it.
    """

    def __init__(
        self,
        network: Network,
        successors: Sequence[int],
        codes: Sequence[int],
        prices: array[float],
        nearest: Sequence[Sequence[int]],
        cumuls: list[Cumuls],
    ) -> None:
        self._network, self._cumuls = network, cumuls
        self.count = len(successors)
        self._successors, self._codes, self._prices = array("i", successors), array("q", codes), prices
        self._node_of = {code: node for node, code in enumerate(codes)}
        builder = JaggedArrayBuilder()
        for row in nearest:
            for node in row:
                builder.push(node)
            builder.end_row()
        self._nearest = builder.finish()
        self._next, self._previous, self._place = ints(self.count), ints(self.count), ints(self.count)
        self._trial = ints(self.count)
        self._arcs = IntVector()  # of the move in hand, as pairs of nodes
        self._is_symmetric = self._has_symmetry()

    def load(self) -> None:
        """Read the tour from the network."""
        self._arcs.size = 0
        for node in range(self.count):
            self._link(node, self._node_of[self._network.cells[self._successors[node]]])
        self.commit()
        self._accumulate()
        self._network.settle()
        self._network.commit()

    def propose(self, node: int, allowance: float) -> bool:
        """Make a move that gives a node a new successor, unless its arcs would cost more than the allowance."""
        dice, other = self._network.dice, self._near(node)
        self._arcs.size = 0
        self._network.work += 6
        if other == node or other == self._next[node]:
            return False
        if dice.below(2):
            self._move_segment(node, other)
        elif dice.below(2):
            self._reverse(node, other, allowance)
        else:
            self._reverse(self._previous[node], self._previous[other], allowance)
        change = 0.0
        for pair in range(self._arcs.size >> 1):
            start, end = self._arcs.data[2 * pair], self._arcs.data[2 * pair + 1]
            change += self._price(start, end) - self._price(start, self._next[start])
        if self._arcs.size == 0 or change > min(allowance, _FORBIDDEN / 2):
            return False
        for pair in range(self._arcs.size >> 1):
            self._network.assign(
                self._successors[self._arcs.data[2 * pair]], self._codes[self._arcs.data[2 * pair + 1]]
            )
        self._accumulate()
        return True

    def commit(self) -> None:
        for pair in range(self._arcs.size >> 1):
            start, end = self._arcs.data[2 * pair], self._arcs.data[2 * pair + 1]
            self._next[start], self._previous[end] = end, start
        node = 0
        for place in range(self.count):
            self._place[node], node = place, self._next[node]
        self._network.work += self.count >> 2

    def _accumulate(self) -> None:
        """Along the tour as the move in hand leaves it."""
        if self._cumuls:
            for node in range(self.count):
                self._trial[node] = self._next[node]
            for pair in range(self._arcs.size >> 1):
                self._trial[self._arcs.data[2 * pair]] = self._arcs.data[2 * pair + 1]
            for cumuls in self._cumuls:
                cumuls.follow(self._trial)

    def _near(self, node: int) -> int:
        dice, count = self._network.dice, self._nearest.length(node)
        if count == 0 or dice.below(16) == 0:
            return dice.below(self.count)
        return self._nearest.items[self._nearest.start[node] + dice.below(count)]

    def _price(self, start: int, end: int) -> float:
        return self._prices[start * self.count + end]

    def _steps(self, start: int, end: int) -> int:
        steps = self._place[end] - self._place[start]
        return steps if steps >= 0 else steps + self.count

    def _link(self, start: int, end: int) -> None:
        self._arcs.push(start)
        self._arcs.push(end)

    def _turn(self, first: int, last: int) -> None:
        """The arcs of the path between them, the other way round."""
        while first != last:
            self._link(self._next[first], first)
            self._network.work += 1
            first = self._next[first]

    def _reverse(self, one: int, other: int, allowance: float) -> None:
        """2-opt: join the two, and their successors."""
        after_one, after_other = self._next[one], self._next[other]
        change = self._price(one, other) + self._price(after_one, after_other)
        if after_one == other or change - self._price(one, after_one) - self._price(other, after_other) > allowance:
            return
        if self._is_symmetric and 2 * self._steps(one, other) > self.count:
            one, other, after_one, after_other = other, one, after_other, after_one
        self._link(one, other)
        self._link(after_one, after_other)
        self._turn(after_one, other)

    def _move_segment(self, node: int, other: int) -> None:
        """Or-opt: a segment with `other` at one end comes next. It is short, or ends near the old successor."""
        dice, after = self._network.dice, self._next[node]
        first = last = other
        style = dice.below(3)
        if style == 0:
            last = self._near(after)
        for _ in range(dice.below(_LONGEST_SHORT_SEGMENT) if style else 0):
            if style == 1:
                last = self._next[last]
            else:
                first = self._previous[first]
        if not 1 < self._steps(node, first) <= self._steps(node, last):
            return
        self._link(self._previous[first], self._next[last])
        self._link(node, other)
        if first == other:
            self._link(last, after)
        else:
            self._link(first, after)
            self._turn(first, last)

    def _has_symmetry(self) -> bool:
        for start in range(self.count):
            for end in range(start):
                if self._price(start, end) != self._price(end, start):
                    return False
        return True
