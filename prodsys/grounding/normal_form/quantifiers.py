"""Builds quantified conditions in their simplest form, so that what is static in them stands alone where it can."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable

from prodsys.errors import Position
from prodsys.grounding.normal_form.expressions import is_tame
from prodsys.language.analysis import binds, shared, variables
from prodsys.language.nodes import (
    Condition,
    Conditions,
    Exists,
    Expression,
    Forall,
    Literal,
    Not,
    OperatorChain,
    Or,
    Pattern,
    Test,
)
from prodsys.language.transform import Tree
from prodsys.language.values import FALSE

IsFluent = Callable[[Tree], bool]


def comparison(left: Expression, sign: str, right: Expression, position: Position) -> Test:
    return Test(OperatorChain((sign,), (left, right)), position)


def some(conditions: Conditions, outer: Container[str], position: Position) -> Exists:
    return Exists(conditions, shared(conditions, outer), position)


def none(conditions: Conditions, outer: Container[str], position: Position) -> Not:
    return Not(conditions, shared(conditions, outer), position)


def either(branches: Iterable[Conditions], outer: Container[str], position: Position) -> Or:
    kept = tuple(branches)
    return Or(kept, shared(kept, outer), position)


def distinct(conditions: Conditions, outer: Container[str], position: Position) -> Conditions:
    """Conditions with one match for each way in which the given ones bind the `outer` variables."""
    return conditions if _is_flat(conditions, outer) else (either([conditions], outer, position),)


def simplest(node: Condition, is_fluent: IsFluent) -> Conditions:
    """For a condition whose own parts are simplest already."""
    match node:
        case Exists(conditions, outer, position):
            if _is_false(conditions):
                return (Test(Literal(FALSE), position),)
            return conditions if _is_flat(conditions, outer) else (node,)
        case Not():
            return _negation(node, is_fluent)
        case Forall(conditions, consequences, outer, position):
            static = tuple(each for each in consequences if not is_fluent(each))
            fluent = tuple(each for each in consequences if is_fluent(each))
            own = variables(consequences).keys() - variables(conditions).keys() - set(outer)
            if static and fluent and not own and not is_fluent(conditions) and is_tame(consequences):
                parts = ((conditions, part) for part in (static, fluent))
                return tuple(Forall(*part, shared(part, outer), position) for part in parts)
        case Or(branches, outer, position):
            possible = [branch for branch in branches if not _is_false(branch)] or branches[:1]
            if len(possible) == 1 and _is_flat(possible[0], outer):
                return possible[0]
            opened = (_branches(branch, outer) for branch in possible)
            return (node.replace(branches=tuple(branch for each in opened for branch in each)),)
    return (node,)


def _negation(node: Not, is_fluent: IsFluent) -> Conditions:
    conditions, outer, position = node.conditions, node.outer, node.position
    if _is_false(conditions):
        return ()
    match conditions:
        case ():
            return (Test(Literal(FALSE), position),)
        case (Exists(inner),):
            if variables(conditions).keys() <= set(outer):
                return _negation(none(inner, outer, position), is_fluent)
    negated = [each.conditions for each in conditions if isinstance(each, Not)]
    if len(negated) == len(conditions) == 1:
        return simplest(some(negated[0], outer, position), is_fluent)
    if len(negated) == len(conditions) and is_tame(conditions):
        return (either(negated, outer, position),)
    fluent = [each for each in conditions if is_fluent(each)] or conditions
    if len(fluent) == 1 and isinstance(choice := fluent[0], Or) and is_tame(choice):
        if len(conditions) == 1 or not all(map(is_fluent, choice.branches)):
            place = conditions.index(choice)
            cases = ((*conditions[:place], *branch, *conditions[place + 1 :]) for branch in choice.branches)
            return tuple(each for case in cases for each in _negation(none(case, outer, position), is_fluent))
    return (node,)


def _branches(branch: Conditions, outer: tuple[str, ...]) -> tuple[Conditions, ...]:
    match branch:
        case (Or(inner) as choice,) if set(choice.outer) <= set(outer):
            return inner
        case (Exists(inner) as exists,) if not binds(inner).keys() & set(exists.outer):
            return (inner,)
    return (branch,)


def _is_false(conditions: Conditions) -> bool:
    return any(type(each) is Test and each.expression == Literal(FALSE) for each in conditions)


def _is_flat(conditions: Conditions, outer: Container[str]) -> bool:
    """Whether they have at most one match for given values of the `outer` variables, and no variable of their own."""
    if any(type(each) is Pattern and None in each.arguments for each in conditions):
        return False
    return all(name in outer for name in variables(conditions))
