"""Puts what a search does and proves in the words of the program."""

from __future__ import annotations

from collections.abc import Callable

from prodsys.language.printing import Printer
from prodsys.planning.options import METHODS, Event
from prodsys.planning.results import PlanResult
from prodsys.planning.spaces.problems import GroundProblem, Problem
from prodsys.search.algorithm import Trace
from prodsys.text import counted


def tracer(problem: Problem, trace: Callable[[Event], object]) -> Trace:
    printer = Printer(problem.program)

    def note(what: str, state: int, move: int, figures: dict[str, float]) -> None:
        subject = f"state {state}" + (f", after {printer.fact(*problem.step(move))}" if move >= 0 else "")
        trace(Event(what, subject, {**figures, "facts": problem.facts(state)}))

    return note


def exhausted(problem: Problem, states: int, pruned: int, is_reduced: bool = False) -> PlanResult:
    """The answer when a search has run out of states. `states` is 0 if it did not keep them."""
    reason = f"all {states:,} reachable states were searched"
    if states == 0:
        reason = "every path without a repeated state was searched"
    elif states == 1:
        reason = "the 1 reachable state was searched"
    if pruned:
        reason += f", leaving out what lies beyond {counted(pruned, 'proved dead end')}"
    if is_reduced or (isinstance(problem, GroundProblem) and problem.pruner.dropped_irrelevant):
        reason += "; facts and steps that cannot help with the goal were set aside"
    return PlanResult("unsolvable", reason=reason)


def unreachable(
    method: str, cause: str = "the goal cannot be reached, even if no step ever undid anything"
) -> PlanResult:
    """The answer when not even the delete relaxation has a plan."""
    if METHODS[method].complete:
        return PlanResult("unsolvable", reason=cause)
    return PlanResult("gave_up", reason=f"{method} has nowhere to start, as {cause}")
