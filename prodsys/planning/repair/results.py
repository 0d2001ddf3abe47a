"""The answer of a plan repair."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from prodsys import display
from prodsys.planning.results import PlanStatus
from prodsys.steps import Step

if TYPE_CHECKING:
    from networkx import DiGraph


class Edit(NamedTuple):
    """`action` is "kept", "dropped" or "added". `number` is the step's in the old plan, from 1."""

    action: Literal["kept", "dropped", "added"]
    step: Step
    number: int | None = None
    reason: str = ""


class RepairResult(NamedTuple):
    """As a `PlanResult`, with the edits that lead from the old plan to the new."""

    status: PlanStatus
    plan: tuple[Step, ...] | None
    cost: float | None
    optimal: bool
    reason: str
    edits: tuple[Edit, ...]
    stats: dict[str, float]
    objective: float | None = None
    makespan: float | None = None
    schedule: tuple[tuple[float, float], ...] | None = None

    @property
    def graph(self) -> DiGraph:
        """A networkx DiGraph of the steps."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
