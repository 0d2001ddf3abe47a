"""The options that name files. Each is declared once, as read or as written: the guard and batches go by that."""

from __future__ import annotations

import os
from argparse import Action, ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

from prodsys.errors import InputError
from prodsys.files import is_on_disk
from prodsys.overwriting import Guard, Output
from prodsys.tuples import NamedTuple


class _Declaration(NamedTuple):
    action: Action
    is_written: bool
    contents: tuple[str, ...] = ()
    header: str = ""
    is_the_result: bool = False

    def paths(self, options: Namespace) -> Iterator[str]:
        given = getattr(options, self.action.dest)
        for value in given if isinstance(given, list) else [] if given is None else [given]:
            path = value[-1] if isinstance(value, tuple) else value  # as in RELATION=FILE
            yield from [os.path.join(path, name) for name in self.contents] or [path]


def add_input(parser: ArgumentParser, name: str, metavar: str = "FILE", **settings: Any) -> None:
    """An option whose files are read. `settings` are those of `add_argument`."""
    _declare(parser, _Declaration(parser.add_argument(name, metavar=metavar, **settings), False))


def add_output(
    parser: ArgumentParser,
    name: str,
    help: str,
    metavar: str = "FILE",
    contents: tuple[str, ...] = (),
    header: str = "",
    is_the_result: bool = False,
) -> None:
    """An option whose file is written; or with `contents`, the files of these names in its folder.

    With a `header`, only a file that starts with it is replaced. If the file `is_the_result`, the work would be lost
    without it, so its folder must exist beforehand.
    """
    action = parser.add_argument(name, metavar=metavar, help=help)
    _declare(parser, _Declaration(action, True, contents, header, is_the_result))


def _declare(parser: ArgumentParser, declaration: _Declaration) -> None:
    parser.set_defaults(file_options=(*(parser.get_default("file_options") or ()), declaration))


def _declared(options: Namespace, is_written: bool) -> list[_Declaration]:
    return [each for each in getattr(options, "file_options", ()) if each.is_written == is_written]


def inputs_of(options: Namespace) -> list[str]:
    return [path for each in _declared(options, False) for path in each.paths(options)]


def outputs_of(options: Namespace) -> list[Output]:
    declared = _declared(options, True)
    return [
        Output(path, each.action.option_strings[0], each.header) for each in declared for path in each.paths(options)
    ]


def guard_for(options: Namespace) -> Guard | None:
    """Refuses at once what the command line alone shows to be wrong. A batch judges its jobs itself."""
    if not is_on_disk():
        return None
    guard = Guard()
    for path in inputs_of(options):
        guard.add_input(path)
    for output in outputs_of(options):
        guard.add_output(output)
    for path in (path for each in _declared(options, True) if each.is_the_result for path in each.paths(options)):
        if not path or not os.path.isdir(os.path.dirname(path) or os.curdir) or os.path.isdir(path):
            raise InputError(f"cannot write {path}: it is a folder, or its folder does not exist")
    return guard
