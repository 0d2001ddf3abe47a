"""The searched program: one without invariants or an objective, that has the same plans."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from prodsys.instance import Instance
from prodsys.language import nodes
from prodsys.language.program import Compiled, ConditionStatement, ValueStatement
from prodsys.planning.objectives.checks import InvariantChecker
from prodsys.planning.objectives.invariants import guarded, regressed
from prodsys.planning.objectives.statements import invariants_of, objective_of, parts_of
from prodsys.planning.objectives.step_costs import with_step_costs
from prodsys.simulator import Simulator


class Searched(NamedTuple):
    """`objective` is what is left to optimise, as it could not become the operators' costs."""

    instance: Instance
    objective: ValueStatement | None


def searched(instance: Instance) -> Searched:
    instance = keeping(instance, invariants_of(instance.program))
    objective = objective_of(instance.program)
    if objective and (program := with_step_costs(instance, objective)):
        return Searched(instance._replace(program=program), None)
    return Searched(without_objective(instance), objective)


def keeping(instance: Instance, invariants: Sequence[ConditionStatement]) -> Instance:
    """With these invariants compiled away, and the other constraints left out."""
    program = instance.program.replace(constraints=tuple(invariants))
    if not invariants:
        return instance._replace(program=program)
    instance = instance._replace(program=program)
    if InvariantChecker(Simulator(instance)).violation():
        parts = tuple(part for each in invariants for part in parts_of(each))
        return instance._replace(program=guarded(program.replace(constraints=()), parts))
    return instance._replace(program=guarded(*regressed(instance, invariants)))


def without_objective(instance: Instance) -> Instance:
    return instance._replace(program=instance.program.replace(objective=None))


def better_than(instance: Instance, objective: ValueStatement, bound: float | None, or_equal: bool = False) -> Instance:
    """With the further goal that the objective beats the bound, or with none, that it has a value."""
    at = objective.position

    def test(sign: str, value: float) -> nodes.Test:
        return nodes.Test(nodes.OperatorChain((sign,), (objective.value, nodes.Literal(value))), at)

    condition: nodes.Condition = nodes.Or(((test("<", 0),), (test(">=", 0),)), (), at)
    if bound is not None:
        condition = test(("<" if objective.keyword == "minimize" else ">") + ("=" if or_equal else ""), bound)
    goals = (*instance.program.goals, ConditionStatement((condition,), at))
    return instance._replace(program=instance.program.replace(goals=goals, compiled=Compiled()))
