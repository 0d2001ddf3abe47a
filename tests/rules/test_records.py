"""`add_all` from tuples, dicts, dataclasses and data frames."""

import datetime
import sqlite3
from collections import namedtuple
from contextlib import closing
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from prodsys import InputError
from tests.rules.clinic import engine_of

NAN = float("nan")
TEXT = "relation p(name: string, age: int = 0, heart_rate: float = 60.0, seen: date = none)\nfacts pair(0, 0)"


@dataclass
class Person:
    age: int
    name: str
    heart_rate: float | None = None


class NaTType:
    pass


class Frame:
    """What `add_all` uses of pandas."""

    def __init__(self, columns, *rows, index=None):
        self.columns, self._rows = columns, rows
        self.index = SimpleNamespace(names=[index and index[0]], values=index and index[1:])

    def to_dict(self, _):
        return [dict(zip(self.columns, row, strict=True)) for row in self._rows]

    def reset_index(self, levels):
        rows = [(label, *row) for label, row in zip(self.index.values, self._rows, strict=True)]
        return Frame([*levels, *self.columns], *rows)


@pytest.mark.parametrize(
    "records",
    [
        [("Ada", 81)],
        [["Ada", 81, 60]],
        iter([("Ada", 81), ("Ada", 81)]),
        [{"age": 81, "name": "Ada"}],
        [{"Name": "Ada", "AGE": 81, "Heart rate": 60, "notes": object()}],
        [
            {"name": "Ada", "age": 81, "heart_rate": NAN, "notes": NAN},
            {"name": "Ada", "age": 81, "notes": float("nan")},
        ],
        [Person(81, "Ada")],
        [namedtuple("Row", "Index age name")(0, 81, "Ada")],
        Frame(["name", "Age", "heart_rate", "seen"], ("Ada", 81.0, NAN, NaTType())),
        Frame([0, 1], ("Ada", 81)),
        Frame(["age"], (81,), index=("name", "Ada")),
        SimpleNamespace(to_dicts=lambda: [{"name": "Ada", "age": 81, "heart_rate": None}]),
        SimpleNamespace(to_pylist=lambda: [{"name": "Ada", "age": 81}]),
    ],
)
def test_every_kind_of_record_gives_the_same_fact(records):
    engine = engine_of(TEXT)
    assert engine.add_all("p", records) == 1
    assert list(map(str, engine.facts("p"))) == ["p(Ada, 81, 60.0, none)"]


def test_a_databases_rows_go_by_name():
    engine = engine_of(TEXT)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.row_factory = sqlite3.Row
        engine.add_all("p", connection.execute("select 81 as age, 'Ada' as name"))
    assert engine.facts("p") == [("Ada", 81, 60.0, None)]


def test_a_frames_timestamps_become_dates():
    engine = engine_of(TEXT)
    engine.add_all("p", Frame(["name", "seen"], ("Ada", datetime.datetime(2024, 3, 1))))
    assert engine.query('p(seen=?d), ?days = ?d - date("2024-02-01")')[0]["days"] == 29


def test_an_undeclared_relation_goes_by_position():
    engine = engine_of(TEXT)
    assert engine.add_all("pair", Frame(["a", "b"], (0, 0), (1, NAN))) == 1
    assert engine.facts("pair") == [(0, 0), (1, None)]
    other = engine_of("relation pair(left, right = none)")
    assert other.add_all("pair", engine.facts("pair")) == 2


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([("Ada", 1), ("Bo", "x")], "record 2: x is not of type int"),
        ([("Ada", 1), "Bo"], "record 2: a str is not a row"),
        ([{"name": "Ada", "hart_rate": 70}], "did you mean heart_rate"),
        ([{"name": "Ada", "Name": "Bo"}], "field name of p is given twice"),
        ([{"name": None}], "field name of p has no value"),
        ([{"name": "Ada", "id": 1}, {"name": "Ada", "id": 2}], "record 2: it differs from an earlier one only in id"),
        (Frame(["name", "age"], ("Ada", 1.5)), "1.5 is not of type int"),
        (Frame(["name", "age", "age"], ("Ada", 1, 2)), "columns have the same name"),
        (None, "expected a list of rows or a data frame, not None"),
        ("people.csv", "expected a list of rows or a data frame, not a str"),
    ],
)
def test_one_unfit_record_adds_none(records, message):
    engine = engine_of(TEXT)
    with pytest.raises(InputError, match=message):
        engine.add_all("p", records)
    assert engine.facts("p") == []
