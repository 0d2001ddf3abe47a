"""Turns a unified-planning problem that has time into PDDL 2.1, whose durative actions mean the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product

from unified_planning.model import Action, DurativeAction, Effect, FNode, Parameter, Problem, Timing, Type, Variable

from prodsys.ecosystem.names import Names
from prodsys.ecosystem.pddl.sexpr import Form, numeral, text
from prodsys.ecosystem.pddl.vocabulary import KEYWORDS
from prodsys.ecosystem.unified.effects import may_meet
from prodsys.ecosystem.unified.expressions import Unsupported
from prodsys.ecosystem.unified.problem import metric_of
from prodsys.ecosystem.unified.scales import Scales
from prodsys.errors import InputError
from prodsys.language.program import SEPARATION
from prodsys.limits import Budget, Meter
from prodsys.loading.load import parse

_SIGNS = {"PLUS": "+", "MINUS": "-", "TIMES": "*", "DIV": "/", "LT": "<", "LE": "<=", "EQUALS": "="}
_CONNECTIVES = {"AND": "and", "OR": "or", "NOT": "not", "IMPLIES": "imply"}
_START, _END, _OVER_ALL = "at start", "at end", "over all"


class TemporalTranslation:
    """The program's times are the problem's divided by `unit`. With `has_locks`, no step overlaps itself."""

    def __init__(self, problem: Problem, budget: Budget, has_locks: bool) -> None:
        budget.activity = lambda: "translating the problem"
        self.problem = problem
        self.unit = Fraction(problem.epsilon) / Fraction(str(SEPARATION)) if problem.epsilon else Fraction(1)
        self.is_exact = True  # whether floats round none of its numbers
        self._meter, self._has_locks = Meter(budget), has_locks
        self._names = Names("-", {*KEYWORDS, "at", "over", "start", "end", "all"})
        self._metric = metric_of(problem)
        self._values = dict(self._initial_values())
        numbers = {fluent: {} for fluent in problem.fluents}  # type: ignore[var-annotated]
        for fact, value in self._values.items():
            numbers[fact.fluent()][fact] = value.constant_value()
        effects = [each for action in problem.actions for group in _effects_of(action).values() for each in group]
        self._scales = Scales(
            numbers, [*effects, *(each for group in problem.timed_effects.values() for each in group)]
        )
        self.actions = {self._name("action", each): each for each in problem.actions}
        self.objects = {self._name("object", each): each for each in problem.all_objects}
        try:
            self.program = parse(
                f"{text(self._domain())}\n{text(self._task())}", name="<unified-planning>", budget=budget
            )
        except RecursionError:
            raise Unsupported("an expression is nested too deeply") from None
        except InputError as error:
            raise Unsupported(error.message) from error

    def _name(self, kind: str, thing: Action | Type | Parameter) -> str:
        return self._names.of((kind, thing.name), thing.name)

    def _initial_values(self) -> Iterator[tuple[FNode, FNode]]:
        for fluent, default in self.problem.fluents_defaults.items():
            if not default.is_false():
                for row in product(*(self.problem.objects(each.type) for each in fluent.signature)):
                    self._meter.spend(100)
                    yield fluent(*row), default
        yield from self.problem.explicit_initial_values.items()

    def _typed(self, variables: Iterable[Parameter | Variable]) -> tuple[str, ...]:
        return tuple(f"{self._variable(each)} - {self._name('type', each.type)}" for each in variables)

    def _variable(self, variable: Parameter | Variable) -> str:
        return f"?{self._name(type(variable).__name__, variable)}"

    def _domain(self) -> Form:
        problem = self.problem
        kinds = (
            f"{self._name('type', each)} - {self._name('type', each.father) if each.father else 'object'}"
            for each in problem.user_types
        )
        declared: dict[bool, list[Form]] = {True: [], False: [("total-cost",)]}
        for fluent in problem.fluents:
            declared[fluent.type.is_bool_type()].append((self._name("fluent", fluent), *self._typed(fluent.signature)))
        if self._has_locks:
            declared[True] += ((self._name("running", each), *self._typed(each.parameters)) for each in problem.actions)
        return (
            "define",
            ("domain", "unified"),
            (":types", *kinds),
            (":constants", *(f"{name} - {self._name('type', each.type)}" for name, each in self.objects.items())),
            (":predicates", *declared[True]),
            (":functions", *declared[False]),
            *(self._action(name, action) for name, action in self.actions.items()),
        )

    def _task(self) -> Form:
        initial = [self._given(fact, value) for fact, value in self._values.items() if not value.is_false()]
        for timing, effects in self.problem.timed_effects.items():
            for effect in effects:
                is_plain = effect.is_assignment() and not (effect.is_conditional() or effect.is_forall())
                if not (is_plain and effect.value.is_constant() and timing.is_from_start()):
                    raise Unsupported(f"a timed effect must give one fluent a constant at a fixed time: {effect}")
                initial.append(
                    ("at", self._constant(timing.delay / self.unit), self._given(effect.fluent, effect.value))
                )
        return (
            "define",
            ("problem", "unified"),
            (":domain", "unified"),
            (":init", ("=", ("total-cost",), "0"), *initial),
            (":goal", ("and", *map(self._condition, self.problem.goals))),
            *self._objective(),
        )

    def _given(self, fact: FNode, value: FNode) -> Form:
        self._meter.spend(100)
        if value.is_bool_constant():
            return self._term(fact) if value.is_true() else ("not", self._term(fact))
        return "=", self._term(fact), self._scaled(value, self._scales.of(fact))

    def _objective(self) -> Iterator[Form]:
        metric = self._metric
        if metric is None or metric.is_minimize_makespan():
            return
        if metric.is_minimize_action_costs() or metric.is_minimize_sequential_plan_length():
            yield ":metric", "minimize", ("total-cost",)
        else:
            keyword = "minimize" if metric.is_minimize_expression_on_final_state() else "maximize"
            yield ":metric", keyword, self._term(metric.expression)

    def _price(self, action: Action) -> Iterator[Form]:
        if self._metric and self._metric.is_minimize_sequential_plan_length():
            yield "increase", ("total-cost",), "1"
        elif self._metric and self._metric.is_minimize_action_costs():
            if (cost := self._metric.get_action_cost(action)) is None:
                raise Unsupported(f"the metric gives the action {action.name} no cost, and has no default")
            yield "increase", ("total-cost",), self._scaled(cost, 1)

    def _action(self, name: str, action: Action) -> Form:
        self._meter.refill()
        conditions: list[Form] = []
        effects: list[Form] = []
        for time, group in _effects_of(action).items():
            conditions += (_at(time, bound) for effect in group for bound in self._bounds(effect, group))
            effects += (form for effect in group for form in self._effect(effect, time))
        heading = name, ":parameters", self._typed(action.parameters)
        if not isinstance(action, DurativeAction):
            needs = "and", *map(self._condition, action.preconditions), *conditions
            return ":action", *heading, ":precondition", needs, ":effect", ("and", *effects, *self._price(action))
        for interval, group in action.conditions.items():
            first, last = _time_of(interval.lower), _time_of(interval.upper)
            times = [first] * (not interval.is_left_open()) + [last] * (not interval.is_right_open())
            for time in dict.fromkeys(times + [_OVER_ALL] * (first != last)):
                conditions += ((time, self._condition(each)) for each in group)
        effects += ((_START, each) for each in self._price(action))
        if self._has_locks:
            running = self._name("running", action), *map(self._variable, action.parameters)
            conditions.append((_START, ("not", running)))
            effects += (_START, running), (_END, ("not", running))
        parts = ":duration", self._duration(action), ":condition", ("and", *conditions), ":effect", ("and", *effects)
        return ":durative-action", *heading, *parts

    def _duration(self, action: DurativeAction) -> Form:
        interval = action.duration
        least, most = (self._scaled(each, 1 / self.unit) for each in (interval.lower, interval.upper))
        if interval.lower == interval.upper:
            return "=", "?duration", least
        above, below = ">" if interval.is_left_open() else ">=", "<" if interval.is_right_open() else "<="
        return "and", (above, "?duration", least), (below, "?duration", most)

    def _effect(self, effect: Effect, time: str) -> Iterator[Form]:
        target, value = self._term(effect.fluent), effect.value
        when = [self._condition(effect.condition)] if effect.is_conditional() else []
        cases: list[tuple[list[Form], Form]]
        if not effect.fluent.type.is_bool_type():
            kind = "assign" if effect.is_assignment() else "increase" if effect.is_increase() else "decrease"
            cases = [(when, (kind, target, self._scaled(value, self._scales.of(effect.fluent))))]
        elif value.is_constant():
            cases = [(when, target if value.is_true() else ("not", target))]
        else:
            holds = self._condition(value)
            cases = [([*when, holds], target), ([*when, ("not", holds)], ("not", target))]
        for tests, change in cases:
            form = ("when", _at(time, ("and", *tests)), _at(time, change)) if tests else _at(time, change)
            yield ("forall", self._typed(effect.forall), form) if effect.is_forall() else form

    def _bounds(self, effect: Effect, together: Sequence[Effect]) -> Iterator[Form]:
        """That the effect leaves its number within the bounds of its type."""
        kind, scale = effect.fluent.type, self._scales.of(effect.fluent)
        limits = {">=": getattr(kind, "lower_bound", None), "<=": getattr(kind, "upper_bound", None)}
        for sign, limit in ((sign, limit) for sign, limit in limits.items() if limit is not None):
            changes = [effect]
            for other in (other for other in together if other is not effect and may_meet(effect, other)):
                if other.fluent == effect.fluent and (other.condition, other.forall) == (effect.condition, []):
                    changes.append(other)
            value = self._term(effect.fluent)
            for each in changes:
                amount = self._scaled(each.value, scale)
                value = amount if each.is_assignment() else ("+" if each.is_increase() else "-", value, amount)
            test: Form = sign, value, self._constant(limit * (scale or 1))
            self.is_exact &= sum(may_meet(effect, other) for other in together) < len(changes)
            if effect.is_conditional():
                test = "imply", self._condition(effect.condition), test
            yield ("forall", self._typed(effect.forall), test) if effect.is_forall() else test

    def _condition(self, node: FNode) -> Form:
        match node.node_type.name:
            case "FLUENT_EXP":
                return self._term(node)
            case "BOOL_CONSTANT":
                return ("and",) if node.is_true() else ("or",)
            case "IFF":
                one, other = map(self._condition, node.args)
                return "and", ("imply", one, other), ("imply", other, one)
            case "EXISTS" | "FORALL" as quantifier:
                return quantifier.lower(), self._typed(node.variables()), self._condition(node.arg(0))
            case "EQUALS" | "LT" | "LE" as comparison:
                scale = self._scales.common(node.args)
                return _SIGNS[comparison], *(self._scaled(side, scale) for side in node.args)
            case connective if connective in _CONNECTIVES:
                return _CONNECTIVES[connective], *map(self._condition, node.args)
        raise Unsupported(f"the condition {node} is not supported")

    def _term(self, node: FNode) -> Form:
        """A number is in its own scale."""
        scale = self._scales.of(node)
        self.is_exact &= scale is not None
        if node.is_object_exp():
            return self._name("object", node.object())
        if node.is_parameter_exp() or node.is_variable_exp():
            return self._variable(node.parameter() if node.is_parameter_exp() else node.variable())
        if node.is_constant():
            return self._scaled(node, scale)
        if node.is_fluent_exp():
            return self._name("fluent", node.fluent()), *map(self._term, node.args)
        if node.node_type.name not in _SIGNS:
            raise Unsupported(f"the expression {node} is not supported")
        if scale and node.is_div():  # the scale has taken the divisor's numerator
            divisor = node.arg(1).constant_value()
            return "*", self._term(node.arg(0)), numeral(divisor.denominator * (1 if divisor > 0 else -1))
        terms = (self._term(each) if scale and node.is_times() else self._scaled(each, scale) for each in node.args)
        return reduce(lambda left, right: (_SIGNS[node.node_type.name], left, right), terms)

    def _scaled(self, node: FNode, scale: Fraction | int | None) -> Form:
        if node.is_int_constant() or node.is_real_constant():
            return self._constant(node.constant_value() * (scale or 1))
        factor, term = Fraction(scale or 1) / (self._scales.of(node) or 1), self._term(node)
        term = term if factor.numerator == 1 else ("*", numeral(factor.numerator), term)
        return term if factor.denominator == 1 else ("/", term, numeral(factor.denominator))

    def _constant(self, number: Fraction | int) -> Form:
        self.is_exact &= Fraction(repr(float(number))) == number
        return numeral(float(number))


def _effects_of(action: Action) -> dict[str, list[Effect]]:
    """By their time, which an instantaneous action lacks."""
    if isinstance(action, DurativeAction):
        return {_time_of(timing): effects for timing, effects in action.effects.items()}
    return {"": action.effects}


def _time_of(timing: Timing) -> str:
    if timing.delay or timing.is_global():
        raise Unsupported(f"an action's conditions and effects are at its start and its end, not at {timing}")
    return _START if timing.is_from_start() else _END


def _at(time: str, form: Form) -> Form:
    return (time, form) if time else form
