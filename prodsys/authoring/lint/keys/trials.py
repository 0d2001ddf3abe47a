"""Runs a program's rules on an example, to see whether a key really gets two values. It calls and asks nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from prodsys.authoring.lint.subject import Subject
from prodsys.database.rows import plain_row
from prodsys.database.types import field_checker
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.node_base import Node
from prodsys.language.program import Compiled, Derivation, FrozenDict, Program, Relation, Rule
from prodsys.language.transform import rewrite
from prodsys.language.values import Fact, Row, WrongType
from prodsys.rules.asking import UNKNOWN
from prodsys.rules.engine import Engine

_MOST_FIRINGS = 3_000
_MOST_RULES_RUN = 30_000  # in all the trials of a program


class Clash(NamedTuple):
    """`given` stands in the place of the program's facts of those relations."""

    given: Sequence[Fact]
    rows: tuple[Row, Row]


class Outcome(NamedTuple):
    clash: Clash | None
    fired: Sequence[Rule]  # in the order of their first firings


class Trials:
    def __init__(self, subject: Subject) -> None:
        self._subject = subject
        self._rules_run = 0
        self._rules = {rule.name: rule for rule in subject.program.rules}
        self._controllers = [rule for rule in subject.program.rules if not {"halt", "focus"}.isdisjoint(_verbs(rule))]

    @property
    def is_spent(self) -> bool:
        return self._rules_run > _MOST_RULES_RUN

    def outcome(self, relation: Relation, statements: Sequence[Rule | Derivation], facts: Sequence[Fact]) -> Outcome:
        """One statement alone clashes with any fact that is there."""
        program = self._subject.program
        clash, fired = None, dict[str, None]()
        with self._subject.trial(WrongType, OverflowError) as limit:
            given = list(dict.fromkeys((name, self._stored(program.relations[name], row)) for name, row in facts))
            engine = Engine(self._program(relation, statements, given), ask=lambda _: UNKNOWN, budget=limit)
            if rows := _run(engine, relation, [each.name for each in statements if isinstance(each, Rule)], fired):
                clash = Clash(given, rows)
        return Outcome(clash, [self._rules[name] for name in fired])

    def _stored(self, relation: Relation, row: Row) -> Row:
        types = self._subject.program.types
        return tuple(field_checker(relation, column, types)(value) for column, value in enumerate(row))

    def _program(self, relation: Relation, statements: Sequence[Rule | Derivation], given: list[Fact]) -> Program:
        """All that bears on the statements. The key is left out, so that the run says which facts meet."""
        subject, program = self._subject, self._subject.program
        rules, needed = self._bearing_on(relation, statements)
        self._rules_run += len(rules)
        kept = needed - {relation.name, *(name for name, _ in given)}
        facts = [(name, row) for name, rows in subject.rows.items() if name in kept for row in rows]
        strata = []
        for stratum in (each for each in program.strata if not needed.isdisjoint(each.relations)):
            if relation.name in stratum.relations and not stratum.recursive:
                stratum = stratum.replace(derivations=tuple(dict.fromkeys(statements)))
            strata.append(stratum)
        return program.replace(
            relations=FrozenDict({**program.relations, relation.name: relation.replace(key=())}),
            rules=tuple(rewrite(rule, _without_call) if "call" in _verbs(rule) else rule for rule in rules),
            strata=tuple(strata),
            askables=tuple(each for each in program.askables if each.question.relation in needed),
            facts=(*facts, *given),
            fact_positions=(),
            compiled=Compiled(),
        )

    def _bearing_on(self, relation: Relation, statements: Sequence[Rule | Derivation]) -> tuple[list[Rule], set[str]]:
        """The rules that may change what they read, or stop them, and the relations that all those read."""
        subject = self._subject
        removers = (rule for rule, effect in subject.writers.get(relation.name, ()) if type(effect) is not nodes.Assert)
        pending = [*statements, *self._controllers, *removers]
        needed: set[str] = set()
        seen: set[int] = set()
        for statement in pending:  # which grows
            if id(statement) not in seen:
                seen.add(id(statement))
                fresh = subject.reads((statement, subject.program.goals)) - needed
                needed |= fresh
                pending += (rule for name in fresh for rule, _ in subject.writers.get(name, ()))
        return [rule for rule in subject.program.rules if id(rule) in seen], needed | {relation.name}


def _run(engine: Engine, relation: Relation, rules: Sequence[str], fired: dict[str, None]) -> tuple[Row, Row] | None:
    makers: dict[Row, str | None] = {}
    firing = None
    for _ in range(_MOST_FIRINGS):
        rows = (plain_row(tuple(fact)) for fact in engine.facts(relation.name))
        makers = {row: makers.get(row, firing.rule if firing else None) for row in rows}
        holders: dict[Row, list[Row]] = {}
        for row in makers:
            rivals = holders.setdefault(tuple(row[column] for column in relation.key), [])
            for rival in rivals:
                if Counter[str | None](rules) <= Counter((makers[rival], makers[row])):
                    return rival, row
            rivals.append(row)
        if (firing and engine.stopped().status == "halted") or (firing := engine.step()) is None:
            break
        fired[firing.rule] = None
    return None


def _verbs(rule: Rule) -> set[str]:
    return {each.verb for _, each in simple_effects(rule.effects) if isinstance(each, nodes.Command)}


def _without_call(node: Node) -> Node:
    return node.replace(verb="print", arguments=()) if isinstance(node, nodes.Command) and node.verb == "call" else node
