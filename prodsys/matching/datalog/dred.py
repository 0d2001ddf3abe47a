"""DRed, for incremental view maintenance: updates derived relations at the cost of what a change affects.

It is delete-and-rederive (Gupta, Mumick and Subrahmanian, 1993) that deletes last, so survivors keep
their age. In a recursive stratum every fact has a rank, at first its age, and a derivation from facts of
lower rank. One that still has such a derivation is safe, and suspicion spreads no further from it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from prodsys.database import tables
from prodsys.database.changes import Delta
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.errors import LimitReached, RunError
from prodsys.matching.datalog.delta_rules import StratumRules
from prodsys.matching.datalog.triggers import Rederivation, Trigger
from prodsys.matching.joins import Join
from prodsys.matching.witnesses import Witness

if TYPE_CHECKING:
    from prodsys.language.nodes import Expression
    from prodsys.language.program import Derivation
    from prodsys.language.values import Fact
    from prodsys.matching.context import Context
    from prodsys.matching.datalog.evaluators import ChangedTable, EvaluatedStratum

# Ranks that no guard allows: of a fact that is in doubt, and of one that has been derived again and waits its turn.
_DOUBTFUL = 1 << 60
_CLEARED = _DOUBTFUL + 1


class Input:
    """The rows of one table that a commit took out, and those that it put in."""

    def __init__(self, table: Table) -> None:
        self.table, self.went, self.came = table, Words(), Words()


class DRed:
    def __init__(self, rules: Sequence[StratumRules | EvaluatedStratum], context: Context) -> None:
        self._database = context.database
        self._earlier_ranks = Delta(self._database)  # to put back after an error
        self._maintainers: list[Maintainer] = [
            StratumMaintainer(each, context, self._earlier_ranks)
            if isinstance(each, StratumRules)
            else EvaluatorMaintainer(each, context)
            for each in rules
        ]
        self._commits = 0
        self.readers: dict[str, list[int]] = {}
        for number, each in enumerate(rules):
            for relation in each.stratum.reads.difference(each.stratum.relations):
                self.readers.setdefault(relation, []).append(number)

    def compute(self) -> None:
        """Fill the derived tables, which are empty."""
        self.forget()
        for maintainer in self._maintainers:
            try:
                maintainer.compute()
            except LimitReached as error:
                maintainer.name_in(error)
                raise

    def update(self, gone: Delta, added: Delta) -> None:
        """Follow changes that have been made, and append those that this makes, even if it raises."""
        self._commits += 1
        changed: dict[Table, Input] = {}
        inputs: dict[int, list[Input]] = {}
        due: list[int] = []
        seen_gone = seen_added = 0
        while True:
            for place in range(seen_gone, gone.size):
                self._input(gone.table(place), changed, inputs, due).went.push(gone.row(place))
            for place in range(seen_added, added.size):
                self._input(added.table(place), changed, inputs, due).came.push(added.row(place))
            seen_gone, seen_added = gone.size, added.size
            if not due:
                return
            number = heappop(due)
            maintainer = self._maintainers[number]
            try:
                maintainer.update(inputs[number], gone, added, self._commits)
            except LimitReached as error:
                maintainer.name_in(error)
                raise

    def follow(self, changed: Sequence[ChangedTable]) -> tuple[list[Fact], list[Fact]]:
        """`update` for a database that borrows those tables, and cannot undo: the facts that go and come."""
        self.keep_ranks()
        gone, added = Delta(self._database), Delta(self._database)
        for each in changed:
            _append_all(gone, each.table, each.went)
            _append_all(added, each.table, each.came)
        given_gone, given_added = gone.size, added.size
        self.update(gone, added)
        for place in range(given_gone, gone.size):
            gone.table(place).release(gone.row(place))
        return gone.facts()[given_gone:], added.facts()[given_added:]

    def mark(self) -> None:
        for maintainer in self._maintainers:
            maintainer.mark()

    def keep_ranks(self) -> None:
        self._earlier_ranks.size = 0

    def undo(self) -> None:
        """It may be called again after an interruption."""
        earlier = self._earlier_ranks
        for place in range(earlier.size - 1, -1, -1):
            earlier.table(place).ranks.data[earlier.row(place)] = earlier.partner(place)
        self.forget()

    def forget(self) -> None:
        """The tables have changed behind its back."""
        self._earlier_ranks.size, self._database.rank_limit = 0, tables.NEVER
        for maintainer in self._maintainers:
            maintainer.forget()

    def _input(
        self, table: Table, changed: dict[Table, Input], inputs: dict[int, list[Input]], due: list[int]
    ) -> Input:
        found = changed.get(table)
        if found is None:
            found = changed[table] = Input(table)
            for number in self.readers.get(table.name, ()):
                if number not in inputs:
                    inputs[number] = []
                    heappush(due, number)
                inputs[number].append(found)
        return found


def _append_all(delta: Delta, table: Table, rows: Words) -> None:
    for place in range(rows.size):
        delta.append(table, rows.data[place], -1)


class Maintainer:
    """Keeps the tables of one stratum."""

    def compute(self) -> None:
        raise NotImplementedError

    def update(self, inputs: list[Input], gone: Delta, added: Delta, commit: int) -> None:
        raise NotImplementedError

    def forget(self) -> None:
        raise NotImplementedError

    def mark(self) -> None:
        """Mark the symbols of any words that it keeps outside the tables."""

    def name_in(self, error: LimitReached) -> None:
        """Add its statements to the error of a limit."""


class EvaluatorMaintainer(Maintainer):
    def __init__(self, evaluated: EvaluatedStratum, context: Context) -> None:
        self._database, self._relations = context.database, evaluated.stratum.relations
        for name in self._relations:
            self._database.table(name)
        self._evaluator = evaluated.evaluator(context)

    def compute(self) -> None:
        self._database.add_facts(self._evaluator.compute())

    def update(self, inputs: list[Input], gone: Delta, added: Delta, commit: int) -> None:
        going, coming = self._evaluator.update(inputs) or self._differences(self._evaluator.compute())
        for name, values in going:
            table = self._database.table(name)
            row = table.number_of(values)
            gone.append(table, row, -1)
            table.unlink(row)
        for name, values in coming:
            table = self._database.table(name)
            if table.add(values, self._database.clock + 1):
                self._database.tick()
                added.append(table, table.newest(), -1)

    def forget(self) -> None:
        self._evaluator.forget()

    def mark(self) -> None:
        self._evaluator.mark()

    def _differences(self, facts: Iterable[Fact]) -> tuple[list[Fact], Iterable[Fact]]:
        """Those that go, oldest first; and all that are to be there."""
        kept = dict.fromkeys(facts)
        old = [(name, values) for name in self._relations for values in self._database.table(name).rows()]
        return [fact for fact in old if fact not in kept], kept


class StratumMaintainer(Maintainer):
    def __init__(self, rules: StratumRules, context: Context, earlier_ranks: Delta) -> None:
        self.rules = rules
        self.witnesses: dict[Expression, Witness] = {}
        self._context, self._database, self._earlier_ranks = context, context.database, earlier_ranks
        self._is_recursive = rules.stratum.recursive
        self._tables = [self._database.table(name) for name in rules.stratum.relations]
        for derivation in rules.stratum.derivations:
            self._database.table(derivation.relation).fit(len(derivation.arguments))
        self._starters = self._whole(rules.starters())
        self._triggers: dict[Table, list[Trigger]] = {}
        self._checks: dict[Table, list[Rederivation]] = {}
        self._doubtful = Delta(self._database)
        self._waiting: dict[Table, None] = {}  # those that have staged rows
        self._suspects: list[tuple[int, int, int]] = []  # a heap of ranks, each with its table's number and its row
        self._seen: set[int] = set()
        self._one, self._commit = Words(), 0

    def compute(self) -> None:
        self._doubtful.size, self._waiting = 0, {}
        self._derive_all(self._starters, None)

    def update(self, inputs: list[Input], gone: Delta, added: Delta, commit: int) -> None:
        self._doubtful.size, self._waiting, self._commit = 0, {}, commit
        before = self._database.work
        try:
            self._follow(inputs, added)
        except RunError:  # the joins try values that nothing may bind, so only an error in deriving afresh counts
            self._start_again(added)
        for place in range(self._doubtful.size):
            table, row = self._doubtful.table(place), self._doubtful.row(place)
            if table.age(row) > 0 and table.rank(row) == _DOUBTFUL:
                gone.append(table, row, -1)
                table.unlink(row)
        if self.witnesses and self._database.work - before > self._context.expensive:
            for witness in self.witnesses.values():
                if not witness.watching:
                    witness.watch()

    def forget(self) -> None:
        for witness in self.witnesses.values():
            witness.watching = False

    def name_in(self, error: LimitReached) -> None:
        self.rules.divergence.name_in(error)

    def _whole(self, derivations: Sequence[Derivation]) -> list[tuple[Table, Join]]:
        found = []
        for each in derivations:
            join = Join(self._context, self.rules.origin(each), (), each.conditions, each.arguments, "fixed")
            found.append((self._database.table(each.relation), join))
        return found

    def _triggers_of(self, table: Table) -> list[Trigger]:
        found = self._triggers.get(table)
        if found is None:
            found = []
            for rule in self.rules.of(table.name):
                origin, witness = self.rules.origin(rule.derivation), None
                if rule.probe is not None and rule.probe.witness is not None:
                    node = rule.probe.witness
                    witness = self.witnesses.setdefault(node, Witness(self._context, origin, node))
                found.append(Trigger(self._context, origin, rule, witness))
            self._triggers[table] = found
        return found

    def _start_again(self, added: Delta) -> None:
        self._database.rank_limit, self._waiting = tables.NEVER, {}
        self.forget()
        for table in self._tables:
            table.roll_back(tables.NEVER)
            row = table.oldest()
            while row >= 0:
                self._doubt(table, row)
                row = table.newer(row)
        self._derive_all(self._whole(self.rules.stratum.derivations), added)

    def _derive_all(self, joins: list[tuple[Table, Join]], added: Delta | None) -> None:
        for target, join in joins:
            is_found = join.first(self._one.data, 0)
            while is_found:
                self._derive(target, join)
                is_found = join.next()
        self._grow(added)

    def _follow(self, inputs: list[Input], added: Delta) -> None:
        """Add the new facts, and leave in doubt those that have to go."""
        self._suspects, self._seen = [], set()
        if self._may_harm(inputs):
            self._find_suspects(inputs)
            self._find_doubtful()
        for place in range(self._doubtful.size if self._is_recursive else 0):
            table, row = self._doubtful.table(place), self._doubtful.row(place)
            if self._is_derivable(table, row):
                self._clear(table, row)
        complete = set()  # derivations whose every match has been found
        for each in inputs:
            for trigger in self._triggers_of(each.table):
                if id(trigger.derivation) not in complete and self._begin(trigger, each, 1):
                    while trigger.next():
                        self._derive(trigger.target, trigger.heads)
                    if trigger.is_needed and each.came.size == each.table.size:
                        complete.add(id(trigger.derivation))
        self._grow(added)

    def _may_harm(self, inputs: list[Input]) -> bool:
        may_harm = False
        for each in inputs:
            for trigger in self._triggers_of(each.table):
                if trigger.witness is None or trigger.witness.has_changed(self._commit):  # now, not in the past
                    is_harmful = (each.went.size > 0 and trigger.sign >= 0) or (
                        each.came.size > 0 and trigger.sign <= 0
                    )
                    may_harm = may_harm or (is_harmful and trigger.target.size > 0)
        return may_harm

    def _begin(self, trigger: Trigger, changed: Input, helps: int) -> bool:
        """With the rows that may have helped (1) or harmed (-1) a derivation. Returns whether there are any."""
        if trigger.witness is not None and not trigger.witness.has_changed(self._commit):
            return False
        rows = changed.came if trigger.sign * helps > 0 else changed.went
        if trigger.sign == 0 and changed.came.size:
            rows = changed.came.copy()
            rows.extend(changed.went.data, 0, changed.went.size)
        if rows.size:
            trigger.begin(changed.table, rows)
        return rows.size > 0

    def _find_suspects(self, inputs: list[Input]) -> None:
        """For a moment the tables are as they were. Any other exception leaves them to the caller's undo."""
        stand_ins = Delta(self._database)  # copies of the rows that went, whose own links must stay as they are
        for each in inputs:
            for place in range(each.came.size):
                each.table.unlink(each.came.data[place])
            for place in range(each.went.size):
                self._one.size = 0
                self._one.extend(each.table.cells.data, each.table.start(each.went.data[place]), each.table.width)
                stand_ins.append(each.table, each.table.insert(self._one.data, 0, self._database.clock), -1)
        try:
            for each in inputs:
                for trigger in self._triggers_of(each.table):
                    if trigger.target.size and self._begin(trigger, each, -1):
                        self._suspect_all(trigger, 0)
        except RunError:
            self._suspect_everything(0)
        for place in range(stand_ins.size):
            stand_ins.table(place).delete(stand_ins.row(place))
        for each in inputs:
            for place in range(each.came.size):
                each.table.relink(each.came.data[place])

    def _suspect_all(self, trigger: Trigger, above: int) -> None:
        while trigger.next():
            row = trigger.target.find(trigger.heads.frame.data, trigger.heads.results)
            if row >= 0:
                self._suspect(trigger.target, row, above)

    def _suspect_everything(self, above: int) -> None:
        """Looking for suspects evaluates what no state may have had, so an error there only widens the search."""
        for table in self._tables:
            row = table.oldest()
            while row >= 0:
                self._suspect(table, row, above)
                row = table.newer(row)

    def _suspect(self, table: Table, row: int, above: int) -> None:
        rank = table.rank(row)  # no two facts have the same
        if above < rank < _DOUBTFUL and rank not in self._seen:
            self._seen.add(rank)
            heappush(self._suspects, (rank, table.number, row))

    def _find_doubtful(self) -> None:
        while self._suspects:
            rank, number, row = heappop(self._suspects)
            table = self._database.numbered[number]
            self._database.spend(10)
            self._database.rank_limit = rank
            is_safe = self._is_derivable(table, row)
            self._database.rank_limit = tables.NEVER
            if not is_safe:
                if self._is_recursive:
                    self._suspect_what_rests_on(table, row)
                self._doubt(table, row)

    def _suspect_what_rests_on(self, table: Table, row: int) -> None:
        self._one.size = 0
        self._one.push(row)
        try:
            for trigger in self._triggers_of(table):
                trigger.begin(table, self._one)
                self._suspect_all(trigger, table.rank(row))
        except RunError:
            self._suspect_everything(table.rank(row))

    def _is_derivable(self, table: Table, row: int) -> bool:
        checks = self._checks.get(table)
        if checks is None:
            own = [each for each in self.rules.stratum.derivations if each.relation == table.name]
            checks = self._checks[table] = [Rederivation(self._context, self.rules.origin(each), each) for each in own]
        for check in checks:
            if check.gives(table, row):
                return True
        return False

    def _derive(self, table: Table, join: Join) -> None:
        """Stage the fact that a join has found, or clear it of doubt."""
        waiting = table.staged.size
        row = table.stage(join.frame.data, join.results)
        if self._doubtful.size and table.rank(row) == _DOUBTFUL:
            self._clear(table, row)
        elif table.staged.size and not waiting:
            self._waiting[table] = None

    def _doubt(self, table: Table, row: int) -> None:
        self._set_rank(table, row, _DOUBTFUL)
        self._doubtful.append(table, row, -1)

    def _clear(self, table: Table, row: int) -> None:
        self._set_rank(table, row, _CLEARED)
        table.changed_in = table.era.data[0]  # so that an undo empties `staged`
        table.staged.push(row)
        self._waiting[table] = None

    def _set_rank(self, table: Table, row: int, rank: int) -> None:
        table.ranks.pad(row + 1)
        self._earlier_ranks.append(table, row, table.ranks.data[row])
        table.ranks.data[row] = rank

    def _grow(self, added: Delta | None) -> None:
        """Publish the staged rows, or clear them of doubt, and all that follows from them."""
        database, fresh, batch = self._database, Words(), Words()
        tally = self.rules.divergence.tally() if self._is_recursive else None
        while self._waiting:
            table = next(iter(self._waiting))
            del self._waiting[table]
            fresh.size, size = 0, table.size
            fresh, table.staged = table.staged, fresh
            for place in range(fresh.size):
                row = fresh.data[place]
                if table.age(row):
                    self._set_rank(table, row, database.tick())
                    continue
                table.publish(row, database.tick())
                if added is not None:
                    added.append(table, row, -1)
            database.spend(fresh.size)
            if tally:
                tally(table.size - size, table.values(table.newest()))
            for trigger in self._triggers_of(table) if self._is_recursive else ():
                trigger.begin(table, fresh)
                while trigger.next():
                    if self._doubtful.size:
                        self._derive(trigger.target, trigger.heads)
                    else:
                        trigger.target.stage_soon(trigger.heads.frame.data, trigger.heads.results, batch)
                trigger.target.stage_batch(batch)
                if trigger.target.staged.size:
                    self._waiting[trigger.target] = None
