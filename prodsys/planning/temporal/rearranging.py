"""Local search on a plan as a list of moves: one is shifted, left out, or replaced by another that gives the same.

The list is read as priorities, so a move that does not apply waits until it does, as in serial schedule generation.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from prodsys import native
from prodsys.containers import BatchedMeter, Heap, IntVector
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.temporal.walker import Walker

_BY_ENDS = 0.3  # of the makespan's weight, for the mean end: it tells apart the many plans of one makespan

_MOST_WALKED = 30_000  # moves, to find the needless steps of one plan


class Rearranger:
    """`moves` is the present plan, of that `score`. `best` is the best so far. The walker's state 0 is the start."""

    def __init__(self, walker: Walker, relaxation: Relaxation, meter: BatchedMeter) -> None:
        self._walker, self._timeline, self._meter = walker, walker.timeline, meter
        self._relaxation = relaxation
        self.moves, self.best, self._trial = IntVector(), IntVector(), IntVector()
        self.score = self.best_score = self._energy = self._best_energy = inf
        self._sorter = Heap()
        self._random, self._scale = 1, 1.0

    def offer(self, moves: Sequence[int], slack: float) -> bool:
        """Go on from this plan, less its needless steps, unless it fails or is worse by more than the slack."""
        kept, score, energy = self.moves, self.score, self._energy
        self.moves, self._trial.size = IntVector(), 0
        for move in moves:
            self._trial.push(move)
        if self._best_energy == inf:
            self._scale = _BY_ENDS / max(len(moves), 1)
        self._energy = inf
        if self._try(False, 0) and self._energy <= energy + slack + 0.3 * abs(energy):
            self._sort()
            self._eliminate()
        if self._energy < inf and self._energy <= energy + slack:
            return True
        self.moves, self.score, self._energy = kept, score, energy
        return False

    def anneal(self, trials: int, slack: float) -> None:
        for trial in range(trials if self.moves.size > 0 else 0):
            if trial % 64 == 0:
                self._sort()
            if self._change():
                self._try(True, slack * self._below(1000) * self._below(1000) / 1e6)

    def ruin(self) -> bool:
        """Walk a part of the plan: up to some time, or without a step or two and those that need them."""
        self._sort()
        count, kind = self.moves.size, self._below(3)
        first, second = self._below(count), self._below(count) if kind == 2 else -1
        self._trial.size = 0
        for place in range(first if kind == 0 else count):
            if place != first and place != second:
                self._trial.push(self.moves.data[place])
        return self._walker.follow(self._trial, False, inf)

    def _below(self, count: int) -> int:
        self._random = native.mixed(self._random, 1)
        return (self._random >> 20) % max(count, 1)

    def _try(self, is_patient: bool, slack: float) -> bool:
        walker = self._walker
        score = walker.judge(self._trial, is_patient, self._energy + slack)
        energy = score + self._scale * abs(walker.weight) * self._timeline.total
        if score == inf or energy > self._energy + slack:
            return False
        self.score, self._energy = score, energy
        walker.list_moves(self.moves)
        if score < self.best_score or (score == self.best_score and energy <= self._best_energy):
            self.best_score, self._best_energy = score, energy
            walker.list_moves(self.best)
        return True

    def _sort(self) -> None:
        """By time, so that neighbours in the list are so in the schedule."""
        self._walker.follow(self.moves, False, inf)
        for depth in range(self._timeline.depth):
            self._sorter.push(self._timeline.times.data[self._timeline.point_at(depth)], depth, depth)
        self._trial.size = 0
        while self._sorter.values.size > 0:
            self._trial.push(self._timeline.move_at(self._sorter.pop()))
        self._meter.spend(60 * self._trial.size)
        self._try(True, 1e-9 * abs(self._energy))

    def _eliminate(self) -> None:
        """From the last step on, as the timeline then keeps most. Of a long plan, only some steps are tried."""
        stride = 1 + self.moves.size * self.moves.size // _MOST_WALKED
        place = self.moves.size - 1 - self._below(stride)
        while place >= 0:
            self._copy_without(place)
            self._try(False, 0)
            place = min(place, self.moves.size) - stride

    def _copy_without(self, left_out: int) -> None:
        self._trial.size = 0
        for place in range(self.moves.size):
            if place != left_out:
                self._trial.push(self.moves.data[place])

    def _change(self) -> bool:
        count, kind = self.moves.size, self._below(10)
        if count == 0:
            return False
        source = self._below(count)
        move, target = self.moves.data[source], source
        self._copy_without(source)
        if kind == 0:
            return True
        if kind < 5:
            move = self._alternative(move)
        if kind == 1 and count > 1:  # two workers may gain only by swapping jobs
            other = self._below(count - 1)
            self._trial.data[other] = self._alternative(self._trial.data[other])
        if kind >= 4:
            reach = 1 + self._below(1 + self._below(count))
            target = max(source - reach, 0) if self._below(3) else min(source + reach, count - 1)
        self._trial.push(move)
        for place in range(count - 1, target, -1):
            self._trial.data[place] = self._trial.data[place - 1]
        self._trial.data[target] = move
        return target != source or move != self.moves.data[source]

    def _alternative(self, move: int) -> int:
        effects, achievers = self._relaxation.effects, self._relaxation.achievers()
        if effects.length(move) == 0:
            return move
        wanted = effects.items[effects.start[move] + self._below(effects.length(move))]
        for place in range(effects.start[move], effects.start[move + 1]):  # what few give says most about a step
            if 1 < achievers.length(effects.items[place]) < achievers.length(wanted) or achievers.length(wanted) == 1:
                wanted = effects.items[place]
        other = self._relaxation.owner[achievers.items[achievers.start[wanted] + self._below(achievers.length(wanted))]]
        return other if other >= 0 else move
