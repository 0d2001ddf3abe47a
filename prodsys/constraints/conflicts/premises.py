"""Follows a conflict's facts back to where they were given, by the engine's own why provenance."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.constraints.conflicts.evidence import Clue, Evidence
from prodsys.constraints.conflicts.results import Premise
from prodsys.database.rows import python_row
from prodsys.errors import InputError
from prodsys.instance import Instance
from prodsys.language.program import Compiled
from prodsys.language.values import written_fact
from prodsys.limits import Budget
from prodsys.rules.facts import fact_class, stored_fact

if TYPE_CHECKING:
    from prodsys.rules.engine import Engine
    from prodsys.rules.explain.results import Why

_MOST_SOURCES = 20


class Premises:
    def __init__(self, instance: Instance, evidence: Evidence, budget: Budget) -> None:
        self._instance, self._evidence, self._budget = instance, evidence, budget
        self._known: dict[Clue, Premise] = {}

    @cached_property
    def _engine(self) -> Engine:
        from prodsys.rules.engine import Engine

        if isinstance(self._instance.engine, Engine):
            return self._instance.engine
        program = self._instance.program.replace(goals=(), compiled=Compiled())
        return Engine(program, functions=self._instance.functions, budget=self._budget)

    def of(self, clue: Clue) -> Premise:
        if clue not in self._known:
            self._known[clue] = self._traced(clue, True)
        return self._known[clue]

    def _traced(self, clue: Clue, with_sources: bool) -> Premise:
        if isinstance(clue.subject, str):
            return Premise(clue.subject, "absent", None)
        self._budget.check()
        name, row = clue.subject
        text = written_fact(name, row)
        try:
            why = self._engine.why(fact_class(self._instance.program.relations[name])(python_row(row)))
        except InputError:  # the embedding program has changed its engine since
            return Premise(text, "forgotten", None, clue.excludes)
        return Premise(text, why.how, why.position, clue.excludes, self._sources(why) if with_sources else ())

    def _sources(self, why: Why) -> tuple[Premise, ...]:
        found: dict[Premise, None] = {}
        for step in why.walk():
            if len(found) >= _MOST_SOURCES:
                break
            if step is not why and step.how in ("given", "added", "answered"):
                found[Premise(str(step.fact), step.how, step.position)] = None
            elif step.how == "derived" and step.conditions:
                clues = self._evidence.behind_absence(stored_fact(step.fact))
                found |= dict.fromkeys(self._traced(clue, False) for clue in clues)
        return tuple(found)[:_MOST_SOURCES]
