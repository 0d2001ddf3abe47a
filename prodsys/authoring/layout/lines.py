"""Breaks a statement's words into lines, and indents them.

A line break is only ever added, and an indent follows from the breaks alone. So a second pass changes nothing.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from prodsys.authoring.layout.words import BODY_COLON, CLOSERS, OPENERS, Word
from prodsys.language.syntax.lexer import ENDS_ITEM
from prodsys.language.syntax.tree import ParseNode
from prodsys.text import width_of

WIDTH = 120
INDENT = 2
# A line that is too long breaks within the fewest brackets, and there at the place of the lowest rank.
_AFTER_COLON, _AFTER_COMMA = 0, 2
_BEFORE = {"for": 0, "else": 0, "if": 1, "or": 3, "and": 4, "==": 5, "!=": 5, "<=": 5, ">=": 5, "+": 6, "-": 6}


class Line(NamedTuple):
    """With no code, the comment has the line to itself, and is indented; with neither, the line is blank."""

    code: str = ""
    comment: str = ""
    column: int = 0  # in which a comment after code was written
    opens_block: bool = False
    closes_block: bool = False


def comment_lines(comments: Iterable[str], indent: int) -> list[Line]:
    return [Line("", " " * indent + comment.lstrip()) if comment else Line() for comment in comments]


def statement_lines(statement: ParseNode, words: Sequence[Word], below: Sequence[str]) -> list[Line]:
    """`below` has the comments that are indented under its last line.

    A statement with a clause other than `if` is a block: each clause has its own lines, and blank ones set it off.
    """
    clauses = [word for word in words if word.is_clause]
    is_block = any(word.kind != "if" for word in clauses)
    if is_block or any(word.starts_line for word in words) or width_of(_joined(words)) > WIDTH:
        for word in clauses:
            word.starts_line = True
        if [part.kind for part in statement.children] == ["items"] and statement.children[0].children[1:]:
            words[1].starts_line = True
    writer = _Writer(words, max((len(word.text) for word in clauses), default=0))
    lines = [*writer.lines(), *comment_lines(below, writer.margin)]
    if is_block:
        lines[0] = lines[0]._replace(opens_block=True)
        lines[-1] = lines[-1]._replace(closes_block=True)
    return lines


def _joined(words: Sequence[Word]) -> str:
    spaced = [f" {word.text}{word.comma}" if word.is_spaced else word.text + word.comma for word in words]
    spaced[-1] = " " * words[-1].is_spaced + words[-1].text + words[-1].line_comma
    return "".join(spaced).lstrip(" ")


class _Writer:
    def __init__(self, words: Sequence[Word], clause_width: int) -> None:
        self._words = words
        self._clause_width = clause_width
        self.margin = INDENT  # of the items of the present clause
        self._item = 0  # the indent of the line on which the present item began
        self._brackets: list[int] = []  # and of those on which the open brackets stand
        self._passed = 0  # the search for an item's end goes on from here, or a long one would take quadratic time

    def lines(self) -> Iterator[Line]:
        words, start = self._words, 0
        while start < len(words):
            first = words[start]
            indent = self._indent(start)
            lead, body = " " * indent, start
            if first.is_clause:
                lead, body = " " * INDENT + first.text.ljust(self._clause_width + 1), start + 1
            if any(first.above) or not (first.is_clause or start == 1):
                yield from comment_lines(first.above, INDENT if first.is_clause else indent)
            end = self._end(start, body, indent)
            for word in words[start:end]:
                if word.kind in OPENERS:
                    self._brackets.append(indent)
                elif word.kind in CLOSERS:
                    self._brackets.pop()
            last = words[end - 1]
            code = lead + _joined(words[body:end]) if body < end else lead.rstrip() + last.line_comma
            yield Line(code, last.comment, last.column)
            start = end

    def _indent(self, start: int) -> int:
        """Of the line that begins with this word, or of what follows it if it opens a clause."""
        if start == 0:
            return 0
        word, before = self._words[start], self._words[start - 1]
        if self._brackets:
            return self._brackets[-1] + (0 if word.kind in CLOSERS else INDENT)
        if word.is_clause:
            self.margin = INDENT + self._clause_width + 1
        elif not (start == 1 or before.comma or before.is_clause):
            return self._item + INDENT
        self._item = self.margin
        return self.margin

    def _end(self, start: int, body: int, column: int) -> int:
        """The index of the word that starts the next line. The word at `body` is printed in this column."""
        words, best = self._words, None
        index = body
        while index < len(words) and (index == start or not words[index].starts_line):
            word = words[index]
            if index > body:
                before = words[index - 1]
                if (rank := _rank(before, word)) is not None:
                    fits = column + len(before.line_comma) <= WIDTH
                    if fits and (best is None or (word.depth, rank) <= best[:2]):
                        best = word.depth, rank, index
                    elif not fits and (best or (word.depth == 0 and before.comma)):
                        return self._break(best, index)
                column += len(before.comma) + word.is_spaced
            column += width_of(word.text)
            index += 1
            if column > WIDTH and best:
                return self._break(best, index)
        return self._break(best, index) if column + len(words[index - 1].line_comma) > WIDTH else index

    def _break(self, best: tuple[int, int, int] | None, otherwise: int) -> int:
        if best is None:
            return otherwise
        words, (depth, _, index) = self._words, best
        if depth:  # an item of several lines shares none with the next
            for following in range(max(index + 1, self._passed), len(words)):
                self._passed = following
                if words[following].starts_line or (words[following].depth == 0 and words[following - 1].comma):
                    words[following].starts_line = True
                    break
        return index


def _rank(before: Word, word: Word) -> int | None:
    """Of a break between two words, if one may be put there."""
    if before.comma:
        return None if word.kind in CLOSERS else _AFTER_COMMA
    if before.kind == BODY_COLON:
        return _AFTER_COLON
    is_binary = word.is_spaced and (before.kind in ENDS_ITEM or before.kind == "format")
    if word.kind in ("+", "-") and not (is_binary and word.depth):  # outside brackets, it might start an item
        return None
    return _BEFORE.get(word.kind)
