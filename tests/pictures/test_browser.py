"""The pages, worked in a real browser."""

from pathlib import Path

import pytest

import prodsys
from prodsys.language.values import written
from prodsys.pictures import picture
from tests.pictures.awkward import CASES, NAMES

RIGHT, END, ESCAPE = "\ue014", "\ue010", "\ue00c"  # WebDriver's keys


def test_each_step_shows_the_facts_that_an_engine_has_after_it(page):
    shown, program = page("plan", "blocks.pddl-lite"), prodsys.load("blocks.pddl-lite")
    engine = prodsys.Engine(program)

    def facts():
        return {str(fact) for name in program.relations for fact in engine.facts(name)}

    assert set(shown.texts(".state .holds")) == facts()
    for step in prodsys.plan(program).plan:
        before = facts()
        engine.apply(step)
        shown.click("[data-move='1']")
        assert shown.texts(".frame h3") == [str(step)]
        assert set(shown.texts(".state .holds")) == facts()
        assert set(shown.texts(".frame .new")) == set(shown.texts(".state .new")) == facts() - before
        assert set(shown.texts(".frame .gone")) == set(shown.texts(".state .gone")) == before - facts()
    assert shown.texts(".aim.holds") == shown.texts(".chip.aim") == ["on(C, A)", "on(B, D)", "ontable(A)", "ontable(D)"]
    assert shown.texts(".frame small") == ["step 3", "step 1"]


def test_derived_facts_change_with_the_steps(page):
    Path("lamp.pddl-lite").write_text("operator press then on\nderive dark if not on\ngoal not dark\n")
    shown = page("plan", "lamp.pddl-lite")
    assert shown.texts(".state .holds") == ["dark"]
    shown.all(".stepper")[0].send_keys(RIGHT)
    assert (shown.texts(".frame .gone"), shown.texts(".state .holds")) == (["dark"], ["on"])


def test_causal_links_are_drawn_apart_and_light_up(page):
    from selenium.webdriver import ActionChains

    shown = page("plan", "delivery.pddl-lite", "--method", "partial-order")
    order = prodsys.plan(prodsys.load("delivery.pddl-lite"), method="partial-order").order
    whole = "section:not(:has(.stepper))"
    assert sorted(shown.texts(f"{whole} .edge text")) == sorted(link.condition for link in order.links)
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.getBoundingClientRect().toJSON())"
    boxes = shown.browser.execute_script(script, f"{whole} .diagram text")
    for place, a in enumerate(boxes):
        for b in boxes[:place]:
            assert a["right"] <= b["left"] or b["right"] <= a["left"] or abs(a["top"] - b["top"]) > 12
    ActionChains(shown.browser).move_to_element(shown.all(f"{whole} .node.step")[0]).perform()
    assert len(shown.all(".edge.lit")) == order.graph.degree(0)


