"""Reads the sums over 0/1 variables that flattening makes of `and`, `or` and `not` as logic again."""

from __future__ import annotations

from collections import Counter
from typing import NamedTuple, TypeAlias

from prodsys.constraints.model import Model, Relation, Sum

Literal: TypeAlias = int  # a 0/1 variable for its being 1, and `~variable` for its being 0
_MOST_REPEATED = 3  # literals of an `or` that is written out in each of several clauses


class Gate(NamedTuple):
    """An `or` of the literals, or else an `and`."""

    is_or: bool
    literals: list[Literal]


def variable_of(literal: Literal) -> int:
    return max(literal, ~literal)


class Clauses:
    def __init__(self, model: Model) -> None:
        self.is_boolean = [domain[0] >= 0 and domain[-1] <= 1 for domain in model.domains]
        self.definitions = {each.target: each.relation for each in model.constraints if each.target is not None}
        self.uses = Counter([variable for each in model.constraints for variable in each.relation.inputs])
        self._gates: dict[int, Gate | None] = {}

    def gate(self, relation: Relation | None) -> Gate | None:
        if type(relation) is not Sum or relation.relation == "value":
            return None
        inputs, weights, constant, sign = relation
        if not inputs or not all(map(self.is_boolean.__getitem__, inputs)):
            return None
        if sign != "<=":
            if weights != (1,) or constant not in (0, -1):
                return None
            return Gate(True, [inputs[0] if (constant < 0) == (sign == "==") else ~inputs[0]])
        sizes = list(map(abs, weights))
        total, least = sum(sizes), min(sizes)
        slack = (total - sum(weights)) // 2 - constant  # how far the sum may rise from its least
        if not (total - least <= slack < total or 0 <= slack < least):
            return None
        literals = [~each if weight > 0 else each for each, weight in zip(inputs, weights, strict=True)]
        return Gate(slack >= total - least, literals)

    def of(self, requirement: Relation) -> list[list[Literal]] | None:
        """Clauses that say the same, with nested `or`s and `and`s opened; None if it is no logic."""
        if (gate := self.gate(requirement)) is None:
            return None
        pending = [gate.literals] if gate.is_or else [[each] for each in gate.literals]
        clauses, split = [], set()
        while pending:
            clause = self._opened(pending.pop())
            if len(clause) == 1 and (inner := self.gate_of(clause[0])) and not inner.is_or:
                pending += ([each] for each in inner.literals if each not in split)
                split.update(inner.literals)
            else:
                clauses.append(clause)
        return clauses

    def _opened(self, literals: list[Literal]) -> list[Literal]:
        clause, seen, pending = [], set(literals), literals[:]
        for literal in pending:
            gate = self.gate_of(literal)
            if gate and gate.is_or and (len(gate.literals) <= _MOST_REPEATED or self.uses[variable_of(literal)] == 1):
                pending += (each for each in gate.literals if each not in seen)
                seen.update(gate.literals)
            else:
                clause.append(literal)
        return clause

    def gate_of(self, literal: Literal) -> Gate | None:
        variable = variable_of(literal)
        if variable not in self._gates:
            self._gates[variable] = self.gate(self.definitions.get(variable))
        gate = self._gates[variable]
        if gate is None or literal >= 0:
            return gate
        return Gate(not gate.is_or or len(gate.literals) == 1, [~each for each in gate.literals])
