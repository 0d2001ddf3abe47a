"""Finds the tests to run, and the program that each is run on."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from prodsys.authoring.folders import programs_below
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import identity, is_on_disk, read_source
from prodsys.language.program import Program
from prodsys.language.syntax.parser import parse_file
from prodsys.loading.rule_tests import RuleTest, WrittenTest, read_tests, written_tests
from prodsys.text import suggest

_TEST = re.compile(r"^test(?![\w(])", re.MULTILINE | re.IGNORECASE)
_INCLUDE = re.compile(r"^include\b", re.MULTILINE | re.IGNORECASE)


class Case(NamedTuple):
    """A test, as it reads against its program."""

    program: Program
    written: WrittenTest
    test: RuleTest

    def against(self, program: Program) -> RuleTest:
        """An engine moves to another program when it widens a field for a decimal."""
        return self.test if program is self.program else self.written.read(program)


class Unit(NamedTuple):
    """Files that are one program. With an `owner`, only the tests that are written in that file count."""

    files: tuple[str, ...]
    owner: str | None = None


def cases_of(program: Program, owner: str | None = None) -> list[Case]:
    written = [each for each in written_tests(program) if owner in (None, each.source.path)]
    return [Case(program, *pair) for pair in zip(written, read_tests(program, written), strict=True)]


def units_of(paths: Sequence[str], each: bool = False) -> list[Unit]:
    """Files are one program, but one that has tests and an `include` makes a program of its own with the others.

    So does `each` file that has tests, and any that is found in a folder.
    """
    folders = [path for path in paths if is_on_disk() and os.path.isdir(path)]
    files = [path for path in paths if path not in folders]
    apart = [path for path in files if len(paths) > 1 and _stands_apart(path, each)]
    shared = tuple(path for path in files if path not in apart)
    units = [Unit(tuple(path for path in files if path == own or path in shared)) for own in apart]
    units += (Unit((path, *shared), path) for folder in folders for path in _files_with_tests(folder))
    if shared and not apart and (not folders or any(map(_has_tests, shared))):
        units.insert(0, Unit(shared))
    return units


def gathered(units: Iterable[Unit], read: Callable[[Sequence[str]], Program]) -> list[Case]:
    """A test that several programs include is run on the first. Raises an `InputError` with the faults of them all."""
    cases: dict[tuple[str, int], Case] = {}
    errors: list[Diagnostic] = []
    for unit in units:
        try:
            found = cases_of(read(unit.files), unit.owner)
        except InputError as error:
            errors += (*error.diagnostics, *_advice(unit))
        else:
            places = {path: identity(path) for path in {case.written.source.path for case in found}}
            for case in found:
                cases.setdefault((places[case.written.source.path], case.test.position.offset), case)
    if errors:
        raise InputError.of(dict.fromkeys(errors))
    return list(cases.values())


def selected(cases: Sequence[Case], patterns: Sequence[str]) -> list[Case]:
    """To run no test is an error, as it would pass for success."""
    if not cases:
        raise InputError("there is no test to run", hint="write: test name given facts expect conditions")
    names = [case.test.name for case in cases]
    for pattern in patterns:
        if not any(fnmatchcase(name, pattern) for name in names):
            raise InputError(f"there is no test {pattern}", hint=suggest(pattern, names, "* stands for any text"))
    return [case for case in cases if not patterns or any(fnmatchcase(case.test.name, each) for each in patterns)]


def place_of(position: Position) -> tuple[str, int]:
    """The same for a statement in every program that includes it."""
    return identity(position.file), position.offset


def _stands_apart(path: str, each: bool) -> bool:
    return _has_tests(path) and (each or bool(_INCLUDE.search(_text(path))))


def _has_tests(path: str) -> bool:
    return bool(_TEST.search(_text(path)))


def _text(path: str) -> str:
    """A pipe can be read only once, and loading says what is wrong with a file that cannot be read at all."""
    return read_source(path).text if not is_on_disk() or os.path.isfile(path) else ""


def _files_with_tests(folder: str) -> list[str]:
    def refuse(error: InputError) -> None:
        raise error

    return [path for path in programs_below(folder, refuse) if _has_tests(path) or _may_have_lost_tests(path)]


def _may_have_lost_tests(path: str) -> bool:
    """To pass over a file of tests that cannot be parsed, such as one in UTF-16, would pass for success."""
    return os.path.basename(path).lower().startswith("test_") and bool(parse_file(Source(path, _text(path))).errors)


def _advice(unit: Unit) -> list[Diagnostic]:
    if unit.owner is not None and _has_tests(unit.owner) and not _INCLUDE.search(_text(unit.owner)):
        message = f"{unit.owner} was found in a folder, and so is a program by itself: it must `include` what it tests"
    elif sum(map(_has_tests, unit.files)) > 1:
        message = "these files were read as one program; --separately makes one of each file that has tests"
    else:
        return []
    return [Diagnostic(message, severity="note")]
