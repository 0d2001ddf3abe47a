"""Exact decimal numbers. They rest on integers alone, so no context of Python's `decimal` module bears on them.

A float that meets one stands for its shortest spelling. So `Decimal` 0.1 equals the float 0.1, and has its hash.
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from prodsys import native

if TYPE_CHECKING:
    import decimal

MAX_DIGITS = 100_000
MAX_BITS = 332_193  # of the largest number that has so many digits
TOO_LARGE = f"the result would have more than {MAX_DIGITS:,} digits"
SAFE_DIGITS = 600  # Python may refuse to convert longer integers to and from text
MAX_PLACES = 1_000  # of a field
QUOTIENT_DIGITS = 28
ROUNDING_MODES = ("half_even", "half_up", "down", "up")
_TENS = [10**count for count in range(64)]
_SHORT = 1 << 50
_LOG_OF_2 = math.log10(2)
_UNORDERED = 2
_STANDARD: list[type[decimal.Decimal]] = []


class Decimal:
    """`coefficient / 10 ** places`. It shows at least `least` places, and has no trailing zeros past those.

    That is its form: 1.5 and 1.50 are one value. A result shows as many places as any of its operands must.
    """

    __slots__ = ("coefficient", "least", "places")

    def __init__(self, coefficient: int, places: int, least: int) -> None:
        self.coefficient = coefficient
        self.places = places
        self.least = least

    def __reduce__(self) -> tuple[Any, ...]:
        return Decimal, (self.coefficient, self.places, self.least)

    def __str__(self) -> str:
        digits = digits_of(abs(self.coefficient))
        if self.places:
            digits = digits.rjust(self.places + 1, "0")
            point = len(digits) - self.places
            digits = f"{digits[:point]}.{digits[point:]}"
        return "-" + digits if self.coefficient < 0 else digits

    def __repr__(self) -> str:
        return str(self)

    def __format__(self, specification: str) -> str:
        if not specification:
            return str(self)
        import decimal

        with decimal.localcontext(standard_context(QUOTIENT_DIGITS)):
            has_type = specification[len(specification) - 1] in "eEfFgGn%" or "." in specification
            return format(self.standard(), specification if has_type else specification + "f")

    def __hash__(self) -> int:
        unit = _ten(self.places)
        is_huge = not _is_short(self.coefficient) and self.coefficient.bit_length() > unit.bit_length() + 60
        if is_huge or self.coefficient % unit == 0:
            return hash(self.coefficient // unit)
        return hash(self.coefficient / unit)

    def __eq__(self, other: object) -> bool:
        return _order(self, other) == 0

    def __ne__(self, other: object) -> bool:
        return _order(self, other) != 0

    def __lt__(self, other: Any) -> Any:
        order = _order(self, other)
        return NotImplemented if order == _UNORDERED else order < 0

    def __le__(self, other: Any) -> Any:
        order = _order(self, other)
        return NotImplemented if order == _UNORDERED else order <= 0

    def __gt__(self, other: Any) -> Any:
        order = _order(self, other)
        return NotImplemented if order == _UNORDERED else order > 0

    def __ge__(self, other: Any) -> Any:
        order = _order(self, other)
        return NotImplemented if order == _UNORDERED else order >= 0

    def __bool__(self) -> bool:
        return self.coefficient != 0

    def __float__(self) -> float:
        try:
            return float(self.coefficient / _ten(self.places)) + 0.0
        except OverflowError:
            raise OverflowError("the result is too large for a float") from None

    def __int__(self) -> int:
        return _divided(self.coefficient, _ten(self.places), "down")

    def __floor__(self) -> int:
        return self.coefficient // _ten(self.places)

    def __ceil__(self) -> int:
        return -(-self.coefficient // _ten(self.places))

    def __round__(self, digits: int | None = None) -> Any:
        return self.rounded(0, "half_even").coefficient if digits is None else self.rounded(digits, "half_even")

    def __pos__(self) -> Decimal:
        return self

    def __neg__(self) -> Decimal:
        return _made(-self.coefficient, self.places, self.least)

    def __abs__(self) -> Decimal:
        return _made(abs(self.coefficient), self.places, self.least)

    def __add__(self, other: Any) -> Any:
        right = decimal_of(other)
        return NotImplemented if right is None else _sum(self, right, False)

    def __radd__(self, other: Any) -> Any:
        return self.__add__(other)

    def __sub__(self, other: Any) -> Any:
        right = decimal_of(other)
        return NotImplemented if right is None else _sum(self, right, True)

    def __rsub__(self, other: Any) -> Any:
        left = decimal_of(other)
        return NotImplemented if left is None else _sum(left, self, True)

    def __mul__(self, other: Any) -> Any:
        right = decimal_of(other)
        if right is None:
            return NotImplemented
        return _result(self.coefficient * right.coefficient, self.places + right.places, max(self.least, right.least))

    def __rmul__(self, other: Any) -> Any:
        return self.__mul__(other)

    def __truediv__(self, other: Any) -> Any:
        right = decimal_of(other)
        return NotImplemented if right is None else _quotient(self, right)

    def __rtruediv__(self, other: Any) -> Any:
        left = decimal_of(other)
        return NotImplemented if left is None else _quotient(left, self)

    def __floordiv__(self, other: Any) -> Any:
        right = decimal_of(other)
        return NotImplemented if right is None else _floored(self, right, False)

    def __rfloordiv__(self, other: Any) -> Any:
        left = decimal_of(other)
        return NotImplemented if left is None else _floored(left, self, False)

    def __mod__(self, other: Any) -> Any:
        right = decimal_of(other)
        return NotImplemented if right is None else _floored(self, right, True)

    def __rmod__(self, other: Any) -> Any:
        left = decimal_of(other)
        return NotImplemented if left is None else _floored(left, self, True)

    def __pow__(self, other: Any, modulus: None = None) -> Any:
        right = decimal_of(other)
        return NotImplemented if right is None else _power(self, right)

    def __rpow__(self, other: Any, modulus: None = None) -> Any:
        left = decimal_of(other)
        return NotImplemented if left is None else _power(left, self)

    def as_integer_ratio(self) -> tuple[int, int]:
        common = math.gcd(self.coefficient, _ten(self.places))
        return self.coefficient // common, _ten(self.places) // common

    def is_integer(self) -> bool:
        return self.coefficient % _ten(self.places) == 0

    def size(self) -> int:
        """About how many bits its arithmetic takes."""
        return self.coefficient.bit_length() + 3 * self.places

    def showing(self, least: int) -> Decimal:
        """The same value in another form."""
        return self if least == self.least else _result(self.coefficient, self.places, least)

    def rounded(self, digits: int, mode: str) -> Decimal:
        if digits > MAX_DIGITS or (digits < -MAX_DIGITS and mode == "up" and self.coefficient):
            raise OverflowError(TOO_LARGE)
        if digits >= self.places:
            return self.showing(digits)
        places = max(digits, -MAX_DIGITS - 1)
        return _result(_divided(self.coefficient, _ten(self.places - places), mode), places, max(places, 0))

    def plain(self) -> Any:
        """The int or else the float that equals it. With neither, it only loses its trailing zeros."""
        short = self.showing(0)
        if not short.places:
            return short.coefficient
        if short.coefficient.bit_length() < 64 and _order(short, float(short)) == 0:
            return float(short)
        return short

    def standard(self) -> decimal.Decimal:
        if not _is_short(self.coefficient):
            return standard_class()(str(self))
        return standard_class()(f"{self.coefficient}E-{self.places}")


def standard_class() -> type[decimal.Decimal]:
    """Python's. Only programs that have decimals import it, and an `import` for each value would be slow."""
    if not _STANDARD:
        import decimal

        _STANDARD.append(decimal.Decimal)
    return _STANDARD[0]


