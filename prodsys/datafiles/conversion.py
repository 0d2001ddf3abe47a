"""Converts one column of a data file by its field's type."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import cast

from prodsys.database.types import members_hint
from prodsys.datafiles.notation import date_readings, number_readings
from prodsys.datafiles.sheet import SURROGATE, Bare, Cell, Faults, Nested, Sheet, shown
from prodsys.language.nodes import Literal
from prodsys.language.program import Field
from prodsys.language.values import FALSE, TRUE, VALUE_TYPES, Date, Truth, Value, ValueType, parse_integer, text_of

_BOOLS = {
    **dict.fromkeys("true yes t y on 1".split(), TRUE),
    **dict.fromkeys("false no f n off 0".split(), FALSE),
}
_NO_VALUE = frozenset("nan .nan na n/a null none nil - -- ? \\n".split())
_FORMULA_ERRORS = frozenset("#N/A #REF! #VALUE! #DIV/0! #NAME? #NUM! #NULL! #SPILL! #CALC! #ERROR!".split())
# Spreadsheets show whole numbers from here up with an exponent, and save only the digits shown.
_ROUNDED_FROM = 1e11
_PLAIN_NUMBER = re.compile(r"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?", re.ASCII)
_PLAIN_FLOAT = re.compile(r"-?\d{1,100}+(?:\.(?:\d\d?|\d{4,}+))?", re.ASCII)  # three decimals might be thousands
_ACCOUNTING = re.compile(r"\([\d., ]+\)|[\d., ]+-")
_PLAIN_DATE = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
_PLAIN: dict[str, tuple[str, Callable[[str], Value]]] = {
    "int": (r"-?\d{1,100}+", int),
    "float": (rf"(?!-0[0.]*+\0){_PLAIN_FLOAT.pattern}", float),
    **dict.fromkeys(("string", "any"), (r"[^#=][^\0]*+", str)),
}
_BARE = re.compile(
    r"(?P<bool>true|True|TRUE|false|False|FALSE)|(?P<int>-?(?:0|[1-9]\d*+))|(?P<date>\d{4}-\d\d-\d\d)"
    r"|(?P<float>-?(?:(?:0|[1-9]\d*+)(?:\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?)"
    r"|(?P<nan>NaN|-?Infinity|[+-]?\.(?i:nan|inf))",
    re.ASCII,
)


class _Refused(Exception):
    """A cell cannot be converted. `reason` follows the cell's text in the message."""

    def __init__(self, reason: str, hint: str) -> None:
        self.reason, self.hint = reason, hint


