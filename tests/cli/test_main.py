"""Exit codes, JSON keys, and what goes to which stream."""

import io
import os
import re
import shlex
import subprocess
import sys

import pytest

from prodsys.cli.main import all_commands
from prodsys.files import shipped_folder

BLOCKS, LOCKED_OUT, JUGS = (
    os.path.join(shipped_folder("domains"), f"{name}.pddl-lite") for name in ("blocks", "locked_out", "jugs")
)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_plan(text, data):
    printed = "1. unstack(B, A)\n2. stack(B, D)\n3. pickup(C)\n4. stack(C, A)\nPlan of 4 steps, cost 4 (optimal).\n"
    assert text("plan", BLOCKS) == (0, printed, "")
    code, found = data("plan", "--optimal", BLOCKS)
    assert (code, found["status"], found["cost"], found["optimal"]) == (0, "solved", 4, True)
    assert found["plan"][0] == ["unstack", "B", "A"]


def test_no_plan(data):
    code, found = data("plan", LOCKED_OUT)
    assert (code, found["status"], found["plan"]) == (1, "unsolvable", None)
    assert "at(study)" in found["reason"]


def test_plans_validate_as_written_and_as_printed(text, data, tmp_path):
    (tmp_path / "printed").write_text(text("plan", BLOCKS, "--plan-file", "written")[1])
    for name in ("written", "printed"):
        code, found = data("validate", BLOCKS, "--plan", name)
        assert (code, found["status"], found["cost"]) == (0, "valid", 4)


@pytest.mark.parametrize(("plan", "step", "condition"), [("(pickup A)", 1, "clear(A)"), ("", None, "on(C, A)")])
def test_an_invalid_plan(data, tmp_path, plan, step, condition):
    (tmp_path / "plan").write_text(plan)
    code, found = data("validate", BLOCKS, "--plan", "plan")
    assert (code, found["status"], found["step"]) == (1, "invalid", step)
    assert condition in found["reason"]


def test_a_plan_that_cannot_be_saved_is_still_printed(text):
    code, out, err = text("plan", BLOCKS, "--plan-file", os.path.join("absent", "plan"))
    assert code == 2
    assert "unstack" in out
    assert "cannot write" in err


def test_a_plan_does_not_replace_its_program(text, tmp_path):
    (tmp_path / "p").write_text("goal true")
    assert text("plan", "p", "--plan-file", "./p")[0] == 2
    assert (tmp_path / "p").read_text() == "goal true"


@pytest.mark.parametrize("command", ["check", "plan"])
def test_errors_in_a_file(text, data, tmp_path, command):
    (tmp_path / "p").write_text("facts a(1)\ngoal b, a(1, 2)")
    code, out, err = text(command, "p")
    assert (code, out) == (2, "")
    assert err.startswith("p:2:6: error: ")
    code, found = data(command, "p")
    assert (code, found["status"]) == (2, "error")
    assert [(e["file"], e["line"], e["column"]) for e in found["errors"]] == [("p", 2, 6), ("p", 2, 9)]


def test_a_warning_is_no_failure(text, tmp_path):
    (tmp_path / "p").write_text("facts has(cough)\ngoal has(couhg)")
    code, out, err = text("check", "p")
    assert code == 0
    assert "1 warning" in out
    assert err.startswith("p:2:10: warning: ")


def test_a_program_that_raises(text, data, tmp_path):
    (tmp_path / "p").write_text("facts n(0)\noperator o if n(?x) then n(1 / ?x)\ngoal n(1)")
    assert text("check", "p")[0] == 0
    code, found = data("plan", "p")
    assert (code, found["status"], found["errors"][0]["line"]) == (4, "error", 2)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("-2", -2),
        ("2.5", 2.5),
        ("true", True),
        ('"12"', "12"),
        ("two words", "two words"),
        ("a=b", "a=b"),
        ("a#b", "a#b"),
        ("2024-03-01", "2024-03-01"),
        ("", ""),
    ],
)
def test_set(data, tmp_path, setting, value):
    (tmp_path / "p").write_text("const c = 0\noperator o(?x: [c]) then a\ngoal a")
    assert data("plan", "p", "--set", f"c={setting}")[1]["plan"] == [["o", value]]


