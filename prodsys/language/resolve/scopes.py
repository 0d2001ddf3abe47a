"""Lexical scopes: which variables are bound at a place in a statement, found from the parse tree."""

from __future__ import annotations

from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, MutableMapping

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
        conditions = list(flattened(conditions))
        found = _bound_by(conditions, is_pattern)
        bound = _joined({name: fact for name, fact in found.items() if name not in self.partial}, self.bound)
        partial: dict[str, ParseNode] = {}
        for condition in conditions:
            if condition.kind == "disjunction":
                for branch in condition.children:
                    for name in _bound_by([branch], is_pattern):
                        if name not in bound:
                            partial.setdefault(name, condition)
        sources = (c for c in conditions if c.kind in ("call", "alias") or _is_type_test(c))
        matched = _joined(_bound_by(sources, is_pattern), self.matched)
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
    return condition.kind == "comparison" and [part.kind for part in condition.children[1:]] == ["in", "NAME"]


def flattened(items: Iterable[ParseNode]) -> Iterator[ParseNode]:
    """The items, with brackets and `and` opened up."""
    for item in items:
        if item.kind in ("group", "conjunction"):
            yield from flattened(item.children)
        else:
            yield item


def _bound_by(conditions: Iterable[ParseNode], is_pattern: Callable[[str], bool]) -> dict[str, str | None]:
    found: dict[str, str | None] = {}
    for item in flattened(conditions):
        candidates: list[ParseNode] = []
        condition = item
        if item.kind == "alias":
            condition, variable = item.children
            found[variable.text] = (condition.children[0] if condition.children else condition).text
        parts = condition.children
        if condition.kind == "call" and is_pattern(parts[0].text):
            candidates = [part.children[1] if part.kind == "named" else part for part in parts[1:]]
        elif condition.kind == "comparison":
            candidates = [parts[i - 1] for i in range(1, len(parts), 2) if parts[i].kind in ("=", "in")]
        elif condition.kind == "disjunction":
            first, *others = (_bound_by([branch], is_pattern) for branch in parts)
            found = {name: fact for name, fact in first.items() if all(name in other for other in others)} | found
        for candidate in map(unbracketed, candidates):
            if candidate.kind == "VARIABLE":
                found.setdefault(candidate.text, None)
    return found


def unbracketed(node: ParseNode) -> ParseNode:
    while node.kind == "group" and len(node.children) == 1:
        node = node.children[0]
    return node
