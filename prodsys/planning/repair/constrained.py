"""Plan repair for a program with invariants or an objective, by repairing for a searched program that has neither."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from prodsys.errors import LimitReached
from prodsys.instance import Instance
from prodsys.planning.objectives.checks import InvariantChecker
from prodsys.planning.objectives.searched import better_than, keeping, without_objective
from prodsys.planning.objectives.statements import invariants_of, objective_of
from prodsys.planning.optimisation.blame import broken_at_first, explained
from prodsys.planning.plans.validation import replay
from prodsys.planning.repair.results import Edit, RepairResult
from prodsys.planning.verdicts import failed_replay
from prodsys.simulator import Simulator
from prodsys.steps import Step

Repair = Callable[[Instance, Sequence[Step]], RepairResult]


def repaired_within(instance: Instance, steps: Sequence[Step], repair: Repair) -> RepairResult:
    """A repair keeps what it can of the plan, so the objective need only have a value."""
    try:
        return _repaired(instance, steps, repair)
    except LimitReached as limit:
        return RepairResult("gave_up", None, None, False, limit.message, (), {})


def _repaired(instance: Instance, steps: Sequence[Step], repair: Repair) -> RepairResult:
    invariants, objective = invariants_of(instance.program), objective_of(instance.program)
    if violation := InvariantChecker(Simulator(instance)).violation():
        return RepairResult("unsolvable", None, None, False, broken_at_first(instance, violation).reason, (), {})
    task, needs_value = without_objective(keeping(instance, invariants)), False
    while (result := repair(task, steps)).plan is not None:
        verdict = replay(instance, result.plan)
        if verdict.status == "valid":
            edits = tuple(_reworded(instance, task, result.edits)) if invariants else result.edits
            return result._replace(edits=edits, objective=verdict.objective, optimal=result.optimal and not objective)
        if needs_value or not objective or verdict.position != objective.position:
            raise failed_replay(verdict)
        task, needs_value = better_than(task, objective, None), True
    if result.status == "unsolvable" and (invariants or needs_value):
        return result._replace(reason=explained(instance, needs_value).reason)
    return result


def _reworded(instance: Instance, task: Instance, edits: Sequence[Edit]) -> Iterator[Edit]:
    """Why each step was dropped, in the terms of the program as it is written."""
    simulator = Simulator(instance)
    invariants, known = InvariantChecker(simulator), {str(operator.name) for operator in task.program.operators}
    for edit in edits:
        instance.budget.check()
        if edit.action != "dropped":
            simulator.take(edit.step)
        elif outcome := simulator.take(edit.step):
            if violation := invariants.violation_by(outcome):
                edit = edit._replace(reason=f"it breaks {violation}")
            simulator.change(outcome.added, outcome.gone)
        elif edit.step.name not in known:
            edit = edit._replace(reason=simulator.operators.why_inapplicable(*edit.step)[0])
        yield edit
