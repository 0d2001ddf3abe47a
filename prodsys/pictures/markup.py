"""Builds HTML and SVG. Any text that is not `Html` is escaped and clipped here, so users' text stays text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TypeAlias
from zlib import crc32

from prodsys.pictures.right_to_left import CLOSE, OPEN, isolated
from prodsys.text import visible

LONGEST_LABEL = 160
_LONGEST_TEXT = 8_000
_PHONE_COLUMNS = 4
_EXCERPT = re.compile(r"^(.*\S.*)\n( *)\^$", re.MULTILINE)
_WORD = re.compile(r'"[^"]*"|\??\w+|.?')
_WITHOUT_MARKUP = ("title", "text")  # the last is SVG's


class Html(str):
    """Text that is markup already."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def clipped(text: str, most: int | None = None) -> str:
    """Prose is cut at the `most` that is given. Without it, this is a name or a fact, and is `shortened`."""
    if most is None:
        return shortened(text, LONGEST_LABEL)
    return visible(text if len(text) <= most else text[: most - 1] + "…")


def shortened(name: str, most: int) -> str:
    """A longer name keeps both its ends, and gets a checksum of the whole, so that no two look alike."""
    if len(name) <= most:
        return visible(name)
    mark = f" #{crc32(name.encode(errors='surrogatepass')):08x}"
    room = most - len(mark) - 1
    return visible(f"{name[: room - room // 3]}…{name[-(room // 3) :]}{mark}")


def joined(content: Content, has_markup: bool = True) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        text = escape(isolated(clipped(content, _LONGEST_TEXT)))
        return Html(text.replace(OPEN, "<bdi>").replace(CLOSE, "</bdi>") if has_markup else text)
    return Html("".join(joined(part, has_markup) for part in content or ()))


def tag(selector: str, *content: Content, **attributes: str | float | None) -> Html:
    """`selector` is a name with classes, as in "td.number". An attribute that is None or False is left out."""
    name, *classes = selector.split(".")
    written = f' class="{" ".join(filter(None, classes))}"' if any(classes) else ""
    for key, value in attributes.items():
        if value is not None and value is not False:
            text = "" if isinstance(value, bool) else f"{value:.1f}" if isinstance(value, float) else str(value)
            written += f' {key.replace("_", "-")}="{escape(isolated(visible(text)) if key == "title" else text)}"'
    if name in ("input", "meta"):
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{joined(content, name not in _WITHOUT_MARKUP)}</{name}>")


def chip(text: str, kind: str = "") -> Html:
    return tag(f"span.chip.{kind}", clipped(text))


def more(shown: int, total: int) -> Html | None:
    return tag("span.more", f"and {total - shown:,} more") if total > shown else None


def chips(texts: Sequence[str], kind: str = "", most: int = 30) -> Content:
    return [*(chip(text, kind) for text in texts[:most]), more(most, len(texts))]


def field(name: str, content: Content) -> Html | None:
    """A named row of a panel, or nothing if it would be empty."""
    inner = joined(content)
    return tag("div.field", tag("span.name", clipped(name)), tag("div", inner)) if inner else None


def searchable(facts: Content) -> Content:
    """With a field that filters their chips."""
    said = "Filter the facts"
    return tag("input.filter", type="search", autocomplete="off", placeholder=said, aria_label=said), facts


def note(text: str) -> Html:
    return tag("p.note", text)


def with_marks(message: str) -> Content:
    """A caret below a line becomes a mark in it, which stays at its word when the line wraps."""
    parts: list[Content] = []
    done = 0
    for excerpt in _EXCERPT.finditer(message):
        line, column = excerpt[1], len(excerpt[2])
        word = next(_WORD.finditer(line, column))[0]
        parts += message[done : excerpt.start()] + line[:column], tag("mark", word or " "), line[column + len(word) :]
        done = excerpt.end()
    return [*parts, message[done:]]


def left_out(shown: int, total: int, things: str, skipped: int = 0) -> Html | None:
    if shown >= total:
        return None
    which = f"{skipped + 1:,} to {skipped + shown:,}" if skipped else f"the first {shown:,}"
    return tag("p.left-out", f"Showing {which} of {total:,} {things}; {total - shown:,} are left out.")


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], numbers_from: int = 99) -> Html:
    def row(name: str, cells: Sequence[Content]) -> Html:
        return tag("tr", (tag(f"{name}.number" if at >= numbers_from else name, cell) for at, cell in enumerate(cells)))

    head, body = tag("thead", row("th", header)), tag("tbody", (row("td", cells) for cells in rows))
    return tag("div.scroll", tag("table.cards" if len(header) > _PHONE_COLUMNS else "table", head, body))


def within(size: int, parts: Iterable[Html]) -> Iterator[Html]:
    """The parts, until together they have passed so many characters."""
    for part in parts:
        yield part
        size -= len(part)
        if size < 0:
            return
