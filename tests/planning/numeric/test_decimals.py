"""Amounts of money are planned with exactly, and as numbers."""

from decimal import Decimal

import pytest

import prodsys
from prodsys.ecosystem.pddl import export

STEP = "relation cash(amount: {kind})\nfacts cash({0})\noperator go if cash(?c), {test} then cash({1}), not cash(?c)\n"
JOBS = """facts forall (?i in 1..{count}: job(?i, 10 + ?i % 7 * 2))
facts runner(small, 1, decimal("0.10")), runner(big, 2, decimal("0.30"))
capacity small, 2
capacity big, 2
goal forall (job(?j, _): built(?j))
operator build(?j, ?r) duration ?m / ?speed uses ?r if job(?j, ?m), runner(?r, ?speed, ?price), not built(?j)"""
FUEL = """relation wallet(amount: decimal(2))
facts wallet({}), at(a), fuel(0), road(a, b, 12), road(b, c, 30), pump(a, decimal(1.799)), pump(b, decimal(1.65))
operator buy if at(?x), pump(?x, ?price), fuel(?f), ?f < 40, wallet(?w), ?bill = round(?price * 6, 2, up), ?w >= ?bill
  then fuel(?f + 6), not fuel(?f), wallet(?w - ?bill), not wallet(?w)
operator drive(?to) if at(?x), road(?x, ?to, ?need), fuel(?f), ?f >= ?need
  then at(?to), not at(?x), fuel(?f - ?need), not fuel(?f)
goal at(c)"""
BANK = """relation account(id: string, balance: decimal(2))
facts account(giro, 100.10), account(savings, 50)
operator move(?from, ?to, ?sum: [10, 25.05]) if account(?from, ?a) as ?x, account(?to, ?b) as ?y, ?from != ?to,
    ?fee = max(round(decimal(?sum) * 0.015, 2, half_up), 0.2), ?a >= ?sum + ?fee
  then modify ?x(balance=?a - ?sum - ?fee), modify ?y(balance=?b + ?sum)
operator wait if account(savings, ?b) as ?y, ?b < 200 then modify ?y(balance=?b + round(?b * 0.04 / 12, 2))
goal account(savings, 85.22), account(giro, ?g), ?g >= 64.47"""


@pytest.fixture(autouse=True)
def always_numbers(monkeypatch):
    monkeypatch.setattr("prodsys.grounding.choice._MOST_TRIAL", 0)


def planned(text, **options):
    return prodsys.plan(prodsys.parse(text), **options)


def stepping(first, value, goal, test="true", kind="decimal(2)"):
    return STEP.format(first, value, test=test, kind=kind) + f"goal cash(?c), {goal}"


@pytest.mark.parametrize("kind", ["decimal", "decimal(2)", "decimal(30)"])
def test_tenths_add_up(kind):
    result = planned(stepping(0.1, "?c + 0.2", "?c == 30.3", kind=kind), optimal=True)
    assert (len(result.plan), result.optimal, result.stats["numbers"]) == (151, True, 1)


@pytest.mark.parametrize(("wallet", "status"), [("71.10", "solved"), ("71.09", "unsolvable")])
def test_fuel_is_bought_to_the_cent(wallet, status):
    result = planned(FUEL.format(wallet))
    assert (result.status, result.stats["numbers"]) == (status, 2)


def test_fees_and_interest_are_rounded():
    result = planned(BANK, optimal=True)
    assert [step.name for step in result.plan] == ["wait", "move", "move"]
    assert result.stats["numbers"] == 2


@pytest.mark.parametrize(("budget", "status"), [("9.60", "solved"), ("9.59", "unsolvable")])
def test_a_budget_over_a_sum(budget, status):
    text = JOBS.format(count=6) + " then built(?j), bill(?j, ?price * ?m / ?speed)\n"
    text = text.replace("10 + ?i % 7 * 2", "9 + ?i * 2") + f"constraint sum(?x for bill(_, ?x)) <= {budget}"
    result = planned(text)
    assert (result.status, result.stats["space"]) == (status, "ground")


def test_a_long_sum_is_ground():
    text = JOBS.format(count=30) + " then built(?j), bill(?j, ?price * ?m / ?speed)\n"
    assert planned(text + "constraint sum(?x for bill(_, ?x)) <= 60", heuristic="ff").stats["space"] == "ground"


