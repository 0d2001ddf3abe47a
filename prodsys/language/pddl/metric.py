"""A problem's metric: the operators' costs where it is a sum of fixed amounts for each step, and else an objective."""

from __future__ import annotations

import math
from collections.abc import Iterable, Set

from prodsys.language import nodes
from prodsys.language.analysis import shared, variables
from prodsys.language.linear import as_multiple, summands
from prodsys.language.node_base import Node
from prodsys.language.nodes import Conditions, Expression, Literal, Variable
from prodsys.language.pddl.arithmetic import Quantity, Term, chain, joined
from prodsys.language.pddl.initial_state import InitialState, evaluated
from prodsys.language.pddl.reader import SExpression
from prodsys.language.pddl.updates import Update
from prodsys.language.program import TOTAL_TIME, ValueStatement
from prodsys.language.transform import rewrite
from prodsys.language.values import untyped_form
from prodsys.tuples import NamedTuple


class Metric(NamedTuple):
    keyword: str  # minimize or maximize
    value: Quantity
    section: SExpression

    @property
    def is_makespan(self) -> bool:
        is_time = isinstance(self.value.expression, Variable) and self.value.terms[0].relation == TOTAL_TIME
        return is_time and self.keyword == "minimize"

    def objective(self) -> ValueStatement:
        reads = {term.value.name: term.read for term in self.value.terms}

        def looked_up(node: Node) -> Node:
            return nodes.Aggregate("the", node, (reads[node.name],), ()) if isinstance(node, Variable) else node

        value = rewrite(self.value.expression, looked_up)
        return ValueStatement(self.keyword, value, (), self.section.position, span=self.section.span)


class StepCosts:
    """A metric that is the plan's cost: it starts at 0, and each step adds fixed amounts of 0 or more."""

    def __init__(self, weights: list[tuple[Term, float]]) -> None:
        self._weights = weights

    @classmethod
    def of(cls, metric: Metric, updates: Iterable[Update], initial: InitialState) -> StepCosts | None:
        terms = {term.value.name: term for term in metric.value.terms}
        if metric.keyword != "minimize" or not all(term.is_total for term in terms.values()):
            return None
        values = {name: initial.values[term.function][term.words] for name, term in terms.items()}
        fluents = {name for name, term in terms.items() if term.changes}
        try:
            weights = _weights(metric.value.expression, fluents, values)
            start = evaluated(metric.value.expression, values)
        except (ZeroDivisionError, OverflowError):
            return None
        if weights is None or start != 0 or not all(map(math.isfinite, weights.values())):
            return None
        costs = cls([(terms[name], untyped_form(weight)) for name, weight in weights.items() if weight])
        for update in updates:
            for _, weight in costs._charges(update):
                is_fixed = update.is_additive and not any(term.changes for term in update.amount.terms)
                if not is_fixed or not initial.is_never_negative(update.amount, 1 if weight > 0 else -1):
                    return None
        return costs if all(weight > 0 for term, weight in costs._weights if term.function == TOTAL_TIME) else None

    def is_charged(self, update: Update) -> bool:
        return bool(self._charges(update))

    def cost(self, updates: Iterable[Update], scope: Set[str]) -> Expression:
        """Of an action, whose conditions read the amounts of its unconditional updates."""
        amounts: list[Expression] = [Literal(weight) for term, weight in self._weights if term.function == TOTAL_TIME]
        for update in updates:
            for same, weight in self._charges(update):
                amount = update.amount.expression
                if weight != 1:
                    amount = nodes.OperatorChain(("*",), (Literal(weight), amount))
                if update.within or same:
                    conditions = joined(update.within, same, update.amount.needs)
                    amount = nodes.Aggregate("sum", amount, conditions, shared(conditions, scope))
                amounts.append(amount)
        return chain(amounts[0], (("+", amount) for amount in amounts[1:])) if amounts else Literal(0)

    def _charges(self, update: Update) -> list[tuple[Conditions, float]]:
        """For each term of the metric that the update may change: when it does, and the weight of its amount."""
        target = update.target
        found: list[tuple[Conditions, float]] = []
        for term, weight in self._weights:
            if term.function == target.function and all(a in b for a, b in zip(term.words, target.ranges, strict=True)):
                pairs = zip(target.arguments, term.arguments, strict=True)
                same = (
                    nodes.Test(nodes.OperatorChain(("==",), p), update.form.position) for p in pairs if p[0] != p[1]
                )
                found.append((tuple(same), -weight if update.sign == "-" else weight))
        return found


def _weights(node: Expression, fluents: Set[str], values: dict[str, float]) -> dict[str, float] | None:
    """The coefficient of each fluent; None if the expression is not linear."""
    if fluents.isdisjoint(variables(node)):
        return {}
    if isinstance(node, Variable):
        return {node.name: 1}
    if multiple := as_multiple(node, lambda operand: not fluents.isdisjoint(variables(operand))):
        parts = [(evaluated(multiple.coefficient(Literal(1)), values), multiple.operand)]
    else:
        parts = [(1 if sign == "+" else -1, operand) for sign, operand in summands(node)]
    found: dict[str, float] = {}
    for factor, operand in parts:
        inner = _weights(operand, fluents, values)
        if inner is None:
            return None
        for name, weight in inner.items():
            found[name] = found.get(name, 0) + factor * weight
    return found if parts else None
