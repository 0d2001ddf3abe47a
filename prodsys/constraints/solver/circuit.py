"""The propagators of `Circuit`, beside that of AllDifferent: subtour elimination, and strong connectivity."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.constraints.solver.domains import CHANGED, FIXED, Domains, longs
from prodsys.constraints.solver.propagator import Propagator
from prodsys.containers import BatchedMeter, ints

_OPEN, _NO_NODE = -1, -2


class TourPropagator(Propagator):
    """The first variables are the nodes' successors, and each has for node k the value `nodes[k]`."""

    def __init__(self, domains: Domains, variables: Sequence[int], nodes: Sequence[int], wakes_on: int) -> None:
        super().__init__(domains, variables, wakes_on)
        self.nodes, self.count = longs(nodes), len(nodes)
        self.by_value = array("i", sorted(range(len(nodes)), key=nodes.__getitem__))
        self.following, self.preceding = ints(len(nodes)), ints(len(nodes))

    def has_arc(self, tail: int, head: int) -> bool:
        return self.domains.contains(self.variables[tail], self.nodes[head])

    def read_paths(self) -> bool:
        """Notes the arcs that are fixed, and -1 where there is none. False if two meet, or one leads to no node."""
        for node in range(self.count):
            self.preceding[node] = _OPEN
        for node in range(self.count):
            head = self.following[node] = self._successor(node)
            if head == _NO_NODE or (head >= 0 and self.preceding[head] >= 0):
                return False
            if head >= 0:
                self.preceding[head] = node
        return True

    def _successor(self, node: int) -> int:
        if self.domains.size[self.variables[node]] > 1:
            return _OPEN
        value = self.domains.low[self.variables[node]]
        guess = value - self.nodes[self.by_value[0]]  # right if the values have no gaps
        if 0 <= guess < self.count and self.nodes[self.by_value[guess]] == value:
            return self.by_value[guess]
        low, high = 0, self.count - 1
        while low < high:
            middle = (low + high) >> 1
            if self.nodes[self.by_value[middle]] < value:
                low = middle + 1
            else:
                high = middle
        return self.by_value[low] if self.nodes[self.by_value[low]] == value else _NO_NODE


class Subtours(TourPropagator):
    """A path of fixed arcs may not close while a node that is needed lies off it (Caseau and Laburthe, 1997)."""

    def __init__(self, domains: Domains, successors: Sequence[int], nodes: Sequence[int], is_partial: bool) -> None:
        super().__init__(domains, successors, nodes, FIXED)
        self._is_partial = is_partial
        self._is_seen = ints(len(nodes))
        self._is_fresh = True

    def propagate(self) -> bool:
        if self._is_fresh:
            self._is_fresh = False
            if not self._keep_to_nodes():
                return False
        if not self.read_paths():
            return False
        needed = 0
        for node in range(self.count):
            self._is_seen[node] = False
            needed += self._is_needed(node)
        for first in range(self.count):
            if self.preceding[first] < 0 and (self.following[first] >= 0 or not self._is_partial):
                last, on_path = first, self._is_needed(first)
                while self.following[last] >= 0:
                    self._is_seen[last] = True
                    last = self.following[last]
                    on_path += self._is_needed(last)
                if on_path < needed and not self.domains.remove(self.variables[last], self.nodes[first]):
                    return False
        for first in range(self.count):
            if self.following[first] >= 0 and not self._is_seen[first] and self._is_needed(first):
                return self._end_with_cycle(first)
        return True

    def _is_needed(self, node: int) -> int:
        return not self._is_partial or not self.has_arc(node, node)

    def _end_with_cycle(self, node: int) -> bool:
        """It is the tour, so all other nodes are left out."""
        for other in range(self.count):
            self._is_seen[other] = False
        while not self._is_seen[node]:
            self._is_seen[node] = True
            node = self.following[node]
        for other in range(self.count):
            if not self._is_seen[other]:
                if not (self._is_partial and self.domains.fix(self.variables[other], self.nodes[other])):
                    return False
        return True

    def _keep_to_nodes(self) -> bool:
        domains = self.domains
        least, greatest = self.nodes[self.by_value[0]], self.nodes[self.by_value[self.count - 1]]
        for node in range(self.count):
            variable, place = self.variables[node], 0
            if not (domains.at_least(variable, least) and domains.at_most(variable, greatest)):
                return False
            if domains.has_bits[variable] and greatest - least >= self.count:
                for value in range(domains.low[variable], domains.high[variable] + 1):
                    while self.nodes[self.by_value[place]] < value:
                        place += 1
                    if self.nodes[self.by_value[place]] != value and not domains.remove(variable, value):
                        return False
        return True


