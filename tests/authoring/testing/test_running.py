"""Running tests from Python: verdicts, explanations, limits, questions and coverage."""

import json
from decimal import Decimal

import pytest

import prodsys
from prodsys.language.printing import Printer
from tests.twins.rule_programs import RuleWriter
from tests.twins.seeds import seeded

CLUB = """const adult = 18
relation person(name: string, age: int)
facts person(Old, 90)
derive minor(?n) if person(?n, ?a), ?a < adult
derive minor(?n) if person(?n, 0 - 1)
rule admit if person(?n, _), not minor(?n) then admitted(?n), print("in:", ?n)
rule honour if person(?n, ?a), ?a >= 100 then honoured(?n)
"""


def run(text, **options):
    return prodsys.run_tests(prodsys.parse(text, name="p"), **options)


def statuses(result):
    return [each.status for each in result.tests]


def test_each_test_starts_afresh_from_the_program_s_facts():
    result = run(
        CLUB + "test a given person(Ada, 20), not person(Old, _) expect admitted(Ada), not admitted(Old)\n"
        "test b expect admitted(Old), not admitted(Ada)\n"
        "test c given forall (person(name=Old) as ?p: modify ?p(age=3)) expect minor(Old)"
    )
    assert (result.status, result.passed, result.failed) == ("passed", 3, 0)
    assert [each.output for each in result.tests] == [("in: Ada",), ("in: Old",), ()]


def test_every_part_that_fails_is_explained_with_its_line():
    (verdict,) = run(
        CLUB + "test t\n  given person(Ada, 20)\n    person(Ben, 9)\n"
        "  expect admitted(Ben), admitted(Ada)\n    not minor(_)\n    person(Ada, ?a), ?a > 30"
    ).tests
    missing, unwanted, joined = verdict.unmet
    assert [each.position.line for each in verdict.unmet] == [11, 12, 13]
    assert "rule admit fails at `not minor(Ben)`" in str(missing.why_not)
    assert str(unwanted.why[0]).splitlines()[:2] == ["minor(Ben) is derived (p:4)", "  person(Ben, 9) is given (p:10)"]
    assert "`20 > 30` is false" in str(joined.why_not)
    assert "it printed:\n    in: Ada" in str(verdict)


def test_an_explanation_says_what_it_leaves_out():
    (verdict,) = run("facts forall (?i in 1..10: n(?i))\ntest t expect not n(_)").tests
    assert (len(verdict.unmet[0].why), verdict.unmet[0].omitted) == (3, "and 7 more matches")


def test_a_forall_names_the_case_that_fails():
    (verdict,) = run(CLUB + "test t given person(Ben, 9) expect forall (person(?n, _): not minor(?n))").tests
    assert str(verdict.unmet[0].why[0].fact) == "minor(Ben)"


def test_a_test_that_gives_up_or_raises_does_not_stop_the_others():
    result = run(
        "relation n(value: int)\nrelation d(value: int)\nrelation k(id, v) key id\n"
        "rule up if n(?x) as ?f then modify ?f(value=?x + 1)\nrule div if d(?x) then q(1 / ?x)\n"
        "test loops given n(0) expect n(_)\ntest raises given d(0) expect d(0)\n"
        "test clashes given k(1, a), k(1, b) expect k(1, _)\ntest fine given d(1) expect q(1)",
        limit=50,
    )
    assert statuses(result) == ["gave_up", "error", "error", "passed"]
    assert (result.status, result.failed) == ("failed", 3)
    assert "limit of 50 firings" in result.tests[0].reason and "the last rule to fire was up" in str(result)
    assert result.tests[1].errors[0].position.line == 5
    assert str(result).endswith("4 tests: 1 passed, 1 gave up, 2 raised an error.")


ENDLESS = "relation s(n: int)\nderive n(?x) if s(?x)\nderive n(?x + 1) if n(?x), ?x < 10 ** 12\n"


def test_a_time_limit_holds_for_each_test():
    result = run(ENDLESS + "test a given s(0) expect n(1)\ntest b expect not n(_)", time_limit=0.05)
    assert statuses(result) == ["gave_up", "passed"] and "time limit" in result.tests[0].reason


def test_a_spent_budget_is_no_verdict():
    result = run(ENDLESS + "test a given s(0) expect n(1)\ntest b expect not n(_)", budget=prodsys.Budget(0.05))
    assert (result.status, result.failed, result.not_run) == ("gave_up", 0, 2) and "time limit" in result.reason


def test_selection_and_coverage():
    text = CLUB + "test old expect admitted(Old)\ntest young_a given person(A, 1) expect minor(A)"
    result = run(text, only="young_*", coverage=True)
    assert [each.name for each in result.tests] == ["young_a"]
    assert result.to_dict()["unfired"] == ["honour"]
    assert result.to_dict()["underived"] == [{"name": "minor", "file": "p", "line": 5}]
    with pytest.raises(prodsys.InputError, match="did you mean old"):
        run(text, only=["odl"])
    with pytest.raises(prodsys.InputError, match="no test to run"):
        run(CLUB)


@pytest.mark.parametrize("options", [{"strategy": "deep"}, {"limit": -1}, {"answers": print}, {"functions": {"f": 1}}])
def test_a_wrong_argument_is_no_failure_of_the_tests(options):
    with pytest.raises(prodsys.InputError):
        run("facts a\ntest t expect a", **options)


