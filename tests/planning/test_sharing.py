"""Grounding and the lifted searches share the work, and a grounding that is given up says what grew."""

import re

import pytest

import prodsys
from prodsys.grounding import reachability
from prodsys.limits import Budget
from prodsys.planning import sharing

WIDE = "type n = 1..200\nfacts coin\noperator pick(?a: n, ?b: n, ?c: n, ?d: n) if {} then picked(?a, ?b, ?c, ?d)\n"
# Only the relaxation has both a and b, and with them all those steps.
GUARDED = WIDE.format("a, b") + "operator left if coin then a, not coin\noperator right if coin then b, not coin\n"
GREW = r"the operator pick, at \S+:3:1, grew to [\d,]+ steps"


@pytest.fixture(autouse=True)
def early(monkeypatch):
    monkeypatch.setattr(sharing, "_LEAST_DUE", 20_000)


def test_an_easy_task_does_not_wait_for_its_grounding():
    result = prodsys.plan(prodsys.parse(WIDE.format("coin") + "goal picked(200, 7, 200, 9), picked(9, 200, 7, 200)"))
    assert (result.cost, result.stats["space"]) == (2, "lifted")
    assert re.fullmatch(GREW, result.stats["grew"])


@pytest.mark.parametrize("optimal", [False, True])
@pytest.mark.parametrize(("goal", "status"), [("b", "solved"), ("a, b", "unsolvable")])
def test_the_lifted_search_proves_as_much_as_the_ground_one(goal, status, optimal):
    result = prodsys.plan(prodsys.parse(f"{GUARDED}goal {goal}"), optimal=optimal)
    assert (result.status, result.optimal, result.stats["space"]) == (status, status == "solved", "lifted")


def test_an_error_that_the_lifted_search_meets_waits_for_the_end_of_grounding(monkeypatch):
    text = "facts n(1), n(2)\noperator either if n(?n) then got(?n)\n" + WIDE.format("coin") + "goal got(1)"
    monkeypatch.setattr(reachability, "MAX_ROWS", 40_000)
    with pytest.raises(prodsys.RunError, match="two outcomes"):
        prodsys.plan(prodsys.parse(text))


def test_the_rows_of_one_join_are_limited_before_it_ends(monkeypatch):
    monkeypatch.setattr(reachability, "MAX_ROWS", 1_000)
    stats = prodsys.plan(prodsys.parse(GUARDED + "goal b"), method="astar").stats
    assert "more than 1,000 ground facts" in stats["lifted_because"]
    assert re.fullmatch(GREW, stats["grew"])


class Checks(Budget):
    """Its time is up after so many checks."""

    def __init__(self, checks):
        super().__init__()
        self.checks = checks

    def check(self):
        self.checks -= 1
        if self.checks < 0:
            self.time_limit = 0
        super().check()


def test_a_limit_in_grounding_says_what_grew():
    result = prodsys.plan(prodsys.parse(GUARDED + "goal b"), method="astar", budget=Checks(2))
    assert re.search(f"while grounding, where {GREW}", result.reason)


def test_a_limit_in_the_lifted_space_says_why_it_was_chosen():
    text = "facts s(x, 0)\noperator up if s(?s, ?n)\n  then s(str(?n), ?n + 1), not s(?s, ?n)\ngoal s(y, 1)"
    result = prodsys.plan(prodsys.parse(text), budget=Checks(40))
    assert result.status == "gave_up"
    assert re.search(
        r"without grounding, as .*new values: the (relation s|operator up), .*:[23]:\d+, grew", result.reason
    )


def test_anytime_reports_the_lifted_plan_and_then_improves_it_on_the_ground_task():
    text = """
type n = 1..150
operator join(?a: n, ?b: n) then joined(?a, ?b)
operator fly cost 9 then there
operator walk then halfway
operator arrive if halfway then there
goal there, joined(1, 1)"""
    found = []
    result = prodsys.plan(prodsys.parse(text), anytime=True, on_plan=found.append)
    assert found[0].stats["space"] == "lifted"
    assert [each.cost for each in found] == sorted({each.cost for each in found}, reverse=True)
    assert (result.cost, result.optimal, result.stats["space"]) == (3, True, "ground")
