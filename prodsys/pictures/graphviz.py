"""Graphs in the DOT language, and as Graphviz lays them out."""

from __future__ import annotations

import subprocess
from itertools import islice
from typing import TYPE_CHECKING

from prodsys.errors import InputError
from prodsys.pictures.formats import graphviz
from prodsys.pictures.markup import clipped
from prodsys.pictures.right_to_left import isolated

if TYPE_CHECKING:
    from networkx import DiGraph

MOST_NODES = 300  # for Graphviz, whose time grows faster than the graph
MOST_EDGES = 600
_SECONDS = 30
_LARGEST_INCHES = 60
_BLUE, _GREEN = 'fillcolor="#e4edfd", color="#2f62d0"', 'fillcolor="#e1f5e7", color="#1b7f45"'
_RED, _AMBER = 'fillcolor="#fde7e6", color="#bf3630"', 'fillcolor="#fdf1d7", color="#9a6700"'
_NODE_STYLES = {
    **dict.fromkeys(("step", "firing", "max", "variable"), _BLUE),
    **dict.fromkeys(("goal", "fired", "answered", "value", "solved"), _GREEN),
    **dict.fromkeys(("failure", "min"), _RED),
    **dict.fromkeys(("derived", "chance", "task"), _AMBER),
    **dict.fromkeys(("pruned", "cut", "forgotten", "changed"), 'style="rounded,dashed", fontcolor="#777777"'),
}
_EDGE_STYLES = {"order": "style=dashed", "pruned": "style=dashed", "best": 'penwidth=2.5, color="#2f62d0"'}
# Graphviz reads entities and backslashes even between quotes.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;", "\n": "\\n"})


def _quoted(text: str) -> str:
    lines = text.split("\n")
    shown = [isolated(clipped(line)) for line in lines[:12]]
    if len(lines) > 12:
        shown.append("…")
    return '"' + "\n".join(shown).translate(_ESCAPES) + '"'


def dot_text(graph: DiGraph) -> str:
    caption = "\n".join(filter(None, map(graph.graph.get, ("label", "left_out"))))
    direction = graph.graph.get("rankdir", "TB")
    lines = [
        "digraph prodsys {",
        f'  graph [label={_quoted(caption)}, labelloc=t, fontname="Helvetica", rankdir={direction}];',
        '  node [shape=box, style="rounded,filled", fillcolor="#f3f4f6", color="#8a919e", fontname="Helvetica"];',
        '  edge [color="#6b7280", fontname="Helvetica", fontsize=11];',
    ]
    names = {node: f"n{number}" for number, node in enumerate(graph)}
    for node, data in graph.nodes(data=True):
        lines.append(f"  {names[node]} [{_attributes(data, _NODE_STYLES)}];")
    for tail, head, data in graph.edges(data=True):
        lines.append(f"  {names[tail]} -> {names[head]} [{_attributes(data, _EDGE_STYLES)}];")
    return "\n".join([*lines, "}\n"])


def _attributes(data: dict[str, str], styles: dict[str, str]) -> str:
    return ", ".join(filter(None, (f"label={_quoted(data.get('label', ''))}", styles.get(data.get("kind", "")))))


def trimmed(graph: DiGraph, most_nodes: int = MOST_NODES, most_edges: int = MOST_EDGES) -> DiGraph:
    """The first nodes, and the first edges between them. Its `left_out` says what is missing."""
    if len(graph) <= most_nodes and graph.size() <= most_edges:
        return graph
    part = type(graph)(**graph.graph)
    part.add_nodes_from(islice(graph.nodes(data=True), most_nodes))
    edges = ((tail, head, data) for tail, head, data in graph.edges(list(part), data=True) if head in part)
    part.add_edges_from(islice(edges, most_edges))
    said = f"Showing {len(part):,} of {len(graph):,} nodes and {part.size():,} of {graph.size():,} edges."
    part.graph["left_out"] = f"{graph.graph.get('left_out', '')}\n{said}".strip()
    return part


def laid_out(graph: DiGraph, kind: str) -> bytes:
    limits = ["-Gnslimit=2", "-Gmclimit=0.5"]
    if kind == "png":
        limits.append(f"-Gsize={_LARGEST_INCHES}")
    text, hint = dot_text(trimmed(graph)).encode(), "end the name in .dot to get the graph as text"
    try:
        done = subprocess.run([graphviz(kind), f"-T{kind}", *limits], input=text, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(f"Graphviz did not lay the graph out within {_SECONDS} s", hint=hint) from None
    except OSError as error:
        raise InputError(f"cannot run Graphviz: {error.strerror}", hint=hint) from None
    if done.returncode or not done.stdout:
        said = clipped(done.stderr.decode(errors="replace").strip(), 300) or f"exit code {done.returncode}"
        raise InputError(f"Graphviz failed: {said}", hint=hint)
    return done.stdout
