"""A file is read in parts, with fast paths. Neither may change a fact, a position or a diagnostic."""

import csv
import io
import json
import re
import tracemalloc
from contextlib import ExitStack
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prodsys
from prodsys.datafiles import conversion, csv_reader, json_reader
from prodsys.datafiles.repeats import find_repeats
from prodsys.datafiles.sheet import ROWS_IN_PART
from prodsys.datafiles.splitting import Splitter
from prodsys.loading import merging

# For each type, the cells of some columns as people write them.
NOTATIONS = {
    "int": [
        "1 2 007 -4 +5 -0 12.0 3000000000 99999999999999999999",
        "1,234 1,234,567 5",
        "1.234 1.234.567 12,0 1e3 5.",
    ],
    "float": [
        "1.5 2 -0.0 1e-05 .5",
        "1.234 7 0.123",
        "1.234 12.345",
        "1,5 1.234 1.250,50 -0,0",
        "1,234 1,250.50 1e999",
    ],
    "date": ["2024-01-02 20231231", "01/02/2024 13/02/2024", "01/02/2024 02/13/2024 13/02/2024"],
    "string": ["a b Zoë €", 'a,b 5"x two\nlines #1 a;b', '="007" #N/A Total sep=; one'],
    "any": ["a 1 2.0 2.5 true"],
    "size": ["1 2 2.0 2.5", "1 3"],
}
NAMES = ("one", "second")
HEADERS = ["one,second", "\ufeffone,second", "# note\none,second", "\ufefftitle\none,second", "sep=,\none,second"]
ODD_LINES = [*HEADERS, "", ",,", "# note", "second,one", "1", "1,2,", "1,2,3", '"open', '"a"b,1']


def outcome(text, path):
    try:
        program = prodsys.parse(text, data={"r": path})
    except prodsys.InputError as error:
        return str(error)
    return repr((list(program.facts), list(program.fact_positions), program.warnings, program.repeats))


@st.composite
def files(draw):
    kinds = [draw(st.sampled_from(list(NOTATIONS))) for _ in NAMES]
    cells = [st.sampled_from([*draw(st.sampled_from(NOTATIONS[kind])).split(" "), ""]) for kind in kinds]
    rows = draw(st.lists(st.tuples(*cells), max_size=12))
    fields = [f"{name}: {kind} = none" for name, kind in zip(NAMES, kinds, strict=True)][: draw(st.integers(1, 2))]
    program = f"type size = [1, 2.0, 2.5]\nrelation r({', '.join(fields)})"
    separator = draw(st.sampled_from([",", ";", "\t", None]))
    if separator is None:
        lines = [json.dumps({name: cell or None for name, cell in zip(NAMES, row, strict=True)}) for row in rows]
        return program, "d.jsonl", re.sub(r'"(-?[1-9]\d*(?:\.\d+)?)"', r"\1", "\n".join(lines))
    lines, quoting = [], draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    for row in (NAMES, *rows):
        csv.writer(line := io.StringIO(), delimiter=separator, quoting=quoting).writerow(row)
        lines.append(line.getvalue())
    for odd in draw(st.lists(st.sampled_from(ODD_LINES), max_size=2)):
        lines.insert(draw(st.integers(1, len(lines))), odd.replace(",", separator) + "\n")
    return program, "d.csv", "".join(lines)


@settings(max_examples=400, deadline=None, derandomize=True)
@given(files(), st.integers(1, 5), st.sampled_from([0, 2, 100]))
def test_parts_give_what_the_whole_gives_cell_by_cell(tmp_path_factory, file, rows_in_part, most_known):
    program, name, text = file
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(text.encode())
    with ExitStack() as patches:
        for fast_path in ("_numbers", "_texts"):
            patches.enter_context(patch.object(conversion.Converter, fast_path, return_value=None))
        patches.enter_context(patch.object(conversion, "number_shapes", lambda text: text.split("\0")))
        expected = outcome(program, path)
    with ExitStack() as patches:
        for reader in (csv_reader, json_reader):
            patches.enter_context(patch.object(reader, "ROWS_IN_PART", rows_in_part))
        patches.enter_context(patch.object(conversion, "_MOST_KNOWN", most_known))
        patches.enter_context(patch.object(merging, "MOST_IN_TUPLE", 0))
        assert outcome(program, path) == expected


@settings(max_examples=500, deadline=None, derandomize=True)
@given(st.text('a, \t\n""', max_size=16))
def test_a_row_is_split_as_its_grammar_says(text):
    cell = r'[ \t]*+(?:"((?:[^"]|"")*+)"[ \t]*|(?!")([^,\n]*+))'
    if row := re.match(rf"{cell}(?:,{cell})*(?=\n|\Z)", text):
        parts = re.findall(f"{cell},", row[0] + ",")
        expected = tuple((plain or inner.replace('""', '"')).strip() for inner, plain in parts), row.end() + 1
    else:
        expected = (), len(text.partition("\n")[0]) + 1
    assert Splitter(text, ",").row(0) == expected


@settings(deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from([-1, -2, 2, 2.0, None, "a"]), st.integers(-2, 2))))
def test_repeats(rows):  # -1 and -2 have the same hash
    expected = [(index, rows.index(row)) for index, row in enumerate(rows) if rows.index(row) < index]
    assert list(zip(*find_repeats(rows), strict=True)) == expected


@pytest.mark.parametrize(
    ("kind", "first", "last", "value"),
    [
        ("float", "1.234", "2,5", "1234.0"),
        ("int", "1,234", "1,000,000", "1234"),
        ("date", "01/02/2024", "2/13/2024", "2024-01-02"),
    ],
)
def test_the_last_row_decides_how_the_first_is_read(tmp_path, kind, first, last, value):
    cells = [first, *[""] * 2 * ROWS_IN_PART, last]
    (tmp_path / "d.csv").write_text("id;v\n" + "".join(f"{number};{cell}\n" for number, cell in enumerate(cells)))
    program = prodsys.parse(f"relation r(id: int, v: {kind} = none)", data={"r": tmp_path / "d.csv"})
    assert str(program.facts[0][1][1]) == value


def test_a_row_costs_no_python_object(tmp_path):
    size, text = 40_000, "relation r(id: int, city: string, amount: float = none, day: date)"
    rows = (f'{n},"Łódź {n % 7}",{n / 4 if n % 9 else ""},2024-01-{n % 28 + 1:02}\n' for n in range(size))
    for name, content in (("small.csv", "1,a,,2024-01-01"), ("large.csv", "".join(rows))):
        (tmp_path / name).write_text(f"id,city,amount,day\n{content}", "utf-8")
    prodsys.parse(text, data={"r": tmp_path / "small.csv"})  # imports what is needed
    tracemalloc.start()
    try:
        program = prodsys.parse(text, data={"r": tmp_path / "large.csv"})
        retained, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(program.facts) == size
    assert retained < (tmp_path / "large.csv").stat().st_size + 45 * size
