"""The page of `solve`: schedules, routes, objectives, boards and conflicts."""

import re
from html import unescape
from pathlib import Path

import pytest

import prodsys
from prodsys.pictures import page as pages
from prodsys.pictures import picture

HOSTILE = "<img src=x onerror=alert(1)>"
TASKS = """relation task(job: string, machine: int, hours: int)
facts task(a, 1, 2), task(b, 1, 3), task(c, 2, 4), task(d, 2, 1)
type job = a, b, c, d
var s[job] in 0..9
var on[job] in 1..3
constraint s[a] == 0, s[b] == 2, s[c] == 1, s[d] == 0, on[a] == 1, on[b] == 1, on[c] == 2, on[d] == 3
function before(?a, ?h, ?b) = s[?a] + ?h <= s[?b]
function fits(?m) = no_overlap(s[?j], ?h for task(?j, ?m, ?h))
"""
PAIRS = "forall (task(?j, ?m, ?h), task(?k, ?m, ?g), ?j < ?k: {})"
ANY_PAIRS = "forall (task(?j, _, ?h), task(?k, _, ?g), ?j < ?k{}s[?j] + ?h <= s[?k] or s[?k] + ?g <= s[?j])"
A, B, C, D = "a: 0 to 2", "b: 2 to 5", "c: 1 to 5", "d: 0 to 1"
TOUR = f"""relation city(name: string, x: float, y: float)
facts city(a, 0, 0), city("{HOSTILE}", 3, 4), city(c, 3, 0), city(d, 0, 4)
type town = ?n for city(name=?n)
derive km(?a, ?b, abs(?x - ?u) + abs(?y - ?v)) if city(?a, ?x, ?y), city(?b, ?u, ?v)
function leg(?c) = the(?d for km(?c, next[?c], ?d))
var next[town] in town
constraint circuit(?c, next[?c] for ?c in town), next[a] == c
"""


def html_of(source, **options):
    return picture(prodsys.solve(prodsys.parse(source), **options)).html()


def chart(source):
    rows = re.findall(r'<div class="name" title="(.*?)">(.*?)</div></div>', html_of(source))
    return {unescape(name): re.findall(r'<button[^>]* title="(.*?)"', bars) for name, bars in rows}


def cells(html):
    rows = re.findall(r"<tr>(.*?)</tr>", html)
    return [[unescape(re.sub("<.*?>", "", cell)) for cell in re.findall(r"<t[dh]\b.*?</t[dh]>", row)] for row in rows]


@pytest.mark.parametrize(
    "constraint",
    [
        "forall (?m in 1..2: no_overlap(s[?j], ?h for task(?j, ?m, ?h)))",
        "forall (task(machine=?m): fits(?m))",
        PAIRS.format("s[?j] + ?h <= s[?k] or s[?k] + ?g <= s[?j]"),
        PAIRS.format("s[?k] >= s[?j] + ?h or s[?j] - s[?k] >= ?g"),
        PAIRS.format("s[?j] + ?h - 1 < s[?k] or s[?k] + ?g - 1 < s[?j]"),
        PAIRS.format("before(?j, ?h, ?k) or before(?k, ?g, ?j)"),
    ],
)
def test_a_shop_is_drawn_by_machine_however_it_is_written(constraint):
    assert chart(f"{TASKS}constraint {constraint}") == {"machine 1": [A, B], "machine 2": [D, C]}


@pytest.mark.parametrize(
    "constraint",
    [
        "forall (?on in 1..3: no_overlap(s[?j], ?h for task(?j, _, ?h), on[?j] == ?on))",
        ANY_PAIRS.format(", on[?j] == on[?k]: "),
        ANY_PAIRS.format(": on[?j] != on[?k] or "),
    ],
)
def test_an_interval_is_on_the_resource_that_was_chosen(constraint):
    assert list(chart(f"{TASKS}constraint {constraint}").values()) == [[A, B], [C], [D]]


@pytest.mark.parametrize(
    "constraint",
    [
        "s[a] <= 3 or s[b] <= s[c]",
        "s[a] <= s[b] or s[c] <= s[d]",
        "fits(1) or s[a] == 5",
        "s[a] - 3 <= s[b] or s[b] - 3 <= s[a]",
    ],
)
def test_what_is_no_schedule_gets_no_chart(constraint):
    assert chart(f"{TASKS}constraint {constraint}") == {}


def test_a_cumulative_resource_has_its_load():
    assert chart(TASKS + "constraint cumulative(0.3, s[?j], ?h, ?m / 10 for task(?j, ?m, ?h), ?j != d)") == {
        "line 9": [A, C, B],
        "line 9: load, at most 0.3": ["0.1: 0 to 1", "0.3: 1 to 5 (critical)"],
    }


