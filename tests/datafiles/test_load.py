"""Loading data files: the values that come out, and what is refused."""

from __future__ import annotations

import csv
import io
from datetime import date
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import prodsys
from prodsys.database.rows import python_row
from prodsys.datafiles.load import read_records
from prodsys.files import NOT_UTF8
from prodsys.language.values import Row

PATIENT = "name: string, age: int, temperature: float = 37.0"
PATIENTS = [("Zoë", 81, 38.6), ("Bell, Jo", 34, 37.0)]
CLEAN = 'name,age,temperature\nZoë,81,38.6\n"Bell, Jo",34,\n'


class Loader:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def program(self, fields: str, data: str | bytes, name: str = "d.csv", more: str = "") -> prodsys.Program:
        path = self.folder / name
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        return prodsys.parse(f"relation r({fields})\n{more}", data={"r": path})

    def rows(self, fields: str, data: str | bytes, name: str = "d.csv", more: str = "") -> list[Row]:
        return [python_row(row) for _, row in self.program(fields, data, name, more).facts]

    def error(self, fields: str, data: str | bytes, name: str = "d.csv", more: str = "") -> prodsys.InputError:
        with pytest.raises(prodsys.InputError) as caught:
            self.program(fields, data, name, more)
        assert caught.value.position and caught.value.position.file.endswith(name)
        assert caught.value.diagnostics[0].hint
        return caught.value


@pytest.fixture
def load(tmp_path: Path) -> Loader:
    return Loader(tmp_path)


def place(error: prodsys.InputError) -> tuple[int, int]:
    assert error.position
    return error.position.line, error.position.column


def column(*cells: str, separator: str = ",") -> str:
    return f"v{separator}other\n" + "".join(f'"{cell}"{separator}\n' for cell in cells)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("d.csv", CLEAN),
        ("d.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("d.csv", CLEAN.replace("\n", "\r").rstrip()),
        ("d.csv", "# exported\n" + CLEAN.replace("\n", ",,\n,,,,\n\n")),
        ("d.csv", "name;age;temperature\nZoë;81;38,6\nBell, Jo;34,0;\n"),
        ("d.csv", "sep=:\nname:age:temperature\nZoë:81:38.6\nBell, Jo:34:\n"),
        ("d.csv", ' AGE , Name ,Tempera_ture,note\n 81.0 , Zoë , 38.6 ,x\n34, "Bell, Jo" ,,"a\n""b"""\n'),
        ("d.csv", ',name,age,temperature\n0,Zoë,81,38.6\n,name,age,temperature\n1,"Bell, Jo",34,\n'),
        ("d.csv", 'name,age,temperature\nZoë,81,38.6,\n"Bell, Jo",34,,\n'),
        ("d.tsv", "name\tage\ttemperature\nZoë\t81\t38.6\nBell, Jo\t34\t\n"),
        ("d.txt", "name|age|temperature\nZoë|81|38.6\nBell, Jo|34|\n"),
        ("d.json", '[{"Name": "Zoë", "age": 81, "temperature": 38.6, "x": [1]},{"name": "Bell, Jo", "age": "34"}]'),
        ("d.jsonl", '{"name":"Zoë","age":81.0,"temperature":38.6}\n\n{"name":"Bell, Jo","age":34,"temperature":null}'),
        ("d", '[{"name": "Zoë", "age": 81, "temperature": 38.6}, {"name": "Bell, Jo", "age": 34}]'),
        ("d.yaml", "- {name: Zoë, age: 81, temperature: 38.6}\n- name: Bell, Jo\n  age: 34\n  temperature:\n"),
        ("d.YML", "name: Zoë\nage: 81\ntemperature: 38.6\n---\nname: Bell, Jo\nage: 034\n---\n"),
        (
            "d.yaml",
            "- &a {name: Zoë, age: 81, temperature: 38.6}\n- {<<: *a, name: 'Bell, Jo', age: 34, temperature: ~}",
        ),
    ],
)
def test_every_form_gives_the_clean_result(load: Loader, name: str, data: str) -> None:
    program = load.program(PATIENT, data, name)
    assert repr([row for _, row in program.facts]) == repr(PATIENTS)
    assert not program.warnings


