"""Writes a model of CP-SAT, from the optional package `ortools`, straight into its protocol buffer.

A variable is its number there. A literal is that of a 0/1 variable, or `~number` for its negation.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

from prodsys.constraints.model import Values

TRUE, FALSE = 0, ~0
WIDE = 2**31 - 1  # in ortools 9.15, tables, presolve and search can each lose solutions with values or sums past this
_LEAST, _GREATEST = -(2**63), 2**63 - 1
# What a variable is in a solution of ours, given that and the values of the earlier variables.
Meaning: TypeAlias = Callable[[Values, Sequence[int]], int]


class Expression(NamedTuple):
    weights: dict[int, int]
    constant: int = 0


def of_literal(literal: int) -> Expression:
    if literal in (TRUE, FALSE):
        return Expression({}, int(literal == TRUE))
    return Expression({literal: 1}) if literal >= 0 else Expression({~literal: -1}, 1)


def combined(parts: Iterable[tuple[int, Expression]], constant: int = 0) -> Expression:
    weights: dict[int, int] = {}
    for factor, (own, more) in parts:
        constant += factor * more
        for variable, weight in own.items():
            weights[variable] = weights.get(variable, 0) + factor * weight
    return Expression({variable: weight for variable, weight in weights.items() if weight}, constant)


def _is_true(literal: int, known: Sequence[int]) -> bool:
    return bool(known[literal]) if literal >= 0 else not known[~literal]


class ProtoWriter:
    """Every variable has a meaning in a solution of ours, so that each can be hinted."""

    def __init__(self, proto: Any) -> None:
        self.proto = proto
        self._meanings: list[Meaning] = []
        self._sizes: list[int] = []
        self._booleans: set[int] = set()
        self._conjunctions: dict[tuple[int, ...], int] = {}
        self.is_wide = False
        self.variable((1,), lambda *_: 1)

    def variable(self, domain: Sequence[int], meaning: Meaning) -> int:
        ends = [domain[0], domain[-1]]
        if len(domain) <= domain[-1] - domain[0]:
            ends[1:1] = [end for pair in pairwise(domain) if pair[0] + 1 < pair[1] for end in pair]
        self.proto.variables.add().domain.extend(ends)
        self._meanings.append(meaning)
        self._sizes.append(max(-domain[0], domain[-1]))
        self.is_wide |= self._sizes[-1] >= WIDE
        if ends == [0, 1]:
            self._booleans.add(len(self._sizes) - 1)
        return len(self._sizes) - 1

    def is_boolean(self, variable: int) -> bool:
        return variable in self._booleans

    def reach(self, expression: Expression) -> int:
        return sum([abs(weight) * self._sizes[variable] for variable, weight in expression.weights.items()])

    def constraint(self, conditions: Sequence[int] = ()) -> Any:
        """A new one, which holds wherever all the conditions do."""
        constraint = self.proto.constraints.add()
        if conditions := [each for each in conditions if each != TRUE]:
            constraint.enforcement_literal.extend(conditions)
        return constraint

    def write(self, message: Any, expression: Expression) -> None:
        """Into a field that is a linear expression."""
        self.is_wide |= self.reach(expression) + abs(expression.constant) >= WIDE
        message.vars.extend(list(expression.weights))
        message.coeffs.extend(list(expression.weights.values()))
        message.offset = expression.constant

    def compare(self, expression: Expression, sign: str, conditions: Sequence[int] = ()) -> None:
        """With 0, by "<=", ">", "==" or "!="."""
        if FALSE in conditions:
            return
        self.is_wide |= self.reach(expression) >= WIDE
        linear, zero = self.constraint(conditions).linear, -expression.constant
        linear.vars.extend(list(expression.weights))
        linear.coeffs.extend(list(expression.weights.values()))
        below, above = [_LEAST, zero - 1], [zero + 1, _GREATEST]
        linear.domain.extend({"<=": [_LEAST, zero], ">": above, "==": [zero, zero], "!=": below + above}[sign])

    def clause(self, literals: Sequence[int]) -> None:
        if TRUE not in literals:
            self.constraint().bool_or.literals.extend([each for each in literals if each != FALSE] or [FALSE])

    def all_of(self, literals: Iterable[int]) -> int:
        parts = tuple(sorted(set(literals) - {TRUE}))
        if FALSE in parts or len(parts) < 2:
            return FALSE if FALSE in parts else parts[0] if parts else TRUE
        if parts not in self._conjunctions:
            result = self.variable(range(2), lambda _, known: all(_is_true(each, known) for each in parts))
            self._conjunctions[parts] = result
            self.constraint([result]).bool_and.literals.extend(list(parts))
            self.clause([result, *[~each for each in parts]])
        return self._conjunctions[parts]

    def any_of(self, literals: Iterable[int]) -> int:
        return ~self.all_of([~each for each in literals])

    def exactly_one(self, literals: Sequence[int]) -> None:
        self.constraint().exactly_one.literals.extend(list(literals))

    def one_of(self, exclusive: Sequence[int]) -> int:
        """Of literals of which no two hold."""
        if len(exclusive) < 2:
            return exclusive[0] if exclusive else FALSE
        result = self.variable(range(2), lambda _, known: any(_is_true(each, known) for each in exclusive))
        self.exactly_one([~result, *exclusive])
        return result

    def reified(self, expression: Expression, sign: str) -> int:
        weights, constant = expression

        def holds(_: Values, known: Sequence[int]) -> bool:
            total = constant + sum([weight * known[variable] for variable, weight in weights.items()])
            return total <= 0 if sign == "<=" else total == 0

        result = self.variable(range(2), holds)
        self.compare(expression, sign, [result])
        self.compare(expression, ">" if sign == "<=" else "!=", [~result])
        return result

    def equal_to(self, expression: Expression, domain: Sequence[int]) -> int:
        weights, constant = expression
        result = self.variable(domain, lambda _, known: constant + sum([w * known[v] for v, w in weights.items()]))
        self.compare(Expression({**weights, result: -1}, constant), "==")
        return result

    def hint(self, values: Values) -> None:
        known: list[int] = []
        for meaning in self._meanings:
            known.append(int(meaning(values, known)))
        self.proto.solution_hint.vars.extend(list(range(len(known))))
        self.proto.solution_hint.values.extend(known)
