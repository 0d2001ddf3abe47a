"""Statements that can give one key two values. Every example is run again here, with the key in place."""

import re

import pytest

import prodsys
from prodsys.authoring.lint.checker import check
from prodsys.authoring.lint.keys.clashes import MOST_REPORTED
from prodsys.authoring.lint.subject import Subject

HEAD = """
type tier = bronze, silver, gold
relation application(id: int, score: int) key id
relation loose(id, value)
relation order(id: int, customer: string, total: float, on: date = none) key id
relation customer(name: string, tier: tier) key name
relation price(id: int, amount: decimal(2)) key id
relation born(id: int, on: date) key id
relation seen(id: int, at: datetime) key id
relation decision(id, verdict) key id
"""


def pair(one, other, pattern="application(?i, ?s)"):
    return f"rule a if {pattern}, {one} then decision(?i, yes)\nrule b if {pattern}, {other} then decision(?i, no)"


def clashes(text):
    return [each for each in check(prodsys.parse(text)) if each.code == "key-clash"]


def really_clashes(text, warning):
    given = re.search(r", given (.*)", warning.message)
    with pytest.raises(prodsys.Error, match="decision has two facts for the key"):
        prodsys.Engine(prodsys.parse(f"{text}\nfacts {given[1] if given else ''}")).run()


