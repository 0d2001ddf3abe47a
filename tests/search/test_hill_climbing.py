from types import SimpleNamespace

import networkx
import pytest

import prodsys
from prodsys import search
from tests.twins.graphs import random_graph
from tests.twins.seeds import seeded

PLAIN = {"sideways": 0, "backtracks": 0, "jumps": 0, "restarts": 0}


def climb(estimates, start=0, **settings):
    """Along a row of places, whose last is the goal."""
    row = networkx.path_graph(len(estimates))
    options = {"heuristic": estimates.__getitem__, **PLAIN, **settings}
    return search.find(row, "hill-climbing", start=start, goal=len(estimates) - 1, **options)


def hills(heights):
    row = search.GraphSpace(networkx.path_graph(len(heights)), 0, 0)
    return SimpleNamespace(start=0, successors=row.successors, value=heights.__getitem__)


@pytest.mark.parametrize(
    ("estimates", "place"),
    [([5, 3, 4, 4, 0], "local maximum"), ([5, 3, 3, 3, 0], "plateau"), ([5, 3, 4, 2, 0], "ridge")],
)
def test_it_says_where_it_is_stuck(estimates, place):
    result = climb(estimates)
    assert result.status == "gave_up"
    assert result.reason.startswith(f"stuck on a {place}") and result.reason.endswith("(estimate 3)")
    summit = search.maximize(hills([-estimate for estimate in estimates]), **PLAIN)
    assert summit[:5] == (1, -3, (1,), place, "")


def test_simple_takes_the_first_move_that_helps_and_steepest_the_best():
    graph, estimates = networkx.DiGraph([(0, 1), (0, 2), (1, 3), (2, 3)]), [5, 4, 1, 0]
    for steepest, way in ((False, (1, 3)), (True, (2, 3))):
        options = {"heuristic": estimates.__getitem__, "steepest": steepest}
        assert search.find(graph, "hill-climbing", start=0, goal=3, **options).actions == way


def test_sideways_moves_are_counted_in_a_row():
    estimates = [5, 5, 5, 3, 3, 3, 0]
    assert (climb(estimates, sideways=1).status, climb(estimates, sideways=2).status) == ("gave_up", "solved")


def test_backtracking_takes_the_next_best_way():
    estimates = [2, 3, 5, 4, 1, 0]
    assert climb(estimates, 2, backtracks=1).status == "gave_up"
    assert climb(estimates, 2, backtracks=2).states == (2, 3, 4, 5)


@pytest.mark.parametrize("way_out", ["jumps", "restarts"])
def test_chance_gets_out_of_a_local_maximum_and_a_seed_repeats_it(way_out):
    one, other = (climb([1, 5, 4, 3, 0], seed=3, **{way_out: 30}) for _ in range(2))
    assert one.states == (0, 1, 2, 3, 4)
    assert one.stats["generated"] == other.stats["generated"]


def test_a_second_heuristic_leads_where_the_first_sees_no_way():
    first, second = [5, 3, 3, 3, 0], [0, 9, 8, 7, 9]
    assert climb(second).status == "gave_up"
    assert climb(first, heuristic=[first.__getitem__, second.__getitem__]).status == "solved"


def test_a_second_value_does_not_lead_away_from_the_best_by_the_first():
    first, second = [0, 9, 1, 0], [0, 1, 2, 3]
    assert search.maximize(hills(first), [first.__getitem__, second.__getitem__], **PLAIN).value == 9


@seeded(0.5)
def test_a_summit_is_reached_by_its_actions_and_is_what_it_is_called(rng):
    graph, _ = random_graph(rng)
    heights = [rng.randint(0, 6) for _ in graph]
    settings = {name: rng.randint(0, 3) for name in PLAIN}
    summit = search.maximize(
        search.GraphSpace(graph, 0, 0), heights.__getitem__, steepest=rng.random() < 0.5, **settings
    )
    path = [0, *summit.actions]
    assert networkx.is_path(graph, path) and path[-1] == summit.state and len(set(path)) == len(path)
    near = set(graph[summit.state]) - {summit.state}
    assert all(heights[node] <= summit.value == heights[summit.state] for node in near)
    places = {
        "dead end": not near,
        "ridge": any(heights[far] > summit.value for node in near for far in graph[node]),
        "plateau": any(heights[node] == summit.value for node in near),
        "local maximum": True,
    }
    assert summit.stuck == next(filter(places.get, places))


def test_a_limit_returns_the_best_so_far():
    slope = SimpleNamespace(start=0, successors=lambda n: [("up", n + 1, 1)], value=lambda n: n)
    summit = search.maximize(slope, budget=prodsys.Budget(time_limit=0))
    assert summit.value == len(summit.actions) > 0
    assert summit.stuck == "" and "time limit" in summit.reason


def test_a_value_is_needed():
    with pytest.raises(prodsys.InputError, match="no value"):
        search.maximize(SimpleNamespace(start=0, successors=list))
