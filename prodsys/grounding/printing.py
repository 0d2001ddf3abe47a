"""Writes the literals of a ground task, before its pruning, in the words of its program."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.grounding.grounder import Grounding
from prodsys.language.printing import Printer

if TYPE_CHECKING:
    from prodsys.grounding.numeric.printing import TermPrinter


class GroundPrinter:
    """A literal that stands for a nested condition is written as a formula, cut short where that is long."""

    def __init__(self, grounding: Grounding) -> None:
        self._grounding = grounding

    def literal(self, literal: int) -> str:
        is_gate = bool(self._grounding.circuit.inputs(literal >> 1))  # its atom stands for its negation
        return self._formula(literal ^ is_gate, 3)

    @cached_property
    def terms(self) -> TermPrinter:
        from prodsys.grounding.numeric.printing import TermPrinter

        return TermPrinter(self._grounding, self.literal)

    def _formula(self, literal: int, depth: int) -> str:
        if literal in self._names or literal ^ 1 in self._names:
            return self._names.get(literal) or f"not {self._names[literal ^ 1]}"
        numbers = self._grounding.task.numbers
        if numbers and numbers.terms[literal >> 1] >= 0:
            return self.terms.comparison(literal)
        inputs = self._grounding.circuit.inputs(literal >> 1)
        parts = [self._formula(each ^ (literal & 1), depth - 1) for each in inputs[: 4 if depth else 0]]
        if len(parts) < len(inputs):
            parts.append("...")
        return f"({(' or ' if literal & 1 else ' and ').join(parts)})"

    @cached_property
    def _names(self) -> dict[int, str]:
        printer, relations = Printer(self._grounding.program), self._grounding.literals.items()
        # Basic facts come first, and keep their names where a derived fact means the same.
        names = {
            literal: printer.fact(name, row) for name, rows in reversed(relations) for row, literal in rows.items()
        }
        for literal in range(2, 2 * self._grounding.task.basic_count, 2):
            names.pop(literal ^ 1, None)
        return names
