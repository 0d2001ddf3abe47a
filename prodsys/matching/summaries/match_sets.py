"""Match sets: the matches of some conditions, brought up to date by joining from the rows that came and went."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice

from prodsys.database.tables import Table
from prodsys.language import nodes
from prodsys.language.analysis import binds, reads, variables
from prodsys.language.nodes import Conditions, Expression, Pattern, Variable
from prodsys.language.values import Row
from prodsys.matching.compiler.scopes import with_plain_arguments
from prodsys.matching.context import Context, Origin, Query, named
from prodsys.matching.delta_probes import probes_of

_GROUPS = "the groups followed"
_MATCHES_FOR_A_ROW = 8  # more would take memory out of proportion to the facts
_FEW_MATCHES = 10_000


class Lost(Exception):
    """A match set cannot be kept: a log is too short, or there are too many matches."""


class MatchSet:
    """For each *group* that is followed: some values of the `outer` variables. A match is a row of those values, then
    the `results`, then the `inner` variables. Where one row alone makes each match, none is stored unless it `stores`.
    """

    def __init__(
        self,
        context: Context,
        origin: Origin,
        outer: tuple[str, ...],
        conditions: Conditions,
        results: Sequence[Expression],
        stores: bool = False,
    ) -> None:
        self._context, self._origin, self._outer = context, origin, outer
        self._conditions = conditions = _with_every_column_named(with_plain_arguments(conditions))
        patterns = [each for each in conditions if isinstance(each, Pattern)]
        aliases = {pattern.alias.name for pattern in patterns if pattern.alias}
        self.inner = tuple(name for name in binds(conditions) if name not in outer and name not in aliases)
        self._row = (*named(outer), *results, *named(self.inner))
        self._columns = {term.name: n for n, term in enumerate(named((*outer, *[""] * len(results), *self.inner)))}
        functions, database = context.program.functions, context.database
        probes = probes_of(conditions, tuple(results), functions)
        self._stores = stores or len(patterns) != 1 or bool(probes)
        self._tables = [database.table(name) for name in reads((conditions, tuple(results)), functions)]
        self._symbols = database.symbols
        self._groups = Table(_GROUPS, database.symbols, len(outer))
        self.stored = Table("matches", database.symbols, len(self._row))
        self._followed = (Pattern(_GROUPS, named(outer), origin.position),)
        self._whole = self._query(named(outer), conditions, self._row)
        # By relation: how to find the matches that a row is in, and which stored ones it may affect.
        self._seeded: dict[str, list[Query]] = {}
        self._probes: dict[str, list[tuple[Query, tuple[int, ...], Query | None]]] = {}
        for pattern in patterns:
            others = self._followed + tuple(each for each in conditions if each is not pattern)
            self._seeded.setdefault(pattern.relation, []).append(self._query(pattern, others, self._row))
            self._add_probe(pattern, (), tuple(variables(pattern)), tuple(variables(pattern)), False)
        for probe in probes:
            self._add_probe(probe.seed, probe.path, probe.keys, probe.visible, True)
        self.clear()

    def clear(self) -> None:
        self._groups.clear()
        self.stored.clear()
        self._moments: list[int] = []
        self._epoch = self._symbols.epoch

    def rows_read(self) -> int:
        return sum(map(len, self._tables))

    def version(self) -> int:
        """It grows by one with each change to a row that is read."""
        return sum([table.version for table in self._tables])

    def most(self) -> int:
        """How many matches may be kept."""
        return _FEW_MATCHES + _MATCHES_FOR_A_ROW * self.rows_read()

    def follow(self, group: Row, most: int) -> list[Row] | None:
        """Its matches; None if there are more than `most`. It must be up to date."""
        found = list(islice(self._whole((group,)), most + 1))
        if len(found) > most:
            return None
        if not self._moments:
            self._moments = [table.follow() for table in self._tables]
            self._epoch = self._symbols.epoch
        self._groups.add(group, 1)
        return self._new(found, [])

    def is_current(self) -> bool:
        for place in range(len(self._moments)):
            table = self._tables[place]
            if table.version != self._moments[place]:
                return False
        return self._is_of_this_epoch()

    def catch_up(self) -> tuple[list[Row], list[Row], int]:
        """The matches that went, those that came, and how many rows changed."""
        changes = {}
        for place in range(len(self._moments)):
            table, moment = self._tables[place], self._moments[place]
            if moment != table.version:
                changes[table.name] = table.changes_since(moment)
        if not self._is_of_this_epoch():
            raise Lost
        went: list[Row] = []
        came: list[Iterable[Row]] = []
        changed = 0
        for name, net in changes.items():
            if net is None:
                raise Lost
            changed += len(net)
            gone = [row for row, sign in net.items() if sign < 0]
            for query in self._seeded.get(name, ()):
                if gone and not self._stores:
                    went += query(gone)
                if len(gone) < len(net):
                    came.append(query([row for row, sign in net.items() if sign > 0]))
            for keys_of, columns, again in self._probes.get(name, ()) if self._stores else ():
                keys = dict.fromkeys(keys_of(net if again else gone))
                went += self._dropped(columns, keys)
                if again:
                    came.append(again(keys))
        self._moments = [table.version for table in self._tables]
        new: list[Row] = []
        for matches in came:
            self._new(matches, new)
        return went, new, changed

    def _is_of_this_epoch(self) -> bool:
        return self._epoch == self._symbols.epoch

    def _new(self, matches: Iterable[Row], new: list[Row]) -> list[Row]:
        most = self.most() if self._stores else 0
        for match in matches:
            if not self._stores or self.stored.add(match, 1):
                new.append(match)
            if self.stored.size > most:
                raise Lost
        return new

    def _dropped(self, columns: tuple[int, ...], keys: Iterable[Row]) -> list[Row]:
        dropped = []
        for key in keys:
            for number in self.stored.numbers_with(columns, key):
                dropped.append(self.stored.values(number))
                self.stored.delete(number)
        return dropped

    def _add_probe(
        self, seed: Pattern, path: Conditions, keys: tuple[str, ...], visible: tuple[str, ...], is_nested: bool
    ) -> None:
        told = {name: key for key, name in zip(keys, visible, strict=True) if name in self._columns}
        again = self._query(named(told), self._followed + self._conditions, self._row) if is_nested else None
        probe = self._query(seed, path, named(told.values())), tuple(self._columns[name] for name in told), again
        self._probes.setdefault(seed.relation, []).append(probe)

    def _query(self, given: Sequence[Expression] | Pattern, conditions: Conditions, row: Sequence[Expression]) -> Query:
        return self._context.query(self._origin, given, conditions, row, tables={_GROUPS: self._groups})


def _with_every_column_named(conditions: Conditions) -> Conditions:
    """So that the variables alone tell one match from another."""
    found: list[nodes.Condition] = []
    for condition in conditions:
        if isinstance(condition, Pattern) and None in condition.arguments:
            terms = (term or Variable(f"column {len(found)} {n}") for n, term in enumerate(condition.arguments))
            condition = condition.replace(arguments=tuple(terms))
        found.append(condition)
    return tuple(found)
