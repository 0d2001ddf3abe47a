"""Lays out a whole text: its statements, the comments between them, and its blank lines."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable
from itertools import groupby, takewhile

from prodsys.authoring.layout.equivalence import is_equivalent
from prodsys.authoring.layout.lines import Line, comment_lines, statement_lines
from prodsys.authoring.layout.passages import passages
from prodsys.authoring.layout.words import read_gap, words_of
from prodsys.errors import Error, InputError, Position, Source
from prodsys.files import composed
from prodsys.language.syntax.lexer import Lexer
from prodsys.language.syntax.parser import parse_file
from prodsys.limits import collector_paused
from prodsys.loading.clips_files import refusals
from prodsys.loading.load import is_pddl
from prodsys.text import width_of

BOM = "\ufeff"
LINE_END = re.compile(r"\r\n?|\n")
_MOST_ERRORS = 100
_COMMENT_GAP = 2


def format_text(text: str, *, name: str = "<text>") -> str:
    """A pddl-lite program in the standard layout, with the byte order mark and the kind of line end that it had.

    Raises an `InputError` if it has errors of syntax, or is PDDL.
    """
    plain = LINE_END.sub("\n", text.removeprefix(BOM))
    with collector_paused():
        numbers = _numbers(Source(name, composed(plain)))
        try:
            result = assembled(line for passage in passages(plain) for line in passage_lines(passage, numbers))
        except InputError as error:  # the text is sound only once it is in NFC
            raise InputError(error.message, Position(Source(name, ""), 0), "save the file in NFC") from None
        if not is_equivalent(plain, result):
            hint = "this is a fault in prodsys; the file was left as it is"
            raise Error("the new layout would change this program", Position(Source(name, ""), 0), hint)
    ending = LINE_END.search(text)
    return BOM * text.startswith(BOM) + result.replace("\n", ending[0] if ending else "\n")


def _numbers(source: Source) -> set[str]:
    """The names of the constants, functions and decision variables of a text that can be laid out."""
    if clips := refusals([source]):
        raise InputError.of(clips)
    if is_pddl(source.text):
        raise InputError("this file is PDDL, and only pddl-lite has a standard layout", Position(source, 0))
    file = parse_file(source)
    if file.errors:
        raise InputError.of(file.errors[:_MOST_ERRORS])
    names = {each.children[0].text for each in file.statements if each.kind in ("const", "function")}
    return names | {
        part.children[0].text for each in file.statements if each.kind == "var" for part in each.children[:-1]
    }


def passage_lines(text: str, numbers: Container[str]) -> list[Line]:
    file = parse_file(Source("", text))
    if file.errors:
        raise InputError.of(file.errors)
    starts = [*(statement.offset for statement in file.statements), len(text)]
    lines = comment_lines(map(str.strip, text[: starts[0]].removesuffix("\n").split("\n")), 0) if starts[0] else []
    for statement, (tokens, _), end in zip(file.statements, Lexer(text).statements(), starts[1:], strict=True):
        words = words_of(statement, tokens, text, numbers)
        last = tokens[-2] if tokens[-1].kind == "," else tokens[-1]
        gap = read_gap(words[-1], text, last.end, end - (text[end - 1] == "\n"))
        below = list(takewhile(lambda line: line[:1].isspace(), gap))
        lines += statement_lines(statement, words, below)
        lines += comment_lines(gap[len(below) :], 0)
    return lines


def assembled(lines: Iterable[Line]) -> str:
    """Blank lines come singly, and set off each block with the comments above it."""
    kept: list[Line] = []
    blank = Line()
    for line in lines:
        if line.opens_block:
            top = len(kept)
            while top and kept[top - 1].comment.startswith("#") and not kept[top - 1].code:
                top -= 1
            if top and kept[top - 1] != blank:
                kept.insert(top, blank)
        if line != blank or (kept and kept[-1] != blank):
            kept.append(line)
        if line.closes_block:
            kept.append(blank)
    if kept and kept[-1] == blank:
        kept.pop()
    written: list[str] = []
    # Comments that stood in one column, on lines next to each other, still do.
    for column, group in groupby(kept, lambda line: line.column):
        if column:
            run = list(group)
            width = max(width_of(line.code) for line in run) + _COMMENT_GAP
            written += [line.code + " " * (width - width_of(line.code)) + line.comment for line in run]
        else:
            written += [line.code or line.comment for line in group]
    return "\n".join([*written, ""])
