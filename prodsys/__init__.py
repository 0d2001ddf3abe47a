"""A declarative production system and planner."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, cast

from prodsys import display
from prodsys.errors import Diagnostic, Error, InputError, LimitReached, Position, RunError
from prodsys.version import VERSION

if TYPE_CHECKING:
    from networkx import DiGraph

    from prodsys import games, search
    from prodsys.authoring.layout.formatter import format_text
    from prodsys.authoring.lint.checker import check
    from prodsys.authoring.testing.running import run_tests
    from prodsys.constraints.results import Solution, SolveResult
    from prodsys.constraints.solving import solutions, solve
    from prodsys.constraints.views.table import write_solutions
    from prodsys.games.options import MoveResult
    from prodsys.games.protocol import Game
    from prodsys.games.referee import best_move
    from prodsys.language.program import Program
    from prodsys.limits import Budget
    from prodsys.loading.load import load, parse
    from prodsys.planning.comparison import audit, compare
    from prodsys.planning.decompositions.tree import Decomposition
    from prodsys.planning.planner import plan
    from prodsys.planning.plans.critical_paths import CriticalPath, critical_path
    from prodsys.planning.plans.deordering import relax
    from prodsys.planning.plans.partial_order_plan import PartialOrder
    from prodsys.planning.plans.plan_files import read_plan, write_plan
    from prodsys.planning.plans.validation import Validation, validate
    from prodsys.planning.repair.repair import RepairResult, repair
    from prodsys.planning.results import PlanResult
    from prodsys.rules.asking import PAUSE, UNKNOWN
    from prodsys.rules.engine import Engine
    from prodsys.rules.explain.profiles import Profile
    from prodsys.rules.explain.results import Why, WhyNot
    from prodsys.rules.explain.verdicts import SuiteResult, Verdict
    from prodsys.rules.facts import Fact
    from prodsys.rules.proofs import ProofResult
    from prodsys.rules.questions import Question
    from prodsys.rules.results import Activation, Firing, RunResult, Update
    from prodsys.steps import Step

__version__ = VERSION
__all__ = [
    "PAUSE",
    "UNKNOWN",
    "Activation",
    "Budget",
    "CriticalPath",
    "Decomposition",
    "Diagnostic",
    "Engine",
    "Error",
    "Fact",
    "Firing",
    "Game",
    "InputError",
    "LimitReached",
    "MoveResult",
    "PartialOrder",
    "PlanResult",
    "Position",
    "Profile",
    "Program",
    "ProofResult",
    "Question",
    "RepairResult",
    "RunError",
    "RunResult",
    "Solution",
    "SolveResult",
    "Step",
    "SuiteResult",
    "Update",
    "Validation",
    "Verdict",
    "Why",
    "WhyNot",
    "audit",
    "best_move",
    "check",
    "compare",
    "critical_path",
    "format_text",
    "games",
    "load",
    "parse",
    "plan",
    "read_plan",
    "relax",
    "repair",
    "run_tests",
    "search",
    "solutions",
    "solve",
    "validate",
    "write_plan",
    "write_solutions",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Each part is imported on first use, so that a command starts with only those that it needs."""
        match name:
            case "games":
                import prodsys.games as package

                return package
            case "search":
                import prodsys.search as package

                return package
            case "Budget":
                from prodsys import limits as home
            case "Program":
                from prodsys.language import program as home
            case "load" | "parse":
                from prodsys.loading import load as home
            case "check":
                from prodsys.authoring.lint import checker as home
            case "format_text":
                from prodsys.authoring.layout import formatter as home
            case "Engine":
                from prodsys.rules import engine as home
            case "Fact":
                from prodsys.rules import facts as home
            case "PAUSE" | "UNKNOWN":
                from prodsys.rules import asking as home
            case "ProofResult":
                from prodsys.rules import proofs as home
            case "Question":
                from prodsys.rules import questions as home
            case "Activation" | "Firing" | "RunResult" | "Update":
                from prodsys.rules import results as home
            case "Why" | "WhyNot":
                from prodsys.rules.explain import results as home
            case "Profile":
                from prodsys.rules.explain import profiles as home
            case "SuiteResult" | "Verdict":
                from prodsys.rules.explain import verdicts as home
            case "run_tests":
                from prodsys.authoring.testing import running as home
            case "solve" | "solutions":
                from prodsys.constraints import solving as home
            case "Solution" | "SolveResult":
                from prodsys.constraints import results as home
            case "write_solutions":
                from prodsys.constraints.views import table as home
            case "Step":
                from prodsys import steps as home
            case "plan":
                from prodsys.planning import planner as home
            case "Decomposition":
                from prodsys.planning.decompositions import tree as home
            case "PlanResult":
                from prodsys.planning import results as home
            case "audit" | "compare":
                from prodsys.planning import comparison as home
            case "relax":
                from prodsys.planning.plans import deordering as home
            case "critical_path" | "CriticalPath":
                from prodsys.planning.plans import critical_paths as home
            case "PartialOrder":
                from prodsys.planning.plans import partial_order_plan as home
            case "read_plan" | "write_plan":
                from prodsys.planning.plans import plan_files as home
            case "validate" | "Validation":
                from prodsys.planning.plans import validation as home
            case "repair" | "RepairResult":
                from prodsys.planning.repair import repair as home
            case "best_move" | "MoveResult" | "Game":
                import prodsys.games as home
            case _:
                raise AttributeError(f"module 'prodsys' has no attribute {name!r}")
        value = globals()[name] = getattr(home, name)
        return value


class _Renderer:
    def text(self, result: object) -> str:
        match type(result).__name__:
            case "ProofResult":
                from prodsys.report.proofs import proof_text

                return proof_text(cast("ProofResult", result))
            case "Profile":
                from prodsys.report.profiles import profile_text

                return profile_text(cast("Profile", result))
            case "SuiteResult":
                from prodsys.report.verdicts import suite_text

                return suite_text(cast("SuiteResult", result))
            case "Verdict":
                from prodsys.report.verdicts import verdict_text

                return verdict_text(cast("Verdict", result))
        from prodsys.report.explanations import explanation_text

        return explanation_text(result)

    def data(self, result: object) -> dict[str, Any]:
        from prodsys.report.json_forms import json_form

        return json_form(result)

    def html(self, result: object) -> str:
        from prodsys.pictures.registry import picture

        return picture(result).fragment()

    def graph(self, result: object) -> DiGraph:
        from prodsys.pictures.registry import picture

        return picture(result).graph


display.renderer = _Renderer()


def __dir__() -> list[str]:
    return __all__


if os.environ.get("PRODSYS_UNCOMPILED"):
    from prodsys import kernels

    kernels.ignore_extensions()
