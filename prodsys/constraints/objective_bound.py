"""A bound on the model's cost as a bound on the program's objective, and the gap that it leaves."""

from __future__ import annotations

from fractions import Fraction
from math import ceil, floor, inf, isfinite, nextafter

from prodsys.constraints.model import CostUnits
from prodsys.constraints.rounding import in_decimals
from prodsys.language.decimals import in_decimal_form
from prodsys.language.program import ValueStatement
from prodsys.language.values import Value, text_of, to_python

_MORE_PLACES = 6


def objective_bound(least: int, units: CostUnits, measure: ValueStatement, objective: Value) -> Value:
    """Of the objective's own type, and rounded away from the solutions. None if no float can hold it."""
    sign = 1 if measure.keyword == "minimize" else -1
    exact = sign * (units.offset + units.unit * least - units.error)
    if measure.places is not None:
        scale = 10 ** (measure.places + _MORE_PLACES)
        rounded = Fraction((floor if sign > 0 else ceil)(exact * scale), scale)
        return to_python(in_decimal_form(measure.places, in_decimals(rounded)))
    if exact.denominator == 1 and isinstance(exact if objective is None else objective, int):
        return int(exact)
    try:
        near = float(exact)
    except OverflowError:
        return None
    near = near if sign * (Fraction(near) - exact) <= 0 else nextafter(near, -sign * inf)
    return near if isfinite(near) else None


def gap(objective: Value, bound: Value) -> float | None:
    """Their distance, as a share of the larger in size."""
    if objective is None or bound is None or objective in (inf, -inf):
        return None
    one, other = Fraction(objective), Fraction(bound)
    return float(abs(one - other) / max(abs(one), abs(other))) if one != other else 0.0


def gap_text(share: float) -> str:
    """It is rounded up, so that only a proof shows as none."""
    return f"{ceil(round(share * 1000, 9) or share) / 10:g}%"


def bound_text(objective: Value, bound: Value) -> str:
    share = gap(objective, bound)
    return f"bound {text_of(bound)}" + ("" if share is None else f", gap {gap_text(share)}")
