"""The entry to flattening: builds the model of a program's constraints over its database."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import product

from prodsys.constraints.flatten.conditions import Bindings, known_of
from prodsys.constraints.flatten.estimates import Estimate
from prodsys.constraints.flatten.reification import Truth
from prodsys.constraints.flatten.terms import Linear, Symbolic, Term, TooLarge, identity, is_number, linear, weighted
from prodsys.constraints.flatten.translation import Case, Translator
from prodsys.constraints.model import (
    ConstraintOrigin,
    CostEstimate,
    CostUnits,
    Model,
    Relation,
    TableConstraint,
    Values,
)
from prodsys.constraints.rounding import Rounded, exact
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.program import ValueStatement
from prodsys.language.times import DateTime
from prodsys.language.values import Date, Value, written
from prodsys.matching.queries import Matcher
from prodsys.matching.runtime import NoValue

_MAX_VALUES_OF_A_KEY = 100_000


def model_of(matcher: Matcher, with_objective: bool, narrowed: Sequence[range] = ()) -> Model:
    """`narrowed` has, for each decision variable, a range that holds all its solutions."""
    program, builder = matcher.program, _Builder(matcher)
    domains = builder.model.domains
    for variable, span in enumerate(narrowed):
        if isinstance(domains[variable], range):
            domains[variable] = span
    for name, decisions in builder.translator.decisions.items():
        if decisions.is_empty:
            declaration = program.decisions[name]
            builder.require([False], nodes.Member(nodes.Literal(name), declaration.domain, declaration.position), {})
            builder.model.objective, builder.model.objective_inputs = 0, (0,)  # any will do: there is no solution
            return builder.model
    for statement in program.constraints:
        builder.translator.locate(statement.position, {})
        builder.post_all(statement.conditions, {})
    if with_objective and program.objective:
        builder.objective(program.objective)
    return builder.model


class _Builder:
    """What must simply hold is required as it is, case by case; only what lies under `or` or `not` is reified."""

    def __init__(self, matcher: Matcher) -> None:
        self.model = Model()
        self.translator = Translator(matcher, self.model)
        self._algebra = self.translator.algebra
        self._functions = matcher.program.functions
        self._guarded: dict[int, tuple[Conditions, Conditions]] = {}
        self._independent: dict[int, list[Conditions]] = {}

    def require(self, relations: Sequence[Relation | bool], condition: Condition, bindings: Bindings) -> None:
        if any(relation is not True for relation in relations):
            for relation in relations:
                self._algebra.require(relation, len(self.model.sources))
            self.model.sources.append(ConstraintOrigin(condition, known_of(bindings)))

    def post_all(self, conditions: Conditions, bindings: Bindings) -> None:
        if id(conditions) not in self._independent:
            self._independent[id(conditions)] = _independent_parts(conditions, bindings)
        for part in self._independent[id(conditions)]:
            cases = self.translator.cases(part, bindings)
            whole = part[0] if len(part) == 1 else nodes.Exists(part, tuple(bindings), part[0].position)
            self.translator.locate(whole.position, bindings)
            if len(cases) == 1 and not cases[0].keys:
                self.require([self._algebra.holds(each) for each in cases[0].defined], whole, bindings)
                for guard in cases[0].split.guards:
                    self._post(guard, cases[0].bindings)
            else:
                relation = self._table(cases) or self._algebra.at_least(1, map(self.translator.counts, cases))
                self.require([relation], whole, bindings)

    def objective(self, measure: ValueStatement) -> None:
        translator, algebra = self.translator, self._algebra
        translator.owner = "the objective"
        translator.locate(measure.position, {})
        with translator.partiality() as defined:
            term = algebra.needed(translator.term(measure.value, {}))
        sign = 1 if measure.keyword == "minimize" else -1
        try:
            if not is_number(term):
                raise TooLarge
            cost = weighted([(sign, linear(term))])
            self.model.objective = algebra.variable(cost, cost.scale)
            self.model.objective_inputs = (self.model.objective,)
            self.model.cost_units = CostUnits(1 if cost.is_whole else Fraction(1, cost.scale))
        except TooLarge:
            self._objective_in_python(term, sign, measure)
        has_value = nodes.Test(nodes.OperatorChain(("==",), (measure.value, measure.value)), measure.position)
        self.require([algebra.holds(each) for each in defined], has_value, {})

    def _objective_in_python(self, term: Term, sign: int, measure: ValueStatement) -> None:
        algebra, model = self._algebra, self.model
        model.objective = _in_python(term, sign, measure)
        model.objective_inputs = tuple(algebra.symbolic(term).inputs)
        for near, error in algebra.estimates([term]) or ():
            (whole,), unit, error = algebra.in_units([Estimate(weighted([(sign, Linear(near.weights))]), error)])
            variable = algebra.variable(whole)
            model.cost_units = CostUnits(unit, sign * near.constant, error)
            if error:
                model.estimate = CostEstimate(variable, 2 * error // unit, measure.position)
            else:
                model.objective, model.objective_inputs = variable, (variable,)

    def _post(self, condition: Condition, bindings: Bindings) -> None:
        translator, algebra = self.translator, self._algebra
        translator.locate(condition.position, bindings)
        relations: list[Relation | bool]
        match condition:
            case nodes.Forall(left, right, outer):
                for case in translator.cases(left, {name: bindings[name] for name in outer}):
                    counts = translator.counts(case)
                    if counts is True:
                        self.post_all(right, case.bindings)
                    elif counts is not False:
                        self._post_guarded(condition, case.bindings, counts)
                return
            case nodes.Exists(inner, outer):
                self.post_all(inner, {name: bindings[name] for name in outer})
                return
            case nodes.Or():
                relations = [algebra.at_least(1, translator.alternatives(condition, bindings))]
            case nodes.Not(inner, outer):
                cases = translator.cases(inner, {name: bindings[name] for name in outer})
                relations = [algebra.holds(algebra.negation(translator.counts(case))) for case in cases]
            case nodes.Test() if self._is_global(condition):
                relations = self._global(condition, bindings, True)
            case _:
                with translator.partiality() as defined:
                    relations = self._all_different(condition, bindings) or translator.relations(condition, bindings)
                relations += map(algebra.holds, defined)
        self.require(relations, condition, bindings)

    def _post_guarded(self, forall: nodes.Forall, bindings: Bindings, guard: Truth) -> None:
        """A case that counts only if decisions say so. Global constraints stand apart, so as not to be decomposed."""
        algebra, outer = self._algebra, tuple(bindings)
        if id(forall) not in self._guarded:
            known = [each for each in forall.consequences if variables(each).keys() <= bindings.keys()]
            apart = tuple(filter(self._is_global, known))
            self._guarded[id(forall)] = apart, tuple([each for each in forall.consequences if each not in apart])
        apart, others = self._guarded[id(forall)]
        if others:
            algebra.context.append(guard)
            holds = self.translator.exists(others, bindings, outer)
            algebra.context.pop()
            implied = forall.replace(outer=outer, consequences=others)
            self.require([algebra.at_least(1, [algebra.negation(guard), holds])], implied, bindings)
        for each in apart:
            self.require(
                self._global(each, bindings, guard), forall.replace(outer=outer, consequences=(each,)), bindings
            )

    def _is_global(self, condition: Condition) -> bool:
        """Whether it is `circuit` or its kin, or a call of a function that is."""
        node = condition.expression if isinstance(condition, nodes.Test) else None
        while isinstance(node, nodes.Call) and not node.builtin:
            node = self._functions[node.function].body
        return isinstance(node, nodes.Aggregate) and node.function in nodes.GLOBAL_CONSTRAINTS

    def _global(self, condition: Condition, bindings: Bindings, guard: Truth) -> list[Relation | bool]:
        """A guard only makes its members optional."""
        assert isinstance(condition, nodes.Test)
        translator, algebra = self.translator, self._algebra
        translator.locate(condition.position, bindings)
        node, inner = condition.expression, bindings
        algebra.context.append(guard)
        with translator.partiality() as defined:
            while isinstance(node, nodes.Call):
                node, inner = translator.entered(node, inner)
            assert isinstance(node, nodes.Aggregate)
            relations = translator.global_constraint(node, inner).relations(guard)
        algebra.context.pop()
        return relations + [algebra.at_least(1, [algebra.negation(guard), each]) for each in defined]

    def _all_different(self, condition: Condition, bindings: Bindings) -> list[Relation | bool] | None:
        translator = self.translator
        match condition:
            case nodes.Test(nodes.Call("all_different", arguments, True)):
                terms = translator.compared(translator.needed(arguments, bindings), arguments, bindings)
                elements = [(True, term) for term in terms]
            case nodes.Test(nodes.Aggregate("all_different") as node):
                elements = translator.elements(
                    node, translator.cases(node.conditions, {n: bindings[n] for n in node.outer})
                )
            case _:
                return None
        is_plain = all(counts is True for counts, _ in elements)
        relation = self._algebra.all_different([term for _, term in elements]) if is_plain else None
        return [relation or self._algebra.holds(translator.distinct(elements))]

    def _table(self, cases: Sequence[Case]) -> TableConstraint | None:
        """A relation that is applied to decision variables, each argument a function of one of them."""
        if not cases or not cases[0].keys or cases[0].split.guards or any(case.defined for case in cases):
            return None
        keys = cases[0].keys
        if any(list(map(identity, case.keys)) != list(map(identity, keys)) for case in cases):
            return None
        inputs, preimages = [], []
        for key in keys:
            if not isinstance(key, Symbolic) or len(own := tuple(key.inputs)) != 1:
                return None
            if len(domain := self.model.domains[own[0]]) > _MAX_VALUES_OF_A_KEY:
                return None
            inputs.append(own[0])
            preimages.append(_preimages(key, own[0], domain))
        if any(type(value) is Rounded for row in (*preimages, *(case.values for case in cases)) for value in row):
            return None
        options = ([each.get(value, ()) for each, value in zip(preimages, case.values, strict=True)] for case in cases)
        return TableConstraint(tuple(inputs), {row: 1 for columns in options for row in product(*columns)})


def _preimages(key: Symbolic, variable: int, domain: Sequence[int]) -> dict[object, list[int]]:
    found: dict[object, list[int]] = {}
    for number in domain:
        try:
            found.setdefault(key.value({variable: number}), []).append(number)
        except NoValue:
            continue
    return found


def _independent_parts(conditions: Conditions, bindings: Bindings) -> list[Conditions]:
    """Conditions that share a variable of their own stay together; each other one is a constraint by itself."""
    linked = tuple(condition for condition in conditions if not variables(condition).keys() <= bindings.keys())
    alone: list[Conditions] = [
        (condition,) for condition in conditions if variables(condition).keys() <= bindings.keys()
    ]
    return [*alone, linked] if linked else alone


def _in_python(term: Term, sign: int, measure: ValueStatement) -> Callable[[Values], Value]:
    def cost(values: Values) -> Value:
        value = exact(term.value(values) if isinstance(term, Symbolic) else term)
        if not is_number(value) and type(value) is not Rounded:
            hint = "subtract a fixed time from it, such as the start" if type(value) in (Date, DateTime) else ""
            raise RunError(f"the objective is {written(value)}, not a number", measure.position, hint)
        return value if sign > 0 else -value

    return cost
