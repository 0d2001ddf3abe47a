"""What operators mean on decision variables: the one definition that the model and the check both use.

Nothing is rounded, so 0.1 + 0.2 <= 0.3 holds. A `Rounded` number carries its error through each operation, with a
margin for what floats would add, and two numbers that differ by no more than their errors are equal. An operation
with no value, such as a division by zero, raises `NoValue`, which fails the condition that holds it.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import combinations, starmap

from prodsys.constraints.rounding import Rounded, exact, in_decimals, margin, plain
from prodsys.language.nodes import FORMED
from prodsys.language.times import DateTime
from prodsys.language.values import Date, Row, Truth, Value, float_form, truth_of, untyped_form
from prodsys.matching import runtime
from prodsys.matching.global_constraints import TimeAxis, amount, is_one_tour, peak
from prodsys.matching.runtime import NoValue

COMPARISONS: dict[str, Callable[[Value, Value], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
MOST_FACTORS = 8  # a power up to this is a product
_EXACT_BUILTINS = ("abs", "min", "max", "floor", "ceil", "int", "all_different")
_TIMES = (Date, DateTime)
_NUMBERS = (int, Fraction, Rounded)


def parts(number: Value) -> tuple[Value, Value]:
    """Its value and its error."""
    return (number.value, number.error) if type(number) is Rounded else (number, 0)


def as_number(value: Value) -> Value:
    """A truth value as 1 or 0. Anything else stays as it is."""
    return value.number if type(value) is Truth else value


def as_numbers(*values: Value) -> list[Value]:
    return list(map(as_number, values))


def _untyped(value: Value) -> Value:
    """For code that could tell 2 from 2.0, as the model cannot."""
    return value.numerator if type(value) is Fraction and value.denominator == 1 else untyped_form(plain(value))


def formatted(value: Value, specification: str) -> str:
    value = _untyped(exact(value))
    return runtime.formatted(float_form(value) if "." in specification else value, specification)


def operate(sign: str, left: Value, right: Value) -> Value:
    left, right = exact(left), exact(right)
    if type(left) is DateTime and type(right) is DateTime and sign in COMPARISONS:
        left, right = left.since(right), 0
    elif type(left) in _TIMES or type(right) in _TIMES:
        left, right = plain(left), plain(right)
    elif sign not in ("==", "!="):
        left, right = as_number(left), as_number(right)
    if sign == "**" and type(right) is Fraction and right.denominator == 1:
        left, right = Fraction(left) if type(left) is int else left, right.numerator
    try:
        if type(left) is Rounded or type(right) is Rounded:
            if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
                return _on_rounded(sign, left, right)
            left, right = plain(left), plain(right)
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
        return runtime.operate(sign, left, right)
    except (ZeroDivisionError, ValueError) as error:
        raise NoValue(str(error)) from None
    except TypeError as error:
        raise TypeError(str(error).replace("'Fraction'", "'float'")) from None


def chain(signs: Sequence[str], result: Value, *operands: Value) -> Value:
    if signs[0] in COMPARISONS:
        return all(map(operate, signs, (result, *operands), operands))
    for sign, operand in zip(signs, operands, strict=True):
        result = operate(sign, result, operand)
    return result


def equal(left: Value, right: Value) -> bool:
    return bool(operate("==", left, right))


def call(name: str, function: Callable[..., Value], *arguments: Value, has_decimals: bool = False) -> Value:
    """`name` is that of a built-in function, and empty for another. A program that `has_decimals` rounds by digits."""
    values = list(map(exact, arguments))
    if name in ("min", "max", "float", "decimal"):
        values = as_numbers(*values)
    if name == FORMED or (name == "decimal" and isinstance(values[0], _NUMBERS)):
        return values[0]
    if name == "round" and (has_decimals or len(values) > 2) and type(values[0]) is Fraction:
        return exact(function(in_decimals(values[0]), *map(_untyped, values[1:])))
    if name == "float" and isinstance(values[0], _NUMBERS):
        return operate("/", values[0], 1)
    if name in _EXACT_BUILTINS and Rounded in map(type, values):
        if name in ("min", "max", "all_different"):
            return aggregate(name, values)
        return aggregate("max", (values[0], -values[0])) if name == "abs" else _whole(function, values[0])
    if name in ("sin", "cos", "tan") and type(values[0]) is Rounded:
        return _of_rounded_angle(name, function, values[0])
    try:
        return exact(function(*(values if name in _EXACT_BUILTINS else map(_untyped, values))))
    except ValueError as error:
        if name in ("sqrt", "log", "sin", "cos", "tan"):
            raise NoValue(str(error)) from None
        raise


def _of_rounded_angle(name: str, function: Callable[..., Value], angle: Rounded) -> Value:
    """Near a zero of the function, the angle's margin is far wider than one that goes by the result's size."""
    result = exact(function(plain(angle)))
    if name == "tan" and abs(math.cos(plain(angle))) <= angle.error:
        raise NoValue("a right angle has no tangent")
    if type(result) is not Rounded:
        return result
    slope = 1 + result.value**2 if name == "tan" else 1
    return Rounded(result.value, result.error + slope * angle.error)


def aggregate(function: str, values: Iterable[Value], *separator: Value) -> Value:
    found = list(map(exact, values))
    if function == "join":
        found = list(map(_untyped, found))
    elif function not in ("the", "all_different"):
        found = as_numbers(*found)
    if function == "mean" and found:
        return operate("/", aggregate("sum", found), len(found))
    if function == "the" and found:
        distinct = set(found)
        if not all(starmap(equal, combinations(distinct, 2))):
            raise NoValue("`the` has several values")
        return aggregate("max", distinct) if len(distinct) > 1 else found[0]
    if Rounded in map(type, found):
        if function == "all_different":
            return truth_of(not any(starmap(equal, combinations(found, 2))))
        if function in ("min", "max"):
            sign = 1 if function == "max" else -1
            if all(isinstance(each, _NUMBERS) for each in found):
                return max(found, key=lambda each: (sign * parts(each)[0], parts(each)[1]))
        elif function == "product" and all(isinstance(each, _NUMBERS) for each in found):
            return reduce(partial(operate, "*"), sorted(found, key=parts))
        elif function == "sum" and all(isinstance(each, _NUMBERS) for each in found):
            return _total(found)
        found = list(map(plain, found))
    return exact(runtime.AGGREGATES[function](found, *separator))


def global_constraint(function: str, members: Iterable[Row], *capacity: Value) -> Truth:
    """A length or a demand that the decisions make negative fails it."""
    rows = [list(map(exact, member)) for member in members]
    if function == "circuit":
        values = first_equals([row[0] for row in rows] + [row[1] for row in rows])
        return truth_of(is_one_tour(zip(values[: len(rows)], values[len(rows) :], strict=True)))
    axis, most = TimeAxis(), amount("capacity", exact(capacity[0])) if capacity else 1
    intervals = [
        (axis.offset(start), amount("length", length), amount("demand", demand[0]) if demand else 1)
        for start, length, *demand in rows
    ]
    if any(operate("<", each, 0) for each in (most, *(part for interval in intervals for part in interval[1:]))):
        return truth_of(False)
    if Rounded not in map(type, (most, *(part for interval in intervals for part in interval))):
        return truth_of(peak(intervals) <= most)
    spans = [(start, operate("+", start, size), demand) for start, size, demand in intervals if operate(">", size, 0)]
    if not capacity:
        pairs = combinations(spans, 2)
        return truth_of(all(operate("<=", a[1], b[0]) or operate("<=", b[1], a[0]) for a, b in pairs))
    loads = ([load for start, end, load in spans if chain(("<=", "<"), start, time, end)] for time, _, _ in spans)
    return truth_of(all(operate("<=", aggregate("sum", each), most) for each in loads))


def first_equals(values: Sequence[Value]) -> Sequence[Value]:
    """Each as the first of them that it equals."""
    if Rounded not in map(type, values):
        return values
    distinct = list(dict.fromkeys(values))
    places = Places(distinct)
    return [distinct[min(places.all_of(value))] for value in values]


def in_interval(value: Value, low: Value, high: Value) -> bool:
    runtime.in_interval(None, *[0 if isinstance(end, _NUMBERS) else end for end in (low, high)])  # checks the ends
    is_number = isinstance(exact(value), _NUMBERS) or type(value) is float
    return is_number and bool(chain(("<=", "<="), low, value, high))


class Places:
    """Finds a value among others by `equal`, which a hash alone cannot do."""

    def __init__(self, values: Iterable[Value]) -> None:
        self._places = {exact(value): place for place, value in enumerate(values)}
        self._rounded = [value for value in self._places if type(value) is Rounded]

    def all_of(self, value: Value) -> list[int]:
        """The places of its equals, and first that of the very same value."""
        value = exact(value)
        others = self._places if type(value) is Rounded else self._rounded
        same = [self._places[value]] if value in self._places else []
        return same + [self._places[other] for other in others if other != value and equal(other, value)]

    def of(self, value: Value) -> int:
        if (place := self._places.get(exact(value))) is not None:
            return place
        if places := self.all_of(value):
            return places[0]
        raise NoValue("there is no such index")


def _total(numbers: Iterable[Value]) -> Value:
    """At least one is rounded. To add 0 rounds nothing, so an element that is not chosen may stand in a sum as 0."""
    terms = [number for number in numbers if number != 0]
    if len(terms) == 1:
        return terms[0]
    values, errors = zip(*map(parts, terms), strict=True)
    return Rounded(runtime.checked(sum(values)), sum(errors) + margin(sum(map(abs, values))))


def _whole(function: Callable[[Value], Value], number: Value) -> Value:
    """`floor` or its kin. A number that equals a whole one is that."""
    value = parts(number)[0]
    return round(value) if equal(number, round(value)) else function(value)


def _on_rounded(sign: str, left: Value, right: Value) -> Value:
    (a, a_error), (b, b_error) = parts(left), parts(right)
    if sign in COMPARISONS:
        return COMPARISONS[sign](0 if abs(a - b) <= a_error + b_error else a - b, 0)
    if sign in ("+", "-"):
        return _total((left, right if sign == "+" else -right))
    if sign in ("//", "%"):
        quotient = _whole(math.floor, operate("/", left, right))
        return Fraction(quotient) if sign == "//" else operate("-", left, operate("*", right, quotient))
    if sign == "**" and type(right) is int and 0 < right <= MOST_FACTORS:
        return chain("*" * right, 1, *[left] * right)
    if sign == "**":
        # The power is a float's, and its error is as far as the operands' errors can move it.
        result = runtime.power(plain(left), plain(right))
        if not result or not left:
            return exact(result)
        size = abs(Fraction(result))
        spread = abs(b) * a_error / abs(a) + abs(Fraction(math.log(abs(a)))) * b_error
        return Rounded(Fraction(result), size * spread + margin(size))
    if sign == "/" and not right:
        raise ZeroDivisionError("division by zero")
    if left == 0 or right == 0:
        return Fraction(0)
    if right == 1 or (left == 1 and sign == "*"):
        return left if right == 1 else right
    if sign == "*":
        value, error = a * b, abs(a) * b_error + abs(b) * a_error + a_error * b_error
    else:
        value = a / b
        error = (a_error + abs(value) * b_error) / (abs(b) - b_error)
    return Rounded(runtime.checked(value), error + margin(abs(value)))
