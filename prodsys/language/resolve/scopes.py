# cython: wraparound=True, boundscheck=True
"""Lexical scopes: which variables are bound at a place in a statement, found from the parse tree."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, MutableMapping

from prodsys.language.syntax.tree import ParseNode

_MOST_COPIED = 100


class Scope:
    """`bound` maps each variable to the relation whose fact it names, or to None if it holds a value.

    `partial` maps a variable that only some branches of an `or` bind to that `or`: nothing else may use it.
    `matched` has those that get their values from a pattern or a type, so that `=` and `in` only test them.
    """

    __slots__ = ("bound", "matched", "partial")

    def __init__(
        self,
        bound: MutableMapping[str, str | None] | None = None,
        partial: dict[str, ParseNode] | None = None,
        matched: MutableMapping[str, str | None] | None = None,
    ) -> None:
        self.matched = {} if matched is None else matched
        self.bound = {} if bound is None else bound
        self.partial = partial or {}

    def __contains__(self, name: object) -> bool:
        return name in self.bound

    def extended(self, conditions: Iterable[ParseNode], is_pattern: Callable[[str], bool]) -> Scope:
        """The scope within, and after, a list of conditions."""
        items = flattened(conditions)
        found = _bound_by(items, is_pattern)
        own = {name: fact for name, fact in found.items() if name not in self.partial} if self.partial else found
        bound = _joined(own, self.bound)
        partial: dict[str, ParseNode] = {}
        sources = []
        has_other_binders = False
        for condition in items:
            if condition.kind in ("call", "alias") or _is_type_test(condition):
                sources.append(condition)
            elif condition.kind == "comparison":
                has_other_binders = has_other_binders or len(_bound_by([condition], is_pattern)) > 0
            elif condition.kind == "disjunction":
                has_other_binders = True
                for branch in condition.children:
                    for name in _bound_by([branch], is_pattern):
                        if name not in bound:
                            partial.setdefault(name, condition)
        matched = _joined(_bound_by(sources, is_pattern) if has_other_binders else found, self.matched)
        return Scope(bound, partial | self.partial if partial else self.partial, matched)

    def inside(self, disjunction: ParseNode) -> Scope:
        partial = {name: owner for name, owner in self.partial.items() if owner is not disjunction}
        return Scope(self.bound, partial, self.matched)


def _joined(inner: dict[str, str | None], outer: MutableMapping[str, str | None]) -> MutableMapping[str, str | None]:
    """Both, where `outer` wins. Copying a large scope into each one within it would take quadratic time."""
    if type(outer) is dict and len(outer) <= _MOST_COPIED:
        return inner | outer
    return ChainMap({name: fact for name, fact in inner.items() if name not in outer}, outer)


def _is_type_test(condition: ParseNode) -> bool:
    if condition.kind != "comparison" or len(condition.children) != 3:
        return False
    _, sign, collection = condition.children
    return sign.kind == "in" and collection.kind == "NAME"


def flattened(items: Iterable[ParseNode]) -> list[ParseNode]:
    """The items, with brackets and `and` opened up."""
    found: list[ParseNode] = []
    for item in items:
        if item.kind in ("group", "conjunction"):
            found += flattened(item.children)
        else:
            found.append(item)
    return found


def _bound_by(conditions: Iterable[ParseNode], is_pattern: Callable[[str], bool]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for condition in flattened(conditions):
        if condition.kind == "alias":
            condition, variable = condition.children
            found[variable.text] = (condition.children[0] if condition.children else condition).text
        parts = condition.children
        if condition.kind == "call" and is_pattern(parts[0].text) and parts[len(parts) - 1].kind != "generator":
            for part in parts[1:]:
                _note_value(part.children[1] if part.kind == "named" else part, found)
        elif condition.kind == "comparison":
            for index in range(1, len(parts), 2):
                part = parts[index]
                if part.kind in ("=", "in"):
                    _note_value(parts[index - 1], found)
        elif condition.kind == "disjunction":
            common = _bound_by(parts[:1], is_pattern)
            for part in parts[1:]:
                other = _bound_by([part], is_pattern)
                common = {name: fact for name, fact in common.items() if name in other}
            found = common | found
    return found


def _note_value(candidate: ParseNode, found: dict[str, str | None]) -> None:
    candidate = unbracketed(candidate)
    if candidate.kind == "VARIABLE":
        found.setdefault(candidate.text, None)


def variable_uses(statement: ParseNode) -> dict[str, int]:
    """Where each variable stands, or -1 if it is used more than once."""
    uses: dict[str, int] = {}
    pending = [statement]
    while pending:
        node = pending.pop()
        for child in node.children:
            if child.children:
                pending.append(child)
            elif child.kind == "VARIABLE":
                uses[child.text] = -1 if child.text in uses else child.offset
    return uses


def unbracketed(node: ParseNode) -> ParseNode:
    while node.kind == "group" and len(node.children) == 1:
        node = node.children[0]
    return node
