"""`prodsys test`, in batches, at the shell's prompt, and under pytest."""

import io
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import pytest

from prodsys.files import shipped_folder

ROOT = Path(__file__).parents[3]
RULES = "const least = 1\nrelation n(v: int)\nrule big if n(?v), ?v > least then big(?v)\nrule zero if n(0) then zero\n"
TESTS = "test two given n(2) expect big(2)\ntest one\n  given n(1)\n  expect not big(1)\n"
INCLUDE = 'include "rules.pddl-lite"\n'


def names(report):
    return [(each["name"], each["status"]) for each in report["tests"]]


def test_exit_codes_and_keys(write, data, text):
    write("p", RULES + TESTS)
    code, report = data("test", "p", "--coverage")
    assert (code, report["status"], report["passed"], report["failed"], report["unfired"]) == (
        0,
        "passed",
        2,
        0,
        ["zero"],
    )
    code, report = data("test", "p", "--set", "least=0")
    assert (code, report["status"], names(report)) == (1, "failed", [("two", "passed"), ("one", "failed")])
    assert "unfired" not in report
    assert data("test", "p", "--load", f"n={write('n.csv', 'v' + chr(10) + '0')}", "--coverage")[1]["unfired"] == []
    assert text("test", "p", "--only", "one,t*") == (0, "2 tests: 2 passed.\n", "")
    assert text("test", "p", "--only", "three")[0] == text("test", write("none", RULES))[0] == 2


def test_a_limit_on_the_whole_is_exit_code_3(write, data):
    write("p", "facts n(0)\nrule up if n(?x) then not n(?x), n(?x + 1)\ntest a expect n(_)\ntest b expect n(_)")
    code, report = data("test", "p", "--limit", "10")
    assert (code, report["failed"], report["gave_up"]) == (1, 2, 2)
    code, report = data("test", "p", "--limit", str(10**12), "--time-limit", "0.3")
    assert (code, report["status"]) == (3, "gave_up")


def test_files_are_one_program(write, data):
    write("rules", RULES + "test own expect not zero")
    assert data("test", "rules", write("tests", TESTS))[1]["passed"] == 3


def test_a_file_that_includes_its_program_stands_apart(write, data):
    write("rules.pddl-lite", RULES + "test own expect not big(1)")
    write("a", INCLUDE + "facts n(0)\ntest t expect zero, extra")
    write("b", INCLUDE + "test t given n(5) expect not zero, extra")
    code, report = data("test", "a", "b", write("shared", "facts extra"), "--coverage")
    assert (code, [each["file"] for each in report["tests"]], report["unfired"]) == (
        0,
        ["rules.pddl-lite", "a", "b"],
        [],
    )


def test_whole_programs_can_be_taken_separately(write, text):
    files = write("a", RULES + TESTS), write("b", RULES + TESTS)
    code, _, messages = text("test", *files)
    assert code == 2 and "--separately" in messages
    assert text("test", *files, "--separately")[:2] == (0, "4 tests: 4 passed.\n")


def test_a_folder_has_each_test_once(write, data, text):
    write("d/rules.pddl-lite", RULES + "test own expect not zero")
    write("d/more/test_b.pddl-lite", 'include "../rules.pddl-lite"\nfacts n(0)\ntest b expect zero')
    for name in ("d/data.pddl-lite", "d/.hidden/x.pddl-lite", "d/env/x.pddl-lite"):
        write(name, "facts (" if "data" in name else "test t expect nothing")
    write("d/env/pyvenv.cfg", "")
    assert names(data("test", "d")[1]) == [("own", "passed"), ("b", "passed")]
    write("d/lone.pddl-lite", TESTS)
    assert "must `include` what it tests" in text("test", "d")[2]


@pytest.mark.parametrize(
    ("content", "code"),
    [
        (b"test  # why\n  t expect not a\nfacts a", 1),
        (b'test "no name" expect a', 2),
        (b"  test t expect a", 2),
        ("test t expect a".encode("utf-16"), 2),
        (b"facts data(for_tests)\ngoal declared_elsewhere", 0),
    ],
)
def test_a_folder_passes_over_no_file_of_tests(write, data, content, code):
    write("d/test_a.pddl-lite", RULES + TESTS)
    Path("d/test_b.pddl-lite").write_bytes(content)
    assert data("test", "d")[0] == code


def test_the_shipped_examples_pass(data):
    code, report = data("test", shipped_folder("domains"))
    assert code == 0 and report["passed"] >= 35


def test_the_page_and_the_graph_show_a_failure(write, text):
    assert text("test", write("p", RULES + TESTS), "--set", "least=0", "--report", "r.html", "--graph", "g.dot")[0] == 1
    assert "big(1) comes from rule big" in Path("r.html").read_text("utf-8")
    assert "big(1)" in Path("g.dot").read_text("utf-8")


