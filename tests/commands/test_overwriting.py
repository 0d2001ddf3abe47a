"""No output replaces a file that the command reads, by whatever path."""

import os
import re
from pathlib import Path

import pytest

from prodsys.batch import run_batch
from prodsys.cli.main import all_commands
from prodsys.commands.file_options import inputs_of, outputs_of
from prodsys.commands.table import parse_arguments
from prodsys.errors import InputError
from prodsys.files import shipped_folder
from prodsys.overwriting import Guard, Output

TICTACTOE = Path(shipped_folder("domains"), "tictactoe.pddl-lite")
FILES = {
    "top": 'include "sub/steps"\ngoal there\n',
    "game": 'include "sub/steps"\ninclude "rules"\n',
    "rules": TICTACTOE.read_text("utf-8"),
    "sub/steps": 'include "deep"\nrelation r(a)\nload r from "empty.csv"\n',
    "sub/deep": "",
    "sub/empty.csv": "a\n",
    "go": "operator go then there\n",
    "more.csv": "a\n2\n",
    "answers": "q: 1\n",
    "old": "(go)\n",
    "games": "mark(1) mark(4) mark(2) mark(5) mark(3) = 1\n",
}
COMMON = ["sub/steps", "sub/deep", "sub/empty.csv", "more.csv", "answers"]
# Each command line ends in an option that writes, and has the files that only it reads.
WRITERS = {
    "plan top go --plan-file": ["top", "go"],
    "plan top go --anytime --plan-file": [],
    "repair top go --plan old --plan-file": ["old"],
    "validate top go --plan old --report": ["old"],
    "run top go --graph": [],
    "play game --match random --match random --record": ["rules"],
    "play game --from-games games --build-book": ["games"],
    "play game --after '1,4,2,5' --build-table": [],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("sub")
    for name, content in FILES.items():
        Path(name).write_text(content, "utf-8")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def linked(link):
    return lambda path: link(path, "alias") or "alias"


SPELLINGS = {
    "plain": str,
    "absolute": os.path.abspath,
    "detour": lambda path: f"sub/../{path}",
    "detour through nothing": lambda path: f"absent/../{path}",
    "symbolic link": linked(os.symlink),
    "hard link": linked(os.link),
    "linked folder": lambda path: os.symlink(".", "here") or f"here/{path}",
}


def words_of(line):
    return [word.strip("'").replace(",", " ") for word in line.split()]


@pytest.mark.parametrize(("line", "victim"), [(line, name) for line, own in WRITERS.items() for name in own + COMMON])
def test_every_input_is_kept_from_every_output(text, line, victim):
    os.symlink(victim, "alias")  # a name that suits a picture too
    before = contents()
    code, out, err = text(*words_of(line), "alias", "--load", "r=more.csv", "--answers", "answers")
    assert (code, out) == (2, "") and f"{line.split()[-1]} would overwrite {victim}" in err
    assert contents() == before


@pytest.mark.parametrize("line", WRITERS)
def test_another_file_is_replaced(text, line):
    Path("out").write_text("earlier")
    assert text(*words_of(line), "out")[0] == 0
    assert Path("out").read_text("utf-8") != "earlier"


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("victim", ["top", "sub/deep"])
def test_by_any_path(text, spelling, victim):
    target = SPELLINGS[spelling](victim)
    before = contents()
    assert text("plan", "top", "go", "--plan-file", target)[0] == 2
    (line,) = run_batch(["plan", "top", "--plan-file", target], ["go"])
    assert "would overwrite" in line["errors"][0]["message"] and "plan" not in line
    assert contents() == before


def test_the_error_is_at_the_statement_that_reads(data):
    (error,) = data("plan", "top", "go", "--plan-file", "sub/empty.csv")[1]["errors"]
    assert (error["file"], error["line"]) == ("sub/steps", 3)


@pytest.mark.parametrize(("build", "use"), [("--build-table", "--table"), ("--build-book", "--book")])
def test_a_book_and_a_table(text, build, use):
    start = "play", "rules", "--after", "1 4 2 5"
    assert text(*start, build, "stored")[0] == 0
    before = contents()
    assert "would overwrite stored" in text(*start, use, "stored", "--build-book", "./stored")[2]
    assert contents() == before


def test_an_export_that_is_read_as_an_include_is_kept(text):
    assert text("export", "top", "go", "--to", "out")[0] == 0
    Path("main").write_text('include "out/domain.pddl"')
    assert "--to would overwrite out/domain.pddl" in text("export", "main", "--to", "out")[2]


def test_two_outputs_may_share_only_a_device(text):
    assert "both name" in text("plan", "top", "go", "--plan-file", "new", "--graph", "sub/../new")[2]
    assert text("plan", "top", "go", "--load", "r=more.csv", "--answers", os.devnull, "--plan-file", os.devnull)[0] == 0


@pytest.mark.parametrize("order", [["a", "b"], ["b", "a"]])
def test_a_job_keeps_off_what_another_job_includes(order):
    Path("a").write_text("goal there")
    Path("b").write_text('include "a.plan"')
    Path("a.plan").write_text("goal there")
    lines = run_batch(["plan", "go", "--plan-file", "{name}.plan"], order, jobs=1)
    assert {line["file"]: line["status"] for line in lines} == {"a": "error", "b": "solved"}
    assert Path("a.plan").read_text() == "goal there" and "(go)" in Path("b.plan").read_text()


def test_a_batch_makes_the_folder_of_a_record():
    (line,) = run_batch(["play", "--match", "random", "--match", "random", "--record", "new/{name}"], ["rules"])
    assert line["exit_code"] == 0 and "mark(" in Path("new/rules").read_text()


def test_a_file_that_has_moved_on_is_not_mistaken_for_the_input():
    guard = Guard()
    guard.reading("old")
    os.rename("old", "backup")  # as an editor saves
    Path("old").write_text("edited")
    guard.add_output(Output("backup", "--out"))
    with pytest.raises(InputError, match="would overwrite old"):
        guard.writing("old")


# Of those left out, `examples` replaces nothing, `fmt` is there to replace its files, and `lsp` names none.
@pytest.mark.parametrize("command", sorted(all_commands().keys() - {"examples", "fmt", "lsp"}))
def test_every_option_that_names_a_file_is_declared(text, command):
    named = set(re.findall(r"(--[\w-]+) (\w+=|)(?:FILE|FOLDER)", text(command, "--help")[1]))
    assert named
    words = [word for flag, prefix in named for word in (flag, prefix + flag[2:])]
    options = parse_arguments(command, ["program", *words], all_commands())
    declared = [*inputs_of(options), *(output.path for output in outputs_of(options))]
    assert {path.split(os.sep)[0] for path in declared} >= {flag[2:] for flag, _ in named}
