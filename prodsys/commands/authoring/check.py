"""The `check` command."""

from __future__ import annotations

from argparse import ArgumentParser

from prodsys.commands.arguments import program_options
from prodsys.commands.context import Context
from prodsys.report.report import ANSWER, NONE_EXISTS, JsonObject, Report
from prodsys.text import counted


def check_options(parser: ArgumentParser) -> None:
    program_options(parser)
    parser.add_argument("--strict", action="store_true", help="also report what is suspect, and exit 1 on any warning")


def check(context: Context) -> Report:
    with context.watched() as budget:
        program = context.read_program(budget)
        if context.options.strict:
            from prodsys.authoring.lint import checker

            program = program.replace(warnings=tuple(checker.check(program, budget=budget)))
        elif program.tests:
            from prodsys.loading.rule_tests import misspelt_values, read_tests

            program = program.replace(warnings=(*program.warnings, *misspelt_values(program, read_tests(program))))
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
    number = sum(each.severity == "warning" for each in program.warnings)
    warnings = f", {counted(number, 'warning')}" if number else ""
    fails = number and context.options.strict
    data: JsonObject = {"status": "suspect" if fails else "ok", "errors": [], "stats": counts}
    context.warnings = program.warnings
    return Report(NONE_EXISTS if fails else ANSWER, data, f"No errors{warnings}: {summary}.")
