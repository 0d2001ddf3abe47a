"""Translates expressions over numbers that change. PDDL has only + - * /, so a choice becomes several cases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, reduce
from itertools import takewhile
from typing import NamedTuple, Protocol

from prodsys.ecosystem.pddl.sexpr import Form, Numeral, all_of, numeral
from prodsys.errors import InputError, Position
from prodsys.grounding.numeric.families import read_by
from prodsys.language import nodes
from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Expression

_MOST_CASES = 64
_LARGEST_POWER = 8


class Case(NamedTuple):
    """An expression's value where the conditions hold. No two of its cases hold at once."""

    when: tuple[Form, ...]
    value: Form
    places: int = 0  # of a decimal, whose `value` counts units of the last


class Surroundings(Protocol):
    """The list of conditions under which an expression stands."""

    def fixed_number(self, expression: Expression, position: Position) -> Form | None:
        """None if it depends on the state."""

    def is_fixed(self, expression: Expression) -> bool: ...

    def is_decimal(self, expression: Expression) -> bool: ...

    def places(self, position: Position) -> Mapping[str, int]:
        """Of each family of decimals. It raises unless the arithmetic on those is exact."""

    def fixed_units(self, expression: Expression, position: Position, least: int, rounding: str = "") -> Case:
        """With at least so many places; or with just those, by `floor` or `ceil`."""

    def number(self, family: str, key: Iterable[Expression], position: Position) -> Form: ...

    def holds(self, test: nodes.Exists) -> Form: ...

    def matches(
        self, aggregate: nodes.Aggregate, position: Position
    ) -> Iterator[tuple[tuple[Form, ...], Surroundings]]:
        """For each match that it could have: when it has that one, and what its element stands under."""


def comparison(test: nodes.OperatorChain, scope: Surroundings, position: Position) -> Form:
    @cache
    def side(place: int, is_exact: bool) -> list[Case]:
        return _cases(test.operands[place], scope, position, 0 if is_exact else None)

    parts = []
    for place, sign in enumerate(test.operators):
        is_exact = any(map(scope.is_decimal, test.operands[place : place + 2]))
        one, other = test.operands[place : place + 2]
        if is_exact and sign not in ("==", "!=") and scope.is_fixed(one) != scope.is_fixed(other):
            # Between two whole numbers of units, a bound may as well be one of them.
            changing = side(place + scope.is_fixed(one), True)
            rounding = "ceil" if (sign in (">=", "<")) == scope.is_fixed(other) else "floor"
            places = max((each.places for each in changing), default=0)
            bound = [scope.fixed_units(one if scope.is_fixed(one) else other, position, places, rounding)]
            left, right = (bound, changing) if scope.is_fixed(one) else (changing, bound)
        else:
            left, right = side(place, is_exact), side(place + 1, is_exact)
        cases = _combined("=" if sign in ("==", "!=") else sign, left, right, position, sign == "!=")
        ways = [all_of((*each.when, each.value)) for each in cases]
        parts.append(ways[0] if len(ways) == 1 else ("or", *ways))
    return all_of(parts)


def update(target: Form, value: Form) -> Form:
    """Planners know most about increases and decreases."""
    if value[0] in ("+", "-") and len(value) == 3 and value[1] == target:
        return "increase" if value[0] == "+" else "decrease", target, value[2]
    return ("increase", target, value[1]) if value[0] == "+" and value[2] == target else ("assign", target, value)


def cases_of(node: Expression, scope: Surroundings, position: Position, places: int | None = None) -> list[Case]:
    """Its value; or with `places`, that in units of the last of them."""
    return [Case(each.when, _in_places(each, places or 0)) for each in _cases(node, scope, position, places)]


