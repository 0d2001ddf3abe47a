"""The planner agrees with plain uniform-cost search on what can be solved, and at what least cost."""

from itertools import islice
from random import Random

import pytest
from hypothesis import note

import prodsys
from tests.twins import pddl
from tests.twins.decimal_programs import DecimalPlanningWriter
from tests.twins.planner import Ambiguous, ProgramSpace, cheapest_first, optimum, replay
from tests.twins.planning_programs import PlanningWriter
from tests.twins.seeds import seeded

ADMISSIBLE = ("blind", "max", "lmcut")
INADMISSIBLE = ("goal-count", "add", "ff", "landmarks")
MOST_STATES = 50


def explored(make_domain):
    """The first writer and domain with a state three steps away, and the cheapest of its states."""
    while True:
        writer, domain, space = make_domain()
        reached = list(islice(cheapest_first(space), MOST_STATES))
        if any(length >= 3 for *_, length in reached):
            return writer, domain, reached


def goals(rng, writer, reached):
    """Goals like the state that takes most steps, and like a mixture of two states, which may be out of reach."""
    start, furthest = reached[0][0], max(reached, key=lambda entry: entry[2])[0]
    (one, *_), (other, *_) = rng.sample(reached[len(reached) // 2 :], 2)
    return [writer.goal(start, furthest), writer.goal(start, one & other if rng.random() < 0.5 else one | other)]


def decided(tasks, reached):
    """Each text and space with its optimum, but those whose answer lies beyond the states that were reached."""
    for text, space in tasks:
        best = optimum(space, reached)
        if best or len(reached) < MOST_STATES:
            yield text, space, best


def program_tasks(rng, kind=PlanningWriter):
    def make_domain():
        writer = kind(rng)
        text = writer.domain()
        return writer, text, ProgramSpace(prodsys.parse(text))

    writer, domain, reached = explored(make_domain)
    texts = [domain + goal for goal in goals(rng, writer, reached)]
    return decided([(text, ProgramSpace(prodsys.parse(text))) for text in texts], reached)


def pddl_tasks(rng):
    def make_domain():
        writer = pddl.Writer(rng)
        task = writer.domain()
        return writer, task, task

    writer, domain, reached = explored(make_domain)
    tasks = [domain._replace(goal=goal) for goal in goals(rng, writer, reached)]
    return decided([(task.text(), task) for task in tasks], reached)


def check(text, space, best):
    note(text)
    program = prodsys.parse(text)
    for options in (
        *({"optimal": True, "heuristic": heuristic} for heuristic in (None, *ADMISSIBLE)),
        *({"heuristic": heuristic} for heuristic in (None, *INADMISSIBLE)),
        {"optimal": True, "lifted": True},
        {"lifted": True},
    ):
        note(options)
        result = prodsys.plan(program, **options)
        assert result.status == ("solved" if best else "unsolvable")
        if options.get("lifted"):
            assert result.stats["space"] == "lifted"
        if best:
            assert float(result.cost) == pytest.approx(float(replay(space, result.plan)))
            assert result.optimal or not options.get("optimal")
            if result.optimal:
                assert float(result.cost) == pytest.approx(float(best[0]))


@seeded(0.2)
def test_programs(rng):
    for task in program_tasks(rng):
        check(*task)


@seeded(0.06)
def test_programs_with_decimals(rng):
    for task in program_tasks(rng, DecimalPlanningWriter):
        check(*task)


@seeded(0.2)
def test_pddl(rng):
    for task in pddl_tasks(rng):
        check(*task)


@pytest.mark.parametrize("generate", [program_tasks, pddl_tasks])
def test_the_generated_tasks_are_not_vacuous(generate):
    tasks = [task for seed in range(20) for task in generate(Random(seed))]
    long = [text for text, _, best in tasks if best and best[1] >= 3]
    grounded = [text for text in long if prodsys.plan(prodsys.parse(text)).stats["space"] == "ground"]
    assert len(grounded) >= len(tasks) / 4
    assert any(best is None for *_, best in tasks)


@pytest.mark.parametrize("lifted", [False, True])
@pytest.mark.parametrize(
    "operator",
    ["operator take if ready, spare(?x) then has(?x), done", "operator take cost ?x if ready, spare(?x) then done"],
)
def test_a_step_with_two_outcomes_is_an_error(operator, lifted):
    program = prodsys.parse(f"facts spare(1), spare(2)\noperator start then ready\n{operator}\ngoal done")
    with pytest.raises(Ambiguous):
        list(cheapest_first(ProgramSpace(program)))
    with pytest.raises(prodsys.RunError, match=r"\?x"):
        prodsys.plan(program, lifted=lifted)


@pytest.mark.parametrize("lifted", [False, True])
def test_two_outcomes_are_no_error_in_a_state_that_is_never_reached(lifted):
    text = """
facts at(1)
operator move(?to) if at(?from), ?to = ?from + 1, ?to <= 3 then at(?to), not at(?from)
operator mark if at(?here) then marked(?here)
goal marked(2), marked(3)
"""
    assert prodsys.plan(prodsys.parse(text), optimal=True, lifted=lifted).cost == 4


def test_a_goal_with_an_argument_that_has_no_value_is_unsolvable():
    program = prodsys.parse("relation q(n)\noperator go then p(1)\ngoal p(min(?n for q(?n)))")
    assert prodsys.plan(program).status == "unsolvable"
