"""Constants, types and initial facts, which may rest on each other in any order."""

import datetime
import difflib
from contextlib import suppress
from unittest.mock import Mock

import pytest

import prodsys
from prodsys.loading import dependencies
from tests.language.reading import assert_one_error, diagnostics, rows


def test_an_override_reaches_all_that_rests_on_it():
    text = "facts forall (?i in t: out(?i))\ntype t = n..m\nconst m = n + 1\nconst n = 1"
    assert rows(text) == [(1,), (2,)]
    assert rows(text, constants={"n": 5}) == [(5,), (6,)]


def test_an_override_of_a_date_may_be_text():
    program = prodsys.parse('const day = date("2024-01-01")', constants={"day": "2025-02-03"})
    assert program.constants["day"] == datetime.date(2025, 2, 3)


def test_bad_overrides():
    assert diagnostics("const size = 1", constants={"szie": 2})[0].hint == "did you mean size?"
    assert "cannot set size" in diagnostics("const size = 1", constants={"size": [2]})[0].message


@pytest.mark.parametrize(
    ("text", "members"),
    [
        ("type t", []),
        ("type t = b, a, b", ["b", "a"]),
        ("type t\ntype t = 1..2\n  x\ntype t = [7]", [1, 2, "x", 7]),
        ("type t = u, 3\ntype u = 1, 2", [1, 2, 3]),
        ("type t = (n), n + 1\nconst n = 4", [4, 5]),
        ("type t = ?x * 2 for n(?x), ?x > 1\nfacts n(1), n(2), n(3)", [4, 6]),
        ("type t = ?x for d(?x)\nderive d(?x + 1) if n(?x)\nfacts n(1)", [2]),
        ("type t = ?x for n(?x)\nrelation n(x: t)\nfacts n(1)", [1]),
    ],
)
def test_types(text, members):
    assert list(prodsys.parse(text).types["t"]) == members


def test_facts_keep_their_written_order():
    assert rows("facts out(3), forall (?i in 1..3: out(?i)), out(0)") == [(3,), (1,), (2,), (0,)]


def test_fields_take_defaults_and_convert_ints():
    (row,) = rows("relation out(a: float, b: float = n, c: int = none)\nconst n = 2\nfacts out(1)")
    assert repr(row) == "(1.0, 2.0, None)"


@pytest.mark.parametrize(
    ("marked", "message", "hint"),
    [
        ("§const a = b\nconst b = a\nconst c = a", "by way of itself", "constant b"),
        ("§const a = a", "by way of itself", '"a"'),
        ("type a = §b\ntype b = a", "by way of itself", "type b"),
        ("§const c = count(a(_))\nfacts a(c)", "by way of itself", "relation a"),
        ("§const x = 1 / 0\nconst y = x + 1\nfacts a(y)", "division by zero", ""),
        ("§const x = min(?y for ?y in 1..0)", "min", ""),
        ("§const x = the(?y for ?y in 1..2)", "the", ""),
    ],
)
def test_errors(marked, message, hint):
    assert_one_error(marked, message, hint)


@pytest.mark.parametrize("declaration", ["facts a({})", "type t = {}\nrelation a(x: t)"], ids=["warnings", "errors"])
def test_only_the_first_misspelt_values_get_a_search(declaration, monkeypatch):
    """Each search reads every value, so one for each fault would take quadratic time."""
    monkeypatch.setattr(difflib, "get_close_matches", search := Mock(return_value=[]))
    values = ("), a(" if declaration.startswith("facts") else ", ").join(f"value{n}" for n in range(500))
    with suppress(prodsys.InputError):
        prodsys.parse(declaration.format(values) + "".join(f"\ngoal a(valeu{n})" for n in range(500)))
    assert search.call_count <= 100


def test_a_stratum_is_not_walked_again_for_each_of_its_relations(monkeypatch):
    monkeypatch.setattr(dependencies, "mentioned", walk := Mock(wraps=dependencies.mentioned))
    prodsys.parse("".join(f"derive d{n} if d{(n + 1) % 50}\n" for n in range(50)))
    assert sum(len(call.args[0]) for call in walk.call_args_list) <= 500
