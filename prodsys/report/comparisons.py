"""Reports of method comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsys.language.values import text_of
from prodsys.report.report import ANSWER, JsonObject, Report
from prodsys.text import table

if TYPE_CHECKING:
    from prodsys.planning.comparison import Trial

TEXT_COLUMNS = 3  # the rest are numbers
_FIELDS = ("status", "cost", "objective", "optimal", "reason", "stats")
_COLUMNS = {"expanded": "expanded", "peak_open": "peak open", "peak_closed": "peak closed", "dead_ends": "dead ends"}


def comparison_rows(trials: Sequence[Trial]) -> list[list[str]]:
    """The first is the header."""
    figures = [name for name in ("objective", "makespan") if any(getattr(r, name) is not None for _, r in trials)]
    figures += ["cost", "steps"]
    rows = [["method", "heuristic", "result", *figures, *_COLUMNS.values(), "seconds"]]
    for name, result in trials:
        outcome = "optimal" if result.optimal else result.status.replace("_", " ")
        values = {**result._asdict(), "steps": len(result.plan or ())}
        found = ["" if result.plan is None else text_of(values[figure]) for figure in figures]
        counters = [f"{result.stats[key]:,}" if result.stats else "" for key in _COLUMNS]
        seconds = f"{result.stats['seconds']:.3f}" if result.stats else ""
        rows.append([name, result.stats.get("heuristic", ""), outcome, *found, *counters, seconds])
    return rows


def comparison_report(trials: Sequence[Trial]) -> Report:
    rows = comparison_rows(trials)
    lines = table(rows, right_from=TEXT_COLUMNS)
    lines += (f"{name}: {result.reason.splitlines()[0]}" for name, result in trials if result.reason)
    return Report(ANSWER, comparison_data(trials), "\n".join(lines))


def comparison_data(trials: Sequence[Trial]) -> JsonObject:
    entries = [{"method": name} | {key: getattr(result, key) for key in _FIELDS} for name, result in trials]
    if any(result.makespan is not None for _, result in trials):
        entries = [entry | {"makespan": result.makespan} for entry, (_, result) in zip(entries, trials, strict=True)]
    return {"status": "compared", "methods": entries, "stats": {}}
