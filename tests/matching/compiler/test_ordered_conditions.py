"""Where the order of matches shows, it is the written order of the conditions, whatever the join order."""

import pytest

import prodsys
from tests.twins.matcher import World

PAIRS = [(1, 1), (1, 2), (2, 1), (2, 2), (3, 1), (3, 2)]


@pytest.mark.parametrize("conditions", ["?i in 1..3, ?j in 1..2", "big(?i), small(?j)"])
def test_initial_facts_of_a_forall(conditions):
    program = prodsys.parse(f"facts big(1), big(2), big(3), small(1), small(2), forall ({conditions}: pair(?i, ?j))")
    assert [row for relation, row in program.facts if relation == "pair"] == PAIRS


def test_members_of_a_type_made_from_conditions():
    program = prodsys.parse("type cell = 10 * ?i + ?j for ?i in 1..3, ?j in 1..2")
    assert list(program.types["cell"]) == [10 * i + j for i, j in PAIRS]


def test_the_twin_keeps_written_order_when_a_condition_must_wait():
    program = prodsys.parse("facts p(3), p(2)\nrule r if ?i in 1..?n, p(?n) then halt")
    matches = World(program).matches(program.rules[0].conditions)
    assert [(match.bindings["?i"], match.bindings["?n"]) for match in matches] == [
        (1, 3),
        (1, 2),
        (2, 3),
        (2, 2),
        (3, 3),
    ]
    assert matches[0].facts == (("p", (3,)),)
