"""The facts that a loop of rules goes through, and which other rules match them."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from prodsys.authoring.lint.logic.cases import Case, Rows
from prodsys.authoring.lint.logic.formulas import (
    Absent,
    Atom,
    Compare,
    Const,
    Formula,
    Var,
    literals_within,
    subterms,
    terms_of,
)
from prodsys.authoring.lint.logic.overlaps import negation, tests_on
from prodsys.authoring.lint.logic.translation import Change
from prodsys.authoring.lint.subject import Clause, Subject
from prodsys.language.program import Rule

_MOST_ASKED = 10_000  # in all; after that, any rule is taken to match along with a loop


class Growth(NamedTuple):
    """A field that changes at each lap: upward if its `direction` is 1, downward if -1, and either way if 0."""

    relation: str
    column: int
    direction: int
    replaced: frozenset[int] | None  # all the fields that change, if a retraction and an assertion do only that


class Laps(NamedTuple):
    """`states` has the facts before each firing. With no `growth`, they come round again."""

    case: Case
    states: Sequence[Rows]
    growth: Growth | None = None


class Onlookers:
    """The rules outside a loop, as they see it."""

    def __init__(self, subject: Subject) -> None:
        self._subject, self._prover = subject, subject.prover
        self._clauses = {each.statement.name: each for each in subject.clauses if isinstance(each.statement, Rule)}
        self._known: dict[str, tuple[Case, frozenset[Hashable]] | None] = {}
        self._asked = 0

    def matching(self, laps: Laps, rules: Iterable[Rule], may_end: Callable[[Rule], bool]) -> list[Rule]:
        """Those that match whenever the loop does; and those that may end it, if between them they always match."""
        has = {mark for rows in laps.states for mark in _marks(rows)}
        known = {mark[:2] for mark in has if isinstance(mark, tuple)}
        sure, partly = [], []
        for rule in rules:
            needs = found[1] if (found := self._of(rule)) else frozenset()
            if any(not isinstance(mark, tuple) or mark[:2] in known for mark in needs - has):
                continue
            self._asked += 1
            clause = self._clauses[rule.name]
            if self._asked > _MOST_ASKED or self._prover.attempt(partial(self._follows, laps, clause)) is not False:
                sure.append(rule)
            elif escape := self._escape(laps, clause):
                partly.append((rule, escape))

        def always_match() -> bool:
            escapes = tuple(each for _, escape in partly for each in escape)
            return len(partly) > 1 and self._prover.refutes(laps.case.literals + escapes)

        if always_match():
            partly = [each for each in partly if may_end(each[0])]
            sure += (rule for rule, _ in partly) if always_match() else ()
        return sure

    def is_blind(self, laps: Laps, rule: Rule, relations: Iterable[str]) -> bool:
        """Whether it needs a value in the loop's relations that no lap has."""
        wanted = found[0].rows if (found := self._of(rule)) else {}
        return any(
            all(
                any(isinstance(a, Const) and isinstance(b, Const) and a != b for a, b in zip(row, there, strict=True))
                for rows in laps.states
                for there in rows.get(relation, ())
            )
            for relation in relations
            for row in wanted.get(relation, ())
        )

    def is_left_behind(self, growth: Growth, rule: Rule) -> bool:
        """Whether the field only moves away from what it tests, so that it matches in the first lap or never."""
        if not (found := self._of(rule)) or len(rows := found[0].rows.get(growth.relation, [])) != 1:
            return False
        case, value = found[0], rows[0][growth.column]
        cells = [cell for each in case.rows.values() for row in each for cell in row]
        if not isinstance(value, Var) or sum(value in subterms(cell) for cell in cells) > 1:
            return False
        clause = self._clauses[rule.name]
        if any(_may_record(case, change, value) for change in clause.changes):
            return False
        formula = clause.formula
        for literal in literals_within(formula):
            terms = [case.resolved(term) for term in terms_of(literal)]
            places = [at for at, term in enumerate(terms) if value in subterms(term)]
            if not places or (literal in formula and (isinstance(literal, Atom) or terms == [value, value])):
                continue
            side = {1: [0], -1: [1]}.get(growth.direction)
            is_bound = isinstance(literal, Compare) and "<" in literal.sign and literal in formula
            if not (is_bound and places == side and terms[places[0]] == value):
                return False
        return True

    def _of(self, rule: Rule) -> tuple[Case, frozenset[Hashable]] | None:
        if rule.name not in self._known:
            case = self._prover.attempt(partial(self._prover.case, self._clauses[rule.name].formula))
            self._known[rule.name] = (case, frozenset(_marks(case.rows))) if case else None
        return self._known[rule.name]

    def _follows(self, laps: Laps, clause: Clause) -> bool:
        matches = (self._prover.matches(laps.case, clause.formula, clause.free, rows) for rows in laps.states)
        return any(next(each, None) is not None for each in matches)

    def _escape(self, laps: Laps, clause: Clause) -> Formula:
        """What keeps it from matching, if only its tests can."""
        if any(isinstance(each, Absent) for each in clause.formula):
            return ()
        tests = [
            self._prover.attempt(partial(tests_on, laps.case, rows, clause.formula, clause.free))
            for rows in laps.states
        ]
        return tuple(literal for each in tests if each for literal in negation(each))


def _may_record(case: Case, change: Change, value: Var) -> bool:
    """Whether the effect may differ from lap to lap, and so let a third rule tell them apart."""
    if change.verb == "modify":
        return not all(isinstance(case.resolved(change.made[column]), Const) for column in change.columns)
    is_kept = change.verb not in ("print", "retract")
    return is_kept and any(value in subterms(case.resolved(term)) for term in change.terms)


def _marks(rows: Rows) -> Iterator[Hashable]:
    """Each relation, and each value with its relation and column."""
    for relation, listed in rows.items():
        yield relation
        for row in listed:
            yield from ((relation, column, term) for column, term in enumerate(row) if isinstance(term, Const))
