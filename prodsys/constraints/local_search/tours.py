"""Moves that keep circuits circuits: 2-opt and or-opt within one, and exchanges of segments between two."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.local_search.arcs import FORBIDDEN, Arcs
from prodsys.constraints.local_search.cumuls import Cumuls
from prodsys.constraints.local_search.network import Network
from prodsys.containers import IntVector, JaggedArray, JaggedArrayBuilder, ints

_FORBIDDEN = FORBIDDEN
_LONGEST_SHORT_SEGMENT = 3


def jagged(rows: Sequence[Sequence[int]]) -> JaggedArray:
    builder = JaggedArrayBuilder()
    for row in rows:
        for item in row:
            builder.push(item)
        builder.end_row()
    return builder.finish()


class Tours:
    """Those of a fleet, over its `count` stops. The `cumuls` follow them.

    A stop that is left out is its own successor. Each tour has an anchor, which stays in it: its hub, if that is in.
    """

    def __init__(self, network: Network, arcs: Arcs, cumuls: list[Cumuls]) -> None:
        self._network, self._cumuls = network, cumuls
        self.count, self._width, self._is_partial = len(arcs.successors), arcs.count, arcs.fleet[0].is_partial
        self._successors, self._codes, self._prices = arcs.successors, arcs.codes, arcs.prices
        self._nodes = array("i", list(range(arcs.count)) * len(arcs.fleet))
        self._hubs = array("i", [tour * arcs.count + hub for tour, hub in enumerate(arcs.hubs)])
        self._anchors, self._sizes = array("i", self._hubs), ints(len(arcs.hubs))
        self._nearest = jagged(arcs.nearest())
        self._next, self._previous, self._place = ints(self.count), ints(self.count), ints(self.count)
        self._trial = ints(self.count)
        self._arcs = IntVector()  # of the move in hand, as pairs of stops
        self._coming, self._going = IntVector(), IntVector()
        self._is_symmetric = self._has_symmetry()
        # For each arc, the variables and values that leave it, and then those that take it.
        firsts, variables, values = array("i", [0]), array("i"), array("q")
        for arc in range(len(arcs.prices) if arcs.switches else 0):
            on, off = arcs.switches.get(arc, ({}, {}))
            for settings in (off, on):
                variables.extend(settings)
                values.extend(settings.values())
                firsts.append(len(variables))
        self._first_setting, self._set_variables, self._set_values = firsts, variables, values
        self._has_switches = bool(arcs.switches)

    def load(self) -> None:
        """Read the tours from the network."""
        self._arcs.size, width, visits = 0, self._width, [0] * self._width
        for base in range(0, self.count, width):
            stops = {self._codes[stop]: stop for stop in range(base, base + width) if self._successors[stop] >= 0}
            for stop in range(base, base + width):
                head = stops[self._network.cells[self._successors[stop]]] if self._successors[stop] >= 0 else stop
                self._link(stop, head)
                visits[stop - base] += head != stop
        depot = visits.index(max(visits))
        for tour in range(len(self._hubs)):
            if (
                visits[depot] > max(visits[self._nodes[self._hubs[tour]]], 1)
                and self._successors[tour * width + depot] >= 0
            ):
                self._hubs[tour] = tour * width + depot
        self.commit()
        self._accumulate()
        self._network.settle()
        self._network.commit()

    def propose(self, allowance: float) -> bool:
        """Make a move, unless its arcs would cost more than the allowance."""
        dice, node = self._network.dice, self._network.dice.below(self._width)
        stop, other = node, self._near(node)
        self._arcs.size = 0
        self._network.work += 6
        if self._is_partial:
            stop, other = self._holder(node), self._holder(other)
        if self._is_partial and dice.below(16) == 0:
            self._open_or_drop(stop, node)
        elif not self._is_in(other):
            if self._is_in(stop):
                self._exchange(stop, other)
                allowance = _FORBIDDEN  # what a visit is worth may not be in the prices
        elif stop - node != other - self._nodes[other]:
            if self._is_in(stop):
                self._exchange(stop, other)
        elif other == stop or other == self._next[stop] or not self._is_in(stop):
            return False
        elif self._cumuls and dice.below(4) == 0:
            self._swap_segments(stop, other)
        elif dice.below(2):
            self._move_segment(stop, other)
        elif dice.below(2):
            self._reverse(stop, other, allowance)
        else:
            self._reverse(self._previous[stop], self._previous[other], allowance)
        change = 0.0
        for pair in range(self._arcs.size >> 1):
            start, end = self._arcs.data[2 * pair], self._arcs.data[2 * pair + 1]
            change += self._price(start, end) - self._price(start, self._next[start])
        if self._arcs.size == 0 or change > min(allowance, _FORBIDDEN / 2):
            return False
        self._assign()
        self._accumulate()
        return True

    def is_taken(self) -> bool:
        """Whether the decisions that the move has set give just its arcs, once the network has settled."""
        if self._has_switches:
            self._try()
            for stop in range(self.count):
                if self._successors[stop] >= 0:
                    if self._network.cells[self._successors[stop]] != self._codes[self._trial[stop]]:
                        return False
        return True

    def commit(self) -> None:
        for pair in range(self._arcs.size >> 1):
            start, end = self._arcs.data[2 * pair], self._arcs.data[2 * pair + 1]
            self._next[start], self._previous[end] = end, start
        for tour in range(len(self._hubs)):
            anchor = self._hubs[tour]
            for stop in range(tour * self._width, (tour + 1) * self._width):
                if self._next[anchor] != anchor:
                    break
                anchor = stop if self._next[stop] != stop else anchor
            self._anchors[tour], self._place[anchor] = anchor, 0
            stop, size = self._next[anchor], 1
            while stop != anchor:
                self._place[stop], stop, size = size, self._next[stop], size + 1
            self._sizes[tour] = size
        self._network.work += self._width >> 2

    def _assign(self) -> None:
        arcs = self._arcs.data
        for pair in range(self._arcs.size >> 1 if self._has_switches else 0):
            self._switch(arcs[2 * pair], self._next[arcs[2 * pair]], 0)
        for pair in range(self._arcs.size >> 1):
            start, end = arcs[2 * pair], arcs[2 * pair + 1]
            if self._network.definers[self._successors[start]] < 0:
                self._network.assign(self._successors[start], self._codes[end])
            if self._has_switches:
                self._switch(start, end, 1)

    def _switch(self, start: int, end: int, is_on: int) -> None:
        row = 2 * (start * self._width + self._nodes[end]) + is_on
        for setting in range(self._first_setting[row], self._first_setting[row + 1]):
            self._network.assign(self._set_variables[setting], self._set_values[setting])

    def _try(self) -> None:
        """`_trial` gets the successors as the move in hand leaves them."""
        for stop in range(self.count):
            self._trial[stop] = self._next[stop]
        for pair in range(self._arcs.size >> 1):
            self._trial[self._arcs.data[2 * pair]] = self._arcs.data[2 * pair + 1]
        self._network.work += self.count >> 3

    def _accumulate(self) -> None:
        if self._cumuls:
            self._try()
            for cumuls in self._cumuls:
                cumuls.follow(self._trial)

    def _near(self, node: int) -> int:
        dice, count = self._network.dice, self._nearest.length(node)
        if count == 0 or dice.below(16) == 0:
            return dice.below(self._width)
        return self._nearest.items[self._nearest.start[node] + dice.below(count)]

    def _is_in(self, stop: int) -> bool:
        return self._next[stop] != stop

    def _holder(self, node: int) -> int:
        """Its stop in a tour that visits it; or if none does, in any."""
        stop = self._network.dice.below(len(self._hubs)) * self._width + node
        for _ in range(len(self._hubs)):
            if self._is_in(stop):
                break
            stop += self._width - (self.count if stop + self._width >= self.count else 0)
        return stop

    def _price(self, start: int, end: int) -> float:
        return self._prices[start * self._width + self._nodes[end]]

    def _steps(self, start: int, end: int) -> int:
        steps = self._place[end] - self._place[start]
        return steps if steps >= 0 else steps + self._sizes[start // self._width]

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
        if self._is_symmetric and 2 * self._steps(one, other) > self._sizes[one // self._width]:
            one, other, after_one, after_other = other, one, after_other, after_one
        self._link(one, other)
        self._link(after_one, after_other)
        self._turn(after_one, other)

    def _move_segment(self, stop: int, other: int) -> None:
        """Or-opt: a segment with `other` at one end comes next. It is short, or ends near the old successor."""
        dice, after = self._network.dice, self._next[stop]
        first = last = other
        style = dice.below(3)
        if style == 0:
            last = after - self._nodes[after] + self._near(self._nodes[after])
        for _ in range(dice.below(_LONGEST_SHORT_SEGMENT) if style else 0):
            if style == 1:
                last = self._next[last]
            else:
                first = self._previous[first]
        if not (self._is_in(last) and 1 < self._steps(stop, first) <= self._steps(stop, last)):
            return
        self._link(self._previous[first], self._next[last])
        self._link(stop, other)
        if first == other:
            self._link(last, after)
        else:
            self._link(first, after)
            self._turn(first, last)

    def _swap_segments(self, stop: int, other: int) -> None:
        """A short one from `other` on comes next, for what was there. Between two full vans, nothing else fits."""
        dice, before = self._network.dice, self._previous[other]
        beyond = self._cut(self._coming, other, 1 + dice.below(_LONGEST_SHORT_SEGMENT), stop, True)
        after = self._cut(self._going, self._next[stop], 1 + dice.below(_LONGEST_SHORT_SEGMENT), before, True)
        self._splice(before, beyond, self._going, True)
        self._splice(stop, after, self._coming, True)

    def _open_or_drop(self, stop: int, node: int) -> None:
        """Give a node to another tour, which may be empty, or leave out the next one."""
        anchor = self._anchors[self._network.dice.below(len(self._anchors))]
        if not self._is_in(stop) or anchor - self._nodes[anchor] != stop - node:
            self._exchange(anchor, stop)
        else:
            self._coming.size = 0
            self._splice(stop, self._cut(self._going, self._next[stop], 1, stop, True), self._coming, True)
            self._leave_out(self._going, stop - node)

    def _exchange(self, stop: int, other: int) -> None:
        """CROSS (Taillard and others, 1997): a segment from `other` on comes beside the stop, and what was there takes
        its place. Each is short or runs to its tour's anchor, in either direction. `other` may be in no tour.
        """
        dice, base, other_base = self._network.dice, stop - self._nodes[stop], other - self._nodes[other]
        is_forward, is_other_forward, is_held = dice.below(2) == 0, dice.below(2) == 0, self._is_in(other)
        length = self._width if is_held and dice.below(4) == 0 else 0
        coming = length or 1 + dice.below(2) * dice.below(_LONGEST_SHORT_SEGMENT) * is_held
        going = length or dice.below(2) * (1 + dice.below(2) * dice.below(_LONGEST_SHORT_SEGMENT))
        beyond = self._cut(self._coming, other, coming, self._anchors[other // self._width], is_other_forward)
        anchor = self._anchors[stop // self._width]
        after = self._cut(self._going, self._step(stop, is_forward), going, anchor, is_forward)
        self._network.work += 4 + self._coming.size + self._going.size
        if self._coming.size == 0 or not self._may_join(self._coming, base, stop):
            return
        if is_held:
            before = self._step(other, not is_other_forward)
            if not self._may_join(self._going, other_base, before):
                return
            self._splice(before, beyond, self._going, is_other_forward)
            self._leave_out(self._coming, other_base)
        self._splice(stop, after, self._coming, is_forward)
        self._leave_out(self._going, base)

    def _step(self, stop: int, is_forward: bool) -> int:
        return self._next[stop] if is_forward else self._previous[stop]

    def _cut(self, segment: IntVector, stop: int, length: int, end: int, is_forward: bool) -> int:
        """The segment gets the nodes of so many stops, short of the `end`. Gives the stop after them."""
        segment.size = 0
        while segment.size < length and stop != end:
            segment.push(self._nodes[stop])
            stop = self._step(stop, is_forward)
        return stop

    def _may_join(self, segment: IntVector, base: int, beside: int) -> bool:
        for place in range(segment.size):
            stop = base + segment.data[place]
            if self._successors[stop] < 0 or self._is_in(stop) or stop == beside:
                return False
        return True

    def _splice(self, stop: int, after: int, segment: IntVector, is_forward: bool) -> None:
        for place in range(segment.size + 1):
            following = stop - self._nodes[stop] + segment.data[place] if place < segment.size else after
            self._link(stop if is_forward else following, following if is_forward else stop)
            stop = following

    def _leave_out(self, segment: IntVector, base: int) -> None:
        for place in range(segment.size):
            self._link(base + segment.data[place], base + segment.data[place])

    def _has_symmetry(self) -> bool:
        for start in range(self.count):
            for end in range(start - self._nodes[start], start):
                if self._price(start, end) != self._price(end, start):
                    return False
        return True
