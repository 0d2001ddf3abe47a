"""A statement as the words to print, each with the space, the comma and the comments around it."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence
from itertools import pairwise

from prodsys.files import composed
from prodsys.language.nodes import AGGREGATES, BUILTINS
from prodsys.language.syntax.hints import hyphen_fault
from prodsys.language.syntax.lexer import ENDS_ITEM, STARTS_ITEM
from prodsys.language.syntax.resource_lists import RESOURCE_COMMA
from prodsys.language.syntax.tree import ParseNode
from prodsys.text import width_of

CLAUSES = ("if", "then", "given", "expect")  # outside brackets, these words divide a statement
VERBATIM = frozenset({"NAME", "VARIABLE", "NUMBER", "STRING", "TEXT", "format"})
BODY_COLON = "forall's :"  # a kind of its own, as a line may break there, and not before a type
OPENERS, CLOSERS = ("(", "["), (")", "]")
_MARKED = {"_GIVEN": "given", "_EXPECT": "expect"}
_NO_SPACE_BEFORE = frozenset({*CLOSERS, ":", ".", ".."})
_NO_SPACE_AFTER = frozenset({*OPENERS, ".", ".."})
_ENDS_LIST = frozenset({*CLOSERS, *CLAUSES, ":", "else"})
_ENDS_WORD = ENDS_ITEM | {"format"}
_STARTS_WORD = (STARTS_ITEM | {"format"}) - {"-"}  # without its comma, that would look like a subtraction


class Word:
    """A token other than a comma, or a whole f-string."""

    __slots__ = (
        "above",
        "column",
        "comma",
        "comment",
        "depth",
        "is_spaced",
        "kind",
        "line_comma",
        "starts_line",
        "text",
    )

    def __init__(self, kind: str, text: str, depth: int) -> None:
        self.kind = kind
        self.text = text
        self.depth = depth  # of brackets; a bracket counts as outside itself
        self.is_spaced = False  # from the word before
        self.starts_line = False
        self.above: Sequence[str] = ()  # lines of comments, and empty ones
        self.comma = ""  # what follows it within a line
        self.line_comma = ""  # and at the end of one, which may itself be the comma
        self.comment = ""
        self.column = 0  # in which the comment was written

    @property
    def is_clause(self) -> bool:
        return self.depth == 0 and self.kind in CLAUSES


def keywords_among_names(statement: ParseNode) -> Iterator[ParseNode]:
    """Words such as `priority` and `from`, which the grammar takes for names."""
    if statement.kind == "load":
        yield statement.children[1]
    for part in statement.children:
        for clause in part.children if part.kind == "options" else (part,):
            if clause.kind in ("option", "key", "sheet"):
                yield clause.children[0]


def words_of(statement: ParseNode, tokens: Sequence[ParseNode], text: str, numbers: Container[str]) -> list[Word]:
    """`numbers` has the names that can stand in a subtraction. Between others, a - is a hyphen, and is left as one."""
    marks = _Marks(statement, text, numbers)
    words: list[Word] = []
    end, depth, comma = 0, 0, None
    for token in tokens:
        kind, start = token.kind, token.offset
        if start < end:  # within an f-string
            continue
        if kind in (",", RESOURCE_COMMA):
            comma = token
            continue
        kind = "format" if start in marks.formats else _MARKED.get(kind, kind)
        spelling = text[start : marks.formats.get(start, token.end)]
        depth -= kind in CLOSERS
        word = Word(kind, spelling if kind in VERBATIM and start not in marks.keywords else spelling.lower(), depth)
        depth += kind in OPENERS
        if words:
            before = words[-1]
            word.is_spaced = marks.is_spaced(before.kind, end, kind, start)
            if "\n" in text[end:start]:
                word.starts_line = True
                word.above = read_gap(before, text, end, text.rindex("\n", end, start))
            if comma and not before.is_clause:
                _place_comma(before, comma, word)
            if kind == ":" and start in marks.colons:
                word.kind = BODY_COLON
        words.append(word)
        end, comma = start + len(spelling), None
    for before, word in pairwise(words):
        if before.is_clause and not (word.is_clause or before.comment or any(word.above)):
            word.starts_line, word.above = False, ()
    return words


def read_gap(before: Word, text: str, start: int, end: int) -> list[str]:
    """Gives a word the comment that follows it. Returns the gap's other lines: a comment, with its indent, or ""."""
    first, *others = text[start:end].split("\n")
    if "#" in first:
        at = start + first.index("#")
        before.comment = text[at : start + len(first)].rstrip()
        before.column = 1 + width_of(text[text.rfind("\n", 0, at) + 1 : at])
    return [re.sub(r"^\s*,", " ", line).rstrip() for line in others if line.strip() != ","]


def _place_comma(before: Word, comma: ParseNode, word: Word) -> None:
    word.is_spaced = word.is_spaced or word.kind not in _NO_SPACE_BEFORE
    if comma.kind == RESOURCE_COMMA:  # a written one and a line end differ before a string
        before.comma = before.line_comma = comma.text
    elif before.depth == 0 and before.text.lower() == "expect":  # only that tells a fact of this name from the keyword
        before.comma = before.line_comma = ","
    elif word.kind in _ENDS_LIST:
        before.line_comma = "," if word.kind in CLOSERS else ""
    else:
        before.comma = ","
        is_implied = word.depth == 0 and before.kind in _ENDS_WORD and word.kind in _STARTS_WORD
        before.line_comma = "" if is_implied else ","


class _Marks:
    """What the tree tells about a statement's tokens, by their offsets."""

    def __init__(self, statement: ParseNode, text: str, numbers: Container[str]) -> None:
        self.keywords = {word.offset for word in keywords_among_names(statement)}
        self.formats: dict[int, int] = {}  # to their ends
        self.colons: set[int] = set()  # those of `forall`
        self._free_brackets: set[int] = set()  # those that hold no arguments or indexes
        self._joined_starts: set[int] = set()
        self._joined_ends: set[int] = set()
        pending = [statement]
        for node in pending:  # which grows
            kind, parts = node.kind, node.children
            if kind == "format":
                self.formats[node.offset] = node.end
                continue
            pending += [part for part in parts if part.children or part.kind in ("list", "format")]
            if kind in ("group", "choice", "list"):
                self._free_brackets.add(node.offset)
            elif kind == "forall":
                gap = re.sub("#.*", lambda comment: " " * len(comment[0]), text[parts[0].end : parts[1].offset])
                self.colons.add(parts[0].end + gap.index(":"))
            elif kind == "signed":
                self._joined_ends.add(parts[0].end)
            elif kind == "named":
                self._joined_ends.add(parts[0].end)
                self._joined_starts.add(parts[1].offset)
            elif kind == "sum":
                for left, sign, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
                    if sign.kind == "-" and left.end + 1 == right.offset and hyphen_fault(text, sign.offset):
                        if _is_no_number(left, numbers) or _is_no_number(right, numbers):
                            self._joined_ends |= {left.end, sign.end}

    def is_spaced(self, before: str, end: int, kind: str, start: int) -> bool:
        if kind in _NO_SPACE_BEFORE or before in _NO_SPACE_AFTER:
            return False
        if end in self._joined_ends or start in self._joined_starts:
            return False
        return kind not in OPENERS or before == "forall" or start in self._free_brackets


def _is_no_number(node: ParseNode, numbers: Container[str]) -> bool:
    if node.kind == "call":
        name = composed(node.children[0].text)
        return name not in numbers and name not in BUILTINS and name not in AGGREGATES
    return node.kind == "NAME" and composed(node.text) not in numbers
