"""Reads a program's files, in either language, into a `Program`."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import composed, read_source
from prodsys.language.program import Compiled, Program
from prodsys.language.values import Value
from prodsys.limits import Budget

Path = str | os.PathLike[str]
# A relation and a data file, in pairs or as a mapping.
DataFiles = Mapping[str, Path] | Iterable[tuple[str, Path]]

_PDDL = re.compile(r"(?:\s|;.*\n)*+\(")
_MAX_ERRORS = 100


def load(
    *paths: Path,
    constants: Mapping[str, Value] | None = None,
    data: DataFiles = (),
    budget: Budget | None = None,
) -> Program:
    """Read and check the files as one program.

    `constants` override `const` statements, and `data` adds data files as `load` statements do.
    Raises an `InputError` that has every fault.
    """
    if not paths:
        raise InputError("a program needs at least one file")
    sources, diagnostics = [], list[Diagnostic]()
    for path in paths:
        try:
            sources.append(read_source(path))
        except InputError as error:
            diagnostics += error.diagnostics
    if diagnostics:
        raise InputError.of(diagnostics)
    return _program(sources, constants or {}, data, budget)


def parse(
    text: str,
    *,
    constants: Mapping[str, Value] | None = None,
    data: DataFiles = (),
    name: str = "<text>",
    budget: Budget | None = None,
) -> Program:
    """As `load`, for a text. Files that it names are found relative to `name`."""
    text = composed(re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")))
    return _program([Source(name, text)], constants or {}, data, budget)


def is_pddl(text: str) -> bool:
    return _PDDL.match(text) is not None


def _program(
    sources: Sequence[Source], constants: Mapping[str, Value], data: DataFiles, budget: Budget | None
) -> Program:
    pairs = data.items() if isinstance(data, Mapping) else data
    files = [(relation, os.fspath(path)) for relation, path in pairs]
    pddl = [source for source in sources if is_pddl(source.text)]
    # Each front end is imported only when used: start-up is most of a small run.
    try:
        if not pddl:
            from prodsys.loading.pddl_lite import assemble

            return assemble(sources, constants, files, budget or Budget())
        for source in sources:
            if source not in pddl:
                message = f"this file is not PDDL, and {pddl[0].path} is"
                raise InputError(message, Position(source, 0), "a PDDL file starts with (define")
        if constants or files:
            raise InputError("PDDL has no constants to set or relations to load", hint="use a pddl-lite program")
        from prodsys.language.pddl.translate import translate

        return translate(sources).replace(compiled=Compiled())
    except InputError as error:
        from prodsys.loading.clips_files import refusals

        # Beside a CLIPS file, be it given, included or loaded, nothing else is reported: it may follow from that.
        clips = refusals([*sources, *(found.position.source for found in error.diagnostics if found.position)])
        raise InputError.of(clips or _in_reading_order(error.diagnostics, sources)) from None


def _in_reading_order(diagnostics: Iterable[Diagnostic], sources: Sequence[Source]) -> list[Diagnostic]:
    rank = {source.path: number for number, source in enumerate(sources)}

    def place(found: Diagnostic) -> tuple[bool, int, str, int]:
        at = found.position
        where = (rank.get(at.file, len(rank)), at.file, at.offset) if at else (-1, "", 0)
        return found.severity != "error", *where

    ordered = sorted(dict.fromkeys(diagnostics), key=place)
    if len(ordered) > _MAX_ERRORS:
        ordered[_MAX_ERRORS:] = [
            Diagnostic(f"{len(ordered) - _MAX_ERRORS:,} more messages are not shown", severity="note")
        ]
    return ordered
