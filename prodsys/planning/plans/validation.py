"""Plan validation: replays a plan against the program as it is written."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from prodsys import display
from prodsys.database.types import plain_value
from prodsys.errors import InputError, Position
from prodsys.instance import Functions, Instance
from prodsys.language.analysis import reads
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import WrongType, to_python
from prodsys.limits import Budget
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import Failure, plain_failure_first
from prodsys.matching.runtime import total
from prodsys.planning.instance import planning_instance
from prodsys.planning.plans.readings import settled
from prodsys.simulator import Simulator
from prodsys.steps import RespeltStep, Step
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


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

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


def validate(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> Validation:
    """Whether the steps apply one after another, keep the invariants and reach the goal; if not, what fails."""
    verdict = replay(planning_instance(source, functions, budget or Budget(), goal, ask), steps_of(steps))
    return verdict._replace(cost=to_python(verdict.cost), objective=to_python(verdict.objective))


def steps_of(given: object) -> list[Step]:
    """A caller's plan. A step is a name with a sequence of arguments, or one flat sequence as in the JSON."""
    hint = 'write [Step("stack", ("A", "B"))] or [("stack", "A", "B")], or read a file with prodsys.read_plan'
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"expected a sequence of steps, not {given!r}", hint=hint)
    steps: list[Step] = []
    for item in given:
        match item:
            case RespeltStep():
                steps.append(item)
            case [str(name), [*arguments]] | [str(name), *arguments] if all(map(_is_value, arguments)):
                steps.append(Step(name, tuple(arguments)))
            case _:
                raise InputError(f"expected a step, not {item!r}", hint=hint)
    return steps


def _is_value(argument: object) -> bool:
    try:
        plain_value(argument)
    except WrongType:
        return False
    return True


def replay(instance: Instance, steps: Iterable[Step]) -> Validation:
    instance.budget.activity = lambda: "checking the plan"
    steps = settled(instance, steps)
    simulator = Simulator(instance)
    costs = []
    program = simulator.program
    derived = set(program.derived())
    readers = {each.name for each in program.operators if derived and derived & reads(each, program.functions).keys()}
    invariants = None
    if program.constraints:
        from prodsys.planning.objectives.checks import InvariantChecker

        invariants = InvariantChecker(simulator)
        if violation := invariants.violation():
            return Validation("invalid", None, 0, f"the initial state breaks {violation}", violation.invariant.position)
    for number, (name, arguments) in enumerate(steps, 1):
        instance.budget.check()
        if name in readers:
            simulator.refresh()
        outcome = simulator.take(Step(name, tuple(arguments)), derive=False)
        if outcome is None:
            why, position = simulator.operators.why_inapplicable(name, tuple(arguments))
            text = Printer(simulator.program).fact(name, tuple(arguments))
            return Validation("invalid", None, number, f"step {number}, {text}, does not apply: {why}", position)
        if invariants and (violation := invariants.violation_by(outcome)):
            reason = f"step {number}, {Printer(program).fact(name, tuple(arguments))}, breaks {violation}"
            return Validation("invalid", None, number, reason, violation.invariant.position)
        costs.append(outcome.cost)
    simulator.refresh()
    if simulator.goal_holds():
        return _judged(simulator, costs) if program.objective else Validation("valid", total(costs))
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
