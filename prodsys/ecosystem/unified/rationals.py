"""Exact arithmetic, as unified-planning's reals are fractions. With floats, 0.1 + 0.2 would miss a goal of 0.3.

A number that has no scale to make it whole is a string such as "3/10". So equal numbers are equal values.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from fractions import Fraction

from prodsys.language.values import Value


def encoded(number: Fraction | int) -> int | str:
    return number.numerator if number.denominator == 1 else str(number)


def held(number: Fraction | int, scale: int | None) -> int | str:
    """As a program holds it."""
    return encoded(number * (scale or 1))


def _decoded(value: int | str) -> Fraction | int:
    return value if isinstance(value, int) else Fraction(*map(int, value.split("/")))


def _exact(operation: Callable[[Value, Value], Fraction | int]) -> Callable[[Value, Value], Value]:
    return lambda one, other: encoded(operation(_decoded(one), _decoded(other)))


def _total(numbers: str) -> Value:
    return encoded(sum(map(_decoded, numbers.split())))


# The functions that are supplied to a program, with their parameters.
FUNCTIONS: dict[str, tuple[str, Callable[..., Value]]] = {
    "plus": ("?a, ?b", _exact(operator.add)),
    "minus": ("?a, ?b", _exact(operator.sub)),
    "times": ("?a, ?b", _exact(operator.mul)),
    "over": ("?a, ?b", _exact(Fraction)),
    "below": ("?a, ?b", lambda one, other: _decoded(one) < _decoded(other)),
    "at_most": ("?a, ?b", lambda one, other: _decoded(one) <= _decoded(other)),
    "total": ("?numbers", _total),
}


class Pricing:
    """Turns exact costs, times `scale`, into numbers for the planner to add. Whole ones add up exactly."""

    def __init__(self, scale: int) -> None:
        self._scale = scale
        self.is_exact = True
        self.met_negative = False

    def __call__(self, cost: Value) -> float:
        scaled = Fraction(cost) * self._scale
        self.is_exact &= scaled.denominator == 1
        self.met_negative |= scaled < 0
        return scaled.numerator if scaled.denominator == 1 else float(scaled)
