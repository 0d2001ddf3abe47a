"""A conflict names the facts that it came from, and reads the same as text, JSON and Python."""

import pickle

import pytest

import prodsys
from prodsys.report.conflicts import conflict_lines

ROTA = """type day = mon, tue
type nurse = ana, ben, cy
facts holiday(ana, tue), holiday(ben, mon)
facts rested(cy, mon), age(ana, 17), age(ben, 30), age(cy, 40), wanted(tue, 3)
var works[nurse, day] in bool
"""
AVAILABLE = "derive free(?n, ?d) if ?n in nurse, ?d in day, not holiday(?n, ?d)\n"


def told(premise):
    own = f"{'!' * premise.excludes}{'no ' * (premise.how == 'absent')}{premise.fact}"
    return own + "".join(f" < {told(source)}" for source in premise.sources)


def facts_of(source, **options):
    result = prodsys.solve(prodsys.parse(source) if isinstance(source, str) else source, **options)
    assert result.minimal and all(each.has_all_facts for each in result.conflict)
    return sorted({told(fact) for each in (*result.conflict, *result.domains) for fact in each.facts})


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("constraint count(?n in nurse, not holiday(?n, tue), works[?n, tue]) >= 3", ["!holiday(ana, tue)"]),
        (
            "constraint count(age(?n, ?a), ?a >= 18, works[?n, tue]) >= 3",
            ["!age(ana, 17)", "age(ben, 30)", "age(cy, 40)"],
        ),
        (
            "constraint sum((0 if holiday(?n, tue) else works[?n, tue]) for ?n in nurse) >= 3",
            ["holiday(ana, tue)", "no holiday(ben, tue)", "no holiday(cy, tue)"],
        ),
        ("constraint wanted(?d, ?k), count(?n in nurse, works[?n, ?d]) > ?k", ["wanted(tue, 3)"]),
        ("constraint count(?n in nurse, works[?n, tue]) > the(?k for wanted(tue, ?k))", ["wanted(tue, 3)"]),
        ("constraint exists (rested(?n, tue), works[?n, tue])", ["no rested(_, tue)"]),
        ("constraint rested(cy, tue) or works[cy, tue], not works[cy, tue]", ["no rested(cy, tue)"]),
        (
            "function staff(?d) = count(?n in nurse, not holiday(?n, ?d), works[?n, ?d])\nconstraint staff(mon) == 3",
            ["!holiday(ben, mon)"],
        ),
        (
            AVAILABLE + "constraint count(free(?n, tue), works[?n, tue]) >= 3",
            ["!holiday(ana, tue)", "free(ben, tue)", "free(cy, tue)"],
        ),
        (
            AVAILABLE
            + "constraint works[ana, tue], forall (?n in nurse, ?d in day, not free(?n, ?d): not works[?n, ?d])",
            ["!holiday(ana, tue)", "no free(ana, tue)"],
        ),
        (
            AVAILABLE + "derive out(?n, ?d) if ?n in nurse, ?d in day, not free(?n, ?d)\n"
            "constraint works[ana, tue], forall (out(?n, ?d): not works[?n, ?d])",
            ["out(ana, tue) < !holiday(ana, tue)"],
        ),
        (
            "rule leave if holiday(?n, ?d) then out(?n, ?d)\n"
            "constraint works[ana, tue], forall (out(?n, ?d): not works[?n, ?d])",
            ["out(ana, tue) < holiday(ana, tue)"],
        ),
        (
            "type here = ?n for ?n in nurse, not holiday(?n, _)\nvar lead in here\nconstraint lead != cy",
            ["!holiday(ana, tue)", "!holiday(ben, mon)"],
        ),
        ("var extra in 0..the(?k for wanted(_, ?k))\nconstraint extra > 3", ["wanted(tue, 3)"]),
        ("var who in nurse\nconstraint holiday(who, tue), who != ana", ["holiday(ana, tue)"]),
        ("var k in 1..2\nconstraint forall (?v = k + 1, wanted(_, ?w): ?v > ?w)", ["wanted(tue, 3)"]),
    ],
)
def test_the_facts_behind_a_conflict(model, expected):
    assert facts_of(ROTA + model) == expected


def test_a_fact_from_python_is_said_to_be_added():
    engine = prodsys.Engine(prodsys.parse("relation banned(v)\nvar x in [1]\nconstraint not banned(x)"))
    engine.add("banned", 1)
    ((premise,),) = [each.facts for each in prodsys.solve(engine).conflict]
    assert premise[:3] == ("banned(1)", "added", None)


def test_an_error_on_the_way_to_the_facts_loses_only_those():
    text = "facts part(0), part(2)\nvar x in 1..2\nconstraint sum(x for part(?p), ?p > 0, 4 / ?p > 1) > 2"
    (case,) = prodsys.solve(prodsys.parse(text)).conflict
    assert "part(2)" in [each.fact for each in case.facts]


