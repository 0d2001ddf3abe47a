"""The language's values, and the table of their built-in types, `VALUE_TYPES`.

Equal values are one value. A number has forms, such as 2, 2.0 and the decimal 2.00, and each field and variable
has just one of them.
"""

from __future__ import annotations

import datetime
import math
import operator
import sys
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from prodsys.language.decimals import MAX_DIGITS as MAX_DIGITS
from prodsys.language.decimals import Decimal, decimal_of, digits_of, parse_decimal
from prodsys.language.decimals import parse_integer as parse_integer
from prodsys.language.times import DateTime, datetime_of, parse_datetime
from prodsys.text import escaped, visible

# None, or of the class of a `ValueType`. Programs mix them freely, so they are checked as they are used.
Value: TypeAlias = Any
Row: TypeAlias = tuple[Value, ...]
Fact: TypeAlias = tuple[str, Row]  # a relation, and a row of it

RESERVED = frozenset("if then else not and or in for as exists forall modify retract ask halt true false none".split())
MAX_STRING = 10_000_000
MAX_RANGE = 100_000_000
EXACT_IN_FLOAT = 2**53  # past it, a float no longer tells one whole number from the next
_PLAIN_BITS = 1000  # longer integers are stored as text, as Python's JSON and YAML may refuse them
_FOR_MISSING = "leave out a value that is missing, so that its field takes the default"
_ESCAPED = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\t": "\\t", "\r": "\\r"})


class WrongType(ValueError):
    """The hint may be a function, as looking for a near miss takes long and is not always wanted."""

    def __init__(self, message: str, hint: str | Callable[[], str] = "") -> None:
        super().__init__(message)
        self._hint = hint

    @property
    def hint(self) -> str:
        return self._hint if isinstance(self._hint, str) else self._hint()


def _as_number(operation: Callable[[Value, Value], Value]) -> Callable[[Truth, Value], Value]:
    return lambda truth, other: operation(truth.number, other)


def _as_right_number(operation: Callable[[Value, Value], Value]) -> Callable[[Truth, Value], Value]:
    return lambda truth, other: operation(other, truth.number)


class Truth:
    """`true` or `false`. Unlike Python's bool it equals no number, though it counts as 1 or 0 in arithmetic."""

    __slots__ = ("number",)

    def __init__(self, number: int) -> None:
        self.number = number

    def __bool__(self) -> bool:
        return self is TRUE

    def __index__(self) -> int:
        return self.number

    __pos__ = __abs__ = __index__

    def __neg__(self) -> int:
        return -self.number

    def __round__(self, digits: int | None = None) -> int:
        return self.number

    def __repr__(self) -> str:
        return "true" if self.number else "false"

    def __reduce__(self) -> str:
        return repr(self).upper()

    __lt__, __le__, __gt__, __ge__ = map(_as_number, (operator.lt, operator.le, operator.gt, operator.ge))
    __add__, __radd__ = _as_number(operator.add), _as_right_number(operator.add)
    __sub__, __rsub__ = _as_number(operator.sub), _as_right_number(operator.sub)
    __mul__, __rmul__ = _as_number(operator.mul), _as_right_number(operator.mul)
    __truediv__, __rtruediv__ = _as_number(operator.truediv), _as_right_number(operator.truediv)
    __floordiv__, __rfloordiv__ = _as_number(operator.floordiv), _as_right_number(operator.floordiv)
    __mod__, __rmod__ = _as_number(operator.mod), _as_right_number(operator.mod)
    __pow__, __rpow__ = _as_number(operator.pow), _as_right_number(operator.pow)


FALSE, TRUE = Truth(0), Truth(1)


def truth_of(holds: object) -> Truth:
    return TRUE if holds else FALSE


class Date(datetime.date):
    """A date whose arithmetic is in whole days."""

    __slots__ = ()

    def __add__(self, days: Value) -> Date:
        if type(whole := untyped_form(days)) is not int:
            raise TypeError("only a whole number of days can be added to a date")
        return Date.fromordinal(self.toordinal() + whole)

    __radd__ = __add__

    def __sub__(self, other: Value) -> Value:
        if isinstance(other, datetime.date):
            return self.toordinal() - other.toordinal()
        if type(other) is DateTime or other is None or isinstance(other, str):
            return NotImplemented
        return self + -other


