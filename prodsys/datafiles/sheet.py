"""The columnar form that every format of data file is read into, and the errors found in a file."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.values import quoted

BOM = "\ufeff"  # within a text, it shows where one file was joined to another
NUL = "\0"  # a file that has one is refused, so it can stand between cells
SURROGATE = re.compile("[\ud800-\udfff]")
SAVE_AS_XLSX = 'save it as an Excel workbook (.xlsx), or as "CSV UTF-8"'
ROWS_IN_PART = 4096
_MAX_FAULTS = 20
_MAX_SHOWN = 40


class Bare(NamedTuple):
    """A JSON or YAML scalar that has no quotes, as it is written."""

    text: str


class Nested(NamedTuple):
    """A list or a mapping where a value should be. It is only ever compared."""

    kind: str
    content: Hashable


Cell: TypeAlias = str | Bare | Nested | None  # None is an empty cell


class Packed(NamedTuple):
    """Consecutive cells of a column as one text, which is far smaller than a string for each."""

    text: str  # with a NUL between cells
    is_bare: bool = False  # whether they are unquoted scalars of JSON or YAML; an empty one is then null

    def cells(self) -> Sequence[Cell]:
        texts = self.text.split(NUL)
        return [Bare(text) if text else None for text in texts] if self.is_bare else texts


Part: TypeAlias = Packed | list[Cell]


class Sheet(NamedTuple):
    """A file's records, not yet converted."""

    columns: Sequence[list[Part]]  # one for each field, all cut into parts at the same rows
    offsets: Sequence[int]  # where each row starts
    locate: Callable[[int, int], int]  # a row and a field, to where the cell starts
    # A row's other cells, by column number and name; None if no row has any.
    ignored: Callable[[int], Mapping[tuple[int, str], Cell]] | None
    separator: str = ""  # none for JSON and YAML
    places: Sequence[int | None] = ()  # with a separator: the number of each field's column, if it has one


def cells_of(part: Part) -> Sequence[Cell]:
    return part.cells() if isinstance(part, Packed) else part


class Faults:
    """Gathers the errors in one file, and gives up once there are enough to go on with."""

    def __init__(self, source: Source, warnings: list[Diagnostic]) -> None:
        self.source = source
        self._warnings = warnings
        self._errors: list[Diagnostic] = []

    def at(self, offset: int) -> Position:
        return Position(self.source, offset)

    def warn(self, message: str, offset: int, hint: str) -> None:
        self._warnings.append(self._diagnostic(message, offset, hint)._replace(severity="warning"))

    def add(self, message: str, offset: int, hint: str) -> None:
        if len(self._errors) == _MAX_FAULTS:
            more = Diagnostic(f"{self.source.path} has more errors than these {_MAX_FAULTS}", severity="note")
            raise InputError.of([*self._errors, more])
        self._errors.append(self._diagnostic(message, offset, hint))

    def fatal(self, message: str, offset: int, hint: str) -> InputError:
        """The errors so far, with one that reading cannot go on from."""
        return InputError.of([*self._errors, self._diagnostic(message, offset, hint)])

    def check(self) -> None:
        if self._errors:
            raise InputError.of(self._errors)

    def _diagnostic(self, message: str, offset: int, hint: str) -> Diagnostic:
        position = self.at(offset)
        if self.source.sheet:
            message += f" (sheet {shown(self.source.sheet)}, cell {_letters(position.column)}{position.line})"
        return Diagnostic(message, position, hint)


def _letters(column: int) -> str:
    """As a spreadsheet names it."""
    return _letters((column - 1) // 26) + chr(ord("A") + (column - 1) % 26) if column else ""


def shown(text: str) -> str:
    """Text from the file, fit for a message."""
    text = quoted(f"{text[:_MAX_SHOWN]}..." if len(text) > _MAX_SHOWN else text)
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
