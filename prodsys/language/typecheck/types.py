"""The lattice of static types: a `Type` is a union of parts, and over-approximates the values that can occur."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from prodsys.language.node_base import Frozen, frozen
from prodsys.language.values import VALUE_TYPES, Value

_MOST_PARTS = 16  # a larger union keeps only its kinds, so that every fixpoint is short


class Part(NamedTuple):  # with annotations as text, making this class would compile each of them
    """Values of one kind: all of them, those that a declared type lists, or one literal.

    Values of different kinds are never equal.
    """

    kind: str
    name: str  # for messages
    values: frozenset[Value] | None = None  # None for all of the kind
    ranges: tuple[range, ...] = ()
    is_literal: bool = False

    def has(self, value: Value) -> bool:
        if self.values is None or value in self.values:
            return True
        return any(span.start <= value < span.stop and value == int(value) for span in self.ranges)


Type: TypeAlias = frozenset[Part]


def _all_of(kind: str, name: str = "") -> Type:
    return frozenset({Part(kind, name or kind)})


NUMBER, NONE = _all_of("number"), _all_of("none")
FIELD_TYPES = {name: _all_of(entry.kind, name) for name, entry in VALUE_TYPES.items()}
INT, FLOAT, STRING, BOOL = (FIELD_TYPES[name] for name in ("int", "float", "string", "bool"))
ANY = NONE.union(*(_all_of(entry.kind) for entry in VALUE_TYPES.values()))
NEVER: Type = frozenset()  # of what has no value. It is no error to compare it with anything.
_CLASSES = {entry.held_as: FIELD_TYPES[name] for name, entry in VALUE_TYPES.items()} | {type(None): NONE}
_ARITHMETIC = {
    (left, sign, right): FIELD_TYPES[result]
    for entry in VALUE_TYPES.values()
    for left, sign, right, result in entry.arithmetic
}


@frozen
class Signatures(Frozen):
    """The types of a program's names. They follow from its text, whatever its data is."""

    constants: dict[str, Type]
    types: dict[str, Type]
    derived: dict[str, list[Type]]  # of each field


@lru_cache(4096, typed=True)
def type_of(value: Value) -> Type:
    """The type of a literal."""
    if type(value) not in _CLASSES:
        return ANY
    (part,) = _CLASSES[type(value)]
    return frozenset({Part(part.kind, part.name, frozenset({value}), (), True)})


def listed(name: str, parts: Iterable[Part]) -> Type:
    """The declared type whose members these are."""
    by_kind: dict[str, list[Part]] = {}
    for part in parts:
        by_kind.setdefault(part.kind, []).append(part)
    merged = []
    for kind, group in by_kind.items():
        whole = next((part for part in group if part.values is None), None)
        values = frozenset(value for part in group for value in part.values or ())
        ranges = tuple(dict.fromkeys(span for part in group for span in part.ranges))
        merged.append(whole or Part(kind, name, values, ranges))
    return frozenset(merged)


def kinds(type_: Type) -> set[str]:
    return {part.kind for part in type_}


def widened(type_: Type) -> Type:
    """All values of the same kinds."""
    return _simplified(frozenset(_whole(part) for part in type_))


def without_literals(type_: Type) -> Type:
    return _simplified(frozenset(_whole(part) if part.is_literal else part for part in type_))


def _whole(part: Part) -> Part:
    return part if part.values is None else Part(part.kind, part.name if part.is_literal else part.kind)


def _simplified(parts: Type) -> Type:
    whole: dict[str, Part] = {}
    for part in parts:
        if part.values is None:
            whole[part.kind] = Part(part.kind, part.kind) if part.kind in whole else part
    return frozenset(whole.get(part.kind, part) for part in parts)


def union(left: Type, right: Type) -> Type:
    if right <= left:
        return left
    both = _simplified(left | right)
    if len(both) > _MOST_PARTS:
        both = without_literals(both)
    return both if len(both) <= _MOST_PARTS else widened(both)


@lru_cache(4096)
def common(left: Type, right: Type) -> Type:
    """The type of a value that has both. It is empty only if the types rule out that two values are equal."""
    if left == ANY or right == ANY:
        return right if left == ANY else left
    shared = (_common_part(a, b) for a in left for b in right if a.kind == b.kind)
    return union(NEVER, frozenset(filter(None, shared)))


def _common_part(a: Part, b: Part) -> Part | None:
    if a.values is None or b.values is None:
        return a if b.values is None else b
    if a.is_literal and b.is_literal:
        return a  # `1 == 2` is false, but its types agree
    if len(b.values) + sum(s.stop - s.start for s in b.ranges) < len(a.values) + sum(
        s.stop - s.start for s in a.ranges
    ):
        a, b = b, a
    overlap = (
        any(map(b.has, a.values or ()))
        or (a.ranges and any(map(a.has, b.values or ())))
        or any(max(x.start, y.start) < min(x.stop, y.stop) for x in a.ranges for y in b.ranges)
    )
    return a if overlap else None


def _counted_kinds(type_: Type) -> set[str]:
    """The kinds in arithmetic and orderings, where `true` and `false` count as numbers, and `none` is an error."""
    return {"number" if part.kind == "bool" else part.kind for part in type_ if part.kind != "none"}


def can_order(left: Type, right: Type) -> bool:
    return not _counted_kinds(left).isdisjoint(_counted_kinds(right))


@lru_cache(4096)
def arithmetic(left: Type, sign: str, right: Type) -> Type:
    result = NEVER
    for a in _counted_kinds(left):
        for b in _counted_kinds(right):
            result = union(result, NUMBER if a == b == "number" else _ARITHMETIC.get((a, sign, b), NEVER))
    return result
