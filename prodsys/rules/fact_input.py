"""Rows from the embedding program's records: tuples, dicts, dataclasses, data frames and Arrow arrays."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from prodsys.database.rows import RowMaker
from prodsys.database.types import kind_of, unheld_decimal
from prodsys.errors import InputError
from prodsys.language.values import Row, Value, written_fact
from prodsys.rules.argument_checks import unexpected
from prodsys.rules.fact_views import FactViews
from prodsys.rules.facts import is_nameless

_EXACT_BELOW = 2**53  # from here up, several ints round to one float
_COUNTERS = ("index", "Index", "level_0")  # what pandas calls row numbers that it has made a column


def rows_from(records: Any, maker: RowMaker, views: FactViews, refusals: list[InputError | None]) -> Iterator[Row]:
    """The rows, or an error that says which record is unfit.

    One for an `UnheldDecimal` waits in `refusals` until all the rows have been given, which a None there marks.
    """
    named = _Named(maker)
    if (table := _table_records(records, named)) is not None:
        records, row_of = table, named.table_row
    elif isinstance(records, str | bytes | Mapping) or not isinstance(records, Iterable):
        raise unexpected("a list of rows or a data frame", records, "for one fact, use add()")
    else:
        row_of = named.any_row
    is_plain = table is None  # until a record turns out to need a closer look
    for number, record in enumerate(records, 1):
        if is_plain and (type(record) is tuple or (type(record) is dict and record)):
            try:
                yield maker.row((), record) if isinstance(record, dict) else maker.row(record, None)
                continue
            except InputError:
                is_plain = False
        while True:
            try:
                yield row_of(record)
                break
            except InputError as error:
                refusal = InputError(f"record {number}: {error.message}", error.position, error.diagnostics[0].hint)
                if (unheld := unheld_decimal(error)) is None or unheld.field[0] != maker.relation.name:
                    raise refusal from None
                refusal.__cause__ = unheld
                refusals.append(refusal)
                maker = named.maker = _taking_decimals(maker, unheld.field[1], views.program.types)
                is_plain = table is None
    refusals.append(None)
    if refusals[0] is not None:
        raise refusals[0]


def _taking_decimals(maker: RowMaker, column: int, types: Mapping[str, Mapping[Value, None]]) -> RowMaker:
    from prodsys.loading.widening import with_decimals

    return RowMaker(with_decimals(maker.relation, column), types)


def _values_of(record: Any, maker: RowMaker) -> Row:
    if isinstance(record, Iterable) and not isinstance(record, str | bytes | set | frozenset):
        return tuple(map(_unwrapped, record))
    hint = "give each as a tuple, a dict or a dataclass; one value is the tuple (value,)"
    raise InputError(f"{kind_of(record)} is not a row", maker.relation.position, hint)


def _fields_of(record: Any) -> Mapping[str, Any] | None:
    if isinstance(record, Mapping):
        return record
    if hasattr(type(record), "__dataclass_fields__"):
        import dataclasses

        return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}
    if getattr(type(record), "_fields", None) and not is_nameless(record):
        return dict(zip(record._fields, record, strict=True))
    if hasattr(record, "keys"):  # a database's row, or a frame's
        return dict(record)
    return None


def _table_records(table: Any, named: _Named) -> Iterable[Any] | None:
    """The records of what is stored by column; None for anything else. Each library has its own way."""
    if hasattr(table, "to_pylist"):
        return _arrow_records(table)
    if hasattr(table, "read_next_batch"):
        return chain.from_iterable(map(_arrow_records, table))
    if hasattr(table, "to_dicts"):
        return list(table.to_dicts())
    if hasattr(table, "to_dict") and hasattr(table, "columns"):
        labels = getattr(getattr(table, "index", None), "names", ())
        if levels := [label for label in labels if named.field_of(label) and label not in table.columns]:
            table = table.reset_index(levels)
        _check_distinct(table.columns)
        return list(table.to_dict("records"))
    if isinstance(table, Mapping) and table and all(map(_is_column, table.values())):
        return _transposed(table)
    if isinstance(table, list | tuple) and table and all(hasattr(part, "to_pylist") for part in table):
        if all(map(_arrow_names, table)):  # batches, or chunks of structs
            return chain.from_iterable(map(_arrow_records, table))
        return _transposed(dict(enumerate(table)))
    return None


def _is_column(value: object) -> bool:
    return hasattr(value, "to_pylist") or isinstance(value, list) or getattr(value, "ndim", None) == 1


def _transposed(columns: Mapping[Any, Any]) -> Iterator[dict[Any, Any]]:
    lists = [_arrow_values(column) if hasattr(column, "to_pylist") else list(column) for column in columns.values()]
    if len(lengths := set(map(len, lists))) > 1:
        message = f"the columns differ in length, from {min(lengths):,} to {max(lengths):,}"
        raise InputError(message, hint="give each column a value for every row")
    return (dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True))


def _arrow_names(data: Any) -> list[str]:
    """Of a table's columns, or a struct's fields."""
    names: list[str] = getattr(getattr(data, "schema", getattr(data, "type", None)), "names", [])
    return names


def _arrow_records(data: Any) -> Iterable[Any]:
    """A table or an array of structs gives dicts. Any other array has a list, or a single value, for each row."""
    values = _arrow_values(data)
    if _arrow_names(data):
        return values
    return (
        value if isinstance(value, dict) else dict(enumerate(value if isinstance(value, list) else [value]))
        for value in values
    )


def _arrow_values(data: Any) -> list[Any]:
    return list(_converted(data, data.to_pylist))


def _unwrapped(value: Any) -> Any:
    """The Python value of an Arrow scalar."""
    return _converted(value, value.as_py) if hasattr(value, "as_py") else value


def _converted(data: Any, convert: Callable[[], Any]) -> Any:
    _check_distinct(_arrow_names(data))
    try:
        return convert()
    except (ValueError, OverflowError) as error:
        raise InputError(f"an Arrow value cannot be converted: {error}") from None


def _check_distinct(names: Collection[object]) -> None:
    if len(set(names)) < len(names):
        twice = next(name for name, times in Counter(names).items() if times > 1)
        raise InputError(f"two columns have the same name, {twice}", hint="rename or remove one of them")


def _is_index(key: object, value: object) -> bool:
    """Whether a column that is no field holds pandas' row labels."""
    from prodsys.datafiles.columns import is_index

    return hasattr(value, "__index__") if key in _COUNTERS else isinstance(key, str) and is_index(key)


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
        self.maker = maker
        self._fields: dict[object, str | None] = {name: name for name in maker.columns}
        self._whole = {field.name for field in maker.relation.fields if field.type == "int"}
        self._checked: set[tuple[str, ...]] = set()
        self._ignored: dict[Row, dict[str, Any]] = {}

    def field_of(self, key: object) -> str | None:
        if key not in self._fields:
            from prodsys.datafiles.columns import folded

            alike = [name for name in self.maker.columns if isinstance(key, str) and folded(name) == folded(key)]
            self._fields[key] = alike[0] if len(alike) == 1 else None
        return self._fields[key]

    def any_row(self, record: Any) -> Row:
        maker = self.maker
        if hasattr(record, "as_py") and isinstance(record := _unwrapped(record), dict):
            return self.table_row(record)
        fields = _fields_of(record)
        if fields is not None and isinstance(record, tuple) and next(iter(fields)) == "Index":  # from itertuples()
            if not self.field_of("Index") and (maker.columns or len(record) > len(maker.relation.fields)):
                return self.table_row(dict(list(fields.items())[1:]))
        if fields is not None and (maker.columns or not isinstance(record, tuple)):
            return self._row(fields)
        return maker.row(_values_of(record, maker), None)

    def table_row(self, record: Mapping[Any, Any] | None) -> Row:
        maker = self.maker
        if record is None:
            raise InputError("it is null", maker.relation.position, "drop the null rows")
        if not maker.columns:
            values = list(record.values())
            if len(values) > len(maker.relation.fields):
                values = [value for key, value in record.items() if not _is_index(key, value)]
            return maker.row(tuple(None if _is_missing(value) else value for value in values), None)
        if 0 in record and list(record) == list(range(len(record))):  # the columns have no names
            if len(record) > len(maker.columns):
                return maker.row(tuple(record.values()), None)
            record = dict(zip(maker.columns, record.values(), strict=False))
        return self._row(
            {key: self._from_float(key, value) if isinstance(value, float) else value for key, value in record.items()}
        )

    def _from_float(self, key: object, value: float) -> float:
        """One missing cell makes pandas store a whole column of ints as floats."""
        if not value.is_integer() or (field := self.field_of(key)) not in self._whole:
            return value
        if abs(value) >= _EXACT_BELOW:
            message = f"the float {value} may have lost digits, and field {field} is an int"
            hint = 'keep the column as ints from the start; in pandas, dtype "Int64" allows missing values'
            raise InputError(message, self.maker.relation.position, hint)
        return int(value)

    def _row(self, record: Mapping[str, Any]) -> Row:
        maker = self.maker
        if record.keys() <= maker.columns.keys():
            try:
                return maker.row((), dict(record))
            except InputError:  # looking for missing values only now keeps the usual record fast
                pass
        record = {key: _unwrapped(value) for key, value in record.items()}
        record = {key: value for key, value in record.items() if self.field_of(key) or not _is_index(key, value)}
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
        from prodsys.datafiles.columns import resembles

        maker, fields = self.maker, [self.field_of(key) for key in keys]
        absent = [name for name in maker.columns if name not in fields]
        for key, field in zip(keys, fields, strict=True):
            if field and fields.count(field) > 1:
                raise InputError(f"field {field} of {maker.relation.name} is given twice", maker.relation.position)
            if not field and (not maker.columns or any(resembles(str(key), name) for name in absent)):
                maker.column(key)
        self._checked.add(keys)
