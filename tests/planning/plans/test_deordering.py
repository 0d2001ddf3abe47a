"""Every order that a relaxed plan allows is a plan."""

from random import Random

import pytest
from hypothesis import note

import prodsys
from prodsys.planning.plans import deordering
from tests.planning.tasks import Remembering, check_order, example, switches, walk
from tests.twins import pddl
from tests.twins.planner import ProgramSpace
from tests.twins.planning_programs import PlanningWriter
from tests.twins.seeds import seeded


def walked_program(rng):
    """A random walk has needless steps, and so more freedom than a planner's plan."""
    writer = PlanningWriter(rng)
    domain = writer.domain()
    space = Remembering(ProgramSpace(prodsys.parse(domain)))
    steps, end = walk(rng, space, 8)
    for _ in range(5):
        text = domain + writer.goal(space.start, end)
        space.is_goal = ProgramSpace(prodsys.parse(text)).is_goal
        if space.is_goal(end):
            return text, space, steps
    space.is_goal = lambda _: True
    return domain + "goal true", space, steps


def walked_pddl(rng):
    writer = pddl.Writer(rng)
    domain = writer.domain()
    steps, end = walk(rng, domain, 8)
    task = domain._replace(goal=writer.goal(domain.start, end))
    return (task.text(), Remembering(task), steps) if task.is_goal(end) else walked_pddl(rng)


def walked_switches(rng):
    text, space = switches(rng)
    steps, end = walk(rng, space, 8)
    return (text, space, steps) if space.is_goal(end) else walked_switches(rng)


@pytest.mark.parametrize("generate", [walked_program, walked_pddl, walked_switches])
@seeded(0.3)
def test_generated_plans(generate, rng):
    text, space, steps = generate(rng)
    order = prodsys.relax(prodsys.parse(text), steps)
    note(f"{text}\n{steps}\n{order.orderings}")
    assert order.relaxed and order.steps == tuple(steps)
    check_order(rng, space, order)


def test_the_generated_plans_are_not_all_chains():
    orders = [
        prodsys.relax(prodsys.parse(text), steps) for text, _, steps in map(walked_program, map(Random, range(12)))
    ]
    assert sum(len(order.stages) < len(order.steps) for order in orders) >= 4


@pytest.mark.parametrize(
    "reader",
    [
        "operator read then forall (p(1): done)",
        "derive d if p(1)\noperator read if d then done",
        "derive d if p(1)\nderive e if not d\noperator read if not e then done",
        "function f(?x) = count(p(?x))\noperator read if f(1) > 0 then done",
        "function f(?x) = count(p(?x))\nderive d if f(1) > 0\noperator read if d then done",
        "operator read cost count(p(_)) then done",
        "operator read then done, q(count(p(_)))",
        "operator read if p(?x) then done",
        "operator read then done, not p(_)",
        "operator read if p(1) as ?f then done, modify ?f(n=2)",
    ],
)
def test_a_step_stays_after_what_it_looks_at_and_only_that(reader):
    program = prodsys.parse(f"relation p(n)\noperator write then p(1)\noperator other then r\n{reader}\ngoal done")
    assert prodsys.relax(program, [("write", ()), ("other", ()), ("read", ())]).orderings == ((0, 2),)


def test_deleting_what_is_absent_still_orders_a_step():
    program = prodsys.parse("operator wipe then not p(1)\noperator write then p(1)\ngoal p(1)")
    assert prodsys.relax(program, [("wipe", ()), ("write", ())]).orderings == ((0, 1),)


def test_the_planner_relaxes_if_asked():
    order = prodsys.plan(example("delivery"), optimal=True, relax=True).order
    assert order.relaxed and order.graph.graph["relaxed"] and len(order.stages) == 5


def test_an_invalid_plan_is_refused():
    with pytest.raises(prodsys.InputError, match="only a valid plan"):
        prodsys.relax(example("blocks"), [])


VANS = """
facts battery(a, 10), battery(b, 10)
operator drive(?v) if battery(?v, ?b), ?b >= 5 then battery(?v, ?b - 5), not battery(?v, ?b)
operator charge(?v) if battery(?v, ?b) then battery(?v, 10), not battery(?v, ?b)
goal true
"""


def test_a_number_is_linked_to_the_step_that_last_changed_it():
    order = prodsys.relax(prodsys.parse(VANS), [("drive", "a"), ("drive", "b"), ("charge", "a"), ("drive", "a")])
    assert order.orderings == ((0, 2), (2, 3))
    assert order.links == (
        (None, "battery(a, 10)", 0),
        (None, "battery(b, 10)", 1),
        (0, "battery(a, 5)", 2),
        (2, "battery(a, 10)", 3),
    )


def test_a_long_plan_makes_only_a_few_pairs_for_each_step(monkeypatch):
    monkeypatch.setattr(deordering, "PartialOrder", lambda _steps, _links, pairs, relaxed: list(pairs))
    steps = [(name, van) for _ in range(50) for name in ("drive", "charge") for van in "ab"]
    assert len(steps) - 2 <= len(prodsys.relax(prodsys.parse(VANS), steps)) < 3 * len(steps)
