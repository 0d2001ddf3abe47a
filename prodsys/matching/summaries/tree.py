"""An ordered multiset that folds any range in logarithmic time: a treap (Seidel and Aragon, 1996)."""

from __future__ import annotations

from collections.abc import Callable

from prodsys import native
from prodsys.language.values import Value

Bound = Callable[[Value], bool]


class Node:
    key: tuple[Value, Value]  # a position, and what else tells its entries apart
    count: int
    own: Value
    priority: int
    left: Node | None
    right: Node | None
    size: int  # with `folded`, of its whole subtree
    folded: Value


class Tree:
    """Each entry has an amount, and `fold` combines two. `times` gives what a node's entries come to, from what they
    did, the amount of the one that comes (1) or goes (-1), that sign, and how many there now are."""

    def __init__(
        self, fold: Callable[[Value, Value], Value] | None, times: Callable[[Value, Value, int, int], Value] | None
    ) -> None:
        self.distinct = 0
        self._fold, self._times = fold, times
        self._root: Node | None = None
        self._draw = 0

    def __len__(self) -> int:
        return 0 if self._root is None else self._root.size

    def change(self, key: tuple[Value, Value], amount: Value, sign: int) -> None:
        self._root = self._changed(self._root, key, amount, sign)

    def end(self, is_last: bool) -> Value:
        """The first position, or the last. There must be one."""
        node = self._root
        while node is not None:
            position = node.key[0]
            node = node.right if is_last else node.left
        return position

    def within(self, lower: Bound | None, upper: Bound | None) -> tuple[int, Value]:
        """The count and fold of the entries within bounds. `lower` holds from a position on, and `upper` up to one."""
        self._size, self._folded = 0, None
        self._gather(self._root, lower, upper, None)
        return self._size, self._folded

    def positions(self, lower: Bound | None, upper: Bound | None, most: int) -> list[Value] | None:
        """Those within the bounds; None if they have more entries than `most`."""
        parts: list[tuple[Node, bool]] = []
        self._size, self._folded = 0, None
        self._gather(self._root, lower, upper, parts)
        if self._size > most:
            return None
        found = []
        while parts:
            node, is_whole = parts.pop()
            found.append(node.key[0])
            if is_whole and node.left is not None:
                parts.append((node.left, True))
            if is_whole and node.right is not None:
                parts.append((node.right, True))
        return found

    def _gather(
        self, node: Node | None, lower: Bound | None, upper: Bound | None, parts: list[tuple[Node, bool]] | None
    ) -> None:
        while node is not None:
            if lower is None and upper is None:
                self._include(node, True, parts)
                return
            if lower is not None and not lower(node.key[0]):
                node = node.right
            elif upper is not None and not upper(node.key[0]):
                node = node.left
            else:
                self._include(node, False, parts)
                self._gather(node.left, lower, None, parts)
                node, lower = node.right, None

    def _include(self, node: Node, is_whole: bool, parts: list[tuple[Node, bool]] | None) -> None:
        if self._fold is not None:
            part = node.folded if is_whole else node.own
            self._folded = self._fold(self._folded, part) if self._size else part
        self._size += node.size if is_whole else node.count
        if parts is not None:
            parts.append((node, is_whole))

    def _changed(self, node: Node | None, key: tuple[Value, Value], amount: Value, sign: int) -> Node | None:
        if node is None:
            node = Node.__new__(Node)
            self._draw = native.mixed(self._draw, 1)
            node.key, node.count, node.own, node.priority, node.left, node.right = key, 0, 0, self._draw, None, None
            self.distinct += 1
        if key == node.key:
            node.count += sign
            if not node.count:
                self.distinct -= 1
                return self._merged(node.left, node.right)
            node.own = amount if self._times is None else self._times(node.own, amount, sign, node.count)
        elif key < node.key:
            child = node.left = self._changed(node.left, key, amount, sign)
            if child is not None and child.priority > node.priority:
                node.left, child.right = child.right, node
                self._summed(node)
                node = child
        else:
            child = node.right = self._changed(node.right, key, amount, sign)
            if child is not None and child.priority > node.priority:
                node.right, child.left = child.left, node
                self._summed(node)
                node = child
        return self._summed(node)

    def _merged(self, left: Node | None, right: Node | None) -> Node | None:
        if left is None or right is None:
            return right if left is None else left
        if left.priority > right.priority:
            left.right = self._merged(left.right, right)
            return self._summed(left)
        right.left = self._merged(left, right.left)
        return self._summed(right)

    def _summed(self, node: Node) -> Node:
        node.size, node.folded = node.count, node.own
        self._take_in(node, node.left)
        self._take_in(node, node.right)
        return node

    def _take_in(self, node: Node, child: Node | None) -> None:
        if child is not None:
            node.size += child.size
            if self._fold is not None:
                node.folded = self._fold(node.folded, child.folded)
