"""The compiler of one statement: its subqueries and its effects, beside its expressions."""

from __future__ import annotations

from functools import partial
from typing import assert_never

from prodsys.database import changes
from prodsys.database.tables import Table
from prodsys.database.words import Words
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables
from prodsys.language.dataflow import is_computed
from prodsys.language.forms import field_form
from prodsys.language.transform import walk
from prodsys.matching.compiler.blame import can_raise
from prodsys.matching.compiler.expressions import ExpressionCompiler
from prodsys.matching.compiler.joins import PlanBuilder, builder_of
from prodsys.matching.compiler.scopes import Scope, Slot, scope_of
from prodsys.matching.forms import source_form
from prodsys.matching.machine.effects import Assert, Command, ForEach, Modify, Retract
from prodsys.matching.machine.expressions import Expression, Key, Logical
from prodsys.matching.machine.steps import Assign, Step
from prodsys.matching.machine.subqueries import Aggregate, Count, Exists, Subquery

_SCOPED = (nodes.Not, nodes.Exists, nodes.Forall, nodes.Or)


class Compiler(ExpressionCompiler):
    def holds(self, subquery: nodes.Exists | nodes.Not, scope: Scope) -> Expression:
        conditions = subquery.conditions
        if _are_plain_tests(conditions, subquery.outer):
            tests = [self.test(condition, scope) for condition in conditions]
            return tests[0] if len(tests) == 1 else Logical(self.database, False, tests)
        outer = scope.shared(subquery.outer)
        builder = builder_of(self, scope_of(self, conditions, outer), outer)
        builder.join("any", False)
        builder.plan.want_any()
        exists = Exists(self.database, builder.plan)
        if builder.plan.last_loop is not None:
            self._summarise(exists, nodes.Exists(conditions, subquery.outer, subquery.position), outer)
        return exists

    def aggregate(self, node: nodes.Aggregate, scope: Scope) -> Expression:
        if node.function == "count" and not can_raise(node.element):
            count = self._count(node, scope)
            if count is not None:
                return count
        outer = scope.shared(node.outer)
        builder = builder_of(self, scope_of(self, node.conditions, outer), outer)
        builder.join("any", True)
        element = self.expression(node.element, builder.scope)
        separator = None if node.separator is None else self.expression(node.separator, scope)
        aggregate = Aggregate(self.database, builder.plan, node.function, element, separator)
        self._summarise(aggregate, node, outer)
        aggregate.remember_by(partial(self._inputs, node))
        return aggregate

    def effects(self, builder: PlanBuilder, effects: nodes.Effects, around: nodes.Conditions, in_order: bool) -> None:
        """`around` are the conditions of the `forall`s that they are in. Those go `in_order` unless for a planner."""
        for effect in effects:
            builder.add(self._effect(builder, effect, around, in_order), effect.position)

    def _summarise(self, subquery: Subquery, node: nodes.Aggregate | nodes.Exists, outer: list[Slot]) -> None:
        make = partial(self.context.summary, self.origin, node)
        subquery.summarise_by(make, self.variables(outer), self.context.expensive, self.context.due)

    def _inputs(self, node: nodes.Aggregate) -> list[Table] | None:
        relations = self.context.inputs(self.origin, node)
        return None if relations is None else [self.table_of(relation) for relation in relations]

    def _count(self, node: nodes.Aggregate, scope: Scope) -> Expression | None:
        """Of one pattern that only has a key."""
        pattern = node.conditions[0] if len(node.conditions) == 1 else None
        if type(pattern) is not nodes.Pattern or pattern.alias or pattern.relation in self.origin.guarded:
            return None
        columns, keys, local = [], [], set()
        for column, term in enumerate(pattern.arguments):
            if type(term) is nodes.Variable and term.name not in node.outer and term.name not in local:
                local.add(term.name)
            elif term is not None:
                if can_raise(term) or not variables(term).keys() <= set(node.outer):
                    return None
                columns.append(column)
                keys.append(self.key(pattern.relation, column, term, scope))
        if len(columns) == len(pattern.arguments):  # the unique index has the staged rows too
            return None
        index = self.table(pattern.relation, len(pattern.arguments)).index(tuple(columns))
        return Count(self.database, index, Key(self.database, keys), self.registers(len(keys)))

    def _effect(self, builder: PlanBuilder, effect: nodes.Effect, around: nodes.Conditions, in_order: bool) -> Step:
        scope = builder.scope
        if isinstance(effect, nodes.Assert):
            width = len(effect.arguments)
            values = self.expressions(effect.arguments, scope)
            return Assert(effect, self.table(effect.relation, width), values, self.registers(width))
        if isinstance(effect, nodes.Modify):
            return self._modify(builder, effect, around)
        if isinstance(effect, nodes.RetractFact):
            values = self._cells(scope.slots[effect.fact.name], effect.relation)
            return Retract(self.table(effect.relation, len(values)), None, values, self.registers(len(values)))
        if isinstance(effect, nodes.Retract):
            return self._retract(effect.pattern, scope)
        if isinstance(effect, nodes.ForEach):
            return self._for_each(effect, scope, around, in_order)
        if isinstance(effect, nodes.Ask):
            known = [term or nodes.Literal(None) for term in effect.arguments]
            return Command(effect, self.expressions((effect.prompt, *known), scope), True)
        if isinstance(effect, nodes.Command):
            call = effect.arguments[0] if effect.verb == "call" else None
            if not isinstance(call, nodes.Call):
                return Command(effect, self.expressions(effect.arguments, scope), False)
            if self.program.functions[call.function].body:
                return Command(None, self.expressions(effect.arguments, scope), False)
            return Command(effect, self.expressions(call.arguments, scope), False)
        assert_never(effect)

    def _cells(self, fact: Slot, relation: str) -> list[Expression]:
        return [self.cell(fact, column) for column in range(len(self.program.relations[relation].fields))]

    def _retract(self, pattern: nodes.Pattern, scope: Scope) -> Step:
        table = self.table(pattern.relation, len(pattern.arguments))
        columns, values = [], []
        for column, term in enumerate(pattern.arguments):
            if term is not None:
                form = field_form(self.program, pattern.relation, column)
                columns.append(column)
                values.append(self.in_form(self.expression(term, scope), source_form(term), form))
        index = None if len(columns) == table.width else table.index(tuple(columns))
        return Retract(table, index, values, self.registers(len(values)))

    def _modify(self, builder: PlanBuilder, effect: nodes.Modify, around: nodes.Conditions) -> Step:
        fact = builder.scope.slots[effect.fact.name]
        width, old = len(self.program.relations[effect.relation].fields), fact.register + 2
        if fact.width < 0:
            old = self.registers(width)
            builder.add(Assign(old, self._cells(fact, effect.relation)), None)
        columns, how, values = [], Words(), []
        how.pad(width)
        for column, value in effect.changes:
            columns.append(column)
            values.append(self.expression(value, builder.scope))
            how.data[column] = changes.COMPUTED if is_computed(value, around, self.program) else changes.COPIED
        return Modify(effect, self.table(effect.relation, width), old, columns, values, how, self.registers(width))

    def _for_each(self, effect: nodes.ForEach, scope: Scope, around: nodes.Conditions, in_order: bool) -> Step:
        outer = scope.shared(effect.outer)
        builder = builder_of(self, scope_of(self, effect.conditions, outer), outer)
        modifies = False  # two matches that modify one fact may clash, however alike they are
        for _, each in simple_effects(effect.effects):
            modifies = modifies or isinstance(each, nodes.Modify)
        builder.join("written" if in_order else "any", modifies)
        self.effects(builder, effect.effects, around + effect.conditions, in_order)
        return ForEach(builder.plan)


def _are_plain_tests(conditions: nodes.Conditions, outer: tuple[str, ...]) -> bool:
    """Whether they can stand in an expression: they bind nothing, and none needs a step to judge its errors."""
    for condition in conditions:
        if type(condition) is nodes.Pattern:
            return False
        for name in variables(condition):
            if name not in outer:
                return False
        if not isinstance(condition, _SCOPED):
            for node in walk(condition):
                if type(node) is nodes.Aggregate or (type(node) is nodes.Call and not node.builtin):
                    return False
    return True
