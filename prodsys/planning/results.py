"""The planner's answer."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, Protocol

from prodsys import display
from prodsys.errors import LimitReached
from prodsys.limits import OutOfWork
from prodsys.steps import Step
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from networkx import DiGraph

    from prodsys.planning.analysis.blocking_chain import Blocker
    from prodsys.planning.decompositions.tree import Decomposition
    from prodsys.planning.plans.partial_order_plan import PartialOrder

# Only a comparison of methods has "unhandled".
PlanStatus = Literal["solved", "unsolvable", "gave_up", "unhandled"]
OUT_OF_MEMORY = "the machine ran out of memory"


class PlanResult(NamedTuple):
    """`status` is "solved", "unsolvable" (proved) or "gave_up". `optimal` is true only if that is proved."""

    status: PlanStatus
    plan: tuple[Step, ...] | None = None
    cost: float | None = None
    optimal: bool = False
    reason: str = ""  # why there is no plan; or why a makespan that was to be proved is not
    blockers: tuple[Blocker, ...] = ()  # from the goal to the root of the trouble, where that is known
    stats: dict[str, Any] = {}  # noqa: RUF012 (never changed in place)
    order: PartialOrder | None = None  # from the partial-order method, or if relaxing was asked for
    objective: float | None = None  # in the last state, if the program has one; `optimal` is then about this
    makespan: float | None = None  # if the program has durations; with no objective, `optimal` is about this
    schedule: tuple[tuple[float, float], ...] | None = None  # the start and the duration of each step
    decomposition: tuple[Decomposition, ...] | None = None  # if the program has tasks: one for each

    @property
    def graph(self) -> DiGraph:
        """A networkx DiGraph of the steps; for a program with tasks, the tree of its decomposition."""
        return display.renderer.graph(self)

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)


class Run(Protocol):
    """One run of a planner. `result` says what is known, also after an interruption."""

    def run(self) -> PlanResult: ...

    def result(self, stopped_by: str = "") -> PlanResult: ...


def concluded(plan: Callable[[], None], result: Callable[[str], PlanResult]) -> PlanResult:
    """Plans, and asks for the result, with the limit that stopped it if any did."""
    try:
        with suppress(OutOfWork):
            plan()
            return result("")
    except LimitReached as limit:
        return result(limit.message)
    except MemoryError:
        return result(OUT_OF_MEMORY)
    return result("it took too much work")
