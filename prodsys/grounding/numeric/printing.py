"""Writes variables and comparisons: `battery(v1) >= 95`, or `van(v1).load + 4 <= 30` if a fact has several fields."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from prodsys.grounding.grounder import Grounding
from prodsys.grounding.numeric import numbers
from prodsys.grounding.numeric.decimal_arithmetic import DecimalArithmetic
from prodsys.grounding.numeric.families import column_of
from prodsys.grounding.numeric.terms import NAMES
from prodsys.language.decimals import Decimal
from prodsys.language.printing import Printer
from prodsys.language.values import Value, untyped_form, written

_SHOWN = 4  # operands of a sum


class TermPrinter:
    def __init__(self, grounding: Grounding, literal: Callable[[int], str]) -> None:
        assert grounding.task.numbers and grounding.arithmetic
        self._program, self._literal, self._numbers = grounding.program, literal, grounding.task.numbers
        self._variables = list(grounding.arithmetic.variables)
        self._decimals = grounding.arithmetic if isinstance(grounding.arithmetic, DecimalArithmetic) else None
        self._origins = self._decimals.amounts.origins if self._decimals else {}

    def variable(self, variable: int) -> str:
        family, key = self._variables[variable]
        name, column = column_of(family)
        relation, text = self._program.relations[name], Printer(self._program).fact(name, key)
        if len(relation.fields) == len(key) + 1:
            return text
        return f"{text}.{relation.fields[column].name}" if relation.declared else f"field {column + 1} of {text}"

    def number(self, variable: int, held: float) -> str:
        """The value of a variable that holds this."""
        family = self._variables[variable][0]
        if not self._decimals or not (field := self._decimals.field(family)).is_decimal:
            return _text(held)
        places = self._decimals.places[family]
        return str(Decimal(round(held), places, places).showing(field.places or 0))

    def comparison(self, literal: int) -> str:
        """With a constant on the right."""
        term = self._numbers.terms[literal >> 1]
        left, right = self._parts(term)[1]
        if self._decimals and term not in self._origins and 0 in (self._value(left), self._value(right)):
            left, right = (self._decimals.amounts.counted.get(each, each) for each in (left, right))  # for a sign
        if self._value(left) is not None:
            return f"{self._term(right)} {'>' if literal & 1 else '<='} {self._term(left)}"
        return f"{self._term(left)} {'<' if literal & 1 else '>='} {self._term(right)}"

    def _value(self, operand: int) -> Value:
        if self._decimals and operand < 0:
            return self._decimals.amounts.value(operand)
        return self._numbers.constants[operand] if self._numbers.kinds[operand] == numbers.CONSTANT else None

    def _parts(self, operand: int) -> tuple[str, Sequence[int]]:
        """Its operation and its operands, as the program has them."""
        if operand in self._origins:
            return self._origins[operand]
        kinds, starts = self._numbers.kinds, self._numbers.starts
        name = NAMES.get(kinds[operand]) or self._numbers.functions[int(self._numbers.constants[operand])]
        return name, self._numbers.operands[starts[operand] : starts[operand + 1]]

    def _term(self, term: int, is_operand: bool = False) -> str:
        if (value := self._value(term)) is not None:
            return _text(value)
        if term >= 0 and self._numbers.kinds[term] == numbers.VARIABLE:
            return self.variable(int(self._numbers.constants[term]))
        if term >= 0 and self._numbers.kinds[term] == numbers.ATOM:
            return f"(1 if {self._literal(2 * int(self._numbers.constants[term]))} else 0)"
        name, operands = self._parts(term)
        if not name:  # a conversion
            return self._term(operands[0], is_operand)
        if name == "if":
            test, chosen, otherwise = map(self._term, operands)
            return f"({chosen} if {test} else {otherwise})"
        if name[0].isalpha():
            return f"{name}({', '.join([*map(self._term, operands[:_SHOWN]), *['...'][: len(operands) > _SHOWN]])})"
        text = f"{self._term(operands[0], True)} {name} {self._term(operands[1], True)}"
        return f"({text})" if is_operand else text


def _text(value: Value) -> str:
    return str(value) if type(value) in (Decimal, str) else written(untyped_form(value))
