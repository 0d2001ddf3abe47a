"""The `check` command."""

from __future__ import annotations

from argparse import Namespace

from prodsys.commands.programs import program_of, with_warnings
from prodsys.commands.watchdog import ProgressLine, watched
from prodsys.report.report import ANSWER, Report
from prodsys.text import counted


def check(options: Namespace, line: ProgressLine) -> Report:
    with watched(options.time_limit, options.memory_limit, line) as budget:
        program = program_of(options, budget)
    stats = {
        "relations": program.relations,
        "facts": program.facts,
        "rules": program.rules,
        "operators": program.operators,
    }
    counts = {name: len(items) for name, items in stats.items()}
    summary = ", ".join(counted(number, name[:-1]) for name, number in counts.items())
    warnings = f", {counted(len(program.warnings), 'warning')}" if program.warnings else ""
    report = Report(ANSWER, {"status": "ok", "errors": [], "stats": counts}, f"No errors{warnings}: {summary}.")
    return with_warnings(report, program)
