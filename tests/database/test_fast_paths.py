"""The short ways in and out for decimals and datetimes give what the long ways do."""

import decimal
from datetime import UTC, datetime, timedelta, timezone

import pytest

import prodsys
from prodsys.language.decimals import Decimal, decimal_sum, from_standard, parse_decimal
from prodsys.language.times import datetime_of
from tests.twins.seeds import seeded


class Subclass(datetime):
    """It takes the long way."""


def form(number):
    return number.coefficient, number.places, number.least


def any_decimal(rng):
    digits = rng.choice([1, 3, 16, 19, 30])
    return decimal.Decimal(f"{rng.randrange(-(10**digits), 10**digits)}E{rng.choice([0, -1, -2, -2, -9, 3])}")


@seeded(2)
def test_decimals(rng):
    given = any_decimal(rng)
    slow, fast = parse_decimal(str(given)), from_standard(given)
    assert fast is None or form(fast) == form(slow)
    assert slow.standard().as_tuple() == decimal.Decimal(str(slow)).as_tuple()
    whole = int(given) + rng.randint(-1, 1)
    assert (slow < whole, slow == whole, slow > whole) == (given < whole, given == whole, given > whole)
    terms = [slow, *(rng.choice([parse_decimal(str(any_decimal(rng))).showing(0), whole]) for _ in range(3))]
    rng.shuffle(terms)
    assert form(decimal_sum(terms)) == form(sum(terms, Decimal(0, 0, 0)))


@pytest.mark.parametrize("text", ["1.005", "NaN", "NaN12", "-Infinity", "1E-3"])
def test_a_decimal_that_a_field_cannot_hold(text):
    with pytest.raises(prodsys.InputError):
        prodsys.Engine(prodsys.parse("relation r(x: decimal(2))")).add("r", decimal.Decimal(text))


@seeded()
def test_datetimes(rng):
    zone = rng.choice([None, UTC, timezone(timedelta(minutes=rng.randint(-900, 900)))])
    given = datetime(1, 1, 2, tzinfo=zone) + timedelta(rng.randrange(3_652_000), rng.randrange(86_400), 7)
    moment = datetime_of(given)
    assert moment == datetime_of(Subclass.fromisoformat(given.isoformat()))
    assert moment.standard() == given
    first = datetime(1, 1, 1, tzinfo=zone and UTC)
    assert datetime_of(first) - moment == (first - given) / timedelta(seconds=1)


@pytest.mark.parametrize("seconds", [2**39, -(2**44), 2**63, -(2**63), 10**30, 1e12, -1e17, parse_decimal("1e30")])
def test_a_step_past_the_calendar(seconds):
    with pytest.raises(OverflowError, match="years 1 to 9999"):
        datetime_of(datetime(2024, 1, 1)) + seconds
