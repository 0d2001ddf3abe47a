"""Settles what a plan means where a step has several readings.

PDDL's actions may share a name, and the text in a plan file may be meant in NFC or as it is spelt.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from heapq import heappop, heappush
from itertools import product

from prodsys.instance import Instance
from prodsys.language.nodes import Literal
from prodsys.language.program import Operator
from prodsys.language.values import Fact
from prodsys.simulator import Simulator
from prodsys.steps import RespeltStep, Step


def settled(instance: Instance, steps: Iterable[Step]) -> list[Step]:
    """The cheapest reading that is a valid plan; or else one that gets furthest, with the other steps as given."""
    steps = list(steps)
    operators = instance.program.operators
    names = [str(operator.name) for operator in operators]
    if len(set(names)) == len(names) and not any(isinstance(step, RespeltStep) for step in steps):
        return steps
    simulator = Simulator(instance)
    if all(not isinstance(step, RespeltStep) and len(simulator.operators.named(*step)) < 2 for step in steps):
        return steps
    found = _search(instance, simulator, steps)
    return found + steps[len(found) :]


def _search(instance: Instance, simulator: Simulator, steps: list[Step]) -> list[Step]:
    """Best first, by the cost above the least that each step could have. Where costs agree, that is depth first."""
    from prodsys.planning.objectives.checks import InvariantChecker

    none = frozenset[Fact]()
    trail: list[tuple[int, Step]] = []  # each step that was taken, with the index of the one before it
    queue = [(0.0, 0, -1, none)]  # the excess, minus the number of steps, the last of them, and the flipped facts
    seen, present, furthest = set[tuple[int, frozenset[Fact]]](), none, (0, -1)
    invariants = InvariantChecker(simulator)
    while queue:
        instance.budget.check()
        excess, rank, last, flipped = heappop(queue)
        length = -rank
        if (length, flipped) in seen:
            continue
        seen.add((length, flipped))
        flips, present = present ^ flipped, flipped
        gone = {(name, row) for name, row in flips if row in simulator.database.table(name)}
        simulator.change(gone, flips - gone)
        if invariants.violation():
            furthest = max(furthest, (length, last), key=lambda each: each[0])
            continue
        if length == len(steps) and simulator.goal_holds():
            furthest = length, last
            break
        if length > furthest[0]:
            furthest = length, last
        if length == len(steps):
            continue
        readings = list(_readings(instance, simulator, steps[length]))
        least = min((_least_cost(operator) for operator, _ in readings), default=0)
        for _, step in readings:
            if outcome := simulator.operators.outcome(*step):
                after = flipped.symmetric_difference((*outcome.gone, *outcome.added))
                heappush(queue, (excess + (outcome.cost - least), rank - 1, len(trail), after))
                trail.append((last, step))
    found, last = [], furthest[1]
    while last >= 0:
        last, step = trail[last]
        found.append(step)
    return found[::-1]


def _readings(instance: Instance, simulator: Simulator, step: Step) -> Iterator[tuple[Operator, Step]]:
    spelt = step.spelt if isinstance(step, RespeltStep) else step
    words = zip((spelt.name, *spelt.arguments), (step.name, *step.arguments), strict=True)
    for name, *arguments in product(*map(dict.fromkeys, words)):
        instance.budget.check()
        for operator in simulator.operators.named(name, tuple(arguments)):
            yield operator, Step(operator.name, tuple(arguments))


def _least_cost(operator: Operator) -> float:
    return operator.cost.value if isinstance(operator.cost, Literal) else 0