class _NotOfType(_Refused):
    def __init__(self, kind: str, text: str, hint: str = "") -> None:
        if text.lower() in _NO_VALUE:
            hint = "for no value, leave it empty and give the field a default"
        elif kind in ("int", "float") and _ACCOUNTING.fullmatch(text):
            hint = "if it is negative, write it with a minus sign in front"
        super().__init__(
            f"is not of type {kind}", hint or VALUE_TYPES[kind].data_hint or f"write {VALUE_TYPES[kind].wanted}"
        )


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
        self._cells = sheet.columns[column]
        self._members = {member: member for member in members or ()}
        self._kinds = set(map(type, self._members))
        others = (member for member in self._members if type(member) is not str)
        self._ambiguous = self._members.keys() & map(text_of, others) if str in self._kinds else set()
        self._conventions: dict[object, set[str]] = {}
        self._warned = False
        # People write these in many notations. Any other type has the one that it is printed in.
        lenient = {"int": self._int, "float": self._float, "bool": self._bool, "date": self._date}
        self._readers: dict[str, Callable[[str], Value]] = {
            name: lenient.get(name) or partial(_parsed, entry)
            for name, entry in VALUE_TYPES.items()
            if name != "string"
        }
        self._is_text = members is None and field.type not in self._readers
        self._read = self._text if self._is_text else self._readers.get(field.type, self._member)

    def values(self) -> list[Value]:
        """The column's values. Where a cell has none, the fault is reported."""
        cells, read = self._cells, self._read
        is_delimited = bool(self._sheet.separator)
        if is_delimited and (plain := self._plain_values()) is not None:
            return plain
        known: dict[Cell, Value] = {}
        values = []
        for cell in cells:
            if cell in known:
                values.append(known[cell])
                continue
            try:
                value = known[cell] = read(cell) if is_delimited and type(cell) is str and cell else self._other(cell)
            except _Refused as refusal:
                self._report(cell, len(values), refusal)
                value = None
            values.append(value)
        return values

    def _plain_values(self) -> list[Value] | None:
        """The fast path: a column of CSV whose every cell is filled in and needs no second look."""
        if self._field.type not in _PLAIN or not all(self._cells):
            return None
        cells = cast(Sequence[str], self._cells)
        pattern, convert = _PLAIN[self._field.type]
        joined = "\0".join(cells) + "\0"  # no cell has a NUL, as such a file is refused
        return list(map(convert, cells)) if re.fullmatch(rf"(?:{pattern}\0)*+", joined, re.ASCII) else None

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
        if kind != "string" and kind not in self._readers and (found := _BARE.fullmatch(text)):
            if found["nan"]:
                raise _Refused("is not a finite number", "leave it empty, or put quotes around it if it is text")
            value = self._finite(text) if found["float"] else self._readers[found.lastgroup or ""](text)
            if self._is_text or value in self._members:
                return self._members.get(value, value)
        return text if self._is_text else self._read(text)

    def _text(self, text: str) -> str:
        if text in _FORMULA_ERRORS:
            raise _Refused("is a spreadsheet's error, not a value", "fix the formula, or empty the cell")
        if text[0] == "=" and text.startswith('="') and text.endswith('"') and text.count('"') == 2:
            return text[2:-1]  # how exports keep a spreadsheet from dropping the zeros of 007
        return text

    def _member(self, text: str) -> Value:
        if text in self._members:
            if text in self._ambiguous and self._sheet.separator:
                raise _Refused(f"spells two members of {self._field.type}", "use JSON or YAML, where text has quotes")
            return text
        for name, read in self._readers.items():
            if VALUE_TYPES[name].held_as in self._kinds:
                with suppress(_NotOfType):
                    value = read(text)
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
        marks = self._convention(number_readings)
        separator = self._sheet.separator
        point_is_usual = separator in ("", ",")
        # Where the point is usual, one stray 1,5 must not turn 1.234 into a thousand and more.
        if len(marks) == 1 and not (point_is_usual and "." in text and "comma" in marks):
            return readings[next(iter(marks))]
        fraction, whole = sorted(readings.values(), key=len, reverse=True)
        hint = f"write {whole}, or {fraction}0" if kind == "float" else "write digits alone, with no point or comma"
        # Those who write 1.234 for a thousand and more save with semicolons, or at times with tabs.
        if marks or "," in text or separator == ";" or kind == "int":
            raise _Refused(f"could be {whole} or {fraction}", hint)
        if not point_is_usual and not self._warned:
            self._warned = True
            offset = self._sheet.locate(self._cells.index(text), self._column)
            self._faults.warn(f"{shown(text)} is read as a fraction, not as {whole}", offset, hint)
        return fraction

    def _date(self, text: str) -> Date:
        try:
            if _PLAIN_DATE.fullmatch(text):
                with suppress(ValueError):
                    return Date.fromisoformat(text)
            readings = date_readings(text)
        except ValueError:
            raise _Refused(
                "has a time of day, which a date cannot hold", "remove the time, or make the field a string"
            ) from None
        if not readings:
            raise _NotOfType("date", text)
        if len(set(readings.values())) == 1:
            return readings.popitem()[1]
        orders = self._convention(date_readings)
        if len(orders) != 1:
            raise _Refused(f"could be {readings['day']} or {readings['month']}", VALUE_TYPES["date"].data_hint)
        return readings[next(iter(orders))]

    def _convention(self, readings_of: Callable[[str], Mapping[str, Value]]) -> set[str]:
        """The conventions that are the only way to read some cell of the column."""
        if readings_of not in self._conventions:
            found = self._conventions[readings_of] = set()
            for cell in set(self._cells):
                text = cell.text if isinstance(cell, Bare) else cell
                with suppress(ValueError):
                    if isinstance(text, str) and len(readings := readings_of(text.strip())) == 1:
                        found.update(readings)
        return self._conventions[readings_of]
