"""The first schedule of very many intervals."""

from unittest.mock import patch

import pytest

import prodsys
from tests.constraints.methods.portfolios import MODELS
from tests.constraints.test_against_twin import compare
from tests.twins.seeds import seeded

ONE_AT_A_TIME = "no_overlap(s[?t], 1 + ?t % 7 for ?t in 1..200)"


@pytest.mark.parametrize(
    "constraints",
    [
        ONE_AT_A_TIME,
        "no_overlap(s[?t], 0.5 + ?t % 7 for ?t in 1..200)",
        "cumulative(5, s[?t], 1 + ?t % 7, 1 + ?t % 4 for ?t in 1..200), s[9] == 3",
        f"{ONE_AT_A_TIME}, forall (?t in 1..200: ?t * 37 % 500 <= s[?t] <= 900 + ?t)",
        f"{ONE_AT_A_TIME}, forall (?t in 1..150: s[?t + 50] + 300 <= s[?t]), s[200] in [5, 40, 77]",
        "forall (?r in 1..2: no_overlap(s[?t], 1 + ?t % 7 for ?t in 1..200, room[?t] == ?r))",
    ],
)
def test_it_takes_no_search(constraints):
    text = f"var s[1..200] in 0..2000\nvar room[1..200] in 1..2\nconstraint {constraints}"
    result = prodsys.solve(prodsys.parse(text), method="builtin")
    assert (result.status, result.stats["choices"]) == ("solved", 0)


def test_it_is_reported_before_the_search_begins():
    def stop(_):
        raise KeyboardInterrupt

    text = f"var s[1..200] in 0..2000\nconstraint {ONE_AT_A_TIME}\nminimize sum(s[?t] for ?t in 1..200)"
    result = prodsys.solve(prodsys.parse(text), method="builtin", on_solution=stop)
    assert (result.status, result.stats["choices"]) == ("solved", 0)


@pytest.mark.parametrize("kind", ["resource", "pairs"])
@seeded(0.08)
def test_the_search_after_it_loses_nothing(kind, rng):
    with patch("prodsys.constraints.methods.restarts._LEAST_FOR_A_LIST", 1):
        compare(MODELS[kind](rng), ["builtin"])
