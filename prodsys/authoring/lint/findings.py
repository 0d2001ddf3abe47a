"""What a strict check reports, and the words for it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from prodsys.errors import Diagnostic, Position
from prodsys.language.node_base import Node, Span
from prodsys.language.program import Derivation

CODES = (
    *("never-holds", "never-applies", "duplicate-rule", "subsumed-rule", "endless-rule", "missing-retraction"),
    *("key-clash", "unfocused-group", "unused-constant", "unused-relation", "unused-function", "misspelt-relation"),
    *("general", "unknown-code"),
)
_LONGEST_QUOTE = 60
_MOST_LISTED = 5


class Finding(NamedTuple):
    """A note says what was left unexamined, and fails no check."""

    code: str
    message: str
    span: Span
    hint: str = ""
    severity: str = "warning"

    def diagnostic(self) -> Diagnostic:
        return Diagnostic(
            self.message, Position(self.span.source, self.span.start), self.hint, self.severity, self.code
        )


def span_of(node: Node) -> Span:
    if node.span is not None:
        return node.span
    position: Position = getattr(node, "position")  # noqa: B009
    return Span(position.source, position.offset, position.offset)


def name_span(node: Node, name: str = "") -> Span:
    """Of a statement's name, which follows its keyword."""
    span = span_of(node)
    name = name or getattr(node, "name", "") or getattr(node, "relation", "")
    found = re.search(rf"(?<=[\s(]){re.escape(name)}(?![\w-])", span.text, re.IGNORECASE) if name else None
    return Span(span.source, span.start + found.start(), span.start + found.end()) if found else span


def title(statement: Node) -> str:
    """As in "rule urgent"."""
    keyword = re.match(r"[\s(:]*([\w-]*)", span_of(statement).text)
    name = statement.relation if isinstance(statement, Derivation) else getattr(statement, "name", "")
    return f"{keyword[1].lower() if keyword else ''} {name}".strip()


def placed(statement: Node) -> str:
    span = span_of(statement)
    return f"{title(statement)} at {Position(span.source, span.start).place}"


def quote(node: Node) -> str:
    text = " ".join(span_of(node).text.split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else text[: _LONGEST_QUOTE - 3] + '...'}`"


def listing(items: Sequence[str]) -> str:
    if len(items) > _MOST_LISTED:
        items = [*items[: _MOST_LISTED - 1], f"{len(items) - _MOST_LISTED + 1:,} more"]
    return f"{', '.join(items[:-1])} and {items[-1]}" if items[1:] else items[0]
