"""Datetimes in rules, and between an engine and Python."""

import calendar
from contextlib import nullcontext
from datetime import UTC, date, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prodsys
from prodsys import InputError, RunError
from prodsys.database.types import plain_value
from prodsys.language.values import to_python
from prodsys.matching.dates import FUNCTIONS
from tests.twins.eagerness import eager
from tests.twins.seeds import seeded

EVENTS = "relation event(id: int, at: datetime)\n"
MOMENTS = st.datetimes(datetime(200, 1, 1), datetime(9000, 1, 1))


def engine_of(text, **options):
    return prodsys.Engine(prodsys.parse(text), **options)


def printed(values):
    text = 'const t = datetime("2024-01-31 23:30")\nconst utc = datetime("2024-02-01T00:30+01:00")\n'
    (line,) = engine_of(f"{text}rule show then print({values})").run().output
    return line


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("t, utc", "2024-01-31 23:30:00 2024-01-31 23:30:00+00:00"),
        ("t + 1800, 0.25 + t", "2024-02-01 00:00:00 2024-01-31 23:30:00.250000"),
        ("t - decimal(0.5)", "2024-01-31 23:29:59.500000"),
        ("(t + 90) - t, t - (t + 0.5), utc == datetime('2024-01-31T23:30Z')", "90 -0.5 true"),
        ("year(utc), month(utc), day(utc), weekday(utc), hour(utc), minute(utc)", "2024 1 31 3 23 30"),
        ("date(utc), datetime(date(t)), weekday(date(t) + 4)", "2024-01-31 2024-01-31 00:00:00 7"),
        ("add_months(t, 1), add_months(date(t), -2)", "2024-02-29 23:30:00 2023-11-30"),
        ("years_between(t, add_months(t, 12) - 1), years_between(date(t), add_months(t, 12) - 1)", "0 1"),
        ("years_between(date('2004-02-29'), date('2022-02-28')), years_between(date(t), date('2021-06-01'))", "17 -2"),
        ('f"{t:%d.%m. %H:%M}", max(t, t + 1) > t', "31.01. 23:30 true"),
    ],
)
def test_values(values, expected):
    assert printed(values) == expected


@pytest.mark.parametrize(
    ("value", "message"),
    [
        *((f"t {sign} utc", "has an offset and .* has none") for sign in ("<", ">=", "==", "!=", "-")),
        ("min(t, utc)", "has an offset"),
        ("t + 1e300", "years 1 to 9999"),
        ("t - 10 ** 30", "years 1 to 9999"),
        ("add_months(t, 10 ** 30)", "years 1 to 9999"),
        ("add_months(t, 0.5)", "whole number of months"),
        ("hour(date(t))", "hour takes a datetime"),
        ("t - date(t)", "- does not apply to a datetime and a date"),
        ("t * 2", r"\* does not apply to a datetime and an int"),
        ("datetime(lower('SOON'))", "soon is not a datetime"),
    ],
)
def test_errors(value, message):
    with pytest.raises(RunError, match=message):
        printed(value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('facts event(1, datetime("2024-02-30 10:00"))', "this is not a datetime"),
        ('facts event(1, datetime("2024-02-03 10:00:00.1234567"))', "smaller than a microsecond"),
        ('facts event(1, date("2024-02-03"))', "not of type datetime"),
        ('rule r if event(_, ?t), ?t > "2024-02-03 10:00" then halt', r'write datetime\("2024-02-03 10:00"\)'),
        ('rule r if event(_, ?t), ?t > date("2024-02-03") then halt', "they have no order"),
    ],
)
def test_errors_of_the_text(text, message):
    with pytest.raises(InputError, match=message):
        prodsys.parse(EVENTS + text)


@pytest.mark.parametrize("setting", [nullcontext, eager])
def test_an_index_does_not_hide_that_offsets_are_mixed(setting):
    with setting():
        engine = engine_of(EVENTS)
        engine.add_all("event", [(n, datetime(2024, 3, 1, n, tzinfo=UTC)) for n in range(20)])
        assert engine.query("event(?i, ?t), ?t == ?u", u=datetime(2024, 3, 1, 5, tzinfo=UTC))[0]["i"] == 5
        with pytest.raises(RunError, match="has an offset"):
            engine.query("event(?i, ?t), ?t == ?u", u=datetime(2024, 3, 1, 5))


