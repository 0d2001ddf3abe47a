"""However a program is spelt, it grounds, and to a task that does what the program does."""

from itertools import islice

import pytest
from hypothesis import note

import prodsys
from prodsys.errors import RunError
from prodsys.grounding.normal_form import normalised
from prodsys.grounding.task import Ungroundable
from prodsys.instance import instance_from
from prodsys.language.transform import walk
from prodsys.limits import Budget
from tests.grounding.tasks import Grounded
from tests.twins.planner import ProgramSpace, cheapest_first
from tests.twins.planning_programs import PlanningWriter
from tests.twins.seeds import seeded
from tests.twins.spellings import Speller

MOST_STATES = 12


def normal(program):
    return normalised(program, instance_from(program, None, Budget()).database())


def ground(text):
    return Grounded(normal(prodsys.parse(text)))


def assert_agrees(task, text):
    twin = ProgramSpace(prodsys.parse(text))
    atoms = {fact: atom for atom, fact in task.facts.items()}
    fluents = task.grounding.relaxation.basic_fluents

    def packed(state):
        return frozenset({0, *(atoms[fact] for fact in state if fact[0] in fluents)})

    for state, *_ in islice(cheapest_first(twin), MOST_STATES):
        assert task.is_goal(packed(state)) == twin.is_goal(state)
        expected = {(step, cost, packed(after)) for step, (cost, after) in twin.steps(state).items()}
        assert set(task.successors(packed(state))) == expected


@seeded(0.2)
def test_every_spelling_grounds_to_the_same_states_and_steps(rng):
    meaning = rng.random()
    plain, respelt = Speller(meaning).program(), Speller(meaning, rng).program()
    note(f"{plain}\n{respelt}")
    task = ground(respelt)
    assert_agrees(task, plain)
    assert_agrees(task, respelt)
    assert {row for name, row in task.facts.values() if name == "at"} == {(0,), (1,), (2,)}


@seeded(0.2)
def test_the_normal_form_of_any_program_runs_alike(rng):
    writer = PlanningWriter(rng)
    text = writer.domain() + writer.goal(set(), set())
    note(text)
    program = prodsys.parse(text)
    written, rewritten = ProgramSpace(program), ProgramSpace(normal(program))
    for state, *_ in islice(cheapest_first(written), MOST_STATES):
        assert rewritten.steps(state) == written.steps(state)
        assert rewritten.is_goal(state) == written.is_goal(state)
