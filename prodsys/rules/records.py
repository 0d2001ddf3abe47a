"""Rows from the embedding program's records: tuples, dicts, dataclasses and data frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields as dataclass_fields
from typing import Any

from prodsys.database.fields import kind_of
from prodsys.database.rows import RowMaker
from prodsys.errors import InputError
from prodsys.language.values import Row, written_fact
from prodsys.rules.arguments import unexpected
from prodsys.rules.facts import is_nameless


def rows_from(records: Any, maker: RowMaker) -> dict[Row, None]:
    """The distinct rows, or an error that says which record is unfit."""
    named = _Named(maker)
    if any(hasattr(records, method) for method in ("to_pylist", "to_dicts")) or _is_pandas_like(records):
        records = _frame_records(records, maker, named)
    elif isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise unexpected("a list of rows or a data frame", records, "for one fact, use add()")
    rows: dict[Row, None] = {}
    for number, record in enumerate(records, 1):
        try:
            if type(record) is tuple:
                rows[maker.row(record, None)] = None
            elif (fields := _fields_of(record)) is not None and (maker.columns or not isinstance(record, tuple)):
                rows[named.row(fields)] = None
            else:
                rows[maker.row(_values_of(record, maker), None)] = None
        except InputError as error:
            raise InputError(f"record {number}: {error.message}", error.position, error.diagnostics[0].hint) from None
    return rows


def _values_of(record: Any, maker: RowMaker) -> Row:
    if isinstance(record, Iterable) and not isinstance(record, str | bytes | set | frozenset):
        return tuple(record)
    hint = "give each as a tuple, a dict or a dataclass; one value is the tuple (value,)"
    raise InputError(f"{kind_of(record)} is not a row", maker.relation.position, hint)


def _fields_of(record: Any) -> Mapping[str, Any] | None:
    if isinstance(record, Mapping):
        return record
    if hasattr(type(record), "__dataclass_fields__"):
        return {field.name: getattr(record, field.name) for field in dataclass_fields(record)}
    if getattr(type(record), "_fields", None) and not is_nameless(record):
        return dict(zip(record._fields, record, strict=True))
    if hasattr(record, "keys"):  # a database's row, or a frame's
        return dict(record)
    return None


def _is_pandas_like(records: object) -> bool:
    return hasattr(records, "columns") and hasattr(records, "to_dict")


def _frame_records(frame: Any, maker: RowMaker, named: _Named) -> Iterator[Any]:
    """Arrow, polars and pandas each have their own way."""
    if hasattr(frame, "to_pylist"):
        records = frame.to_pylist()
    elif hasattr(frame, "to_dicts"):
        records = frame.to_dicts()
    else:
        labels = getattr(getattr(frame, "index", None), "names", ())
        if levels := [label for label in labels if named.field_of(label) and label not in frame.columns]:
            frame = frame.reset_index(levels)
        if len(set(frame.columns)) < len(frame.columns):
            raise InputError("two of the frame's columns have the same name", hint="rename or remove one of them")
        records = frame.to_dict("records")
    names = list(maker.columns)
    whole = {field.name for field in maker.relation.fields if field.type == "int"}
    for record in records:
        if not names:
            yield tuple(None if _is_missing(value) else value for value in record.values())
            continue
        if 0 in record and list(record) == list(range(min(len(record), len(names)))):  # the columns have no names
            record = dict(zip(names, record.values(), strict=False))
        # One missing cell makes pandas store a whole column of ints as floats.
        yield {
            key: int(value)
            if isinstance(value, float) and value.is_integer() and named.field_of(key) in whole
            else value
            for key, value in record.items()
        }


def _is_missing(value: Any) -> bool:
    if isinstance(value, float):
        return value != value
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def _differ(one: Any, other: Any) -> bool:
    try:
        return bool(one != other)
    except (ValueError, TypeError):  # arrays compare cell by cell
        return repr(one) != repr(other)


class _Named:
    """As in a data file: keys match in any case and spacing, a missing value takes its field's default, and
    other keys are ignored, except where that would give a wrong result."""

    def __init__(self, maker: RowMaker) -> None:
        self._maker = maker
        self._fields: dict[object, str | None] = {name: name for name in maker.columns}
        self._checked: set[tuple[str, ...]] = set()
        self._ignored: dict[Row, dict[str, Any]] = {}

    def field_of(self, key: object) -> str | None:
        if key not in self._fields:
            from prodsys.database.headers import folded

            alike = [name for name in self._maker.columns if isinstance(key, str) and folded(name) == folded(key)]
            self._fields[key] = alike[0] if len(alike) == 1 else None
        return self._fields[key]

    def row(self, record: Mapping[str, Any]) -> Row:
        maker = self._maker
        if record.keys() <= maker.columns.keys():
            try:
                return maker.row((), dict(record))
            except InputError:  # looking for missing values only now keeps the usual record fast
                pass
        if tuple(record) not in self._checked:
            self._check_keys(tuple(record))
        values, ignored = {}, {}
        for key, value in record.items():
            if _is_missing(value):
                continue
            if field := self._fields[key]:
                values[field] = value
            else:
                ignored[key] = value
        row = maker.row((), values)
        earlier = self._ignored.setdefault(row, ignored)
        for key in () if earlier is ignored else (*ignored, *earlier):
            if _differ(earlier.get(key), ignored.get(key)):
                fact = written_fact(maker.relation.name, row)
                message = f"it differs from an earlier one only in {key}, and both would be {fact}"
                raise InputError(message, maker.relation.position, f"add a field {key} to {maker.relation.name}")
        return row

    def _check_keys(self, keys: tuple[str, ...]) -> None:
        from prodsys.database.headers import resembles

        maker, fields = self._maker, [self.field_of(key) for key in keys]
        absent = [name for name in maker.columns if name not in fields]
        for key, field in zip(keys, fields, strict=True):
            if field and fields.count(field) > 1:
                raise InputError(f"field {field} of {maker.relation.name} is given twice", maker.relation.position)
            if not field and (not maker.columns or any(resembles(str(key), name) for name in absent)):
                maker.column(key)
        self._checked.add(keys)
