"""Translates expressions over numbers that change. PDDL has only + - * /, so a choice becomes several cases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise
from typing import NamedTuple, Protocol

from prodsys.ecosystem.pddl.sexpr import Form, all_of, numeral
from prodsys.errors import InputError, Position
from prodsys.grounding.numeric.families import read_by
from prodsys.language import nodes
from prodsys.language.nodes import Expression

_MOST_CASES = 64
_LARGEST_POWER = 8


class Case(NamedTuple):
    """An expression's value where the conditions hold. No two of its cases hold at once."""

    when: tuple[Form, ...]
    value: Form


class Surroundings(Protocol):
    """The list of conditions under which an expression stands."""

    def fixed_number(self, expression: Expression, position: Position) -> Form | None:
        """None if it depends on the state."""

    def number(self, family: str, key: Iterable[Expression], position: Position) -> Form: ...

    def holds(self, test: nodes.Exists) -> Form: ...

    def matches(
        self, aggregate: nodes.Aggregate, position: Position
    ) -> Iterator[tuple[tuple[Form, ...], Surroundings]]:
        """For each match that it could have: when it has that one, and what its element stands under."""


def comparison(test: nodes.OperatorChain, scope: Surroundings, position: Position) -> Form:
    parts = []
    sides = [cases_of(operand, scope, position) for operand in test.operands]
    for sign, (left, right) in zip(test.operators, pairwise(sides), strict=True):
        ways = [
            all_of((*when, value))
            for when, value in _combined("=" if sign in ("==", "!=") else sign, left, right, position, sign == "!=")
        ]
        parts.append(ways[0] if len(ways) == 1 else ("or", *ways))
    return all_of(parts)


def update(target: Form, value: Form) -> Form:
    """Planners know most about increases and decreases."""
    if value[0] in ("+", "-") and len(value) == 3 and value[1] == target:
        return "increase" if value[0] == "+" else "decrease", target, value[2]
    return ("increase", target, value[1]) if value[0] == "+" and value[2] == target else ("assign", target, value)


def cases_of(node: Expression, scope: Surroundings, position: Position) -> list[Case]:
    def cases(part: Expression) -> list[Case]:
        return cases_of(part, scope, position)

    if fixed := scope.fixed_number(node, position):
        return [Case((), fixed)]
    match node:
        case nodes.Coercion(operand) | nodes.Unary("+", operand) | nodes.Call("float", (operand,), True):
            return cases(operand)
        case nodes.Unary("-", operand):
            return [Case(when, ("-", value)) for when, value in cases(operand)]
        case nodes.OperatorChain(signs, (first, *others)) if set(signs) <= {"+", "-", "*", "/"}:
            found = cases(first)
            for sign, operand in zip(signs, others, strict=True):
                found = _combined(sign, found, cases(operand), position)
            return found
        case nodes.OperatorChain(("**",), (base, nodes.Literal(int(power)))) if 0 < power <= _LARGEST_POWER:
            return [Case(when, reduce(lambda a, b: ("*", a, b), [value] * power)) for when, value in cases(base)]
        case nodes.Call("abs", (operand,), True):
            return [each for w, v in cases(operand) for each in _choice(w, (">=", v, numeral(0)), v, ("-", v))]
        case nodes.Call("min" | "max" as function, operands, True):
            return _extreme(function, map(cases, operands), position)
        case nodes.Conditional(test, chosen, otherwise):
            holds = scope.holds(test)
            return _under((holds,), cases(chosen)) + _under((("not", holds),), cases(otherwise))
        case nodes.Aggregate():
            return _aggregated(node, scope, position)
    raise lacks(_name_of(node), position)


def lacks(what: str, position: Position) -> InputError:
    hint = "it has + - * / and comparisons; or bound the numbers with a type, for a classical export"
    return InputError(f"numeric PDDL cannot express {what}", position, hint)


def _name_of(node: Expression) -> str:
    if isinstance(node, nodes.OperatorChain):
        return f"`{next(sign for sign in node.operators if sign not in ('*', '/'))}` on a number that changes"
    return f"`{node.function}` of a number that changes" if isinstance(node, nodes.Call) else "this value"


def _aggregated(node: nodes.Aggregate, scope: Surroundings, position: Position) -> list[Case]:
    if read := read_by(node):
        return [Case((), scope.number(*read, position))]
    element = nodes.Literal(1) if node.function == "count" else node.element
    matches = [(when, cases_of(element, inner, position)) for when, inner in scope.matches(node, position)]
    if node.function == "the":
        return [each for when, cases in matches for each in _under(when, cases)]
    if node.function in ("sum", "count"):
        terms = [
            [*_under(when, cases), Case((("not", all_of(when)),), numeral(0))] if when else cases
            for when, cases in matches
        ]
        while len(terms) > 1:  # by halves, so that a long sum is not nested deeply
            pairs = [terms[place : place + 2] for place in range(0, len(terms), 2)]
            terms = [_combined("+", pair[0], pair[1], position) if pair[1:] else pair[0] for pair in pairs]
        return terms[0] if terms else [Case((), numeral(0))]
    if node.function in ("min", "max") and matches and not any(when for when, _ in matches):
        return _extreme(node.function, (cases for _, cases in matches), position)
    raise lacks(f"this `{node.function}` over facts that change", position)


def _under(conditions: tuple[Form, ...], cases: list[Case]) -> list[Case]:
    return [Case(conditions + when, value) for when, value in cases]


def _choice(when: tuple[Form, ...], test: Form, chosen: Form, otherwise: Form) -> list[Case]:
    return [Case((*when, test), chosen), Case((*when, ("not", test)), otherwise)]


def _extreme(function: str, operands: Iterable[list[Case]], position: Position) -> list[Case]:
    def better(left: list[Case], right: list[Case]) -> list[Case]:
        tests = _combined("<=" if function == "min" else ">=", left, right, position)
        return [each for when, test in tests for each in _choice(when, test, test[1], test[2])]

    return reduce(better, operands)


def _combined(sign: str, left: list[Case], right: list[Case], position: Position, negated: bool = False) -> list[Case]:
    found = []
    for one in left:
        for other in right:
            when, value = tuple(dict.fromkeys(one.when + other.when)), (sign, one.value, other.value)
            if not any(("not", each) in when for each in when):
                found.append(Case(when, ("not", value) if negated else value))
    if len(found) > _MOST_CASES:
        message = f"numeric PDDL cannot express this in {_MOST_CASES} cases, as it has no choices, `min` or `sum`"
        raise InputError(message, position, "keep that value in a fact of its own, which the operators update")
    return found