def test_a_batch_runs_tests_and_profiles(write, text):
    write("rules.pddl-lite", RULES)
    files = write("a", INCLUDE + TESTS), write("b", INCLUDE + "test t expect zero")
    code, out, _ = text("batch", "test", "--each", *files, "--ordered", "--jobs", "1")
    assert (code, [json.loads(line)["status"] for line in out.splitlines()]) == (1, ["passed", "failed"])
    _, out, _ = text("batch", "run", "--profile", "--each", "a", "--jobs", "1")
    assert {each["name"] for each in json.loads(out)["profile"]} == {"big", "zero"}


def test_the_shell_tests_the_present_rules_and_keeps_its_facts(write, text, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("add n(1)\ntest\ndrop big\ntest two\nfacts\n"))
    lines = text("shell", write("p", RULES + TESTS))[1].splitlines()
    assert "2 tests: 2 passed." in lines and lines[-2:] == ["1 test: 1 failed.", "n(1)"]


def pytest_in(*arguments):
    """By the name that the entry point has, so that it runs alike whether prodsys is installed or not."""
    entry_points = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["entry-points"]
    command = [sys.executable, "-m", "pytest", "-p", entry_points["pytest11"]["prodsys"], *arguments]
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)


def test_pytest_has_an_item_for_each_test(write):
    write("rules.pddl-lite", RULES + "test included expect not zero")
    write("test_a.pddl-lite", INCLUDE + TESTS)
    write("b/test_b.pddl-lite", "function f()\nrule r then n(f())\ntest supplied expect n(7)")
    write("b/conftest.py", "def pytest_prodsys_options(path): return {'functions': {'f': lambda: 7}}")
    write("test_c.pddl-lite", "test t expect nothing")
    write(
        "conftest.py",
        "def pytest_prodsys_options(path): return {'constants': {'least': 0}} if 'a' in path.stem else None",
    )
    done = pytest_in("--continue-on-collection-errors", "--junitxml=j.xml", "-o", "junit_family=xunit1")
    assert "1 failed, 2 passed, 1 error" in done.stdout
    assert "expected not big(1) (test_a.pddl-lite:5), but:" in done.stdout
    assert "test_c.pddl-lite:1:15: error: nothing is neither declared" in done.stdout
    assert "Traceback" not in done.stdout and "_Failure" not in done.stdout
    failed = next(each for each in ElementTree.parse("j.xml").iter("testcase") if each.get("name") == "one")
    assert (failed.get("file"), failed.get("line")) == ("test_a.pddl-lite", "2")  # it counts from 0


def test_pytest_shows_control_characters(write):
    write(
        "test_a.pddl-lite",
        'rule r then print("p\\u009b"), n("\\u202e")\ntest one expect not n(_)\ntest two expect n(_)',
    )
    shown = pytest_in("-rP").stdout
    assert r"p\u009b" in shown and r"\u202e" in shown and not {"\x9b", "\u202e"} & set(shown)


def test_pytest_warns_of_a_misspelt_value(write):
    write("test_a.pddl-lite", "facts state(review)\ntest t expect not state(reveiw)")
    shown = pytest_in().stdout
    assert "test_a.pddl-lite:2: PytestWarning: nothing produces the value reveiw; did you mean review?" in shown
    assert "1 passed, 1 warning" in shown


@pytest.mark.parametrize(
    "expected", ["count(n(?x), ?x > 1) == 2", "?c = count(n(?x), ?x > 1), ?d = ?c + 1, ?d == 3", "total() in 1..2"]
)
def test_a_failure_shows_the_facts_that_were_counted(write, text, expected):
    program = "facts n(1), n(2)\nrule r then n(3)\nfunction total() = sum(?x for n(?x), ?x > 1)\n"
    code, shown, _ = text("test", write("p", f"{program}test t given n(4) expect {expected}"))
    counted = shown.partition("the value comes from:")[2]
    assert code == 1 and "n(1)" not in counted
    assert "n(2)" in counted and "n(3) comes from rule r" in counted and "n(4) is given" in counted


def test_a_failure_says_how_many_counted_facts_it_leaves_out(write, text):
    program = "facts forall (?i in 1..50: n(?i))\ntest t expect count(n(_)) == 2"
    assert "and 4 more facts, and 40 more matches" in text("test", write("p", program))[1]


def test_an_unclosed_bracket_hides_no_later_error(write, text):
    tests = "test one expect n(1\ntest two expect n(1) n(2)\ntest three expect n(2\ntest four expect n(1)\n"
    errors = text("test", write("p", "facts n(1)\n" + tests))[2]
    assert re.findall(r"p:(\d+):\d+: error", errors) == ["2", "3", "4"]


def test_the_plug_in_imports_nothing_of_prodsys_elsewhere(write):
    write(
        "test_x.py", "import sys\ndef test_x(): assert 'pytest_prodsys' in sys.modules and 'prodsys' not in sys.modules"
    )
    write("rules.pddl-lite", RULES + TESTS)
    assert "1 passed" in pytest_in().stdout
