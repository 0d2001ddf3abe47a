"""Ten times the facts or rules take about ten times the work, and one change costs what it affects."""

import pytest

import prodsys
from prodsys.matching.queries import Matcher
from tests.twins.eagerness import eager

SEATING = """
relation stage(name)
facts forall (?g in 1..n: guest(?g, ?g % 2)), last(0, 0), stage(assign)
rule seat
  if   stage(assign) as ?s, last(?seat, ?sex) as ?l, guest(?g, 1 - ?sex) as ?guest
  then retract ?guest, retract ?l, last(?seat + 1, 1 - ?sex), sits(?g, ?seat), modify ?s(name=check)
rule check if stage(check) as ?s then modify ?s(name=assign)
"""
CONTROL = """
relation control(turn)
facts forall (?i in 1..n: item(?i)), control(0)
rule consume if control(?t) as ?c, item(_) as ?item then retract ?item, modify ?c(turn=?t + 1)
"""
TOTAL = """
relation total(name, value)
facts forall (?i in 1..n: item(?i)), total(all, 0)
rule gather if total(name=all) as ?t, item(?i) then modify ?t(value=?t.value + ?i)
"""
MARKING = """
facts forall (?i in 1..n: item(?i)), go
rule mark if go, item(?i), not marked(?i) then marked(?i)
"""
UNREPORTED = 20_000  # an allowance for work that the cycle has done and not yet told the meter of
BATCH = 100_000  # the most of that, which a run of many firings reaches


def spent(engine):
    return engine._database.work


def engine_of(text, n, strategy="depth"):
    return prodsys.Engine(prodsys.parse(f"const n = {n}\n{text}"), strategy=strategy)


@pytest.mark.parametrize("strategy", ["depth", "breadth", "order"])
@pytest.mark.parametrize("text", [SEATING, CONTROL, TOTAL, MARKING], ids=["seating", "control", "total", "marking"])
def test_ten_times_the_facts(text, strategy):
    def work(n):
        engine = engine_of(text, n, strategy)
        assert engine.run().firings >= n
        return spent(engine)

    assert work(6000) < 13 * (work(600) + BATCH)


@pytest.mark.parametrize(
    "test", ["reading(?x), {0}0 <= ?x < {0}9", "reading({0}5), probe(_)"], ids=["ranges", "constants"]
)
def test_ten_times_the_rules_and_the_facts(test):
    def work(n):
        rules = (f"rule r{i} if {test.format(i)} then seen({i})" for i in range(1, n + 1))
        engine = engine_of("\n".join(["relation reading(x)\nfacts probe(1)", *rules]), n)
        engine.add_all("reading", [(10 * i + 5,) for i in range(1, n + 1)])
        assert engine.run().firings == n
        return spent(engine)

    assert work(1000) < 13 * (work(100) + UNREPORTED)


@pytest.mark.parametrize("strategy", ["depth", "breadth"])
def test_an_inner_loop_ends_when_the_fact_of_its_outer_loop_has_gone(strategy):
    text = """facts forall (?i in 1..n: job(?i), worker(?i)), go
rule assign if go, job(?j) as ?job, worker(?w) then retract ?job, does(?w, ?j)"""

    def work(n):
        engine = engine_of(text, n, strategy)
        engine.run()
        assert sorted(engine.facts("does")) == [(n if strategy == "depth" else 1, job) for job in range(1, n + 1)]
        return spent(engine)

    assert work(2000) < 13 * (work(200) + UNREPORTED)


def work_of_one_change(engine, relation, *row):
    for _ in range(3):  # the first may have a summary to build
        before = spent(engine)
        engine.remove(engine.add(relation, *row))
    return spent(engine) - before


def test_one_change_to_a_large_closure():
    text = """facts forall (?i in 1..n: edge(?i, ?i + 1))
derive path(?x, ?y) if edge(?x, ?y)
derive path(?x, ?z) if path(?x, ?y), edge(?y, ?z)"""
    small, large = engine_of(text, 20), engine_of(text, 200)
    assert len(large.facts("path")) == 20_100
    assert 0 < work_of_one_change(large, "edge", 0, 1) < 13 * work_of_one_change(small, "edge", 0, 1)
    assert 0 < work_of_one_change(large, "edge", 3, 5) < 13 * work_of_one_change(small, "edge", 3, 5)
    assert work_of_one_change(large, "edge", 3, 0) == work_of_one_change(small, "edge", 3, 0)


