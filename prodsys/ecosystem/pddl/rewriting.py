"""Says conditions in other words, which are nearer to PDDL's."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern
from prodsys.language.program import Program
from prodsys.language.values import Truth
from prodsys.matching.context import ONCE, Origin, named
from prodsys.matching.queries import Matcher


def opened(test: nodes.Test, program: Program) -> Condition | None:
    """A test that is a function's call, or is made of other tests, as a condition."""
    at, outer = test.position, tuple(variables(test))

    def holds(expression: Expression) -> Condition:
        return nodes.Test(expression, at)

    match test.expression:
        case nodes.Exists() as condition:
            return condition
        case nodes.Unary("not", operand) if _is_truth(operand, program):
            return nodes.Not((holds(operand),), outer, at)
        case nodes.OperatorChain(("and", *_), operands) if _is_truth(test.expression, program):
            return nodes.Exists(tuple(map(holds, operands)), outer, at)
        case nodes.OperatorChain(("or", *_), operands) if _is_truth(test.expression, program):
            return nodes.Or(tuple((holds(operand),) for operand in operands), outer, at)
        case nodes.Conditional(when, chosen, otherwise):
            unless = nodes.Not(when.conditions, when.outer, at)
            return nodes.Or(((when, holds(chosen)), (unless, holds(otherwise))), outer, at)
        case nodes.Call(name, arguments, False) if body := program.functions[name].body:
            # The arguments pass through variables of their own, as the parameters may have the caller's names.
            passed = tuple(f"argument {place + 1}" for place in range(len(arguments)))
            taken = map(nodes.Bind, named(program.functions[name].parameters), named(passed), [at] * len(passed))
            given = map(nodes.Bind, named(passed), arguments, [at] * len(passed))
            return nodes.Exists((*given, nodes.Exists((*taken, holds(body)), passed, at)), outer, at)
    return None


def _is_truth(expression: Expression, program: Program) -> bool:
    """Whether it is always true or false. `not`, `and` and `or` also take other values."""
    pending, seen = [expression], set()
    while pending:
        match pending.pop():
            case nodes.OperatorChain(("and" | "or", *_), operands):
                pending += operands
            case nodes.Call(name, _, False) if body := program.functions[name].body:
                if name not in seen:
                    pending.append(body)
                seen.add(name)
            case nodes.OperatorChain((sign, *_)) if sign in nodes.COMPARISONS:
                pass
            case nodes.Literal(Truth()) | nodes.Unary("not") | nodes.Exists():
                pass
            case _:
                return False
    return True


def without_wildcards(conditions: Conditions) -> Iterator[Condition]:
    """Each fact that a `_` matches is a match of its own."""
    for number, condition in enumerate(conditions):
        if isinstance(condition, Pattern):
            terms = (term or nodes.Variable(f"any {number} {place}") for place, term in enumerate(condition.arguments))
            condition = condition.replace(arguments=tuple(terms))
        yield condition


def listed(goal: Conditions, matcher: Matcher, relaxation: DeleteRelaxation) -> Iterator[Condition]:
    """A goal's `forall` over fixed facts, as the list of facts that it asks for. More planners take that."""
    for condition in goal:
        if not isinstance(condition, nodes.Forall) or condition.outer or relaxation.is_fluent(condition.conditions):
            yield condition
            continue
        wanted = [part for part in condition.consequences if isinstance(part, Pattern)]
        terms = tuple(term for pattern in wanted for term in pattern.arguments)
        is_open = None in terms or not variables(tuple(wanted)).keys() <= binds(condition.conditions).keys()
        if is_open or len(wanted) < len(condition.consequences) or relaxation.is_fluent(terms):
            yield condition
            continue
        for pattern in wanted:
            arguments = [term for term in pattern.arguments if term is not None]
            query = matcher.query(Origin("the goal", condition.position), (), condition.conditions, arguments)
            yield from (pattern.replace(arguments=tuple(map(nodes.Literal, row))) for row in query(ONCE))
