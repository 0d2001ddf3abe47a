"""Orders a plan's moves afresh, by parallel schedule generation (Kolisch, 1996): of those that can start first, it
takes the one on which the longest chain of steps waits.
"""

from __future__ import annotations

from array import array
from math import inf

from prodsys import native
from prodsys.containers import BatchedMeter, Heap, IntVector
from prodsys.grounding.temporal import activities
from prodsys.planning.temporal.walker import Walker

_END = activities.END
_MOST_TRIED = 100  # moves that apply, for each one that is taken


class Dispatcher:
    def __init__(self, walker: Walker, meter: BatchedMeter) -> None:
        self._walker, self._space, self._timeline, self._meter = walker, walker.space, walker.timeline, meter
        self._tails = array("d", [0]) * (2 * self._space.task.atom_count)  # by literal, of the steps that need it
        self._sorter, self._left = Heap(), IntVector()

    def dispatch(self, moves: IntVector, seed: int, ordered: IntVector) -> None:
        """Fill `ordered` with as many of the moves as come to apply. A seed other than 0 varies the priorities."""
        self._rank(moves, seed)
        self._space.walk_from(0)
        self._timeline.cut(0)
        ordered.size = 0
        while (index := self._soonest()) >= 0:
            move = self._walker.applicable(self._left.data[index])
            self._left.size -= 1
            for place in range(index, self._left.size):
                self._left.data[place] = self._left.data[place + 1]
            self._walker.push(move)
            self._space.walk(move)
            ordered.push(move)

    def _rank(self, moves: IntVector, seed: int) -> None:
        conditions, results, timeline = self._space.conditions, self._space.results, self._timeline
        for literal in range(len(self._tails)):
            self._tails[literal] = 0
        self._sorter.clear()
        for place in range(moves.size - 1, -1, -1):
            move, tail = moves.data[place], 0.0
            for entry in range(results.start[move], results.start[move + 1]):
                tail, self._tails[results.items[entry]] = max(tail, self._tails[results.items[entry]]), 0
            tail += timeline.least[move] if timeline.kinds[move] < _END else 0
            for entry in range(conditions.start[move], conditions.start[move + 1]):
                self._tails[conditions.items[entry]] = max(self._tails[conditions.items[entry]], tail)
            chance = (native.mixed(seed, place) >> 52) / 1024 if seed else 0.0
            self._sorter.push(-tail * (1 + 0.1 * (seed % 4 + 1) * chance), place, move)
        self._left.size = 0
        while self._sorter.values.size > 0:
            self._left.push(self._sorter.pop())
        self._meter.spend(len(self._tails) // 4 + 100 * moves.size)

    def _soonest(self) -> int:
        """Its place among those that are left; -1 if none can be taken."""
        timeline, best, best_time, tried = self._timeline, -1, inf, 0
        now = timeline.times.data[timeline.point_at(timeline.depth - 1)] if timeline.depth > 0 else 0.0
        margin = 10 * timeline.separation
        for index in range(self._left.size):
            if best_time <= now + margin:
                break
            move = self._walker.applicable(self._left.data[index])
            if move >= 0 and (tried < _MOST_TRIED or timeline.kinds[move] >= _END) and self._walker.push(move):
                time = timeline.times.data[timeline.point_at(timeline.depth - 1)]
                timeline.pop()
                tried += 1
                if time < best_time - margin:
                    best, best_time = index, time
        return best
