"""The makers of a relation with a key, and their conditions in terms of the program's inputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple

from prodsys.authoring.lint.logic.formulas import Absent, Compare, Const, Formula, Term, either, equalities
from prodsys.authoring.lint.logic.translation import Change, Scope, Translator
from prodsys.authoring.lint.multiplicity import Multiplicity
from prodsys.authoring.lint.subject import Subject, effects_of
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.program import Derivation, Rule
from prodsys.language.resolve.draft import Load

_MOST_BRANCHES = 12
_MOST_UNFOLDED = 36


class Maker(NamedTuple):
    """An assertion, with the conditions of its statement and of any `forall` around it."""

    statement: Rule | Derivation
    conditions: nodes.Conditions
    effect: nodes.Assert


class _Source(NamedTuple):
    """An effect that makes a fact or gives the focus, with its conditions."""

    statement: Rule | Derivation
    conditions: nodes.Conditions
    effect: nodes.Assert | nodes.Modify | nodes.Command


class Total(NamedTuple):
    """An aggregate. Each call of `match` gives its conditions and its element, with new variables of their own."""

    function: str
    match: Callable[[], tuple[Formula, Term]]


class Making(NamedTuple):
    """A maker, translated."""

    formula: Formula
    row: tuple[Term, ...]
    changes: tuple[Change, ...]  # of its whole statement


class Makers:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.multiplicity = Multiplicity(subject)
        self.by_relation: dict[str, list[Maker]] = {}
        self.focusing: dict[str | None, list[_Source]] = {}  # None for a group that is computed
        self.totals: dict[Term, Total] = {}  # of all that has been unfolded
        self._modifying: dict[str, list[_Source]] = {}
        for statement in (each.statement for each in subject.clauses if id(each.statement) not in subject.dead):
            for within, effect in simple_effects(effects_of(statement)):
                conditions = statement.conditions + within
                if isinstance(effect, nodes.Assert):
                    self.by_relation.setdefault(effect.relation, []).append(Maker(statement, conditions, effect))
                elif isinstance(effect, nodes.Modify):
                    self._modifying.setdefault(effect.relation, []).append(_Source(statement, conditions, effect))
                elif isinstance(effect, nodes.Command) and effect.verb == "focus":
                    group = subject.fixed.value(effect.arguments[0])
                    self.focusing.setdefault(group and group.value, []).append(_Source(statement, conditions, effect))
        loaded = {node.relation for _, node in subject.program.definitions if isinstance(node, Load)}
        self._concluded = self.by_relation.keys() - subject.rows.keys() - loaded
        self.of_concluded = cache(self._of_concluded)
        self.comes_later = cache(self._comes_later)

    def is_input(self, relation: str) -> bool:
        return relation not in self._concluded

    def making(self, maker: Maker, unfolds: bool) -> Making:
        subject, scope = self.subject, Scope()
        translator = _Unfolder(self, maker.statement, maker.effect.relation) if unfolds else Translator(subject.fixed)
        formula = translator.conjunction(maker.conditions, scope)
        if isinstance(translator, _Unfolder):
            formula += translator.focus(maker.statement)
        changes = tuple(translator.change(each, scope) for each in effects_of(maker.statement))
        return Making(formula, translator.change(maker.effect, scope).terms, changes)

    def absence_of_match(self, rule: Rule, relation: str) -> Absent:
        """That a rule has no match, in a search for a clash of the relation."""
        translator = _Unfolder(self, rule, relation)
        return Absent(translator.conjunction(rule.conditions, Scope()), frozenset(translator.free))

    def _comes_later(self, relation: str, wanted: tuple[Term | None, ...]) -> bool:
        """Whether a relation starts with facts, and none has those values, as when rules move on to the next phase."""
        values = [(column, term.value) for column, term in enumerate(wanted) if isinstance(term, Const)]
        rows = self.subject.rows.get(relation, ())
        return bool(rows) and not any(all(row[column] == value for column, value in values) for row in rows)

    def _of_concluded(self, relation: str, wanted: tuple[Term | None, ...]) -> list[_Source]:
        """The first few that may give those values. Assertions come before `modify` effects."""

        def fits(source: _Source) -> bool:
            effect = source.effect
            given = effect.changes if isinstance(effect, nodes.Modify) else enumerate(effect.arguments)
            values = ((wanted[column], self.subject.fixed.value(each)) for column, each in given)
            return all(one is None or other is None or one == other for one, other in values)

        asserting = (_Source(*each) for each in self.by_relation.get(relation, ()))
        sources = chain(asserting, self._modifying.get(relation, ()))
        return list(islice(filter(fits, sources), _MOST_BRANCHES))


class _Unfolder(Translator):
    """Puts the conditions that conclude a fact in its place. It leaves some out, so what it gives must be confirmed."""

    def __init__(self, makers: Makers, statement: Rule | Derivation, relation: str) -> None:
        super().__init__(makers.subject.fixed)
        self._makers = makers
        self._own = relation if isinstance(statement, Rule) else None
        self._path = [statement]
        self._unfolded = 0

    def atom(self, relation: str, terms: tuple[Term, ...]) -> Formula:
        makers, given = self._makers, super().atom(relation, terms)
        wanted = tuple(term if isinstance(term, Const) else None for term in terms)
        is_input = makers.is_input(relation)
        if relation == self._own or (is_input and not makers.comes_later(relation, wanted)):
            return given
        branches = [each for source in makers.of_concluded(relation, wanted) for each in self._branch(source, terms)]
        return either([*branches, given] if is_input else branches)

    def term(self, node: nodes.Expression, scope: Scope) -> Term:
        term = super().term(node, scope)
        if isinstance(node, nodes.Aggregate):
            self._makers.totals[term] = Total(node.function, partial(self._match, node, scope))
        return term

    def several(self, test: Compare, match: Formula) -> Formula:
        """Its matches are made up later, once it is known how many both makers need."""
        return (test,)

    def focus(self, statement: Rule | Derivation) -> Formula:
        """What gives its group the focus."""
        if not isinstance(statement, Rule) or statement.group == "main":
            return ()
        focusing = self._makers.focusing
        sources = [*focusing.get(statement.group, ()), *focusing.get(None, ())][:_MOST_BRANCHES]
        return either(each for source in sources for each in self._branch(source, (Const(statement.group),)))

    def _match(self, node: nodes.Aggregate, scope: Scope) -> tuple[Formula, Term]:
        self._unfolded = 0
        inner = self.within(node.outer, scope)
        return self.conjunction(node.conditions, inner), self.term(node.element, inner)

    def _branch(self, source: _Source, terms: tuple[Term, ...]) -> Iterator[Formula]:
        statement, conditions, effect = source
        if self._unfolded < _MOST_UNFOLDED and not any(statement is each for each in self._path):
            self._unfolded += 1
            self._path.append(statement)
            scope = Scope()
            formula = self.conjunction(conditions, scope) + self.focus(statement)
            self._path.pop()
            if isinstance(effect, nodes.Command):
                yield formula + equalities(terms, (self.term(effect.arguments[0], scope),))
            else:
                yield formula + equalities(terms, self.change(effect, scope).made)
