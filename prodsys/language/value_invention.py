"""Value invention: whether statements can make values that are in no fact yet. Without it, every fixpoint is finite."""

from __future__ import annotations

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.program import Derivation
from prodsys.language.transform import Tree, walk

_COMPUTING = (nodes.Unary, nodes.Call, nodes.Format, nodes.Aggregate, nodes.Range, nodes.FieldOf)


def has_arithmetic(tree: Tree) -> bool:
    return any(map(_is_arithmetic, walk(tree)))


def may_invent_values(tree: Tree) -> bool:
    """Whether any part computes a value, wherever that goes."""
    return any(isinstance(node, _COMPUTING) or _is_arithmetic(node) for node in walk(tree))


def head_may_invent_values(derivation: Derivation) -> bool:
    """Whether a computed value can reach the head. One that is only tested cannot."""
    terms = (term.value if isinstance(term, nodes.Coercion) else term for term in derivation.arguments)
    if not all(isinstance(term, nodes.Variable | nodes.Literal | nodes.Constant) for term in terms):
        return True
    matched = {
        term.name
        for condition in derivation.conditions
        if isinstance(condition, nodes.Pattern)
        for term in condition.arguments
        if isinstance(term, nodes.Variable)
    }
    if variables(derivation.arguments).keys() <= matched:
        return False
    return any(isinstance(node, nodes.Bind | nodes.Range | nodes.ListOf) for node in walk(derivation.conditions))


def _is_arithmetic(node: object) -> bool:
    return isinstance(node, nodes.OperatorChain) and node.operators[0] not in nodes.COMPARISONS
