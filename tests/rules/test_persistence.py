"""Saving facts, and loading them back."""

import datetime
import os

import pytest

from prodsys import Engine, InputError, RunError
from tests.rules.clinic import CLINIC, engine_of

ANY = "relation v(place: int, value = none)\nfacts flag"
AWKWARD = [
    *("", " a ", "no", "null", "~", "007", "1e3", "1:30", "2024-03-01", "a: b", "- x", "#", "'\"\\", "*a", "=", "<<"),
    *("a\nb\r\n\t", "\0\x1b\x85\u2028\ufeff", "Zoë 😀", "\udc80", "x " * 500),
    *(0, -1, 2**64, -(10**5000), 1.0, -0.0, 1e22, 5e-324, 0.1 + 0.2, float("inf"), float("-inf")),
    *(True, False, None, datetime.date(1, 1, 1), datetime.date(2024, 2, 29)),
]
# Files that people have saved. These must open for ever: add to them, and never change them.
FORMAT_1 = {
    "json": """{"format": "prodsys facts", "version": 1, "facts": [
["v", 1, "Zo\\u00eb"],
["flag"],
["v", 2, {"date": "2024-03-01"}],
["v", 3, {"float": "inf"}],
["v", 4, {"int": "12"}],
["v", 5, null]
]}
""",
    "yaml": """format: prodsys facts
version: 1
facts:
- [v, 1, "Zo\\xEB"]
- [flag]
- - v
  - 2
  - {date: '2024-03-01'}
- - v
  - 3
  - {float: inf}
- - v
  - 4
  - {int: '12'}
- [v, 5, null]
""",
}
formats = pytest.mark.parametrize("suffix", FORMAT_1)


@formats
def test_awkward_values_come_back_as_they_were(tmp_path, suffix):
    engine, other = engine_of(ANY), engine_of(ANY)
    engine.add_all("v", enumerate(AWKWARD))
    engine.save(tmp_path / f"f.{suffix}")
    other.load(tmp_path / f"f.{suffix}")
    assert other.base_facts() == engine.base_facts()
    assert list(map(str, other.facts("v"))) == list(map(str, engine.facts("v")))


@formats
def test_format_1_always_opens(tmp_path, suffix):
    (tmp_path / f"f.{suffix}").write_text(FORMAT_1[suffix])
    engine = engine_of(ANY)
    engine.load(tmp_path / f"f.{suffix}")
    rows = [(2, datetime.date(2024, 3, 1)), (3, float("inf")), (4, 12), (5, None)]
    assert engine.base_facts() == [("v", (1, "Zoë")), ("flag", ()), *(("v", row) for row in rows)]


@formats
def test_loading_replaces_the_facts_and_derives_afresh(tmp_path, suffix):
    engine, other = Engine(CLINIC), Engine(CLINIC)
    engine.remove(engine.facts("open")[0])
    engine.step()
    engine.save(tmp_path / f"f.{suffix}")
    other.load(tmp_path / f"f.{suffix}")
    assert (other.facts("open"), len(other.facts("fever"))) == ([], 2)
    assert other.run().output == ["isolate: Omar"]
    other.reset()
    assert other.facts("open") == [()]


@formats
def test_no_facts(tmp_path, suffix):
    engine_of("relation r").save(tmp_path / f"f.{suffix}")
    engine = engine_of("relation r")
    engine.add("r")
    engine.load(tmp_path / f"f.{suffix}")
    assert len(engine) == 0


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    (tmp_path / "f.json").write_text("old")
    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(InputError, match="No space left"):
        Engine(CLINIC).save(tmp_path / "f.json")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


HEAD = "format: prodsys facts\nversion: 1\nfacts: "


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("f.json", FORMAT_1["json"][:70], "this is not JSON"),
        ("f.json", "[" * 100_000, "nested too deeply"),
        ("f.json", '[{"name": "Ada"}]', "not a file of saved facts"),
        ("f.yaml", "", "not a file of saved facts"),
        ("f.yaml", HEAD + "[[", "this is not YAML"),
        ("f.yaml", HEAD + "[[open, !!bool perhaps]]", "this is not YAML"),
        ("f.yaml", HEAD + "[[open, !!timestamp soon]]", "this is not YAML"),
        ("f.yaml", HEAD.replace("1", "3") + "7", "in format 3, and this prodsys reads formats up to 2"),
        ("f.yaml", HEAD.replace("1", "one") + "[]", "do not say which format"),
        ("f.yaml", HEAD + "[[open], open]", "fact 2: it is not a list"),
        ("f.yaml", HEAD + "[[open], [patient, Ada, old]]", "fact 2: old is not of type int"),
        ("f.yaml", HEAD + "[[patient, {date: soon}]]", "fact 1: Invalid isoformat"),
        ("f.yaml", HEAD + "[[fever, Ada]]", "fact 1: fever is derived"),
        ("f.yaml", HEAD + "[[opne]]", "did you mean open"),
    ],
    ids=lambda value: value[-20:],
)
def test_a_faulty_file_changes_nothing(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    engine = Engine(CLINIC)
    with pytest.raises(InputError, match=message) as caught:
        engine.load(tmp_path / name)
    assert caught.value.position.file.endswith(name)
    assert engine.run().firings == 2


def test_facts_that_a_derive_raises_on_change_nothing(tmp_path):
    (tmp_path / "f.yaml").write_text(HEAD + "[[n, 0]]")
    engine = engine_of("facts n(2)\nderive half(1 / ?x) if n(?x)")
    with pytest.raises(RunError, match="division by zero"):
        engine.load(tmp_path / "f.yaml")
    assert (engine.facts("n"), engine.facts("half")) == ([(2,)], [(0.5,)])
