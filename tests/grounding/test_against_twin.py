"""On generated programs, the ground task has the naive interpreter's steps, costs, states and goals."""

from itertools import islice

from hypothesis import note

import prodsys
from prodsys.grounding.task import Ungroundable
from tests.grounding.tasks import Grounded
from tests.twins.planner import ProgramSpace, cheapest_first, optimum
from tests.twins.planning_programs import PlanningWriter
from tests.twins.seeds import seeded

MOST_STATES = 15


def groundable(rng):
    """The first program that grounds and has a few states, as text, as a task and as its twin, and those states."""
    for _ in range(100):
        writer = PlanningWriter(rng)
        domain = writer.domain()
        reached = list(islice(cheapest_first(ProgramSpace(prodsys.parse(domain))), MOST_STATES))
        if len(reached) < 4:
            continue
        text = domain + writer.goal(reached[0][0], rng.choice(reached[1:])[0])
        try:
            task = Grounded(text)
        except Ungroundable:
            continue
        note(text)
        return text, task, ProgramSpace(task.program), reached
    raise AssertionError("no generated program grounds")


@seeded(0.15)
def test_each_state_has_the_same_successors(rng):
    _, task, twin, reached = groundable(rng)
    atoms = {fact: atom for atom, fact in task.facts.items()}
    fluents = task.grounding.relaxation.basic_fluents

    def ground(state):
        return frozenset({0, *(atoms[fact] for fact in state if fact[0] in fluents)})

    assert task.start == ground(twin.start)
    for state, *_ in reached:
        assert task.is_goal(ground(state)) == twin.is_goal(state)
        expected = {(step, cost, ground(after)) for step, (cost, after) in twin.steps(state).items()}
        assert set(task.successors(ground(state))) == expected


class TaskSpace:
    def __init__(self, task):
        self.start, self.is_goal, self._task = task.start, task.is_goal, task

    def steps(self, state):
        return {number: outcome[1:] for number, outcome in enumerate(self._task.successors(state))}


@seeded(0.15)
def test_pruning_keeps_the_least_cost(rng):
    while True:
        text, _, twin, reached = groundable(rng)
        best = optimum(twin, reached)
        if best or len(reached) < MOST_STATES:
            break
    for prune in ("unreachable", "irrelevant"):
        space = TaskSpace(Grounded(text, prune))
        found = optimum(space, cheapest_first(space))
        assert (found and found[0]) == (best and best[0])
