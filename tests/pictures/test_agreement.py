"""A page agrees with the answer that it presents, and opens where that is."""

import re
from pathlib import Path

import pytest

import prodsys
from prodsys.pictures import picture, stepper

COUNTER = "facts n(0)\noperator up(?i) if n(?i) then n(?i + 1), not n(?i)\ngoal n(2600)\n"
# Clicks each fact, and unfolds all of its derivation into the lines that --why prints.
DERIVATIONS = """
const words = (line) => [...line.children].map((part) => part.textContent).join(" ");
const lines = (step) => {
  if (step.matches(".tests")) return [...step.children].map((each) => each.textContent);
  if (step.matches(".leaf")) return [words(step.firstChild)];
  step.unfold();
  return [words(step.firstChild.firstChild), ...[...step.lastChild.children].flatMap(lines).map((each) => "  " + each)];
};
return [...document.querySelectorAll(".facts button")].map((button) => {
  button.click();
  return [button.textContent, lines(document.querySelector(".tree").firstChild)];
});
"""


def without_repeats(lines):
    """--why says "as above" where the page unfolds a premise again, so compare each different line once."""
    return list(dict.fromkeys(line.strip() for line in lines if not line.endswith(", as above")))


@pytest.mark.parametrize("line", ["triage/triage.pddl-lite", "car/car.pddl-lite --answers car/answers.yaml"])
def test_every_clicked_derivation_is_that_of_why(page, data, line):
    clicked = dict(page("run", *line.split()).script(DERIVATIONS))
    whys = data("run", *line.split(), *(f"--why={fact}" for fact in clicked))[1]["why"]
    for lines, why in zip(clicked.values(), whys, strict=True):
        assert without_repeats(lines) == without_repeats(why["text"].split("\n"))
    if "triage" in line:
        assert clicked["fever(Omar)"][1].startswith("  patient(Omar, 34, 39.1, waiting) was given")


def test_an_answer_that_leaves_no_fact_is_shown(page):
    Path("a").write_text('rule one then ask hot "Hot?", ask wet "Wet?"\nrule two if wet then ask cold "Cold?"\n')
    Path("answers.yaml").write_text("Hot?: no\nWet?: yes\nCold?: unknown\n")
    shown = page("run", "a", "--answers", "answers.yaml")
    assert shown.texts(".frame .field > div > div") == ["Hot? no", "Wet? yes"]
    assert shown.texts("tbody tr")[:3] == ["Hot?no1", "Wet?yes1", "Cold?unknown2"]


@pytest.mark.parametrize("line", ["tictactoe.pddl-lite", "connect_four.pddl-lite --depth 6", "pig.pddl-lite --depth 3"])
def test_a_game_outlines_the_line_of_its_heading(page, line):
    shown = page("play", *line.split(), "--graph", "tree.dot")
    player, move = re.fullmatch("Best move for (.+): (.+)", shown.texts("h1")[0]).groups()
    outlined = shown.script("return [...document.querySelectorAll('.best')].map(e => e.firstChild.textContent)")
    assert outlined[:2] == ["start", move]
    assert outlined[1:] == shown.texts(".chip.step")[: len(outlined) - 1]
    assert re.search(
        rf'n1 \[label="{re.escape(move)}.*n0 -> n1 \[label="", penwidth', Path("tree.dot").read_text(), re.S
    )
    assert shown.texts(".legend .max") == [f"{player} to move, maximising"]
    if "pig" not in line:
        value = float(re.search(r": (\S+)", shown.texts("header pre")[0])[1])
        assert float(shown.texts("ul .position b")[0][2:]) == pytest.approx(value, rel=1e-3)


def test_a_deep_search_shows_its_own_first_moves(page, monkeypatch):
    monkeypatch.setattr("prodsys.games.search.tracing.MAX_NODES", 10)
    shown = page("play", "connect_four.pddl-lite", "--depth", "5")
    values = shown.texts(".game.scroll > ul > li > ul > li > .position b")
    assert len(values) == 7 and shown.texts(".best b") == [shown.texts("ul .position b")[0]] * 2
    assert [text.partition(" ")[2] for text in shown.texts(".chip.test")] == values
    assert "as the answer's search found them" in shown.texts(".left-out")[0]


def test_a_game_outlines_a_move_that_the_plain_search_pruned(page):
    shown = page("play", "tictactoe.pddl-lite", "--exact")
    assert shown.all(".best.pruned") and "to the end of the game" in shown.texts(".left-out")[0]
    assert any("prunes the rest of that line" in note for note in shown.texts(".note"))


def test_a_game_that_gave_up_shows_no_move():
    result = prodsys.best_move(prodsys.load("tictactoe.pddl-lite"), depth=1)._replace(depth=0, reason="time ran out")
    html = picture(result).html()
    assert "Gave up: time ran out." in html and "mark(" not in html


