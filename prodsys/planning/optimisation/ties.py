"""Action elimination for the steps that do not bear on the objective, which a search by it takes for free."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from prodsys.errors import RunError
from prodsys.instance import Instance
from prodsys.matching.operators import Outcome
from prodsys.matching.runtime import total
from prodsys.simulator import Simulator
from prodsys.steps import Step

_MOST_TRIES = 20_000  # steps taken in all


def without_needless_steps(instance: Instance, steps: Sequence[Step]) -> list[Step]:
    """Leaves out each free step, and the later ones that then do not apply, if the rest is a plan at no more cost."""
    simulator, done, rest, tries = Simulator(instance), list[Step](), list(steps), 0
    costs = [outcome.cost for outcome in (_undone(simulator, rest) or {}).values()]
    while rest and tries < _MOST_TRIES:
        instance.budget.check()
        if costs[0] == 0:
            tries += len(rest)
            taken = _undone(simulator, rest[1:])
            if taken is not None and total(each.cost for each in taken.values()) <= total(costs):
                rest, costs = [rest[1 + place] for place in taken], [each.cost for each in taken.values()]
                continue
        simulator.take(rest[0])
        done.append(rest.pop(0))
        del costs[0]
    return done + rest


def _undone(simulator: Simulator, steps: Sequence[Step]) -> dict[int, Outcome] | None:
    """By place, the outcomes of the steps that apply, if they reach the goal. It leaves the simulator as it was."""
    taken: dict[int, Outcome] = {}
    is_plan = False
    with suppress(RunError):  # the plan has no need to go where that was raised
        for place, step in enumerate(steps):
            if outcome := simulator.operators.outcome(*step):
                taken[place] = outcome
                simulator.change(outcome.gone, outcome.added)
        is_plan = simulator.goal_holds()
    for gone, added, _ in reversed(taken.values()):
        simulator.change(added, gone, derive=False)
    simulator.refresh()
    return taken if is_plan else None
