"""Saturated cost partitioning: an admissible heuristic from many pattern databases, which share the operators' costs.

Each database in turn takes what its distances need and leaves the rest, so the distances add up (Seipp, Keller and
Helmert, 2020). The estimate is the greatest of several such sums, each made in
an order that suits one state. Patterns are tried from small to large, and kept if they can use costs that the earlier
ones have left (Seipp, 2019).
"""

from __future__ import annotations

from array import array
from collections import deque
from math import inf
from random import Random

from prodsys.containers import BatchedMeter, IntVector, JaggedArrayBuilder, ints
from prodsys.planning.analysis.mutex_groups import MutexGroups
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.heuristics.pattern_databases import PatternDatabase
from prodsys.search.space import Heuristic

_UNREACHED = 2**31 - 1
_MOST_NODES = 20_000  # of one projection
_MOST_KEPT_WORK = 2_500_000  # of all that are kept, which also bounds their memory
_MOST_TABLE_ENTRIES = 1_000_000
_MOST_WAITING = 10_000
_PATIENCE = 150  # patterns in a row that find no costs left, before the costs are dealt afresh


class SaturatedCostPartitioning(Heuristic):
    """It starts blind. `try_pattern` and `try_order` improve it, at any time.

    `_sums` holds, for each sum, pairs of a place in `_used` and of a table in `_tables`, and then -1.
    """

    def __init__(self, space: GroundSpace, variables: MutexGroups, relaxation: Relaxation, meter: BatchedMeter) -> None:
        self._space = space
        self._meter = meter
        self._variables = variables.all
        costs, self._scale = relaxation.whole_costs()
        self._costs = array("i", costs)
        self._left = self._costs[:]
        homes = JaggedArrayBuilder()
        for atom, numbers in enumerate(variables.homes):
            homes.add_row([each for number in numbers for each in (number, variables.all[number].atoms.index(atom))])
        self._homes = homes.finish()
        self._defaults = array("i", [variable.size - 1 for variable in self._variables])
        self._values = ints(len(self._variables))
        goals = [number for number, variable in enumerate(self._variables) if not all(variable.is_goal)]
        self._neighbours = [set(variable.causes) for variable in self._variables]
        for number in goals:
            for cause in self._variables[number].causes:
                self._neighbours[cause].add(number)
        self._candidates: deque[tuple[int, ...]] = deque([(number,) for number in goals])
        self._promising: deque[tuple[int, ...]] = deque()
        self._seen: set[tuple[int, ...]] = set()
        self._tried = self._in_vain = self._kept_work = 0
        self._kept: list[tuple[tuple[int, ...], PatternDatabase, array[int], float]] = []
        self._places: dict[tuple[int, ...], int] = {}
        self._used = IntVector()  # for each projection in use, pairs of a variable and its unit, and then -1
        self._nodes, self._sums, self._tables = IntVector(), IntVector(), IntVector()
        self._random = Random(0)

    def estimate(self, state: int) -> float:
        self._read(state)
        node = count = 0
        place = 0
        while place < self._used.size:
            if self._used.data[place] < 0:
                self._nodes.data[count] = node
                count, node, place = count + 1, 0, place + 1
            else:
                node += self._values[self._used.data[place]] * self._used.data[place + 1]
                place += 2
        best = total = place = 0
        while place < self._sums.size:
            if self._sums.data[place] < 0:
                best, total, place = max(best, total), 0, place + 1
            else:
                distance = self._tables.data[self._sums.data[place + 1] + self._nodes.data[self._sums.data[place]]]
                if distance == _UNREACHED:
                    return inf
                total += distance
                place += 2
        self._meter.spend(self._used.size + self._sums.size)
        return best / self._scale

    def _read(self, state: int) -> None:
        self._space.unpack(state)
        self._values[:] = self._defaults
        for place in range(self._space.true_atoms.size):
            atom = self._space.true_atoms.data[place]
            for entry in range(self._homes.start[atom] // 2, self._homes.start[atom + 1] // 2):
                self._values[self._homes.items[2 * entry]] = self._homes.items[2 * entry + 1]

    def try_pattern(self) -> bool:
        """Returns whether there are more to try. Every other one extends a pattern that was kept."""
        self._tried += 1
        queue = self._promising if self._promising and (self._tried % 2 or not self._candidates) else self._candidates
        if self._candidates and len(self._candidates[0]) == 1:
            queue = self._candidates
        if not queue or self._kept_work > _MOST_KEPT_WORK:
            return False
        pattern = queue.popleft()
        if pattern in self._seen:
            return True
        self._seen.add(pattern)
        projection = PatternDatabase([self._variables[number] for number in pattern], self._meter)
        if not projection.is_whole:
            return True
        is_useful = projection.saturate(projection.distances(self._left), self._left) > 0
        self._in_vain = 0 if is_useful else self._in_vain + 1
        if is_useful or len(pattern) == 1:
            distances = projection.distances(self._costs)
            self._kept.append((pattern, projection, distances, projection.saturate(distances, self._costs[:])))
            self._kept_work += projection.work
        if self._in_vain > _PATIENCE:
            self._left, self._in_vain = self._costs[:], 0
        queue = self._promising if is_useful else self._candidates
        if len(queue) < _MOST_WAITING:
            queue.extend(self._extensions(pattern, projection.size))
        return True

    def _extensions(self, pattern: tuple[int, ...], size: int) -> list[tuple[int, ...]]:
        near = set().union(*[self._neighbours[number] for number in pattern]).difference(pattern)
        self._meter.spend(500 * len(near))
        fitting = [number for number in sorted(near) if size * self._variables[number].size <= _MOST_NODES]
        return [tuple(sorted((*pattern, number))) for number in fitting]

    def try_order(self, state: int) -> bool:
        """Make a sum for this state, and keep it if it beats the others there. Returns whether it did."""
        known = self.estimate(state)
        if known == inf or self._tables.size > _MOST_TABLE_ENTRIES:
            return False
        ranked = []
        for pattern, projection, distances, taken in self._kept:
            node = self._node(pattern)
            merit = distances[node] / (1 + taken) * (1 + self._random.random())
            ranked.append((-merit, pattern, projection, node, ints(projection.size)))
        ranked.sort()
        self._meter.spend(1500 * len(ranked))
        left, total = self._costs[:], 0.0
        # First only what each needs for this state, and then whatever is left.
        for is_modest in (True, False):
            for merit, _, projection, node, table in ranked:
                if merit or not is_modest:
                    total += self._take(projection, left, table, node, is_modest)
        if total / self._scale <= known:
            return False
        for _, pattern, _, _, table in ranked:
            self._add_table(pattern, table)
        self._sums.push(-1)
        return True

    def _node(self, pattern: tuple[int, ...]) -> int:
        node = 0
        for number in reversed(pattern):
            node = node * self._variables[number].size + self._values[number]
        return node

    def _take(
        self, projection: PatternDatabase, left: array[int], table: array[int], node: int, is_modest: bool
    ) -> float:
        distances = projection.distances(left)
        most = distances[node] if is_modest else _UNREACHED
        for other in range(projection.size):
            if distances[other] < _UNREACHED:
                distances[other] = min(distances[other], most)
                table[other] += distances[other]
            else:
                table[other] = _UNREACHED
        projection.saturate(distances, left)
        return distances[node]

    def _add_table(self, pattern: tuple[int, ...], table: array[int]) -> None:
        node = 0
        while node < len(table) and (table[node] == 0 or table[node] == _UNREACHED):
            node += 1
        if node == len(table):
            return
        if pattern not in self._places:
            self._places[pattern] = self._nodes.size
            self._nodes.push(0)
            unit = 1
            for number in pattern:
                self._used.push(number)
                self._used.push(unit)
                unit *= self._variables[number].size
            self._used.push(-1)
        self._sums.push(self._places[pattern])
        self._sums.push(self._tables.size)
        for node in range(len(table)):
            self._tables.push(table[node])
