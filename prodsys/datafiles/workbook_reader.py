"""Reads a workbook's sheet by the rules of CSV.

The sheet is written out as tab-separated text, a line for each row, which the reader of CSV then takes. So a line of a
position is a row, and a column a column. What text cannot say, such as which cells are numbers, is kept beside it.
"""

from __future__ import annotations

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate, compress, count, islice, repeat
from math import isnan, nan

from prodsys import files
from prodsys.datafiles.csv_reader import ROWS_SEARCHED, find_header, read_delimited
from prodsys.datafiles.sheet import BOM, NUL, Bare, Cell, Faults, Packed, Part, Sheet, shown
from prodsys.datafiles.workbook import UNCALCULATED, Area, Content, Flaw, Workbook, spelling
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.language.program import Field, Relation

# Within a cell, these stand for a tab and a line break. They are spaces too, and XML cannot hold them.
_TAB, _BREAK = "\x1f", "\x0b"
_ESCAPED = str.maketrans({"\t": _TAB, "\n": _BREAK, "\r": _BREAK, BOM: None})
_RESTORED = str.maketrans({_TAB: "\t", _BREAK: "\n"})
_EXACT_BELOW = 1e15
_ROUNDED = Flaw(
    "may have lost digits, as a spreadsheet keeps only 15", "format the cell as text, and enter the number again"
)


class _Grid:
    """A sheet's cells. Rows and columns count from 0."""

    def __init__(self, workbook: Workbook, name: str) -> None:
        self._workbook = workbook
        self.lines: list[str] = []
        self.numbers: dict[int, array[float]] = {}  # by column and row; NaN where a cell is no number
        self.flaws: dict[int, dict[int, Flaw]] = {}  # likewise
        self._size = 0
        for row, contents in workbook.rows(name):
            self._add(row, contents)
        for row, column in workbook.placeholders:
            self._note(row, column, None, UNCALCULATED)

    def fill(self, areas: list[Area], header_row: int, header: Sequence[str]) -> None:
        """Below the header, a merged cell's value is that of each row and named column that it covers."""
        named = list(compress(count(), header))
        left = len(self.lines) * len(named)
        for rows, columns in areas:
            covered = [column for column in named if column in columns]
            if not (covered and header_row < rows.start < len(self.lines)):
                continue
            rows = rows[: len(self.lines) - rows.start]
            if (left := left - len(rows) * len(covered)) < 0:
                raise self._workbook.damaged("its merged cells overlap")
            text = self._cells(rows.start, columns.start + 1)[columns.start]
            number = self.number(rows.start, columns.start)
            flaw = self.flaws.get(columns.start, {}).get(rows.start)
            for row in filter(self.lines.__getitem__, rows):  # a blank row is only the lower part of a tall one
                cells = self._cells(row, covered[-1] + 1)
                for column in covered:
                    cells[column] = text
                    self._note(row, column, number, flaw)
                self._grow(len(text) * len(covered))
                self.lines[row] = "\t".join(cells)

    def pad(self, width: int) -> None:
        for row, line in enumerate(self.lines):
            if line and (missing := width - 1 - line.count("\t")) > 0:
                self._grow(missing)
                self.lines[row] = line + "\t" * missing

    def number(self, row: int, column: int) -> float | None:
        numbers = self.numbers.get(column, ())
        return None if row >= len(numbers) or isnan(numbers[row]) else numbers[row]

    def _add(self, row: int, contents: dict[int, Content]) -> None:
        self.lines += repeat("", row + 1 - len(self.lines))
        if self.lines[row]:
            raise self._workbook.damaged(f"it has row {row + 1} twice")
        cells = [""] * (max(contents) + 1)
        for column, (text, number, flaw) in contents.items():
            cells[column] = text if number is not None else _escaped(text)
            if number is not None or flaw:
                self._note(row, column, number, flaw)
        self._grow(sum(map(len, cells)) + len(cells))
        self.lines[row] = "\t".join(cells)

    def _note(self, row: int, column: int, number: float | None, flaw: Flaw | None) -> None:
        numbers = self.numbers.get(column)
        if numbers is None:
            numbers = self.numbers[column] = array("d")
        if row >= len(numbers):
            self._grow(numbers.itemsize * (row + 1 - len(numbers)))
            numbers.extend(repeat(nan, row + 1 - len(numbers)))
        numbers[row] = nan if number is None else number
        if flaw:
            self.flaws.setdefault(column, {})[row] = flaw
        elif column in self.flaws:
            self.flaws[column].pop(row, None)

    def _cells(self, row: int, least: int) -> list[str]:
        cells = self.lines[row].split("\t")
        return cells + [""] * (least - len(cells))

    def _grow(self, size: int) -> None:
        """A small file can name one long text, or a far cell, a million times."""
        self._size += size
        if self._size > files.MAX_FILE_SIZE:
            raise self._workbook.too_large()


