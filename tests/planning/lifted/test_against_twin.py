"""The lifted space has the twin's states and steps, and each of its searches gives only what the twin accepts."""

from itertools import islice

import pytest
from hypothesis import note

import prodsys
from prodsys.limits import Budget, Meter
from prodsys.planning.instance import planning_instance
from prodsys.planning.lifted.elimination import shortened
from prodsys.planning.lifted.guided import RelaxedPlanSearch
from prodsys.planning.lifted.relaxed_rules import projections_of
from prodsys.planning.lifted.width import LiftedBFWS
from prodsys.planning.spaces.problems import LiftedProblem
from prodsys.search.algorithm import Status
from tests.planning.test_against_twin import pddl_tasks, program_tasks
from tests.twins.planner import cheapest_first, replay
from tests.twins.seeds import seeded

either_language = pytest.mark.parametrize("generate", [program_tasks, pddl_tasks])


def lifted(text):
    instance = planning_instance(prodsys.parse(text), None, Budget())
    return LiftedProblem(instance, Meter(instance.budget), "")


@either_language
@seeded(0.04)
def test_the_states_are_the_twins_in_whatever_order_they_are_visited(generate, rng):
    for text, twin, _ in generate(rng):
        note(text)
        problem = lifted(text)
        space, count = problem.space, problem.heuristic("goal-count")
        states, numbers = {0: twin.start}, {twin.start: 0}
        for _ in range(25):
            state = rng.choice(list(states))
            assert space.is_goal(state) == twin.is_goal(states[state])
            assert count.estimate(state) == 0 or not space.is_goal(state)
            space.expand(state)
            steps = twin.steps(states[state])
            assert sorted(map(tuple, map(problem.step, space.moves.to_array())), key=repr) == sorted(steps, key=repr)
            for move in space.moves.to_array():
                cost, after = steps[tuple(problem.step(move))]
                child = space.successor(state, move)
                assert space.cost(move) == pytest.approx(cost)
                assert (states.setdefault(child, after), numbers.setdefault(after, child)) == (after, child)


@either_language
@seeded(0.04)
def test_each_search_alone(generate, rng):
    for text, twin, best in generate(rng):
        note(text)
        problem = lifted(text)
        width = LiftedBFWS(problem.space, problem.meter)
        assert width.run() is (Status.SOLVED if best else Status.EXHAUSTED)
        if not best:
            assert width.states == len(list(islice(cheapest_first(twin), 1000)))
        runs = [(problem, width)]
        for projections in projections_of(problem.program).values():
            problem = lifted(text)
            search = RelaxedPlanSearch(problem.space, projections, problem.meter, lambda useful: None)
            assert search.run() is (Status.SOLVED if best else Status.GAVE_UP)  # so few moves are all in its sample
            runs.append((problem, search))
        for problem, search in runs if best else ():
            cost = replay(twin, map(problem.step, search.solution))
            assert replay(twin, map(problem.step, shortened(problem.space, search.solution, 1e6))) <= cost + 1e-9
