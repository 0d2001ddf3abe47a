"""Chooses the picture for a result."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from prodsys.database.types import kind_of
from prodsys.errors import InputError
from prodsys.instance import Functions, Instance, program_of
from prodsys.limits import Budget
from prodsys.pictures.page import Picture

if TYPE_CHECKING:
    from prodsys.language.program import Program
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

# By the name of the result's class, so that no engine is imported just to test for it.
_PICTURES = {
    "Recording": "runs.RunPicture",
    "RunResult": "runs.EndingPicture",
    "Why": "explanations.WhyPicture",
    "WhyNot": "explanations.WhyNotPicture",
    "PlanResult": "plans.PlanPicture",
    "RepairResult": "plans.RepairPicture",
    "PartialOrder": "plans.order_picture",
    "Comparison": "comparisons.ComparisonPicture",
    "Audit": "comparisons.AuditPicture",
    "SolveResult": "solutions.SolvePicture",
    "Solution": "solutions.solution_picture",
    "MoveResult": "games.GamePicture",
}
_REPLAYED = ("PlanResult", "RepairResult", "PartialOrder")


def picture(
    result: object,
    source: Program | Engine | None = None,
    *,
    goal: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
) -> Picture:
    """The picture of a result. To step through a plan it needs what the plan was found for: `source` and the rest."""
    name = type(result).__name__
    if name not in _PICTURES or not type(result).__module__.startswith("prodsys."):
        hint = "make a Recording(engine) before the run" if name == "Engine" else f"give one of: {', '.join(_PICTURES)}"
        raise InputError(f"there is no picture of {kind_of(result)}", hint=hint)
    module, _, maker = _PICTURES[name].partition(".")
    given: list[Any] = []
    if name in _REPLAYED:
        given.append(None if source is None else _start(source, goal, functions, ask))
    elif name == "Comparison":
        given.append(None if source is None else program_of(source))
    made: Picture = getattr(import_module(f"prodsys.pictures.{module}"), maker)(result, *given)
    return made


def _start(source: Program | Engine, goal: str | None, functions: Functions | None, ask: Asker | None) -> Instance:
    from prodsys.planning.instance import planning_instance

    return planning_instance(source, functions, Budget(), goal, ask)
