"""The options `--report` and `--graph`. Without them, nothing of `prodsys.pictures` is imported."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Callable

from prodsys.commands.context import Context
from prodsys.commands.file_options import add_output
from prodsys.report.report import Report


def picture_options(parser: ArgumentParser, graph: str) -> None:
    add_output(parser, "--report", "also write the result as one page, for a browser", "FILE.html")
    add_output(parser, "--graph", f"also write {graph}: .dot, or .svg, .png or .pdf by Graphviz")


def pictured(handler: Callable[[Context], Report]) -> Callable[[Context], Report]:
    """For a command that has `picture_options`, and calls `Context.depict` once it has a result."""

    def with_pictures(context: Context) -> Report:
        if not context.wants_picture:
            return handler(context)
        from prodsys.commands.report_files import ReportFiles

        return ReportFiles(context).around(lambda: handler(context))

    return with_pictures
