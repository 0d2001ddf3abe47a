"""What the traces of the classical methods tell a class."""

import re
from inspect import cleandoc

import networkx
import pytest

import prodsys
from prodsys.planning.classical import pocl
from prodsys.report.traces import event_text
from tests.planning.tasks import example, switches
from tests.twins.seeds import seeded


def parsed(text):
    return prodsys.parse(cleandoc(text))


def traced(program, method, **settings):
    events = []
    program = example(program) if isinstance(program, str) else program
    return prodsys.plan(program, method=method, trace=events.append, **settings), events


@pytest.mark.parametrize("name", ["sussman", "three_places", "shopping"])
def test_the_refinements_build_just_the_plan_that_is_returned(name):
    result, events = traced(name, "partial-order")
    first, *middle, last = events
    assert (first.action, last.action) == ("start", "finish")
    assert [each.event for each in result.order.refinements] == events[:-1]
    assert all(len(each.details["others"]) == each.details["ways"] - 1 for each in middle)
    assert all(each.details["chosen"] not in each.details["others"] for each in middle)
    assert sum(each.action == "support" for each in middle) == len(result.order.links)
    steps = []
    for event in middle:
        added = event.details["chosen"].startswith("add ")
        assert event.details["steps"][: len(steps)] == steps and len(event.details["steps"]) == len(steps) + added
        steps = event.details["steps"]
    assert sorted(step.partition(" #")[0] for step in steps) == sorted(map(str, result.plan))
    assert len(set(steps)) == len(steps) and middle[-1].details["open"] == 0


@seeded(0.5)
def test_the_links_and_orderings_that_are_told_are_those_of_the_plan(rng):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pocl, "MAX_PLANS", 1000)
        order = prodsys.plan(prodsys.parse(switches(rng)[0]), method="partial-order").order
    if order:
        pairs = [each.ordering or each.link[::2] for each in order.refinements if each.link]
        told = networkx.DiGraph(pairs)
        told.remove_nodes_from([0, 1])
        closures = map(networkx.transitive_closure_dag, (told, networkx.DiGraph(order.orderings)))
        assert len({closure.number_of_edges() for closure in closures}) == 1


def test_the_threats_are_the_textbooks_and_mutexes_show_in_the_whole_search():
    events = traced("sussman", "partial-order")[1]
    assert all(each.details["because"].startswith("it undoes") for each in events if "because" in each.details)
    reasons = {event.details.get("because") for event in traced("sussman", "partial-order", trace_all=True)[1]}
    assert "it needs holding(B), which never holds along with on(A, B)" in reasons
    threats = [event.subject for event in traced("shopping", "partial-order")[1] if "because" in event.details]
    assert any(re.match(r"go\(supermarket.* threatens at\(supermarket\) .* to buy\(milk", each) for each in threats)


def test_the_whole_search_says_where_each_partial_plan_came_from():
    result, events = traced("sussman", "partial-order", trace_all=True)
    assert len(events) == result.stats["expanded"] + 1 > len(result.order.refinements)
    made = {events[0].details["plan"]}
    for event in events:
        assert event.details["plan"] in made
        made |= {int(number) for number in re.findall(r": plan (\d+)", " ".join(event.details.get("choices", [])))}


@pytest.mark.parametrize(
    ("method", "settings"), [("partial-order", {"trace_all": True}), ("goal-stack", {"goal_order": "auto"})]
)
def test_no_block_is_put_on_itself(method, settings):
    text = "\n".join(map(event_text, traced("sussman", method, **settings)[1]))
    assert "stack(A, B)" in text and not re.search(r"stack\((\w), \1\)", text)


def test_the_written_order_gives_the_textbooks_sussman_plan():
    result, events = traced("sussman", "goal-stack", goal_order="written")
    assert " ".join(map(str, result.plan)) == (
        "unstack(C, A) putdown(C) pickup(A) stack(A, B) unstack(A, B) putdown(A) pickup(B) stack(B, C) pickup(A) "
        "stack(A, B)"
    )
    assert events[1].details["stack"] == ["on(A, B)", "on(B, C)", "on(A, B) and on(B, C)"]
    other = traced("sussman", "goal-stack", goal_order="written", goal="on(B, C), on(A, B)")[0]
    assert (str(other.plan[1]), other.cost) == ("stack(B, C)", 14)


@seeded(0.3)
def test_the_written_order_is_that_of_the_text_and_not_of_grounding(rng):
    parts = ["p(1)", "p(2)", "not q", "r", "(s or t)"]
    goals, needs = rng.sample([*parts, "done(2)"], 6), rng.sample([*parts, "p(?x + 1)"], 6)
    text = f"""facts q, key(2)
        operator make(?x: 1..3) then p(?x)
        operator others then not q, r, s, t
        operator finish(?x: 2..2) if key(?k), {", ".join(needs)} then done(?x)
        goal {", ".join(goals)}"""
    stacks = [event.details["stack"] for event in traced(parsed(text), "goal-stack", goal_order="written")[1]]
    assert stacks[1][:-1] == goals
    preconditions = next(stack[0] for stack in stacks if stack[1:2] == ["do finish(2)"])
    assert preconditions == " and ".join(needs).replace("?x + 1", "3")


