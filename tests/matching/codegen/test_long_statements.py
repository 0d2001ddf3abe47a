"""Statements with very many conditions."""

import pytest

import prodsys
from prodsys.matching.codegen import join_order


def chain(length):
    return ", ".join(f"e(?x{i}, ?x{i + 1})" for i in range(length))


@pytest.mark.parametrize("statement", ["derive d if {}", "facts forall ({}: d)"])
def test_ordering_looks_at_each_condition_a_few_times(monkeypatch, statement):
    looks, is_known = [], join_order.is_known
    monkeypatch.setattr(join_order, "is_known", lambda *arguments: looks.append(1) or is_known(*arguments))
    engine = prodsys.Engine(prodsys.parse("facts e(1, 1)\n" + statement.format(chain(300))))
    assert engine.facts("d")
    assert 300 < len(looks) < 300 * 30


def test_compiling_a_long_rule_heeds_the_budget(monkeypatch):
    engine = prodsys.Engine(prodsys.parse(f"facts e(1, 1)\nrule r if {chain(40)} then done"))
    checks = []
    monkeypatch.setattr(prodsys.Budget, "check", lambda _: checks.append(1))
    assert engine.run().firings == 1
    assert len(checks) >= 15
