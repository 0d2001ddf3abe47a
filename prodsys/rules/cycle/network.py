"""Passes a commit's changes on: new facts become seeds, and nested conditions wake rules or end their fired matches."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.database import indexes
from prodsys.database.changes import Delta
from prodsys.database.tables import Table
from prodsys.database.words import Words, words_from
from prodsys.errors import RunError
from prodsys.native import Memory
from prodsys.rules.cycle.agenda import SalienceLevel
from prodsys.rules.cycle.alpha_index import AlphaIndex
from prodsys.rules.cycle.rule_state import RuleState, View

if TYPE_CHECKING:
    from prodsys.matching.context import Context
    from prodsys.rules.cycle.compiled_rule import CompiledRule
    from prodsys.rules.cycle.conflict_resolution import Key, Strategy
    from prodsys.rules.cycle.rule_set import RuleSet


class Targets:
    """An alpha index, with this engine's state of each rule that it has led to."""

    def __init__(self, index: AlphaIndex) -> None:
        self.index = index
        self.places = words_from([place for _, place in index.targets])
        self.states: list[RuleState | None] = [None] * len(index.targets)
        self.shut_in = words_from([-1] * len(index.targets))  # the phase in which a rule's first pattern had no fact


class Readers:
    """What reads one table."""

    def __init__(self, rule_set: RuleSet, table: Table) -> None:
        self.table, relation = table, table.name
        self.seeds = Targets(rule_set.seeds[relation]) if relation in rule_set.seeds else None
        self.probes = Targets(rule_set.probes[relation]) if relation in rule_set.probes else None
        self.is_in_goal = relation in rule_set.goal_reads


