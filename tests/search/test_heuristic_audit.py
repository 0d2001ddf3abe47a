"""The audit agrees with the definitions, applied by brute force."""

from types import SimpleNamespace

import networkx
import pytest

import prodsys
from prodsys import search
from tests.twins.graphs import admissible, random_graph, true_costs
from tests.twins.seeds import seeded

ROUNDING = 1e-9


def heuristic_for(rng, costs):
    return rng.choice(
        [
            admissible(rng, costs),
            {node: cost / 2 for node, cost in costs.items()},
            {node: cost + 1 for node, cost in costs.items()},
            {node: rng.randint(0, 3) for node in costs},
        ]
    )


@seeded(2)
def test_against_brute_force(rng):
    graph, goals = random_graph(rng)
    costs = true_costs(graph, goals)
    h, rival = heuristic_for(rng, costs), heuristic_for(rng, costs)
    nodes = networkx.descendants(graph, 0) | {0}
    edges = [edge for node in nodes for edge in graph.edges(node, data="weight")]
    culprits = {
        "admissible": {node for node in nodes if h[node] > costs[node] + ROUNDING},
        "monotonic": {a for a, b, cost in edges if h[a] > cost + h[b] + ROUNDING}
        | {g for g in goals & nodes if h[g] > 0},
        "more_informed": {node for node in nodes if h[node] + ROUNDING < rival[node]},
    }
    if not any(h[node] > rival[node] + ROUNDING for node in nodes):
        culprits["more_informed"].add(0)
    for limit in (100, rng.randint(0, len(nodes))):
        result = search.audit(graph, h.get, against=rival.get, start=0, goal=goals.__contains__, limit=limit)
        verdicts = {claim: getattr(result, claim) for claim in culprits}
        if limit >= len(nodes):
            assert verdicts == {claim: not found for claim, found in culprits.items()}
            assert result.states == len(nodes)
        else:
            assert True not in verdicts.values()
        assert result.status == ("gave_up" if None in verdicts.values() else "audited")
        assert result.counter_examples.keys() == {claim for claim in verdicts if verdicts[claim] is False}
        for claim, example in result.counter_examples.items():
            assert example.state in culprits[claim] and example.estimate == h[example.state]
            assert networkx.is_path(graph, path := [0, *example.path]) and path[-1] == example.state


def test_an_endless_space_gets_a_no_but_never_a_yes():
    space = SimpleNamespace(start=0, successors=lambda n: [("on", n + 1, 1)], is_goal=lambda n: n == 2)
    for stop in ({"limit": 50}, {"budget": prodsys.Budget(time_limit=0)}):
        assert search.audit(space, lambda _: 0, **stop)[:3] == ("gave_up", None, None)
        assert search.audit(space, lambda n: 9 * (n == 0), **stop)[:3] == ("audited", False, False)


def audit_chain(costs, estimates, against=None):
    graph = networkx.DiGraph((node, node + 1, {"weight": cost}) for node, cost in enumerate(costs))
    rival = against and against.__getitem__
    return search.audit(graph, estimates.__getitem__, against=rival, start=0, goal=len(costs))


@pytest.mark.parametrize(
    ("cost", "estimate"),
    [(10**10, 10**10 + 5), (2**53 - 2, 2**53 - 1), (10**10 + 0.5, 10**10 + 0.75), (1e-12, 2e-12), (0.5, 0.5 + 1e-12)],
)
def test_a_small_excess_is_no_rounding(cost, estimate):
    result = audit_chain([cost], [estimate, 0], against=[cost, 0])
    assert (result.admissible, result.monotonic, result.more_informed) == (False, False, True)
    explanation = f"the estimate is {estimate}, but a goal can be reached at a cost of {cost}"
    assert result.counter_examples["admissible"].explanation == explanation
    assert audit_chain([cost], [cost, 0], against=[estimate, 0]).counter_examples["more_informed"].bound == estimate


@pytest.mark.parametrize("length", [3, 10, 20_000])
@pytest.mark.parametrize("cost", [0.1, 0.7, 1 / 3, 1e-13, 1e9 + 0.1])
def test_the_rounding_of_a_long_sum_is_allowed_for(cost, length):
    result = audit_chain([cost] * length, [cost * left for left in range(length, -1, -1)])
    assert (result.admissible, result.monotonic) == (True, True)
