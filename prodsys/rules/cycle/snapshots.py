"""Reads an interpreter's facts, firings and fired matches out as plain lists, and writes them into a new interpreter.

Outside, a fact is known by its age and a firing by its cycle. The writer trusts that those are consistent.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from prodsys import native
from prodsys.database import tables, words
from prodsys.database.tables import Database, Table
from prodsys.database.words import Words, words_from
from prodsys.errors import RunError
from prodsys.language.nodes import Variable
from prodsys.language.values import TYPE_OF_CLASS, Row, Value
from prodsys.matching.datalog.dred import DRed
from prodsys.matching.datalog.triggers import Rederivation
from prodsys.matching.machine.expressions import Frame
from prodsys.native import Memory
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.matches import Match, RulePlans
from prodsys.rules.cycle.rule_state import RuleState

if TYPE_CHECKING:
    from prodsys.matching.context import Context
    from prodsys.rules.cycle.compiled_rule import CompiledRule

Entry = list[Any]


def stored(value: Value) -> object:
    """The value as a file holds it. A variable may hold a fact's row."""
    if type(value) is tuple:
        return list(map(stored, value))
    return None if value is None else TYPE_OF_CLASS[type(value)].stored(value)


class Layout:
    """Where a rule's matches have their facts, and the variables in `names`."""

    def __init__(self, database: Database, compiled: CompiledRule, names: Sequence[str]) -> None:
        self.compiled = compiled
        self.tables = [database.table(pattern.relation) for pattern in compiled.patterns]
        self.blocks = words_from(list(compiled.blocks))
        self.registers = words_from([compiled.registers[name][0] for name in names])
        self.stand_ins = Words()  # for each computed argument, its register and that of the cell that it equals
        self.size = max([register + 1 for register, _ in compiled.registers.values()], default=0)
        for pattern, block in zip(compiled.patterns, compiled.blocks, strict=True):
            self.size = max(self.size, block + 2 + len(pattern.arguments))
            for column, term in enumerate(pattern.arguments):
                if type(term) is Variable and not term.name.startswith("?"):
                    self.stand_ins.push(compiled.registers[term.name][0])
                    self.stand_ins.push(block + 2 + column)


