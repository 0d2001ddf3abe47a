"""Ten times the facts or rules take about ten times the work, and one change costs what it affects."""

import pytest

import prodsys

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
    return engine._database.meter.spent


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
    for _ in range(2):  # the first may have a summary to build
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
    small, large = engine_of(text, 100), engine_of(text, 1000)
    assert work_of_one_change(large, "item", 0, -5) == work_of_one_change(small, "item", 0, -5) < 50
