"""The verdict on a plan, and how one is reached: step by step, and then by the goal and the objective."""

from __future__ import annotations

from typing import Any, Literal

from prodsys import display
from prodsys.errors import Position, RunError
from prodsys.instance import Instance
from prodsys.language.analysis import reads
from prodsys.language.printing import Printer
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Failure, plain_failure_first
from prodsys.matching.runtime import total
from prodsys.simulator import Simulator
from prodsys.steps import Step
from prodsys.text import counted
from prodsys.tuples import NamedTuple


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


class StepChecker:
    """Takes steps one after another, with no regard to time. After a failure it is of no further use."""

    def __init__(self, instance: Instance) -> None:
        instance.budget.activity = lambda: "checking the plan"
        self.simulator = Simulator(instance)
        self.costs: list[float] = []
        self._budget, program = instance.budget, instance.program
        derived = set(program.derived())
        self._readers = {
            each.name for each in program.operators if derived and derived & reads(each, program.functions).keys()
        }
        self._invariants = None
        if program.constraints:
            from prodsys.planning.objectives.checks import InvariantChecker

            self._invariants = InvariantChecker(self.simulator)

    def initial_failure(self) -> Validation | None:
        if self._invariants and (violation := self._invariants.violation()):
            return Validation("invalid", None, 0, f"the initial state breaks {violation}", violation.invariant.position)
        return None

    def take(self, step: Step) -> Validation | None:
        """None if it applies, and keeps the invariants."""
        self._budget.check()
        simulator = self.simulator
        if step.name in self._readers:
            simulator.refresh()
        outcome = simulator.take(step, derive=False)
        if outcome is None:
            why, position = simulator.operators.why_inapplicable(*step)
            return self._failure(step, f"does not apply: {why}", position)
        if self._invariants and (violation := self._invariants.violation_by(outcome)):
            return self._failure(step, f"breaks {violation}", violation.invariant.position)
        self.costs.append(outcome.cost)
        return None

    def verdict(self) -> Validation:
        return verdict_at_end(self.simulator, self.costs)

    def _failure(self, step: Step, what: str, position: Position | None) -> Validation:
        number, text = len(self.costs) + 1, Printer(self.simulator.program).fact(*step)
        return Validation("invalid", None, number, f"step {number}, {text}, {what}", position)


def failed_replay(verdict: Validation) -> RunError:
    hint = "this is a fault in prodsys, unless a supplied function is not pure"
    return RunError(f"the plan that was found fails its replay: {verdict.reason}", verdict.position, hint)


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
