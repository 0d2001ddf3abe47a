"""The `test` command."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING

from prodsys.authoring.testing.running import MOST_FIRINGS, MOST_SECONDS, Runner, Settings
from prodsys.authoring.testing.suites import gathered, selected, units_of
from prodsys.commands.answers import read_answers
from prodsys.commands.arguments import count, rule_options, seconds
from prodsys.commands.context import Context
from prodsys.commands.programs import ProgramInputs
from prodsys.commands.report_options import picture_options, pictured
from prodsys.commands.run import strategy_option
from prodsys.commands.watchdog import Checkpoints
from prodsys.errors import Diagnostic
from prodsys.files import composed
from prodsys.language.program import Program
from prodsys.loading.rule_tests import misspelt_values
from prodsys.report.report import ANSWER, GAVE_UP, INTERRUPTED, NONE_EXISTS, Report
from prodsys.report.verdicts import suite_data, suite_text
from prodsys.rules.explain.verdicts import SuiteResult

if TYPE_CHECKING:
    from prodsys.pictures.page import Picture

_EXIT_CODES = {"passed": ANSWER, "failed": NONE_EXISTS, "gave_up": GAVE_UP}


def testing_options(parser: ArgumentParser) -> None:
    rule_options(parser)
    strategy_option(parser)
    add = parser.add_argument
    about = "run only the tests of this name, in which * stands for any text"
    add("--only", type=composed, action="append", default=[], metavar="NAME", help=about)
    add("--coverage", action="store_true", help="list the rules that no test fires, and the derives that none uses")
    add("--separately", action="store_true", help="take each file that has tests for a program of its own")
    about = f"give a test up after this many firings (default: {MOST_FIRINGS:,})"
    add("--limit", type=count, default=MOST_FIRINGS, metavar="N", help=about)
    about = f"give a test up after this long (default: {MOST_SECONDS:g})"
    add("--test-time-limit", type=seconds, default=MOST_SECONDS, metavar="SECONDS", help=about)
    picture_options(parser, "the first failure's explanation")


@pictured
def run_tests(context: Context) -> Report:
    options = context.options
    warnings: dict[Diagnostic, None] = {}
    with context.watched() as budget:

        def read(files: Sequence[str]) -> Program:
            program = ProgramInputs(files, options.set, options.load).read(budget)
            warnings.update(dict.fromkeys(program.warnings))
            return program

        patterns = [name.strip() for names in options.only for name in names.split(",")]
        cases = selected(gathered(units_of(options.files, options.separately), read), patterns)
        for _, group in groupby(cases, lambda case: id(case.program)):
            some = list(group)
            warnings.update(dict.fromkeys(misspelt_values(some[0].program, [case.test for case in some])))
        context.warnings = tuple(warnings)
        answers = None if options.answers is None else read_answers(options.answers)
        settings = Settings(None, options.strategy, options.seed, answers, options.limit, options.test_time_limit)
        checkpoints = Checkpoints(budget)
        runner = Runner(settings, checkpoints, options.coverage)
        try:
            with checkpoints.holding():
                result = runner.run_all(cases)
                budget.lift()
            exit_code = _EXIT_CODES[result.status]
        except KeyboardInterrupt:
            budget.lift()
            result, exit_code = runner.result(cases, "interrupted"), INTERRUPTED
    context.depict(partial(_picture, result))
    stats = {"firings": sum(each.firings for each in result.tests), "seconds": round(budget.elapsed, 3)}
    data, text = ({**suite_data(result), "stats": stats}, "") if context.as_json else ({}, suite_text(result))
    return Report(exit_code, data, text)


def _picture(result: SuiteResult) -> Picture:
    from prodsys.pictures.verdicts import SuitePicture

    return SuitePicture(result)
