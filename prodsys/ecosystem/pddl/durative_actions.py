"""Writes operators that have durations and resources as PDDL 2.1's durative actions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from prodsys.ecosystem.pddl import sexpr
from prodsys.ecosystem.pddl.locks import Access, Locks, effect_parts, for_all, quantified
from prodsys.ecosystem.pddl.sexpr import Form, all_of, for_tolerant_readers, numeral, without_empty
from prodsys.ecosystem.pddl.statements import Action, Statements
from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.program import Operator, Program
from prodsys.language.values import Value
from prodsys.matching.capacities import capacities
from prodsys.matching.queries import Matcher

INVARIANTS = "the constraints"  # the name of an operator that has them as its conditions, and is not written
RESOURCE = "?resource "  # begins the name of a parameter that stands for one
_START, _OVER_ALL, _END = "at start", "over all", "at end"
_ZERO = nodes.Literal(0)


def with_durations_as_costs(program: Program, guards: nodes.Conditions) -> tuple[Operator, ...]:
    """Each resource becomes a literal or a parameter. The rewritings of a program keep those, and its costs."""
    operators = list(map(_plainer, program.operators))
    if guards:
        holds = nodes.Exists(guards, (), guards[0].position)
        operators.append(Operator(INVARIANTS, (), (holds,), (), _ZERO, _ZERO, holds.position))
    return tuple(operators)


def _plainer(operator: Operator) -> Operator:
    parameters, conditions, uses = operator.parameters, operator.conditions, []
    for resource in operator.uses:
        is_parameter = isinstance(resource, nodes.Variable) and resource.name in parameters
        if not (is_parameter or isinstance(resource, nodes.Literal)):
            variable = nodes.Variable(f"{RESOURCE}{len(parameters)}")
            parameters += (variable.name,)
            conditions += (nodes.Bind(variable, resource, operator.position),)
            resource = variable
        uses.append(resource)
    cost = operator.duration or _ZERO
    return operator.replace(parameters=parameters, conditions=conditions, cost=cost, duration=_ZERO, uses=tuple(uses))


class DurativeActions:
    """The statements must be filled. This adds what it needs to their vocabulary and their amounts."""

    def __init__(self, instance: Instance, statements: Statements, keys: Mapping[str, tuple[int, ...]]) -> None:
        self._statements, self._vocabulary = statements, statements.vocabulary
        self._locks = Locks(instance, statements, keys)
        self.requirements = {":durative-actions"}
        unwritten = self._vocabulary.actions.get(INVARIANTS)
        self._invariants = [
            quantified("exists", [each.parameters] if each.parameters else [], each.precondition)
            for each in statements.actions
            if each.name == unwritten
        ]
        self._capacities = capacities(Matcher(instance.program, statements.database))
        self._counted = self._counted_resources()
        self.forms = [self._action(each) for each in statements.actions if each.name != unwritten]

    def _counted_resources(self) -> set[Value]:
        """A term is counted if it may be a resource without a capacity of 1; then so is all else that it may be."""
        choices = [values for uses in self._statements.resources.values() for _, values in uses]
        counted = {resource for resource, units in self._capacities.items() if units != 1}
        while more := [v for each in choices if not counted.isdisjoint(each) for v in each if v not in counted]:
            counted.update(more)
        return counted

    def _action(self, action: Action) -> Form:
        conditions = [(_START, each) for each in action.precondition[1:]]
        effects = [_timed(_END, part) for each in action.effects for part in effect_parts(each)]
        for change in self._locks.changes(action):
            conditions.append((_START, for_all(change, ("not", change.lock))))
            effects += _timed(_START, change), _timed(_END, change._replace(lock=("not", change.lock)))
            if change.variables or change.when:
                self.requirements.add(":conditional-effects")
        conditions += ((_OVER_ALL, each) for each in self._locks.undisturbed(action))
        for needs, taken, given_back in self._holdings(self._statements.resources.get(action.name, [])):
            conditions += needs
            effects += (_START, taken), (_END, given_back)
        conditions += ((_END, part) for each in self._invariants for part in all_of([each], bare=False)[1:])
        truth = self._vocabulary.truth
        conditions = [(time, for_tolerant_readers(without_empty(each, truth))) for time, each in conditions]
        self.requirements.update(name for _, each in conditions for name in sexpr.condition_requirements(each))
        duration = action.cost if isinstance(action.cost, tuple | str) else numeral(action.cost)
        parts = ":condition", all_of(conditions, bare=False), ":effect", all_of(effects, bare=False)
        heading = ":durative-action", action.name, ":parameters", action.parameters
        return *heading, ":duration", ("=", "?duration", duration), *parts

    def _holdings(self, uses: Sequence[tuple[str, list[Value]]]) -> Iterator[tuple[list[tuple[str, Form]], Form, Form]]:
        """For each term: the conditions, and the effects at the start and at the end."""
        vocabulary, values = self._vocabulary, dict(uses)
        pairs = [(a, b) for a, b in combinations(values, 2) if not set(values[a]).isdisjoint(values[b])]
        for term, units in Counter(term for term, _ in uses).items():
            twins = [other for one, other in pairs if one == term]
            if self._counted.isdisjoint(values[term]):
                busy = vocabulary.names.of("busy", "busy"), term
                vocabulary.predicates[busy[0]] = 1
                tests: list[Form] = [("not", busy), *(("not", ("=", term, other)) for other in twins)]
                yield [(_START, each) for each in tests + [("or",)] * (units > 1)], busy, ("not", busy)
                continue
            name = vocabulary.names.of("units", "units free")
            vocabulary.functions[name] = 1
            for resource in values[term]:
                self._statements.amounts[vocabulary.atom(name, (resource,))] = self._capacities.get(resource, 1)
            free, amount = (name, term), numeral(units)
            needs: list[tuple[str, Form]] = [(_START, (">=", free, amount))]
            needs += [(_OVER_ALL, (">=", free, numeral(0)))] if twins else []
            yield needs, ("decrease", free, amount), ("increase", free, amount)


def _timed(time: str, part: Access) -> Form:
    effect: Form = time, part.lock
    return quantified("forall", part.variables, ("when", (time, all_of(part.when)), effect) if part.when else effect)
