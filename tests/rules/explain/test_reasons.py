"""`why(fact, all=True)` gives every rule and derivation that supports a fact."""

from collections import Counter
from contextlib import suppress

import pytest

from prodsys import Engine, RunError, parse
from tests.rules.clinic import after_run, engine_of
from tests.twins.programs import rules_program
from tests.twins.seeds import seeded

TWO = """\
facts low_score, high_debt
rule score "Policy 4.1" if low_score then risky
rule decline priority 1 if risky then declined
rule debt "Policy 4.2" priority -1 if high_debt then risky
"""


def reasons(why):
    return [[str(premise.fact) for premise in reason.premises] for reason in (why, *why.others)]


def test_a_rule_that_asserted_a_fact_that_was_there():
    engine = after_run(TWO)
    assert str(engine.why("declined", all=True)).splitlines() == [
        "declined comes from rule decline, in cycle 2 (t:3)",
        '  risky comes from rule score "Policy 4.1", in cycle 1 (t:2)',
        "    low_score is given (t:1)",
        '  risky also comes from rule debt "Policy 4.2", in cycle 3 (t:4)',
        "    high_debt is given (t:1)",
    ]
    steps = engine.why("risky", all=True).to_dict()["steps"]
    assert [steps[place]["description"] for place in (0, *steps[0]["others"])] == ["Policy 4.1", "Policy 4.2"]
    assert (engine.why("risky").others, engine.why("risky").omitted) == ([], ["and 1 more reason for risky"])


@pytest.mark.parametrize(
    ("statements", "expected"),
    [
        ("derive out if a\nderive out if b\nderive out if a, not b", [["a"], ["b"]]),
        ("derive out if n(?x), ?x != 2", [["n(1)"], ["n(3)"]]),
        ("rule r if n(?x), ?x != 2 then out", [["n(1)"], ["n(3)"]]),
        ("facts out\nrule r if a then out", [[], ["a"]]),
        ("rule r if (a or n(9) or b) then out", [["a", "b"]]),
        ("rule r if a then out\nrule s if out, b then out", [["a"]]),
        ("derive out if a\nderive out if out, b", [["a"]]),
        ("rule r priority 1 if a then out\nrule s if b then not out, out", [["a"], ["b"]]),
        ("rule r priority 2 if a then out\nrule s priority 1 if b then not out\nrule t if n(1) then out", [["n(1)"]]),
        (
            "rule r priority 1 if a then out\nrule s if count(n(_)) == 3 then out, not n(_)",
            [["a"], ["n(1)", "n(2)", "n(3)"]],
        ),
    ],
)
def test_the_reasons(statements, expected):
    engine = after_run(f"facts a, b, n(1), n(2), n(3)\n{statements}")
    assert sorted(reasons(engine.why("out", all=True))) == expected
    assert bool(engine.why("out").omitted) == (len(expected) > 1)


@pytest.mark.parametrize(
    ("statement", "rest"),
    [
        ("rule r if n(_) then out", "and 4 more firings of the same rules for out"),
        ("derive out if n(_)", "and 4 more matches of the derive at t:2 for out"),
    ],
)
def test_many_reasons_of_one_statement_are_counted(statement, rest):
    engine = after_run(f"facts forall (?i in 1..14: n(?i))\n{statement}")
    why = engine.why("out", all=True)
    assert (len(why.others), why.others[-1].omitted, str(why).splitlines()[-1]) == (9, [rest], f"  {rest}")
    assert [line.split(",")[0] for line in engine.why("out").omitted] == ["and 13 more reasons for out"]


def test_each_rule_is_kept_however_many_firings_there_are():
    engine = after_run(
        "facts forall (?i in 1..2400: n(?i)), forall (?i in 1..10: m(?i))\n"
        "rule r priority 1 if n(?i), m(_) then out(?i)\nrule s if n(?i), ?i > 2398, m(_) then out(?i)"
    )
    for fact in ("out(1)", "out(2400)"):
        why = engine.why(fact, all=True)
        counted = sum(int(line.split()[1]) for step in why.walk() for line in step.omitted)
        rules = {step.rule for step in (why, *why.others)}
        assert (rules, 1 + len(why.others) + counted) == (({"r"}, 10) if fact == "out(1)" else ({"r", "s"}, 20))


@pytest.mark.parametrize(
    "statements",
    ["derive p if a\nderive q if p\nderive p if q", "rule r if a then p\nrule s if p then q\nrule t if q then p"],
)
def test_a_reason_that_rests_on_its_own_fact_says_so(statements):
    why = after_run(f"facts a\n{statements}").why("p", all=True)
    assert (reasons(why), why.is_circular, why.others[0].is_circular) == ([["a"], ["q"]], False, True)
    assert ", by way of itself (t:4)" in str(why)
    assert str(why).endswith("p, as above")


