import re

import pytest

from tests.language.syntax.test_grammar import ROOT

HEAD = "type ward = east, west\nrelation patient(name: string, age: int, ward: ward)\n"
DOMAIN = "(define (domain d) (:predicates (on ?x) (off ?x))\n  (:action go :parameters (?x) :effect (on ?x)))\n"
PROBLEM = "; (:domain no)\n(define (problem p) (:domain D) (:objects a)\n  (:init (off a)) (:goal (on a)))\n"


def unmarked(text):
    return re.sub("[«»]", "", text)


@pytest.mark.parametrize(
    ("marked", "fixed"),
    [
        ("goal «patiant»(_, _, _)", ["goal patient(_, _, _)"]),
        ("goal patient(«aeg»=1)", ["goal patient(age=1)"]),
        ("goal patient(ward=«eats»)", ["goal patient(ward=east)"]),
        ('goal patient(ward=«"eats"»)', ['goal patient(ward="east")']),
        ("goal patient(age=?years), «?yaers» > 1", ["goal patient(age=?years), ?years > 1"]),
        ("relation r(a: «integer»)", ["relation r(a: int)"]),
        ("«rul» r then halt", ["rule r then halt"]),
        ("rule r «when» true then halt", ["rule r if true then halt"]),
        ("facts at(«new-york»)", ["facts at(new_york)"]),
        ("facts born(«2024-01-31»)", ['facts born(date("2024-01-31"))']),
        ("facts a(1) «b»(2)", ["facts a(1), b(2)"]),
        ("facts a(1)«;» b(2)", ["facts a(1), b(2)"]),
        ("facts a(1)\n«b»(2)", ["facts a(1)\n  b(2)"]),
        ("facts a(1)\n«b»(2,\n  3)", ["facts a(1)\n  b(2,\n  3)"]),
        ("«(»defrule r (a ?x) => (assert (b ?x)))", []),
        ("facts a(review)\ntest t expect not a(«reveiw»)", ["facts a(review)\ntest t expect not a(review)"]),
        ("facts a«(»1, 2  # two\n  b(2)", ["facts a(1, 2)  # two\n  b(2)"]),
        ("rule r if patient«(»age=1 then halt", ["rule r if patient(age=1) then halt"]),
        ('facts a(«"one)»', ['facts a("one")']),
        ("goal true «&»& false", ["goal true and false"]),
        ("goal «!»true", ["goal not true"]),
        ("const n = 2«^»3", ["const n = 2**3"]),
        ("goal «sick»(?who, 2) # x", ["goal sick(?who, 2) # x\n\nrelation sick(who, field_2)"]),
        ("goal patient(name=?n), «?n > 3», true", []),
        ("goal «patient»(1)", []),
        ("rule r group checks then focus(«cheks»)", ["rule r group checks then focus(checks)"]),
        ("const n = 1 «+»", []),
        ("«strategy depth»", None),
    ],
)
def test_a_fault_has_its_range_and_its_fixes(editor, marked, fixed):
    head = HEAD + "strategy lex\n" * (fixed is None)
    uri, _ = editor.open(head + unmarked(marked))
    assert editor.marked(uri, editor.client.diagnostics(uri)) == head + marked
    if fixed is not None:
        assert editor.fixes(head + unmarked(marked)) == [head + each for each in fixed]


def test_a_value_that_a_data_file_may_have_is_no_misspelling(editor):
    uri, _ = editor.open(HEAD + 'load patient from "p.csv"\nfacts a(Anna)\ntest t expect not patient(name=Annas)')
    assert editor.client.diagnostics(uri) == []


def test_a_file_for_clips_is_named_as_such(editor):
    uri, _ = editor.open("(defrule r (a ?x) => (assert (b ?x)))\n(deffacts f (a 1))", "rules.clp")
    (found,) = editor.client.diagnostics(uri)
    assert "written for CLIPS" in found["message"]


def test_a_fault_goes_when_it_is_mended_and_its_fix_with_it(editor):
    uri, _ = editor.open(HEAD + "goal patiant(_, _, _)")
    (found,) = editor.client.diagnostics(uri)
    assert found["severity"] == 1 and found["message"].endswith("anywhere\ndid you mean patient?")
    editor.client.change(uri, "e", (2, 9), (2, 10))
    assert editor.client.ask("codeAction", uri, range=found["range"], context={"diagnostics": [found]}) == []
    assert editor.client.diagnostics(uri) == []


def test_nothing_is_run_or_loaded(editor):
    text = 'relation r(a: int)\nload r from "absent.csv"\nconst n = 1 / 0\nfacts forall (?i in 1..10 ** 12: r(?i))'
    assert editor.client.diagnostics(editor.open(text)[0]) == []


