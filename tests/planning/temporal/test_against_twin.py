"""The temporal planner on generated programs, judged by the twin. Each goal is one that a random schedule reaches."""

import prodsys
from prodsys.containers import BatchedMeter
from prodsys.limits import Meter
from prodsys.planning.instance import planning_instance
from prodsys.planning.options import Request
from prodsys.planning.planner import Planner
from prodsys.planning.temporal.deadlines import EarliestTimes
from tests.twins.seeds import seeded
from tests.twins.temporal import FAILS, exact, judge, random_plan
from tests.twins.temporal_programs import OBJECTS, Generator


def with_reached_goal(rng, is_pddl, plain):
    """A model, and the makespan of some plan for it."""
    while True:
        model = Generator(rng, is_pddl, plain).model()
        verdict = judge(model, random_plan(rng, model))
        if verdict != FAILS and (changed := sorted(verdict.state[0] ^ model.atoms)):
            atoms = rng.sample(changed, min(len(changed), 3))
            goal = [("atom", *atom) if atom in verdict.state[0] else ("not", ("atom", *atom)) for atom in atoms]
            return model._replace(goal=("and", *goal)), verdict.makespan


def planned(model, **options):
    instance = planning_instance(prodsys.parse(model.text), None, prodsys.Budget())
    return Planner(instance, Request(**options), 30_000_000).run()


def check(model, result):
    plan = [(name, thing, *times) for (name, (thing,)), times in zip(result.plan, result.schedule, strict=True)]
    verdict = judge(model, plan, is_strict=False)
    assert verdict.status == "valid", model.text
    assert abs(verdict.makespan - exact(result.makespan)) < 1e-9
    assert [start for start, _ in result.schedule] == sorted(start for start, _ in result.schedule)


def least_makespan(model, steps, plan=()):
    """Of the plans with at most so many more steps, each starting at 0 or as another ends; None if there is none."""
    verdict = judge(model, plan, is_strict=False)
    if verdict.status == "valid" or verdict == FAILS or not steps:
        return verdict.makespan if verdict.status == "valid" else None
    now = plan[-1][2] if plan else 0
    starts = {now, *(end for *_, start, length in plan if (end := round(start + length, 6)) > now)}
    longer = [
        (*plan, (action.name, thing, start, action.bounds[0][1]))
        for action in model.actions
        for thing in OBJECTS
        for start in starts
    ]
    return min((m for each in longer if (m := least_makespan(model, steps - 1, each)) is not None), default=None)


@seeded(0.5)
def test_a_schedule_is_found_wherever_there_is_one(rng):
    model, makespan = with_reached_goal(rng, False, rng.random() < 0.4)
    result = planned(model, optimal=True)
    assert result.status == "solved", model.text
    check(model, result)
    assert not result.optimal or exact(result.makespan) <= makespan, model.text


@seeded(0.1)
def test_an_optimal_makespan_is_that_of_brute_force(rng):
    is_plain = rng.random() < 0.5
    model, _ = with_reached_goal(rng, False, is_plain)
    result, least = planned(model, optimal=True), least_makespan(model, 3)
    assert result.optimal or not is_plain, model.text
    if result.optimal:
        assert exact(result.makespan) == least if len(result.plan) <= 3 else least is None or result.makespan <= least


@seeded(0.2)
def test_a_sequence_from_any_method_is_scheduled_safely(rng):
    model, _ = with_reached_goal(rng, False, False)
    check(model, planned(model, **rng.choice([{"method": "breadth-first"}, {"lifted": True}, {"heuristics": ("ff",)}])))


@seeded(0.5)
def test_durative_actions_are_never_wrongly_unsolvable(rng):
    is_plain = rng.random() < 0.5
    model, _ = with_reached_goal(rng, True, is_plain)
    result = planned(model)
    assert result.status != "unsolvable", model.text
    assert result.status == "solved" or not is_plain or any(each.bounds == (("=", 0),) for each in model.actions)
    if result.status == "solved":
        check(model, result)


@seeded(0.2)
def test_unsolvable_means_that_no_random_schedule_reaches_the_goal(rng):
    model = Generator(rng, rng.random() < 0.6).model()
    result = planned(model)
    if result.status == "solved":
        check(model, result)
    elif result.status == "unsolvable":
        assert all(judge(model, random_plan(rng, model)).status != "valid" for _ in range(5)), model.text


@seeded(0.5)
def test_the_earliest_times_never_rule_out_a_goal_that_a_schedule_reaches(rng):
    model, _ = with_reached_goal(rng, True, rng.random() < 0.3)
    instance = planning_instance(prodsys.parse(model.text), None, prodsys.Budget())
    earliest = EarliestTimes(instance, lambda _: instance.database(), BatchedMeter(Meter(instance.budget)))
    verdict = earliest.verdict()
    assert not earliest.is_out_of_reach, model.text
    assert verdict is None or verdict.status != "unsolvable", model.text
