"""Operators whose conditions go against what holds in every state of a problem.

A relation that nothing adds to has at most its initial facts. One that has a single value at the start keeps to one, if
whatever asserts a value takes another.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import cache, cached_property
from itertools import combinations

from prodsys.authoring.lint.findings import Finding, listing, quote, span_of, title
from prodsys.authoring.lint.multiplicity import agreeing, fact_terms, is_key
from prodsys.authoring.lint.subject import Subject
from prodsys.database.tables import Database
from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import simple_effects, variables
from prodsys.language.program import Operator
from prodsys.language.transform import walk
from prodsys.limits import Meter, OutOfWork
from prodsys.matching.context import Origin
from prodsys.matching.failing_condition import first_match
from prodsys.matching.queries import Matcher

_PLAIN = (nodes.Variable, nodes.Literal, nodes.OperatorChain, nodes.Unary, nodes.Coercion, nodes.Constant)
_MOST_PATTERNS = 30
_MOST_WORK = 200_000  # of one join
_Source = tuple[nodes.Conditions, nodes.Effects]


class Invariants:
    """`sources` are all that change facts. The `unknown` relations may start with other facts on another run."""

    def __init__(self, subject: Subject, sources: Sequence[_Source], unknown: Set[str]) -> None:
        self._subject = subject
        self._known = subject.rows.keys() - unknown
        self._adders: dict[str, list[_Source]] = {}
        for source in sources:
            effects = (effect for _, effect in simple_effects(source[1]))
            for name in {
                each.relation for each in effects if isinstance(each, nodes.Assert | nodes.Ask | nodes.Modify)
            }:
                self._adders.setdefault(name, []).append(source)
        self._is_single = cache(self._stays_single)

    def broken_by(self, operator: Operator) -> Iterator[Finding]:
        patterns = [each for each in operator.conditions if isinstance(each, nodes.Pattern)]
        patterns = [each for each in patterns if each.relation in self._known][:_MOST_PATTERNS]
        for one, other in combinations(patterns, 2):
            if one.relation == other.relation and self._exclude_each_other(one, other):
                yield _finding(operator, [one, other], "never hold together", "no operator leaves two such facts")
        if not self._subject.program.from_pddl:  # whose domains have operators for other problems
            fixed = [each for each in patterns if each.relation not in self._adders]
            if core := self._unmatched(operator, fixed):
                fate = f"hold{'' if core[1:] else 's'} of none of the facts"
                yield _finding(operator, core, fate, "nothing adds to those relations")

    def _exclude_each_other(self, one: nodes.Pattern, other: nodes.Pattern) -> bool:
        terms = fact_terms(one), fact_terms(other)
        pairs = zip(*terms, strict=True)
        differ = any(isinstance(a, nodes.Literal) and isinstance(b, nodes.Literal) and a != b for a, b in pairs)
        return differ and self._is_single(one.relation, agreeing(*terms))

    def _stays_single(self, relation: str, columns: tuple[int, ...]) -> bool:
        if not is_key(self._subject.rows[relation], columns) or self._subject.program.durative_actions:
            return False
        return all(_keeps_single(*source, relation, columns) for source in self._adders.get(relation, ()))

    def _unmatched(self, operator: Operator, patterns: Sequence[nodes.Pattern]) -> list[nodes.Condition]:
        """The fewest of those patterns, and of the tests of their variables, that have no match; or none."""
        simple = [
            each.replace(alias=None)
            for each in patterns
            if all(isinstance(term, str | nodes.Literal | None) for term in fact_terms(each))
        ]
        tests = [
            each
            for each in operator.conditions
            if isinstance(each, nodes.Test) and all(isinstance(part, _PLAIN) for part in walk(each.expression))
        ]

        def chosen(some: list[nodes.Pattern]) -> list[nodes.Condition]:
            bound = variables(tuple(some)).keys()
            return [*some, *(each for each in tests if variables(each) and variables(each).keys() <= bound)]

        if not simple or self._may_match(operator, chosen(simple)):
            return []
        for pattern in list(simple):
            if not self._may_match(operator, chosen(fewer := [each for each in simple if each is not pattern])):
                simple = fewer
        return chosen(simple)

    def _may_match(self, operator: Operator, conditions: list[nodes.Condition]) -> bool:
        matcher = self._matcher
        meter = matcher.database.meter
        meter.cap = meter.spent + _MOST_WORK
        with suppress(RunError, OutOfWork):
            return first_match(matcher, Origin(title(operator), operator.position), tuple(conditions), {}) is not None
        return True

    @cached_property
    def _matcher(self) -> Matcher:
        program, database = self._subject.program, Database(Meter(self._subject.budget))
        matcher = Matcher(program, database)
        for name in self._known - self._adders.keys():
            database.add(name, self._subject.rows[name])
        return matcher


def _keeps_single(conditions: nodes.Conditions, effects: nodes.Effects, relation: str, columns: Sequence[int]) -> bool:
    """Whether it makes one fact of the relation, in the place of one that it needs and that agrees in those columns."""
    made = [
        (within, each)
        for within, each in simple_effects(effects)
        if isinstance(each, nodes.Assert | nodes.Ask | nodes.Modify) and each.relation == relation
    ]
    within, new = made[0]
    if made[1:] or within or isinstance(new, nodes.Ask):
        return False
    if isinstance(new, nodes.Modify):
        return all(column not in columns for column, _ in new.changes)
    retracted = [each.pattern for each in effects if isinstance(each, nodes.Retract)]
    taken = {each.fact.name for each in effects if isinstance(each, nodes.RetractFact)}
    for need in (each for each in conditions if isinstance(each, nodes.Pattern) and each.relation == relation):
        terms = fact_terms(need)
        is_taken = (need.alias and need.alias.name in taken) or any(
            each.relation == relation and all(a in (None, b) for a, b in zip(fact_terms(each), terms, strict=True))
            for each in retracted
        )
        if is_taken and all(terms[at] == fact_terms(new)[at] for at in columns):
            return True
    return False


def _finding(operator: Operator, core: Sequence[nodes.Condition], fate: str, reason: str) -> Finding:
    message = f"{title(operator)} can never apply: {listing(list(map(quote, core)))} {fate}, and {reason}"
    return Finding("never-applies", message, span_of(core[-1]), "correct the conditions, or the initial facts")
