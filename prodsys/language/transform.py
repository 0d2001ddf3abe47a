"""The generic traversals of the syntax tree: `children`, `walk` and `rewrite`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import is_
from typing import TypeAlias, TypeVar, cast

from prodsys.language.node_base import Node

# A node, or tuples of nodes nested to any depth. Whatever else the tuples hold is passed over.
Tree: TypeAlias = Node | tuple[object, ...] | None
SomeTree = TypeVar("SomeTree", bound=Tree)


def children(tree: Tree) -> list[Node]:
    """The nodes directly within a node or a tuple, in the order of its fields."""
    found: list[Node] = []
    for part in [getattr(tree, name) for name in tree.child_fields] if isinstance(tree, Node) else tree or ():
        if isinstance(part, Node):
            found.append(part)
        elif isinstance(part, tuple):
            found += children(part)
    return found


def walk(tree: Tree, prune: frozenset[type[Node]] = frozenset()) -> Iterator[Node]:
    """Every node of a tree, in pre-order. It does not go below a node whose class is in `prune`."""
    pending: list[object] = [_checked(tree)]
    while pending:
        part = pending.pop()
        if isinstance(part, Node):
            yield part
            if part.child_fields and type(part) not in prune:
                for name in part.child_fields[::-1]:
                    pending.append(getattr(part, name))
        elif isinstance(part, tuple):
            pending += part[::-1]


def map_children(tree: SomeTree, change: Callable[[Node], Node]) -> SomeTree:
    """The tree with `change` applied to each of its `children`; the same object if none changes.

    A replacement that has no span takes that of the node that it replaces.
    """
    if isinstance(tree, Node):
        changes = {}
        for name in tree.child_fields:
            part = getattr(tree, name)
            if (changed := _mapped(part, change)) is not part:
                changes[name] = changed
        return cast("SomeTree", tree.replace(**changes)) if changes else tree
    return cast("SomeTree", _mapped(tree, change))


def rewrite(tree: SomeTree, change: Callable[[Node], Node]) -> SomeTree:
    """The tree with `change` applied to every node, bottom-up. Spans are kept, and unchanged subtrees are shared."""

    def visit(node: Node) -> Node:
        return change(map_children(node, visit))

    return cast("SomeTree", _mapped(_checked(tree), visit))


def _checked(tree: Tree) -> Tree:
    if tree is not None and not isinstance(tree, Node | tuple):
        raise TypeError(f"a {type(tree).__name__} is no tree; for a Program, give its statements()")
    return tree


def _mapped(part: object, change: Callable[[Node], Node]) -> object:
    if isinstance(part, Node):
        changed = change(part)
        return changed.replace(span=part.span) if changed.span is None and part.span is not None else changed
    if type(part) is tuple:
        items = [_mapped(item, change) for item in part]
        return part if all(map(is_, items, part)) else tuple(items)
    return part
