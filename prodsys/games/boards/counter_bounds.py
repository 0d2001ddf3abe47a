"""Counter bounds: tells the grounder where counters stop.

A score or a count of moves is often bounded only by the utility that ends the game, which grounding does not
see. But an operator applies only while no utility holds. So where the operator's own facts would make one hold,
it gets a condition against those values.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice, product
from typing import NamedTuple

from prodsys.errors import Position
from prodsys.grounding.relaxation import DeleteRelaxation
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables
from prodsys.language.nodes import Expression
from prodsys.language.program import FrozenDict, Function, Operator, Program, ValueStatement
from prodsys.language.transform import walk
from prodsys.language.value_invention import has_arithmetic

_MOST_GUARDS = 16  # of one operator against one utility


class Counter(NamedTuple):
    """A field that an effect adds to. If it `is_free`, no condition of that operator could stop its growth."""

    relation: str
    position: Position
    is_free: bool


def growing_counter(program: Program) -> Counter | None:
    """A free one, if there is any."""
    found: list[Counter] = []
    for operator in program.operators:
        for scope, effect in simple_effects(operator.effects):
            if isinstance(effect, nodes.Assert | nodes.Modify):
                values = enumerate(effect.arguments) if isinstance(effect, nodes.Assert) else effect.changes
                for column, value in values:
                    freedoms = _freedoms(effect.relation, column, value, operator.conditions + scope)
                    found += (Counter(effect.relation, effect.position, is_free) for is_free in freedoms)
    return max(found, key=lambda counter: counter.is_free, default=None)


def _freedoms(relation: str, column: int, value: Expression, conditions: nodes.Conditions) -> Iterator[bool]:
    """For each old value of the field that is added to, whether conditions leave it and its new value untested."""
    definitions = {each.variable.name: each.value for each in conditions if isinstance(each, nodes.Bind)}
    uses = [name for each in conditions if not isinstance(each, nodes.Bind) for name in variables(each)]
    fields = {each for each in walk(tuple(conditions)) if isinstance(each, nodes.FieldOf)}
    pending: list[tuple[Expression, bool, tuple[str, ...]]] = [(value, False, ())]
    while pending:
        term, is_added, through = pending.pop()
        is_untested = not set(through) & set(uses)
        match term:
            case nodes.Coercion(inner):
                pending.append((inner, is_added, through))
            case nodes.Conditional(_, chosen, otherwise):
                pending += ((chosen, is_added, through), (otherwise, is_added, through))
            case nodes.OperatorChain(("+" | "-", *_), operands):
                pending += ((operand, True, through) for operand in operands)
            case nodes.Variable(name) if name in definitions:
                pending.append((definitions.pop(name), is_added, (*through, name)))
            case nodes.Variable(name) if is_added:
                patterns = (each for each in conditions if isinstance(each, nodes.Pattern))
                if any(each.relation == relation and each.arguments[column] == term for each in patterns):
                    yield is_untested and uses.count(name) == 1
            case nodes.FieldOf() if is_added and (term.relation, term.column) == (relation, column):
                yield is_untested and term not in fields


def with_counter_bounds(program: Program) -> Program:
    relaxation, counters = DeleteRelaxation(program), set(_counters(program))
    functions, operators = dict(program.functions), list(program.operators)
    for number, utility in enumerate(program.utilities):
        fluent = [condition for condition in utility.conditions if relaxation.is_fluent(condition)]
        patterns = [
            c for c in fluent if isinstance(c, nodes.Pattern) and not (c.alias or relaxation.is_fluent(c.arguments))
        ]
        if len(patterns) == len(fluent) and any(pattern.relation in counters for pattern in patterns):
            name = f"utility {number + 1}"
            functions[name] = _test_of(name, utility, patterns)
            operators = [each.replace(conditions=each.conditions + _guards(each, name, patterns)) for each in operators]
    return program.replace(functions=FrozenDict(functions), operators=tuple(operators))


def _counters(program: Program) -> Iterator[str]:
    """The relations that an operator which calculates adds to."""
    for operator in program.operators:
        if has_arithmetic(operator):
            for _, effect in simple_effects(operator.effects):
                if isinstance(effect, nodes.Assert | nodes.Modify):
                    yield effect.relation


def _test_of(name: str, utility: ValueStatement, patterns: Sequence[nodes.Pattern]) -> Function:
    """Whether the utility holds, given a value for each argument of the patterns."""
    parameters: list[str] = []
    conditions: list[nodes.Condition] = []
    for condition in utility.conditions:
        if not (isinstance(condition, nodes.Pattern) and condition in patterns):
            conditions.append(condition)
            continue
        for term in (term for term in condition.arguments if term is not None):
            parameters.append(f"field{len(parameters)}")
            given = nodes.Variable(parameters[-1])
            if isinstance(term, nodes.Variable):
                conditions.append(nodes.Bind(term, given, condition.position))
            else:
                conditions.append(nodes.Test(nodes.OperatorChain(("==",), (term, given)), condition.position))
    body = nodes.Exists(tuple(conditions), tuple(parameters), utility.position)
    return Function(name, tuple(parameters), body, utility.position)


def _guards(operator: Operator, test: str, patterns: Sequence[nodes.Pattern]) -> nodes.Conditions:
    choices = [list(_arguments_for(pattern, operator)) for pattern in patterns]
    calls = (nodes.Call(test, sum(choice, ()), False) for choice in islice(product(*choices), _MOST_GUARDS))
    return tuple(nodes.Test(nodes.Unary("not", call), operator.position) for call in calls)


def _arguments_for(wanted: nodes.Pattern, operator: Operator) -> Iterator[tuple[nodes.Expression, ...]]:
    """From each of the operator's patterns that gives all the fields that are wanted."""
    for own in operator.conditions:
        if isinstance(own, nodes.Pattern) and own.relation == wanted.relation:
            terms = [
                term or (own.alias and nodes.FieldOf(own.alias, own.relation, column))
                for column, term in enumerate(own.arguments)
                if wanted.arguments[column] is not None
            ]
            if all(terms):
                yield tuple(filter(None, terms))
