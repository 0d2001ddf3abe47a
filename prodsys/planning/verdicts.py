"""The verdict on a plan, and the last part of reaching one: the goal and the objective."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

from prodsys import display
from prodsys.errors import Position
from prodsys.language.printing import Printer
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Failure, plain_failure_first
from prodsys.matching.runtime import total
from prodsys.simulator import Simulator
from prodsys.text import counted


class Validation(NamedTuple):
    """`step` counts from 1; it is 0 where the initial state breaks an invariant, and None where only the end fails.

    `position` is that of the failing condition, constraint or objective.
    """

    status: Literal["valid", "invalid"]
    cost: float | None = None
    step: int | None = None
    reason: str = ""
    position: Position | None = None
    objective: float | None = None
    makespan: float | None = None  # of a valid plan in time
    time: float | None = None  # at which such a plan fails
    note: str = ""  # on how the plan was understood

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


def verdict_at_end(simulator: Simulator, costs: list[float]) -> Validation:
    """For steps with these costs, which have all been taken."""
    simulator.refresh()
    if simulator.goal_holds():
        return _judged(simulator, costs) if simulator.program.objective else Validation("valid", total(costs))
    failures = (
        plain_failure_first(simulator.matcher, Origin("the goal", g.position), g.conditions, {})
        for g in simulator.program.goals
    )
    why, position = _described(simulator, next(filter(None, failures)))
    return Validation(
        "invalid", None, None, f"after {counted(len(costs), 'step')}, the goal is not reached: {why}", position
    )


def _judged(simulator: Simulator, costs: list[float]) -> Validation:
    from prodsys.planning.objectives.checks import objective_value
    from prodsys.planning.objectives.statements import line_of, objective_of

    objective = objective_of(simulator.program)
    value = objective_value(simulator, objective) if objective else None
    if objective and value is None:
        reason = f"after {counted(len(costs), 'step')}, the objective at {line_of(objective.position)} has no value"
        return Validation("invalid", None, None, reason, objective.position)
    return Validation("valid", total(costs), objective=value)


def _described(simulator: Simulator, failure: Failure) -> tuple[str, Position]:
    text = Printer(simulator.program, failure.bindings).condition(failure.condition)
    return f"`{text}` does not hold", failure.condition.position
