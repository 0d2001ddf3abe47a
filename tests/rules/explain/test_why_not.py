"""Why a rule is not ready, or a fact does not hold. The words must be true, and few."""

import pytest

from prodsys import Engine
from tests.rules.clinic import CLINIC, after_run, engine_of


def lines(engine, subject):
    return str(engine.why_not(subject)).splitlines()


@pytest.fixture
def clinic():
    engine = Engine(CLINIC)
    engine.run()
    return engine


def test_a_rule_is_followed_to_the_value_that_falls_short(clinic):
    assert lines(clinic, "urgent") == [
        "rule urgent has no match now, but fired in cycle 1",
        "  rule urgent fails at `fever(?n)` (clinic:8)",
        "    nearest: `fever(Kai)` does not hold, for patient(Kai, 1, 37.0, waiting, none)",
        "    fever(Kai) does not hold",
        "      derive fever fails at `?t >= 38.0` (clinic:5)",
        "        nearest: `37.0 >= 38.0` is false, for patient(Kai, 1, 37.0, waiting, none)",
    ]


def test_facts_about_other_things_are_no_near_misses(clinic):
    assert lines(clinic, "fever(Bob)") == [
        "fever(Bob) does not hold",
        "  derive fever fails at `patient(name=Bob, temperature=?t)` (clinic:5)",
    ]
    assert clinic.why_not("fever(Omr)").misses == ("fever(Omar) is spelt much alike",)


def test_a_fact_that_a_rule_changed(clinic):
    why_not = clinic.why_not("patient(name=Omar, ward=waiting)")
    assert why_not.summary.endswith("waiting, none) was modified by rule isolate, in cycle 2")
    assert why_not.misses[0].endswith("has ward isolation, not waiting")


def test_a_fact_that_the_embedding_program_removed(clinic):
    (fact,) = clinic.facts("symptom")
    clinic.remove(fact)
    assert lines(clinic, fact)[0].endswith("symptom(Omar, cough) was retracted from outside")


def test_only_a_modify_that_sets_the_value_is_a_way_to_it(clinic):
    (attempt,) = clinic.why_not("patient(name=Kai, ward=emergency)").attempts
    assert (attempt.statement, attempt.condition) == ("rule urgent", "fever(Kai)")
    assert lines(clinic, "patient(name=Bob)") == [
        "patient(name=Bob) does not hold: it was not given, and no rule can give it"
    ]


def test_a_modify_is_blamed_on_the_fact_in_question(clinic):
    (attempt,) = clinic.why_not("patient(name=Omar, ward=emergency)").attempts
    assert attempt.condition == "patient(name=Omar, ward=waiting)"
    assert attempt.misses[0] == "patient(Omar, 34, 39.1, isolation, none) has ward isolation, not waiting"
    assert attempt.because.summary.endswith("(Omar, 34, 39.1, waiting, none) was modified by rule isolate, in cycle 2")


@pytest.mark.parametrize(
    ("text", "subject", "misses"),
    [
        ("facts ordered(tea)", "ordered(rice)", ()),
        ("facts heavy(2), heavy(4)", "heavy(3)", ()),
        ("facts p(2)\nderive heavy(?x) if p(?x)", "heavy(3)", ()),
        ("facts vip(Zed), vip(Anne)", "vip(Ann)", ("vip(Anne) is spelt much alike",)),
        ('facts id(6), id("7")', "id(7)", ('id("7") has "7", not 7',)),
        ("facts at(a)\noperator go if at(a) then not at(a), at(b)", "at(b)", ("at(a) is the only at fact",)),
    ],
)
def test_near_misses_with_one_field(text, subject, misses):
    assert engine_of(text).why_not(subject).misses == misses


def test_what_holds(clinic):
    assert lines(clinic, "fever(Omar)") == ["fever(Omar) holds"]


@pytest.mark.parametrize(
    ("statements", "summary"),
    [
        ("rule r if n(_) then print(1)", "has fired already on its 2 matches, and a match fires once"),
        ("rule r group g if n(1) then halt", "has 1 match ready, but its group g does not have the focus"),
        ("rule r if n(_) then halt", "has 1 match ready, but a rule halted the run"),
        ("rule r if n(_) then halt\ngoal n(1)", "has 2 matches ready, but the goal holds, which ends a run"),
        ("rule r group g if n(?x), 1 / (?x - 1) > 5 then halt", "would raise an error: division by zero"),
    ],
)
def test_a_rule_whose_conditions_hold(statements, summary):
    assert after_run(f"facts n(1), n(2)\n{statements}").why_not("r").summary.startswith(summary)


def test_a_reset_forgets_a_halt():
    engine = after_run("facts go\nrule r if go then halt")
    engine.reset()
    assert engine.why_not("r").summary == "has 1 match ready, still to fire"


@pytest.mark.parametrize(
    ("conditions", "failing", "miss"),
    [
        ("n(?x), ?x > 9", "?x > 9", "`7 > 9` is false, for n(7)"),
        ("not n(7)", "not n(7)", "`not n(7)` fails on n(7)"),
        ("count(n(_)) >= 3", "count(n(_)) >= 3", "`2 >= 3` is false"),
        ("forall (n(?x): ?x < 5)", "7 < 5", "`7 < 5` is false"),
        ("phase(done)", "phase(done)", "phase(start) is the only phase fact"),
    ],
)
def test_the_first_failing_condition_and_the_nearest_miss(conditions, failing, miss):
    engine = engine_of(f"facts n(1), n(7), phase(start)\nrule r if {conditions} then halt")
    (attempt,) = engine.why_not("r").attempts
    assert (attempt.condition, attempt.misses[0]) == (failing, miss)


def test_only_the_matches_that_would_give_the_fact_count():
    engine = engine_of("facts n(1), n(2), n(3)\nrule r if n(?x) then out(?x * 10)")
    assert engine.why_not("out(20)").attempts[0].outcome == "has 1 match ready, still to fire"
    assert engine.why_not("out(25)").attempts[0].outcome == "gives other values"


def test_a_value_that_no_run_would_try_does_not_raise():
    engine = engine_of("facts n(1)\nderive big(?x) if ?x > 5, n(?x)")
    assert engine.why_not("big(many)").summary == "does not hold"


def test_a_repeated_variable_is_not_blamed_on_an_unrelated_fact():
    engine = after_run("facts e(1, 2)\nrule r if e(1, 2) then not e(1, 2)")
    assert lines(engine, "e(?x, ?x)") == ["e(?x, ?x) does not hold"]


def test_a_question_that_got_no():
    engine = after_run('facts go\nrule q if go then ask sure "Sure?"', ask={"Sure?": "no"})
    assert lines(engine, "sure") == ["sure does not hold", "  rule q asked for it, and got another answer (t:2)"]


def test_a_question_whose_answer_was_retracted():
    text = 'facts go\nrule q if go then ask sure "Sure?"\nrule r if sure then not sure'
    told = str(after_run(text, ask={"Sure?": "yes"}).why_not("sure"))
    assert "retracted by rule r" in told
    assert "another answer" not in told


def test_many_ways_to_a_fact_make_a_short_text():
    rules = "".join(
        f"rule r{level}_{n}_{m} if f({level + 1}, {m}) then f({level}, {n})\n"
        for level in range(3)
        for n in range(12)
        for m in range(12)
    )
    told = lines(engine_of(rules), "f(0, 0)")
    assert (told[0], told[-1]) == ("f(0, 0) does not hold", "  and 2 more ways to it")
    assert len(told) < 90