def test_a_late_failure_has_the_steps_around_it(page):
    Path("a").write_text(COUNTER)
    Path("plan").write_text("".join(f"(up {7 if at == 1499 else at})\n" for at in range(2600)))
    shown = page("validate", "a", "--plan", "plan", exit_code=1)
    assert (shown.texts("[aria-current]"), shown.texts(".state .holds")) == (["1500up(7)"], ["n(1499)"])
    assert "1,000 to 1,999 of 2,600 steps" in shown.texts(".left-out")[0]
    shown.click("[data-move='-1']")
    assert "1, and 1499 so far" in shown.texts(".frame")[0]
    assert shown.texts(".state .new") == ["n(1499)"]


def test_a_late_failure_of_a_schedule_is_shown(page):
    Path("a").write_text(COUNTER.replace("(?i) if", "(?i) duration 1 if"))
    Path("plan").write_text("".join(f"{at}: (up {7 if at == 1099 else at}) [1]\n" for at in range(1101)))
    shown = page("validate", "a", "--plan", "plan", exit_code=1)
    assert (shown.texts(".frame h3"), shown.texts(".state .holds")) == (["fails at 1099"], ["n(1099)"])


def test_large_frames_do_not_crowd_the_failure_out(page, monkeypatch):
    monkeypatch.setattr(stepper, "_MOST_CHARACTERS", 8_000)
    Path("a").write_text(COUNTER)
    Path("plan").write_text("".join(f"(up {at})\n" for at in [*range(80), 7, 8]))
    shown = page("validate", "a", "--plan", "plan", exit_code=1)
    assert (shown.texts("[aria-current]"), shown.texts(".state .holds")) == (["81up(7)"], ["n(80)"])
    assert " to 82 of 82 steps" in shown.texts(".left-out")[0]


@pytest.mark.parametrize(
    ("timing", "more", "plan"),
    [
        ("", "", "(go a)"),
        ("duration 1", "", "0: (go a) [1]"),
        ("", "method m for t then go(a)\ntasks t", "(go a)"),
    ],
    ids=["steps", "times", "tasks"],
)
def test_each_part_of_the_goal_is_ticked_or_marked(page, timing, more, plan):
    program = f"facts dark, far(a)\noperator go(?x: [a, b]) {timing} then at(?x), not dark\n{more}\n"
    Path("a").write_text(program + "goal not dark, at(?x), far(?x), not at(c), at(b)\n")
    Path("plan").write_text(plan)
    shown = page("validate", "a", "--plan", "plan", exit_code=1)
    assert shown.texts(".aim.holds") == ["not dark", "at(?x), far(?x)", "not at(c)"]
    assert shown.texts(".unmet .aim:not(.holds)") == ["at(b)"]
    assert "the goal is not reached" in shown.texts(".remark")[0]
    shown.click(".item", "start")
    assert (shown.texts(".aim.holds"), shown.texts(".unmet .aim")) == (["not at(c)"], [])


def test_after_an_early_failure_what_operators_change_is_in_the_state(page):
    Path("a").write_text("facts at(a), road(a, b)\noperator go(?x, ?y) if at(?x), road(?x, ?y) then at(?y)\ngoal at(b)")
    Path("plan").write_text("(go b a)")
    shown = page("validate", "a", "--plan", "plan", exit_code=1)
    assert shown.texts(".state .holds") == ["at(a)"]
    assert shown.texts(".state summary") == ["Facts of the relations that no step changes (1)"]


@pytest.mark.parametrize(
    ("plan", "step", "said"),
    [
        ("(unstack B A)\n(stack B D)\n(stack C A)", "3pickup(C)", "added this step"),
        ("(unstack B A)\n(pickup D)\n(stack B D)\n(pickup C)\n(stack C A)", "2stack(B, D)", "dropped pickup(D)"),
    ],
)
def test_a_repair_opens_at_its_first_edit(page, plan, step, said):
    Path("plan").write_text(plan)
    shown = page("repair", "blocks.pddl-lite", "--plan", "plan")
    assert shown.texts("[aria-current]") == [step] and said in shown.texts(".remark")[0]


def test_a_repaired_schedule_opens_at_its_first_edit(page):
    Path("a").write_text(COUNTER.replace("(?i) if", "(?i) duration 1 if").replace("2600", "3"))
    Path("plan").write_text("0: (up 0) [1]\n2: (up 2) [1]\n")
    shown = page("repair", "a", "--plan", "plan")
    assert shown.texts(".span[aria-current]") == ["up(1)"] and "up(1)" in shown.texts(".frame .step")


def test_the_command_line_is_whole(page):
    line = "plan", "blocks.pddl-lite", "--plan-file", "my plan", "--optimal"
    assert page(*line).texts(".command") == [
        "prodsys plan blocks.pddl-lite --plan-file 'my plan' --optimal --report page.html"
    ]
