"""Truth values, dates and the two forms of a whole number, in constraint models."""

import datetime
from collections import Counter
from unittest.mock import patch

import pytest

import prodsys
from prodsys.constraints.results import METHODS
from prodsys.report.solutions import solution_text
from tests.twins.constraints import MixedModel
from tests.twins.seeds import seeded


def told_apart(solutions):
    return Counter(tuple((type(value) is bool, value) for value in each.values()) for each in solutions)


@pytest.mark.parametrize("largest_table", [1, 4096])
@seeded(1)
def test_mixed_values_against_the_twin(largest_table, rng):
    model, method = MixedModel(rng), rng.choice(["auto", "propagation", "backtracking", "generate-and-test"])
    with patch("prodsys.loading.analysis.check_types", lambda _: (None, [])):  # sides that are never equal are wanted
        program = prodsys.parse(model.text)
    expected = model.solutions()
    with patch("prodsys.constraints.flatten.reification.MAX_TABLE", largest_table):
        assert told_apart(prodsys.solve(program, method=method, all=True).solutions) == told_apart(expected), model.text
        assert prodsys.solve(program, method=method).objective == model.optimum(expected), model.text


@pytest.mark.parametrize("method", METHODS)
def test_every_method_tells_true_from_one(method):
    if method == "cp-sat":
        pytest.importorskip("ortools")
    text = "facts answer(kids, 1), answer(pets, true)\nvar b in bool\nvar m in [1, true]\nvar q in [kids, pets]\n"
    result = prodsys.solve(prodsys.parse(text + "constraint b == 1, answer(q, b), answer(q, m)"), method=method)
    assert repr(dict(result.solutions[0])) == "{'b': True, 'm': True, 'q': 'pets'}"


def test_python_gets_standard_types():
    text = 'var a[[true, 1]] in [true, 1]\nvar d[[date("2024-03-01")]] in [date("2024-03-02")]\n'
    (solution,) = prodsys.solve(prodsys.parse(text + "constraint a[true] == 1, a[1] == true"), all=True).solutions
    assert repr(solution.rows("a")) == "[(True, 1), (1, True)]"
    assert repr((solution["a", True], solution["a", 1], solution["a", 1.0])) == "(1, True, True)"
    assert list(map(type, solution.rows("d")[0])) == [datetime.date] * 2
    assert solution["d", datetime.date(2024, 3, 1)] == datetime.date(2024, 3, 2)
    conflict = prodsys.solve(prodsys.parse("var b in bool\nconstraint forall (?v in bool: b == ?v)")).conflict
    assert repr([each.bindings for each in conflict]) == "[{'v': False}, {'v': True}]"


def test_a_grid_has_a_line_for_true_and_one_for_one():
    solution = prodsys.solve(prodsys.parse("var g[[true, 1], [false, 0]] in [7]")).solutions[0]
    assert solution_text(solution).split() == "g: false 0 true | 7 7 1 | 7 7".split()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("var x in 0..9\nconstraint x / 2 in 1..2", [2, 3, 4]),
        ("var x in 0..9\nconstraint ?h = x / 2, ?h in 1..2", [2, 3, 4]),
        ("var x in 0..9\nconstraint x in 1.5..3.5", [2, 3]),
        ("var x in 1.0..4 / 2", [1, 2]),
        ("var x in [2.0, 2]", [2]),
        ('var x in [2, 2.5]\nconstraint f"{x}" == "2"', [2]),
        ("var x in [3]\nconstraint x ** 40.0 == 3 ** 40", [3]),
        ('var x in 1..3\nconstraint date("2024-03-01") + x * 1.0 == date("2024-03-03")', [2]),
    ],
)
def test_ranges_and_forms(text, expected):
    found = sorted(each["x"] for each in prodsys.solve(prodsys.parse(text), all=True).solutions)
    assert repr(found) == repr(expected)


def test_the_ends_of_a_domain_are_whole():
    with pytest.raises(prodsys.Error, match=r"whole numbers, not 2\.5"):
        prodsys.solve(prodsys.parse("var x in 1..2.5"))


def test_a_float_in_an_included_file_is_written(tmp_path):
    (tmp_path / "limit.pddl-lite").write_text("const top = 0.9999999999999999 * 1\n")
    (tmp_path / "main.pddl-lite").write_text('include "limit.pddl-lite"\nvar x in 0..1\nconstraint x <= top\n')
    assert prodsys.solve(prodsys.load(tmp_path / "main.pddl-lite"), count=True).count == 1


def test_check_calls_an_int_variable_an_int():
    with pytest.raises(prodsys.Error) as caught:
        prodsys.parse('var x in 1..3\nconstraint x == "a"')
    assert "int" in caught.value.message and "bool" not in caught.value.message
