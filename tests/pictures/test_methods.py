"""The pages of the classical methods, in a real browser."""

from pathlib import Path

import prodsys

GROWING = "section:has(.frame .diagram)"


def test_the_partial_plan_grows_into_the_plan(page):
    events = []
    order = prodsys.plan(prodsys.load("sussman.pddl-lite"), method="partial-order", trace=events.append).order
    shown = page("plan", "sussman.pddl-lite", "--method", "partial-order")
    assert shown.texts(f"{GROWING} .node text") == ["start", "goal", "? on(A, B)", "? on(B, C)"]
    (forward,) = shown.all(f"{GROWING} [data-move='1']")
    forward.click()
    for number, event in enumerate(events[1:-1]):
        if number:
            shown.browser.execute_script("arguments[0].click()", forward)  # far quicker than the pointer
        (frame,), lines = shown.texts(f"{GROWING} .frame"), shown.texts(f"{GROWING} .node text")
        assert all(text in frame for text in (event.subject, event.details["chosen"], *event.details["others"]))
        assert [line for line in lines if line[0] != "?"] == ["start", "goal", *event.details["steps"]]
        assert sum(line[0] == "?" for line in lines) == event.details["open"]
        if event.action == "promote or demote":
            assert event.subject.startswith(shown.texts(f"{GROWING} .node.failure text")[0])
    assert sorted(shown.texts(f"{GROWING} .edge text")) == sorted(link.condition for link in order.links)


def test_the_goal_stack_is_in_the_order_asked_for_and_shows_its_choices(page):
    shown = page("plan", "sussman.pddl-lite", "--method", "goal-stack", "--goal-order", "written")
    stack = "section:has(.timeline)"
    shown.click(f"{stack} .item", "push the parts as written")
    assert shown.texts(".entry") == ["on(A, B)", "on(B, C)", "on(A, B) and on(B, C)"]
    shown.click(f"{stack} .item", "replace armempty by putdown(C)")
    assert "stack(C, B): applies now" in shown.texts(f"{stack} .frame")[0]
    shown.click(f"{stack} .item.failed", "backtrack to move 26")
    assert "would bring back the stack and database of move 21" in shown.texts(f"{stack} .frame")[0]
    assert shown.texts(".left-out") == []


def test_many_open_conditions_do_not_push_the_partial_plan_down(page):
    Path("a").write_text("operator do(?i: 1..12) then done(?i)\ngoal forall (?i in 1..12: done(?i))\n")
    shown = page("plan", "a", "--method", "partial-order")
    assert shown.boxes(f"{GROWING} .diagram")[0]["top"] < shown.boxes(f"{GROWING} .chip")[0]["top"]


def test_a_proof_shows_the_negations_that_it_rests_on(page):
    Path("a").write_text("relation hair\nfacts feathers\nderive bird if feathers, not hair\ngoal bird\n")
    assert sorted(page("prove", "a", "--explain").texts(".node text")) == ["bird", "feathers", "not hair"]


def test_with_an_objective_the_partial_plan_is_that_of_the_best_attempt(page):
    operators = "operator walk then there, tired\noperator buy then ticket\noperator ride if ticket then there\n"
    Path("a").write_text(f"{operators}goal there\nminimize (2 if tired else 0) ** 2\n")
    shown = page("plan", "a", "--method", "partial-order")
    assert "2 steps, cost 2, objective 0" in shown.texts("h1")[0]
    shown.all(f"{GROWING} .go")[0].send_keys("99\n")
    assert sorted(shown.texts(f"{GROWING} .node text")) == ["buy", "goal", "ride", "start"]