@pytest.mark.parametrize(
    ("data", "warning"),
    [
        ("Patients; March\n\n" + CLEAN, "skipped 1 row above the header"),
        (CLEAN.replace("34,", "34"), "fewer cells"),
        (CLEAN + "\ufeffPatients,,\nname,age,temperature\n", "skipped 1 row above a repeat"),
    ],
)
def test_one_warning(load: Loader, data: str, warning: str) -> None:
    program = load.program(PATIENT, data)
    assert [row for _, row in program.facts] == PATIENTS
    assert [warning in found.message for found in program.warnings] == [True]


@pytest.mark.parametrize(
    ("name", "data", "lines"),
    [
        ("d.csv", "v\n1\n2\n01\n1\n", [2, 3, 4, 5]),
        ("d.jsonl", '{"v": 1}\n{"v": 2}\n\n{"v": 1.0}\n{"v": 1}', [1, 2, 4, 5]),
        ("d.yaml", "- &a {v: 1}\n\ufeff- v: 2\n- v: 1\n\ufeff- v: 1\n", [1, 2, 3, 4]),
    ],
)
def test_identical_rows_are_all_given(load: Loader, name: str, data: str, lines: list[int]) -> None:
    program, warnings = load.program("v: int", data, name), []
    (block,) = read_records(str(load.folder / name), program.relations["r"], {}, None, warnings).blocks
    rows = zip(block.rows, block.positions, strict=True)
    assert [(row, position.line) for (row,), position in rows] == list(zip([1, 2, 1, 1], lines, strict=True))
    assert not warnings


@pytest.mark.parametrize("mark", ["\ufeff", "\n\ufeff", "\n", "\n\ufeff\ufeff", "\n\ufeff\n"])
@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("d.csv", "name,city\n%s,%s"),
        ("d.csv", '"name","city"\r\n"%s","%s"'),
        ("d.csv", "sep=;\nname;city\n%s;%s"),
        ("d.csv", "sep=,\nname,city\n%s,%s"),
        ("d.csv", '"sep=;"\n# exported\nname;city;\n%s;%s;'),
        ("d.tsv", "# exported\nname\tcity\n%s\t%s"),
        ("d.jsonl", '{"name": "%s", "city": "%s"}'),
        ("d.json", '[{"name": "%s", "city": "%s"}]'),
        ("d.yaml", "- name: %s\n  city: %s"),
        ("d.yaml", "---\nname: %s\ncity: %s"),
    ],
)
def test_joined_files(load: Loader, name: str, form: str, mark: str) -> None:
    rows = [("Ada", "Oslo"), ("Ben", "Rome"), ("Cy", "Bonn")]
    program = load.program("name, city", "\ufeff" + mark.join(form % row for row in rows), name)
    assert ([row for _, row in program.facts], program.warnings) == (rows, ())


def test_what_follows_a_byte_order_mark(load: Loader) -> None:
    assert load.rows("v", "v\na\n\ufeffv\nb\ufeffv\n\ufeffc\nv\n") == [("a",), ("b",), ("c",), ("v",)]
    assert load.rows("v, w", 'v,w\na,b\n\ufeffV, W\n"\ufeffv",w\n\ufeff"c",d') == [("a", "b"), ("c", "d")]
    assert load.rows("v, w = 0", "v,w\n#1,\nv,w\n\ufeffb,\n\ufeffv,w\n") == [("#1", 0), ("b", 0)]
    assert load.rows("v", "v: a\n\ufeffv: b\n", "d.yaml") == [("a",), ("b",)]
    assert place(load.error("v: int", "v: 1\n\ufeff\nv: x\n", "d.yaml")) == (3, 4)
    for header in ("w,v", "v;w", "v,w,x", "v"):
        assert "another file" in load.error("v, w = none", f"v,w\na,b\n\ufeff{header}\nc,d\n").message
    program = load.program("v, w", "v,w\na,b\nw,v\n")
    assert (len(program.facts), [found.position.line for found in program.warnings]) == (2, [3])


