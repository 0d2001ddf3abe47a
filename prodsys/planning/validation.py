"""Replays a plan against the program as it is written."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prodsys.errors import Position, RunError, counted, suggest
from prodsys.language import nodes
from prodsys.language.printing import Printer
from prodsys.language.program import Operator, Program
from prodsys.language.values import Row
from prodsys.limits import Budget
from prodsys.matching.blame import Bindings, Failure, first_failure
from prodsys.matching.queries import Origin
from prodsys.matching.runtime import total
from prodsys.planning.start import Functions, Start, start_of
from prodsys.planning.steps import Step
from prodsys.planning.world import Outcome, World


class Validation(NamedTuple):
    """`step` counts from 1, and is None where only the goal fails. `position` is that of the failing condition."""

    status: str  # "valid" or "invalid"
    cost: float | None = None
    step: int | None = None
    reason: str = ""
    position: Position | None = None


def validate(
    program: Program, steps: Iterable[Step], *, functions: Functions | None = None, budget: Budget | None = None
) -> Validation:
    """Whether the steps apply one after another and reach the goal; if not, which condition fails."""
    return replay(start_of(program, functions, budget or Budget()), steps)


def replay(start: Start, steps: Iterable[Step]) -> Validation:
    start.budget.activity = lambda: "checking the plan"
    world = World(start)
    costs = []
    for number, (name, arguments) in enumerate(steps, 1):
        start.budget.check()
        step = Step(name, tuple(arguments))
        operator = world.operators.get(name)
        fits = operator and len(operator.parameters) == len(step.arguments)
        outcomes = _outcomes(world, operator, step.arguments) if operator and fits else {}
        if not outcomes:
            why, position = _why_inapplicable(world, step)
            text = Printer(world.program).fact(*step)
            return Validation("invalid", None, number, f"step {number}, {text}, does not apply: {why}", position)
        ((gone, added, cost),) = outcomes.values()
        world.change(gone, added)
        costs.append(cost)
    if world.goal_holds():
        return Validation("valid", total(costs))
    failures = (_failure(world, Origin("the goal", g.position), g.conditions, {}) for g in world.program.goals)
    why, position = _described(world, next(filter(None, failures)))
    return Validation(
        "invalid", None, None, f"after {counted(len(costs), 'step')}, the goal is not reached: {why}", position
    )


def _outcomes(world: World, operator: Operator, arguments: Row) -> dict[Row, Outcome]:
    """An argument that the operator could never get makes the plan invalid, not the program wrong."""
    try:
        return world.outcomes(operator, arguments)
    except RunError:
        given = dict(zip(operator.parameters, arguments, strict=True))
        if first_failure(
            world.matcher, Origin(operator.name, operator.position), _look_ups(operator.conditions), given
        ):
            return {}
        raise


def _why_inapplicable(world: World, step: Step) -> tuple[str, Position | None]:
    operator = world.operators.get(step.name)
    if operator is None:
        return f"there is no operator {step.name}; {suggest(step.name, world.operators)}".rstrip("; "), None
    if len(operator.parameters) != len(step.arguments):
        return f"{step.name} takes {counted(len(operator.parameters), 'argument')}", operator.position
    given = dict(zip(operator.parameters, step.arguments, strict=True))
    failure = _failure(world, Origin(f"operator {step.name}", operator.position), operator.conditions, given)
    assert failure
    return _described(world, failure)


def _failure(world: World, origin: Origin, conditions: nodes.Conditions, given: Bindings) -> Failure | None:
    try:
        return first_failure(world.matcher, origin, conditions, given)
    except RunError:  # a search would never have tried these values if a plain look-up rules them out
        if failure := first_failure(world.matcher, origin, _look_ups(conditions), given):
            return failure
        raise


def _look_ups(conditions: nodes.Conditions) -> nodes.Conditions:
    """The conditions that compute nothing, and so cannot raise."""
    plain = (nodes.Variable, nodes.Literal, nodes.Constant, type(None))
    return tuple(
        c
        for c in conditions
        if (isinstance(c, nodes.Pattern) and all(isinstance(term, plain) for term in c.arguments))
        or (isinstance(c, nodes.Member) and isinstance(c.element, plain) and isinstance(c.collection, nodes.TypeSet))
    )


def _described(world: World, failure: Failure) -> tuple[str, Position]:
    text = Printer(world.program, failure.bindings).condition(failure.condition)
    return f"`{text}` does not hold", failure.condition.position
