"""Semi-naive evaluation (Bancilhon, 1986): the fixpoint of monotone clauses, which new facts only give more matches.

New rows are staged in their table. One relation's staged rows are published at a time, and joined with
everything published so far, so a match is found when its last fact arrives.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Sequence
from typing import TYPE_CHECKING

from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.errors import LimitReached
from prodsys.language.nodes import Conditions, Expression, Literal, Pattern
from prodsys.language.values import Row
from prodsys.matching.datalog.delta_rules import positive_patterns, seeded
from prodsys.matching.joins import Join

if TYPE_CHECKING:
    from prodsys.matching.context import Context, Origin
    from prodsys.matching.datalog.divergence import DivergenceCheck

# About the work, in rows visited, of planning a join with one condition.
_PLANNING_WORK = 150


class Clause:
    """Adds a row of `head` to `relation` for each match of the conditions."""

    def __init__(self, relation: str, head: Sequence[Expression], conditions: Conditions, origin: Origin) -> None:
        self.relation = relation
        self.head = head
        self.conditions = conditions
        self.origin = origin


class ClauseEvaluator:
    """It joins everything afresh until that has cost as much as planning the joins that start from new rows: a program
    with many small clauses never needs those."""

    def __init__(self, context: Context, clause: Clause, growing: Container[str]) -> None:
        self.target = context.database.table(clause.relation)
        self.target.fit(len(clause.head))
        self.inputs = dict.fromkeys([p.relation for p in positive_patterns(clause.conditions) if p.relation in growing])
        self._context, self._database, self._clause = context, context.database, clause
        self._whole = Join(context, clause.origin, (), clause.conditions, clause.head)
        self._patience = _PLANNING_WORK * len(clause.conditions) if len(clause.conditions) > 1 else -1
        self._joins: dict[Table, list[Join]] = {}
        self._gates = [self._gate(each) for each in clause.conditions if isinstance(each, Pattern)]

    def run(self, table: Table | None, fresh: Words) -> None:
        """Find the matches that use `fresh` rows of a table; with no table, all matches."""
        while self._gates:  # most clauses wait for some fact, and cost nothing until then
            gate, columns, key = self._gates[len(self._gates) - 1]
            if not (gate.numbers_with(columns, key) if columns else gate.size):
                return
            self._gates.pop()
        if table is None or self._patience >= 0:
            before = self._database.work
            self._whole.stage_all(fresh.data, 0, self.target)
            self._patience -= self._database.work - before + 5
            return
        if table not in self._joins:
            origin, head = self._clause.origin, self._clause.head
            variants = seeded(self._clause.conditions, table.name)
            self._joins[table] = [Join(self._context, origin, seed, rest, head) for seed, rest in variants]
        for join in self._joins[table]:
            join.stage_each(table, fresh, self.target)

    def _gate(self, pattern: Pattern) -> tuple[Table, tuple[int, ...], Row]:
        constants = {column: term.value for column, term in enumerate(pattern.arguments) if isinstance(term, Literal)}
        return self._database.table(pattern.relation), tuple(constants), tuple(constants.values())


class SemiNaive:
    def __init__(self, context: Context, clauses: Sequence[Clause], growth: DivergenceCheck | None = None) -> None:
        self._growth = growth
        self._database = context.database
        growing = {clause.relation for clause in clauses}
        self._evaluators = [ClauseEvaluator(context, clause, growing) for clause in clauses]
        self._readers: dict[str, list[ClauseEvaluator]] = {}
        for evaluator in self._evaluators:
            self._read_by(evaluator)

    def saturate(self, watch: Callable[[Table, Words], None] | None = None) -> None:
        """Add rows until no clause gives a new one. `watch` sees each batch of new rows."""
        try:
            self._saturate(watch)
        except LimitReached as error:
            if self._growth:
                self._growth.name_in(error)
            raise

    def _read_by(self, evaluator: ClauseEvaluator) -> None:
        for relation in evaluator.inputs:
            self._readers.setdefault(relation, []).append(evaluator)

    def _saturate(self, watch: Callable[[Table, Words], None] | None) -> None:
        waiting: dict[Table, None] = {}
        tally = self._growth.tally() if self._growth else None
        table: Table | None = None
        fresh, evaluators = Words(), self._evaluators
        while True:
            for evaluator in evaluators:
                evaluator.run(table, fresh)
                if evaluator.target.staged.size:
                    waiting[evaluator.target] = None
            if not waiting:
                return
            table = next(iter(waiting))
            del waiting[table]
            fresh.size = 0
            fresh, table.staged = table.staged, fresh
            for place in range(fresh.size):
                table.publish(fresh.data[place], self._database.tick())
            self._database.spend(fresh.size)
            if tally:
                tally(fresh.size, table.values(table.newest()))
            evaluators = self._readers.get(table.name, [])
            if watch:
                watch(table, fresh)