def untyped_form(value: Value) -> Value:
    """The value as a field without a type holds it: a whole number is an integer, and a fraction a float."""
    if type(value) is Decimal:
        return value.plain()
    return int(value) if type(value) is float and value.is_integer() else value


def float_form(value: Value) -> Value:
    """The float that equals a number, if there is one. Anything else stays as it is."""
    if type(value) is Decimal:
        value = value.plain()
    if type(value) is int and value.bit_length() <= 1023 and float(value) == value:
        return float(value)
    return value


def to_python(value: Value) -> Any:
    """The value in the standard type that the embedding program expects."""
    convert = _TO_PYTHON.get(type(value))
    return convert(value) if convert else value


def same_values(one: Row, other: Row) -> bool:
    """Whether two rows of Python's values are equal in the language, where True is not 1."""
    if one[:] != other[:]:  # a slice is a plain tuple
        return False
    kinds, others = [*map(type, one)], [*map(type, other)]
    return kinds == others or [kind is bool for kind in kinds] == [kind is bool for kind in others]


def text_of(value: Value) -> str:
    """The value as `print` shows it."""
    if value is None or isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return digits_of(value)
    return format(value, "f") if is_python_decimal(value) else str(value)


def is_python_decimal(value: object) -> bool:
    """Few programs have any, so the others are spared the import."""
    module = sys.modules.get("decimal")
    return module is not None and isinstance(value, module.Decimal)


def is_amount(value: object) -> bool:
    """Whether a value can be a cost, a weight or a duration."""
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool) and 0 <= value < 1e300


def is_name(text: str) -> bool:
    return text.isidentifier() and text != "_" and text.lower() not in RESERVED


def written(value: Value) -> str:
    """The value as a program would spell it."""
    entry = TYPE_OF_CLASS.get(type(value)) or value_type_of(value)
    return entry.written(value) if entry else text_of(value)


def quoted(text: str) -> str:
    spelt = visible(text.translate(_ESCAPED))
    if spelt != text and not spelt.isascii():
        # Files are read as NFC, where an accent would join the last letter of an escape.
        spelt = escaped(spelt, "[\u0300-\u036f]")
    return f'"{spelt}"'


def written_fact(relation: str, row: Row) -> str:
    return f"{relation}({', '.join(map(written, row))})" if row else relation


class ValueType:
    """A built-in type of values. To add one, subclass this and decorate it with `value_type`.

    The defaults suit a type that a program writes with a constructor, as in `date("2024-03-01")`. Its class gives the
    rest: equality, hashing, order and arithmetic, and from `str` the text that `print` shows and `parse` reads.
    """

    name: str  # of the type in a `relation` statement, and of its constructor
    held_as: type  # the class of its values in the database
    python_class: type  # and in the embedding program
    kind: str  # the static type: values of different kinds are never equal, and cannot be ordered by `<`
    rank: int  # where its kind stands when values of all kinds are sorted
    wanted: str  # what an answer to a question must be, in words
    data_hint = ""  # how to write one in a data file, if there is more to say than `wanted`
    layout, example = "its text", ""  # of the constructor's argument, for hints
    has_constructor = True
    arithmetic: tuple[tuple[str, str, str, str], ...] = ()  # left kind, operator, right kind, and the result's type

    def parse(self, text: str) -> Value:
        """Raises `ValueError` if the text is no value of this type."""
        raise NotImplementedError

    def written(self, value: Value) -> str:
        """The value as a program would spell it."""
        return f"{self.name}({quoted(text_of(value))})" if self.has_constructor else text_of(value)

    def includes(self, value: Value) -> bool:
        """Whether a value passes this type as a parameter's."""
        return type(value) is self.held_as

    def coerced(self, value: Value) -> Value | None:
        """What a field of this type stores for a value of another class; None if it refuses it."""
        return None

    def from_python(self, value: Any) -> Value:
        """For an instance of `python_class` or of a subclass. Raises `WrongType` if it is no value."""
        return self.parse(str(value))

    def to_python(self, value: Value) -> Any:
        return value

    def stored(self, value: Value) -> object:
        """The value in a file of saved facts: a scalar of JSON, or its text tagged with the type's name."""
        return {self.name: text_of(value)}

    def restored(self, text: str) -> Value:
        """The value, in the very form that it had, from the text that `stored` tagged."""
        return self.parse(text)


