"""The `check` command."""

from __future__ import annotations

from prodsys.commands.context import Context
from prodsys.commands.programs import with_warnings
from prodsys.report.report import ANSWER, Report
from prodsys.text import counted


def check(context: Context) -> Report:
    with context.watched() as budget:
        program = context.read_program(budget)
        if program.tests:
            from prodsys.loading.rule_tests import read_tests

            read_tests(program)
    stats = {
        "relations": program.relations,
        "facts": program.facts,
        "rules": program.rules,
        "operators": (*program.operators, *program.durative_actions),
    }
    if program.methods:
        stats["methods"] = program.methods
    if program.tests:
        stats["tests"] = program.tests
    counts = {name: len(items) for name, items in stats.items()}
    summary = ", ".join(counted(number, name[:-1]) for name, number in counts.items())
    warnings = f", {counted(len(program.warnings), 'warning')}" if program.warnings else ""
    report = Report(ANSWER, {"status": "ok", "errors": [], "stats": counts}, f"No errors{warnings}: {summary}.")
    return with_warnings(report, program)
