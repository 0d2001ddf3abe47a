"""Reads JSON and JSON Lines, and lays out their records, or YAML's, by field."""

from __future__ import annotations

import json
import re
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from types import NoneType
from typing import Any, NamedTuple, cast

from prodsys.datafiles.columns import folded, is_index, match_fields, warn_of_default
from prodsys.datafiles.sheet import NUL, ROWS_IN_PART, Bare, Cell, Faults, Nested, Packed, Part, Sheet, shown
from prodsys.errors import InputError
from prodsys.files import composed
from prodsys.language.program import Relation

NOT_A_RECORD = "this is not a record"
LIST_OF_RECORDS = "the file must be a list of records, each a mapping from the names of fields to values"
_JSON_HINT = "JSON has double quotes around text, commas only between items, and no comments"
_SPACE = re.compile(r"[ \t\n\ufeff]*")  # files that were joined have byte-order marks between their records
_SCALARS = frozenset({str, Bare, NoneType})
_PUNCTUATION = re.compile(r"[ \t\n]*[{:,][ \t\n]*")


class Record(NamedTuple):
    offset: int
    cells: Mapping[str, Cell]
    places: Mapping[str, int] | None = None  # of the values; for JSON they are found only when needed


def json_sheet(relation: Relation, faults: Faults) -> Sheet:
    reader = _Reader(Faults(faults.source, []))  # an error of syntax is reported alone
    return sheet_of(reader.records(), lambda _, offset: reader.record(offset)[0], relation, faults)


def sheet_of(
    records: Iterator[Record], record_at: Callable[[int, int], Record], relation: Relation, faults: Faults
) -> Sheet:
    """The records are not kept: `record_at` gives one again, from its row and its offset."""
    names = {folded(field.name) for field in relation.fields}
    layouts: dict[tuple[str, ...], list[str | None]] = {}  # for a record's keys, the key of each field
    firsts: dict[tuple[str, ...], int] = {}
    columns: list[list[Part]] = [[] for _ in relation.fields]
    offsets = array("I")

    def place(record: Record, key: str | None) -> int:
        if key is None:
            return record.offset
        return record.places[key] if record.places else _json_place(faults.source.text, record.offset, key)

    def place_of_key(record: Record, index: int) -> int:
        return place(record, list(record.cells)[index]) if index else record.offset

    def new_layout(record: Record) -> list[str | None]:
        keys = tuple(record.cells)
        firsts[keys] = record.offset
        if names.isdisjoint(map(folded, keys)) and any(type(cell) is Nested for cell in record.cells.values()):
            raise faults.fatal(f"no key here is a field of {relation.name}", record.offset, LIST_OF_RECORDS)
        if keys and names.isdisjoint(map(folded, keys)):
            hint = f"its fields are: {', '.join(field.name for field in relation.fields)}"
            faults.add(f"no key here is a field of {relation.name}", record.offset, hint)
            return [None] * len(relation.fields)
        found = match_fields(keys, relation, "key", partial(place_of_key, record), faults)
        return [None if index is None else keys[index] for index in found]

    while batch := list(islice(records, ROWS_IN_PART)):
        rows = []
        for record in batch:
            keys = tuple(record.cells)
            if keys not in layouts:
                try:
                    layouts[keys] = new_layout(record)
                except InputError:
                    deque(records, 0)  # an error of syntax further on comes first
                    raise
            rows.append([None if key is None else record.cells[key] for key in layouts[keys]])
            offsets.append(record.offset)
        for parts, cells in zip(columns, zip(*rows, strict=True), strict=True):
            parts.append(_part(cells))
    faults.check()
    _warn_of_defaults(layouts, firsts, relation, faults)

    def locate(row: int, field: int) -> int:
        record = record_at(row, offsets[row])
        return place(record, layouts[tuple(record.cells)][field])

    def ignored(row: int) -> dict[tuple[int, str], Cell]:
        cells = record_at(row, offsets[row]).cells
        used = layouts[tuple(cells)]
        return {(0, key): cell for key, cell in cells.items() if key not in used and cell is not None}

    ignores_keys = any(set(keys).difference(used) for keys, used in layouts.items())
    return Sheet(columns, offsets, locate, ignored if ignores_keys else None)


