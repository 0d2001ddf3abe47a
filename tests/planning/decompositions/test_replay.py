"""What the replay of a decomposition accepts, and how it words a fault."""

from decimal import Decimal
from itertools import permutations

import pytest

import prodsys
from prodsys import Step
from prodsys.ecosystem.pddl import export
from prodsys.planning.decompositions.tree import Decomposition, leaves

WALK = """
facts at(a), road(a, b), road(b, c)
tasks go(c)
method arrived for go(?to) if at(?to)
method home for go(a)
method onward for go(?to) if at(?here), road(?here, ?next) then drive(?next), go(?to)
operator drive(?next) if at(?here), road(?here, ?next) then at(?next), not at(?here)
"""


def node(name, *arguments, by=None, does=()):
    return Decomposition(Step(name, arguments), by, tuple(does))


def walk(*way, last="arrived", to="c"):
    tree = node("go", to, by=last)
    for place in reversed(way):
        tree = node("go", to, by="onward", does=[node("drive", place), tree])
    return tree


def verdict(text, *trees, **options):
    return prodsys.validate(prodsys.parse(text), leaves(trees), decomposition=trees, **options)


@pytest.mark.parametrize(
    ("trees", "step", "reason"),
    [
        ([walk("b", "c")], None, ""),
        ([walk("b")], None, "at the end, go(c) cannot be done by arrived: `at(c)` does not hold"),
        (
            [walk("c")],
            1,
            "before step 1, go(c) cannot be done by onward: with those subtasks, `road(a, c)` does not hold",
        ),
        ([walk(last="home")], None, "it is for go(a)"),
        ([walk(last="arived")], None, "go has no method arived; did you mean arrived?"),
        ([walk("b", to="b")], 0, "the plan does not do the program's tasks: task 1 must be go(c), not go(b)"),
        ([], 0, "there must be 1 task, not 0"),
        ([node("go", "c")], 1, "step 1, go(c), is a compound task, and no method is given for it"),
        ([node("go", "c", by="onward", does=[node("drive", "b")])], 1, "there must be 2 subtasks, not 1"),
        ([node("go", "c", by="onward", does=[node("drive", "b", by="x"), walk("c")])], 1, "drive is an operator"),
    ],
)
def test_faults_are_named(trees, step, reason):
    found = verdict(WALK, *trees)
    assert (found.status, found.step) == ("invalid" if reason else "valid", step) and reason in found.reason


def test_the_goal_the_invariants_and_the_objective_count():
    assert "the goal is not reached" in verdict(WALK + "goal at(b)", walk("b", "c")).reason
    assert "step 1, drive(b), breaks the constraint" in verdict(WALK + "constraint not at(b)", walk("b", "c")).reason
    assert verdict(WALK + "minimize count(at(c))", walk("b", "c")).objective == 1


def test_the_steps_must_be_the_leaves():
    program, tree = prodsys.parse(WALK), walk("b", "c")
    assert "the plan ends before drive(c)" in prodsys.validate(program, tree.steps[:1], decomposition=[tree]).reason
    assert "has no more steps" in prodsys.validate(program, tree.steps * 2, decomposition=[tree]).reason
    assert "comes before drive(b) is done" in prodsys.validate(program, tree.steps[::-1], decomposition=[tree]).reason


def test_it_says_when_only_the_steps_were_checked():
    alone = prodsys.validate(prodsys.parse(WALK), [("drive", "b")])
    assert alone.status == "valid" and "only its steps were checked" in alone.note
    assert "the program has no tasks" in verdict(WALK.replace("tasks go(c)", "goal at(c)"), walk("b", "c")).note


def test_a_method_sees_derived_facts_and_supplied_functions_as_they_are():
    text = WALK.replace("if at(?to)", "if near(?to), safe(?to)") + "derive near(?x) if at(?x)\nfunction safe(?x)"
    assert verdict(text, walk("b", "c"), functions={"safe": lambda place: True}).status == "valid"
    assert verdict(text, walk("b", "c"), functions={"safe": lambda place: False}).status == "invalid"


COUNT = """
const last = 0
tasks down(4 / 2, true)
method done for down(last, _)
method more for down(?n, true) if ?n > 0 then say(f"{?n}", ?n * 2), down(?n - 1, true)
operator say(?text, ?n: int) then said(?text, ?n)
"""


