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


@seeded(0.1)
def test_every_spelling_grounds_to_the_same_states_and_steps(rng):
    meaning = rng.random()
    plain, respelt = Speller(meaning).program(), Speller(meaning, rng).program()
    note(f"{plain}\n{respelt}")
    task = ground(respelt)
    assert_agrees(task, plain)
    assert_agrees(task, respelt)
    assert {row for name, row in task.facts.values() if name == "at"} == {(0,), (1,), (2,)}


@seeded(0.1)
def test_the_normal_form_of_any_program_runs_alike(rng):
    writer = PlanningWriter(rng)
    text = writer.domain() + writer.goal(set(), set())
    note(text)
    program = prodsys.parse(text)
    written, rewritten = ProgramSpace(program), ProgramSpace(normal(program))

    def steps(space, state):
        """Without derived facts, as some are unfolded."""
        outcomes = space.steps(state).items()
        return {step: (cost, {f for f in after if f[0] not in program.derived()}) for step, (cost, after) in outcomes}

    for state, *_ in islice(cheapest_first(written), MOST_STATES):
        assert steps(rewritten, state) == steps(written, state)
        assert rewritten.is_goal(state) == written.is_goal(state)


SETS = "relation p(n)\noperator set(?n: 1..3) then p(?n)\noperator clear(?n: 1..3) then not p(?n)\n"
ROOM = """facts at(1), wall(0), wall(4), box(3), step(1), step(-1)
operator lift if at(2) then not box(3)
operator walk(?d) if at(?x), step(?d), {} then at(?x + ?d), not at(?x)
"""
BLOCKS = """facts handempty, lies(a), lies(b), kg(a, 1), kg(b, 5)
operator take(?b) if lies(?b), handempty then holding(?b), not lies(?b), not handempty
operator put(?b) if holding(?b) then lies(?b), handempty, not holding(?b)
"""


@pytest.mark.parametrize(
    ("free", "definitions"),
    [
        ("free(?x + ?d)", "function free(?y) = not wall(?y) and not box(?y)"),
        ("not full(?x + ?d)", "function full(?y) = wall(?y) or box(?y)"),
        ("full(?x + ?d) == false", "function full(?y) = solid(?y) or box(?y)\nfunction solid(?y) = wall(?y)"),
        ("things(?x + ?d) == 0", "function things(?y) = (1 if wall(?y) else 0) + (1 if box(?y) else 0)"),
        ("not full(?x + ?d)", "derive full(?y) if wall(?y)\nderive full(?y) if box(?y)"),
        ("?ok = (not wall(?x + ?d) and not box(?x + ?d)), ?ok", ""),
        ("forall (?i in 1..1: free(?x + ?i * ?d))", "function free(?y) = not wall(?y) and not box(?y)"),
        ("not (?i in 1..1, full(?x + ?i * ?d))", "function full(?y) = wall(?y) or box(?y)"),
    ],
)
def test_the_static_part_of_a_test_bounds_the_task(free, definitions):
    text = ROOM.format(free) + definitions
    task, plain = ground(text), ground(ROOM.format("not wall(?x + ?d), not box(?x + ?d)"))
    assert (task.names, task.atoms.keys()) == (plain.names, plain.atoms.keys())
    assert_agrees(task, text)


@pytest.mark.parametrize(
    "text",
    [
        SETS + "goal count(p(_)) * count(p(_)) > sum(?n for p(?n))",
        SETS + "goal sum(?n / 10 for p(?n)) == 0.1 + 0.2",
        SETS + "goal sum(?n / 10 for p(?n)) - 0.3 <= 0",
        SETS + "goal not max(?n for p(?n)) - min(?n for p(?n)) > 1",
        SETS + "function low = not min(?n for p(?n)) > 1\ngoal low()",
        SETS + "function first(?a, ?b) = ?a\ngoal first(true, min(?n for p(?n)))",
        SETS + "function some = min(?n for p(?n)) > 2 or true\ngoal some()",
        SETS + "goal p(count(p(_)))",
        SETS + "goal max(count(p(?n), ?n != ?m) for ?m in 1..2) < 2",
        SETS
        + "goal "
        + " + ".join(f"p({n % 3 + 1}) * (1 if p({n % 2 + 1}), {n} > 0 else 2)" for n in range(12))
        + " > 9",
        SETS + "operator pop if p(_) then not p(max(?n for p(?n)))",
        "function height = count(p(_))\noperator pile if height() < 3 then p(height() + 1)",
        "facts room(2)\noperator pile if room(?k), ?n = count(p(_)) + 1, ?k >= ?n then p(?n)",
        "function top = (0 if not p(_) else max(?n for p(?n)))\noperator pile if top() < 3 then p(top() + 1)",
        SETS + "operator pay cost (2 if p(1) else 5) then paid",
        SETS + "operator copy then " + ", ".join(f"q({n}, (a if p({n}) else b))" for n in range(1, 9)),
        SETS + "facts limit(a, 4), limit(b, 1)\nderive room(?v, ?c - count(p(_))) if limit(?v, ?c)\ngoal room(_, 0)",
        SETS + "derive top(?m) if ?m = max(?n for p(?n))\ngoal top(2)",
        BLOCKS + "goal the(?k for holding(?b), kg(?b, ?k)) > 2",
    ],
)
def test_values_from_changing_facts_ground(text):
    assert_agrees(ground(text), text)


@pytest.mark.parametrize(
    "text",
    [
        SETS + "goal the(?n for p(?n)) == 4",
        SETS + "operator note then least(min(?n for p(?n)))\ngoal least(4)",
        SETS + "operator note then least((min(?n for p(?n), ?n > 1) if p(_) else 0))\ngoal least(4)",
        SETS + "goal 1 / count(p(_)) == 4",
        SETS + "function one(?a) = 1\ngoal p(?n), one(1 / (?n - 2)) == count(p(_)) + 9",
        "facts n(a, 0), n(b, 0)\ngoal the(?v for n(a, ?v)) == 9\n"
        "operator trade(?x, ?y) if n(?x, 0), n(?y, 0) then n(?x, 1), n(?y, 2), not n(?x, 0), not n(?y, 0)",
        "facts n(a, 0)\ntype t = a, b\ngoal n(a, 9)\n"
        "operator flip(?x: t) then not n(?x, _), n(?x, 1 - the(?v for n(?x, ?v)))",
    ],
)
def test_an_error_in_a_state_that_is_reached_is_not_lost(text):
    with pytest.raises((Ungroundable, RunError)):
        ground(text)
    with pytest.raises(RunError):
        prodsys.plan(prodsys.parse(text))


def test_functions_that_double_do_not_unfold_without_end():
    lines = [f"function f{n + 1}(?x) = f{n}(?x + ?x) + f{n}(?x)" for n in range(35)]
    program = prodsys.parse("\n".join([SETS, "function f0(?x) = count(p(?x))", *lines, "goal f35(1) > 0"]))
    rewritten = normal(program)
    assert sum(1 for _ in walk(rewritten.goals)) < 10_000
    assert "f0" in rewritten.functions


def test_a_supplied_function_is_called_as_it_is_written():
    program = prodsys.parse(SETS + "function odd(?n)\nfunction good(?n) = p(?n) and odd(?n)\ngoal ?n in 2..3, good(?n)")
    result = prodsys.plan(program, functions={"odd": lambda n: n % 2 == 1})
    assert ([str(step) for step in result.plan], result.stats["space"]) == (["set(3)"], "ground")
