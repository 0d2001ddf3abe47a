"""The pending updates of one firing or step, and their net effect: an add list and a delete list."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from prodsys.database.tables import Table
from prodsys.errors import RunError
from prodsys.language.values import Row, written, written_fact

if TYPE_CHECKING:
    from prodsys.language import nodes
    from prodsys.language.program import Program

# Masks of what changes in a fact: bit 0 is its being there at all, and bit i + 1 is field i.
_EVERYTHING = -1
_FEW = 8


class Change:
    """A row that comes or goes. Made by `change_of`, as calling a class is slow."""

    table: Table
    row: Row
    age: int
    source: Change | None  # for the new row of a `modify`, the old one
    mask: int  # for a row that goes, what changes
    effect: Any
    draft: Row | None  # while a row is being modified: what it becomes
    given: tuple[int, ...]  # and the columns that effects have set
    computed: tuple[int, ...]  # and those of them whose values were computed
    modified: Change | None  # the old row of the `modify` that makes this one
    retracted: bool
    asserted: bool
    # For a row that has gone: the firing that made it, the one that removed it, and when that was.
    maker: Any
    remover: Any
    time: int


def change_of(table: Table, row: Row) -> Change:
    change = Change.__new__(Change)
    change.table = table
    change.row = row
    change.mask = _EVERYTHING
    change.source = change.modified = change.draft = change.maker = change.remover = None
    change.retracted = change.asserted = False
    return change


class Changes:
    """Effects all read the database as it was, so they only gather here. An assertion beats a retraction.

    A `modify` that would make two facts one is an error, except in a step, whose states are just sets of facts.
    """

    def __init__(self, program: Program, owner: str, is_step: bool = False) -> None:
        self.program = program
        self.owner = owner
        self._is_step = is_step
        self._touched: list[Change] = []
        self._by_fact: dict[tuple[Table, Row], Change] = {}  # only once there are too many to look through
        # In written order. A `modify` stands as a blank with a source, and an unanswered question as None.
        self.requests: list[Change | None] = []
        # The effects that only rules have, each with its values and, for `ask`, its place in `requests`.
        self.commands: list[tuple[Any, Row, int]] = []
        self.gone: list[Change] = []
        self.added: list[Change] = []

    def add(self, effect: nodes.Effect | None, table: Table, row: Row) -> None:
        change = self._touch(table, row)
        change.effect = effect
        self.requests.append(change)

    def retract(self, table: Table, rows: Any) -> None:
        for row in rows:
            change = self._touch(table, row)
            change.retracted = True
            if change.draft is not None:
                raise self._clash(change)

    def modify(
        self,
        effect: nodes.Modify | None,
        table: Table,
        row: Row,
        columns: tuple[int, ...],
        new: Row,
        computed: tuple[int, ...],
    ) -> None:
        """`new` is the whole row, with the values that this effect gives to `columns`, of which some are `computed`."""
        change = self._touch(table, row)
        change.effect = effect
        if change.retracted:
            raise self._clash(change)
        if change.draft is None:
            change.draft = new
            change.given = columns
            change.computed = computed
            request = change_of(table, row)
            request.source = change
            self.requests.append(request)
        else:
            self._modify_again(change, change.draft, columns, new, computed)

    def command(self, effect: nodes.Effect, values: Row) -> None:
        self.commands.append((effect, values, -1))

    def ask(self, effect: nodes.Ask, values: Row) -> None:
        self.commands.append((effect, values, len(self.requests)))
        self.requests.append(None)

    def answer(self, place: int, table: Table, row: Row) -> None:
        self.requests[place] = self._touch(table, row)

    def require_unchanged(self, time: int) -> None:
        """Each fact to modify must still be the one that was there at this time."""
        for request in self.requests:
            if request is not None and request.source is not None:
                if request.table.rows.get(request.row, time + 1) > time:
                    fact = written_fact(request.table.name, request.row)
                    message = f"{self.owner} modifies {fact}, which its own call has just changed or removed"
                    raise RunError(message, request.source.effect.position, "leave that fact to one of the two")

    def settle(self) -> None:
        """Fill `gone`, and `added` in written order, with what really changes; and get ready for the next use."""
        self.gone = []
        self.added = []
        for request in self.requests:
            if request is None:
                continue
            change, old = request, request.source
            if old is not None and old.draft is not None and not request.asserted:
                request.row = old.draft
                change = self._first_like(request)
                if not self._is_step:
                    self._require_apart(old, change)
            if not change.asserted:
                change.asserted = True
                if change.row not in change.table.rows:
                    change.source = old
                    self.added.append(change)
        for change in self._touched:
            if not change.asserted:
                change.age = change.table.rows.get(change.row, 0)  # ages start at 1
                if change.age:
                    change.retracted = True
                    self.gone.append(change)
        for change in self.added:
            self._link(change)
        self.clear()

    def clear(self) -> None:
        if self._by_fact:
            self._by_fact = {}
        if self.commands:
            self.commands = []
        self._touched = []
        self.requests = []

    def net(self) -> tuple[list[tuple[str, Row]], list[tuple[str, Row]]]:
        """The facts that go, and those that come."""
        self.settle()
        return [(c.table.name, c.row) for c in self.gone], [(c.table.name, c.row) for c in self.added]

    def wishes(self) -> dict[tuple[str, Row], bool]:
        """Whether each fact that was asked about is to be there afterwards, even if it is so already."""
        touched = self._touched
        self.settle()
        return {(change.table.name, change.row): bool(change.asserted) for change in touched}

    def _touch(self, table: Table, row: Row) -> Change:
        return self._first_like(change_of(table, row))

    def _first_like(self, change: Change) -> Change:
        """The one object that stands for this fact; the given one if it is the first."""
        if len(self._touched) < _FEW:
            for other in self._touched:
                if other.table is change.table and other.row == change.row:
                    return other
        else:
            if not self._by_fact:
                for other in self._touched:
                    self._by_fact[other.table, other.row] = other
            other = self._by_fact.setdefault((change.table, change.row), change)
            if other is not change:
                return other
        self._touched.append(change)
        return change

    def _link(self, change: Change) -> None:
        """A fact lives on through a `modify` only if its old row goes, and its new one was not there."""
        old, change.modified = change.source, None
        if old is None or old.asserted or not old.retracted:
            change.source = None
            return
        old.draft = None
        mask = 0
        for column in old.given:
            if old.row[column] != change.row[column]:
                mask |= 2 << column
        old.mask = mask

    def _require_apart(self, old: Change, new: Change) -> None:
        """`new` stands for the row that `old` becomes, which no other fact may have or get."""
        other = new.modified
        if other is None and new is not old and new.row in new.table.rows and not self._leaves(new):
            other = new
        if other is not None:
            name = old.table.name
            both = f"{written_fact(name, other.row)} and {written_fact(name, old.row)}"
            message = f"{self.owner} would make one fact of two: {both} would both be {written_fact(name, new.row)}"
            hint = "give the relation a field that tells them apart, or retract one of them"
            raise RunError(message, old.effect and old.effect.position, hint)
        new.modified = old

    def _leaves(self, change: Change) -> bool:
        return change.retracted or change.draft is not None

    def _clash(self, change: Change) -> RunError:
        message = f"{self.owner} both modifies and retracts {written_fact(change.table.name, change.row)}"
        return RunError(message, change.effect.position, "keep one of the two effects")

    def _modify_again(
        self, change: Change, draft: Row, columns: tuple[int, ...], new: Row, computed: tuple[int, ...]
    ) -> None:
        merged = list(draft)
        for column in columns:
            differ = column in change.given and draft[column] != new[column]
            if differ or (column in computed and column in change.computed):
                field = self.program.relations[change.table.name].fields[column].name
                fact = written_fact(change.table.name, change.row)
                what = f"two values, {written(draft[column])} and {written(new[column])}"
                hint = "change each field of a fact once"
                if not differ:
                    what = f"a computed value twice, {written(new[column])} each time"
                    hint += ": each effect sees the old value, so add up the changes with sum(... for ...)"
                raise RunError(f"{self.owner} gives field {field} of {fact} {what}", change.effect.position, hint)
            merged[column] = new[column]
        change.draft, change.given = tuple(merged), tuple({*change.given, *columns})
        change.computed = tuple({*change.computed, *computed})
