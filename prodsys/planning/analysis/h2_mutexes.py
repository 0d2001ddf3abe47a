"""h² mutexes: pairs of literals that hold together in no state of any plan. They reveal operators that no plan uses.

It runs h^2 forwards from the start and backwards from the goal, each pass within what the last has left
(Alcázar and Torralba, 2015). A table has a row of 64-bit words for each literal, with a bit for each partner; a
literal that can hold is its own partner. It is for tasks without conditional effects and axioms.
"""

from __future__ import annotations

from array import array

from prodsys.containers import BatchedMeter, IntVector, JaggedArray, JaggedArrayBuilder, ints
from prodsys.grounding.task import Task

_WORD = 0xFFFFFFFFFFFFFFFF
_NEGATIONS = 0xAAAAAAAAAAAAAAAA
_MOST_PASSES = 6


class H2Mutexes:
    def __init__(self, task: Task, meter: BatchedMeter) -> None:
        self._task = task
        self._meter = meter
        self._literals = 2 * task.atom_count
        self._width = self._literals // 64 + 1
        self._before = task.conditions
        self._results = task.results
        self._possible = array("Q", [_WORD]) * (self._literals * self._width)
        self._reached = array("Q")
        self._row = array("Q", [0]) * self._width
        self._changed_at = ints(self._literals)
        self._clock = 0
        self._gained = IntVector()
        self._alive = ints(task.operator_count, True)
        for literal in range(self._literals):
            self._possible[literal * self._width + (literal >> 6)] ^= (_WORD & 1) << ((literal ^ 1) & 63)
        self.knows_dead_ends = False  # whether some pair can be reached, but leads to no goal
        self._describe()

    def _describe(self) -> None:
        """List each operator's effects, where an add beats a delete, and all that it leaves true."""
        effects, after = JaggedArrayBuilder(), JaggedArrayBuilder()
        given = ints(self._literals, -1)
        for operator in range(len(self._alive)):
            for negated in range(2):
                for place in range(self._results.start[operator], self._results.start[operator + 1]):
                    literal = self._results.items[place]
                    if literal & 1 == negated and given[literal ^ 1] != operator:
                        given[literal] = operator
                        effects.push(literal)
                        after.push(literal)
            for place in range(self._before.start[operator], self._before.start[operator + 1]):
                literal = self._before.items[place]
                if given[literal] != operator and given[literal ^ 1] != operator:
                    after.push(literal)
            effects.end_row()
            after.end_row()
        self.effects, self._after = effects.finish(), after.finish()

    def find(self) -> None:
        """A limit may stop this: what is known by then holds."""
        for number in range(_MOST_PASSES):
            alive = sum(self._alive)
            self._pass(number % 2 == 1)
            if number > 0 and sum(self._alive) == alive:
                break
        self._reached = array("Q")

    def reduced(self) -> tuple[Task, list[int]]:
        """The task without the operators that no plan uses. Atoms keep their numbers; the list has the operators'."""
        task = self._task
        conditions, results, kept = JaggedArrayBuilder(), JaggedArrayBuilder(), []
        for operator in range(len(self._alive)):
            if self._alive[operator]:
                kept.append(operator)
                conditions.copy_row(self._before, operator)
                conditions.end_row()
                results.copy_row(self.effects, operator)
                results.end_row()
        smaller = task._replace(
            conditions=conditions.finish(),
            results=results.finish(),
            owner=array("i", range(len(kept))),
            operator_count=len(kept),
            axiom_start=len(kept),
            costs=array("d", map(task.costs.__getitem__, kept)),
            steps=array("i", map(task.steps.__getitem__, kept)),
        )
        return smaller, kept

    def excludes(self, atoms: IntVector) -> bool:
        """Whether the state with just these atoms is on the way of no plan."""
        for word in range(self._width):
            self._row[word] = _NEGATIONS
        self._row[self._width - 1] &= ((_WORD & 1) << (self._literals & 63)) - 1
        for place in range(atoms.size):
            self._row[atoms.data[place] >> 5] ^= (_WORD & 3) << (2 * atoms.data[place] & 63)
        self._meter.spend(atoms.size * self._width)
        strangers = 0
        for place in range(atoms.size):
            first = 2 * atoms.data[place] * self._width
            for word in range(self._width):
                strangers |= self._row[word] & ~self._possible[first + word]
        return strangers != 0

    def together(self, one: int, other: int) -> bool:
        return self._possible[one * self._width + (other >> 6)] >> (other & 63) & 1 != 0

    def allows(self, lists: JaggedArray, row: int, literal: int) -> bool:
        """Whether the literal can hold along with all those of a list."""
        place = lists.start[row]
        while place < lists.start[row + 1] and self.together(lists.items[place], literal):
            place += 1
        return place == lists.start[row + 1] and self.together(literal, literal)

    def _pass(self, backwards: bool) -> None:
        self._reached = array("Q", [0]) * len(self._possible)
        self._list_ends(backwards)
        for word in range(self._width):
            self._row[word] = 0
        self._give()
        needs = self._after if backwards else self._before
        tried_at, applied = ints(len(self._alive), -1), ints(len(self._alive))
        clock, last = -1, len(self._alive) - 1
        while clock != self._clock:
            clock = self._clock
            for place in range(len(self._alive)):
                operator = last - place if backwards else place  # they are numbered as they are reached from the start
                if self._alive[operator] and self._has_news(needs, operator, tried_at[operator]):
                    tried_at[operator] = self._clock
                    if applied[operator] or self._is_reached(needs, operator):
                        applied[operator] = self._apply(operator, backwards)
            self._meter.spend(3 * len(self._alive))
        if backwards:
            for word in range(len(self._possible)):
                self.knows_dead_ends |= self._possible[word] != self._reached[word]
        self._possible, self._alive = self._reached, applied

    def _list_ends(self, backwards: bool) -> None:
        """Put in `_gained` what holds at the start, or could hold at the goal."""
        builder = JaggedArrayBuilder()
        builder.add_row(self._task.goal)
        goal, initial = builder.finish(), set(self._task.initial)
        self._gained.size = 0
        for literal in range(self._literals):
            if self.allows(goal, 0, literal) if backwards else (literal >> 1 in initial) != literal & 1:
                self._gained.push(literal)

    def _has_news(self, needs: JaggedArray, operator: int, since: int) -> bool:
        place, end = needs.start[operator], needs.start[operator + 1]
        while place < end and self._changed_at[needs.items[place]] <= since:
            place += 1
        return place < end or needs.length(operator) == 0

    def _is_reached(self, needs: JaggedArray, operator: int) -> bool:
        for place in range(needs.start[operator], needs.start[operator + 1]):
            for entry in range(needs.start[operator], place + 1):
                other = needs.items[entry]
                if not self._reached[needs.items[place] * self._width + (other >> 6)] >> (other & 63) & 1:
                    return False
        return True

    def _apply(self, operator: int, backwards: bool) -> bool:
        """Pair what the operator gives with all that can last through it. False if it leads nowhere."""
        needs, leaves = (self._after, self._before) if backwards else (self._before, self._after)
        width = self._width
        for word in range(width):
            self._row[word] = _WORD if needs.length(operator) > 0 else 0
        if needs.length(operator) == 0:
            for literal in range(self._literals):
                bit = (_WORD & 1) << (literal & 63)
                self._row[literal >> 6] |= self._reached[literal * width + (literal >> 6)] & bit
        for place in range(needs.start[operator], needs.start[operator + 1]):
            first = needs.items[place] * width
            for word in range(width):
                self._row[word] &= self._reached[first + word]
        for place in range(leaves.start[operator], leaves.start[operator + 1]):
            if not self.allows(leaves, operator, leaves.items[place]):
                return False
            first = leaves.items[place] * width
            for word in range(width):
                self._row[word] &= self._possible[first + word]
        self._gained.size = 0
        for place in range(self.effects.start[operator], self.effects.start[operator + 1]):
            literal = self.effects.items[place]
            self._row[literal >> 6] &= _WORD ^ (_WORD & 3) << (literal & 62)
            if not backwards or self.allows(leaves, operator, literal):
                self._gained.push(literal)
            if backwards and self.allows(leaves, operator, literal ^ 1):
                self._gained.push(literal ^ 1)
        self._meter.spend((width + leaves.length(operator)) * (needs.length(operator) + 2 * leaves.length(operator)))
        self._give()
        return True

    def _give(self) -> None:
        """Pair the `_gained` literals with each other, and with those in `_row`."""
        width, now = self._width, self._clock + 1
        for place in range(self._gained.size):
            literal = self._gained.data[place]
            self._row[literal >> 6] |= (_WORD & 1) << (literal & 63)
        for place in range(self._gained.size):
            literal = self._gained.data[place]
            bit = (_WORD & 1) << (literal & 63)
            for word in range(width):
                news = self._row[word] & self._possible[literal * width + word] & ~self._reached[literal * width + word]
                if news:
                    self._reached[literal * width + word] |= news
                    self._changed_at[literal] = self._clock = now
                    self._meter.spend(80)
                    other = 64 * word
                    while news:
                        if news & 1:
                            self._reached[other * width + (literal >> 6)] |= bit
                            self._changed_at[other] = now
                        skip = 1 if news & 0xFF else 8
                        news >>= skip
                        other += skip
