"""The events of a planning method's trace."""

from __future__ import annotations

from typing import Any

from prodsys.planning.options import Event
from prodsys.report.report import JsonObject, finite, listed

_SENTENCES = ("because", "chosen")  # texts with a line of their own
_COLUMNS = ("options", "choices", "others", "threats")  # lists with a line for each item
_MOST_LINES = 12


def event_text(event: Event) -> str:
    figures, lines = [], []
    for name, value in event.details.items():
        if isinstance(value, list) or name in (*_SENTENCES, "before_pathmax"):
            lines += _detail_lines(name, value, event)
        else:
            figures.append(f"{name} = {value if isinstance(value, str | int) else format(value, 'g')}")
    heading = f"{event.action} {event.subject}".rstrip() + (f" ({', '.join(figures)})" if figures else "")
    return "\n".join([heading, *lines])


def _detail_lines(name: str, value: Any, event: Event) -> list[str]:
    if name == "before_pathmax":
        name, texts = "pathmax", [f"f was raised from {value:g} to {event.details['f']:g}"]
    elif name == "stack":
        texts = value or ["(empty)"]
    elif name in _COLUMNS:
        texts = [*value[:_MOST_LINES], f"and {len(value) - _MOST_LINES:,} more"] if value[_MOST_LINES:] else value
    else:
        texts = [value] if name in _SENTENCES else [listed(value)] if value else []
    return [f"  {'' if place else name + ':':9} {text}" for place, text in enumerate(texts)]


def event_data(event: Event) -> JsonObject:
    return {"action": event.action, "subject": event.subject, **{n: finite(v) for n, v in event.details.items()}}
