"""Lazy greedy search over moves in time. It drops a move for which the timeline has no room.

Of the moves of its relaxed plan it first tries the one that starts first, so all who are free get work in turn. A node
is a state with the path to it: where there are deadlines, a state that is reached sooner is searched again.
"""

from __future__ import annotations

from math import inf

from prodsys import native
from prodsys.containers import BatchedMeter, FloatVector, Heap, IntVector
from prodsys.grounding.temporal import activities
from prodsys.planning.algorithms.lookahead import Lookahead
from prodsys.planning.heuristics.delete_relaxation import FFHeuristic
from prodsys.planning.temporal.relaxed_plan import TimedRelaxedPlan
from prodsys.planning.temporal.walker import Walker
from prodsys.search.algorithm import Search
from prodsys.search.open_lists import EdgeOpenList

_END, _TIMED = activities.END, activities.TIMED
_BOOST = 1000
_SOONER = 0.999  # times the makespan, for a state to be searched again


class TimedSearch(Search):
    """It goes on from the walker's timeline and scratch state, to a plan that scores below the `bound`.

    Nodes are ordered by when their relaxed plans finish, plus `haste` typical durations for each step of those. A
    `guide` counts steps better where there are numbers, and a `lookahead` takes up to `stride` steps of a relaxed plan
    at once. It proves nothing, so it ends by giving up.
    """

    def __init__(
        self,
        walker: Walker,
        plan: TimedRelaxedPlan,
        guide: FFHeuristic | None,
        lookahead: Lookahead | None,
        meter: BatchedMeter,
        haste: float,
        stride: int,
        bound: float,
    ) -> None:
        super().__init__(walker.space, plan, meter)
        self._walker, self._ground, self._timeline = walker, walker.space, walker.timeline
        self._plan, self._guide, self._lookahead = plan, guide, lookahead
        self._haste, self._stride, self._bound = haste, stride, bound
        self._all, self._preferred = EdgeOpenList(), EdgeOpenList(preferred_only=True)
        self._states, self._depths, self._soonest = IntVector(), IntVector(), FloatVector()
        self._path = IntVector()  # the nodes that are on the timeline
        self._descent, self._chosen, self._sorter = IntVector(), IntVector(), Heap()
        self._first_depth = self._timeline.depth

    def initialize(self) -> None:
        self._add(self._ground.register_scratch(), -1, -1)
        self._is_new(self._states.data[0])

    def step(self) -> None:
        node = self.current
        state = self._states.data[node]
        if self._ground.is_goal(state) and self._timeline.open.size == 0:
            self._ground.scratch_copy(state)
            if self._walker.score() < self._bound:
                self._walker.list_moves(self._chosen)
                self.succeed(self._chosen.to_array().tolist())
                return
        if not self._queue_moves(node, state):
            self.dead_ends += 1
        elif self._lookahead is not None and self._look_ahead(self._lookahead, node):
            return
        if not self._find_next():
            self.give_up("no sequence of steps that was tried fits the time")

    def _queue_moves(self, node: int, state: int) -> bool:
        walker, plan = self._walker, self._plan
        steps = plan.estimate(state)
        if steps == inf or (walker.only_grows and walker.so_far(plan.finish) >= self._bound):
            return False
        moves = self.expand(state)
        guess = 0.0 if self._guide is None else self._guide.estimate(state)
        misfits = self._choose(node, moves)
        if misfits < 0 or guess == inf:
            return False
        if misfits > 0 and self._timeline.has_splits:
            steps = self._estimate_without_misfits(node, moves)
        steps = max(steps, guess) + self._timeline.open.size / (self._timeline.open.size + 8.0)
        if steps < self.frontier:
            self.frontier = steps
            self._preferred.turns -= _BOOST
        key = plan.finish + self._haste * plan.unit * steps
        if walker.weight > 0:
            key += walker.so_far(0) / walker.weight
        self._preferred.insert_moves(key, node, self._chosen)
        self._all.insert_moves(key, node, moves)
        self.meter.spend(100 + 3 * moves.size)
        self.count_lists(self._all.size, self.expanded)
        return True

    def _choose(self, node: int, moves: IntVector) -> int:
        """List the preferred moves by time, and then the other ends. Returns how many had no room; -1 if a timed
        effect has none, which it will never have again."""
        plan, timeline, misfits = self._plan, self._timeline, 0
        self._ground.scratch_copy(self._states.data[node])
        self._sorter.clear()
        for place in range(moves.size):
            move = moves.data[place]
            is_preferred = plan.prefers(move) or (self._guide is not None and self._guide.prefers(move))
            if not is_preferred and timeline.kinds[move] < _END:
                continue
            if self._walker.push(move):
                time = timeline.times.data[timeline.point_at(timeline.depth - 1)]
                if plan.noise > 0:
                    time += plan.noise * plan.unit * (native.mixed(plan.seed + node, move) >> 52) / 1024
                self._sorter.push(time if is_preferred else inf, time, move)
                timeline.pop()
            elif timeline.kinds[move] == _TIMED:
                return -1
            else:
                misfits += 1
        self._chosen.size = 0
        while self._sorter.values.size > 0:
            self._chosen.push(self._sorter.pop())
        return misfits

    def _estimate_without_misfits(self, node: int, moves: IntVector) -> float:
        """The relaxation cannot tell that an envelope is full. If it has no other way, a later state may have room."""
        plan, state = self._plan, self._states.data[node]
        try:
            for place in range(moves.size):
                if self._walker.push(moves.data[place]):
                    self._timeline.pop()
                else:
                    plan.is_barred[moves.data[place]] = True
            steps = plan.estimate(state)
        finally:
            for place in range(moves.size):
                plan.is_barred[moves.data[place]] = False
        if steps == inf:
            return plan.estimate(state)
        self._choose(node, moves)
        return steps

    def _look_ahead(self, lookahead: Lookahead, node: int) -> bool:
        """The states on the way do not count as reached, as they are not expanded."""
        lookahead.follow(self._states.data[node])
        last = node
        for place in range(min(lookahead.steps.size, self._stride)):
            self._ground.unpack(self._states.data[last])
            if self._ground.applies(lookahead.steps.data[place]) and self._try(last, lookahead.steps.data[place], True):
                last = self.current
        self.current = last
        return self._depths.data[last] > self._depths.data[node] + 1 and self._is_new(self._states.data[last])

    def _find_next(self) -> bool:
        while self._all.size > 0:
            queue = self._preferred if self._preferred.turns < self._all.turns and self._preferred.size else self._all
            move = queue.remove_move()
            if self._try(queue.source, move, False):
                queue.turns += 1
                return True
        return False

    def _try(self, parent: int, move: int, is_passing: bool) -> bool:
        if not self._go_to(parent):
            return False
        self._ground.scratch_copy(self._states.data[parent])
        if not self._walker.push(move):
            return False
        if not (self._walker.only_grows and self._walker.so_far(self._timeline.makespan) >= self._bound):
            state = self.successor(self._states.data[parent], move)
            if self._timeline.has_splits:
                self._ground.unpack(state)
            if self._walker.keeps_invariants() and (is_passing or self._is_new(state)):
                self._add(state, parent, move)
                return True
        self._timeline.pop()
        return False

    def _is_new(self, state: int) -> bool:
        while self._soonest.size <= state:
            self._soonest.push(inf)
        if self._soonest.data[state] < inf:
            if not (self._timeline.has_deadlines and self._timeline.makespan < _SOONER * self._soonest.data[state]):
                return False
            self.reopened += 1
        self._soonest.data[state] = self._timeline.makespan
        return True

    def _add(self, state: int, parent: int, move: int) -> None:
        self.current = self._states.size
        self.enter(self.current, parent, move)
        self._states.push(state)
        self._depths.push(self._path.size)
        self._path.push(self.current)

    def _go_to(self, node: int) -> bool:
        """False in the rare case that the timeline gives up on a move which it once had room for."""
        self._descent.size = 0
        while self._depths.data[node] >= self._path.size or self._path.data[self._depths.data[node]] != node:
            self._descent.push(node)
            node = self.parents.data[node]
        self._path.size = self._depths.data[node] + 1
        self._timeline.cut(self._first_depth + self._depths.data[node])
        while self._descent.size > 0:
            node = self._descent.pop()
            self._ground.scratch_copy(self._states.data[self.parents.data[node]])
            if not self._walker.push(self.arrivals.data[node]):
                return False
            self._path.push(node)
        return True
