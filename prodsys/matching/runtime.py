"""The language's operations on Python's values. Nothing else of Python is within a program's reach."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial

from prodsys.language.decimals import (
    MAX_BITS,
    MAX_DIGITS,
    QUOTIENT_DIGITS,
    ROUNDING_MODES,
    TOO_LARGE,
    Decimal,
    decimal_of,
    decimal_sum,
    in_decimal_form,
    parse_decimal,
    standard_context,
)
from prodsys.language.nodes import FORMED, GLOBAL_CONSTRAINTS, PARTS
from prodsys.language.times import DateTime
from prodsys.language.values import (
    FALSE,
    MAX_RANGE,
    MAX_STRING,
    TRUE,
    TYPE_OF_CLASS,
    VALUE_TYPES,
    Truth,
    Value,
    ValueType,
    constructed_types,
    float_form,
    parse_integer,
    text_of,
    truth_of,
    untyped_form,
    value_type_of,
    written,
)
from prodsys.limits import Meter
from prodsys.matching import dates

SMALL_BITS = 1_000  # an integer below this needs no further look
_MAX_FORMAT_WIDTH = 100_000
_EXP_RANGE = 1_000
_CERTAINTY_DIGITS = 400  # 1 minus the least float has 324
_RANKS = {cls: entry.rank for cls, entry in TYPE_OF_CLASS.items() if entry.name not in ("bool", "datetime")}


class NoValue(Exception):
    """An aggregate had no matches. It fails the condition that holds it, and is an error anywhere else."""


def truth(value: Value) -> bool:
    if type(value) is Truth or type(value) is bool:  # an engine's own tests give Python's
        return bool(value)
    raise TypeError(f"a condition must be true or false, not {written(value)}")


def checked(value: Value, meter: Meter | None = None) -> Value:
    """A result, if it is within the limits. A large one counts as work, so that the budget is looked at in time."""
    kind = type(value)
    if kind is float:
        if value != value:
            raise ValueError("the result is not a number, as with infinity minus infinity")
        return value + 0.0  # -0.0 is 0.0
    if kind is str:
        _require_length(len(value))
        if meter:
            meter.spend(len(value) >> 8)
    elif kind is int:
        bits = value.bit_length()
        if bits >= MAX_BITS and abs(value) >= _least_too_large():
            raise OverflowError(TOO_LARGE)
        if meter:
            meter.spend(bits >> 8)
    elif kind is Decimal:
        if meter:
            meter.spend(value.size() >> 8)
    elif hasattr(value, "denominator") and kind is not bool:  # the constraint model's exact fractions
        checked(value.numerator)
        checked(value.denominator)
    return value


@cache
def _least_too_large() -> Value:
    return 10**MAX_DIGITS


def _require_length(length: int) -> None:
    if length > MAX_STRING:
        raise OverflowError(f"the result would have more than {MAX_STRING:,} characters")


def joined(pieces: Sequence[str], meter: Meter | None = None) -> str:
    length = sum(map(len, pieces))
    if length >> 8:
        _require_length(length)
        if meter:
            meter.spend(length >> 8)
    return "".join(pieces)


def multiply(left: Value, right: Value, meter: Meter | None = None) -> Value:
    if type(left) is int and type(right) is int:
        bits = left.bit_length() + right.bit_length()
        if bits < SMALL_BITS:
            return left * right
        if bits > MAX_BITS + 1 and left and right:
            raise OverflowError(TOO_LARGE)
    elif isinstance(left, str) or isinstance(right, str):
        raise TypeError("a string cannot be multiplied")
    return checked(left * right, meter)


def modulo(left: Value, right: Value, meter: Meter | None = None) -> Value:
    if type(left) is int and type(right) is int:
        return left % right
    if isinstance(left, str):
        raise TypeError("% takes numbers; use an f-string to format")
    return checked(left % right, meter)


def power(base: Value, exponent: Value, meter: Meter | None = None) -> Value:
    if isinstance(base, int) and isinstance(exponent, int) and abs(base) > 1:
        if exponent > MAX_BITS / math.log2(abs(base)):
            raise OverflowError(TOO_LARGE)
    try:
        result = base**exponent
    except OverflowError:
        if Decimal in (type(base), type(exponent)):
            raise
        raise OverflowError("the result is too large for a float") from None
    if isinstance(result, complex):
        raise ValueError("a negative number has no fractional power")
    return checked(result, meter)


_UNGUARDED = {"+": operator.add, "-": operator.sub, "/": operator.truediv, "//": operator.floordiv}
_GUARDED = {"*": multiply, "%": modulo, "**": power}


def operate(sign: str, left: Value, right: Value, meter: Meter | None = None) -> Value:
    return checked(_UNGUARDED[sign](left, right), meter) if sign in _UNGUARDED else _GUARDED[sign](left, right, meter)


def formatted(value: Value, specification: str) -> str:
    if not specification:
        return text_of(value)
    if any(len(digits) > 6 or int(digits) > _MAX_FORMAT_WIDTH for digits in re.findall(r"\d+", specification)):
        raise ValueError(f"a format's width and precision may be at most {_MAX_FORMAT_WIDTH:,}")
    try:
        return format(text_of(value) if value is None or type(value) is Truth else value, specification)
    except ValueError:  # `.3` is only for 2.0, and `d` only for 2
        other = float_form(value) if type(value) is int else untyped_form(value)
    try:
        return format(other, specification)
    except (ValueError, TypeError):
        raise ValueError(f"the format {specification} does not apply to {written(value)}") from None


def _whole_end(end: Value) -> int:
    whole = untyped_form(+end if type(end) is Truth else end)
    if type(whole) is not int:
        raise TypeError(f"the ends of a range are whole numbers, not {written(end)}")
    return whole


def in_interval(value: Value, low: Value, high: Value) -> bool:
    """Whether a value is a number from `low` to `high`."""
    if type(low) is not int or type(high) is not int:
        for end in (low, high):
            if not isinstance(end, int | float | Decimal | Truth):
                raise TypeError(f"the ends of a range are numbers, not {written(end)}")
    return type(value) in (int, float, Decimal) and bool(low <= value <= high)


def in_range(value: Value, low: Value, high: Value) -> bool:
    """Whether a value is a whole number from `low` to `high`."""
    return in_interval(value, low, high) and type(untyped_form(value)) is int


def span(low: Value, high: Value) -> range:
    """The members of `low..high`."""
    if type(low) is not int or type(high) is not int:
        low, high = _whole_end(low), _whole_end(high)
    if high - low >= MAX_RANGE:
        raise OverflowError(f"a range that is gone through may have at most {MAX_RANGE:,} members")
    return range(low, high + 1)


def _some(values: Iterable[Value], name: str) -> list[Value]:
    found = list(values)
    if not found:
        raise NoValue(f"{name} has no matches, and so no value")
    return found


def total(values: Iterable[Value]) -> Value:
    """Floats are summed exactly, so that the order of the matches makes no difference."""
    found = list(values)
    if Decimal in map(type, found):
        exact = decimal_sum(found)
        return sum(found, Decimal(0, 0, 0)) if exact is None else exact
    try:
        result = sum(found)
        return math.fsum(found) if isinstance(result, float) else checked(result)
    except OverflowError:
        if not any(type(value) is float for value in found):
            raise
    from fractions import Fraction  # only a partial sum may be too large, which depends on the order

    infinite = [value for value in found if value in (math.inf, -math.inf)]
    return math.fsum(infinite) if infinite else float(sum(Fraction(+value) for value in found))


def _product(values: Iterable[Value]) -> Value:
    found = sorted(values, key=_by_value_and_form)
    result = Decimal(1, 0, 0) if Decimal in map(type, found) else 1
    for value in found:
        result = multiply(result, value)
    return result


def _mean(values: Iterable[Value]) -> Value:
    found = _some(values, "mean")
    return checked(total(found) / len(found))


def _certainty(values: Iterable[Value]) -> Value:
    """MYCIN's combination. Factors of one sign multiply their doubts, 1 - |x|, which is done in decimal digits: so 0.6
    and 0.7 give just 0.88, and a hundred strong factors do not round to 1."""
    import decimal

    found = sorted(values, key=_by_value_and_form)
    wide, doubts = standard_context(_CERTAINTY_DIGITS), [decimal.Decimal(1), decimal.Decimal(1)]
    for value in found:
        if not (type(value) is Truth or sort_key(value)[0] == _RANKS[float]) or not -1 <= value <= 1:
            raise ValueError(f"certainty takes numbers from -1 to 1, not {written(value)}")
        size = (
            decimal.Decimal(repr(abs(value))) if type(value) is float else wide.divide(*abs(+value).as_integer_ratio())
        )
        doubts[value < 0] = wide.multiply(doubts[value < 0], wide.subtract(1, size))
    result = wide.divide(wide.subtract(doubts[1], doubts[0]), max(doubts) or 1)
    if Decimal in map(type, found):
        return _decimal(str(standard_context(QUOTIENT_DIGITS).plus(result)))
    return int(result) if all(type(value) in (int, Truth) for value in found) else float(result) + 0.0


def _extreme(choose: Callable[..., Value], values: Iterable[Value]) -> Value:
    """Of values that tie, as 1, 1.0 and `true` do, the order of the matches must not pick one."""
    found = _some(values, choose.__name__)
    best = choose(found)
    kinds = set(map(type, found))
    if Decimal in kinds or (type(best) in (float, Truth) and len(kinds) > 1):
        return min((value for value in found if best <= value <= best), key=form_rank)
    return best


def _chosen(choose: Callable[..., Value], *values: Value) -> Value:
    """The least or the greatest argument, which is a decimal if any is."""
    best, least = choose(values), -1
    for value in values:
        if type(value) is Decimal and value.least > least:
            least = value.least
    return best if least < 0 else in_decimal_form(least, +best)


def _the(values: Iterable[Value]) -> Value:
    found = _some(values, "the")
    if len(found) == 1:
        return found[0]
    first, *others = dict.fromkeys(sorted(found, key=_by_value_and_form))
    if others:
        raise ValueError(f"`the` has several values, such as {written(first)} and {written(others[0])}")
    return first


def sort_key(value: Value) -> tuple[int, Value]:
    """Orders any values: none, then false and true, numbers, dates, datetimes (those in UTC last) and strings."""
    if rank := _RANKS.get(type(value)):
        return rank, value
    if type(value) is DateTime:
        return VALUE_TYPES["datetime"].rank + value.is_utc, value
    if value is None or type(value) in (Truth, bool):
        return 0, -1 if value is None else int(value)
    return (value_type_of(value) or VALUE_TYPES["float"]).rank, value  # a constraint model's fractions are numbers


def form_rank(value: Value) -> int:
    """Of equal values, the one whose form has the lowest stands for them."""
    if type(value) is Decimal:
        return -1 - value.least
    return 2 if type(value) is Truth else int(type(value) is float)


def _by_value_and_form(value: Value) -> tuple[tuple[int, Value], int]:
    return sort_key(value), form_rank(value)


def _join(values: Iterable[Value], separator: Value) -> str:
    texts = list(map(text_of, sorted(values, key=_by_value_and_form)))
    _require_length(sum(map(len, texts)) + len(_string(separator)) * (len(texts) - 1))
    return _string(separator).join(texts)


def _all_different(values: Iterable[Value]) -> Truth:
    found = [*values]
    return TRUE if len({*found}) == len(found) else FALSE


def _global_constraint(name: str, *arguments: Value) -> Value:
    from prodsys.matching import global_constraints  # which brings in fractions

    return getattr(global_constraints, name)(*arguments)


def _string(value: Value) -> str:
    if not isinstance(value, str):
        raise TypeError(f"expected a string, not {written(value)}")
    return value


def _integer(value: Value) -> int:
    if isinstance(value, str) and re.fullmatch(r"\s*[-+]?\d+(?:_\d+)*+\s*", value):
        return parse_integer(value.strip().replace("_", ""))
    return int(_converted(int, value))


def _converted(kind: type, value: Value) -> Value:
    try:
        return kind(value)
    except (ValueError, TypeError):
        shown = written(value[:60] if isinstance(value, str) else value)
        raise ValueError(f"cannot convert {shown} to {'an int' if kind is int else 'a float'}") from None


def _finite(value: Value) -> float:
    result: float = _converted(float, value)
    if math.isnan(result):
        raise ValueError(f"{written(value)} is not a number")
    return result + 0.0


def _round(value: Value, digits: Value = None, mode: Value = "half_even") -> Value:
    if digits is None:
        return round(value)
    if mode not in ROUNDING_MODES:
        raise ValueError(f"{written(mode)} is not a mode of rounding; choose from: {', '.join(ROUNDING_MODES)}")
    if (
        type(digits) is not int
        and type(digits := untyped_form(+digits if type(digits) is Truth else digits)) is not int
    ):
        raise TypeError(f"round takes a whole number of digits, not {written(digits)}")
    if type(value) is Decimal:
        return value.rounded(digits, mode)
    if mode == "half_even" or type(value) not in (int, float) or value in (math.inf, -math.inf):
        return checked(round(value, max(digits, -MAX_DIGITS - 1)))
    number = _decimal(value)  # by its spelling, or 1.1 would go up to 1.2
    return checked(type(value)(number.rounded(min(digits, number.places), mode)))


def _exp(value: Value) -> float:
    if isinstance(value, int):  # one that is too large for a float still has an answer, or the error below
        value = max(-_EXP_RANGE, min(value, _EXP_RANGE))
    try:
        return math.exp(value)
    except OverflowError:
        raise OverflowError("the result is too large for a float") from None


def _of_angle(function: Callable[[float], float], angle: Value) -> float:
    try:
        return function(angle)
    except ValueError:
        raise ValueError(f"{function.__name__} takes a finite angle, not {written(angle)}") from None


def _decimal(value: Value) -> Decimal:
    if not isinstance(value, str):
        if (number := decimal_of(+value if type(value) is Truth else value)) is None:
            raise TypeError(f"decimal takes a number or a string, not {written(value)}")
        return number
    try:
        return parse_decimal(value.strip()).showing(0)
    except ValueError as error:
        raise ValueError(f"cannot convert {written(value[:60])}: {error}") from None


def _formed(value: Value, places: int | None = None) -> Value:
    if places is not None:
        return in_decimal_form(places, value)
    return value.plain() if type(value) is Decimal else value


def _construct(entry: ValueType, value: Value) -> Value:
    return value if entry.includes(value) else entry.parse(_string(value))


AGGREGATES: dict[str, Callable[..., Value]] = {
    "count": lambda values: sum(1 for _ in values),
    "list": list,  # for an engine that aggregates in its own way
    "sum": total,
    "product": _product,
    "min": partial(_extreme, min),
    "max": partial(_extreme, max),
    "mean": _mean,
    "certainty": _certainty,
    "the": _the,
    "join": _join,
    "all_different": _all_different,
    **{name: partial(_global_constraint, name) for name in GLOBAL_CONSTRAINTS},
}

BUILTINS: dict[str, Callable[..., Value]] = {
    "abs": abs,
    "min": partial(_chosen, min),
    "max": partial(_chosen, max),
    "round": _round,
    "floor": math.floor,
    "ceil": math.ceil,
    "sqrt": math.sqrt,
    "log": lambda *values: checked(math.log(*values)),
    "exp": _exp,
    **{function.__name__: partial(_of_angle, function) for function in (math.sin, math.cos, math.tan)},
    "atan": math.atan,
    "atan2": lambda y, x: checked(math.atan2(y, x)),
    "pi": lambda: math.pi,
    "int": _integer,
    "float": _finite,
    "str": text_of,
    "len": lambda text: len(_string(text)),
    "lower": lambda text: checked(_string(text).lower()),
    "upper": lambda text: checked(_string(text).upper()),
    "contains": lambda text, part: truth_of(_string(part) in _string(text)),
    "starts_with": lambda text, part: truth_of(_string(text).startswith(_string(part))),
    "ends_with": lambda text, part: truth_of(_string(text).endswith(_string(part))),
    **{name: partial(_construct, entry) for name, entry in constructed_types().items()},
    "decimal": _decimal,
    FORMED: _formed,
    PARTS: lambda *values: values,
    **dates.FUNCTIONS,
    "all_different": lambda *values: _all_different(values),
    "has_type": lambda value, name: truth_of(name == "any" or VALUE_TYPES[name].includes(value)),
}
