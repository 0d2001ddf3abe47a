"""Decisions that are dates or datetimes, against Python's own arithmetic."""

from datetime import date, datetime, timedelta
from itertools import product

import pytest

import prodsys
from prodsys.constraints.model import Predicate
from tests.constraints.methods.test_portfolio import prepared

KINDS = {
    "date": (date(2027, 2, 27), timedelta(days=1), 'date("2027-02-27")'),
    "datetime": (datetime(2027, 2, 27, 23, 59, 58), timedelta(seconds=1), 'datetime("2027-02-27 23:59:58")'),
}
# Each with what it says of the distances from `t`.
CONSTRAINTS = {
    "a + 2 <= b": lambda a, b, n: a + 2 <= b,
    "n + a == b - 1": lambda a, b, n: n + a == b - 1,
    "t + 2 * n != a, t + 3 > b": lambda a, b, n: 2 * n != a and b < 3,
    "b - a > n, a - n * 1.0 >= t": lambda a, b, n: b - a > n and a >= n,
    "max(a, b, t + 3) - min(a + n, b) == 3": lambda a, b, n: max(a, b, 3) - min(a + n, b) == 3,
    "max(a + ?i for ?i in 0..2, ?i < n) < b": lambda a, b, n: n > 0 and a + n - 1 < b,
    "(a if n > 0 else t + 1) == b": lambda a, b, n: (a if n else 1) == b,
    "all_different(a, b, t + n)": lambda a, b, n: len({a, b, n}) == 3,
    "all_different(a, (none if n > 0 else b))": lambda a, b, n: n > 0 or a != b,
    "a == (none if n > 0 else t)": lambda a, b, n: n == 0 == a,
    "b in [t + 1, t + 2], due(b, n)": lambda a, b, n: (b, n) == (1, 2),
    "the(?d for due(?d, n)) <= a": lambda a, b, n: n == 2 and a >= 1,
    "circuit(t + ?i, (a if ?i == 1 else b) for ?i in 0..1)": lambda a, b, n: (a, b) == (0, 1),
    "no_overlap((a if ?i == 0 else b + n), 2 for ?i in 0..1)": lambda a, b, n: abs(a - b - n) >= 2,
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_they_have_the_solutions_of_their_distances(kind, constraint):
    first, unit, written = KINDS[kind]
    text = f"""const t = {written}
facts due(t + 1, 2)
var a in [t + 4, t, t + 2]
var b in [t + 1, t - 1, t + 2, t + 5]
var n in 0..2
constraint {constraint}"""
    found = [tuple(each.values()) for each in prodsys.solutions(prodsys.parse(text))]
    rows = (row for row in product((0, 2, 4), (-1, 1, 2, 5), range(3)) if CONSTRAINTS[constraint](*row))
    assert sorted(found) == [(first + a * unit, first + b * unit, n) for a, b, n in rows] != []


def test_a_project_over_a_year_of_dates_propagates():
    text = """const first = date("2027-01-01")
type day = first + ?n for ?n in 0..364
var start[1..6] in day
constraint forall (?t in 1..3: start[?t + 3] >= start[?t] + 10 * ?t)
constraint cumulative(2, start[?t], 10 * ?t, 1 for ?t in 1..6)
minimize max(start[?t] + 10 * ?t for ?t in 1..6) - first"""
    assert Predicate not in {type(each.relation) for each in prepared(text)[0].model.constraints}
    result = prodsys.solve(prodsys.parse(text), method="builtin", budget=prodsys.Budget(60))
    assert (result.objective, result.optimal) == (110, True)


def test_a_day_past_the_end_of_the_calendar_has_no_value():
    program = prodsys.parse('var d in [date("9999-12-30"), date("9999-12-31")]\nconstraint d + 1 > d')
    assert list(prodsys.solutions(program)) == [{"d": date(9999, 12, 30)}]


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ('var d in date("2027-01-01")..date("2027-01-09")', "list the days"),
        ("var p in 0..9.99", "count in a smaller unit"),
        ('var d in [date("2027-01-01"), date("2027-01-03")]\nmaximize d', "subtract a fixed time"),
    ],
)
def test_a_refusal_says_what_to_write(text, hint):
    with pytest.raises(prodsys.RunError, match=hint):
        prodsys.solve(prodsys.parse(text))
