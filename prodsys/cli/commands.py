"""What each command does. Each imports its engine itself, so that the others do not pay for it."""

from __future__ import annotations

import os
from argparse import Namespace
from collections.abc import Callable

from prodsys import kernels
from prodsys.cli.consulting import asker
from prodsys.cli.watch import ProgressLine, watched
from prodsys.errors import Diagnostic, InputError, Source, counted
from prodsys.language.program import Program
from prodsys.language.values import Value
from prodsys.limits import Budget
from prodsys.loading.sources import load
from prodsys.report.reports import ANSWER, BAD_INPUT, INTERRUPTED, Report, diagnostics_data

_SLOW_SECONDS = 1.0


def _program(options: Namespace, budget: Budget) -> Program:
    constants = {name: _setting(text) for name, text in options.set}
    return load(*options.files, constants=constants, data=options.load, budget=budget)


def _setting(text: str) -> Value:
    """A value as a program would write it; anything else is the string itself, as the shell took its quotes."""
    from prodsys.language.literals import read_literal

    try:
        return read_literal(Source("--set", text))
    except InputError:
        return text


def _with_warnings(report: Report, program: Program) -> Report:
    data = {**report.data, "warnings": diagnostics_data(program.warnings, "warning")}
    return report._replace(data=data, messages=program.warnings + report.messages)


def check(options: Namespace, line: ProgressLine) -> Report:
    with watched(options.time_limit, options.memory_limit, line) as budget:
        program = _program(options, budget)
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
    return _with_warnings(report, program)


def run(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.cli.running import run_report

    with watched(options.time_limit, options.memory_limit, line) as budget:
        program = _program(options, budget)
        return _with_warnings(run_report(program, options, budget, line), program)


def plan(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning.planner import Planner
    from prodsys.planning.start import start_of
    from prodsys.report.plans import plan_report

    if options.plan_file and any(_is_same_file(options.plan_file, path) for path in options.files):
        raise InputError(f"the plan would overwrite the program {options.plan_file}", hint="choose another --plan-file")
    interrupted = False
    with watched(options.time_limit, options.memory_limit, line) as budget:
        program = _program(options, budget)
        start = start_of(program, None, budget, ask=asker(options.answers, line))
        planner = Planner(start, options.optimal, options.heuristic, options.lifted)
        try:
            result = planner.run()
        except KeyboardInterrupt:
            interrupted, result = True, planner.result(f"interrupted while {budget.activity()}")
    options.keep = planner  # freeing millions of objects would only delay the answer
    report = plan_report(program, result)
    notes: list[Diagnostic | str] = [*start.output]
    if options.heuristic and result.stats.get("heuristic", options.heuristic) != options.heuristic:
        notes.append(f"prodsys: note: {options.heuristic} needs a ground task, so {result.stats['heuristic']} was used")
    if budget.elapsed > _SLOW_SECONDS and not kernels.compiled():
        notes.append("prodsys: note: the planner is uncompiled, and slow; install a C compiler, then prodsys again")
    if options.plan_file and result.plan is not None and result.cost is not None:
        from prodsys.planning.plan_files import write_plan

        try:
            write_plan(options.plan_file, program, result.plan, result.cost)
        except InputError as error:  # the plan is still printed: it may have taken long to find
            notes += error.diagnostics
            data = {**report.data, "status": "error", "errors": diagnostics_data(error.diagnostics, "error")}
            report = report._replace(exit_code=BAD_INPUT, data=data)
    report = report._replace(exit_code=INTERRUPTED if interrupted else report.exit_code, messages=tuple(notes))
    return _with_warnings(report, program)


def _is_same_file(one: str, other: str) -> bool:
    return os.path.exists(one) and os.path.exists(other) and os.path.samefile(one, other)


def validate(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.planning import plan_files, validation
    from prodsys.planning.start import start_of
    from prodsys.report.plans import validation_report

    with watched(options.time_limit, options.memory_limit, line) as budget:
        program = _program(options, budget)
        steps = plan_files.read_plan(options.plan, program)
        start = start_of(program, None, budget, ask=asker(options.answers, line))
        verdict = validation.replay(start, steps)
    return _with_warnings(validation_report(verdict, len(steps))._replace(messages=tuple(start.output)), program)


def examples(options: Namespace, line: ProgressLine) -> Report:
    from prodsys.cli.examples import examples_report

    return examples_report(options.names, options.copy)


HANDLERS: dict[str, Callable[[Namespace, ProgressLine], Report]] = {
    f.__name__: f for f in (check, run, plan, validate, examples)
}
