"""Which number a float stands for: an exact one, or one that is known only to within a margin."""

from __future__ import annotations

import math
from fractions import Fraction
from functools import cached_property, lru_cache

from prodsys.language.decimals import Decimal
from prodsys.language.program import Program
from prodsys.language.values import Value

# A float is taken for a short decimal or a simple fraction only where luck would do that a few times in a million.
_SHORT_DIGITS = 10
_SIMPLE_DENOMINATOR = 10**4
_SIMPLE_PRODUCT = 10**9  # of the numerator and the denominator
_WIDEST_MARGIN = Fraction(1, 1 << 10)


class Rounded:
    """Some number within `error` of `value`. Python's `==` tells whether two are alike, so that they can be keys."""

    __slots__ = ("error", "value")

    def __init__(self, value: Fraction, error: Fraction) -> None:
        self.value = value
        self.error = error

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rounded) and (self.value, self.error) == (other.value, other.error)

    def __hash__(self) -> int:
        return hash(self.value)

    def __bool__(self) -> bool:
        return abs(self.value) > self.error

    def __neg__(self) -> Rounded:
        return Rounded(-self.value, self.error)

    def __pos__(self) -> Rounded:
        return self


def margin(size: int | Fraction) -> Fraction:
    """What rounding may do to a number of this size: a few roundings, or just one where more would pass 0.001."""
    return max(Fraction(size, 1 << 53), min(Fraction(size, 1 << 50), _WIDEST_MARGIN))


def exact(value: Value) -> Value:
    """A decimal as a fraction, and a float as what it stands for, given that it was computed."""
    if type(value) is Decimal:
        return Fraction(*value.as_integer_ratio())
    return _computed(value) if type(value) is float and math.isfinite(value) else value


def plain(value: Value) -> Value:
    """A number as the language has it."""
    try:
        return float(value.value) if type(value) is Rounded else float(value) if type(value) is Fraction else value
    except OverflowError:
        raise OverflowError("the result is too large for a float") from None


def in_decimals(value: Value) -> Value:
    """A fraction as a decimal, which is exact unless it has no end. Anything else is as the language has it."""
    if type(value) is not Fraction:
        return plain(value)
    places = value.denominator.bit_length()
    if 10**places % value.denominator:
        return Decimal(value.numerator, 0, 0) / value.denominator
    return Decimal(value.numerator * 10**places // value.denominator, places, places).showing(0)


@lru_cache(maxsize=1 << 14)
def _computed(value: float) -> Fraction | Rounded:
    binary = Fraction(value)
    if value.is_integer() and abs(value) <= 1 << 53:
        return binary
    short = Fraction(f"{value:.{_SHORT_DIGITS}g}")
    error = margin(abs(binary))
    if abs(short - binary) <= max(error / 2, Fraction(math.ulp(value)) / 2):
        return short
    simple = binary.limit_denominator(_SIMPLE_DENOMINATOR)
    if abs(simple.numerator) * simple.denominator <= _SIMPLE_PRODUCT and abs(simple - binary) <= error / 2:
        return simple
    return Rounded(binary, error)


class NumberReader:
    """Reads the floats that a program gives to its model. A float keeps no history, so they are told by value."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._numbers: dict[float, Fraction | Rounded] = {}

    def read(self, value: Value) -> Value:
        if type(value) is not float or not math.isfinite(value):
            return exact(value)
        if value not in self._numbers:
            self._numbers[value] = self._number(value)
        return self._numbers[value]

    def _number(self, value: float) -> Fraction | Rounded:
        number, digits = _computed(value), Fraction(repr(value))
        if number == digits or abs(value) in self._program.written_floats:
            return digits
        if (type(number) is Rounded or plain(number) != value) and abs(value) in self._given:
            # Whatever made it may have rounded it, but its digits are all meant.
            return Rounded(Fraction(value), Fraction(math.ulp(value)) / 2)
        return number

    @cached_property
    def _given(self) -> set[float]:
        """Those from outside the program: in data files, or set as constants."""
        program = self._program
        placed = zip(program.facts, program.fact_positions, strict=False)
        rows = [row for (_, row), position in placed if position.file not in program.files]
        return {abs(value) for row in (*rows, program.set_floats) for value in row if type(value) is float}
