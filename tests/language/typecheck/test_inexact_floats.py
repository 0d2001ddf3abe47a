"""The warning where a computed float meets a decimal."""

from pathlib import Path

import pytest

import prodsys
from prodsys.files import read_source
from prodsys.loading.analysis import analyse

START = """const discount = 0.07
const keep = 1 - discount
const tax = 0.075
relation line(price: decimal(2), n: int, weight: float)
relation due(amount: decimal)
facts line(10.50, 3, 0.1)
function net(?x) = ?x * (1 - discount)
function hours(?seconds) = ?seconds / 3600
derive share(?n / 7) if line(n=?n)
"""


def hints(value, **constants):
    text = f"{START}rule r if line(?p, ?n, ?w), share(?s), ?third = ?n / 3 then print({value})"
    return [each.hint.partition(", and divide")[0] for each in prodsys.parse(text, constants=constants).warnings]


@pytest.mark.parametrize(
    ("value", "exact"),
    [
        ("round(?p * (1 - discount), 2, half_up)", "1 - decimal(discount)"),
        ("?p * keep", "1 - decimal(discount)"),
        ("net(?p)", "1 - decimal(discount)"),
        ("decimal(0.1 + 0.2)", "decimal(0.1) + 0.2"),
        ("?p * ?third", "decimal(?n) / 3"),
        ("?p * hours(?n)", "decimal(?seconds) / 3600"),
        ("?p * -abs(?s + 1)", "decimal(?n) / 7"),
        ("?n * 1.075 * ?p", "?n * decimal(1.075) * ?p"),
        ("?p > ?w * 3", "decimal(?w) * 3"),
        ("max(?p, ?w * ?w)", "decimal(?w) * ?w"),
        ("?p * (?w + 1 if ?n > 1 else 1)", "decimal(?w) + 1"),
        ("?p * sum(?x for line(_, _, ?x))", "sum(decimal(?x) for line(weight=?x))"),
    ],
)
def test_it_gives_the_exact_spelling(value, exact):
    assert hints(value) == [f"write {exact}"]


@pytest.mark.parametrize(
    "value",
    [
        "?p * 1.075, ?p * ?n * 1.075, ?p * ?w, ?p * -discount, ?p * ?n / 3, ?p * (?n + 1)",
        "?p * (1 - decimal(discount)), ?p * (decimal(?n) / 3), ?p - ?p * discount",
        "?p * (1 + tax), ?p * (1 / 4), ?p * (?n / 100), ?p * (?n // 2)",
        "?p * float(1 - discount), ?p * round(?third, 2), net(?n), ?third * keep",
    ],
)
def test_it_is_quiet_where_nothing_is_lost(value):
    assert hints(value) == []


def test_it_goes_by_the_constants_as_they_are_set():
    assert (hints("?p * keep", discount=0.5), len(hints("?p * (1 + tax)", tax=0.14))) == ([], 1)


def test_a_float_that_is_stored_as_a_decimal():
    (warning,) = prodsys.parse(f"{START}rule r if line(n=?n) then due(?n * 0.1)").warnings
    assert (warning.position.line, warning.hint) == (10, "write ?n * decimal(0.1)")


def test_the_hint_saves_the_cent():
    text = f"{START}rule r if line(price=?p) then print(round(?p * (1 - decimal(discount)), 2, half_up))"
    assert prodsys.Engine(prodsys.parse(text)).run().output == ["9.77"]


def test_shipped_programs_have_none():
    root = Path(__file__).parents[3]
    paths = [path for folder in ("domains", "examples") for path in (root / folder).rglob("*.pddl-lite")]
    sources = [source for path in paths if "decimal" in (source := read_source(str(path))).text]
    assert sources
    assert [str(each) for one in sources for each in analyse([one]).diagnostics if "with floats" in each.message] == []
