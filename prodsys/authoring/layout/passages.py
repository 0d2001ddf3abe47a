"""Cuts a program's text into passages, which can each be read without the others."""

from __future__ import annotations

from itertools import pairwise

from prodsys.language.syntax.lexer import before_statement


def passages(text: str) -> list[str]:
    """Each but the first begins with a keyword that starts a statement whatever stands before it."""
    edges = [0, *(match.end() for match in before_statement().finditer(text)), len(text)]
    return [text[start:end] for start, end in pairwise(edges)]
