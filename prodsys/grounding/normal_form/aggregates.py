"""Aggregates as quantifiers: conditions that say what a comparison with an aggregate says, or that bind its value."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.errors import Position
from prodsys.grounding.normal_form.expressions import COMPARE, is_tame
from prodsys.grounding.normal_form.quantifiers import comparison, distinct, either, none, some
from prodsys.grounding.normal_form.substitution import Names, same, shape
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.linear import summands
from prodsys.language.nodes import Aggregate, Call, Conditions, Expression, Literal, OperatorChain, Pattern, Variable

MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_BEYOND = {"min": "<", "max": ">"}


def opened(aggregate: Aggregate, names: Names) -> tuple[Conditions, Expression]:
    """Its conditions and its element, fit to stand in the scope around it."""
    return names.copied((aggregate.conditions, aggregate.element), same(aggregate.outer))


def count_against(count: Aggregate, sign: str, bound: float, position: Position) -> Conditions | None:
    """If the comparison only tells none from some."""
    outcomes = {COMPARE[sign](number, bound) for number in (1, 2, 3)}
    if bound > 1 or len(outcomes) > 1 or COMPARE[sign](0, bound) in outcomes:
        return None
    return ((some if True in outcomes else none)(count.conditions, count.outer, position),)


def extreme_against(extreme: Aggregate, sign: str, bound: Expression, names: Names, position: Position) -> Conditions:
    """For a `min` or a `max` whose element, like the bound, always has a value."""
    outer, beyond = {*extreme.outer, *variables(bound)}, _BEYOND[extreme.function]

    def matching(sign: str) -> Conditions:
        conditions, element = opened(extreme, names)
        return *conditions, comparison(element, sign, bound, position)

    if sign[0] == beyond:
        return (some(matching(sign), outer, position),)
    if sign == "==":
        return some(matching(sign), outer, position), none(matching(beyond), outer, position)
    if sign == "!=":
        branches: list[Conditions] = [
            (some(matching(beyond), outer, position),),
            (none(matching("=="), outer, position),),
        ]
        return some(extreme.conditions, extreme.outer, position), either(branches, outer, position)
    refuting = beyond if sign.endswith("=") else beyond + "="
    return some(extreme.conditions, extreme.outer, position), none(matching(refuting), outer, position)


def call_against(call: Call, sign: str, bound: Expression, position: Position) -> Conditions | None:
    """For an inequality with `abs`, or with `min` or `max` of values."""
    if sign in ("==", "!=") or not call.builtin or call.function not in ("abs", "min", "max"):
        return None
    values = (*call.arguments, nodes.Unary("-", call.arguments[0])) if call.function == "abs" else call.arguments
    tests = tuple(comparison(value, sign, bound, position) for value in values)
    if sign[0] == _BEYOND.get(call.function, ">"):
        return (either([(test,) for test in tests], variables(tests), position),)
    return tests


def extreme_bound(extreme: Aggregate, names: Names, position: Position) -> tuple[Conditions, Variable]:
    """Conditions that bind a new variable to a `min` or a `max`."""
    conditions, value = opened(extreme, names)
    if not isinstance(value, Variable) or value.name in extreme.outer:
        variable = names.variable(f"?{extreme.function}")
        conditions, value = (*conditions, definition(variable, value, position)), variable
    outer = {*extreme.outer, value.name}
    others, element = opened(extreme, names)
    better = (*others, comparison(element, _BEYOND[extreme.function], value, position))
    return (*distinct(conditions, outer, position), none(better, outer, position)), value


def mean_bound(mean: Aggregate, position: Position) -> tuple[Conditions, Expression]:
    """That it has a value, and an expression that always has one, and is equal to it then."""
    count = Call("max", (mean.replace(function="count", element=Literal(1)), Literal(1)), True)
    return (some(mean.conditions, mean.outer, position),), OperatorChain(("/",), (mean.replace(function="sum"), count))


def upper_bound(count: Aggregate, condition: nodes.Condition) -> Expression | None:
    """A whole number that a count does not exceed where the condition holds."""
    match condition:
        case nodes.Test(OperatorChain((written,), (left, right))) if count.function == "count" and written in MIRRORED:
            for subject, sign, bound in (left, written, right), (right, MIRRORED[written], left):
                terms = summands(subject) or [("+", subject)]
                others = [term for term in terms if term[0] == "-" or shape(term[1]) != shape(count)]
                if sign in ("<", "<=", "==") and len(others) == len(terms) - 1 and is_tame((subject, bound)):
                    signs = tuple("+" if each == "-" else "-" for each, _ in others)
                    most = OperatorChain(signs, (bound, *(value for _, value in others))) if others else bound
                    return Call("ceil", (most,), True)
    return None


def definition(variable: Variable, value: Expression, position: Position) -> nodes.Bind:
    return nodes.Bind(variable.replace(form=nodes.NumberForm.DEFINITION), value, position)


def witness(aggregate: Aggregate, conditions: Conditions) -> dict[str, Expression | None] | None:
    """If the conditions imply that the aggregate's one pattern matches: the term that they have for each variable."""
    match aggregate.conditions:
        case (Pattern(relation, wanted, _, None),):
            own = [name for name in binds(aggregate.conditions) if name not in aggregate.outer]
            free = {c: t.name for c, t in enumerate(wanted) if isinstance(t, Variable) and t.name in own}
            fixed = [c for c, t in enumerate(wanted) if t and c not in free]
            for each in _asserted(conditions) if len(free) == len(own) else ():
                if each.relation == relation and all(shape(each.arguments[c]) == shape(wanted[c]) for c in fixed):
                    return {name: each.arguments[column] for column, name in free.items()}
    return None


def _asserted(conditions: Conditions) -> Iterator[Pattern]:
    for condition in conditions:
        if isinstance(condition, Pattern):
            yield condition
        elif isinstance(condition, nodes.Exists):
            yield from _asserted(condition.conditions)
