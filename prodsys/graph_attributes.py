"""Keeps a graph to what graph files can hold: text that XML allows, numbers and truth values."""

from __future__ import annotations

import re
from typing import Any

from prodsys.language.values import text_of
from prodsys.text import escaped

UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufffe\uffff]")  # what XML cannot hold, and DEL

_LONG = range(-(2**63), 2**63)


def make_plain(graph: Any) -> None:
    """An attribute that is None is left out, and any other object becomes its text."""
    import networkx

    parts = (*graph.nodes(data=True), *graph.edges(data=True))
    for data in (graph.graph, *(part[-1] for part in parts)):
        plain = {key: _plain(value) for key, value in data.items() if value is not None}
        data.clear()
        data.update(plain)
    renamed = {node: _plain(node) for node in graph if isinstance(node, str) and UNPRINTABLE.search(node)}
    if renamed:
        networkx.relabel_nodes(graph, renamed, copy=False)


def _plain(value: object) -> object:
    if type(value) in (bool, float) or (type(value) is int and value in _LONG):
        return value
    return escaped(text_of(value), UNPRINTABLE.pattern)
