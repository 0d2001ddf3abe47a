"""Evaluates a stratum whose recursion passes through aggregates. Only final values reach its tables.

DRed keeps the skeleton, in a database of its own that borrows the tables of other strata. All of that follows from
those tables, so after an error or a copy it is just worked out again when it is next needed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.database.tables import Database
from prodsys.errors import LimitReached, RunError
from prodsys.language.values import Fact, Row
from prodsys.limits import collector_paused
from prodsys.matching.context import named
from prodsys.matching.datalog.aggregated.cycles import settle_cycle
from prodsys.matching.datalog.aggregated.graph import Graph, Link
from prodsys.matching.datalog.aggregated.lifting import Role
from prodsys.matching.datalog.aggregated.reasons import Reason, Reasons
from prodsys.matching.datalog.aggregated.skeleton import Skeleton, SplitClause, picker
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.datalog.divergence import DivergenceCheck
from prodsys.matching.datalog.dred import DRed
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime import sort_key

if TYPE_CHECKING:
    from prodsys.language.program import Program, Stratum
    from prodsys.matching.context import Context, Query
    from prodsys.matching.datalog.evaluators import ChangedTable
    from prodsys.matching.machine.tallies import Profiler


class AggregatedStratum:
    """Engines share it."""

    def __init__(self, program: Program, stratum: Stratum) -> None:
        self.stratum, self.divergence = stratum, DivergenceCheck(stratum)
        self._program = program

    @cached_property
    def skeleton(self) -> Skeleton:
        return Skeleton(self._program, self.stratum)

    @cached_property
    def cautious_skeleton(self) -> Skeleton:
        return Skeleton(self._program, self.stratum, cautious=True)

    def evaluator(self, context: Context) -> AggregatedEvaluator:
        evaluator = context.evaluators[self.stratum.relations] = AggregatedEvaluator(self, context)
        return evaluator


def evaluator_in(context: Context, stratum: Stratum) -> AggregatedEvaluator:
    """The one that keeps the stratum's tables there."""
    evaluator = context.evaluators[stratum.relations]
    assert isinstance(evaluator, AggregatedEvaluator)
    return evaluator


class AggregatedEvaluator:
    def __init__(self, rules: AggregatedStratum, context: Context) -> None:
        self._rules, self._database, self._profiler = rules, context.database, context.profiler
        self._links: _Links | None = None
        self._graph: Graph | None = None  # only while it is up to date
        self._reasons: Reasons | None = None

    def saturate(self) -> None:
        """Fill the tables, which are empty."""
        for name in self._rules.stratum.relations:
            self._database.table(name)
        self._database.add_facts(self.compute())
        self.forget()

    def compute(self) -> list[Fact]:
        self.forget()
        links, self._links = self._links, None
        try:
            links = self._filled(links)
            graph = Graph(self._database)
            with collector_paused():
                links.add_all(graph)
                _, facts = self._settled(graph)
        except LimitReached as error:
            self._rules.divergence.name_in(error)
            raise
        self._links, self._graph = links, graph
        return facts

    def update(self, changed: Sequence[ChangedTable]) -> tuple[list[Fact], list[Fact]] | None:
        links, graph = self._links, self._graph
        self.forget()
        if links is None or graph is None:
            return None
        self._links = None
        try:
            with collector_paused():
                try:
                    links.follow(changed, graph)
                except RunError:
                    return None  # computing afresh tells whether it counts
                changes = self._settled(graph)
        except LimitReached as error:
            self._rules.divergence.name_in(error)
            raise
        self._links, self._graph = links, graph
        return changes

    def forget(self) -> None:
        self._graph = self._reasons = None

    def mark(self) -> None:
        if self._links:
            self._links.mark()

    def reason(self, relation: str, row: Row) -> Reason | None:
        """A fact's reason never leads back to it, by way of those of its premises."""
        if self._graph is None:
            self.compute()
        assert self._graph is not None and self._links is not None
        self._reasons = self._reasons or Reasons(self._rules.stratum)
        shape = next(each.head[0] for each in self._links.skeleton.clauses if each.head[0].name == relation)
        node = self._graph.node_of(shape, row)
        return self._reasons.of(node) if node else None

    def _filled(self, links: _Links | None) -> _Links:
        skeleton = self._rules.skeleton
        if links is None or links.skeleton is not skeleton:
            links = _Links(skeleton, self._rules.stratum, self._database, self._profiler)
        try:
            links.fill()
        except RunError:
            if not skeleton.is_loose:
                raise
            links = _Links(self._rules.cautious_skeleton, self._rules.stratum, self._database, self._profiler)
            links.fill()
        return links

    def _settled(self, graph: Graph) -> tuple[list[Fact], list[Fact]]:
        """The facts that go, and those that come."""
        for work in graph.turns():
            if work.cycle:
                settle_cycle(graph, work, self._rules.divergence.tally())
            else:
                graph.settle(work)
        changes, graph.changes = graph.changes, {}
        facts = sorted(changes, key=lambda fact: (fact[0], *map(sort_key, fact[1])))
        return [fact for fact in facts if changes[fact] < 0], [fact for fact in facts if changes[fact] > 0]


