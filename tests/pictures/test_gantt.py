"""The Gantt chart, apart from what it is a chart of."""

import re
from datetime import datetime
from itertools import pairwise
from pathlib import Path

import pytest

from prodsys.pictures.calendars import Calendar
from prodsys.pictures.gantt import MOST_BARS, Bar, Moment, Row, gantt, lanes
from prodsys.pictures.page import Picture, Section
from tests.pictures.awkward import NAMES
from tests.twins.seeds import seeded

RIGHT, DOWN = "\ue014", "\ue015"  # WebDriver's keys


def saved(chart):
    picture = Picture("solved", "A chart.")
    picture.sections = lambda: [Section("Schedule", chart)]
    Path("chart.html").write_text(picture.html(), "utf-8")
    return "chart.html"


@seeded(0.3)
def test_lanes_keep_spans_apart_and_are_as_few_as_can_be(rng):
    spans = [(start := rng.randrange(10), start + rng.randint(1, 5)) for _ in range(rng.randint(1, 12))]
    found = lanes(spans)
    at_times = [[lane for lane, (a, b) in zip(found, spans, strict=True) if a <= time < b] for time in range(15)]
    assert all(len(set(each)) == len(each) for each in at_times)
    assert max(found) + 1 == max(map(len, at_times))


@pytest.mark.parametrize(("start", "end"), [(0, 0), (-5, -2), (10**15, 10**15 + 3), (0, 1e-300), (1e200, 1e200)])
def test_any_times_are_drawn(start, end):
    assert gantt([Row("r", [Bar("b", start, end, 0)])]).count('data-key="0"') == 1


def test_what_is_left_out_is_said_and_the_selected_bar_stays():
    chart = gantt([Row("r", [Bar("b", n, n + 1, n) for n in range(MOST_BARS + 50)])], selected=MOST_BARS + 49)
    assert "50 are left out" in chart
    assert f'data-key="{MOST_BARS + 49}"' in chart
    assert gantt([Row("r", [])]) is None


def test_bars_lie_at_their_times_and_are_selected(visit):
    bars = [Bar(NAMES[0], 0, 4, 0, is_critical=True), Bar("b", 2, 8, 1), Bar("c", 4, 6, 2, related=(0,))]
    rows = [Row(NAMES[1], bars), Row("other", bars[2:])]
    shown = visit(saved(gantt(rows, {0: "first", 2: NAMES[2]}, [Moment(5, NAMES[3])], selected=0)))
    a, b, c, again = (each.rect for each in shown.all(".span:not(.point)"))
    assert a["y"] == c["y"] < b["y"] < again["y"]
    assert c["x"] == again["x"] == pytest.approx(a["x"] + a["width"], abs=1)
    assert b["width"] == pytest.approx(1.5 * a["width"], abs=2)
    assert shown.texts(".name")[1:] == ["events", NAMES[1], "other"]
    assert (shown.texts(".about"), shown.texts(".readout")) == (["first"], [f"{NAMES[0]}: 0 to 4 (critical)"])
    shown.all(".span.critical")[0].send_keys(RIGHT, DOWN)
    assert (shown.texts(".about"), shown.texts("[aria-current]")) == ([NAMES[2]], ["c", "c"])
    assert shown.texts(".related") == [NAMES[0]]
    shown.click("[data-zoom='2']")
    assert shown.all(".span.critical")[0].rect["width"] > 2 * a["width"]


def test_the_legend_follows_the_order_given():
    chart = gantt(
        [Row("r", [Bar("b", 0, 1, 0, "late"), Bar("b", 1, 2, 1, "early")])], groups=["early", "unused", "late"]
    )
    assert chart.index(">early<") < chart.index(">late<")
    assert "unused" not in chart


def seen(shown, selector):
    """The text and the box of each that has a width, and whether it is cut."""
    each = "e => ({text: e.textContent, cut: e.scrollWidth > e.clientWidth + 1, ...e.getBoundingClientRect().toJSON()})"
    script = f"return [...document.querySelectorAll(arguments[0])].map({each}).filter(e => e.width)"
    return shown.script(script, selector)


@pytest.mark.parametrize("calendar", [None, Calendar(datetime(2024, 3, 1), has_hours=True)])
def test_on_any_paper_the_marks_are_whole_and_apart_and_have_their_days(visit, paper, calendar):
    length = 1 if calendar else 125_000
    bars = [Bar("b", length * n + 5, length * (n + 1) + 5, n) for n in range(300)]
    shown = visit(saved(gantt([Row("r", bars)], calendar=calendar)))
    for width in 380, 520, 700, 1100, 2500, 9000:
        shown.script(f"document.querySelector('.gantt').style.width = '{width}px'")
        marks, (track,) = seen(shown, ".axis span"), shown.boxes(".axis .track")
        assert marks and not any(each["cut"] for each in marks) and marks[-1]["right"] <= track["right"]
        assert all(a["right"] < b["left"] for a, b in pairwise(marks))
        day = None
        for mark in marks if calendar else ():
            day = mark["text"][:10] if " " in mark["text"] else day
            hour = (mark["left"] - track["left"]) / track["width"] * 306 + 5
            assert f"{day} {mark['text'][-5:]}" == calendar.text(round(hour))


def test_a_number_is_never_cut_to_another(visit, phone):
    shown = visit(saved(gantt([Row("r", [Bar(str(n), n, n + 1, n) for n in range(1, 21)])])))
    assert [each["text"] for each in seen(shown, ".span > span")] == list("123456789")
    shown.click("[data-zoom='2']")
    assert len(seen(shown, ".span > span")) == 20


def test_the_legend_has_no_key_without_a_name():
    chart = gantt([Row("r", [Bar("b", 0, 1, 0), Bar("2", 1, 2, 1, "load")])])
    assert re.findall(r'class="key.*?>(.*?)<', chart) == ["load"]
