"""The commands that plan, on programs with durations."""

from pathlib import Path

import pytest

import prodsys
from tests.planning.schedules.test_critical_path import BREAKFAST, WINDOW

VAN = """
facts at(depot), road(depot, mill, 0.1), road(mill, "the farm", 0.2)
operator drive(?to) duration ?t if at(?from), road(?from, ?to, ?t) then at(?to), not at(?from)
operator unload cost 3 if at("the farm") then unloaded
goal unloaded
"""


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"van": VAN, "breakfast": BREAKFAST, "window": WINDOW, "plain": "facts a\ngoal a"}.items():
        Path(name).write_text(text)
    Path("empty").write_text("")


def test_the_table_and_the_json(text, data):
    assert text("plan", "van")[1].splitlines() == [
        "start  end  step",
        "  0    0.1  drive(mill)",
        '  0.1  0.3  drive("the farm")',
        "  0.3  0.3  unload",
        "Plan of 3 steps, makespan 0.3, cost 5 (optimal).",
    ]
    found = data("plan", "van", "--critical-path")[1]
    assert (found["makespan"], found["schedule"]) == (0.3, [[0, 0.1], [0.1, 0.2], [0.3, 0]])
    assert (found["critical_path"], found["slack"], found["idle"]) == ([0, 1, 2], [0] * 3, [0] * 3)


@pytest.mark.parametrize("program", ["van", "breakfast", "window"])
@pytest.mark.parametrize("options", [(), ("--critical-path",)])
def test_validate_reads_what_plan_prints_and_writes(text, data, program, options):
    Path("printed").write_text(text("plan", program, "--plan-file", "written", *options)[1])
    Path("checked").write_text(text("validate", program, "--plan", "written", "--critical-path")[1])
    makespan = data("plan", program)[1]["makespan"]
    for name in ("printed", "written", "checked"):
        assert data("validate", program, "--plan", name)[1]["makespan"] == makespan


def test_a_failure_has_its_time_and_a_plan_without_times_a_note(text, data):
    Path("early").write_text("0: (slice) [2]\n1: (toast) [4]")
    code, found = data("validate", "breakfast", "--plan", "early")
    assert (code, found["step"], found["time"]) == (1, 2, 1)
    Path("listed").write_text("boil\nslice\ntoast\nbrew\nbutter")
    _, out, err = text("validate", "breakfast", "--plan", "listed")
    assert (out, "one after another" in err) == ("Valid: 5 steps, makespan 14.\n", True)


def test_anytime_and_compare_show_makespans(text, data):
    assert "a plan of makespan 8" in text("plan", "breakfast", "--anytime")[2]
    methods = "--method", "auto", "--method", "astar"
    assert [each["makespan"] for each in data("compare", "breakfast", *methods)[1]["methods"]] == [8, 8]
    assert text("compare", "breakfast", *methods)[1].split()[3] == "makespan"


def test_repair_schedules_afresh(text, data):
    Path("old").write_text("0: (boil) [5]\n1: (fry) [1]\n2: (toast) [4]\n5: (brew) [1]\n6: (butter) [2]")
    found = data("repair", "breakfast", "--plan", "old", "--plan-file", "written", "--report", "page.html")[1]
    changed = [(each["action"], *each["step"], each["number"]) for each in found["edits"] if each["action"] != "kept"]
    assert (changed, found["makespan"]) == ([("dropped", "fry", 2), ("added", "slice", None)], 8)
    assert [each["step"] for each in found["edits"][1:]] == found["plan"]
    Path("printed").write_text(text("repair", "breakfast", "--plan", "old")[1])
    for name in ("printed", "written"):
        assert data("validate", "breakfast", "--plan", name)[1]["makespan"] == 8


def test_repair_keeps_the_times_of_a_valid_plan(data):
    Path("old").write_text("1: (boil) [5]\n2: (slice) [2]\n4: (toast) [4]\n6: (brew) [1]\n9: (butter) [2]")
    assert data("repair", "breakfast", "--plan", "old")[1]["schedule"] == [[1, 5], [2, 2], [4, 4], [6, 1], [9, 2]]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("plan breakfast --relax", "--critical-path"),
        ("validate window --plan empty --relax", "--critical-path"),
        ("plan plain --critical-path", "no durations"),
        ("audit breakfast --heuristic ff", "cannot be audited"),
        ("repair window --plan empty", "cannot be repaired"),
        ("export window", "not exported again"),
    ],
)
def test_what_is_refused(text, command, message):
    code, _, err = text(*command.split())
    assert (code, message in err) == (2, True)


def test_what_python_is_refused():
    program = prodsys.parse(BREAKFAST)
    for call in (lambda: prodsys.plan(program, relax=True), lambda: prodsys.relax(program, [])):
        with pytest.raises(prodsys.InputError, match="not relaxed"):
            call()
    with pytest.raises(prodsys.InputError, match="is a durative action"):
        prodsys.Engine(prodsys.parse(WINDOW)).apply(("light", ()))


def test_check_counts_durative_actions(text):
    assert "2 operators" in text("check", "window")[1]


def test_decimal_durations_in_a_plan_without_times(data):
    Path("p").write_text(
        'operator a duration decimal("0.10") then x\noperator b duration decimal("1.25") if x then y\ngoal y'
    )
    Path("plan").write_text("a\nb")
    code, found = data("validate", "p", "--plan", "plan", "--critical-path")
    assert (code, found["makespan"], found["critical_path"]) == (0, 1.35, [0, 1])


def test_a_decimal_step_that_overlaps_the_next_of_its_task():
    text = 'operator a duration decimal("1.25") then x\noperator b duration 1 then y\ntasks a, b'
    program = prodsys.parse(text)
    result = prodsys.plan(program)
    start = result.schedule[1][0] / 5
    schedule = [(start, result.schedule[0][1]), result.schedule[1]]
    verdict = prodsys.validate(program, result.plan, schedule=schedule, decomposition=result.decomposition)
    assert (verdict.status, verdict.step) == ("invalid", 2)
