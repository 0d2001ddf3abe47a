"""The makers of a relation with a key, and their conditions in terms of the program's inputs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from prodsys.authoring.lint.logic.formulas import Const, Formula, Term, either, equalities
from prodsys.authoring.lint.logic.translation import Change, Scope, Translator
from prodsys.authoring.lint.subject import Subject, effects_of
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.program import Derivation, Rule
from prodsys.language.resolve.draft import Load

_MOST_BRANCHES = 6
_MOST_UNFOLDED = 24


class Maker(NamedTuple):
    """An assertion, with the conditions of its statement and of any `forall` around it."""

    statement: Rule | Derivation
    conditions: nodes.Conditions
    effect: nodes.Assert


class Making(NamedTuple):
    """A maker, translated."""

    formula: Formula
    row: tuple[Term, ...]
    changes: tuple[Change, ...]  # of its whole statement


class Makers:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.by_relation: dict[str, list[Maker]] = {}
        self.focusing: dict[str, list[tuple[Rule, nodes.Conditions]]] = {}
        for statement in (each.statement for each in subject.clauses if id(each.statement) not in subject.dead):
            for within, effect in simple_effects(effects_of(statement)):
                conditions = statement.conditions + within
                if isinstance(effect, nodes.Assert):
                    self.by_relation.setdefault(effect.relation, []).append(Maker(statement, conditions, effect))
                elif isinstance(effect, nodes.Command) and effect.verb == "focus" and isinstance(statement, Rule):
                    if group := subject.fixed.value(effect.arguments[0]):
                        self.focusing.setdefault(group.value, []).append((statement, conditions))
        loaded = {node.relation for _, node in subject.program.definitions if isinstance(node, Load)}
        self._concluded = self.by_relation.keys() - subject.rows.keys() - loaded
        self.of_concluded = cache(self._of_concluded)

    def is_input(self, relation: str) -> bool:
        return relation not in self._concluded

    def making(self, maker: Maker, unfolds: bool) -> Making:
        subject, scope = self.subject, Scope()
        translator = _Unfolder(self, maker) if unfolds else Translator(subject.fixed)
        formula = translator.conjunction(maker.conditions, scope)
        if isinstance(translator, _Unfolder):
            formula += translator.focus(maker.statement)
        changes = tuple(translator.change(each, scope) for each in effects_of(maker.statement))
        return Making(formula, translator.change(maker.effect, scope).terms, changes)

    def _of_concluded(self, relation: str, wanted: tuple[Term | None, ...]) -> list[Maker]:
        """The first few that may give those values."""

        def fits(maker: Maker) -> bool:
            given = map(self.subject.fixed.value, maker.effect.arguments)
            return all(one is None or other is None or one == other for one, other in zip(wanted, given, strict=True))

        return list(islice(filter(fits, self.by_relation[relation]), _MOST_BRANCHES))


class _Unfolder(Translator):
    """Puts the conditions that conclude a fact in its place. It leaves some out, so what it gives must be confirmed."""

    def __init__(self, makers: Makers, maker: Maker) -> None:
        super().__init__(makers.subject.fixed)
        self._makers = makers
        self._own = maker.effect.relation if isinstance(maker.statement, Rule) else None
        self._path = [maker.statement]
        self._unfolded = 0

    def atom(self, relation: str, terms: tuple[Term, ...]) -> Formula:
        if self._makers.is_input(relation) or relation == self._own:
            return super().atom(relation, terms)
        wanted = tuple(term if isinstance(term, Const) else None for term in terms)
        makers = self._makers.of_concluded(relation, wanted)
        return either(each for maker in makers for each in self._branch(*maker[:2], maker.effect.arguments, terms))

    def focus(self, statement: Rule | Derivation) -> Formula:
        """What gives its group the focus."""
        if not isinstance(statement, Rule) or statement.group == "main":
            return ()
        focusing = self._makers.focusing.get(statement.group, [])[:_MOST_BRANCHES]
        return either(each for rule, conditions in focusing for each in self._branch(rule, conditions, (), ()))

    def _branch(
        self,
        statement: Rule | Derivation,
        conditions: nodes.Conditions,
        arguments: tuple[nodes.Expression, ...],
        terms: tuple[Term, ...],
    ) -> Iterator[Formula]:
        if self._unfolded < _MOST_UNFOLDED and not any(statement is each for each in self._path):
            self._unfolded += 1
            self._path.append(statement)
            scope = Scope()
            formula = self.conjunction(conditions, scope) + self.focus(statement)
            self._path.pop()
            yield formula + equalities(terms, (self.term(each, scope) for each in arguments))