VALUE_TYPES: dict[str, ValueType] = {}  # by name
TYPE_OF_CLASS: dict[type, ValueType] = {}  # by `held_as`, and by `python_class`
_TO_PYTHON: dict[type, Callable[[Value], Any]] = {}
_Entry = TypeVar("_Entry", bound=ValueType)


def value_type(declared: type[_Entry]) -> type[_Entry]:
    entry = declared()
    VALUE_TYPES[entry.name] = TYPE_OF_CLASS[entry.held_as] = TYPE_OF_CLASS[entry.python_class] = entry
    if type(entry).to_python is not ValueType.to_python:
        _TO_PYTHON[entry.held_as] = entry.to_python
    return declared


def value_type_of(value: object) -> ValueType | None:
    """Of a value of the language or of Python, by the nearest of its classes that has one."""
    for base in type(value).__mro__:
        if base in TYPE_OF_CLASS:
            return TYPE_OF_CLASS[base]
    return VALUE_TYPES["decimal"] if is_python_decimal(value) else None


def constructed_types() -> dict[str, ValueType]:
    """Those that have a constructor, by name."""
    return {name: entry for name, entry in VALUE_TYPES.items() if entry.has_constructor}


@value_type
class _IntType(ValueType):
    name, kind, rank, has_constructor = "int", "number", 1, False
    held_as = python_class = int
    wanted = "a whole number"
    data_hint = "write a whole number with no unit or currency sign, or change the field's type"

    def parse(self, text: str) -> int:
        return parse_integer(text)

    def includes(self, value: Value) -> bool:
        return type(untyped_form(value)) is int

    def coerced(self, value: Value) -> int | None:
        if type(value) is Decimal:
            return int(value) if value.is_integer() else None
        return int(value) if type(value) is float and value.is_integer() and abs(value) <= EXACT_IN_FLOAT else None

    def from_python(self, value: int) -> int:
        return int(value)

    def stored(self, value: int) -> object:
        return super().stored(value) if value.bit_length() > _PLAIN_BITS else value


@value_type
class _FloatType(ValueType):
    name, kind, rank, has_constructor = "float", "number", 1, False
    held_as = python_class = float
    wanted = "a number, such as 37.5"
    data_hint = "write a number with no unit, currency or percent sign, such as 1250.5"

    def parse(self, text: str) -> float:
        return float(text)

    def includes(self, value: Value) -> bool:
        return type(value) in (int, float, Decimal)

    def coerced(self, value: Value) -> float | None:
        return float(value) if type(value) in (int, Decimal) else None

    def from_python(self, value: float) -> float:
        if value != value:
            raise WrongType("NaN is not a value", _FOR_MISSING)
        return float(value) + 0.0  # -0.0 is 0.0

    def stored(self, value: float) -> object:
        return value if math.isfinite(value) else super().stored(value)


@value_type
class _DecimalType(ValueType):
    name, kind, rank = "decimal", "number", 1
    held_as = python_class = Decimal  # Python's own is known by `is_python_decimal`
    layout, example = "digits", "19.99"
    wanted = f"a number, such as {example}"
    data_hint = "write a number with no unit, currency or percent sign, such as 1250.50"

    def parse(self, text: str) -> Decimal:
        return parse_decimal(text).showing(0)

    def written(self, value: Any) -> str:
        """As a bare number where that reads back as an equal one."""
        exact = self.from_python(value)
        is_bare = not exact.places or (exact.places < 300 and abs(exact) < 1e15 and type(exact.plain()) is not Decimal)
        return str(exact) if is_bare else super().written(exact)

    def includes(self, value: Value) -> bool:
        return type(value) in (int, Decimal) or (type(value) is float and math.isfinite(value))

    def coerced(self, value: Value) -> Decimal | None:
        return decimal_of(value) if self.includes(value) else None

    def from_python(self, value: Any) -> Decimal:
        if type(value) is Decimal:
            return value
        if not value.is_finite():
            raise WrongType(f"{value} is not a value", _FOR_MISSING)
        try:
            return parse_decimal(str(value))
        except ValueError as error:
            raise WrongType(str(error)) from None

    def to_python(self, value: Decimal) -> Any:
        return value.standard()

    def stored(self, value: Decimal) -> object:
        return {self.name: f"{value}({value.least})" if value.least else str(value)}

    def restored(self, text: str) -> Decimal:
        digits, _, least = text.removesuffix(")").partition("(")
        if not 0 <= int(least or 0) <= MAX_DIGITS:
            raise ValueError("it is not a decimal number")
        return parse_decimal(digits).showing(int(least or 0))


