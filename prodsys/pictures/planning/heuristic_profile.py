"""The heuristic along a plan, beside the cost that really remains."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate

from prodsys.errors import Error, LimitReached
from prodsys.grounding.task import Ungroundable
from prodsys.instance import Instance
from prodsys.limits import Meter
from prodsys.pictures.charts import chart
from prodsys.pictures.markup import Html, tag
from prodsys.pictures.page import RenderBudget
from prodsys.planning.ground_space import AmbiguousStep
from prodsys.planning.objectives.searched import searched
from prodsys.planning.options import HEURISTICS
from prodsys.planning.spaces.problems import problem_of
from prodsys.search.algorithm import Search
from prodsys.steps import Step


def heuristic_profile(start: Instance, steps: Sequence[Step], used: str, lifted: bool) -> Html | None:
    """`used` is what the search went by. If that was no single heuristic, the usual one stands in."""
    with suppress(Error, AmbiguousStep, Ungroundable):  # in a state that only the heuristic or a side road reaches
        try:
            return _chart(start._replace(budget=RenderBudget()), steps, used, lifted)
        except LimitReached:
            return tag("p.left-out", "The heuristic along the plan is left out: it takes too long to work out.")
    return None


def _chart(start: Instance, steps: Sequence[Step], used: str, lifted: bool) -> Html | None:
    problem = problem_of(searched(start).instance, Meter(start.budget), [used], whole=True, lifted=lifted)
    name = problem.usable(used if used in HEURISTICS and used != "blind" else None, False)
    walk = Search(problem.space, problem.heuristic(name), problem.meter)
    walk.enter(0, -1, -1)
    state, estimates, costs = 0, [walk.estimate(0)], []
    for step in steps:
        move = next((move for move in walk.expand(state).to_array() if problem.step(move) == step), None)
        if move is None:  # it changes nothing, and so is not in the space
            return None
        costs.append(problem.space.cost(move))
        state, before = walk.successor(state, move), state
        walk.enter(state, before, move)
        estimates.append(walk.estimate(state))
    remaining = list(accumulate(reversed(costs), initial=0.0))[::-1]
    series = {f"estimate of {name}": list(enumerate(estimates)), "cost to go": list(enumerate(remaining))}
    return chart("along the plan, by step", series)
