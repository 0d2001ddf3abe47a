"""Invariants: every way of planning keeps them, and a failure names its step, its line and its instance."""

import pytest

import prodsys
from prodsys.planning.options import METHODS

MAP = """
facts at(a), road(a, lava), road(lava, z), road(a, b), road(b, c), road(c, z), hot(lava)
operator go(?to) if at(?from), road(?from, ?to) then at(?to), not at(?from)
goal at(z)
"""
SPELLINGS = ["not at(lava)", "at(?x), not hot(?x)", "count(at(?x), hot(?x)) == 0", "sum(2 for at(?x), hot(?x)) < 1"]
ROUND = (("go", ("b",)), ("go", ("c",)), ("go", ("z",)))
THROUGH = [("go", "lava"), ("go", "z")]


@pytest.mark.parametrize("invariant", SPELLINGS[::3])
def test_every_method_keeps_an_invariant(invariant):
    trials = prodsys.compare(prodsys.parse(f"{MAP}constraint {invariant}"), METHODS)
    assert {result.plan for _, result in trials} <= {ROUND, None}
    assert {name for name, result in trials if result.plan is None} <= {"hill-climbing", "beam"}


@pytest.mark.parametrize("invariant", SPELLINGS)
@pytest.mark.parametrize("options", [{"optimal": True}, {"lifted": True}, {"anytime": True, "jobs": 2}])
def test_every_option_keeps_an_invariant(invariant, options):
    result = prodsys.plan(prodsys.parse(f"{MAP}constraint {invariant}"), **options)
    assert (result.plan, result.optimal) == (ROUND, True)


def test_a_heuristic_knows_what_is_barred():
    program = prodsys.parse(f"{MAP}heuristic (3 if at(a) else 0)\nconstraint not at(lava)")
    assert prodsys.audit(program).admissible
    assert prodsys.plan(program, method="astar", heuristic="max").stats["states"] == 4


def test_a_constraint_on_decisions_is_no_invariant():
    program = prodsys.parse(f"{MAP}var x in 1..2\nfunction f() = x\nconstraint f() > 5\nminimize x")
    result = prodsys.plan(program)
    assert (result.cost, result.objective) == (2, None)


@pytest.mark.parametrize(
    ("invariant", "instance"),
    [
        ("not at(lava)", "`at(lava)` holds"),
        ("not (at(?x), hot(?x), road(?x, _))", "`at(lava), hot(lava), road(lava, z)` holds"),
        ("forall (at(?x): not hot(?x))", "`at(lava), hot(lava)` holds"),
        ("forall (at(?x): forall (hot(?y): ?x != ?y))", "`at(lava), hot(lava)` holds, and `lava != lava` does not"),
        ("count(at(lava)) < 1", "`count(at(lava)) < 1` does not hold, as it comes to `1 < 1`"),
        ("not burnt\nderive burnt if at(?x), hot(?x)", "`burnt` holds"),
    ],
)
def test_validation_names_the_step_and_the_instance(invariant, instance):
    verdict = prodsys.validate(prodsys.parse(f"{MAP}constraint {invariant}"), THROUGH)
    assert (verdict.status, verdict.step, verdict.position.line) == ("invalid", 1, 5)
    assert verdict.reason == f"step 1, go(lava), breaks the constraint at <text>:5: {instance}"


def test_the_first_state_counts():
    program = prodsys.parse(f"{MAP}constraint not at(a)")
    reason = "the initial state breaks the constraint at <text>:5: `at(a)` holds"
    assert prodsys.validate(program, THROUGH)[2:4] == (0, reason)
    for result in prodsys.plan(program), prodsys.repair(program, THROUGH):
        assert (result.status, result.reason) == ("unsolvable", reason)


@pytest.mark.parametrize("invariant", ["not at(z)", "sum(2 for at(z)) < 1"])
def test_the_last_state_counts_and_only_the_cause_is_blamed(invariant):
    program = prodsys.parse(f"{MAP}constraint at(_)\nconstraint {invariant}")
    result = prodsys.plan(program)
    assert [blocker.position.line for blocker in result.blockers] == [6]
    for each in result, prodsys.repair(program, THROUGH):
        assert each.status == "unsolvable"
        assert each.reason.startswith("every way to the goal breaks the constraint at <text>:6\n")


def test_a_look_up_by_a_key_that_changes_can_fail():
    text = "facts n(0, 5)\noperator up if n(?k, ?v) then n(?k, ?v + 1), not n(?k, ?v), done\ngoal done\n"
    assert prodsys.plan(prodsys.parse(f"{text}constraint n(count(done), _)")).status == "unsolvable"


def test_two_invariants_may_be_the_cause_together():
    result = prodsys.plan(prodsys.parse(f"{MAP}constraint not at(c)\nconstraint at(_)\nconstraint not at(lava)"))
    assert {blocker.position.line for blocker in result.blockers} == {5, 7}


def test_an_invariant_is_not_blamed_for_a_goal_that_is_out_of_reach_anyway():
    result = prodsys.plan(prodsys.parse(f"{MAP}constraint not at(lava)"), goal="at(moon)")
    assert result.reason == prodsys.plan(prodsys.parse(MAP), goal="at(moon)").reason


@pytest.mark.parametrize("invariant", ["n(?n), ?n > 0", "sum(?n for n(?n)) > 0"])
def test_an_error_does_not_count_in_a_state_that_breaks_an_invariant(invariant):
    text = "facts n(2)\noperator down if n(?n), 6 / ?n > 0 then n(?n - 1), not n(?n)\ngoal n(?n), 6 / ?n < 0\n"
    with pytest.raises(prodsys.RunError, match="division by zero"):
        prodsys.plan(prodsys.parse(text))
    assert prodsys.plan(prodsys.parse(f"{text}constraint {invariant}")).status == "unsolvable"


@pytest.mark.parametrize("invariant", SPELLINGS[::3])
def test_a_repair_goes_round(invariant):
    result = prodsys.repair(prodsys.parse(f"{MAP}constraint {invariant}"), THROUGH)
    (dropped,) = (edit for edit in result.edits if edit.action == "dropped")
    assert result.plan == ROUND and dropped.reason.startswith("it breaks the constraint at <text>:5: ")


@pytest.mark.parametrize(
    ("invariant", "options"),
    [
        ("not (on(?l, red), on(?l, green))", {"relax": True}),
        ("not (on(?l, red), on(?l, green))", {"method": "partial-order"}),
        ("forall (?l in lamp: count(on(?l, _)) < 2)", {"relax": True}),
    ],
)
def test_a_partial_order_keeps_an_invariant_and_no_more(invariant, options):
    text = f"""
type lamp = a, b
facts on(a, red), on(b, red)
operator off(?l: lamp) then not on(?l, red)
operator go(?l: lamp) then on(?l, green)
goal forall (?l in lamp: on(?l, green), not on(?l, red))
constraint {invariant}
"""
    order = prodsys.plan(prodsys.parse(text), **options).order
    pairs = {(order.steps[first], order.steps[second]) for first, second in order.orderings}
    assert pairs == {(("off", (lamp,)), ("go", (lamp,))) for lamp in "ab"}
    assert all("constraint" not in link.condition for link in order.links)
