"""The planner's choices by name, apart from the planner so that the command line starts without it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from prodsys.errors import InputError
from prodsys.language.program import Program
from prodsys.search import options
from prodsys.search.options import SearchMethod, SearchSettings, require_method
from prodsys.text import suggest
from prodsys.tuples import NamedTuple

if TYPE_CHECKING:
    from prodsys.planning.results import PlanResult

MOST_JOBS = 64
HEURISTICS = ("blind", "goal-count", "max", "add", "ff", "landmarks", "lmcut", "file")
ADMISSIBLE = ("blind", "max", "lmcut")
LIFTED_HEURISTICS = ("blind", "goal-count", "file")
PLAN_SPACE_METHODS = ("goal-stack", "partial-order")
METHODS = {
    "auto": SearchMethod(True, "any", "never"),
    **dict.fromkeys(PLAN_SPACE_METHODS, SearchMethod(False, "none", "never")),
    **options.METHODS,
}


class Unhandled(InputError):
    """A problem has a feature that a method lacks."""

    @classmethod
    def by(cls, method: str, feature: str) -> Unhandled:
        return cls(f"{method} does not handle {feature}", hint="use a state-space method, such as auto")


class Event(NamedTuple):
    """One step of a method's reasoning. A detail is a number, a text, or a list of texts."""

    action: str
    subject: str
    details: dict[str, Any]


class Request(NamedTuple):
    method: str = "auto"
    heuristics: tuple[str, ...] = ()
    optimal: bool = False
    lifted: bool = False
    relax: bool = False
    settings: SearchSettings = SearchSettings()
    trace: Callable[[Event], object] | None = None
    anytime: bool = False
    jobs: int = 1
    on_plan: Callable[[PlanResult], object] | None = None

    def check(self, program: Program) -> None:
        kind = require_method(self.method, METHODS)
        check_heuristics(self.heuristics, program)
        if len(self.heuristics) > 1 and self.method != "hill-climbing":
            raise InputError(f"{self.method} takes one heuristic", hint="only hill-climbing uses several in turn")
        if self.method in PLAN_SPACE_METHODS and (self.heuristics or self.lifted):
            raise InputError(
                f"{self.method} works on the ground task, with a heuristic of its own", hint="leave the option out"
            )
        if self.settings.trace_all and not self.trace:
            raise InputError("trace_all needs a trace", hint="pass a function as trace=, or leave it out")
        if type(self.jobs) is not int or not 1 <= self.jobs <= MOST_JOBS:
            raise InputError(f"jobs must be a whole number from 1 to {MOST_JOBS}, not {self.jobs!r}")
        if (self.anytime or self.jobs > 1) and self.method != "auto":
            option = "anytime" if self.anytime else "jobs"
            raise InputError(f"{option} is for the method auto alone", hint="leave out the method")
        if self.jobs > 1 and (self.heuristics or self.lifted or self.trace):
            hint = "leave out the heuristic, lifted and trace"
            raise InputError("with several jobs, each chooses its own search", hint=hint)
        if self.optimal and self.method != "auto" and kind.cheapest == "never":
            hint = "use auto, astar, idastar or uniform-cost"
            raise InputError(f"{self.method} cannot prove a plan optimal", hint=hint)


def check_heuristics(names: Sequence[str], program: Program) -> None:
    for name in names:
        if name not in HEURISTICS:
            hint = suggest(str(name), HEURISTICS, f"choose from: {', '.join(HEURISTICS)}")
            raise InputError(f"there is no heuristic {name}", hint=hint)
        if name == "file" and not program.heuristic:
            raise InputError("the program has no heuristic of its own", hint="add a `heuristic` statement")
