"""The delete relaxation of a ground task, and the heuristics that explore it once for each state:
h-max and h-add (Bonet and Geffner, 2001), and h-FF (Hoffmann and Nebel, 2001).

Its propositions are the task's literals, so that a delete achieves a negative condition, and two more:
`always` and `goal`. Its actions are the task's rules, and a last one that leads to `goal`. The negation of
a derived atom is taken to be free, which can only lower an estimate.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, BucketQueue, IntVector, JaggedArray, JaggedArrayBuilder, ints
from prodsys.planning.ground_space import GroundSpace
from prodsys.search.space import Heuristic

_UNREACHED = 2**31 - 1
_MAX_DISTANCE = 2**30


def _are_whole(costs: set[float], scale: float) -> bool:
    return all(abs(cost * scale - round(cost * scale)) <= cost * scale * 1e-14 for cost in costs)


class Relaxation:
    def __init__(self, space: GroundSpace) -> None:
        task = space.task
        self.space = space
        self._basic_literals = 2 * task.basic_count
        self.always = 2 * task.atom_count
        self.goal = self.always + 1
        self.owner = task.owner + ints(1, -1)
        self._write_preconditions()
        self.readers = self.preconditions.inverted(self.goal + 1)
        self._write_effects()
        self._negations = IntVector()
        for literal in range(1, self.always, 2):
            if self.readers.length(literal) > 0:
                self._negations.push(literal)
        self.starts = IntVector()
        self._achievers: JaggedArray | None = None
        self.size = len(self.preconditions.items) + len(self.effects.items) + self.goal

    def list_starts(self, state: int) -> None:
        """Fill `starts` with the propositions that a state has for free."""
        self.space.unpack(state)
        self.starts.size = 0
        self.starts.push(self.always)
        for place in range(self.space.true_atoms.size):
            self.starts.push(2 * self.space.true_atoms.data[place])
        for place in range(self._negations.size):
            literal = self._negations.data[place]
            if literal >= self._basic_literals or self.space.truth[literal]:
                self.starts.push(literal)

    def achievers(self) -> JaggedArray:
        if self._achievers is None:
            self._achievers = self.effects.inverted(self.goal + 1)
        return self._achievers

    def whole_costs(self) -> tuple[list[int], float]:
        """Each action's cost times a scale, rounded down so that estimates stay admissible; and the scale."""
        costs = self.space.task.costs
        distinct = set(costs)
        room = _MAX_DISTANCE / (max(distinct | {1e-9}) * (self.goal + 1))
        scale = 1.0
        while scale * 10 <= room and not _are_whole(distinct, scale):
            scale *= 10
        while scale > room:
            scale /= 2
        whole = {cost: round(cost * scale) - (round(cost * scale) / scale > cost) for cost in distinct}
        owners = self.space.task.owner
        return [whole[costs[owner]] if owner >= 0 else 0 for owner in owners] + [0], scale

    def _write_preconditions(self) -> None:
        conditions = self.space.task.conditions
        builder = JaggedArrayBuilder()
        seen = ints(self.goal, -1)
        for action in range(conditions.count):
            rule = action
            for _ in range(2):  # a conditional effect also needs what its operator needs
                for place in range(conditions.start[rule], conditions.start[rule + 1]):
                    if seen[conditions.items[place]] != action:
                        seen[conditions.items[place]] = action
                        builder.push(conditions.items[place])
                if self.owner[action] >= 0:
                    rule = self.owner[action]
            if builder.pending() == 0:
                builder.push(self.always)
            builder.end_row()
        builder.add_row([*self.space.task.goal, self.always])
        self.preconditions = builder.finish()

    def _write_effects(self) -> None:
        results = self.space.task.results
        builder = JaggedArrayBuilder()
        for action in range(results.count):
            for place in range(results.start[action], results.start[action + 1]):
                if self.readers.length(results.items[place]) > 0:
                    builder.push(results.items[place])
            builder.end_row()
        builder.add_row([self.goal])
        self.effects = builder.finish()


