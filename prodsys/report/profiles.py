"""Profiles as text and as JSON."""

from __future__ import annotations

from prodsys.report.report import JsonObject
from prodsys.rules.explain.profiles import ConditionProfile, Profile, StatementProfile
from prodsys.text import counted, table

HEADINGS = ("statement", "at", "seconds", "share", "matches", "firings")
CONDITION_HEADINGS = ("condition", "rows in", "rows out")
_MOST_LISTED = 20
_MOST_DETAILED = 3
_LEAST_SHARE = 0.1  # of the time, for a statement's conditions to be shown
_WIDEST_CONDITION = 70


def profile_text(profile: Profile) -> str:
    if not profile.statements:
        return "There is no rule or derive to profile."
    listed, others = profile.statements[:_MOST_LISTED], profile.statements[_MOST_LISTED:]
    rows = [HEADINGS, *(statement_row(each, profile) for each in listed)]
    if others:
        rows.append(_sum_row(f"{len(others):,} more", sum(each.seconds for each in others), profile))
    lines = table([*rows, rest_row(profile)], right_from=2)
    for each in dearest(profile):
        lines += ["", verdict(each)]
        lines += table([CONDITION_HEADINGS, *map(condition_row, each.conditions)], right_from=1, indent="  ")
    return "\n".join(lines)


def dearest(profile: Profile) -> list[StatementProfile]:
    """Those whose conditions are worth a look."""
    least = _LEAST_SHARE * sum(each.seconds for each in profile.statements)
    leaders = enumerate(profile.statements[:_MOST_DETAILED])
    return [each for place, each in leaders if each.conditions and (not place or each.seconds >= least)]


def verdict(statement: StatementProfile) -> str:
    name = f"{statement.kind} {statement.name}"
    if (worst := statement.multiplies_at) is None:
        return f"No condition of {name} multiplies its matches."
    rows = f"{counted(worst.rows_in, 'row')} in, {worst.rows_out:,} out"
    return f"The matches of {name} multiply at `{worst.text}` ({worst.position.place}): {rows}."


def statement_row(statement: StatementProfile, profile: Profile) -> tuple[str, ...]:
    firings = f"{statement.firings:,}" if statement.kind == "rule" else "-"
    name, times = f"{statement.kind} {statement.name}", _times(statement.seconds, profile)
    return name, statement.position.place, *times, f"{statement.matches:,}", firings


def rest_row(profile: Profile) -> tuple[str, ...]:
    return _sum_row("the rest", max(0.0, profile.seconds - sum(each.seconds for each in profile.statements)), profile)


def condition_row(condition: ConditionProfile) -> tuple[str, ...]:
    text = "  " * condition.depth + condition.text
    shown = text if len(text) <= _WIDEST_CONDITION else f"{text[: _WIDEST_CONDITION - 3]}..."
    return shown, f"{condition.rows_in:,}", f"{condition.rows_out:,}"


def _sum_row(name: str, seconds: float, profile: Profile) -> tuple[str, ...]:
    return name, "", *_times(seconds, profile), "", ""


def _times(seconds: float, profile: Profile) -> tuple[str, str]:
    return f"{seconds:.3f}", f"{seconds / (profile.seconds or 1):.0%}"


def profile_data(profile: Profile) -> JsonObject:
    return {"profile": list(map(_statement_data, profile.statements)), "profiled_seconds": round(profile.seconds, 6)}


def _statement_data(statement: StatementProfile) -> JsonObject:
    worst = statement.multiplies_at
    return {
        "name": statement.name,
        "kind": statement.kind,
        "file": statement.position.file,
        "line": statement.position.line,
        "seconds": round(statement.seconds, 6),
        "matches": statement.matches,
        "firings": statement.firings,
        "multiplies_at": worst and _condition_data(worst),
        "conditions": list(map(_condition_data, statement.conditions)),
    }


def _condition_data(condition: ConditionProfile) -> JsonObject:
    return {
        "condition": condition.text,
        "file": condition.position.file,
        "line": condition.position.line,
        "column": condition.position.column,
        "depth": condition.depth,
        "rows_in": condition.rows_in,
        "rows_out": condition.rows_out,
    }
