"""A pddl-lite program with durations as one without: the steps of any schedule can be taken one after another."""

from __future__ import annotations

import re
from collections.abc import Mapping

from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import reads, variables
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.nodes import Conditions, Expression, Literal, Variable
from prodsys.language.program import Compiled, Field, FrozenDict, Operator, Relation
from prodsys.language.values import Value, is_amount
from prodsys.planning.results import PlanResult

_SPARE = "spare units"  # of a resource, beyond one; no name in a program has a space
_NAMING = "no units"  # an empty relation, which keeps a resource's name in a test that is otherwise all numbers


def capacities_of(instance: Instance) -> Mapping[Value, int]:
    if not instance.program.capacities:
        return {}
    from prodsys.matching.capacities import capacities
    from prodsys.simulator import Simulator

    return capacities(Simulator(instance).matcher)


def within_capacities(instance: Instance, capacities: Mapping[Value, int]) -> Instance:
    """A step that lists more units of a resource than there are does not apply."""
    program, has_none = instance.program, 0 in capacities.values()
    if not any(len(each.uses) > 1 - has_none for each in program.operators):
        return instance
    operators = [
        each.replace(conditions=(*each.conditions, *_has_units(each))) if len(each.uses) > 1 - has_none else each
        for each in program.operators
    ]
    relation = Relation(_SPARE, (Field(""), Field("")), False, operators[0].position)
    relations = FrozenDict({**program.relations, _SPARE: relation, _NAMING: relation.replace(name=_NAMING)})
    return instance._replace(
        program=program.replace(operators=tuple(operators), relations=relations, compiled=Compiled()),
        facts=[*instance.facts, *((_SPARE, (resource, units - 1)) for resource, units in capacities.items())],
    )


def _has_units(operator: Operator) -> Conditions:
    """The numbers are in variables, so that an explanation has their values."""
    at, spare, found = operator.position, Variable("spare"), list[nodes.Condition]()
    for place, resource in enumerate(operator.uses):
        others = operator.uses[:place] + operator.uses[place + 1 :]
        pattern = nodes.Pattern(_SPARE, (resource, spare), at)
        counted: tuple[list[Expression], ...] = (
            [nodes.OperatorChain(("==",), (resource, other)) for other in others],
            [nodes.Aggregate("sum", spare, (pattern,), tuple(variables(resource)))],
        )
        amounts = Variable(f"wanted {place}"), Variable(f"units {place}")
        for amount, terms in zip(amounts, counted, strict=True):
            total = nodes.OperatorChain(("+",) * len(terms), (Literal(1), *terms)) if terms else Literal(1)
            found.append(nodes.Bind(amount, total, at))
        zero = nodes.Aggregate("sum", spare, (pattern.replace(relation=_NAMING),), tuple(variables(resource)))
        limit = nodes.OperatorChain(("+",), (amounts[1], zero))
        found.append(nodes.Test(nodes.OperatorChain(("<=",), (amounts[0], limit)), at))
    return tuple(found)


def in_plain_words(text: str) -> str:
    """An explanation, without the conditions that `within_capacities` has added."""
    if _NAMING not in text:
        return text
    test = rf"(?P<wanted>\d+) <= \((?P<units>\d+) \+ sum\(spare for {_NAMING}\((?P<resource>.+?), spare\)\)\)"
    shortage = r"\g<wanted> of \g<resource>, whose capacity is \g<units>"
    for pattern, words in (
        (rf"come from (.*), but that needs `{test}`(\n  `.*{_NAMING}.*)?", rf"come from \1, but \1 uses {shortage}"),
        (rf"`{test}` does not hold", f"it uses {shortage}"),
        (test, shortage),
    ):
        text = re.sub(pattern, words, text)
    return text


def reworded(result: PlanResult) -> PlanResult:
    blockers = tuple(each._replace(condition=in_plain_words(each.condition)) for each in result.blockers)
    return result._replace(reason=in_plain_words(result.reason), blockers=blockers)


def ready_to_ground(instance: Instance) -> Instance:
    """A step costs its duration, and a comparison makes the numbers that this reads matter to the grounder."""

    def changed(operator: Operator) -> Operator:
        duration = operator.duration or Literal(0)
        test = nodes.Test(nodes.OperatorChain((">",), (duration, Literal(-1e300))), operator.position)
        is_plain = isinstance(duration, Literal | nodes.Constant)
        return operator.replace(cost=duration, conditions=operator.conditions + (() if is_plain else (test,)))

    return _with_operators(instance, list(map(changed, instance.program.operators)))


def without_times(instance: Instance) -> Instance:
    """Unless there is an objective, a step costs its duration. A wrong one is for the plan's replay to report."""

    program = instance.program
    fluents = basic_fluents(program).union(*(stratum.relations for stratum in fluent_strata(program)))

    def cost(operator: Operator) -> Expression:
        if instance.program.objective:
            return operator.cost
        duration = operator.duration or Literal(0)
        if isinstance(duration, Literal) and is_amount(duration.value):
            return duration
        fixed = tuple(c for c in operator.conditions if isinstance(c, nodes.Pattern) and c.relation not in fluents)
        is_fixed = variables(duration).keys() <= {*variables(fixed), *operator.parameters}
        if not (is_fixed and fluents.isdisjoint(reads(duration, program.functions))):
            return nodes.Call("max", (duration, Literal(0)), True)  # which a numeric state variable can be in
        at = operator.position
        is_time = nodes.Member(duration, nodes.Range(Literal(0), Literal(10**18)), at, dense=True)
        return nodes.Conditional(nodes.Exists((is_time,), tuple(variables(duration)), at), duration, Literal(0))

    operators = [each.replace(cost=cost(each), duration=None, uses=()) for each in instance.program.operators]
    return _with_operators(instance, operators)


def _with_operators(instance: Instance, operators: list[Operator]) -> Instance:
    program = instance.program.replace(operators=tuple(operators), capacities=(), compiled=Compiled())
    return instance._replace(program=program)
