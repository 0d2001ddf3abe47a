import math

import pytest

import prodsys
from prodsys import Budget, Step
from prodsys.planning.instance import planning_instance
from prodsys.planning.schedules.footprints import footprints_of
from prodsys.planning.schedules.orderings import orderings_of
from prodsys.planning.schedules.schedules import STEP_END, STEP_START, TIMED_LITERAL, Happening
from prodsys.planning.schedules.validation import replayed, replayed_in_order
from tests.twins.seeds import seeded
from tests.twins.temporal import FAILS, judge, mutated, random_plan
from tests.twins.temporal_programs import Generator

LANGUAGES = pytest.mark.parametrize("is_pddl", [False, True], ids=["pddl-lite", "PDDL"])


def parts(plan):
    return [Step(name, (thing,)) for name, thing, *_ in plan], [tuple(step[2:]) for step in plan]


def status(verdict):
    if verdict.status == "valid":
        return "valid"
    return "misses the goal" if "the goal is not reached" in verdict.reason else "fails"


@LANGUAGES
@seeded(0.6)
def test_schedules_and_their_mutations_get_the_twins_verdict(is_pddl, rng):
    model = Generator(rng, is_pddl).model()
    program, plan = prodsys.parse(model.text), random_plan(rng, model)
    for tried in [plan, *(mutated(rng, model, plan) for _ in range(6 if plan else 0))]:
        steps, schedule = parts(tried)
        verdict, expected = prodsys.validate(program, steps, schedule=schedule), judge(model, tried)
        if status(verdict) != expected.status:
            expected = judge(model, tried, is_strict=False)
        assert status(verdict) == expected.status, (model.text, tried, verdict.reason)
        if expected.status == "valid":
            assert (verdict.makespan, verdict.cost) == (float(expected.makespan), len(tried))
            metric = 2 * verdict.makespan + expected.state[1]["fuel",] if model.has_metric else None
            assert verdict.objective == pytest.approx(metric)


def rescheduled(rng, model, plan, replay):
    """The earliest times that keep the orderings, with some steps held back; None if a timed effect is in the way."""
    footprints = footprints_of(replay)
    times = {Happening(TIMED_LITERAL, index): time for index, (time, _) in enumerate(model.timed)}
    fixed = dict(times)
    edges = [(a, b, each.gap) for each in orderings_of(replay, footprints) for a in each.before for b in each.after]
    lengths = [rng.choice([step.duration, min(step.most, 9)]) for step in footprints.steps]
    for index, length in enumerate(lengths):
        start, end = Happening(STEP_START, index), Happening(STEP_END, index)
        times[start] = times[end] = rng.choice([0, 0, 0, 1, 2.5, 4])
        edges += [(start, end, length), (end, start, -length)]
    for _ in range(len(times) + 1):
        late = [(a, b, gap) for a, b, gap in edges if times[b] < round(times[a] + gap, 6)]
        for a, b, gap in late:
            times[b] = max(times[b], round(times[a] + gap, 6))
    if late or any(times[each] != time for each, time in fixed.items()):
        return None
    order = [index for (kind, index), *_ in replay.events if kind == STEP_START]
    return [(*plan[index][:2], times[Happening(STEP_START, index)], lengths[index]) for index in order]


@LANGUAGES
@seeded(0.6)
def test_any_schedule_that_keeps_the_orderings_ends_in_the_same_state(is_pddl, rng):
    model = Generator(rng, is_pddl).model()
    model = model._replace(actions=tuple(action._replace(uses=()) for action in model.actions))
    plan = random_plan(rng, model)
    expected = judge(model, plan)
    # Happenings that are near enough to count as simultaneous would be pulled apart.
    if expected == FAILS or any(not math.isclose(step[2], round(step[2], 3)) for step in plan):
        return
    instance = planning_instance(prodsys.parse(model.text), None, Budget())
    replay = replayed(instance, *parts(plan))
    order = [event.happening for event in replay.events]
    again = replayed_in_order(instance, parts(plan)[0], order, {index: step[3] for index, step in enumerate(plan)})
    assert is_pddl or status(again.verdict) == expected.status
    for source in [replay] * 3 + [again] * (status(again.verdict) != "fails"):
        if other := rescheduled(rng, model, plan, source):
            found = judge(model, other, is_strict=False)
            assert found.status == expected.status, (model.text, plan, other)
            assert found.state[0] == expected.state[0]
            assert found.state[1] == pytest.approx(expected.state[1])
