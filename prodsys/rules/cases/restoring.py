"""Fills a new interpreter from a saved case. On an error the caller discards it, so nothing needs undoing."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat
from operator import eq, itemgetter

from prodsys.language.askables import is_hidden
from prodsys.language.values import Fact, Row
from prodsys.matching.answers import replies_to
from prodsys.rules.cases.checking import damaged
from prodsys.rules.cases.definitions import revised
from prodsys.rules.cases.derived_facts import DerivedFacts
from prodsys.rules.cases.migration import Migration
from prodsys.rules.cases.model import Rows, SavedCase, SavedRule
from prodsys.rules.cases.outlines import (
    former_rule,
    has_same_conditions,
    outline_of,
    recorded_names,
    with_former_effects,
)
from prodsys.rules.cases.rematching import Rematcher
from prodsys.rules.cycle.compiled_rule import CompiledRule
from prodsys.rules.cycle.former_rules import Outline
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.snapshots import Layout, Writer


class Restorer:
    def __init__(self, interpreter: Interpreter, case: SavedCase, migration: Migration) -> None:
        self._interpreter, self._database = interpreter, interpreter.database
        self._program = interpreter.rule_set.program
        self._case, self._migration, self._writer = case, migration, Writer(interpreter)
        self._rules = {compiled.rule.name: compiled for compiled in interpreter.rule_set.rules}

    def restore(self) -> None:
        interpreter, case, migration, writer = self._interpreter, self._case, self._migration, self._writer
        self._database.clock = case.clock
        interpreter.firings, interpreter.focus, interpreter.halted = case.cycles, case.focus, case.halted
        time = self._database.tick() if migration.withdrawn or migration.fresh else 0
        departures = self._add_past([*case.departures, *((age, time, False, 0) for age in migration.withdrawn)])
        for name, rows in migration.present.items():
            writer.add(self._database.table(name), rows.ages, rows.rows, False)
        self._database.add_facts(migration.fresh)
        initial, given_later = self._given()
        given_later.update(range(time + 1, time + 1 + len(migration.fresh)))
        derived = DerivedFacts(interpreter, writer, case, migration)
        derived.restore()
        if any(relation.key for relation in self._program.relations.values()):
            present = [
                (name, row) for name, rows in migration.present.items() if not is_hidden(name) for row in rows.rows
            ]
            interpreter.require_keys(present + migration.fresh)
        for rule in case.rules:
            self._add_rule(rule)
        for rows in (*migration.present.values(), *migration.past.values()):
            writer.set_makers(rows.ages, rows.marks)
        self._adopt_history(initial, given_later, departures)
        interpreter.memory.revisions = revised(
            case, interpreter.rule_set.written, migration.migrated, derived.diverged()
        )

    def _adopt_history(self, initial: Sequence[Fact], given_later: set[int], departures: list[Row]) -> None:
        writer, notes, derived = self._writer, self._case.notes, self._program.derived()
        gone = [
            (*writer.place_of(age), time, was_modified, writer.firings.get(cycle))
            for age, time, was_modified, cycle in departures
        ]
        again = [
            (*writer.place_of(age), [writer.firings[cycle] for cycle in cycles], uncounted)
            for age, cycles, uncounted in self._case.reassertions
            if writer.has_place(age) and writer.relation_of(age) not in derived
        ]
        if isinstance(horizons := notes.get("horizons"), dict):
            moved = {new: time for old, time in horizons.items() for new in self._migration.homes.get(old, ())}
            notes = notes | {"horizons": moved | horizons}
            for name in horizons.keys() & map(replies_to, self._program.relations):
                self._database.table(name)
        try:
            self._interpreter.memory.adopt(initial, frozenset(given_later), gone, again, notes)
        except ValueError:
            raise damaged("its `history` is not as it was written") from None

    def _add_past(self, departures: list[Row]) -> list[Row]:
        """Returns those that are kept. Rewinding puts them back, so no two that are equal may overlap in time."""
        times, kept = dict(map(itemgetter(0, 1), departures)), set()
        for name, past in self._migration.past.items():
            present = self._migration.present.get(name, Rows([], [], []))
            remembered = {row for age, _, row in past.each() if age in times}
            next_age = {row: age for age, _, row in present.each() if row in remembered} if remembered else {}
            for age, _, row in reversed(list(past.each())):
                if age in times and times[age] < next_age.get(row, times[age] + 1):
                    next_age[row] = age
                    kept.add(age)
                elif age in times:
                    self._migration.migrated.add(name)
            gone, others = (Rows.of(f for f in past.each() if (f[0] in kept) is side) for side in (True, False))
            self._writer.add(self._database.table(name), gone.ages, gone.rows, True)
            self._writer.mention(self._database.table(name), others.ages, others.rows)
        return [departure for departure in departures if departure[0] in kept]

    def _given(self) -> tuple[Sequence[Fact], set[int]]:
        """Those that have the ages from 1 on, up to any that was dropped; and the ages of the others."""
        case = self._case
        by_age: dict[int, Fact] = {}
        for name, rows in (*self._migration.present.items(), *self._migration.past.items()):
            count = bisect_right(rows.ages, case.given)
            by_age.update(zip(rows.ages[:count], zip(repeat(name), rows.rows), strict=False))
        count = next((age - 1 for age in range(1, case.given + 1) if age not in by_age), case.given)
        initial, own = [by_age[age] for age in range(1, count + 1)], self._program.facts
        is_own = len(initial) == len(own) and all(map(eq, initial, own))
        return own if is_own else initial, {*case.given_later, *(age for age in by_age if age > count)}

    def _add_rule(self, saved: SavedRule) -> None:
        old, compiled = saved.outline, self._rules.get(saved.outline.name)
        if compiled is None:
            self._add_firings(saved, None)
            return
        state = self._interpreter.network.state_of(compiled)
        state.lay_out()
        self._writer.set_last_fired(state, saved.last_fired)
        new, merged = outline_of(compiled, self._program), self._migration.merged
        is_same = has_same_conditions(old, new) and not old.lacks_facts
        self._add_firings(saved, self._as_it_fired(compiled, old, new) if is_same else None)
        rematcher = Rematcher(self._writer, self._case.relations, state, old, new)
        if is_same and set(saved.recorded) == set(recorded_names(compiled, new)) and not self._migration.has_altered:
            fired = self._with_merged(saved.fired, 0, len(old.patterns))
            self._writer.add_fired(state, Layout(self._database, compiled, saved.recorded), fired)
        else:
            rematcher.mark(saved.fired, saved.recorded, merged, [])
        if not is_same and (lapsed := set(saved.lapsed)):
            matches = [firing[2:] for firing in saved.firings if firing[0] in lapsed]
            rematcher.mark(matches, old.variables, merged, [name for name in old.totals if name in new.totals])

    def _as_it_fired(self, compiled: CompiledRule, old: Outline, new: Outline) -> CompiledRule:
        if (old.then_digest, old.description) == (new.then_digest, new.description):
            return compiled
        return with_former_effects(compiled, old, self._program)

    def _add_firings(self, saved: SavedRule, compiled: CompiledRule | None) -> None:
        """`compiled` has the conditions that they fired on."""
        outline, count, writer = saved.outline, len(saved.outline.patterns), self._writer
        firings = self._with_merged(saved.firings, 2, count)
        if compiled is not None:
            firings = writer.add_firings(Layout(self._database, compiled, outline.variables), firings)
        groups: dict[tuple[str | None, ...], list[Row]] = defaultdict(list)
        for firing in firings:
            groups[tuple(map(writer.relation_of, firing[2 : 2 + count]))].append(firing)
        for relations, group in groups.items():
            if None in relations:
                kept = [0, 1, *(2 + n for n, name in enumerate(relations) if name), *range(2 + count, len(group[0]))]
                group = list(map(itemgetter(*kept), group))
            former = former_rule(outline, relations, self._program)
            writer.add_firings(Layout(self._database, former, outline.variables), group)

    def _with_merged(self, entries: list[Row], start: int, count: int) -> list[Row]:
        merged, end = self._migration.merged, start + count
        if not merged:
            return entries
        return [(*each[:start], *(merged.get(age, age) for age in each[start:end]), *each[end:]) for each in entries]
