"""Makes rows from the embedding program's values, checking each against its field; and gives them back."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any

from prodsys.database.types import WrongFieldType, date_value, exact_classes, field_checker, kind_of, plain_value
from prodsys.errors import InputError
from prodsys.language.decimals import MAX_PLACES, Decimal, from_standard, standard_class
from prodsys.language.nodes import Literal
from prodsys.language.times import DateTime, datetime_of
from prodsys.language.values import FALSE, TRUE, Date, Row, Truth, Value, WrongType, to_python
from prodsys.text import counted, suggest

if TYPE_CHECKING:
    from prodsys.language.program import Field, Relation

_MISSING = object()


def python_row(row: Row) -> Row:
    """The row with its values in Python's standard types."""
    for value in row:
        kind = type(value)
        if kind is not str and kind is not int and kind is not float and value is not None:
            return tuple([_python_value(each) for each in row])
    return row


def _python_value(value: Value) -> Value:
    kind = type(value)
    if kind is str or kind is int or kind is float:
        return value
    if kind is Decimal or kind is DateTime:
        return value.standard()
    return value is TRUE if kind is Truth else to_python(value)


def plain_row(row: Row) -> Row:
    """The reverse of `python_row`. Raises `WrongType` for what is no value."""
    for value in row:
        kind = type(value)
        if kind is not str and kind is not int:
            return tuple([plain_value(each) for each in row])
    return row


def _reader_for(field: Field, types: Mapping[str, Mapping[Value, None]]) -> Callable[[Any], Value]:
    first: Value = next(iter(types.get(field.type, ())), None)
    is_for_dates = field.type == "date" or type(first) is Date or (field.type == "any" and not field.has_times)
    return date_value if is_for_dates else plain_value


def _most_places(field: Field) -> int:
    """-1 unless it takes any decimal that has no more."""
    if not field.is_decimal or field.has_members:
        return -1
    return MAX_PLACES if field.places is None else field.places


class RowMaker:
    def __init__(self, relation: Relation, types: Mapping[str, Mapping[Value, None]]) -> None:
        self.relation = relation
        self.columns = {field.name: column for column, field in enumerate(relation.fields) if field.name}
        self._checks = [field_checker(relation, column, types) for column in range(len(relation.fields))]
        self._exact = [exact_classes(field) for field in relation.fields]
        self._is_untyped = [field.type == "any" and not field.is_decimal for field in relation.fields]
        self._is_datetime = [classes == (DateTime,) for classes in self._exact]
        self._places = list(map(_most_places, relation.fields))
        self._least = [field.places or 0 for field in relation.fields]
        self._readers = [_reader_for(field, types) for field in relation.fields]
        self._defaults = [
            field.default.value if isinstance(field.default, Literal) else _MISSING for field in relation.fields
        ]

    def row(self, values: Row, named: dict[str, Any] | None) -> Row:
        """A row from values by position and by name, with defaults for the rest."""
        if named or len(values) != len(self._defaults):
            values = self._placed(values, named or {})
        for column in range(len(values)):
            if not self._is_exact(column, values[column]):
                return tuple([self.value(each, values[each]) for each in range(len(values))])
        return values

    def value(self, column: int, value: Value) -> Value:
        if self._is_exact(column, value):
            return value
        if type(value) is bool and self._is_exact(column, TRUE):
            return TRUE if value else FALSE
        if type(value) is float and self._is_untyped[column] and value % 1.0 > 0.0:  # a fraction has only one form
            return value
        if self._places[column] >= 0 and type(value) is standard_class():
            number = from_standard(value)
            if number is not None and number.places <= self._places[column]:
                return number.showing(self._least[column])
        try:
            if type(value) is datetime and self._is_datetime[column]:
                return datetime_of(value)
            return self._checks[column](self._readers[column](value))
        except (ValueError, OverflowError) as error:
            message = str(error)
            if not isinstance(error, WrongFieldType):
                message += f", for field {self.relation.fields[column].name or column + 1} of {self.relation.name}"
            hint = error.hint if isinstance(error, WrongType) else ""
            raise InputError(message, self.relation.position, hint) from None

    def column(self, name: str) -> int:
        column = self.columns.get(name)
        if column is None:
            known = f"its fields are: {', '.join(self.columns)}" if self.columns else "give its values by position"
            message = f"{self.relation.name} has no field {name}"
            raise InputError(message, self.relation.position, suggest(str(name), self.columns, known))
        return column

    def _is_exact(self, column: int, value: Value) -> bool:
        kind = type(value)
        for exact in self._exact[column]:
            if kind is exact:
                return kind is not float or value > 0.0 or value < 0.0  # not NaN, nor what may be -0.0
        return False

    def _placed(self, values: Row, named: dict[str, Any]) -> Row:
        relation = self.relation
        count = len(values)
        if count == 1 and not named and isinstance(values[0], (dict, tuple, list)):
            hint = "spread it, as in add(name, *row) or add(name, **record), or use add_all()"
            raise InputError(f"{kind_of(values[0])} is not a value", relation.position, hint)
        if count > len(self._defaults) or not (self.columns or named):
            message = f"{relation.name} has {counted(len(self._defaults), 'field')}, not {count}"
            raise InputError(message, relation.position)
        placed = self._defaults[:]
        placed[:count] = values
        for name, value in named.items():
            column = self.column(name)
            if column < count:
                raise InputError(f"field {name} of {relation.name} is given twice", relation.position)
            placed[column] = value
        for column in range(count, len(placed)):
            if placed[column] is _MISSING:
                message = f"field {relation.fields[column].name} of {relation.name} has no value"
                raise InputError(message, relation.position, "give it one, or a default in the `relation` statement")
        return tuple(placed)
