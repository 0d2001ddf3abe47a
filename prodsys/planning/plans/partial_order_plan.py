"""A partial-order plan: steps that are ordered only where they must be, with their causal links."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from prodsys import display
from prodsys.steps import Step

if TYPE_CHECKING:
    from networkx import DiGraph


class CausalLink(NamedTuple):
    """A step makes a condition true for another. They are indexes into the plan; None is the start, or the goal."""

    giver: int | None
    condition: str
    user: int | None


class Refinement(NamedTuple):
    """A flaw that partial-order planning resolved, as its `event` tells, and what that did to the partial plan.

    Steps are numbered as they were added, after the start, 0, and the goal, 1.
    """

    event: tuple[str, str, dict[str, Any]]  # of the trace: the action, the subject and the details
    step: str | None  # that it added
    link: tuple[int, str, int] | None  # that it added; or the one that was threatened
    ordering: tuple[int, int] | None  # that ended the threat
    opened: tuple[tuple[str, int], ...]  # conditions, each with the step that needs it
    closed: tuple[str, int] | None


class PartialOrder:
    """Every order of the steps that keeps `orderings`, pairs of indexes, is a valid plan.

    It is `relaxed` if it was made from a sequential plan, and not found by partial-order planning.
    """

    def __init__(
        self, steps: Sequence[Step], links: Iterable[CausalLink], pairs: Iterable[tuple[int, int]], relaxed: bool
    ) -> None:
        self.steps = tuple(steps)
        self.links = tuple(dict.fromkeys(links))
        self.relaxed = relaxed
        self.refinements: tuple[Refinement, ...] = ()  # by which partial-order planning came to it
        followers: list[set[int]] = [set() for _ in steps]
        for first, second in pairs:
            followers[first].add(second)
        # Keep only the pairs that do not follow from others.
        later = [0] * len(steps)
        kept = []
        for first in reversed(range(len(steps))):
            for second in sorted(followers[first]):
                if not later[first] >> second & 1:
                    kept.append((first, second))
                    later[first] |= later[second] | 1 << second
        self.orderings = tuple(sorted(kept))

    @property
    def stages(self) -> list[list[int]]:
        """The steps by the earliest stage at which each can be taken. Those of a stage can run in parallel."""
        depths = [0] * len(self.steps)
        for first, second in self.orderings:
            depths[second] = max(depths[second], depths[first] + 1)
        stages: list[list[int]] = [[] for _ in range(max(depths, default=-1) + 1)]
        for step, depth in enumerate(depths):
            stages[depth].append(step)
        return stages

    @property
    def graph(self) -> DiGraph:
        """A networkx DiGraph. The nodes are the indexes, each with its `step` as text, and "start" and "goal".

        An edge's `conditions` are those of its causal links, one a line; one with none only orders.
        """
        import networkx

        from prodsys.graph_attributes import make_plain

        graph = networkx.DiGraph(relaxed=self.relaxed)
        graph.add_nodes_from(["start", *((index, {"step": step}) for index, step in enumerate(self.steps)), "goal"])
        graph.add_edges_from(self.orderings, conditions=())
        indexes = range(len(self.steps))
        graph.add_edges_from([("start", index) for index in indexes if not graph.in_degree(index)], conditions=())
        graph.add_edges_from([(index, "goal") for index in indexes if not graph.out_degree(index)], conditions=())
        for giver, condition, user in self.links:
            ends = "start" if giver is None else giver, "goal" if user is None else user
            graph.add_edge(*ends, conditions=(*graph.get_edge_data(*ends, {}).get("conditions", ()), condition))
        for node, data in graph.nodes(data=True):
            data["label"], data["kind"] = (f"{node + 1}. {data['step']}", "step") if "step" in data else (node, node)
        for _, _, data in graph.edges(data=True):
            data["kind"] = "link" if data["conditions"] else "order"
            data["label"] = data["conditions"] = "\n".join(data["conditions"])
        make_plain(graph)
        return graph

    def to_dict(self) -> dict[str, Any]:
        return display.renderer.data(self)

    def _repr_html_(self) -> str:
        return display.renderer.html(self)
