"""Opens an .xlsx workbook with openpyxl, and goes through the cells of one of its sheets.

It drives the library's parsers itself. `load_workbook` would either build every sheet in memory, or else trust a
sheet's stated size, hide its merged cells, and show a formula that was never calculated as an empty cell.
"""

from __future__ import annotations

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import cache
from math import isfinite
from typing import Any, NamedTuple

from openpyxl.cell.read_only import ReadOnlyCell
from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.numbers import is_date_format, is_timedelta_format
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.datetime import from_excel
from openpyxl.worksheet._reader import FORMULA_TAG, ROW_TAG, VALUE_TAG, WorkSheetParser
from openpyxl.worksheet.worksheet import Worksheet
from openpyxl.xml.constants import SHEET_MAIN_NS
from openpyxl.xml.functions import iterparse

from prodsys import files
from prodsys.datafiles.sheet import SAVE_AS_XLSX, shown
from prodsys.errors import Diagnostic, Error, InputError, Position, Source
from prodsys.text import suggest

MAX_ROWS = 1 << 20  # the format's own
_MAX_RATIO, _ALWAYS_UNPACKED = 200, 10_000_000  # sheets of real data shrink to about a tenth
_SHEETS_SHOWN = 12
_MERGE_TAG = f"{{{SHEET_MAIN_NS}}}mergeCell"
_OTHER_FORMATS = {"content.xml": "an OpenDocument file", "xl/workbook.bin": "a binary workbook (.xlsb)"}
_RECALCULATES = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")
_DIGIT_MASK = re.compile(r"0[0\- ]*0")
_ESCAPED_SPACE = re.compile(r"_x000([9AD])_")


class Flaw(NamedTuple):
    """Why a cell has no value. `reason` follows its text in a message."""

    reason: str
    hint: str


ERROR = Flaw("is a spreadsheet's error, not a value", "fix the formula, or empty the cell")
UNCALCULATED = Flaw(
    "is a formula whose value was not saved", "open the workbook in a spreadsheet program, and save it there"
)
_OUT_OF_RANGE = Flaw("is too large for the cell's format", "correct the number, or the format")


class Content(NamedTuple):
    """What a cell holds. `text` is what would stand for it in CSV."""

    text: str
    number: float | None = None
    flaw: Flaw | None = None


class Area(NamedTuple):
    """Of merged cells, counted from 0."""

    rows: range
    columns: range


