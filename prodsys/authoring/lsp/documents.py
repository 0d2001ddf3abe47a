"""One version of a file's text, and its places as a client counts them.

pygls has documents too, but it takes a form feed and U+2028 for line ends, which the protocol does not.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

from prodsys.authoring.layout.formatter import BOM, LINE_END
from prodsys.authoring.layout.passages import passages
from prodsys.authoring.lsp import kinds
from prodsys.authoring.lsp.index import Passage
from prodsys.authoring.lsp.occurrences import Occurrence
from prodsys.errors import Source
from prodsys.files import composed
from prodsys.language.syntax.parser import parse_file
from prodsys.loading.load import is_pddl

Json = dict[str, Any]
Place = tuple[int, int]  # a line, and a count of its characters, without a byte order mark

PDDL_SUFFIXES = (".pddl", ".hddl")
_INCLUDE = re.compile(r"\n(?ai:include)(?:\s|#.*)*+[\"'].*")


def units(text: str, encoding: str) -> int:
    """Its length in a position encoding of the protocol."""
    if text.isascii() or encoding == "utf-32":
        return len(text)
    if encoding == "utf-8":
        return len(text.encode(errors="surrogatepass"))
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


class Document:
    """`written` is the client's text. `text` has plain line ends and no byte order mark, and is not in NFC."""

    def __init__(self, uri: str, path: str, written: str, encoding: str, version: int | None = None) -> None:
        self.uri = uri
        self.path = path
        self.written = written
        self.encoding = encoding
        self.version = version  # None for a file that is not open
        self.text = (LINE_END.sub("\n", written) if "\r" in written else written).removeprefix(BOM)
        self.shift = units(BOM, encoding) * written.startswith(BOM)  # of the first line
        self._known: dict[str, Passage] = {}

    def replaced(self, written: str, version: int | None) -> Document:
        """The next version, which keeps the work that was done on this one."""
        document = Document(self.uri, self.path, written, self.encoding, version)
        document._known = self._known
        return document

    def edited(self, start: Place, end: Place, text: str) -> str:
        """What is written after a change. These places are in the client's units."""
        starts = [0, *(match.end() for match in LINE_END.finditer(self.written))] if "\r" in self.written else None

        def offset(line: int, character: int) -> int:
            if line >= len(self.lines):
                return len(self.written)
            mark = bool(self.shift) and (line > 0 or character > 0)
            column = self.place(line, character)[1]
            return (starts[line] + (mark and line == 0) if starts else self.starts[line] + mark) + column

        return self.written[: offset(*start)] + text + self.written[offset(*end) :]

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def starts(self) -> list[int]:
        return [0, *accumulate([len(line) + 1 for line in self.lines])]

    @cached_property
    def line_end(self) -> str:
        found = LINE_END.search(self.written)
        return found[0] if found else "\n"

    @cached_property
    def is_pddl(self) -> bool:
        return is_pddl(self.text) or (self.path.lower().endswith(PDDL_SUFFIXES) and self.text.lstrip()[:1] == ";")

    def place(self, line: int, character: int) -> Place:
        """Of a client's position. One past the end of a line, or of the text, is at that end."""
        if line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        text, character = self.lines[line], max(0, character - self.shift * (line == 0))
        return line, bisect_right(range(len(text) + 1), character, key=lambda at: units(text[:at], self.encoding)) - 1

    def position(self, line: int, column: int) -> Json:
        text = self.lines[line]
        character = column if text.isascii() else units(text[:column], self.encoding)
        return {"line": line, "character": character if line else character + self.shift}

    def range(self, start: Place, end: Place) -> Json:
        return {"start": self.position(*start), "end": self.position(*end)}

    @cached_property
    def includes(self) -> list[str]:
        """The paths as they are written. This needs no index, so it is quick for all the files of a workspace."""
        found = (parse_file(Source("", composed(each))).statements for each in _INCLUDE.findall(f"\n{self.text}"))
        return [statement.children[0].text for statements in found for statement in statements]

    def indexing(self) -> Iterator[None]:
        """Makes the passages one at a time. A request that comes first, even for a later version, makes the rest."""
        for text in () if self.is_pddl else passages(self.text):
            if text not in self._known:
                self._known[text] = Passage(text)
                yield

    @cached_property
    def passages(self) -> list[Passage]:
        texts, known = [] if self.is_pddl else passages(self.text), self._known
        known.update({text: Passage(text) for text in texts if text not in known})
        self._known = {text: known[text] for text in texts}
        return [known[text] for text in texts]

    @cached_property
    def first_lines(self) -> list[int]:
        """Of each passage."""
        return [0, *accumulate([len(each.line_starts) - 1 for each in self.passages[:-1]])]

    def passage_at(self, place: Place) -> tuple[int, int]:
        """The passage's number, and the offset within it."""
        number = bisect_right(self.first_lines, place[0]) - 1
        return number, self.passages[number].line_starts[place[0] - self.first_lines[number]] + place[1]

    def place_in(self, number: int, offset: int) -> Place:
        starts = self.passages[number].line_starts
        line = bisect_right(starts, offset) - 1
        return self.first_lines[number] + line, offset - starts[line]

    def range_in(self, number: int, start: int, end: int) -> Json:
        return {
            "start": self.position(*self.place_in(number, start)),
            "end": self.position(*self.place_in(number, end)),
        }

    @cached_property
    def made(self) -> dict[tuple[str, str], tuple[int, Occurrence]]:
        """For each kind and name, the passage and the occurrence that declare it, or else that first assert it."""
        found: dict[tuple[str, str], tuple[int, Occurrence]] = {}
        for number, passage in enumerate(self.passages):
            for kind, each in passage.made:
                key = kind, each.name
                if key not in found or found[key][1].weight < each.weight:
                    found[key] = number, each
        return found

    @cached_property
    def declared(self) -> dict[str, kinds.Kinds]:
        found: dict[str, kinds.Kinds] = {}
        for kind, name in self.made:
            found[name] = found.get(name, kinds.NONE) | {kind}
        return found
