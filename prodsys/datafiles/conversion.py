"""Converts one column of a data file by its field's type."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress, count
from typing import TypeVar

from prodsys.database.types import members_hint
from prodsys.datafiles.notation import (
    as_python,
    date_readings,
    datetime_readings,
    day_readings,
    number_readings,
    number_shapes,
)
from prodsys.datafiles.sheet import NUL, SURROGATE, Bare, Cell, Faults, Nested, Packed, Part, Sheet, cells_of, shown
from prodsys.language.decimals import Decimal, parse_decimal
from prodsys.language.fact_sequence import compact
from prodsys.language.nodes import Literal
from prodsys.language.program import Field
from prodsys.language.times import DateTime, parse_datetime
from prodsys.language.values import FALSE, TRUE, VALUE_TYPES, Date, Truth, Value, ValueType, parse_integer, text_of
from prodsys.text import counted

_BOOLS = {
    **dict.fromkeys("true yes t y on 1".split(), TRUE),
    **dict.fromkeys("false no f n off 0".split(), FALSE),
}
_NO_VALUE = frozenset("nan .nan na n/a null none nil - -- ? \\n".split())
_FORMULA_ERRORS = frozenset("#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR!".split())
FORMULA_START = re.compile(r"\s*+[-=+@]")
_TEXT_FORMULA = re.compile(r'="(?:[^"]++|"")*+"')
# Spreadsheets show whole numbers from here up with an exponent, and save only the digits shown.
_ROUNDED_FROM = 1e11
_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)
_PLAIN_FLOAT = re.compile(r"-?\d{1,100}+(?:\.(?:\d\d?|\d{4,}+))?", re.ASCII)  # three decimals might be thousands
_ACCOUNTING = re.compile(r"\([\d., ]+\)|[\d., ]+-")
_PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_SHORT_INTEGER = re.compile(r"[+-]?\d{1,100}+(?:\.0)?", re.ASCII)
_FULL_WIDTH_MARK = re.compile("[\uff0c\uff0e]")  # a shape does not tell these from a comma and a point
_CELLS_SAMPLED = 64
_MOST_KNOWN = 1 << 17  # distinct cells of a column that are converted once, and share their value
_BARE = re.compile(
    r"(?P<bool>true|True|TRUE|false|False|FALSE)|(?P<int>-?(?:0|[1-9]\d*+))|(?P<date>\d{4}-\d\d-\d\d)"
    r"|(?P<float>-?(?:(?:0|[1-9]\d*+)(?:\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?)"
    r"|(?P<nan>NaN|-?Infinity|[+-]?\.(?i:nan|inf))",
    re.ASCII,
)

_Time = TypeVar("_Time", Date, DateTime)


class _Refused(Exception):
    """A cell cannot be converted. `reason` follows the cell's text in the message."""

    def __init__(self, reason: str, hint: str) -> None:
        self.reason, self.hint = reason, hint


class _NotOfType(_Refused):
    def __init__(self, kind: str, text: str, hint: str = "") -> None:
        if text.lower() in _NO_VALUE:
            hint = "for no value, leave it empty and give the field a default"
        elif kind in ("int", "float", "decimal") and _ACCOUNTING.fullmatch(text):
            hint = "if it is negative, write it with a minus sign in front"
        super().__init__(
            f"is not of type {kind}", hint or VALUE_TYPES[kind].data_hint or f"write {VALUE_TYPES[kind].wanted}"
        )


def _unguarded(text: str) -> str:
    """Exports write `="007"` so that a spreadsheet keeps the zeros."""
    return text[2:-1].replace('""', '"') if text[0] == "=" and _TEXT_FORMULA.fullmatch(text) else text


def _parsed(entry: ValueType, text: str) -> Value:
    try:
        return entry.parse(text)
    except ValueError:
        raise _NotOfType(entry.name, text) from None


