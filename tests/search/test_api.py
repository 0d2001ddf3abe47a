"""Long paths, memory, dead ends, limits and bad input."""

from math import inf, nan
from types import SimpleNamespace

import networkx
import pytest

import prodsys
from prodsys import search
from prodsys.search.object_space import ObjectSpace
from prodsys.search.options import METHODS
from tests.twins.stacks import shallow_stack


def space(successors, is_goal=lambda state: False, start=0, **more):
    return SimpleNamespace(start=start, successors=successors, is_goal=is_goal, **more)


def line(length):
    return space(lambda n: [("on", n + 1, 1)], lambda n: n == length, heuristic=lambda n: length - n)


@pytest.mark.parametrize("method", METHODS)
def test_nothing_recurses_with_the_length_of_a_path(method):
    # The blind methods that start over take quadratic time, so they get a short path.
    length = {"iterative-deepening": 150, "generate-and-test": 3}.get(method, 3000)
    search.find(line(1), method)
    with shallow_stack():
        result = search.find(line(length), method)
    assert result.cost == length


@pytest.mark.parametrize("method", ["iterative-deepening", "idastar"])
def test_deepening_remembers_only_the_path(method, monkeypatch):
    sizes, offer = [], ObjectSpace.offer

    def watched(self, edges):
        offer(self, edges)
        sizes.append((len(self.states), len(self.edges)))

    monkeypatch.setattr(ObjectSpace, "offer", watched)
    result = search.find(space(lambda n: [(0, 2 * n, 1), (1, 2 * n + 1, 1)], lambda n: n == 2047, start=1), method)
    assert result.cost == 10 and result.stats["expanded"] > 2000
    assert max(sizes) == (11, 22)
    assert result.stats["peak_closed"] == 11 and result.stats["peak_open"] <= 12


@pytest.mark.parametrize("method", ["breadth-first", "depth-first", "uniform-cost", "best-first", "astar"])
def test_dead_ends_are_counted_and_pruned(method):
    graph = networkx.DiGraph([(0, "stop"), (0, "trap"), ("trap", "beyond"), (0, 1), (1, 2), (2, 3)])
    seen = []
    result = search.find(
        graph,
        method,
        start=0,
        goal=3,
        heuristic=lambda node: inf if node == "trap" else 0,
        trace=lambda what, state, _: seen.append((what, state)),
    )
    assert result.stats["dead_ends"] == 2
    assert ("dead end", "trap") in seen and seen[-1] == ("goal", 3)
    assert "beyond" not in [state for _, state in seen]


@pytest.mark.parametrize("method", METHODS)
def test_a_limit_gives_up(method):
    endless = space(lambda n: [("on", n + 1, 1)], heuristic=lambda n: 1 / (n + 1))
    result = search.find(endless, method, budget=prodsys.Budget(time_limit=0))
    assert result.status == "gave_up" and "time limit" in result.reason


def test_a_wider_beam_gets_past_a_lure():
    graph = networkx.DiGraph([(0, "lure"), (0, "way"), ("way", "end")])
    ask = {"start": 0, "goal": "end", "heuristic": lambda node: node == "way"}
    assert search.find(graph, "greedy", **ask).status == search.find(graph, "beam", width=1, **ask).status == "gave_up"
    assert search.find(graph, "beam", width=2, **ask).actions == ("way", "end")


def test_a_graph_may_keep_its_costs_under_another_name():
    graph = networkx.Graph([(0, 1, {"km": 1}), (1, 2, {"km": 1}), (0, 2, {"km": 5})])
    assert search.find(search.GraphSpace(graph, 0, 2, weight="km")).states == (0, 1, 2)


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        (line(1), {"method": "astr"}, "did you mean astar"),
        (line(1), {"widht": 2}, "did you mean width"),
        (line(1), {"width": 2}, "setting of beam"),
        (line(1), {"method": "beam", "width": 0}, "1 or more"),
        (line(1), {"heuristic": "ff"}, "function of the state"),
        (line(1), {"heuristic": [abs, abs]}, "one heuristic"),
        (line(1), {"goal": 1}, "networkx graph"),
        (line(1), {"heuristic": lambda _: nan}, "heuristic of 0 is nan"),
        (networkx.path_graph(2), {}, "start= and goal="),
        (networkx.path_graph(2), {"start": 0}, "start= and goal="),
        (networkx.path_graph(2), {"start": 0, "goal": 5}, "no node 5"),
        (space(lambda _: [1]), {}, "action, state, cost"),
        (space(lambda _: [("a", 1, -1)]), {}, "costs -1"),
        (space(lambda _: [("a", [], 1)]), {}, "not hashable"),
    ],
)
def test_bad_input(subject, options, message):
    with pytest.raises(prodsys.Error, match=message):
        search.find(subject, **options)


class Stairs:
    start = 0

    def successors(self, step):
        return [("up", step + 1, 1)]

    def is_goal(self, step):
        return step == 2


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        (Stairs, {}, r"pass Stairs\(\)"),
        (type("Lazy", (Stairs,), {"start": lambda self: 0})(), {}, "not a method"),
        (type("Silent", (Stairs,), {"successors": lambda self, step: None})(), {}, "successors of 0 are None"),
        (Stairs(), {"budget": 10}, "expected a Budget"),
    ],
)
def test_a_newcomers_slips_are_named(space, options, message):
    with pytest.raises(prodsys.Error, match=message):
        prodsys.search.find(space, **options)
