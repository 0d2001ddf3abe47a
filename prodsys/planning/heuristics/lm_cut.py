"""The admissible LM-cut heuristic (Helmert and Domshlak, 2009).

Each round finds a set of operators of which every plan needs one, adds the least of their costs to the
estimate, and takes it off them all. An action's supporter is its farthest precondition by the max
heuristic. The goal zone is what reaches the goal for free from supporter to effect, and the cut is every
action that enters the zone from outside: it is not narrowed by a second, forward pass.

A long path takes a round for each step, and each round reads the whole zone. So after many expensive rounds, one takes
all the cuts of the present justification graph at once, as a saturated cost partitioning of the max heuristic.

An operator's conditional effects share its cost, and axioms are free, so it applies to every ground task.
"""

from __future__ import annotations

from array import array
from math import inf

from prodsys.containers import BatchedMeter, BucketQueue, IntVector, ints
from prodsys.grounding.relevance import effects_by_operator
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.search.space import Heuristic

_UNREACHED = 2**31 - 1
_WORK = 5  # for each entry of a list that is read


class LandmarkCut(Heuristic):
    def __init__(self, space: GroundSpace, relaxation: Relaxation, meter: BatchedMeter) -> None:
        self._relaxation = relaxation
        self._meter = meter
        self._preconditions = relaxation.preconditions
        self._effects = relaxation.effects
        self._readers = relaxation.readers
        self._achievers = relaxation.achievers()
        self._conditional = effects_by_operator(space.task)
        costs, self._scale = relaxation.whole_costs()
        actions = len(costs)
        self._full_cost = array("i", costs)
        self._cost = ints(actions)
        self._missing = ints(actions)
        self._supporter = ints(actions)
        self._support = ints(actions)  # the supporter's distance
        self._in_cut = ints(actions)
        self._distance = ints(relaxation.goal + 1)
        self._in_zone = ints(relaxation.goal + 1)
        self._zone = IntVector()
        self._cut = IntVector()
        self._queue = BucketQueue(2 * relaxation.goal)
        self.most_rounds, self.most_work = 200, 4 * relaxation.size  # past both, all cuts are taken at once

    def estimate(self, state: int) -> float:
        self._cost[:] = self._full_cost
        self._explore(state)
        goal = self._relaxation.goal
        if self._distance[goal] == _UNREACHED:
            return inf
        total = 0.0
        rounds = work = 0
        while self._distance[goal] > 0:
            if rounds > self.most_rounds and work > self.most_work:
                total += self._take_all_cuts()
                self._explore(state)
                rounds = work = 0
                continue
            self._mark_zone(0)
            least = self._find_cut()
            total += least
            self._discount_cut(least)
            read = self._shorten()
            self._meter.spend(_WORK * read)
            rounds += 1
            work += read
        return total / self._scale

    def charged(self, operator: int) -> float:
        """How much of the last estimate rests on the operator: the rest also holds after a step with it."""
        return (self._full_cost[operator] - self._cost[operator]) / self._scale

    def _explore(self, state: int) -> None:
        relaxation = self._relaxation
        self._meter.spend(_WORK * relaxation.size)
        for action in range(len(self._cost)):
            self._missing[action] = self._preconditions.start[action + 1] - self._preconditions.start[action]
            self._supporter[action] = -1
        for proposition in range(len(self._distance)):
            self._distance[proposition] = _UNREACHED
        self._queue.clear()
        relaxation.list_starts(state)
        for place in range(relaxation.starts.size):
            self._distance[relaxation.starts.data[place]] = 0
            self._queue.push(0, relaxation.starts.data[place])
        while True:
            proposition = self._queue.pop()
            if proposition < 0:
                break
            distance = self._queue.key
            if distance == self._distance[proposition]:
                for place in range(self._readers.start[proposition], self._readers.start[proposition + 1]):
                    action = self._readers.items[place]
                    self._missing[action] -= 1
                    if self._missing[action] == 0:
                        self._supporter[action] = proposition
                        self._support[action] = distance
                        self._offer_effects(action)

    def _offer_effects(self, action: int) -> None:
        reached = self._support[action] + self._cost[action]
        for place in range(self._effects.start[action], self._effects.start[action + 1]):
            effect = self._effects.items[place]
            if reached < self._distance[effect]:
                self._distance[effect] = reached
                self._queue.push(reached, effect)

    def _mark_zone(self, most: int) -> None:
        """Mark what reaches the goal by actions that cost at most this much."""
        while self._zone.size > 0:
            self._in_zone[self._zone.pop()] = False
        self._zone.push(self._relaxation.goal)
        self._in_zone[self._relaxation.goal] = True
        done = 0
        while done < self._zone.size:
            proposition = self._zone.data[done]
            done += 1
            for place in range(self._achievers.start[proposition], self._achievers.start[proposition + 1]):
                action = self._achievers.items[place]
                supporter = self._supporter[action]
                if self._cost[action] <= most and supporter >= 0 and not self._in_zone[supporter]:
                    self._in_zone[supporter] = True
                    self._zone.push(supporter)

    def _find_cut(self) -> int:
        """Fill `_cut` with operators, and return the least of their costs."""
        least = _UNREACHED
        self._cut.size = 0
        for member in range(self._zone.size):
            proposition = self._zone.data[member]
            for place in range(self._achievers.start[proposition], self._achievers.start[proposition + 1]):
                action = self._achievers.items[place]
                supporter = self._supporter[action]
                if supporter >= 0 and not self._in_zone[supporter]:
                    operator = self._relaxation.owner[action]
                    if not self._in_cut[operator]:
                        self._in_cut[operator] = True
                        self._cut.push(operator)
                        least = min(least, self._cost[action])
        return least

    def _take_all_cuts(self) -> int:
        """Charge each action what it gains on the way to the goal, and return the goal's distance.

        If an operator cannot pay for all its conditional effects, it charges nothing and returns 0.
        """
        self._mark_zone(_UNREACHED)
        self._meter.spend(_WORK * self._relaxation.size)
        height, owner = self._distance[self._relaxation.goal], self._relaxation.owner
        left = ints(len(self._cost))
        left[:] = self._cost
        for action in range(len(self._cost)):
            if self._supporter[action] >= 0 and owner[action] >= 0:
                gain = 0
                for place in range(self._effects.start[action], self._effects.start[action + 1]):
                    effect = self._effects.items[place]
                    if self._in_zone[effect]:
                        gain = max(gain, min(self._distance[effect], height) - self._support[action])
                left[owner[action]] -= gain
                if left[owner[action]] < 0:
                    return 0
        for action in range(len(self._cost)):
            if owner[action] >= 0:
                self._cost[action] = left[owner[action]]
        return height

    def _discount_cut(self, amount: int) -> None:
        self._queue.clear()
        for member in range(self._cut.size):
            operator = self._cut.data[member]
            self._in_cut[operator] = False
            self._discount(operator, amount)
            for place in range(self._conditional.start[operator], self._conditional.start[operator + 1]):
                self._discount(self._conditional.items[place], amount)

    def _discount(self, action: int, amount: int) -> None:
        self._cost[action] -= amount
        if self._supporter[action] >= 0:
            self._offer_effects(action)

    def _shorten(self) -> int:
        """Pass the lowered distances on, and return the work that it took."""
        work = self._zone.size + self._cut.size
        while True:
            proposition = self._queue.pop()
            if proposition < 0:
                return work
            if self._queue.key == self._distance[proposition]:
                first, end = self._readers.start[proposition], self._readers.start[proposition + 1]
                work += end - first
                for place in range(first, end):
                    action = self._readers.items[place]
                    if self._supporter[action] == proposition:
                        self._choose_supporter(action)

    def _choose_supporter(self, action: int) -> None:
        best = self._supporter[action]
        for place in range(self._preconditions.start[action], self._preconditions.start[action + 1]):
            if self._distance[self._preconditions.items[place]] > self._distance[best]:
                best = self._preconditions.items[place]
        self._supporter[action] = best
        if self._distance[best] < self._support[action]:
            self._support[action] = self._distance[best]
            self._offer_effects(action)
