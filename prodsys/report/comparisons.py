"""Reports of method comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsys.language.values import text_of
from prodsys.report.report import ANSWER, Report
from prodsys.text import table

if TYPE_CHECKING:
    from prodsys.planning.comparison import Trial

TEXT_COLUMNS = 3  # the rest are numbers
_COLUMNS = {"expanded": "expanded", "peak_open": "peak open", "peak_closed": "peak closed", "dead_ends": "dead ends"}


def comparison_rows(trials: Sequence[Trial]) -> list[list[str]]:
    """The first is the header."""
    rows = [["method", "heuristic", "result", "cost", "steps", *_COLUMNS.values(), "seconds"]]
    for name, result in trials:
        outcome = "optimal" if result.optimal else result.status.replace("_", " ")
        found = ["", ""] if result.plan is None else [text_of(result.cost), str(len(result.plan))]
        counters = [f"{result.stats[key]:,}" if result.stats else "" for key in _COLUMNS]
        seconds = f"{result.stats['seconds']:.3f}" if result.stats else ""
        rows.append([name, result.stats.get("heuristic", ""), outcome, *found, *counters, seconds])
    return rows


def comparison_report(trials: Sequence[Trial]) -> Report:
    rows = comparison_rows(trials)
    lines = table(rows, right_from=TEXT_COLUMNS)
    lines += (f"{name}: {result.reason.splitlines()[0]}" for name, result in trials if result.reason)
    entries = [
        {"method": name, "status": r.status, "cost": r.cost, "optimal": r.optimal, "reason": r.reason, "stats": r.stats}
        for name, r in trials
    ]
    return Report(ANSWER, {"status": "compared", "methods": entries, "stats": {}}, "\n".join(lines))
