"""Semi-naive evaluation (Bancilhon, 1986): the fixpoint of monotone clauses, which new facts only give more matches.

New rows wait outside their table. One relation's waiting rows are added at a time, and joined with
everything added so far, so a match is found when its last fact arrives.
"""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import partial
from itertools import repeat

from prodsys.errors import LimitReached
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Conditions, Expression, Pattern
from prodsys.language.values import Row
from prodsys.matching.datalog.divergence import DivergenceCheck
from prodsys.matching.queries import ONCE, Matcher, Origin, Query

# About the work, in rows visited, of compiling a query with one condition.
_COMPILE_WORK = 150


class Clause:
    """Adds a row of `head` to `relation` for each match of the conditions."""

    def __init__(self, relation: str, head: Sequence[Expression], conditions: Conditions, origin: Origin) -> None:
        self.relation = relation
        self.head = head
        self.conditions = conditions
        self.origin = origin


class _Join:
    """A query that is compiled when first needed, and planned again as its work grows, and with it the tables."""

    def __init__(self, matcher: Matcher, clause: Clause, seed: Pattern | tuple[()], conditions: Conditions) -> None:
        self._compile = partial(matcher.query, clause.origin, seed, conditions, clause.head)
        self._meter = matcher.database.meter
        self._query: Query | None = None
        self._replan_at = 20 * _COMPILE_WORK * len(conditions) if len(conditions) > 1 else float("inf")
        self.work = 0

    def run(self, rows: Iterable[Row], found: dict[Row, None]) -> None:
        if self.work > self._replan_at:
            self._query, self._replan_at = None, 4 * self.work
        self._query = self._query or self._compile()
        before = self._meter.spent
        found.update(zip(self._query(rows), repeat(None)))
        self.work += self._meter.spent - before + 5


class _ClauseEvaluator:
    """Evaluates one clause. It joins everything afresh until that has cost as much as compiling the
    joins that start from new rows: a program with many small clauses never needs those."""

    def __init__(self, matcher: Matcher, clause: Clause, growing: Container[str]) -> None:
        self.clause = clause
        self._matcher = matcher
        self._whole = _Join(matcher, clause, (), clause.conditions)
        self._patience = _COMPILE_WORK * len(clause.conditions) if len(clause.conditions) > 1 else -1
        self._joins: dict[str, list[_Join]] = {}
        self._gates = [_gate(c, matcher) for c in clause.conditions if isinstance(c, Pattern)]
        self.inputs = dict.fromkeys(p.relation for p in _positive_patterns(clause.conditions) if p.relation in growing)

    def run(self, relation: str | None, fresh: list[Row], found: dict[Row, None]) -> None:
        """Find the matches that use `fresh` rows of a relation; with no relation, all matches."""
        gates = self._gates
        while gates:
            if not gates[-1]():
                return
            gates.pop()
        if relation is None or self._whole.work <= self._patience:
            self._whole.run(ONCE, found)
            return
        if relation not in self._joins:
            variants = seeded(self.clause.conditions, relation)
            self._joins[relation] = [_Join(self._matcher, self.clause, *variant) for variant in variants]
        for join in self._joins[relation]:
            join.run(fresh, found)


def _gate(pattern: Pattern, matcher: Matcher) -> Callable[[], object]:
    """A quick test that a pattern could match. Most clauses wait for some fact, and cost nothing until then."""
    table = matcher.database.table(pattern.relation)
    constants = {i: a.value for i, a in enumerate(pattern.arguments) if isinstance(a, nodes.Literal)}
    key = tuple(constants.values())
    if len(constants) == len(pattern.arguments):
        return lambda: key in table.rows
    if constants:
        return lambda: (key if len(key) > 1 else key[0]) in table.index(tuple(constants))
    return table.rows.__len__


def _positive_patterns(conditions: Conditions) -> Iterator[Pattern]:
    for condition in conditions:
        match condition:
            case Pattern():
                yield condition
            case nodes.Exists(inner) | nodes.Forall(_, inner):
                yield from _positive_patterns(inner)
            case nodes.Or(branches):
                for branch in branches:
                    yield from _positive_patterns(branch)


def seed_of(pattern: Pattern, visible: Container[str]) -> Pattern:
    """A pattern that takes from a row the values of those of the pattern's variables that are `visible`."""

    def kept(term: Expression | None) -> bool:
        return isinstance(term, nodes.Literal | nodes.Constant) or (
            isinstance(term, nodes.Variable) and term.name in visible
        )

    arguments = tuple(argument if kept(argument) else None for argument in pattern.arguments)
    return pattern.replace(arguments=arguments, alias=pattern.alias if kept(pattern.alias) else None)


def seeded(conditions: Conditions, relation: str) -> Iterator[tuple[Pattern, Conditions]]:
    """For each positive use of a relation: a pattern for a new row there, and what else must hold."""
    for index, condition in enumerate(conditions):
        if not any(pattern.relation == relation for pattern in _positive_patterns((condition,))):
            continue
        before, after = conditions[:index], conditions[index + 1 :]
        match condition:
            case Pattern():
                seed = seed_of(condition, variables(condition))
                yield seed, before + after if seed.arguments == condition.arguments else conditions
            case nodes.Forall(_, consequences, outer):
                for pattern in _positive_patterns(consequences):
                    if pattern.relation == relation:
                        yield seed_of(pattern, outer), conditions
            case nodes.Exists() | nodes.Or():
                for branch in condition.branches if isinstance(condition, nodes.Or) else (condition.conditions,):
                    for seed, rest in seeded(branch, relation):
                        yield seed, before + rest + after


class SemiNaive:
    def __init__(self, matcher: Matcher, clauses: Sequence[Clause], growth: DivergenceCheck | None = None) -> None:
        self._growth = growth
        self._database = matcher.database
        growing = {clause.relation for clause in clauses}
        self._evaluators = [_ClauseEvaluator(matcher, clause, growing) for clause in clauses]
        self._readers: dict[str, list[_ClauseEvaluator]] = {}
        for evaluator in self._evaluators:
            for relation in evaluator.inputs:
                self._readers.setdefault(relation, []).append(evaluator)

    def saturate(self, watch: Callable[[str, list[Row]], None] | None = None) -> None:
        """Add rows until no clause gives a new one. `watch` sees each batch of new rows."""
        try:
            self._saturate(watch)
        except LimitReached as error:
            if self._growth:
                self._growth.name_in(error)
            raise

    def _saturate(self, watch: Callable[[str, list[Row]], None] | None) -> None:
        waiting: dict[str, dict[Row, None]] = {}
        tally = self._growth.tally() if self._growth else None
        relation, fresh, evaluators = None, list[Row](), self._evaluators
        while True:
            for evaluator in evaluators:
                target = evaluator.clause.relation
                found = waiting.get(target) or {}
                evaluator.run(relation, fresh, found)
                if found:
                    waiting[target] = found
            if not waiting:
                return
            relation = next(iter(waiting))
            fresh = self._database.add(relation, waiting.pop(relation))
            self._database.meter.spend(len(fresh))
            if tally:
                tally(fresh)
            evaluators = self._readers.get(relation, []) if fresh else []
            if watch:
                watch(relation, fresh)
