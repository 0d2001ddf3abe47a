"""Columns of decimals and of datetimes."""

import pytest

import prodsys


def loaded(tmp_path, kind, name, text, more=""):
    (tmp_path / name).write_text(text, "utf-8")
    program = prodsys.parse(f"relation r(x: {kind})\n{more}", data={"r": tmp_path / name})
    return [str(row[0]) for relation, row in program.facts if relation == "r"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", "x\n12345678901234567890.01\n0.1\n-1250\n"),
        ("a.csv", 'x\n"12,345,678,901,234,567,890.01"\n1e-1\n"-1,250.00"\n'),
        ("a.csv", "id;x\n1;12.345.678.901.234.567.890,01\n2;0,10\n3;-1.250\n"),
        ("a.json", '[{"x": 12345678901234567890.01}, {"x": "0.10"}, {"x": -1.25e3}]'),
        ("a.yaml", "- x: 12345678901234567890.01\n- x: .1\n- x: -1250\n"),
    ],
)
def test_decimals_are_read_digit_for_digit(tmp_path, name, text):
    assert loaded(tmp_path, "decimal(2)", name, text) == ["12345678901234567890.01", "0.10", "-1250.00"]


def test_so_are_those_of_a_field_that_a_decimal_can_reach(tmp_path):
    text = '[{"x": 0.12345678901234567890}, {"x": "a"}, {"x": true}]'
    assert loaded(tmp_path, "any", "a.json", text, "rule add then r(decimal(1))") == [
        "0.1234567890123456789",
        "a",
        "true",
    ]


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("2024-03-15T09:30:00Z", "09:30:00+00:00"),
        ("2024-03-15 10:30:00.250000000+0100", "09:30:00.250000+00:00"),
        ("2024-03-15", "00:00:00"),
        ("2024/3/15 9:30", "09:30:00"),
        ("15.03.2024 09:30:15 UTC", "09:30:15+00:00"),
        ("3/15/2024 12:05:00 AM", "00:05:00"),
        ('"March 15, 2024, 9:30 pm"', "21:30:00"),
    ],
)
def test_notations_of_a_datetime(tmp_path, cell, expected):
    assert loaded(tmp_path, "datetime", "a.csv", f"x\n{cell}\n") == [f"2024-03-15 {expected}"]


def test_the_column_shows_whether_days_come_first(tmp_path):
    assert loaded(tmp_path, "datetime", "a.csv", "x\n1/2/2024 9:30\n13/2/2024 9:30\n")[0] == "2024-02-01 09:30:00"


@pytest.mark.parametrize(
    ("kind", "cell", "message"),
    [
        ("decimal(2)", "1.0051", "has more than 2 decimal places"),
        ("decimal", "1.23457E+15", "may have lost digits"),
        ("decimal", "1e-999999999", "too long"),
        ("decimal", "NaN", "is not of type decimal"),
        ("decimal", "$5", "no unit, currency"),
        ("decimal", '"1,234"', "could be 1234 or 1.234"),
        ("datetime", "1/2/2024 9:30", "could be 2024-02-01 09:30:00 or 2024-01-02 09:30:00"),
        ("datetime", "2024-03-15 09:30:00.1234567", "keep six digits"),
        ("datetime", "2024-03-15 09:30 EST", "is not of type datetime"),
        ("datetime", "2024-03-15 13:30 pm", "is not of type datetime"),
        ("datetime", "2024-03-15+01:00", "is not of type datetime"),
        ("datetime", "0001-01-01 00:00+01:00", "is not of type datetime"),
        ("datetime", "45366.39583", "is not of type datetime"),
    ],
)
def test_refused_cells(tmp_path, kind, cell, message):
    with pytest.raises(prodsys.InputError, match=message) as caught:
        loaded(tmp_path, kind, "a.csv", f"x,y\n{cell},1\n")
    assert caught.value.position.line == 2
