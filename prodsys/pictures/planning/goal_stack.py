"""The goal stack over time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import groupby

from prodsys.errors import Error, LimitReached
from prodsys.instance import Instance
from prodsys.pictures.layered_layout import text_width
from prodsys.pictures.markup import Content, Html, chips, clipped, field, more, note, tag
from prodsys.pictures.page import RenderBudget
from prodsys.pictures.stepper import Frame, stepper
from prodsys.planning.options import Event, Request
from prodsys.planning.planner import Planner
from prodsys.search.options import SearchSettings

MOST_MOVES = 300
_MOST_ENTRIES, _MOST_OPTIONS = 40, 12
_WIDTH, _ROW = 1100.0, 20.0


def goal_stack_view(start: Instance, moves: int, goal_order: str = "auto") -> Content:
    """The method makes the same moves each time, so they are traced in a run of their own, which stops early."""
    events: list[Event] = []

    def keep(event: Event) -> None:
        events.append(event)
        if event.details.get("move") == MOST_MOVES or len(events) == 2 * MOST_MOVES:
            raise LimitReached("enough was traced")

    request = Request("goal-stack", settings=SearchSettings(goal_order=goal_order), trace=keep)
    with suppress(Error):
        Planner(start._replace(budget=RenderBudget()), request).run()
    if not events:
        return note("Left out: tracing the moves took too long.")
    frames = (
        Frame(
            str(event.details.get("move", "")), f"{event.action} {event.subject}".strip(), _detail(event), _kind(event)
        )
        for event in events
    )
    return stepper(frames, moves, "moves", above=_timeline([event.details["stack"][::-1] for event in events]))


def _kind(event: Event) -> str:
    return "failed" if "move" not in event.details else "added" if event.action.startswith("apply") else ""


def _entry_kind(entry: str) -> str:
    return "step" if entry.startswith("do ") else "aim"


def _detail(event: Event) -> Content:
    stack = event.details["stack"]
    entries = [tag(f"div.entry.{_entry_kind(entry)}", clipped(entry)) for entry in stack[:_MOST_ENTRIES]]
    options = event.details.get("options", [])
    return (
        field(
            "options",
            [[tag("div", clipped(each, 400)) for each in options[:_MOST_OPTIONS]], more(_MOST_OPTIONS, len(options))],
        ),
        field("unmet", chips(event.details.get("unmet", []))),
        field("because", event.details.get("because")),
        field("stack", [entries, more(_MOST_ENTRIES, len(stack))] if stack else "empty"),
        field("facts", chips(event.details["database"], most=40)),
    )


def _timeline(stacks: Sequence[Sequence[str]]) -> Html:
    """Time runs to the right. An entry is a bar for as long as it, and all below it, stay on the stack."""
    depth, column = min(max(map(len, stacks)), _MOST_ENTRIES), _WIDTH / len(stacks)
    row = min(_ROW, 360 / max(depth, 1))
    height = depth * row

    def bars(level: int) -> Iterator[Html]:
        x, y = 0.0, height - (level + 1) * row
        for below, run in groupby(stacks, lambda stack: stack[: level + 1]):
            width = column * len(list(run))
            if len(below) > level:
                entry, letters = below[level], int((width - 8) / text_width("m"))
                label = tag("text", clipped(entry, letters), x=x + 4, y=y + row / 2 + 3)
                bar = tag("rect", x=x, y=y, width=max(width - 1, 1), height=row - 1, rx=3)
                parts = tag("title", clipped(entry)), bar, label if letters > 3 and row > 14 else None
                yield tag(f"g.node.{_entry_kind(entry)}", parts)
            x += width

    cursor = tag("rect.cursor", x=0, y=0, width=column, height=height)
    return tag(
        "svg.timeline", map(bars, range(depth)), cursor, viewBox=f"0 0 {_WIDTH:g} {height:g}", data_frames=len(stacks)
    )