@pytest.mark.parametrize(
    ("name", "data", "ignored"),
    [
        ("d.csv", "name,age,fever\nAl,3,39\n", "column fever is"),
        ("d.tsv", "name\t\tage\tfever\nAl\t1\t3\t39\n", "columns 2, fever are"),
        ("d.json", '[{"name": "Al", "age": 3, "fever": 39}, {"fever": 39, "name": "Bo", "age": 3}]', "key fever is"),
        ("d.yaml", "- {name: Al, age: 3, temperature: 39}\n- {name: Bo, age: 3, fever: 39}", "key fever is"),
        ("d.csv", "name,age,a,b,c,d,e,f,g,h,i,j\n", "h and 2 more are"),
        ("d.csv", "name,age\nAl,3\n", ""),
        ("d.csv", ",name,,age\n0,Al,,3\n", ""),
        ("d.csv", "name,age,temperature,fever\nAl,3,,39\n", ""),
        ("d.yaml", "- {name: Al, age: 3, temperature: 39, ward: 1}\n- {name: Bo, age: 3, ward: 2}", ""),
    ],
)
def test_a_default_beside_an_ignored_column(load: Loader, name: str, data: str, ignored: str) -> None:
    messages = [found.message.replace('"', "") for found in load.program(PATIENT, data, name).warnings]
    assert len(messages) == bool(ignored)
    assert all("field temperature" in message and ignored in message for message in messages)


@pytest.mark.parametrize("name", ["d.json", "d.yaml"])
def test_escapes_are_composed(load: Loader, name: str) -> None:
    data = '[{"v": "cafe\\u0301", "e\\u0301": ["e\\u0301"]}, {"v": "caf\\u00e9", "\\u00e9": ["\\u00e9"]}]'
    assert set(load.rows("v: string", data, name)) == {("caf\u00e9",)}
    assert set(load.rows("v: t", data, name, 'type t = "caf\u00e9"')) == {("caf\u00e9",)}
    assert "twice" in load.error("v", '[{"v": 1, "e\\u0301": 1, "\\u00e9": 2}]', name).message
    assert place(load.error("caf\u00e9: int", '[{"cafe\\u0301": "x"}]', name)) == (1, 17)


def test_load_statement_finds_the_file_beside_the_program(tmp_path: Path) -> None:
    (tmp_path / "d.csv").write_text("name,age\nAl,3\n")
    (tmp_path / "p.pddl-lite").write_text(f'relation r({PATIENT})\nload r from "d.csv"\n')
    assert prodsys.load(tmp_path / "p.pddl-lite").facts == (("r", ("Al", 3, 37.0)),)