@pytest.mark.parametrize(
    "constraint",
    [
        PAIRS.format("s[?j] + ?h <= s[?k] or s[?k] + ?g <= s[?j]"),
        "forall (task(?j, ?m, ?h), task(?k, ?n, ?g), ?m == ?n, ?j != ?k: before(?j, ?h, ?k) or before(?k, ?g, ?j))",
        "forall (task(?j, ?m, ?h): forall (task(?k, ?m, ?g), ?j < ?k: before(?j, ?h, ?k) or before(?k, ?g, ?j)))",
    ],
)
def test_an_interval_that_is_in_no_pair_has_its_bar(constraint):
    tasks = TASKS.replace("task(d, 2, 1)", "task(d, 3, 1)")
    assert chart(f"{tasks}constraint {constraint}") == {"machine 1": [A, B], "machine 2": [C], "machine 3": [D]}


def test_one_that_may_have_been_left_out_has_none():
    pairs = ANY_PAIRS.format(", on[?j] + on[?k] == 2: ")
    assert list(chart(f"{TASKS}constraint {pairs}").values()) == [[A, B]]


def marks(source):
    return re.findall(r'<span style="left:.*?">(.*?)</span>', html_of(source))


def test_an_axis_of_dates_has_dates():
    source = """type day = date("2024-03-01"), date("2024-03-04")
var s[[a, b]] in day
constraint no_overlap(s[?j], 3 for ?j in [a, b]), s[a] < s[b]"""
    assert chart(source) == {"line 3": ["a: 2024-03-01 to 2024-03-04", "b: 2024-03-04 to 2024-03-07"]}
    assert marks(source) == [f"2024-03-0{day}" for day in range(1, 8)]


@pytest.mark.parametrize(("zone", "first"), [("", 21), ("+02:00", 19)])
def test_an_axis_of_times_has_the_clock_and_the_day(zone, first):
    source = f"""var s[[a, b]] in [datetime("2024-03-01 21:00{zone}"), datetime("2024-03-02 00:00{zone}")]
constraint no_overlap(s[?j], 3 * 3600 for ?j in [a, b]), s[a] < s[b]"""
    assert chart(source)["line 2"][0].startswith(f"a: 2024-03-01 {first}:00 to ")
    assert marks(source)[:3:2] == [f"2024-03-01 {first}:00", f"{first + 2}:00"] and "2024-03-02 00:00" in marks(source)
    assert ("Times are in UTC" in html_of(source)) == bool(zone)


def test_a_rota_of_truths_is_one_grid():
    source = """type person = ana, ben
type day = mon, tue
type shift = early, late
var works[person, day, shift] in bool
constraint forall (?p in person, ?d in day, ?s in shift:
  works[?p, ?d, ?s] == (?p == ana and (?d == mon or ?s == late)))"""
    assert cells(html_of(source))[1:4] == [["person", "mon", "tue"], ["ana", "early, late", "late"], ["ben", "", ""]]


def test_variables_with_long_texts_share_a_row_for_each_index():
    source = """type talk = "Opening words", demo
var room[talk] in ["Board room"]
var hour[talk] in 9..9"""
    rows = [["talk", "room", "hour"], ["Opening words", "Board room", "9"], ["demo", "Board room", "9"]]
    assert cells(html_of(source))[:3] == rows


def test_a_map_keeps_near_names_apart_and_a_red_van_red():
    html = html_of("""relation stop(name: string, x: int, y: int)
facts stop(depot, 0, 0), stop(near, 1, 0), stop(far, 100, 100)
type place = depot, near, far
var next[[red], place] in place
constraint forall (?v in [red]: circuit(?p, next[?v, ?p] for ?p in place))""")
    heights = {name: float(y) for y, name in re.findall(r'<text x="[^"]*" y="([^"]*)">(\w+)<', html)}
    assert abs(heights["depot"] - heights["near"]) >= 12 and '<g class="c8">' in html


def test_a_schedule_that_takes_too_long_to_find_is_left_out_and_it_says_so(monkeypatch):
    monkeypatch.setattr(pages, "SECONDS_FOR_A_VIEW", 0)
    html = html_of("var s[1..150] in [0]\nconstraint no_overlap(s[?i], 0 for ?i in 1..150)")
    assert "Any schedule or route is left out" in html and 'class="grid list"' in html


@pytest.mark.parametrize(
    "objective",
    [
        "sum(the(?d for km(?c, next[?c], ?d)) for ?c in town)",
        "sum(?d for km(?c, next[?c], ?d))",
        "sum(?d for km(?a, ?b, ?d), next[?a] == ?b)",
        "2 * sum(leg(?c) for ?c in town)",
    ],
)
def test_a_circuit_is_its_legs_in_order(objective):
    html = html_of(f"{TOUR}minimize {objective}")
    legs = [["1", "a", "c", "3"], ["2", "c", HOSTILE, "4"], ["3", HOSTILE, "d", "3"], ["4", "d", "a", "4"]]
    assert cells(html)[:6] == [["leg", "from", "to", "cost"], *legs, ["", "", "Total", "14"]]
    assert 'points="44.0,564.0 434.0,564.0 434.0,44.0 44.0,44.0"' in html and "grid board" not in html


