"""What a passage of text says, worked out once. An edit leaves all the other passages of its file as they are."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from prodsys.authoring.layout.lines import Line
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.occurrences import DECLARES, Occurrence, in_tokens, in_tree
from prodsys.authoring.lsp.scanning import Token, scan
from prodsys.errors import Source
from prodsys.language.syntax.parser import parse_file
from prodsys.language.syntax.tree import ParseNode

# The kind that a name gets by being declared or asserted in a role that leaves its kind open.
_MADE = {kinds.CALL: kinds.RELATION, kinds.STEP: kinds.TASK, kinds.MEMBER: kinds.VALUE, kinds.TERM: kinds.VALUE}
_LOCAL = (kinds.VARIABLE, kinds.FIELD)


class Statement(NamedTuple):
    keyword: str
    start: int
    end: int
    occurrences: list[Occurrence]
    description: str = ""


class Passage:
    def __init__(self, text: str) -> None:
        self.text = text
        self.line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        parsed = parse_file(Source("", text))
        self.is_broken = bool(parsed.errors)
        self.statements = [
            Statement(node.kind, node.offset, node.end, in_tree(node, text), _description(node))
            for node in parsed.statements
        ]
        if self.is_broken:
            self.statements = sorted([*self.statements, *self._unparsed()], key=lambda each: each.start)
        self.names: dict[str, list[Occurrence]] = {}  # but for variables
        self.made: list[tuple[str, Occurrence]] = []  # what it declares or asserts, with the kind, once for each
        seen = set()
        for statement in self.statements:
            for each in statement.occurrences:
                if each.role != kinds.VARIABLE:
                    self.names.setdefault(each.name, []).append(each)
                if each.weight and each.role not in _LOCAL and (each.name, each.role, each.owner) not in seen:
                    seen.add((each.name, each.role, each.owner))
                    self.made.append((_MADE.get(each.role, each.role), each))
        # Kept for `colours` and `formatting`, each with what it took from the rest of the program.
        self.colours: tuple[object, list[int], int] | None = None
        self.layout: tuple[object, list[Line] | None] | None = None

    def _unparsed(self) -> Iterator[Statement]:
        edges = [0, *(edge for each in self.statements for edge in (each.start, each.end)), len(self.text)]
        for start, end in zip(edges[::2], edges[1::2], strict=True):
            runs: list[list[Token]] = []
            for token in scan(self.text, start, end):
                if token.kind == "statement" or (not runs and token.kind != "comment"):
                    runs.append([])
                if token.kind != "comment":
                    runs[-1].append(token)
            for run in runs:
                keyword = run[0].text if run[0].kind == "statement" else ""
                yield Statement(keyword, run[0].start, run[-1].end, in_tokens(run, self.text))

    def statement_at(self, offset: int) -> Statement | None:
        """The last that starts at the offset or before."""
        index = bisect_right(self.statements, offset, key=lambda each: each.start)
        return self.statements[index - 1] if index else None

    def occurrence_at(self, offset: int) -> Occurrence | None:
        """A cursor at the end of a name is still on it."""
        statement = self.statement_at(offset)
        found = statement.occurrences if statement else []
        index = bisect_right(found, offset, key=lambda each: each.start)
        return found[index - 1] if index and offset <= found[index - 1].end else None


def named_by(statement: Statement) -> list[Occurrence]:
    """What an outline lists a statement under. A `var` may have several names, and a `goal` has none."""
    if statement.keyword == "var":
        return [each for each in statement.occurrences if each.role == kinds.DECISION and each.weight]
    is_head = statement.keyword in ("derive", "askable")
    return [
        each for each in statement.occurrences[:1] if is_head or (each.weight == DECLARES and each.role not in _MADE)
    ]


def _description(statement: ParseNode) -> str:
    parts = [inner for part in statement.children for inner in (part.children if part.kind == "options" else (part,))]
    return next((part.children[0].text for part in parts if part.kind == "description"), "")
