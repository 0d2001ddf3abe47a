"""Decompositions in plan files, in print and in JSON, however deep."""

import copy
import json
import pickle
import re

import pytest

import prodsys
from prodsys.batch.jobs import JobOutcome
from prodsys.pictures import picture
from prodsys.planning.decompositions.tree import leaves
from prodsys.planning.results import PlanResult
from prodsys.report.plans import plan_report
from prodsys.report.report import json_text
from tests.planning.decompositions.test_replay import WALK, node, walk

HDDL = """(define (domain d) (:types Room) (:predicates (lit) (seen ?r))
(:task Tour :parameters (?r - Room))
(:method In-The-Dark :parameters (?r - Room) :task (tour ?r) :precondition (not (lit))
  :subtasks (and (t2 (Look ?r)) (t1 (Light))) :ordering (< t1 t2))
(:action Light :parameters () :effect (lit))
(:action Look :parameters (?r - Room) :precondition (lit) :effect (seen ?r)))
(define (problem p) (:domain d) (:objects ; not a Hall
  HALL room - Room) (:htn :subtasks (and (tour hall) (tour room))))"""
INTERLEAVED = """==>
0 Light
1 Light
2 Look room
3 Look HALL
root 4 5
4 Tour HALL -> In-The-Dark 0 3
5 Tour room -> In-The-Dark 1 2
<==
"""


@pytest.fixture
def read(tmp_path):
    def read(text, program):
        (tmp_path / "plan").write_bytes(text.encode())
        return prodsys.read_plan(tmp_path / "plan", program)

    return read


def result_of(*trees):
    return PlanResult("solved", tuple(leaves(trees)), len(leaves(trees)), decomposition=trees)


@pytest.mark.parametrize(
    "respelt",
    [
        str,
        lambda text: "\ufeff" + text.lower().replace("\n", "\r\n\r\n"),
        lambda text: f"found a plan\n{text}took 0.1 s\n",
        lambda text: text.replace("root 4 5", "root 9\n9 __top -> __top_method 5 4").removesuffix("<==\n"),
        lambda text: text.replace("Look room", "(look room)").replace("Tour room", "tour[room]"),
    ],
)
def test_the_competitions_format_is_read_with_its_tasks_interleaved(read, respelt):
    """The second method's precondition holds only before the first task's first step."""
    program = prodsys.parse(HDDL)
    assert prodsys.validate(program, read(respelt(INTERLEAVED), program)) == prodsys.Validation("valid", 4)


def test_it_is_written_with_names_as_they_are_declared(read, tmp_path):
    program = prodsys.parse(HDDL)
    prodsys.write_plan(tmp_path / "out", program, read(INTERLEAVED.lower(), program), 4)
    assert (tmp_path / "out").read_text() == INTERLEAVED


def test_interleaving_keeps_the_orderings(read):
    ordered = prodsys.parse(HDDL.replace(":htn :subtasks", ":htn :ordered-subtasks"))
    assert (
        "step 2, light, comes before tour(hall) is done" in prodsys.validate(ordered, read(INTERLEAVED, ordered)).reason
    )
    lit = prodsys.parse(HDDL.replace("(:htn", "(:init (lit)) (:htn"))
    assert "`not lit` does not hold" in prodsys.validate(lit, read(INTERLEAVED, lit)).reason


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("1 Light", "0 Light", 3, "two tasks have the number 0"),
        ("1 Light", "Light", 3, "expected a step, or root"),
        ("root 4 5", "root 4", 3, "task 1 is no part of the decomposition"),
        ("root 4 5", "root 4 6", 6, "no task has the number 6"),
        ("Dark 0 3", "Dark 0 4", 7, "task 4 is a subtask twice"),
        ("-> In-The-Dark 1 2", "", 8, "expected a task and its method"),
    ],
)
def test_faults_in_it_have_their_lines(read, old, new, line, message):
    with pytest.raises(prodsys.InputError, match=message) as caught:
        read(INTERLEAVED.replace(old, new), prodsys.parse(HDDL))
    assert caught.value.diagnostics[0].position.line == line


def test_the_outline_is_in_comments_that_a_reader_of_steps_skips(read, tmp_path):
    program, tree = prodsys.parse(WALK), walk("b", "c")
    prodsys.write_plan(tmp_path / "out", program, tree.steps, 2, decomposition=[tree])
    text = (tmp_path / "out").read_text()
    assert [line for line in text.splitlines() if line[0] != ";"] == ["(drive b)", "(drive c)"]
    assert read(text.replace("\n", "\r\n"), program).decomposition == (tree,)
    assert read(text.replace(";   drive(c)", ";; my note\n;\n;   drive(c)"), program).decomposition == (tree,)
    assert not hasattr(read("(drive b) ; a -> b\n", program), "decomposition")
    with pytest.raises(prodsys.InputError, match="wrongly indented"):
        read(text.replace(";   drive(c)", ";     drive(c)"), program)
    for tabbed in (text.replace("  ", "\t"), text.replace(";   ", "; \t"), text.replace("; ", ";\t")):
        with pytest.raises(prodsys.InputError, match="indented with a tab"):
            read(tabbed, program)


