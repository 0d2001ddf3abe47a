"""A summary scans tables of its own, which the database does not have."""

import prodsys
from tests.twins.eagerness import eager


def test_no_index_is_made_for_the_groups_that_are_followed():
    text = "facts n(0), n(1), n(2), n(3), owns(a, 1), owns(b, 2), owns(b, 3)"
    query = "n(?x), n(?y), forall (owns((b if ?x >= ?y else a), ?n): ?x > 2)"
    with eager():
        engine = prodsys.Engine(prodsys.parse(text))
        assert len(engine.query(query)) == 4
        engine.change("not owns(b, 3)")
        assert len(engine.query(query)) == 4
        engine.change("not owns(b, 2)")
        assert len(engine.query(query)) == 10
