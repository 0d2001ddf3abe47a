"""Chooses the picture for a result."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from prodsys.database.types import kind_of
from prodsys.errors import InputError
from prodsys.instance import Functions, Instance, program_of
from prodsys.limits import Budget
from prodsys.pictures.page import Picture

if TYPE_CHECKING:
    from prodsys.language.program import Program
    from prodsys.rules.cycle.actions import Asker
    from prodsys.rules.engine import Engine

_KINDS = (
    "Recording, RunResult, ProofResult, Why, WhyNot, PlanResult, RepairResult, PartialOrder, Comparison, Audit, "
    "SolveResult, Solution, MoveResult, Profile, SuiteResult"
)


def picture(
    result: object,
    source: Program | Engine | None = None,
    *,
    goal: str | None = None,
    tasks: str | None = None,
    functions: Functions | None = None,
    ask: Asker | None = None,
) -> Picture:
    """The picture of a result. To step through a plan it needs what the plan was found for: `source` and the rest."""

    def start() -> Instance | None:
        from prodsys.planning.instance import planning_instance

        return None if source is None else planning_instance(source, functions, Budget(), goal, ask, tasks)

    # Each imports the classes that it tests for. The last two need whole engines for that, and so come last.
    found = (
        _of_rules(result)
        or _of_constraints(result)
        or _of_game(result)
        or _of_plan(result, start)
        or _of_recording(result)
        or _of_planning_tool(result, start, source)
    )
    if found is None:
        from prodsys.rules.engine import Engine

        hint = "make a Recording(engine) before the run" if isinstance(result, Engine) else f"give one of: {_KINDS}"
        raise InputError(f"there is no picture of {kind_of(result)}", hint=hint)
    return found


def _of_rules(result: object) -> Picture | None:
    from prodsys.rules.explain.profiles import Profile
    from prodsys.rules.explain.results import Why, WhyNot
    from prodsys.rules.explain.verdicts import SuiteResult
    from prodsys.rules.proofs import ProofResult
    from prodsys.rules.results import RunResult

    if isinstance(result, RunResult):
        from prodsys.pictures.runs import EndingPicture

        return EndingPicture(result)
    if isinstance(result, ProofResult):
        from prodsys.pictures.proofs import ProofPicture

        return ProofPicture(result)
    if isinstance(result, Why):
        from prodsys.pictures.explanations import WhyPicture

        return WhyPicture(result)
    if isinstance(result, WhyNot):
        from prodsys.pictures.explanations import WhyNotPicture

        return WhyNotPicture(result)
    if isinstance(result, Profile):
        from prodsys.pictures.profiles import ProfilePicture

        return ProfilePicture(result)
    if isinstance(result, SuiteResult):
        from prodsys.pictures.verdicts import SuitePicture

        return SuitePicture(result)
    return None


def _of_constraints(result: object) -> Picture | None:
    from prodsys.constraints.results import Solution, SolveResult

    if isinstance(result, SolveResult):
        from prodsys.pictures.solving.solutions import SolvePicture

        return SolvePicture(result)
    if isinstance(result, Solution):
        from prodsys.pictures.solving.solutions import solution_picture

        return solution_picture(result)
    return None


def _of_game(result: object) -> Picture | None:
    from prodsys.games.options import MoveResult

    if isinstance(result, MoveResult):
        from prodsys.pictures.games import GamePicture

        return GamePicture(result)
    return None


def _of_plan(result: object, start: Callable[[], Instance | None]) -> Picture | None:
    from prodsys.planning.plans.partial_order_plan import PartialOrder
    from prodsys.planning.results import PlanResult

    if isinstance(result, PlanResult):
        from prodsys.pictures.planning.plans import plan_picture

        return plan_picture(result, start())
    if isinstance(result, PartialOrder):
        from prodsys.pictures.planning.plans import order_picture

        return order_picture(result, start())
    return None


def _of_recording(result: object) -> Picture | None:
    from prodsys.pictures.runs import Recording, RunPicture

    return RunPicture(result) if isinstance(result, Recording) else None


def _of_planning_tool(
    result: object, start: Callable[[], Instance | None], source: Program | Engine | None
) -> Picture | None:
    from prodsys.planning.comparison import Comparison
    from prodsys.planning.repair.repair import RepairResult
    from prodsys.search.heuristic_audit import Audit

    if isinstance(result, RepairResult):
        from prodsys.pictures.planning.plans import repair_picture

        return repair_picture(result, start())
    if isinstance(result, Comparison):
        from prodsys.pictures.comparisons import ComparisonPicture

        return ComparisonPicture(result, None if source is None else program_of(source))
    if isinstance(result, Audit):
        from prodsys.pictures.comparisons import AuditPicture

        return AuditPicture(result)
    return None
