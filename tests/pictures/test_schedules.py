"""The pages and graphs of plans that have times."""

from itertools import pairwise
from pathlib import Path

import pytest

import prodsys
from prodsys.language.values import quoted
from prodsys.pictures import picture
from prodsys.pictures.planning.agents import agents_of
from tests.pictures.awkward import NAMES
from tests.planning.schedules.test_critical_path import BREAKFAST, STEPS, WINDOW

RESULT = prodsys.PlanResult(
    "solved",
    tuple(prodsys.Step(*step) for step in STEPS),
    5,
    makespan=8,
    schedule=((0, 5), (0, 2), (2, 4), (5, 1), (6, 2)),
)


@pytest.fixture
def validated(page):
    def validated(program, plan, exit_code=0):
        Path("program").write_text(program, "utf-8")
        Path("plan").write_text(plan, "utf-8")
        return page("validate", "program", "--plan", "plan", exit_code=exit_code)

    return validated


def test_rows_the_critical_path_and_the_states(validated):
    shown = validated(BREAKFAST, "0: (boil) [5]\n0: (slice) [2]\n2: (toast) [4]\n5: (brew) [1]\n6: (butter) [2]")
    assert shown.texts(".row > .name")[1:] == ["cook", "boil", "toast"]
    assert sorted(shown.texts(".span.critical")) == ["boil", "brew", "butter", "slice", "toast"]
    shown.click(".span", "brew")
    assert "waits for boil, which gives hot_water" in shown.texts(".about")[0]
    shown.click(".item", "ends boil")
    assert shown.texts(".frame .step") == ["boil", "brew", "toast"]
    assert (shown.texts(".state .holds"), shown.texts(".frame .new")) == (["hot_water", "sliced"], ["hot_water"])


def test_an_invalid_plan_opens_at_the_failure(validated):
    shown = validated(BREAKFAST, "0: (boil) [5]\n0: (slice) [2]\n4: (brew) [1]\n6: (butter) [2]", exit_code=1)
    assert shown.texts(".span.failed[aria-current]") == ["brew"]
    assert shown.texts(".row > .name")[1:] == ["cook", "boil"]
    assert (shown.texts(".frame h3"), shown.texts(".state .holds")) == (["fails at 4"], ["sliced"])


def test_timed_literals_are_marked(validated):
    shown = validated(WINDOW, "136.001: (light) [5]\n139.001: (send) [2]")
    assert [each.get_attribute("title") for each in shown.all(".span.point")] == ["visible: at 139"]
    assert "waits until 139, when visible becomes true" in shown.texts(".about")[0]


def test_text_stays_text(validated):
    a, b = map(quoted, NAMES[:2])
    program = f"operator o(?x: [{a}]) duration 1 uses ?x, {b} then p(?x)\ngoal p({a})"
    assert sorted(validated(program, f"0: (o {a}) [1]").texts(".row > .name")[1:]) == sorted([a, b])


def test_graphs_and_notebooks():
    graph = picture(RESULT, prodsys.parse(BREAKFAST)).graph
    assert set(graph.edges) == {("start", 0), ("start", 1), (1, 2), (0, 3), (1, 3), (2, 4), (3, 4), (4, "goal")}
    assert [graph.nodes[2][key] for key in ("start", "end", "critical")] == [2, 6, True]
    alone = RESULT.graph
    assert all(alone.nodes[a]["end"] <= alone.nodes[b]["start"] for a, b in alone.subgraph(range(5)).edges)
    assert alone.has_edge(1, 2)
    assert RESULT._repr_html_().count('class="span') == 5


def test_agents_are_found_without_types_wherever_they_are_written():
    steps, spans = [], []
    for van, route in {"red": "abcd", "blue": "acbd"}.items():
        for time, (here, there) in enumerate(pairwise(route)):
            steps += ("load", (f"box {van} {time}", here, van)), ("drive", (here, there, van))
            spans += (2 * time, 2 * time + 1), (2 * time + 1, 2 * time + 2)
    found = agents_of({index: prodsys.Step(*step) for index, step in enumerate(steps)}, spans)
    assert list(found.values()) == ["red"] * 6 + ["blue"] * 6


def test_an_agent_has_all_its_steps_and_narrow_bars_their_arguments():
    program = prodsys.parse("""type van = red, blue
operator load(?v: van, ?k: 1..2) duration 1 uses dock if not gone(?v) then aboard(?v, ?k)
operator drive(?v: van) duration 12 then gone(?v)
operator park(?v: van) duration 12 if gone(?v) then parked(?v)
goal parked(red), parked(blue), aboard(red, 1), aboard(blue, 2)""")
    rows = picture(prodsys.plan(program), program).html().split('<div class="row">')[1:]
    (red,) = (row for row in rows if 'title="red"' in row)
    assert 'title="load(red, 1)' in red
    assert "<span>1</span>" in red


@pytest.mark.parametrize("tasks", ["", "tasks cut, glue, dry"])
@pytest.mark.parametrize("second", ['decimal("0.10")', "0.1"])
def test_decimal_durations_among_others(tasks, second):
    program = prodsys.parse(
        'operator cut duration decimal("1.25") then is_cut\n'
        f"operator glue duration {second} if is_cut then glued\n"
        f"operator dry duration 2 if glued then dried\ngoal dried\n{tasks}"
    )
    result = prodsys.plan(program)
    for drawn in (picture(result, program), picture(result)):
        assert "from 1.35 to 3.35" in drawn.html()
