"""The pictures that a command line asks for: checked before the work, and written after it."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable
from contextlib import suppress

from prodsys.errors import Diagnostic, InputError, LimitReached
from prodsys.files import write_atomically
from prodsys.language.program import Program
from prodsys.pictures.base import Picture
from prodsys.pictures.formats import GRAPHS, PAGES, format_of
from prodsys.report.reports import BAD_INPUT, INTERRUPTED, Report, diagnostics_data

_FORMATS = {"report": PAGES, "graph": GRAPHS}
_OTHER_FILES = ("answers", "plan", "plan_file", "book", "table")
_PICTURE_STARTS = (b"<!DOCTYPE html>", b"digraph ", b"<?xml", b"\x89PNG", b"%PDF")


class Commission:
    def __init__(self, command: str, options: Namespace) -> None:
        self.subject: Callable[[], Picture] | None = None
        self._title = " ".join(["prodsys", command, *options.files])
        self._knows_inputs = False
        self._paths = {option: path for option in _FORMATS if (path := getattr(options, option)) is not None}
        for option, path in self._paths.items():
            if not path or os.path.isdir(path):
                raise InputError(f"--{option} needs the name of a file" + f", and {path} is a folder" * bool(path))
        others = filter(None, (getattr(options, name, None) for name in _OTHER_FILES))
        self._keep_off([*options.files, *(path for _, path in options.load), *others])
        self._kinds = {path: format_of(path, _FORMATS[option]) for option, path in self._paths.items()}
        if len(self._paths) == 2 and _is_same(options.report, options.graph):
            raise InputError(f"--report and --graph both name {options.graph}", hint="give each a file of its own")

    def protect(self, program: Program) -> None:
        """Only now are the included and the loaded files known."""
        self._keep_off({*program.files, *(position.file for position in program.fact_positions)})
        self._knows_inputs = True

    def _keep_off(self, paths: Iterable[str]) -> None:
        for path in paths:
            for option, target in self._paths.items():
                if _is_same(target, path):
                    message = f"the {option} would overwrite {path}, which this command uses"
                    raise InputError(message, hint=f"give --{option} another file")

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
        if self.subject is None:
            return report
        try:
            failures = self._write(self.subject())
        except KeyboardInterrupt:
            said = "prodsys: interrupted while drawing; each picture is either whole or not written"
            return report._replace(exit_code=INTERRUPTED, messages=(*report.messages, said))
        except Exception as error:
            if sys.flags.dev_mode:
                raise
            hint = "this is a fault in prodsys; PYTHONDEVMODE=1 shows where"
            failures = [Diagnostic(f"cannot draw the result: {type(error).__name__}: {error}", hint=hint)]
        if not failures:
            return report
        errors = [*report.data.get("errors", ()), *diagnostics_data(failures, "error")]
        data = {**report.data, "status": "error", "errors": errors}
        return report._replace(exit_code=BAD_INPUT, data=data, messages=(*report.messages, *failures))

    def _write(self, picture: Picture) -> list[Diagnostic]:
        picture.title, failures = self._title, list[Diagnostic]()
        for path, kind in self._kinds.items():
            try:
                if _may_be_input(path, self._knows_inputs):
                    raise InputError(f"{path} was left as it is: it is no picture, and the program may read it")
                write_atomically(path, picture.rendered(kind))
            except InputError as error:
                failures += error.diagnostics
        return failures


def _is_same(one: str, other: str) -> bool:
    with suppress(OSError, ValueError):
        return os.path.realpath(one) == os.path.realpath(other) or os.path.samefile(one, other)
    return False


def _may_be_input(path: str, knows_inputs: bool) -> bool:
    """A data file that gave no fact is never known, but only a link could give it a picture's name."""
    with suppress(OSError, ValueError):
        is_link = os.path.islink(path) or os.stat(path).st_nlink > 1
        if (is_link or not knows_inputs) and os.path.isfile(path) and os.path.getsize(path):
            with open(path, "rb") as file:
                return not file.read(16).startswith(_PICTURE_STARTS)
    return False
