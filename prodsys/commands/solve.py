"""The `solve` command."""

from __future__ import annotations

import sys
from argparse import ArgumentParser
from typing import TYPE_CHECKING

from prodsys.commands.answers import asker
from prodsys.commands.arguments import count, rule_options
from prodsys.commands.context import Context
from prodsys.commands.file_options import add_output
from prodsys.commands.report_options import picture_options, pictured
from prodsys.constraints.results import METHODS, SolveResult
from prodsys.constraints.solving import Solving
from prodsys.errors import InputError
from prodsys.instance import instance_from
from prodsys.report.report import INTERRUPTED, Report, with_errors
from prodsys.report.solutions import better_solution_text, solution_text, solve_report

if TYPE_CHECKING:
    from prodsys.pictures.page import Picture


def solve_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    add = parser.add_argument
    add("--all", action="store_true", help="list every solution, with no regard to an objective")
    add("--count", action="store_true", help="only count the solutions")
    add("--limit", type=count, metavar="N", help="list, or count, at most this many")
    add("--method", default="auto", metavar="M", help=", ".join(METHODS))
    add("--trace", action="store_true", help="show the choices, prunings and backtracks")
    add_output(parser, "--output", "also write the solutions as a table", "FILE.csv", is_the_result=True)
    picture_options(parser, "the solution, or the conflict")


def _announce(result: SolveResult, context: Context) -> None:
    """One that is known to be the best is about to be reported anyway."""
    if not result.optimal:
        context.line.erase()
        print(better_solution_text(result), file=sys.stderr, flush=True)


@pictured
def solve(context: Context) -> Report:
    options = context.options
    events: list[str] = []

    mode = "count" if options.count else "list" if options.all or options.limit is not None else "one"
    trace = (events.append if context.as_json else context.show) if options.trace else None
    if options.output is not None:
        from prodsys.constraints.views.table import require_table_name, write_table

        require_table_name(options.output)
        if mode == "count":
            raise InputError("--count keeps no solution for --output to write", hint="use --all in place of --count")
    interrupted = False
    with context.watched() as budget:
        program, ask = context.read_program(budget), asker(options.answers, context.line)
        start = instance_from(program, None, budget, ask, context.remark, options.seed)
        solving = Solving(start, options.method, mode, options.limit, options.seed, trace)
        context.keep(solving)
        if mode == "list" and not context.as_json:
            solving.on_solution = lambda solution: context.show(f"{solution_text(solution)}\n")
        elif mode == "one" and start.program.objective:
            solving.on_solution = lambda _: _announce(solving.so_far(), context)
        try:
            result = solving.run()
        except KeyboardInterrupt:
            interrupted, result = True, solving.result("interrupted")

    @context.depict
    def picture() -> Picture:
        from prodsys.pictures.solving.solutions import SolvePicture

        return SolvePicture(result, mode, start.output)

    report = solve_report(result, mode, context.as_json)
    if options.trace:
        report.data["trace"] = events
    report = report._replace(exit_code=INTERRUPTED if interrupted else report.exit_code)
    if options.output is not None and result.solutions:
        try:
            write_table(options.output, result.solutions, mode == "list")
        except InputError as error:
            report = with_errors(report, error.diagnostics)
    elif options.output is not None:
        said = f"prodsys: note: {options.output} was not written, as there is no solution for it"
        report = report._replace(messages=(*report.messages, said))
    return report
