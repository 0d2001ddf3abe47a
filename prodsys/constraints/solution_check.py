"""Checks solutions against the constraints as they are written, through the matcher and not the model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import groupby
from math import inf
from typing import Any

from prodsys.constraints import semantics
from prodsys.constraints.flatten.conditions import Splitter
from prodsys.constraints.model import Model
from prodsys.constraints.objective_terms import as_written, terms_of
from prodsys.constraints.results import ObjectiveTerm
from prodsys.constraints.rounding import Rounded, in_decimals, plain
from prodsys.constraints.semantics import Places, as_number
from prodsys.constraints.substitution import Substitution
from prodsys.errors import Position, RunError
from prodsys.language.decimals import Decimal, in_decimal_form
from prodsys.language.nodes import Conditions, Expression
from prodsys.language.values import Value, to_python
from prodsys.matching import runtime
from prodsys.matching.context import ONCE, Origin, Query, named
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
        self._substitution = Substitution(matcher, splitter, self._values, model.has_fractions)
        self._tests = [
            (self.query(each.conditions, (), (), each.position), each.position) for each in program.constraints
        ]
        self._objective = None
        self._places = program.objective.places if program.objective else None
        self.sense = program.objective.keyword if with_objective and program.objective else None
        self._terms: list[tuple[str, str, Query]] = []
        if with_objective and (objective := program.objective):
            origin = Origin("the objective", objective.position)

            def query_of(value: Expression) -> Query:
                return self._substitution.matcher.query(origin, (), (), (self._substitution.expression(value, {}),))

            self._objective = query_of(objective.value)
            self._text = as_written(objective.value, program)
            if len(terms := terms_of(objective.value, program)) > 1:
                self._terms = [(sign, as_written(term, program, sign), query_of(term)) for sign, term in terms]

    def query(self, conditions: Conditions, given: Sequence[str], results: Sequence[str], at: Position) -> Query:
        """One that reads the values that were last assigned."""
        rewritten = self._substitution.conditions(conditions, dict.fromkeys(given))
        return self._substitution.matcher.query(
            Origin("a constraint", at), named(given), rewritten, named(results), every_fact=bool(results)
        )

    def assign(self, row: Sequence[Value]) -> None:
        if self._has_fractions:
            row = list(map(self._splitter.read, row))
        for values, indexes, part in self._parts:
            values.update(zip(indexes, row[part], strict=True))

    def check(self, row: Sequence[Value]) -> Value:
        """Given each slot's value, return the objective's, or None. It is infinite if no float can hold it."""
        self.assign(row)
        for test, position in self._tests:
            if next(test(ONCE), None) is None:
                hint = "this is a fault in prodsys, unless a supplied function is not pure"
                raise RunError("a solution that was found breaks this constraint", position, hint)
        return self._shown(as_number(next(self._objective(ONCE))[0])) if self._objective else None

    def terms(self, objective: Value) -> tuple[ObjectiveTerm, ...]:
        """Of the solution that was last checked. A difference of dates is one term."""
        found = []
        for sign, text, query in self._terms:
            if not isinstance(value := as_number(next(query(ONCE))[0]), int | float | Fraction | Decimal | Rounded):
                break
            signed = to_python(self._shown(semantics.operate(sign, 0, value)))
            found.append(ObjectiveTerm(text, signed))
        return tuple(found) if len(found) == len(self._terms) > 0 else (ObjectiveTerm(self._text, objective),)

    def _shown(self, value: Value) -> Value:
        try:
            return plain(value) if self._places is None else in_decimal_form(self._places, in_decimals(value))
        except OverflowError:
            return inf if semantics.operate(">", value, 0) else -inf
