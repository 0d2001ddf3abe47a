"""Goal-stack and partial-order planning."""

from random import Random

import networkx
import pytest
from hypothesis import note

import prodsys
from prodsys.planning.classical import goal_stack, pocl
from prodsys.planning.options import PLAN_SPACE_METHODS, Unhandled
from tests.planning.tasks import RIVER, Remembering, check_order, example, switches
from tests.planning.test_against_twin import pddl_tasks, program_tasks
from tests.twins.planner import ProgramSpace, cheapest_first, optimum, replay
from tests.twins.seeds import seeded
from tests.twins.stacks import shallow_stack

either_method = pytest.mark.parametrize("method", PLAN_SPACE_METHODS)
REACH = """
derive way(?a, ?b) if link(?a, ?b)
derive way(?a, ?c) if way(?a, ?b), link(?b, ?c)
operator join(?a: 1..3, ?b: 1..3) if ?b == ?a % 3 + 1 then link(?a, ?b)
operator cut(?a, ?b) if link(?a, ?b) then not link(?a, ?b)
facts link(1, 2)
"""


@pytest.fixture(autouse=True, scope="module")
def _giving_up_soon():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pocl, "MAX_PLANS", 2000)
        patch.setattr(goal_stack, "MAX_MOVES", 2000)
        yield


def statuses(rng, text, space):
    note(text)
    for method in PLAN_SPACE_METHODS:
        try:
            result = prodsys.plan(prodsys.parse(text), method=method)
        except Unhandled:
            yield "unhandled"
            continue
        assert result.status in ("solved", "gave_up")
        if result.status == "solved":
            assert result.cost == pytest.approx(replay(space, result.plan))
            if method == "partial-order":
                check_order(rng, space, result.order)
        yield result.status


@seeded(0.5)
def test_negative_and_disjunctive_conditions(rng):
    text, space = switches(rng)
    found = list(statuses(rng, text, space))
    assert "unhandled" not in found
    best = optimum(space, cheapest_first(space))
    if best and best[1] <= 3:
        assert found[1] == "solved"


@seeded(0.1)
def test_generated_programs_and_pddl(rng):
    for text, space, _ in (*program_tasks(rng), *pddl_tasks(rng)):
        list(statuses(rng, text, Remembering(space)))


@pytest.mark.parametrize("order", pocl._FLAW_ORDERS, ids=lambda order: order.name)
def test_each_flaw_order_plans_alone(order, monkeypatch):
    monkeypatch.setattr(pocl, "_FLAW_ORDERS", (order,))
    program, events = example("sussman"), []
    result = prodsys.plan(program, method="partial-order", trace=events.append, trace_all=True)
    assert result.status == "solved" and result.cost == replay(ProgramSpace(program), result.plan)
    reasons = [event.details.get("because", "") for event in events]
    assert any("never holds along with" in reason for reason in reasons) == order.by_mutexes


def test_the_textbooks_goal_stack():
    events = []
    result = prodsys.plan(example("blocks"), method="goal-stack", trace=events.append)
    assert list(map(str, result.plan)) == ["unstack(B, A)", "stack(B, D)", "pickup(C)", "stack(C, A)"]
    assert [event.action[6:] for event in events if event.action.startswith("apply")] == list(map(str, result.plan))
    assert "on(B, A)" in events[0].details["database"] and len(events[0].details["stack"]) == 1
    assert "on(C, A)" in events[-1].details["database"] and events[-1].details["stack"] == []


def test_the_goal_stack_achieves_an_undone_goal_again():
    events = []
    result = prodsys.plan(example("sussman"), method="goal-stack", trace=events.append)
    assert result.cost > 6
    assert (
        sum(event.action == "push the parts that do not hold" and len(event.details["stack"]) <= 3 for event in events)
        > 1
    )


