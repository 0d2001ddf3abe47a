"""A conflict, as data."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from prodsys.errors import Position
from prodsys.language.values import Value, written

_MOST_LISTED = 12


class Premise(NamedTuple):
    """A fact that a constraint or a domain came from.

    `how` is as in `Why`, or "absent" for a pattern that no fact matches. One that `excludes` took a term or a value
    away. `sources` are the given facts behind one that is derived, or that a rule made.
    """

    fact: str
    how: str
    position: Position | None
    excludes: bool = False
    sources: tuple[Premise, ...] = ()


class _Case(NamedTuple):
    constraint: str
    bindings: dict[str, Value]
    position: Position


class ConflictingConstraint(_Case):
    """One case of a `statement`, with its values filled in. As a tuple, it is its constraint, bindings and position.

    Of a global constraint, the members in `among` are enough for the conflict; it is empty if that takes them all.
    """

    statement = ""
    among: tuple[str, ...] = ()
    facts: tuple[Premise, ...] = ()
    has_all_facts = False


class ConflictingDomain(NamedTuple):
    """The `values` that the conflict leaves a variable, by its `var` statement."""

    variable: str
    values: str
    position: Position
    facts: tuple[Premise, ...] = ()


class Conflict(NamedTuple):
    constraints: tuple[ConflictingConstraint, ...] = ()
    is_minimal: bool = False
    domains: tuple[ConflictingDomain, ...] = ()


def listed(values: Sequence[Value], most: int = _MOST_LISTED) -> str:
    """Three or more whole numbers in a row are a range."""
    if isinstance(values, range) and len(values) > 2:
        return f"{values[0]}..{values[-1]}"
    runs: list[list[Value]] = []
    for value in values:
        if runs and type(value) is int and type(runs[-1][-1]) is int and value == runs[-1][-1] + 1:
            runs[-1].append(value)
        else:
            runs.append([value])
    parts = [part for run in runs for part in ([run] if len(run) > 2 else [[value] for value in run])]
    texts: Iterable[str] = (f"{part[0]}..{part[-1]}" if part[1:] else written(part[0]) for part in parts[:most])
    rest = sum(map(len, parts[most:]))
    return ", ".join(texts) + (f" and {rest:,} more" if rest else "")
