"""Dates and datetimes that depend on decisions, as whole days or seconds from a known one, so that they propagate."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from math import gcd

from prodsys.constraints.flatten.estimates import Estimates
from prodsys.constraints.flatten.terms import EnumTerm, Linear, Symbolic, Term, is_number, is_truth, linear, weighted
from prodsys.constraints.model import Values
from prodsys.language.times import DateTime
from prodsys.language.values import Date, Value

_KINDS = (Date, DateTime)


class TimeTerm(Symbolic):
    """The `offset` is whole, and never leads outside the calendar."""

    def __init__(self, origin: Value, offset: Linear) -> None:
        self.origin, self.offset, self.inputs = origin, offset, offset.inputs

    def value(self, values: Values | Mapping[int, int]) -> Value:
        return self.origin + self.offset.value(values)  # type: ignore[arg-type]


def _between(origin: Value, time: Value) -> int | None:
    """None unless they are times of one kind, whole days or seconds apart."""
    if type(time) is not type(origin) or type(time) not in _KINDS:
        return None
    if type(time) is DateTime and time.is_utc != origin.is_utc:
        return None
    return distance if type(distance := time - origin) is int else None


class TimeTerms(Estimates):
    def encoded(self, values: Sequence[Value]) -> tuple[list[int], Callable[[int], Term]]:
        """Times count the longest step that they all lie on, such as half an hour."""
        if not values or type(values[0]) not in _KINDS:
            return super().encoded(values)
        offsets = [offset for value in values if (offset := _between(values[0], value)) is not None]
        if len(offsets) < len(values):
            return super().encoded(values)
        least, step = min(offsets), gcd(*offsets) or 1
        origin = values[0] + least
        return [(each - least) // step for each in offsets], lambda variable: TimeTerm(origin, Linear({variable: step}))

    def aligned(self, terms: Sequence[Term]) -> tuple[Value, list[Linear]] | None:
        """A time, and how far each term lies after it. None unless all are times of one kind."""
        origin, offsets = None, list[Linear]()
        for term in terms:
            if type(term) is EnumTerm and len(codes := self.model.domains[term.variable]) == 1:
                term = self.symbols[codes[0]]
            own, offset = (term.origin, term.offset) if type(term) is TimeTerm else (term, 0)
            origin = origin if offsets else own
            if (distance := _between(origin, own)) is None:
                return None
            offsets.append(weighted([(1, offset), (1, distance)]))
        self.model.has_fractions |= bool(offsets)
        return (origin, offsets) if offsets else None

    def moved(self, origin: Value, offset: Term) -> TimeTerm | None:
        """None if the offset may not be whole, or may lead outside the calendar."""
        if not is_number(offset) or is_truth(offset) or (part := linear(offset)).scale > 1:
            return None
        whole = Linear({variable: int(weight) for variable, weight in part.weights.items()}, int(part.constant))
        try:
            for end in self.bounds(whole):
                origin + end
        except (OverflowError, ValueError):
            return None
        return TimeTerm(origin, whole)

    def on_times(self, sign: str, left: Term, right: Term) -> Term | None:
        """A time plus or minus a number, or minus a time."""
        if sign == "-" and (both := self.aligned((left, right))):
            return weighted(zip((1, -1), both[1], strict=True))
        for time, number in ((left, right), (right, left))[: 1 + (sign == "+")]:
            if is_number(number) and not is_truth(number) and (own := self.aligned((time,))):
                return self.moved(own[0], weighted([(1, own[1][0]), (1 if sign == "+" else -1, number)]))
        return None
