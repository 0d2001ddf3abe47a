"""Progression through a totally ordered hierarchy, with tabling, as an Earley parser has it.

A *call* is a compound task in a state. It is worked out once, and each of its *answers*, which is a state that it can
end in, goes to every item that waits for it. So the search ends wherever the states are finite, left recursion or not.
An *item* is a stage with its values, within a call and in a state. Call 0 is the top network.
"""

from __future__ import annotations

from math import inf

from prodsys.containers import BatchedMeter, FloatVector, Heap, IntVector
from prodsys.database.words import Words
from prodsys.errors import RunError
from prodsys.language.values import Row
from prodsys.planning.hierarchical import stage as kinds
from prodsys.planning.hierarchical.claims import Claims
from prodsys.planning.hierarchical.crowding import Crowding
from prodsys.planning.hierarchical.stage import Stage
from prodsys.planning.hierarchical.trail_space import TrailSpace
from prodsys.planning.lifted.numbering import Sequences
from prodsys.planning.lifted.space import StepJoin
from prodsys.search.algorithm import Search
from prodsys.search.space import Heuristic

_MATCH, _STEP, _CALL, _TAIL_CALL, _RETURN = kinds.MATCH, kinds.STEP, kinds.CALL, kinds.TAIL_CALL, kinds.RETURN
# The order of the items: as written, which is depth first; depth first over calls and answers, and by width between
# them; by the crowding of their places; or by cost, as A* has it.
WRITTEN, NEAREST, GUIDED, CHEAPEST = range(4)
_WRITTEN, _NEAREST, _GUIDED = WRITTEN, NEAREST, GUIDED
_STALE = 2.0**31  # the rank of an item whose last step gave no new fact, beyond that of any other
_DELAY = 12.0  # of an item that is put off, in doublings of crowding
_NO_CHILD, _NO_MATCH_YET = -1, -2
_NEW, _PUT_OFF, _DONE = range(3)
# Matches and steps come in batches, each when those before it have been tried. The first is small in written order.
_FEW_MATCHES, _MANY_MATCHES, _GROWTH = 4, 64, 8
_SPARE_CALLS = 1000  # so many may be begun again, and one more for each that is new
_HEAD = 3  # an item's stage, call and state come before its values
_FOR_A_GOAL = 3  # steps, that an unmet goal counts as
_ROW_WORK, _ITEM_WORK = 15, 150


