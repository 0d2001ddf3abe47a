"""A diagnostic has a position. This finds where what it speaks of ends."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable
from difflib import get_close_matches
from itertools import accumulate, islice

from prodsys.authoring.layout.passages import passages
from prodsys.authoring.lsp.scanning import LETTER, scan
from prodsys.errors import Diagnostic, Source
from prodsys.language.syntax.parser import parse_file
from prodsys.language.syntax.tree import ParseNode

MEANT = re.compile(r"""did you mean ([^\s,;`]+|"[^"]*")\?""")
_MISMATCH = re.compile(r", and .*, so ")  # of two types, which is about all that brings them together
_LISTS = ("items", "conditions", "options", "parameters")
_PHRASE = re.compile(rf"\??(?:{LETTER}|-)+")
_PDDL_TOKEN = re.compile(r";.*|[()]|\??[^\s()?;]+|\?")


def is_mentioned(text: str, message: str) -> bool:
    return text != "" and text in message and re.search(rf"(?<![\w?]){re.escape(text)}(?!\w)", message) is not None


def line_end_of(text: str, offset: int) -> int:
    return text.find("\n", offset) % (len(text) + 1)


def _misspelt(found: Diagnostic, text: str, words: Iterable[tuple[int, int]]) -> tuple[int, int] | None:
    """Of the words that the message names, the one that is most like what the hint suggests."""
    meant = MEANT.match(found.hint)
    if not meant:
        return None
    spellings = {text[start:end].strip("\"'"): (start, end) for start, end in reversed(list(words))}
    named = [word for word in spellings if word != meant[1] and is_mentioned(word.lower(), found.message.lower())]
    close = get_close_matches(meant[1], named, n=1, cutoff=0.5)
    return spellings[close[0]] if close else None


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

    def of(self, offset: int, found: Diagnostic) -> tuple[int, int]:
        """The misspelt word; or the longest piece from the offset on that is quoted; or else the whole condition."""
        base, text = self.passage(offset)
        start, end = self._within(text, base, offset - base, found)
        return base + start, base + end

    def _within(self, text: str, base: int, start: int, found: Diagnostic) -> tuple[int, int]:
        message, line_end = found.message, line_end_of(text, start)
        token = next(scan(text, start, line_end), None)
        if token is None or token.start > start or token.kind == "comment":  # something is missing here
            before = [each for each in scan(text, 0, start) if each.kind != "comment"]
            return (before[-1].start, before[-1].end) if before else (start, min(start + 1, line_end))
        nodes = self._starting_at(text, base).get(start, [])
        if not nodes and (message.startswith("unexpected character") or "escape" in message):
            return start, min(start + 1 + (text[start] == "\\"), line_end)
        whole = nodes[0].end if nodes else token.end
        if nodes and token.kind == "statement":
            name = nodes[0].children[0] if nodes[0].children else nodes[0]
            name = name.children[0] if name.kind == "call" else name
            return start, name.end if name.kind == "NAME" else token.end
        words = ((each.start, each.end) for each in scan(text, start, whole))
        if misspelt := _misspelt(found, text, words):
            return misspelt
        phrase = _PHRASE.match(text, start)
        ends = [token.end, *(node.end for node in nodes), *([phrase.end()] if phrase else [])]
        quoted = [end for end in ends if is_mentioned(text[start:end], message)]
        return start, whole if not quoted or _MISMATCH.search(message) else max(quoted)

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


def pddl_extent(text: str, start: int, found: Diagnostic) -> tuple[int, int]:
    """A word; or of a form, its head if the message quotes that or the form has several lines, and else all of it."""
    message, tokens = found.message, list(islice(_PDDL_TOKEN.finditer(text, start, line_end_of(text, start)), 200))
    if not tokens or tokens[0][0] != "(" or len(tokens) == 1 or "never closed" in message:
        return start, tokens[0].end() if tokens else start
    depths = accumulate((token[0] == "(") - (token[0] == ")") for token in tokens)
    last = next((place for place, depth in enumerate(depths) if not depth), 1)
    if misspelt := _misspelt(found, text, (token.span() for token in tokens[:last])):
        return misspelt
    is_named = tokens[1][0] not in "()" and is_mentioned(tokens[1][0].lower(), message.lower())
    return tokens[1].span() if is_named else (start, tokens[last].end())
