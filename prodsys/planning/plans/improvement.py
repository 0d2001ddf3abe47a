"""Action elimination and plan neighbourhood graph search (Nakhost and Müller, 2010), which make a plan cheaper.

The first drops a step with those that then no longer apply, if the goal is still reached. The second expands the
states nearest to the plan, and takes the cheapest path through them. Batching is for plans that repeat steps.
"""

from __future__ import annotations

from array import array
from collections import Counter
from itertools import groupby
from math import inf

from prodsys.containers import BatchedMeter, Heap, IntVector, ints
from prodsys.planning.ground_space import GroundSpace

_FEWEST_RUNS = 3  # of one step, for batching to be worth a try


class PlanImprover:
    """`moves` is a valid plan at all times, so a limit may stop any method. Each numbers the states afresh."""

    def __init__(self, space: GroundSpace, moves: list[int], meter: BatchedMeter) -> None:
        self._space = space
        self._meter = meter
        self.moves = array("i", moves)
        self.edges = 0  # that the last search followed

    def cost(self) -> float:
        total = 0.0
        for place in range(len(self.moves)):
            total += self._space.costs[self.moves[place]]
        return total

    def eliminate_actions(self) -> None:
        space = self._space
        space.restart()
        kept = IntVector()
        state = first = 0
        while first < len(self.moves):
            kept.size = 0
            space.walk_from(state)
            for place in range(first + 1, len(self.moves)):
                if space.applies(self.moves[place]):
                    space.walk(self.moves[place])
                    kept.push(self.moves[place])
            self._meter.spend(3 * (len(self.moves) - first))
            if space.unmet_goals_here() == 0:
                self.moves = array("i", self.moves[:first]) + kept.to_array()
                continue
            needed = self.moves[first]
            while first < len(self.moves) and self.moves[first] == needed:  # in a run, any one is as needed
                state = space.successor(state, needed)
                first += 1

    def take_if_valid(self, moves: array[int]) -> bool:
        """The space's state 0 must be the start."""
        space, place = self._space, 0
        space.walk_from(0)
        while place < len(moves) and space.applies(moves[place]):
            space.walk(moves[place])
            place += 1
        if place < len(moves) or space.unmet_goals_here() > 0:
            return False
        self.moves = moves
        return True

    def batch_repeated_steps(self) -> None:
        """Where the plan allows it, take a step as often as it applies, up to its number in the plan.

        So a bucket is filled and emptied at once, and the trips that this saves become loops, which are cut out.
        """
        space, counts, runs = self._space, Counter(self.moves), Counter([move for move, _ in groupby(self.moves)])
        space.restart()
        batched, left, kept, best = ints(len(space.costs)), ints(len(space.costs)), IntVector(), array("i", self.moves)
        for move, count in counts.most_common():
            if runs[move] >= _FEWEST_RUNS:
                batched[move] = count
                if self._walk_in_batches(batched, left, kept):
                    best = kept.to_array()
                else:
                    batched[move] = 0
        shorter = self._without_loops(best)
        if len(shorter) < len(self.moves):
            self.moves = shorter

    def _walk_in_batches(self, batched: array[int], left: array[int], kept: IntVector) -> bool:
        space = self._space
        space.walk_from(0)
        kept.size = 0
        for place in range(len(self.moves)):
            left[self.moves[place]] = batched[self.moves[place]]
        for place in range(len(self.moves)):
            move = self.moves[place]
            if not batched[move]:
                if not space.applies(move):
                    return False
                left[move] = 1
            while left[move] > 0 and space.applies(move):
                space.walk(move)
                kept.push(move)
                left[move] -= 1
        self._meter.spend(5 * len(self.moves))
        return space.unmet_goals_here() == 0

    def _without_loops(self, moves: array[int]) -> array[int]:
        """Only the states of the path are kept, so a state's number is its place."""
        space, kept, state = self._space, IntVector(), 0
        space.restart()
        for place in range(len(moves)):
            kept.push(moves[place])
            state = kept.size = space.successor(state, moves[place])
            space.forget_from(state + 1)
        return kept.to_array()

    def search_neighbourhood(self, edges: int) -> bool:
        """Follow about this many moves. Returns whether that covered every state, so that the plan is a cheapest."""
        space = self._space
        space.restart()
        state = 0
        for place in range(len(self.moves)):
            state = space.successor(state, self.moves[place])
        on_plan = space.state_count()
        # The edges of the expanded states, which are the first by number; a goal has none.
        starts, moves, targets, is_goal = IntVector(), IntVector(), IntVector(), IntVector()
        starts.push(0)
        state = 0
        while state < space.state_count() and (state < on_plan or moves.size < edges):
            is_goal.push(space.is_goal(state))
            if not is_goal.data[state]:
                space.expand(state)
                for place in range(space.moves.size):
                    moves.push(space.moves.data[place])
                    targets.push(space.successor(state, space.moves.data[place]))
                self._meter.spend((50 + 2 * space.state_size) * space.moves.size)
            starts.push(moves.size)
            state += 1
        self.edges = moves.size
        self._take_cheapest(starts, moves, targets, is_goal)
        return state == space.state_count()

    def _take_cheapest(self, starts: IntVector, moves: IntVector, targets: IntVector, is_goal: IntVector) -> None:
        costs = array("d", [inf]) * is_goal.size
        parents, arrivals = ints(is_goal.size), ints(is_goal.size)
        queue = Heap()
        costs[0] = 0
        queue.push(0, 0, 0)
        while True:
            cost, depth = queue.keys.data[0], queue.ties.data[0]
            state = queue.pop()
            if is_goal.data[state]:
                break
            if cost > costs[state]:
                continue
            self._meter.spend(50 + starts.data[state + 1] - starts.data[state])
            for edge in range(starts.data[state], starts.data[state + 1]):
                target, reached = targets.data[edge], cost + self._space.costs[moves.data[edge]]
                if target < is_goal.size and reached < costs[target]:
                    costs[target], parents[target], arrivals[target] = reached, state, moves.data[edge]
                    queue.push(reached, depth + 1, target)
        path = []
        while state != 0:
            path.append(arrivals[state])
            state = parents[state]
        self.moves = array("i", reversed(path))
