"""Tells a test's `given` and `expect` from names. They are not reserved, and LALR would take `expect (` for a call."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.language.syntax.resource_lists import ENDS_VALUE, NESTING
from prodsys.language.syntax.tree import END, ParseNode

GIVEN, EXPECT = "_GIVEN", "_EXPECT"


def marked_sections(tokens: Iterator[ParseNode]) -> Iterator[ParseNode]:
    """Those of a test, from its keyword to its `expect`, with a kind of their own for the two words."""
    depth, place, previous, in_given = 0, 0, END, False
    while token := next(tokens, None):
        word = token.text.lower() if token.kind == "NAME" and depth == 0 and place > 1 else ""
        if word == "given" and not in_given:
            token.kind, in_given = GIVEN, True
        elif word == "expect" and (not in_given or previous in ENDS_VALUE):
            token.kind = EXPECT
        elif word == "expect" and previous == "," and (after := next(tokens, None)):
            is_fact = (after.kind == "(" and after.offset == token.end) or (after.kind == "," and after.text)
            if not is_fact:
                token.kind = EXPECT
            yield token
            if not is_fact:
                yield after
                return
            token = after
        depth, place, previous = depth + NESTING.get(token.kind, 0), place + 1, token.kind
        yield token
        if token.kind in (END, EXPECT):
            return
