"""An engine's queries, compiled once for each text."""

from __future__ import annotations

from collections.abc import Mapping

from prodsys.database.tables import Database
from prodsys.errors import InputError, RunError, Source, suggest
from prodsys.language.analysis import binds, variables
from prodsys.language.nodes import Conditions
from prodsys.language.values import Value
from prodsys.loading.fragments import read_conditions
from prodsys.matching.queries import Matcher, Origin, Query, named
from prodsys.rules.arguments import checked_text, checked_values
from prodsys.rules.relations import Relations

_KEPT = 256


class Queries:
    def __init__(self, relations: Relations, database: Database) -> None:
        self._relations = relations
        self._database = database
        self._compiled: dict[tuple[str, ...], tuple[Conditions, tuple[str, ...], Query]] = {}

    def bindings(self, text: str, given: Mapping[str, Value]) -> list[dict[str, Value]]:
        key = checked_text(text, "conditions as text"), *given
        if key not in self._compiled:
            if len(self._compiled) >= _KEPT:
                self._compiled.clear()
            self._compiled[key] = self._compile(text, tuple(f"?{name}" for name in given))
        conditions, names, query = self._compiled[key]
        clock = self._database.clock
        try:
            rows = dict.fromkeys(query((checked_values(given.values()),)))
        finally:  # whatever else went wrong, this is the reason
            if self._database.clock != clock:
                message = "a function that a condition calls must not change the engine's facts"
                raise RunError(message, conditions[0].position)
        return [self._relations.public(dict(zip(names, row, strict=True)), conditions) for row in rows]

    def _compile(self, text: str, given: tuple[str, ...]) -> tuple[Conditions, tuple[str, ...], Query]:
        program = self._relations.program
        conditions = read_conditions(program, Source("<query>", text), given)
        origin, used = Origin("the query", conditions[0].position), variables(conditions)
        for name in given:
            if name not in used:  # a misspelling would silently give every match
                raise InputError(f"the query has no variable {name}", origin.position, suggest(name, used))
        names = tuple(dict.fromkeys(given) | binds(conditions))
        query = Matcher(program, self._database).query(origin, named(given), conditions, named(names), in_order=True)
        return conditions, names, query
