"""The parse tree. A token is a tree without children."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

MAX_NESTING = 60
END = "$END"  # Lark's name for the token that follows the last


class ParseNode:
    """`kind` is a rule or a terminal of the grammar, or the text of a keyword or a sign.

    The node was read from `source.text[offset:end]`. A token's `text` is the same, except that a string's is its value.
    A part that was left out, such as a rule's `options`, has an empty span at the end of the token before it.
    """

    __slots__ = ("children", "depth", "end", "kind", "offset", "text")

    def __init__(
        self,
        kind: str,
        offset: int,
        text: str = "",
        children: Sequence[ParseNode] = (),
        depth: int = 0,
        end: int | None = None,
    ) -> None:
        self.kind = kind
        self.offset = offset
        self.end = offset + len(text) if end is None else end
        self.text = text
        self.children = children
        self.depth = depth

    def walk(self) -> Iterator[ParseNode]:
        """This node and all below it, in reading order."""
        yield self
        for child in self.children:
            yield from child.walk()

    def __repr__(self) -> str:
        return f"<{self.kind} {self.offset}:{self.end}>"


def parse_node(kind: str, offset: int, end: int, text: str, children: Sequence[ParseNode], depth: int) -> ParseNode:
    """As the constructor, for kernels: they call it with no Python objects for the numbers or the arguments."""
    node = ParseNode.__new__(ParseNode)
    node.kind, node.offset, node.end, node.text, node.children, node.depth = kind, offset, end, text, children, depth
    return node


class BadSyntax(Exception):
    """A fault at an offset of the text being read."""

    def __init__(self, message: str, offset: int, hint: str = "") -> None:
        self.message = message
        self.offset = offset
        self.hint = hint


class Unindented(BadSyntax):
    """A line in column 1 that seems to continue the statement above."""
