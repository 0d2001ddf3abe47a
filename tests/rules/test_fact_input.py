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
        {"name": ["Ada"], "age": [81]},
        [namedtuple("Pandas", "Index age name")(label, 81, "Ada") for label in "ab"],
        *(
            Frame([index, "name", "age"], (0, "Ada", 81), (1, "Ada", 81))
            for index in ("index", "Unnamed: 0", "__index_level_0__", "")
        ),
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
        (Frame(["name", "age"], ("Ada", 2.0**53)), "record 1: the float 9007199254740992.0 may have lost digits"),
        (Frame(["name", "age"], ("Ada", -1e300)), "may have lost digits"),
        ([{"name": "Ada", "age": 1e17}], "not of type int"),
        ([{"name": "Ada", "index": "DAX"}, {"name": "Ada", "index": "FTSE"}], "only in index"),
        ({"name": ["Ada", "Bo"], "age": [1]}, "differ in length"),
        ({"name": "Ada"}, "not a dict"),
        (None, "expected a list of rows or a data frame, not None"),
        ("people.csv", "expected a list of rows or a data frame, not a str"),
    ],
)
def test_one_unfit_record_adds_none(records, message):
    engine = engine_of(TEXT)
    with pytest.raises(InputError, match=message):
        engine.add_all("p", records)
    assert engine.facts("p") == []


def test_the_largest_float_that_is_one_int():
    engine = engine_of(TEXT)
    engine.add_all("p", Frame(["name", "age", "heart_rate"], ("Ada", 2.0**53 - 1, 1e20)))
    assert engine.facts("p") == [("Ada", 2**53 - 1, 1e20, None)]


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow")


@pytest.mark.parametrize(
    "form",
    [
        lambda table: table,
        lambda table: table.to_batches(2),
        lambda table: table.to_reader(2),
        lambda table: table.columns,
        lambda table: table.to_batches()[0].columns,
        lambda table: {name: table[name] for name in table.column_names},
        lambda table: table.to_struct_array(),
        lambda table: table.to_struct_array().chunks,
        lambda table: list(table.to_struct_array()),
        lambda table: zip(*table.columns, strict=True),
        lambda table: [{"age": age, "name": name} for name, age in zip(*table.columns, strict=True)],
        lambda table: table.append_column("__index_level_0__", [[5, 6, 7]]),
    ],
)
def test_every_form_of_arrow_gives_the_same_facts(pa, form):
    engine = engine_of(TEXT)
    assert engine.add_all("p", form(pa.table({"name": ["Ada", "Bo", "Bo"], "age": [2**53 + 1, 3, 3]}))) == 2
    assert engine.facts("p") == [("Ada", 2**53 + 1, 60.0, None), ("Bo", 3, 60.0, None)]


def test_arrow_arrays_of_values_and_of_lists(pa):
    engine = engine_of(TEXT)
    engine.add_all("p", pa.array(["Ada", "Bo"]).dictionary_encode())
    engine.add_all("pair", pa.array([[1, 2], [3, None]]))
    engine.add_all("pair", list(pa.array([[4, 5]])))
    engine.add_all("pair", pa.table({"a": [6], "b": [7], "__index_level_0__": [9]}))
    assert [fact.name for fact in engine.facts("p")] == ["Ada", "Bo"]
    assert engine.facts("pair") == [(0, 0), (1, 2), (3, None), (4, 5), (6, 7)]


def test_unfit_arrow(pa):
    engine, twice = engine_of(TEXT), pa.table([["Ada"], [1], [2]], names=["name", "age", "age"])
    structs = twice.to_struct_array()
    for records, message in [
        *((form, "same name, age") for form in (twice, twice.to_batches(), twice.to_reader(), structs, list(structs))),
        (pa.table({"name": ["Ada"], "age": [1e17]}), "lost digits"),
        (pa.array([{"name": "Ada"}, None]), "record 2: it is null"),
        (pa.table({"name": ["Ada"], "seen": pa.array([2**30], pa.date32())}), "cannot be converted"),
        ([pa.array([1])] * 5, "4 fields, not 5"),
    ]:
        with pytest.raises(InputError, match=message):
            engine.add_all("p", records)
    assert engine.facts("p") == []


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_real_frames(library):
    frame = pytest.importorskip(library).DataFrame({"name": ["Ada", "Bo", "Bo"], "age": [81, None, None]})
    forms = [frame.reset_index(), frame.itertuples()] if library == "pandas" else [frame.with_row_index()]
    for records in (frame, *forms):
        engine = engine_of(TEXT)
        engine.add_all("p", records)
        assert engine.facts("p") == [("Ada", 81, 60.0, None), ("Bo", 0, 60.0, None)]
