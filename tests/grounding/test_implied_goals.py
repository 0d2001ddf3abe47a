"""A goal that rules out every place but one implies that one, if a thing is always somewhere."""

import pytest

import prodsys
from tests.grounding.tasks import Grounded

ROAD = """facts at(x, 1), at(y, 2)
operator move(?t, ?to: 1..9) if at(?t, ?p), abs(?p - ?to) == 1 then at(?t, ?to), not at(?t, ?p)
goal forall (at(_, ?p): ?p == 9)
"""


@pytest.mark.parametrize(
    ("more", "implied", "cost"),
    [
        ("", 2, 15),
        ("operator copy if at(x, 8) then at(x, 9)", 2, 15),
        ("operator scrap if at(x, 2) then not at(x, 2)", 1, 9),
        ("operator sell if at(y, 3) then not at(y, 3), sold(y)", 1, 10),
    ],
)
def test_only_what_every_plan_ends_with_is_added(more, implied, cost):
    assert sum(not literal & 1 for literal in Grounded(ROAD + more).task.goal) == implied
    assert prodsys.plan(prodsys.parse(ROAD + more), optimal=True).cost == cost