@value_type
class _StringType(ValueType):
    name, kind, rank, has_constructor = "string", "string", 100, False
    held_as = python_class = str
    wanted = "some text"
    arithmetic = (("string", "+", "string", "string"),)

    def parse(self, text: str) -> str:
        return text

    def written(self, value: str) -> str:
        return value if is_name(value) else quoted(value)

    def from_python(self, value: str) -> str:
        return str.__str__(value)

    def stored(self, value: str) -> str:
        return value


@value_type
class _BoolType(ValueType):
    name, kind, rank, has_constructor = "bool", "bool", 0, False
    held_as, python_class = Truth, bool
    wanted = "yes or no"
    data_hint = "write true or false"

    def parse(self, text: str) -> Truth:
        if text.lower() not in ("yes", "y", "true", "no", "n", "false"):
            raise ValueError(f"{quoted(text)} is neither true nor false")
        return truth_of(text.lower() in ("yes", "y", "true"))

    def from_python(self, value: bool) -> Truth:
        return TRUE if value else FALSE

    def to_python(self, value: Truth) -> bool:
        return value is TRUE

    stored = to_python


@value_type
class _DateType(ValueType):
    name, kind, rank = "date", "date", 2
    held_as, python_class = Date, datetime.date
    layout, example = "year-month-day", "2024-03-01"
    wanted = f"a date, such as {example}"
    data_hint = "write a day of the calendar as YYYY-MM-DD; in a spreadsheet, give the column that format"
    arithmetic = (
        ("date", "+", "number", "date"),
        ("number", "+", "date", "date"),
        ("date", "-", "number", "date"),
        ("date", "-", "date", "int"),
    )

    def parse(self, text: str) -> Date:
        return Date.fromisoformat(text)

    def coerced(self, value: Value) -> Date | None:
        is_midnight = type(value) is DateTime and not value.is_utc and value.standard().time() == datetime.time()
        return self.from_python(value.standard()) if is_midnight else None

    def from_python(self, value: datetime.date) -> Date:
        if value != value:
            raise WrongType("NaT is not a value", _FOR_MISSING)
        if isinstance(value, datetime.datetime) and value.time() != datetime.time():
            raise WrongType(
                f"{value} has a time of day, and a date has none", "give its date(), or use a datetime field"
            )
        return Date(value.year, value.month, value.day)

    def to_python(self, value: Date) -> datetime.date:
        return datetime.date(value.year, value.month, value.day)


@value_type
class _DateTimeType(ValueType):
    name, kind, rank = "datetime", "datetime", 3
    held_as, python_class = DateTime, datetime.datetime
    layout, example = "year-month-day hour:minute", "2024-03-01 09:30"
    wanted = f"a date and a time, such as {example}"
    data_hint = "write it as YYYY-MM-DD HH:MM:SS, with Z or +HH:MM after it if it has an offset"
    arithmetic = (
        ("datetime", "+", "number", "datetime"),
        ("number", "+", "datetime", "datetime"),
        ("datetime", "-", "number", "datetime"),
        ("datetime", "-", "datetime", "float"),
    )

    def parse(self, text: str) -> DateTime:
        return parse_datetime(text)

    def from_python(self, value: Any) -> DateTime:
        if type(value) is DateTime:
            return value
        if value != value:
            raise WrongType("NaT is not a value", _FOR_MISSING)
        if getattr(value, "nanosecond", 0):
            raise WrongType(f"{value} has a part smaller than a microsecond", 'round it, as with .round("us")')
        try:
            return datetime_of(value)
        except OverflowError as error:
            raise WrongType(str(error)) from None

    def to_python(self, value: DateTime) -> datetime.datetime:
        return value.standard()
