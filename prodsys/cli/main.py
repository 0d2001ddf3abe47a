"""The entry point of the `prodsys` command."""

from __future__ import annotations

import io
import os
import sys
from typing import NoReturn

from prodsys.commands.execute import main, prepare_process


def run() -> NoReturn:
    prepare_process()
    # A stream that was closed from the start, as by `>&-`, takes what it is given and keeps nothing.
    sys.stdout = sys.stdout or open(os.devnull, "w")  # noqa: SIM115
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe gets UTF-8, as all our files do, and not Windows' code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    held: list[object] = []
    exit_code = main(sys.argv[1:], held)
    os._exit(exit_code)  # everything is flushed, and freeing a large search would take seconds