def test_the_written_order_is_read_from_pddl_and_is_the_only_one_tried():
    text = """(define (domain d) (:predicates (a) (b) (open))
        (:action get-a :precondition (open) :effect (a)) (:action get-b :effect (and (b) (not (open)))))
        (define (problem p) (:domain d) (:init (open)) (:goal (and {})))"""
    assert traced(prodsys.parse(text.format("(a) (b)")), "goal-stack", goal_order="written")[0].cost == 2
    result, events = traced(prodsys.parse(text.format("(b) (a)")), "goal-stack", goal_order="written")
    assert result.status == "gave_up" and "as written" in result.reason
    assert (events[-1].action, events[-1].details["because"]) == ("give up", "get-b would put the goal out of reach")
    assert traced(prodsys.parse(text.format("(b) (a)")), "goal-stack")[0].cost == 2


def test_an_achiever_is_shown_among_the_others_with_the_reason():
    events = traced("sussman", "goal-stack", goal_order="written")[1]
    details = next(event.details for event in events if event.action == "replace armempty by putdown(C)")
    assert details["options"][:2] == [
        "putdown(C): applies now, and leaves the whole goal at an estimate of 4",
        "stack(C, B): applies now, and leaves the whole goal at an estimate of 5",
    ]
    assert "putdown(A): ruled out, as it needs holding(A), which is itself being worked on" in details["options"]
    assert details["because"] == "of those that apply now, it leaves the whole goal nearest"


def test_the_bindings_of_one_step_are_told_apart():
    options = next(e.details["options"] for e in traced("three_places", "goal-stack")[1] if "options" in e.details)
    names = [option.partition(":")[0] for option in options]
    assert len(set(names)) == len(names) > 1 and all(" with " in name for name in names)


def test_a_backtrack_has_its_reason_and_the_next_choice():
    events = traced("sussman", "goal-stack", goal_order="written")[1]
    (place,) = (place for place, event in enumerate(events) if event.action == "backtrack")
    assert '"apply stack(A, B)", would bring back the stack and database of move 21' in events[place].details["because"]
    assert events[place + 1].details["options"][0] == "stack(A, B): failed"


@seeded(0.5)
def test_a_trace_changes_nothing_and_each_backtrack_returns_to_its_move(rng):
    program, order = prodsys.parse(switches(rng)[0]), rng.choice(["auto", "written"])
    result, events = traced(program, "goal-stack", goal_order=order)
    untraced = prodsys.plan(program, method="goal-stack", goal_order=order)
    assert (result.plan, result.stats["expanded"]) == (untraced.plan, untraced.stats["expanded"])
    moves = [event.details for event in events if "move" in event.details]
    assert [details["move"] for details in moves] == list(range(1, result.stats["expanded"] + 1))
    for event in events:
        if event.action == "backtrack":
            earlier = moves[int(event.subject.removeprefix("to move ")) - 1]
            assert (event.details["stack"], event.details["database"]) == (earlier["stack"], earlier["database"])
            assert event.details["because"]


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("astar", {"goal_order": "written"}, "goal_order is a setting of goal-stack alone"),
        ("goal-stack", {"goal_order": "given"}, "goal_order must be auto or written"),
        ("goal-stack", {"trace_all": True}, "trace_all is a setting of partial-order alone"),
        ("partial-order", {"trace_all": True}, "trace_all needs a trace"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(method, settings, message):
    with pytest.raises(prodsys.InputError, match=message):
        prodsys.plan(example("sussman"), method=method, **settings)


def test_compare_takes_the_goal_order():
    trials = prodsys.compare(example("sussman"), ["goal-stack", "partial-order"], goal_order="written")
    assert [trial.result.cost for trial in trials] == [10, 6]


def test_pathmax_leaves_the_heuristics_own_value_and_says_what_it_raised():
    text = """operator go(?to) cost ?c if at(?x), road(?x, ?to, ?c) then at(?to), not at(?x)
        facts at(s), road(s, n, 3), road(n, m, 1), road(m, g, 3), h(s, 0), h(n, 4), h(m, 2), h(g, 0)
        goal at(g)
        heuristic sum(?h for at(?x), h(?x, ?h))"""
    events = traced(parsed(text), "astar", heuristic="file")[1]
    assert [event.details.get("before_pathmax") for event in events] == [None, None, 6, None]
    assert event_text(events[2]).splitlines()[:2] == [
        "expand state 2, after go(m) (g = 4, h = 2, f = 7, open = 0)",
        "  pathmax:  f was raised from 6 to 7",
    ]
