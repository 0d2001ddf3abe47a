"""Writes the literals of a pruned ground task in the words of its program."""

from __future__ import annotations

from functools import cached_property

from prodsys.grounding.grounder import Grounding
from prodsys.grounding.relevance import Pruner
from prodsys.language.printing import Printer
from prodsys.language.program import Program


class LiteralPrinter:
    """A literal that stands for a nested condition is written as a formula, cut short where that is long."""

    def __init__(self, program: Program, grounding: Grounding, pruner: Pruner) -> None:
        self._program = program
        self._grounding = grounding
        self._pruner = pruner

    def literal(self, literal: int) -> str:
        original = self._originals[literal >> 1]
        is_gate = bool(self._grounding.circuit.inputs(original >> 1))  # its atom stands for its negation
        return self._formula(original ^ (literal & 1) ^ is_gate, 3)

    def _formula(self, literal: int, depth: int) -> str:
        if literal in self._names or literal ^ 1 in self._names:
            return self._names.get(literal) or f"not {self._names[literal ^ 1]}"
        inputs = self._grounding.circuit.inputs(literal >> 1)
        parts = [self._formula(each ^ (literal & 1), depth - 1) for each in inputs[: 4 if depth else 0]]
        if len(parts) < len(inputs):
            parts.append("...")
        return f"({(' or ' if literal & 1 else ' and ').join(parts)})"

    @cached_property
    def _names(self) -> dict[int, str]:
        printer, relations = Printer(self._program), self._grounding.literals.items()
        # Basic facts come first, and keep their names where a derived fact means the same.
        names = {
            literal: printer.fact(name, row) for name, rows in reversed(relations) for row, literal in rows.items()
        }
        for literal in range(2, 2 * self._grounding.task.basic_count, 2):
            names.pop(literal ^ 1, None)
        return names

    @cached_property
    def _originals(self) -> list[int]:
        return [literal for literal in range(0, len(self._pruner.renamed), 2) if self._pruner.renamed[literal] >= 0]
