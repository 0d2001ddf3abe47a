"""Large neighbourhood search over plans: take out the steps of a few goals, and fit those goals in again.

A goal's own steps are the one that reaches it, and those that lead there by subjects (see `means_ends`) and serve
no other goal: a parcel's loading and unloading. Each has a *purpose*, the literal that it is there for. A *support*
only prepares for such steps, as a van's drive does. A *loose* step has no known use, as where it changes a number.

A trial edits the plan into a draft, which need not be valid, and follows that. A support that does not apply is left
out. Where another step does not, means-ends analysis finds a way to its purpose, or to its conditions.
"""

from __future__ import annotations

from array import array
from math import fsum, inf

from prodsys.containers import BatchedMeter, FloatVector, IntVector, ints
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.heuristics.delete_relaxation import Relaxation
from prodsys.planning.plans.means_ends import MeansEnds

_SUPPORT, _LOOSE = -1, -2  # in place of a purpose
_NOBODY, _SHARED = -1, -2  # in place of a goal
_LONGEST_CHAIN = 12
_MOST_FIXES = 3
_FAR = 20  # in mean steps


class Draft:
    def __init__(self) -> None:
        self.steps, self.purposes = IntVector(), IntVector()

    def clear(self) -> None:
        self.steps.size = self.purposes.size = 0

    def add(self, operator: int, purpose: int) -> None:
        self.steps.push(operator)
        self.purposes.push(purpose)

    def drop_last_supports(self) -> None:
        while self.steps.size > 0 and self.purposes.data[self.steps.size - 1] == _SUPPORT:
            self.steps.size = self.purposes.size = self.steps.size - 1


