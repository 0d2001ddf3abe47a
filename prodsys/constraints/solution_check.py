"""Checks solutions against the constraints as they are written, through the matcher and not the model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any

from prodsys.constraints import semantics
from prodsys.constraints.flatten.conditions import Splitter
from prodsys.constraints.model import Model
from prodsys.constraints.rounding import in_decimals, plain
from prodsys.constraints.semantics import Places, as_number
from prodsys.constraints.substitution import Substitution
from prodsys.errors import RunError
from prodsys.language.decimals import in_decimal_form
from prodsys.language.values import Value
from prodsys.matching import runtime
from prodsys.matching.context import ONCE, Origin
from prodsys.matching.queries import Matcher


class _Values(dict[Any, Value]):
    """One declaration's values by index."""

    def __init__(self, read: Callable[[Value], Value]) -> None:
        self._read = read

    def __missing__(self, index: object) -> Value:
        if self:
            parts = zip(self._dimensions, index if isinstance(index, tuple) else (index,), strict=True)
            found = tuple([members[places.of(part)] for (members, places), part in parts])
            return self[found if isinstance(index, tuple) else found[0]]
        raise runtime.NoValue("there is no such index")

    @cached_property
    def _dimensions(self) -> list[tuple[list[Value], Places]]:
        columns = zip(*(index if isinstance(index, tuple) else (index,) for index in self), strict=True)
        sets = [list(dict.fromkeys(column)) for column in columns]
        return [(members, Places(map(self._read, members))) for members in sets]


class Checker:
    def __init__(self, matcher: Matcher, model: Model, with_objective: bool) -> None:
        program = matcher.program
        self._splitter = splitter = Splitter(matcher, model)
        self._has_fractions = model.has_fractions
        self._values = {name: _Values(splitter.read) for name in program.decisions}
        self._parts = []
        start = 0
        for name, slots in groupby(model.slots, key=lambda slot: slot.name):
            indexes = [slot.indexes[0] if len(slot.indexes) == 1 else slot.indexes for slot in slots]
            self._parts.append((self._values[name], indexes, slice(start, start + len(indexes))))
            start += len(indexes)
        substitution = Substitution(matcher, splitter, self._values, model.has_fractions)
        query = substitution.matcher.query
        self._tests = [
            (
                query(Origin("a constraint", each.position), (), substitution.conditions(each.conditions, {}), ()),
                each.position,
            )
            for each in program.constraints
        ]
        self._objective = None
        self._places = program.objective.places if program.objective else None
        if with_objective and (objective := program.objective):
            value = substitution.expression(objective.value, {})
            self._objective = query(Origin("the objective", objective.position), (), (), (value,))

    def check(self, row: Sequence[Value]) -> Value:
        """Given each slot's value, return the objective's, or None. It is infinite if no float can hold it."""
        if self._has_fractions:
            row = list(map(self._splitter.read, row))
        for values, indexes, part in self._parts:
            values.update(zip(indexes, row[part], strict=True))
        for test, position in self._tests:
            if next(test(ONCE), None) is None:
                hint = "this is a fault in prodsys, unless a supplied function is not pure"
                raise RunError("a solution that was found breaks this constraint", position, hint)
        if not self._objective:
            return None
        value = as_number(next(self._objective(ONCE))[0])
        try:
            return plain(value) if self._places is None else in_decimal_form(self._places, in_decimals(value))
        except OverflowError:
            return inf if semantics.operate(">", value, 0) else -inf