class Connectivity(TourPropagator):
    """The arcs that are left must lead from each node of the tour to every other, and one must enter each node.

    It takes O(n²), and is tried ever less often while it finds nothing.
    """

    def __init__(
        self, domains: Domains, successors: Sequence[int], nodes: Sequence[int], is_partial: bool, meter: BatchedMeter
    ) -> None:
        super().__init__(domains, successors, nodes, CHANGED)
        self.is_slow = True
        self._is_partial, self._meter = is_partial, meter
        size = len(nodes)
        self._index, self._lowest, self._stack, self._tried = ints(size), ints(size), ints(size), ints(size)
        self._reached = self._root = self._rest = 0

    def propagate(self) -> bool:
        before = self._arcs()
        is_consistent = (
            self.read_paths()
            and self._enter_each()
            and (self._leave_out_unreachable() if self._is_partial else self._search())
        )
        self._meter.spend(before)
        if is_consistent and self._arcs() == before:
            self._rest = self.resting = min(2 * self._rest + 1, self.count * (4 + self.count // 8))
        else:
            self._rest //= 4
        return is_consistent

    def _arcs(self) -> int:
        arcs = 0
        for node in range(self.count):
            arcs += min(self.domains.size[self.variables[node]], self.count)
        return arcs

    def _enter_each(self) -> bool:
        for head in range(self.count):
            if self.preceding[head] < 0:
                tail, only, ways = 0, -1, 0
                while tail < self.count and ways < 2:
                    if self.has_arc(tail, head):
                        only, ways = tail, ways + 1
                    tail += 1
                if ways == 0 or (ways == 1 and not self.domains.fix(self.variables[only], self.nodes[head])):
                    return False
        return True

    def _leave_out_unreachable(self) -> bool:
        root = 0
        while root < self.count and self.has_arc(root, root):
            root += 1
        return root == self.count or (self._keep_reachable(root, True) and self._keep_reachable(root, False))

    def _keep_reachable(self, root: int, is_forwards: bool) -> bool:
        for node in range(self.count):
            self._index[node] = node == root
        self._stack[0], depth = root, 1
        while depth > 0:
            depth -= 1
            node = self._stack[depth]
            for other in range(self.count):
                if not self._index[other] and (self.has_arc(node, other) if is_forwards else self.has_arc(other, node)):
                    self._index[other], self._stack[depth] = True, other
                    depth += 1
        for node in range(self.count):
            if not self._index[node] and not self.domains.fix(self.variables[node], self.nodes[node]):
                return False
        return True

    def _search(self) -> bool:
        """Depth first from a root (Schulte and Tack, 2009). No arc leads from one of its subtrees to a later one.

        So a tour goes from the root to the last subtree, and from each to the one before it.
        """
        self._root = (self._root + 1) % self.count
        for step in range(self.count):
            if self.following[(self._root + step) % self.count] < 0:
                self._root = (self._root + step) % self.count
                break
        root, previous, first = self._root, 0, 0
        for node in range(self.count):
            self._index[node] = -1
        self._index[root], self._reached = 0, 1
        for child in range(self.count):
            if self._index[child] < 0 and self.has_arc(root, child):
                previous, first = first, self._reached
                if not self._search_subtree(child, previous):
                    return False
        if self._reached < self.count:
            return False
        for child in range(self.count):
            if self._index[child] < first and not self.domains.remove(self.variables[root], self.nodes[child]):
                return False
        return True

    def _search_subtree(self, top: int, previous: int) -> bool:
        """`previous` is the first index of the subtree before it, or that of the root."""
        first, depth, ways_back, back_tail, back_head = self._reached, 0, 0, -1, -1
        self._visit(top, 0)
        while depth >= 0:
            node = self._stack[depth]
            head = self._tried[node]
            while head < self.count and not self.has_arc(node, head):
                head += 1
            self._tried[node] = self.count if self.following[node] >= 0 else head + 1
            if head >= self.count:
                if self._lowest[node] == self._index[node]:  # nothing leads out from below it
                    return False
                depth -= 1
                if depth >= 0:
                    self._lowest[self._stack[depth]] = min(self._lowest[self._stack[depth]], self._lowest[node])
            elif self._index[head] < 0:
                depth += 1
                self._visit(head, depth)
            elif self._index[head] < previous:
                if not self.domains.remove(self.variables[node], self.nodes[head]):
                    return False
            else:
                self._lowest[node] = min(self._lowest[node], self._index[head])
                if self._index[head] < first:
                    ways_back, back_tail, back_head = ways_back + 1, node, head
        return ways_back > 1 or self.domains.fix(self.variables[back_tail], self.nodes[back_head])

    def _visit(self, node: int, depth: int) -> None:
        self._index[node] = self._lowest[node] = self._reached
        self._reached += 1
        self._stack[depth], self._tried[node] = node, max(self.following[node], 0)
