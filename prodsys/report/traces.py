"""The events of a planning method's trace."""

from __future__ import annotations

from prodsys.planning.options import Event
from prodsys.report.report import JsonObject, finite, listed


def event_text(event: Event) -> str:
    scalars = {name: value for name, value in event.details.items() if not isinstance(value, list)}
    figures = ", ".join(
        f"{name} = {value if isinstance(value, str) else format(value, 'g')}" for name, value in scalars.items()
    )
    lines = [f"{event.action} {event.subject}".rstrip() + (f" ({figures})" if figures else "")]
    for name, items in event.details.items():
        if name == "stack":
            lines += (f"  {'' if place else 'stack:':10}{item}" for place, item in enumerate(items or ["(empty)"]))
        elif isinstance(items, list) and items:
            lines.append(f"  {name + ':':10}{listed(items)}")
    return "\n".join(lines)


def event_data(event: Event) -> JsonObject:
    return {"action": event.action, "subject": event.subject, **{n: finite(v) for n, v in event.details.items()}}
