"""Grounds the arithmetic of a program that has decimals. A variable of decimals holds a whole number of units."""

from __future__ import annotations

from collections.abc import Mapping

from prodsys.grounding.formulas import Bindings, Formulas
from prodsys.grounding.numeric.amounts import MOST_PLACES, Amounts, fraction_met, too_many_places, units_of
from prodsys.grounding.numeric.arithmetic import Arithmetic
from prodsys.grounding.numeric.families import column_of
from prodsys.grounding.numeric.numbers import VARIABLE
from prodsys.grounding.task import Ungroundable
from prodsys.language import nodes
from prodsys.language.decimals import decimal_of
from prodsys.language.program import Field
from prodsys.language.values import Row, Value

_USUAL_PLACES = 6  # a field that allows more is unlikely to use them all


class DecimalArithmetic(Arithmetic):
    """`places` has those of each family of decimals. They start from the `least` and from what is there at first."""

    def __init__(
        self, formulas: Formulas, values: Mapping[tuple[str, Row], Value], basic_count: int, least: Mapping[str, int]
    ) -> None:
        super().__init__(formulas, values, basic_count)
        self._operations = self.amounts = Amounts(self.terms, self._may_be_whole)
        self._called = self._called | {"decimal", nodes.FORMED}
        self.places = dict(least)
        for (family, _), value in values.items():
            if self.field(family).is_decimal:
                self.places[family] = max(self._places(family), units_of(value)[1])
        self._wanted: dict[str, int] = {}
        self._names: list[tuple[str, Row]] = []

    def field(self, family: str) -> Field:
        relation, column = column_of(family)
        return self._program.relations[relation].fields[column]

    def wider_places(self) -> Mapping[str, int]:
        if self._wanted:
            return self.places | self._wanted
        assigned: dict[int, list[int]] = {}
        for variable, term in self.assignments:
            assigned.setdefault(variable, []).append(term)
        for variable in self.amounts.taken_for_whole:  # which grows
            if variable not in self._whole and not all(map(self.amounts.is_whole, assigned.get(variable, ()))):
                raise fraction_met()
        return {}

    def initial(self) -> list[float]:
        found = super().initial()
        for (family, _), variable in self.variables.items():
            if self.field(family).is_decimal:
                units, places = units_of(found[variable])
                found[variable] = units_of(units * 10 ** (self._places(family) - places))[0]
        return found

    def column(self, table: Bindings, node: nodes.Expression) -> list[int]:
        return list(map(self.amounts.as_float, self._column(table, node)))

    def _places(self, family: str) -> int:
        allowed = self.field(family).places or 0
        return self.places.setdefault(family, allowed if allowed <= _USUAL_PLACES else 0)

    def _may_be_whole(self, variable: int) -> bool:
        if len(self._names) < len(self.variables):
            self._names = list(self.variables)
        return bool(self.values.get(self._names[variable], 0) % 1 == 0)

    def _number(self, family: str, key: Row) -> int:
        if not self.field(family).is_decimal:
            return super()._number(family, key)
        if (variable := self.variables.get((family, key))) is None:
            return self.amounts.constant(decimal_of(self.values.get((family, key), 0)))
        return self.amounts.variable(self.terms.term(VARIABLE, variable), self._places(family))

    def _assigned(self, table: Bindings, family: str, value: nodes.Expression) -> list[int]:
        if not (field := self.field(family)).is_decimal:
            return self.column(table, value)
        found, places = self._column(table, value), self._places(family)
        stored = {each: self.amounts.stored(each, field.places) for each in dict.fromkeys(found)}
        needed = max(map(self.amounts.places, stored.values()), default=0)
        if needed > MOST_PLACES:
            raise too_many_places()
        if needed > places:
            places = self._wanted[family] = max(needed, self._wanted.get(family, 0))
        return [self.amounts.units(stored[each], places) for each in found]

    def _checked(self, table: Bindings, field: Field, found: list[int]) -> list[int]:
        if field.is_decimal and not field.has_members:
            return [self.amounts.stored(each, field.places) for each in found]
        if field.is_decimal or (field.type == "any" and min(found, default=0) < 0):
            raise Ungroundable(f"a decimal that changes goes into a field of the type {field.type}")
        return super()._checked(table, field, list(map(self.amounts.as_float, found)))
