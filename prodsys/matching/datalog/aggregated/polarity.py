"""Polarity: whether a clause turns a greater value into a lesser one, as negamax does.

A cycle through such a clause may have several sets of values, so shortest paths do not apply to it.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from prodsys.language import nodes
from prodsys.language.nodes import Conditions, Expression
from prodsys.language.transform import Tree, children

Signs = frozenset[int]  # 1 if it may rise with the values, and -1 if it may fall
_RISING, _FALLING = frozenset({1}), frozenset({-1})
_IN_ORDER = ("min", "max", "round", "floor", "ceil", "float", "decimal", nodes.FORMED)


def reverses(values: Iterable[str], conditions: Conditions, terms: tuple[Expression, ...]) -> bool:
    """Whether some term plainly falls as those variables rise. A factor of unknown sign counts as positive."""
    known = dict.fromkeys(values, _RISING)
    binds = [each for each in conditions if isinstance(each, nodes.Bind)]
    for _ in binds:  # they may stand in any order
        known |= {each.variable.name: signs for each in binds if (signs := _signs(each.value, known))}
    return any(_signs(term, known) == _FALLING for term in terms)


def _signs(node: Tree, known: Mapping[str, Signs]) -> Signs:
    match node:
        case nodes.Variable(name):
            return known.get(name, frozenset())
        case nodes.Unary("-", operand):
            return _opposite(_signs(operand, known))
        case nodes.OperatorChain(("+" | "-" | "*" | "/" | "//", *_) as signs, operands) if "%" not in signs:
            found: Signs = frozenset()
            for sign, operand in zip(("+", *signs), operands, strict=True):
                found |= _opposite(_signs(operand, known)) if sign in ("-", "/", "//") else _signs(operand, known)
            is_negated = signs[0] not in ("+", "-") and sum(map(_is_negative, operands)) % 2
            return _opposite(found) if is_negated else found
        case nodes.Conditional(_, chosen, otherwise):
            return _signs(chosen, known) | _signs(otherwise, known)
        case nodes.Coercion(value) | nodes.Aggregate(_, value):
            return _signs(value, known)
    found = frozenset().union(*(_signs(part, known) for part in children(node)))
    is_in_order = isinstance(node, nodes.Call) and node.builtin and node.function in _IN_ORDER
    return found if is_in_order or not found else _RISING | _FALLING


def _opposite(signs: Signs) -> Signs:
    return frozenset(-sign for sign in signs)


def _is_negative(node: Expression) -> bool:
    match node:
        case nodes.Literal(int(number) | float(number)):
            return number < 0
        case nodes.Unary("-", nodes.Literal()):
            return True
    return False
