"""Monotonicity: which conditions hold for all the values of a variable from some point on, or up to some point.

Such a *bound* needs no solving for the variable. An ordered index finds the point by trying the condition itself.
"""

from __future__ import annotations

from math import inf
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import counterexample, variables
from prodsys.language.decimals import Decimal
from prodsys.language.nodes import Condition, Conditions, Expression, Literal

LOWER, UPPER = 1, -1
_RISING = ("floor", "ceil", "int", "float", "min", "max")


class Bound(NamedTuple):
    condition: Condition
    side: int


def bounds_of(condition: Condition, name: str) -> list[Bound] | None:
    """Bounds that together mean just what the condition does, if there are such."""
    position = condition.position
    pairs: list[tuple[Expression, str, Expression]]
    match condition:
        case nodes.Test(nodes.OperatorChain(("<" | "<=" as less,), (nodes.Call("abs", (inner,), True), limit))):
            pairs = [(inner, less, limit), (nodes.Unary("-", inner), less, limit)]
        case nodes.Test(nodes.OperatorChain(signs, operands)) if signs[0] in nodes.COMPARISONS and "!=" not in signs:
            pairs = [(operands[i], sign, operands[i + 1]) for i, sign in enumerate(signs)]
        case nodes.Bind(variable, value):
            pairs = [(variable.replace(form=nodes.NumberForm.COMPUTED), "==", value)]
        case nodes.Member(element, nodes.Range(low, high), is_type=False):
            sides = _side(low, "<=", element, name), _side(element, "<=", high, name)
            halves = nodes.Range(low, Literal(inf)), nodes.Range(Literal(-inf), high)
            if None in sides:
                return None
            return [
                Bound(nodes.Member(element, half, position, dense=True), side or LOWER)
                for half, side in zip(halves, sides, strict=True)
            ]
        case nodes.Not() | nodes.Exists() | nodes.Forall() | nodes.Or():
            side = _nested_side(condition, name)
            return None if side is None else [Bound(condition, side or LOWER)]
        case _:
            return None
    found = []
    for left, sign, right in pairs:
        for half in ("<=", ">=") if sign == "==" else (sign,):
            if (side := _side(left, half, right, name)) is None:
                return None
            found.append(Bound(nodes.Test(nodes.OperatorChain((half,), (left, right)), position), side or LOWER))
    return found


def computes_with(condition: Condition, name: str) -> bool:
    """Whether the variable is used other than by itself. Strings keep their order only where it is not."""
    match condition:
        case nodes.Test(nodes.OperatorChain(_, operands)):
            return any(name in variables(each) for each in operands if type(each) is not nodes.Variable)
        case nodes.Not(inner) | nodes.Exists(inner):
            return any(computes_with(each, name) for each in inner if name in variables(each))
        case nodes.Forall(left, right):
            return any(computes_with(each, name) for each in left + right if name in variables(each))
    return True


def _side(left: Expression, sign: str, right: Expression, name: str) -> int | None:
    slope = _common([_slope(left, name), _times(-1, _slope(right, name))])
    return _times(1 if sign[0] == ">" else -1, slope)


def _nested_side(condition: nodes.Not | nodes.Exists | nodes.Forall | nodes.Or, name: str) -> int | None:
    match condition:
        case nodes.Or(branches):
            return _common([_joint_side(branch, name) for branch in branches])
        case nodes.Forall():
            return _times(-1, _joint_side(counterexample(condition), name))
    return _times(-1 if isinstance(condition, nodes.Not) else 1, _joint_side(condition.conditions, name))


def _joint_side(conditions: Conditions, name: str) -> int | None:
    sides: list[int | None] = []
    for condition in conditions:
        if name in variables(condition):
            bounds = bounds_of(condition, name)
            sides += [None] if bounds is None else [b.side for b in bounds if name in variables(b.condition)]
    return _common(sides)


def _slope(node: Expression, name: str) -> int | None:
    """1 if it never falls as the variable rises, -1 if it never rises, and 0 if it does not depend on it."""
    if name not in variables(node):
        return 0
    match node:
        case nodes.Variable():
            return 1
        case nodes.Coercion(value):
            return _slope(value, name)
        case nodes.Unary("-", operand):
            return _times(-1, _slope(operand, name))
        case nodes.Call(function, arguments, True) if function in _RISING:
            return _common([_slope(each, name) for each in arguments])
        case nodes.Aggregate("count", Literal(), conditions):
            return _joint_side(conditions, name)
        case nodes.OperatorChain(signs, operands) if set(signs) <= {"+", "-"}:
            terms = zip(("+", *signs), operands, strict=True)
            return _common([_times(-1 if sign == "-" else 1, _slope(each, name)) for sign, each in terms])
        case nodes.OperatorChain(signs, operands) if set(signs) <= {"*", "/", "//"}:
            varying = [
                (sign, each) for sign, each in zip(("*", *signs), operands, strict=True) if not _is_positive(each)
            ]
            return _slope(varying[0][1], name) if len(varying) == 1 and varying[0][0] == "*" else None
    return None


def _is_positive(node: Expression) -> bool:
    return isinstance(node, Literal) and type(node.value) in (int, float, Decimal) and node.value > 0


def _times(factor: int, slope: int | None) -> int | None:
    return None if slope is None else factor * slope


def _common(slopes: list[int | None]) -> int | None:
    others = set(slopes) - {0}
    return 0 if not others else others.pop() if len(others) == 1 else None
