"""Every kind of effect becomes adds and deletes, under conditions."""

import pytest

from tests.grounding.tasks import Grounded

START = "facts p(1), p(2), q(1)\noperator reset(?n: 1..2) then not p(?n), q(?n)\n"


@pytest.mark.parametrize(
    ("effects", "before", "after"),
    [
        ("q(2), not p(1)", "p(1) p(2)", "p(2) q(2)"),
        ("p(1), not p(1)", "p(1)", "p(1)"),
        ("not p(1), p(1)", "", "p(1)"),
        ("not p(7)", "p(1)", "p(1)"),
        ("not p(_)", "p(1) p(2) q(1)", "q(1)"),
        ("not p(_), p(2)", "p(1)", "p(2)"),
        ("forall (p(?n): q(?n))", "p(2)", "p(2) q(2)"),
        ("forall (p(?n): q(?n), not p(?n))", "p(1) p(2)", "q(1) q(2)"),
        ("forall (p(?n), not q(?n): not p(?n))", "p(1) p(2) q(1)", "p(1) q(1)"),
        ("forall (q(1): not p(_))", "p(1) p(2)", "p(1) p(2)"),
        ("forall (q(1): not p(_))", "p(1) p(2) q(1)", "q(1)"),
        ("forall (q(?m): forall (p(?n), ?n != ?m: not p(?n)))", "p(1) p(2) q(1)", "p(1) q(1)"),
        ("forall (p(1): not p(1)), forall (not p(1): p(1))", "p(1)", ""),
        ("forall (p(1): not p(1)), forall (not p(1): p(1))", "", "p(1)"),
        ("forall (p(?n) as ?f, q(?n): retract ?f)", "p(1) p(2) q(2)", "p(1) q(2)"),
    ],
)
def test_the_state_after_a_step(effects, before, after):
    assert Grounded(f"{START}operator act then {effects}").outcomes(*before.split())["act"] == set(after.split())


BOXES = "relation box(name: string, size: int)\nfacts box(a, 1), box(b, 2)\n"


def test_a_modify_deletes_the_fact_and_adds_one_with_its_other_fields():
    task = Grounded(BOXES + "operator grow(?x) if box(?x, ?s) as ?f, ?s < 3 then modify ?f(size=?s + 1)")
    assert set(task.atoms) == {"box(a, 1)", "box(a, 2)", "box(a, 3)", "box(b, 2)", "box(b, 3)"}
    assert task.outcomes("box(a, 1)", "box(b, 3)") == {"grow(a)": {"box(a, 2)", "box(b, 3)"}}


def test_a_modify_that_changes_nothing_keeps_the_fact():
    task = Grounded(BOXES + "operator flatten then forall (box(_, _) as ?f: modify ?f(size=1))")
    assert task.outcomes("box(a, 1)", "box(b, 2)") == {"flatten": {"box(a, 1)", "box(b, 1)"}}


def test_a_retract_deletes_only_the_fact_that_was_bound():
    task = Grounded(BOXES + "operator drop(?x) if box(?x, _) as ?f then retract ?f")
    assert task.outcomes("box(a, 1)", "box(b, 2)") == {"drop(a)": {"box(b, 2)"}, "drop(b)": {"box(a, 1)"}}
