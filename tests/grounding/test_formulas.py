"""A ground condition holds in just the states where the written one does."""

import pytest

from tests.grounding.tasks import Grounded, subsets

SWITCHES = """
facts odd(1), odd(3), link(1, 2), link(2, 3), link(3, 2)
operator set(?n: 1..3) then p(?n)
derive low if (p(1) or p(2))
derive alone if p(3), not low
derive fed(1) if p(1)
derive fed(?b) if fed(?a), link(?a, ?b), p(?b)
derive dark(?n) if p(?n), not fed(?n)
"""
# A state is written as the numbers for which `p` holds, and the empty one as `-`.
CASES = {
    "p(1)": "1 12 13 123",
    "p(1), not p(2)": "1 13",
    "p(1), not p(1)": "",
    "p(4)": "",
    "not p(4)": "- 1 2 3 12 13 23 123",
    "not p(_)": "-",
    "p(_)": "1 2 3 12 13 23 123",
    "p(?n), p(?n + 1)": "12 23 123",
    "(p(1) or not p(2)), p(3)": "3 13 123",
    "(odd(2) or p(2))": "2 12 23 123",
    "(odd(1) or p(2))": "- 1 2 3 12 13 23 123",
    "not (p(1), p(2))": "- 1 2 3 13 23",
    "exists (p(?n), not odd(?n))": "2 12 23 123",
    "forall (odd(?n): p(?n))": "13 123",
    "forall (p(?n): odd(?n))": "- 1 3 13",
    "forall (p(?a): exists (link(?a, ?b), p(?b)))": "- 23 123",
    "count(p(_)) == 2": "12 13 23",
    "count(p(_)) != 1": "- 12 13 23 123",
    "count(p(_)) == 1.5": "",
    "count(p(_)) > 1.5": "12 13 23 123",
    "2 > count(p(_))": "- 1 2 3",
    "0 < count(p(_)) <= 2": "1 2 3 12 13 23",
    "count(p(?a), link(?a, _)) >= 3": "123",
    "sum(?n for p(?n)) == 3": "3 12",
    "sum(?n - 2 for p(?n)) < 0": "1 12",
    "sum(2 for p(_)) >= 4": "12 13 23 123",
    "p(?n), count(p(?m), ?m < ?n) == 1": "12 13 23 123",
    "alone": "3",
    "not low": "- 3",
    "fed(3)": "123",
    "not fed(2)": "- 1 2 3 13 23",  # 2 and 3 do not feed each other
    "dark(3)": "3 13 23",
    "count(fed(_)) == 1": "1 13",
}


def states_where(test):
    return {"".join(sorted(some)) or "-" for some in subsets("123") if test(*(f"p({n})" for n in some))}


@pytest.mark.parametrize("condition", CASES)
def test_as_a_goal(condition):
    task = Grounded(f"{SWITCHES}goal {condition}")
    assert states_where(lambda *facts: task.is_goal(task.state(*facts))) == set(CASES[condition].split())


@pytest.mark.parametrize("condition", CASES)
def test_as_a_precondition(condition):
    task = Grounded(f"{SWITCHES}operator act if {condition} then done")
    assert states_where(lambda *facts: "act" in task.outcomes(*facts)) == set(CASES[condition].split())


@pytest.mark.parametrize("condition", CASES)
def test_as_the_condition_of_an_effect(condition):
    task = Grounded(f"{SWITCHES}operator act then forall ({condition}: done)")
    assert states_where(lambda *facts: "done" in task.outcomes(*facts)["act"]) == set(CASES[condition].split())


def test_a_conjunction_of_disjunctions_does_not_multiply_out():
    task = Grounded("operator set(?n: 1..30) then p(?n), q(?n)\ngoal forall (?n in 1..30: (p(?n) or q(?n)))")
    assert len(task.task.goal) == 30
    assert len(task.axioms) == 60
