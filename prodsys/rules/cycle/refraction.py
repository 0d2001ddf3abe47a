"""Refraction: which matches have fired and still hold. This record is the truth; the agenda only offers candidates.

A fired match is dropped when one of its facts goes or changes a tested field, which a `Watch` sees, or
when a nested condition stops holding, which a `View` sees. Every change to the record can be made again after an
interruption, with the same result.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from prodsys.database.tables import Database, Table
from prodsys.language.values import Row

if TYPE_CHECKING:
    from prodsys.rules.cycle.compiled_rule import CompiledRule, Match


class Watch:
    """The fired matches that each fact of a relation is in, through patterns that test the fields in `mask`.

    A fact is known by its age. One that a `modify` has changed in other fields keeps the age that it had.
    """

    def __init__(self, mask: int) -> None:
        self.mask = mask
        self.former_ages: dict[int, int] = {}
        self._entries: dict[int, Any] = {}  # a (rule state, key), or a dict of them

    def add(self, fact: int, entry: tuple[RuleState, Row]) -> None:
        present = self._entries.setdefault(fact, entry)
        if type(present) is dict:
            present[entry] = None
        elif present is not entry:
            self._entries[fact] = {present: None, entry: None}

    def discard(self, fact: int, entry: tuple[RuleState, Row]) -> None:
        present = self._entries.get(fact)
        if type(present) is dict:
            present.pop(entry, None)
            if not present:
                del self._entries[fact]
        elif present == entry:
            del self._entries[fact]

    def fact_changed(self, age: int) -> None:
        fact = self.former_ages.get(age, age)
        present = self._entries.get(fact)
        if present is not None:
            for state, key in list(present) if type(present) is dict else (present,):
                state.forget(key)
            self._entries.pop(fact, None)
        if fact != age:
            del self.former_ages[age]

    def fact_moved(self, age: int, new_age: int) -> None:
        fact = self.former_ages.get(age, age)
        if fact in self._entries:
            self.former_ages[new_age] = fact
        if fact != age:
            del self.former_ages[age]

    def clear(self) -> None:
        self.former_ages.clear()
        self._entries.clear()


class View:
    """A rule's matches by the values of the variables that some of its probes can tell."""

    def __init__(self, names: tuple[str, ...], places: tuple[int, ...]) -> None:
        self.names = names
        self.places = places
        self.fired: dict[Row, dict[Row, None]] = {}
        self.woken: dict[Row, None] = {}  # values for which matches may have come to hold
        self.matches: Callable[[Iterable[Row]], Iterator[Match]] | None = None

    def values_in(self, match: Match) -> Row:
        return tuple([match[place] for place in self.places])


class RuleState:
    """One rule in one engine: its code, bound to the database when first used, and its fired matches."""

    def __init__(self, compiled: CompiledRule, database: Database, watches: Watches, level: Any) -> None:
        self.compiled = compiled
        self.database = database
        self.level = level
        self.number = compiled.number
        self.owner = compiled.origin.owner
        self.masks = compiled.masks
        self.tables = [database.table(pattern.relation) for pattern in compiled.layout.patterns]
        self.effects = compiled.effects().bind(database)
        self.seeded: list[Any] = [None] * (len(self.tables) + 1)
        self.tie: Callable[[Match], Row] | None = None
        self.last_seed: Any = None
        self.last_fired = 0
        self.in_use = False
        self.fired: dict[Row, Match] = {}
        self._all_watches = watches
        self._watches = list(map(watches.watch, self.tables, self.masks))
        self._key_width = compiled.key_width
        self._recheck = compiled.recheck().bind(database) if compiled.volatile else None
        views: dict[tuple[str, ...], View] = {}
        for probe in compiled.probes:
            views.setdefault(probe.visible, View(probe.visible, tuple(map(compiled.names.index, probe.visible))))
        self.views = list(views.values())
        self.probe_views = [views[probe.visible] for probe in compiled.probes]
        self.probe_keys: list[Any] = [None] * len(compiled.probes)

    def has_its_facts(self, match: Match) -> bool:
        for place in range(len(self.tables)):
            table = self.tables[place]
            if table.rows.get(match[self._key_width + place]) != match[place]:
                return False
        return True

    def still_holds(self, match: Match) -> bool:
        """Whether the conditions beside the patterns hold."""
        return self._recheck is None or self._recheck(match) is not None

    def has_fired(self, match: Match) -> bool:
        return len(self.fired) > 0 and self.key_of(match) in self.fired

    def is_ready(self, match: Match) -> bool:
        if not self.has_its_facts(match) or self.has_fired(match):
            return False
        return self._recheck is None or self._recheck(match) is True

    def key_of(self, match: Match) -> Row:
        key = match[: self._key_width]
        for place in range(len(self._watches)):
            watch = self._watches[place]
            if watch.former_ages and match[place] in watch.former_ages:
                key = key[:place] + (watch.former_ages[match[place]],) + key[place + 1 :]  # noqa: RUF005
        return key

    def remember(self, key: Row, match: Match) -> None:
        self.fired[key] = match
        self._all_watches.in_use = True
        entry = self, key
        for place in range(len(self._watches)):
            watch = self._watches[place]
            watch.add(key[place], entry)
        for view in self.views:
            view.fired.setdefault(view.values_in(match), {})[key] = None

    def forget(self, key: Row) -> None:
        match = self.fired.get(key)
        if match is None:
            return
        for view in self.views:
            values = view.values_in(match)
            keys = view.fired.get(values)
            if keys is not None:
                keys.pop(key, None)
                if not keys:
                    del view.fired[values]
        del self.fired[key]
        entry = self, key
        for place in range(len(self._watches)):
            watch = self._watches[place]
            watch.discard(key[place], entry)

    def clear(self) -> None:
        self.fired.clear()
        self.last_seed = None
        self.last_fired = 0
        self.in_use = False
        for view in self.views:
            view.fired.clear()
            view.woken.clear()


class Watches:
    """One watch for each table and mask, shared by the rules."""

    def __init__(self) -> None:
        self.by_table: dict[Table, list[Watch]] = {}
        self.in_use = False  # whether any match has been put on record

    def watch(self, table: Table, mask: int) -> Watch:
        watches = self.by_table.setdefault(table, [])
        for watch in watches:
            if watch.mask == mask:
                return watch
        watch = Watch(mask)
        watches.append(watch)
        return watch

    def fact_changed(self, table: Table, age: int, mask: int) -> None:
        watches = self.by_table.get(table)
        if watches is not None:
            for watch in watches:
                if watch.mask & mask:
                    watch.fact_changed(age)

    def fact_moved(self, table: Table, age: int, new_age: int, mask: int) -> None:
        watches = self.by_table.get(table)
        if watches is not None:
            for watch in watches:
                if not watch.mask & mask:
                    watch.fact_moved(age, new_age)

    def clear(self) -> None:
        self.in_use = False
        for watches in self.by_table.values():
            for watch in watches:
                watch.clear()
