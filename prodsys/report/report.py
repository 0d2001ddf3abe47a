"""What a command has to say, in both of its forms."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from prodsys.errors import Diagnostic
from prodsys.language.values import Truth

ANSWER, NONE_EXISTS, BAD_INPUT, GAVE_UP, RAISED, INTERRUPTED = 0, 1, 2, 3, 4, 130
_ITEMS_SHOWN = 40

JsonObject = dict[str, Any]  # its values are whatever `json_text` can write


class Report(NamedTuple):
    exit_code: int
    data: JsonObject  # for standard output with --json
    text: str  # for standard output otherwise
    messages: tuple[Diagnostic | str, ...] = ()  # for standard error either way


def diagnostics_data(diagnostics: Iterable[Diagnostic], severity: str) -> list[JsonObject]:
    return [
        {
            "file": found.position.file if found.position else None,
            "line": found.position.line if found.position else None,
            "column": found.position.column if found.position else None,
            "message": found.message,
            "hint": found.hint,
        }
        for found in diagnostics
        if found.severity == severity
    ]


def error_report(exit_code: int, diagnostics: tuple[Diagnostic, ...]) -> Report:
    data = {"status": "error", "errors": diagnostics_data(diagnostics, "error")}
    return Report(
        exit_code, {**data, "warnings": diagnostics_data(diagnostics, "warning"), "stats": {}}, "", diagnostics
    )


def gave_up_report(exit_code: int, reason: str) -> Report:
    return Report(exit_code, {"status": "gave_up", "reason": reason, "stats": {}}, f"Gave up: {reason}.")


def listed(items: Sequence[str]) -> str:
    shown = ", ".join(items[:_ITEMS_SHOWN])
    return f"{shown}, and {len(items) - _ITEMS_SHOWN:,} more" if len(items) > _ITEMS_SHOWN else shown


def finite(value: object) -> object:
    """None for an infinity, which JSON lacks."""
    return None if isinstance(value, float) and abs(value) == float("inf") else value


def _json_value(value: object) -> bool | str:
    return bool(value) if isinstance(value, Truth) else str(value)


def json_text(data: JsonObject) -> str:
    """Dates become their ISO text, and infinities, which JSON lacks, "inf" and "-inf"."""
    import json

    try:
        return json.dumps(data, default=_json_value, allow_nan=False)
    except ValueError:
        words = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}
        return json.dumps(json.loads(json.dumps(data, default=_json_value), parse_constant=words.get))
