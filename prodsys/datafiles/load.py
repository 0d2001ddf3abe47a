"""Reads a data file as the rows of a declared relation."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

from prodsys.datafiles.conversion import Converter
from prodsys.datafiles.csv_reader import read_delimited
from prodsys.datafiles.json_reader import json_sheet
from prodsys.datafiles.repeats import Repeats, find_repeats
from prodsys.datafiles.sheet import SAVE_AS_XLSX, SURROGATE, Cell, Faults, Sheet, cells_of, shown
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, composed, decoded, read_bytes
from prodsys.language.decimals import Decimal
from prodsys.language.fact_sequence import Block, Columns, Concatenation, Positions, StoredSource
from prodsys.language.program import Relation
from prodsys.language.values import Value

_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_ZIP, _COMPOUND_FILE = b"PK\3\4", b"\xd0\xcf\x11\xe0"
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".json", *_JSON_LINES), "json"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
}
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum):?", re.IGNORECASE)
_NUMBERS = (int, float, Decimal)
_ROUNDING = 0.01
_ROWS_REMEMBERED = 1 << 12
_OPENING = re.compile(r"[\s\ufeff]*+(?:(?P<json>[\[{])|(?:#.*+\s*+)*+(?P<yaml>---|-\s)|(?P<delimited>))")


class Records(NamedTuple):
    blocks: list[Block]  # every row in order, identical ones too
    repeats: Repeats | None  # if they had to be found to check the file
    sheet: str  # that was read, of a workbook


def read_records(
    path: str,
    relation: Relation,
    types: Mapping[str, Mapping[Value, None]],
    asked_at: Position | None,
    warnings: list[Diagnostic],
    sheet_name: str = "",
) -> Records:
    """Raises an `InputError` that has the file's faults."""
    sheet, faults = _read(path, sheet_name, relation, asked_at, warnings)
    is_labelled_total = bool(sheet.separator) and _is_labelled_total(sheet)
    columns = []
    for column, field in enumerate(relation.fields):
        columns.append(Converter(field, types.get(field.type), sheet, column, faults).values())
        sheet.columns[column].clear()  # makes room for the next column's values
    offsets = sheet.offsets
    if is_labelled_total and any(_ends_with_sum(parts, len(offsets)) for parts in columns):
        hint = "remove it; if it is a record, move it up from the last line"
        raise faults.fatal("this row is a total of the rows above it, not a record", offsets[-1], hint)
    faults.check()
    tables, repeats = list(map(Columns, zip(*columns, strict=True))), None
    if sheet.ignored:
        repeats = find_repeats(Concatenation(tables))
        _refuse_merging(repeats, sheet.ignored, offsets, relation, faults)
    blocks, stored, start = [], StoredSource(faults.source), 0
    for rows in tables:
        blocks.append(Block(relation.name, rows, Positions(stored, offsets[start : start + len(rows)])))
        start += len(rows)
    return Records(blocks, repeats, faults.source.sheet)


def _read(
    path: str, sheet_name: str, relation: Relation, asked_at: Position | None, warnings: list[Diagnostic]
) -> tuple[Sheet, Faults]:
    content = read_bytes(path, asked_at)
    if content.startswith(_ZIP):
        from prodsys.datafiles.workbook_reader import read_workbook

        return read_workbook(path, content, sheet_name, relation, asked_at, warnings)
    if content.startswith(_COMPOUND_FILE):
        start = Position(Source(path, ""), 0)
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise InputError("this workbook is encrypted", start, "save a copy without its password")
        raise InputError("this workbook is in the old .xls format", start, SAVE_AS_XLSX)
    if sheet_name:
        message = f"{path} is not a workbook, so it has no sheet {shown(sheet_name)}"
        raise InputError(message, asked_at, "remove `sheet` and its name, or name an .xlsx file")
    faults = Faults(Source(path, composed(decoded(content))), warnings)
    del content  # makes room for the cells
    return _sheet(faults.source, relation, faults), faults


def _sheet(source: Source, relation: Relation, faults: Faults) -> Sheet:
    text, suffix = source.text, os.path.splitext(source.path)[1].lower()
    if "\0" in text or (not text.isascii() and SURROGATE.search(text)):
        if suffix in _WORKBOOKS:
            raise InputError("this is neither an .xlsx workbook nor UTF-8 text", faults.at(0), SAVE_AS_XLSX)
        if found := SURROGATE.search(text):
            raise InputError(NOT_UTF8, faults.at(found.start()), SAVE_AS_UTF8)
        hint = f"{SAVE_AS_UTF8}, or remove the character"
        raise InputError(f"{NOT_UTF8}: it has a NUL character", faults.at(text.index("\0")), hint)
    if (not text or text.isspace()) and suffix not in _JSON_LINES:
        raise InputError("this file is empty", faults.at(0), "for no records, give a header alone, or [] for a list")
    if text.startswith("```"):
        raise InputError(
            "this is a Markdown code fence, not data", faults.at(0), "remove this line and the closing one"
        )
    opening = _OPENING.match(text)
    assert opening
    match _FORMATS.get(suffix, opening.lastgroup):
        case "json":
            return json_sheet(relation, faults)
        case "yaml":
            from prodsys.datafiles.yaml_reader import yaml_sheet

            return yaml_sheet(relation, faults)
    return read_delimited(relation, faults)


def _is_labelled_total(sheet: Sheet) -> bool:
    """Whether the last row is."""
    if len(sheet.offsets) < 3:
        return False
    last = [cells_of(parts[-1])[-1] for parts in sheet.columns]
    if sheet.ignored:
        last += sheet.ignored(len(sheet.offsets) - 1).values()
    return any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in last)


def _ends_with_sum(parts: list[Sequence[Value]], size: int) -> bool:
    """Whether a column's last value is the sum of the others."""
    total, above = parts[-1][-1], islice(chain.from_iterable(parts), size - 1)
    if type(total) in _NUMBERS:
        with suppress(OverflowError):
            return bool(abs(sum(value for value in above if type(value) in _NUMBERS) - total) < _ROUNDING)
    return False


def _refuse_merging(
    repeats: Repeats,
    ignored: Callable[[int], Mapping[tuple[int, str], Cell]],
    offsets: Sequence[int],
    relation: Relation,
    faults: Faults,
) -> None:
    """Rows that the file tells apart must not become one fact."""
    ignored_in_first = lru_cache(_ROWS_REMEMBERED)(ignored)
    for index, first in zip(repeats.again, repeats.first, strict=True):
        before, now = ignored_in_first(first), ignored(index)
        if before == now:
            continue
        key = next(key for key in (*before, *now) if before.get(key) != now.get(key))
        name = shown(key[1]) if key[1] else f"column {key[0] + 1}"
        line = faults.at(offsets[first]).line
        message = f"this row and the one on line {line} differ only in what {relation.name} ignores, and would merge"
        faults.add(message, offsets[index], f"add a field for {name} to {relation.name}, or remove one row")
    faults.check()
