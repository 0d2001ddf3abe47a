"""What the lifted heuristics see, and that it is enough to solve what blind search cannot."""

import pytest

import prodsys
from prodsys.planning.lifted.relaxed_plan import RelaxedPlanner
from prodsys.planning.lifted.relaxed_rules import projections_of
from tests.planning.lifted.test_against_twin import lifted

LAMPS = "type lamp = 1..20\nfacts lit(1), lit(2)\noperator light(?l: lamp) if not lit(?l) then lit(?l)\n"
CUBE = """
facts at(0, 0, 0), forall (?n in 0..29: next(?n, ?n + 1), next(?n + 1, ?n))
operator east(?to) if at(?x, ?y, ?z), next(?x, ?to) then at(?to, ?y, ?z), not at(?x, ?y, ?z)
operator north(?to) if at(?x, ?y, ?z), next(?y, ?to) then at(?x, ?to, ?z), not at(?x, ?y, ?z)
operator up(?to) if at(?x, ?y, ?z), next(?z, ?to) then at(?x, ?y, ?to), not at(?x, ?y, ?z)
"""


def relaxed_plan(text, relaxation):
    problem = lifted(text)
    planner = RelaxedPlanner(problem.space, projections_of(problem.program)[relaxation])
    list(planner.prepare())
    list(planner.solve(0))
    return [(problem.program.operators[step.operator].name, *step.essential.values) for step in planner.plan(True)]


@pytest.mark.parametrize(
    ("goal", "unmet"),
    [
        ("forall (?l in lamp: lit(?l))", 18),
        ("forall (?l in 1..5: not lit(?l)), lit(7)", 3),
        ("forall (?l in lamp: lit(?l) or ?l > 10)", 8),
        ("forall (lit(?l): lit(?l + 10))", 2),
        ("lit(?a), ?a > 5, lit(?b), ?b < 5, lit(?c), ?c > 9", 2),
        ("lit(3), not lit(3)", 1),
    ],
)
def test_goals_are_counted_by_instances(goal, unmet):
    assert lifted(f"{LAMPS}goal {goal}").heuristic("goal-count").estimate(0) == unmet


@pytest.mark.parametrize("relaxation", ["unary", "whole"])
def test_a_relaxed_plan_has_each_step_after_those_that_it_needs(relaxation):
    plan = relaxed_plan(CUBE + "goal at(3, 2, 0)", relaxation)
    assert len(plan) == 5
    assert [step for step in plan if step[0] == "east"] == [("east", 1), ("east", 2), ("east", 3)]


def test_a_relaxed_plan_counts_along_numbers_or_leaves_them_out():
    text = """
relation tank(level: int)
facts tank(0)
operator fill if tank(_) as ?t then modify ?t(level=?t.level + 2)
operator go if tank(?n), ?n >= 5 then gone
goal gone"""
    assert relaxed_plan(text, "whole") == [("fill",)] * 3 + [("go",)]
    assert relaxed_plan(text, "numberless") == [("go",)]


def test_a_value_that_doubles_does_not_fill_the_memory():
    assert relaxed_plan("facts s(x)\noperator twice if s(?s) then s(?s + ?s)\ngoal s(y)", "whole") == []


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        (LAMPS + "goal forall (?l in lamp: lit(?l))", 18),
        (CUBE + "goal at(20, 19, 20)", 59),
        (
            "facts forall (?c in 1..6: n(?c, 0))\noperator up(?c) if n(?c, ?n) then n(?c, ?n + 1), not n(?c, ?n)\n"
            "goal forall (n(?c, ?n): ?n >= 10)",
            60,
        ),
    ],
)
def test_few_of_very_many_states_are_searched(text, cost):
    result = prodsys.plan(prodsys.parse(text), lifted=True)
    assert result.cost == cost
    assert result.stats["states"] < 10_000


def test_an_endless_plateau_does_not_starve_the_rest():
    text = """
facts start, n(0)
operator trap if start then a, not start
operator count if a, n(?n) then n(?n + 1), not n(?n)
operator one if start, not open then open
operator two if start, not b, count(open) == 1 then b
operator three if b, start then c, a
goal a, c"""
    assert prodsys.plan(prodsys.parse(text), lifted=True).cost == 3
