"""Mutexes are true, and partial-order planning loses no plan by them."""

from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.limits import Budget, Meter
from prodsys.planning.classical import mutexes, pocl
from prodsys.planning.instance import planning_instance
from prodsys.planning.spaces.problems import GroundProblem
from tests.planning.tasks import Remembering, check_order, example, switches
from tests.twins.planner import ProgramSpace
from tests.twins.seeds import seeded


@seeded(1)
def test_no_reachable_state_has_a_mutex_or_applies_an_unusable_operator(rng):
    text, _ = switches(rng)
    for number in range(rng.randint(0, 2)):
        when, effect, always = rng.sample("abcdef", 3)
        text += f"\noperator when{number} then {always}, forall ({when}: {rng.choice(['', 'not '])}{effect})"
    note(text)
    instance = planning_instance(prodsys.parse(text), None, Budget())
    problem = GroundProblem(instance, Meter(instance.budget), whole=True, with_own_heuristic=False)
    space, found, states = problem.space, mutexes.Mutexes(problem.task, problem.meter), [0]
    for state in states:
        holding = {literal for literal in range(2 * problem.task.basic_count) if space.holds(state, literal)}
        assert all(holding.isdisjoint(found.of(literal)) for literal in holding)
        space.expand(state)
        for move in space.moves.to_array():
            assert move in found.usable
            if (after := space.successor(state, move)) not in states:
                states.append(after)


@seeded(0.5)
def test_what_is_solved_without_mutexes_is_solved_with_them(rng):
    text, space = switches(rng)
    note(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pocl, "_TURN", 100)
        patch.setattr(pocl, "MAX_PLANS", 300)
        patch.setattr(mutexes, "MOST_ATOMS", -1)
        without = prodsys.plan(prodsys.parse(text), method="partial-order")
    if without.status == "solved":
        check_order(rng, space, prodsys.plan(prodsys.parse(text), method="partial-order").order)


@pytest.mark.parametrize(
    ("name", "goal", "steps", "most_plans"),
    [
        ("three_places", None, 7, 4000),
        ("sussman", None, 6, 600),
        ("spare_tyre", None, 3, 100),
        ("air_cargo", None, 6, 100),
        ("shopping", None, 6, 100),
        ("monkey", None, 4, 100),
        ("blocks", None, 4, 200),
        ("blocks", "on(B, D), on(D, C), on(C, A)", 8, 600),
    ],
)
def test_a_textbook_task_takes_few_partial_plans(name, goal, steps, most_plans):
    result = prodsys.plan(example(name), method="partial-order", goal=goal)
    assert len(result.plan) == steps and result.stats["generated"] < most_plans
    if goal is None:
        check_order(Random(0), Remembering(ProgramSpace(example(name))), result.order)


def test_a_goal_that_holds_at_first_is_not_kept_where_it_has_to_be_undone():
    operators = example("blocks")
    engine = prodsys.Engine(operators)
    for step in prodsys.plan(operators, goal="on(A, B), on(B, C), on(C, D)").plan:
        engine.apply(step)
    result = prodsys.plan(engine, method="partial-order", goal="on(D, A), on(A, B), on(B, C)")
    assert result.cost == 12 and result.stats["generated"] < 10_000


def test_goals_that_exclude_each_other_end_the_search_at_once():
    result = prodsys.plan(example("sussman"), method="partial-order", goal="on(A, B), clear(B)")
    assert (result.status, result.stats["generated"]) == ("gave_up", 0)
    assert "on(A, B)" in result.reason and "clear(B)" in result.reason
