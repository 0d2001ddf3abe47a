"""The entry point of the `prodsys` command. It adds the commands that cannot be a batch's job, such as `shell`."""

from __future__ import annotations

import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NoReturn, TextIO

from prodsys.commands.execute import prepare_process, reported
from prodsys.errors import Diagnostic, InputError
from prodsys.report.report import ANSWER, BAD_INPUT, INTERRUPTED, Report, json_text
from prodsys.text import table, visible
from prodsys.version import VERSION

if TYPE_CHECKING:
    from prodsys.commands.table import CliCommand, Implementation

_CLOSED_PIPE = 141  # what a shell reports for a command that SIGPIPE ended


class _Screen(io.TextIOWrapper):
    """A stream that a person reads. No text from a program or its data can steer the terminal through it."""

    def write(self, text: str) -> int:
        super().write(visible(text))
        return len(text)


def _for_people(stream: TextIO) -> TextIO:
    if not isinstance(stream, io.TextIOWrapper):
        return stream
    return _Screen(stream.buffer, stream.encoding, stream.errors, None, stream.line_buffering, stream.write_through)


def run() -> NoReturn:
    prepare_process()
    # A stream that was closed from the start, as by `>&-`, takes what it is given and keeps nothing.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe gets UTF-8, as all our files do, and not Windows' code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    held: list[object] = [sys.stdout, sys.stderr]  # a stream closes its buffer when it is freed
    sys.stderr = _for_people(sys.stderr)
    if sys.stdout.isatty():  # a file or a pipe gets the results exactly
        sys.stdout = _for_people(sys.stdout)
    exit_code = main(sys.argv[1:], held)
    os._exit(exit_code)  # everything is flushed, and freeing a large search would take seconds


def main(arguments: Sequence[str], held: list[object] | None = None) -> int:
    """Run a command line, and return its exit code. `held` is given what is slow to free."""
    try:
        kept = [] if held is None else held
        report = reported(lambda: _dispatch(arguments, kept), kept)
        if "--json" in arguments and report.data:  # without data, the command has printed for itself
            print(json_text(report.data))
        elif report.text:
            print(report.text)
        sys.stdout.flush()
        with suppress(OSError):  # the result is out, and its exit code stands
            for message in report.messages:
                print(message, file=sys.stderr, flush=True)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except OSError as error:
        with suppress(OSError):
            print(Diagnostic(f"cannot write the result: {error.strerror}"), file=sys.stderr, flush=True)
        return BAD_INPUT
    return report.exit_code


def all_commands() -> dict[str, CliCommand]:
    """In the order of the help."""
    from prodsys.commands.table import COMMANDS, CliCommand

    own = {
        "shell": CliCommand("work with a live engine at a prompt", "triage/triage.pddl-lite", _shell),
        "batch": CliCommand(
            "run a command once for each of many files",
            "plan --each blocks.pddl-lite jugs.pddl-lite maze.pddl-lite --optimal",
            _batch,
        ),
        "fmt": CliCommand("lay programs out in the standard way", "--check .", _fmt),
        "lsp": CliCommand("serve an editor, by the Language Server Protocol", "--stdio", _lsp),
    }
    last = {name: COMMANDS[name] for name in ("export", "examples")}
    return {name: command for name, command in COMMANDS.items() if name not in last} | own | last


def _shell() -> Implementation:
    from prodsys.cli.shell import shell, shell_options

    return shell_options, shell


def _batch() -> Implementation:
    from prodsys.cli.batch import batch, batch_options

    return batch_options, batch


def _fmt() -> Implementation:
    from prodsys.commands.authoring.fmt import fmt, fmt_options

    return fmt_options, fmt


def _lsp() -> Implementation:
    from prodsys.commands.authoring.lsp import lsp, lsp_options

    return lsp_options, lsp


def _dispatch(arguments: Sequence[str], held: list[object]) -> Report:
    first = next((word for word in arguments if word != "--json"), None)
    if first is None:
        raise InputError("no command was given", hint="see `prodsys --help`")
    if first in ("-h", "--help", "help"):
        overview = _overview()
        return Report(ANSWER, {"status": "ok", "help": overview, "stats": {}}, overview)
    if first == "--version":
        return _version()
    from prodsys.commands.table import execute

    return execute(arguments, held, all_commands())


def _overview() -> str:
    commands = "\n".join(table([(name, command.summary) for name, command in all_commands().items()], indent="  "))
    return (
        "usage: prodsys COMMAND [FILE ...] [options]\n\nA declarative production system and planner.\n\n"
        f"commands:\n{commands}\n\n"
        "`prodsys COMMAND --help` gives a command's options, and `prodsys --version` the version.\n\n"
        "example:\n  prodsys examples blocks --copy .\n  prodsys plan blocks.pddl-lite"
    )


def _version() -> Report:
    from prodsys import kernels

    kernels.require_fresh()
    compiled = kernels.compiled()
    data = {"status": "ok", "version": VERSION, "compiled": compiled, "stats": {}}
    return Report(ANSWER, data, f"prodsys {VERSION} ({'compiled' if compiled else 'uncompiled'})")
