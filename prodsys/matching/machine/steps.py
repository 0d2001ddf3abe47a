"""Plans: nested loops as a chain of steps, with all their state in a frame, so that they can be suspended."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

from prodsys import native
from prodsys.database import indexes, tables, words
from prodsys.database.indexes import Index
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.matching.machine.expressions import Expression, Frame, Key, chain_of, store, values_of
from prodsys.native import LONG_CHAIN, Memory, Unlinker

if TYPE_CHECKING:
    from prodsys.errors import Position

    class Judge(Protocol):
        def judge(self, error: Exception, frame: Frame, step: int, known: int, position: Position) -> None: ...


_END = object()
_SHARE = 8  # a range with more than this part of the rows is quicker to scan
_FEW_ROWS = 16  # and so is one with more than these, where any will do
_AGAIN = -2  # as a scan's place: it has tried the row that served last time, and is still to begin


def _compared(left: int, right: int, accepted: int) -> int:
    """`words.compared`, with its commonest case in line."""
    if (left | right) & 7:
        return words.compared(left, right, accepted)
    return 1 if left < right else 4 if left > right else 2


def excess_after(excess: int, work: int, expensive: int, due: int) -> int:
    """By how much recent work has been more than `expensive` each time. It is bounded, so that the past fades."""
    return max(-8 * due, min(excess + work - expensive, 2 * due))


class Step:
    """`start` finds its first way to go on, and `resume` the next. Only a loop has more than one."""

    following: Step | None
    retry: Step | None  # the nearest loop before it
    is_loop: bool
    # To judge an error by: how many conditions and variables of the trail came before it, and where it is written.
    trail: Judge | None
    place: int
    known: int
    position: Position

    def start(self, frame: Frame) -> bool:
        raise NotImplementedError

    def resume(self, frame: Frame) -> bool:
        return False


class Plan:
    def __init__(self) -> None:
        self.size = 0  # of a frame
        self.is_ordered = False  # its matches come condition by condition
        self.last_loop: Step | None = None
        self._first: Step | None = None
        self._last: Step | None = None
        self._length = 0
        self.facts: list[Scan] = []  # the steps that find a rule's facts

    def append(self, step: Step, is_loop: bool) -> None:
        step.following, step.retry, step.is_loop, step.trail = None, self.last_loop, is_loop, None
        if self._last is None:
            self._first = step
        else:
            self._last.following = step
        self._last, self._length = step, self._length + 1
        if self._length == LONG_CHAIN:
            self._unlinker = Unlinker(step)
        if is_loop:
            self.last_loop = step

    def last_step(self) -> Step | None:
        return self._last

    def first(self, frame: Frame) -> bool:
        """Whether there is a match, which is then in the frame."""
        return self._first is None or self._search(frame, self._first, True)

    def next(self, frame: Frame) -> bool:
        return self.last_loop is not None and self._search(frame, self.last_loop, False)

    def next_after_changes(self, frame: Frame) -> bool:
        """As `next`. The loops within one whose fact has gone need not run on."""
        for scan in self.facts:
            if not scan.has_its_row(frame):
                return self._search(frame, scan, False)
        return self.next(frame)

    def want_any(self) -> None:
        """Only whether there is a match will be asked."""
        step = self.last_loop
        while step is not None:
            if isinstance(step, Scan):
                scan = step
                scan.tries_last_first = True
            step = step.retry

    def exhaust(self, frame: Frame) -> None:
        goes_on = self.first(frame)
        while goes_on:
            goes_on = self.next(frame)

    def _search(self, frame: Frame, step: Step | None, is_new: bool) -> bool:
        while step is not None:
            try:
                while step is not None:
                    is_new = step.start(frame) if is_new else step.resume(frame)
                    step = step.following if is_new else step.retry
                return is_new
            except Exception as error:
                if step is None or step.trail is None:
                    raise
                step.trail.judge(error, frame, step.place, step.known, step.position)
                step, is_new = step.retry, False
        return False


class Rejections:
    """The longest run of a scan's rows that are known to fail a `test`: that some row of theirs is not in `blockers`.

    A rule that marks each fact as done, and starts its loop again at each firing, would otherwise pass over them all.
    """

    def __init__(self, test: Expression, blockers: Table, fewest: int) -> None:
        self.test, self.fewest = test, fewest
        self.count = self.first_age = self.last_age = self.last = 0
        self._blockers, self._removals = blockers, -1

    def check(self, table: Table) -> None:
        removals = self._blockers.version - self._blockers.size  # which only an addition leaves as it is
        if removals != self._removals or not table.holds(self.last, self.last_age):
            self._removals, self.count = removals, 0


class Scan(Step):
    """The rows that have some values, by an index. It is a loop unless one row is all that there can be, or is wanted.

    `block` has the age and the number of the present row, and its cells too if it `keeps_cells`.
    """

    def __init__(self, database: Database, table: Table, index: Index, keys: list[Expression], block: int) -> None:
        self.table, self.block = table, block
        self.key_at = 0  # registers for the key, and after those for the place among narrowed rows
        self.takes = Words()  # pairs of a column and the register for its word
        self.twins = Words()  # pairs of columns that must be equal
        self.filters = Words()  # a column, the outcomes that it must have when compared, and with which register
        self.keeps_cells = self.is_guarded = self.is_limited = self.excludes_limit = self.newest_first = False
        self._database, self._index, self._keys = database, index, Key(database, keys)
        self._version, self._slot = -1, -1  # of the table when a key that is constant was last found, and where
        self._narrowing: Any = None
        self.tries_last_first = False  # where any one match will do, the row that gave the last is a good guess
        self._visits = self._counted = self._excess = 0
        self._last = -1
        self.rejections: Rejections | None = None

    def narrow_by(self, make: Callable[[], object], inputs: list[Expression], expensive: int, due: int) -> None:
        """Once its `excess_after` its runs comes to `due`, `make` may give a `Narrowing`, which needs these inputs."""
        self._narrowing, self._inputs, self._expensive, self._is_made = make, inputs, expensive, False
        self._due = due

    def filter(self, left: int, accepted: int, right: int) -> None:
        """Pass over the rows that are sure to fail a comparison of two registers, if it takes just one of them."""
        columns = {self.takes.data[pair + 1]: self.takes.data[pair] for pair in range(0, self.takes.size, 2)}
        if left not in columns:
            left, accepted, right = right, accepted & 2 | accepted >> 2 | (accepted & 1) << 2, left
        if left in columns and right not in columns:
            self.filters.push(columns[left])
            self.filters.push(accepted)
            self.filters.push(right)

    def start(self, frame: Frame) -> bool:
        if not self.table.size:
            return False
        self._keys.write(frame, self.key_at)
        if not (self._keys.is_constant and self._version == self.table.version and not self._index.is_unique):
            self._version, self._slot = self.table.version, self._index.find(frame.data, self.key_at)
        slot, at = self._slot, self.key_at + self._keys.size
        if slot < 0:
            return False
        if self._narrowing is not None:
            frame.data[at] = -1
            self._excess = excess_after(self._excess, self._visits - self._counted, self._expensive, self._due)
            self._counted = self._visits
            if self._excess >= self._due and self._narrow(frame, self._index.count(slot)):
                return self._next_narrowed(frame)
        elif self.is_loop:
            frame.data[at] = -1
        if self.tries_last_first and self._index.is_there(self._last, frame.data, self.key_at):
            frame.data[at] = _AGAIN
            self._database.spend(1)
            fits = self._passes(self.table.cells.data, self.table.start(self._last), frame.data)
            if fits and self._take(frame, self._last, self.table.age(self._last)):
                return True
            frame.data[at] = -1
        return self._from(frame, self._first_in(slot, frame))

    def resume(self, frame: Frame) -> bool:
        if not self.is_loop:
            return False
        at = self.key_at + self._keys.size
        if frame.data[at] >= 0:
            return self._next_narrowed(frame)
        row, age = frame.data[self.block + 1], frame.data[self.block] >> 3
        if frame.data[at] != _AGAIN and row * self.table.stride < self.table.cells.size:
            if abs(self.table.cells.data[row * self.table.stride]) == age:
                return self._from(frame, self._after(row))
        slot = self._index.find(frame.data, self.key_at)
        row = -1 if slot < 0 else self._first_in(slot, frame)
        # The row's place has been used again, so the age says how far it got.
        while frame.data[at] != _AGAIN and row >= 0:
            if self.table.age(row) < age if self.newest_first else self.table.age(row) > age:
                break
            self._database.spend(1)
            row = self._after(row)
        frame.data[at] = -1
        return self._from(frame, row)

    def _first_in(self, slot: int, frame: Frame) -> int:
        oldest = self._index.oldest(slot)
        return self._index.newest(slot) if self.newest_first and self.table.age(oldest) <= frame.limit else oldest

    def has_constant_key(self) -> bool:
        return self._keys.is_constant

    def has_its_row(self, frame: Frame) -> bool:
        return self.table.holds(frame.data[self.block + 1], words.integer_of(frame.data[self.block]))

    def _after(self, row: int) -> int:
        if self._index.is_unique:
            return -1
        return self._index.links[2 * row + (indexes.OLDER if self.newest_first else indexes.NEWER)]

    def _from(self, frame: Frame, row: int) -> bool:
        """Take the first row that fits, from this one on."""
        limit = frame.limit - self.excludes_limit if self.is_limited else tables.NEVER
        if self.rejections is not None and self.table.size > self.rejections.fewest:
            return self._from_unrejected(frame, row, limit, self.rejections)
        cells, stride, visits = self.table.cells.data, self.table.stride, 0
        while row >= 0:
            visits += 1
            age = cells[row * stride]
            if 0 < age <= limit and self._passes(cells, row * stride + 1, frame.data) and self._take(frame, row, age):
                self._last = row
                break
            row = -1 if age > limit and not self.newest_first else self._after(row)
        self._visits += visits
        self._database.spend(visits)
        return row >= 0

    def _from_unrejected(self, frame: Frame, row: int, limit: int, run: Rejections) -> bool:
        """As `_from`, but it leaps over the run, and makes that longer."""
        table, visits, first, count = self.table, 0, 0, 0
        run.check(table)
        while row >= 0:
            visits += 1
            age = table.age(row)
            is_in_run = run.count > 0 and min(run.first_age, run.last_age) <= age <= max(run.first_age, run.last_age)
            if not (is_in_run or (0 < age <= limit and self._take(frame, row, age))):
                count = 0
            elif is_in_run:
                first, count, row = first if count else run.first_age, count + run.count, run.last
            elif run.test.holds(frame):
                break
            else:
                first, count = first if count else age, count + 1
            if count > run.count:
                run.first_age, run.last_age, run.last, run.count = first, table.age(row), row, count
            row = -1 if age > limit and not self.newest_first else self._after(row)
        self._visits += visits
        self._database.spend(visits)
        return row >= 0

    def _passes(self, cells: Memory, first: int, data: Memory) -> bool:
        filters, at = self.filters.data, 0
        while at < self.filters.size:
            if _compared(cells[first + filters[at]], data[filters[at + 2]], filters[at + 1]) & ~filters[at + 1]:
                return False
            at += 3
        return True

    def _take(self, frame: Frame, row: int, age: int) -> bool:
        table, data = self.table, frame.data
        cells, first = table.cells.data, row * table.stride + 1
        for pair in range(0, self.twins.size, 2):
            if (cells[first + self.twins.data[pair]] ^ cells[first + self.twins.data[pair + 1]]) >> 1:
                return False
        if self.is_guarded and table.rank(row) >= self._database.rank_limit:
            return False
        data[self.block], data[self.block + 1] = age << 3, row
        if self.keeps_cells:
            for column in range(table.width):
                data[self.block + 2 + column] = cells[first + column]
        for pair in range(0, self.takes.size, 2):
            data[self.takes.data[pair + 1]] = cells[first + self.takes.data[pair]]
        return True

    def _narrow(self, frame: Frame, count: int) -> bool:
        """Whether the rows to go through are now a shorter list."""
        if not self._is_made:
            self._narrowing, self._is_made = self._narrowing(), True
        if self._narrowing is None or count <= self._expensive:
            return False
        most = _FEW_ROWS if self.tries_last_first else count // _SHARE + 1
        rows = self._narrowing.rows(
            values_of(self._keys.expressions, frame), values_of(self._inputs, frame), count, most, self._visits
        )
        if rows is None:
            return False
        self._database.spend(self._expensive + _SHARE * len(rows))
        self._visits += count  # or its success would end its use
        found = []
        for row in rows:
            found.append((self.table.age(row), row))
        found.sort(reverse=self.newest_first)
        frame.hold(self, found)
        frame.data[self.key_at + self._keys.size] = 0
        return True

    def _next_narrowed(self, frame: Frame) -> bool:
        found, at = frame.held(self), self.key_at + self._keys.size
        limit = frame.limit - self.excludes_limit if self.is_limited else tables.NEVER
        while frame.data[at] < len(found):
            age, row = found[frame.data[at]]
            frame.data[at] += 1
            self._database.spend(1)
            if age <= limit and self.table.holds(row, age) and self._take(frame, row, age):
                return True
        return False


class Check(Step):
    def __init__(self, test: Expression) -> None:
        self._test = test

    def start(self, frame: Frame) -> bool:
        return self._test.holds(frame)


class Compare(Step):
    """A `Check` of two registers. The `test` says the same, for values that only Python can compare."""

    def __init__(self, left: int, accepted: int, right: int, test: Expression) -> None:
        self._left, self._accepted, self._right, self._test = left, accepted, right, test

    def start(self, frame: Frame) -> bool:
        outcome = _compared(frame.data[self._left], frame.data[self._right], self._accepted)
        return outcome & self._accepted != 0 if outcome else self._test.holds(frame)


class Assign(Step):
    """Values into consecutive registers."""

    def __init__(self, register: int, values: list[Expression]) -> None:
        self._register, self._values = register, chain_of(values)

    def start(self, frame: Frame) -> bool:
        store(self._values, frame, self._register)
        return True


class Take(Step):
    """A row that is in registers. Some must equal constants, and others are copied."""

    def __init__(self, compared: Words, constants: Key, at: int, pairs: Words) -> None:
        self._compared, self._constants, self._at = compared, constants, at
        self._pairs = pairs  # of a source and a target

    def start(self, frame: Frame) -> bool:
        data = frame.data
        if self._compared.size:
            self._constants.write(frame, self._at)
        for place in range(self._compared.size):
            if (data[self._compared.data[place]] ^ data[self._at + place]) >> 1:
                return False
        for pair in range(0, self._pairs.size, 2):
            data[self._pairs.data[pair + 1]] = data[self._pairs.data[pair]]
        return True


class Redefine(Step):
    """A variable that was given must equal its definition, and takes its form from that."""

    def __init__(self, register: int, value: Expression) -> None:
        self._register, self._value = register, value

    def start(self, frame: Frame) -> bool:
        word, given, symbols = self._value.evaluate(frame), frame.data[self._register], self._value.symbols
        outcome = words.compared(word, given, 2)
        if outcome != 2 and (outcome or symbols.value(word) != symbols.value(given)):
            return False
        frame.data[self._register] = symbols.intern(symbols.loose) if word == words.LOOSE else word
        return True


class Unpack(Step):
    """A fact that comes as one value, into its block."""

    def __init__(self, block: int, width: int, value: Expression) -> None:
        self._block, self._width, self._value = block, width, value

    def start(self, frame: Frame) -> bool:
        row = self._value.value(frame)
        if not isinstance(row, tuple) or len(row) != self._width:
            return False
        for column in range(self._width):
            frame.data[self._block + 2 + column] = self._value.symbols.intern(row[column])
        return True


class Keep(Step):
    """A value for Python, which the frame then holds for `None`."""

    def __init__(self, values: list[Expression]) -> None:
        self._values = values

    def start(self, frame: Frame) -> bool:
        frame.hold(None, values_of(self._values, frame))
        return True


class Each(Step):
    """The members of a collection, into a register."""

    def __init__(self, register: int, collection: Expression) -> None:
        self._register, self._collection = register, collection

    def start(self, frame: Frame) -> bool:
        frame.hold(self, iter(self._collection.value(frame)))
        return self.resume(frame)

    def resume(self, frame: Frame) -> bool:
        member = next(frame.held(self), _END)
        if member is _END:
            return False
        frame.data[self._register] = self._collection.symbols.intern(member)
        self._collection.database.spend(1)
        return True


class Union(Step):
    """The distinct values that any of the plans gives to some variables, into consecutive registers."""

    def __init__(self, database: Database, register: int, branches: list[tuple[Plan, list[Expression]]]) -> None:
        self._database, self._register, self._branches = database, register, branches

    def start(self, frame: Frame) -> bool:
        found = {}
        for plan, values in self._branches:
            is_found = plan.first(frame)
            while is_found:
                found[values_of(values, frame)] = True
                is_found = plan.next(frame)
        frame.hold(self, iter(found))
        return self.resume(frame)

    def resume(self, frame: Frame) -> bool:
        row = next(frame.held(self), None)
        if row is None:
            return False
        for place in range(len(row)):
            frame.data[self._register + place] = self._database.symbols.intern(row[place])
        self._database.spend(1)
        return True


class Sorted(Step):
    """All the matches of a plan, by a key. A match is `count` registers from `first`."""

    def __init__(self, plan: Plan, key: list[Expression], first: int, count: int) -> None:
        self._plan, self._key, self._first, self._count = plan, key, first, count

    def start(self, frame: Frame) -> bool:
        saved, keys = Words(), []
        is_found = self._plan.first(frame)
        while is_found:
            keys.append(values_of(self._key, frame))
            saved.extend(frame.data, self._first, self._count)
            is_found = self._plan.next(frame)
        frame.hold(self, (saved, iter(sorted(range(len(keys)), key=keys.__getitem__))))
        return self.resume(frame)

    def resume(self, frame: Frame) -> bool:
        saved, places = frame.held(self)
        place = next(places, -1)
        if place >= 0:
            native.copy_words(frame.data, self._first, saved.data, place * self._count, self._count)
        return bool(place >= 0)
