"""The `certainty` aggregate."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prodsys
from prodsys.matching import runtime
from tests.matching.engine import answers, value
from tests.twins.aggregated import mycin


def combined(*factors):
    facts = "".join(f"facts said({place}, {factor})\n" for place, factor in enumerate(factors))
    return value("certainty(?f for said(_, ?f))", f"relation said(by: int, factor: any)\n{facts}")


@pytest.mark.parametrize(
    ("factors", "expected"),
    [
        ((), 0),
        ((0.3,), 0.3),
        ((5e-324,), 5e-324),
        ((0.6, 0.7), 0.88),
        ((0.5, 0.5), 0.75),
        ((-0.6, -0.7), -0.88),
        ((0.8, -0.6), 0.5),
        ((1, 0.15), 1),
        ((1, -0.9), 1),
        ((1, -1), 0),
        ((1, 0.5, -1), 0),
        ((0.9,) * 40 + (-0.9,) * 39, 0.9),
    ],
)
def test_it_combines_as_mycin_does(factors, expected):
    assert combined(*factors) == expected


@given(st.lists(st.integers(-100, 100), max_size=8).flatmap(st.permutations))
def test_in_any_order_it_is_the_float_nearest_to_the_exact_value(percents):
    exact = mycin([Fraction(each, 100) for each in percents])
    assert runtime.AGGREGATES["certainty"]([each / 100 for each in percents]) == float(exact)


@pytest.mark.parametrize("factor", ["1.01", "-2", "high"])
def test_any_other_value_is_an_error(factor):
    with pytest.raises(prodsys.RunError, match=f"certainty takes numbers from -1 to 1, not {factor}"):
        combined(0.5, factor)


@pytest.mark.parametrize(
    ("statements", "conditions"),
    [
        ("facts certainty(7)", "certainty(?x)"),
        ("function certainty(?n) = ?n + 1", "?x = certainty(6)"),
        ("const certainty = 7", "?x = certainty"),
        ("type certainty = 7", "?x in certainty"),
    ],
)
def test_the_word_is_not_reserved(statements, conditions):
    assert answers(conditions, statements) == {7}


def test_it_may_be_over_decisions():
    text = "var use[1..3] in 0..1\nconstraint certainty(?i / 4 for ?i in 1..3, use[?i] == 1) == 0.625"
    assert [[each["use", i] for i in (1, 2, 3)] for each in prodsys.solutions(prodsys.parse(text))] == [[1, 1, 0]]
