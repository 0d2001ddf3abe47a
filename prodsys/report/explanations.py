"""Explanations as text and as JSON."""

from __future__ import annotations

import re
from collections.abc import Iterator

from prodsys.errors import Position
from prodsys.language.printing import described
from prodsys.report.report import JsonObject
from prodsys.rules.explain.results import Why, WhyNot
from prodsys.text import counted

_DEEPEST_INDENT = 30
_REPEATS_SHOWN = 2  # uses of one statement along a chain, before the middle of the chain is left out
_FEWEST_LEFT_OUT = 4
_HOWS = {
    "given": "is given",
    "added": "was added from outside",
    "derived": "is derived",
    "changed": "was derived under an earlier program",
    "forgotten": "came about too long ago to say how",
    "cut": "is not followed further",
}


def _at(position: Position | None) -> str:
    return f" ({position.place})" if position else ""


def _place(position: Position | None) -> JsonObject:
    return {"file": position and position.file, "line": position and position.line}


def explanation_text(explanation: object) -> str:
    if isinstance(explanation, Why):
        return why_text(explanation)
    assert isinstance(explanation, WhyNot)
    return why_not_text(explanation)


def why_text(root: Why) -> str:
    lines, shown, heights = [], set(), root.heights()
    others: set[Why] = set()
    # With each step, the statements that the steps above it come from.
    pending: list[tuple[Why | str, tuple[Position | None, ...]]] = [(root, ())]
    while pending:
        why, above = pending.pop()
        indent = "  " * min(len(above), _DEEPEST_INDENT)
        if isinstance(why, str):
            lines.append(indent + why)
            continue
        end, skipped = (why, []) if why in shown or why in others else _end_of_repeats(why, above, heights)
        subject = str(why.fact) if why.holds else f"{why.fact}, which has gone since,"
        if len(skipped) >= _FEWEST_LEFT_OUT:
            beside = {premise for step in skipped for premise in step.premises}.difference(skipped, [end])
            rest = f" and {counted(len(beside), 'other premise')}" if beside else ""
            lines.append(f"{indent}{subject} goes back, by {counted(len(skipped), 'more step')} like these{rest}, to:")
            pending.append((end, (*above, None)))
        elif why in shown and (why.premises or why.others):
            lines.append(f"{indent}{subject.removesuffix(',')}, as above")
        else:
            lines.append(f"{indent}{why.fact} {origin_text(why, why in others)}")
            others.update(why.others)
            pending += ((other, above) for other in reversed(why.others))
            parts: list[Why | str] = [*why.premises, *remarks_on(why)]
            above += (why.position,)
            pending += ((part, above) for part in reversed(parts))
        shown.add(why)
    return "\n".join(lines)


def remarks_on(why: Why) -> list[str]:
    """The lines that follow its premises."""
    lines = [*why.omitted, *why.conditions]
    if why.upheld_by:
        holds = "holds now" if why.how == "changed" else "went on to hold"
        lines.append(f"and it {holds} by {', '.join(map(str, why.upheld_by))}")
    return lines


def origin_text(why: Why, is_further: bool = False) -> str:
    how = _how(why)
    if is_further:
        how = re.sub("^(is |was |)", r"\1also ", how)
    return f"{how}{', by way of itself' if why.is_circular else ''}{_at(why.position)}"


def _how(why: Why) -> str:
    verb = "was answered to" if why.how == "answered" else "comes from" if why.holds else "came from"
    how = _HOWS.get(why.how) or f"{verb} {described(f'rule {why.rule}', why.description)}, in cycle {why.cycle}"
    if why.how == "answered" and why.rule is None:
        how = f'is the answer to "{why.description}"'
    if why.how == "derived" and why.description:
        how = described(f"{how} by", why.description)
    if why.holds:
        return how
    return f"{'was' + how[2:] if how.startswith('is ') else how}, and has gone since"


def _end_of_repeats(why: Why, above: tuple[Position | None, ...], heights: dict[Why, int]) -> tuple[Why, list[Why]]:
    """Down the longest line of premises, the first step that is no mere repeat; and the steps before it."""
    steps = []
    if above.count(why.position) >= _REPEATS_SHOWN:
        while why.premises and why.position in above and not why.others:
            steps.append(why)
            why = max(why.premises, key=heights.__getitem__)
    return why, steps


def why_data(root: Why) -> JsonObject:
    """The steps are a flat list, the first being the fact itself; `premises` and `others` are indexes into it."""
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
                "description": why.description,
                "cycle": why.cycle,
                **_place(why.position),
                "premises": [places[id(premise)] for premise in why.premises],
                "conditions": why.conditions,
                "upheld_by": [[fact._relation, *fact] for fact in why.upheld_by],
                "omitted": why.omitted,
                "others": [places[id(other)] for other in why.others],
                "is_circular": why.is_circular,
            }
            for why in steps
        ],
    }


def why_not_text(why_not: WhyNot) -> str:
    return "\n".join(_why_not_lines(why_not, ""))


def _why_not_lines(why_not: WhyNot, indent: str) -> Iterator[str]:
    yield f"{indent}{described(why_not.subject, why_not.description)} {why_not.summary}"
    yield from (f"{indent}  nearest: {miss}" for miss in why_not.misses)
    for attempt in why_not.attempts:
        outcome = f"fails at `{attempt.condition}`" if attempt.condition else attempt.outcome
        yield f"{indent}  {described(attempt.statement, attempt.description)} {outcome}{_at(attempt.position)}"
        yield from (f"{indent}    nearest: {miss}" for miss in attempt.misses)
        yield from (f"{indent}    {omission}" for omission in attempt.omitted)
        if attempt.because:
            yield from _why_not_lines(attempt.because, indent + "    ")
    yield from (f"{indent}  {omission}" for omission in why_not.omitted)


def why_not_data(why_not: WhyNot) -> JsonObject:
    return {
        "text": why_not_text(why_not),
        "subject": why_not.subject,
        "description": why_not.description,
        "summary": why_not.summary,
        "misses": why_not.misses,
        "omitted": why_not.omitted,
        "attempts": [
            {
                "statement": attempt.statement,
                "description": attempt.description,
                **_place(attempt.position),
                "outcome": attempt.outcome,
                "condition": attempt.condition,
                "misses": attempt.misses,
                "omitted": attempt.omitted,
                "because": attempt.because and why_not_data(attempt.because),
            }
            for attempt in why_not.attempts
        ],
    }
