"""What the user types is composed, as programs are; but a file's path never is."""

import io
import os
from pathlib import Path

import pytest

COMPOSED, TYPED = "caf\u00e9", "cafe\u0301"
RULES = f"""
const {COMPOSED}s = "tea"
relation {COMPOSED}(name: string)
facts {COMPOSED}({COMPOSED}s), menu("{COMPOSED}")
rule serve_{COMPOSED} if {COMPOSED}(?x), menu(?x) then print("served")
operator go_{COMPOSED} then at("{COMPOSED}")
"""
GAME = f"""
players a, "{COMPOSED}"
facts turn(a)
operator {COMPOSED} if turn(a) then not turn(a), turn("{COMPOSED}"), over
utility 1 if over
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("rules").write_text(RULES, "utf-8")
    Path("game").write_text(GAME, "utf-8")
    Path("names.csv").write_text("name\nmilk\n")


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("line", "typed", "expected"),
    [
        ("run rules --set @s=@", "", "served"),
        ("run rules --show @", "", "@(tea)"),
        ("run rules --why menu(@)", "", "menu(@)"),
        ("run rules --why-not serve_@", "", "serve_@"),
        ("run rules --load @=names.csv", "", "@(milk)"),
        ("play game --best --after @", "", "The game is over"),
        ("play game --side @ --depth 1", "", "a plays @"),
        ("play game --side both", "@\n", "a wins"),
        ("shell rules", "add @(@)\nrun\n", "served"),
        ("shell rules", "@(?x)\n", "?x = tea"),
        ("shell rules", "plan at(@)\n", "1. go_@"),
    ],
)
def test_both_spellings_give_the_same(text, monkeypatch, line, typed, expected):
    results = []
    for word in (COMPOSED, TYPED):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed.replace("@", word)))
        results.append(text(*line.replace("@", word).split()))
    assert results[0] == results[1]
    assert results[1][0] == 0 and expected.replace("@", COMPOSED) in results[1][1]


def test_a_typed_answer(text, monkeypatch):
    program = f'rule a if true then ask wish(_) "Which?"\nrule b if wish("{COMPOSED}") then print("served")'
    Path("asks").write_text(f"relation wish(name: string)\n{program}", "utf-8")
    monkeypatch.setattr("sys.stdin", Terminal(f"{TYPED}\n"))
    assert text("run", "asks")[:2] == (0, "served\n")


def test_paths_are_left_as_they_are(text, monkeypatch):
    os.rename("rules", TYPED)
    os.rename("names.csv", f"{TYPED}.csv")
    assert f"{COMPOSED}(milk)" in text("run", TYPED, "--load", f"{TYPED}={TYPED}.csv")[1]
    monkeypatch.setattr("sys.stdin", io.StringIO(f"open {TYPED}\nsave {TYPED}.json\nload {TYPED}.json\n"))
    _, out, err = text("shell")
    assert "Loaded 2 facts" in out and not err
    assert f"{TYPED}.json" in os.listdir()
