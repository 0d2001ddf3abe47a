"""Chains and networks of precedences take propagations in proportion to their size, however they are written."""

from random import Random
from unittest.mock import patch

import networkx as nx
import pytest

import prodsys
from tests.constraints.test_against_twin import KINDS, compare
from tests.twins.constraints import RandomModel
from tests.twins.seeds import seeded


def each(condition):
    return f"constraint forall (?i in 1..n - 1: {condition})\n"


CHAIN = each("x[?i] < x[?i + 1]")
OBSTACLE = "var a, b in 1..2\nconstraint a != b\n"
TOTAL = "sum(x[?i] for ?i in 1..n)"
# Each with its best objective, for a size and the top of the domains.
MODELS = {
    "rising": (CHAIN, None),
    "falling": (each("x[?i] > x[?i + 1]"), None),
    "not falling": (each("x[?i] <= x[?i + 1]") + "constraint x[1] > 5", None),
    "with gaps": (each("x[?i] + ?i % 2 <= x[?i + 1]"), None),
    "equal steps": (each("x[?i + 1] + 1 == x[?i]"), None),
    "bounded steps": (each("1 <= x[?i + 1] - x[?i] <= 3"), None),
    "a tree": ("constraint forall (?i in 2..n: x[?i // 2] < x[?i])", None),
    "starts and ends": (
        "var e[1..n] in 1..top + 1\n" + each("e[?i + 1] <= x[?i], e[?i + 1] == x[?i + 1] + 1") + "minimize x[1]",
        lambda n, top: n,
    ),
    "earliest end": (CHAIN + "minimize x[n]", lambda n, top: n),
    "latest start": (CHAIN + "maximize x[1]", lambda n, top: top - n + 1),
    "least span": (CHAIN + "minimize x[n] - x[1]", lambda n, top: n - 1),
    "least sum": (CHAIN + OBSTACLE + f"minimize {TOTAL}", lambda n, top: n * (n + 1) // 2),
    "greatest sum": (CHAIN + f"maximize {TOTAL}", lambda n, top: n * top - n * (n - 1) // 2),
}


def solved(text, size, top, **options):
    return prodsys.solve(
        prodsys.parse(f"const n = {size}\nconst top = {top}\nvar x[1..n] in 1..top\n{text}"), **options
    )


@pytest.mark.parametrize("top", [1000, 2500, 10**9])
@pytest.mark.parametrize("name", MODELS)
def test_a_chain_is_linear(name, top):
    text, best = MODELS[name]
    result = solved(text, 1000, top)
    assert result.status == "solved" and result.objective == (best and best(1000, top))
    assert result.optimal == bool(best)
    assert result.stats["propagations"] < 150 * 1000 and result.stats["choices"] < 100


@pytest.mark.parametrize("method", ["auto", "propagation"])
@pytest.mark.parametrize("reach", [1, 5])
def test_shuffled_precedences_are_linear(reach, method):
    rng = Random(reach)
    order = rng.sample(range(1, 1001), 1000)
    edges = [(order[rng.randrange(max(i - reach, 0), i)], order[i]) for i in range(1, 1000) for _ in range(2)]
    rng.shuffle(edges)
    text = f"facts {', '.join(f'before{edge}' for edge in edges)}\nconstraint forall (before(?i, ?j): x[?i] < x[?j])\n"
    result = solved(text + "minimize max(x[?i] for ?i in 1..n)", 1000, 1000, method=method)
    assert result.optimal and result.objective == nx.dag_longest_path_length(nx.DiGraph(edges)) + 1
    assert result.stats["propagations"] < 40 * 1000


def test_a_long_cycle_is_refuted_without_going_through_the_range():
    result = solved(CHAIN + "constraint x[n] < x[1]", 1000, 10**9)
    assert result.status == "unsolvable" and result.stats["propagations"] < 200 * 1000


@pytest.mark.parametrize("kind", KINDS)
@seeded(0.3)
def test_a_dive_changes_no_answer(kind, rng):
    with patch("prodsys.constraints.methods.restarts._LEAST_FOR_A_DIVE", 0):
        compare(RandomModel(rng, **KINDS[kind]), ["auto"])
