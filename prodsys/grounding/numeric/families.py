"""How a program reads and writes its numbers, once they are out of its facts.

The numbers of one column are a *family*: a made-up relation of the key and the value. One is read as `the` value for a
key, and is written by an assertion. So the analyses of what changes, and of what reads it, hold for numbers too.
"""

from __future__ import annotations

from prodsys.errors import Position
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Expression
from prodsys.language.printing import BLANK
from prodsys.tuples import NamedTuple

PLACEHOLDER = BLANK  # in a fact, where its number was
_VALUE = nodes.Variable("number")
_MARK = " number "


class Layout(NamedTuple):
    """Columns of a relation."""

    key: tuple[int, ...]
    numbers: tuple[int, ...]


def family_of(relation: str, column: int) -> str:
    return f"{relation}{_MARK}{column}"


def is_family(name: str) -> bool:
    return _MARK in name


def column_of(family: str) -> tuple[str, int]:
    relation, _, column = family.rpartition(_MARK)
    return relation, int(column)


def reading(family: str, key: tuple[Expression, ...], position: Position) -> nodes.Aggregate:
    return nodes.Aggregate("the", _VALUE, (nodes.Pattern(family, (*key, _VALUE), position),), tuple(variables(key)))


def read_by(aggregate: nodes.Aggregate) -> tuple[str, tuple[Expression, ...]] | None:
    """The family and the key, if it is a `reading`."""
    pattern = aggregate.conditions[0] if aggregate.element == _VALUE else None
    if not isinstance(pattern, nodes.Pattern):
        return None
    return pattern.relation, tuple([each for each in pattern.arguments[:-1] if each is not None])