class Progression(Search):
    """`parents` has the item before each in its call, and `arrivals` the step's move, or the answer, in between.

    A call's answer is the item at its `RETURN` stage. `furthest` is the one of the `failures` that got furthest,
    `deepest` the most items on the way to any item, and `busiest` the stage of the method that has applied most often.
    """

    def __init__(
        self, space: TrailSpace, stages: list[Stage], top: Stage | None, order: int, meter: BatchedMeter
    ) -> None:
        super().__init__(space, Heuristic(), meter)
        self._trail, self._database, self._stages, self._top, self._order = space, space.database, stages, top, order
        self._items, self._calls, self._answers = Sequences(), Sequences(), Sequences()
        self._item, self._key, self._values, self._other = Words(), Words(), Words(), Words()
        self._costs, self._lengths, self._fates = FloatVector(), IntVector(), IntVector()
        # By call: its latest waiting item and answer; and of its first caller, what has been spent and is left to do.
        self._last_waiting, self._last_answer, self._outer = IntVector(), IntVector(), FloatVector()
        self._outer_hopes: list[int] = []
        self._latest, self._makers = IntVector(), IntVector()  # the call of each in `_calls`, and the one that made it
        # By call, the stack's size as it began, or -1 once it has nothing left there. `_open` has both, innermost last.
        self._floors, self._open = IntVector(), IntVector()
        # For an item that waits, or is an answer, the one of its call before it. For any other, how many it has listed.
        self._earlier = IntVector()
        self._stack, self._heap, self._fresh = IntVector(), Heap(), IntVector()
        # The work between one call or answer and the next is a leg. A stale one is known by its complement.
        self._legs, self._leg, self._leg_count, self._seen = IntVector(), 0, 0, Sequences()
        self._batch = _FEW_MATCHES if order == WRITTEN else _MANY_MATCHES
        self._is_guided, self._crowding, self._claims = order in (NEAREST, GUIDED), Crowding(), Claims(space, _HEAD)
        self.bound = inf
        self.last = self.furthest = -1
        self.deepest, self.failures = 0, IntVector()
        self.busiest = top

    def initialize(self) -> None:
        self._add_call(-1, 0.0, 0)
        if self._top is not None:
            self._begin(self._top, 0, 0)
            self._add(self._top, -1, _NO_MATCH_YET, 0.0, 0)
        self._queue_fresh()

    def step(self) -> None:
        work = self._database.work
        item = self._next_item()
        if item == -1:
            self.exhaust()
            return
        self._items.load(item if item >= 0 else -2 - item, self._item)
        stage = self._stages[self._item.data[0]]
        if item < 0:
            item = -2 - item
            self._leg = self._legs.data[item]
            most = _GROWTH * min(self._earlier.data[item], 200_000_000)
            if stage.kind == _MATCH:
                self._add_matches(item, stage, most)
            else:
                self._take(item, stage, most)
        elif self._fates.data[item] == _NEW:
            self._judge(item, stage)
        elif self._fates.data[item] == _PUT_OFF:
            self._expand(item, stage)
        self._queue_fresh()
        if self.last < 0:  # a limit must not cost the plan
            self.meter.spend(_ITEM_WORK + _ROW_WORK * (self._database.work - work))

    def stage_of(self, item: int) -> Stage:
        self._items.load(item, self._other)
        return self._stages[self._other.data[0]]

    def state_of(self, item: int) -> int:
        self._items.load(item, self._other)
        return self._other.data[2]

    def values(self, item: int) -> Row:
        self._items.load(item, self._other)
        return self._database.symbols.row(self._other.data, _HEAD, self._other.size - _HEAD)

    def cost_of(self, item: int) -> float:
        return self._costs.data[item]

    def arguments(self, number: int) -> Row:
        """Those that an item gives its task, or its caller."""
        self._items.load(number, self._other)
        stage = self._stages[self._other.data[0]]
        self._pick_given(stage, self._other)
        return self._database.symbols.row(self._key.data, 0, self._key.size)

    def caller(self, number: int) -> int:
        """The first item to wait for this one's call; -1 in the top network."""
        self._items.load(number, self._other)
        waiting = self._last_waiting.data[self._other.data[1]]
        while waiting >= 0 and self._earlier.data[waiting] >= 0:
            waiting = self._earlier.data[waiting]
        return waiting

    def _next_item(self) -> int:
        """-1 if there is none; below that, -2 less an item whose further matches are wanted."""
        while self._open.size > 0 and self._open.data[self._open.size - 1] >= self._stack.size:
            self._open.pop()
            self._floors.data[self._open.pop()] = -1
        if self._stack.size > 0:
            return self._stack.pop()
        if self._heap.values.size == 0:
            return -1
        self.frontier = self._heap.keys.data[0]
        return self._heap.pop()

    def _judge(self, item: int, stage: Stage) -> None:
        """The guided orders only put an item off, as their hopes may be too narrow, and a clash may be mended."""
        call, state = self._item.data[1], self._item.data[2]
        is_hopeless = self._is_hopeless(stage, call, state)
        if self._is_guided and (is_hopeless or (stage.claims and self._claims.clash(call, stage, self._item, state))):
            self._fates.data[item] = _PUT_OFF
            self._heap.push(2 * _STALE if self._order == _NEAREST else self.frontier + _DELAY, -item, item)
        elif is_hopeless:
            self.pruned += 1
            self._fail(item)
        else:
            self._expand(item, stage)

    def _is_hopeless(self, stage: Stage, call: int, state: int) -> bool:
        """Whether a goal is unmet that nothing which is left could give. A method's alternatives have other hopes."""
        if self._trail.unmet.data[state] == 0 or stage.method is not None:
            return False
        self._trail.go_to(state, False)
        return bool(self._trail.missing & ~(stage.hopes | self._outer_hopes[call]))

    def _expand(self, item: int, stage: Stage) -> None:
        call, state = self._item.data[1], self._item.data[2]
        self._fates.data[item], self._leg = _DONE, self._legs.data[item]
        self.expanded += 1
        if stage.kind == _MATCH:
            self._match(item, stage)
        elif stage.kind == _STEP:
            self._take(item, stage, self._batch)
        elif stage.kind == _RETURN:
            self._answer(item, stage)
        elif stage.kind == _CALL:
            self._call(item, stage)
        elif stage.kind == _TAIL_CALL:
            self._enter(item, stage, call)
        else:
            self._trail.go_to(state, stage.reads_derived)
            assert stage.lister is not None
            first = stage.lister(self._database.symbols.row(self._item.data, _HEAD, self._item.size - _HEAD))
            if first is not None:
                self._begin(first, call, state)
                self._add(first, item, _NO_CHILD, self._costs.data[item], self._lengths.data[item] + 1)

    def _match(self, item: int, stage: Stage) -> None:
        """The matches come before any further ones, and those before the next alternative."""
        is_found = self._add_matches(item, stage, self._batch)
        if is_found and stage.method is not None:
            stage.uses += 1
            if self.busiest is None or stage.uses > self.busiest.uses:
                self.busiest = stage
        arrival = self.arrivals.data[item]
        if is_found and arrival == _NO_MATCH_YET:
            arrival = _NO_CHILD
        otherwise = stage.otherwise.stage()
        while not is_found and otherwise is not None and not self._has_match(otherwise):
            otherwise = otherwise.otherwise.stage()
        if otherwise is not None:
            self._begin(otherwise, self._item.data[1], self._item.data[2])
            self._key.extend(self._item.data, _HEAD, self._item.size - _HEAD)
            self._add(otherwise, self.parents.data[item], arrival, self._costs.data[item], self._lengths.data[item])
        elif not is_found and (arrival == _NO_MATCH_YET or stage.method is None):
            self._fail(item)

    def _has_match(self, stage: Stage) -> bool:
        """Most alternatives have none, and so need no item."""
        assert stage.join is not None
        self._trail.go_to(self._item.data[2], stage.reads_derived)
        self.meter.spend(_ITEM_WORK // 2)
        return stage.join.first(self._item.data, _HEAD)

    def _add_matches(self, item: int, stage: Stage, most: int) -> bool:
        """The first so many, and whether there is any. An error waits until the matches before it have been tried."""
        call, state, cost, join = self._item.data[1], self._item.data[2], self._costs.data[item], stage.join
        assert join is not None
        self._trail.go_to(state, stage.reads_derived)
        following = stage.following.stage() if join.first(self._item.data, _HEAD) else None
        if following is None:
            return False
        known, count, has_more = self.states, 0, True
        while has_more and count < most:
            self._begin(following, call, state)
            self._key.extend(join.frame.data, join.results, stage.width)
            self._add(following, item, _NO_CHILD, cost, self._lengths.data[item] + 1)
            count += 1
            try:
                has_more = join.next()
            except RunError:
                if self.states == known:
                    raise
                break
        if has_more:
            self._leave_rest(item, following, count)
        return True

    def _leave_rest(self, item: int, stage: Stage, listed: int) -> None:
        self._earlier.data[item] = listed
        self._queue(-2 - item, stage, self._item, self._costs.data[item], self.states)

    def _take(self, item: int, stage: Stage, most: int) -> None:
        """The first so many steps of each operator."""
        self._trail.go_to(self._item.data[2], stage.reads_derived)
        longest = 0
        for join in stage.operators:
            longest = max(longest, self._take_by(item, stage, join, most))
        if longest == most:
            self._leave_rest(item, stage, most)
        elif longest == 0:
            self._fail(item)

    def _take_by(self, item: int, stage: Stage, join: StepJoin, most: int) -> int:
        self._pick_given(stage, self._item)
        self._other.size, count = 0, 0
        self._other.extend(self._key.data, 0, self._key.size)
        while count < most and self._trail.find_step(join, self._other, count == 0):
            count += 1
            move = self._trail.keep_move()
            if self._order == _NEAREST:
                self._judge_novelty(self._legs.data[item])
            self._spread(stage, self._item)
            for place in range(stage.free.size):
                self._values.push(join.frame.data[join.results + stage.free.data[place]])
            cost = self._trail.cost(move)
            self._go_on(item, stage, self._item.data[1], self._trail.state_after(move), move, cost, 1)
        return count

    def _judge_novelty(self, leg: int) -> None:
        """Whether the step that was just found gives a fact for the first time in its leg."""
        trail, known = self._trail, self._seen.count
        leg = max(leg, ~leg)
        for place in range(trail.flips.size):
            if not trail.facts.is_true.data[trail.flips.data[place]]:
                self._key.size = 0
                self._key.push(leg)
                self._key.push(trail.flips.data[place])
                self._seen.number(self._key)
        self._leg = leg if self._seen.count > known or trail.flips.size == 0 else ~leg

    def _new_leg(self) -> None:
        self._leg_count += 1
        self._leg = self._leg_count

    def _call(self, item: int, stage: Stage) -> None:
        callee, following = stage.callee.stage(), stage.following.stage()
        if callee is None or following is None:
            self._fail(item)
            return
        self._pick_given(stage, self._item)
        self._key.push(callee.number)
        self._key.push(self._item.data[2])
        key, own = self._calls.number(self._key), self._item.data[1]
        if key == self._latest.size:
            self._latest.push(-1)
        call = self._latest.data[key]
        # A call prunes by its callers' hopes, so for one with more it begins again.
        hopes = self._outer_hopes[own] | following.hopes | (self._outer_hopes[call] if call >= 0 else 0)
        if call < 0 or hopes != self._outer_hopes[call] or self._must_begin_again(call, own):
            call = self._latest.data[key] = self._outer.size
            spent = self._costs.data[item] if self._order > _GUIDED else 0.0
            outer = self._outer.data[own] + spent + self._left(following)
            self._add_call(own, outer, hopes)
            if self._is_guided:
                self._claims.add_call(own, stage, self._item, self._item.data[2])
            if self._order == _GUIDED:
                self._crowding.add_call(own, stage.number)
            self._new_leg()
            self._enter(item, stage, call)
        self._earlier.data[item], self._last_waiting.data[call] = self._last_waiting.data[call], item
        first, answer = self._fresh.size, self._last_answer.data[call]
        while answer >= 0:
            self._deliver(answer, item)
            answer = self._earlier.data[answer]
        self._reverse_fresh(first)

    def _must_begin_again(self, call: int, own: int) -> bool:
        """Written order tries a later task's other methods before an earlier one's. So a call that has given an answer
        and has more to try is shared only with those that it has led to. The bound on copies keeps the search finite.
        """
        if self._floors.data[call] < 0 or self._last_answer.data[call] < 0:
            return False
        while own > call:
            own = self._makers.data[own]
            self.meter.spend(2)
        return own != call and self._outer.size < 2 * self._latest.size + _SPARE_CALLS

    def _enter(self, item: int, stage: Stage, call: int) -> None:
        callee = stage.callee.stage()
        if callee is None:
            self._fail(item)
            return
        self._begin(callee, call, self._item.data[2])
        self._spread(stage, self._item)
        for place in range(stage.given.size):
            self._key.push(self._values.data[stage.given.data[place]])
        cost = self._costs.data[item] if stage.kind == _TAIL_CALL else 0.0
        self._add(callee, item if stage.kind == _TAIL_CALL else -1, _NO_MATCH_YET, cost, self._lengths.data[item] + 1)

    def _answer(self, item: int, stage: Stage) -> None:
        call, state = self._item.data[1], self._item.data[2]
        if call == 0:
            if self._trail.is_goal(state):
                self.last = item
                self.succeed([])
            else:
                self._fail(item)
            return
        if self._stack.size <= self._floors.data[call]:
            self._floors.data[call] = -1
        self._pick_given(stage, self._item)
        self._key.push(call)
        self._key.push(state)
        known = self._answers.count
        if self._answers.number(self._key) < known:
            return
        self._earlier.data[item], self._last_answer.data[call] = self._last_answer.data[call], item
        first, waiting = self._fresh.size, self._last_waiting.data[call]
        while waiting >= 0:
            self._deliver(item, waiting)
            waiting = self._earlier.data[waiting]
        self._reverse_fresh(first)

    def _deliver(self, answer: int, waiting: int) -> None:
        self._items.load(answer, self._other)
        state, returning = self._other.data[2], self._stages[self._other.data[0]]
        self._pick_given(returning, self._other)
        self._items.load(waiting, self._other)
        stage = self._stages[self._other.data[0]]
        self._spread(stage, self._other)
        self._values.extend(self._key.data, 0, self._key.size)
        self.meter.spend(_ITEM_WORK)
        self._new_leg()
        length = max(self._lengths.data[answer] - self._lengths.data[waiting], 0) + 1
        self._go_on(waiting, stage, self._other.data[1], state, answer, self._costs.data[answer], length)

    def _go_on(self, item: int, stage: Stage, call: int, state: int, arrival: int, cost: float, length: int) -> None:
        """To the stage after a subtask, whose arguments are now all among the values."""
        for place in range(0, stage.alike.size, 2):
            if self._values.data[stage.alike.data[place]] != self._values.data[stage.alike.data[place + 1]]:
                return
        following = stage.following.stage()
        if following is not None:
            self._begin(following, call, state)
            for place in range(stage.kept.size):
                self._key.push(self._values.data[stage.kept.data[place]])
            self._add(following, item, arrival, self._costs.data[item] + cost, self._lengths.data[item] + length)

    def _spread(self, stage: Stage, item: Words) -> None:
        self._values.size = 0
        self._values.extend(item.data, _HEAD, item.size - _HEAD)
        self._values.extend(stage.constants.data, 0, stage.constants.size)

    def _pick_given(self, stage: Stage, item: Words) -> None:
        self._spread(stage, item)
        self._key.size = 0
        for place in range(stage.given.size):
            self._key.push(self._values.data[stage.given.data[place]])

    def _begin(self, stage: Stage, call: int, state: int) -> None:
        self._key.size = 0
        self._key.push(stage.number)
        self._key.push(call)
        self._key.push(state)

    def _left(self, stage: Stage) -> float:
        return stage.least_cost if self._order > _GUIDED else stage.fewest_steps

    def _rank(self, stage: Stage, call: int, state: int, cost: float) -> float:
        own = cost if self._order > _GUIDED else _FOR_A_GOAL * self._trail.unmet.data[state]
        return self._outer.data[call] + self._left(stage) + own

    def _add(self, stage: Stage, parent: int, arrival: int, cost: float, length: int) -> None:
        """The item in `_key`, if it is new, or is now reached more cheaply where that counts."""
        self.generated += 1
        self.meter.spend(_ITEM_WORK // 2)
        if self._order > _GUIDED and self._rank(stage, self._key.data[1], self._key.data[2], cost) >= self.bound:
            return
        item = self._items.number(self._key)
        if self.enter(item, parent, arrival):
            self._costs.push(cost)
            self._lengths.push(min(length, 1_000_000_000))
            self.deepest = max(self.deepest, self._lengths.data[item])
            self._fates.push(_NEW)
            self._earlier.push(-1)
            self._legs.push(self._leg)
        elif self._order > _GUIDED and cost < self._costs.data[item] and self._fates.data[item] == _NEW:
            self.parents.data[item], self.arrivals.data[item], self._costs.data[item] = parent, arrival, cost
        else:
            return
        self._queue(item, stage, self._key, cost, item)

    def _queue(self, entry: int, stage: Stage, item: Words, cost: float, age: int) -> None:
        """The entry is as `_next_item` gives it."""
        call, state = item.data[1], item.data[2]
        if self._order == _WRITTEN:
            self._fresh.push(entry)
        elif self._order == _NEAREST:
            rank = self._rank(stage, call, state, cost)
            self._heap.push(-self._leg if self._leg >= 0 else _STALE + self._leg, rank + age / _STALE, entry)
        elif self._order == _GUIDED:
            self._heap.push(self._crowding.visit(stage.number, call, self._trail.progress(state)), age, entry)
        else:
            self._heap.push(self._rank(stage, call, state, cost), -cost, entry)

    def _add_call(self, maker: int, outer: float, hopes: int) -> None:
        self._open.push(self._outer.size)
        self._open.push(self._stack.size)
        self._floors.push(self._stack.size)
        self._makers.push(maker)
        self._outer.push(outer)
        self._outer_hopes.append(hopes)
        self._last_waiting.push(-1)
        self._last_answer.push(-1)

    def _reverse_fresh(self, first: int) -> None:
        last = self._fresh.size - 1
        while first < last:
            self._fresh.data[first], self._fresh.data[last] = self._fresh.data[last], self._fresh.data[first]
            first, last = first + 1, last - 1

    def _queue_fresh(self) -> None:
        while self._fresh.size > 0:
            self._stack.push(self._fresh.pop())
        self.count_lists(self._stack.size + self._heap.values.size, self.expanded)

    def _fail(self, item: int) -> None:
        self.dead_ends += 1
        self.failures.push(item)
        if self.furthest < 0 or self._lengths.data[item] > self._lengths.data[self.furthest]:
            self.furthest = item
