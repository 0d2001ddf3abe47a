"""Reads a data file as the rows of a declared relation."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from itertools import repeat

from prodsys.datafiles.conversion import Converter
from prodsys.datafiles.csv_reader import read_delimited
from prodsys.datafiles.json_reader import json_records, sheet_of
from prodsys.datafiles.sheet import SURROGATE, Faults, Sheet, shown
from prodsys.errors import Diagnostic, InputError, Position, Source
from prodsys.files import NOT_UTF8, SAVE_AS_UTF8, read_source
from prodsys.language.program import Relation
from prodsys.language.values import Row, Value

_JSON_LINES = (".jsonl", ".ndjson")
_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
_FORMATS = {
    **dict.fromkeys((".csv", ".tsv"), "delimited"),
    **dict.fromkeys((".json", *_JSON_LINES), "json"),
    **dict.fromkeys((".yaml", ".yml"), "yaml"),
}
_TOTAL = re.compile(r"(?:grand |sub)?(?:totals?|sum):?", re.IGNORECASE)
_ROUNDING = 0.01
_OPENING = re.compile(r"[\s\ufeff]*+(?:(?P<json>[\[{])|(?:#.*+\s*+)*+(?P<yaml>---|-\s)|(?P<delimited>))")


def read_records(
    path: str,
    relation: Relation,
    types: Mapping[str, Mapping[Value, None]],
    asked_at: Position | None,
    warnings: list[Diagnostic],
) -> Iterable[tuple[Row, Position]]:
    """Every row in order, identical ones too, with its place. Raises an `InputError` before giving any."""
    source = read_source(path, asked_at)
    faults = Faults(source, warnings)
    sheet = _sheet(source, relation, faults)
    columns = [
        Converter(field, types.get(field.type), sheet, column, faults).values()
        for column, field in enumerate(relation.fields)
    ]
    offsets = sheet.offsets
    if sheet.separator and _ends_with_total(columns, sheet):
        hint = "remove it; if it is a record, move it up from the last line"
        raise faults.fatal("this row is a total of the rows above it, not a record", offsets[-1], hint)
    faults.check()
    rows: list[Row] = list(zip(*columns, strict=True))
    if len(set(rows)) < len(rows):
        _refuse_merging(rows, sheet, relation, faults)
    return zip(rows, map(Position, repeat(source), offsets), strict=True)


def _sheet(source: Source, relation: Relation, faults: Faults) -> Sheet:
    text, suffix = source.text, os.path.splitext(source.path)[1].lower()
    if "\0" in text or (not text.isascii() and SURROGATE.search(text)):
        if suffix in _WORKBOOKS or text.startswith("PK\3\4"):
            raise InputError("this is a workbook or an archive, not text", faults.at(0), 'save it as "CSV UTF-8"')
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
            return sheet_of(json_records(faults), relation, faults)
        case "yaml":
            from prodsys.datafiles.yaml_reader import yaml_records

            return sheet_of(yaml_records(faults), relation, faults)
    return read_delimited(relation, faults)


def _ends_with_total(columns: list[list[Value]], sheet: Sheet) -> bool:
    """Whether the last row is labelled as a total, and one of its numbers bears that out."""
    if len(sheet.offsets) < 3:
        return False
    last = [*(cells[-1] for cells in sheet.columns), *sheet.ignored(len(sheet.offsets) - 1).values()]
    if not any(isinstance(cell, str) and _TOTAL.fullmatch(cell) for cell in last):
        return False
    for *above, total in columns:
        if type(total) in (int, float):
            with suppress(OverflowError):
                if abs(sum(value for value in above if type(value) in (int, float)) - total) < _ROUNDING:
                    return True
    return False


def _refuse_merging(rows: list[Row], sheet: Sheet, relation: Relation, faults: Faults) -> None:
    """Rows that the file tells apart must not become one fact."""
    firsts: dict[Row, int] = {}
    ignored_in_first = cache(sheet.ignored)
    for index, row in enumerate(rows):
        first = firsts.setdefault(row, index)
        if first == index:
            continue
        before, now = ignored_in_first(first), sheet.ignored(index)
        if before == now:
            continue
        key = next(key for key in (*before, *now) if before.get(key) != now.get(key))
        name = shown(key[1]) if key[1] else f"column {key[0] + 1}"
        line = faults.at(sheet.offsets[first]).line
        message = f"this row and the one on line {line} differ only in what {relation.name} ignores, and would merge"
        faults.add(message, sheet.offsets[index], f"add a field for {name} to {relation.name}, or remove one row")
    faults.check()