def test_decimals_stay_exact_in_a_field_without_a_type():
    result = run(
        "relation price(p)\nfunction fee()\nrule r if price(?p) then total(?p * 3), charged(fee())\n"
        'test a given price(decimal("0.1")) expect total(decimal("0.3"))\n'
        'test b given price(0.5) expect total(1.5), charged(decimal("0.7"))',
        functions={"fee": lambda: Decimal("0.7")},
        coverage=True,
    )
    assert statuses(result) == ["passed", "passed"] and result.coverage.unfired == ()


ASKING = """relation volts(v: float)
rule a then ask lit "Is it lit?"
rule b if lit then ask volts(_) "How many volts?"
rule c priority -1 if not lit then dark
"""


def test_a_rule_s_question_is_answered_by_given_or_by_the_answers():
    tests = (
        "test a given lit, volts(1) expect not dark\ntest b given not lit expect dark\ntest c given lit expect volts(3)"
    )
    result = run(ASKING + tests)
    assert statuses(result) == ["passed", "passed", "error"]
    assert result.tests[2].reason == 'rule b asks "How many volts?", and the test has no answer'
    assert run(ASKING + tests, answers={"How many  volts?": 3}).status == "passed"


FLU = """type part = arm, leg
type mood = fine, unknown
relation hurts(p: part)
relation feels(m: mood)
askable cough "Cough?"
askable hurts(?p) f"Does your {?p} hurt?"
askable aches(?p) f"Does your {?p} ache?"
askable feels(_) "How are you?"
derive ill if cough
derive ill if hurts(_)
rule relax if not ill then relaxed
"""


@pytest.mark.parametrize(
    ("test", "answers", "status"),
    [
        ("given hurts(leg) expect ill", {}, "passed"),
        ("expect ill", {}, "failed"),
        ("expect not ill", {}, "failed"),
        ("given not cough expect not ill", {}, "failed"),
        ("given not cough, not hurts(_) expect not ill, relaxed", {}, "passed"),
        ("given not cough, forall (?p in part: not hurts(?p)) expect relaxed", {}, "passed"),
        ("given not hurts(_), hurts(arm) expect hurts(arm), not hurts(leg)", {}, "passed"),
        ("given not aches(_) expect not aches(head)", {}, "passed"),
        ("expect ill", {"Does your leg hurt?": "yes"}, "passed"),
        ("given not hurts(leg) expect ill", {"Does your leg hurt?": "yes"}, "failed"),
        ("given not cough expect feels(unknown)", {}, "failed"),
    ],
)
def test_what_is_expected_is_proved_and_what_is_open_fails(test, answers, status):
    (verdict,) = run(f"{FLU}test t {test}", answers=answers).tests
    assert verdict.status == status
    assert status == "passed" or "nobody has answered" in str(verdict)


def test_a_result_has_json_and_a_page():
    result = run(CLUB + 'test t "<b>" given person("<i>", 1) expect not minor(_), honoured(_)', coverage=True)
    form = json.loads(json.dumps(result.to_dict()))
    assert [bool(each["why"]) for each in form["tests"][0]["unmet"]] == [True, False]
    assert form["tests"][0] == result.tests[0].to_dict()
    page = result._repr_html_()
    assert "&lt;i&gt;" in page and "<i>" not in page and "<b>" not in page


@seeded(0.3)
def test_a_verdict_is_what_an_engine_would_say(rng):
    writer = RuleWriter(rng)
    text = writer.whole()
    facts = prodsys.parse(text).facts
    given = [Printer(prodsys.parse(text)).fact(name, row) for name, row in rng.sample(facts, min(2, len(facts)))]
    cases = [(f"not {each}", f"{rng.choice(('', 'not '))}{other}") for each in given for other in given]
    wanted = []
    for effects, conditions in cases:
        engine = prodsys.Engine(prodsys.parse(text))
        try:
            engine.change(effects)
            ended = engine.run(40).status
            wanted.append("gave_up" if ended == "gave_up" else "passed" if engine.query(conditions) else "failed")
        except prodsys.Error:
            wanted.append("error")
    tests = "".join(f"\ntest t{n} given {each[0]} expect {each[1]}" for n, each in enumerate(cases))
    if cases:
        assert statuses(run(text + tests, limit=40)) == wanted


@pytest.mark.parametrize("strategy", ["depth", "random"])
def test_nothing_of_one_test_reaches_the_next(strategy):
    text = FLU + (
        "relation price(p)\nrelation n(v)\nrule show if n(?v) then print(?v)\n"
        "rule cost if price(?p) then print(?p / 3)\n"
        "rule go if n(9) then focus(late), halt\nrule late group late then print(late)\n"
    )
    givens = ["not cough, not hurts(_)", "n(1), n(2), n(3), n(4)", "n(9)", 'price(decimal("1"))', "price(1)", "cough"]
    tests = [f"test t{n} given {each} expect not ill\n" for n, each in enumerate(givens * 2)]
    program = prodsys.parse(text + "".join(tests))
    together = prodsys.run_tests(program, strategy=strategy).tests
    alone = [prodsys.run_tests(program, each.name, strategy=strategy).tests[0] for each in together]
    assert [each.to_dict() for each in together] == [each.to_dict() for each in alone]


def test_coverage_tells_the_statements_of_one_relation_apart():
    text = "facts n(1)\nderive size(small, ?n) if n(?n)\nderive size(big, ?n + 1) if n(?n), ?n > 5\ntest t expect n(1)"
    assert "derive size(big, ?n + 1) never held" in str(prodsys.run_tests(prodsys.parse(text), coverage=True))