def test_the_printed_plan_is_read_with_its_tree(read):
    program = prodsys.parse(WALK)
    text = plan_report(program, result_of(walk("b", "c"))).text
    assert text.splitlines() == [
        "#  task -> method",
        "#  go(c) -> onward",
        "1.   drive(b)",
        "#  then go(c) -> onward",
        "2.   drive(c)",
        "#  then go(c) -> arrived",
        "Plan of 2 steps, cost 2 (not proved optimal).",
    ]
    assert prodsys.validate(program, read(text, program)) == prodsys.Validation("valid", 2)


def test_any_value_and_any_shape_come_back(read, tmp_path):
    odd = node("say", "a -> b # level 3", "then", 'q"\n', 1.5, True, None, "é")
    trees = [odd, node("end"), node("start"), node("idle", by="rest")]
    for level in range(40):
        trees = [
            node(f"t{level % 3}", by="m", does=[*trees, node("say", level)]),
            node("u", by="m", does=[node("u", by="n")]),
        ]
    program = prodsys.parse(WALK)
    prodsys.write_plan(tmp_path / "out", program, leaves(trees), 1, decomposition=trees)
    for text in (tmp_path / "out").read_text("utf-8"), plan_report(program, result_of(*trees)).text:
        steps = read(text, program)
        assert (steps, steps.decomposition) == (leaves(trees), tuple(trees))
    assert read(plan_report(program, result_of()).text, program).decomposition == ()


def test_json_is_as_documented_and_can_be_validated():
    data = result_of(walk("b", "c")).to_dict()
    step, rest = data["decomposition"][0].pop("subtasks")
    assert (data["decomposition"], step) == (
        [{"task": ["go", "c"], "method": "onward"}],
        {"task": ["drive", "b"], "subtasks": []},
    )
    data["decomposition"][0]["subtasks"] = [step, rest]
    assert prodsys.validate(prodsys.parse(WALK), data["plan"], decomposition=data["decomposition"]).cost == 2


DEPTH = 3000  # far past Python's limit on recursion


def nested(innermost="done"):
    tree = node("dig", 0, by=innermost)
    for level in range(1, DEPTH):
        tree = node("dig", level, by="deeper", does=[tree, node("fill", level)])
    return tree


def test_a_deep_tree_is_a_value_like_any_other():
    tree = nested()
    assert tree == nested() == pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) != nested("other")
    assert hash(tree) == hash(nested()) and tree != node("dig", DEPTH - 1, by="deeper")
    assert repr(tree).count("Decomposition(") == 2 * DEPTH - 1
    small = walk("b")
    assert eval(repr(small), {"Decomposition": type(small), "Step": prodsys.Step}) == small


def test_a_deep_tree_is_checked_printed_and_sent(read):
    program = prodsys.parse(f"""tasks dig({DEPTH - 1})
method done for dig(0)
method deeper for dig(?n) if ?n > 0 then dig(?n - 1), fill(?n)
operator fill(?n) then full""")
    result = result_of(nested())
    report = plan_report(program, result)
    assert max(map(len, report.text.splitlines())) < 80
    assert prodsys.validate(program, read(report.text, program)) == prodsys.Validation("valid", DEPTH - 1)
    text = json_text(report.data)
    assert text == json_text(result.to_dict()) == json_text(pickle.loads(pickle.dumps(JobOutcome.of(report))).data)
    fills = "".join(f', {{"task": ["fill", {level}], "subtasks": []}}]}}' for level in range(1, DEPTH))
    digs = "".join(f'{{"task": ["dig", {n}], "method": "deeper", "subtasks": [' for n in range(DEPTH - 1, 0, -1))
    tree = digs + json.dumps({"task": ["dig", 0], "method": "done", "subtasks": []}) + fills
    assert text.endswith(f'"decomposition": [{tree}]}}')
    page = picture(result, program).html()
    assert len(re.findall("<details", page)) == page.count("</details>") < 100 and "are left out" in page
    assert len(result.graph) == 2 * DEPTH


@pytest.mark.parametrize("timing", ["", "duration 2"])
def test_a_decimal_that_a_file_spells_as_a_float_is_still_one(read, tmp_path, timing):
    program = prodsys.parse(f"""relation price(amount: decimal(2))
facts price(0.10)
tasks forall (price(?p): buy(?p))
method thrice for buy(?p) if ?total = ?p * 3 then pay(?total), pay(?p)
operator pay(?sum) {timing} if ?sum * 3 in [0.3, 0.9] then paid""")
    result = prodsys.plan(program)
    prodsys.write_plan(tmp_path / "out", program, result.plan, 2, None, result.schedule, result.decomposition)
    for text in (tmp_path / "out").read_text(), plan_report(program, result).text:
        assert prodsys.validate(program, read(text, program)).status == "valid"
    steps_alone = (tmp_path / "out").read_text().partition(";")[0]
    assert prodsys.validate(program, read(steps_alone, program)).status == "valid"


@pytest.mark.parametrize(("program", "text"), [(WALK, ""), (HDDL, "==>\n")])
def test_an_empty_file_is_no_plan_for_tasks(read, program, text):
    with pytest.raises(prodsys.InputError, match="no steps and no decomposition"):
        read(text, prodsys.parse(program))
