"""Finding one's way in a page: by keyboard, on a phone and on paper."""

from itertools import pairwise
from pathlib import Path

import pytest

LEFT, RIGHT, DOWN, TAB, ENTER, ESCAPE = "\ue012", "\ue014", "\ue015", "\ue004", "\ue007", "\ue00c"  # WebDriver's keys
COMPARE = "compare", "jugs.pddl-lite", "--method=idastar", "--method=breadth-first", "--method=astar"
PROJECT = """facts job(survey, 2), job(foundations, 40), job(brickwork, 60)
  after(foundations, survey), after(brickwork, foundations)
operator carry_out(?j) duration ?d if job(?j, ?d), forall (after(?j, ?k): done(?k)) then done(?j)
goal done(brickwork)
"""
FOCUSED = "return document.activeElement.textContent"


@pytest.fixture
def long_plan(page):
    Path("a").write_text("facts far(b)\noperator go(?i: 1..70) then at(?i)\ngoal at(70)\n")
    Path("plan").write_text("".join(f"(go {at})\n" for at in range(1, 71)))
    return lambda: page("validate", "a", "--plan", "plan")


@pytest.fixture
def schedule(page):
    Path("timed").write_text("operator go(?i: 1..70) duration 100 uses van then at(?i)\ngoal at(70)\n")
    Path("times").write_text("".join(f"{100 * at}: (go {at + 1}) [100]\n" for at in range(70)))
    return lambda: page("validate", "timed", "--plan", "times")


@pytest.fixture
def hierarchy(page):
    methods = "method m for all then forall (?i in 1..40: one(?i))\nmethod n for one(?i) then go(?i)"
    Path("tasks").write_text(f"operator go(?i) then at(?i)\n{methods}\ntasks all\n")
    return lambda: page("plan", "tasks")


def test_a_long_plan_has_a_step_number_to_go_to_and_a_filter(long_plan):
    shown = long_plan()
    shown.all(".go")[0].send_keys("63", ENTER)
    assert (shown.texts(".frame h3"), shown.texts(".controls label")) == (["go(63)"], ["Stepof 70"])
    (item,), (items,) = shown.boxes("[aria-current]"), shown.boxes(".items")
    assert items["top"] <= item["top"] < item["bottom"] <= items["bottom"]
    shown.all(".filter")[0].send_keys("(6", LEFT)
    assert shown.texts(".state .chip") == ["at(6)", "at(60)", "at(61)", "at(62)", "at(63)"]
    shown.click("[data-move='1']")
    assert shown.all(".go")[0].get_property("value") == "64"


def test_on_paper_nothing_is_scrolled_away(paper, long_plan, hierarchy):
    script = (
        "return [...document.querySelectorAll('main *')].filter(e => getComputedStyle(e).overflowY === 'auto').length"
    )
    shown = long_plan()
    assert len(shown.boxes(".item")) == len(shown.boxes(".frame")) == 71
    assert (shown.script(script), shown.boxes(".controls")) == (0, [])
    shown = hierarchy()
    shown.script("dispatchEvent(new Event('beforeprint'))")
    assert (shown.script(script), shown.all("details:not([open])")) == (0, [])


def test_a_wide_diagram_opens_fitted(long_plan):
    shown = long_plan()
    (drawing,), (box,) = shown.boxes(".diagram"), shown.boxes(".scroll:has(.diagram)")
    assert 0.9 * box["width"] < drawing["width"] <= box["width"]
    shown.click(".fitting button")
    assert shown.boxes(".diagram")[0]["width"] > 2 * box["width"]


def test_a_game_tree_and_a_gantt_chart_open_fitted(phone, page, schedule):
    script = "const e = document.querySelector(arguments[0]); return e.scrollWidth - e.clientWidth"
    assert page("play", "tictactoe.pddl-lite", "--depth", "2").script(script, ".game.scroll") == 0
    shown = schedule()
    assert shown.script(script, ".gantt .scroll") == 0
    marks = [box for box in shown.boxes(".axis span") if box["width"]]
    assert marks[1:] and all(a["right"] < b["left"] for a, b in pairwise(marks))


def test_keys_need_no_click_and_focus_follows(page, schedule, hierarchy):
    shown = page("plan", "blocks.pddl-lite")
    shown.press(RIGHT, DOWN)
    assert shown.texts("[aria-current]") == [shown.script(FOCUSED)] == ["2stack(B, D)"]
    shown.press(ENTER, TAB)
    assert (shown.texts("[aria-current]"), shown.script(FOCUSED)) == (["2stack(B, D)"], "← Back")
    shown = schedule()
    before = shown.texts(".readout")
    shown.press(LEFT)
    assert shown.texts(".readout") != before and shown.script(FOCUSED) in shown.texts(".span[aria-current]")
    shown = hierarchy()
    shown.press(DOWN)
    assert shown.script("return document.activeElement.closest('.hierarchy') !== null")


