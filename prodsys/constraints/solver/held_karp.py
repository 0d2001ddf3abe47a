"""A bound on the cost of a tour (Held and Karp, 1971), and the arcs that it rules out (Benchimol and others, 2012).

A tour is a 1-tree: a spanning tree of all nodes but one, and two edges at that one. Penalties on leaving and entering
each node change every tour's cost alike, and subgradient steps set them so that the cheapest 1-tree costs most.
"""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.constraints.solver.circuit import TourPropagator
from prodsys.constraints.solver.domains import CHANGED, Domains, longs
from prodsys.containers import BatchedMeter, ints

MOST_COST = 1 << 40  # of a tour, so that with penalties and in finer units it stays far below these:
_FORCED = 1 << 57  # what the key of an edge that is fixed is less by
_ABSENT = 1 << 60
_LOOSEST = 1 << 45  # a limit that no tour comes near
_UNITS = 1024  # for each unit of cost, so that penalties can be whole numbers
_WORK_OF_FIRST_STEPS = 100_000_000
_LATER_STEPS = 12


class HeldKarp(TourPropagator):
    """The tour's cost by the matrix `costs`, plus the `others` with their `weights`, is at most `most`.

    Each path of fixed arcs is first contracted to its two ends. `_kept` lists the nodes that are left, and the matrix
    `_open` and the tree go by their places there.
    """

    def __init__(
        self,
        domains: Domains,
        successors: Sequence[int],
        nodes: Sequence[int],
        costs: Sequence[Sequence[int]],
        others: Sequence[int],
        weights: Sequence[int],
        most: int,
        meter: BatchedMeter,
    ) -> None:
        super().__init__(domains, [*successors, *others], nodes, CHANGED)
        self.is_slow = True
        size = len(nodes)
        least = min([cost for row in costs for cost in row])
        self._costs = longs([(cost - least) * _UNITS for row in costs for cost in row])
        self._weights, self._most, self._meter = longs(weights), most - least * size, meter
        self._is_symmetric = [list(row) for row in costs] == [list(column) for column in zip(*costs, strict=True)]
        self._widest_penalty = 2 * max(self._costs) + _UNITS
        self._open, self._heaviest = longs([0] * (size * size)), longs([0] * (size * size))
        self._best_penalties = longs([0] * (2 * size))  # for leaving and for entering each node; kept between calls
        self._penalties, self._excess = longs([0] * (2 * size)), ints(2 * size)
        self._kept, self._place, self._forced_to = ints(size), ints(size), ints(size)
        self._parent, self._joined, self._key = ints(size), ints(size), longs([0] * size)
        self._size = self._fixed_cost = self._rest = self._nearest = self._second_nearest = 0
        self._steps = max(min(100 + 10 * size, _WORK_OF_FIRST_STEPS // (size * size)), _LATER_STEPS)

    def propagate(self) -> bool:
        domains, room = self.domains, self._most
        for place in range(len(self._weights)):
            variable, weight = self.variables[self.count + place], self._weights[place]
            room -= weight * (domains.low[variable] if weight > 0 else domains.high[variable])
        if room < 0 or not self.read_paths():
            return False
        self._contract()
        if self._size < 3:
            return True
        limit = min(room, _LOOSEST) * _UNITS
        bound = self._ascend(limit)
        if bound > limit:
            self._rest = 0
            return False
        if limit - bound > bound // 2:  # so far from the limit, it would only waste time
            self._rest = self.resting = min(2 * self._rest + self.count, self.count * self.count)
        self._narrow_others(room - (max(bound, 0) + _UNITS - 1) // _UNITS)
        return self._filter(limit - bound)

    def _contract(self) -> None:
        size = 0
        self._fixed_cost = 0
        for node in range(self.count):
            if self.following[node] >= 0:
                self._fixed_cost += self._costs[node * self.count + self.following[node]]
            if self.following[node] < 0 or self.preceding[node] < 0:
                self._kept[size], self._place[node] = node, size
                size += 1
        self._size = size
        for place in range(size):
            tail = self._kept[place]
            for other in range(size):
                head = self._kept[other]
                is_open = self.following[tail] < 0 and self.preceding[head] < 0 and head != tail
                is_open = is_open and self.has_arc(tail, head)
                self._open[place * size + other] = self._costs[tail * self.count + head] if is_open else _ABSENT
        for place in range(size):
            head = self._kept[place]
            self._penalties[2 * place] = self._best_penalties[2 * head]
            self._penalties[2 * place + 1] = self._best_penalties[2 * head + 1]
            self._forced_to[place] = -1
            if self.following[head] >= 0:
                while self.following[head] >= 0:
                    head = self.following[head]
                other = self._forced_to[place] = self._place[head]
                self._open[place * size + other], self._open[other * size + place] = 0, _ABSENT

    def _ascend(self, limit: int) -> int:
        """The best bound of some steps. Unless that passes the limit, it leaves its penalties and its tree."""
        steps, self._steps = self._steps, _LATER_STEPS
        best, bound, stalled = -_ABSENT, 0, 0
        pace = 2.0 if steps > _LATER_STEPS else 1.0
        for _ in range(steps):
            bound = self._one_tree()
            if bound > limit:
                return bound
            stalled += 1
            if bound > best:
                best, stalled = bound, 0
                for place in range(2 * self._size):
                    self._best_penalties[2 * self._kept[place >> 1] + (place & 1)] = self._penalties[place]
            elif stalled > 1 + steps // 40:
                pace, stalled = pace * 0.6, 0
            if not self._step(pace * (min(limit, best + max(best, -best) // 20) + _UNITS - bound)):
                break
        for place in range(2 * self._size):
            self._penalties[place] = self._best_penalties[2 * self._kept[place >> 1] + (place & 1)]
        return self._one_tree()

    def _step(self, reach: float) -> bool:
        """Moves the penalties so far as would raise the present tree's cost by `reach`. False if it is a tour."""
        norm, widest = 0.0, float(self._widest_penalty)
        for place in range(self._size if self._is_symmetric else 0):  # then an edge's direction is of no account
            self._excess[2 * place] = self._excess[2 * place + 1] = (
                self._excess[2 * place] + self._excess[2 * place + 1]
            )
        for place in range(2 * self._size):
            norm += self._excess[place] * self._excess[place]
        if norm == 0:
            return False
        length = reach / norm * (2 if self._is_symmetric else 1)
        for place in range(2 * self._size):
            self._penalties[place] = int(
                max(-widest, min(self._penalties[place] + length * self._excess[place], widest))
            )
        return True

    def _arc(self, tail: int, head: int) -> int:
        return self._open[tail * self._size + head] + self._penalties[2 * tail] + self._penalties[2 * head + 1]

    def _edge(self, one: int, other: int) -> int:
        """Its key: the cost of its cheaper direction."""
        cost = min(self._arc(one, other), self._arc(other, one))
        return cost - _FORCED if self._forced_to[one] == other or self._forced_to[other] == one else cost

    def _take(self, one: int, other: int) -> int:
        if self._arc(other, one) < self._arc(one, other):
            one, other = other, one
        self._excess[2 * one] += 1
        self._excess[2 * other + 1] += 1
        return self._arc(one, other)

    def _one_tree(self) -> int:
        """Prim's algorithm on all places but 0. `_joined` has them in the order that they join, and then the rest."""
        size, total = self._size, self._fixed_cost
        self._meter.spend(size * size // 2)
        for place in range(2 * size):
            total -= self._penalties[place]
            self._excess[place] = -1
        for place in range(size):
            self._joined[place], self._key[place] = place, 2 * _ABSENT
        for done in range(2, size):
            newest, nearest = self._joined[done - 1], done
            for waiting in range(done, size):
                place = self._joined[waiting]
                key = self._edge(newest, place)
                if key < self._key[place]:
                    self._key[place], self._parent[place] = key, newest
                if self._key[place] < self._key[self._joined[nearest]]:
                    nearest = waiting
            place = self._joined[nearest]
            if self._key[place] > _ABSENT // 2:
                return _ABSENT
            self._joined[nearest], self._joined[done] = self._joined[done], place
            total += self._take(self._parent[place], place)
        first, second = (1, 2) if self._edge(0, 1) <= self._edge(0, 2) else (2, 1)
        for place in range(3, size):
            if self._edge(0, place) < self._edge(0, first):
                first, second = place, first
            elif self._edge(0, place) < self._edge(0, second):
                second = place
        self._nearest, self._second_nearest = first, second
        if self._edge(0, second) > _ABSENT // 2:
            return _ABSENT
        return total + self._take(0, first) + self._take(0, second)

    def _narrow_others(self, slack: int) -> None:
        domains = self.domains
        for place in range(len(self._weights)):
            variable, weight = self.variables[self.count + place], self._weights[place]
            if weight > 0:
                domains.at_most(variable, domains.low[variable] + slack // weight)
            else:
                domains.at_least(variable, domains.high[variable] - slack // -weight)

    def _filter(self, slack: int) -> bool:
        """An arc would take the place of the heaviest edge of the cycle that it closes in the tree."""
        size = self._size
        for done in range(1, size):
            place = self._joined[done]
            self._heaviest[place * size + place] = -_ABSENT
            for earlier in range(1, done):
                other = self._joined[earlier]
                heaviest = max(self._heaviest[self._parent[place] * size + other], self._key[place])
                self._heaviest[place * size + other] = self._heaviest[other * size + place] = heaviest
            heaviest = self._edge(0, self._nearest if place == self._nearest else self._second_nearest)
            self._heaviest[place] = self._heaviest[place * size] = heaviest
        for place in range(size):
            tail = self._kept[place]
            for other in range(size if self.following[tail] < 0 else 0):
                if self._open[place * size + other] < _ABSENT:
                    if self._arc(place, other) - self._heaviest[place * size + other] > slack:
                        if not self.domains.remove(self.variables[tail], self.nodes[self._kept[other]]):
                            return False
        return True
