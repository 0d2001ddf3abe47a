"""Facts that a plan will probably pass through: those of a relaxed plan for the tasks and the goal.

The hierarchy becomes a classical problem, in which a method is an operator that asserts its task once its compound
subtasks are asserted and its steps' needs hold. That follows Höller and others' relaxed composition (2018).
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from prodsys.containers import BatchedMeter
from prodsys.instance import Instance
from prodsys.language.nodes import Assert, Expression, Literal, Pattern
from prodsys.language.program import ConditionStatement, Field, Operator, Program, Relation, Subtask
from prodsys.language.values import Fact
from prodsys.planning.hierarchical.reach import Reach
from prodsys.planning.lifted.relaxed_plan import RelaxedPlanner
from prodsys.planning.lifted.relaxed_rules import projections_of
from prodsys.planning.lifted.space import LiftedSpace

_ROW_WORK, _MOST_ROWS = 15, 20_000_000


def waypoints(instance: Instance, reach: Reach, meter: BatchedMeter) -> Iterator[Fact | None]:
    """With None after each piece of work. There are none where the relaxation is too large."""
    program = _composed(instance.program, reach)
    space = LiftedSpace(instance._replace(program=program), meter)
    planner, spent = RelaxedPlanner(space, projections_of(program)["whole"]), 0
    for pieces in (planner.prepare(), planner.solve(0)):
        for _ in pieces:
            meter.spend(_ROW_WORK * (space.database.work - spent))
            if (spent := space.database.work) > _MOST_ROWS:
                return
            yield None
    for step in planner.plan(True):
        if step.fact and step.fact[0] in instance.program.relations:
            yield step.fact


def _composed(program: Program, reach: Reach) -> Program:
    assert program.tasks
    relations, position = dict(program.relations), program.tasks.position

    def done(task: str, terms: Sequence[Expression]) -> tuple[str, tuple[Expression, ...]]:
        name = f"done {task} {len(terms)}"
        relations[name] = Relation(name, (Field(""),) * len(terms), False, position)
        return name, tuple(terms)

    operators = list(program.operators)
    for method in (*program.methods, program.tasks):
        conditions = list(method.conditions)
        for place, each in enumerate(method.subtasks):
            if isinstance(each, Subtask) and each.name in reach.numbers:
                conditions += [need.pattern(program, position) for need in reach.own_needs(method, place) if need.holds]
            elif isinstance(each, Subtask):
                conditions.append(Pattern(*done(each.name, each.arguments), position))
        effects = (Assert(*done(method.task, method.arguments), position),)
        operators.append(Operator(method.name, (), tuple(conditions), effects, Literal(1), Literal(1), method.position))
    goal = ConditionStatement((Pattern(*done("", ()), position),), position)
    return program.replace(relations=relations, operators=tuple(operators), goals=(*program.goals, goal))