def test_computed_arguments_keep_their_forms():
    def down(*said, flag=True):
        tree = node("down", 0, flag, by="done")
        for number, (text, double) in enumerate(reversed(said), 1):
            tree = node("down", float(number), flag, by="more", does=[node("say", text, double), tree])
        return tree

    text = COUNT.replace("?n: int", "?n")
    assert verdict(text, down(("2.0", 4), ("1.0", 2))).status == "valid"
    assert 'must be say("2.0", 4.0), not say("2.0", 5)' in verdict(text, down(("2.0", 5), ("1.0", 2))).reason
    assert verdict(text, down(("2.0", 4), ("1.0", 2), flag=1)).status == "invalid"
    as_integer = node("down", 2, True, by="more", does=[node("say", "2", 4), down(("1.0", 2))])
    assert 'must be say("2.0", 4.0)' in verdict(text, as_integer).reason


def test_a_decimal_stays_one_through_tasks():
    text = """
relation price(item: string, amount: decimal(2))
facts price(tea, 0.10)
tasks forall (price(_, ?p): buy(?p))
method thrice for buy(?p) if ?total = ?p * 3 then pay(?total)
operator pay(?total) then paid(?total)
goal paid(?x), ?x + 0.6 == 0.9
"""
    tree = node("buy", Decimal("0.10"), by="thrice", does=[node("pay", Decimal("0.30"))])
    assert prodsys.parse(text).relations["paid"].fields[0].is_decimal
    assert verdict(text, tree).status == "valid"


def test_a_value_that_no_match_has_is_the_plans_fault():
    text = "facts n(1)\ntasks go\nmethod m for go if ?x > 0, n(?x) then say(?x)\noperator say(?x) then said(?x)"
    assert verdict(text, node("go", by="m", does=[node("say", "one")])).status == "invalid"


def test_forall_has_an_order_only_over_facts_that_never_change():
    text = "facts item(c), item(a), item(b)\ntasks forall (item(?x) as ?f: say(?x))\noperator say(?x) then "

    def valid(effects):
        orders = permutations("abc")
        return ["".join(o) for o in orders if verdict(text + effects, *(node("say", x) for x in o)).status == "valid"]

    assert (valid("said(?x)"), len(valid("not item(?x)"))) == (["cab"], 6)
    assert verdict(text + "not item(?x)", *(node("say", x) for x in "aab")).status == "invalid"


def test_steps_with_durations_do_not_overlap():
    text = "tasks boil, slice\noperator boil duration 4 then hot\noperator slice duration 2 then sliced"
    trees = node("boil"), node("slice")
    assert verdict(text, *trees).makespan == 6
    assert verdict(text, *trees, schedule=[(1, 4), (5, 2)]).makespan == 7
    assert "starts at 3, before step 1, boil, has ended" in verdict(text, *trees, schedule=[(0, 4), (3, 2)]).reason
    assert "comes before boil is done" in verdict(text, *trees, schedule=[(2, 4), (0, 2)]).reason


def test_many_equal_subtasks_without_an_order_fail_quickly():
    text = f"""(define (domain d) (:action a :parameters ()) (:action b :parameters ()))
    (define (problem p) (:domain d) (:htn :subtasks (and {"(a) " * 40} (b))))"""
    assert verdict(text, node("b"), *[node("a")] * 40).status == "valid"
    assert "in an order that it allows" in verdict(text, *[node("a")] * 41, budget=prodsys.Budget(20)).reason


@pytest.mark.parametrize(
    "tool",
    [
        lambda program: prodsys.relax(program, []),
        lambda program: prodsys.repair(program, []),
        lambda program: prodsys.critical_path(program, []),
        lambda program: prodsys.audit(program, "blind"),
        prodsys.compare,
        export,
    ],
)
def test_tools_for_goals_refuse_tasks(tool):
    with pytest.raises(prodsys.InputError, match="is not supported for a program with tasks"):
        tool(prodsys.parse(WALK + "goal at(c)"))


@pytest.mark.parametrize("given", ["go", [3], [{"task": "go"}], [node("go", [1])], [{"task": ["go"], "subtasks": 1}]])
def test_what_is_no_decomposition_is_refused(given):
    with pytest.raises(prodsys.InputError):
        prodsys.validate(prodsys.parse(WALK), [], decomposition=given)
