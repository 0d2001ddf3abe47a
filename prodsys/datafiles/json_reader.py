"""Reads JSON and JSON Lines, and lays out their records, or YAML's, by field."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from prodsys.datafiles.columns import folded, is_index, match_fields, warn_of_default
from prodsys.datafiles.sheet import Bare, Cell, Faults, Nested, Sheet, shown
from prodsys.files import composed
from prodsys.language.program import Relation

NOT_A_RECORD = "this is not a record"
LIST_OF_RECORDS = "the file must be a list of records, each a mapping from the names of fields to values"
_JSON_HINT = "JSON has double quotes around text, commas only between items, and no comments"
_SPACE = re.compile(r"[ \t\n\ufeff]*")  # files that were joined have byte-order marks between their records
_PUNCTUATION = re.compile(r"[ \t\n]*[{:,][ \t\n]*")


class Record(NamedTuple):
    offset: int
    cells: Mapping[str, Cell]
    places: Mapping[str, int] | None = None  # of the values; for JSON they are found only when needed


def sheet_of(records: Iterable[Record], relation: Relation, faults: Faults) -> Sheet:
    kept = list(records)
    names = {folded(field.name) for field in relation.fields}
    layouts: dict[tuple[str, ...], list[str | None]] = {}
    firsts: dict[tuple[str, ...], int] = {}
    keys_of_fields = []

    def place(record: Record, key: str | None) -> int:
        if key is None:
            return record.offset
        return record.places[key] if record.places else _json_place(faults.source.text, record.offset, key)

    def place_of_key(record: Record, index: int) -> int:
        return place(record, list(record.cells)[index]) if index else record.offset

    for record in kept:
        keys = tuple(record.cells)
        if keys not in layouts:
            firsts[keys] = record.offset
            if names.isdisjoint(map(folded, keys)) and any(type(cell) is Nested for cell in record.cells.values()):
                raise faults.fatal(f"no key here is a field of {relation.name}", record.offset, LIST_OF_RECORDS)
            if keys and names.isdisjoint(map(folded, keys)):
                hint = f"its fields are: {', '.join(field.name for field in relation.fields)}"
                faults.add(f"no key here is a field of {relation.name}", record.offset, hint)
                layouts[keys] = []
            else:
                found = match_fields(keys, relation, "key", partial(place_of_key, record), faults)
                layouts[keys] = [None if index is None else keys[index] for index in found]
        keys_of_fields.append(layouts[keys])
    faults.check()
    _warn_of_defaults(layouts, firsts, relation, faults)
    columns = [
        [
            None if (key := keys[field]) is None else record.cells[key]
            for record, keys in zip(kept, keys_of_fields, strict=True)
        ]
        for field in range(len(relation.fields))
    ]

    def ignored(row: int) -> dict[tuple[int, str], Cell]:
        used = keys_of_fields[row]
        return {(0, key): cell for key, cell in kept[row].cells.items() if key not in used and cell is not None}

    offsets = [record.offset for record in kept]
    return Sheet(columns, offsets, lambda row, field: place(kept[row], keys_of_fields[row][field]), ignored)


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


def json_records(faults: Faults) -> Iterator[Record]:
    """The records of a list, or of one a line. Each is decoded by itself, which gives its offset."""
    text = faults.source.text
    decode = _decode_composed if "\\u" in text else _decode  # the text is in NFC, but what its escapes spell may not be

    def skip(offset: int) -> int:
        space = _SPACE.match(text, offset)
        return space.end() if space else offset

    at, in_list = skip(0), False
    while at < len(text) or in_list:
        if not in_list and text[at] == "[":
            at = skip(at + 1)
            if text.startswith("]", at):
                at = skip(at + 1)
                continue
            in_list = True
        try:
            value, end = decode(text, at)
            if type(value) is not dict:
                raise faults.fatal(NOT_A_RECORD, at, LIST_OF_RECORDS)
            for key, cell in value.items():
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
        yield Record(at, value)
        at = skip(end)
        if in_list:
            if not text.startswith((",", "]"), at):
                raise faults.fatal("this is not JSON: expecting ',' or ']'", at, _JSON_HINT)
            in_list = text[at] == ","
            at = skip(at + 1)


def _json_place(text: str, at: int, wanted: str) -> int:
    """Where a key's value starts, in a record that is known to be well-formed and to have the key."""
    key, is_value = "", False
    while before := _PUNCTUATION.match(text, at):
        if is_value and composed(key) == wanted:
            return before.end()
        key, at = _decode(text, before.end())
        is_value = not is_value
    return at
