"""Semantic tokens. They cover comments and literals too, for editors that have no other way to colour pddl-lite."""

from __future__ import annotations

from bisect import bisect_right

from prodsys.authoring.layout.words import CLAUSES
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.documents import Document, units
from prodsys.authoring.lsp.index import Passage
from prodsys.authoring.lsp.names import Names
from prodsys.authoring.lsp.occurrences import DECLARES
from prodsys.authoring.lsp.scanning import scan

TYPES = [
    *("keyword", "comment", "string", "number", "parameter", "variable", "struct", "function", "method", "type"),
    *("property", "enumMember", "namespace"),
]
MODIFIERS = ["declaration", "readonly", "defaultLibrary"]
_DECLARATION, _READ_ONLY, _LIBRARY = 1, 2, 4
# By a token's kind or a name's. Any other name, such as a rule's, is a method.
_STYLES = {
    **{kind: (kind, 0) for kind in ("keyword", "comment", "string", "number", "type", "function")},
    "statement": ("keyword", 0),
    kinds.FILE: ("string", 0),
    kinds.VARIABLE: ("parameter", 0),
    kinds.DECISION: ("variable", 0),
    kinds.CONSTANT: ("variable", _READ_ONLY),
    kinds.RELATION: ("struct", 0),
    kinds.BUILTIN: ("function", _LIBRARY),
    kinds.BUILTIN_TYPE: ("type", _LIBRARY),
    kinds.FIELD: ("property", 0),
    kinds.VALUE: ("enumMember", 0),
    kinds.GROUP: ("namespace", 0),
}
_CODES = {kind: (TYPES.index(name), modifiers) for kind, (name, modifiers) in _STYLES.items()}
_METHOD = TYPES.index("method"), 0


def colours(names: Names, document: Document, first_line: int = 0, last_line: int | None = None) -> list[int]:
    """In the protocol's relative form, for the passages that have any of these lines."""
    lines = document.first_lines
    start = max(0, bisect_right(lines, first_line) - 1)
    end = len(lines) if last_line is None else bisect_right(lines, last_line)
    data: list[int] = []
    previous = 0  # the line of the last token
    for passage, line in zip(document.passages[start:end], lines[start:end], strict=False):
        own, last = passage_colours(names, passage, document.encoding)
        if own:
            at = len(data)
            data += own
            data[at] += line - previous
            previous = line + last
    if data and data[0] == 0:
        data[1] += document.shift
    return data


def passage_colours(names: Names, passage: Passage, encoding: str) -> tuple[list[int], int]:
    """As if the passage began its file; and the line of its last token."""
    key = tuple(map(names.declared.get, passage.names))
    if passage.colours is None or passage.colours[0] != key:
        passage.colours = key, *_painted(names, passage, encoding)
    return passage.colours[1:]


def _painted(names: Names, passage: Passage, encoding: str) -> tuple[list[int], int]:
    text, starts = passage.text, passage.line_starts
    occurrences = {each.start: each for statement in passage.statements for each in statement.occurrences}
    data: list[int] = []
    line, previous = 0, 0  # of the last token
    for token in scan(text):
        kind, start = token.kind, token.start
        if occurrence := occurrences.get(start):
            code, modifiers = _CODES.get(names.kind(occurrence), _METHOD)
            modifiers |= _DECLARATION * (occurrence.weight == DECLARES)
        elif kind in _CODES or token.text.lower() in CLAUSES:
            code, modifiers = _CODES.get(kind, _CODES["keyword"])
        else:
            continue
        down = bisect_right(starts, start) - 1 - line
        line += down
        column = units(text[starts[line] if down else previous : start], encoding)
        data += down, column, units(text[start : token.end], encoding), code, modifiers
        previous = start
    return data, line
