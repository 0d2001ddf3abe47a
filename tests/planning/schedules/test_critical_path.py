"""The critical path, held against moving steps and asking the validator."""

import pytest

import prodsys
from prodsys.planning.plans.critical_paths import critical_path
from tests.twins.seeds import seeded
from tests.twins.temporal import random_plan
from tests.twins.temporal_programs import Generator

BREAKFAST = """
operator boil duration 5 then hot_water
operator slice duration 2 uses cook then sliced
operator toast duration 4 if sliced then toasted
operator brew duration 1 uses cook if hot_water then tea
operator butter duration 2 uses cook if toasted then buttered
goal tea, buttered
"""
STEPS = [(name,) for name in ("boil", "slice", "toast", "brew", "butter")]
WINDOW = """
(define (domain link) (:predicates (visible) (lit) (sent))
  (:durative-action light :duration (= ?duration 5) :effect (and (at start (lit)) (at end (not (lit)))))
  (:durative-action send :duration (= ?duration 2) :condition (and (over all (lit)) (at start (visible)))
    :effect (at end (sent))))
(define (problem p) (:domain link) (:init (at 139 (visible)) (at 150 (not (visible)))) (:goal (sent)))
"""


def test_a_chain_of_facts_and_resources():
    found = critical_path(prodsys.parse(BREAKFAST), STEPS, schedule=[(0, 5), (0, 2), (2, 4), (5, 1), (6, 2)])
    assert (found.path, found.slack, found.idle) == ((1, 2, 4), (0,) * 5, (0,) * 5)
    assert found.waits[4] == (
        (2, 6, "waits for toast, which gives toasted"),
        (3, 6, "waits for cook, which brew holds"),
    )


def test_a_step_that_starts_late_is_told_from_one_that_must_wait():
    found = critical_path(prodsys.parse(BREAKFAST), STEPS, schedule=[(0, 5), (0, 2), (3, 4), (5, 1), (7, 2)])
    assert (found.idle, found.slack) == ((0, 0, 1, 0, 0), (1, 1, 0, 1, 0))
    assert found.to_dict()["waits"][2] == [{"step": 1, "until": 2, "reason": "waits for slice, which gives sliced"}]


def test_a_resource_is_no_reason_while_a_unit_is_free():
    program = prodsys.parse("capacity link, 2\noperator copy(?n: 1..3) duration ?n uses link then done(?n)\ngoal true")
    steps = [("copy", n) for n in (1, 2, 3)]
    assert critical_path(program, steps[:2], schedule=[(0, 1), (1, 2)]).waits == ((), ())
    found = critical_path(program, steps, schedule=[(0, 1), (0, 2), (2, 3)])
    assert (found.waits[2], found.idle[2]) == (((0, 1, "waits for link, which copy(1) holds"),), 1)


def test_a_window_and_an_envelope():
    found = critical_path(prodsys.parse(WINDOW), [("light",), ("send",)], schedule=[(136.001, 5), (139.001, 2)])
    assert found.waits[1][0] == (None, 139.001, "waits until 139, when visible becomes true")
    assert found.waits[0][0] == (1, 136.001, "its end waits for send, which needs lit")
    assert set(found.path) == {1}


@pytest.mark.parametrize(("text", "message"), [(BREAKFAST, "only a valid plan"), ("facts a\ngoal a", "no durations")])
def test_what_has_none(text, message):
    with pytest.raises(prodsys.InputError, match=message):
        critical_path(prodsys.parse(text), [])


@pytest.mark.parametrize("is_pddl", [False, True])
@seeded(0.4)
def test_a_step_can_start_as_soon_as_is_said(is_pddl, rng):
    model = Generator(rng, is_pddl).model()._replace(goal=("and", ("or", ("atom", "u"), ("not", ("atom", "u")))))
    plan = sorted(random_plan(rng, model), key=lambda step: step[2])
    program = prodsys.parse(model.text)
    steps, schedule = [step[:2] for step in plan], [(float(a), b and float(b)) for *_, a, b in plan]
    verdict = prodsys.validate(program, steps, schedule=schedule)
    if verdict.status != "valid" or not program.is_temporal:
        return
    found = critical_path(program, steps, schedule=schedule)
    for index, (start, duration) in enumerate(schedule):
        assert 0 <= found.slack[index] <= verdict.makespan - start - (duration or 0) + 1e-9
        assert all(wait.until <= start + 1e-3 for wait in found.waits[index])
        if found.idle[index] > 0.01:  # just short of it, as steps at one instant go by their order
            moved = [*schedule[:index], (round(start - found.idle[index] + 0.002, 6), duration), *schedule[index + 1 :]]
            assert prodsys.validate(program, steps, schedule=moved).status == "valid", model.text
