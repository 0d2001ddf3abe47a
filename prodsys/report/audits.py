"""Reports of heuristic audits."""

from __future__ import annotations

from typing import TYPE_CHECKING

from prodsys.report.report import ANSWER, GAVE_UP, JsonObject, Report, finite, listed
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.search.heuristic_audit import Audit


def audit_data(result: Audit) -> JsonObject:
    data: JsonObject = {"status": result.status, "states": result.states}
    data |= {"admissible": result.admissible, "monotonic": result.monotonic, "more_informed": result.more_informed}
    data["counter_examples"] = {
        claim: {name: finite(value) for name, value in example._asdict().items()}
        for claim, example in result.counter_examples.items()
    }
    data["stats"] = {"states": result.states}
    return data | {"reason": result.reason} if result.status == "gave_up" else data


def audit_report(result: Audit, heuristic: str, against: str | None) -> Report:
    claims = {"admissible": "admissible", "monotonic": "monotonic"}
    data: JsonObject = {"status": result.status, "heuristic": heuristic} | audit_data(result)
    if against:
        claims["more_informed"] = f"more informed than {against}"
    else:
        del data["more_informed"]
    lines = [f"The heuristic {heuristic}, on {counted(result.states, 'state')}:"]
    for claim, words in claims.items():
        lines.append(f"{words}: { {True: 'yes', False: 'no', None: 'not known'}[data[claim]] }")
        if example := result.counter_examples.get(claim):
            where = f"after {', '.join(example.path)}" if example.path else "at the start"
            lines += f"  {where}, {example.explanation}", f"  there: {listed(example.state)}"
    if result.status == "gave_up":
        return Report(GAVE_UP, data, "\n".join([*lines, f"Gave up: {result.reason}."]))
    return Report(ANSWER, data, "\n".join(lines))
