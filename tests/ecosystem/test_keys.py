"""PDDL has no keys, so an export shows first that they are kept."""

import pytest

import prodsys
from prodsys.ecosystem.pddl import keys
from prodsys.ecosystem.pddl.exporting import export
from tests.planning.test_keys import CAREFUL, CARELESS

HAND = """relation on(block: string, place: string) key block
facts on(a, left)
operator lift(?p) if on(a, ?p) then not on(a, ?p), held
operator drop(?p) if held, ?p in [left, right] then on(a, ?p), not held
goal on(a, right)
"""


@pytest.mark.parametrize("text", [CAREFUL, HAND])
def test_a_key_that_is_kept_changes_nothing(text):
    without = text.replace(" key robot", "").replace(" key block", "")
    assert export(prodsys.parse(text)) == export(prodsys.parse(without))


def test_a_step_that_breaks_one_is_an_error():
    with pytest.raises(prodsys.RunError, match=r"asserted by the step go\(2\)"):
        export(prodsys.parse(CARELESS))


def test_one_that_is_not_settled_is_refused(monkeypatch):
    monkeypatch.setattr(keys, "_SEARCH", 5)
    late = (
        "facts n(0)\noperator tick if n(?n) then not n(?n), n(?n + 1)\noperator slip if n(1000000000) then on(a, floor)"
    )
    with pytest.raises(prodsys.InputError, match="cannot express the key of on"):
        export(prodsys.parse(HAND + late))
