"""Operators, built-in functions, and the wall between a program's text and Python."""

import builtins
import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

import prodsys
from prodsys.language.values import quoted
from tests.matching.engine import answers, value

VALUES = {
    "abs(-3)": 3,
    "min(3, 1, 2)": 1,
    "max(a, b)": "b",
    "round(2.5)": 2,
    "round(2.567, 2)": 2.57,
    "round(1250, -2)": 1200,
    "floor(-1.5)": -2,
    "ceil(1.2)": 2,
    "sqrt(9)": 3.0,
    "log(1)": 0.0,
    "log(8, 2)": 3.0,
    "int(-2.9)": -2,
    'int("-12")': -12,
    'float("1.5")': 1.5,
    "float(2)": 2.0,
    "str(12)": "12",
    "str(true)": "true",
    "str(none)": "none",
    'len("héllo")': 5,
    "lower(ABC)": "abc",
    "upper(abc)": "ABC",
    "contains(banana, nan)": True,
    "contains(nan, banana)": False,
    "starts_with(banana, ban)": True,
    "ends_with(banana, ban)": False,
    'date("2024-03-01") - date("2024-02-01")': 29,
    'date("2024-02-28") + 2 == date("2024-03-01")': True,
    'date("2024-03-01") - 1 < date("2024-03-01")': True,
    'str(date("2024-" + "03-01"))': str(datetime.date(2024, 3, 1)),
    "7 / 2": 3.5,
    "-7 // 2": -4,
    "-7 % 3": 2,
    "-2 ** 2": -4,
    "2 ** 3 ** 2": 512,
    "2 ** -1": 0.5,
    "10 ** 30 + 1": 10**30 + 1,
    "10 - 3 - 2": 5,
    "2 + 3 * 4": 14,
    "1 < 2 <= 2 != 3": True,
    "3 > 2 > 2": False,
    "not 1 == 2 and (false or true)": True,
    "false and 1 / 0 > 0": False,
    "1 if true else 1 / 0": 1,
    'cough == "cough"': True,
    "1 == 1.0": True,
    'foot + "ball"': "football",
    'f"{a} owes {1234.5:,.2f}"': "a owes 1,234.50",
    'f"{{{true}}} {7:>{1 + 2}}"': "{true}   7",
    'join("-", ?n for ?n in [10, 9, 2])': "2-9-10",
    "mean(?n for ?n in 1..4)": 2.5,
    "sum(1 for ?n in [a, a, b])": 2,
}


@pytest.mark.parametrize(("expression", "expected"), VALUES.items())
def test_value(expression, expected):
    found = value(expression)
    assert (found, type(found)) == (expected, type(expected))


@pytest.mark.parametrize(
    "expression",
    [
        *("sqrt(-1)", "log(0)", "int(twelve)", "float(nan)", "abs(a)", "len(1)", "upper(1)", "contains(1, a)"),
        *(
            "min(1, a)",
            "date(a + b)",
            'date("2024-03-01") + 0.5',
            "1 + a",
            "1 < (a if true else 2)",
            "none + 1",
            "1 % 0",
            "(-8) ** 0.5",
        ),
        *("a * 3", '"%s" % 1', "9 ** 9 ** 9", "10.0 ** 400", 'f"{a:d}"', 'f"{1:999999999}"', "count(?n in 1..2.5)"),
    ],
)
def test_a_bad_operation_is_a_run_error(expression):
    with pytest.raises(prodsys.RunError, match="in rule r"):
        value(expression)


def test_equal_values_of_different_facts_each_count():
    facts = "facts weighs(a, 2), weighs(b, 2)"
    assert value("sum(?w for weighs(_, ?w))", facts) == 4
    assert value("sum(?w for (weighs(a, ?w) or weighs(b, ?w)))", facts) == 2


def test_a_programs_own_names_hide_built_in_ones():
    assert answers("floor(?x)", "facts floor(3)") == {3}
    assert value("abs(-1)", "function abs(?n) = ?n") == -1


def test_a_supplied_function_is_called():
    assert answers("?x in 1..4, is_even(?x)", "function is_even(?n)", functions={"is_even": lambda n: n % 2 == 0}) == {
        2,
        4,
    }
    with pytest.raises(prodsys.RunError, match="is_even"):
        answers("?x in 1..4, is_even(?x)", "function is_even(?n)")


@given(st.text() | st.sampled_from(['"); raise SystemExit #', "'''\nimport os", "{0.__class__}", "{k1}", "\\"]))
def test_any_string_stays_a_string(text):
    assert answers(f'p(?x), ?x == {quoted(text)}, f"{{?x}}" == ?x', f"facts p({quoted(text)})") == {text}


@pytest.mark.parametrize("name", ["__import__", "eval", "exec", "open", "locals", "database", "truth"])
def test_pythons_functions_are_out_of_reach(name):
    with pytest.raises(prodsys.InputError):
        value(f'{name}("1")')


@pytest.mark.parametrize("expression", ["?f.__class__", 'f"{?f.__class__}"', "?f.n.real", '"a".upper()'])
def test_pythons_attributes_are_out_of_reach(expression):
    with pytest.raises(prodsys.InputError):
        answers(f"p(_) as ?f, ?x = {expression}", "relation p(n)\nfacts p(1)")


@pytest.mark.parametrize(
    "name", ["lambda", "import", "meter", "database", "changes", "rows", "v1", "k1", "__class__", "größe"]
)
def test_any_name_is_only_a_name(name):
    statements = f"relation {name}({name})\nfacts {name}({name})"
    assert answers(f"{name}({name}=?{name}) as ?f, ?x = ?f.{name} + ?{name}", statements) == {name * 2}
    assert value(f"{name}(1)", f"function {name}(?{name}) = ?{name} + 1") == 2


def test_no_python_source_is_made(monkeypatch):
    program = prodsys.parse("""
relation r(field: string)
facts r("__import__('os')")
function f(?text) = f"{?text:>20}"
rule a if r(?x) as ?r, f(?x) != "", not (?n in [1, 2], ?n / 2 > count(r(_))), len(?x) > 1 then modify ?r(field="x")
""")
    prodsys.Engine(program).run()  # so that every module is imported
    for name in ("compile", "exec", "eval"):
        monkeypatch.delattr(builtins, name)
    engine = prodsys.Engine(program)
    firings = engine.run().firings
    monkeypatch.undo()
    assert (firings, engine.facts("r")) == (1, [("x",)])