def test_a_derivation_takes_the_focus_and_gives_it_back(page):
    shown = page("run", "triage/triage.pddl-lite")
    shown.script("document.querySelector('.facts button').focus()")
    fact = shown.script(FOCUSED)
    shown.press(ENTER)
    assert shown.script(FOCUSED) == "Close"
    shown.press(ESCAPE)
    assert shown.script(FOCUSED) == fact


def test_headers_show_that_they_sort_and_take_keys(page):
    shown = page(*COMPARE)
    assert "↕" in shown.script("return getComputedStyle(document.querySelector('th button'), '::after').content")
    shown.press(TAB, ENTER)
    assert shown.texts("td:first-child") == ["astar", "breadth-first", "idastar"]


def test_going_back_keeps_the_slider_and_the_panel_together(page, visit):
    shown = page("plan", "blocks.pddl-lite")
    shown.all("[type=range]")[0].send_keys(RIGHT, RIGHT)
    Path("other.html").write_text("<!DOCTYPE html><title>other</title>")
    visit("other.html").browser.back()
    assert (shown.all("[type=range]")[0].get_property("value"), shown.texts(".frame h3")) == ("2", ["stack(B, D)"])


def test_a_comparison_and_the_goal_stack_can_be_read_on_a_phone(phone, page):
    shown = page(*COMPARE)
    assert all(0 <= box["left"] < box["right"] <= 375 for box in shown.boxes("td, th"))
    assert "expanded" in shown.script(
        "return getComputedStyle(document.querySelector('td:nth-child(6)'), '::before').content"
    )
    shown = page("plan", "sussman.pddl-lite", "--method", "goal-stack")
    assert min(box["height"] for box in shown.boxes(".timeline text")) > 10
    shown.all(".stepper:has(.timeline) .go")[0].send_keys("999", ENTER)
    (cursor,) = shown.boxes(".cursor")
    assert 0 < cursor["left"] < cursor["right"] < 375
    assert shown.script("return document.documentElement.scrollWidth") <= 375


def test_a_wide_table_has_all_its_columns_on_a_phone(phone, page):
    Path("timed").write_text(PROJECT)
    for arguments, name in (("plan", "timed"), "slack"), (("run", "triage/triage.pddl-lite", "--profile"), "firings"):
        shown = page(*arguments)
        assert shown.boxes(f"td[data-name={name}]")
        assert all(0 <= box["left"] < box["right"] <= 375 for box in shown.boxes(".cards td"))


def test_rows_of_one_bar_each_are_in_the_order_of_time(page):
    Path("timed").write_text(PROJECT)
    assert page("plan", "timed").texts(".gantt .row > .name")[1:] == ["survey", "foundations", "brickwork"]


def test_the_failed_condition_is_marked_in_a_line_that_wraps(phone, page):
    line = 'operator go(?to) if at(?from), road(?from, ?to), ?to != "חיפה", not closed(?to) then at(?to)'
    Path("a").write_text(f"facts at(a), road(a, b), closed(b)\n{line}\ngoal at(b)\n", "utf-8")
    Path("plan").write_text("go(b)\n")
    shown = page("validate", "a", "--plan", "plan", exit_code=1)
    assert shown.script("const mark = document.querySelector('header mark'); return mark.textContent") == "not"
    assert shown.texts("header pre")[0].endswith("not closed(?to) then at(?to)")


def test_a_clicked_fact_stays_in_the_window(page):
    Path("a").write_text("facts forall (?i in 1..100: a_fact_with_a_long_name(?i))\nrule r then done\n")
    shown = page("run", "a")
    shown.click(".facts button", "(100)")
    script = "const [e] = arguments, {x, y} = e.getBoundingClientRect(); "
    script += "return document.elementFromPoint(x + 9, y + 9) == e"
    (button,) = [each for each in shown.all(".facts button:last-child") if "(100)" in each.text]
    assert shown.texts("#drawer .chip") == [button.text] and shown.script(script, button)


def test_on_paper_the_facts_say_which_step_they_are_of(page, paper):
    shown = page("plan", "blocks.pddl-lite")
    shown.script("document.querySelectorAll('.item')[2].click()")
    assert "2 stack(B, D)" in shown.script(
        "return getComputedStyle(document.querySelector('.part'), '::before').content"
    )


def test_a_repair_says_where_its_edits_are(page):
    Path("old").write_text("fly(B)\nunstack(B, A)\nstack(B, D)\nstack(C, A)\n")
    shown = page("repair", "blocks.pddl-lite", "--plan", "old")
    assert shown.texts("td:nth-child(3)") == ["step 1 of the old plan", "step 3 of the new plan"]
