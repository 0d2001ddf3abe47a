"""Composes the arithmetic of a step's end with that of its start, so that both can be computed before the step."""

from __future__ import annotations

from prodsys.grounding.circuit import Circuit
from prodsys.grounding.numeric.arithmetic import Arithmetic
from prodsys.grounding.numeric.numbers import ADD, DIVIDE, VARIABLE


class Composition:
    """`first` is always the literals of a start's assignments."""

    def __init__(self, arithmetic: Arithmetic, circuit: Circuit) -> None:
        self._arithmetic, self._terms, self._circuit = arithmetic, arithmetic.terms, circuit
        self._assigned = {literal: pair for pair, literal in arithmetic.assignments.items()}
        self._compared = {literal: term for term, literal in arithmetic.comparisons.items()}

    def comparison(self, literal: int, first: list[int]) -> int:
        """The literal that holds before the start just if this one holds after it."""
        values = dict(map(self._assigned.__getitem__, first))
        left, right = (self._earlier(side, values) for side in self._terms.operands[self._compared[literal & ~1]])
        return self._arithmetic.at_least(left, right) ^ (literal & 1)

    def assignment(self, literal: int, first: list[int]) -> int:
        """The one that does what this does after the start; -1 if the two cancel out."""
        variable, term = self._assigned[literal]
        term = self._earlier(term, dict(map(self._assigned.__getitem__, first)))
        if self._terms.linear(term) == ({variable: 1}, 0):
            return -1
        assignments = self._arithmetic.assignments
        if (variable, term) not in assignments:
            assignments[variable, term] = self._circuit.new_atom()
        return assignments[variable, term]

    def _earlier(self, term: int, values: dict[int, int]) -> int:
        terms = self._terms
        if values.keys().isdisjoint(terms.slopes(term)):
            return term
        kind, constant = terms.kinds[term], terms.constants[term]
        if kind == VARIABLE:
            return values[int(constant)]
        operands = tuple([self._earlier(operand, values) for operand in terms.operands[term]])
        return terms.binary(kind, *operands) if ADD <= kind <= DIVIDE else terms.term(kind, constant, operands)
