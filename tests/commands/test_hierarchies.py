"""`plan` and `validate` for a program with tasks: their options, files and pictures."""

import io
import re
from pathlib import Path

import networkx
import pytest

import prodsys
from prodsys.pictures import picture

TEXT = """
facts at(a), road(a, b), road(b, "<c>")
tasks go("<c>"), rest
method arrived for go(?to) if at(?to)
method onward for go(?to) "One <road> more" if at(?here), road(?here, ?next) then drive(?next), go(?to)
operator drive(?next) if at(?here), road(?here, ?next) then at(?next), not at(?here)
operator rest then rested
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("walk").write_text(TEXT)
    Path("timed").write_text(TEXT.replace("drive(?next) if", "drive(?next) duration 3 if"))


def test_tasks_from_the_command_line_are_planned_and_validated(data):
    code, found = data("plan", "walk", "--tasks", "go(b)", "--plan-file", "out")
    assert (code, found["plan"], found["decomposition"][0]["method"]) == (0, [["drive", "b"]], "onward")
    assert data("validate", "walk", "--plan", "out", "--tasks", "go(b)")[1]["status"] == "valid"
    code, found = data("validate", "walk", "--plan", "out")
    assert code == 1 and "does not do the program's tasks" in found["reason"]


def test_steps_alone_get_a_note(text):
    Path("out").write_text("(drive b)\n")
    code, out, err = text("validate", "walk", "--plan", "out")
    assert (code, out) == (0, "Valid: 1 step, cost 1.\n") and "only its steps were checked" in err


@pytest.mark.parametrize("name", ["walk", "timed"])
def test_what_is_printed_and_what_is_saved_are_valid_with_their_trees(text, name):
    Path("printed").write_text(text("plan", name, "--plan-file", "saved")[1])
    for path in "printed", "saved":
        code, out, err = text("validate", name, "--plan", path, "--report", "page.html")
        assert (code, out[:15], err) == (0, "Valid: 3 steps,", "")
        assert 'class="hierarchy"' in Path("page.html").read_text("utf-8")


def test_the_page_has_the_tree_as_text_beside_the_stepper(text):
    text("plan", "walk", "--report", "page.html", "--graph", "tree.dot")
    page = Path("page.html").read_text("utf-8")
    assert re.findall(r"<h2>(.*?)</h2>", page)[:2] == ["Decomposition", "Steps"]
    assert re.findall(r'data-step="(\d)"', page) == ["1", "2", "3"]
    assert page.count("<details open><summary>") == 2 and "One &lt;road&gt; more · 2 steps" in page
    assert "<c>" not in page and "by the method onward" in page
    assert Path("tree.dot").read_text("utf-8").count(" -> ") == 6


def test_the_graph_is_the_tree():
    graph = prodsys.plan(prodsys.parse(TEXT)).graph
    assert networkx.is_arborescence(graph)
    assert [(graph.nodes[node]["kind"], data["place"]) for node, data in graph["tasks"].items()] == [
        ("task", 1),
        ("step", 2),
    ]
    assert [graph.nodes[node].get("method") for node in networkx.shortest_path(graph, "tasks", 1)] == [
        None,
        "onward",
        "onward",
        None,
    ]
    networkx.write_graphml(graph, io.BytesIO())


def test_the_picture_of_a_failure_has_each_methods_condition():
    program = prodsys.parse(TEXT)
    result = prodsys.plan(program, tasks="go(z)")
    for shown in picture(result), picture(result, program, tasks="go(z)"):
        assert "Where it got furthest" in shown.html() and "<code>at(z)</code>" in shown.html()
        assert [label for *_, label in shown.graph.edges(data="label")] == ["method arrived", "method onward"]


def test_check_counts_the_methods(text):
    assert text("check", "walk")[1].endswith("2 operators, 2 methods.\n")
