"""The numeric part of a ground task."""

from __future__ import annotations

from array import array
from collections.abc import Sequence

from prodsys.containers import ints
from prodsys.language.values import EXACT_IN_FLOAT, Value
from prodsys.tuples import NamedTuple

# The kinds of term. The first three have no operands, and a `constant`: the value, the variable or the basic atom.
# That of a `CALL` is its place in `functions`. A test is 1 or 0, and whatever would be an error is NaN.
# A `SUM` is exact, and a `CHAIN` adds from left to right.
CONSTANT, VARIABLE, ATOM, ADD, SUBTRACT, MULTIPLY, DIVIDE, AT_LEAST, IF, SUM, CHAIN, MIN, MAX, CALL = range(14)


def is_exact(value: Value) -> bool:
    """Whether it is a number that a float can hold."""
    return type(value) is float or (type(value) is int and abs(value) <= EXACT_IN_FLOAT)


class Numbers(NamedTuple):
    """Variables, and terms over them. Term t has the operands `operands[starts[t]:starts[t + 1]]`, which precede it.

    An atom with a term in `terms` and no variable in `targets` is a *comparison*: it holds just where its term is 1,
    and the task's `results` only say which rules may change it. One with both is an *assignment*, which is never
    true: a rule that has it among its results gives the variable the value that the term had before the step.
    """

    initial: array[float]
    kinds: array[int]
    constants: array[float]
    starts: array[int]
    operands: array[int]
    functions: tuple[str, ...]
    terms: array[int]
    targets: array[int]
    amounts: array[float]  # what an assignment always adds; 0 for a comparison that is linear in variables; else NaN
    floors: array[float]  # by variable, the least that it can be
    # Whether only the program itself can judge an error, or a result past 2**53.
    # PDDL has only floats, and guards its divisions.
    is_strict: bool

    def comparisons(self) -> list[int]:
        return [atom for atom, term in enumerate(self.terms) if term >= 0 > self.targets[atom]]

    def renumbered(self, renamed: Sequence[int], reachable: Sequence[int], atom_count: int) -> Numbers:
        """For a pruned task. An atom that has no new literal never changes."""
        terms, targets, amounts = ints(atom_count, -1), ints(atom_count, -1), array("d", [0]) * atom_count
        for atom, term in enumerate(self.terms):
            if term >= 0 and renamed[2 * atom] >= 0:
                new = renamed[2 * atom] >> 1
                terms[new], targets[new], amounts[new] = term, self.targets[atom], self.amounts[atom]
        kinds, constants = self.kinds[:], self.constants[:]
        for term, kind in enumerate(kinds):
            if kind == ATOM:
                literal = 2 * int(constants[term])
                if renamed[literal] >= 0:
                    constants[term] = renamed[literal] >> 1
                else:
                    kinds[term], constants[term] = CONSTANT, reachable[literal]
        return self._replace(kinds=kinds, constants=constants, terms=terms, targets=targets, amounts=amounts)


class Needs(NamedTuple):
    """What pruning cannot tell from the rules of a numeric task. All are literals."""

    reachable: list[int]  # of comparisons, which no rule needs and so none is said to give
    needed: list[int]  # the atoms that terms read, and the assignments that set a value or feed others
    carried: list[int]  # the other assignments that matter: a rule keeps them, but is not kept for them
