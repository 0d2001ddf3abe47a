"""Numeric effects. Each retracts a function's value and asserts the new one, which is computed in the old state."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import combinations
from typing import TypeVar

from prodsys.language import nodes
from prodsys.language.analysis import binds, shared
from prodsys.language.node_base import Node, Span
from prodsys.language.nodes import Condition, Conditions, Effect, Expression, Variable
from prodsys.language.pddl.arithmetic import Quantity, Term, chain, joined
from prodsys.language.pddl.initial_state import InitialState
from prodsys.language.pddl.reader import SExpression
from prodsys.language.printing import ClashSpan
from prodsys.language.transform import Tree, rewrite
from prodsys.tuples import NamedTuple

SIGNS = {"assign": "", "increase": "+", "decrease": "-", "scale-up": "*", "scale-down": "/"}

_Piece = TypeVar("_Piece", bound=Tree)


class _IncreaseSpan(Span):
    """Marks the effects of an increase or a decrease, which are otherwise like those of an assignment."""

    __slots__ = ()

    def __reduce__(self) -> tuple[object, ...]:
        return _IncreaseSpan, (self.source, self.start, self.end)


def is_increase(effect: Effect | None) -> bool:
    """Whether an effect adds to a function or takes from it. Such effects commute, so they may coincide."""
    return effect is not None and isinstance(effect.span, _IncreaseSpan)


class Update(NamedTuple):
    sign: str  # one of SIGNS
    target: Term
    amount: Quantity
    within: Conditions  # of the `forall`s and `when`s around it
    form: SExpression

    @property
    def is_additive(self) -> bool:
        return self.sign in ("+", "-")

    @property
    def needs(self) -> Conditions:
        return joined([self.target.read] if self.sign else [], self.amount.needs)

    @property
    def risks(self) -> Conditions:
        """Those of its needs that may fail."""
        target = [self.target.read] if self.sign and not self.target.is_total else []
        return joined(target, self.amount.needs if self.amount.may_be_undefined else ())

    @property
    def quantified(self) -> list[Variable]:
        members = (each.element for each in self.within if isinstance(each, nodes.Member))
        return [element for element in members if isinstance(element, Variable)]


def changed_functions(actions: Iterable[SExpression]) -> set[str]:
    """The names that stand as the target of an update."""
    found = set()
    pending = list(actions)
    while pending:
        form = pending.pop()
        if form.head in SIGNS and len(form) == 3:
            found.add(form[1] if isinstance(form[1], str) else form[1].head)
        pending += (item for item in form if isinstance(item, SExpression))
    return found


def distinct_pairs(conditions: Conditions, static: Set[str], initial: InitialState) -> set[frozenset[str]]:
    """The pairs of variables that a precondition keeps from being one object."""
    found = set()
    for condition in conditions:
        match condition:
            case nodes.Not((nodes.Bind(Variable(one), Variable(other)),)):
                found.add(frozenset((one, other)))
            case nodes.Pattern(relation, arguments) if relation in static:
                places = [(i, each.name) for i, each in enumerate(arguments) if isinstance(each, Variable)]
                for (i, one), (j, other) in combinations(places, 2):
                    if not initial.has_equal_columns(relation, i, j):
                        found.add(frozenset((one, other)))
    return found


class UpdateWriter:
    """Writes one action's updates. `scope` has its variables, and `distinct` the pairs of those that always differ."""

    def __init__(self, updates: Sequence[Update], scope: Set[str], distinct: Set[frozenset[str]]) -> None:
        self._updates = updates
        self._scope = scope
        self._distinct = distinct

    def effects(self) -> Iterator[Effect]:
        for update in self._updates:
            target, position, span = update.target, update.form.position, update.form.span
            value = nodes.Coercion(self._new_value(update), target.relation, len(target.arguments))
            old = nodes.Pattern(target.relation, (*target.arguments, None), position, span=target.form.span)
            if update.is_additive:
                span = _IncreaseSpan(span.source, span.start, span.end)
            pair = (
                nodes.Retract(old, position, span=span),
                nodes.Assert(target.relation, (*target.arguments, value), position, span=span),
            )
            if update.within:
                conditions = joined(update.within, update.needs)
                yield nodes.ForEach(conditions, pair, shared((conditions, pair), self._scope), position, span=span)
            else:
                yield from pair

    def exclusions(self) -> Iterator[Condition]:
        """Conditions that no fluent is changed twice, except by increases and decreases."""
        for index, update in enumerate(self._updates):
            for other in self._updates[: index + 1]:
                if (update.is_additive and other.is_additive) or not self._may_meet(update, other):
                    continue
                position = update.form.position
                both = update.within + self._renamed(other.within) + self._same_target(update, other)
                if other is update:
                    differing = tuple((_test("!=", v, self._renamed(v), update),) for v in update.quantified)
                    both += (nodes.Or(differing, shared(differing, {*self._scope, *binds(both)}), position),)
                span = ClashSpan(update.form.span, update.target.value.name)
                yield nodes.Not(both, shared(both, self._scope), position, span=span)

    def _new_value(self, update: Update) -> Expression:
        """Increases that meet each give the whole total, so they assert one fact."""
        if not update.sign:
            return update.amount.expression
        parts: list[tuple[str, Expression]] = []
        for other in self._updates:
            if update.is_additive and other.is_additive and self._may_meet(update, other):
                parts.append((other.sign, self._share(update, other)))
            elif other is update:
                parts.append((update.sign, update.amount.expression))
        return chain(update.target.value, parts)

    def _share(self, update: Update, other: Update) -> Expression:
        """What the other update adds to this one's target."""
        same = self._same_target(update, other)
        if not (same or other.within or update.within):
            return other.amount.expression
        conditions = self._renamed(joined(other.within, other.amount.needs)) + same
        amount = self._renamed(other.amount.expression)
        outer = shared((conditions, amount), {*self._scope, *(variable.name for variable in update.quantified)})
        return nodes.Aggregate("sum", amount, conditions, outer)

    def _may_meet(self, update: Update, other: Update) -> bool:
        one, two = update.target, other.target
        if other is update:
            return not {variable.name for variable in update.quantified} <= binds([one.read]).keys()
        if one.function != two.function or any(
            a.keys().isdisjoint(b.keys()) for a, b in zip(one.ranges, two.ranges, strict=True)
        ):
            return False
        return not any(
            isinstance(a, Variable) and isinstance(b, Variable) and frozenset((a.name, b.name)) in self._distinct
            for a, b in zip(one.arguments, two.arguments, strict=True)
        )

    def _same_target(self, update: Update, other: Update) -> Conditions:
        pairs = zip(self._renamed(other.target.arguments), update.target.arguments, strict=True)
        return tuple(_test("==", a, b, update) for a, b in pairs if a != b)

    def _renamed(self, piece: _Piece) -> _Piece:
        """With a star after each variable that is not the action's, to stand beside another copy."""

        def starred(name: str) -> str:
            return name if name in self._scope else f"{name}*"

        def change(node: Node) -> Node:
            if isinstance(node, Variable):
                return node.replace(name=starred(node.name))
            if isinstance(node, nodes.Not | nodes.Exists | nodes.Forall | nodes.Or):
                return node.replace(outer=tuple(map(starred, node.outer)))
            return node

        return rewrite(piece, change)


def _test(sign: str, left: Expression, right: Expression, update: Update) -> nodes.Test:
    return nodes.Test(nodes.OperatorChain((sign,), (left, right)), update.form.position)
