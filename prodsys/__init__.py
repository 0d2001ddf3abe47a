"""A declarative production system and planner."""

from __future__ import annotations

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from prodsys.errors import Diagnostic, Error, InputError, LimitReached, Position, RunError

if TYPE_CHECKING:
    from prodsys import games, search
    from prodsys.constraints.results import Solution, SolveResult
    from prodsys.constraints.solving import solutions, solve
    from prodsys.explaining.results import Why, WhyNot
    from prodsys.games.options import MoveResult
    from prodsys.games.protocol import Game
    from prodsys.games.referee import best_move
    from prodsys.language.program import Program
    from prodsys.limits import Budget
    from prodsys.loading.sources import load, parse
    from prodsys.planning.deordering import relax
    from prodsys.planning.judging import audit, compare
    from prodsys.planning.orders import PartialOrder
    from prodsys.planning.plan_files import read_plan, write_plan
    from prodsys.planning.planner import PlanResult, plan
    from prodsys.planning.repair import RepairResult, repair
    from prodsys.planning.steps import Step
    from prodsys.planning.validation import Validation, validate
    from prodsys.rules.engine import Engine
    from prodsys.rules.facts import Fact
    from prodsys.rules.questions import Question
    from prodsys.rules.results import Activation, Firing, RunResult, Update

__version__ = "0.1.0"
__all__ = [
    "Activation",
    "Budget",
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
    "Program",
    "Question",
    "RepairResult",
    "RunError",
    "RunResult",
    "Solution",
    "SolveResult",
    "Step",
    "Update",
    "Validation",
    "Why",
    "WhyNot",
    "audit",
    "best_move",
    "compare",
    "games",
    "load",
    "parse",
    "plan",
    "read_plan",
    "relax",
    "repair",
    "search",
    "solutions",
    "solve",
    "validate",
    "write_plan",
]

# Imported on first use, so that a command starts with only the parts that it needs.
_HOMES = {
    "Budget": "limits",
    "Engine": "rules.engine",
    "Fact": "rules.facts",
    "Question": "rules.questions",
    **dict.fromkeys(("Activation", "Firing", "RunResult", "Update"), "rules.results"),
    **dict.fromkeys(("Why", "WhyNot"), "explaining.results"),
    "Program": "language.program",
    "load": "loading.sources",
    "parse": "loading.sources",
    "plan": "planning.planner",
    "PlanResult": "planning.planner",
    "Step": "planning.steps",
    **dict.fromkeys(("solve", "solutions"), "constraints.solving"),
    **dict.fromkeys(("Solution", "SolveResult"), "constraints.results"),
    "relax": "planning.deordering",
    "PartialOrder": "planning.orders",
    **dict.fromkeys(("audit", "compare"), "planning.judging"),
    **dict.fromkeys(("repair", "RepairResult"), "planning.repair"),
    "read_plan": "planning.plan_files",
    "write_plan": "planning.plan_files",
    "validate": "planning.validation",
    "Validation": "planning.validation",
    **dict.fromkeys(("best_move", "MoveResult", "Game"), "games"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name in ("games", "search"):
            return import_module(f"prodsys.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'prodsys' has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"prodsys.{_HOMES[name]}"), name)
        return value


def __dir__() -> list[str]:
    return __all__


if os.environ.get("PRODSYS_UNCOMPILED"):
    import_module("prodsys.kernels").ignore_extensions()
