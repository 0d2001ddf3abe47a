"""The one way to make a changed copy of a piece of a program."""

from __future__ import annotations

from collections.abc import Callable
from operator import is_
from typing import Any, TypeVar, cast

Piece = TypeVar("Piece")


def with_parts(node: Piece, change: Callable[[Any], object]) -> Piece:
    """A node, or a tuple of them, with `change` applied to each node directly within it; itself if none changes."""
    if not isinstance(node, tuple):
        return node
    parts = [
        with_parts(part, change) if type(part) is tuple else change(part) if isinstance(part, tuple) else part
        for part in node
    ]
    if all(map(is_, parts, node)):
        return cast("Piece", node)
    return cast("Piece", tuple.__new__(type(node), parts))