def test_many_facts_are_cut_short_and_it_says_so(text, tmp_path):
    (tmp_path / "m.pddl-lite").write_text(
        "facts forall (?i in 1..80: size(?i))\nvar x in 0..1\nconstraint sum(x for size(_)) > 80"
    )
    out = text("solve", str(tmp_path / "m.pddl-lite"))[1]
    assert "size(20)" in out and "size(21)" not in out and "and perhaps more facts" in out


def test_text_json_and_python_agree_on_a_data_row(text, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "limits.csv").write_text("name,most\nana,3\nben,2\ncy,2\n")
    (tmp_path / "m.pddl-lite").write_text("""relation limit(name: string, most: int)
load limit from "limits.csv"
type person = ?p for limit(name=?p)
var on[1..8] in person
constraint forall (limit(?p, ?m):  # by contract
  count(?d in 1..8, on[?d] == ?p) <= ?m)
""")
    result = prodsys.solve(prodsys.load("m.pddl-lite"))
    found = data("solve", "m.pddl-lite")[1]
    assert [found[key] for key in ("conflict", "domains")] == [result.to_dict()[key] for key in ("conflict", "domains")]
    assert pickle.loads(pickle.dumps(result)).conflict == result.conflict
    row = {"fact": "limit(ben, 2)", "how": "given", "excludes": False, "sources": [], "file": "limits.csv", "line": 3}
    assert found["conflict"][1]["facts"] == [row]
    assert found["domains"] == [
        {"variable": "on", "values": "ana, ben, cy", "facts": [], "file": "m.pddl-lite", "line": 4}
    ]
    assert text("solve", "m.pddl-lite")[1].splitlines()[1:7] == [
        "  m.pddl-lite:6:",
        "  constraint forall (limit(?p, ?m):  # by contract",
        "    count(?d in 1..8, on[?d] == ?p) <= ?m)",
        "    count(?d in 1..8, on[?d] == ana) <= 3",
        "      limit(ana, 3) (limits.csv:2)",
        "    count(?d in 1..8, on[?d] == ben) <= 2",
    ]


def test_many_cases_of_a_statement_are_gathered(text, tmp_path):
    (tmp_path / "m.pddl-lite").write_text("""var x[1..5, [a, b]] in 0..1
constraint forall (?i in 1..5, ?k in [a, b], (?i < 5 or ?k == a): x[?i, ?k] == 0)
constraint sum(x[?i, ?k] for ?i in 1..5, ?k in [a, b]) >= 2""")
    lines = text("solve", str(tmp_path / "m.pddl-lite"))[1].splitlines()
    assert lines[0] == "No solution: these 10 constraints cannot all hold:" and lines[1].endswith(":2, in 9 cases:")
    assert lines[3:6] == ["    such as x[1, a] == 0", "    for ?i in 1..5; ?k = a", "    for ?i in 1..4; ?k = b"]


def test_an_amount_that_the_facts_show_does_not_split_the_cases(text, tmp_path):
    (tmp_path / "m.pddl-lite").write_text("""facts forall (?i in 1..8: step(?i, ?i * ?i))
var s[1..9] in 0..203
constraint forall (step(?i, ?h): s[?i] + ?h <= s[?i + 1])""")
    lines = text("solve", str(tmp_path / "m.pddl-lite"))[1].splitlines()
    assert lines[4] == "    for ?i in 1..8" and lines[12].startswith("      step(8, 64) (")


def test_a_case_unpacks_into_three_and_keeps_the_rest_when_pickled():
    result = prodsys.solve(prodsys.parse(ROTA + "constraint forall (holiday(?n, tue): works[?n, tue] > 1)"))
    ((constraint, bindings, position),) = result.conflict
    assert (constraint, bindings, position.line) == ("works[ana, tue] > 1", {"n": "ana"}, 6)
    (case,) = pickle.loads(pickle.dumps(result)).conflict
    assert case.statement.startswith("constraint forall") and list(map(told, case.facts)) == ["holiday(ana, tue)"]


def test_facts_that_the_case_before_has_are_not_listed_again():
    program = prodsys.parse("""facts keys(ana), keys(ben)
var works[[ana, ben], 1..3] in bool
constraint forall (?s in 1..3: exists (keys(?p), works[?p, ?s]))
constraint forall (?p in [ana, ben]: count(?s in 1..3, works[?p, ?s]) <= 1)""")
    result = prodsys.solve(program)
    text = "\n".join(conflict_lines(result.conflict, result.domains))
    assert (text.count("keys(ana)"), text.count("with the same facts")) == (1, 2)
