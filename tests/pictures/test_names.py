"""Names keep their order on the screen, and stay apart however long they are."""

from pathlib import Path

import pytest

from prodsys.pictures.markup import clipped, shortened
from prodsys.pictures.right_to_left import isolated

A, B = "דנה", '"سارة علي"'
PROGRAMS = {
    "run": f"facts p({A}, {B})\nrule r if p(?a, ?b) then q(?a, ?b)",
    "plan": f"facts p({A}, {B})\noperator go(?a, ?b) if p(?a, ?b) then q(?a, ?b), not p(?a, ?b)\ngoal q({A}, {B})",
    "plan in time": f"facts p({A}, {B})\noperator go(?a, ?b) duration 1 if p(?a, ?b) then q(?a, ?b)\ngoal q({A}, {B})",
    "plan for tasks": f"operator go(?a, ?b) then q(?a, ?b)\nmethod m for t(?a, ?b) then go(?a, ?b)\ntasks t({A}, {B})",
    "solve": f"facts p({A}, {B})\nvar x in 1..2\nconstraint forall (p(?a, ?b): x > len(?a) + len(?b))",
    "play": f"players x, o\nfacts turn(x), p({A}, {B})\nutility 0 if over\n"
    "operator go(?a, ?b) if turn(x), p(?a, ?b) then over",
}
# For each line of text that has both names: its element, and how far left of the second name the first is drawn.
GAPS = """
const [first, second] = arguments, found = [];
for (const element of document.querySelectorAll("body *")) {
  const own = [...element.childNodes].map((node) => (node.nodeName === "BDI" ? node.firstChild : node));
  const box = (word) => {
    const node = own.find((each) => each.data?.includes(word)), range = new Range();
    if (!node) return null;
    range.setStart(node, node.data.indexOf(word));
    range.setEnd(node, node.data.indexOf(word) + word.length);
    return range.getClientRects()[0];
  };
  const [a, b] = [box(first), box(second)];
  if (a && b && Math.abs(a.top - b.top) < 8) found.push([element.nodeName, b.left - a.left]);
}
return found;
"""


@pytest.mark.parametrize("case", PROGRAMS)
def test_right_to_left_arguments_stay_in_order(page, case):
    Path("a").write_text(PROGRAMS[case], "utf-8")
    shown = page(case.split()[0], "a", exit_code=int(case == "solve"))
    gaps = shown.script(GAPS, A, "سارة")
    assert gaps and all(gap > 0 for _, gap in gaps)
    assert all(gap < 0 for _, gap in shown.script(GAPS, "سارة", "علي"))  # one name's words read from the right
    assert case != "plan" or "text" in dict(gaps)  # in the diagram too
    assert not any("\u2068" in text for text in shown.texts(".chip"))  # so that a fact can be copied


@pytest.mark.parametrize(
    "marked",
    ["<אוהב>(<דן>, <רות>, 3)", "<שלום, יש 3 חדרים>?", 'p("<א, ב>", x[<ג>]) <ד ה>', "?<א> - ?<ב> != <ג>", '<צה"ל היום>'],
)
def test_prose_is_one_run_and_each_argument_its_own(marked):
    assert isolated(marked.translate({60: None, 62: None})) == marked.translate({60: 0x2068, 62: 0x2069})


def test_direction_characters_are_shown_and_not_obeyed(page):
    Path("a").write_text('facts p("a\\u202eb\\u009b", c)\nrule r if p(?x, _) then print(?x)')
    shown = page("run", "a")
    assert shown.texts(".facts .chip") == [r'p("a\u202eb\u009b", c)']
    assert not {"\u202e", "\x9b"} & set(shown.script("return document.body.textContent"))


LONG = [f"Maria del Carmen Fernandez de la Torre y {name} de los Santos" for name in ("Alba", "Vega")]
PEOPLE = f'type person = "{LONG[0]}", "{LONG[1]}"\n'


@pytest.mark.parametrize(
    ("command", "program", "selector"),
    [
        ("solve", "var shift[person, 1..2] in 1..2", "tbody th"),
        ("plan", "operator go(?p: person) then at(?p)\ngoal forall (?p in person: at(?p))", ".node.step"),
        (
            "plan",
            "operator go(?p: person) duration 1 uses ?p then at(?p)\ngoal forall (?p in person: at(?p))",
            ".row > .name",
        ),
        (
            "play",
            "players x, o\nfacts turn(x)\nutility 0 if over\noperator go(?p: person) then over",
            "li li .position",
        ),
    ],
    ids=["grid", "diagram", "gantt", "game"],
)
def test_long_names_are_whole(page, command, program, selector):
    Path("a").write_text(PEOPLE + program)
    shown = page(command, "a")
    script = """return [...document.querySelectorAll(arguments[0])].map(e => [
        e.innerText ?? [...e.querySelectorAll("text")].map(line => line.textContent).join(" "),
        e.scrollWidth > e.clientWidth + 1 && getComputedStyle(e).overflow === "hidden"])"""
    seen = [text for text, is_cut in shown.script(script, selector) if not is_cut]
    assert all(any(name in text for text in seen) for name in LONG)


def test_names_past_the_limit_still_differ():
    names = ["x" * 200 + middle + "y" * 200 for middle in "ab"]
    assert len(set(map(clipped, names))) == len({shortened(name, 28) for name in names}) == 2
    assert {len(clipped(name)) for name in names} == {160}
