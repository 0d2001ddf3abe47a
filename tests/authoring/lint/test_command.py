"""`check --strict` from the command line, Python, an editor's draft and the shell; and on all that is shipped."""

import ast
import io
import json
import re
from pathlib import Path

import pytest

import prodsys
from prodsys.authoring.lint.checker import findings_in_draft
from prodsys.authoring.lint.findings import CODES
from prodsys.cli.main import main
from prodsys.errors import Source
from prodsys.loading.analysis import analyse
from tests.test_domains import DOMAINS, load

ROOT = Path(__file__).parents[3]
SUSPECT = """
relation decision(id: int, verdict)
relation application(id: int, score: int)
load application from "absent.csv"
const  spare = 3
function idle(?x) = ?x
relation nowhere(x)
rule never if application(_, ?s), ?s > 700, ?s < 600 then halt
rule good if application(?i, _) then decision(?i, accept)
rule again if application(?j, _) then decision(?j, accept)
rule hidden group pricing then desicion(1, accept)  # strict: allow nothing
"""


@pytest.fixture
def file(tmp_path):
    def file(text):
        (path := tmp_path / "program.pddl-lite").write_text(text)
        return str(path)

    return file


@pytest.mark.parametrize("name", DOMAINS)
def test_a_shipped_domain_is_quiet(name):
    assert prodsys.check(load(name)) == []


def test_the_programs_of_the_examples_are_quiet():
    trees = (ast.parse(path.read_text("utf-8")) for path in ROOT.glob("examples/*.py"))
    assigned = (each for tree in trees for each in tree.body if isinstance(each, ast.Assign))
    texts = [each.value.value for each in assigned if ast.unparse(each.targets[0]) in ("RULES", "PROGRAM")]
    assert len(texts) >= 4
    assert [warning for text in texts for warning in prodsys.check(prodsys.parse(text))] == []


def test_a_warning_has_its_code_and_fails_the_check(file, capsys):
    path = file("const spare = 3\nrule r then halt")
    assert main(["check", path]) == 0
    assert capsys.readouterr().err == ""
    assert main(["check", path, "--strict", "--json"]) == 1
    out, err = capsys.readouterr()
    assert "1:7: warning: the constant spare is never used [unused-constant]" in err
    data = json.loads(out)
    assert (data["status"], [each["code"] for each in data["warnings"]]) == ("suspect", ["unused-constant"])


def test_a_warning_of_loading_counts_too(file, capsys):
    text = "facts colour(yellow)\nrule r if colour(yelow) then halt"
    assert main(["check", file(text), "--strict"]) == 1
    assert "[general]" in capsys.readouterr().err
    assert main(["check", file(text + "  # strict: allow general"), "--strict"]) == 0


def test_a_constant_is_judged_as_it_is_set(file):
    path = file("const top = 700\nrelation n(x)\nrule r if n(?x), 600 < ?x < top then halt")
    assert [main(["check", path, "--strict", "--set", f"top={top}"]) for top in (601, 600)] == [0, 1]


def test_a_test_is_a_use():
    text = "const n = 3\nrelation spare(x)\nrule r then halt\ntest t given spare(n) expect spare(3)"
    assert prodsys.check(prodsys.parse(text)) == findings_in_draft(analyse([Source("t", text)])) == []


def test_a_draft_needs_no_data_and_its_spans_are_exact():
    draft = analyse([Source("suspect", SUSPECT)])
    spans = {each.code: each.span.text for each in findings_in_draft(draft)}
    assert spans == {
        "never-holds": "?s < 600",
        "duplicate-rule": "again",
        "unused-constant": "spare",
        "unused-function": "idle",
        "unused-relation": "nowhere",
        "unfocused-group": "pricing",
        "misspelt-relation": "desicion",
        "unknown-code": "nothing",
    }
    assert findings_in_draft(analyse([Source("broken", SUSPECT + "rule if")])) == []


def test_an_engine_is_checked_with_the_rules_that_it_has_now():
    engine = prodsys.Engine(prodsys.parse("const first = 1\nfacts n(1)\nrule a if n(?x) then m(?x)"))
    engine.add_rule("rule b priority first - 1 if n(?y) then m(?y)")
    assert [each.code for each in prodsys.check(engine)] == ["duplicate-rule"]


def test_the_shell_checks_too(file, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO("check\nrule b if n(?y) then m(?y)\n\ncheck\n"))
    main(["shell", file("facts n(1)\nrule a if n(?x) then m(?x)")])
    out, err = capsys.readouterr()
    assert "No warnings." in out and "1 warning." in out and "[duplicate-rule]" in err


def test_a_limit_stops_it():
    with pytest.raises(prodsys.LimitReached):
        prodsys.check(prodsys.parse("rule r then halt"), budget=prodsys.Budget(time_limit=0))


def test_every_code_is_documented():
    table = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/strict.md").read_text("utf-8"), re.M)
    assert sorted(re.findall(r"[\w-]+", " ".join(table))) == sorted(CODES)