def from_standard(value: decimal.Decimal) -> Decimal | None:
    """A fast path, for one that is finite and short, and that is written with no exponent."""
    text = str(value)
    if len(text) > 18:
        return None
    digits, places = 0, -1
    for character in text:
        if character == ".":
            places = 0
        elif "0" <= character <= "9":
            digits, places = 10 * digits + ord(character) - 48, places + (places >= 0)
        elif character != "-":
            return None
    return _made(-digits if text[0] == "-" else digits, max(places, 0), max(places, 0))


def decimal_sum(values: list[Any]) -> Any:
    """None unless they are decimals and integers, with at least one decimal."""
    coefficient: Any = 0
    places, least = 0, -1
    for value in values:
        if type(value) is Decimal:
            number = value
            if number.places > places:
                coefficient, places = coefficient * _ten(number.places - places), number.places
            coefficient, least = coefficient + _scaled(number, places), max(least, number.least)
        elif type(value) is int:
            coefficient += value * _ten(places)
        else:
            return None
    return None if least < 0 else _result(coefficient, places, least)


def digits_of(number: int) -> str:
    if number.bit_length() <= 3 * SAFE_DIGITS:
        return str(number)
    import decimal

    return str(decimal.Decimal(number))


def parse_integer(digits: str) -> int:
    if len(digits) <= SAFE_DIGITS:
        return int(digits)
    if len(digits.lstrip("+-")) > MAX_DIGITS:
        raise ValueError(f"a number may have at most {MAX_DIGITS:,} digits")
    import decimal

    return int(decimal.Decimal(digits))


