"""`solve --output`, and the terms of an objective."""

import csv
import gc
import json
import pickle
from datetime import date
from pathlib import Path

import pytest

import prodsys
from prodsys.constraints.solving import Solving
from prodsys.constraints.views.costs import breakdowns
from prodsys.constraints.views.evaluation import Evaluation
from prodsys.language.values import quoted

FORMULAS = ["=1+1", "+44 20", "-5", "@SUM(A1)", '=HYPERLINK("x","y")', " =1", "\t=1", "=1 ", "=a\nb"]
CONVERTED = ["007", "1e5", "1-2", "12:30", "SEPT2", "3 Mar", "9 am", "5%", "TRUE", "#N/A", " a ", ' "a" ', "", "sep=;"]
PLAIN = ["n0", "room 4", "a,b", 'say "hi"', "two\nlines", "Chloé", "it's", "'a", "'=b", "''-", "may", "a;b", "none"]


@pytest.fixture
def table(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def table(source, *options):
        Path("m.pddl-lite").write_text(source, "utf-8")
        code, _, message = text("solve", "m.pddl-lite", "--output", "out.csv", *options)
        assert (code, message) == (0, "")
        with open("out.csv", newline="", encoding="utf-8-sig") as file:
            return list(csv.reader(file))

    return table


def loaded(fields, types=""):
    Path("back.pddl-lite").write_text(f'{types}\nrelation row({fields})\nload row from "out.csv"', "utf-8")
    return [tuple(fact) for fact in prodsys.Engine(prodsys.load("back.pddl-lite")).facts("row")]


def test_variables_of_one_shape_share_rows_and_others_have_their_own(table):
    source = """type job = a, b
relation task(job: job, step: int)
facts task(a, 1)
var start, crew in [7]
var first[job, 1..2] in [0.5]
var late[job] in [true]
var due[job] in [date("2024-03-01")]
constraint forall (task(?j, ?s): first[?j, ?s] > 0)"""
    rows = table(source)
    assert rows[0] == ["job", "step", "start", "crew", "first", "late", "due"]
    assert [rows[at] for at in (1, 2, -1)] == [
        ["", "", "7", "7", "", "", ""],
        ["a", "1", "", "", "0.5", "", ""],
        ["b", "", "", "", "", "true", "2024-03-01"],
    ]
    kinds = {
        "job": "string",
        "step": "int",
        "start": "int",
        "crew": "int",
        "first": "float",
        "late": "bool",
        "due": "date",
    }
    back = loaded(", ".join(f"{name}: {kind} = none" for name, kind in kinds.items()))
    assert len(back) == 7 and back[-1] == ("b", None, None, None, None, True, date(2024, 3, 1))


def test_listed_solutions_are_numbered(table):
    assert table("var x, y in 1..2\nconstraint x != y", "--all") == [["solution", "x", "y"], [*"112"], [*"221"]]
    assert table("var x in [1]", "--limit", "3") == [["solution", "x"], ["1", "1"]]


def test_no_two_columns_have_one_name(table):
    source = "type town = a\nvar Town[town, town], solution, in_dex[1..1], index[1..1] in [1]"
    assert table(source, "--all")[0] == "solution town2 town3 index3 Town solution2 in_dex index2".split()


def test_text_stays_text(table):
    texts = FORMULAS + CONVERTED + PLAIN
    types = f"type name = {', '.join(map(quoted, texts))}"
    header, *rows = table(f"{types}\nvar same[name] in name\nconstraint forall (?n in name: same[?n] == ?n)")
    assert header == ["name", "same"] and Path("out.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    for text, (cell, other) in zip(texts, rows, strict=True):
        literal = '="' + text.replace('"', '""') + '"'
        assert cell == other == (text if text in PLAIN else literal if text in [*CONVERTED, "=1 "] else f"'{text}")
    assert loaded("name: name, same: name", types) == [(text, text) for text in texts]
    as_free_text = [f"'{text}" if text in FORMULAS and text != "=1 " else text for text in texts]
    assert loaded("name: string, same") == [(text, text) for text in as_free_text]


def test_a_row_that_reads_as_the_header_is_not_lost(table):
    table('type day = "day", night\nvar on[day] in ["on"]')
    assert loaded("day, on") == [("day", "on"), ("night", "on")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--output", "sizes.csv"], "would overwrite sizes.csv"),
        (["--output", "out.xlsx"], "written as CSV, not as .xlsx"),
        (["--output", "absent/out.csv"], "its folder does not exist"),
        (["--output", "out.csv", "--count"], "use --all"),
    ],
)
def test_what_is_refused(text, tmp_path, monkeypatch, options, words):
    monkeypatch.chdir(tmp_path)
    Path("sizes.csv").write_text("n\n1\n")
    Path("m.pddl-lite").write_text(
        'relation size(n: int)\nload size from "sizes.csv"\nvar x in 1..2\nconstraint size(x)'
    )
    code, _, message = text("solve", "m.pddl-lite", *options)
    assert code == 2 and words in message
    assert Path("sizes.csv").read_text() == "n\n1\n" and len(list(tmp_path.iterdir())) == 2


def test_with_no_solution_the_file_stays_and_a_note_says_so(text, tmp_path):
    (path := tmp_path / "out.csv").write_text("earlier")
    code, _, message = text("solve", "domains/rota.pddl-lite", "--output", str(path))
    assert (code, path.read_text()) == (1, "earlier") and "was not written" in message


def test_a_batch_writes_a_table_for_each_job(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in 1, 2:
        Path(f"m{number}.pddl-lite").write_text(f"var x in [{number}]")
    code, out, _ = text(
        "batch", "solve", "--each", "m1.pddl-lite", "m2.pddl-lite", "--output", "to/{name}.csv", "--json"
    )
    assert code == 0 and [json.loads(line)["status"] for line in out.splitlines()] == ["solved"] * 2
    assert [Path(f"to/m{number}.csv").read_bytes() for number in (1, 2)] == [b"x\r\n1\r\n", b"x\r\n2\r\n"]


def test_python_writes_the_same_table(table):
    source = "type day = mon, tue\nvar on[day] in 1..2\nconstraint on[mon] != on[tue]"
    table(source, "--all")
    found = prodsys.solve(prodsys.parse(source), all=True).solutions
    prodsys.write_solutions("all.csv", found)
    prodsys.write_solutions("one.csv", found[0])
    assert Path("all.csv").read_bytes() == Path("out.csv").read_bytes()
    assert Path("one.csv").read_bytes() == b"day,on\r\nmon,1\r\ntue,2\r\n"
    for wrong in [], [found[0], prodsys.solve(prodsys.parse("var x in [1]")).solutions[0]], [{"x": 1}]:
        with pytest.raises(prodsys.InputError):
            prodsys.write_solutions("none.csv", wrong)


@pytest.mark.parametrize(
    ("objective", "terms"),
    [
        ("minimize x + 2 * y - z", [("x", 1), ("2 * y", 2), ("- z", -3)]),
        ("maximize 0.1 * x + y / 5", [("0.1 * x", 0.3), ("y / 5", 0.6)]),
        ("function all = x - (y + z)\nminimize all()", [("x", 1), ("- (y + z)", -6)]),
        ("minimize max(x, y)", [("max(x, y)", 1)]),
        ('var day in [date("2024-03-05")]\nminimize day - date("2024-03-01")', [('day - date("2024-03-01")', 4)]),
    ],
)
def test_the_terms_of_an_objective(objective, terms):
    result = prodsys.solve(prodsys.parse(f"var x, y, z in 1..3\n{objective}"))
    assert list(result.solutions[0].terms) == terms
    assert pickle.loads(pickle.dumps(result)).to_dict()["terms"] == [{"term": t, "value": v} for t, v in terms]


@pytest.mark.parametrize(("function", "parts"), [("count", [1, 1]), ("sum", [1, 2])])
def test_the_parts_of_a_total_add_up_to_it(function, parts):
    text = f"var x[1..2] in 5..6\nmaximize {function}(?i for ?i in 1..2, x[?i] > 5)"
    (solution,) = prodsys.solve(prodsys.parse(text)).solutions
    evaluation = Evaluation(solution.labels.setting, prodsys.Budget())
    evaluation.take(solution)
    assert [each.value for each in breakdowns(evaluation)[0].summands] == parts and sum(parts) == solution.objective


def test_the_text_gives_several_terms(text, data, tmp_path):
    (path := tmp_path / "m.pddl-lite").write_text("var x, y in 1..30\nmaximize x - y")
    assert text("solve", str(path))[1].splitlines()[2:5] == ["maximize:", "  30  x", "  -1  - y"]
    assert data("solve", str(path))[1]["sense"] == "maximize"


def test_a_solution_does_not_keep_its_search_in_memory():
    def searches():
        gc.collect()
        return sum(type(each) is Solving for each in gc.get_objects())

    before = searches()
    result = prodsys.solve(prodsys.parse("var x in 1..2"))
    assert result.solutions and searches() <= before
