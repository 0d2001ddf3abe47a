"""Checks keys in the states that steps lead to. An engine, which knows its facts' makers, has its own check."""

from __future__ import annotations

from collections.abc import Iterable

from prodsys.database.keys import Keys
from prodsys.errors import RunError
from prodsys.language.analysis import simple_effects
from prodsys.language.fluents import fluent_strata
from prodsys.language.keys import keyed
from prodsys.language.program import Operator, Relation
from prodsys.language.values import Fact, Row, written_fact
from prodsys.matching.failing_condition import giving
from prodsys.matching.keys import Claim, derived_error, two_facts
from prodsys.matching.queries import Matcher


class KeyChecker:
    def __init__(self, matcher: Matcher) -> None:
        self._matcher, self._program = matcher, matcher.program
        self._keys = Keys(keyed(self._program), matcher.database)
        self._began = matcher.database.clock
        self._steps: dict[Fact, tuple[str, Row]] = {}  # that last asserted a fact with a key
        changing = (name for stratum in fluent_strata(self._program) for name in stratum.relations)
        self.reads_derived = any(self._program.relations[name].key for name in changing)

    def note(self, step: tuple[str, Row], added: Iterable[Fact]) -> None:
        self._steps.update((fact, step) for fact in added if self._program.relations[fact[0]].key)

    def check(self) -> None:
        if clash := self._keys.clash():
            table, *numbers = clash
            rows, relation = list(map(table.values, numbers)), self._program.relations[table.name]
            if table.name in self._program.derived():
                raise derived_error(self._matcher, table.name, *rows)
            first, second = (self._claim(relation, row, table.age_of(row)) for row in rows)
            hint = "make the operator retract the old fact, or test with `not` that there is none"
            raise RunError(*two_facts(relation, first, second, hint)[:3])

    def _claim(self, relation: Relation, row: Row, age: int) -> Claim:
        program, fact = self._program, (relation.name, row)
        if age > self._began and fact in self._steps:
            name, arguments = self._steps[fact]
            position = next(each.position for each in program.operators if each.name == name)
            return Claim(row, f"asserted by the step {written_fact(name, arguments)}", position)
        if fact in program.facts:
            return Claim(row, "given", program.fact_positions[program.facts.index(fact)])
        makers = [each for each in program.operators if age > self._began and _may_assert(each, relation, row)]
        if makers:  # a game goes from one position to any other, with no steps
            names = " or ".join(each.name for each in makers)
            return Claim(row, f"asserted by operator {names}", makers[0].position if len(makers) == 1 else None)
        return Claim(row, "there from the start")


def _may_assert(operator: Operator, relation: Relation, row: Row) -> bool:
    values = dict(enumerate(row))
    return any(giving(effect, relation, values) is not None for _, effect in simple_effects(operator.effects))
