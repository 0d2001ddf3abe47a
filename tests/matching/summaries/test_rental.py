"""When an ordered index is made."""

import gc

import pytest

import prodsys
from prodsys.matching.queries import Matcher
from prodsys.matching.summaries.tree import Tree


def trees():
    gc.collect()
    return sum(type(each) is Tree for each in gc.get_objects())


@pytest.mark.parametrize(("changes", "is_made"), [(1, True), (100, False)])
def test_not_if_following_the_changes_would_cost_more_than_it_saves(monkeypatch, changes, is_made):
    monkeypatch.setattr(Matcher, "due", 0)
    monkeypatch.setattr(Matcher, "patience", 2)
    engine, before = prodsys.Engine(prodsys.parse("relation event(at: int)")), trees()
    engine.add_all("event", [(at,) for at in range(1500)])
    for first in range(1500, 1500 + 8 * changes, changes):
        engine.add_all("event", [(at,) for at in range(first, first + changes)])
        assert len(engine.query("event(?t), ?t < ?limit", limit=3)) == 3
    assert (trees() > before) == is_made