REJECTING = """relation loan(id: int, score: int, years: int, sum: decimal(2), income: int, state: string = open) key id
rule new if loan(years=?y, state=open) as ?l, ?y < 2 then modify ?l(state=refused)
rule poor if loan(income=?i, state=open) as ?l, ?i < 40_000 then retract ?l
rule small if loan(sum=?s, income=?i, state=open) as ?l, ?s / ?i < 0.5 then halt
"""
LOAN = "loan(?i, ?s, state=open)"
AGE = 'years_between(?s, date("2024-06-01"))'
SPENT = "sum(?t for order(_, ?i, ?t, _))"
ORDERS = "count(order(_, ?i, _, _))"
PHASES = """facts phase(screen)
rule screen if phase(screen), application(_, ?s) as ?a, ?s < 300 then retract ?a
rule next priority -1 if phase(screen) as ?p then retract ?p, phase(decide)
"""
KINDS = pair("loose(?i, sick)", "loose(?i, paid)")
REASONS = "facts loose(0, 0)\n" + "".join(
    f"rule c{n} if application(?i, _), loose(0, {n}) then fault(?i, {n})\n" for n in (1, 2, 0)
)
CLASHING = [
    (
        REASONS
        + "rule c if application(?i, 9) then fault(?i, 9)\nrule a if fault(?i, ?f), ?f != 2 then decision(?i, ?f)",
        "(1, 9)",
    ),
    (KINDS + "\nrule c if loose(?i, sick), loose(?i, unpaid) then print(?i)", "loose(1, paid)"),
    (KINDS + "\nrule c if loose(?i, unpaid), not loose(?i, sick) then print(?i)", "loose(1, paid)"),
    (KINDS + "\nrule c if application(?i, _) then print(count(loose(?i, _)))", "loose(1, paid)"),
    (KINDS + "\ntest t given loose(7, sick), loose(7, unpaid) expect true", "loose(1, paid)"),
    (pair('?s != none, ?s > date("2024-01-01")', "?s != none", "order(?i, on=?s)"), "2024-01-02"),
    (
        "relation gift(id: int, n: int = none)\n" + pair("?s != none, ?s > 3", "?s in [none, 5]", "gift(?i, ?s)"),
        "(1, 5)",
    ),
    (
        "facts order(77, ann, 5)\n" + pair("order(customer=?c, total=?t), ?t > 900", "?s < 9", "order(?i, ?c, ?s, _)"),
        "901",
    ),
    (PHASES + pair("?s < 500, phase(decide)", "?s < 400, phase(decide)"), "given application(1, 300)"),
    (
        "relation stage(name)\nfacts stage(one)\nrule c if stage(one) as ?p then modify ?p(name=two)\n"
        + pair("?s > 5, stage(two)", "?s < 7, stage(two)"),
        "given application(1, 6)",
    ),
    (REJECTING + pair("?s >= 650", "?s <= 650", LOAN), "loan(1, 650, 2, "),
    (
        pair("?s >= 650", "?s <= 650, not loose(?i, _)")
        + "\nrule c priority 1 if application(?i, _), ?i < 5 then loose(?i, 0)",
        "(5, 650)",
    ),
    (pair(f"{AGE} >= 24", f"{AGE} < 25", "born(?i, ?s)"), "2000-0"),
    (pair("year(?s) < 1930", "month(?s) == 7, day(?s) > 20", "born(?i, ?s)"), "-07-21"),
    (pair("weekday(?s) >= 6", "hour(?s) < 8", "seen(?i, ?s)"), "2024-01-06 0"),
    (pair('add_months(?s, 6) < date("2024-01-01")', '?s > date("2023-06-01")', "born(?i, ?s)"), "2023-06-"),
    (pair(f"{SPENT} >= 1000", f"{ORDERS} == 1", "customer(?i, _)"), "1000"),
    (pair(f"{SPENT} >= 1000", f"{SPENT} <= 1000", "customer(?i, _)"), "1000"),
    (pair(f"{ORDERS} >= 3", f"?n = {ORDERS}, ?n <= 3", "customer(?i, _)"), "order("),
    (
        pair("spent(?i, ?t), ?t > 50", "spent(?i, ?t), ?t < 99", "customer(?i, _)")
        + f"\nderive spent(?i, {SPENT}) if customer(?i, _)",
        "51",
    ),
    (pair("?s > 5", "?s < 7").replace("rule b", "rule b group g") + "\nrule c if loose(_, ?g) then focus(?g)", "g)"),
    (
        pair("?s > 5", "?s < 7", "file(?i, ?s, seen)") + "\nrelation file(id, score, state)\n"
        "rule c if application(?i, ?s) then file(?i, ?s, new)\n"
        "rule d if file(state=new) as ?f then modify ?f(state=seen)",
        "application(1, 6)",
    ),
    (pair("?s >= 650", "?s <= 650"), "application(1, 650)"),
    (pair("?s > 600", "?s < 700"), "application(1, "),
    (pair("?s < 0", "?s < -500"), "application(1, -"),
    (pair("?s % 7 == 3", "?s * ?s == 289"), "application(1, 17)"),
    (pair("(?s < 5 or ?s > 900)", "?s in [7, 901]"), "application(1, 901)"),
    (pair("?s >= 650", "?s <= 650", "loose(?i, ?s)"), "loose(1, 650)"),
    (pair("?s > 0.5", "?s < 0.6", "order(?i, _, ?s, _)"), "0.5"),
    (pair("?s > 19.98", "?s < 20", "price(?i, ?s)"), "price(1, 19.99)"),
    (pair('?s >= date("2024-03-01")', '?s < date("2024-03-02")', "born(?i, ?s)"), "2024-03-01"),
    (pair('?s >= datetime("2024-03-01 09:00")', "hour(?s) < 10", "seen(?i, ?s)"), "2024-03-01"),
    (pair('starts_with(?s, "A")', 'ends_with(?s, "z")', "order(?i, ?s, _, _)"), "Az"),
    (pair("?t != bronze", "?t != silver", "order(?i, ?c, _, _), customer(?c, ?t)"), "gold"),
    (pair("not loose(?i, _)", "?s > 3"), "application(1, "),
    (pair("good(?i)", "not good(?i + 1), ?s < 651") + "\nderive good(?i) if application(?i, ?s), ?s >= 650", "650"),
    (pair("good(?i)", "?s < 651") + "\nrule c if application(?i, ?s), ?s >= 650 then good(?i)", "650"),
    (pair("?s > 5", "?s < 7").replace("rule b", "rule b group g") + "\nrule c if loose(_, go) then focus(g)", "go"),
    (pair("?s > 5", "not decision(?i, _)").replace("rule b", "rule b priority 1"), "application(1, "),
    (pair("?s > 5", "?s < 7") + ", tell(?i)\nfunction tell(?x)", None),
    ("rule a if order(?n, ?c, _, _) then decision(?c, ?n)", "order("),
    ("rule a if decision(?i, 1), application(?i, _) then decision(?i, 2)", "decision(1, 1)"),
    ("rule a then decision(1, yes), decision(1, no)", ""),
    ("rule a then forall (application(_, ?s): decision(1, ?s))", "application("),
    ("derive decision(?i, a) if application(?i, ?s), ?s >= 9\nderive decision(?i, b) if application(?i, 9)", "(1, 9)"),
    (
        "relation band(name, low, high) key name\nfacts band(x, 0, 500), band(y, 500, 900)\n"
        "rule a if application(?i, ?s), band(?b, ?l, ?h), ?l <= ?s <= ?h then decision(?i, ?b)",
        "application(1, 500)",
    ),
]
EXCLUSIVE = [
    KINDS + "\nrule c if loose(?i, _), not loose(?i, sick) then print(?i)",
    KINDS + "\nrule c if loose(?i, sick), loose(?j, paid) then print(count(loose(_, sick)))",
    KINDS + "\nrule c if loose(id=?i), loose(id=?i, value=sick) then print(?i)",
    PHASES + pair("?s < 500, phase(decide)", "?s < 300, phase(decide)"),
    REJECTING + pair("?s >= 650", "?s <= 650, loan(?i, years=1)", LOAN),
    pair(f"{AGE} >= 25", f"{AGE} < 25", "born(?i, ?s)"),
    pair(f"{SPENT} >= 1000", f"{SPENT} < 1000", "customer(?i, _)"),
    pair(f"{ORDERS} >= 3", f"{ORDERS} < 3", "customer(?i, _)"),
    pair("?s >= 650", "?s < 650"),
    pair("?s > 649", "?s < 650"),
    pair("?s >= 650", "?s < 650", "loose(?i, ?s)"),
    pair("?s % 2 == 0", "?s % 4 == 1"),
    pair("?t == gold", "?t != gold", "order(?i, ?c, _, _), customer(?c, ?t)"),
    pair("loose(?i, _)", "not loose(?i, _)"),
    pair("loose(?i, a)", "loose(?i, b)"),
    pair("?s > 1", "?s > 2").replace(", no)", ", yes)"),
    pair("not decision(?i, _)", "not decision(?i, _), ?s > 1"),
    pair("?s > 5", "not decision(?i, _)").replace("rule b", "rule b priority -1"),
    pair("?s > 5", "?s > 6").replace("then", "then not decision(?i, _),"),
    pair("?s > 5", "?s > 6").replace("then", "then not application(?i, ?s),"),
    pair("?s > 5", "?s > 6").replace("then", "then halt,"),
    pair("?s > 5, not done(?i)", "?s > 6, not done(?i)").replace("then", "then done(?i),"),
    pair("good(?i)", "poor(?i)")
    + "\nrule c if application(?i, ?s), ?s > 5 then good(?i)\nrule d if application(?i, ?s), ?s <= 5 then poor(?i)",
    pair("good(?i)", "not good(?i)") + "\nderive good(?i) if application(?i, ?s), ?s >= 650",
    "rule a if application(?i, ?s) then decision(?i, ?s * 2)",
    "rule a if order(_, ?c, _, _) then decision(?c, sum(?t for order(_, ?c, ?t, _)))",
    "rule a if decision(?i, 1) as ?d then retract ?d, decision(?i, 2)",
    "relation band(name, low, high) key name\nfacts band(x, 0, 500), band(y, 500, 900)\n"
    "rule a if application(?i, ?s), band(?b, ?l, ?h), ?l <= ?s < ?h then decision(?i, ?b)",
]