def test_a_later_reason_of_a_premise_is_explained_as_it_was():
    engine = after_run(
        "facts n(1)\nrule r priority 3 if count(n(_)) == 1 then p\n"
        "rule s priority 2 if p, count(n(_)) == 1 then out, n(2)\n"
        "rule t priority 1 if count(n(_)) == 2 then p, not n(_)"
    )
    assert reasons(engine.why("out", all=True).premises[0]) == [["n(1)"], ["n(1)", "n(2)"]]


def test_a_firing_that_failed_is_no_reason():
    engine = engine_of("facts a, out\nderive bad(1 / 0) if boom\nrule r if a then out, boom")
    with pytest.raises(RunError):
        engine.run()
    engine.change("not a")
    assert engine.why("out", all=True).others == []


def test_the_size_is_linear_in_the_facts():
    edges = ", ".join(f"e({n}, {n + step})" for n in range(60) for step in (1, 2))
    engine = after_run(f"facts {edges}\nderive at(0) if true\nderive at(?b) if at(?a), e(?a, ?b)")
    why = engine.why("at(60)", all=True)
    assert len(list(why.walk())) == 1 + 2 * 119
    assert len(str(why).splitlines()) < 4 * 119


@seeded(0.3)
def test_generated_reasons_agree_with_the_run(rng):
    engine, firings = Engine(parse(rules_program(rng, strata=rng.randint(1, 2)))), {}
    engine.listen(lambda firing: firings.update({firing.cycle: firing}))
    with suppress(RunError):
        engine.run(12)
    facts = [fact for name in engine.program.relations for fact in engine.facts(name)]
    for fact in rng.sample(facts, min(len(facts), 5)):
        why = engine.why(fact, all=True)
        assert set(why.heights()) == set(why.walk())  # it ends, so the premises are well founded
        assert all(other.fact == fact and not other.others for other in why.others)
        assert max(Counter(other.cycle for other in why.others if other.cycle).values(), default=1) == 1
        for other in why.others:
            if other.cycle:
                assert set(firings[other.cycle].facts) <= {premise.fact for premise in other.premises}
                assert fact not in firings[other.cycle].added
            else:
                assert all(premise.holds for premise in other.premises)
        assert bool(why.others) == any("more reason" in line for line in engine.why(fact).omitted)


def test_reasons_that_differ_only_in_ignored_fields_are_called_so():
    text = "facts bill(1, ann), bill(2, ann), bill(3, ann)\nderive bills(?c, count(bill(_, ?c))) if bill({}, ?c)"
    counted = "and 2 more reasons for bills(ann, 3)"
    alike = f"{counted}, the same but for which fact of bill it matches"
    assert engine_of(text.format("_")).why("bills(ann, _)").omitted == [alike]
    assert engine_of(text.format("?i")).why("bills(ann, _)").omitted == [counted]


ROUTES = """facts place(a), place(b), road(a, b, 1), road(b, a, 1), road(b, b, 2), hub(b), port(b)
derive route(a, 0) if true
derive route(?b, ?d + ?km) if best(?a, ?d), road(?a, ?b, ?km)
derive best(?b, ?m) if place(?b), ?m = min(?d for route(?b, ?d))
"""


def test_a_further_reason_through_min_has_only_the_match_that_decides_it():
    why = engine_of(ROUTES + "derive best(?b, ?m) if hub(?b), ?m = min(?d for route(?b, ?d))").why(
        "best(b, _)", all=True
    )
    assert reasons(why) == [["place(b)", "route(b, 1)"], ["hub(b)", "route(b, 1)"]]
    assert not why.others[0].is_circular


def test_every_branch_of_an_or_in_recursion_through_an_aggregate():
    why = engine_of(ROUTES.replace("if place(?b),", "if place(?b), (?b == a or hub(?b) or port(?b)),")).why(
        "best(b, _)", all=True
    )
    assert reasons(why) == [["place(b)", "hub(b)", "port(b)", "route(b, 1)"]]


def test_what_is_open_is_no_reason():
    engine = engine_of("""askable cough "Cough?"\naskable rash "Rash?"\naskable ache "Ache?"
derive flu "one" if cough\nderive flu "two" if not rash\nderive flu "three" if not ache\nrule rest if flu then stay""")
    engine.answer("Cough?", True)
    engine.answer("Rash?", False)
    engine.run()
    engine.forget("Rash?")
    engine.answer("Ache?", False)
    then, now = engine.why("stay", all=True).premises[0], engine.why("flu", all=True)
    assert [[each.description for each in (why, *why.others)] for why in (then, now)] == [
        ["one", "two"],
        ["one", "three"],
    ]
