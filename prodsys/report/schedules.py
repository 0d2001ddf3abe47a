"""Reports of plans that have times."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from prodsys.language.printing import Printer
from prodsys.language.program import Program
from prodsys.planning.schedules.rounding import Span, shown_spans, spans_of
from prodsys.planning.schedules.schedules import Schedule, brief_text, time_text
from prodsys.report.report import JsonObject, Report
from prodsys.steps import Step, schedule_of
from prodsys.text import table

if TYPE_CHECKING:
    from prodsys.instance import Instance
    from prodsys.planning.schedules.critical_path import CriticalPath


def schedule_lines(
    program: Program, steps: Sequence[Step], schedule: Schedule, comments: Sequence[Sequence[str]] = ()
) -> list[str]:
    """A table that `validate` reads. The comments are further columns, of which the first starts with #."""
    return _lines(program, steps, shown_spans(program, steps, schedule), comments)


def _lines(
    program: Program, steps: Sequence[Step], spans: Sequence[Span], comments: Sequence[Sequence[str]]
) -> list[str]:
    if not steps:
        return []
    printer, (starts, ends) = Printer(program), zip(*spans, strict=True)
    columns = [_column("start", starts), _column("end", ends), ["step", *(printer.fact(*step) for step in steps)]]
    return table(list(zip(*columns, *(["", *each] for each in comments), strict=True)))


def critical_path_comments(critical: CriticalPath, schedule: Schedule) -> list[list[str]]:
    path = critical.critical
    marks = ["# critical" if at in path else f"# slack {brief_text(slack)}" for at, slack in enumerate(critical.slack)]
    return [marks, [why_no_sooner(critical, index, start) for index, (start, _) in enumerate(schedule)]]


def _column(name: str, times: Sequence[float]) -> list[str]:
    """Flush right, with the points above each other."""
    parts = [time_text(time).partition(".") for time in times]
    places = max(len(point + rest) for _, point, rest in parts)
    cells = [name, *(f"{whole}{point + rest:{places}}" if places else whole for whole, point, rest in parts)]
    width = max(map(len, cells))
    return [cell.rjust(width) for cell in cells]


def why_no_sooner(critical: CriticalPath, index: int, start: float) -> str:
    waits = critical.waits[index]
    if critical.idle[index]:
        return f"could start at {brief_text(waits[0].until)}: {waits[0].reason}" if waits else "could start at once"
    return waits[0].reason if waits and start else "starts at once"


def critical_path_data(critical: CriticalPath) -> JsonObject:
    waits = [[wait._asdict() for wait in own] for own in critical.waits]
    return {"critical_path": critical.path, "slack": critical.slack, "idle": critical.idle, "waits": waits}


def with_critical_path(report: Report, start: Instance, steps: Sequence[Step]) -> Report:
    """The report of a valid plan, after its table."""
    from prodsys.planning.schedules.critical_path import critical_path_of
    from prodsys.planning.schedules.validation import replayed

    replay = replayed(start, steps, schedule_of(steps))
    schedule, critical = list(zip(replay.starts or (), replay.durations, strict=True)), critical_path_of(replay)
    spans, exact = shown_spans(start.program, steps, schedule), spans_of(schedule)
    if spans != exact and start.program.from_pddl:  # another planner's happenings may be closer than ours
        verdict = replayed(start, steps, [(begin, end - begin) for begin, end in spans]).verdict
        spans = spans if verdict.status == "valid" else exact
    lines = _lines(start.program, steps, spans, critical_path_comments(critical, schedule))
    return report._replace(data=report.data | critical_path_data(critical), text="\n".join([*lines, report.text]))
