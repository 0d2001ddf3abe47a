"""Conditions in the forms that the matcher runs fastest."""

from __future__ import annotations

from prodsys.language import nodes
from prodsys.language.nodes import Condition, Conditions, Variable
from prodsys.matching.queries import Matcher


def tuned(conditions: Conditions, matcher: Matcher) -> Conditions:
    """A type of names becomes a table, so that joins are planned by its size; PDDL's `not (= a b)` becomes `!=`."""
    return tuple(_tuned(condition, matcher) for condition in conditions)


def _tuned(condition: Condition, matcher: Matcher) -> Condition:
    match condition:
        case nodes.Member(Variable() as element, nodes.TypeSet(name), position):
            table, members = matcher.database.table(f"type {name}"), matcher.program.types[name]
            if not table.size and all(type(member) is str for member in members):
                matcher.database.add(table.name, zip(members))
            if table.size:
                return nodes.Pattern(table.name, (element,), position)
        case nodes.Not((nodes.Bind(one, Variable() as other),), outer, position) if {one.name, other.name} == {*outer}:
            return nodes.Test(nodes.OperatorChain(("!=",), (one, other)), position)
    return condition
