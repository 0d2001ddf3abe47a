"""Scopes: a list of conditions with a register for each variable, from which any number of plans can be made."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

from prodsys.database.tables import Table
from prodsys.database.words import OUTCOMES
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import (
    Bind,
    Condition,
    Conditions,
    Constant,
    Literal,
    Member,
    NumberForm,
    OperatorChain,
    Or,
    Pattern,
    Test,
    Variable,
)
from prodsys.matching.forms import converted_variables

if TYPE_CHECKING:
    from prodsys.matching.context import Context, Origin
    from prodsys.matching.machine.expressions import Expression

PATTERN, BIND, MEMBER, OR, TEST = range(5)
_STAND_INS = count()


def with_plain_arguments(conditions: Conditions) -> Conditions:
    """Each argument of a pattern that is computed becomes a new variable, and an `=` before the pattern."""
    found: list[Condition] = []
    for condition in conditions:
        if type(condition) is Pattern:
            for column, term in enumerate(condition.arguments):
                if not (term is None or type(term) is Variable or type(term) is Literal or type(term) is Constant):
                    stand_in = Variable(f"argument {next(_STAND_INS)}")
                    found.append(Bind(stand_in, term, condition.position))
                    arguments = condition.arguments
                    condition = condition.replace(arguments=(*arguments[:column], stand_in, *arguments[column + 1 :]))
        found.append(condition)
    return tuple(found)


class Statement:
    """What the scopes of one statement share. `tables` are some that are not the database's."""

    def __init__(self, context: Context, origin: Origin, tables: Mapping[str, Table] | None = None) -> None:
        self.context, self.program, self.database, self.origin = context, context.program, context.database, origin
        self.size = 0  # of a frame
        self._tables = tables
        self._sizes: dict[Table, int] = {}

    def registers(self, number: int) -> int:
        self.size += number
        return self.size - number

    def table_of(self, relation: str) -> Table:
        return self._tables[relation] if self._tables and relation in self._tables else self.database.table(relation)

    def table(self, relation: str, width: int) -> Table:
        table = self.table_of(relation)
        table.fit(width)
        self._sizes.setdefault(table, table.size)
        return table

    def is_outdated(self) -> bool:
        """Whether a table has a size so unlike the one that it was planned for that another order may be better."""
        for table, size in self._sizes.items():
            if table.size > 2 * size + 4 or size > 2 * table.size + 4:
                return True
        return False


class Slot:
    """A variable. If `width` is not negative it names a fact, and `register` is a block."""

    name: str
    register: int
    width: int
    users: list[Conjunct]
    definition: Conjunct | None  # the only condition that knows which form it has
    is_matched: bool  # some pattern has it
    # While a plan is made: whether the steps so far bind it, and whether the order so far does.
    is_bound: bool
    is_known: bool
    is_given: bool  # it has a value from outside, which its definition must confirm


def slot_of(name: str, register: int, width: int) -> Slot:
    slot = Slot.__new__(Slot)
    slot.name, slot.register, slot.width, slot.users, slot.definition = name, register, width, [], None
    slot.is_matched = slot.is_bound = slot.is_known = slot.is_given = False
    return slot


class Conjunct:
    """A condition in its scope."""

    condition: Any
    kind: int
    place: int
    slots: list[Slot]
    targets: list[Slot]  # those that it can bind
    sides: list[tuple[Slot, Any]]  # for `a == b`: each side that is a variable, with the other
    accepted: int  # for a comparison of two variables, which are its slots, its outcomes; otherwise 0
    test: Expression | None  # once compiled
    # Of a pattern. A term is a slot, a literal or a constant, or None.
    terms: list[Any]
    converted: dict[int, Variable]
    table: Table
    block: int
    keeps_cells: bool
    key_at: int
    # While an order is chosen.
    lacking: int
    cost: float
    is_placed: bool


