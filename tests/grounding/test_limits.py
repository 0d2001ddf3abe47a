"""What has no ground task of a workable size is refused, with the cause."""

import pytest

import prodsys
from prodsys.grounding import circuit, reachability
from prodsys.grounding.task import Ungroundable
from tests.grounding.tasks import Grounded

SET = "operator set(?n: 1..3) then p(?n)\n"
BOX = "relation box(size: int, tag: int)\nfacts box(1, 1)\n"
ENDLESS = "the operators keep making new values"
COMPUTED = "is computed from facts that change"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("facts n(0)\noperator up if n(?n) then n(?n + 1), not n(?n)", ENDLESS),
        ("facts n(1)\noperator add(?a, ?b) if n(?a), n(?b) then n(?a + ?b)", ENDLESS),
        ("facts s(x)\noperator repeat if s(?s) then s(?s + ?s), not s(?s)", ENDLESS),
        (SET + "derive q(?n) if p(?n)\nderive q(?n + 1) if q(?n)", ENDLESS),
        (SET + "operator note then total(count(p(_)))", COMPUTED),
        (SET + "operator note if ?n = count(p(_)) then total(?n)", COMPUTED),
        (SET + "operator note if p(count(p(_))) then done", COMPUTED),
        (SET + "operator note cost count(p(_)) then done", COMPUTED),
        (SET + "derive total(count(p(_))) if p(1)", COMPUTED),
        (SET + "facts bound(many)\ngoal bound(?b), count(p(_)) > ?b", "may raise an error"),
        ("operator pay(?n: 1..3) cost 2 - ?n then paid", "a cost of pay may be negative"),
        (BOX + "operator edit if box(_, _) as ?a, box(_, _) as ?b then modify ?a(size=2), retract ?b", "may meet"),
        (
            BOX + "operator edit if box(_, _) as ?a, box(_, _) as ?b then modify ?a(size=2), modify ?b(tag=2)",
            "may meet",
        ),
    ],
)
def test_the_cause_is_named(text, cause):
    with pytest.raises(Ungroundable, match=cause):
        Grounded(text)


def test_a_value_that_cannot_be_ground_is_located():
    with pytest.raises(Ungroundable, match=r"a value at \S+:3\b"):
        Grounded(SET + "operator note\n  then total(count(p(_)))")


def test_up_to_5000_new_values_are_allowed():
    counter = "facts n(0)\noperator up if n(?n), ?n < {} then n(?n + 1), not n(?n)"
    assert len(Grounded(counter.format(5000)).operators) == 5000
    with pytest.raises(Ungroundable, match=ENDLESS):
        Grounded(counter.format(5001))


def test_the_members_of_a_type_are_not_new_values():
    text = "type level = 0..6000\nfacts n(0)\noperator up if n(?n), ?n + 1 in level then n(?n + 1), not n(?n)"
    assert len(Grounded(text).operators) == 6000


def test_the_number_of_facts_and_operators_is_limited(monkeypatch):
    monkeypatch.setattr(reachability, "MAX_ROWS", 200)
    pairs = "operator join(?a: 1..10, ?b: 1..{}) then joined(?a, ?b)"
    assert len(Grounded(pairs.format(10)).operators) == 100
    with pytest.raises(Ungroundable, match="more than 200 ground facts and operators"):
        Grounded(pairs.format(11))


def test_the_work_is_limited(monkeypatch):
    monkeypatch.setattr(reachability, "_MAX_WORK", 1000)
    with pytest.raises(Ungroundable, match="too much work"):
        Grounded("operator join(?a: 1..400, ?b: 1..400) then joined(?a, ?b)")


def test_the_gates_of_a_sum_are_limited(monkeypatch):
    text = "operator set(?n: 1..12) then p(?n)\ngoal sum(?n * ?n for p(?n)) >= 300"
    assert Grounded(text).axioms
    monkeypatch.setattr(circuit, "_MAX_THRESHOLD_GATES", 50)
    with pytest.raises(Ungroundable, match="too many values"):
        Grounded(text)


def test_an_error_in_a_state_that_is_never_reached_leaves_the_task_to_the_lifted_space():
    text = """
facts n(1), coin
operator buy(?x: [a, b]) if coin then has(?x), not coin
operator crash if has(a), has(b), n(?n) then result(1 / (?n - 1))
goal has(a)"""
    with pytest.raises(prodsys.RunError, match="zero"):
        Grounded(text)
    result = prodsys.plan(prodsys.parse(text))
    assert (result.cost, result.stats["space"]) == (1, "lifted")
