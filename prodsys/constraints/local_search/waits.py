"""Reads a schedule as what each task waits for, where an order of the tasks is enough to give their best starts."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from prodsys.constraints.clauses import Clauses, Literal, variable_of
from prodsys.constraints.local_search.followers import is_bound, pulls
from prodsys.constraints.model import NoOverlap, Relation, Sum
from prodsys.constraints.structure import Structure

_MOST_PAIRS = 100_000
_MOST_CONDITIONS = 2


class Wait(NamedTuple):
    """If the `earlier` task comes first in the order and the conditions hold, the `later` starts a lag after it.

    The lag is a number, plus the variable `length` unless that is -1. With `is_fixed`, the earlier must come first.
    """

    later: int
    earlier: int
    length: int = -1
    conditions: tuple[Literal, ...] = ()
    is_fixed: bool = False


class Waits(NamedTuple):
    """The tasks are known by their `starts`. `requirements` has those that the `lags` do not see to."""

    starts: Sequence[int]
    lags: dict[Wait, int]
    requirements: list[Relation]

    @property
    def variables(self) -> set[int]:
        return {v for each in self.lags for v in (each.length, *map(variable_of, each.conditions))} - {-1}


def waits_of(structure: Structure) -> Waits | None:
    """None unless every resource takes one task at a time, and starting sooner is never worse."""
    resources, domains = structure.resources, structure.model.domains
    starts = sorted({start for each in resources for start in each.starts})
    if (
        not starts
        or structure.circuits
        or not all(type(each) is NoOverlap for each in resources)
        or sum([each.count**2 for each in resources]) > _MOST_PAIRS
        or any(v in structure.definitions or len(domains[v]) <= domains[v][-1] - domains[v][0] for v in starts)
    ):
        return None
    reader = _Reader(structure, set(starts))
    waits = Waits(starts, reader.lags, [each for each in structure.requirements if not reader.read(each)])
    pulled = pulls(structure, [each for each in waits.requirements if not is_bound(structure, each)])
    if not pulled.isdisjoint([(start, 1) for start in starts]):
        return None
    return waits if set(starts).isdisjoint([root for v in waits.variables for root in structure.roots[v]]) else None


class _Reader:
    def __init__(self, structure: Structure, starts: set[int]) -> None:
        self._structure, self._starts, self._domains = structure, starts, structure.model.domains
        self._clauses = Clauses(structure.model)
        self.lags: dict[Wait, int] = {}

    def read(self, requirement: Relation) -> bool:
        """Whether it is now among the lags."""
        self._structure.meter.spend(200)
        found = self._lags_of(requirement)
        for wait, lag in found or ():
            self._structure.meter.spend(200)
            if wait.length >= 0 and len(self._domains[wait.length]) == 1:
                wait, lag = wait._replace(length=-1), lag + self._domains[wait.length][0]
            self.lags[wait] = max(self.lags.get(wait, lag), lag)
        return found is not None

    def _lags_of(self, requirement: Relation) -> list[tuple[Wait, int]] | None:
        domains = self._domains
        if type(requirement) is NoOverlap:
            intervals = zip(requirement.starts, requirement.lengths, requirement.presences, strict=True)
            return [
                (Wait(later, earlier, length, tuple([v for v in (one, other) if not domains[v][0]])), 0)
                for (earlier, length, one), (later, _, other) in permutations(
                    [i for i in intervals if domains[i[1]][-1]], 2
                )
            ]
        if found := self._precedence(requirement, True):
            wait, lag = found
            is_forward = lag + (domains[wait.length][0] if wait.length >= 0 else 0) >= 0
            return [(wait._replace(is_fixed=True), lag)] if is_forward else None
        if len(clauses := self._clauses.of(requirement) or []) != 1:
            return None
        read = {
            each: self._precedence(self._clauses.definitions.get(variable_of(each)), each >= 0) for each in clauses[0]
        }
        orders, conditions = list(filter(None, read.values())), tuple([~each for each in read if not read[each]])
        is_choice = len(orders) == 2 and all(a.later == b.earlier for (a, _), (b, _) in permutations(orders))
        if not is_choice or len(conditions) > _MOST_CONDITIONS:
            return None
        return [(wait._replace(conditions=conditions), lag) for wait, lag in orders]

    def _precedence(self, comparison: Relation | None, holds: bool) -> tuple[Wait, int] | None:
        """If it says `earlier + length + lag <= later`."""
        if type(comparison) is not Sum or comparison.relation != "<=":
            return None
        terms = zip(comparison.inputs, comparison.weights, strict=True)
        match sorted(
            (weight if holds else -weight, variable not in self._starts, variable) for variable, weight in terms
        ):
            case [(-1, False, later), (1, False, earlier)]:
                wait = Wait(later, earlier)
            case [(-1, False, later), (1, False, earlier), (1, True, length)]:
                wait = Wait(later, earlier, length)
            case _:
                return None
        return wait, comparison.constant if holds else 1 - comparison.constant
