"""Means-ends analysis that is quick and incomplete: it makes a literal hold at the end of a walk.

It searches backwards from the literal, along one condition of each action, and then takes the steps that it found.
That costs no more than the part of the task that it looks at, where a forward search pays for all of it in each state.

An action's *subject* is the condition that it is about: the one that the fewest actions read, of those that it uses up
if there are any. Subjects lead back along the places of one parcel, or of one van. The task's results only suggest
steps; what a step does is read from the walk.
"""

from __future__ import annotations

from array import array
from math import inf

from prodsys.containers import BatchedMeter, Heap, IntVector, ints
from prodsys.grounding.relevance import effects_by_operator
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation

_MOST_MEASURED = 100  # literals around one
_MOST_REPEATS = 100  # of a step that changes a number
_SECOND_CONDITION = 1000  # in mean steps: any way with one unmet condition at a time is better


class MeansEnds:
    """`steps` is the walk so far. The `gains` from `first_gain[i]` on are the literals that step i made true, each
    by one of the `rules`.

    A search leaves a `way`: actions, each followed by the literal that it is there for. `blocker` is the condition on
    which the walk last failed. `unit` is the cost of a typical step, and a walk fails once it costs more than `bound`.
    """

    def __init__(self, space: GroundSpace, relaxation: Relaxation, unit: float, meter: BatchedMeter) -> None:
        self._space = space
        self._meter = meter
        self.unit = unit
        self.preconditions = relaxation.preconditions
        self.achievers = relaxation.achievers()
        self.owner = relaxation.owner
        self._readers = relaxation.readers
        self._effects = effects_by_operator(space.task)
        self._subjects = ints(self.preconditions.count, -1)
        self._terms = space.task.numbers.terms if space.task.numbers else ints(space.task.atom_count, -1)
        self._goals = ints(self.preconditions.count, relaxation.always)  # one that each action gives
        for goal in space.task.goal:
            for action in self.achievers.row(goal):
                self._goals[action] = goal
        self.steps, self.first_gain, self.gains, self.rules = IntVector(), IntVector(), IntVector(), IntVector()
        self.way = IntVector()
        self.cost, self.bound = 0.0, inf
        self.most_work = 50_000  # for one search
        self.blocker = -1
        self._queue = Heap()
        self._search = 0
        self._reached_in = ints(relaxation.goal)  # the last search that reached each literal
        self._distances = array("d", [0]) * relaxation.goal
        self._readers_on_way, self._next = ints(relaxation.goal), ints(relaxation.goal)
        self._best, self._first_action, self._first_literal = inf, -1, -1
        self._random = 1

    def seed(self, seed: int) -> None:
        self._random = 1 + seed * 7919 % 2147483646

    def below(self, count: int) -> int:
        """A random number, the same on every machine."""
        self._random = self._random * 48271 % 2147483647
        return (self._random >> 4) % count

    def start(self) -> None:
        self._space.walk_from(0)
        self.steps.size = self.first_gain.size = self.gains.size = self.rules.size = self.way.size = 0
        self.first_gain.push(0)
        self.cost, self.blocker = 0, -1

    def take(self, operator: int) -> None:
        first = self.gains.size
        self._list_lacking(operator)
        for place in range(self._effects.start[operator], self._effects.start[operator + 1]):
            if self._space.applies(self._effects.items[place]):
                self._list_lacking(self._effects.items[place])
        self._space.walk(operator)
        end = first
        for place in range(first, self.gains.size):
            self.gains.data[end], self.rules.data[end] = self.gains.data[place], self.rules.data[place]
            end += self._space.truth[self.gains.data[place]]
        self._meter.spend(60 + 5 * (self.gains.size - first))
        self.gains.size = self.rules.size = end
        self.first_gain.push(end)
        self.steps.push(operator)
        self.cost += self._space.costs[operator]

    def _list_lacking(self, rule: int) -> None:
        results = self._space.results
        for place in range(results.start[rule], results.start[rule + 1]):
            if not self._space.truth[results.items[place]]:
                self.gains.push(results.items[place])
                self.rules.push(rule)

    def achieve(self, literal: int, depth: int) -> bool:
        """`depth` is how far it may go in making conditions hold for the steps that it finds."""
        first = self.way.size
        if self._space.truth[literal] or not self._find_way(literal):
            return self._space.truth[literal] != 0
        place, end = first, self.way.size
        while place < end and self._carry_out(self.way.data[place], self.way.data[place + 1], depth):
            place += 2
        self.way.size = first
        return place == end

    def _carry_out(self, action: int, literal: int, depth: int) -> bool:
        for _ in range(_MOST_REPEATS):
            if self._space.truth[literal]:
                return True
            if self.cost > self.bound or not self.enable(action, depth) or self.owner[action] < 0:
                break
            self.take(self.owner[action])
        return self._space.truth[literal] != 0

    def enable(self, action: int, depth: int) -> bool:
        """Make an action's conditions hold. The way to one may undo another, so it goes round again."""
        for _ in range(self.preconditions.length(action) + 1):
            lacking = self._unmet(action)
            if lacking < 0:
                return True
            if depth == 0 or not self.achieve(lacking, depth - 1):
                if self.blocker < 0 or self.achievers.length(lacking) > 0:
                    self.blocker = lacking
                break
        return False

    def _unmet(self, action: int) -> int:
        """A condition that does not hold, the subject before others, or -1."""
        if not self._space.truth[self.subject(action)]:
            return self.subject(action)
        for place in range(self.preconditions.start[action], self.preconditions.start[action + 1]):
            if not self._space.truth[self.preconditions.items[place]]:
                return self.preconditions.items[place]
        return -1

    def subject(self, action: int) -> int:
        if self._subjects[action] < 0:
            least = inf
            for place in range(self.preconditions.start[action], self.preconditions.start[action + 1]):
                literal = self.preconditions.items[place]
                rank = self._readers.length(literal) + (0 if self.uses_up(action, literal) else 1e9)
                if rank < least:
                    self._subjects[action], least = literal, rank
            self._meter.spend(20 * self.preconditions.length(action))
        return self._subjects[action]

    def uses_up(self, action: int, literal: int) -> bool:
        results = self._space.results
        place, end = results.start[action], results.start[action + 1]
        while place < end and results.items[place] != literal ^ 1:
            place += 1
        return place < end

    def _find_way(self, wanted: int) -> bool:
        """The cheapest from the end of the walk, judging each action's other conditions as they are now.

        If there is none, the `blocker` is the nearest comparison of numbers that it wanted.
        """
        truth, preconditions, work, comparison = self._space.truth, self.preconditions, 0, -1
        self._begin(wanted)
        while work < self.most_work and (literal := self._pop()) >= 0:
            work += 40 + 12 * self.achievers.length(literal)
            if comparison < 0 and self._terms[literal >> 1] >= 0:
                comparison = literal
            for entry in range(self.achievers.start[literal], self.achievers.start[literal + 1]):
                action, unmet, lacking = self.achievers.items[entry], 0, -1
                for place in range(preconditions.start[action], preconditions.start[action + 1]):
                    if not truth[preconditions.items[place]]:
                        unmet, lacking = unmet + 1, preconditions.items[place]
                if unmet > 1:
                    self._reach(self._unmet(action), action, literal, (unmet - 1) * _SECOND_CONDITION)
                else:  # of equal ways, that which reaches goals in passing
                    self._reach(lacking, action, literal, 0.005 + 0.005 * truth[self._goals[action]])
        self._meter.spend(work)
        if self._first_action < 0 <= comparison:
            self.blocker = comparison
        return self._list_way()

    def find_chain(self, wanted: int, rarity: array[int]) -> bool:
        """A way by subjects alone, picked at random from the good ones, to be fitted into the walk anywhere.

        `rarity` is 0 for a literal that holds in the stretch that is meant, 1 if it holds elsewhere, and else 2.
        """
        preconditions, work = self.preconditions, 0
        self._begin(wanted)
        while work < self.most_work and (literal := self._pop()) >= 0:
            work += 40 + 25 * self.achievers.length(literal)
            for entry in range(self.achievers.start[literal], self.achievers.start[literal + 1]):
                action, extra = self.achievers.items[entry], 0.5 + self.below(1024) / 512.0
                subject = self.subject(action)
                lacking = subject if rarity[subject] == 2 else -1
                for place in range(preconditions.start[action], preconditions.start[action + 1]):
                    if preconditions.items[place] != lacking:
                        extra += 0.5 * rarity[preconditions.items[place]]
                self._reach(lacking, action, literal, extra)
        self._meter.spend(work)
        return self._list_way()

    def measure(self, wanted: int, is_alone: bool) -> None:
        """Find the `distance` to a literal, by subjects, from the nearest others unless it `is_alone`."""
        self._begin(wanted)
        for _ in range(0 if is_alone else _MOST_MEASURED):
            if (literal := self._pop()) < 0:
                break
            self._meter.spend(40 + 12 * self.achievers.length(literal))
            for entry in range(self.achievers.start[literal], self.achievers.start[literal + 1]):
                self._reach(self.subject(self.achievers.items[entry]), self.achievers.items[entry], literal, 0.01)

    def distance(self, literal: int) -> float:
        return self._distances[literal] if self._reached_in[literal] == self._search else inf

    def _begin(self, wanted: int) -> None:
        self._search += 1
        self._best, self._first_action = inf, -1
        self._reached_in[wanted], self._distances[wanted], self._readers_on_way[wanted] = self._search, 0, -1
        self._queue.clear()
        self._queue.push(0, 0, wanted)

    def _pop(self) -> int:
        while self._queue.values.size > 0 and (distance := self._queue.keys.data[0]) < self._best:
            literal = self._queue.pop()
            if distance == self._distances[literal]:
                return literal
        return -1

    def _reach(self, lacking: int, action: int, literal: int, extra: float) -> None:
        """The action gives the literal once `lacking` holds, or at once if that is -1. `extra` is in mean steps."""
        distance = self._distances[literal] + extra * self.unit
        if self.owner[action] >= 0:
            distance += self._space.costs[self.owner[action]]
        if distance >= self._best:
            return
        if lacking < 0:
            self._best, self._first_action, self._first_literal = distance, action, literal
        elif distance < self.distance(lacking):
            self._reached_in[lacking], self._distances[lacking] = self._search, distance
            self._readers_on_way[lacking], self._next[lacking] = action, literal
            self._queue.push(distance, 0, lacking)

    def _list_way(self) -> bool:
        action, literal = self._first_action, self._first_literal
        while action >= 0:
            self.way.push(action)
            self.way.push(literal)
            action, literal = self._readers_on_way[literal], self._next[literal]
        return self._first_action >= 0
