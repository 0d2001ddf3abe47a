"""Rows from the embedding program's records: tuples, dicts, dataclasses and data frames."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from prodsys.database.rows import RowMaker
from prodsys.errors import InputError
from prodsys.language.values import Row, written_fact


def rows_from(records: Any, maker: RowMaker) -> dict[Row, None]:
    """The distinct rows, or an error that says which record is unfit."""
    is_frame = hasattr(records, "columns") or hasattr(records, "to_pylist")
    named = _Named(maker)
    rows: dict[Row, None] = {}
    number = 0
    try:
        for number, record in enumerate(_frame_records(records, maker) if is_frame else records, 1):  # noqa: B007
            if type(record) is tuple:
                rows[maker.row(record, None)] = None
            elif (fields := _fields_of(record)) is not None and (maker.columns or not isinstance(record, tuple)):
                rows[named.row(fields)] = None
            elif isinstance(record, Iterable) and not isinstance(record, str | bytes | set | frozenset):
                rows[maker.row(tuple(record), None)] = None
            else:
                hint = "give each as a tuple, a dict or a dataclass; one value is the tuple (value,)"
                raise InputError(f"a {type(record).__name__} is not a row", maker.relation.position, hint)
    except InputError as error:
        raise InputError(f"record {number}: {error.message}", error.position, error.diagnostics[0].hint) from None
    return rows


def _fields_of(record: Any) -> Mapping[str, Any] | None:
    if isinstance(record, Mapping):
        return record
    if hasattr(record, "__dataclass_fields__"):
        from dataclasses import fields

        return {field.name: getattr(record, field.name) for field in fields(record)}
    if getattr(record, "_fields", None):
        return dict(zip(record._fields, record, strict=True))
    return None


def _frame_records(frame: Any, maker: RowMaker) -> Iterator[Any]:
    """Arrow, polars and pandas each have their own way. A missing cell is left out, to take the default."""
    if hasattr(frame, "to_pylist"):
        records = frame.to_pylist()
    else:
        records = frame.to_dicts() if hasattr(frame, "to_dicts") else frame.to_dict("records")
    whole = {field.name for field in maker.relation.fields if field.type == "int"}
    for record in records:
        if not maker.columns:
            yield tuple(record.values())
            continue
        # One missing cell makes pandas store a whole column of ints as floats.
        yield {
            name: int(value) if name in whole and isinstance(value, float) and value.is_integer() else value
            for name, value in record.items()
            if not _is_missing(value)
        }


def _is_missing(value: Any) -> bool:
    return (
        value is None or type(value).__name__ in ("NAType", "NaTType") or (isinstance(value, float) and value != value)
    )


class _Named:
    """As in a data file, other keys are ignored, except where that would give a wrong result."""

    def __init__(self, maker: RowMaker) -> None:
        self._maker = maker
        self._checked: set[tuple[str, ...]] = set()
        self._ignored: dict[Row, dict[str, Any]] = {}

    def row(self, record: Mapping[str, Any]) -> Row:
        maker = self._maker
        if record.keys() <= maker.columns.keys():
            return maker.row((), dict(record))
        ignored = {name: value for name, value in record.items() if name not in maker.columns}
        if tuple(record) not in self._checked:
            from prodsys.database.headers import resembles

            for name in ignored:
                if not maker.columns or any(resembles(str(name), f) for f in maker.columns if f not in record):
                    maker.column(name)
            self._checked.add(tuple(record))
        row = maker.row((), {name: value for name, value in record.items() if name in maker.columns})
        earlier = self._ignored.setdefault(row, ignored)
        if earlier != ignored:
            name = next(name for name in (*ignored, *earlier) if earlier.get(name) != ignored.get(name))
            fact = written_fact(maker.relation.name, row)
            message = f"it differs from an earlier one only in {name}, and both would be {fact}"
            raise InputError(message, maker.relation.position, f"add a field {name} to {maker.relation.name}")
        return row
