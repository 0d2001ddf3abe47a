"""Random weighted graphs, with their true costs from networkx and heuristics to match."""

from math import inf

import networkx

# Sums of the first three kinds are exact.
COSTS = ([1], [0, 1, 2, 5], [0, 0.25, 0.5, 1.75], [0, 0.1, 0.2, 0.3, 0.7])


def random_graph(rng):
    """A graph that has the node 0, and its goals. It may have loops and parallel edges."""
    size, costs = rng.randint(1, 11), rng.choice(COSTS)
    graph = rng.choice([networkx.DiGraph, networkx.DiGraph, networkx.MultiDiGraph, networkx.Graph])()
    graph.add_nodes_from(range(size))
    for node in range(size):
        for _ in range(rng.randint(node == 0, 3 if graph.is_directed() else 2)):
            graph.add_edge(node, (node + rng.randint(-2, 3)) % size, weight=rng.choice(costs))
    return graph, {size // 2, rng.randrange(size // 2, size)}


def true_costs(graph, goals, weight="weight"):
    backwards = graph.reverse() if graph.is_directed() else graph
    found = networkx.multi_source_dijkstra_path_length(backwards, goals, weight=weight)
    return {node: found.get(node, inf) for node in graph}


def admissible(rng, costs):
    """Each estimate is drawn by itself, so they are seldom monotonic."""
    return {
        node: rng.choice([0, 9, inf] if cost == inf else [0, cost, cost, cost / 2, -3]) for node, cost in costs.items()
    }
