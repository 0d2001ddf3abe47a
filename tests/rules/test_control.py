"""Breakpoints, the result of a run that was cut short, and changes written as text."""

import pytest

from prodsys import Engine, InputError, RunError
from tests.rules.clinic import CLINIC, after_run, engine_of


def test_a_run_pauses_before_a_named_rule():
    engine = Engine(CLINIC)
    result = engine.run(stop_before=["isolate"])
    assert (result.status, result.firings, result.pending) == ("paused", 1, engine.agenda()[0])
    assert engine.run(stop_before="isolate").firings == 0
    assert engine.step().rule == "isolate"
    assert engine.run(stop_before=["isolate"]).status == "quiescent"
    with pytest.raises(InputError, match="did you mean isolate"):
        engine.run(stop_before=["isolat"])


def test_stopped_says_how_the_last_run_ended():
    engine = engine_of("facts n(0), n(1)\nrule r if n(?x) then print(1 / ?x)")
    assert engine.stopped().reason == "nothing has run"
    with pytest.raises(RunError):
        engine.run()
    assert engine.stopped()[:3] == ("gave_up", 1, ["1.0"])
    assert engine.stopped().reason.startswith("division by zero, in rule r with ?x = 0")
    engine.remove(engine.facts("n")[0])
    assert engine.run() == engine.stopped()
    assert engine.stopped().status == "quiescent"


def test_a_copy_knows_when_a_rule_last_fired():
    engine = after_run("facts a\nrule r if a then not a")
    assert engine.copy().why_not("r").summary == "has no match now, but fired in cycle 1"


def test_effects_as_text():
    engine = Engine(CLINIC)
    engine.change("forall (patient(?n, ward=_) as ?p: modify ?p(age=?p.age + 1)), not open, symptom(?n, rash)", n="Kai")
    assert engine.query("patient(name=Kai, age=?a), symptom(Kai, ?s), not open, not frail(Kai)") == [
        {"a": 2, "s": "rash"}
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("symptom(A, b), patient(A, old)", "old is not of type int"),
        ("symptom(A, b), patient(A, 1 // 0)", "division by zero"),
        ("fever(A)", "fever is derived"),
        ("symptm(A, b)", "did you mean symptom"),
        ("print(1)", "only a rule can print"),
    ],
)
def test_a_faulty_change_changes_nothing(text, message):
    engine = Engine(CLINIC)
    with pytest.raises((InputError, RunError), match=message):
        engine.change(text)
    assert engine.base_facts() == Engine(CLINIC).base_facts()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.add("patient", {"name": "A", "age": 1}), r"add\(name, \*\*record\)"),
        (lambda e: e.add("patient", ("A", 1)), r"add\(name, \*row\)"),
        (lambda e: e.add("patient(A, 1)"), r"change\(\) and query\(\) take text"),
        (lambda e: e.add(e.facts("symptom")[0]), "not a fact"),
        (lambda e: e.add_all("patient", {"name": "A", "age": 1}), r"for one fact, use add\(\)"),
        (lambda e: "open" in e, r"use query\(\)"),
    ],
)
def test_a_newcomer_is_told_what_to_write(call, message):
    with pytest.raises(InputError, match=message):
        call(Engine(CLINIC))
