"""Formats a document from the layouts of its passages, so that an edit costs only its own."""

from __future__ import annotations

from itertools import chain

from prodsys.authoring.layout.equivalence import is_equivalent
from prodsys.authoring.layout.formatter import assembled, passage_lines
from prodsys.authoring.layout.lines import Line
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, Json
from prodsys.authoring.lsp.index import Passage


def numbers_of(document: Document) -> set[str]:
    return {name for kind, name in document.made if kind in (kinds.CONSTANT, kinds.FUNCTION, kinds.DECISION)}


def passage_layout(passage: Passage, numbers: set[str]) -> list[Line] | None:
    """None if it has errors, or if its layout would change it."""
    key = numbers.intersection(passage.names)
    if passage.layout is None or passage.layout[0] != key:
        lines = None if passage.is_broken else passage_lines(passage.text, key)
        passage.layout = key, lines if lines is not None and is_equivalent(passage.text, assembled(lines)) else None
    return passage.layout[1]


def formatting(document: Document) -> list[Json] | None:
    """One edit, of the lines from the first that changes to the last. None for PDDL, and for a text with errors."""
    numbers = numbers_of(document)
    layouts = [passage_layout(passage, numbers) for passage in document.passages]
    if document.is_pddl or None in layouts:
        return None
    old, new = document.lines, assembled(chain.from_iterable(filter(None, layouts))).split("\n")
    if old == new:
        return []
    start, kept, most = 0, 0, min(len(old), len(new)) - 1
    while start < most and old[start] == new[start]:
        start += 1
    while start + kept < most and old[-1 - kept] == new[-1 - kept]:
        kept += 1
    last = len(old) - 1 - kept
    text = document.line_end.join(new[start : len(new) - kept])
    return [{"range": document.range((start, 0), (last, len(old[last]))), "newText": text}]
