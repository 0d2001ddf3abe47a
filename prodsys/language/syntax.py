"""The parse tree. A token is a tree without children."""

from __future__ import annotations

from collections.abc import Sequence

MAX_NESTING = 60


class Syntax:
    """`kind` is a rule or a terminal of the grammar, or the text of a keyword or a sign."""

    __slots__ = ("children", "depth", "kind", "offset", "text")

    def __init__(self, kind: str, offset: int, text: str = "", children: Sequence[Syntax] = (), depth: int = 0) -> None:
        self.kind = kind
        self.offset = offset
        self.text = text
        self.children = children
        self.depth = depth


class BadSyntax(Exception):
    """A fault at an offset of the text being read."""

    def __init__(self, message: str, offset: int, hint: str = "") -> None:
        self.message = message
        self.offset = offset
        self.hint = hint


class Unindented(BadSyntax):
    """A line in column 1 that seems to continue the statement above."""
