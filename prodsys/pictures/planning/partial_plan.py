"""A partial plan as it grows, one refinement at a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from prodsys.pictures.layered_layout import diagram
from prodsys.pictures.markup import Content, chips, clipped, field, more, note, tag
from prodsys.pictures.stepper import Frame, stepper
from prodsys.planning.classical.partial_plan import FINISH, START
from prodsys.planning.plans.partial_order_plan import Refinement

if TYPE_CHECKING:
    from networkx import DiGraph

MOST_REFINEMENTS = 200
MOST_STEPS_DRAWN = 16
_MOST_LINES = 12
_LEGEND = (
    "Each refinement resolves one flaw. A solid arrow is a causal link, and a dashed one only orders two steps. "
    "A step lists its open conditions, each after a question mark. A new step is green, and a threatening one red."
)


class _Sketch:
    """The partial plan so far."""

    def __init__(self) -> None:
        self.steps = ["start", "goal"]
        self.open: list[tuple[str, int]] = []
        self.arrows: dict[tuple[int, int], list[str]] = {}  # the conditions of the causal links between two steps

    def refine(self, refinement: Refinement) -> None:
        if refinement.step:
            self.steps.append(refinement.step)
        self.open = [*(each for each in self.open if each != refinement.closed), *refinement.opened]
        if refinement.ordering:
            self.arrows.setdefault(refinement.ordering, [])
        elif refinement.link:
            giver, condition, user = refinement.link
            self.arrows.setdefault((giver, user), []).append(condition)

    def graph(self, last: Refinement) -> DiGraph:
        import networkx

        graph = networkx.DiGraph()
        for number, name in enumerate(self.steps):
            label = "\n".join([name, *(f"? {condition}" for condition, step in self.open if step == number)])
            graph.add_node(number, label=label, kind="start" if number in (START, FINISH) else "step")
        if last.step:
            graph.nodes[len(self.steps) - 1]["kind"] = "fired"
        if last.ordering and last.link:
            first, second = last.ordering
            graph.nodes[first if second == last.link[0] else second]["kind"] = "failure"
        for ends, conditions in self.arrows.items():
            graph.add_edge(*ends, label="\n".join(conditions), kind="link" if conditions else "order")
        for number in range(FINISH, len(self.steps)):
            if not graph.in_degree(number):
                graph.add_edge(START, number, label="", kind="order")
        return graph


def partial_plan_view(refinements: Sequence[Refinement]) -> Content:
    return note(_LEGEND), stepper(_frames(refinements), len(refinements) - 1, "refinements")


def _frames(refinements: Sequence[Refinement]) -> Iterator[Frame]:
    sketch = _Sketch()
    for number, refinement in enumerate(refinements[: MOST_REFINEMENTS + 1]):
        sketch.refine(refinement)
        action, subject, details = refinement.event
        is_drawn = len(sketch.steps) <= MOST_STEPS_DRAWN + 2
        detail = (
            field("chosen", details.get("chosen")),
            field("because", details.get("because")),
            diagram(sketch.graph(refinement)) if is_drawn else note(f"Not drawn past {MOST_STEPS_DRAWN} steps."),
            field("others", _lines(details.get("others", []))),
            field("threats", _lines(details.get("threats", []))),
            field(
                "open",
                chips([f"{condition} for {sketch.steps[step]}" for condition, step in sketch.open])
                if sketch.open
                else "none",
            ),
        )
        kind = "failed" if refinement.ordering else "added" if refinement.step else ""
        yield Frame(str(number or ""), f"{action} {subject}", detail, kind)


def _lines(texts: Sequence[str]) -> Content:
    return [tag("div", clipped(text, 400)) for text in texts[:_MOST_LINES]], more(_MOST_LINES, len(texts))
