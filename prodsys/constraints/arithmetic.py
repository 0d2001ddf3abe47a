"""What operators mean on decision variables: the one definition that the model and the check both use.

Numbers are exact. A float stands for the decimal that it prints as, so 0.1 + 0.2 <= 0.3 holds. An operation
with no value, such as a division by zero, raises `NoValue`, which fails the condition that holds it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable
from fractions import Fraction

from prodsys.language.values import Value
from prodsys.matching import runtime
from prodsys.matching.runtime import NoValue

COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_EXACT_BUILTINS = ("abs", "min", "max", "floor", "ceil", "int", "all_different")
_SIMPLE_DENOMINATOR = 1000


def exact(value: Value) -> Value:
    """A float with many digits was computed. It is a simple fraction if it is next to one, as 1 / 3 is."""
    if type(value) is not float or not math.isfinite(value):
        return value
    text = f"{value:.12g}"
    if float(text) != value:
        simple = Fraction(value).limit_denominator(_SIMPLE_DENOMINATOR)
        if abs(value) < 1e6 and abs(float(simple) - value) <= 2 * math.ulp(value):
            return simple
        if float(longer := f"{value:.15g}") == value:
            text = longer
        elif abs(value) >= 1e9:
            text = f"{value:.3f}"
    return Fraction(text)


def plain(value: Value) -> Value:
    """A number as the language has it."""
    return float(value) if isinstance(value, Fraction) else value


def operate(sign: str, left: Value, right: Value) -> Value:
    left, right = exact(left), exact(right)
    try:
        if sign in COMPARISONS:
            return COMPARISONS[sign](left, right)
        if sign == "/" and isinstance(left, int):
            return Fraction(left) / right
        if sign == "**" and isinstance(right, int) and isinstance(left, int | Fraction):
            above, below = (runtime.power(part, abs(right)) for part in (left.numerator, left.denominator))
            if right < 0:
                return Fraction(below, above)
            return above if isinstance(left, int) else Fraction(above, below)
        if sign == "**":
            return exact(runtime.power(plain(left), plain(right)))
        return runtime.fold((sign,), left, right)
    except (ZeroDivisionError, ValueError) as error:
        raise NoValue(str(error)) from None
    except TypeError as error:
        raise TypeError(str(error).replace("'Fraction'", "'float'")) from None


def call(name: str, function: Callable[..., Value], *arguments: Value) -> Value:
    """`name` is that of a built-in function, and empty for another."""
    if name == "float" and isinstance(arguments[0], int | Fraction):
        return Fraction(arguments[0])
    try:
        return exact(function(*map(exact if name in _EXACT_BUILTINS else plain, arguments)))
    except ValueError as error:
        if name in ("sqrt", "log"):
            raise NoValue(str(error)) from None
        raise


def aggregate(function: str, values: Iterable[Value], *separator: Value) -> Value:
    found = list(map(plain if function == "join" else exact, values))
    if function == "mean" and found:
        return Fraction(sum(found), len(found))
    if function == "the" and len(set(found)) > 1:
        raise NoValue("`the` has several values")
    return runtime.AGGREGATES[function](found, *separator)


def in_range(value: Value, low: Value, high: Value) -> bool:
    number = exact(value)
    if isinstance(number, Fraction):
        number = number.numerator if number.denominator == 1 else None
    return runtime.in_range(number, plain(low), plain(high))
