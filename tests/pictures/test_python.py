"""Graphs, notebooks' cells and recordings."""

from contextlib import suppress
from pathlib import Path

import networkx
import pytest

import prodsys
from prodsys.pictures import Recording, picture
from prodsys.pictures.runs import RunPicture
from tests.pictures.awkward import CASES
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded


def labelled_edges(graph):
    return {(graph.nodes[tail]["label"], graph.nodes[head]["label"]) for tail, head in graph.edges}


@pytest.mark.parametrize(
    ("line", "make"),
    [
        ("plan delivery.pddl-lite", lambda program: picture(prodsys.plan(program), program)),
        ("plan delivery.pddl-lite", lambda program: picture(prodsys.plan(program, relax=True))),
        ("solve map.pddl-lite", lambda program: picture(prodsys.solve(program))),
        ("compare jugs.pddl-lite --method astar", lambda program: picture(prodsys.compare(program, "astar"))),
    ],
)
def test_python_has_the_graph_of_the_command(text, line, make):
    text(*line.split(), "--graph", "command.dot")
    make(prodsys.load(line.split()[1])).save(Path("python.dot"))
    assert "->" in Path("python.dot").read_text() == Path("command.dot").read_text()


def test_a_recording_and_an_explanation_are_graphs():
    engine = prodsys.Engine(prodsys.parse("facts a\nderive b if a\nrule r if b then c\nrule s if c then print(1)"))
    recording = Recording(engine)
    engine.run()
    path = {("a", "b"), ("b", "cycle 1: r"), ("cycle 1: r", "c")}
    assert labelled_edges(engine.why("c").graph) == path
    assert labelled_edges(recording.graph) == path | {("c", "cycle 2: s")}
    engine.reset()
    engine.run(1)
    assert labelled_edges(recording.graph) == path


def test_a_traced_game_is_a_tree_with_its_pruned_moves():
    result = prodsys.best_move(prodsys.load("tictactoe.pddl-lite"), method="alpha-beta", depth=2, trace=True)
    graph = result.graph
    assert networkx.is_arborescence(graph) and len(graph) == 1 + 9 + 9 * 8
    pruned = [node for node, kind in graph.nodes(data="kind") if kind == "pruned"]
    assert len(pruned) == sum(grand.kind == "pruned" for child in result.tree.children for grand in child.children) > 0


def test_results_show_in_a_notebook_with_their_names_as_text():
    programs = {case: prodsys.parse(text) for case, (text, _) in CASES.items()}
    engine = prodsys.Engine(programs["run"])
    plan, solved = prodsys.plan(programs["plan"], relax=True), prodsys.solve(programs["solve"], all=True)
    results = [engine.run(), engine.why("told(_, _)"), engine.why_not('seen("<")'), plan, plan.order, solved]
    results += solved.solutions[0], prodsys.best_move(programs["play"], exact=True, trace=True)
    assert "<td>astar</td>" in prodsys.compare(programs["plan"], ["astar"])._repr_html_()
    for result in results:
        cell = result._repr_html_()
        assert "<script" not in cell and "<img" not in cell and cell.count("</style>") == 1
        assert "&lt;" in cell
        assert " hidden" not in cell.partition("</style>")[2]  # no script would ever show it


def test_a_plan_and_its_repair_have_graphs_and_cells():
    program = prodsys.parse("operator go then there\ngoal there")
    for result in (prodsys.plan(program), prodsys.repair(program, [])):
        assert "1. go" in dict(result.graph.nodes(data="label")).values()
        assert "go" in result._repr_html_()


def test_what_has_no_picture_is_named():
    with pytest.raises(prodsys.InputError, match="no picture of") as caught:
        picture(prodsys.Engine(prodsys.parse("facts a")))
    assert "Recording(engine)" in str(caught.value)


@seeded(0.3)
def test_each_fact_of_a_firing_is_explained_as_it_would_have_been_then(rng):
    """The twin stops after each firing, and asks about one fact at a time."""
    program = prodsys.parse(rules_program(rng, strata=rng.randint(1, 2)))
    engine, twin, expected = prodsys.Engine(program), prodsys.Engine(program), {}
    recording = Recording(engine)
    with suppress(prodsys.RunError):
        engine.run(8)
    for each in recording.firings:
        for fact in each.firing.facts:
            expected[fact._relation, fact, each.before] = twin.why(fact)
        twin.step()
        for fact in each.firing.added:
            expected[fact._relation, fact, each.after] = twin.why(fact)
    drawn = RunPicture(recording)
    for key, theirs in expected.items():
        ours = drawn._explained._whys[key]
        assert (ours.how, ours.rule, ours.cycle) == (theirs.how, theirs.rule, theirs.cycle)
        assert ours.holds == (ours.fact in engine)
        if ours.how == "fired":
            assert {str(why.fact) for why in ours.premises} == {str(why.fact) for why in theirs.premises}
    assert networkx.is_directed_acyclic_graph(drawn.graph)
    assert drawn.html().count('class="frame"') == len(recording.firings)
