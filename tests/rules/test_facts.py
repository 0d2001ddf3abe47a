"""Facts as named tuples, and the checking of values on the way in."""

import datetime
import enum
import pickle
from fractions import Fraction

import pytest

from prodsys import Engine, InputError
from tests.rules.clinic import CLINIC, engine_of


def test_a_fact_reads_like_a_named_tuple():
    fact = Engine(CLINIC).add("patient", "Ada", age=81, temperature=38)
    assert fact == ("Ada", 81, 38.0, "waiting", None)
    assert (fact.name, fact[1], type(fact.temperature)) == ("Ada", 81, float)
    assert fact._asdict() == {"name": "Ada", "age": 81, "temperature": 38.0, "ward": "waiting", "seen": None}
    assert str(fact) == "patient(Ada, 81, 38.0, waiting, none)"
    assert repr(fact) == "patient(name='Ada', age=81, temperature=38.0, ward='waiting', seen=None)"
    assert fact._replace(age=82).age == 82
    with pytest.raises(InputError, match="did you mean age"):
        fact._replace(agee=82)
    with pytest.raises(AttributeError):
        fact.age = 3


def test_an_undeclared_relation_has_a_name_for_each_field():
    """Libraries such as pandas take `_fields` for the columns."""
    (fact,) = engine_of("facts edge(a, 2)").facts("edge")
    assert (fact._fields, fact._1, repr(fact)) == (("_0", "_1"), 2, "edge('a', 2)")


@pytest.mark.parametrize(
    "name", ["count", "index", "self", "relation", "fields", "class", "größe", "_x", "_fields", "__len__"]
)
def test_odd_field_names(name):
    engine = engine_of(f"relation r({name}, other = 0)")
    fact = engine.modify(engine.add("r", **{name: 1}), **{name: 2})
    assert engine.facts("r", **{name: 2}) == [fact] == [(2, 0)]
    restored = pickle.loads(pickle.dumps(fact))
    assert (restored._asdict(), len(restored), restored in engine) == ({name: 2, "other": 0}, 2, True)
    if name not in ("_fields", "__len__"):
        assert getattr(restored, name) == 2


@pytest.mark.parametrize(
    ("values", "fields", "message"),
    [
        (("Ada", "81"), {}, '"81" is not of type int, as field age of patient must be'),
        (("Ada", True), {}, "true is not of type int"),
        (("Ada", 81.5), {}, "81.5 is not of type int"),
        (("Ada", None), {}, "field age of patient does not take none"),
        (("Ada",), {}, "field age of patient has no value"),
        (("Ada", 1), {"age": 2}, "field age of patient is given twice"),
        (("Ada",), {"aeg": 2}, "patient has no field aeg"),
        (("Ada", 1), {"ward": "emergancy"}, "did you mean emergency"),
        (("Ada", 1, float("nan")), {}, "NaN is not a value, for field temperature of patient"),
        (("Ada", 1, 10**400), {}, "too large"),
        (("Ada", 1, Fraction(75, 2)), {}, r"convert it with float\(\)"),
        ((["Ada"], 1), {}, "a list is not a value, for field name"),
        (("Ada", 1), {"seen": datetime.datetime(2024, 3, 1, 9)}, "has a time of day"),
        (("Ada", 1, 37.0, "waiting", None, 6), {}, "patient has 5 fields, not 6"),
    ],
)
def test_an_unfit_value_is_refused(values, fields, message):
    engine = Engine(CLINIC)
    with pytest.raises(InputError, match=message) as caught:
        engine.add("patient", *values, **fields)
    assert caught.value.position.line == 2
    assert len(engine.facts("patient")) == 3


class Scalar:
    """Like one of NumPy's."""

    shape = ()

    def __init__(self, kind, item, in_microseconds=None, original=None):
        self.dtype = type("dtype", (), {"kind": kind})
        self.item = lambda: item
        self.astype = lambda unit: original or Scalar("M", in_microseconds, original=self)


@pytest.mark.parametrize(
    ("given", "stored"),
    [
        (enum.StrEnum("Colour", "red").red, "red"),
        (enum.IntEnum("Size", "small").small, 1),
        (Scalar("i", 3), 3),
        (Scalar("b", True), True),
        (Scalar("M", 1709251200 * 10**9, datetime.datetime(2024, 3, 1)), datetime.date(2024, 3, 1)),
        (datetime.datetime(2024, 3, 1), datetime.date(2024, 3, 1)),
    ],
)
def test_other_kinds_become_plain_values(given, stored):
    (value,) = engine_of("relation r(x)").add("r", given)
    assert value == stored
    assert type(value).__name__.lower() == type(stored).__name__


def test_a_duration_is_not_taken_for_a_number():
    with pytest.raises(InputError, match="is not a value"):
        engine_of("relation r(x)").add("r", Scalar("m", 5))


def test_a_member_of_a_type_is_stored_as_the_type_has_it():
    engine = engine_of("type level = 1..3\nrelation r(x: level)")
    assert [str(engine.add("r", value)) for value in (2.0, 3)] == ["r(2)", "r(3)"]
    with pytest.raises(InputError, match="true is not of type level"):
        engine.add("r", True)


def test_add_modify_and_remove():
    engine = Engine(CLINIC)
    ada = engine.add("patient", "Ada", 50)
    assert engine.add("patient", "Ada", 50) == ada
    hot = engine.modify(ada, temperature=39)
    assert (hot in engine, ada in engine, ("Ada",) in engine) == (True, False, False)
    assert engine.facts("fever") == [("Zoë",), ("Omar",), ("Ada",)]
    assert engine.facts("patient", ward="waiting", temperature=39) == [hot]
    with pytest.raises(InputError, match="is not in the database"):
        engine.remove(ada)
    with pytest.raises(InputError, match="fever is derived"):
        engine.remove(engine.facts("fever")[0])
    engine.remove(hot)
    assert engine.facts(
        "fever",
    ) == [("Zoë",), ("Omar",)]


def test_a_fact_of_another_program_is_not_in_the_engine():
    assert engine_of("facts other(1)").facts("other")[0] not in Engine(CLINIC)