@pytest.mark.parametrize(("rules", "example"), CLASHING)
def test_a_clash_comes_with_an_input_that_shows_it(rules, example):
    (warning,) = clashes(HEAD + rules)
    if example is not None:
        assert example in warning.message
        really_clashes(HEAD + rules, warning)


@pytest.mark.parametrize("rules", EXCLUSIVE)
def test_statements_that_exclude_each_other(rules):
    assert clashes(HEAD + rules) == []


def test_an_example_is_small_and_positive_though_the_conditions_divide():
    text = f"""{HEAD}
relation loan(id: int, amount: decimal(2), term: int, collateral: decimal(2)) key id
derive secured(?l) if loan(?l, ?a, _, ?c), ?c > 0, ?a / ?c <= 0.8
derive heavy(?l) if loan(?l, ?a, ?n, _), round(?a / ?n, 2) * 12 > 30_000
derive large(?l) if loan(?l, ?a, _, _), ?a > 100_000, not secured(?l)
{pair("secured(?i)", "not heavy(?i), not large(?i)", "loan(id=?i)")}"""
    (warning,) = clashes(text)
    assert re.search(r"given loan\((\d\d?(\.00)?(, |\)$)){4}", warning.message)
    really_clashes(text, warning)


def test_a_clash_is_found_though_there_are_too_many_cases_to_list(monkeypatch):
    for limit in ("_MOST_CASES", "_CASES_TRIED"):
        monkeypatch.setattr(f"prodsys.authoring.lint.keys.clashes.{limit}", 1_000)
    choices = "(?s > 1 or ?s > 2 or ?s > 3), (?i > 1 or ?i > 2 or ?i > 3), (?s < 97 or ?s < 98 or ?s < 99)"
    (warning,) = clashes(text := HEAD + pair(choices, choices))
    really_clashes(text, warning)


