"""Each method keeps its promises on generated graphs."""

from itertools import pairwise
from math import inf
from random import Random

import networkx
import pytest
from hypothesis import note

from prodsys import search
from prodsys.search.options import METHODS
from tests.twins.graphs import admissible, random_graph, true_costs
from tests.twins.seeds import seeded

SETTINGS = {"generate-and-test": {"tries": 30}, "beam": {"width": 2}, "hill-climbing": {"restarts": 1, "jumps": 1}}


def found(graph, goals, method, heuristic=None):
    note((method, heuristic, goals, graph.edges(data="weight")))
    estimate = heuristic and heuristic.get
    result = search.find(
        graph, method, start=0, goal=goals.__contains__, heuristic=estimate, **SETTINGS.get(method, {})
    )
    if result.status == "solved":
        assert result.states[0] == 0 and result.states[-1] in goals
        assert result.actions == result.states[1:]
        assert all(graph.has_edge(*edge) for edge in pairwise(result.states))
        assert len(set(result.states)) == len(result.states)
        if not graph.is_multigraph():
            assert result.cost == pytest.approx(networkx.path_weight(graph, result.states, "weight"))
    return result


@seeded(2)
def test_each_method(rng):
    graph, goals = random_graph(rng)
    costs = true_costs(graph, goals)
    best = costs[0]
    for heuristic in (None, admissible(rng, costs)):
        for method, kind in METHODS.items():
            result = found(graph, goals, method, heuristic)
            if result.status != "solved":
                assert result.status == ("unsolvable" if kind.complete else "gave_up")
                assert result.reason and (best == inf or not kind.complete)
            elif kind.cheapest == "always" or result.optimal:
                assert result.cost == pytest.approx(best)
            elif kind.cheapest == "if costs are equal":
                assert len(result.actions) == true_costs(graph, goals, lambda *_: 1)[0]
            elif method == "weighted-astar":
                assert result.cost <= 2 * best + 1e-9


@seeded(0.5)
def test_a_misleading_heuristic_loses_no_path_and_proves_nothing(rng):
    graph, goals = random_graph(rng)
    heuristic = {node: rng.randint(0, 20) for node in graph}
    for method in (method for method, kind in METHODS.items() if kind.complete):
        result = found(graph, goals, method, heuristic)
        assert (result.status == "solved") == any(networkx.has_path(graph, 0, goal) for goal in goals)
        assert not result.optimal or result.cost == 0


def test_the_graphs_are_not_vacuous():
    results = []
    for rng in map(Random, range(300)):
        graph, goals = random_graph(rng)
        heuristic = admissible(rng, true_costs(graph, goals))
        results.append(search.find(graph, start=0, goal=goals.__contains__, heuristic=heuristic.get))
    assert any(result.status == "unsolvable" for result in results)
    assert any(result.stats["reopened"] for result in results)
    assert sum(len(result.actions or ()) > 2 for result in results) > 10