def test_the_partial_order_interleaves_the_sussman_goals():
    order = prodsys.plan(example("sussman"), method="partial-order").order
    assert [step.name for step in order.steps] == ["unstack", "putdown", "pickup", "stack", "pickup", "stack"]
    assert not order.relaxed


def test_a_partial_order_is_a_graph_in_stages():
    program = example("delivery")
    result = prodsys.plan(program, method="partial-order")
    order, graph = result.order, result.order.graph
    assert [index for stage in order.stages for index in stage] == list(range(len(result.plan)))
    assert len(order.stages) < len(result.plan) and result.stats["peak_open"] > 0
    assert networkx.is_directed_acyclic_graph(graph)
    assert networkx.descendants(graph, "start") == {*range(len(result.plan)), "goal"}
    assert {c for *_, cs in graph.in_edges("goal", data="conditions") for c in cs.splitlines()} == {
        "lies(books, school)",
        "lies(lamp, mill)",
        "lies(tea, school)",
    }
    check_order(Random(0), Remembering(ProgramSpace(program)), order)


@either_method
@pytest.mark.parametrize(
    "text",
    [
        "operator go(?to: 1..3) then not at(_), at(?to), seen(?to)\nfacts at(1)\ngoal seen(2), at(3), not at(2)",
        "operator all then forall (?x in 1..3: p(?x))\ngoal p(1), p(3)",
        "operator add(?x: 1..3) then p(?x)\ngoal count(p(_)) == 2",
        "facts a\ngoal a",
    ],
)
def test_what_only_looks_conditional_is_handled(method, text):
    assert prodsys.plan(prodsys.parse(text), method=method).status == "solved"


@pytest.mark.parametrize(
    ("method", "text", "feature"),
    [
        ("partial-order", "operator a then p\noperator b then forall (p: q)\ngoal q", "conditional effects, which b"),
        ("partial-order", f"{REACH}goal way(1, 3)", "recursively derived"),
        ("goal-stack", f"{REACH}goal not way(1, 2)", "negation of a recursively derived"),
        ("goal-stack", "operator up if n(?x) then n(?x + 1)\nfacts n(0)\ngoal n(2)", "new values"),
    ],
)
def test_a_feature_that_is_not_handled_is_named(method, text, feature):
    with pytest.raises(prodsys.InputError, match=f"{method} does not handle .*{feature}"):
        prodsys.plan(prodsys.parse(text), method=method)


@either_method
def test_a_long_plan_does_not_recurse(method, monkeypatch):
    monkeypatch.setattr(goal_stack, "MAX_MOVES", 10_000)
    text = "operator on(?n: 1..150) if at(?n - 1) then at(?n), not at(?n - 1)\nfacts at(0)\ngoal at(150)"
    program = prodsys.parse(text)
    prodsys.plan(program, method=method, goal="at(1)")
    with shallow_stack():
        assert prodsys.plan(program, method=method).cost == 150


def test_a_disjunction_that_a_step_needs_anyway_is_not_branched_on(monkeypatch):
    monkeypatch.setattr(pocl, "MAX_PLANS", 100_000)
    assert prodsys.plan(prodsys.parse(RIVER), method="partial-order").cost == 7


def test_a_hopeless_attempt_at_a_better_value_ends_after_few_partial_plans():
    text = """facts at(flat, axle), at(spare, trunk)
operator remove(?t, ?l) if at(?t, ?l), ?l != ground then not at(?t, ?l), at(?t, ground)
operator put_on(?t) if at(?t, ground), not at(flat, axle), not at(spare, axle) then not at(?t, ground), at(?t, axle)
operator leave then forall (?t in [flat, spare], ?l in [ground, axle, trunk]: not at(?t, ?l))
goal at(spare, axle), not at(flat, axle)
minimize count(at(_, ground))"""
    result = prodsys.plan(prodsys.parse(text), method="partial-order")
    assert (result.objective, result.optimal) == (1, False) and 1_000 < result.stats["generated"] < 10_000
