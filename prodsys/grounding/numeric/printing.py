"""Writes variables and comparisons: `battery(v1) >= 95`, or `van(v1).load + 4 <= 30` if a fact has several fields."""

from __future__ import annotations

from collections.abc import Callable

from prodsys.grounding.grounder import Grounding
from prodsys.grounding.numeric import numbers
from prodsys.grounding.numeric.families import column_of
from prodsys.grounding.numeric.terms import SIGNS
from prodsys.language.printing import Printer
from prodsys.language.values import untyped_form, written

_SHOWN = 4  # operands of a sum
_SIGNS = {kind: sign for sign, kind in SIGNS.items()} | {numbers.AT_LEAST: ">="}
_FOLDS = {numbers.SUM: "sum", numbers.CHAIN: "sum", numbers.MIN: "min", numbers.MAX: "max"}


def number_text(value: float) -> str:
    return written(untyped_form(value))


class TermPrinter:
    def __init__(self, grounding: Grounding, literal: Callable[[int], str]) -> None:
        assert grounding.task.numbers and grounding.arithmetic
        self._program, self._literal, self._numbers = grounding.program, literal, grounding.task.numbers
        self._variables = list(grounding.arithmetic.variables)

    def variable(self, variable: int) -> str:
        family, key = self._variables[variable]
        name, column = column_of(family)
        relation, text = self._program.relations[name], Printer(self._program).fact(name, key)
        if len(relation.fields) == len(key) + 1:
            return text
        return f"{text}.{relation.fields[column].name}" if relation.declared else f"field {column + 1} of {text}"

    def comparison(self, literal: int) -> str:
        """With a constant on the right."""
        left, right = self._operands(self._numbers.terms[literal >> 1])
        if self._numbers.kinds[left] == numbers.CONSTANT:
            return f"{self._term(right)} {'>' if literal & 1 else '<='} {self._term(left)}"
        return f"{self._term(left)} {'<' if literal & 1 else '>='} {self._term(right)}"

    def _operands(self, term: int) -> list[int]:
        return list(self._numbers.operands[self._numbers.starts[term] : self._numbers.starts[term + 1]])

    def _term(self, term: int, is_operand: bool = False) -> str:
        kind, constant, operands = self._numbers.kinds[term], self._numbers.constants[term], self._operands(term)
        if kind == numbers.CONSTANT:
            return number_text(constant)
        if kind == numbers.VARIABLE:
            return self.variable(int(constant))
        if kind == numbers.ATOM:
            return f"(1 if {self._literal(2 * int(constant))} else 0)"
        if kind == numbers.IF:
            test, chosen, otherwise = map(self._term, operands)
            return f"({chosen} if {test} else {otherwise})"
        name = _SIGNS.get(kind) or _FOLDS.get(kind) or self._numbers.functions[int(constant)]
        if name[0].isalpha():
            return f"{name}({', '.join([*map(self._term, operands[:_SHOWN]), *['...'][: len(operands) > _SHOWN]])})"
        text = f"{self._term(operands[0], True)} {name} {self._term(operands[1], True)}"
        return f"({text})" if is_operand else text