class Workbook:
    def __init__(self, path: str, content: bytes) -> None:
        self._start = Position(Source(path, ""), 0)
        self.merged: list[Area] = []  # these two are known once `rows` is through
        self.placeholders: list[tuple[int, int]] = []  # the row and the column of each formula that only seems to be 0
        self._number_format = cache(self._format_of)
        with self._reading(), warnings.catch_warnings():
            warnings.simplefilter("ignore")  # of what the library would lose if it saved the file
            self._reader = reader = ExcelReader(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
            self._check_archive(len(content))
            reader.read_manifest()
            reader.read_workbook()
            outline = reader.archive.read(reader.parser.workbook_part_name)
            if SHEET_MAIN_NS.encode() not in outline and b"purl.oclc.org/ooxml" in outline:
                raise InputError("this workbook is in the Strict Open XML format", self._start, SAVE_AS_XLSX)
            self._recalculates = bool(_RECALCULATES.search(outline))  # the library takes it for granted
            found = [(sheet, part) for sheet, part in reader.parser.find_sheets() if part.Type.endswith("/worksheet")]
            self._parts: dict[str, str] = {sheet.name: part.target for sheet, part in found}
            self._hidden = {sheet.name for sheet, _ in found if sheet.state not in ("visible", None)}
            reader.read_strings()
            apply_stylesheet(reader.archive, reader.wb)

    def choose(self, wanted: str, asked_at: Position | None, found: list[Diagnostic]) -> str:
        """The name of the sheet that is wanted, or else of the first that people see."""
        names = list(self._parts)
        if not wanted:
            name = next((name for name in names if name not in self._hidden), None)
            if name is None:
                raise InputError("this workbook has no visible sheet of cells", self._start, "add one, or name one")
            if name != names[0]:
                message = f"the sheet {shown(names[0])} is hidden, so {shown(name)} is read"
                found.append(Diagnostic(message, asked_at or self._start, 'name one: sheet "..."', "warning"))
            return name
        alike = [wanted] if wanted in names else [name for name in names if _loosely(name) == _loosely(wanted)]
        if len(alike) != 1:
            hint = suggest(shown(wanted), map(shown, names), f"its sheets are {self.listed()}")
            raise InputError(f"{self._start.file} has no sheet {shown(wanted)}", asked_at or self._start, hint)
        return alike[0]

    def listed(self) -> str:
        names = list(self._parts)
        return ", ".join(map(shown, names[:_SHEETS_SHOWN])) + ", ..." * (len(names) > _SHEETS_SHOWN)

    def rows(self, name: str) -> Iterator[tuple[int, dict[int, Content]]]:
        """Each row that is not blank, with the cells that are not. Both are numbered from 0."""
        zeros: list[tuple[int, int]] | None = [] if self._recalculates else None
        with self._reading(), self._reader.archive.open(self._parts[name]) as part:
            parser = WorkSheetParser(part, self._reader.shared_strings, data_only=True)
            for _, element in iterparse(part):
                if element.tag == _MERGE_TAG:
                    left, top, right, bottom = range_boundaries(element.get("ref"))
                    self.merged.append(Area(range(top - 1, bottom), range(left - 1, right)))
                elif element.tag == ROW_TAG:
                    number, cells = parser.parse_row(element)
                    parser.row_dimensions.clear()
                    if not 0 < number <= MAX_ROWS:
                        raise ValueError(f"it has a row {number}")
                    contents = {}
                    for node, cell in zip(element, cells, strict=True):
                        if content := self._content(node, cell):
                            contents[cell["column"] - 1] = content
                        if zeros is not None and node.find(FORMULA_TAG) is not None:
                            if cell["value"] == 0:
                                zeros.append((number - 1, cell["column"] - 1))
                            else:
                                zeros = None
                    element.clear()
                    if contents:
                        yield number - 1, contents
        # Some libraries write 0 for every formula, and ask whoever opens the file to calculate them.
        self.placeholders = zeros or []

    def damaged(self, cause: object) -> InputError:
        hint = "copy it again; if a spreadsheet program opens it, save it there"
        return InputError(f"this workbook is damaged: {str(cause)[:200]}", self._start, hint)

    def too_large(self) -> InputError:
        message = f"a workbook may unpack to at most {files.MAX_FILE_SIZE // 1_000_000:,} MB"
        return InputError(message, self._start, "save the sheet on its own, with nothing beside the table")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (Error, MemoryError):
            raise
        except Exception as error:  # the library lets through whatever its parts raise
            raise self.damaged(error) from None

    def _check_archive(self, size: int) -> None:
        """No part can unpack to more than its stated size."""
        archive = self._reader.archive
        names, unpacked = archive.namelist(), sum(part.file_size for part in archive.infolist())
        kind = next((kind for name, kind in _OTHER_FORMATS.items() if name in names), "")
        if kind or not any("workbook" in name for name in names):
            raise InputError(f"this is {kind or 'an archive'}, not an .xlsx workbook", self._start, SAVE_AS_XLSX)
        if unpacked > files.MAX_FILE_SIZE:
            raise self.too_large()
        if unpacked > max(_ALWAYS_UNPACKED, _MAX_RATIO * size):
            message = f"a workbook may unpack to at most {_MAX_RATIO} times its size"
            raise InputError(message, self._start, 'save the sheet as "CSV UTF-8"')

    def _content(self, node: Any, cell: dict[str, Any]) -> Content | None:
        value, kind = cell["value"], cell["data_type"]
        if value is None:
            formula = node.find(FORMULA_TAG)
            if formula is None or (kind == "str" and node.find(VALUE_TAG) is not None):  # it gave an empty text
                return None
            return Content(f"={formula.text or '...'}", None, UNCALCULATED)
        if kind == "n":
            return self._number(value, self._number_format(cell["style_id"] or 0))
        if kind == "b":
            return Content("TRUE" if value else "FALSE")
        if kind == "d":
            return Content(_time_text(value))
        if "_x000" in value:
            value = _ESCAPED_SPACE.sub(lambda found: chr(int(found[1], 16)), value)
        return Content(value, None, ERROR if kind == "e" else None) if value.strip() else None

    def _number(self, value: float, number_format: str) -> Content:
        try:
            if not isfinite(value):
                raise OverflowError
            if number_format in ("date", "duration"):
                return Content(_time_text(from_excel(value, self._reader.wb.epoch, number_format == "duration")))
        except (OverflowError, ValueError):
            return Content(str(value), None, _OUT_OF_RANGE)
        text = spelling(value)
        return Content(_masked(text, number_format) if number_format and text.isdigit() else text, value)

    def _format_of(self, style: int) -> str:
        """As far as it matters: `date`, `duration`, a mask of digits such as 000-0000, or none."""
        written = ReadOnlyCell(Worksheet(self._reader.wb), 1, 1, None, "n", style).number_format
        if is_date_format(written):
            return "duration" if is_timedelta_format(written) else "date"
        mask: str = re.sub(r'[\\"]', "", written)
        return mask if _DIGIT_MASK.fullmatch(mask) else ""


def spelling(number: float) -> str:
    """To the 15 digits that spreadsheets show. The rest is the noise of binary arithmetic: 0.1 + 0.2 is 0.3."""
    text = format(number + 0.0, ".15g")
    return format(Decimal(text), "f") if "e-" in text else text


def _masked(digits: str, mask: str) -> str:
    """A code such as 007 is often kept as a number, whose format supplies the zeros."""
    places = mask.count("0")
    digits = digits.zfill(places)
    return digits[:-places] + mask.replace("0", "{}").format(*digits[-places:])


def _time_text(value: datetime | time | timedelta) -> str:
    if isinstance(value, timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value).removesuffix(" 00:00:00")


def _loosely(name: str) -> str:
    return files.composed(name).strip().casefold()
