"""A diagnostic has a position. This finds where what it speaks of ends."""

from __future__ import annotations

import re
from bisect import bisect_right
from itertools import accumulate

from prodsys.authoring.layout.passages import passages
from prodsys.authoring.lsp.scanning import LETTER, scan
from prodsys.errors import Source
from prodsys.language.syntax.parser import parse_file
from prodsys.language.syntax.tree import ParseNode

_LISTS = ("items", "conditions", "options", "parameters")
_PHRASE = re.compile(rf"\??(?:{LETTER}|-)+")
_PDDL_TOKEN = re.compile(r";.*|[()]|\??[^\s()?;]+|\?")


def is_mentioned(text: str, message: str) -> bool:
    return text in message and re.search(rf"(?<![\w?]){re.escape(text)}(?!\w)", message) is not None


class Extents:
    """Of one pddl-lite text."""

    def __init__(self, text: str) -> None:
        self._passages = passages(text)
        self._starts = [0, *accumulate(map(len, self._passages[:-1]))]
        self._nodes: dict[int, dict[int, list[ParseNode]]] = {}

    def passage(self, offset: int) -> tuple[int, str]:
        """The start and the text of the one that has the offset."""
        number = bisect_right(self._starts, offset) - 1
        return self._starts[number], self._passages[number]

    def of(self, offset: int, message: str) -> tuple[int, int]:
        """The longest piece from there on that the message quotes; or else the whole condition or value."""
        base, text = self.passage(offset)
        start, end = self._within(text, base, offset - base, message)
        return base + start, base + end

    def _within(self, text: str, base: int, start: int, message: str) -> tuple[int, int]:
        line_end = start + len(text[start:].partition("\n")[0])
        token = next(scan(text, start, line_end), None)
        if token is None or token.start > start or token.kind == "comment":  # something is missing here
            before = [each for each in scan(text, 0, start) if each.kind != "comment"]
            return (before[-1].start, before[-1].end) if before else (start, min(start + 1, line_end))
        nodes = self._starting_at(text, base).get(start, [])
        if not nodes:  # in a statement that does not parse
            ends = [token.end, *(phrase.end() for phrase in [_PHRASE.match(text, start)] if phrase)]
            if message.startswith("unexpected character") or "escape" in message:
                return start, min(start + 1 + (text[start] == "\\"), line_end)
            return start, max([end for end in ends if is_mentioned(text[start:end], message)], default=token.end)
        if token.kind == "statement":
            name = nodes[0].children[0] if nodes[0].children else nodes[0]
            name = name.children[0] if name.kind == "call" else name
            return start, name.end if name.kind == "NAME" else token.end
        phrase = _PHRASE.match(text, start)
        ends = [node.end for node in nodes] + ([phrase.end()] if phrase else [])
        return start, max([end for end in ends if is_mentioned(text[start:end], message)], default=nodes[0].end)

    def _starting_at(self, text: str, base: int) -> dict[int, list[ParseNode]]:
        """The nodes by their offsets, the outermost first."""
        if base not in self._nodes:
            found: dict[int, list[ParseNode]] = {}
            for statement in parse_file(Source("", text)).statements:
                for node in statement.walk():
                    if node.kind not in _LISTS and node.offset < node.end:
                        found.setdefault(node.offset, []).append(node)
            self._nodes[base] = found
        return self._nodes[base]


def pddl_extent(text: str, start: int, message: str) -> tuple[int, int]:
    """A word; or of a form, its head if the message quotes that or the form has several lines, and else all of it."""
    line_end = text.find("\n", start) % (len(text) + 1)
    tokens = list(_PDDL_TOKEN.finditer(text, start, line_end))
    if not tokens or tokens[0][0] != "(" or len(tokens) == 1 or "never closed" in message:
        return start, tokens[0].end() if tokens else start
    if tokens[1][0] not in "()" and is_mentioned(tokens[1][0].lower(), message.lower()):
        return tokens[1].span()
    depths = accumulate((token[0] == "(") - (token[0] == ")") for token in tokens)
    return start, next((token for token, depth in zip(tokens, depths, strict=True) if not depth), tokens[1]).end()
