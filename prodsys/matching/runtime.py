"""The operations that generated code calls. Nothing else of Python is within a program's reach."""

from __future__ import annotations

import datetime
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from prodsys.language.values import MAX_BITS, MAX_DIGITS, Date, Value, parse_integer, text_of, written, written_fact
from prodsys.limits import Meter

_MAX_FORMAT_WIDTH = 100_000
_RANGE_CHUNK = 5_000
_TOO_LARGE = f"the result would have more than {MAX_DIGITS:,} digits"
_TYPES = {"int": (int,), "float": (int, float), "string": (str,), "bool": (bool,), "date": (Date,)}


class NoValue(Exception):
    """An aggregate had no matches. It fails the condition that holds it, and is an error anywhere else."""


def truth(value: Value) -> bool:
    if value is True or value is False:
        return value
    raise TypeError(f"a condition must be true or false, not {written(value)}")


def multiply(left: Value, right: Value) -> Value:
    if type(left) is int and type(right) is int:
        if left.bit_length() + right.bit_length() > MAX_BITS:
            raise OverflowError(_TOO_LARGE)
    elif isinstance(left, str) or isinstance(right, str):
        raise TypeError("a string cannot be multiplied")
    return left * right


def modulo(left: Value, right: Value) -> Value:
    if isinstance(left, str):
        raise TypeError("% takes numbers; use an f-string to format")
    return left % right


def power(base: Value, exponent: Value) -> Value:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        if exponent > MAX_BITS / math.log2(abs(base)):
            raise OverflowError(_TOO_LARGE)
    try:
        result = base**exponent
    except OverflowError:
        raise OverflowError("the result is too large for a float") from None
    if isinstance(result, complex):
        raise ValueError("a negative number has no fractional power")
    return result


_BINARY: dict[str, Callable[[Value, Value], Value]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": multiply,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": modulo,
    "**": power,
}


def fold(operators: Sequence[str], result: Value, *operands: Value) -> Value:
    """A chain of operations that is too long to write out as nested calls."""
    for sign, operand in zip(operators, operands, strict=True):
        result = _BINARY[sign](result, operand)
    return result


def formatted(value: Value, specification: str) -> str:
    if not specification:
        return text_of(value)
    if any(len(digits) > 6 or int(digits) > _MAX_FORMAT_WIDTH for digits in re.findall(r"\d+", specification)):
        raise ValueError(f"a format's width and precision may be at most {_MAX_FORMAT_WIDTH:,}")
    return format(text_of(value) if value is None or isinstance(value, bool) else value, specification)


def _bounds(low: Value, high: Value) -> None:
    for bound in (low, high):
        if not isinstance(bound, int):
            raise TypeError(f"the ends of a range are whole numbers, not {written(bound)}")


def in_range(value: Value, low: Value, high: Value) -> bool:
    if type(low) is not int or type(high) is not int:
        _bounds(low, high)
    return isinstance(value, int | float) and low <= value <= high and value == int(value)


def span(low: Value, high: Value, meter: Meter) -> Iterable[int]:
    """The members of `low..high`, paid for as they are used."""
    if type(low) is not int or type(high) is not int:
        _bounds(low, high)
    if high - low < _RANGE_CHUNK:
        meter.spend(high - low + 1 if high >= low else 0)
        return range(low, high + 1)
    return _long_span(low, high, meter)


def _long_span(low: int, high: int, meter: Meter) -> Iterator[int]:
    for start in range(low, high + 1, _RANGE_CHUNK):
        meter.spend(_RANGE_CHUNK)
        yield from range(start, min(start + _RANGE_CHUNK, high + 1))


def _some(values: Iterable[Value], name: str) -> list[Value]:
    found = list(values)
    if not found:
        raise NoValue(f"{name} has no matches, and so no value")
    return found


def total(values: Iterable[Value]) -> Value:
    """Floats are summed exactly, so that the order of the matches makes no difference."""
    found = list(values)
    result = sum(found)
    return math.fsum(found) if isinstance(result, float) else result


def _product(values: Iterable[Value]) -> Value:
    result = 1
    for value in sorted(values):
        result = multiply(result, value)
    return result


def _mean(values: Iterable[Value]) -> Value:
    found = _some(values, "mean")
    return total(found) / len(found)


def _the(values: Iterable[Value]) -> Value:
    first, *others = dict.fromkeys(_some(values, "the"))
    if others:
        raise ValueError(f"`the` has several values, such as {written(first)} and {written(others[0])}")
    return first


def sort_key(value: Value) -> tuple[int, Value]:
    """Orders any values: none, then numbers, dates and strings."""
    if value is None:
        return 0, 0
    return 3 if isinstance(value, str) else 2 if isinstance(value, datetime.date) else 1, value


def _join(values: Iterable[Value], separator: Value) -> str:
    return _string(separator).join(map(text_of, sorted(values, key=sort_key)))


def _all_different(values: Iterable[Value]) -> bool:
    found = list(values)
    return len(set(found)) == len(found)


def _string(value: Value) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string, not {written(value)}")
    return value


def _integer(value: Value) -> int:
    return parse_integer(value) if isinstance(value, str) and value.isdecimal() else int(value)


def _finite(value: Value) -> float:
    result = float(value)
    if math.isnan(result):
        raise ValueError(f"{written(value)} is not a number")
    return result


def _round(value: Value, digits: Value = None) -> Value:
    return round(value) if digits is None else round(value, max(digits, -MAX_DIGITS - 1))


def _date(value: Value) -> Date:
    return value if isinstance(value, Date) else Date.fromisoformat(_string(value))


AGGREGATES: dict[str, Callable[..., Value]] = {
    "count": lambda values: sum(1 for _ in values),
    "sum": total,
    "product": _product,
    "min": lambda values: min(_some(values, "min")),
    "max": lambda values: max(_some(values, "max")),
    "mean": _mean,
    "the": _the,
    "join": _join,
    "all_different": _all_different,
}

BUILTINS: dict[str, Callable[..., Value]] = {
    "abs": abs,
    "min": min,
    "max": max,
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "sqrt": math.sqrt,
    "log": math.log,
    "int": _integer,
    "float": _finite,
    "str": text_of,
    "len": lambda text: len(_string(text)),
    "lower": lambda text: _string(text).lower(),
    "upper": lambda text: _string(text).upper(),
    "contains": lambda text, part: _string(part) in _string(text),
    "starts_with": lambda text, part: _string(text).startswith(_string(part)),
    "ends_with": lambda text, part: _string(text).endswith(_string(part)),
    "date": _date,
    "all_different": lambda *values: _all_different(values),
    "has_type": lambda value, name: name == "any" or type(value) in _TYPES[name],
}

# The globals of generated code.
NAMESPACE: dict[str, object] = {
    "__builtins__": {},
    **{f.__name__: f for f in (len, locals, Exception, truth, multiply, modulo, power, fold, formatted)},
    **{f.__name__: f for f in (in_range, span, written_fact, sort_key, sorted, type)},
    "first": operator.itemgetter(0),
    "places_in": lambda members: {member: place for place, member in enumerate(members)},
    "distinct": dict.fromkeys,
    "join": "".join,
}