class Reader:
    """It gathers what its lists refer to: in `past`, by relation and age, the facts that have gone; and in `firings`,
    by rule and cycle, the firings."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.past: dict[str, dict[int, Entry]] = {}
        self.firings: dict[CompiledRule, dict[int, Match]] = {}
        self._interpreter, self._symbols = interpreter, interpreter.database.symbols

    def facts(self, table: Table, is_derived: bool) -> list[Entry]:
        """Each has its age, its mark and its values. See `cases.model.Rows`."""
        found, row = [], table.oldest()
        while row >= 0:
            if is_derived:
                entry = [table.age(row), 0 if table.rank(row) == table.age(row) else table.rank(row)]
            else:
                entry = [table.age(row), self.note_firing(self._interpreter.memory.maker(table, row))]
            found.append(self._extended(entry, table.cells.data, table.start(row), table.width))
            row = table.newer(row)
        return found

    def note_gone(self, table: Table, row: int, age: int) -> None:
        entry = [age, self.note_firing(self._interpreter.memory.maker(table, row))]
        self._extended(entry, table.cells.data, table.start(row), table.width)
        self.past.setdefault(table.name, {})[age] = entry

    def note_firing(self, match: Match | None) -> int:
        """Returns its cycle, or 0."""
        if match is None:
            return 0
        if match.rule not in self.firings:
            self.firings[match.rule] = {}
        self.firings[match.rule][match.cycle] = match
        return match.cycle

    def firing_rows(self, layout: Layout, matches: list[Match]) -> list[Entry]:
        """Each has its cycle, its time, the ages of its facts, and its variables."""
        found = []
        for match in matches:
            entry: Entry = [match.cycle, match.time]
            for place in range(layout.blocks.size):
                table, block = layout.tables[place], layout.blocks.data[place]
                age = words.integer_of(match.data[block])
                entry.append(age)
                if not self._is_present(table, match.data, block) and age not in self.past.setdefault(table.name, {}):
                    self.past[table.name][age] = self._extended([age, 0], match.data, block + 2, table.width)
            for place in range(layout.registers.size):
                entry.append(self._stored(match.data[layout.registers.data[place]]))
            found.append(entry)
        return found

    def fired_rows(self, state: RuleState, layout: Layout, names: Sequence[str]) -> list[Entry]:
        """Each has the present ages of its facts, and its variables. A firing that is under way has not happened."""
        found: list[Entry] = []
        if state.refraction is None:
            return found
        record = state.refraction
        fired, known, columns = record.fired, record.present_ages(), Words()
        for name in names:
            columns.push(record.column_of(layout.compiled.registers[name][0]))
        noted = record.noted_row() if self._interpreter.unfinished is state else -1
        row = fired.oldest()
        while row >= 0:
            at = fired.start(row)
            entry: Entry = []
            for place in range(layout.blocks.size):
                age = words.integer_of(fired.cells.data[at + place])
                entry.append(known.get((place, age), age) if known else age)
            for place in range(columns.size):
                entry.append(self._stored(fired.cells.data[at + columns.data[place]]))
            if row != noted:
                found.append(entry)
            row = fired.newer(row)
        return found

    def lapsed(self, state: RuleState, layout: Layout, matches: list[Match]) -> list[int]:
        """The cycles of the firings whose facts are all there, but whose other conditions no longer hold."""
        found = []
        for match in matches:
            if self._has_facts(layout, match) and not state.has_fired(match):
                try:
                    if not state.prepared().still_holds(match.data, 0):
                        found.append(match.cycle)
                except RunError:  # it counts only when the agenda looks for the match
                    pass
        return found

    def _has_facts(self, layout: Layout, match: Match) -> bool:
        for place in range(layout.blocks.size):
            table = layout.tables[place]
            if not self._is_present(table, match.data, layout.blocks.data[place]):
                return False
        return True

    def _is_present(self, table: Table, source: Memory, block: int) -> bool:
        row = table.find(source, block + 2)
        return row >= 0 and table.age(row) == words.integer_of(source[block])

    def _extended(self, entry: Entry, source: Memory, start: int, count: int) -> Entry:
        for at in range(start, start + count):
            entry.append(self._stored(source[at]))
        return entry

    def _stored(self, word: int) -> object:
        value = self._symbols.value(word)
        return value if words.is_number(word) or type(value) is str else stored(value)


class Writer:
    """Fills an interpreter that has no facts yet. Those that have gone come first, and the derived ones last."""

    def __init__(self, interpreter: Interpreter) -> None:
        self.firings: dict[int, Match] = {}  # by cycle
        self._interpreter, self._database = interpreter, interpreter.database
        self._symbols = interpreter.database.symbols
        # By age: every fact's table; and its place there, or else its values.
        self._tables: dict[int, Table] = {}
        self._rows: dict[int, int] = {}
        self._forgotten: dict[int, Row] = {}

    def add(self, table: Table, ages: list[int], rows: list[Row], has_gone: bool) -> None:
        """Those that are there must be distinct, and oldest first."""
        for place in range(len(ages)):
            if not table.add(rows[place], ages[place]):
                raise AssertionError(f"a row of {table.name} is there twice")
            row = table.newest()
            self._tables[ages[place]], self._rows[ages[place]] = table, row
            if has_gone:
                table.unlink(row)

    def mention(self, table: Table, ages: list[int], rows: list[Row]) -> None:
        """Facts that only firings remember."""
        for place in range(len(ages)):
            table.fit(len(rows[place]))
            self._tables[ages[place]], self._forgotten[ages[place]] = table, rows[place]

    def has_place(self, age: int) -> bool:
        return age in self._rows

    def place_of(self, age: int) -> tuple[Table, int]:
        return self._tables[age], self._rows[age]

    def relation_of(self, age: int) -> str | None:
        return self._tables[age].name if age in self._tables else None

    def derive(self, context: Context) -> None:
        maintainer = DRed(self._interpreter.rule_set.strata, context)
        maintainer.compute()

    def numbers(self, table: Table) -> list[int]:
        """Of its rows, oldest first."""
        found, row = [], table.oldest()
        while row >= 0:
            found.append(row)
            row = table.newer(row)
        return found

    def set_ages(self, table: Table, numbers: list[int], ages: list[int]) -> None:
        for place in range(len(numbers)):
            row = numbers[place]
            table.cells.data[row * table.stride] = ages[place]
            self._tables[ages[place]], self._rows[ages[place]] = table, row
        table.rebuild()

    def set_ranks(self, table: Table, numbers: list[int], ranks: list[int]) -> None:
        for place in range(len(numbers)):
            row = numbers[place]
            table.ranks.pad(row + 1)
            table.ranks.data[row] = 0 if ranks[place] == table.age(row) else ranks[place]

    def is_well_founded(self, table: Table, checks: list[Rederivation]) -> bool:
        """Whether each fact has a derivation from facts of lower rank."""
        row = table.oldest()
        try:
            while row >= 0:
                self._database.rank_limit = table.rank(row)
                for check in checks:
                    if check.gives(table, row):
                        break
                else:
                    return False
                row = table.newer(row)
        except RunError:  # the join tries values that nothing may bind
            return False
        finally:
            self._database.rank_limit = tables.NEVER
        return True

    def add_firings(self, layout: Layout, entries: list[Row]) -> list[Row]:
        """As `Reader.firing_rows` gives them. Returns those whose facts are not all known, in the rule's relations."""
        unfit = []
        for entry in entries:
            match = _blank(layout)
            if self._fill(layout, match, entry, 2, False):
                match.cycle, match.time = entry[0], entry[1]
                native.untrack(match)
                self.firings[entry[0]] = match
            else:
                unfit.append(entry)
        return unfit

    def set_makers(self, ages: list[int], cycles: list[int]) -> None:
        for place in range(len(ages)):
            if cycles[place] and ages[place] in self._rows:
                table, row = self._tables[ages[place]], self._rows[ages[place]]
                while len(table.makers) <= row:
                    table.makers.append(None)
                table.makers[row] = self.firings[cycles[place]]

    def set_last_fired(self, state: RuleState, cycle: int) -> None:
        state.last_fired = max(state.last_fired, cycle)

    def add_fired(self, state: RuleState, layout: Layout, entries: list[Row]) -> None:
        """As `Reader.fired_rows` gives them, for the same conditions. Those that no longer hold are left out."""
        match, record = _blank(layout), state.record()
        self._interpreter.network.has_fired = True
        for entry in entries:
            if self._fill(layout, match, entry, 0, True) and self._still_holds(state, match):
                record.note(match.data)
                record.remember()

    def mark_fired(self, state: RuleState, places: list[int], names: list[str], keys: list[Row]) -> set[Row]:
        """Put on record each match that has one of the keys: its ages at some places, and then some variables.
        Returns the keys that a match has."""
        plans, record, wanted = state.prepared(), state.record(), set(keys)
        ages = words_from([state.compiled.blocks[each] for each in places])
        values = words_from([state.compiled.registers[name][0] for name in names])
        plan, frame, starts = plans.around(places)
        tried: set[Row] = set()
        found: set[Row] = set()
        self._interpreter.network.has_fired = True
        for key in keys:
            if key in found or key[: ages.size] in tried or not self._take_facts(plans, frame, places, starts, key):
                continue
            tried.add(key[: ages.size])
            is_found = plan.first(frame)
            while is_found:
                parts: list[Value] = []
                for at in range(ages.size):
                    parts.append(words.integer_of(frame.data[ages.data[at]]))
                for at in range(values.size):
                    parts.append(self._symbols.value(frame.data[values.data[at]]))
                if tuple(parts) in wanted:
                    found.add(tuple(parts))
                    record.note(frame.data)
                    record.remember()
                is_found = plan.next(frame)
        return found

    def _take_facts(self, plans: RulePlans, frame: Frame, places: list[int], starts: list[int], ages: Row) -> bool:
        """Whether they are all there."""
        for at in range(len(places)):
            table, row = plans.tables[places[at]], self._rows.get(ages[at], -1)
            if row < 0 or self._tables[ages[at]] is not table or table.age(row) < 0:
                return False
            if at:
                native.copy_words(frame.data, starts[at - 1], table.cells.data, table.start(row), table.width)
            else:
                plans.take_fact(frame, places[0], row)
        return True

    def _still_holds(self, state: RuleState, match: Match) -> bool:
        try:
            return state.plans.still_holds(match.data, 0)
        except RunError:  # as after any change, the agenda meets the error when it looks for the match
            return False

    def _fill(self, layout: Layout, match: Match, entry: Row, start: int, only_present: bool) -> bool:
        for place in range(layout.blocks.size):
            age, table, block = entry[start + place], layout.tables[place], layout.blocks.data[place]
            row = self._rows.get(age, -1)
            if self._tables.get(age) is not table or (only_present and (row < 0 or table.age(row) < 0)):
                return False
            match.data[block], match.data[block + 1] = words.of_integer(age), row
            if row >= 0:
                native.copy_words(match.data, block + 2, table.cells.data, table.start(row), table.width)
            else:
                values = self._forgotten[age]
                for column in range(table.width):
                    match.data[block + 2 + column] = self._symbols.intern(values[column])
        for place in range(layout.registers.size):
            match.data[layout.registers.data[place]] = self._symbols.intern(entry[start + layout.blocks.size + place])
        for place in range(layout.stand_ins.size // 2):
            match.data[layout.stand_ins.data[2 * place]] = match.data[layout.stand_ins.data[2 * place + 1]]
        return True


def _blank(layout: Layout) -> Match:
    """A match that has fired."""
    match = Match.__new__(Match)
    match.open(layout.size)
    native.clear_words(match.data, layout.size)
    match.rule, match.plan, match.state, match.recency, match.tie = layout.compiled, None, None, None, None
    match.is_spent = match.is_complete = True
    return match
