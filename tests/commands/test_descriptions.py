"""A statement's description is shown wherever the statement is, and stays text there."""

import pytest

import prodsys

ODD = 'Policy <b>4</b> "x")\n(:action y'
WRITTEN = '"Policy <b>4</b> \\"x\\")\\n(:action y"'
RULES = f"""\
facts score(1), debt
derive low {WRITTEN} if score(?s), ?s < 5
derive low "By debt" if debt
derive high "A high score" if score(?s), ?s > 5
rule decline {WRITTEN} if low then declined, not debt
rule accept "Policy 1" if high then accepted
"""
PLANNING = f"""\
facts at(a), road(a, b)
derive near(?x) "Next door" if at(?y), road(?y, ?x)
operator go(?x) {WRITTEN} if near(?x) then not at(_), at(?x)
"""


@pytest.fixture
def file(tmp_path):
    def file(text, name="p.pddl-lite"):
        (tmp_path / name).write_text(text)
        return str(tmp_path / name)

    return file


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--why", "declined"], [f"from rule decline {WRITTEN}, in cycle 1", f"is derived by {WRITTEN}"]),
        (["--why-all", "declined"], ['low is also derived by "By debt"']),
        (["--why-all", "accepted"], ['rule accept "Policy 1" fails', 'derive high "A high score" fails']),
        (["--why-not", "accept"], ['rule accept "Policy 1" has no match']),
        (["--why-not", "debt"], [f"retracted by rule decline {WRITTEN}, in cycle 1"]),
        (["--trace"], [f"cycle 1: decline {WRITTEN} ("]),
    ],
)
def test_text(text, file, options, expected):
    out = text("run", file(RULES), *options)[1]
    assert [each for each in expected if each not in out] == []


def test_data(data, file):
    found = data("run", file(RULES), "--trace", "--why-all", "declined", "--why-not", "accepted")[1]
    assert [step["description"] for step in found["why"][0]["steps"]] == [ODD, ODD, "", "By debt", ""]
    assert (found["trace"][0]["description"], found["why_not"][0]["attempts"][0]["description"]) == (ODD, "Policy 1")
    engine = prodsys.Engine(prodsys.parse(RULES))
    assert engine.agenda()[0].description == engine.step().description == ODD


def test_pages_and_graphs(text, file, tmp_path):
    text("run", file(RULES), "--why-all", "declined", "--report", str(tmp_path / "run.html"))
    page = (tmp_path / "run.html").read_text()
    assert "Policy &lt;b&gt;4" in page and "<b>4" not in page
    engine = prodsys.Engine(prodsys.parse(RULES))
    engine.run()
    graph = engine.why("declined", all=True).graph
    labels = dict(graph.nodes(data="label"))
    (low,) = (node for node in graph if labels[node] == "low")
    assert {labels[node] for node in graph.predecessors(low)} == {f"derive low\n{ODD}", "derive low\nBy debt"}
    assert "<b>4" not in engine.why("declined", all=True)._repr_html_() + engine.why_not("decline")._repr_html_()


def test_plans():
    program = prodsys.parse(PLANNING)
    verdict = prodsys.validate(program, [("go", "c")], goal="at(b)")
    assert verdict.reason.endswith(f"`near(c)` does not hold, in operator go {WRITTEN}")
    reason = prodsys.plan(program, goal="at(c)").reason
    assert f"could come from go(c) {WRITTEN}, but" in reason and 'on line 2 "Next door"' in reason


def test_the_page_of_a_plan(text, file, tmp_path):
    text("plan", file(PLANNING + "goal at(b)"), "--report", str(tmp_path / "plan.html"))
    page = (tmp_path / "plan.html").read_text()
    assert "Policy &lt;b&gt;4" in page and "<b>4" not in page


def test_export(data, file):
    found = data("export", file(PLANNING + "goal at(b)"))[1]
    assert '; go: Policy <b>4</b> "x")\\n(:action y\n; near: Next door\n' in found["domain"]
    exported = prodsys.load(file(found["domain"], "d.pddl"), file(found["problem"], "p.pddl"))
    assert [operator.name for operator in exported.operators] == ["go"]