def read_workbook(
    path: str, content: bytes, wanted: str, relation: Relation, asked_at: Position | None, warnings: list[Diagnostic]
) -> tuple[Sheet, Faults]:
    workbook = Workbook(path, content)
    name = workbook.choose(wanted, asked_at, warnings)
    grid = _Grid(workbook, name)
    top = grid.lines[: max(islice(compress(count(1), grid.lines), ROWS_SEARCHED), default=0)]
    faults = Faults(Source(path, "\n".join(top), name), [])
    try:
        if not top:
            raise faults.fatal("this sheet is empty", 0, "for no records, give a header alone")
        _, header_at, header = find_header(faults.source.text, relation, faults)
    except InputError as error:
        note = f'to read another sheet, end the `load` statement with: sheet "name". There are {workbook.listed()}'
        raise InputError.of([*error.diagnostics, Diagnostic(note, severity="note")]) from None
    grid.fill(workbook.merged, faults.at(header_at).line - 1, header)
    grid.pad(max(len(header), 2))  # as a saved CSV file is, so that no row is short, or passes for a comment
    faults = Faults(Source(path, "\n".join(grid.lines), name), warnings)
    starts = array("I", accumulate((len(line) + 1 for line in grid.lines), initial=0))
    grid.lines.clear()
    sheet = read_delimited(relation, faults)
    rows = array("I", (bisect_right(starts, offset) - 1 for offset in sheet.offsets))
    for number, (field, column) in enumerate(zip(relation.fields, sheet.places, strict=True)):
        if column is not None:
            _restore(sheet, number, field, grid, rows, column, faults)
    faults.check()
    return sheet, faults


def _restore(
    sheet: Sheet, number: int, field: Field, grid: _Grid, rows: Sequence[int], column: int, faults: Faults
) -> None:
    """Gives the field's cells back what their text does not say. A number has one reading, as in JSON."""
    parts, flaws, start = sheet.columns[number], grid.flaws.get(column, {}), 0
    for place, part in enumerate(parts):
        assert isinstance(part, Packed)
        cells: list[Cell] = []
        for index, text in enumerate(part.text.translate(_RESTORED).split(NUL), start):
            value, flaw = grid.number(rows[index], column), flaws.get(rows[index])
            if value is not None and abs(value) >= _EXACT_BELOW and field.type != "float":
                flaw = _ROUNDED
            if flaw:
                faults.add(f"{shown(text)} in field {field.name} {flaw.reason}", sheet.locate(index, number), flaw.hint)
            cells.append(text if value is None else _number_cell(value, text, field))
        parts[place], start = _packed(cells), start + len(cells)


def _number_cell(value: float, text: str, field: Field) -> Cell:
    if field.type in ("string", "any"):
        return text
    return Bare(text if field.has_members else repr(value) if field.type == "float" else spelling(value))


def _packed(cells: list[Cell]) -> Part:
    if all(type(cell) is str for cell in cells):
        return Packed(NUL.join(map(str, cells)))
    numbers = [cell.text for cell in cells if isinstance(cell, Bare)]
    return Packed(NUL.join(numbers), True) if len(numbers) == len(cells) else cells


def _escaped(text: str) -> str:
    if not text.isprintable():
        text = text.replace("\r\n", "\n").translate(_ESCAPED)
    text = files.composed(text.strip())
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text
