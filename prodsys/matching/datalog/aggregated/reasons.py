"""Reasons for the facts of a dependency graph, which go round no circle, and do not depend on its history.

A node's *depth* is that of its shallowest proof. `min` and `max` need just one element that has their value, and any
other aggregate needs all.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from prodsys.language.values import Fact, Value
from prodsys.matching.datalog.aggregated.graph import Group, Instance, Node
from prodsys.matching.runtime import sort_key

if TYPE_CHECKING:
    from prodsys.language.program import Derivation, Stratum


class Reason(NamedTuple):
    """A match of a derivation: some of its bindings, and the facts of the stratum that it rests on."""

    derivation: Derivation
    bindings: dict[str, Value]
    premises: frozenset[Fact]


class Reasons:
    """The graph must not change."""

    def __init__(self, stratum: Stratum) -> None:
        self._places = {id(derivation): place for place, derivation in enumerate(stratum.derivations)}
        self._depths: dict[Node, int] = {}

    def of(self, node: Node) -> Reason:
        self._measure(node)
        return self._reason(min(node.supports, key=self._preference))

    def _reason(self, instance: Instance) -> Reason:
        facts, pending = set(), list(instance.premises)
        for node in pending:
            if node.cell.shape.is_written:
                facts.add((node.cell.shape.name, node.row))
            else:
                pending += min(_ways(node), key=lambda way: (self._depth(way), _rows(way)))
        split = instance.link.split
        bindings = {name: value for name, value in zip(split.known, instance.link.row, strict=False) if name[0] == "?"}
        return Reason(split.clause.derivation, bindings, frozenset(facts))

    def _depth(self, premises: tuple[Node, ...]) -> int:
        return max(map(self._depths.__getitem__, premises), default=-1) + 1

    def _preference(self, instance: Instance) -> tuple[object, ...]:
        link = instance.link
        place = self._places[id(link.split.clause.derivation)]
        return self._depth(instance.premises), place, _rows(instance.premises), [*map(_order, link.row)]

    def _measure(self, root: Node) -> None:
        """Find the depths of all that it may rest on."""
        pending, seen = [root], {root}
        readers: dict[Node, list[tuple[Node, tuple[Node, ...], list[int]]]] = {}
        levels: dict[int, list[Node]] = {}
        for node in pending:
            for way in () if node in self._depths else _ways(node):
                unknown = [each for each in dict.fromkeys(way) if each not in self._depths]
                entry = node, way, [len(unknown)]
                if not unknown:
                    levels.setdefault(self._depth(way), []).append(node)
                for premise in unknown:
                    readers.setdefault(premise, []).append(entry)
                    if premise not in seen:
                        seen.add(premise)
                        pending.append(premise)
        depth = min(levels, default=0)
        while levels:
            for node in levels.pop(depth, ()):
                if node not in self._depths:
                    self._depths[node] = depth
                    for reader, way, missing in readers.get(node, ()):
                        missing[0] -= 1
                        if not missing[0]:
                            levels.setdefault(self._depth(way), []).append(reader)
            depth += 1


def _ways(node: Node) -> list[tuple[Node, ...]]:
    """Each is some premises that are enough for it."""
    if not isinstance(node, Group):
        return [instance.premises for instance in node.supports]
    assert node.opener is not None and node.cell.shape.aggregate is not None
    if node.cell.shape.aggregate.function in ("min", "max") and node.supports and not node.error:
        return [instance.premises for instance, values in node.supports.items() if node.row[-1] in values]
    return [tuple(premise for instance in (node.opener, *node.supports) for premise in instance.premises)]


def _rows(premises: tuple[Node, ...]) -> list[object]:
    return [(node.cell.shape.name, *map(_order, node.row)) for node in premises]


def _order(value: Value) -> tuple[int, Value]:
    return (-1, [*map(sort_key, value)]) if type(value) is tuple else sort_key(value)
