"""The `lsp` command."""

from __future__ import annotations

import signal
import sys
from argparse import ArgumentParser
from importlib.util import find_spec

from prodsys.commands.context import Context
from prodsys.errors import InputError
from prodsys.files import guarded_by
from prodsys.report.report import Report

_STANDARD_OUTPUT = 1


def lsp_options(parser: ArgumentParser) -> None:
    parser.add_argument("--stdio", action="store_true", help="does nothing; some editors pass it")


def lsp(context: Context) -> Report:
    if context.as_json:
        raise InputError("lsp has no result to print, so it takes no --json")
    if not (find_spec("pygls") and find_spec("pygls.lsp.server")):  # which the first version lacks
        raise InputError("lsp needs version 3 of the package pygls", hint="pip install 'prodsys[lsp]'")
    from prodsys.authoring.lsp.server import Server

    if sys.stdin is None:
        raise InputError("lsp needs a standard input")
    if sys.stdin.isatty():
        print("This waits for an editor's messages; see docs/editors.md. Ctrl-C ends it.", file=sys.stderr)
    server = Server()
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)  # else pygls would wait for one more line
    try:
        with guarded_by(None), open(_STANDARD_OUTPUT, "wb", closefd=False) as output:  # pygls closes what it gets
            server.serve(sys.stdin.buffer, output)
    finally:
        signal.signal(signal.SIGINT, handler)
    return Report(server.exit_code, {}, "")
