"""Joins: conditions from a row of given values to rows of results, planned when first run and again as tables grow."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from prodsys import native
from prodsys.database.changes import Changes
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.language import nodes
from prodsys.language.values import Row
from prodsys.matching.compiler.joins import PlanBuilder, builder_of
from prodsys.matching.compiler.scopes import Scope
from prodsys.matching.compiler.statements import Compiler
from prodsys.matching.machine.expressions import Frame, frame_of
from prodsys.matching.machine.steps import Assign, Keep, Plan
from prodsys.native import Memory

if TYPE_CHECKING:
    from prodsys.matching.context import Context, Order, Origin

PLANNING_WORK = 2_000  # about what planning costs, in rows visited


class Join:
    """`given` is a pattern that the rows must match, or terms to match their values with.

    Kernels call `first` and `next`, and find the words of the results in `frame`, from `results` on.
    """

    _compiler: Compiler  # once it has a plan

    def __init__(
        self,
        context: Context,
        origin: Origin,
        given: Sequence[nodes.Expression | None] | nodes.Pattern,
        conditions: nodes.Conditions,
        results: Sequence[nodes.Expression],
        order: Order = "any",
        every_fact: bool = False,
        tables: Mapping[str, Table] | None = None,
    ) -> None:
        self._context, self._database, self._origin, self._tables = context, context.database, origin, tables
        self._given, self._conditions, self._results = given, conditions, tuple(results)
        self._order, self._every_fact = order, every_fact
        self._width = len(given.arguments if isinstance(given, nodes.Pattern) else given)
        self._plan: Plan | None = None
        self._work, self._patience = 0, PLANNING_WORK

    def first(self, source: Memory, start: int) -> bool:
        plan = self._planned()
        native.copy_words(self.frame.data, self._input, source, start, self._width)
        before = self._database.work
        is_found = plan.first(self.frame)
        self._work += self._database.work - before
        return is_found

    def next(self) -> bool:
        assert self._plan is not None
        before = self._database.work
        is_found = self._plan.next(self.frame)
        self._work += self._database.work - before
        return is_found

    def stage_all(self, source: Memory, start: int, target: Table) -> None:
        batch = Words()
        self._stage(source, start, target, batch)
        target.stage_batch(batch)

    def stage_each(self, table: Table, rows: Words, target: Table) -> None:
        batch = Words()
        for place in range(rows.size):
            self._stage(table.cells.data, table.start(rows.data[place]), target, batch)
        target.stage_batch(batch)

    def _stage(self, source: Memory, start: int, target: Table, batch: Words) -> None:
        is_found = self.first(source, start)
        while is_found:
            target.stage_soon(self.frame.data, self.results, batch)
            is_found = self.next()

    def _planned(self) -> Plan:
        if self._plan is not None and self._work > self._patience:
            self._patience = 2 * self._work
            if self._compiler.is_outdated():
                self._plan = None
        if self._plan is None:
            self._compiler = Compiler(self._context, self._origin, self._tables)
            builder = self._joined()
            self._end(builder)
            plan = builder.finish()
            self.frame, self._plan = frame_of(plan.size), plan
        return self._plan

    def _joined(self) -> PlanBuilder:
        compiler, given = self._compiler, self._given
        scope = Scope.__new__(Scope)
        if isinstance(given, nodes.Pattern):
            # Its fact needs a name, for its block to have cells. No argument of it is computed.
            seed = given if given.alias else given.replace(alias=nodes.Variable("seed"))
            scope.open(compiler, (seed, *self._conditions), [], (), False)
            builder, conjunct = builder_of(compiler, scope, []), scope.conjuncts[0]
            builder.take_seed(conjunct, False)
            self._input = conjunct.block + 2
        else:
            scope.open(compiler, self._conditions, [], [t.name for t in given if type(t) is nodes.Variable], False)
            terms: list[Any] = [scope.slots[term.name] if type(term) is nodes.Variable else term for term in given]
            builder, self._input = builder_of(compiler, scope, []), compiler.registers(self._width)
            builder.take_given(terms, self._input)
        builder.join(self._order, self._every_fact)
        return builder

    def _end(self, builder: PlanBuilder) -> None:
        self.results = self._compiler.registers(len(self._results))
        if self._context.profiler is not None and self._origin.counts == "matches":
            builder.add(self._context.profiler.matching(self._origin), None)
        if self._results:
            values = self._compiler.expressions(self._results, builder.scope)
            builder.add(Assign(self.results, values), self._origin.position)

    def _frame_for(self, row: Row, frame: Frame | None) -> Frame:
        """A frame with Python's values as its input: the given one, if that will do."""
        plan = self._planned()
        if frame is None or frame.size != plan.size:
            frame = frame_of(plan.size)
        if len(row) != self._width:
            raise AssertionError(f"{self._origin.owner} takes {self._width} values, not {len(row)}")
        for column in range(self._width):
            frame.data[self._input + column] = self._database.symbols.intern(row[column])
        return frame


class QueryJoin(Join):
    """A `Query`: a join that Python calls, with any number of runs under way."""

    def __call__(self, rows: Iterable[Row]) -> Iterator[Row]:
        return self._run(rows)

    def has_match(self, row: Row) -> bool:
        """Unlike a call, it cannot be under way twice."""
        self._planned()
        frame = self._frame_for(row, self.frame)
        return self._plan is not None and self._plan.first(frame)

    def _run(self, rows: Iterable[Row]) -> Results:
        results = Results.__new__(Results)
        results.join, results.rows, results.frame, results.plan = self, iter(rows), None, None
        return results

    def _end(self, builder: PlanBuilder) -> None:
        if self._results:
            builder.add(Keep(self._compiler.expressions(self._results, builder.scope)), self._origin.position)

    def has_results(self) -> bool:
        return len(self._results) > 0

    def advance(self, results: Results) -> bool:
        before = self._database.work
        plan, results.plan = results.plan, None  # after an error, the loops are not resumed
        is_found = plan is not None and results.frame is not None and plan.next(results.frame)
        while not is_found:
            self._work += self._database.work - before
            row = next(results.rows, None)
            if row is None:
                return False
            before = self._database.work
            results.frame = self._frame_for(tuple(row), results.frame)
            plan = self._plan
            is_found = plan is not None and plan.first(results.frame)
        self._work += self._database.work - before
        results.plan = plan
        return True


class Results:
    join: QueryJoin
    rows: Iterator[Row]
    frame: Frame | None
    plan: Plan | None  # if it may have more for the present row

    def __iter__(self) -> Results:
        return self

    def __next__(self) -> Row:
        if not self.join.advance(self) or self.frame is None:
            raise StopIteration
        row: Row = self.frame.held(None) if self.join.has_results() else ()
        return row


class Effects(Join):
    """Called with a `Changes` and the values of some variables, it says what the effects ask for."""

    def __init__(
        self, context: Context, origin: Origin, given: Sequence[nodes.Variable], effects: nodes.Effects, in_order: bool
    ) -> None:
        Join.__init__(self, context, origin, given, (), ())
        self._effects, self._in_order = effects, in_order

    def __call__(self, changes: Changes, values: Sequence[object]) -> None:
        frame = self._frame_for(tuple(values), None)
        frame.changes = changes
        before = self._database.work
        assert self._plan is not None
        self._plan.first(frame)
        self._work += self._database.work - before

    def _end(self, builder: PlanBuilder) -> None:
        self._compiler.effects(builder, self._effects, (), self._in_order)
