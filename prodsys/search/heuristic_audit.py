"""Heuristic audit: whether an estimate is admissible, consistent (monotonic), and more informed than another."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from prodsys import display
from prodsys.errors import LimitReached
from prodsys.limits import Budget
from prodsys.search.algorithm import Status
from prodsys.search.exploration import Exploration

DEFAULT_LIMIT = 2_000_000
INTERRUPTION = "interrupted while exploring"


class CounterExample(NamedTuple):
    """A state, the path to it, and the figures that refute the claim there."""

    state: Any
    path: tuple[Any, ...]
    estimate: float
    bound: float  # what the estimate had to stay within, or to reach
    explanation: str


class Audit(NamedTuple):
    """Each verdict is True, False with a counter-example, or None: not asked, or the space was not finished.

    `status` is "audited" if every question has its answer, and else "gave_up".
    """

    status: Literal["audited", "gave_up"]
    admissible: bool | None
    monotonic: bool | None
    more_informed: bool | None
    states: int
    counter_examples: dict[str, CounterExample]
    reason: str = ""

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)


def judge(
    exploration: Exploration,
    has_rival: bool,
    budget: Budget,
    state_of: Callable[[int], object],
    step_of: Callable[[int], object],
    catch_interrupt: bool = False,
) -> Audit:
    """Explore, and give the verdicts. A "no" needs one example, but a "yes" needs the whole space."""
    reason = ""
    try:
        exploration.run()
    except LimitReached as limit:
        reason = limit.message
    except KeyboardInterrupt:
        if not catch_interrupt:
            raise
        reason = INTERRUPTION
    # Describing a state is work too, and a limit that has passed must not take the counter-examples with it.
    limits = budget.time_limit, budget.memory_limit
    budget.lift()
    try:
        return _verdicts(exploration, has_rival, reason, state_of, step_of)
    finally:
        budget.time_limit, budget.memory_limit = limits


def _figure(number: float) -> str:
    """With all its digits, as an estimate and its bound may differ only in the last."""
    return str(int(number)) if abs(number) < 2**53 and number % 1 == 0 else f"{number:.15g}"


def _verdicts(
    exploration: Exploration,
    has_rival: bool,
    reason: str,
    state_of: Callable[[int], object],
    step_of: Callable[[int], object],
) -> Audit:
    exploration.compare()
    estimates = exploration.estimates.data
    is_complete = exploration.status is Status.EXHAUSTED
    examples = {}

    def example(state: int, bound: float, explanation: str) -> CounterExample:
        path = tuple(map(step_of, exploration.path_to(state)))
        text = f"the estimate is {_figure(estimates[state])}, {explanation}"
        return CounterExample(state_of(state), path, estimates[state], bound, text)

    if (state := exploration.overestimated) >= 0:
        cost = exploration.true_costs.data[state]
        examples["admissible"] = example(state, cost, f"but a goal can be reached at a cost of {_figure(cost)}")
    if (state := exploration.drop_from) >= 0:
        cost, after = exploration.space.cost(exploration.drop_move), estimates[exploration.drop_to]
        drop = f"but after {step_of(exploration.drop_move)}, which costs {_figure(cost)}, it is {_figure(after)}"
        examples["monotonic"] = example(state, cost + after, drop)
    elif "admissible" in examples:  # with no drop, only an estimate above 0 at a goal can be to blame
        costs = exploration.true_costs
        raised = (state for state in range(costs.size) if costs.data[state] == 0 < estimates[state])
        if (state := next(filter(exploration.space.is_goal, raised), -1)) >= 0:
            examples["monotonic"] = example(state, 0, "but this is a goal, where it must be 0")
    if (state := exploration.below_rival) >= 0:
        other = exploration.rival_estimate
        examples["more_informed"] = example(state, other, f"but the other's is {_figure(other)}")
    elif has_rival and is_complete and exploration.above_rival < 0:
        examples["more_informed"] = example(0, estimates[0], "and here as everywhere the other's is the same")
    asked = ["admissible", "monotonic", "more_informed"] if has_rival else ["admissible", "monotonic"]
    verdicts = [False if claim in examples else is_complete or None for claim in asked] + [None]
    reason = (reason or exploration.failure) if None in verdicts[: len(asked)] else ""
    return Audit(
        "gave_up" if reason else "audited", verdicts[0], verdicts[1], verdicts[2], exploration.states, examples, reason
    )
