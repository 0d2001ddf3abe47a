"""The `solve` command."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from prodsys.commands.answers import asker
from prodsys.commands.arguments import count, rule_options
from prodsys.commands.programs import with_warnings
from prodsys.commands.report_options import depict, picture_options, pictured, pictured_program
from prodsys.commands.watchdog import ProgressLine, watched
from prodsys.constraints.results import METHODS
from prodsys.constraints.solving import Solving
from prodsys.instance import instance_from
from prodsys.report.report import INTERRUPTED, Report
from prodsys.report.solutions import solution_text, solve_report


def solve_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add = parser.add_argument
    add("--all", action="store_true", help="list every solution, with no regard to an objective")
    add("--count", action="store_true", help="only count the solutions")
    add("--limit", type=count, metavar="N", help="list, or count, at most this many")
    add("--method", default="auto", metavar="M", help=", ".join(METHODS))
    add("--trace", action="store_true", help="show the choices, prunings and backtracks")
    picture_options(parser, "the solution, or the conflict")


@pictured
def solve(options: Namespace, line: ProgressLine) -> Report:
    events: list[str] = []

    def show(text: str) -> None:
        line.erase()
        print(text, flush=True)

    mode = "count" if options.count else "list" if options.all or options.limit is not None else "one"
    trace = (events.append if options.json else show) if options.trace else None
    interrupted = False
    with watched(options.time_limit, options.memory_limit, line) as budget:
        start = instance_from(pictured_program(options, budget), None, budget, asker(options.answers, line))
        options.keep = solving = Solving(start, options.method, mode, options.limit, options.seed, trace)
        if mode == "list" and not options.json:
            solving.on_solution = lambda solution: show(f"{solution_text(solution)}\n")
        try:
            result = solving.run()
        except KeyboardInterrupt:
            interrupted, result = True, solving.result("interrupted")
    depict(options, "solutions.SolvePicture", result, mode, start.output)
    report = solve_report(result, mode, options.json)
    if options.trace:
        report.data["trace"] = events
    report = report._replace(exit_code=INTERRUPTED if interrupted else report.exit_code, messages=tuple(start.output))
    return with_warnings(report, start.program)
