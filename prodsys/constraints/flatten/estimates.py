"""Linear estimates of the numbers that the solver's integers cannot hold: rounded ones, and ones with many digits.

Python computes such a number, and has the last word on each comparison. The estimate lets the solver rule out
all that is not a close call.
"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import gcd, lcm
from typing import NamedTuple

from prodsys.constraints.flatten.terms import BlackBoxTerm, EnumTerm, Linear, Number, Term, Variables, weighted
from prodsys.constraints.model import TableConstraint
from prodsys.constraints.rounding import Rounded, exact, margin
from prodsys.constraints.semantics import as_number, parts

MOST_BITS = 58
_LEAST_BITS = 30  # as much as CP-SAT can give proofs with
_BITS_OF_A_WEIGHT = 16
_BITS_OF_A_TABLE = 24


class Estimate(NamedTuple):
    """The number, with all of its own error, lies within `error` of `near`."""

    near: Linear
    error: Number


class Estimated(BlackBoxTerm):
    """Python code that gives a number for all values of its inputs."""

    def __init__(self, code: BlackBoxTerm, estimate: Estimate) -> None:
        super().__init__(code.value, [code])
        self.estimate = estimate


class Estimates(Variables):
    def is_rounded(self, term: Term) -> bool:
        """Whether it is, or is coded and may be, a number that equals others than itself."""
        if isinstance(term, EnumTerm):
            return self.has_rounded_symbols and Rounded in map(type, self._symbols_of(term))
        return type(exact(term)) is Rounded

    def estimates(self, terms: Sequence[Term]) -> list[Estimate] | None:
        """None unless all are numbers."""
        found = []
        for term in terms:
            if (estimate := self._estimate(as_number(exact(term)))) is None:
                return None
            found.append(estimate)
        return found

    def magnitude(self, estimate: Estimate) -> Number:
        low, high = self.bounds(estimate.near)
        return max(-low, high) + estimate.error

    def estimated_sum(self, terms: Sequence[tuple[int, Estimate]]) -> Estimate:
        """Each with its sign."""
        error: Number = sum(estimate.error for _, estimate in terms)
        if error:
            error += margin(sum(self.magnitude(estimate) for _, estimate in terms))
        return Estimate(weighted((sign, estimate.near) for sign, estimate in terms), error)

    def in_units(
        self, estimates: Sequence[Estimate], most_bits: int = MOST_BITS
    ) -> tuple[list[Linear], Number, Number]:
        """Whole terms that the solver can hold, their common unit, and the greatest error that results."""
        domains = self.model.domains
        sizes = {v: max(-domains[v][0], domains[v][-1], 1) for near, _ in estimates for v in near.weights}
        reach = max(
            size_of(near.constant) + sum([size_of(w) * sizes[v] for v, w in near.weights.items()])
            for near, _ in estimates
        )
        bits = min(max(_LEAST_BITS, sum(sizes.values()).bit_length() + _BITS_OF_A_WEIGHT), most_bits)
        unit = _common_unit([each for near, _ in estimates for each in (near.constant, *near.weights.values())])
        if reach >= unit * 2**bits:
            unit = _unit_for(reach, bits)
        wholes, errors = [], []
        for near, error in estimates:
            weights = {v: int(weight / unit) for v, weight in near.weights.items()}
            constant = int(near.constant / unit)
            lost = sum(abs(weight - weights[v] * unit) * sizes[v] for v, weight in near.weights.items())
            wholes.append(Linear({v: weight for v, weight in weights.items() if weight}, constant))
            errors.append(error + lost + abs(near.constant - constant * unit))
        return wholes, unit, max(errors)

    def _symbols_of(self, term: EnumTerm) -> list[Term]:
        return [self.symbols[code] for code in self.model.domains[term.variable]]

    def _estimate(self, term: Term) -> Estimate | None:
        if isinstance(term, Estimated):
            return term.estimate
        if isinstance(term, Linear):
            return Estimate(term, 0)
        if isinstance(term, int | Fraction | Rounded):
            return Estimate(Linear({}, parts(term)[0] + 0), parts(term)[1])
        if not isinstance(term, EnumTerm):
            return None
        symbols = list(map(as_number, self._symbols_of(term)))
        if not all(isinstance(symbol, int | Fraction | Rounded) for symbol in symbols):
            return None
        if len(symbols) == 1:
            return self._estimate(symbols[0])
        values, errors = zip(*map(parts, symbols), strict=True)
        unit = _unit_for(max(map(abs, values)), _BITS_OF_A_TABLE)
        codes = self.model.domains[term.variable]
        rows: dict[tuple[int, ...], int] = {
            (code,): round(value / unit) for code, value in zip(codes, values, strict=True)
        }
        variable = self.define(TableConstraint((term.variable,), rows), tuple(sorted(set(rows.values()))))
        return Estimate(Linear({variable: unit}), max(errors) + unit / 2)


def size_of(number: Number) -> Number:
    return max(number, -number)


def _common_unit(numbers: Sequence[Number]) -> Fraction:
    return Fraction(gcd(*[each.numerator for each in numbers]) or 1, lcm(*[each.denominator for each in numbers]))


def _unit_for(reach: Number, bits: int) -> Fraction:
    """A power of 2, of which `reach` is less than 2 ** bits."""
    return Fraction(2) ** (reach.numerator.bit_length() - reach.denominator.bit_length() + 1 - bits)
