"""Turns a unified-planning problem into a program."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import lcm, prod

from unified_planning.model import Fluent, FNode, InstantaneousAction, PlanQualityMetric, Problem, Type
from unified_planning.plans import ActionInstance, SequentialPlan

from prodsys.database.rows import plain_row
from prodsys.ecosystem.unified.effects import Effects
from prodsys.ecosystem.unified.expressions import (
    ExpressionScope,
    FinalScope,
    Glossary,
    Unsupported,
    applied,
    joined,
    literal,
    parts_of,
    value_of,
)
from prodsys.ecosystem.unified.rationals import FUNCTIONS, Pricing, held
from prodsys.ecosystem.unified.scales import Scales
from prodsys.errors import InputError, Source
from prodsys.language.values import Fact, Row, Value, quoted
from prodsys.limits import Budget, Meter
from prodsys.loading.pddl_lite import assemble
from prodsys.steps import Step

_RESULTS_KEPT = 50_000  # of each function: a search does the same few sums again and again


class Translation:
    """`program` has the problem's plans, given the `functions`. Raises `Unsupported`."""

    def __init__(self, problem: Problem, budget: Budget) -> None:
        budget.activity = lambda: "translating the problem"
        self._problem = problem
        self._meter = Meter(budget)
        self._values = self._initial_values()
        self.scales = scales = Scales(self._values, (effect for action in problem.actions for effect in action.effects))
        self._glossary = glossary = Glossary(self._undefined(), scales)
        self._actions: dict[str, InstantaneousAction] = {}
        self._metric = metric_of(problem)
        self._costs = self._action_costs()
        self._cost_scale = scales.common(self._costs.values())
        denominators = () if self._cost_scale else (Fraction(each).denominator for each in self._numbers_in_costs())
        self.pricing = Pricing(lcm(*denominators))
        functions = {name: function for name, (_, function) in FUNCTIONS.items()} | {"price": self.pricing}
        self.functions = {name: lru_cache(_RESULTS_KEPT)(function) for name, function in functions.items()}
        facts: list[Fact] = []
        for fluent, values in self._values.items():
            name, is_truth = glossary.fluent(fluent), fluent.type.is_bool_type()
            if fluent.type.is_real_type():
                values = {row: held(Fraction(value), scales.fluents[fluent]) for row, value in values.items()}
            facts += ((name, row if is_truth else (*row, v)) for row, v in values.items() if v or not is_truth)
        try:
            program = assemble(
                [Source("<unified-planning>", "\n".join(self._statements()))], {}, (), budget, is_generated=True
            )
        except RecursionError:
            raise Unsupported("an expression is nested too deeply") from None
        except InputError as error:
            raise Unsupported(error.message) from error
        self.program = program.replace(facts=tuple((name, plain_row(row)) for name, row in facts))

    @property
    def keeps_optimum(self) -> bool:
        """Whether a cheapest plan of the program is best by the problem's metric. Ask after the search."""
        return self._metric is not None and self.pricing.is_exact and all(map(self._is_amount, self._costs.values()))

    def plan(self, steps: Iterable[Step]) -> SequentialPlan:
        instances = []
        for name, arguments in steps:
            objects = [self._problem.object(each) if isinstance(each, str) else each for each in arguments]
            instances.append(ActionInstance(self._actions[name], objects))
        return SequentialPlan(instances, self._problem.environment)

    def _members(self, kind: Type) -> Sequence[Value]:
        if kind.is_user_type():
            return [each.name for each in self._problem.objects(kind)]
        return [False, True] if kind.is_bool_type() else range(kind.lower_bound, kind.upper_bound + 1)

    def _initial_values(self) -> dict[Fluent, dict[Row, Value]]:
        """A default of false makes no facts, so its fluent's arguments are not gone through."""
        values: dict[Fluent, dict[Row, Value]] = {fluent: {} for fluent in self._problem.fluents}
        for fluent, default in self._problem.fluents_defaults.items():
            if not default.is_false():
                value = value_of(default)
                for row in product(*(self._members(each.type) for each in fluent.signature)):
                    self._meter.spend(10)
                    values[fluent][row] = value
        for fact, value in self._problem.explicit_initial_values.items():
            self._meter.spend(100)
            values[fact.fluent()][tuple(map(value_of, fact.args))] = value_of(value)
        return values

    def _undefined(self) -> set[Fluent]:
        undefined = set()
        for fluent, values in self._values.items():
            if fluent not in self._problem.fluents_defaults:
                if len(values) < prod(len(self._members(each.type)) for each in fluent.signature):
                    if fluent.type.is_bool_type() or fluent.type.is_user_type():
                        raise Unsupported(f"the fluent {fluent.name} lacks an initial value")
                    undefined.add(fluent)
        return undefined

    def _action_costs(self) -> dict[str, FNode]:
        if self._metric is None or not self._metric.is_minimize_action_costs():
            return {}
        costs = {action.name: self._metric.get_action_cost(action) for action in self._problem.actions}
        for name in (name for name, cost in costs.items() if cost is None):
            raise Unsupported(f"the metric gives the action {name} no cost, and has no default")
        return costs

    def _numbers_in_costs(self) -> Iterator[Value]:
        for node in (node for cost in self._costs.values() for node in parts_of(cost)):
            if node.is_real_constant():
                yield node.constant_value()
            elif node.is_fluent_exp() and node.type.is_real_type():
                yield from self._values[node.fluent()].values()

    def _is_amount(self, cost: FNode) -> bool:
        """Whether it is never negative. A search cannot see a negative cost that lies beyond its plan."""
        if cost.is_plus() or cost.is_times() or cost.is_div():
            return all(map(self._is_amount, cost.args))
        if cost.is_fluent_exp() and cost.fluent() in self._problem.get_static_fluents():
            return all(Fraction(value) >= 0 for value in self._values[cost.fluent()].values())
        least = cost.constant_value() if cost.is_constant() else cost.type.lower_bound
        return least is not None and least >= 0

    def _statements(self) -> Iterator[str]:
        problem, glossary = self._problem, self._glossary
        yield from (f"function {name}({parameters})" for name, (parameters, _) in FUNCTIONS.items())
        yield "function price(?cost)"
        for kind in problem.user_types:
            members = ", ".join(map(quoted, self._members(kind)))
            yield f"type {glossary.members(kind)} = {members}" if members else f"type {glossary.members(kind)}"
        for fluent in problem.fluents:
            width = fluent.arity + (not fluent.type.is_bool_type())
            yield f"relation {applied(glossary.fluent(fluent), (f'x{place}' for place in range(width)))}"
        yield from (self._operator(action) for action in problem.actions if action.effects)
        # Each in a statement of its own, so that what they read is not joined.
        for goal in (part for each in (*problem.goals, *problem.state_invariants) for part in _conjuncts(each)):
            self._meter.spend(100)
            yield f"goal {joined(self._requiring([goal], ExpressionScope(glossary)).conditions)}"
        yield "goal true"
        if self._metric:
            yield from self._objective(self._metric)

    def _objective(self, metric: PlanQualityMetric) -> Iterator[str]:
        glossary = self._glossary
        if metric.is_oversubscription():
            scale = lcm(*(Fraction(gain).denominator for gain in metric.goals.values()))
            gains = []
            for goal, gain in metric.goals.items():
                conditions = joined(self._requiring([goal], ExpressionScope(glossary)).conditions)
                gains.append(f"({literal(held(gain, scale))} if exists ({conditions}) else 0)")
            yield f"maximize {' + '.join(gains) or 0}"
        elif metric.is_minimize_expression_on_final_state() or metric.is_maximize_expression_on_final_state():
            defined = ExpressionScope(glossary)
            defined.require_defined(metric.expression)
            yield f"goal {joined(defined.conditions)}"
            value = FinalScope(glossary).term(metric.expression)
            keyword = "minimize" if metric.is_minimize_expression_on_final_state() else "maximize"
            yield f"{keyword} {value if glossary.scales.of(metric.expression) else f'price({value})'}"

    def _requiring(self, conditions: list[FNode], scope: ExpressionScope) -> ExpressionScope:
        for condition in conditions:
            if self._glossary.undefined:
                scope.require_defined(condition)
            scope.require(condition)
        return scope

    def _operator(self, action: InstantaneousAction) -> str:
        """An invariant is a condition of each step and of the goal, so it holds in every state of a plan."""
        self._meter.refill()
        if action.simulated_effect is not None:
            raise Unsupported(f"the action {action.name} has a simulated effect")
        name, scope = self._glossary.names.fresh(action.name), ExpressionScope(self._glossary)
        self._actions[name] = action
        parameters = [f"{scope.declare(each)}: {self._glossary.members(each.type)}" for each in action.parameters]
        self._requiring([*action.preconditions, *self._problem.state_invariants], scope)
        effects = joined(Effects(self._glossary, scope, action.effects).written())
        price = "1"
        if (cost := self._costs.get(action.name)) is not None:
            price = scope.scaled(cost, self._cost_scale)
            if not (self._cost_scale and self._is_amount(cost)):
                price = f"price({price})"
        return f"operator {applied(name, parameters)} cost {price}\n  if {joined(scope.conditions)}\n  then {effects}"


def _conjuncts(node: FNode) -> list[FNode]:
    return [each for part in node.args for each in _conjuncts(part)] if node.is_and() else [node]


def metric_of(problem: Problem) -> PlanQualityMetric | None:
    match problem.quality_metrics:
        case []:
            return None
        case [metric]:
            return metric
    raise Unsupported("a problem may have only one metric")