def parse_decimal(text: str) -> Decimal:
    """Of digits, perhaps with a sign, a point and an exponent; it shows the places that are written.

    Raises `ValueError` for any other text.
    """
    number, mark, exponent = text.lower().partition("e")
    whole, _, fraction = number.partition(".")
    if not (_is_signed_digits(whole + fraction) and fraction[:1] not in ("+", "-")):
        raise ValueError("it is not a decimal number")
    places = len(fraction)
    if mark:
        if not _is_signed_digits(exponent):
            raise ValueError("it is not a decimal number")
        places -= max(-3 * MAX_DIGITS, min(parse_integer(exponent), 3 * MAX_DIGITS))
    coefficient = parse_integer(whole + fraction)
    if places > MAX_DIGITS or (places < 0 and len((whole + fraction).lstrip("+-0")) - places > MAX_DIGITS):
        raise ValueError(f"a number may have at most {MAX_DIGITS:,} digits")
    return _result(coefficient, places, max(places, 0))


def decimal_of(value: Any) -> Decimal | None:
    """The decimal that a number stands for; None for any other value."""
    if type(value) is Decimal:
        return value
    if type(value) is int:
        return _made(value, 0, 0)
    if type(value) is not float:
        return None
    if not math.isfinite(value):
        raise ValueError(f"{value} is not a decimal")
    if abs(value) < 1e9:  # few digits that lead back to it are its shortest spelling, which is slow to work out
        scaled = round(value * 1e6)
        if scaled / 1e6 == value:
            return _result(scaled, 6, 0)
    return parse_decimal(repr(value)).showing(0)


def in_decimal_form(least: int, value: Any) -> Any:
    """The decimal that equals a number, showing at least so many places. Anything else stays as it is."""
    if type(value) is float and not abs(value) < 1e15:
        if not math.isfinite(value):
            return value
        value = int(value) if value.is_integer() else value
    number = decimal_of(value)
    return value if number is None else number.showing(least)


def places_of(value: Any) -> int:
    """How many a decimal needs; 0 for any other value."""
    return value.showing(0).places if type(value) is Decimal else 0


def _is_signed_digits(text: str) -> bool:
    return text.isascii() and (text[1:] if text.startswith(("+", "-")) else text).isdigit()


def _ten(count: int) -> int:
    return _TENS[count] if count < 64 else int(_TENS[1] ** int(count))


def _made(coefficient: int, places: int, least: int) -> Decimal:
    made = Decimal.__new__(Decimal)
    made.coefficient, made.places, made.least = coefficient, places, least
    return made


def _result(coefficient: int, places: int, least: int) -> Decimal:
    """It is given its form, and checked against the limits."""
    if places < least:
        coefficient, places = coefficient * _ten(least - places), least
    step = 1 if places > least and coefficient % 10 == 0 else 0
    while step:
        if step <= places - least and coefficient % _ten(step) == 0:
            coefficient, places, step = coefficient // _ten(step), places - step, 2 * step
        else:
            step >>= 1
    if places > MAX_DIGITS or (not _is_short(coefficient) and _is_too_long(coefficient)):
        raise OverflowError(TOO_LARGE)
    return _made(coefficient, places, least)


def _is_short(number: int) -> bool:
    return -_SHORT < native.clamped(number) < _SHORT


def _is_too_long(number: int) -> bool:
    return number.bit_length() >= MAX_BITS and abs(number) >= _ten(MAX_DIGITS)