class MaxOrAddHeuristic(Heuristic):
    """The distance to the goal, where that of several propositions is their sum (h-add) or else their maximum (h-max).

    The maximum is admissible. Distances are in the operators' costs, or else in steps.
    """

    def __init__(self, relaxation: Relaxation, meter: BatchedMeter, additive: bool, by_cost: bool) -> None:
        self._relaxation = relaxation
        self._meter = meter
        self._additive = additive
        self._readers = relaxation.readers
        self._effects = relaxation.effects
        self._scale = 1.0
        self._work = 0
        actions = self._effects.count
        # For each action in turn: its unreached preconditions, and its cost plus the distances reached so far.
        self._fresh = ints(2 * actions)
        self._progress = ints(2 * actions)
        longest = 1
        for action in range(actions):
            self._fresh[2 * action] = self._relaxation.preconditions.length(action)
            self._fresh[2 * action + 1] = self._relaxation.owner[action] >= 0
            longest = max(longest, self._fresh[2 * action])
        self._ceiling = (_MAX_DISTANCE - 1) // longest if additive else _UNREACHED - 1
        if by_cost:
            costs, self._scale = relaxation.whole_costs()
            for action in range(actions):
                self._fresh[2 * action + 1] = costs[action]
        self.distance = ints(relaxation.goal + 1)
        self._supporter = ints(relaxation.goal + 1)
        self._queue = BucketQueue(2 * relaxation.goal)

    def estimate(self, state: int) -> float:
        distance = self._explore(state, self._relaxation.goal, ())
        return inf if distance == _UNREACHED else distance / self._scale

    def distances(self, state: int, forbidden: tuple[int, ...]) -> list[float]:
        """The distance of every literal, by ways that never use the forbidden ones."""
        self._explore(state, -1, forbidden)
        found = []
        for proposition in range(len(self.distance)):
            distance = self.distance[proposition]
            found.append(distance / self._scale if 0 <= distance < _UNREACHED else inf)
        return found

    def _explore(self, state: int, target: int, forbidden: tuple[int, ...]) -> int:
        relaxation = self._relaxation
        self._work = len(self._fresh) // 8 + len(self.distance)
        self._progress[:] = self._fresh
        for proposition in range(len(self.distance)):
            self.distance[proposition] = _UNREACHED
        for proposition in forbidden:
            self.distance[proposition] = -1
        self._queue.clear()
        relaxation.list_starts(state)
        for place in range(relaxation.starts.size):
            self.distance[relaxation.starts.data[place]] = 0
            self._supporter[relaxation.starts.data[place]] = -1
        for place in range(relaxation.starts.size):
            self._settle(relaxation.starts.data[place], 0)
        while target < 0 or self.distance[target] == _UNREACHED:
            proposition = self._queue.pop()
            if proposition < 0:
                break
            if self._queue.key == self.distance[proposition]:
                self._settle(proposition, self._queue.key)
        self._meter.spend(self._work)
        return self.distance[relaxation.goal]

    def _settle(self, proposition: int, distance: int) -> None:
        share = distance if self._additive else 0
        self._work += 8 + 2 * self._readers.length(proposition)
        for place in range(self._readers.start[proposition], self._readers.start[proposition + 1]):
            action = self._readers.items[place]
            self._progress[2 * action + 1] += share
            self._progress[2 * action] -= 1
            if self._progress[2 * action] == 0:
                reached = min(self._progress[2 * action + 1] + (distance - share), self._ceiling)
                for entry in range(self._effects.start[action], self._effects.start[action + 1]):
                    effect = self._effects.items[entry]
                    if reached < self.distance[effect]:
                        self.distance[effect] = reached
                        self._supporter[effect] = action
                        self._queue.push(reached, effect)


class FFHeuristic(MaxOrAddHeuristic):
    """FF: the cost of a relaxed plan of additive best supporters. It prefers those operators.

    `actions` lists the supporters, and `achieved` what each is there for.
    """

    def __init__(self, relaxation: Relaxation, meter: BatchedMeter, by_cost: bool) -> None:
        super().__init__(relaxation, meter, True, by_cost)
        self._in_plan = ints(relaxation.effects.count)
        self._plan = IntVector()
        self._wanted = IntVector()
        self.actions = IntVector()
        self.achieved = IntVector()

    def estimate(self, state: int) -> float:
        while self._plan.size > 0:
            self._in_plan[self._plan.pop()] = False
        if self._explore(state, self._relaxation.goal, ()) == _UNREACHED:
            return inf
        preconditions = self._relaxation.preconditions
        total = 0.0
        self.actions.size = self.achieved.size = 0
        self._wanted.push(self._relaxation.goal)
        while self._wanted.size > 0:
            proposition = self._wanted.pop()
            action = self._supporter[proposition]
            if action < 0:
                continue
            self._supporter[proposition] = -1
            self.actions.push(action)
            self.achieved.push(proposition)
            for place in range(preconditions.start[action], preconditions.start[action + 1]):
                self._wanted.push(preconditions.items[place])
            operator = self._relaxation.owner[action]
            if operator >= 0 and not self._in_plan[operator]:
                self._in_plan[operator] = True
                self._plan.push(operator)
                total += self._fresh[2 * operator + 1]
        return total / self._scale

    def weigh_costs(self, emphasis: int) -> None:
        """Count each step as 1, and a step of the mean cost as `emphasis` more."""
        costs = self._relaxation.space.task.costs
        share = emphasis * len(costs) / (sum(costs) or 1)
        for action in range(len(self._relaxation.owner)):
            if self._relaxation.owner[action] >= 0:
                self._fresh[2 * action + 1] = 1 + min(round(costs[self._relaxation.owner[action]] * share), 1000)

    def prefers(self, move: int) -> bool:
        return self._in_plan[move] != 0