class GoalReplanner:
    """`moves` is the best plan so far, of that `cost`, so a limit may stop a trial.

    Trials go on from any plan that is no worse than the last, or with `slack`, worse by up to that many mean steps.
    """

    def __init__(
        self, space: GroundSpace, relaxation: Relaxation, moves: list[int], meter: BatchedMeter, seed: int
    ) -> None:
        self._space = space
        self._meter = meter
        self.moves = array("i", moves)
        self.cost = fsum(map(space.cost, moves))
        self.slack = 0.0
        self._walk = MeansEnds(space, relaxation, self.cost / len(moves) if self.cost > 0 else 1.0, meter)
        self._walk.seed(seed)
        self._walk.most_work += 60 * len(moves)  # a long plan may have long ways in it
        self._basic_literals = 2 * space.task.basic_count
        self._plan, self._draft, self._spare = Draft(), Draft(), Draft()
        # For each step of the plan: the goal whose own it is, the goal that it serves, and the action by which it does.
        self._owners, self._served, self._actions = IntVector(), IntVector(), IntVector()
        self._purposes = IntVector()  # of the walk's steps
        self._goals, self._taken_out, self._initial = IntVector(), IntVector(), IntVector()
        self._last_gains = ints(relaxation.goal, -1)  # of each literal
        self._gainers, self._earlier_gains = IntVector(), IntVector()  # each gain's step, and the gain that it repeats
        self._rarity = ints(relaxation.goal)
        self._initial_rarity = ints(relaxation.goal, 2)
        self._sums, self._choices, self._places = FloatVector(), IntVector(), IntVector()
        self._trials = self._depth = 0
        self._start()

    def _start(self) -> None:
        self._walk.start()
        for literal in range(len(self._rarity)):
            if self._space.truth[literal]:
                self._initial_rarity[literal] = 0
                if not literal & 1:
                    self._initial.push(literal)
        for move in self.moves:
            self._walk.take(move)
        self._list_goals(list(self._space.task.goal))
        self._adopt()

    def _list_goals(self, literals: list[int]) -> None:
        """A derived goal stands for the basic literals from which the plan derives it."""
        walk, seen = self._walk, set(literals)
        for literal in literals:
            if literal < self._basic_literals:
                self._goals.push(literal)
                continue
            for axiom in walk.achievers.row(literal):
                if self._space.applies(axiom):
                    literals += [each for each in walk.preconditions.row(axiom) if each not in seen]
                    seen.update(walk.preconditions.row(axiom))
                    break

    def trial(self) -> bool:
        """Returns whether it found a cheaper plan than any before."""
        walk, count = self._walk, self._plan.steps.size
        self._meter.spend(200)
        if count == 0:
            return False
        self._trials += 1
        walk.bound = self._plan_cost + self.slack * walk.unit * walk.below(1024) / 1024.0
        self._depth = 2 if self._trials == 1 else 1 + walk.below(2)  # with less, more is fitted in at better places
        self._taken_out.size = 0
        if self._trials == 1:
            self._draft_without_supports(0, count)
        elif walk.below(10) == 0:
            self._draft_without_supports(walk.below(count), 2 + walk.below(40))
        else:
            self._draft_without_goals()
        if not (self._follow_with_fixes() and self._put_back() and self._finish()):
            return False
        self._adopt()
        if walk.cost >= self.cost * (1 - 1e-9):
            return False
        self.moves, self.cost = walk.steps.to_array(), walk.cost
        return True

    def _draft_without_supports(self, first: int, count: int) -> None:
        plan = self._plan
        self._draft.clear()
        for place in range(plan.steps.size):
            if plan.purposes.data[place] != _SUPPORT or not first <= place < first + count:
                self._draft.add(plan.steps.data[place], plan.purposes.data[place])

    def _draft_without_goals(self) -> None:
        """Those of a random step and of some near it. A loose step that is picked goes too."""
        plan, walk, loose = self._plan, self._walk, -1
        place = walk.below(plan.steps.size)
        for _ in range(1 if walk.below(2) else 2 + walk.below(2 + 2 * (self.slack > 0))):
            while place < plan.steps.size and plan.purposes.data[place] == _SUPPORT:
                place += 1
            if place >= plan.steps.size:
                break
            if plan.purposes.data[place] == _LOOSE:
                loose = place
            elif not self._is_taken_out(self._owners.data[place]):
                self._taken_out.push(self._owners.data[place])
            place += 1 + walk.below(3)
        self._draft.clear()
        is_after_gap = False
        for place in range(plan.steps.size):
            if plan.purposes.data[place] != _SUPPORT:
                is_after_gap = place == loose or self._is_taken_out(self._owners.data[place])
                if is_after_gap:
                    self._draft.drop_last_supports()
            if not is_after_gap:
                self._draft.add(plan.steps.data[place], plan.purposes.data[place])

    def _is_taken_out(self, goal: int) -> bool:
        place = 0
        while place < self._taken_out.size and self._taken_out.data[place] != goal:
            place += 1
        return place < self._taken_out.size

    def _put_back(self) -> bool:
        """Each goal in turn, in a random order, into the whole walk or a random stretch; a few are left for the end."""
        walk, goals = self._walk, self._taken_out
        while goals.size > 0:
            place = walk.below(goals.size)
            goal, goals.data[place] = goals.data[place], goals.data[goals.size - 1]
            goals.size -= 1
            first, last = 0, walk.steps.size
            if walk.below(2):
                first = walk.below(last + 1)
                first, last = max(first - 10 - last // 8, 0), min(first + 10 + last // 8, last)
            if self._space.truth[goal] or walk.below(8) == 0:
                continue
            if self._draft_with(goal, goal, first, last) and not self._follow_with_fixes():
                return False
        return True

    def _finish(self) -> bool:
        """Go on to the goals that do not hold. The way to one may undo another."""
        walk = self._walk
        for _ in range(_MOST_FIXES):
            place = 0
            while place < self._goals.size and walk.achieve(self._goals.data[place], self._depth):
                place += 1
            if self._space.unmet_goals_here() == 0:
                return walk.cost <= walk.bound
            if place < self._goals.size and not (self._draft_with_fix() and self._follow_with_fixes()):
                break
        return False

    def _follow_with_fixes(self) -> bool:
        for _ in range(_MOST_FIXES):
            stuck = self._follow()
            if stuck == self._draft.steps.size:
                return True
            self._draft, self._spare = self._spare, self._draft
            if not self._draft_with_fix():
                break
            for place in range(stuck, self._spare.steps.size):
                self._draft.add(self._spare.steps.data[place], self._spare.purposes.data[place])
        return False

    def _draft_with_fix(self) -> bool:
        """A condition that cannot be met where it is needed, such as for a charged battery, is met a little earlier."""
        walk, end = self._walk, self._walk.steps.size
        if walk.blocker < 0 or walk.cost > walk.bound:
            return False
        self._mark_supports()
        return self._draft_with(walk.blocker, _LOOSE, max(end - 3 - walk.below(20), 0), end)

    def _mark_supports(self) -> None:
        while self._purposes.size < self._walk.steps.size:
            self._purposes.push(_SUPPORT)

    def _follow(self) -> int:
        """Walk along the draft. Returns the place at which that failed, or else its length."""
        walk, draft, space = self._walk, self._draft, self._space
        walk.start()
        self._purposes.size = 0
        for place in range(draft.steps.size):
            operator, purpose, before = draft.steps.data[place], draft.purposes.data[place], walk.steps.size
            if purpose >= 0 and space.truth[purpose]:
                continue
            is_done = True
            if space.applies(operator):
                walk.take(operator)
            elif purpose >= 0:
                is_done = walk.achieve(purpose, self._depth)
            elif purpose == _LOOSE and (is_done := walk.enable(operator, self._depth)):
                walk.take(operator)
            self._mark_supports()
            if not is_done or walk.cost > walk.bound:
                return place
            if walk.steps.size > before:
                self._purposes.data[walk.steps.size - 1] = purpose
        return draft.steps.size

    def _draft_with(self, literal: int, purpose: int, first: int, last: int) -> bool:
        """Draft the walk with a chain of steps to the literal, placed within a stretch of it."""
        walk = self._walk
        self._rate_literals(first, last)
        walk.way.size = 0
        if not walk.find_chain(literal, self._rarity) or walk.way.size > 2 * _LONGEST_CHAIN:
            return False
        walk.way.data[walk.way.size - 1] = purpose
        self._place_chain(first, last)
        self._draft.clear()
        link, is_after_link = 0, False
        for place in range(walk.steps.size + 1):
            while link < self._places.size and self._places.data[link] == place:
                if walk.owner[walk.way.data[2 * link]] >= 0:
                    self._draft.drop_last_supports()
                    self._draft.add(walk.owner[walk.way.data[2 * link]], walk.way.data[2 * link + 1])
                link, is_after_link = link + 1, True
            if place < walk.steps.size and not (is_after_link and self._purposes.data[place] == _SUPPORT):
                self._draft.add(walk.steps.data[place], self._purposes.data[place])
                is_after_link = False
        return True

    def _rate_literals(self, first: int, last: int) -> None:
        walk = self._walk
        self._rarity[:] = self._initial_rarity
        for gain in range(walk.gains.size):
            literal = walk.gains.data[gain]
            if gain < walk.first_gain.data[first]:
                self._rarity[literal], self._rarity[literal ^ 1] = 0, 1
            else:
                self._rarity[literal] = min(self._rarity[literal], gain >= walk.first_gain.data[last])
        self._meter.spend(len(self._rarity) // 4 + 3 * walk.gains.size)

    def _place_chain(self, first: int, last: int) -> None:
        """By dynamic programming: in order, close together, and where the walk is nearest to their conditions."""
        walk, width, links = self._walk, last - first + 1, self._walk.way.size // 2
        delay = walk.unit * walk.below(16) / 200.0
        self._sums.size = self._choices.size = self._places.size = 0
        for _ in range(width):
            self._sums.push(0)
        for link in range(links):
            least, choice = inf, 0
            for place in range(width):
                least += delay
                if self._sums.data[place] <= least:
                    least, choice = self._sums.data[place], place
                self._sums.data[place] = least + walk.unit * walk.below(1024) / 2048.0
                self._choices.push(choice)
            action = walk.way.data[2 * link]
            for entry in range(walk.preconditions.start[action], walk.preconditions.start[action + 1]):
                literal = walk.preconditions.items[entry]
                if link == 0 or literal != walk.subject(action):
                    self._add_distances(
                        literal, literal != walk.subject(action) and walk.uses_up(action, literal), first
                    )
            self._places.push(0)
        choice = 0
        for place in range(width):
            if self._sums.data[place] < self._sums.data[choice]:
                choice = place
        for link in range(links - 1, -1, -1):
            self._places.data[link] = first + choice
            choice = self._choices.data[link * width + choice]
        self._meter.spend(20 * links * width)

    def _add_distances(self, wanted: int, is_resource: bool, first: int) -> None:
        """How far the walk is from a literal at each place. To lack a resource matters little: another may do."""
        walk, nearest, far = self._walk, -1, self._walk.unit * (0.5 if is_resource else _FAR)
        if wanted >= self._basic_literals or self._rarity[wanted ^ 1] > 0:
            return
        walk.measure(wanted, is_resource)
        if self._initial_rarity[wanted] == 0:
            nearest = wanted
        for place in range(self._initial.size):
            if walk.distance(self._initial.data[place]) < (inf if nearest < 0 else walk.distance(nearest)):
                nearest = self._initial.data[place]
        gain = 0
        for place in range(first, first + self._sums.size):
            while gain < walk.first_gain.data[place]:
                if walk.distance(walk.gains.data[gain]) < inf:
                    nearest = walk.gains.data[gain]
                elif walk.gains.data[gain] ^ 1 == nearest:
                    nearest = -1
                gain += 1
            self._sums.data[place - first] += far if nearest < 0 else min(walk.distance(nearest), far)
        self._meter.spend(2 * self._initial.size + 4 * (gain + self._sums.size))

    def _adopt(self) -> None:
        """Make the walk the plan, and find the role of each step by going back along the causal links."""
        walk, plan = self._walk, self._plan
        self._plan_cost = walk.cost
        plan.clear()
        self._owners.size = self._served.size = self._actions.size = self._gainers.size = self._earlier_gains.size = 0
        for step in range(walk.steps.size):
            plan.add(walk.steps.data[step], _LOOSE)
            self._owners.push(_NOBODY)
            self._served.push(_NOBODY)
            self._actions.push(walk.steps.data[step])
            for gain in range(walk.first_gain.data[step], walk.first_gain.data[step + 1]):
                self._earlier_gains.push(self._last_gains[walk.gains.data[gain]])
                self._last_gains[walk.gains.data[gain]] = gain
                self._gainers.push(step)
        for place in range(self._goals.size):
            if (gain := self._last_gains[self._goals.data[place]]) >= 0:
                self._give(gain, self._goals.data[place])
        for step in range(walk.steps.size - 1, -1, -1):
            for gain in range(walk.first_gain.data[step + 1] - 1, walk.first_gain.data[step] - 1, -1):
                self._last_gains[walk.gains.data[gain]] = self._earlier_gains.data[gain]
            action = self._actions.data[step]
            for entry in range(walk.preconditions.start[action], walk.preconditions.start[action + 1]):
                if (gain := self._last_gains[walk.preconditions.items[entry]]) >= 0:
                    self._link(gain, action, self._served.data[step])
        self._meter.spend(40 * walk.steps.size)

    def _give(self, gain: int, goal: int) -> None:
        step = self._gainers.data[gain]
        self._owners.data[step] = self._served.data[step] = goal
        self._plan.purposes.data[step] = self._walk.gains.data[gain]
        self._actions.data[step] = self._walk.rules.data[gain]

    def _link(self, gain: int, action: int, goal: int) -> None:
        """An action that serves the goal needs what an earlier step gained."""
        walk, purposes, step = self._walk, self._plan.purposes, self._gainers.data[gain]
        literal, served = walk.gains.data[gain], self._served.data[step]
        if purposes.data[step] == _LOOSE:
            purposes.data[step] = _SUPPORT
        if goal in (_NOBODY, served):
            return
        is_subject = literal == walk.subject(action)
        if is_subject and served == _NOBODY and goal != _SHARED:
            self._give(gain, goal)
        elif purposes.data[step] == self._owners.data[step] != _NOBODY:  # the step that reaches a goal stays its own
            self._served.data[step] = _SHARED if is_subject else served
        elif is_subject or not walk.uses_up(action, literal):
            self._served.data[step], self._owners.data[step], purposes.data[step] = _SHARED, _NOBODY, _SUPPORT
