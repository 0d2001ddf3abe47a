"""The pages of the classical methods, in a real browser."""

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
