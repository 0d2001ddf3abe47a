"""What a command has to say, in both of its forms."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable, Sequence
from typing import Any

from prodsys.errors import Diagnostic
from prodsys.language.decimals import Decimal
from prodsys.language.values import is_python_decimal, text_of, to_python
from prodsys.tuples import NamedTuple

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
            **({"code": found.code} if found.code else {}),
        }
        for found in diagnostics
        if found.severity == severity
    ]


def error_report(exit_code: int, diagnostics: tuple[Diagnostic, ...]) -> Report:
    data = {"status": "error", "errors": diagnostics_data(diagnostics, "error")}
    return Report(
        exit_code, {**data, "warnings": diagnostics_data(diagnostics, "warning"), "stats": {}}, "", diagnostics
    )


def with_errors(report: Report, diagnostics: Sequence[Diagnostic]) -> Report:
    """For a file that could not be written. The answer is still printed: it may have taken long to find."""
    errors = [*report.data.get("errors", ()), *diagnostics_data(diagnostics, "error")]
    data = {**report.data, "status": "error", "errors": errors}
    return report._replace(exit_code=BAD_INPUT, data=data, messages=(*report.messages, *diagnostics))


def gave_up_report(exit_code: int, reason: str) -> Report:
    return Report(exit_code, {"status": "gave_up", "reason": reason, "stats": {}}, f"Gave up: {reason}.")


def listed(items: Sequence[str]) -> str:
    shown = ", ".join(items[:_ITEMS_SHOWN])
    return f"{shown}, and {len(items) - _ITEMS_SHOWN:,} more" if len(items) > _ITEMS_SHOWN else shown


def finite(value: object) -> object:
    """None for an infinity, which JSON lacks."""
    return None if isinstance(value, float) and abs(value) == float("inf") else value


def json_text(data: JsonObject) -> str:
    """Decimals keep their digits. Dates become their ISO text, and infinities, which JSON lacks, "inf" and "-inf"."""
    try:
        return _shallow_json_text(data)
    except RecursionError:  # a decomposition may be as deep as its plan is long
        from prodsys.report.nesting import Pieces

        return Pieces.of(data).text(_shallow_json_text)


def _shallow_json_text(data: object) -> str:
    import json

    numbers: list[str] = []  # `json` can write no number but its own, so a mark keeps the place of each
    mark = os.urandom(16).hex()

    def written(value: object) -> object:
        if type(value) is Decimal or is_python_decimal(value):
            numbers.append(text_of(value))
            return mark
        moment = to_python(value)
        return (
            moment.isoformat() if isinstance(moment, datetime.date) else moment if type(moment) is bool else str(value)
        )

    try:
        text = json.dumps(data, default=written, allow_nan=False)
    except ValueError:
        numbers.clear()
        words = {"Infinity": "inf", "-Infinity": "-inf", "NaN": "nan"}
        text = json.dumps(json.loads(json.dumps(data, default=written), parse_constant=words.get))
    return "".join(map(str.__add__, text.split(f'"{mark}"'), [*numbers, ""])) if numbers else text