def _scaled(number: Decimal, places: int) -> int:
    return number.coefficient if places == number.places else number.coefficient * _ten(places - number.places)


def _order(left: Decimal, other: Any) -> int:
    """A whole float is its integer here, even where its spelling is shorter, or equality would not be transitive."""
    if type(other) is int:
        other *= _ten(left.places)
        return -1 if left.coefficient < other else 1 if left.coefficient > other else 0
    if type(other) is float:
        if not math.isfinite(other):
            return -1 if other > 0 else 1 if other < 0 else _UNORDERED
        other = int(other) if other.is_integer() else other
    right = decimal_of(other)
    if right is None:
        return _UNORDERED
    places = max(left.places, right.places)
    one, two = _scaled(left, places), _scaled(right, places)
    return -1 if one < two else 1 if one > two else 0


def _sum(left: Decimal, right: Decimal, subtracts: bool) -> Decimal:
    places = max(left.places, right.places)
    one, two = _scaled(left, places), _scaled(right, places)
    return _result(one - two if subtracts else one + two, places, max(left.least, right.least))


def _floored(left: Decimal, right: Decimal, wants_remainder: bool) -> Decimal:
    """As for integers, the quotient is rounded down, and the remainder has the divisor's sign."""
    places = max(left.places, right.places)
    whole, remainder = divmod(_scaled(left, places), _scaled(right, places))
    return _result(remainder, places, max(left.least, right.least)) if wants_remainder else _result(whole, 0, 0)


def _divided(number: int, divisor: int, mode: str) -> int:
    """The divisor is positive. `down` and `up` are toward zero and away from it."""
    whole, rest = divmod(abs(number), divisor)
    if rest and mode != "down":
        excess = 2 * rest - divisor
        if mode == "up" or excess > 0 or (excess == 0 and (mode == "half_up" or whole & 1)):
            whole += 1
    return -whole if number < 0 else whole


def _quotient(left: Decimal, right: Decimal) -> Decimal:
    if not right.coefficient:
        raise ZeroDivisionError
    if not left.coefficient:
        return left.showing(max(left.least, right.least))
    number, divisor = left.coefficient if right.coefficient > 0 else -left.coefficient, abs(right.coefficient)
    shift = QUOTIENT_DIGITS - math.floor((number.bit_length() - divisor.bit_length()) * _LOG_OF_2)
    number, divisor = (number * _ten(shift), divisor) if shift >= 0 else (number, divisor * _ten(-shift))
    while abs(number) >= divisor * _ten(QUOTIENT_DIGITS):
        divisor, shift = divisor * 10, shift - 1
    places = left.places - right.places + shift
    return _result(_divided(number, divisor, "half_even"), places, max(left.least, right.least))


def _power(base: Decimal, exponent: Decimal) -> Decimal:
    """A whole power is a product, and so is exact. Any other has the digits of a quotient."""
    least, base = base.least, base.showing(0)
    if not base.coefficient and exponent.coefficient < 0:
        raise ZeroDivisionError
    if not exponent.is_integer():
        return _root(base, exponent).showing(least)
    times = abs(int(exponent))
    if times * base.places > MAX_DIGITS or times * (base.coefficient.bit_length() - 1) > MAX_BITS:
        raise OverflowError(TOO_LARGE)
    result = _result(base.coefficient**times, times * base.places, least)
    return result if exponent.coefficient >= 0 else _quotient(_made(1, 0, 0), result)


def _root(base: Decimal, exponent: Decimal) -> Decimal:
    if base.coefficient < 0:
        raise ValueError("a negative number has no fractional power")
    context = standard_context(QUOTIENT_DIGITS)
    wide = standard_context(4 * QUOTIENT_DIGITS)  # the work grows quickly with the digits of the operands
    result = context.power(wide.plus(base.standard()), wide.plus(exponent.standard()))
    if not result.is_finite() or abs(result.adjusted()) >= MAX_DIGITS - QUOTIENT_DIGITS:
        raise OverflowError(TOO_LARGE)
    return parse_decimal(str(result))


def standard_context(digits: int) -> decimal.Context:
    """For Python's decimals. It owes nothing to the embedding program's."""
    import decimal

    return decimal.Context(digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, 1, 0, [], [])
