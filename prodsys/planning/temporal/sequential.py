"""A pddl-lite program with durations as one without: the steps of any schedule can be taken one after another."""

from __future__ import annotations

from collections.abc import Mapping

from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Conditions, Expression, Literal, Variable
from prodsys.language.program import Compiled, Field, FrozenDict, Operator, Relation
from prodsys.language.values import Value

_SPARE = "spare units"  # of a resource, beyond one; no name in a program has a space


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
    relations = FrozenDict({**program.relations, _SPARE: relation})
    return instance._replace(
        program=program.replace(operators=tuple(operators), relations=relations, compiled=Compiled()),
        facts=[*instance.facts, *((_SPARE, (resource, units - 1)) for resource, units in capacities.items())],
    )


def _has_units(operator: Operator) -> Conditions:
    at, spare, found = operator.position, Variable("spare"), []
    for place, resource in enumerate(operator.uses):
        again = [nodes.OperatorChain(("==",), (resource, other)) for other in operator.uses[:place]]
        pattern = nodes.Pattern(_SPARE, (resource, spare), at)
        units = nodes.Aggregate("sum", spare, (pattern,), tuple(variables(resource)))
        left = nodes.OperatorChain(("-",) * len(again), (units, *again)) if again else units
        found.append(nodes.Test(nodes.OperatorChain((">=",), (left, Literal(0))), at))
    return tuple(found)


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

    def cost(operator: Operator) -> Expression:
        if instance.program.objective:
            return operator.cost
        duration = operator.duration or Literal(0)
        return duration if isinstance(duration, Literal) else nodes.Call("max", (duration, Literal(0)), True)

    operators = [each.replace(cost=cost(each), duration=None, uses=()) for each in instance.program.operators]
    return _with_operators(instance, operators)


def _with_operators(instance: Instance, operators: list[Operator]) -> Instance:
    program = instance.program.replace(operators=tuple(operators), capacities=(), compiled=Compiled())
    return instance._replace(program=program)
