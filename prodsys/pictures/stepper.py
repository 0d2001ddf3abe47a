"""A list to step through, beside a panel that shows one item at a time."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prodsys.pictures.markup import Content, Html, clipped, joined, left_out, tag

_MOST_CHARACTERS = 1_000_000


class Frame(NamedTuple):
    number: str
    label: str
    detail: Content
    kind: str = ""


def stepper(
    frames: Iterable[Frame], total: int, things: str, *, above: Content = None, below: Content = None, at: int = 0
) -> Html:
    """Frames with a number count towards `total`. An element with `data-spans` follows the frame: see page.js."""
    items, panels, size, shown = [], [], 0, 0
    for number, label, detail, kind in frames:
        items.append(tag(f"button.item.{kind}", tag("span.count", number), tag("span", clipped(label)), type="button"))
        panels.append(tag("div.frame", tag("h3", clipped(label)), detail, hidden=True))
        size, shown = size + len(items[-1]) + len(panels[-1]), shown + bool(number)
        if size > _MOST_CHARACTERS:
            break
    at = min(at, len(items) - 1)
    controls = (
        tag("button", "← Back", type="button", data_move=-1),
        tag("button", "Next →", type="button", data_move=1),
        tag("input", type="range", min=0, max=len(items) - 1, value=at, aria_label=things),
    )
    panel = tag("div.panel", tag("div.controls", controls), panels, below)
    whole = tag("div.stepper", above, tag("div.items", items), panel, tabindex=0, data_at=at)
    return joined([whole, left_out(shown, total, things)])
