"""Strongly connected components. Every run needs them, and importing networkx takes longer than a small run."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def components(edges: Mapping[Vertex, Collection[Vertex]], roots: Iterable[Vertex] | None = None) -> list[list[Vertex]]:
    """The components reachable from `roots` (or all), each after those it points to (Tarjan, 1972).

    Edges to vertices that are not keys are ignored.
    """
    found: list[list[Vertex]] = []
    lowest: dict[Vertex, int] = {}
    open_vertices: list[Vertex] = []
    closed = len(edges)
    for root in edges if roots is None else roots:
        if root in lowest or root not in edges:
            continue
        lowest[root] = 0
        open_vertices.append(root)
        path = [(root, 0, iter(edges[root]))]
        while path:
            vertex, place, successors = path[-1]
            following = next((v for v in successors if v in edges and v not in lowest), None)
            if following is not None:
                lowest[following] = len(open_vertices)
                path.append((following, len(open_vertices), iter(edges[following])))
                open_vertices.append(following)
                continue
            path.pop()
            lowest[vertex] = min(lowest[v] for v in (vertex, *edges[vertex]) if v in edges)
            if lowest[vertex] == place:
                found.append(open_vertices[place:])
                del open_vertices[place:]
                lowest.update(dict.fromkeys(found[-1], closed))
    return found


def is_cycle(component: list[Vertex], edges: Mapping[Vertex, Collection[Vertex]]) -> bool:
    return len(component) > 1 or component[0] in edges[component[0]]
