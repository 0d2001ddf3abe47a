"""Invariants and objectives on generated programs, against a search of every state."""

from itertools import islice
from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.planning.instance import planning_instance
from prodsys.planning.objectives.invariants import regressed
from prodsys.planning.objectives.searched import searched
from prodsys.simulator import Simulator
from tests.planning.objectives.programs import ConstrainedSpace, written
from tests.planning.tasks import linearisation, walk
from tests.twins.planner import cheapest_first, optimum, replay
from tests.twins.seeds import seeded

MOST_STATES = 30


def task(rng, invariants, objective):
    """A program with few states, its twin, and those states."""
    text, free = written(rng, invariants, objective)
    space = ConstrainedSpace(prodsys.parse(text), free)
    reached = list(islice(cheapest_first(space), MOST_STATES))
    if len(reached) == MOST_STATES:
        return task(rng, invariants, objective)
    note(text)
    return space.program, space, reached, free


def instance_of(program):
    return planning_instance(program, None, prodsys.Budget())


@seeded(0.05)
def test_the_cheapest_plan_that_keeps_the_invariants(rng):
    program, space, reached, _ = task(rng, rng.randint(1, 2), False)
    best = optimum(space, reached)
    result = prodsys.plan(program, optimal=True, lifted=rng.random() < 0.3)
    assert (result.status, result.cost) == (("solved", best[0]) if best else ("unsolvable", None))
    assert not best or (result.optimal and replay(space, result.plan) == best[0])


@seeded(0.05)
def test_the_best_objective(rng):
    program, space, reached, _ = task(rng, rng.choice([0, 0, 1]), True)
    values = [space.objective(state) for state, *_ in reached if space.is_goal(state)]
    best = (min if program.objective.keyword == "minimize" else max)(values, default=None)
    options = rng.choice([{"optimal": True}] * 3 + [{"anytime": True}, {"method": "uniform-cost", "optimal": True}])
    result = prodsys.plan(program, lifted=rng.random() < 0.2, **options)
    assert (result.status, result.objective) == ("solved" if values else "unsolvable", best)
    if values:
        assert result.optimal and replay(space, result.plan) == result.cost
        assert space.objective(space.end(result.plan)) == best


@seeded(0.05)
def test_regression_bars_just_the_steps_that_break_an_invariant(rng):
    while True:
        text, free = written(rng, 1, False)
        space = ConstrainedSpace(prodsys.parse(text), free)
        instance = instance_of(space.program)
        program, guards = regressed(instance, space.program.constraints)
        if not guards and space.is_allowed(space.start):
            break
    note(text)
    simulator, state = Simulator(instance._replace(program=program)), space.start
    for step in [*walk(rng, space, 12)[0], None]:
        found = {(each.name, row) for each in program.operators for row in simulator.operators.outcomes(each)}
        assert found == space.steps(state).keys()
        if step:
            simulator.take(step)
            state = space.steps(state)[step][1]


@seeded(0.05)
def test_validating_relaxing_and_repairing_a_walk(rng):
    text, free = written(rng, rng.randint(0, 2), rng.random() < 0.5)
    note(text := text.replace("\ngoal ", "\ngoal true # "))
    program = prodsys.parse(text)
    space = ConstrainedSpace(program, free)
    steps, end = walk(rng, free, 6)
    verdict = prodsys.validate(program, steps)
    states = (space.end(steps[:length]) for length in range(len(steps) + 1))
    broken = next((n for n, state in enumerate(states) if state is None or not space.is_allowed(state)), None)
    assert verdict.step == broken
    assert (verdict.status == "valid") == (broken is None and space.is_goal(end))
    if verdict.status == "valid":
        assert verdict.objective == (program.objective and space.objective(end))
        order = prodsys.relax(program, steps)
        for _ in range(10):
            other = space.end(linearisation(rng, order))
            assert other is not None and verdict.objective == (program.objective and space.objective(other))
    elif broken and not program.objective:
        assert space.is_goal(space.end(prodsys.repair(program, steps).plan))


@pytest.mark.parametrize("kind", ["regressed", "guarded", "costs", "attempts"])
def test_the_generated_programs_take_every_way(kind):
    def kinds(seed):
        instance = instance_of(prodsys.parse(written(Random(seed), 1, True)[0]))
        guards = regressed(instance, instance.program.constraints).guards
        return "guarded" if guards else "regressed", "attempts" if searched(instance).objective else "costs"

    assert any(kind in kinds(seed) for seed in range(12))
