"""DRed, for incremental view maintenance: updates derived relations at the cost of what a change affects.

It is delete-and-rederive (Gupta, Mumick and Subrahmanian, 1993) that deletes last, so survivors keep
their age. In a recursive stratum every fact has a rank, at first its age, and a derivation from facts of
lower rank. One that still has such a derivation is safe, and suspicion spreads no further from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import chain, repeat

from prodsys.database.changes import Change, change_of
from prodsys.database.tables import Database
from prodsys.errors import LimitReached, RunError
from prodsys.language.values import Row
from prodsys.matching.codegen.builder import Code
from prodsys.matching.datalog.delta_rules import StratumRules, guard_name
from prodsys.matching.queries import ONCE, Query

# For each relation, the rows that went and the rows that came.
Delta = dict[str, tuple[list[Change], list[Change]]]
Found = dict[str, dict[Row, None]]


class DRed:
    """`rules` hold the compiled joins, and are shared by all the engines of a program."""

    def __init__(self, rules: Sequence[StratumRules], database: Database) -> None:
        # A rank is noted only where it is not the age. The second map has those to put back after an error.
        self.ranks: dict[tuple[str, Row], int] = {}
        self._earlier_ranks: dict[tuple[str, Row], int | None] = {}
        self._maintainers = [_StratumMaintainer(each, database, self.ranks, self._earlier_ranks) for each in rules]
        self.readers: dict[str, list[int]] = {}
        for number, each in enumerate(rules):
            for relation in each.stratum.reads.difference(each.stratum.relations):
                self.readers.setdefault(relation, []).append(number)

    def compute(self) -> None:
        """Fill the derived tables, which are empty."""
        self.ranks.clear()
        for maintainer in self._maintainers:
            try:
                maintainer.compute()
            except LimitReached as error:
                maintainer.divergence.name_in(error)
                raise

    def update(self, gone: list[Change], added: list[Change]) -> None:
        """Follow changes that have been made, and append to the lists those that this makes, even if it raises."""
        delta: Delta = {}
        due: list[int] = []
        seen = [0, 0]
        done = -1
        while True:
            for side, changes in enumerate((gone, added)):
                for change in changes[seen[side] :]:
                    name = change.table.name
                    if name not in delta:
                        delta[name] = [], []
                        for number in self.readers.get(name, ()):
                            heappush(due, number)
                    delta[name][side].append(change)
                seen[side] = len(changes)
            while due and due[0] <= done:
                heappop(due)
            if not due:
                return
            done = heappop(due)
            try:
                self._maintainers[done].update(delta, gone, added)
            except LimitReached as error:
                self._maintainers[done].divergence.name_in(error)
                raise

    def keep_ranks(self) -> None:
        self._earlier_ranks.clear()

    def undo_ranks(self) -> None:
        for fact, rank in self._earlier_ranks.items():
            if rank is None:
                self.ranks.pop(fact, None)
            else:
                self.ranks[fact] = rank
        self._earlier_ranks.clear()


class _StratumMaintainer:
    def __init__(
        self,
        rules: StratumRules,
        database: Database,
        ranks: dict[tuple[str, Row], int],
        earlier_ranks: dict[tuple[str, Row], int | None],
    ) -> None:
        self._rules = rules
        self._stratum = rules.stratum
        self.divergence = rules.divergence
        self._database = database
        self._ranks = ranks
        self._earlier_ranks = earlier_ranks
        self._queries: dict[int, Query] = {}
        self._doubtful: dict[tuple[str, Row], None] = {}
        self._rank_limit = float("inf")
        for relation in self._stratum.relations if self._stratum.recursive else ():
            database.functions[guard_name(relation)] = partial(self._may_support, relation)

    def compute(self) -> None:
        self._doubtful.clear()
        self._derive_all(self._rules.whole, None)

    def update(self, delta: Delta, gone: list[Change], added: list[Change]) -> None:
        self._doubtful.clear()
        try:
            self._follow({name: sides for name, sides in delta.items() if name in self._stratum.reads}, added)
        except RunError:  # the joins try values that nothing may bind, so only an error in deriving afresh counts
            self._doubtful.update(((name, row), None) for name, rows in self._everything().items() for row in rows)
            self._derive_all(self._rules.whole_with_guards, added)
        for relation, row in self._doubtful:
            self._set_rank((relation, row), None)
            change = change_of(self._database.table(relation), row)
            change.age = change.table.rows[row]
            gone.append(change)
            change.table.remove(row)

    def _derive_all(self, joins: list[tuple[str, Code]], added: list[Change] | None) -> None:
        found: Found = {}
        for relation, code in joins:
            _note(found, relation, self._query(code)(ONCE))
        self._grow(found, added)

    def _follow(self, inputs: Delta, added: list[Change]) -> None:
        """Add the new facts, and leave in doubt those that have to go."""
        self._find_doubtful(self._suspects(inputs))
        found: Found = {}
        if self._stratum.recursive:
            for relation, rows in _by_relation(self._doubtful).items():
                _note(found, relation, self._derivable(relation, rows))
        self._affected(inputs, 1, found)
        self._grow(found, added)

    def _query(self, code: Code) -> Query:
        query = self._queries.get(id(code))
        if query is None:
            query = self._queries[id(code)] = code.bind(self._database)
        return query

    def _affected(self, inputs: Delta, helps: int, found: Found) -> None:
        """Note the facts that have a derivation which the changes may have helped (1) or harmed (-1)."""
        for name, (went, came) in inputs.items():
            for trigger in self._rules.triggers(name, bool(self._doubtful)):
                sign = trigger.sign * helps
                rows: Iterable[Row] = [
                    change.row for change in chain(came if sign >= 0 else (), went if sign <= 0 else ())
                ]
                if rows:
                    if trigger.keys:
                        rows = dict.fromkeys(self._query(trigger.keys)(rows))
                    _note(found, trigger.relation, self._query(trigger.heads)(rows))

    def _suspects(self, inputs: Delta) -> Found:
        found: Found = {}
        may_harm = any(
            (went and trigger.sign >= 0) or (came and trigger.sign <= 0)
            for name, (went, came) in inputs.items()
            for trigger in self._rules.triggers(name, False)
        )
        if may_harm and any(self._database.table(name).rows for name in self._stratum.relations):
            # For a moment the tables are as they were. Any other exception leaves them to the caller's undo.
            went = [change for sides in inputs.values() for change in sides[0]]
            came = [change for sides in inputs.values() for change in sides[1]]
            swap(came, went)
            try:
                self._affected(inputs, -1, found)
            except RunError:
                found = self._everything()
            swap(went, came)  # rows that came are the newest, so the order is kept
        return found

    def _everything(self) -> Found:
        """Looking for suspects evaluates what no state may have had, so an error there only widens the search."""
        return {name: dict.fromkeys(self._database.table(name).rows) for name in self._stratum.relations}

    def _find_doubtful(self, suspects: Found) -> None:
        if not self._stratum.recursive:
            for relation, rows in suspects.items():
                safe = set(self._derivable(relation, rows))
                self._doubtful.update(((relation, row), None) for row in rows if row not in safe)
            return
        seen = {(relation, row) for relation, rows in suspects.items() for row in rows}
        heap = [(self._rank(*fact), fact) for fact in seen]
        heapify(heap)
        try:
            while heap:
                self._rank_limit, fact = heappop(heap)
                self._database.meter.spend(10)
                if any(True for _ in self._derivable(fact[0], (fact[1],))):
                    continue
                self._doubtful[fact] = None
                for each in self._resting_on(*fact):
                    if each not in seen and (rank := self._rank(*each)) > self._rank_limit:
                        seen.add(each)
                        heappush(heap, (rank, each))
        finally:
            self._rank_limit = float("inf")

    def _resting_on(self, relation: str, row: Row) -> list[tuple[str, Row]]:
        found: Found = {}
        try:
            for trigger in self._rules.triggers(relation, False):
                _note(found, trigger.relation, self._query(trigger.heads)((row,)))
        except RunError:
            found = self._everything()
        return [
            (name, head) for name, heads in found.items() for head in heads if head in self._database.table(name).rows
        ]

    def _derivable(self, relation: str, rows: Iterable[Row]) -> Iterator[Row]:
        """Those of the rows that have a derivation from facts that may support them."""
        remaining = dict.fromkeys(rows)
        for columns, code in self._rules.checks(relation):
            groups: dict[Row, set[Row]] = {}
            for row in remaining:
                groups.setdefault(tuple([row[column] for column in columns]), set()).add(row)
            for key, wanted in groups.items():
                for head in self._query(code)((key,)):
                    if head in wanted:
                        wanted.remove(head)
                        del remaining[head]
                        yield head
                        if not wanted:
                            break

    def _grow(self, waiting: Found, added: list[Change] | None) -> None:
        """Add the waiting rows, or clear them of doubt, and all that follows from them."""
        database = self._database
        tally = self.divergence.tally()
        while waiting:
            relation = next(iter(waiting))
            rows = waiting.pop(relation)
            cleared = [row for row in rows if (relation, row) in self._doubtful] if self._doubtful else []
            for row in cleared:
                del self._doubtful[relation, row]
                self._set_rank((relation, row), database.tick())
            fresh = database.add(relation, rows)
            if added is not None:
                table = database.table(relation)
                for row in fresh:
                    change = change_of(table, row)
                    change.age = table.rows[row]
                    added.append(change)
            database.meter.spend(len(rows))
            if tally:
                tally(fresh)
            fresh += cleared
            if fresh and self._stratum.recursive:
                for trigger in self._rules.triggers(relation, bool(self._doubtful)):
                    _note(waiting, trigger.relation, self._query(trigger.heads)(fresh))

    def _rank(self, relation: str, row: Row) -> int:
        return self._ranks.get((relation, row)) or self._database.table(relation).rows[row]

    def _set_rank(self, fact: tuple[str, Row], rank: int | None) -> None:
        if self._stratum.recursive:
            self._earlier_ranks.setdefault(fact, self._ranks.get(fact))
            if rank is None:
                self._ranks.pop(fact, None)
            else:
                self._ranks[fact] = rank

    def _may_support(self, relation: str, row: Row) -> bool:
        return (relation, row) not in self._doubtful and self._rank(relation, row) < self._rank_limit


def _note(found: Found, relation: str, rows: Iterable[Row]) -> None:
    if known := found.get(relation):
        known.update(zip(rows, repeat(None)))
    elif known := rows if isinstance(rows, dict) else dict.fromkeys(rows):  # a compiled join's result is ours to keep
        found[relation] = known


def _by_relation(facts: Iterable[tuple[str, Row]]) -> Found:
    found: Found = {}
    for relation, row in facts:
        found.setdefault(relation, {})[row] = None
    return found


def swap(removed: Iterable[Change], added: Iterable[Change]) -> None:
    """Whatever is done of this already is passed over."""
    for change in removed:
        if change.row in change.table.rows:
            change.table.remove(change.row)
    for change in added:
        if change.row not in change.table.rows:
            change.table.add(change.row, change.age)
