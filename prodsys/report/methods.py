"""Reports of traces, repairs, audits and comparisons."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.language.values import text_of
from prodsys.planning.options import Event
from prodsys.report.plans import plan_ending
from prodsys.report.report import ANSWER, GAVE_UP, NONE_EXISTS, Report
from prodsys.text import counted

if TYPE_CHECKING:
    from prodsys.planning.comparison import Trial
    from prodsys.planning.repair.repair import RepairResult
    from prodsys.search.heuristic_audit import Audit

_FACTS_SHOWN = 40
_COLUMNS = {"expanded": "expanded", "peak_open": "peak open", "peak_closed": "peak closed", "dead_ends": "dead ends"}


def _listed(items: Sequence[str]) -> str:
    return ", ".join(items[:_FACTS_SHOWN]) + f", and {len(items) - _FACTS_SHOWN:,} more" * (len(items) > _FACTS_SHOWN)


def event_text(event: Event) -> str:
    scalars = {name: value for name, value in event.details.items() if not isinstance(value, list)}
    figures = ", ".join(
        f"{name} = {value if isinstance(value, str) else format(value, 'g')}" for name, value in scalars.items()
    )
    lines = [f"{event.action} {event.subject}".rstrip() + f" ({figures})" * bool(figures)]
    for name, items in event.details.items():
        if name == "stack":
            lines += (f"  {'stack:' * (not place):10}{item}" for place, item in enumerate(items or ["(empty)"]))
        elif isinstance(items, list) and items:
            lines.append(f"  {name + ':':10}{_listed(items)}")
    return "\n".join(lines)


def event_data(event: Event) -> dict[str, Any]:
    return {"action": event.action, "subject": event.subject, **{n: _finite(v) for n, v in event.details.items()}}


def _finite(value: Any) -> Any:
    """JSON has no infinity."""
    return None if isinstance(value, float) and abs(value) == float("inf") else value


def repair_report(program: Program, result: RepairResult) -> Report:
    data: dict[str, Any] = {"status": result.status, "plan": None, "cost": result.cost, "optimal": result.optimal}
    data["stats"] = result.stats
    if result.plan is None:
        code = GAVE_UP if result.status == "gave_up" else NONE_EXISTS
        return Report(code, {**data, "reason": result.reason}, repair_ending(result))
    data["plan"] = [[step.name, *step.arguments] for step in result.plan]
    data["edits"] = [{**edit._asdict(), "step": [edit.step.name, *edit.step.arguments]} for edit in result.edits]
    printer, lines, number = Printer(program), [], 0
    width = len(str(len(result.plan)))
    for action, step, old_number, reason in result.edits:  # as a plan file, with comments
        number += action != "dropped"
        if action == "dropped":
            lines.append(f"# dropped step {old_number}, {printer.fact(*step)}: {reason}")
        else:
            lines.append(f"{number:{width}}. {printer.fact(*step)}{'  # added' * (action == 'added')}")
    return Report(ANSWER, data, "\n".join([*lines, repair_ending(result)]))


def repair_ending(result: RepairResult) -> str:
    actions = () if result.plan is None else ("kept", "dropped", "added")
    return plan_ending(result, ", ".join(f"{result.stats[action]} {action}" for action in actions))


def audit_report(result: Audit, heuristic: str, against: str | None) -> Report:
    claims = {"admissible": "admissible", "monotonic": "monotonic"}
    if against:
        claims["more_informed"] = f"more informed than {against}"
    data: dict[str, Any] = {"status": result.status, "heuristic": heuristic, "states": result.states}
    data |= {claim: getattr(result, claim) for claim in claims}
    data["counter_examples"] = {
        claim: {name: _finite(value) for name, value in example._asdict().items()}
        for claim, example in result.counter_examples.items()
    }
    data["stats"] = {"states": result.states}
    lines = [f"The heuristic {heuristic}, on {counted(result.states, 'state')}:"]
    for claim, words in claims.items():
        lines.append(f"{words}: { {True: 'yes', False: 'no', None: 'not known'}[data[claim]] }")
        if example := result.counter_examples.get(claim):
            where = f"after {', '.join(example.path)}" if example.path else "at the start"
            lines += f"  {where}, {example.explanation}", f"  there: {_listed(example.state)}"
    if result.status == "gave_up":
        return Report(GAVE_UP, {**data, "reason": result.reason}, "\n".join([*lines, f"Gave up: {result.reason}."]))
    return Report(ANSWER, data, "\n".join(lines))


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
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join((cell.ljust if i < 3 else cell.rjust)(widths[i]) for i, cell in enumerate(row)).rstrip()
        for row in rows
    ]
    lines += (f"{name}: {result.reason.splitlines()[0]}" for name, result in trials if result.reason)
    entries = [
        {"method": name, "status": r.status, "cost": r.cost, "optimal": r.optimal, "reason": r.reason, "stats": r.stats}
        for name, r in trials
    ]
    return Report(ANSWER, {"status": "compared", "methods": entries, "stats": {}}, "\n".join(lines))
