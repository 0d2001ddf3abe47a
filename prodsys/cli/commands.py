"""Finds the function behind each command. Each imports its engine itself, so that the others do not pay for it."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable

from prodsys.cli.programs import program_of, with_warnings
from prodsys.cli.watch import ProgressLine, watched
from prodsys.errors import counted
from prodsys.report.reports import ANSWER, Report

Handler = Callable[[Namespace, ProgressLine], Report]


def handler_of(command: str) -> Handler:
    own: dict[str, Handler] = {"check": check, "run": run, "examples": examples}
    if command in own:
        return own[command]
    from prodsys.cli import planning

    handler: Handler = getattr(planning, command)
    return handler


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


def run(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.cli.running import run_report

    with watched(options.time_limit, options.memory_limit, line) as budget:
        program = program_of(options, budget)
        return with_warnings(run_report(program, options, budget, line), program)


def examples(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.cli.examples import examples_report

    return examples_report(options.names, options.copy)
