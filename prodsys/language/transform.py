"""The generic traversals of the syntax tree: `children`, `walk` and `rewrite`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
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
    return iter(listed(_checked(tree), prune))


def listed(tree: Tree, prune: frozenset[type[Node]]) -> list[Node]:
    """The nodes that `walk` gives."""
    found: list[Node] = []
    pending: list[object] = [tree]
    while pending:
        part = pending.pop()
        if isinstance(part, tuple):
            items = tuple(part)
            for item in reversed(items):
                if item is not None:
                    pending.append(item)
        elif isinstance(part, Node):
            found.append(part)
            names = part.child_fields
            if names and type(part) not in prune:
                for name in reversed(names):
                    pending.append(getattr(part, name))
    return found


def map_children(tree: SomeTree, change: Callable[[Node], Node]) -> SomeTree:
    """The tree with `change` applied to each of its `children`; the same object if none changes.

    A replacement that has no span takes that of the node that it replaces.
    """
    if not isinstance(tree, Node):
        return cast("SomeTree", _mapped(tree, change))
    changes = {}
    for name in tree.child_fields:
        part = getattr(tree, name)
        changed = _mapped(part, change)
        if changed is not part:
            changes[name] = changed
    return tree.replace(**changes) if changes else tree


def rewrite(tree: SomeTree, change: Callable[[Node], Node]) -> SomeTree:
    """The tree with `change` applied to every node, bottom-up. Spans are kept, and unchanged subtrees are shared."""

    def visit(node: Node) -> Node:
        return change(map_children(node, visit))

    return cast("SomeTree", _mapped(_checked(tree), visit))


def _checked(tree: Tree) -> Tree:
    if tree is not None and not isinstance(tree, (tuple, Node)):
        raise TypeError(f"a {type(tree).__name__} is no tree; for a Program, give its statements()")
    return tree


def _mapped(part: object, change: Callable[[Node], Node]) -> object:
    if type(part) is tuple:
        items, is_changed = [], False
        for item in part:
            mapped = _mapped(item, change)
            items.append(mapped)
            is_changed = is_changed or mapped is not item
        return tuple(items) if is_changed else part
    if part is None or not isinstance(part, Node):
        return part
    changed = change(part)
    if changed is not part and changed.span is None and part.span is not None:
        return changed.replace(span=part.span)
    return changed
