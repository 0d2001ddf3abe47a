"""Every graph that we return can be written as GraphML, and reads back whole."""

import io

import networkx
import pytest

import prodsys
from prodsys.pictures import Recording, picture
from prodsys.pictures.registry import _KINDS

VALUES = '"<&\\u0001>", "\\uffff", none, true, 2.5, date("2024-03-01"), 1' + "0" * 30
PLAN = f"type v = {VALUES}\noperator go(?x: v) if not at(?x) then at(?x)\ngoal forall (?x in v: at(?x))"
RULES = f"type v = {VALUES}\nderive known(?x) if ?x in v\nrule tell if known(?x) then told(?x)"
MODEL = f"type v = {VALUES}\nvar cell[v] in v\nconstraint forall (?x in v: cell[?x] == ?x)"
GAME = (
    f"players a, b\ntype v = {VALUES}\nfacts turn(a)\nutility 0 if over(_)\n"
    "operator say(?w: v) if turn(a) then said(?w), turn(b), not turn(a)\n"
    "operator end(?w: v) if turn(b) then over(?w), not turn(b)"
)


def results():
    task, stuck = prodsys.parse(PLAN), prodsys.parse("relation p\noperator a if p then q\ngoal q")
    plan = prodsys.plan(task, relax=True)
    yield from (plan, plan.order, prodsys.plan(task), prodsys.plan(stuck), prodsys.repair(task, plan.plan[1:]))
    yield from (prodsys.plan(task, method="partial-order").order, prodsys.compare(task, ["astar", "greedy"]))
    yield prodsys.audit(task, "blind", against="goal-count")
    engine = prodsys.Engine(prodsys.parse(RULES))
    recording = Recording(engine)
    yield from (engine.run(), recording, engine.why("told(none)"), engine.why_not('told("\\uffff!")'))
    yield prodsys.Engine(prodsys.parse('askable a "\\uffff?"\nderive p if a'), ask=lambda _: True).prove("p")
    yield prodsys.Engine(prodsys.parse(RULES), profile=True).profile()
    yield prodsys.run_tests(prodsys.parse(f"{RULES}\ntest t expect told(7)"))
    solved = prodsys.solve(prodsys.parse(MODEL))
    yield from (solved, solved.solutions[0], prodsys.solve(prodsys.parse("var x in 1..2\nconstraint x > 2")))
    for trace in (False, True):
        yield prodsys.best_move(prodsys.parse(GAME), method="alpha-beta", depth=2, trace=trace)


@pytest.mark.parametrize("write", [networkx.write_graphml, networkx.write_graphml_xml])
def test_every_graph_survives_graphml(write):
    found = list(results())
    assert {type(result).__name__ for result in found} == set(_KINDS.split(", "))
    graphs = [picture(result).graph for result in found] + [each.graph for each in found if hasattr(each, "graph")]
    for graph in graphs:
        file = io.BytesIO()
        write(graph, file)
        read = networkx.parse_graphml(file.getvalue())
        assert dict(read.nodes(data=True)) == {str(node): data for node, data in graph.nodes(data=True)}
        assert {(tail, head): data["kind"] for tail, head, data in read.edges(data=True)} == {
            (str(tail), str(head)): kind for tail, head, kind in graph.edges(data="kind")
        }
