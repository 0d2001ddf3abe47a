"""Builds HTML and SVG. Any text that is not `Html` is escaped and clipped here, so users' text stays text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from typing import TypeAlias

from prodsys.graph_attributes import UNPRINTABLE

LONGEST_LABEL = 160
_LONGEST_TEXT = 8_000


class Html(str):
    """Text that is markup already."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def clipped(text: str, most: int = LONGEST_LABEL) -> str:
    return UNPRINTABLE.sub("\ufffd", text if len(text) <= most else text[: most - 1] + "…")


def joined(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(escape(clipped(content, _LONGEST_TEXT)))
    return Html("".join(map(joined, content or ())))


def tag(selector: str, *content: Content, **attributes: str | float | None) -> Html:
    """`selector` is a name with classes, as in "td.number". An attribute that is None or False is left out."""
    name, *classes = selector.split(".")
    written = f' class="{" ".join(filter(None, classes))}"' if any(classes) else ""
    for key, value in attributes.items():
        if value is not None and value is not False:
            text = "" if isinstance(value, bool) else f"{value:.1f}" if isinstance(value, float) else str(value)
            written += f' {key.replace("_", "-")}="{escape(UNPRINTABLE.sub("", text))}"'
    if name in ("input", "meta"):
        return Html(f"<{name}{written}>")
    return Html(f"<{name}{written}>{joined(content)}</{name}>")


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
    return tag("input.filter", type="search", placeholder="Filter the facts", aria_label="Filter the facts"), facts


def note(text: str) -> Html:
    return tag("p.note", text)


def left_out(shown: int, total: int, things: str) -> Html | None:
    if shown >= total:
        return None
    return tag("p.left-out", f"Showing the first {shown:,} of {total:,} {things}; {total - shown:,} are left out.")


def table(header: Sequence[str], rows: Iterable[Sequence[Content]], numbers_from: int = 99) -> Html:
    def row(name: str, cells: Sequence[Content]) -> Html:
        return tag("tr", (tag(f"{name}.number" if at >= numbers_from else name, cell) for at, cell in enumerate(cells)))

    body = tag("tbody", (row("td", cells) for cells in rows))
    return tag("div.scroll", tag("table", tag("thead", row("th", header)), body))


def within(size: int, parts: Iterable[Html]) -> Iterator[Html]:
    """The parts, until together they have passed so many characters."""
    for part in parts:
        yield part
        size -= len(part)
        if size < 0:
            return
