"""Explanations as text and as JSON."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from prodsys.errors import Position
from prodsys.explaining.results import Why, WhyNot

_DEEPEST_INDENT = 30
_HOWS = {
    "given": "is given",
    "added": "was added by the embedding program",
    "derived": "is derived",
    "forgotten": "came about too long ago to say how",
    "cut": "is not followed further",
}


def _at(position: Position | None) -> str:
    return f" ({position.file}:{position.line})" if position else ""


def _place(position: Position | None) -> dict[str, Any]:
    return {"file": position and position.file, "line": position and position.line}


def why_text(root: Why) -> str:
    lines, shown = [], set()
    pending: list[tuple[int, Why | str]] = [(0, root)]
    while pending:
        depth, why = pending.pop()
        indent = "  " * min(depth, _DEEPEST_INDENT)
        if isinstance(why, str):
            lines.append(indent + why)
        elif id(why) in shown and why.premises:
            lines.append(f"{indent}{why.fact}, as above")
        else:
            shown.add(id(why))
            verb = "was answered to" if why.how == "answered" else "comes from"
            how = _HOWS.get(why.how) or f"{verb} rule {why.rule}, in cycle {why.cycle}"
            how = how if why.holds else f"{how.replace('is ', 'was ', 1).replace('comes', 'came')}, and has gone since"
            lines.append(f"{indent}{why.fact} {how}{_at(why.position)}")
            parts: list[Why | str] = [*why.premises, *why.conditions]
            pending += ((depth + 1, part) for part in reversed(parts))
    return "\n".join(lines)


def why_data(root: Why) -> dict[str, Any]:
    """The steps are a flat list, the first being the fact itself; `premises` are indexes into it."""
    steps = list(root.walk())
    places = {id(why): place for place, why in enumerate(steps)}
    return {
        "text": why_text(root),
        "steps": [
            {
                "fact": [why.fact._relation, *why.fact],
                "how": why.how,
                "holds": why.holds,
                "rule": why.rule,
                "cycle": why.cycle,
                **_place(why.position),
                "premises": [places[id(premise)] for premise in why.premises],
                "conditions": why.conditions,
            }
            for why in steps
        ],
    }


def why_not_text(why_not: WhyNot) -> str:
    return "\n".join(_why_not_lines(why_not, ""))


def _why_not_lines(why_not: WhyNot, indent: str) -> Iterator[str]:
    yield f"{indent}{why_not.subject} {why_not.summary}"
    yield from (f"{indent}  nearest: {miss}" for miss in why_not.misses)
    for attempt in why_not.attempts:
        outcome = f"fails at `{attempt.condition}`" if attempt.condition else attempt.outcome
        yield f"{indent}  {attempt.statement} {outcome}{_at(attempt.position)}"
        yield from (f"{indent}    nearest: {miss}" for miss in attempt.misses)
        if attempt.because:
            yield from _why_not_lines(attempt.because, indent + "    ")


def why_not_data(why_not: WhyNot) -> dict[str, Any]:
    return {
        "text": why_not_text(why_not),
        "subject": why_not.subject,
        "summary": why_not.summary,
        "misses": why_not.misses,
        "attempts": [
            {
                "statement": attempt.statement,
                **_place(attempt.position),
                "outcome": attempt.outcome,
                "condition": attempt.condition,
                "misses": attempt.misses,
                "because": attempt.because and why_not_data(attempt.because),
            }
            for attempt in why_not.attempts
        ],
    }