def bands(count, width):
    rule = "rule r{0} if application(?i, ?s), {1} <= ?s < {2} then decision(?i, {0})"
    return HEAD + "\n".join(rule.format(n, 10 * n, 10 * n + width(n)) for n in range(count))


def test_one_overlap_among_many_bands():
    (warning,) = clashes(bands(120, lambda n: 10 + (n == 100)))
    assert "rule r101 and rule r100" in warning.message and "1010)" in warning.message


def test_a_search_that_is_cut_short_says_so():
    severities = [each.severity for each in clashes(bands(MOST_REPORTED + 3, lambda _: 11))]
    assert severities == ["note", *["warning"] * MOST_REPORTED]


def test_a_trial_that_runs_out_of_time_says_so(monkeypatch):
    endless = "derive n(0) if true\nderive n(?x + 1) if n(?x), ?x < 10 ** 12\nrule stop if n(-1) then halt\n"
    program = prodsys.parse(HEAD + endless + pair("?s > 1", "?s > 2"))
    monkeypatch.setattr("prodsys.authoring.lint.subject.TRIAL_SECONDS", 0.02)
    (note,) = [each for each in check(program) if each.code == "key-clash"]
    assert note.severity == "note" and "rule b" in note.message and "took too long" in note.message


def test_a_model_that_the_solver_refuses_is_not_taken_for_no_clash(monkeypatch):
    def refuse(*_, **__):
        raise prodsys.InputError("too large")

    monkeypatch.setattr("prodsys.authoring.lint.keys.examples.solutions", refuse)
    (note,) = clashes(HEAD + pair("?s > 1", "?s > 2"))
    assert (note.severity, note.hint) == ("note", "too large") and "could not tell whether rule b" in note.message


def test_a_limit_that_the_last_trial_reaches_is_not_taken_for_no_clash():
    subject = Subject(prodsys.parse(""), prodsys.Budget())
    with pytest.raises(prodsys.LimitReached), subject.trial():
        subject.budget.time_limit = 0
        subject.budget.check()
