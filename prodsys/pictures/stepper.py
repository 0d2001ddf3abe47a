"""A list to step through, beside a panel that shows one item at a time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from prodsys.pictures.markup import Content, Html, clipped, joined, left_out, tag

_MOST_CHARACTERS = 1_000_000
_SHARE_BEFORE = 0.8  # of those, for the frames up to the one that it opens at


class Frame(NamedTuple):
    number: str
    label: str
    detail: Content
    kind: str = ""


def stepper(
    frames: Iterable[Frame],
    total: int,
    things: str,
    *,
    above: Content = None,
    below: Content = None,
    at: int = 0,
    skipped: int = 0,
) -> Html:
    """It opens `at` a frame, which is never left out. Numbered frames count towards `total`, after those `skipped`.

    An element with `data-spans` follows the frame: see page.js.
    """
    kept: deque[tuple[str, Html, Html]] = deque()
    size = dropped = 0
    for index, (number, label, detail, kind) in enumerate(frames):
        item = tag(f"button.item.{kind}", tag("span.count", number), tag("span", clipped(label)), type="button")
        panel = tag("div.frame", tag("h3", clipped(label), data_number=number or None), detail, hidden=True)
        kept.append((number, item, panel))
        size += len(item) + len(panel)
        while index <= at and len(kept) > 1 and size > _SHARE_BEFORE * _MOST_CHARACTERS:
            number, item, panel = kept.popleft()
            size, dropped, skipped = size - len(item) - len(panel), dropped + 1, skipped + bool(number)
        if index >= at and size > _MOST_CHARACTERS:
            break
    at, numbers = min(at - dropped, len(kept) - 1), [number for number, _, _ in kept if number]
    is_counted = numbers[-1:] == [str(skipped + len(numbers))] and things != "times"
    number_field = tag("input.go", inputmode="decimal", autocomplete="off", size=max(map(len, ["000", *numbers])))
    controls = (
        tag("button", "← Back", type="button", data_move=-1),
        tag("button", "Next →", type="button", data_move=1),
        tag("input", type="range", min=0, max=len(kept) - 1, value=at, autocomplete="off", aria_label=things),
        tag("label", things.removesuffix("s").capitalize(), number_field, f"of {total:,}" if is_counted else None),
    )
    parts = (
        tag("div.above", above) if above else None,
        tag("div.items", (item for _, item, _ in kept)),
        tag("div.panel", tag("div.controls", controls), (panel for _, _, panel in kept), below),
    )
    whole = tag("div.stepper", parts, tabindex=-1, data_at=at, data_dropped=dropped)
    return joined([whole, left_out(len(numbers), total, things, skipped)])
