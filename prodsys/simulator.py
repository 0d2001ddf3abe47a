"""The simulator: runs a planning program as it is written, one state at a time, with no grounding."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from prodsys.instance import Instance
from prodsys.language.values import Fact
from prodsys.matching.context import ONCE, Origin
from prodsys.matching.datalog.views import DerivedRelations
from prodsys.matching.operators import COSTS, CostWording, Operators, Outcome
from prodsys.matching.queries import Matcher
from prodsys.steps import Step

if TYPE_CHECKING:
    from prodsys.matching.key_checker import KeyChecker


class Simulator:
    """A state in which two facts have one key raises, and after that the simulator is of no further use."""

    def __init__(self, start: Instance, wording: CostWording = COSTS) -> None:
        self.program = start.program
        self.database = start.database()
        self.matcher = Matcher(self.program, self.database)
        self.operators = Operators(self.matcher, wording=wording)
        self._derived = DerivedRelations(self.matcher)
        self._changed: set[str] = set()
        self._keys: KeyChecker | None = None
        if any(relation.key for relation in self.program.relations.values()):
            from prodsys.matching import key_checker

            self._keys = key_checker.KeyChecker(self.matcher)
            self._keys.check()
        self._goals = [
            self.matcher.query(Origin("the goal", g.position), (), g.conditions, ()) for g in self.program.goals
        ]

    def goal_holds(self) -> bool:
        return all(next(goal(ONCE), None) is not None for goal in self._goals)

    def take(self, step: Step, derive: bool = True) -> Outcome | None:
        """Apply a step, if it applies. Without `derive`, the derived relations are stale until `refresh`."""
        outcome = self.operators.outcome(*step)
        if outcome:
            if self._keys:
                self._keys.note(step, outcome.added)
            self.change(outcome.gone, outcome.added, derive)
        return outcome

    def base_facts(self) -> list[Fact]:
        derived = self.program.derived()
        return [(name, row) for name, table in self.database.tables.items() if name not in derived for row in table]

    def change(self, gone: Iterable[Fact], added: Iterable[Fact], derive: bool = True) -> None:
        changed = self._changed
        for relation, row in gone:
            self.database.table(relation).remove(row)
            changed.add(relation)
        for relation, row in added:
            self.database.table(relation).add(row, self.database.tick())
            changed.add(relation)
        if self._keys:
            self._keys.check()
        if derive or (self._keys and self._keys.reads_derived):
            self.refresh()

    def refresh(self) -> None:
        changed, self._changed = self._changed, set()
        self._derived.refresh(changed)
        if self._keys:
            self._keys.check()
