"""Regression of denials: the conditions under which an operator gives none of them a match.

Only a match that has a changed fact in it can be new, as in Nicolas, "Logic for improving integrity checking in
relational data bases" (1982). So the conditions are about as small as those that one would write by hand.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from prodsys.grounding.normal_form.quantifiers import none
from prodsys.grounding.normal_form.substitution import Names, same
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables
from prodsys.language.nodes import Condition, Conditions, Pattern, Variable
from prodsys.language.program import Operator, Program
from prodsys.planning.objectives.denials import MOST_CASES, NotPlain
from prodsys.planning.objectives.unification import Terms, equalities, plain, unifier, visible


class _Change(NamedTuple):
    """A row that is asserted or retracted, for each match of `scope`."""

    row: Terms
    scope: Conditions


class Regression:
    def __init__(self, operator: Operator, program: Program, names: Names) -> None:
        self._names = names
        self._bound = visible(operator.conditions, operator.parameters)
        self._changes: dict[tuple[str, bool], list[_Change]] = {}  # by relation, and whether they assert
        self._modified: dict[str, set[frozenset[int]]] = {}
        for scope, effect in simple_effects(operator.effects):
            known = operator.conditions + scope
            if isinstance(effect, nodes.Assert):
                self._note(effect.relation, True, effect.arguments, scope, known)
            elif isinstance(effect, nodes.Retract):
                self._note(effect.pattern.relation, False, effect.pattern.arguments, scope, known)
            elif isinstance(effect, nodes.Modify | nodes.RetractFact):
                name = effect.relation
                old = [nodes.FieldOf(effect.fact, name, n) for n in range(len(program.relations[name].fields))]
                self._note(name, False, old, scope, known)
                if isinstance(effect, nodes.Modify):
                    changes = dict(effect.changes)
                    self._note(name, True, [changes.get(n, term) for n, term in enumerate(old)], scope, known)
                    self._modified.setdefault(name, set()).add(frozenset(changes))

    def _note(self, relation: str, asserts: bool, row: Terms, scope: Conditions, known: Conditions) -> None:
        change = _Change(tuple(term and plain(term, known) for term in row), scope)
        self._changes.setdefault((relation, asserts), []).append(change)

    def conditions(self, denial: Conditions) -> Conditions | None:
        """None if every step of the operator gives the denial a match. Raises `NotPlain`."""
        cases = list(islice(self._cases((), denial, False), MOST_CASES + 1))
        if len(cases) > MOST_CASES:
            raise NotPlain
        if not all(cases):
            return None
        return tuple(each for case in cases for each in self._denied(case))

    def _denied(self, case: Conditions) -> Conditions:
        match case:
            case (nodes.Not((nodes.Test() | Pattern() as inner,)),) if variables(inner).keys() <= self._bound:
                if isinstance(inner, nodes.Test) or None not in inner.arguments:
                    return (inner,)
        return (none(case, self._bound, case[0].position),)

    def _cases(self, done: Conditions, rest: Conditions, is_new: bool) -> Iterator[Conditions]:
        """Conditions before the step for `rest` to have a match after it, which the step has a part in."""
        if not rest:
            yield from [done] if is_new else ()
            return
        first, later = rest[0], rest[1:]
        bound = visible(done + rest, self._bound)
        match first:
            case Pattern(relation):
                for row, scope in self._fresh(relation, True):
                    if found := unifier(first, row, visible(done + rest) - self._bound, self._names):
                        parts = self._names.substituted((done + scope + found.tests, later), found.terms)
                        yield from self._cases(*parts, True)
                if (kept := self._kept(first, bound)) is not None:
                    yield from self._cases(done + kept, later, is_new)
            case nodes.Not((Pattern(relation) as pattern,)):
                if is_new or not self._changes.get((relation, False)):
                    if (absent := self._absent(pattern, bound)) is not None:
                        yield from self._cases(done + absent, later, is_new)
                    return
                for row, scope in self._fresh(relation, False):
                    key = [term if variables(term).keys() <= bound else None for term in pattern.arguments]
                    if found := unifier(pattern.replace(arguments=tuple(key)), row, bound - self._bound, self._names):
                        parts = self._names.substituted((done + scope + found.tests, rest), found.terms)
                        yield from self._cases(*parts, True)
                if (absent := self._absent(pattern, bound)) is not None:
                    yield from self._cases(done + absent, later, False)
            case nodes.Test(nodes.OperatorChain(("==" | "!=" as sign,), (left, right))) if (
                tests := equalities([left], [right], first.position)
            ) in (None, ()):
                if (tests is None) == (sign == "!="):
                    yield from self._cases(done, later, is_new)
            case _:
                yield from self._cases((*done, first), later, is_new)

    def _fresh(self, relation: str, asserts: bool) -> list[_Change]:
        if len(self._modified.get(relation, ())) > 1:  # two of them may make one row together
            raise NotPlain
        changes = self._changes.get((relation, asserts), [])
        return [_Change(*self._names.copied((row, scope), same(self._bound))) for row, scope in changes]

    def _kept(self, pattern: Pattern, bound: set[str]) -> Conditions | None:
        """It matches a fact that the step does not retract; None if it never does."""
        if not self._changes.get((pattern.relation, False)):
            return (pattern,)
        pattern = pattern.replace(
            arguments=tuple(term or Variable(self._names.fresh("?value")) for term in pattern.arguments)
        )
        bound = visible((pattern,), bound)
        kept: list[Condition] = [pattern]
        for row, scope in self._fresh(pattern.relation, False):
            if (tests := equalities(pattern.arguments, row, pattern.position)) is not None:
                if not scope + tests:
                    return None
                kept.append(none(scope + tests, bound, pattern.position))
        return tuple(kept)

    def _absent(self, pattern: Pattern, bound: set[str]) -> Conditions | None:
        """It has no match after the step; None if it always has."""
        ways = [] if (kept := self._kept(pattern, bound)) is None else [kept]
        for row, scope in self._fresh(pattern.relation, True):
            if found := unifier(pattern, row, variables(pattern).keys() - bound, self._names):
                ways.append(scope + found.tests)
        return tuple(none(way, bound, pattern.position) for way in ways) if all(ways) else None
