"""Data-flow analysis: where a value comes from, through `=`, lists, the branches of `or` and derived relations."""

from __future__ import annotations

from collections.abc import Iterator

from prodsys.language import nodes
from prodsys.language.analysis import binds, variables, within_branches
from prodsys.language.nodes import Conditions, Expression, Pattern, Variable
from prodsys.language.program import Program


def is_computed(value: Expression, conditions: Conditions, program: Program) -> bool:
    """Whether it is computed, there or on its way through the conditions, and not just copied."""
    derived = program.derived()
    pending = [(value, conditions)]
    seen: set[object] = set()
    while pending:
        term, around = pending.pop()
        columns: list[tuple[str, int]] = []
        match term:
            case nodes.Coercion(inner):
                pending.append((inner, around))
            case Variable(name) if (name, id(around)) not in seen:
                seen.add((name, id(around)))
                pending += ((each, around) for each in _values_of(name, around))
                columns += _columns_of(name, around)
            case nodes.FieldOf(fact, relation, int(column)) if fact.name in binds(around):
                columns.append((relation, column))
            case Variable() | nodes.FieldOf() | nodes.Literal() | nodes.Constant():
                pass
            case _:
                return True
        for relation, column in columns:
            if relation in derived and (relation, column) not in seen:
                seen.add((relation, column))
                heads = (each for each in derived[relation].derivations if each.relation == relation)
                pending += ((head.arguments[column], head.conditions) for head in heads)
    return False


def relations_behind(value: Expression, conditions: Conditions, program: Program) -> set[str]:
    """The relations whose facts give the value's variables their values, directly or not."""
    names = list(variables(value))
    found: set[str] = set()
    for name in names:
        found.update(relation for relation, _ in _columns_of(name, conditions))
        found.update(c.relation for c in conditions if isinstance(c, Pattern) and c.alias and c.alias.name == name)
        names += (each for each in variables(tuple(_values_of(name, conditions))) if each not in names)
    for stratum in reversed(program.strata):
        if not found.isdisjoint(stratum.relations):
            found |= stratum.reads
    return found


def _values_of(name: str, conditions: Conditions) -> Iterator[Expression]:
    for condition in within_branches(conditions):
        match condition:
            case nodes.Bind(variable, value) if variable.name == name:
                yield value
            case nodes.Member(Variable() as variable, nodes.ListOf(items)) if variable.name == name:
                yield from items


def _columns_of(name: str, conditions: Conditions) -> Iterator[tuple[str, int]]:
    for pattern in (each for each in within_branches(conditions) if isinstance(each, Pattern)):
        for column, term in enumerate(pattern.arguments):
            if isinstance(term, Variable) and term.name == name:
                yield pattern.relation, column
