"""The search methods by name, what each guarantees, and their settings. It imports none of them."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from math import inf
from typing import Literal

from prodsys.errors import InputError
from prodsys.text import suggest
from prodsys.tuples import NamedTuple

COUNTERS = ("states", "expanded", "generated", "dead_ends", "reopened", "peak_open", "peak_closed")


class SearchMethod(NamedTuple):
    """A `complete` method proves that there is no path by failing.

    `guidance` is the heuristic that it wants: "none", "any" or "admissible". `cheapest` says when its path is
    a cheapest one: "never", "if costs are equal", or "always" (given an admissible heuristic, if it takes one).
    """

    complete: bool
    guidance: Literal["none", "any", "admissible"]
    cheapest: Literal["never", "if costs are equal", "always"]


METHODS = {
    "generate-and-test": SearchMethod(False, "none", "never"),
    "breadth-first": SearchMethod(True, "none", "if costs are equal"),
    "depth-first": SearchMethod(True, "none", "never"),
    "iterative-deepening": SearchMethod(True, "none", "if costs are equal"),
    "uniform-cost": SearchMethod(True, "none", "always"),
    "greedy": SearchMethod(False, "any", "never"),
    "best-first": SearchMethod(True, "any", "never"),
    "astar": SearchMethod(True, "admissible", "always"),
    "weighted-astar": SearchMethod(True, "any", "never"),
    "idastar": SearchMethod(True, "admissible", "always"),
    "beam": SearchMethod(False, "any", "never"),
    "hill-climbing": SearchMethod(False, "any", "never"),
}


class SearchSettings(NamedTuple):
    seed: int = 0
    weight: float = 2.0  # weighted-astar: of the heuristic
    width: int = 100  # beam: the states kept at each depth
    tries: int = 100_000  # generate-and-test: the candidates
    # hill-climbing: the best move or the first that helps; and how many of each way out of being stuck.
    steepest: bool = True
    sideways: int = 100  # in a row
    backtracks: int = 100
    jumps: int = 10
    restarts: int = 10
    goal_order: str = "auto"  # goal-stack: one of GOAL_ORDERS
    trace_all: bool = False  # partial-order: trace the whole search, and not only the way to the plan


GOAL_ORDERS = ("auto", "written")
_USERS = {
    "weight": "weighted-astar",
    "width": "beam",
    "tries": "generate-and-test",
    "goal_order": "goal-stack",
    "trace_all": "partial-order",
}


def settings_of(
    given: Mapping[str, float | str], methods: Collection[str], keywords: Collection[str] = ()
) -> SearchSettings:
    """A setting that none of the methods has is refused, as it would change nothing without a word.

    A name that is no setting may be a slip for one of the caller's `keywords`.
    """
    for name, value in given.items():
        if name in ("time_limit", "memory_limit"):
            raise InputError(f"there is no setting {name}", hint=f"pass budget=prodsys.Budget({name}={value!r})")
        if name not in SearchSettings._fields:
            known = f"the settings are: {', '.join(SearchSettings._fields)}"
            hint = suggest(name, [*SearchSettings._fields, *keywords], known)
            raise InputError(f"there is no setting {name}", hint=hint)
        least = -inf if name == "seed" else 1 if name in ("weight", "width", "tries") else 0
        if name == "goal_order":
            if value not in GOAL_ORDERS:
                raise InputError(f"goal_order must be {' or '.join(GOAL_ORDERS)}, not {value!r}")
        elif name == "trace_all":
            if not isinstance(value, bool):
                raise InputError(f"trace_all must be True or False, not {value!r}")
        elif not (
            isinstance(value, int | float) and (name == "weight" or isinstance(value, int)) and least <= value < inf
        ):
            kind = "a number" if name == "weight" else "a whole number"
            bound = "" if name == "seed" else f", {least} or more"
            raise InputError(f"{name} must be {kind}{bound}, not {value!r}")
        if name != "seed" and (user := _USERS.get(name, "hill-climbing")) not in methods:
            raise InputError(f"{name} is a setting of {user} alone", hint=f"choose the method {user}, or leave it out")
    return SearchSettings(**given)  # type: ignore[arg-type]


def require_method(name: str, known: dict[str, SearchMethod]) -> SearchMethod:
    if name not in known:
        raise InputError(
            f"there is no method {name}", hint=suggest(str(name), known, f"choose from: {', '.join(known)}")
        )
    return known[name]
