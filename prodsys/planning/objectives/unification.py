"""Unification of patterns with the terms of effects and heads."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prodsys.errors import Position
from prodsys.grounding.normal_form.quantifiers import comparison
from prodsys.grounding.normal_form.substitution import Names
from prodsys.language import nodes
from prodsys.language.analysis import binds, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Condition, Conditions, Expression, Literal, Variable
from prodsys.language.transform import rewrite, walk

Terms = Sequence[Expression | None]  # None matches anything


def equalities(ones: Terms, others: Terms, position: Position) -> Conditions | None:
    """Tests that two rows are the same; None if they never are."""
    tests: list[Condition] = []
    for one, other in zip(ones, others, strict=True):
        if isinstance(one, Literal) and isinstance(other, Literal):
            if one.value != other.value:
                return None
        elif one is not None and other is not None and not are_same(one, other):
            tests.append(comparison(one, "==", other, position))
    return tuple(tests)


def are_same(one: Expression | None, other: Expression | None) -> bool:
    return one.name == other.name if isinstance(one, Variable) and isinstance(other, Variable) else one == other


class Unifier(NamedTuple):
    """A pattern matches a row where the `tests` hold, once its variables have been replaced by the `terms`."""

    terms: dict[str, Expression]
    tests: Conditions


def unifier(pattern: nodes.Pattern, row: Terms, free: Iterable[str], names: Names) -> Unifier | None:
    """Only the `free` variables are replaced. None if the pattern never matches."""
    free, terms = set(free), dict[str, Expression]()
    for own, term in zip(pattern.arguments, row, strict=True):
        if isinstance(own, Variable) and own.name in free and term is not None:
            terms.setdefault(own.name, term)
    tests = equalities(names.substituted(pattern.arguments, terms), row, pattern.position)
    return None if tests is None else Unifier(terms, tests)


def plain(term: Expression, conditions: Conditions) -> Expression:
    """A term of an effect without its conversion, and with a fact's fields as the conditions' pattern has them."""
    patterns = {each.alias.name: each for each in conditions if isinstance(each, nodes.Pattern) and each.alias}

    def spelt(node: Node) -> Node:
        if isinstance(node, nodes.FieldOf) and node.column is not None and node.fact.name in patterns:
            written = patterns[node.fact.name].arguments[node.column]
            return written if isinstance(written, Variable | Literal) else node
        return node

    inner = term.value if isinstance(term, nodes.Coercion) else term
    has_scopes = any(isinstance(node, nodes.Scoped) for node in walk(inner))  # their `outer` names the fact
    return inner if has_scopes else rewrite(inner, spelt)


def visible(conditions: Conditions, given: Iterable[str] = ()) -> set[str]:
    """The variables of a scope."""
    return {*given, *binds(conditions), *variables(conditions)}