def test_a_buffer_takes_the_place_of_an_included_file(editor):
    editor.save("lib.pddl-lite", "relation old(a)\ngoal absent")
    main, _ = editor.open('include "lib.pddl-lite"\ngoal new(1)', "main.pddl-lite")
    library = editor.uri("lib.pddl-lite")
    assert len(editor.client.diagnostics(main)) == len(editor.client.diagnostics(library)) == 1
    editor.open("relation new(a)", "lib.pddl-lite")
    assert editor.client.diagnostics(library) == editor.client.diagnostics(main) == []
    editor.client.close(library)
    assert editor.client.diagnostics(main, until=len)
    editor.client.close(main)
    assert editor.client.diagnostics(library, until=lambda found: not found) == []


def test_a_part_is_checked_within_its_program(new_editor):
    editor = new_editor(options={"programs": [["rules.pddl-lite", "case.pddl-lite"]]})
    editor.save("main.pddl-lite", 'include "parts/part.pddl-lite"\nrelation known(a)')
    editor.save("rules.pddl-lite", "relation listed(a)")
    for name, text in (
        ("parts/part.pddl-lite", "goal known(1), «other»"),
        ("case.pddl-lite", "goal listed(1), «other»"),
    ):
        uri, _ = editor.open(unmarked(text), name)
        assert editor.marked(uri, editor.client.diagnostics(uri)) == text


def test_strict_checks_are_an_option_and_a_fix_silences_one(editor, new_editor):
    text = "const spare = 1\nfacts n(1)\nrule r if n(?s), ?s > 700, ?s < 600 then print(?s)"
    assert editor.client.diagnostics(editor.open(text)[0]) == []
    editor = new_editor(options={"strict": True})
    uri, _ = editor.open(text)
    found = editor.client.diagnostics(uri, until=len)
    assert [each["code"] for each in found] == ["unused-constant", "never-holds"]
    assert editor.quoted(uri, found[0]["range"]) == "spare"
    (fix,) = editor.client.ask("codeAction", uri, range=found[1]["range"], context={"diagnostics": found[1:]})
    editor.open(editor.applied(uri, fix["edit"]["changes"][uri]))
    assert [each["code"] for each in editor.client.diagnostics(uri, until=len)] == ["unused-constant"]


def test_an_include_that_is_missing_or_goes_round(editor):
    uri, _ = editor.open('include "a.pddl-lite"\ninclude "gone"')
    assert editor.marked(uri, editor.client.diagnostics(uri)) == 'include "a.pddl-lite"\ninclude «"gone"»'


def test_the_shipped_programs_have_none(editor):
    for path in [*ROOT.glob("domains/[a-c]*/*.pddl-lite"), *ROOT.glob("domains/*/*.[hp]ddl")]:
        editor.client.open(path.as_uri(), path.read_text("utf-8"))
        assert editor.client.diagnostics(path.as_uri()) == [], path
        editor.client.close(path.as_uri())


@pytest.mark.parametrize("domain", ["domain.pddl", "world.pddl", "../other.hddl"])
def test_a_problem_finds_its_domain(editor, domain):
    editor.save("in/aaa.pddl", "(define (domain another))")
    editor.save(f"in/{domain}", DOMAIN)
    uri, _ = editor.open(PROBLEM.replace("off a", "oof a"), "in/p.pddl")
    assert editor.marked(uri, editor.client.diagnostics(uri)) == PROBLEM.replace("off a", "«oof» a")


def test_a_problem_prefers_the_domain_that_is_named_after_it(editor):
    editor.save("p1-domain.pddl", DOMAIN.replace("off", "dark"))
    editor.save("p2-domain.pddl", DOMAIN)
    assert editor.client.diagnostics(editor.open(PROBLEM, "p2.pddl")[0]) == []
    assert editor.client.diagnostics(editor.open(PROBLEM, "p1.pddl")[0]) != []


def test_a_problem_without_a_domain_or_with_a_broken_one(editor):
    problem, _ = editor.open(PROBLEM, "p.pddl")
    (note,) = editor.client.diagnostics(problem)
    assert note["severity"] == 3 and "no domain was found" in note["message"]
    broken = DOMAIN.replace(":effect (on", ":effect (onn")
    assert editor.fixes(broken, "unsaved.pddl") == [DOMAIN]
    (error,) = editor.client.diagnostics(problem, until=lambda found: found != [note])
    assert "its domain has an error" in error["message"]
    assert editor.ask("hover", "(define§", "p.pddl") is None