def test_the_goal_stack_is_the_traced_one(page):
    events = []
    prodsys.plan(prodsys.load("sussman.pddl-lite"), method="goal-stack", trace=events.append)
    shown = page("plan", "sussman.pddl-lite", "--method", "goal-stack")
    items = shown.all(".stepper:has(.timeline) .item")
    assert len(items) == len(events)
    items[4].click()
    assert shown.texts(".entry") == events[4].details["stack"]
    shown.click(".timeline")  # in its middle
    assert shown.texts(".entry") in [event.details["stack"] for event in events[len(events) // 2 - 1 :][:2]]


def test_an_invalid_plan_opens_at_the_step_that_fails(page):
    Path("bad.plan").write_text("(unstack B A)\n(pickup C)\n(stack C A)\n")
    shown = page("validate", "blocks.pddl-lite", "--plan", "bad.plan", exit_code=1)
    assert shown.texts(".frame h3") == ["pickup(C)"]
    assert "armempty" in shown.texts(".remark")[0]
    assert "holding(B)" in shown.texts(".state .holds")
    assert page("repair", "blocks.pddl-lite", "--plan", "bad.plan").texts(".item.added") == ["2stack(B, D)"]


def test_a_derivation_is_one_click_away(page):
    shown = page("run", "triage/triage.pddl-lite")
    assert shown.texts(".item") == ["1urgent", "2isolate", "3report"]
    shown.click(".facts button", "emergency")
    why = prodsys.Engine(prodsys.load("triage/triage.pddl-lite"))
    why.run()
    expected = why.why('patient(name="Zoë")')
    assert set(shown.texts("#drawer .chip:not(.test)")) == {str(step.fact) for step in expected.walk()}
    assert shown.texts("#drawer .how")[0].startswith("comes from rule urgent, in cycle 1")
    shown.all("body")[0].send_keys(ESCAPE)
    assert shown.texts("#drawer") == []
    shown.click(".frame button.gone")
    assert shown.texts("#drawer .how") == ["was given, and has gone since (triage/triage_patients.csv:2)"]
    shown.all(".filter")[0].send_keys("kai")
    assert shown.texts(".facts .chip") == ["patient(Kai, 1, 37.2, waiting)", "frail(Kai)"]


def test_early_firings_of_a_long_run_keep_their_derivations(page):
    shown = page("run", "counter.pddl-lite", "--set", "n=21000")
    assert "first 500 of 21,000 firings" in shown.texts(".left-out")[0]
    shown.all(".stepper")[0].send_keys(END)
    shown.click(".frame button.new")
    assert shown.texts("#drawer .chip:not(.test)")[:2] == ["counter(500)", "counter(499)"]
    assert shown.texts("#drawer .how")[0].startswith("came from rule step, in cycle 500, and has gone since")


def test_solutions_are_grids(page):
    shown = page("solve", "queens.pddl-lite", "--all", "--set", "n=6")
    solutions = prodsys.solve(prodsys.load("queens.pddl-lite", constants={"n": 6}), all=True).solutions
    shown.click(".item", "solution 3")
    marks = [place for place, cell in enumerate(shown.texts(".board td")) if cell]
    assert [(place // 6 + 1, place % 6 + 1) for place in marks] == solutions[2].rows("queen")
    Path("sums.pddl-lite").write_text(
        "var c[1..2, 1..3] in 0..99\nconstraint forall (?r in 1..2, ?k in 1..3: c[?r, ?k] == 10 * ?r + ?k)"
    )
    assert page("solve", "sums.pddl-lite").texts(".grid tr") == ["123", "1111213", "2212223"]


def test_a_game_tree_shows_what_was_pruned_and_folds(page, data):
    arguments = "play", "tictactoe.pddl-lite", "--after", "mark(5) mark(1) mark(9) mark(3)", "--exact"

    def pruned(node):
        return (node["kind"] == "pruned") + sum(map(pruned, node["children"]))

    count = pruned(data(*arguments, "--trace")[1]["trace"])
    shown = page(*arguments)
    assert sum(text.count("mark") for text in shown.texts("li.pruned")) == count > 0
    assert shown.texts(".best")[1].startswith("mark(2)= 0")
    shown.click(".game summary")
    assert len(shown.texts("ul .position")) == 1


def test_a_comparison_sorts_by_any_column(page):
    shown = page("compare", "jugs.pddl-lite", *(f"--method={m}" for m in ("idastar", "astar", "breadth-first")))
    assert shown.texts("td:first-child") == ["idastar", "astar", "breadth-first"]
    shown.click("th", "method")
    assert shown.texts("td:first-child") == ["astar", "breadth-first", "idastar"]
    shown.click("th", "expanded")
    shown.click("th", "expanded")
    figures = [int(text.replace(",", "")) for text in shown.texts("td:nth-child(6)")]
    assert figures == sorted(figures, reverse=True) and len(set(figures)) > 1


def test_the_heuristic_is_charted_along_the_plan(page):
    shown = page("plan", "blocks.pddl-lite", "--method", "astar", "--heuristic", "goal-count")
    titles = [each.get_attribute("textContent") for each in shown.all("figure:first-child .series title")]
    assert titles == [
        f"{value} at {step}" for line in ((2, 2, 1, 1, 0), (4, 3, 2, 1, 0)) for step, value in enumerate(line)
    ]


@pytest.mark.parametrize("case", CASES)
def test_markup_in_names_stays_text(page, case):
    program, (command, *options) = CASES[case]
    Path("<b>.pddl-lite").write_text(program, "utf-8")
    shown = page(command, "<b>.pddl-lite", *options)
    if command == "run":
        shown.click(".facts button", "told")
        assert len(shown.texts("#drawer .chip:not(.test)")) == 3
    assert (len(shown.all("script")), len(shown.all("style")), shown.all("img")) == (1, 1, [])
    assert shown.browser.title.startswith(f"prodsys {command} '<b>.pddl-lite' ")
    words = shown.browser.execute_script("return document.body.textContent")
    assert all(name in words or written(name) in words for name in NAMES)
    assert shown.browser.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_a_notebook_cell_keeps_its_style_to_itself_and_a_whole_page_works_in_it(visit):
    program = prodsys.load("blocks.pddl-lite")
    result = prodsys.plan(program, relax=True)
    outside = "<!DOCTYPE html><meta charset=utf-8><table><tr><td id=outside class='chip note'>x</table>"
    script = "return [...getComputedStyle(outside)].map(name => getComputedStyle(outside).getPropertyValue(name))"
    Path("plain.html").write_text(outside, "utf-8")
    Path("cells.html").write_text(outside + result._repr_html_() + picture(result, program)._repr_html_(), "utf-8")
    plain = visit("plain.html").browser.execute_script(script)
    shown = visit("cells.html")
    assert shown.browser.execute_script(script) == plain
    assert shown.texts(".steps li") == list(map(str, result.plan))
    shown.browser.switch_to.frame(0)
    shown.all("[data-move='1']")[0].send_keys(RIGHT)
    assert shown.texts(".frame h3") == ["unstack(B, A)"]
