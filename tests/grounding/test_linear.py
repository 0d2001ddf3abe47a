"""A heuristic that is a weighted sum over facts becomes weights on literals."""

import pytest

from prodsys.grounding.task import Ungroundable
from tests.grounding.tasks import Grounded

SWITCHES = """
const scale = 10
facts price(1, 0.5), price(2, 4), price(3, 4)
operator set(?n: 1..3) then p(?n)
derive pair if p(1), p(2)
function above(?least) = count(p(?n), ?n > ?least)
"""
STATES = [[], ["p(1)"], ["p(2)", "p(3)"], ["p(1)", "p(2)", "p(3)"]]


@pytest.mark.parametrize(
    ("expression", "values"),
    [
        ("scale + count(price(_, _))", [13, 13, 13, 13]),
        ("count(p(_))", [0, 1, 2, 3]),
        ("count(?n in 1..3, not p(?n))", [3, 2, 1, 0]),
        ("sum(?w for p(?n), price(?n, ?w))", [0, 0.5, 8, 8.5]),
        ("scale - count(p(_)) - 1", [9, 8, 7, 6]),
        ("-(1 - count(p(_)))", [-1, 0, 1, 2]),
        ("scale * count(p(_)) / 4", [0, 2.5, 5, 7.5]),
        ("3 / 2 * (count(p(_)) + 2)", [3, 4.5, 6, 7.5]),
        ("(7 if p(1) else 2)", [2, 7, 2, 7]),
        ("(7 if not pair else 2)", [7, 7, 7, 2]),
        ("(1 if p(1) or p(3) else 0)", [0, 1, 1, 1]),
        ("(1 if count(p(_)) >= 2 else 0)", [0, 0, 1, 1]),
        ("above(1) + 2 * above(2)", [0, 0, 4, 4]),
    ],
)
def test_the_terms_add_up_to_the_value(expression, values):
    task = Grounded(f"{SWITCHES}heuristic {expression}")
    assert [task.estimate(*facts) for facts in STATES] == values


@pytest.mark.parametrize(
    "expression",
    [
        "count(p(_)) * count(p(_))",
        "6 / count(p(_))",
        "count(p(_)) // 2",
        "count(p(_)) * 3 % 2",
        "count(p(_)) ** 2",
        "abs(count(p(_)) - 1)",
        "max(?n for p(?n))",
        "sum(1e15 for p(_))",
    ],
)
def test_other_expressions_are_refused(expression):
    with pytest.raises(Ungroundable, match="the heuristic is not a weighted sum over facts"):
        Grounded(f"{SWITCHES}heuristic {expression}")


@pytest.mark.parametrize(
    "expression", ["(count(p(_)) if pair else 0)", "above(count(p(_)))", "sum(above(?n) for p(?n))"]
)
def test_a_weight_or_an_argument_may_not_change(expression):
    with pytest.raises(Ungroundable, match="computed from facts that change"):
        Grounded(f"{SWITCHES}heuristic {expression}")
