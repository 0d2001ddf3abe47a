"""Statements with very many conditions."""

import pytest

import prodsys


def chain(length):
    return ", ".join(f"e(?x{i}, ?x{i + 1})" for i in range(length))


@pytest.mark.parametrize("statement", ["derive d if {}", "facts forall ({}: d)", "rule r if {} then d"])
def test_hundreds_of_conditions(statement):
    engine = prodsys.Engine(prodsys.parse("facts e(1, 1)\n" + statement.format(chain(300))))
    engine.run()
    assert engine.facts("d")


def test_planning_a_long_rule_heeds_the_budget(monkeypatch):
    engine = prodsys.Engine(prodsys.parse(f"facts e(1, 1)\nrule r if {chain(200)} then done"))
    checks = []
    monkeypatch.setattr(prodsys.Budget, "check", lambda _: checks.append(1))
    assert engine.run().firings == 1
    assert len(checks) >= 10