@pytest.mark.parametrize(
    ("kind", "cells", "values"),
    [
        ("int", ["007", "+5", "\u22123", "12.0", "1e+05", "1 234", "1,234,567"], [7, 5, -3, 12, 100000, 1234, 1234567]),
        ("int", ["9007199254740993.0", "1" + "0" * 700], [9007199254740993, 10**700]),
        ("float", ["1", ".5", "1.234", "1.234e5"], [1.0, 0.5, 1.234, 123400.0]),
        ("float", ["1,234", "1,250.50", "12,34,567"], [1234.0, 1250.5, 1234567.0]),
        ("float", ["1,234", "1.250,50"], [1.234, 1250.5]),
        ("float", ["\uff0d\uff11\uff12\uff0e\uff15"], [-12.5]),
        ("bool", ["TRUE", "no"], [True, False]),
        ("any", ["007", "true", "1.5"], ["007", "true", "1.5"]),
        ("string", ['=""007""', "NaN", "x" * 200_000], ["007", "NaN", "x" * 200_000]),
        (
            "date",
            ["2024-02-01 00:00:00", "2024/2/2", "3 Feb 2024", "February 4, 2024"],
            [date(2024, 2, d) for d in (1, 2, 3, 4)],
        ),
        ("date", ["01/02/2024", "13.02.2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
        ("date", ["01/02/2024", "2/13/2024 12:00:00 AM"], [date(2024, 1, 2), date(2024, 2, 13)]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_conversions(load: Loader, kind: str, cells: list[str], values: list[object]) -> None:
    found = [value for (value,) in load.rows(f"v: {kind}", column(*cells))]
    assert found == values
    assert list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    ("kind", "cells", "message"),
    [
        ("int", ["12.5"], "not of type int"),
        ("int", ["1_000"], "not of type int"),
        ("int", ["12.000"], "could be 12000 or 12.000"),
        ("int", ["1.23457E+15"], "lost digits"),
        ("int", ["1" * 100_001], "too long"),
        ("float", ["NaN"], "not of type float"),
        ("float", ["5%"], "not of type float"),
        ("float", ["1e999"], "too large"),
        ("float", ["1,234"], "could be 1234 or 1.234"),
        ("float", ["1.234", "1,5"], "could be 1234 or 1.234"),
        ("bool", ["maybe"], "not of type bool"),
        ("string", ["#REF!"], "spreadsheet's error"),
        ("date", ["01/02/2024"], "could be 2024-02-01 or 2024-01-02"),
        ("date", ["01/02/2024", "13/02/2024", "02/14/2024"], "could be"),
        ("date", ["2024-02-30"], "not of type date"),
        ("date", ["13/02/24"], "not of type date"),
        ("date", ["2024-02-01 09:30"], "time of day"),
    ],
)
def test_refused_cells(load: Loader, kind: str, cells: list[str], message: str) -> None:
    error = load.error(f"v: {kind}", column(*cells))
    assert message in error.message
    assert place(error) == (2, 1)


def test_three_decimals_depend_on_the_separator(load: Loader) -> None:
    assert "could be" in load.error("v: float", column("1.234", separator=";")).message
    assert load.rows("v: float", column("1.234", "2,5", separator=";")) == [(1234.0,), (2.5,)]
    assert load.rows("v: float", column("1.234", "2.5", separator=";")) == [(1.234,), (2.5,)]
    program = load.program("v: float", column("1.234", "2.345", separator="\t"))
    assert (program.facts[0][1], len(program.warnings)) == ((1.234,), 1)


def test_declared_types(load: Loader) -> None:
    types = 'type t = 7, "007", red, false, date("2024-02-01")'
    rows = load.rows("v: t", column("7.0", "007", "red", "FALSE", "2024-02-01"), more=types)
    assert repr(rows) == repr([(7,), ("007",), ("red",), (False,), (date(2024, 2, 1),)])
    assert load.error("v: t", column("Red"), more=types).diagnostics[0].hint == "did you mean red?"
    assert "two members" in load.error("v: t", column("1"), more='type t = 1, "1"').message
    assert load.rows("v: t", '[{"v": 1}, {"v": "1"}]', "d.json", 'type t = 1, "1"') == [(1,), ("1",)]
    assert load.rows("v: t", column("1", "a"), more="type t = ?v for r(?v)") == [("1",), ("a",)]


@pytest.mark.parametrize(
    ("name", "data", "message", "at"),
    [
        ("d.csv", "name,age,temprature\nAl,3,38\n", "misspelling of field temperature", (1, 10)),
        ("d.csv", "name,age,Temperature (degrees Celsius)\nAl,3,38\n", "misspelling", (1, 10)),
        ("d.csv", "name,age,temp\nAl,3,38\n", "misspelling", (1, 10)),
        ("d.csv", "name,ward\nAl,3\n", "no column for field age", (1, 1)),
        ("d.csv", "name,age,Age\nAl,3,4\n", "second for field age", (1, 10)),
        ("d.csv", "Al,3\nBo,4\n", "no column is named", (1, 1)),
        ("d.csv", "Al,3\nname,age\nZoë,4\n", "above the header", (1, 1)),
        ("d.csv", "name,age\nAl,\n", "field age is empty", (2, 4)),
        ("d.csv", 'name,age\n"A\nl",3\n"B,o",x\n', "not of type int", (4, 7)),
        ("d.csv", "name,age\nAl,1,250\n", "more cells", (2, 6)),
        ("d.csv", "name,age,temperature\nAl,3,\nBo,1,250,\n", "more cells", (3, 10)),
        ("d.csv", 'name,age\nAl,"3\nBo,4\n', "quote is not closed", (2, 4)),
        ("d.csv", "name,age\nAl,3\n# note\n", "comment", (3, 1)),
        ("d.csv", "name,age\nAl,3\nBo,4\nTotal,7\n", "is a total", (4, 1)),
        ("d.csv", "id,name,age\n1,Al,3\n2,Al,3\n", "line 2 differ only", (3, 1)),
        ("d.csv", "name,age,temperature\nAl,3,1\nBo,4,2\nTotal,,3\n", "is a total", (4, 1)),
        ("d.csv", "```csv\nname,age\nAl,3\n```\n", "code fence", (1, 1)),
        ("d.yaml", "- name:\u00a0Al\n  age: 3\n", "no-break space", (1, 7)),
        ("d.csv", "", "empty", (1, 1)),
        ("d.csv", b"name,age\nZo\xeb,3\n", NOT_UTF8, (2, 3)),
        ("d.csv", "name,age\n".encode("utf-16-le"), NOT_UTF8, (1, 2)),
        ("d.xlsx", b"PK\3\4\0\xff", "workbook", (1, 1)),
        ("d.json", '[{"name": "age",\n "age": NaN}]', "not of type int", (2, 9)),
        ("d.json", '[{"name": "Al", "age": true}]', "not of type int", (1, 24)),
        ("d.json", '[{"name": ["Al"], "age": 3}]', "cannot hold a list", (1, 11)),
        ("d.json", '[{"name": "\\ud800", "age": 3}]', "surrogate", (1, 11)),
        ("d.json", '[{"name": "Al", "age": 3, "age": 4}]', "twice", (1, 2)),
        ("d.json", '[{"name": "Al", "age": 3, "temprature": 4}]', "misspelling", (1, 41)),
        ("d.json", '[{"name":"Al","age":3,"x":[1]},\n{"name":"Al","age":3,"x":[2]}]', "would merge", (2, 1)),
        ("d.json", '[{"name": "Al", "age": 3}', "not JSON", (1, 26)),
        ("d.json", '{"patients": [{"name": "Al", "age": 3}]}', "no key here", (1, 1)),
        ("d.json", "[1]", "not a record", (1, 2)),
        pytest.param("d.json", "[" * 100_000, "too deeply", (1, 2), id="deep-json"),
        pytest.param("d.yaml", "[" * 200 + "]" * 200, "too deeply", (1, 51), id="deep-yaml"),
        ("d.yaml", "- name: Zoë 日本\n  age: 1:30\n", "not of type int", (2, 8)),
        ("d.yaml", "- name: Al\n  age: 3\n  name: Bo\n", "twice", (3, 3)),
        ("d.yaml", "- name: !!python/name:len x\n", "tag", (1, 9)),
        ("d.yaml", "- &a {name: *a}\n", "no finished anchor", (1, 13)),
        ("d.yaml", "- name: Zoë\n  age: a: b\n", "not YAML", (2, 9)),
    ],
)
def test_refused_files(load: Loader, name: str, data: str | bytes, message: str, at: tuple[int, int]) -> None:
    error = load.error(PATIENT, data, name)
    assert message in error.message
    assert place(error) == at


def test_errors_are_gathered_up_to_a_limit(load: Loader) -> None:
    error = load.error("v: int", "v\n" + "x\n" * 1000)
    assert [found.severity for found in error.diagnostics] == ["error"] * 20 + ["note"]


def test_no_records(load: Loader) -> None:
    for name, data in [("d.csv", "name,age"), ("d.json", "[ ]"), ("d.jsonl", ""), ("d.yaml", "[]")]:
        assert load.rows(PATIENT, data, name) == []


def test_yaml_scalars_keep_their_spelling(load: Loader) -> None:
    texts = ["no", "007", "1:30", "1.10", "true", "2024-02-01"]
    data = "".join(f"- v: {text}\n" for text in texts)
    assert load.rows("v: string", data, "d.yaml") == [(text,) for text in texts]
    assert load.rows("v", data, "d.yaml") == [("no",), ("007",), ("1:30",), (1.1,), (True,), (date(2024, 2, 1),)]
    assert "finite" in load.error("v", "- v: .nan", "d.yaml").message


def test_json_values_keep_their_kind(load: Loader) -> None:
    data = '[{"v": 1.234}, {"v": "1,5"}, {"v": 2}, {"v": ""}, {"v": false}, {"v": null}]'
    assert repr(load.rows("v = none", data, "d.json")) == repr([(1.234,), ("1,5",), (2,), ("",), (False,), (None,)])


def test_yaml_aliases_are_not_expanded(load: Loader) -> None:
    levels = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(40))
    assert load.rows("v: int", f"- &r\n  v: 1\n  a0: &a0 [x]\n{levels}- *r\n", "d.yaml")[-1] == (1,)
    wide = "- &r {v: 1, " + ", ".join(f"k{n}: 1" for n in range(2000)) + "}\n" + "- *r\n" * 2000
    assert "aliases repeat" in load.error("v: int", wide, "d.yaml").message


_TEXT = st.text('ab,;\t"\n #', min_size=1).map(lambda text: f"<{text}>")


@settings(deadline=None)
@given(st.lists(st.tuples(_TEXT, _TEXT), unique=True), st.sampled_from(",;\t"), st.booleans())
def test_reads_what_the_csv_module_writes(
    tmp_path_factory: pytest.TempPathFactory, rows: list[tuple[str, str]], separator: str, quote_all: bool
) -> None:
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if quote_all else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, quoting=quoting).writerows([("x", "y"), *rows])
    assert Loader(tmp_path_factory.getbasetemp()).rows("x, y", text.getvalue()) == rows