def _cases(node: Expression, scope: Surroundings, position: Position, least: int | None) -> list[Case]:
    """It is part of arithmetic on decimals unless `least` is None. What is fixed then gets at least so many places."""

    def cases(part: Expression) -> list[Case]:
        return _cases(part, scope, position, least)

    is_decimal = scope.is_decimal(node)
    if is_decimal and least is None:
        return cases_of(node, scope, position, 0)
    places = {} if least is None else scope.places(position)
    if least is not None and scope.is_fixed(node):
        return [scope.fixed_units(node, position, least)]
    if fixed := scope.fixed_number(node, position):
        return [Case((), fixed)]
    if not is_decimal:
        least = None  # if it meets one, it is whole
    match node:
        case nodes.Coercion(operand) | nodes.Unary("+", operand):
            return cases(operand)
        case nodes.Call("float" | "decimal", (operand,), True) | nodes.Call(nodes.FORMED, (operand, *_), True):
            return cases(operand)
        case nodes.Unary("-", operand):
            return [each._replace(value=("-", each.value)) for each in cases(operand)]
        case nodes.OperatorChain(signs, (first, *others)) if set(signs) <= {"+", "-", "*", "/"}:
            if least is not None:
                return _exact_chain(node, scope, position, least if signs[0] in ("+", "-") else 0)
            found = cases(first)
            for sign, operand in zip(signs, others, strict=True):
                found = _combined(sign, found, cases(operand), position)
            return found
        case nodes.OperatorChain(("**",), (base, nodes.Literal(int(power)))) if 0 < power <= _LARGEST_POWER:
            return [Case(w, reduce(lambda a, b: ("*", a, b), [v] * power), p * power) for w, v, p in cases(base)]
        case nodes.Call("abs", (operand,), True):
            return [
                each
                for case in cases(operand)
                for each in _choice(case, (">=", case.value, numeral(0)), case.value, ("-", case.value))
            ]
        case nodes.Call("min" | "max" as function, operands, True):
            return _extreme(function, map(cases, operands), position)
        case nodes.Conditional(test, chosen, otherwise):
            holds = scope.holds(test)
            return _under((holds,), cases(chosen)) + _under((("not", holds),), cases(otherwise))
        case nodes.Aggregate() if read := read_by(node):
            return [Case((), scope.number(*read, position), places.get(read[0], 0))]
        case nodes.Aggregate():
            return _aggregated(node, scope, position, least)
    raise lacks(_name_of(node), position)


def _exact_chain(chain: nodes.OperatorChain, scope: Surroundings, position: Position, least: int) -> list[Case]:
    """What comes before its first decimal, or its first number that changes, is worked out as it is written."""
    signs, operands = chain.operators, chain.operands
    fixed = len(list(takewhile(scope.is_fixed, operands)))
    count = max(1, fixed, len(list(takewhile(lambda each: not scope.is_decimal(each), operands))))
    first = nodes.OperatorChain(signs[: count - 1], operands[:count]) if count > 1 else operands[0]
    found = _cases(first, scope, position, least)
    for sign, operand in zip(signs[count - 1 :], operands[count:], strict=True):
        if sign == "/" and not scope.is_fixed(operand):
            raise lacks("an exact quotient by a number that changes", position)
        if sign == "/":
            sign, operand = "*", nodes.OperatorChain(("/",), (nodes.Literal(Decimal(1, 0, 0)), operand))
        found = _combined(sign, found, _cases(operand, scope, position, least), position)
    return found


def _in_places(case: Case, places: int) -> Form:
    if places == case.places:
        return case.value
    factor = 10 ** abs(places - case.places)
    if isinstance(case.value, Numeral) and places > case.places and float(case.value).is_integer():
        return numeral(int(float(case.value)) * factor)
    return "*" if places > case.places else "/", case.value, numeral(factor)


def lacks(what: str, position: Position) -> InputError:
    hint = "it has + - * / and comparisons; or bound the numbers with a type, for a classical export"
    return InputError(f"numeric PDDL cannot express {what}", position, hint)


def _name_of(node: Expression) -> str:
    if isinstance(node, nodes.OperatorChain):
        return f"`{next(sign for sign in node.operators if sign not in ('*', '/'))}` on a number that changes"
    return f"`{node.function}` of a number that changes" if isinstance(node, nodes.Call) else "this value"


def _aggregated(node: nodes.Aggregate, scope: Surroundings, position: Position, least: int | None) -> list[Case]:
    element = nodes.Literal(1) if node.function == "count" else node.element
    matches = [(when, _cases(element, inner, position, least)) for when, inner in scope.matches(node, position)]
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
    return [each._replace(when=conditions + each.when) for each in cases]


def _choice(case: Case, test: Form, chosen: Form, otherwise: Form) -> list[Case]:
    when, _, places = case
    return [Case((*when, test), chosen, places), Case((*when, ("not", test)), otherwise, places)]


def _extreme(function: str, operands: Iterable[list[Case]], position: Position) -> list[Case]:
    def better(left: list[Case], right: list[Case]) -> list[Case]:
        tests = _combined("<=" if function == "min" else ">=", left, right, position)
        return [each for test in tests for each in _choice(test, test.value, test.value[1], test.value[2])]

    return reduce(better, operands)


def _combined(sign: str, left: list[Case], right: list[Case], position: Position, negated: bool = False) -> list[Case]:
    found = []
    for one in left:
        for other in right:
            when, places = tuple(dict.fromkeys(one.when + other.when)), max(one.places, other.places)
            value = sign, _in_places(one, places), _in_places(other, places)
            if sign == "*":
                value, places = (sign, one.value, other.value), one.places + other.places
            if not any(("not", each) in when for each in when):
                found.append(Case(when, ("not", value) if negated else value, places))
    if len(found) > _MOST_CASES:
        message = f"numeric PDDL cannot express this in {_MOST_CASES} cases, as it has no choices, `min` or `sum`"
        raise InputError(message, position, "keep that value in a fact of its own, which the operators update")
    return found
