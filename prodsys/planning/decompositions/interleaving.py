"""Replays a plan in which the steps of tasks that have no order between them are interleaved, as HDDL allows.

A method's precondition may then hold at any time after the tasks before it and before its first step. It is tried as
early as it can be, which never hinders another.
"""

from __future__ import annotations

from collections.abc import Sequence
from math import inf

from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.planning.decompositions.applicability import TOP, MethodChecker
from prodsys.planning.decompositions.orders import orderings_of
from prodsys.planning.decompositions.replay import inapplicable, without_method
from prodsys.planning.decompositions.tree import Decomposition, with_parents
from prodsys.planning.verdicts import StepChecker, Validation
from prodsys.steps import Step


class _Task:
    def __init__(self, node: Decomposition, parent: _Task | None) -> None:
        self.node, self.parent = node, parent
        self.subtasks: list[_Task] = []
        self.first, self.last = inf, -inf  # the places of its steps in the plan
        self.after: list[_Task] = []  # the siblings that wait for it
        self.waits = 1  # for its parent's method, and then for so many siblings
        self.unfinished = len(node.subtasks)
        self.is_done = False

    def precedes(self, one: int, other: int) -> bool:
        return self.subtasks[one].last < self.subtasks[other].first


def replay_interleaved(
    instance: Instance, decomposition: Sequence[Decomposition], steps: Sequence[Step], places: Sequence[int]
) -> Validation:
    """`places` has the index among the steps of each leaf."""
    return _Progression(instance, decomposition, places).verdict(steps)


class _Progression:
    def __init__(self, instance: Instance, decomposition: Sequence[Decomposition], places: Sequence[int]) -> None:
        self._instance, self._run = instance, StepChecker(instance)
        self._methods = MethodChecker(self._run.simulator, instance.budget)
        tasks: list[_Task] = []
        for node, parent in with_parents([Decomposition(TOP, "", tuple(decomposition))]):
            tasks.append(_Task(node, tasks[parent] if parent >= 0 else None))
            if parent >= 0:
                tasks[parent].subtasks.append(tasks[-1])
        self._leaves = dict(zip(places, (each for each in tasks if each.node.method is None), strict=True))
        for place, leaf in self._leaves.items():
            leaf.first = leaf.last = place
        for task in reversed(tasks):
            if above := task.parent:
                above.first, above.last = min(above.first, task.first), max(above.last, task.last)
        tasks[0].waits = 0
        self._open = [tasks[0]]  # the compound tasks that have come up, and whose methods have not applied yet

    def verdict(self, steps: Sequence[Step]) -> Validation:
        run = self._run
        if failure := run.initial_failure():
            return failure
        for place, step in enumerate(steps):
            self._decompose()
            leaf = self._leaves[place]
            if leaf.waits:
                return self._too_early(leaf, place)
            if leaf.subtasks or step.name in self._instance.program.compound_tasks:
                return without_method(run, leaf.node)
            if failure := run.take(Step(step.name, leaf.node.task.arguments)):
                return failure
            self._finish(leaf)
        self._decompose()
        return inapplicable(run, self._methods, self._open[0].node, True) if self._open else run.verdict()

    def _decompose(self) -> None:
        left = []
        while self._open:
            self._instance.budget.check()
            task = self._open.pop()
            if (found := self._methods.application(task.node, task.precedes)) is None:
                left.append(task)
                continue
            for each, node in zip(task.subtasks, found.subtasks, strict=True):
                each.node = node
            by_index = dict(zip(found.indexes, task.subtasks, strict=True))
            for one, other in orderings_of(found.method, len(by_index)):
                by_index[one].after.append(by_index[other])
                by_index[other].waits += 1
            self._release(task.subtasks)
            if not task.subtasks:
                self._finish(task)
        self._open = left

    def _release(self, tasks: Sequence[_Task]) -> None:
        for task in tasks:
            task.waits -= 1
            if not task.waits and task.node.method is not None:
                self._open.append(task)

    def _finish(self, task: _Task | None) -> None:
        while task and not task.unfinished:
            task.is_done = True
            self._release(task.after)
            if task := task.parent:
                task.unfinished -= 1

    def _too_early(self, leaf: _Task, place: int) -> Validation:
        task = leaf
        while task.parent and task.parent.waits:
            task = task.parent
        parent, printer = task.parent, Printer(self._instance.program)
        assert parent
        if parent in self._open:
            if self._methods.application(parent.node) is None:
                return inapplicable(self._run, self._methods, parent.node, False)
            what = "the program's tasks" if parent.node.task is TOP else f"the subtasks of {parent.node.method}"
            return Validation("invalid", None, place + 1, f"from step {place + 1} on, {what} are out of order")
        earlier = next(each for each in parent.subtasks if task in each.after and not each.is_done)
        for waiting in self._open if earlier.last < place else ():  # it has no step left, so a method holds it up
            above: _Task | None = waiting
            while above and above is not earlier:
                above = above.parent
            if above:
                return inapplicable(self._run, self._methods, waiting.node, False)
        texts = printer.fact(*leaf.node.task), printer.fact(*earlier.node.task)
        return Validation("invalid", None, place + 1, f"step {place + 1}, {texts[0]}, comes before {texts[1]} is done")