class Converter:
    """Works on a whole column, because one cell may show how the others are written."""

    def __init__(
        self, field: Field, members: Mapping[Value, None] | None, sheet: Sheet, column: int, faults: Faults
    ) -> None:
        self._field, self._sheet, self._column, self._faults = field, sheet, column, faults
        self._parts = sheet.columns[column]
        self._row = 0  # that is being converted
        self._known: dict[Cell, Value] = {}
        if sheet.separator and isinstance(field.default, Literal):
            self._known[""] = field.default.value
        self._members = {member: member for member in members or ()}
        self._kinds = set(map(type, self._members))
        others = (member for member in self._members if type(member) is not str)
        self._ambiguous = self._members.keys() & map(text_of, others) if str in self._kinds else set()
        self._conventions: dict[object, set[str]] = {}
        self._warned = False
        self._parsed = {name: entry for name, entry in VALUE_TYPES.items() if name != "string"}
        if field.hides:
            del self._parsed[field.type]
        self._is_text = members is None and field.type not in self._parsed

    def values(self) -> list[Sequence[Value]]:
        """The values of each part of the column. Where a cell has none, the fault is reported."""
        columns, start = [], 0
        for part in self._parts:
            columns.append(self._part_values(part, start))
            start += len(columns[-1])
        return columns

    def _part_values(self, part: Part, start: int) -> Sequence[Value]:
        if isinstance(part, Packed):
            if self._field.type in ("int", "float") and (self._sheet.separator or part.is_bare):
                if numbers := self._numbers(part, start):
                    return compact(numbers)
            elif self._is_text and not part.is_bare and (texts := self._texts(part.text)):
                return texts
        cells, known = cells_of(part), self._known
        with suppress(KeyError):
            return compact(list(map(known.__getitem__, cells)))
        return compact(
            [known[cell] if cell in known else self._value(cell, row) for row, cell in enumerate(cells, start)]
        )

    def _value(self, cell: Cell, row: int) -> Value:
        self._row = row
        try:
            value = self._read(cell) if self._sheet.separator and type(cell) is str and cell else self._other(cell)
        except _Refused as refusal:
            self._report(cell, row, refusal)
            return None
        if len(self._known) < _MOST_KNOWN:
            self._known[cell] = value
        return value

    def _texts(self, text: str) -> tuple[Value, ...] | None:
        """A fast path: the values, if no cell needs a second look."""
        cells, known = text.split(NUL), self._known
        if not self._sheet.separator:
            if not text.isascii() and SURROGATE.search(text):
                return None
        elif '="' in text or ("#" in text and not _FORMULA_ERRORS.isdisjoint(cells)) or not ("" in known or all(cells)):
            return None
        if len(known) < _MOST_KNOWN:
            return tuple(map(known.setdefault, cells, cells))
        if known.keys().isdisjoint(cells[:_CELLS_SAMPLED]) and all(cells):  # there is little to share
            return tuple(cells)
        return tuple(map(known.get, cells, cells))

    def _numbers(self, part: Packed, start: int) -> list[Value] | None:
        """A fast path: converts together all the cells that one decimal mark reads rightly, and the rest one by one."""
        if not part.text.isascii() and _FULL_WIDTH_MARK.search(part.text):
            return None
        shapes = number_shapes(part.text)
        marks = {shape: self._marks(shape, part.is_bare) for shape in set(shapes)}
        mark = max(("point", "comma"), key=lambda mark: sum(mark in each for each in marks.values()))
        text, is_int = as_python(part.text, mark), self._field.type == "int"
        texts = (f"{text}{NUL}".replace(f".0{NUL}", NUL)[:-1] if is_int and "." in text else text).split(NUL)
        odd_shapes = {shape for shape, each in marks.items() if mark not in each}
        odd = list(compress(count(), map(odd_shapes.__contains__, shapes))) if odd_shapes else []
        for index in odd:
            texts[index] = "1"
        values: list[Value] = list(map(int if is_int else float, texts))
        if not is_int:
            if not math.isfinite(sum(values)):
                return None
            if "-" in text and 0.0 in values:
                values = [value + 0.0 for value in values]  # -0.0 is 0.0
        cells, known = part.text.split(NUL) if odd else [], self._known
        for index in odd:
            cell: Cell = cells[index]
            if part.is_bare:
                cell = Bare(cells[index]) if cell else None
            values[index] = known[cell] if cell in known else self._value(cell, start + index)
        return values

    def _marks(self, shape: str, is_bare: bool) -> list[str]:
        """The decimal marks that read every cell of this shape rightly, with nothing to report."""
        readings = number_readings(shape)
        if is_bare:
            marks = ["point"] if _PLAIN_NUMBER.fullmatch(shape) else []
        elif len(set(readings.values())) <= 1:
            marks = list(readings)
        elif mark := self._column_mark(shape):
            marks = [mark]
        else:
            is_silent = self._sheet.separator == "," or self._warned
            marks = ["point"] if is_silent and self._may_be_fraction(self._field.type, shape) else []
        if self._field.type == "int":
            return [mark for mark in marks if _SHORT_INTEGER.fullmatch(as_python(shape, mark))]
        return marks

    def _report(self, cell: Cell, row: int, refusal: _Refused) -> None:
        text = cell.text if isinstance(cell, Bare) else cell
        subject = f"field {self._field.name}"
        message = f"{shown(text)} in {subject}" if isinstance(text, str) and text.strip() else subject
        self._faults.add(f"{message} {refusal.reason}", self._sheet.locate(row, self._column), refusal.hint)

    def _other(self, cell: Cell) -> Value:
        """An empty cell, or a value of JSON or YAML, where quotes say what is text."""
        if isinstance(cell, Nested):
            raise _Refused(f"cannot hold a {cell.kind}", "give one value, and put the rest in a relation of its own")
        if isinstance(cell, Bare):
            return self._bare(cell.text)
        if cell is not None and not self._sheet.separator:
            if SURROGATE.search(cell):
                raise _Refused("has half of a surrogate pair", "write the whole character")
            if self._is_text or cell in self._members:
                return cell
            if cell.strip():
                return self._read(cell.strip())
        if not isinstance(self._field.default, Literal):
            raise _Refused("is empty, and has no default", "fill it in, or give the field a default, such as none")
        return self._field.default.value

    def _bare(self, text: str) -> Value:
        kind = self._field.type
        if kind in ("int", "float") and _PLAIN_NUMBER.fullmatch(text):
            return self._whole(text, text) if kind == "int" else self._finite(text)
        if kind == "decimal" and not self._field.hides and _PLAIN_NUMBER.fullmatch(text):
            return self._exact(text)
        if kind != "string" and kind not in self._parsed and (found := _BARE.fullmatch(text)):
            if found["nan"]:
                raise _Refused("is not a finite number", "leave it empty, or put quotes around it if it is text")
            if self._field.is_decimal and found.lastgroup in ("int", "float"):
                value: Value = self._exact(text)
            else:
                value = self._finite(text) if found["float"] else self._read_as(found.lastgroup or "", text)
            if self._is_text or value in self._members:
                return self._members.get(value, value)
        return text if self._is_text else self._read(text)

    def _read(self, text: str) -> Value:
        if self._is_text:
            return self._text(text)
        return self._read_as(self._field.type, text) if self._field.type in self._parsed else self._member(text)

    def _read_as(self, kind: str, text: str) -> Value:
        """People write some types in many notations. Any other has the one that it is printed in."""
        match kind:
            case "int":
                return self._int(text)
            case "float":
                return self._float(text)
            case "decimal":
                return self._decimal(text)
            case "datetime":
                return self._datetime(text)
            case "bool":
                return self._bool(text)
            case "date":
                return self._date(text)
        return _parsed(self._parsed[kind], text)

    def _text(self, text: str) -> str:
        if text in _FORMULA_ERRORS:
            raise _Refused("is a spreadsheet's error, not a value", "fix the formula, or empty the cell")
        return _unguarded(text)

    def _member(self, text: str) -> Value:
        if text in self._members:
            if text in self._ambiguous and self._sheet.separator:
                raise _Refused(f"spells two members of {self._field.type}", "use JSON or YAML, where text has quotes")
            return text
        # In free text, an apostrophe may be meant. Here it can only keep a spreadsheet from running a formula.
        meant = text[1:] if text[0] == "'" and FORMULA_START.match(text, 1) else _unguarded(text)
        if meant in self._members:
            return meant
        for name, entry in self._parsed.items():
            if entry.held_as in self._kinds:
                with suppress(_NotOfType):
                    value = self._read_as(name, text)
                    if value in self._members:
                        return self._members[value]
        raise _NotOfType(self._field.type, text, members_hint(text, self._field.type, self._members))

    def _bool(self, text: str) -> Truth:
        if text.lower() not in _BOOLS:
            raise _NotOfType("bool", text)
        return _BOOLS[text.lower()]

    def _int(self, text: str) -> int:
        if len(text) < 100 and text.isdigit() and text.isascii():
            return int(text)
        return self._whole(self._number("int", text), text)

    def _whole(self, number: str, text: str) -> int:
        if "e" in number.lower():
            if abs(value := float(number)) >= _ROUNDED_FROM:
                raise _Refused("may have lost digits to its exponent", "write every digit of the number")
            if not value.is_integer():
                raise _NotOfType("int", text)
            return int(value)
        whole, _, part = number.partition(".")
        if part.strip("0"):
            raise _NotOfType("int", text)
        try:
            return parse_integer(whole if whole.strip("+-") else "0")
        except ValueError as error:
            raise _Refused("is too long", str(error)) from None

    def _float(self, text: str) -> float:
        if _PLAIN_FLOAT.fullmatch(text):
            return float(text) + 0.0
        return self._finite(self._number("float", text))

    def _decimal(self, text: str) -> Decimal:
        if _PLAIN_FLOAT.fullmatch(text):
            return self._exact(text)
        number = self._number("decimal", text)
        if "e" in number.lower() and abs(float(number)) >= _ROUNDED_FROM:
            raise _Refused("may have lost digits to its exponent", "write every digit of the number")
        return self._exact(number)

    def _exact(self, number: str) -> Decimal:
        places = self._field.places
        try:
            value = parse_decimal(number).showing(places or 0)
        except (ValueError, OverflowError) as error:
            raise _Refused("is too long", str(error)) from None
        if places is not None and value.places > places:
            hint = "round it in the file, or give the field more places and round(...) it in the program"
            raise _Refused(f"has more than {counted(places, 'decimal place')}", hint)
        return value

    def _finite(self, number: str) -> float:
        value = float(number)
        if not math.isfinite(value):
            raise _Refused("is too large for a float", "make the field a string, or an int")
        return value + 0.0  # -0.0 is 0.0

    def _number(self, kind: str, text: str) -> str:
        readings = number_readings(text)
        if not readings:
            raise _NotOfType(kind, text)
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        if mark := self._column_mark(text):
            return readings[mark]
        fraction, whole = sorted(readings.values(), key=len, reverse=True)
        hint = f"write {whole}, or {fraction}0" if kind != "int" else "write digits alone, with no point or comma"
        if not self._may_be_fraction(kind, text):
            raise _Refused(f"could be {whole} or {fraction}", hint)
        if self._sheet.separator not in ("", ",") and not self._warned:
            self._warned = True
            offset = self._sheet.locate(self._row, self._column)
            self._faults.warn(f"{shown(text)} is read as a fraction, not as {whole}", offset, hint)
        return fraction

    def _column_mark(self, text: str) -> str | None:
        """For a number with two readings, the decimal mark that the rest of the column shows."""
        marks = self._convention(number_readings)
        # Where the point is usual, one stray 1,5 must not turn 1.234 into a thousand and more.
        is_stray = self._sheet.separator in ("", ",") and "." in text and "comma" in marks
        return next(iter(marks)) if len(marks) == 1 and not is_stray else None

    def _may_be_fraction(self, kind: str, text: str) -> bool:
        """Those who write 1.234 for a thousand and more save with semicolons, or at times with tabs."""
        return not (self._convention(number_readings) or "," in text or self._sheet.separator == ";" or kind == "int")

    def _date(self, text: str) -> Date:
        try:
            if _PLAIN_DATE.fullmatch(text):
                with suppress(ValueError):
                    return Date.fromisoformat(text)
            readings = date_readings(text)
        except ValueError:
            raise _Refused(
                "has a time of day, which a date cannot hold", "remove the time, or make the field a datetime"
            ) from None
        return self._in_order("date", text, readings)

    def _datetime(self, text: str) -> DateTime:
        with suppress(ValueError):
            return parse_datetime(text)
        try:
            readings = datetime_readings(text)
        except ValueError as error:
            is_too_fine = "microsecond" in str(error)
            raise _NotOfType("datetime", text, "keep six digits after the point" if is_too_fine else "") from None
        return self._in_order("datetime", text, readings)

    def _in_order(self, kind: str, text: str, readings: dict[str, _Time]) -> _Time:
        """The reading with the day or the month first, as the rest of the column has it."""
        if not readings:
            raise _NotOfType(kind, text)
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        orders = self._convention(day_readings)
        if len(orders) != 1:
            raise _Refused(f"could be {readings['day']} or {readings['month']}", VALUE_TYPES[kind].data_hint)
        return readings[next(iter(orders))]

    def _convention(self, readings_of: Callable[[str], Mapping[str, Value]]) -> set[str]:
        """The conventions that are the only way to read some cell of the column."""
        if readings_of not in self._conventions:
            found = self._conventions[readings_of] = set()
            seen: set[str] = set()
            for part in self._parts:
                texts = set(self._samples(part, readings_of is number_readings)) - seen
                if len(seen) < _MOST_KNOWN:
                    seen |= texts
                for text in texts:
                    with suppress(ValueError):
                        if len(readings := readings_of(text.strip())) == 1:
                            found.update(readings)
        return self._conventions[readings_of]

    def _samples(self, part: Part, of_numbers: bool) -> Iterable[str]:
        """Texts that show how the part's cells are written."""
        skips_bare = bool(self._sheet.separator)  # a workbook's numbers say nothing of how its texts are written
        if not isinstance(part, Packed):
            cells = (cell for cell in part if isinstance(cell, str) or (isinstance(cell, Bare) and not skips_bare))
            return (cell.text if isinstance(cell, Bare) else cell for cell in cells)
        if part.is_bare and skips_bare:
            return ()
        is_stripped = self._sheet.separator or part.is_bare
        return number_shapes(part.text) if of_numbers and is_stripped else part.text.split(NUL)
