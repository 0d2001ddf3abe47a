"""Tokens of text that may be half typed, each with its place among the brackets. Unlike the lexer, it never fails."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from prodsys.files import composed
from prodsys.language.syntax.lalr_tables import tables
from prodsys.language.syntax.lexer import INTERRUPTING, STATEMENTS, before_statement

RESERVED = frozenset(tables().vocabulary.reserved)
LETTER = r"(?:\w|[^\s\x00-\x7f])"
_TOKEN = re.compile(
    rf"""\s*+(?:(?P<comment>\#.*)
    |(?P<format>[fF](?P<quote>["'])(?:\\.|\{{\{{|\{{[^}}\n]*\}}?|(?!(?P=quote)).)*+(?P=quote)?)
    |(?P<string>"(?:\\.|[^"\n])*+"?|'(?:\\.|[^'\n])*+'?)
    |(?P<number>[0-9][0-9_]*(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)
    |(?P<variable>\?{LETTER}*)
    |(?P<name>{LETTER}+)
    |(?P<sign>[=!<>]=|\.\.|\*\*|//|\S)
    |\Z)""",  # or a blank end would be read again from each of its characters
    re.VERBOSE,
)
_PLACEHOLDER = re.compile(r"\\.|\{\{|\{([^{}:]*)")


class Token(NamedTuple):
    kind: str  # comment, string, number, variable, name, sign, keyword (a reserved word) or statement
    text: str  # in NFC, and a keyword's in lower case
    start: int
    end: int
    depth: int = 0  # of the brackets around it
    callee: str = ""  # the name or the variable before the innermost, if that is a (
    slot: int | str = 0  # the argument's place within it, or its field's name


def scan(text: str, start: int = 0, end: int | None = None) -> Iterator[Token]:
    """An opening bracket and a comma have the depth, the callee and the slot of what follows them."""
    outer: list[tuple[str, int]] = []
    callee, place = "", 0
    slot: int | str = 0
    before = Token("", "", start, start)
    for match in _TOKEN.finditer(text, start, len(text) if end is None else end):
        if (kind := match.lastgroup) is None:
            return
        word, (at, stop) = composed(match[kind]), match.span(kind)
        if kind == "format":
            yield from _format(text, at, stop, len(outer))
            continue
        if kind == "name":
            lowered = word.lower()
            if lowered in RESERVED:
                kind, word = "keyword", lowered
            elif lowered in STATEMENTS and text[at - 1 : at] in ("", "\n"):
                if not outer or lowered in INTERRUPTING or before_statement().match(text, at - 1):
                    kind, word, outer, callee, place, slot = "statement", lowered, [], "", 0, 0
        elif word in ("(", "["):
            is_call = word == "(" and before.kind in ("name", "variable")
            is_call = is_call and (len(outer) > 0 or "\n" not in text[before.end : at])
            outer.append((callee, place))
            callee, place, slot = before.text if is_call else "", 0, 0
        elif word in (")", "]") and outer:
            callee, place = outer.pop()
            slot = place
        elif word == ",":
            slot = place = place + 1
        elif word == "=" and callee and before.kind == "name":
            slot = before.text
        token = Token(kind, word, at, stop, len(outer), callee, slot)
        before = before if kind == "comment" else token
        yield token


def _format(text: str, start: int, end: int, depth: int) -> Iterator[Token]:
    """Strings, with the tokens of the placeholders between them."""
    for match in _PLACEHOLDER.finditer(text, start, end):
        if match[1] is not None:
            yield Token("string", text[start : match.start()], start, match.start(), depth)
            yield Token("sign", "{", match.start(), match.start(1), depth + 1)
            for token in scan(text, *match.span(1)):
                yield token._replace(depth=token.depth + depth + 1)
            start = match.end()
    if start < end:
        yield Token("string", text[start:end], start, end, depth)
