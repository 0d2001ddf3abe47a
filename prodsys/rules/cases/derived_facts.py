"""Derives a loaded case's facts afresh, and gives those that it had before their ages and ranks again.

The file is never trusted for what is derived: at worst, it spoils the order in which rules fire.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, filterfalse
from operator import itemgetter

from prodsys.database.tables import Table
from prodsys.language.analysis import called
from prodsys.language.askables import is_hidden
from prodsys.language.program import Stratum
from prodsys.language.values import Row
from prodsys.matching.datalog.delta_rules import StratumRules
from prodsys.matching.datalog.triggers import Rederivation
from prodsys.matching.queries import Matcher
from prodsys.rules.cases.migration import Migration, Misfit
from prodsys.rules.cases.model import DERIVED, Rows, SavedCase, SavedRelation, fields_of
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.cycle.snapshots import Writer


class DerivedFacts:
    def __init__(self, interpreter: Interpreter, writer: Writer, case: SavedCase, migration: Migration) -> None:
        self._database, self._program = interpreter.database, interpreter.rule_set.program
        self._ranked = {  # the strata whose maintenance rests on ranks
            rules.stratum.relations: rules
            for rules in interpreter.rule_set.strata
            if isinstance(rules, StratumRules) and rules.stratum.recursive
        }
        self._matcher = Matcher(self._program, self._database)  # its summaries do not outlive the old ages
        self._writer, self._case, self._migration = writer, case, migration
        # For each relation, by row: the age and the rank of the saved fact that it is.
        self._known: dict[str, dict[int, tuple[int, int]]] = {name: {} for name in self._program.derived()}

    def restore(self) -> None:
        """The other facts are in place, and the clock is set."""
        database, clock = self._database, self._database.clock
        self._writer.derive(self._matcher)
        database.clock = clock
        for saved in self._case.relations.values():
            if saved.kind == DERIVED:
                self._recognise(saved)
        unused = self._unused_ages()
        for stratum in self._program.strata:
            self._date(stratum, unused)

    def diverged(self) -> set[str]:
        """After `restore`, the relations that call a supplied function, and whose facts are not the saved ones."""
        found = set()
        for stratum in self._program.strata if self._database.functions else ():
            if any(function.body is None for function in called(stratum.derivations, self._program.functions)):
                for name in self._case.relations.keys() & stratum.relations:
                    saved = len(self._case.relations[name].present.ages)
                    if not saved == len(self._known[name]) == len(self._database.table(name)):
                        found.add(name)
        return found

    def _recognise(self, saved: SavedRelation) -> None:
        fitted = self._migration.unmigrated(saved, saved.present)
        lost = Rows([], [], [])
        for age, rank, row in fitted.each():
            if not self._claim(saved.name, self._database.table(saved.name).number_of(row), age, rank):
                lost.append(age, rank, row)
        if lost.ages or len(fitted.ages) < len(saved.present.ages):
            found = set(fitted.ages).difference(lost.ages)
            left = Rows.of(fact for fact in saved.present.each() if fact[0] not in found)
            left = self._through_migrate(saved, self._by_common_fields(saved, left))
            ages = set(left.ages)
            lost = Rows.of(fact for fact in lost.each() if fact[0] in ages)
        for rows in (lost, self._migration.unmigrated(saved, saved.past)):
            if rows.ages:
                self._writer.mention(self._database.table(saved.name), rows.ages, rows.rows)

    def _claim(self, name: str, number: int, age: int, rank: int) -> bool:
        """A row that two saved facts have become is the older."""
        if number >= 0 and (first := self._known[name].setdefault(number, (age, rank or age))[0]) != age:
            self._migration.merged[age] = first
        return number >= 0

    def _by_common_fields(self, saved: SavedRelation, rows: Rows) -> Rows:
        """A fact is still itself if its relation has gained or lost fields. Returns the others."""
        relation = self._program.relations.get(saved.name)
        if relation is None or saved.name not in self._known or not relation.declared:
            return rows
        names, saved_names = list(fields_of(relation)), list(saved.fields)
        common = [name for name in names if name in saved.fields]
        if not common or len(common) == len(names) == len(saved_names):
            return rows
        table, left = self._database.table(saved.name), Rows([], [], [])
        key, saved_key = (itemgetter(*map(each.index, common)) for each in (names, saved_names))
        numbers: dict[object, int] = {}
        for number in self._writer.numbers(table):
            numbers.setdefault(key(table.values(number)), number)
        for age, rank, row in rows.each():
            if not self._claim(saved.name, numbers.get(saved_key(row), -1), age, rank):
                left.append(age, rank, row)
        return left

    def _through_migrate(self, saved: SavedRelation, rows: Rows) -> Rows:
        """Only for those that rules have fired on, which would otherwise fire again. Returns the others."""
        if self._migration.migrate is None:
            return rows
        fired = {
            entry[place]
            for rule in self._case.rules
            for place, pattern in enumerate(rule.outline.patterns)
            if pattern.relation == saved.name
            for entry in rule.fired
        }
        left = Rows([], [], [])
        for age, rank, row in rows.each():
            fact = None
            if age in fired:
                with suppress(Misfit):
                    fact = self._migration.fact(saved.name, saved.fields, row, is_derived=True)
            is_derived = fact is not None and fact[0] in self._known
            if not (fact and is_derived and self._claim(fact[0], self._number(*fact), age, rank)):
                left.append(age, rank, row)
        return left

    def _number(self, name: str, row: Row) -> int:
        return self._database.table(name).number_of(row)

    def _unused_ages(self) -> Iterator[int]:
        """For the engine's own relations, which had such ages. The clock stays where it was."""
        used = set(self._case.ages())
        for table in self._database.numbered:
            if is_hidden(table.name) and table.name not in self._known:
                used.update(table.ages().values())
        yield from filterfalse(used.__contains__, range(self._case.given + 1, self._case.clock + 1))
        yield from iter(self._database.tick, None)

    def _date(self, stratum: Stratum, unused: Iterator[int]) -> None:
        writer, tick = self._writer, self._database.tick
        tables = [self._database.table(name) for name in stratum.relations]
        numbers = [writer.numbers(table) for table in tables]
        computed = [list(map(table.rank, each)) for table, each in zip(tables, numbers, strict=True)]
        ranks = []
        for table, each in zip(tables, numbers, strict=True):
            known, new = self._known[table.name], unused.__next__ if is_hidden(table.name) else tick
            dates = [known.get(number) or (new(),) * 2 for number in each]
            writer.set_ages(table, each, list(map(itemgetter(0), dates)))
            ranks.append(list(map(itemgetter(1), dates)))
        if not self._take_ranks(stratum, tables, numbers, ranks):
            order = dict(zip(sorted(chain.from_iterable(computed)), count(1)))
            for table, each, old in zip(tables, numbers, computed, strict=True):
                writer.set_ranks(table, each, [order[rank] for rank in old])

    def _take_ranks(
        self, stratum: Stratum, tables: list[Table], numbers: list[list[int]], ranks: list[list[int]]
    ) -> bool:
        """Whether they will do. They decide which derivation `why` shows, and how much a change derives again."""
        for table, each, saved in zip(tables, numbers, ranks, strict=True):
            self._writer.set_ranks(table, each, saved)
        if len(set(chain.from_iterable(ranks))) < sum(map(len, ranks)):
            return False
        rules = self._ranked.get(stratum.relations)
        if rules is None:
            return True
        for table in tables:
            own = [each for each in stratum.derivations if each.relation == table.name]
            checks = [Rederivation(self._matcher, rules.origin(each), each) for each in own]
            if not self._writer.is_well_founded(table, checks):
                return False
        return True
