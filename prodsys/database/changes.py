"""The pending updates of one firing or step, and their net effect: an add list and a delete list."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from prodsys import native
from prodsys.database import indexes
from prodsys.database.indexes import Index
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words
from prodsys.errors import RunError
from prodsys.language.values import Fact, Row, written, written_fact
from prodsys.native import LONG_CHAIN, Memory, Unlinker

if TYPE_CHECKING:
    from prodsys.language import nodes
    from prodsys.language.program import Program

# How a `modify` gives a field its value.
KEPT = 0
COPIED = 1
COMPUTED = 2
_FEW = 8
_MOST_SPARE = 64
# What a request is for. The new row of a `modify` is a draft, and a question is blank until it is answered.
_ASSERT, _RETRACT, _MODIFY, _DRAFT, _BLANK = range(5)


class Change:
    """A request about a fact, whose words are in `Changes.cells`. The first about each fact stands for it."""

    following: Change | None  # in written order
    kind: int
    table: Table
    start: int
    effect: Any
    first: Change | None  # about the same fact, if that is another
    stands: bool
    # Of one that stands for its fact.
    draft: int  # while it is being modified: where its new words start, and after those, how each was given
    modified: Change | None  # the old row of the `modify` that makes this one
    retracted: bool
    asserted: bool
    # Once settled.
    row: int  # its number in the table, if it goes; otherwise -1
    place: int  # and among those that go
    comes: bool
    source: Change | None  # for the new row of a `modify`, the old one


class Changes:
    """Effects all read the database as it was, so they only gather here. An assertion beats a retraction.

    A `modify` that would make two facts one is an error, except in a step, whose states are just sets of facts.
    The requests are `count` changes from `head` on. They are used again after `clear`, as making objects is slow.
    """

    def __init__(self, program: Program, database: Database, owner: str, is_step: bool = False) -> None:
        self.program = program
        self.owner = owner
        self.cells = Words()
        self.head = self._spare = _blank()
        self.count = 0
        self._symbols = database.symbols
        self._is_step = is_step
        self._unlinker: Unlinker | None = None
        self._by_hash: dict[int, Change] | None = None  # only once there are too many to look through
        # The effects that only rules have, each with its values and, for `ask`, the request for its answer.
        self.commands: list[tuple[Any, Row, Change | None]] = []

    def add(self, effect: nodes.Effect | None, table: Table, source: Memory, start: int) -> None:
        change = self._new(_ASSERT)
        change.effect = effect
        self._fill(change, table, source, start)
        self._first_like(change)

    def retract(self, table: Table, source: Memory, start: int) -> None:
        change = self._first_like(self._fill(self._new(_RETRACT), table, source, start))
        change.retracted = True
        if change.draft >= 0:
            raise self._clash(change)

    def retract_all(self, table: Table, index: Index, key: Memory, start: int) -> None:
        slot = index.find(key, start)
        row = index.oldest(slot) if slot >= 0 else -1
        while row >= 0:
            self.retract(table, table.cells.data, table.start(row))
            row = index.links[2 * row + indexes.NEWER]

    def modify(self, effect: nodes.Modify | None, table: Table, source: Memory, old: int, new: int, how: Words) -> None:
        """The whole old row and the whole new one start at `old` and `new`. `how` has an entry for each column."""
        change = self._first_like(self._fill(self._new(_MODIFY), table, source, old))
        change.effect = effect
        if change.retracted:
            raise self._clash(change)
        if change.draft >= 0:
            self._modify_again(change, source, new, how)
        else:
            draft = self._fill(self._new(_DRAFT), table, source, new)
            self.cells.extend(how.data, 0, how.size)
            draft.source, change.draft = change, draft.start

    def command(self, effect: nodes.Effect, values: Row, asks: bool) -> None:
        self.commands.append((effect, values, self._new(_BLANK) if asks else None))

    def answer(self, blank: Change, table: Table, row: Row) -> None:
        given = self._words(table, row)
        blank.kind = _ASSERT
        self._first_like(self._fill(blank, table, given.data, 0))

    def assert_row(self, table: Table, row: Row) -> None:
        given = self._words(table, row)
        self.add(None, table, given.data, 0)

    def retract_row(self, table: Table, row: Row) -> None:
        given = self._words(table, row)
        self.retract(table, given.data, 0)

    def modify_row(self, table: Table, old: Row, new: Row) -> None:
        both, how = self._words(table, old), Words()
        for value in new:
            both.push(self._symbols.intern(value))
            how.push(COPIED)
        self.modify(None, table, both.data, 0, table.width, how)

    def require_unchanged(self, time: int) -> None:
        """Each fact to modify must still be the one that was there at this time."""
        for old in self._requests():
            if old.draft >= 0:
                row = old.table.find(self.cells.data, old.start)
                if row < 0 or old.table.age(row) > time:
                    message = f"{self.owner} modifies {self._text(old)}, which its own call has just changed or removed"
                    raise RunError(message, old.effect.position, "leave that fact to one of the two")

    def settle(self) -> bool:
        """Mark the facts that really go, and the requests whose facts really come. Returns whether there are any."""
        is_any = False
        request = self.head
        for _ in range(self.count):
            if request.kind == _ASSERT or request.kind == _DRAFT:
                change = self._first_like(request) if request.kind == _DRAFT else request
                change = change if change.first is None else change.first
                is_there = request.table.find(self.cells.data, request.start) >= 0
                if request.source is not None and not self._is_step:
                    self._require_apart(request.source, change, is_there)
                request.comes = not (is_there or change.asserted)
                change.asserted, is_any = True, is_any or request.comes
            request = self.after(request)
        change = self.head
        for _ in range(self.count):
            if change.stands and not change.asserted:
                change.row = change.table.find(self.cells.data, change.start)
                is_any = is_any or change.row >= 0
            change = self.after(change)
        return is_any

    def after(self, change: Change) -> Change:
        return change if change.following is None else change.following

    def clear(self) -> None:
        if self.commands:
            self.commands = []
        if self.count > _MOST_SPARE:
            self.head, self.cells, self._unlinker = _blank(), Words(), None
        self._by_hash, self._spare = None, self.head
        self.cells.size = self.count = 0

    def net(self) -> tuple[list[Fact], list[Fact]]:
        """The facts that go, and those that come. It is then ready for the next use."""
        self.settle()
        gone, added = [], []
        for change in self._requests():
            if change.row >= 0:
                gone.append((change.table.name, change.table.values(change.row)))
            if change.comes:
                added.append((change.table.name, self._row(change)))
        self.clear()
        return gone, added

    def wishes(self) -> dict[Fact, bool]:
        """Whether each fact that was asked about is to be there afterwards, even if it is so already."""
        self.settle()
        return {(each.table.name, self._row(each)): each.asserted for each in self._requests() if each.stands}

    def retractions(self) -> list[Fact]:
        """Those that have been asked for so far."""
        found, change = [], self.head
        for _ in range(self.count):
            if change.kind == _RETRACT:
                found.append((change.table.name, self._row(change)))
            change = self.after(change)
        return found

    def assertions(self) -> list[tuple[str, Row, Any]]:
        """Each assertion as it was asked for, with its effect. It is then ready for the next use."""
        found = [(each.table.name, self._row(each), each.effect) for each in self._requests() if each.kind == _ASSERT]
        self.clear()
        return found

    def _requests(self) -> list[Change]:
        found, change = [], self.head
        for _ in range(self.count):
            found.append(change)
            change = self.after(change)
        return found

    def _words(self, table: Table, row: Row) -> Words:
        table.fit(len(row))
        made = Words()
        for value in row:
            made.push(self._symbols.intern(value))
        return made

    def _row(self, change: Change) -> Row:
        return self._symbols.row(self.cells.data, change.start, change.table.width)

    def _text(self, change: Change) -> str:
        return written_fact(change.table.name, self._row(change))

    def _new(self, kind: int) -> Change:
        change = self._spare
        if change.following is None:
            change.following = _blank()
            if self.count == LONG_CHAIN:
                self._unlinker = Unlinker(change)
        self._spare = change.following
        self.count += 1
        change.first = change.source = change.modified = None
        change.stands = change.retracted = change.asserted = change.comes = False
        change.kind, change.draft, change.row = kind, -1, -1
        return change

    def _fill(self, change: Change, table: Table, source: Memory, start: int) -> Change:
        change.table, change.start = table, self.cells.size
        self.cells.extend(source, start, table.width)
        return change

    def _first_like(self, change: Change) -> Change:
        """The request that stands for its fact: itself, if no other does."""
        if self.count <= _FEW:
            other = self.head
            for _ in range(self.count if self.count > 1 else 0):
                if other.stands and self._are_alike(other, change):
                    change.first = other
                    return other
                other = self.after(other)
        else:
            if self._by_hash is None:
                self._by_hash = {}
                for other in self._requests():
                    if other.stands:
                        self._hashed(other, self._by_hash)
            other = self._hashed(change, self._by_hash)
            if other is not change:
                change.first = other
                return other
        change.stands = True
        return change

    def _hashed(self, change: Change, by_hash: dict[int, Change]) -> Change:
        hashed = native.mixed(0, change.table.number)
        for place in range(change.start, change.start + change.table.width):
            hashed = native.mixed(hashed, self.cells.data[place] >> 1)
        while True:
            other = by_hash.setdefault(hashed, change)
            if self._are_alike(other, change):
                return other
            hashed += 1

    def _are_alike(self, one: Change, other: Change) -> bool:
        if one.table is not other.table:
            return False
        for column in range(one.table.width):
            if (self.cells.data[one.start + column] ^ self.cells.data[other.start + column]) >> 1:
                return False
        return True

    def _require_apart(self, old: Change, new: Change, is_there: bool) -> None:
        """`new` stands for the row that `old` becomes, which no other fact may have or get."""
        other = new.modified
        if other is None and is_there and new is not old and not new.retracted and new.draft < 0:
            other = new
        if other is not None:
            both = f"{self._text(other)} and {self._text(old)}"
            message = f"{self.owner} would make one fact of two: {both} would both be {self._text(new)}"
            hint = "give the relation a field that tells them apart, or retract one of them"
            raise RunError(message, old.effect and old.effect.position, hint)
        new.modified = old

    def _clash(self, change: Change) -> RunError:
        message = f"{self.owner} both modifies and retracts {self._text(change)}"
        return RunError(message, change.effect.position, "keep one of the two effects")

    def _modify_again(self, change: Change, source: Memory, new: int, how: Words) -> None:
        cells, draft, width = self.cells.data, change.draft, change.table.width
        for column in range(width):
            if how.data[column] == KEPT:
                continue
            before, word = cells[draft + width + column], source[new + column]
            differ = before != KEPT and (cells[draft + column] ^ word) >> 1 != 0
            if differ or (before == COMPUTED and how.data[column] == COMPUTED):
                field = self.program.relations[change.table.name].fields[column].name
                first, second = written(self._symbols.value(cells[draft + column])), written(self._symbols.value(word))
                what, hint = f"two values, {first} and {second}", "change each field of a fact once"
                if not differ:
                    what = f"a computed value twice, {second} each time"
                    hint += ": each effect sees the old value, so add up the changes with sum(... for ...)"
                message = f"{self.owner} gives field {field} of {self._text(change)} {what}"
                raise RunError(message, change.effect.position, hint)
            cells[draft + column], cells[draft + width + column] = word, max(before, how.data[column])


def _blank() -> Change:
    change = Change()
    change.following = None
    return change


class Delta:
    """The rows that one commit has taken out of the tables, or those that it has put in.

    Each has its table's number, its own, and its *partner*: the other version of a fact that was modified, or -1.
    """

    def __init__(self, database: Database) -> None:
        self.size = 0
        self._tables = database.numbered
        self._entries = Words()

    def append(self, table: Table, row: int, partner: int) -> None:
        at = 3 * self.size
        if at + 3 > self._entries.size:
            self._entries.pad(at + 3)
        self._entries.data[at], self._entries.data[at + 1], self._entries.data[at + 2] = table.number, row, partner
        self.size += 1

    def table(self, place: int) -> Table:
        return self._tables[self._entries.data[3 * place]]

    def table_number(self, place: int) -> int:
        return self._entries.data[3 * place]

    def row(self, place: int) -> int:
        return self._entries.data[3 * place + 1]

    def partner(self, place: int) -> int:
        return self._entries.data[3 * place + 2]

    def set_partner(self, place: int, row: int) -> None:
        self._entries.data[3 * place + 2] = row

    def facts(self) -> list[Fact]:
        return [(self.table(place).name, self.table(place).values(self.row(place))) for place in range(self.size)]