def test_only_fields_that_say_so_place_a_node():
    html = html_of(TOUR.replace("x: float, y: float", "opens: float, closes: float"))
    assert cells(html)[0] == ["leg", "from", "to"] and "<polygon" not in html


def test_an_objective_is_shown_term_by_term():
    html = html_of(TASKS + "function late = count(task(job=?j), s[?j] > 0)\nmaximize 3 * late() - s[b]")
    found = cells(html)
    assert found[0] == ["Maximised", "Value"] and "2 parts of late()" in html
    assert all(row in found for row in (["b", "1"], ["c", "1"], ["- s[b]", "-2"], ["Total", "4"]))


@pytest.mark.parametrize(
    ("values", "is_board"), [("1..4", True), ("[4, 3, 2, 1]", True), ("1..5", False), ("0..4", False)]
)
def test_only_a_range_makes_a_board(values, is_board):
    html = html_of(f"var x[1..4] in {values}\nconstraint forall (?i in 1..4: x[?i] == ?i)")
    assert ("grid board" in html) == is_board


def test_an_objective_that_is_not_proved_best_has_its_bound_and_gap():
    result = prodsys.solve(prodsys.parse("var x in 8..9\nminimize x"))._replace(optimal=False, bound=6, gap=0.25)
    assert cells(picture(result).html())[1:4] == [["x", "8"], ["Bound: no solution has less", "6"], ["Gap", "25%"]]


def test_a_roster_has_headers():
    found = cells(picture(prodsys.solve(prodsys.load("staff_rota/staff_rota.pddl-lite"))).html())
    assert found[found.index(["", "day"]) + 1] == ["person", "mon", "tue", "wed", "thu", "fri"]


def test_the_conflict_has_its_statements_and_facts(page):
    shown = page("solve", "rota.pddl-lite", exit_code=1)
    assert shown.texts(".conflict pre") == ["constraint forall (away(?n, ?d): on_duty[?d] != ?n)\n"]
    assert shown.texts(".conflict .chip") == ["away(ana, wed)", "holiday(ana, wed)", "away(ben, wed)", "sick(ben, wed)"]
    assert prodsys.solve(prodsys.load("rota.pddl-lite")).graph.has_edge("holiday(ana, wed)", "away(ana, wed)")


@pytest.mark.parametrize(
    ("ending", "exit_code"), [("", 0), (f'constraint next[d] == "{HOSTILE}", next[c] == "{HOSTILE}"', 1)]
)
def test_users_text_stays_text(page, ending, exit_code):
    timed = f'var s[town] in 0..9\nconstraint forall (?r in ["{HOSTILE}"]: '
    timed += "cumulative(1, s[?c], 1, 1 for ?c in town, ?r != a))"
    Path("m.pddl-lite").write_text(f'{TOUR}{timed}\nminimize sum(leg(?c) for ?c in town) + len("{HOSTILE}")\n{ending}')
    shown = page("solve", "m.pddl-lite", exit_code=exit_code)
    assert not shown.all("img") and HOSTILE in shown.texts("main")[0]


def test_each_listed_solution_has_its_chart(page):
    Path("m.pddl-lite").write_text("var s[[a, b]] in 0..1\nconstraint no_overlap(s[?j], 1 for ?j in [a, b])")
    shown = page("solve", "m.pddl-lite", "--all")
    assert shown.texts(".gantt .span") == ["a", "b"]
    shown.click(".controls button", "Next")
    assert shown.texts(".gantt .span") == ["b", "a"]


@pytest.mark.parametrize(
    "model",
    [
        "var put[item] in bin\nconstraint forall (?i in item: put[?i] == ?i % 3 + 1)",
        "var put[item, bin] in 0..1\nconstraint forall (?i in item, ?b in bin: put[?i, ?b] == (?b == ?i % 3 + 1) + 0)",
        "var put[item, bin] in bool\nconstraint forall (?i in item, ?b in bin: put[?i, ?b] == (?b == ?i % 3 + 1))",
    ],
)
def test_a_packing_lists_what_is_in_each_bin(model):
    rows = cells(html_of(f"type item = 1..10\ntype bin = 1..21\n{model}"))
    assert rows[:4] == [["bin", "item"], ["1", "3, 6, 9"], ["2", "1, 4, 7, 10"], ["3", "2, 5, 8"]]
    assert rows[5] == ["", *"2312312312"]


def test_a_tour_by_its_arcs_has_the_cost_of_each_leg():
    source = """facts road(a, b, 2), road(b, c, 3), road(c, a, 4), road(a, c, 9)\nvar use[[a, b, c], [a, b, c]] in bool
constraint circuit(?x, ?y for road(?x, ?y, _), use[?x, ?y]), use[a, b]
minimize sum(?d for road(?x, ?y, ?d), use[?x, ?y])"""
    assert cells(html_of(source))[1:5] == [[*"1ab2"], [*"2bc3"], [*"3ca4"], ["", "", "Total", "9"]]