@given(MOMENTS, MOMENTS, st.integers(-1439, 1439), st.integers(-99, 99))
def test_against_pythons_own(one, other, offset, months):
    zoned = one.replace(tzinfo=timezone(timedelta(minutes=offset)))
    back = to_python(plain_value(zoned))
    assert (type(back), back, back.tzinfo) == (datetime, zoned, UTC)
    assert plain_value(one) - plain_value(other) == (one - other).total_seconds()
    assert (plain_value(one) < plain_value(other)) == (one < other)
    assert FUNCTIONS["datetime"](zoned.isoformat()) == plain_value(zoned)
    moved = to_python(FUNCTIONS["add_months"](plain_value(one), months))
    assert 12 * (moved.year - one.year) + moved.month - one.month == months
    assert (moved.day, moved.time()) == (min(one.day, calendar.monthrange(moved.year, moved.month)[1]), one.time())


@pytest.mark.parametrize("setting", [nullcontext, eager])
@seeded(0.1)
def test_a_window_follows_changes(setting, rng):
    text = "derive seen(?i, count(event(_, ?u), ?t - 600 <= ?u <= ?t), max(?u for event(_, ?u), ?u <= ?t + 60.5))"
    start, present = datetime(2024, 2, 29, 23, 45, tzinfo=UTC), {}
    with setting():
        engine = engine_of(f"{EVENTS}{text} if event(?i, ?t)")
        for number in (rng.randrange(12) for _ in range(25)):
            if number in present:
                engine.remove(present.pop(number))
            else:
                zone = timezone(timedelta(hours=rng.randint(-2, 2)))
                present[number] = engine.add(
                    "event", number, (start + timedelta(minutes=rng.randrange(30))).astimezone(zone)
                )
            gaps = {i: [((u - t).total_seconds(), u) for _, u in present.values()] for i, t in present.values()}
            assert set(map(tuple, engine.facts("seen"))) == {
                (i, sum(-600 <= gap <= 0 for gap, _ in each), max(u for gap, u in each if gap <= 60.5))
                for i, each in gaps.items()
            }


def test_midnight_is_a_date_only_where_no_datetime_is_expected():
    midnight = datetime(2024, 3, 1, tzinfo=timezone(timedelta(hours=1)))
    engine = engine_of(EVENTS + "relation day(on: date)\nrelation note(about)")
    assert engine.add("day", midnight) == (date(2024, 3, 1),)
    assert engine.add("note", midnight) == (midnight,)
    without_times = engine_of("relation note(about)")
    assert without_times.add("note", midnight) == (date(2024, 3, 1),)
    assert without_times.query("note(?d)", d=midnight) == [{"d": date(2024, 3, 1)}]
    with pytest.raises(InputError, match="has a time of day"):
        without_times.add("note", datetime(2024, 3, 1, 9))


def test_a_data_frame():
    pandas = pytest.importorskip("pandas")
    engine = engine_of("relation event(id: int, at: datetime = none, amount: decimal(2) = 0)")
    times = pandas.to_datetime(["2024-03-01 09:30+01:00", None])
    engine.add_all("event", pandas.DataFrame({"id": [1, 2], "at": times, "amount": [0.1, float("nan")]}))
    assert list(map(str, engine.facts("event"))) == [
        'event(1, datetime("2024-03-01 08:30:00+00:00"), 0.10)',
        "event(2, none, 0.00)",
    ]
    assert type(engine.facts("event")[0].at) is datetime
    fine = pandas.Timestamp("2024-03-01 09:30:00.000000001")
    assert engine.add("event", 3, fine.floor("us").to_numpy()).at == datetime(2024, 3, 1, 9, 30)
    for value in fine, fine.to_numpy():
        with pytest.raises(InputError, match="smaller than a microsecond"):
            engine.add("event", 4, value)