def test_load(data, tmp_path):
    (tmp_path / "p").write_text("relation day(when: date)\noperator o(?d) if day(?d) then a\ngoal a")
    (tmp_path / "days.csv").write_text("When\n2024-03-01\n")
    assert data("plan", "p", "--load", "day=days.csv")[1]["plan"] == [["o", "2024-03-01"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "no command"),
        (("plna", BLOCKS), "did you mean plan?"),
        (("plan",), "FILE"),
        (("plan", "absent"), "cannot read absent"),
        (("plan", BLOCKS, "--optimla"), "did you mean --optimal?"),
        (("plan", BLOCKS, "--heuristic", "file"), "no heuristic"),
        (("plan", BLOCKS, "--time-limit", "nan"), "seconds"),
        (("plan", BLOCKS, "--memory-limit", "lots"), "size"),
        (("plan", JUGS, "--set", "wanted"), "NAME=VALUE"),
        (("plan", JUGS, "--set", "wnated=1"), "did you mean wanted?"),
        (("validate", BLOCKS), "--plan"),
        (("examples", "blokcs"), "did you mean blocks?"),
    ],
)
def test_bad_usage(text, data, arguments, message):
    code, out, err = text(*arguments)
    assert (code, out) == (2, "")
    assert message in err
    assert data(*arguments)[1]["status"] == "error"


def test_examples_are_listed_and_copied_but_never_over_changes(text, tmp_path):
    assert "blocks" in text("examples")[1]
    assert text("examples", "--copy", "here")[0] == text("examples", "--copy", "here")[0] == 0
    copy = tmp_path / "here" / "blocks.pddl-lite"
    assert text("check", str(copy))[0] == 0
    copy.write_text("mine")
    assert text("examples", "blocks", "--copy", "here")[0] == 2
    assert copy.read_text() == "mine"


def test_python_examples_are_listed_and_copied(text, data, tmp_path, pytestconfig):
    scripts = sorted((pytestconfig.rootpath / "examples").glob("*.py"))
    listing = data("examples")[1]["examples"]
    assert [each["file"] for each in listing[-len(scripts) :]] == [script.name for script in scripts]
    assert len(listing) == len(scripts) + len(list((pytestconfig.rootpath / "domains").iterdir()))
    assert all(each["about"][0].isalnum() and each["about"].endswith(".") for each in listing)
    assert text("examples", "2048", "thermostat.py", "tree/tree.pddl-lite", "--copy", "here")[0] == 0
    assert {path.name for path in (tmp_path / "here").iterdir()} == {"game_2048.py", "thermostat.py", "tree"}
    assert "class Game2048" in (tmp_path / "here" / "game_2048.py").read_text("utf-8")
    assert (tmp_path / "here" / "tree" / "tree_352.csv").exists()


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["plan", "--help"]])
def test_help_and_version(arguments, pytestconfig):
    command = [sys.executable, "-m", "prodsys", *arguments]
    done = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert "prodsys" in done.stdout


@pytest.mark.parametrize("command", all_commands())
def test_the_example_in_the_help_works_among_the_copied_examples(text, monkeypatch, command):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    assert text("examples", "--copy", ".")[0] == text("plan", "blocks.pddl-lite", "--plan-file", "my.plan")[0] == 0
    (example,) = re.findall(r"^example:\n  prodsys (.*)", text(command, "--help")[1], re.M)
    assert example.startswith(command) and text(*shlex.split(example))[0] == 0


@pytest.mark.parametrize(
    ("line", "unused"),
    [
        ("--version", "argparse"),
        ("check jugs", "prodsys.rules prodsys.planning prodsys.pictures prodsys.shell prodsys.batch"),
        ("plan jugs", "prodsys.games prodsys.constraints prodsys.pictures prodsys.workers"),
        ("batch plan --each jugs", "prodsys.planning.instance prodsys.shell"),
    ],
)
def test_a_command_imports_only_what_it_uses(pytestconfig, line, unused):
    words = line.replace("jugs", "domains/jugs.pddl-lite").split()
    script = f"import sys; from prodsys.cli.main import main; assert not main({words}); print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert done.returncode == 0 and not set(unused.split()) & set(done.stdout.split())
