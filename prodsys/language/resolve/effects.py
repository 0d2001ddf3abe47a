# cython: wraparound=True, boundscheck=True
"""Resolves the parse trees of effects."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.language.analysis import shared
from prodsys.language.nodes import (
    Ask,
    Assert,
    Coercion,
    Command,
    Effect,
    Effects,
    Expression,
    ForEach,
    Literal,
    Modify,
    Retract,
    RetractFact,
    Variable,
)
from prodsys.language.program import Relation
from prodsys.language.records import record_of
from prodsys.language.resolve.conditions import ConditionResolver
from prodsys.language.resolve.expressions import PLACEHOLDER
from prodsys.language.resolve.scopes import Scope, flattened, unbracketed
from prodsys.language.resolve.symbols import COMMANDS
from prodsys.language.syntax.tree import ParseNode


class EffectResolver(ConditionResolver):
    """`place` is the keyword of the statement: `facts`, `derive`, `operator` or `rule`."""

    def effects(self, items: Sequence[ParseNode], scope: Scope, place: str) -> Effects:
        found = [self._effect(item, scope, place) for item in flattened(items)]
        return tuple([effect for effect in found if effect is not None])

    def assertion(self, node: ParseNode, scope: Scope, place: str) -> Assert | None:
        filled = self._filled(node, scope, place)
        if filled is None:
            return None
        name, values = filled
        arguments = tuple([PLACEHOLDER if value is None else value for value in values])
        return Assert(name, arguments, self.at(node), span=self.span(node))

    def question(self, node: ParseNode, scope: Scope) -> Ask | None:
        """Of an `ask` effect or an `askable` statement."""
        prompt = self.expression(node.children[1], scope)
        filled = self._filled(node.children[0], scope, "ask")
        if filled is None:
            return None
        if filled[1].count(None) > 1:
            self.error(node, "a question asks for one field", "keep one _, and ask again for the others")
        return Ask(filled[0], filled[1], prompt, self.at(node), span=self.span(node))

    def _effect(self, node: ParseNode, scope: Scope, place: str) -> Effect | None:
        """None after reporting why it is no effect."""
        parts = node.children
        name = parts[0].text if node.kind == "call" else node.text
        is_fact = node.kind in ("NAME", "call")
        is_command = name in self.names.functions or (
            name.lower() in COMMANDS and name not in self.names.relation_names
        )
        if is_fact and not is_command:
            return self.assertion(node, scope, place)
        if node.kind == "forall":
            conditions, inner = self.conditions(parts[0].children, scope)
            effects = self.effects(parts[1].children, inner, place)
            outer = shared((conditions, effects), scope)
            return ForEach(conditions, effects, outer, self.at(node), span=self.span(node))
        if node.kind in ("not", "retract", "modify"):
            if place != "facts":
                return self._removal(node, scope)
            self.error(node, "`facts` can only assert", "leave it out: what is not asserted is false")
        elif is_fact or node.kind in ("ask", "halt"):
            if place == "rule":
                return self._command(node, name, scope)
            if name.lower() in COMMANDS:
                self.error(node, f"only a rule can {name}", f"to use {name} as a fact, declare it with `relation`")
            else:
                what = f"call {name}" if is_fact else node.kind
                self.error(node, f"only a rule can {what}", "move it into a rule")
        elif not self.has_hyphenated_name(node):
            self.error(
                node, "this is not an effect", "assert a fact, or retract one with `not`; tests go before `then`"
            )
        return None

    def _removal(self, node: ParseNode, scope: Scope) -> Effect | None:
        target, position, span = unbracketed(node.children[0]), self.at(node), self.span(node)
        if node.kind == "not":
            if target.kind not in ("NAME", "call"):
                if not self.has_hyphenated_name(target):
                    self.error(target, "`not` retracts one pattern", "write `not` before each, or `retract ?fact`")
            elif pattern := self.pattern(target, scope):
                self._refuse_derived(pattern.relation, target)
                return Retract(pattern, position, span=span)
            return None
        relation = self.fact_relation(target, scope)
        if relation is None:
            return None
        self._refuse_derived(relation, node)
        fact = Variable(target.text, span=self.span(target))
        if node.kind == "retract":
            return RetractFact(fact, relation, position, span=span)
        changes: dict[int, Expression] = {}
        for named in node.children[1:]:
            field, value = named.children
            column = self.column(relation, field)
            if column in changes:
                self.error(field, f"field {field.text} is given twice", "remove one")
            elif column is not None:
                changes[column] = self._stored(value, self.names.relations[relation], column, scope)
        return Modify(fact, relation, tuple(changes.items()), position, span=span)

    def _command(self, node: ParseNode, name: str, scope: Scope) -> Effect | None:
        position, span, arguments = self.at(node), self.span(node), node.children[1:]
        if node.kind == "halt":
            return Command("halt", (), position, span=span)
        if node.kind == "ask":
            return self.question(node, scope)
        if name in self.names.functions:
            if node.kind == "call":
                return Command("call", (self.call(node, scope),), position, span=span)
            self.error(node, f"{name} is a function", f"call it with brackets: {name}()")
            return None
        verb = name.lower()
        if verb == "focus" and len(arguments) != 1:
            self.error(node, "focus takes one group", "write focus(a), focus(b) to run a and then b")
            return None
        if verb == "focus" and arguments[0].kind == "NAME" and arguments[0].text not in self.names.constants:
            group = Literal(arguments[0].text, span=self.span(arguments[0]))
            return Command(verb, (group,), position, span=span)
        return Command(verb, self.expressions(arguments, scope), position, span=span)

    def _filled(self, node: ParseNode, scope: Scope, place: str) -> tuple[str, tuple[Expression | None, ...]] | None:
        """The relation and the value of each field, defaults included. Only `ask` leaves a field open."""
        placed = self.placed_arguments(node, False)
        if placed is None:
            return None
        relation, arguments = placed
        if place != "derive":
            self._refuse_derived(relation.name, node)
        values: list[Expression | None] = []
        for column, argument in enumerate(arguments):
            if argument is not None and argument.kind == "_" and place == "ask":
                values.append(None)
            elif argument is not None and place == "facts":  # checked later: a type may be made from the facts
                values.append(self.expression(argument, scope))
            elif argument is not None:
                values.append(self._stored(argument, relation, column, scope))
            elif (field := relation.fields[column]).default is None:
                hint = "give it a value, or a default in the `relation` statement"
                values.append(self.error(node, f"field {field.name} of {relation.name} has no value", hint))
            else:
                coerced = Coercion(field.default, relation.name, column, span=field.default.span)
                values.append(field.default if place == "facts" else coerced)
        return relation.name, tuple(values)

    def _stored(self, node: ParseNode, relation: Relation, column: int, scope: Scope) -> Expression:
        value = self.expression(node, scope)
        self.note_typed(value, relation, column, node)
        return record_of(Coercion, (value, relation.name, column, value.span)) if relation.declared else value

    def _refuse_derived(self, relation: str, node: ParseNode) -> None:
        if relation in self.names.derived:
            hint = "change the facts that it is derived from, or use another relation"
            self.error(node, f"{relation} is derived, so nothing else may assert or retract it", hint)
