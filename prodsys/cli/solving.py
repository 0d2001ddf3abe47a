"""The `solve` command."""

from __future__ import annotations

from argparse import Namespace

from prodsys.cli.consulting import asker
from prodsys.cli.programs import program_of, with_warnings
from prodsys.cli.watch import ProgressLine, watched
from prodsys.constraints.solving import Solving
from prodsys.report.reports import INTERRUPTED, Report
from prodsys.report.solutions import solve_report
from prodsys.rules.starting import start_from


def solve(options: Namespace, line: ProgressLine) -> Report:
    events: list[str] = []

    def show(text: str) -> None:
        line.erase()
        print(text)

    mode = "count" if options.count else "list" if options.all or options.limit is not None else "one"
    trace = (events.append if options.json else show) if options.trace else None
    interrupted = False
    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = start_from(program_of(options, budget), None, budget, asker(options.answers, line))
        options.keep = solving = Solving(start, options.method, mode, options.limit, options.seed, trace)
        try:
            result = solving.run()
        except KeyboardInterrupt:
            interrupted, result = True, solving.result("interrupted")
    report = solve_report(result, mode, options.json)
    if options.trace:
        report.data["trace"] = events
    report = report._replace(exit_code=INTERRUPTED if interrupted else report.exit_code, messages=tuple(start.output))
    return with_warnings(report, start.program)
