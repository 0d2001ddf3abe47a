"""What --report and --graph write, and what they leave alone."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from prodsys.language.values import written
from prodsys.pictures import graphviz
from prodsys.pictures import page as base
from tests.pictures.awkward import CASES, NAMES

needs_graphviz = pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
BOTH = "--report", "page.html", "--graph", "graph.dot"


def read(path):
    return Path(path).read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "exit_code", "on_page", "in_graph"),
    [
        ("run triage/triage.pddl-lite --trace --why fever(Omar) --why-not urgent", 0, "Explanations", "fever(Omar)"),
        ("run seating.pddl-lite --strategy random --seed 3 --limit 60", 3, "Gave up", "cycle 60"),
        ("run counter.pddl-lite --limit 700", 3, "500 of 700 firings", "500 of 700 firings"),
        ("plan greenhouse/domain.pddl greenhouse/problem.pddl", 0, "Causal links", '"goal"'),
        ("plan jugs.pddl-lite --lifted", 0, "estimate of goal-count", "1. fill(big)"),
        ("plan sussman.pddl-lite --method goal-stack --trace", 0, "The goal stack", "14. stack(A, B)"),
        ("plan locked_out.pddl-lite", 1, "What stands in the way", "needed by unlock(study)"),
        ("plan blocks.pddl-lite --method generate-and-test --tries 1", 3, "Gave up", "Gave up"),
        ("validate blocks.pddl-lite --plan short.plan", 1, "Invalid", "1. unstack(B, A)"),
        ("repair blocks.pddl-lite --plan short.plan", 0, "The repair added", "4. stack(C, A)"),
        ("audit blocks.pddl-lite --heuristic add", 0, "Not admissible", "not admissible"),
        ("compare jugs.pddl-lite --method astar --method beam", 0, "2 of 2 methods", "astar\\ncost"),
        ("solve knapsack.pddl-lite", 0, "(optimal)", "->"),
        ("solve queens.pddl-lite --count", 0, "92 solutions", "92 solutions"),
        ("solve rota.pddl-lite", 1, "on_duty[wed] != ana", "cannot all hold"),
        ("play tictactoe.pddl-lite --best --exact", 0, "moves of the expected line", "pruned"),
        ("play connect_four.pddl-lite --depth 2 --terms", 0, "to depth 2.", "drop(4)"),
        ("play pig.pddl-lite --depth 2 --trace", 0, "chance moves", "p 0."),
    ],
)
def test_the_answer_is_the_same_with_pictures(data, line, exit_code, on_page, in_graph):
    def answer(*more):
        code, found = data(*line.split(), *more)
        for each in (found, *found.get("methods", ())):
            each["stats"] = {key: v for key, v in each["stats"].items() if key not in ("seconds", "phases", "progress")}
        return code, found

    Path("short.plan").write_text("(unstack B A)\n")
    plain = answer()
    assert plain[0] == exit_code
    assert answer(*BOTH) == plain
    assert on_page in read("page.html") and in_graph in read("graph.dot")


@pytest.mark.parametrize(
    ("name", "method", "tone"),
    [("jugs", "astar", "good"), ("locked_out", "astar", "bad"), ("locked_out", "beam", "doubtful")],
)
def test_a_comparison_looks_good_only_with_a_plan(text, name, method, tone):
    assert text("compare", f"{name}.pddl-lite", "--method", method, *BOTH)[0] == 0
    assert f'<h1 class="verdict {tone}">' in read("page.html")


@pytest.mark.parametrize("command", ["run", "plan", "solve", "play", "compare"])
def test_a_limit_while_loading_still_leaves_pictures(text, command):
    Path("slow.pddl-lite").write_text("facts forall (?a in 1..9999, ?b in 1..9999, ?a + ?b < 0: p(?a))\n")
    assert text(command, "slow.pddl-lite", "--time-limit", "0", *BOTH)[0] == 3
    assert "Gave up: the time limit" in read("page.html") and "Gave up" in read("graph.dot")


def test_a_run_that_raises_shows_the_firings_before(text):
    Path("a.pddl-lite").write_text("facts n(2)\nrule down if n(?n) as ?f then retract ?f, n(?n - 1), r(1 / ?n)\n")
    assert text("run", "a.pddl-lite", *BOTH)[0] == 4
    assert "by zero" in read("page.html") and "cycle 2: down" in read("graph.dot")


def test_a_faulty_program_leaves_an_earlier_page(text):
    Path("page.html").write_text("earlier")
    assert text("run", "missing.pddl-lite", *BOTH)[0] == 2
    assert read("page.html") == "earlier" and not Path("graph.dot").exists()


@pytest.mark.parametrize("option", ["--report", "--graph"])
@pytest.mark.parametrize("target", ["main", "part", "rows.csv", "more.csv", "answers.yaml"])
@pytest.mark.parametrize("link", [None, os.symlink, os.link])
def test_no_input_is_overwritten(text, option, target, link):
    files = {"main": 'include "part"\n', "part": 'relation r(a)\nload r from "rows.csv"\n', "answers.yaml": "q: 1\n"}
    files |= {"rows.csv": "a\n1\n", "more.csv": "a\n2\n"}
    for name, content in files.items():
        Path(name).write_text(content)
    if link:
        link(target, "alias")
    arguments = "run", "main", "--load", "r=more.csv", "--answers", "answers.yaml"
    code, out, err = text(*arguments, option, "alias" if link else target)
    assert (code, out) == (2, "") and ("would overwrite" in err or "cannot write a picture" in err)
    assert {name: read(name) for name in files} == files


def test_a_data_file_with_no_rows_survives_a_link_to_it(text):
    Path("main").write_text('relation r(a)\nload r from "rows.csv"\n')
    Path("rows.csv").write_text("a\n")
    os.symlink("rows.csv", "page.html")
    assert text("run", "main", "--report", "page.html")[0] == 2
    assert read("rows.csv") == "a\n"


def test_an_included_file_survives_a_limit_while_loading(text):
    Path("main").write_text('include "slow.html"\n')
    Path("slow.html").write_text(slow := "facts forall (?a in 1..9999, ?b in 1..9999, ?a + ?b < 0: p(?a))\n")
    assert "was left as it is" in text("run", "main", "--time-limit", "0", "--report", "slow.html")[2]
    assert read("slow.html") == slow


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("plan --report jugs.pddl-lite blocks.pddl-lite", "end the name in .html or .htm"),
        ("plan blocks.pddl-lite --graph a.jpg", ".svg, .png or .pdf"),
        ("plan blocks.pddl-lite --graph triage", "triage is a folder"),
        ("plan blocks.pddl-lite --graph same --report same", "both name same"),
        ("plan blocks.pddl-lite --plan-file same --report same", "would overwrite same"),
        ("play nim.pddl-lite --perft 2 --report a.html", "--report does not go with --perft"),
    ],
)
def test_a_bad_name_is_refused_before_the_work(text, line, message):
    code, out, err = text(*line.split())
    assert (code, out) == (2, "") and message in err


def test_the_answer_outlives_a_picture_that_cannot_be_written(text):
    code, out, err = text("plan", "blocks.pddl-lite", "--report", "nowhere/a.html", "--graph", "graph.dot")
    assert code == 2 and "Plan of 4 steps" in out and "cannot write nowhere/a.html" in err
    assert read("graph.dot").startswith("digraph")


def test_ctrl_c_while_drawing_keeps_the_answer_and_the_old_page(text, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    Path("page.html").write_text("earlier")
    monkeypatch.setattr(base.Picture, "html", interrupt)
    code, out, _ = text("plan", "blocks.pddl-lite", *BOTH)
    assert code == 130 and "Plan of 4 steps" in out and read("page.html") == "earlier"


def test_without_graphviz_only_its_formats_are_refused(text, monkeypatch):
    monkeypatch.setenv("PATH", "")
    code, out, err = text("plan", "blocks.pddl-lite", "--graph", "a.svg")
    assert (code, out) == (2, "") and "needs Graphviz" in err
    assert text("plan", "blocks.pddl-lite", *BOTH)[0] == 0
    assert "<svg" in read("page.html")


@needs_graphviz
@pytest.mark.parametrize("case", ["plan", "run", "solve", "play"])
def test_graphviz_reads_names_as_text(text, case):
    program, (command, *options) = CASES[case]
    Path("a.pddl-lite").write_text(program, "utf-8")
    assert text(command, "a.pddl-lite", *options, "--graph", "a.SVG")[0] == 0
    words = "\n".join(each.text for each in ElementTree.parse("a.SVG").iter("{http://www.w3.org/2000/svg}text"))
    assert all(written(name) in words for name in NAMES[2:])


@needs_graphviz
def test_graphviz_gets_only_the_start_of_a_large_graph(text):
    assert text("run", "counter.pddl-lite", "--graph", "a.svg")[0] == 0
    assert read("a.svg").count('class="node"') == graphviz.MOST_NODES and "Showing 300 of" in read("a.svg")
    assert text("plan", "blocks.pddl-lite", "--graph", "a.png")[0] == 0
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "program", "said"),
    [
        ("run", "facts forall (?i in 1..30000: n(?i)), last\n", "Showing 2,000 of 30,001 facts"),
        (
            "run",
            f'facts n(0)\nrule r if n(?i), ?i < 900 then n(?i + 1), t(?i, "{"<" * 9000}"), print("{"&" * 900}")\n',
            "900",
        ),
        (
            "plan",
            "facts n(0)\noperator up if n(?i), ?i < 1200 then n(?i + 1), not n(?i)\ngoal n(1200)\n",
            "1,000 of 1,200",
        ),
        ("solve", "var c[1..70, 1..70] in 0..1\nconstraint c[1, 1] == 1\n", "60 of 70 rows"),
    ],
    ids=["facts", "texts", "steps", "cells"],
)
def test_a_large_result_is_summarised(text, command, program, said):
    Path("a.pddl-lite").write_text(program)
    assert text(command, "a.pddl-lite", "--report", "page.html", *["--lifted"] * (command == "plan"))[0] == 0
    page = read("page.html")
    assert any(said in part.partition("<")[0] for part in page.split('class="left-out">')[1:])
    assert len(page) < 4_000_000


@pytest.mark.parametrize("line", ["plan sussman.pddl-lite --method goal-stack", "run closure.pddl-lite"])
def test_with_no_time_for_the_views_there_is_still_a_page(text, monkeypatch, line):
    monkeypatch.setattr(base, "SECONDS_FOR_A_VIEW", 0)
    assert text(*line.split(), *BOTH)[0] == 0
    assert "Left out" in read("page.html") or "is not followed further" in read("page.html")


def test_commands_without_the_options_import_no_pictures():
    lines = ["run counter", "plan blocks", "solve queens", "play nim --depth 1", "compare jugs --method astar"]
    script = (
        "import sys; from prodsys.cli.main import main\n"
        f"for command, name, *rest in map(str.split, {lines}): assert not main([command, name + '.pddl-lite', *rest])\n"
        "assert not [name for name in sys.modules if name.startswith(('prodsys.pictures', 'networkx'))]"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, timeout=120)


def test_a_batch_writes_a_page_for_each_file(text):
    code, out, _ = text("batch", "plan", "--each", "blocks.pddl-lite", "jugs.pddl-lite", "--report", "out/{name}.html")
    assert code == 0 and [json.loads(line)["status"] for line in out.splitlines()] == ["solved"] * 2
    assert "unstack(B, A)" in read("out/blocks.html") and "fill(big)" in read("out/jugs.html")
