"""With numbers as state variables, the planner agrees with plain uniform-cost search."""

from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.grounding import choice
from prodsys.grounding.numeric import state_variables
from prodsys.grounding.relevance import Pruner
from prodsys.instance import instance_from
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.statistics import SearchStatistics
from tests.planning.test_against_twin import decided, explored, goals
from tests.twins.numeric_programs import NumericWriter
from tests.twins.planner import ProgramSpace, replay
from tests.twins.seeds import seeded

OPTIONS = [{"optimal": True}, {"optimal": True, "heuristic": "max"}, {}, {"heuristic": "ff"}, {"anytime": True}]


@pytest.fixture(autouse=True, scope="module")
def always_numbers():
    """These ranges are so small that they would be enumerated."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "_MOST_TRIAL", 0)
        found = state_variables.state_variables
        patch.setattr(state_variables, "state_variables", lambda *given: found(*given)._replace(has_look_ups=False))
        yield


def tasks(rng):
    def make_domain():
        writer = NumericWriter(rng)
        text = writer.domain()
        return writer, text, ProgramSpace(prodsys.parse(text))

    writer, domain, reached = explored(make_domain)
    texts = [domain + goal for goal in goals(rng, writer, reached)]
    return decided([(text, ProgramSpace(prodsys.parse(text))) for text in texts], reached)


def grounding_of(program):
    start = instance_from(program, None, prodsys.Budget())
    return choice.planning_grounding(program, start.facts, lambda facts: start._replace(facts=facts).database(), False)


@seeded(0.15)
def test_plans_and_proofs(rng):
    for text, space, best in tasks(rng):
        note(text)
        for options in OPTIONS:
            note(options)
            result = prodsys.plan(space.program, **options)
            assert result.status == ("solved" if best else "unsolvable")
            if best:
                assert result.cost == replay(space, result.plan)
                assert result.optimal or not options.keys() & {"optimal", "anytime"}
                assert result.cost == best[0] or not result.optimal


@seeded(0.3)
def test_the_same_steps_apply_along_a_walk(rng):
    note(text := NumericWriter(rng).domain() + "goal cash(?c), ?c > 4, tank(level=?l, heat=?h), ?l > ?h")
    twin, meter = ProgramSpace(prodsys.parse(text)), SearchStatistics(prodsys.Budget()).meter
    grounding = grounding_of(twin.program)
    space = GroundSpace(Pruner(grounding.task, meter).pruned(True), meter)
    state, facts = 0, twin.start
    for _ in range(25):
        space.expand(state)
        moves = {grounding.step(space.task.steps[move]): move for move in space.moves.to_array()}
        steps = twin.steps(facts)
        assert (moves.keys(), space.is_goal(state)) == (steps.keys(), twin.is_goal(facts))
        if steps:
            note(step := rng.choice(sorted(steps)))
            state, facts = space.successor(state, moves[step]), steps[step][1]


def test_the_generated_programs_are_numeric():
    groundings = [
        grounding_of(prodsys.parse(NumericWriter(Random(seed)).domain() + "goal hot(a)")) for seed in range(10)
    ]
    assert all(grounding.task.numbers and grounding.task.numbers.initial for grounding in groundings)