@pytest.mark.parametrize("function", ["sum", "mean", "min", "max"])
def test_one_change_to_a_large_aggregate(function):
    text = f"facts forall (?i in 1..n: item(?i, ?i))\nderive all(?s) if ?s = {function}(?w for item(_, ?w))"
    with eager():
        small, large = engine_of(text, 100), engine_of(text, 1000)
        assert work_of_one_change(large, "item", 0, -5) == work_of_one_change(small, "item", 0, -5) < 50


SALES = "relation sale(id: int, shop: int, at: int)\nrelation rate(shop: int, share: float)\nrelation paid(id: int)\n"
ONE_BY_ONE = {
    "a sum over a join": "derive d(?s) if ?s = sum(?t * ?r for sale(_, ?shop, ?t), rate(?shop, ?r))",
    "a count with a test": "derive d(?n) if ?n = count(sale(_, ?shop, _), ?shop > 1)",
    "the last string": "derive d(?s) if ?s = max(str(?t) for sale(_, _, ?t))",
    "a computed head": "derive d(?shop * ?t) if sale(_, ?shop, ?t)",
    "a quantifier": "derive d if forall (sale(?i, _, _): sale(?i, ?shop, _), rate(?shop, _))",
    "a window": "derive d(?i) if sale(?i, _, ?t), count(sale(_, _, ?u), ?t - 9 <= ?u <= ?t) > 1",
    "a window in a rule": "rule r if sale(?i, _, ?t), count(sale(_, _, ?u), ?t - 9 <= ?u <= ?t) > 1 then paid(?i)",
    "a distance": "derive d(?i, ?j) if sale(?i, _, ?t), sale(?j, _, ?u), abs(?u - ?t) <= 3",
    "a sum of large integers": "derive d(?s) if ?s = sum(2 ** 60 + ?t for sale(_, _, ?t))",
    "a band join": "derive d(?i, ?j) if sale(?i, _, ?t), sale(?j, _, ?u), ?t < ?u, ?u < ?t + 9",
}
AT_ONCE = {
    "the least": "rule r if sale(_, _, ?t) as ?s, ?t == min(?u for sale(_, _, ?u)) then retract ?s",
    "none before": "rule r if sale(_, _, ?t) as ?s, not (sale(_, _, ?u), ?u < ?t) then retract ?s",
    "a running total": "facts total(0)\nrule r if sale(?i, _, ?t), not paid(?i), total(?s) as ?f "
    "then paid(?i), retract ?f, total(?s + ?t + 1)",
    "the greatest, in a test": "derive d(?i) if sale(?i, ?shop, ?t), ?t == max(?u for sale(_, _, ?u))",
    "ranks": "derive d(?i, count(sale(_, _, ?u), ?u < ?t)) if sale(?i, _, ?t)",
    "all paid": "strategy breadth\nrule r if sale(?i, _, _), not paid(?i) then paid(?i)\n"
    "rule end priority 1 if forall (sale(?i, _, _): paid(?i)) then finished",
}


@pytest.fixture
def impatient(monkeypatch):
    """Summaries come due on tables that are small enough for the uncompiled matcher."""
    for name, value in {"expensive": 16, "patience": 2, "due": 500}.items():
        monkeypatch.setattr(Matcher, name, value)


@pytest.mark.parametrize("job", [*ONE_BY_ONE, *AT_ONCE])
def test_aggregates_and_comparisons_cost_what_a_change_affects(impatient, job):
    def work(n):
        engine = prodsys.Engine(prodsys.parse(SALES + (ONE_BY_ONE | AT_ONCE)[job]))
        engine.add_all("rate", [(shop, shop + 0.5) for shop in range(4)])
        rows = [(number, number % 4, 3 * (number * 7919 % n)) for number in range(n)]
        if job in AT_ONCE:
            engine.add_all("sale", rows)
            engine.run()
        else:
            for fact in [(engine.add("sale", *row), engine.run())[0] for row in rows][::2]:
                engine.remove(fact)
        return spent(engine)

    assert work(1200) < 10 * work(200)  # a square would be 36 times


def test_why_costs_what_it_shows(impatient):
    text = "facts at(0)\nderive reached(?x) if at(?x)\nderive reached(?x + 1) if reached(?x), ?x < n"

    def work(n):
        engine = engine_of(text, n)
        before, step, depth = spent(engine), engine.why(f"reached({n})"), 0
        while step.premises:
            step, depth = step.premises[0], depth + 1
        assert depth > n
        return spent(engine) - before

    assert 0 < work(1200) < 10 * work(200)
