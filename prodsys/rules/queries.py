"""Conditions and effects that an engine is given as text. A query is compiled once for each text."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from prodsys.database.changes import Changes
from prodsys.database.types import value_reader
from prodsys.errors import InputError, Source
from prodsys.language.analysis import binds, variables
from prodsys.language.askables import refusals_in_effects
from prodsys.language.nodes import Conditions, Effects
from prodsys.language.values import Value, written
from prodsys.loading.fragments import read_conditions, read_effects, source_of
from prodsys.matching.context import Origin, Query, named
from prodsys.matching.queries import Matcher
from prodsys.rules.argument_checks import checked_text, checked_values
from prodsys.rules.fact_views import FactViews
from prodsys.text import suggest

_KEPT = 256


class Goal(NamedTuple):
    text: str
    conditions: Conditions
    given: Mapping[str, Value]

    @property
    def name(self) -> str:
        """By which a proof that has paused is known again."""
        return ", ".join([self.text, *(f"{name} = {written(value)}" for name, value in self.given.items())])


class Queries:
    def __init__(self, relations: FactViews, matcher: Matcher) -> None:
        self._relations = relations
        self._matcher = matcher
        self._compiled: dict[tuple[str, ...], tuple[Conditions, tuple[str, ...], Query]] = {}

    def bindings(self, text: str, given: Mapping[str, Value]) -> list[dict[str, Value]]:
        conditions, names, query = self._known(text, given)
        rows = dict.fromkeys(query((self._values(given),)))
        return [self._relations.public(dict(zip(names, row, strict=True)), conditions) for row in rows]

    def goal(self, text: str, given: Mapping[str, Value]) -> Goal:
        conditions, names, _ = self._known(text, given)
        return Goal(" ".join(text.split()), conditions, dict(zip(names, self._values(given), strict=False)))

    def _known(self, text: str, given: Mapping[str, Value]) -> tuple[Conditions, tuple[str, ...], Query]:
        key = checked_text(text, "conditions as text"), *given
        if key not in self._compiled:
            if len(self._compiled) >= _KEPT:
                self._compiled.clear()
            self._compiled[key] = self._compile(text, tuple(f"?{name}" for name in given))
        return self._compiled[key]

    def changes(self, text: str, given: Mapping[str, Value]) -> Changes:
        """What effects ask for. They are those that an operator may have."""
        program, names = self._relations.program, tuple(f"?{name}" for name in given)
        effects = read_effects(program, source_of("<change>", checked_text(text, "effects as text")), names)
        return self.changes_by(effects, "the change", given)

    def changes_by(self, effects: Effects, owner: str, given: Mapping[str, Value]) -> Changes:
        program, names = self._relations.program, tuple(f"?{name}" for name in given)
        if program.askables:
            if found := refusals_in_effects(effects, program, "a change", "test it with query() or prove() first"):
                raise InputError.of(found)
        changes = Changes(program, self._matcher.database, owner)
        if effects:
            origin = Origin(changes.owner, effects[0].position)
            self._matcher.effects(origin, names, effects)(changes, self._values(given))
        return changes

    def _values(self, given: Mapping[str, Value]) -> tuple[Value, ...]:
        return checked_values(given.values(), value_reader(self._relations.program))

    def _compile(self, text: str, given: tuple[str, ...]) -> tuple[Conditions, tuple[str, ...], Query]:
        program = self._relations.program
        conditions = read_conditions(program, Source("<query>", text), given)
        origin, used = Origin("the query", conditions[0].position), variables(conditions)
        for name in given:
            if name not in used:  # a misspelling would silently give every match
                raise InputError(f"the query has no variable {name}", origin.position, suggest(name, used))
        names = tuple(dict.fromkeys(given) | binds(conditions))
        query = self._matcher.query(origin, named(given), conditions, named(names), in_order=True)
        return conditions, names, query