def _part(cells: Sequence[Cell]) -> Part:
    """Packed, if that loses nothing."""
    kinds = set(map(type, cells))
    if kinds == {str}:
        text = NUL.join(cast(Sequence[str], cells))
        if text.count(NUL) < len(cells):
            return Packed(text)
    elif kinds <= {Bare, NoneType}:
        texts = [cell.text if cell else "" for cell in cast(Sequence[Bare | None], cells)]
        text = NUL.join(texts)
        if text.count(NUL) < len(cells) and texts.count("") == cells.count(None):
            return Packed(text, is_bare=True)
    return list(cells)


def _warn_of_defaults(
    layouts: Mapping[tuple[str, ...], list[str | None]],
    firsts: Mapping[tuple[str, ...], int],
    relation: Relation,
    faults: Faults,
) -> None:
    """A key that some record has along with the field's own is not another name for that field."""
    for number, field in enumerate(relation.fields):
        beside = {key for keys, used in layouts.items() if used[number] is not None for key in keys}
        suspects: dict[str, int] = {}
        for keys, used in layouts.items():
            for key in keys if used[number] is None else ():
                if key not in beside and key not in used and not is_index(key):
                    suspects.setdefault(key, firsts[keys])
        if suspects:
            warn_of_default(field, list(map(shown, suspects)), "key", min(suspects.values()), faults)


class _RepeatedKey(Exception):
    pass


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise _RepeatedKey(key)
            seen.add(key)
    return mapping


def _composed_mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    return _mapping([(composed(key), composed(cell) if type(cell) is str else cell) for key, cell in pairs])


# Numbers are kept as written, since only the field's type says what they are.
_decoder = partial(json.JSONDecoder, parse_int=Bare, parse_float=Bare, parse_constant=Bare)
_decode = _decoder(object_pairs_hook=_mapping).raw_decode
_decode_composed = _decoder(object_pairs_hook=_composed_mapping).raw_decode


class _Reader:
    def __init__(self, faults: Faults) -> None:
        self._faults, self._text = faults, faults.source.text
        # The text is in NFC, but what its escapes spell may not be.
        self._decode = _decode_composed if "\\u" in self._text else _decode

    def records(self) -> Iterator[Record]:
        """The records of a list, or of one a line. Each is decoded by itself, which gives its offset."""
        text, skip = self._text, self._skip
        at, in_list = skip(0), False
        while at < len(text) or in_list:
            if not in_list and text[at] == "[":
                at = skip(at + 1)
                if text.startswith("]", at):
                    at = skip(at + 1)
                    continue
                in_list = True
            record, end = self.record(at)
            yield record
            at = skip(end)
            if in_list:
                if not text.startswith((",", "]"), at):
                    raise self._faults.fatal("this is not JSON: expecting ',' or ']'", at, _JSON_HINT)
                in_list = text[at] == ","
                at = skip(at + 1)

    def record(self, at: int) -> tuple[Record, int]:
        """The record that starts here, and where it ends."""
        faults = self._faults
        try:
            value, end = self._decode(self._text, at)
            if type(value) is not dict:
                raise faults.fatal(NOT_A_RECORD, at, LIST_OF_RECORDS)
            for key, cell in () if _SCALARS.issuperset(map(type, value.values())) else value.items():
                if type(cell) is bool:
                    value[key] = Bare("true" if cell else "false")
                elif type(cell) in (list, dict):
                    content = composed(json.dumps(cell, sort_keys=True, ensure_ascii=False))
                    value[key] = Nested("list" if type(cell) is list else "mapping", content)
        except json.JSONDecodeError as error:
            cause = error.msg.removesuffix(" at").removesuffix(" starting")
            raise faults.fatal(f"this is not JSON: {cause[0].lower()}{cause[1:]}", error.pos, _JSON_HINT) from None
        except _RepeatedKey as error:
            raise faults.fatal(f"this record has key {shown(str(error))} twice", at, "remove one of them") from None
        except RecursionError:
            raise faults.fatal("this record is nested too deeply", at, LIST_OF_RECORDS) from None
        return Record(at, value), end

    def _skip(self, offset: int) -> int:
        space = _SPACE.match(self._text, offset)
        return space.end() if space else offset


def _json_place(text: str, at: int, wanted: str) -> int:
    """Where a key's value starts, in a record that is known to be well-formed and to have the key."""
    key, is_value = "", False
    while before := _PUNCTUATION.match(text, at):
        if is_value and composed(key) == wanted:
            return before.end()
        key, at = _decode(text, before.end())
        is_value = not is_value
    return at
