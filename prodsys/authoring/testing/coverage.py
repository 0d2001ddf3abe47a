"""Which rules have fired in some test, and which `derive` statements have held before or after the run of one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress

from prodsys.authoring.testing.suites import place_of
from prodsys.errors import Position, RunError
from prodsys.language.nodes import Pattern
from prodsys.language.printing import as_written
from prodsys.language.program import Derivation, Program
from prodsys.matching.datalog.delta_rules import origin_of
from prodsys.matching.failing_condition import first_match
from prodsys.rules.cycle.interpreter import Interpreter
from prodsys.rules.explain.verdicts import Coverage, Uncovered


class CoverageRecord:
    def __init__(self) -> None:
        self._covered: set[Position] = set()

    def note_firings(self, core: Interpreter) -> None:
        self._covered.update(rule.rule.position for rule, state in core.network.states.items() if state.last_fired)

    def note_derivations(self, core: Interpreter) -> None:
        derived = core.rule_set.written.derived()
        for stratum in core.rule_set.program.strata:
            for each in stratum.derivations:
                if each.position in self._covered or each.relation not in derived:
                    continue
                with suppress(RunError):  # a run may have stopped at a fact's first match
                    if core.database.table(each.relation).size:
                        if first_match(core.matcher, origin_of(each), each.conditions, {}) is not None:
                            self._covered.add(each.position)

    def coverage(self, programs: Iterable[Program]) -> Coverage:
        rules: dict[tuple[str, int], Uncovered] = {}
        derivations: dict[tuple[str, int], Uncovered] = {}
        for program in programs:
            for rule in program.rules:
                rules.setdefault(place_of(rule.position), Uncovered(rule.name, rule.position))
            statements = [each for part in program.strata for each in part.derivations]
            counts = Counter(each.relation for each in statements)
            found = [
                Uncovered(each.relation, each.position, _head(program, each) if counts[each.relation] > 1 else "")
                for each in statements
            ]
            files = {path: place for place, path in enumerate(program.files)}
            for each in sorted(found, key=lambda each: (files.get(each.position.file, 0), each.position.offset)):
                derivations.setdefault(place_of(each.position), each)
        covered = set(map(place_of, self._covered))
        unfired, underived = (tuple(each[at] for at in each if at not in covered) for each in (rules, derivations))
        return Coverage(unfired, len(rules), underived, len(derivations))


def _head(program: Program, statement: Derivation) -> str:
    return as_written(program, Pattern(statement.relation, statement.arguments, statement.position))
