"""A stratum's delta rules as one database runs them: from changed rows to heads, and from a head back to a match."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.errors import RunError
from prodsys.matching.context import named
from prodsys.matching.datalog.delta_rules import DeltaRule, head_terms
from prodsys.matching.joins import Join

if TYPE_CHECKING:
    from prodsys.language.program import Derivation
    from prodsys.matching.context import Context, Origin
    from prodsys.matching.delta_probes import Probe
    from prodsys.matching.witnesses import Witness

_FEW_ROWS = 64


class Trigger:
    """`begin` it with some changed rows. Each `next` then leaves in `heads` a fact with a derivation that they bear on.

    The order of those does not depend on the sizes of the tables, so neither does the order in which facts are derived.
    """

    def __init__(self, context: Context, origin: Origin, rule: DeltaRule, witness: Witness | None) -> None:
        self.derivation, self.is_needed, self.witness = rule.derivation, rule.is_needed, witness
        self.sign = 1 if rule.probe is None else rule.probe.sign
        self.target = context.database.table(rule.derivation.relation)
        self._context, self._database, self._origin, self._rule = context, context.database, origin, rule
        self._ways: list[tuple[Join, Table, Join]] = []  # for a probe: to its keys, a table for those, and on from them
        if rule.probe is None:
            self.heads = Join(context, origin, rule.seed, rule.conditions, rule.derivation.arguments, "fixed")
        else:
            self._ways = [self._way(probe) for probe in (rule.probe, rule.probe.finer) if probe is not None]

    def begin(self, table: Table, rows: Words) -> None:
        self._table, self._rows, self._place, self._goes_on = table, rows, 0, False
        if self._ways and not (len(self._ways) > 1 and self._begin_finer(table, rows)):
            keys, found, self.heads = self._ways[0]
            found.clear()
            keys.stage_each(table, rows, found)
            self._table, self._rows = found, found.staged

    def next(self) -> bool:
        self._goes_on = self._goes_on and self.heads.next()
        while not self._goes_on and self._place < self._rows.size:
            self._place += 1
            self._database.spend(1)
            self._goes_on = self.heads.first(
                self._table.cells.data, self._table.start(self._rows.data[self._place - 1])
            )
        return self._goes_on

    def _begin_finer(self, table: Table, rows: Words) -> bool:
        """Not if the rows lead to the same keys over and over, or a comparison raises that no match would come to."""
        keys, found, self.heads = self._ways[1]
        found.clear()
        steps = 0
        try:
            for place in range(rows.size):
                is_found = keys.first(table.cells.data, table.start(rows.data[place]))
                while is_found:
                    found.stage(keys.frame.data, keys.results)
                    steps += 1
                    is_found = keys.next()
                if steps > _FEW_ROWS * (found.staged.size + rows.size):
                    return False
        except RunError:
            return False
        self._table, self._rows = found, found.staged
        return True

    def _way(self, probe: Probe) -> tuple[Join, Table, Join]:
        context, derivation = self._context, self._rule.derivation
        origin = self._origin._replace(guarded=frozenset(), counts="rows")
        keys = Join(context, origin, probe.seed, probe.path, named(probe.keys), "fixed")
        heads = Join(context, self._origin, named(probe.visible), derivation.conditions, derivation.arguments, "fixed")
        return keys, Table("keys", self._database.symbols, len(probe.keys)), heads


class Rederivation:
    """Whether a derivation gives a fact, from those that its guards allow."""

    def __init__(self, context: Context, origin: Origin, derivation: Derivation) -> None:
        terms = head_terms(derivation.arguments)
        self._context, self._database, self._origin, self._derivation = context, context.database, origin, derivation
        self._heads = Join(context, origin, terms, derivation.conditions, derivation.arguments)
        self._expensive = context.expensive if None in terms else 1 << 62
        self._index: Any = None

    def gives(self, table: Table, row: int) -> bool:
        if self._index is not None:
            answer = self._index.derives(table.values(row))
            if answer is not None:
                return bool(answer)
        before = self._database.work
        is_found = self._heads.first(table.cells.data, table.start(row))
        while is_found and table.find(self._heads.frame.data, self._heads.results) != row:
            is_found = self._heads.next()
        if self._database.work - before > self._expensive:
            if self._index is None:
                from prodsys.matching.summaries.heads import HeadIndex

                self._index = HeadIndex(self._context, self._origin, self._derivation)
            self._index.charge_for((), self._database.work - before)
        return is_found
