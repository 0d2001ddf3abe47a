"""Footprints: which instances of an invariant a changed fact may bear on."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from prodsys.language import nodes
from prodsys.language.analysis import binds, called, counterexample, reads
from prodsys.language.fluents import basic_fluents, fluent_strata
from prodsys.language.nodes import Condition, Conditions, Pattern
from prodsys.language.program import Program
from prodsys.language.transform import walk
from prodsys.language.values import Fact, Row


class Footprint(NamedTuple):
    """A match of `denial` breaks a condition. A fact bears only on the matches in which the variables of `key` have
    the values in the fact's `columns`. The key is empty where there are no such variables."""

    denial: Conditions
    key: tuple[str, ...]
    columns: dict[str, list[tuple[int, ...]]]  # for each relation that steps change and that it depends on

    def instances(self, facts: Iterable[Fact]) -> dict[Row, None]:
        """The key's values, as an ordered set."""
        return {
            tuple(row[column] for column in columns): None
            for relation, row in facts
            for columns in self.columns.get(relation, ())
        }


def footprint_of(condition: Condition, program: Program) -> Footprint:
    """The condition has no variables."""
    denial: Conditions = (nodes.Not((condition,), (), condition.position),)
    if isinstance(condition, nodes.Forall):
        denial = counterexample(condition)
    elif isinstance(condition, nodes.Not):
        denial = condition.conditions
    basic, read = basic_fluents(program), set(reads(denial, program.functions))
    hidden = set(reads(tuple(function.body for function in called(denial, program.functions)), {}))
    for stratum in reversed(fluent_strata(program)):
        if not read.isdisjoint(stratum.relations):
            read |= stratum.reads
            hidden |= stratum.reads
    if not basic.isdisjoint(hidden):
        return Footprint(denial, (), {relation: [()] for relation in read & basic})
    patterns = [node for node in walk(denial) if isinstance(node, Pattern) and node.relation in basic]
    places = [
        {term.name: column for column, term in enumerate(pattern.arguments) if isinstance(term, nodes.Variable)}
        for pattern in patterns
    ]
    matched = binds(each for each in denial if isinstance(each, Pattern | nodes.Member))
    key = tuple(name for name in matched if all(name in place for place in places))
    columns: dict[str, list[tuple[int, ...]]] = {}
    for pattern, place in zip(patterns, places, strict=True):
        columns.setdefault(pattern.relation, []).append(tuple(place[name] for name in key))
    return Footprint(denial, key, columns)
