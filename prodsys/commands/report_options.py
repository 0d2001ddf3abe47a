"""The options `--report` and `--graph`. Without them, nothing of `prodsys.pictures` is imported."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from importlib import import_module
from typing import Any

from prodsys.commands.file_options import add_output
from prodsys.commands.programs import program_of
from prodsys.commands.watchdog import ProgressLine
from prodsys.language.program import Program
from prodsys.limits import Budget
from prodsys.report.report import Report

Handler = Callable[[Namespace, ProgressLine], Report]


def picture_options(parser: ArgumentParser, graph: str) -> None:
    add_output(parser, "--report", "also write the result as one page, for a browser", "FILE.html")
    add_output(parser, "--graph", f"also write {graph}: .dot, or .svg, .png or .pdf by Graphviz")


def pictured(handler: Handler) -> Handler:
    """For a command that loads with `pictured_program`, and calls `depict` once it has a result."""

    def with_pictures(options: Namespace, line: ProgressLine) -> Report:
        options.commission = None
        if options.report is None and options.graph is None:
            return handler(options, line)
        from prodsys.commands.report_files import ReportFiles

        options.commission = commission = ReportFiles(handler.__name__, options)
        return commission.around(lambda: handler(options, line))

    return with_pictures


def pictured_program(options: Namespace, budget: Budget) -> Program:
    program = program_of(options, budget)
    if options.commission:
        options.commission.has_read_inputs = True
    return program


def depict(options: Namespace, maker: str, *arguments: Any) -> None:
    """`maker` is `module.function` in `prodsys.pictures`. It is called once the command's limits are over."""
    if options.commission:
        module, _, name = maker.partition(".")
        options.commission.subject = lambda: getattr(import_module(f"prodsys.pictures.{module}"), name)(*arguments)