class _Links:
    """The links of a skeleton, as one database has them."""

    def __init__(self, skeleton: Skeleton, stratum: Stratum, database: Database, profiler: Profiler | None) -> None:
        for name in sorted(stratum.reads):
            database.table(name)
        self.skeleton, self._lender = skeleton, database
        self._database = Database(database.meter, database.functions)
        self._database.borrow_from(database, ())
        self._borrowed = len(self._database.numbered)
        self._matcher = Matcher(skeleton.program, self._database)
        self._matcher.profiler = profiler
        self._dred = DRed(skeleton.rules, self._matcher)
        self._clauses = {each.table: _ClauseLinks(each, self._matcher) for each in skeleton.clauses}

    def fill(self) -> None:
        for table in self._database.numbered[self._borrowed :]:
            table.clear()
        self._dred.compute()

    def add_all(self, graph: Graph) -> None:
        new: list[Link] = []
        for name, clause in self._clauses.items():
            clause.clear()
            new += [clause.add(row, graph) for row in self._database.table(name).rows()]
        graph.restructure((), new, ())

    def follow(self, changed: Sequence[ChangedTable], graph: Graph) -> None:
        # DRed puts rows into the borrowed tables for a moment, which an undo knows by their age.
        self._database.clock = max(self._database.clock, self._lender.clock)
        went, came = self._dred.follow(changed)
        gone = [self._clauses[name].pop(row) for name, row in went if name in self._clauses]
        new = [self._clauses[name].add(row, graph) for name, row in came if name in self._clauses]
        stale = dict.fromkeys(link for clause in self._clauses.values() for link in clause.affected_by(changed))
        graph.restructure(gone, new, stale)

    def mark(self) -> None:
        for table in self._database.numbered[self._borrowed :]:
            table.mark()


class _ClauseLinks:
    def __init__(self, split: SplitClause, matcher: Matcher) -> None:
        self._split = split
        origin, is_element = origin_of(split.clause.derivation), split.clause.role is Role.ELEMENT
        self._origin, self._profiler = origin, None if is_element else matcher.profiler
        self._residue = matcher.query(origin, split.given, split.residue, split.clause.terms, is_element)
        self._probes: list[tuple[str, tuple[int, ...], Query]] = []
        for probe in split.probes:
            pairs = zip(probe.keys, probe.visible, strict=True)
            keys = {split.known.index(name): key for key, name in pairs if name in split.known}
            query = matcher.query(origin, probe.seed, probe.path if keys else (), named(keys.values()))
            self._probes.append((probe.seed.relation, tuple(keys), query))
        self._pickers = {columns: picker(columns) for _, columns, _ in self._probes}
        self.clear()

    def clear(self) -> None:
        self._links: dict[Row, Link] = {}
        self._indexes: dict[tuple[int, ...], dict[Row, dict[Link, None]]] = {columns: {} for columns in self._pickers}

    def add(self, row: Row, graph: Graph) -> Link:
        if self._profiler is not None:
            self._profiler.note_match(self._origin)
        link = self._links[row] = graph.link(self._split, self._residue, row)
        for columns, pick in self._pickers.items():
            self._indexes[columns].setdefault(pick(row), {})[link] = None
        return link

    def pop(self, row: Row) -> Link:
        link = self._links.pop(row)
        for columns, pick in self._pickers.items():
            index, key = self._indexes[columns], pick(row)
            del index[key][link]
            if not index[key]:
                del index[key]
        return link

    def affected_by(self, changed: Sequence[ChangedTable]) -> Iterator[Link]:
        """Those whose residue may read a changed row."""
        for relation, columns, query in self._probes:
            for each in changed:
                if each.table.name == relation:
                    for key in dict.fromkeys(query(each.table.values_in(each.went) + each.table.values_in(each.came))):
                        yield from self._indexes[columns].get(key, ())