def test_of_the_cheapest_plans_a_short_one_is_taken():
    text = JOBS.format(count=4).replace("0.30", "0.20") + ", spent(?x) as ?s\n"
    text += "  then built(?j), modify ?s(amount=?x + ?price * ?m / ?speed)\n"
    result = planned(text + "relation spent(amount: decimal(2))\nfacts spent(0)\nminimize the(?x for spent(?x))")
    assert (result.objective, result.makespan) == (Decimal("6.00"), 30)


def test_a_duration_is_in_its_own_unit():
    text = stepping(0.25, "?c + 0.25", "?c == 1").replace("operator go", "operator go duration ?c * 2")
    result = planned(text)
    assert (result.makespan, result.stats["space"]) == (3, "ground")


def test_an_objective_that_is_no_cost_is_proved():
    text = stepping(0.1, "?c + 0.15", "true", "?c < 2") + "\nminimize the(abs(?c - 1.04) for cash(?c))"
    result = planned(text, optimal=True)
    assert (result.objective, result.optimal) == (Decimal("0.04"), True)


def test_a_shortfall_is_in_the_programs_amounts():
    result = planned(stepping(10.5, "?c - 0.25", "?c * 1.2 >= 19.99"))
    assert "`cash * 1.2 >= 19.99`" in result.reason
    assert "`cash` is 10.50 at the start, and never more than 10.50" in result.reason


def test_a_near_miss_is_in_the_programs_amounts():
    text = (
        "facts n(0)\noperator tick if n(?n), ?n < 3, cash(?c) then n(?n + 1), not n(?n), cash(?c + 0.7), not cash(?c)"
    )
    result = planned("relation cash(amount: decimal(2))\nfacts cash(0)\n" + text + "\ngoal cash(?c), ?c > 2.105")
    assert "the goal needs `cash > 2.105`, but `cash` is at most 2.10" in result.reason


def test_too_many_places_for_the_field_are_an_error():
    with pytest.raises(prodsys.RunError, match=r"0\.125"):
        planned(stepping(1, "?c / 2", "?c < 0.2"))


@pytest.mark.parametrize(
    ("text", "length"),
    [
        (stepping(1, "?c * 1.05", "?c > 2", kind="decimal"), 15),
        (stepping(1, "?c / 3", "?c < 0.01", kind="decimal"), 5),
        (stepping("90071992547409.90", "?c + 0.01", '?c == decimal("90071992547409.95")'), 5),
        (stepping(0, "?c + 0.5", "decimal(?c) * 3 == 4.5", kind="float"), 3),
    ],
    ids=["growing places", "a quotient", "past 2**53", "a fraction in a float"],
)
def test_what_units_cannot_hold_is_still_exact(text, length):
    assert len(planned(text, optimal=True).plan) == length


def test_other_fields_stay_numbers_beside_decimals_that_cannot():
    text = stepping(9, "?c / 3", "?c == 1, n(500)", "?c > 1", "decimal")
    result = planned(text + "\nfacts n(0)\noperator tick if n(?n) then n(?n + 1), not n(?n)")
    assert (result.status, result.stats["space"], result.stats["numbers"]) == ("solved", "ground", 1)


@pytest.mark.parametrize(
    ("test", "length"), [("?t = bill(), ?t + 0.1 + 0.2 == 0.3", 1), ("bill() + 0.1 + 0.2 == 0.3", 0)]
)
def test_a_sum_of_nothing_is_a_decimal_only_where_the_program_makes_it_one(test, length):
    text = "function bill() = sum(?x for paid(?x))\noperator pay then paid(decimal(1))\n"
    text += stepping(0, "?c + 1", "?c == 1", test.replace("==", "+ 0 * ?c ==") + ", ?c < 1")
    assert len(planned(text).plan or ()) == len(planned(text, lifted=True).plan or ()) == length


def test_an_export_counts_cents():
    exported = export(prodsys.parse(stepping(0.1, "?c + 0.2", "?c == 0.3", "?c < 9")), numeric=True)
    assert "; cash counts units of 0.01." in exported.domain
    assert "(increase (cash) 20)" in exported.domain
    assert len(prodsys.plan(prodsys.parse(exported.domain + exported.problem)).plan) == 1


@pytest.mark.parametrize(
    ("value", "cause"),
    [("?c * 1.05", "more than 15 places"), ("round(?c * 1.05, 2)", "`round` of a number that changes")],
)
def test_an_export_names_what_it_cannot_count(value, cause):
    with pytest.raises(prodsys.InputError, match=cause):
        export(prodsys.parse(stepping(1, value, "?c > 2", kind="decimal")), numeric=True)
