"""A rule's matches, and the plans that find them, check them again and fire them.

A match is the first registers of a frame: a block for each pattern's fact, and then the variables.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from prodsys import native
from prodsys.database import words
from prodsys.database.changes import Changes
from prodsys.database.words import words_from
from prodsys.language.values import Row
from prodsys.matching.compiler import scopes
from prodsys.matching.compiler.joins import PlanBuilder, builder_of, is_shifting
from prodsys.matching.compiler.scopes import Scope, Slot, scope_of
from prodsys.matching.compiler.statements import Compiler
from prodsys.matching.joins import PLANNING_WORK
from prodsys.matching.machine.expressions import Frame, frame_of
from prodsys.matching.machine.steps import Keep, Plan
from prodsys.native import Memory

if TYPE_CHECKING:
    from prodsys.language.nodes import Conditions
    from prodsys.matching.context import Context
    from prodsys.rules.cycle.compiled_rule import CompiledRule


class Match(Frame):
    """On the agenda, it may stand for the later matches of its suspended `plan` too. Once fired, it is the cause of
    what it asserted, and never changes."""

    rule: CompiledRule
    state: Any  # the engine's, until it fires
    plan: Plan | None
    seed: int  # the place of the fact that its plan started from
    is_spent: bool  # it has fired or failed, and only its plan is of use
    is_complete: bool  # it has the deferred values
    checked_at: int  # a time at which it is known to have held
    # Its place in firing order. With no `tie`, the ages of its facts decide, pattern by pattern.
    rank: int
    recency: tuple[int, ...] | None
    number: int
    tie: Row | None
    # Once fired: the number of its cycle, and the clock as its effects saw the database.
    cycle: int
    time: int


class RulePlans:
    """Of one rule in one engine. Each is made when first needed, and all again when the tables have changed in size."""

    _given: dict[tuple[str, ...], tuple[Plan, int]]
    _effects: Plan | None
    _recheck: Plan | None
    _completion: Plan | None
    _tie: Plan | None

    def __init__(self, context: Context, compiled: CompiledRule, newest_first: bool, is_lazy: bool) -> None:
        self.compiled = compiled
        self.work, self._patience = 0, PLANNING_WORK
        self._context, self._database = context, context.database
        self._newest_first, self._is_lazy = newest_first, is_lazy
        self._is_volatile, self._has_deferred = bool(compiled.volatile), bool(compiled.deferred)
        self._open()
        self._read_layout()

    def _open(self) -> None:
        compiled = self.compiled
        compiler, scope = Compiler(self._context, compiled.origin), Scope.__new__(Scope)
        scope.open(compiler, compiled.conditions, [], [each.variable.name for each in compiled.deferred], True)
        seeded: list[Plan | None] = [None] * (len(compiled.patterns) + 1)
        self._compiler, self._scope, self._seeded, self._given = compiler, scope, seeded, {}
        self._effects = self._recheck = self._completion = self._tie = None

    def _read_layout(self) -> None:
        compiled, scope = self.compiled, self._scope
        self.size, self.tables, self._patterns, blocks, registers = scope.end, [], [], [], {}
        for conjunct in scope.conjuncts:
            if conjunct.kind == scopes.PATTERN:
                self._patterns.append(conjunct.place)
                self.tables.append(conjunct.table)
                blocks.append(conjunct.block)
        for slot in scope.slots.values():
            registers[slot.name] = slot.register, slot.width
        compiled.blocks, compiled.registers = tuple(blocks), registers
        self.blocks, self.scratch = words_from(blocks), frame_of(0)
        self.is_shifting = not compiled.is_ordered_by_ages and is_shifting(scope, self._compiler.program.functions)

    def seeded(self, place: int, row: int) -> Plan:
        """The plan for the matches whose newest fact is a row, first at this place, with `scratch` ready to run it."""
        self._keep_up()
        plan = self._seeded[place + 1]
        if plan is None:
            builder = builder_of(self._compiler, self._scope, [])
            if place >= 0:
                builder.take_seed(self._scope.conjuncts[self._patterns[place]], True)
            builder.newest_first = self._newest_first
            builder.join("lazy" if self._is_lazy else "any", True)
            if self._context.profiler is not None:
                builder.add(self._context.profiler.matching(self.compiled.origin), None)
            plan = self._seeded[place + 1] = builder.finish()
            self._database.spend(4 * len(self._scope.conjuncts))
        frame = self._scratch_for(plan)
        if place >= 0:
            self.take_fact(frame, place, row)
            frame.limit = self.age(frame.data, 0, place)
        return plan

    def around(self, places: list[int]) -> tuple[Plan, Frame, list[int]]:
        """The plan for the matches that have given facts at some places, a frame to run it, and where the cells of all
        but the first go. That one is taken as a seed. For the others, it may also find facts that bind the same."""
        builder, starts = builder_of(self._compiler, self._scope, []), []
        if places:
            builder.take_seed(self._scope.conjuncts[self._patterns[places[0]]], False)
        for place in places[1:]:
            conjunct = self._scope.conjuncts[self._patterns[place]]
            starts.append(self._compiler.registers(len(conjunct.terms)))
            builder.take_given(conjunct.terms, starts[len(starts) - 1])
        builder.join("any", True)
        plan = builder.finish()
        return plan, frame_of(plan.size), starts

    def take_fact(self, frame: Frame, place: int, row: int) -> None:
        table, block = self.tables[place], self.blocks.data[place]
        frame.data[block], frame.data[block + 1] = words.of_integer(table.age(row)), row
        native.copy_words(frame.data, block + 2, table.cells.data, table.start(row), table.width)

    def given(self, names: tuple[str, ...], source: Memory, start: int) -> tuple[Plan, Frame]:
        """The plan for the matches in which some variables have the values from `start` on, and a frame to run it."""
        self._keep_up()
        if names not in self._given:
            builder, at = builder_of(self._compiler, self._scope, []), self._compiler.registers(len(names))
            builder.take_given(self._scope.shared(names), at)
            builder.join("any", True)
            if self._context.profiler is not None:
                builder.add(self._context.profiler.matching(self.compiled.origin), None)
            self._given[names] = builder.finish(), at
        plan, at = self._given[names]
        frame = frame_of(plan.size)
        native.copy_words(frame.data, at, source, start, len(names))
        return plan, frame

    def match_in(self, frame: Frame, plan: Plan | None) -> Match:
        """A copy of what a plan has found. With the plan, it can go on from there."""
        match = Match.__new__(Match)
        match.open(self.size if plan is None else plan.size)
        native.copy_words(match.data, 0, frame.data, 0, match.size)
        if plan is not None:
            match.limit, match.objects, frame.objects = frame.limit, frame.objects, None
        match.rule, match.plan, match.state, match.recency, match.tie = self.compiled, plan, None, None, None
        match.is_spent, match.is_complete, match.checked_at = False, not self._has_deferred, self._database.clock
        return match

    def go_on(self, match: Match) -> bool:
        """Make it the next match of its plan, if there is one. Conditions outside the loops may have failed since."""
        before = self._database.work
        is_found = match.plan is not None and self.has_fact(match, match.seed) and match.plan.next_after_changes(match)
        self.work += self._database.work - before
        match.is_spent, match.is_complete = not is_found, not self._has_deferred
        match.checked_at = -1 if self._is_volatile else self._database.clock
        return is_found

    def age(self, source: Memory, start: int, place: int) -> int:
        return words.integer_of(source[start + self.blocks.data[place]])

    def has_fact(self, match: Match, place: int) -> bool:
        if place < 0:
            return True
        table = self.tables[place]
        return table.holds(match.data[self.blocks.data[place] + 1], self.age(match.data, 0, place))

    def holds(self, match: Match) -> bool:
        """Also only if its computed values still have their form, which a sum that goes from 0 to 0.0 has not."""
        if match.checked_at == self._database.clock:
            return True
        for place in range(self.blocks.size):
            if not self.has_fact(match, place):
                return False
        if not self._is_volatile:
            return True
        if not self.still_holds(match.data, 0):
            return False
        for register in range(self.size):
            if self.scratch.data[register] != match.data[register]:
                return False
        return True

    def still_holds(self, source: Memory, start: int) -> bool:
        """Whether the conditions beside its patterns hold for the match that starts there."""
        if not self._is_volatile:
            return True
        if self._recheck is None:
            builder = self._over_a_match(self.compiled.volatile, False)
            builder.join("any", False)
            self._recheck = builder.finish()
        plan, before = self._recheck, self._database.work
        frame = self._scratch_for(plan)
        native.copy_words(frame.data, 0, source, start, self.size)
        is_found = plan.first(frame)
        self.work += self._database.work - before
        return is_found

    def complete(self, match: Match) -> None:
        if match.is_complete:
            return
        if self._completion is None:
            builder = self._over_a_match(self.compiled.deferred, False)
            builder.join("any", False)
            self._completion = builder.finish()
        native.copy_words(match.data, 0, self._run(self._completion, match).data, 0, self.size)
        match.is_complete = True

    def tie(self, match: Match) -> Row:
        """The key that orders matches of this rule condition by condition."""
        if self._tie is None:
            builder = self._over_a_match((), False)
            builder.add(Keep(builder.tie(self._newest_first)), self.compiled.origin.position)
            self._tie = builder.finish()
        key: Row = self._run(self._tie, match).held(None)
        return key

    def fire(self, match: Match, changes: Changes) -> None:
        self._keep_up()
        if self._effects is None:
            builder = self._over_a_match((), True)
            self._compiler.effects(builder, self.compiled.rule.effects, (), True)
            self._effects = builder.finish()
        plan, before = self._effects, self._database.work
        frame = self._scratch_for(plan)
        native.copy_words(frame.data, 0, match.data, 0, self.size)
        frame.changes = changes
        plan.first(frame)
        self.work += self._database.work - before

    def _keep_up(self) -> None:
        if self.work > self._patience:
            self._patience = 2 * self.work
            if self._compiler.is_outdated():
                self._open()

    def _slots(self, is_complete: bool) -> list[Slot]:
        """Those that a match has values for, the user's first."""
        found = []
        for slot in dict.fromkeys(self._scope.shared(self.compiled.names) + list(self._scope.slots.values())):
            if is_complete or slot.users:
                found.append(slot)
        return found

    def _over_a_match(self, conditions: Conditions, is_complete: bool) -> PlanBuilder:
        scope = scope_of(self._compiler, conditions, self._slots(True)) if conditions else self._scope
        return builder_of(self._compiler, scope, self._slots(is_complete))

    def _run(self, plan: Plan, match: Match) -> Frame:
        """In a frame of its own, as a supplied function may ask for the agenda while `scratch` is in use."""
        frame = frame_of(plan.size)
        native.copy_words(frame.data, 0, match.data, 0, self.size)
        plan.first(frame)
        return frame

    def _scratch_for(self, plan: Plan) -> Frame:
        if self.scratch.size < plan.size:
            self.scratch = frame_of(plan.size)
        return self.scratch
