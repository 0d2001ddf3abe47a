"""Replays a plan against the program as it is written."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prodsys.errors import Position, counted, suggest
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.limits import Budget
from prodsys.matching.blame import Failure, first_failure
from prodsys.matching.queries import Origin
from prodsys.matching.runtime import total
from prodsys.planning.start import Functions, Start, start_of
from prodsys.planning.steps import Step
from prodsys.planning.world import World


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
        outcomes = world.outcomes(operator, step.arguments) if operator and fits else {}
        if not outcomes:
            why, position = _why_inapplicable(world, step)
            text = Printer(world.program).fact(*step)
            return Validation("invalid", None, number, f"step {number}, {text}, does not apply: {why}", position)
        ((gone, added, cost),) = outcomes.values()
        world.change(gone, added)
        costs.append(cost)
    if world.goal_holds():
        return Validation("valid", total(costs))
    failures = (
        first_failure(world.matcher, Origin("the goal", g.position), g.conditions, {}) for g in world.program.goals
    )
    why, position = _described(world, next(filter(None, failures)))
    return Validation(
        "invalid", None, None, f"after {counted(len(costs), 'step')}, the goal is not reached: {why}", position
    )


def _why_inapplicable(world: World, step: Step) -> tuple[str, Position | None]:
    operator = world.operators.get(step.name)
    if operator is None:
        return f"there is no operator {step.name}; {suggest(step.name, world.operators)}".rstrip("; "), None
    if len(operator.parameters) != len(step.arguments):
        return f"{step.name} takes {counted(len(operator.parameters), 'argument')}", operator.position
    given = dict(zip(operator.parameters, step.arguments, strict=True))
    failure = first_failure(
        world.matcher, Origin(f"operator {step.name}", operator.position), operator.conditions, given
    )
    if failure is None:
        return "a parameter that is listed twice has two values", operator.position
    return _described(world, failure)


def _described(world: World, failure: Failure) -> tuple[str, Position]:
    text = Printer(world.program, failure.bindings).condition(failure.condition)
    return f"`{text}` does not hold", failure.condition.position
