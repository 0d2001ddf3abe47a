"""How a fact came to hold."""

import pytest

from prodsys import Engine, InputError
from prodsys.rules.cycle.provenance.retention import HISTORY
from tests.rules.clinic import CLINIC, after_run

COUNTER = "relation c(v: int)\nfacts c(0)\nrule step if c(?v) as ?c then modify ?c(v=?v + 1)\ngoal c({})"


def premises(why):
    return sorted(str(premise.fact) for premise in why.premises)


def test_through_a_rule_a_modify_and_a_derive():
    engine = Engine(CLINIC)
    engine.run()
    (omar,) = engine.facts("patient", name="Omar")
    why = engine.why(omar)
    assert (why.fact, why.how, why.rule, why.cycle, why.position.line) == (omar, "fired", "isolate", 2, 10)
    assert str(why).splitlines() == [
        "patient(Omar, 34, 39.1, isolation, none) comes from rule isolate, in cycle 2 (clinic:10)",
        "  patient(Omar, 34, 39.1, waiting, none) was given, and has gone since (clinic:4)",
        "  fever(Omar) is derived (clinic:5)",
        "    patient(Omar, 34, 39.1, waiting, none) was given, and has gone since (clinic:4)",
        "    39.1 >= 38.0",
        "  symptom(Omar, cough) is given (clinic:4)",
    ]
    assert str(engine.why("patient(name=Omar)")) == str(why)


def test_an_added_fact_and_an_absent_one():
    engine = Engine(CLINIC)
    ada = engine.add("patient", "Ada", 3)
    assert engine.why(ada).how == "added"
    engine.remove(ada)
    with pytest.raises(InputError, match="does not hold"):
        engine.why(ada)


@pytest.mark.parametrize(
    ("statements", "expected", "conditions"),
    [
        ("rule r if go then forall (n(?x), ?x > 1: out(?x))", ["go", "n(2)"], ["2 > 1"]),
        ("rule r if ?s = sum(?x for n(?x)) then out(?s)", ["n(1)", "n(2)"], ["?s = sum(?x for n(?x)) = 3"]),
        ("rule r if go then out(count(n(_))), not n(_)", ["go", "n(1)", "n(2)"], []),
        ("function top() = max(?x for n(?x))\nrule r if top() > 1 then out(1)", ["n(1)", "n(2)"], ["top() > 1"]),
        ("rule r if go, not n(3) then out(1)", ["go"], ["not n(3)"]),
        ("rule r if (n(3) or n(2)) then out(1), not n(2)", ["n(2)"], ["(n(3) or n(2))"]),
        ("rule r if go, ?x = 5 then out(?x)", ["go"], ["?x = 5"]),
        ("derive out(1) if forall (n(?x): ?x > 0)", ["n(1)", "n(2)"], ["forall (n(?x): ?x > 0)"]),
        ("derive out(count(n(_))) if go", ["go", "n(1)", "n(2)"], []),
    ],
)
def test_what_a_step_rests_on(statements, expected, conditions):
    why = after_run(f"facts go, n(1), n(2)\n{statements}").why("out")
    assert (premises(why), why.conditions) == (expected, conditions)


def test_a_supplied_function_and_an_answer():
    text = 'function ok(?x)\nfacts go\nrule q if go then ask n(_) "N?"\nrule r if n(?x), ok(?x) then out'
    engine = after_run(text, functions={"ok": lambda x: True}, ask={"N?": 4})
    assert str(engine.why("out")).splitlines() == [
        "out comes from rule r, in cycle 2 (t:4)",
        "  n(4) was answered to rule q, in cycle 1 (t:3)",
        "    go is given (t:2)",
        "  ok(4)",
    ]


def test_recursion_does_not_go_round_a_cycle():
    text = "facts link(b, c), link(c, b), link(a, b), source(a)\nderive r(?y) if r(?x), link(?x, ?y)\n"
    why = after_run(text + "derive r(?x) if source(?x)").why("r(c)")
    assert [str(step.fact) for step in why.walk()] == ["r(c)", "r(b)", "r(a)", "source(a)", "link(a, b)", "link(b, c)"]


def test_a_derived_premise_is_explained_as_it_held_then():
    engine = after_run("facts a\nderive d if a\nderive d if b\nrule r if d then out, not a, b")
    assert premises(engine.why("out").premises[0]) == ["a"]
    engine.add("a")
    engine.remove(*engine.facts("b"))
    assert [(str(step.fact), step.how) for step in engine.why("d").walk()] == [("d", "derived"), ("a", "added")]


def test_a_derived_fact_is_not_its_own_premise():
    text = """relation loan(debt: int, status: string)
facts loan(60, new)
derive ratio(?d / 100) if loan(debt=?d)
derive risky if ratio(?r), ?r > 0.5
rule refuse if loan(status=new) as ?l, risky then modify ?l(status=refused)"""
    assert str(after_run(text).why("risky")).splitlines() == [
        "risky is derived (t:4)",
        "  ratio(0.6) is derived (t:3)",
        "    loan(60, new) was given, and has gone since (t:2)",
        "    and it went on to hold by loan(60, refused)",
        "  0.6 > 0.5",
    ]


def test_a_derived_fact_that_a_long_loop_kept_up():
    text = "relation c(v)\nfacts c(0)\nderive on if c(_)\nrule r if on, c(?v) as ?c, ?v < 3000 then modify ?c(v=?v + 1)"
    why = after_run(text).why("on")
    assert (premises(why), why.upheld_by) == (["c(0)"], [(3000,)])


def test_a_rule_that_has_been_removed_still_explains():
    engine = after_run("facts a\nrule r if exists (a) then out")
    engine.remove_rule("r")
    assert (engine.why("out").rule, premises(engine.why("out"))) == ("r", ["a"])


def test_a_long_chain_is_whole_as_data_and_short_as_text():
    why = after_run(COUNTER.format(5000)).why("c")
    assert len(list(why.walk())) == 5001
    assert str(why).splitlines() == [
        "c(5000) comes from rule step, in cycle 5000 (t:3)",
        "  c(4999) came from rule step, in cycle 4999, and has gone since (t:3)",
        "    c(4998), which has gone since, goes back, by 4,998 more steps like these, to:",
        "      c(0) was given, and has gone since (t:2)",
    ]


def test_a_chain_of_different_rules_is_shown_whole():
    rules = "".join(f"rule r{n} if f{n} then f{n + 1}\n" for n in range(40))
    assert len(str(after_run(f"facts f0\n{rules}").why("f40")).splitlines()) == 41


def test_history_past_its_limit():
    engine = after_run(COUNTER.format(HISTORY * 11 // 10))
    *steps, last = engine.why("c").walk()
    assert (len(steps), last.how) == (HISTORY + 1, "forgotten")
    assert engine.why_not("c(0)").summary == "does not hold: c(0) was given, and went too long ago to say how"
