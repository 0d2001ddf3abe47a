"""Turns a case in which two makers may clash into an input on which they do.

An example that fails its trial is refined: the next must give no match to a rule that got in the way.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import ceil

from prodsys.authoring.lint.keys.examples import Examples
from prodsys.authoring.lint.keys.makers import Makers, Total
from prodsys.authoring.lint.keys.trials import Clash, Trials
from prodsys.authoring.lint.logic.cases import Case
from prodsys.authoring.lint.logic.formulas import (
    Absent,
    Atom,
    Compare,
    Const,
    Formula,
    Term,
    equalities,
    literals_within,
    subterms,
    terms_of,
)
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects
from prodsys.language.program import Derivation, Relation, Rule

_MOST_REFINED = 20
_MOST_COUNTED = 12


class Confirmation:
    def __init__(
        self,
        makers: Makers,
        trials: Trials,
        relation: Relation,
        statements: Sequence[Rule | Derivation],
        key: Sequence[Term],
    ) -> None:
        self._makers, self._trials, self._subject = makers, trials, makers.subject
        self._relation, self._statements, self._key = relation, statements, key

    def clash(self, case: Case) -> Clash | None:
        """The aggregates get matches that are made up, or else those that the program's facts give them."""
        parts = (part for each in case.literals for term in terms_of(each) for part in subterms(term))
        written = {case.resolved(part): part for part in parts if part in self._makers.totals}
        totals = list(written.values())
        matches = [self._matches(case, term, self._makers.totals[term]) for term in totals]
        if any(matches) and (fuller := self._with(case, tuple(each for match in matches for each in match))):
            firsts = [atom for match in matches if (atom := next((a for a in match if isinstance(a, Atom)), None))]
            for one, other in combinations(firsts, 2):  # a fact that is made up for one may count in the other too
                if one.relation == other.relation:
                    fuller = self._with(fuller, equalities(one.terms, other.terms)) or fuller
            if clash := self._refined(fuller, totals):
                return clash
        return self._refined(case, ())

    def _matches(self, case: Case, term: Term, total: Total) -> Formula:
        """As few as a count may have. Any other aggregate gets one, whose element is then its value."""
        if total.function != "count":
            conditions, element = total.match()
            return *conditions, Compare("==", term, element)
        least = case.interval(case.resolved(term)).low
        count = 1 if isinstance(least, float) else ceil(least)
        if count > _MOST_COUNTED:
            return ()
        matches = [total.match()[0] for _ in range(count)]
        cells = [[cell for each in match if isinstance(each, Atom) for cell in each.terms] for match in matches]
        apart = (Absent(equalities(*pair), frozenset()) for pair in combinations(filter(None, cells), 2))
        return *(each for match in matches for each in match), *apart, Compare("==", term, Const(count))

    def _refined(self, case: Case, totals: Sequence[Term]) -> Clash | None:
        subject = self._subject
        met = {id(each) for each in self._statements}
        timeouts = subject.timeouts
        pending = [case]
        for _ in range(_MOST_REFINED):
            if not pending or self._trials.is_spent or subject.timeouts > timeouts:
                break
            case = pending.pop()
            for facts in Examples(subject, case, self._key, totals).found():
                clash, fired = self._trials.outcome(self._relation, self._statements, facts)
                if clash:
                    return clash
                if stricter := next(self._avoiding(case, fired, met), None):
                    pending += case, stricter  # if the rule cannot be avoided, it may have done no harm
                    break
        return None

    def _avoiding(self, case: Case, fired: Iterable[Rule], met: set[int]) -> Iterator[Case]:
        unwanted = {each.relation for each in literals_within(tuple(case.absences)) if isinstance(each, Atom)}
        for rule in (each for each in fired if id(each) not in met):
            met.add(id(rule))
            if any(_may_hinder(effect, unwanted) for _, effect in simple_effects(rule.effects)):
                if stricter := self._with(case, (self._makers.absence_of_match(rule, self._relation.name),)):
                    yield stricter

    def _with(self, case: Case, more: Formula) -> Case | None:
        prover = self._subject.prover
        return prover.attempt(lambda: next(prover.cases(case.literals + more), None), len(case.literals))


def _may_hinder(effect: nodes.Effect, unwanted: set[str]) -> bool:
    if isinstance(effect, nodes.Command):
        return effect.verb == "halt"
    return not isinstance(effect, nodes.Assert | nodes.Ask) or effect.relation in unwanted
