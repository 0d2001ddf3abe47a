"""Our decimals agree with Python's, and with fractions."""

import decimal
import math
import operator
import pickle
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prodsys.language.decimals import ROUNDING_MODES, Decimal, decimal_of, in_decimal_form, parse_decimal
from prodsys.language.values import VALUE_TYPES, untyped_form

TEXTS = st.builds("{}e{}".format, st.integers(-(10**35), 10**35) | st.integers(-2000, 2000), st.integers(-32, 4))
DECIMALS = st.builds(lambda text, least: parse_decimal(text).showing(least), TEXTS, st.integers(0, 3))
FLOATS = st.floats(allow_nan=False, allow_infinity=False) | st.integers(-999, 999).map(lambda number: number / 100)
MODES = dict(zip(ROUNDING_MODES, ("ROUND_HALF_EVEN", "ROUND_HALF_UP", "ROUND_DOWN", "ROUND_UP"), strict=True))


def fraction(number):
    return Fraction(str(number))


@given(DECIMALS, DECIMALS)
def test_sums_products_and_comparisons_are_exact(one, other):
    for operation in operator.add, operator.sub, operator.mul, *[operator.floordiv, operator.mod] * bool(other):
        assert fraction(operation(one, other)) == operation(fraction(one), fraction(other))
    for comparison in operator.lt, operator.le, operator.eq, operator.ne, operator.ge, operator.gt:
        assert comparison(one, other) == comparison(fraction(one), fraction(other))
    for function in int, float, round, math.floor, math.ceil, bool:
        assert function(one) == function(fraction(one))


@given(DECIMALS, DECIMALS.filter(bool))
def test_a_quotient_has_28_digits(one, other):
    assert (one / other).standard() == decimal.Context(28).divide(one.standard(), other.standard())


@given(DECIMALS, st.integers(-3, 8), st.sampled_from(ROUNDING_MODES))
def test_rounding(number, digits, mode):
    expected = number.standard().quantize(decimal.Decimal(1).scaleb(-digits), MODES[mode], decimal.Context(99))
    assert str(number.rounded(digits, mode)) == format(expected if expected else abs(expected), "f")


@given(FLOATS)
def test_a_float_stands_for_its_shortest_spelling(number):
    assert fraction(decimal_of(number)) == Fraction(repr(number))
    equal = in_decimal_form(2, number)
    assert (equal, hash(equal), untyped_form(equal)) == (number, hash(number), untyped_form(number))


@given(DECIMALS)
def test_every_form_is_one_value_and_comes_back_as_it_was(number):
    forms = number, number.showing(0), number.showing(40), number.plain()
    assert len(set(forms)) == 1
    entry = VALUE_TYPES["decimal"]
    for back in pickle.loads(pickle.dumps(number)), entry.restored(entry.stored(number)["decimal"]):
        assert (type(back), str(back), back.least) == (Decimal, str(number), number.least)


@pytest.mark.parametrize("text", ["", ".", "-", "1e", "e5", "1.2.3", "1.-2", ".+5", "nan", "inf", "1_0", " 1", "0x1"])
def test_what_is_no_decimal(text):
    with pytest.raises(ValueError, match="not a decimal"):
        parse_decimal(text)


@pytest.mark.parametrize("text", ["1e100000", "1e-100001", "1e" + "9" * 5000, "9" * 100_001], ids=range(4))
def test_too_many_digits(text):
    with pytest.raises(ValueError, match="at most 100,000 digits"):
        parse_decimal(text)
