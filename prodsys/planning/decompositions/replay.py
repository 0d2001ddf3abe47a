"""Replays a decomposition against the program as it is written."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.planning.decompositions.applicability import TOP, MethodChecker
from prodsys.planning.decompositions.tree import Decomposition, leaves
from prodsys.planning.verdicts import StepChecker, Validation
from prodsys.steps import Step


def replay_decomposition(
    instance: Instance,
    decomposition: Sequence[Decomposition],
    steps: Sequence[Step] | None = None,
    taken: list[Step] | None = None,
) -> Validation:
    """With no regard to time. Each task is finished before the next comes up.

    `steps` are the leaves, where it has been settled which of several actions of one name each is. `taken` is given
    the steps, with their arguments in the form that the methods give.
    """
    run = StepChecker(instance)
    methods, compound = MethodChecker(run.simulator, instance.budget), instance.program.compound_tasks
    if failure := run.initial_failure():
        return failure
    pending, count = [Decomposition(TOP, "", tuple(decomposition))], 0
    while pending:
        node = pending.pop()
        if node.method is None:
            if node.subtasks or node.task[0] in compound:
                return without_method(run, node)
            step = node.task if steps is None else Step(steps[len(run.costs)].name, node.task.arguments)
            if failure := run.take(step):
                return failure
            if taken is not None:
                taken.append(step)
            continue
        if not (count := count + 1) & 63:
            instance.budget.check()
        if (found := methods.application(node)) is None:
            return inapplicable(run, methods, node, not leaves([node, *pending]))
        pending += found.subtasks[::-1]
    return run.verdict()


def without_method(run: StepChecker, node: Decomposition) -> Validation:
    number, text = len(run.costs) + 1, Printer(run.simulator.program).fact(*node.task)
    what = "is a compound task" if node.task.name in run.simulator.program.compound_tasks else "has subtasks"
    return Validation("invalid", None, number, f"step {number}, {text}, {what}, and no method is given for it")


def inapplicable(run: StepChecker, methods: MethodChecker, node: Decomposition, is_last: bool) -> Validation:
    """`is_last` if no step follows."""
    text, position = methods.objection(node)
    if node.task is TOP:
        return Validation("invalid", None, 0, f"the plan does not do the program's tasks: {text}", position)
    number, task = None if is_last else len(run.costs) + 1, Printer(run.simulator.program).fact(*node.task)
    when = "at the end" if is_last else f"before step {number}"
    return Validation("invalid", None, number, f"{when}, {task} cannot be done by {node.method}: {text}", position)
