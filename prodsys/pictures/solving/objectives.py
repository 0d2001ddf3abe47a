"""What was minimised or maximised, term by term."""

from __future__ import annotations

from collections.abc import Sequence

from prodsys.constraints.objective_bound import gap_text
from prodsys.constraints.results import Solution, SolveResult
from prodsys.constraints.views.costs import Breakdown
from prodsys.language.values import text_of
from prodsys.pictures.markup import Content, Html, clipped, left_out, table, tag
from prodsys.text import counted

_MOST_SUMMANDS = 200


def objective_table(result: SolveResult, solution: Solution, breakdowns: Sequence[Breakdown]) -> Content:
    details = {each.term: _summands(each, solution.terms[each.term].term) for each in breakdowns}
    rows: list[Sequence[Content]] = [
        [(tag("code", clipped(text, 600)), details.get(place)), text_of(value)]
        for place, (text, value) in enumerate(solution.terms)
    ]
    if rows[1:]:
        rows.append([tag("b", "Total"), tag("b", text_of(solution.objective))])
    if result.bound is not None:
        side = "less" if solution.sense == "minimize" else "more"
        rows.append([f"Bound: no solution has {side}", text_of(result.bound)])
    if result.gap is not None:
        rows.append(["Gap", gap_text(result.gap)])
    return tag(
        "div.objective",
        table(["Minimised" if solution.sense == "minimize" else "Maximised", "Value"], rows, numbers_from=1),
    )


def _summands(breakdown: Breakdown, term: str) -> Html | None:
    rows = [[clipped(name), text_of(value)] for name, value, _, _ in breakdown.summands if value and name]
    if not rows:
        return None
    listed = table(["of", "adds"], rows[:_MOST_SUMMANDS], numbers_from=1), left_out(_MOST_SUMMANDS, len(rows), "parts")
    whole = "" if breakdown.text == term else f" of {clipped(breakdown.text, 60)}"
    return tag("details", tag("summary", counted(len(rows), "part") + whole), listed)
