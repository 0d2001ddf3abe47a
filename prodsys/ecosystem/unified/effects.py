"""Writes an action's effects, and the conditions under which unified-planning allows them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from unified_planning.model import Effect

from prodsys.ecosystem.unified.expressions import (
    ExpressionScope,
    Glossary,
    applied,
    joined,
    literal,
    operation,
)
from prodsys.ecosystem.unified.rationals import held


class _Change(NamedTuple):
    """An effect, for each match of its scope. That is the action's own if the effect is unconditional."""

    scope: ExpressionScope
    arguments: list[str]
    value: str  # for a decrease, negated


class Effects:
    """Adds to the action's conditions: its effects may not conflict, nor take a number out of its bounds.

    Increases and decreases of one fluent add up. Two assignments to it must agree, and exclude increases.
    """

    def __init__(self, glossary: Glossary, action: ExpressionScope, effects: Sequence[Effect]) -> None:
        self._glossary = glossary
        self._action = action
        self._effects = effects

    def written(self) -> Iterator[str]:
        for effect in self._effects:
            self._require_defined(effect)
        for effect in self._effects:
            yield from self._truth(effect) if effect.fluent.type.is_bool_type() else [self._update(effect)]

    def _require_defined(self, effect: Effect) -> None:
        if not self._glossary.undefined:
            return
        every = self._action.within(effect.forall)
        defined = every.within()
        for node in effect.condition, *effect.fluent.args:
            defined.require_defined(node)
        active = defined.within()
        active.require(effect.condition)
        values = active.within()
        for node in [effect.value] if effect.is_assignment() else [effect.value, effect.fluent]:
            values.require_defined(node)
        if values.conditions:
            defined.conditions.append(f"forall ({joined(active.conditions)}: {joined(values.conditions)})")
        if defined.conditions:
            self._action.conditions.append(f"forall ({joined(every.conditions)}: {joined(defined.conditions)})")

    def _scope(self, effect: Effect, around: ExpressionScope) -> ExpressionScope:
        if not effect.is_conditional() and not effect.is_forall():
            return around
        scope = around.within(effect.forall)
        scope.require(effect.condition)
        return scope

    def _under(self, scope: ExpressionScope, effects: str) -> str:
        return effects if scope is self._action else f"forall ({joined(scope.conditions)}: {effects})"

    def _truth(self, effect: Effect) -> Iterator[str]:
        """An assertion beats a retraction here as there."""
        value, negated = effect.value, effect.environment.expression_manager.Not(effect.value)
        ways = [(None, "not " if value.is_false() else "")] if value.is_constant() else [(value, ""), (negated, "not ")]
        for condition, sign in ways:
            scope = self._scope(effect, self._action if condition is None else self._action.within())
            if condition is not None:
                scope.require(condition)
            fact = applied(self._glossary.fluent(effect.fluent.fluent()), map(scope.term, effect.fluent.args))
            yield self._under(scope, sign + fact)

    def _change(self, effect: Effect, around: ExpressionScope) -> _Change:
        scope = self._scope(effect, around)
        scale = self._glossary.scales.of(effect.fluent)
        arguments, value = list(map(scope.term, effect.fluent.args)), scope.scaled(effect.value, scale)
        if effect.is_decrease():
            value = operation("MINUS", "0", value, scale is not None)
        return _Change(scope, arguments, value)

    def _update(self, effect: Effect) -> str:
        fluent = effect.fluent.fluent()
        rivals = [other for other in self._effects if may_meet(effect, other)]
        scale = self._glossary.scales.of(effect.fluent)
        whole = scale is not None
        scope, arguments, value = change = self._change(effect, self._action)
        old = "_"
        if effect.is_assignment():
            self._forbid(scope, [self._conflict(change, rival) for rival in rivals])
        else:
            old = scope.reading(fluent, arguments)
            amounts = [self._amount(change, rival, whole) for rival in rivals if not rival.is_assignment()]
            if all(rival is not effect for rival in rivals):
                amounts.append(value)
            value = old
            for amount in amounts:
                value = operation("PLUS", value, amount, whole)
        bounds = []
        if getattr(fluent.type, "lower_bound", None) is not None:
            bounds.append(operation("LE", literal(held(fluent.type.lower_bound, scale)), value, whole))
        if getattr(fluent.type, "upper_bound", None) is not None:
            bounds.append(operation("LE", value, literal(held(fluent.type.upper_bound, scale)), whole))
        if scope is not self._action:
            self._forbid(scope, [f"not ({bound})" for bound in bounds])
        scope.conditions += bounds  # in a `forall` too, where they tell the grounder that the values have an end
        name = self._glossary.fluent(fluent)
        return self._under(scope, f"not {applied(name, [*arguments, old])}, {applied(name, [*arguments, value])}")

    def _forbid(self, scope: ExpressionScope, faults: list[str]) -> None:
        when = [] if scope is self._action else scope.conditions
        self._action.conditions += [f"not ({joined([*when, fault])})" for fault in faults]

    def _meeting(self, change: _Change, rival: Effect) -> tuple[list[str], str]:
        """The conditions under which the rival changes the same fluent, and its value then."""
        scope, arguments, value = self._change(rival, change.scope.within())
        same = (f"{one} == {other}" for one, other in zip(arguments, change.arguments, strict=True))
        return [*scope.conditions, *same], value

    def _conflict(self, assignment: _Change, rival: Effect) -> str:
        conditions, value = self._meeting(assignment, rival)
        return joined([*conditions, f"{value} != {assignment.value}"] if rival.is_assignment() else conditions)

    def _amount(self, change: _Change, rival: Effect, whole: bool) -> str:
        if not rival.is_conditional() and not rival.is_forall():
            # What it reads, the action reads. A choice can then be grounded, which a sum cannot.
            _, arguments, value = self._change(rival, change.scope)
            same = (f"{one} == {other}" for one, other in zip(arguments, change.arguments, strict=True))
            return f"({value} if {joined(same)} else 0)"
        conditions, value = self._meeting(change, rival)
        matches = joined(conditions)
        return f"sum({value} for {matches})" if whole else f'total(join(" ", str({value}) for {matches}))'


def may_meet(effect: Effect, other: Effect) -> bool:
    """Whether both may change one fluent in one step. A `forall` may meet itself."""
    if other is effect:
        return not set(effect.forall) <= {each.variable() for each in effect.fluent.args if each.is_variable_exp()}
    pairs = zip(effect.fluent.args, other.fluent.args, strict=False)
    differ = any(one.is_constant() and two.is_constant() and one != two for one, two in pairs)
    return effect.fluent.fluent() == other.fluent.fluent() and not differ