class Network:
    """The rules' states and the agenda's levels. `busy_with` is the rule whose conditions are being evaluated."""

    def __init__(self, context: Context, strategy: Strategy, rule_set: RuleSet) -> None:
        self.states: dict[CompiledRule, RuleState] = {}
        self.active: dict[str, list[SalienceLevel]] = {}
        self.busy_with: RuleState | None = None
        self.has_fired = False  # whether any match has been put on record
        self.touches_goal = True
        self._context, self._database, self._strategy = context, context.database, strategy
        self._newest_first = strategy.newest_first
        self._levels: dict[tuple[str, Key], SalienceLevel] = {}
        self._numbered: list[RuleState] = []
        self._in_use: list[RuleState] = []  # those with something to clear at a reset
        self._suspected: list[RuleState] = []
        self._ended: list[tuple[RuleState, int, int]] = []  # rows of their records, with their ages
        self._found, self._commit = Words(), 0
        self._phase = 0  # it ends with any new row in a table that some rule's first pattern reads
        self.set_rules(rule_set)

    def set_rules(self, rule_set: RuleSet) -> None:
        self._rule_set = rule_set
        self._readers: list[Readers] = []
        self._are_first = Words()  # by table, whether some rule's first pattern reads it

    def state_of(self, compiled: CompiledRule) -> RuleState:
        state = self.states.get(compiled)
        if state is None:
            group, rank = compiled.rule.group, self._strategy.level(compiled)
            if (group, rank) not in self._levels:
                active = self.active.setdefault(group, [])
                self._levels[group, rank] = SalienceLevel(self._context, rank, self._strategy, active, self._numbered)
            state = RuleState(self._context, compiled, len(self._numbered), self._levels[group, rank], self._strategy)
            self._numbered.append(state)
            self.states[compiled] = state
        self._use(state)
        return state

    def drop_state(self, compiled: CompiledRule) -> None:
        state = self.states.pop(compiled, None)
        if state is not None:
            state.clear()

    def copy_state_from(self, other: Network) -> None:
        self.has_fired = other.has_fired
        for compiled, theirs in other.states.items():
            if theirs.last_fired or theirs.refraction is not None:
                state = self.state_of(compiled)
                state.last_fired = theirs.last_fired
                if theirs.refraction is not None:
                    state.record().copy_from(theirs.refraction)

    def clear(self) -> None:
        for state in self._in_use:
            state.clear()
        self._in_use, self.has_fired = [], False

    def forget_candidates(self) -> None:
        for active in self.active.values():
            for level in active:
                level.clear()
            del active[:]
        for state in self._in_use:
            state.forget_candidates()
        self._suspected, self._ended = [], []

    def seed_every_fact(self) -> None:
        """What has fired is on record, so nothing fires twice."""
        self.forget_candidates()
        self._phase += 1
        factless = self._rule_set.factless
        for compiled in reversed(factless) if self._newest_first else factless:
            state = self.state_of(compiled)
            level = state.level
            level.enqueue_seed(state, -1, -1, 0, -2)
        tables, rows, order = [], Words(), []
        for table in self._database.numbered:
            if table.size and self._readers_at(table.number).seeds is not None:
                tables.append(table)
                rows.push(table.oldest())
        for number in range(len(tables)):
            table, row = tables[number], rows.data[number]
            while row >= 0 and len(tables) > 1:
                order.append(table.age(row) * len(tables) + number)
                row = table.newer(row)
        order.sort()
        for place in range(len(order) or (len(tables[0]) if tables else 0)):
            number = order[place] % len(tables) if order else 0
            table, row = tables[number], rows.data[number]
            self._database.spend(1)
            self._seed(self._readers_at(table.number).seeds, table, row, -1)
            rows.data[number] = table.newer(row)

    def pass_on(self, gone: Delta, added: Delta, to_agenda: bool) -> None:
        """All that evaluates conditions. What becomes of the fired matches is left to `keep`."""
        self._commit += 1
        self._phase += self._has_first(added)
        for place in range(gone.size):
            readers = self._readers_at(gone.table_number(place))
            self.touches_goal = self.touches_goal or readers.is_in_goal
            if readers.probes is not None:
                self._probe(readers.probes, readers.table, gone.row(place), -1, to_agenda)
        for place in range(added.size):
            readers = self._readers_at(added.table_number(place))
            self.touches_goal = self.touches_goal or readers.is_in_goal
            if to_agenda and readers.seeds is not None:
                self._seed(readers.seeds, readers.table, added.row(place), added.partner(place))
            if readers.probes is not None:
                self._probe(readers.probes, readers.table, added.row(place), 1, to_agenda)
        if self._suspected:
            for state in self._suspected:
                state.is_suspected = False
                for view in state.views:
                    self._check_again(state, view)
            self._suspected = []

    def outlives(self, state: RuleState, match: Memory, gone: Delta) -> bool:
        """Whether the match that is firing still holds, with the facts that it had."""
        plans = state.plans
        for number in range(gone.size):
            table, row = gone.table(number), gone.row(number)
            for place in range(plans.blocks.size):
                if plans.age(match, 0, place) == -table.age(row):
                    if not _is_unchanged(state.tested[place], table, row, gone.partner(number)):
                        return False
        return self._still_holds(state, match, 0)

    def keep(self, gone: Delta) -> None:
        """To do it again, after `repair`, changes nothing."""
        if self.has_fired:
            for place in range(gone.size):
                self._tell_records(gone.table(place), gone.row(place), gone.partner(place))
        if self._ended:
            for state, row, age in self._ended:
                if state.record().fired.holds(row, age):
                    state.record().fired.delete(row)
            self._ended = []

    def repair(self) -> None:
        for state in self._in_use:
            if state.refraction is not None:
                state.refraction.repair()

    def mark(self) -> None:
        for state in self._in_use:
            state.mark()
        for level in self._levels.values():
            level.mark()

    def _use(self, state: RuleState) -> None:
        if not state.in_use:
            self._in_use.append(state)
            state.in_use = True

    def _readers_at(self, number: int) -> Readers:
        if number >= self._are_first.size:
            self._meet_new_tables()
        return self._readers[number]

    def _meet_new_tables(self) -> None:
        del self._readers[self._are_first.size :]  # after an interruption
        for table in self._database.numbered[self._are_first.size :]:
            self._readers.append(Readers(self._rule_set, table))
            self._are_first.push(table.name in self._rule_set.first_relations)

    def _has_first(self, added: Delta) -> bool:
        for place in range(added.size):
            number = added.table_number(place)
            if number >= self._are_first.size or self._are_first.data[number]:
                return True
        return False

    def _state(self, targets: Targets, number: int) -> RuleState:
        state = targets.states[number]
        if state is None:
            state = targets.states[number] = self.state_of(targets.index.targets[number][0])
        if not state.in_use:
            self._use(state)
        return state

    def _find(self, targets: Targets, table: Table, row: int) -> Words:
        targets.index.find(self._database.symbols, table.cells.data, table.start(row), self._found)
        return self._found

    def _seed(self, targets: Targets | None, table: Table, row: int, old: int) -> None:
        """Of one fact's seeds, that of the rule written first must be taken first."""
        assert targets is not None
        found, count = self._found, 0
        is_sorted = targets.index.find(self._database.symbols, table.cells.data, table.start(row), found)
        for at in range(found.size):
            found.data[count] = found.data[at]
            count += targets.shut_in.data[found.data[at]] != self._phase
        found.size = count
        if not is_sorted:
            found.sort()
        for step in range(found.size):
            at = found.size - 1 - step if self._newest_first else step
            state, place, old_age = self._state(targets, found.data[at]), targets.places.data[found.data[at]], -2
            if not state.may_match():
                state.last_age = -1
                if not state.has_first_fact:
                    targets.shut_in.data[found.data[at]] = self._phase
                continue
            if old >= 0 and state.last_has_started and _is_unchanged(state.tested[place], table, old, row):
                is_shared = at > 0 and self._state(targets, found.data[at - 1]) is state
                if not (is_shared or (at + 1 < found.size and self._state(targets, found.data[at + 1]) is state)):
                    old_age = -table.age(old)
            level = state.level
            level.enqueue_seed(state, place, row, table.age(row), old_age)

    def _probe(self, targets: Targets, table: Table, row: int, direction: int, to_agenda: bool) -> None:
        found = self._find(targets, table, row)
        for at in range(found.size):
            state, number = self._state(targets, found.data[at]), targets.places.data[found.data[at]]
            sign = state.signs.data[number] * direction
            helps = to_agenda and sign >= 0 and state.may_match()
            harms = sign <= 0 and state.refraction is not None and state.refraction.fired.size > 0
            if not (helps or harms or state.has_witnesses()):
                continue
            self.busy_with, sensor = state, state.sensor(number)
            if not (sensor.witness is None or sensor.witness.has_changed(self._commit)) or not (helps or harms):
                continue
            if sensor.finer is None or not sensor.finer.try_to_sense(table, row, helps, harms, self._commit):
                sensor.sense(table, row, helps, harms)
            if helps:
                level = state.level
                level.wake(state)
            if harms and not state.is_suspected:
                self._suspected.append(state)
                state.is_suspected = True

    def _check_again(self, state: RuleState, view: View) -> None:
        """The fired matches that have the view's suspected values."""
        keys, record, before = view.suspected, state.record(), self._database.work
        if not keys.staged.size:
            return
        fired = record.fired
        index = fired.index(tuple([record.match_at + state.compiled.registers[name][0] for name in view.names]))
        for place in range(keys.staged.size):
            slot = index.find(keys.cells.data, keys.start(keys.staged.data[place]))
            row = index.oldest(slot) if slot >= 0 else -1
            while row >= 0:
                self._database.spend(1)
                if not self._still_holds(state, fired.cells.data, fired.start(row) + record.match_at):
                    self._ended.append((state, row, fired.age(row)))
                row = index.links[2 * row + indexes.NEWER]
        keys.clear()
        if self._database.work - before > self._context.expensive:
            view.watch()

    def _still_holds(self, state: RuleState, source: Memory, start: int) -> bool:
        """An error counts only when the agenda looks for the match, so that is told to."""
        if not state.signs.size:
            return True
        self.busy_with = state
        try:
            return state.plans.still_holds(source, start)
        except RunError:
            state.wake_like(source, start)
            level = state.level
            level.wake(state)
            return False

    def _tell_records(self, table: Table, row: int, new: int) -> None:
        targets = self._readers_at(table.number).seeds
        if targets is None:
            return
        found = self._find(targets, table, row)
        for at in range(found.size):
            state, place = self._state(targets, found.data[at]), targets.places.data[found.data[at]]
            if state.refraction is not None and not state.refraction.is_empty():
                new_age = table.age(new) if _is_unchanged(state.tested[place], table, row, new) else 0
                state.refraction.fact_changed(place, -table.age(row), new_age)


def _is_unchanged(columns: Words, table: Table, old: int, new: int) -> bool:
    """Whether a fact lives on in a new row, with the same values in some columns."""
    if new < 0:
        return False
    for place in range(columns.size):
        column = columns.data[place]
        if (table.cells.data[table.start(old) + column] ^ table.cells.data[table.start(new) + column]) >> 1:
            return False
    return True
