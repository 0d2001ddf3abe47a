"""The program that is being checked, with what several checks want to know of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import NamedTuple

from prodsys.authoring.lint.logic.bounds import Number, position
from prodsys.authoring.lint.logic.fixed_values import FixedValues
from prodsys.authoring.lint.logic.formulas import Formula, Var
from prodsys.authoring.lint.logic.prover import Prover
from prodsys.authoring.lint.logic.translation import Change, Scope, Translator
from prodsys.errors import Error
from prodsys.language import nodes
from prodsys.language.analysis import reads, simple_effects
from prodsys.language.program import Derivation, Program, Rule
from prodsys.language.transform import Tree
from prodsys.language.values import Row
from prodsys.limits import Budget

TRIAL_SECONDS = 2.0  # nearly all take a hundredth of that


class Clause(NamedTuple):
    """A rule or a `derive`, translated. `parts` has a formula for each condition."""

    statement: Rule | Derivation
    parts: list[Formula]
    formula: Formula
    free: frozenset[Var]
    changes: tuple[Change, ...]
    is_repeatable: bool  # of its conditions


def effects_of(statement: Rule | Derivation) -> nodes.Effects:
    if isinstance(statement, Rule):
        return statement.effects
    return (nodes.Assert(statement.relation, statement.arguments, statement.position),)


class Subject:
    def __init__(self, program: Program, budget: Budget) -> None:
        self.program = program
        self.budget = budget
        self.fixed = FixedValues(program, budget)
        self.prover = Prover(self.fixed, budget)
        self.dead: set[int] = set()  # the identities of the statements that never match, of which no more is said
        self.timeouts = 0
        self.refusals: list[str] = []  # why the solver could not look for an example

    @contextmanager
    def trial(self, *harmless: type[Exception]) -> Iterator[Budget]:
        """The budget of one model or run. Its errors only mean that it shows nothing, but for the whole's limit."""
        self.budget.check()
        limit = Budget(min(TRIAL_SECONDS, self.budget.time_limit - self.budget.elapsed))
        with suppress(Error, *harmless):
            yield limit
        self.budget.check()
        self.timeouts += limit.reached

    def clause(self, statement: Rule | Derivation, translator: Translator | None = None) -> Clause:
        """With variables of its own."""
        self.budget.check()
        translator, scope = translator or Translator(self.fixed), Scope()
        parts = translator.parts(statement.conditions, scope)
        free, is_repeatable = frozenset(translator.free), translator.is_repeatable
        changes = tuple(translator.change(effect, scope) for effect in effects_of(statement))
        return Clause(statement, parts, tuple(each for part in parts for each in part), free, changes, is_repeatable)

    @cached_property
    def clauses(self) -> list[Clause]:
        derivations = [each for stratum in self.program.strata for each in stratum.derivations]
        derivations.sort(key=lambda each: (each.position.file, each.position.offset))
        return [*map(self.clause, self.program.rules), *map(self.clause, derivations)]

    def priority(self, statement: Rule | Derivation) -> Number | None:
        """None if it rests on data."""
        if not isinstance(statement, Rule):
            return 0
        found = self.fixed.value(statement.priority)
        return position(found.value) if found else None

    @cached_property
    def writers(self) -> dict[str, list[tuple[Rule, nodes.Effect]]]:
        """The rules' effects on each relation."""
        found: dict[str, list[tuple[Rule, nodes.Effect]]] = {}
        for rule in self.program.rules:
            for _, effect in simple_effects(rule.effects):
                if not isinstance(effect, nodes.Command | nodes.ForEach):
                    relation = effect.pattern.relation if isinstance(effect, nodes.Retract) else effect.relation
                    found.setdefault(relation, []).append((rule, effect))
        return found

    @cached_property
    def rows(self) -> dict[str, list[Row]]:
        """The initial facts of each relation."""
        found: dict[str, list[Row]] = {}
        for relation, row in self.program.facts:
            found.setdefault(relation, []).append(row)
        return found

    def sees_only_by_patterns(self, conditions: nodes.Conditions, relations: Set[str]) -> bool:
        """And not in a negation, an aggregate, a function or a derived relation."""
        others = tuple(
            each.arguments if isinstance(each, nodes.Pattern) and each.relation in relations else each
            for each in conditions
        )
        return relations.isdisjoint(self.reads(others))

    def reads(self, tree: Tree) -> set[str]:
        """The relations that it reads, also through functions and derived relations."""
        return self.sources(reads(tree, self.program.functions))

    def sources(self, relations: Iterable[str]) -> set[str]:
        found = set(relations)
        pending = list(found)
        for name in pending:  # which grows
            if name in self._derived_from:
                pending += self._derived_from[name] - found
                found |= self._derived_from[name]
        return found

    @cached_property
    def _derived_from(self) -> dict[str, set[str]]:
        functions = self.program.functions
        return {name: set(reads(tuple(each), functions)) for name, each in self.fixed.derivations.items()}