class Scope:
    """It shares the registers of the `outer` slots. Its own are those from `first` up to `end`: a block for each
    pattern, and then the variables, with `names` beside those of the conditions."""

    def open(
        self, statement: Statement, conditions: Conditions, outer: list[Slot], names: Iterable[str], keeps_cells: bool
    ) -> None:
        self.conditions = with_plain_arguments(conditions)
        self.slots: dict[str, Slot] = {}
        self.conjuncts: list[Conjunct] = []
        self.first = statement.size
        self._statement = statement
        for slot in outer:
            self.slots[slot.name] = slot_of(slot.name, slot.register, slot.width)
        for condition in self.conditions:
            conjunct = Conjunct.__new__(Conjunct)
            conjunct.condition, conjunct.place = condition, len(self.conjuncts)
            conjunct.kind, conjunct.test = TEST, None
            conjunct.slots, conjunct.targets, conjunct.sides, conjunct.accepted = [], [], [], 0
            self.conjuncts.append(conjunct)
            if type(condition) is Pattern:
                self._give_block(conjunct, condition, keeps_cells)
        for name in names:
            self._slot(name)
        for conjunct in self.conjuncts:
            if conjunct.kind == PATTERN:
                self._read_pattern(conjunct, conjunct.condition)
            else:
                self._read(conjunct, conjunct.condition)
        self.end = statement.size

    def shared(self, names: Iterable[str]) -> list[Slot]:
        return [self.slots[name] for name in names if name in self.slots]

    def _slot(self, name: str) -> Slot:
        slot = self.slots.get(name)
        if slot is None:
            slot = self.slots[name] = slot_of(name, self._statement.registers(1), -1)
        return slot

    def _use(self, conjunct: Conjunct, name: str) -> Slot:
        slot = self._slot(name)
        if not slot.users or slot.users[len(slot.users) - 1] is not conjunct:
            slot.users.append(conjunct)
            conjunct.slots.append(slot)
        return slot

    def _give_block(self, conjunct: Conjunct, pattern: Pattern, keeps_cells: bool) -> None:
        width = len(pattern.arguments)
        conjunct.kind, conjunct.key_at = PATTERN, -1
        conjunct.table = self._statement.table(pattern.relation, width)
        conjunct.keeps_cells = keeps_cells or pattern.alias is not None
        conjunct.block = self._statement.registers(2 + width if conjunct.keeps_cells else 2)
        if pattern.alias is not None and pattern.alias.name not in self.slots:
            self.slots[pattern.alias.name] = slot_of(pattern.alias.name, conjunct.block, width)

    def _read_pattern(self, conjunct: Conjunct, pattern: Pattern) -> None:
        conjunct.terms, conjunct.converted = [], converted_variables(self._statement.program, pattern)
        for term in pattern.arguments:
            conjunct.terms.append(self._use(conjunct, term.name) if type(term) is Variable else term)
        if pattern.alias is not None:
            self._use(conjunct, pattern.alias.name)
        conjunct.targets = conjunct.slots
        for slot in conjunct.slots:
            slot.is_matched = True

    def _read(self, conjunct: Conjunct, condition: Condition) -> None:
        for name in variables(condition):
            self._use(conjunct, name)
        if type(condition) is Test:
            chain = condition.expression
            if type(chain) is OperatorChain and len(chain.operands) == len(conjunct.slots) == 2:
                left, right = conjunct.slots
                if type(chain.operands[0]) is type(chain.operands[1]) is Variable and max(left.width, right.width) < 0:
                    conjunct.accepted = OUTCOMES.get(chain.operators[0], 0)
            if type(chain) is OperatorChain and chain.operators == ("==",):
                for side, other in (chain.operands, chain.operands[::-1]):
                    if type(side) is Variable and side.name not in variables(other):
                        conjunct.sides.append((self.slots[side.name], other))
        elif type(condition) is Bind or type(condition) is Member or type(condition) is Or:
            conjunct.kind = BIND if type(condition) is Bind else MEMBER if type(condition) is Member else OR
            conjunct.targets = self.shared(binds((condition,)))
            target = condition.variable if type(condition) is Bind else getattr(condition, "element", None)
            if type(target) is Variable and target.form is NumberForm.DEFINITION:
                slot = self.slots[target.name]
                slot.definition = conjunct


def scope_of(statement: Statement, conditions: Conditions, outer: list[Slot], names: Iterable[str] = ()) -> Scope:
    scope = Scope.__new__(Scope)
    scope.open(statement, conditions, outer, names, False)
    return scope
