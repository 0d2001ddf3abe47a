"""What a command's handler is given."""

from __future__ import annotations

import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from prodsys.commands.progress_line import ProgressLine
from prodsys.commands.watchdog import watched
from prodsys.report.report import Report, diagnostics_data

if TYPE_CHECKING:
    from argparse import Namespace
    from collections.abc import Callable, Sequence
    from contextlib import AbstractContextManager

    from prodsys.errors import Diagnostic
    from prodsys.language.program import Program
    from prodsys.limits import Budget
    from prodsys.pictures.page import Picture


class Context:
    """One run of one command. Its `options` are as they were parsed, and are only read."""

    def __init__(self, command: str, options: Namespace, arguments: Sequence[str], held: list[object]) -> None:
        self.command = command
        self.arguments = arguments  # the whole command line, as it was given
        self.options = options
        self.as_json = "--json" in arguments
        self.line = ProgressLine()
        self.warnings: Sequence[Diagnostic] | None = None  # the program's, once it has been read
        self.output: list[str] | None = None  # what its rules have printed, if that belongs in the JSON
        self.make_picture: Callable[[], Picture] | None = None
        self._held = held

    def watched(self) -> AbstractContextManager[Budget]:
        """The budget that the options ask for, under the watchdog."""
        return watched(self.options.time_limit, self.options.memory_limit, self.line)

    def read_program(self, budget: Budget) -> Program:
        from prodsys.commands.programs import ProgramInputs

        program = ProgramInputs(self.options.files, self.options.set, self.options.load).read(budget)
        self.warnings = program.warnings
        return program

    def show(self, text: str) -> None:
        """Print a line while the work goes on."""
        self.line.erase()
        print(text, flush=True)

    def remark(self, text: str) -> None:
        """As `show`, for a line that is no part of the result."""
        self.line.erase()
        with suppress(OSError):
            print(text, file=sys.stderr, flush=True)

    def completed(self, report: Report) -> Report:
        """With what is told however the command has ended: a warning may be the cause of a failure."""
        if self.warnings is None:
            return report
        messages = (*self.warnings, *(each for each in report.messages if each not in self.warnings))
        warnings = diagnostics_data([each for each in messages if not isinstance(each, str)], "warning")
        output = {} if self.output is None else {"output": self.output}
        return report._replace(data={**report.data, **output, "warnings": warnings}, messages=messages)

    def keep(self, work: object) -> None:
        """Hold on to an engine until the report is out: freeing millions of objects would only delay that."""
        self._held.append(work)

    @property
    def wants_picture(self) -> bool:
        return self.options.report is not None or self.options.graph is not None

    def depict(self, make: Callable[[], Picture]) -> None:
        """Say how to picture the result. `make` is called only if that is wanted, and after the command's limits."""
        self.make_picture = make
