"""Pictures of plans: found, repaired or checked."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from prodsys.errors import Error
from prodsys.instance import Instance
from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.pictures.charts import progress_charts
from prodsys.pictures.graphviz import trimmed
from prodsys.pictures.layered_layout import diagram
from prodsys.pictures.markup import Content, clipped, left_out, note, table, tag
from prodsys.pictures.page import Picture, RenderBudget, Section, printed
from prodsys.pictures.planning.goal_progress import misses_goal
from prodsys.pictures.planning.heuristic_profile import heuristic_profile
from prodsys.pictures.planning.plan_stepper import MOST_STEPS, PlanStepper
from prodsys.planning.plans.deordering import relaxed
from prodsys.planning.plans.partial_order_plan import PartialOrder
from prodsys.planning.plans.readings import settled
from prodsys.planning.plans.validation import Validation
from prodsys.planning.repair.repair import Edit, RepairResult
from prodsys.planning.results import PlanResult
from prodsys.report.plans import plan_ending, validation_report
from prodsys.report.repairs import repair_ending
from prodsys.report.report import JsonObject, listed
from prodsys.steps import Step, schedule_of
from prodsys.text import counted

if TYPE_CHECKING:
    from networkx import DiGraph

    from prodsys.pictures.planning.decompositions import Tree
    from prodsys.planning.decompositions.tree import Decomposition

MOST_STEPS_DRAWN = 60
_MOST_ROWS = 200


class StepsPicture(Picture):
    """With a `start`, the steps are replayed, and those of a valid plan get their causal links."""

    def __init__(
        self, status: str, verdict: str, stats: JsonObject, steps: Sequence[Step] | None, start: Instance | None
    ) -> None:
        super().__init__(status, verdict, stats)
        self.steps, self.start = steps, start
        if steps and start:
            with suppress(Error):
                self.steps = settled(start._replace(budget=RenderBudget()), steps)
        self.given_order: PartialOrder | None = None
        self.remarks: dict[int, tuple[str, str]] = {}
        self._printer = Printer(start.program if start else Program())

    def text(self, step: Step) -> str:
        return self._printer.fact(*step)

    @cached_property
    def order(self) -> PartialOrder | None:
        if self.given_order is None and self.start and self.status in ("solved", "valid") and self.steps:
            with suppress(Error):
                if len(self.steps) <= MOST_STEPS:
                    return relaxed(self.start._replace(budget=RenderBudget()), self.steps)
        return self.given_order

    def sections(self) -> Iterator[Section]:
        if self.steps is not None and self.start:
            links = self.order.links if self.order else ()
            yield Section("Steps", PlanStepper(self.start, self.steps).view(links, self.remarks))
        elif self.steps:
            items = (tag("li", clipped(self.text(step))) for step in self.steps[:_MOST_ROWS])
            yield Section("Steps", [tag("ol.steps.scroll", items), left_out(_MOST_ROWS, len(self.steps), "steps")])
        yield from self.findings()
        if self.order and self.order.steps:
            yield Section("Causal links", order_view(self.order, self.graph))
        elif self.steps and self.start and self.status != "invalid":
            yield Section("Causal links", note("Left out: the plan is too long to work them out quickly."))
        yield from printed(self.start.output if self.start else ())

    def findings(self) -> Iterator[Section]:
        yield from ()

    def draw(self, graph: DiGraph) -> None:
        if self.steps is None:
            return
        if self.order:
            graph.update(self.order.graph)
        else:
            if self.steps and self.start and self.status != "invalid":
                graph.graph["left_out"] = "The causal links are left out: the plan is too long."
            graph.add_node("start", label="start", kind="start")
            graph.add_nodes_from(range(len(self.steps)), kind="step")
            graph.add_node("goal", label="goal", kind="failure" if self.status == "invalid" else "goal")
            graph.add_edges_from(pairwise(list(graph)), conditions="", label="", kind="link")
        for index, step in enumerate(self.steps):
            graph.nodes[index].update(step=self.text(step), label=f"{index + 1}. {self.text(step)}")
            if self.remarks.get(index, ("",))[0] == "failed":
                graph.nodes[index]["kind"] = "failure"


def order_view(order: PartialOrder, graph: DiGraph) -> Content:
    origin = "Relaxed from a sequential plan" if order.relaxed else "Found by partial-order planning"
    if order.relaxed and order.refinements:
        origin = "Found by partial-order planning, and ordered further where the objective could vary"
    is_whole = len(order.steps) <= MOST_STEPS_DRAWN
    part = trimmed(graph, MOST_STEPS_DRAWN + (2 if is_whole else 1), 8 * MOST_STEPS_DRAWN)
    return (
        note(
            f"{origin}: {counted(len(order.steps), 'step')} in {counted(len(order.stages), 'stage')}. "
            "A solid arrow gives a step what it needs; a dashed one only keeps two steps in order."
        ),
        diagram(part),
        tag("p.left-out", part.graph["left_out"]) if "left_out" in part.graph else None,
    )


def order_picture(order: PartialOrder, start: Instance | None) -> Picture:
    picture = StepsPicture("valid", f"Partial order of {counted(len(order.steps), 'step')}.", {}, order.steps, start)
    picture.given_order = order
    return picture


class PlanPicture(StepsPicture):
    def __init__(self, result: PlanResult, start: Instance | None) -> None:
        super().__init__(result.status, plan_ending(result), result.stats, result.plan, start)
        self.given_order, self._blockers = result.order, result.blockers

    def findings(self) -> Iterator[Section]:
        if self._blockers:
            rows = [
                [tag("code", clipped(c)), clipped(by), f"{at.file}:{at.line}"]
                for c, by, at in self._blockers[:_MOST_ROWS]
            ]
            shown = table(["can never hold", "needed by", "at"], rows)
            yield Section("What stands in the way", [shown, left_out(len(rows), len(self._blockers), "conditions")])
        if self.start and self.stats.get("method") == "goal-stack" and self.stats.get("expanded"):
            from prodsys.pictures.planning.goal_stack import goal_stack_view

            order = self.stats.get("goal_order", "auto")
            yield Section("The goal stack", goal_stack_view(self.start, self.stats["expanded"], order))
        if self.given_order and self.given_order.refinements:
            from prodsys.pictures.planning.partial_plan import partial_plan_view

            yield Section("The partial plan as it grows", partial_plan_view(self.given_order.refinements))

    def sections(self) -> Iterator[Section]:
        yield from super().sections()
        along = None
        if self.start and self.steps:
            is_lifted = self.stats.get("space") == "lifted"
            along = heuristic_profile(self.start, self.steps, self.stats.get("heuristic", ""), is_lifted)
        if charts := progress_charts(self.stats.get("progress", {}), along):
            yield Section("The heuristic's progress", charts)

    def draw(self, graph: DiGraph) -> None:
        super().draw(graph)
        if self._blockers:
            graph.add_node("goal", label="goal", kind="goal")
        for index, (condition, needed_by, _) in enumerate(self._blockers):
            graph.add_node(index, label=condition, kind="failure")
            graph.add_edge(index, index - 1 if index else "goal", label=f"needed by {needed_by}", kind="link")


def plan_picture(result: PlanResult, start: Instance | None) -> Picture:
    if result.plan is None:
        if start.program.is_hierarchical if start else result.stats.get("space") == "tasks":
            from prodsys.pictures.planning.decompositions import ImpassePicture

            return ImpassePicture(result, start)
        return PlanPicture(result, start)
    if result.schedule is None and result.decomposition is None:
        return PlanPicture(result, start)
    shown = result.status, plan_ending(result), result.stats, result.plan
    tree = _tree(result.decomposition, result.plan, start)
    if tree and result.schedule is None:
        from prodsys.pictures.planning.decompositions import DecompositionPicture

        return DecompositionPicture(*shown, tree, start)
    from prodsys.pictures.planning.schedules import SchedulePicture

    picture = SchedulePicture(*shown, result.schedule, start)
    picture.tree = tree
    return picture


def _tree(trees: Sequence[Decomposition] | None, steps: Sequence[Step], start: Instance | None) -> Tree | None:
    if trees is None:
        return None
    from prodsys.pictures.planning.decompositions import Tree

    return Tree(trees, steps, start)


class RepairPicture(StepsPicture):
    def __init__(self, result: RepairResult, start: Instance | None) -> None:
        super().__init__(result.status, repair_ending(result), result.stats, result.plan, start)
        self._edits = result.edits
        self.remarks = _remarks_on(result.edits, self._printer) if result.plan is not None else {}

    def findings(self) -> Iterator[Section]:
        return _edits(self._edits, self._printer)


def _remarks_on(edits: Sequence[Edit], printer: Printer) -> dict[int, tuple[str, str]]:
    """By index in the new plan. A dropped step is told of at the next that is there, or at the end."""
    remarks, index, dropped = {}, 0, list[str]()
    for edit in [*edits, None]:
        if edit and edit.action == "dropped":
            dropped.append(clipped(printer.fact(*edit.step)))
            continue
        is_added = edit is not None and edit.action == "added"
        said = ["The repair added this step."] * is_added
        said += [f"Before this, the repair dropped {listed(dropped)}."] * bool(dropped)
        if said:
            remarks[index] = "added" if is_added else "edited", " ".join(said)
        index, dropped = index + 1, []
    return remarks


def _edits(edits: Sequence[Edit], printer: Printer) -> Iterator[Section]:
    places = accumulate(edit.action != "dropped" for edit in edits)
    changes = [(edit, place) for edit, place in zip(edits, places, strict=True) if edit.action != "kept"]
    rows = [
        [
            action,
            tag("code", clipped(printer.fact(*step))),
            f"step {place:d} of the new plan" if action == "added" else f"step {number} of the old plan",
            clipped(reason, 400),
        ]
        for (action, step, number, reason), place in changes[:_MOST_ROWS]
    ]
    if rows:
        shown = table(["edit", "step", "where", "reason"], rows)
        yield Section("Edits", [shown, left_out(len(rows), len(changes), "edits")])


def repair_picture(result: RepairResult, start: Instance | None) -> Picture:
    if result.plan is None or result.schedule is None:
        return RepairPicture(result, start)
    from prodsys.pictures.planning.schedules import SchedulePicture

    picture = SchedulePicture(result.status, repair_ending(result), result.stats, result.plan, result.schedule, start)
    printer = Printer(start.program if start else Program())
    picture.findings = list(_edits(result.edits, printer))
    if result.plan and (remarks := _remarks_on(result.edits, printer)):
        picture.edited = min(*remarks, len(result.plan) - 1)
    return picture


def validation_picture(verdict: Validation, steps: Sequence[Step], start: Instance) -> Picture:
    text = validation_report(start.program, verdict, len(steps), None).text
    tree = _tree(getattr(steps, "decomposition", None), steps, start)
    if start.program.is_temporal:
        from prodsys.pictures.planning.schedules import SchedulePicture

        timed = SchedulePicture(verdict.status, text, {}, steps, schedule_of(steps), start)
        timed.tree = tree
        return timed
    picture: StepsPicture | DecompositionPicture
    if tree:
        from prodsys.pictures.planning.decompositions import DecompositionPicture

        picture = DecompositionPicture(verdict.status, text, {}, steps, tree, start)
    else:
        picture = StepsPicture(verdict.status, text, {}, steps, start)
    if verdict.step is not None:
        picture.remarks[verdict.step - 1] = "failed", verdict.reason
    elif misses_goal(verdict, start.program):
        picture.remarks[len(steps)] = "failed.unmet", verdict.reason
    elif verdict.status == "invalid" and not tree:
        picture.remarks[len(steps)] = "failed", verdict.reason
    return picture
