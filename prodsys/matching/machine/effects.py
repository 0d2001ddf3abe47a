"""Effects, as steps that say what they ask for to their frame's `Changes`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys import native
from prodsys.database.changes import Changes
from prodsys.database.indexes import Index
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.matching.machine.expressions import Expression, Frame, chain_of, store, values_of
from prodsys.matching.machine.steps import Plan, Step

if TYPE_CHECKING:
    from prodsys.language import nodes


def _changes(frame: Frame) -> Changes:
    assert frame.changes is not None
    return frame.changes


class Assert(Step):
    """Like the others, it puts its values in the registers from `at` on."""

    def __init__(self, effect: nodes.Effect, table: Table, values: list[Expression], at: int) -> None:
        self._effect, self._table, self._values, self._at = effect, table, chain_of(values), at

    def start(self, frame: Frame) -> bool:
        store(self._values, frame, self._at)
        _changes(frame).add(self._effect, self._table, frame.data, self._at)
        return True


class Retract(Step):
    """A whole row; or with an index, all that have the values as their key."""

    def __init__(self, table: Table, index: Index | None, values: list[Expression], at: int) -> None:
        self._table, self._index, self._values, self._at = table, index, chain_of(values), at

    def start(self, frame: Frame) -> bool:
        store(self._values, frame, self._at)
        if self._index is None:
            _changes(frame).retract(self._table, frame.data, self._at)
        else:
            _changes(frame).retract_all(self._table, self._index, frame.data, self._at)
        return True


class Modify(Step):
    """The old row's cells are at `old`. `values` go into `columns` in written order, which orders their errors."""

    def __init__(
        self,
        effect: nodes.Modify,
        table: Table,
        old: int,
        columns: list[int],
        values: list[Expression],
        how: Words,
        at: int,
    ) -> None:
        self._effect, self._table, self._old, self._at = effect, table, old, at
        self._values, self._how = chain_of(values, columns), how

    def start(self, frame: Frame) -> bool:
        native.copy_words(frame.data, self._at, frame.data, self._old, self._table.width)
        store(self._values, frame, self._at)
        _changes(frame).modify(self._effect, self._table, frame.data, self._old, self._at, self._how)
        return True


class Command(Step):
    """An effect that reaches outside the database. With no `effect`, its values are only computed."""

    def __init__(self, effect: nodes.Effect | None, values: list[Expression], asks: bool) -> None:
        self._effect, self._values, self._asks = effect, values, asks

    def start(self, frame: Frame) -> bool:
        values = values_of(self._values, frame)
        if self._effect is not None:
            _changes(frame).command(self._effect, values, self._asks)
        return True


class ForEach(Step):
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def start(self, frame: Frame) -> bool:
        self._plan.exhaust(frame)
        return True
