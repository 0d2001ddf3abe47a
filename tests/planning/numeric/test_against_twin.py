"""With numbers as state variables, the planner agrees with plain uniform-cost search."""

from decimal import Decimal
from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.database.types import plain_value
from prodsys.grounding import choice
from prodsys.grounding.numeric import state_variables
from prodsys.grounding.printing import GroundPrinter
from prodsys.grounding.relevance import Pruner
from prodsys.instance import instance_from
from prodsys.planning.ground_space import GroundSpace
from prodsys.planning.statistics import SearchStatistics
from tests.planning.test_against_twin import decided, explored, goals
from tests.twins.numeric_programs import MoneyWriter, NumericWriter
from tests.twins.planner import ProgramSpace, replay
from tests.twins.seeds import seeded

OPTIONS = [{"optimal": True}, {"optimal": True, "heuristic": "max"}, {}, {"heuristic": "ff"}, {"anytime": True}]


@pytest.fixture(autouse=True, scope="module")
def always_numbers():
    """These ranges are so small that they would be enumerated."""

    def without_look_ups(*given):
        return (variables := found(*given)) and variables._replace(has_look_ups=False)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choice, "_MOST_TRIAL", 0)
        found = state_variables.state_variables
        patch.setattr(state_variables, "state_variables", without_look_ups)
        yield


def tasks(rng, kind):
    def make_domain():
        writer = kind(rng)
        text = writer.domain()
        return writer, text, ProgramSpace(prodsys.parse(text))

    writer, domain, reached = explored(make_domain)
    texts = [domain + goal for goal in goals(rng, writer, reached)]
    return decided([(text, ProgramSpace(prodsys.parse(text))) for text in texts], reached)


def grounding_of(program, prefers_facts=False):
    start = instance_from(program, None, prodsys.Budget())
    return choice.planning_grounding(
        program, start.facts, lambda facts: start._replace(facts=facts).database(), prefers_facts
    )


def walk(rng, twin, grounding):
    """Checks that the same steps apply in each state, and yields its numbers and the twin's facts."""
    meter = SearchStatistics(prodsys.Budget()).meter
    space = GroundSpace(Pruner(grounding.task, meter).pruned(True), meter)
    state, facts = 0, twin.start
    for _ in range(25):
        space.expand(state)
        moves = {grounding.step(space.task.steps[move]): move for move in space.moves.to_array()}
        steps = twin.steps(facts)
        assert (moves.keys(), space.is_goal(state)) == (steps.keys(), twin.is_goal(facts))
        yield space.numbers(state) if space.task.numbers else [], facts
        if steps:
            note(step := rng.choice(sorted(steps)))
            state, facts = space.successor(state, moves[step]), steps[step][1]


@pytest.mark.parametrize("kind", [NumericWriter, MoneyWriter])
@seeded(0.15)
def test_plans_and_proofs(kind, rng):
    for text, space, best in tasks(rng, kind):
        note(text)
        for options in OPTIONS:
            note(options)
            result = prodsys.plan(space.program, **options)
            assert result.status == ("solved" if best else "unsolvable")
            if best:
                assert plain_value(result.cost) == replay(space, result.plan)
                assert result.optimal or not options.keys() & {"optimal", "anytime"}
                assert plain_value(result.cost) == best[0] or not result.optimal


@seeded(0.3)
def test_sums_of_decimals_as_gates(rng):
    """As for the classical methods, and a classical export."""
    note(text := MoneyWriter(rng).domain(changes_of_cash=0) + "goal cash(?c), ?c > bill() + 0.1")
    twin = ProgramSpace(prodsys.parse(text))
    grounding = grounding_of(twin.program, prefers_facts=True)
    assert grounding.arithmetic is None
    for _ in walk(rng, twin, grounding):
        pass


def with_floats(rng):
    return NumericWriter(rng).domain() + "goal cash(?c), ?c > 4, tank(level=?l, heat=?h), ?l > ?h"


def with_decimals(rng):
    return MoneyWriter(rng, is_wide=True).domain() + "goal cash(?c), ?c > bill() + 0.1"


@pytest.mark.parametrize("written", [with_floats, with_decimals])
@seeded(0.3)
def test_the_same_steps_apply_along_a_walk(written, rng):
    note(text := written(rng))
    twin = ProgramSpace(prodsys.parse(text))
    grounding = grounding_of(twin.program)
    for numbers, facts in walk(rng, twin, grounding):
        if written is with_decimals:
            (cash,) = (row[0] for name, row in facts if name == "cash")
            assert Decimal(GroundPrinter(grounding).terms.number(0, numbers[0])) == cash.standard()


@pytest.mark.parametrize("written", [with_floats, with_decimals])
def test_the_generated_programs_are_numeric(written):
    groundings = [grounding_of(prodsys.parse(written(Random(seed)))) for seed in range(10)]
    assert all("cash number 0" in dict(grounding.arithmetic.variables.keys()) for grounding in groundings)
