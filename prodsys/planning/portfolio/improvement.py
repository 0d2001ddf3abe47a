"""Makes a plan cheaper without searching anew (Nakhost and Müller, 2010).

Elimination drops a step with those that then no longer apply, if the goal is still reached. Neighbourhood search
expands the states nearest to the plan, and takes the cheapest path through them.
"""

from __future__ import annotations

from array import array

from prodsys.containers import Heap, IntVector, Pacer, ints
from prodsys.planning.packed import PackedSpace

_INFINITY = float("inf")


class Improver:
    """`moves` is a valid plan at all times, so a limit may stop any method. Each numbers the states afresh."""

    def __init__(self, space: PackedSpace, moves: list[int], pacer: Pacer) -> None:
        self._space = space
        self._pacer = pacer
        self.moves = array("i", moves)
        self.edges = 0  # that the last search followed

    def cost(self) -> float:
        total = 0.0
        for place in range(len(self.moves)):
            total += self._space._costs[self.moves[place]]
        return total

    def eliminate(self) -> None:
        space = self._space
        space.restart()
        kept = IntVector()
        state = first = 0
        while first < len(self.moves):
            kept.size = 0
            space.walk_from(state)
            for place in range(first + 1, len(self.moves)):
                if space._holds(self.moves[place]):
                    space.walk(self.moves[place])
                    kept.push(self.moves[place])
            self._pacer.spend(3 * (len(self.moves) - first))
            if space.unmet_goals_here() == 0:
                self.moves = array("i", self.moves[:first]) + kept.to_array()
            else:
                state = space.successor(state, self.moves[first])
                first += 1

    def search_nearby(self, edges: int) -> bool:
        """Follow about this many moves. Returns whether that covered every state, so that the plan is a cheapest."""
        space = self._space
        registry = space.restart()
        state = 0
        for place in range(len(self.moves)):
            state = space.successor(state, self.moves[place])
        on_plan = registry.count
        # The edges of the expanded states, which are the first in the registry; a goal has none.
        starts, moves, targets, is_goal = IntVector(), IntVector(), IntVector(), IntVector()
        starts.push(0)
        state = 0
        while state < registry.count and (state < on_plan or moves.size < edges):
            is_goal.push(space.is_goal(state))
            if not is_goal.data[state]:
                space.expand(state)
                for place in range(space.moves.size):
                    moves.push(space.moves.data[place])
                    targets.push(space.successor(state, space.moves.data[place]))
                self._pacer.spend((50 + 2 * registry.width) * space.moves.size)
            starts.push(moves.size)
            state += 1
        self.edges = moves.size
        self._take_cheapest(starts, moves, targets, is_goal)
        return state == registry.count

    def _take_cheapest(self, starts: IntVector, moves: IntVector, targets: IntVector, is_goal: IntVector) -> None:
        costs = array("d", [_INFINITY]) * is_goal.size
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
            self._pacer.spend(50 + starts.data[state + 1] - starts.data[state])
            for edge in range(starts.data[state], starts.data[state + 1]):
                target, reached = targets.data[edge], cost + self._space._costs[moves.data[edge]]
                if target < is_goal.size and reached < costs[target]:
                    costs[target], parents[target], arrivals[target] = reached, state, moves.data[edge]
                    queue.push(reached, depth + 1, target)
        path = []
        while state != 0:
            path.append(arrivals[state])
            state = parents[state]
        self.moves = array("i", reversed(path))
