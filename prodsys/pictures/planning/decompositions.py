"""Pictures of plans for tasks: the tree, which folds, and where a search without a plan got furthest."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.pictures.charts import progress_charts
from prodsys.pictures.markup import Content, Html, chip, clipped, left_out, note, table, tag
from prodsys.pictures.page import Picture, Section, printed
from prodsys.pictures.planning.plan_stepper import MOST_STEPS, PlanStepper
from prodsys.planning.decompositions.outline import outline
from prodsys.planning.decompositions.tree import Decomposition, places_for, preorder, with_parents
from prodsys.planning.results import PlanResult
from prodsys.report.plans import plan_ending
from prodsys.report.report import JsonObject
from prodsys.steps import Step
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import DiGraph

MOST_NODES = 4_000
_MOST_CHARACTERS = 1_200_000
_DEEPEST = 40  # a browser flattens markup that is nested a few hundred deep
_MOST_UNFOLDED = 60
_MOST_ROWS = 200


class Tree:
    """A decomposition, whose leaves are numbered as in the plan if they are its steps."""

    def __init__(self, trees: Sequence[Decomposition], steps: Sequence[Step], start: Instance | None) -> None:
        self._trees, self._program = trees, start.program if start else Program()
        self._printer = Printer(self._program)
        self._places = places_for(steps, trees, getattr(steps, "places", None))
        self._sizes: dict[int, int] = {}  # the number of steps under each node
        nodes = list(preorder(trees))
        for node in reversed(nodes):
            self._sizes[id(node)] = 1 if node.method is None else sum(self._sizes[id(each)] for each in node.subtasks)
        self._total = len(nodes)

    def _numbers(self) -> Iterator[int]:
        return iter(range(self._total) if self._places is None else self._places)

    def section(self, has_stepper: bool) -> Section:
        if not self._trees:
            return Section("Decomposition", note("There is nothing to do."))
        lines = list(islice(outline(self._trees), MOST_NODES))
        widths, unfolded = Counter(line.level for line in lines), 0
        while widths[unfolded + 1] and sum(widths[level] for level in range(unfolded + 2)) <= _MOST_UNFOLDED:
            unfolded += 1
        descriptions = {each.name: each.description for each in self._program.methods}
        numbers, parts, depth, size, shown = self._numbers(), list[str](), 0, 0, 0
        for node, level, recurs in lines:
            parts.append("</div></details>" * max(depth - level, 0))
            depth = min(depth, level)
            if node.method is None:
                row = self._step(node.task, next(numbers), has_stepper)
            else:
                row = self._task(node, descriptions.get(node.method, ""), recurs)
            row = row, tag("span.how", f"level {level + 1:,}") if level >= _DEEPEST else None
            is_chained = len(node.subtasks) == 1 and node.subtasks[0].task.name == node.task.name
            if node.subtasks and not is_chained and level < _DEEPEST:
                parts.append(f"<details{' open' * (level < unfolded)}>{tag('summary', row)}<div>")
                depth += 1
            else:
                parts.append(tag("div.leaf", row))
            size, shown = size + len(parts[-1]), shown + 1
            if size > _MOST_CHARACTERS:
                break
        buttons = (
            tag("button", text, type="button", data_open=flag) for text, flag in (("Unfold all", 1), ("Fold all", 0))
        )
        body = tag("div.scroll", Html("".join(parts) + "</div></details>" * depth))
        view = tag("div.hierarchy", tag("div.controls", buttons, hidden=True), body)
        return Section("Decomposition", [view, left_out(shown, self._total, "tasks and steps")])

    def _step(self, step: Step, place: int, has_stepper: bool) -> Content:
        text = f"{place + 1}. {clipped(self._printer.fact(*step))}"
        if has_stepper and self._places is not None and place < MOST_STEPS:
            return tag("button.chip.step", text, type="button", data_step=place + 1)
        return chip(text, "step")

    def _task(self, node: Decomposition, description: str, recurs: bool) -> Content:
        size = self._sizes[id(node)]
        about = [
            clipped(str(node.method)),
            clipped(description, 300),
            counted(size, "step") if size else "nothing to do",
        ]
        return (
            tag("span.how", "then") if recurs else None,
            chip(self._printer.fact(*node.task)),
            tag("span.how", "→ " + " · ".join(filter(None, about))),
        )

    def remarks(self) -> dict[int, tuple[str, str]]:
        """For the stepper: what each step is a subtask of."""
        nodes, numbers, found = list[Decomposition](), self._numbers(), {}
        for node, parent in with_parents(self._trees) if self._places is not None else ():
            nodes.append(node)
            if node.method is None and (place := next(numbers)) < MOST_STEPS and parent >= 0:
                task = clipped(self._printer.fact(*nodes[parent].task))
                found[place] = "", f"For {task}, by the method {clipped(str(nodes[parent].method))}."
        return found

    def draw(self, graph: DiGraph) -> None:
        """A step's node is its index in the plan. An edge has the subtask's `place` among its siblings, from 1."""
        graph.graph["rankdir"] = "LR"
        graph.add_node("tasks", label="tasks", kind="start")
        names, numbers = list[object](), self._numbers()
        for index, (node, parent) in enumerate(with_parents(self._trees)):
            text, above = self._printer.fact(*node.task), names[parent] if parent >= 0 else "tasks"
            if node.method is None:
                names.append(place := next(numbers))
                graph.add_node(place, label=f"{place + 1}. {text}", kind="step", step=text)
            else:
                names.append(f"task {index}")
                graph.add_node(names[-1], label=f"{text}\n{node.method}", kind="task", task=text, method=node.method)
            graph.add_edge(above, names[-1], label="", kind="subtask", place=len(graph.succ[above]) + 1)


class DecompositionPicture(Picture):
    """`remarks` is as for a `PlanStepper`."""

    def __init__(
        self, status: str, verdict: str, stats: JsonObject, steps: Sequence[Step], tree: Tree, start: Instance | None
    ) -> None:
        super().__init__(status, verdict, stats)
        self._steps, self._tree, self._start = steps, tree, start
        self.remarks = tree.remarks() if start else {}

    def sections(self) -> Iterator[Section]:
        yield self._tree.section(has_stepper=self._start is not None)
        if self._start:
            yield Section("Steps", PlanStepper(self._start, self._steps).view((), self.remarks))
        if charts := progress_charts(self.stats.get("progress", {})):
            yield Section("The search's progress", charts)
        yield from printed(self._start.output if self._start else ())

    def draw(self, graph: DiGraph) -> None:
        self._tree.draw(graph)
        for index, (kind, _) in self.remarks.items():
            if kind == "failed" and index in graph:
                graph.nodes[index]["kind"] = "failure"


class ImpassePicture(Picture):
    """The verdict names the deepest task that failed. Each blocker is of one of its methods, or of its operator."""

    def __init__(self, result: PlanResult, start: Instance | None) -> None:
        super().__init__(result.status, plan_ending(result), result.stats)
        self._blockers, self._start = result.blockers, start

    def sections(self) -> Iterator[Section]:
        if self._blockers:
            rows = [
                [clipped(by), tag("code", clipped(condition)), f"{at.file}:{at.line}"]
                for condition, by, at in self._blockers[:_MOST_ROWS]
            ]
            listed = table(["what was tried", "what did not hold", "at"], rows)
            yield Section("Where it got furthest", [listed, left_out(len(rows), len(self._blockers), "methods")])
        yield from printed(self._start.output if self._start else ())

    def draw(self, graph: DiGraph) -> None:
        if self._blockers:
            graph.add_node("task", label=self.verdict.partition("\n")[0].rpartition(": ")[2], kind="task")
        for index, (condition, needed_by, _) in enumerate(self._blockers):
            graph.add_node(index, label=condition, kind="failure")
            graph.add_edge("task", index, label=needed_by, kind="subtask")
