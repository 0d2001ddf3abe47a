"""Writes the literals and the states of a pruned ground task in the words of its program."""

from __future__ import annotations

from functools import cached_property

from prodsys.grounding.grounder import Grounding
from prodsys.grounding.printing import GroundPrinter
from prodsys.grounding.relevance import Pruner
from prodsys.planning.ground_space import GroundSpace


class LiteralPrinter:
    def __init__(self, grounding: Grounding, pruner: Pruner) -> None:
        self._printer = GroundPrinter(grounding)
        self._pruner = pruner

    def literal(self, literal: int) -> str:
        return self._printer.literal(self._originals[literal >> 1] ^ (literal & 1))

    def state(self, space: GroundSpace, state: int) -> list[str]:
        """Its facts that can change, and its numbers."""
        task = space.task
        atoms = [atom for atom in sorted(space.atoms(state)) if atom < task.basic_count]
        if task.numbers is None:
            return [self.literal(2 * atom) for atom in atoms]
        assigned, terms = set(task.numbers.targets), task.numbers.terms
        return [self.literal(2 * atom) for atom in atoms if terms[atom] < 0] + [
            f"{self._printer.terms.variable(variable)} = {self._printer.terms.number(variable, value)}"
            for variable, value in enumerate(space.numbers(state))
            if variable in assigned
        ]

    @cached_property
    def _originals(self) -> dict[int, int]:
        renamed = self._pruner.renamed
        return {renamed[literal] >> 1: literal for literal in range(0, len(renamed), 2)}
