"""The `shell` command."""

from __future__ import annotations

import io
import sys
from argparse import ArgumentParser
from collections.abc import Callable
from contextlib import suppress

from prodsys.commands.arguments import rule_options
from prodsys.commands.context import Context
from prodsys.commands.file_options import add_output
from prodsys.commands.programs import ProgramInputs
from prodsys.commands.progress_line import ProgressLine, columns_of
from prodsys.commands.run import strategy_option
from prodsys.errors import Diagnostic
from prodsys.report.report import ANSWER, JsonObject, Report, diagnostics_data
from prodsys.shell.commands import execute
from prodsys.shell.reader import EntryReader
from prodsys.shell.session import Session


def shell_options(parser: ArgumentParser) -> None:
    rule_options(parser, needs_files=False)
    strategy_option(parser)
    add_output(parser, "--history", "keep the typed commands here (default: in ~/.local/state)")


class _Console:
    """Prints results and messages as they come, or with `--json` gathers them by command."""

    def __init__(self, line: ProgressLine, gathers: bool) -> None:
        self._line = line
        self._gathers = gathers
        self._output: list[str] = []
        self._messages: list[Diagnostic] = []

    def say(self, text: str) -> None:
        if self._gathers:
            self._output += text.split("\n")
        else:
            self._line.erase()
            print(text)

    def complain(self, diagnostic: Diagnostic) -> None:
        if self._gathers:
            self._messages.append(diagnostic)
        self._line.erase()
        sys.stdout.flush()
        print(diagnostic, file=sys.stderr, flush=True)

    def take(self) -> JsonObject:
        sys.stdout.flush()
        output, messages, self._output, self._messages = self._output, self._messages, [], []
        return {"output": output, **{f"{kind}s": diagnostics_data(messages, kind) for kind in ("error", "warning")}}


def shell(context: Context) -> Report:
    options, line = context.options, context.line
    console = _Console(line, context.as_json)
    inputs = ProgramInputs(options.files, options.set, options.load)
    session = Session(inputs, options, line, console.say, console.complain)
    is_typed = sys.stdin is not None and sys.stdin.isatty() and any(map(columns_of, (sys.stdout, sys.stderr)))
    if is_typed:  # a program with faults can be fixed and reloaded from here
        from prodsys.shell.terminal import Terminal

        execute(session, "reload")
        print("`help` lists the commands, Tab completes, and Ctrl-D leaves.", file=sys.stderr)
        next_entry = Terminal(session, options.history).entry
    else:
        with session.command():
            session.replace_engine(session.new_engine(session.read(session.inputs)))
        next_entry = _piped()
    warnings, commands = console.take()["warnings"], []
    while not session.is_over:
        with suppress(KeyboardInterrupt):
            with line.paused():
                entry = next_entry()
            if entry is None:
                break
            execute(session, entry)
            result = console.take()
            if context.as_json:
                commands.append({"command": entry, **result})
    stats = {"commands": len(commands), "facts": len(session.engine)}
    return Report(ANSWER, {"status": "ok", "commands": commands, "warnings": warnings, "stats": stats}, "")


def _piped() -> Callable[[], str | None]:
    if isinstance(sys.stdin, io.TextIOWrapper):  # as a program's files are read
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="surrogateescape", newline=None)
    return EntryReader(sys.stdin.readline if sys.stdin else str).entry
