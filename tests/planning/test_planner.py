import os

import pytest

import prodsys
from prodsys.files import shipped_folder

either_space = pytest.mark.parametrize("lifted", [False, True], ids=["ground", "lifted"])
# Each of b and c can be reached, but never both.
FORK = "operator left if a then b, not a\noperator right if a then c, not a\nfacts a, n(0), n(1)\n"


def example(name):
    return prodsys.load(os.path.join(shipped_folder("domains"), f"{name}.pddl-lite"))


def planned(text, **options):
    return prodsys.plan(prodsys.parse(text), **options)


@either_space
@pytest.mark.parametrize(("name", "cost"), [("blocks", 4), ("sussman", 6), ("jugs", 6), ("route", 7), ("doubling", 8)])
def test_the_cheapest_plans_of_the_examples(name, cost, lifted):
    result = prodsys.plan(example(name), optimal=True, lifted=lifted)
    assert (result.status, result.cost, result.optimal) == ("solved", cost, True)


def test_a_small_problem_gets_a_shortest_plan_unasked():
    assert list(map(str, prodsys.plan(example("blocks")).plan)) == [
        "unstack(B, A)",
        "stack(B, D)",
        "pickup(C)",
        "stack(C, A)",
    ]


def test_endless_grounding_falls_back_to_the_lifted_space():
    result = planned("facts s(x)\noperator add if s(?s) then s(?s + x), not s(?s)\ngoal s(xxx)")
    assert (result.status, result.stats["space"]) == ("solved", "lifted")


def test_a_programs_own_heuristic_proves_nothing():
    text = "operator dear cost 5 then g\noperator a then m\noperator b if m then g\ngoal g\nheuristic (9 if m else 0)"
    result = planned(text, optimal=True, heuristic="file")
    assert result.cost == 2 or not result.optimal


@either_space
def test_a_goal_that_holds_needs_no_step(lifted):
    assert planned("facts a\ngoal a", lifted=lifted)[:4] == ("solved", (), 0, True)


def test_a_goal_is_needed():
    with pytest.raises(prodsys.InputError, match="no goal"):
        planned("facts a")


@either_space
@pytest.mark.parametrize(("step", "jump", "cost"), [(0, 0.5, 0), (0.25, 1, 0.75), (0.25, 0.7, 0.7), (1e-9, 1e-8, 3e-9)])
def test_fractional_and_zero_costs(step, jump, cost, lifted):
    text = f"""
operator step(?d: [1, -1]) cost {step} if at(?n), ?n + ?d in 0..3 then at(?n + ?d), not at(?n)
operator jump cost {jump} if at(0) then at(3), not at(0)
facts at(0)
goal at(3)
"""
    result = planned(text, optimal=True, lifted=lifted)
    assert (result.cost, result.optimal) == (pytest.approx(cost), True)


@either_space
@pytest.mark.parametrize(
    ("operator", "message"),
    [
        ("if {}, n(?x) then done, m(?x)", "(?s)two outcomes.*make \\?x a parameter"),
        ("cost ?x if {}, n(?x) then done", "(?s)two costs.*make \\?x a parameter"),
        ("if {}, n(?x), ?x < 1, 1 / ?x > 0 then done", "division by zero"),
        ("if {} then done, m(1 / 0)", "division by zero"),
        ("cost ?x - 1 if {}, n(?x), ?x < 1 then done", "costs -1"),
    ],
)
def test_an_error_counts_only_in_a_state_that_is_reached(operator, message, lifted):
    text = f"{FORK}operator end {operator}\ngoal done"
    assert planned(text.format("b, c"), lifted=lifted).status == "unsolvable"
    with pytest.raises(prodsys.RunError, match=message) as raised:
        planned(text.format("b"), lifted=lifted)
    assert raised.value.position.line == 4


@either_space
def test_matches_with_one_outcome_are_one_step(lifted):
    assert planned(f"{FORK}operator end if n(?x) then done\ngoal done", lifted=lifted).plan == (("end", ()),)
