"""The pictures that a command line asks for: checked before the work, and written after it."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Callable
from contextlib import suppress

from prodsys.commands.context import Context
from prodsys.errors import Diagnostic, InputError, LimitReached
from prodsys.files import is_on_disk, write_atomically
from prodsys.pictures.formats import GRAPHS, PAGES, format_of
from prodsys.pictures.page import Picture
from prodsys.report.report import INTERRUPTED, Report, with_errors

_FORMATS = {"report": PAGES, "graph": GRAPHS}
_PICTURE_STARTS = (b"<!DOCTYPE html>", b"digraph ", b"<?xml", b"\x89PNG", b"%PDF")


class ReportFiles:
    def __init__(self, context: Context) -> None:
        self._context, options = context, context.options
        self._title = shlex.join(["prodsys", *context.arguments])
        paths = {option: path for option in _FORMATS if (path := getattr(options, option)) is not None}
        for option, path in paths.items():
            if not path:
                raise InputError(f"--{option} needs the name of a file")
            if is_on_disk() and os.path.isdir(path):
                raise InputError(f"--{option} needs the name of a file, and {path} is a folder")
        self._kinds = {path: format_of(path, _FORMATS[option]) for option, path in paths.items()}

    def around(self, work: Callable[[], Report]) -> Report:
        """The answer is printed whatever becomes of its pictures: it may have taken long to find."""
        try:
            report = work()
        except (LimitReached, KeyboardInterrupt, MemoryError) as stop:
            usual = "the machine ran out of memory" if isinstance(stop, MemoryError) else "interrupted"
            reason = stop.message if isinstance(stop, LimitReached) else getattr(stop, "__notes__", [usual])[0]
            if failures := self._write(Picture("gave_up", f"Gave up: {reason}.")):
                raise InputError.of([Diagnostic(f"gave up: {reason}", severity="note"), *failures]) from None
            raise
        if self._context.make_picture is None:
            return report
        try:
            failures = self._write(self._context.make_picture())
        except KeyboardInterrupt:
            said = "prodsys: interrupted while drawing; each picture is either whole or not written"
            return report._replace(exit_code=INTERRUPTED, messages=(*report.messages, said))
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            hint = "this is a fault in prodsys; PYTHONDEVMODE=1 shows where"
            failures = [Diagnostic(f"cannot draw the result: {type(error).__name__}: {error}", hint=hint)]
        return with_errors(report, failures) if failures else report

    def _write(self, picture: Picture) -> list[Diagnostic]:
        picture.title, failures = self._title, list[Diagnostic]()
        for path, kind in self._kinds.items():
            try:
                # Until the program is read, the guard against overwriting does not know the included files.
                if self._context.warnings is None and _is_no_picture(path):
                    raise InputError(f"{path} was left as it is: it is no picture, and the program may read it")
                write_atomically(path, picture.rendered(kind))
            except InputError as error:
                failures += error.diagnostics
        return failures


def _is_no_picture(path: str) -> bool:
    with suppress(OSError, ValueError):
        if is_on_disk() and os.path.isfile(path) and os.path.getsize(path):
            with open(path, "rb") as file:
                return not file.read(16).startswith(_PICTURE_STARTS)
    return False
