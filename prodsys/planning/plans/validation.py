"""Plan validation: replays a plan against the program as it is written."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from prodsys.database.types import plain_value
from prodsys.errors import InputError
from prodsys.instance import Functions, Instance
from prodsys.language.analysis import reads
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import WrongType, to_python
from prodsys.limits import Budget
from prodsys.planning.instance import planning_instance
from prodsys.planning.plans.readings import settled
from prodsys.planning.verdicts import Validation as Validation
from prodsys.planning.verdicts import verdict_at_end
from prodsys.simulator import Simulator
from prodsys.steps import RespeltStep, Step, TimedStep, schedule_of

if TYPE_CHECKING:
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine


def validate(
    source: Program | Engine,
    steps: Iterable[Step],
    *,
    schedule: Iterable[Sequence[float]] | None = None,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
    budget: Budget | None = None,
) -> Validation:
    """Whether the steps apply, keep the invariants and reach the goal; if not, what fails.

    For a program with durations, `schedule` has each step's start and duration, unless the steps have their own.
    """
    verdict = verdict_on(planning_instance(source, functions, budget or Budget(), goal, ask), steps_of(steps), schedule)
    return verdict._replace(cost=to_python(verdict.cost), objective=to_python(verdict.objective))


def verdict_on(instance: Instance, steps: Sequence[Step], schedule: object = None) -> Validation:
    """In time if the program has durations, and else with the steps one after another."""
    if not instance.program.is_temporal:
        return replay(instance, steps)
    from prodsys.planning.timed.schedules import checked_schedule
    from prodsys.planning.timed.validation import replay_timed

    times = schedule_of(steps) if schedule is None else schedule
    return replay_timed(instance, steps, None if times is None else checked_schedule(times, len(steps)))


def steps_of(given: object) -> list[Step]:
    """A caller's plan. A step is a name with a sequence of arguments, or one flat sequence as in the JSON."""
    hint = 'write [Step("stack", ("A", "B"))] or [("stack", "A", "B")], or read a file with prodsys.read_plan'
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"expected a sequence of steps, not {given!r}", hint=hint)
    steps: list[Step] = []
    for item in given:
        match item:
            case RespeltStep() | TimedStep():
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
    """Of the steps one after another, with no regard to time."""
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
    return verdict_at_end(simulator, costs)
