"""Rules that undo each other for ever: each takes a fact that the last one made, until the facts are as they began."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from prodsys.authoring.lint.findings import Finding, listing, name_span, placed, title
from prodsys.authoring.lint.interruptions import Interruptions
from prodsys.authoring.lint.logic.cases import Case, Rows
from prodsys.authoring.lint.logic.formulas import Binding, Const, Term, replaced
from prodsys.authoring.lint.logic.translation import Change
from prodsys.authoring.lint.subject import Clause, Subject
from prodsys.graphs import components
from prodsys.language.program import Rule

_LONGEST = 6
_MOST_FOLLOWERS = 8


class _Move(NamedTuple):
    """A rule that replaces one matched fact with another, and otherwise only prints."""

    rule: Rule
    clause: Clause
    old: Change  # as a retraction
    new: Change  # as an assertion


class Rings:
    def __init__(self, subject: Subject, interruptions: Interruptions) -> None:
        self._subject, self._prover, self._interruptions = subject, subject.prover, interruptions
        self._moves = [move for each in subject.clauses if (move := self._prover.attempt(partial(self._move, each)))]
        takers: dict[Hashable, list[int]] = {}
        for number, move in enumerate(self._moves):
            made = move.new.terms if move.new.relation == move.old.relation else ()
            marks = [(at, term) for at, term in _constants(move.old) if term not in made[at : at + 1]]
            takers.setdefault((move.rule.group, move.old.relation, *marks[:1]), []).append(number)
        self._followers: dict[int, list[int]] = {}
        for number, move in enumerate(self._moves):
            place = move.rule.group, move.new.relation
            keys = (*((*place, mark) for mark in _constants(move.new)), place)
            self._followers[number] = list(islice((n for key in keys for n in takers.get(key, ())), _MOST_FOLLOWERS))

    def findings(self) -> Iterator[Finding]:
        reported: set[int] = set()
        for start in sorted(number for part in components(self._followers) if len(part) > 1 for number in part):
            self._subject.budget.check()
            found = None if start in reported else self._prover.attempt(partial(self._ring_from, start))
            if found and reported.isdisjoint(found[0]):
                numbers, case, states = found
                first, *others = rules = [self._moves[number].rule for number in numbers]
                matches_too = partial(self._subject.surely_matches, case, states)
                if not self._interruptions.may_end(rules, matches_too, is_periodic=True):
                    reported.update(numbers)
                    names = listing([placed(rule) for rule in others])
                    message = f"{title(first)} fires for ever, as {names} undo{'' if others[1:] else 'es'} its change"
                    hint = "add a condition to one of them, so that it does not hold once the others have fired"
                    yield Finding("endless-rule", message, name_span(first), hint)

    def _move(self, clause: Clause) -> _Move | None:
        rule = clause.statement
        if not isinstance(rule, Rule) or id(rule) in self._subject.dead or not clause.is_repeatable:
            return None
        changes = sorted((each for each in clause.changes if each.verb != "print"), key=lambda each: each.verb)
        if [each.verb for each in changes] not in (["modify"], ["assert", "retract"]):
            return None
        case, made, gone = self._prover.case(clause.formula), changes[0].made, changes[-1]
        old = Change("retract", gone.relation, tuple(map(case.resolved, gone.terms[: len(gone.made)])))
        new = Change("assert", changes[0].relation, tuple(map(case.resolved, made)))
        differs = old.relation != new.relation or any(
            isinstance(new.terms[at], Const) and new.terms[at] != term for at, term in _constants(old)
        )
        return _Move(rule, clause, old, new) if differs and case.rows.get(old.relation) == [old.terms] else None

    def _ring_from(self, start: int) -> tuple[list[int], Case, list[Rows]] | None:
        """Rules that surely follow the first one's firing, and the facts before each."""
        first = self._moves[start]
        case = self._prover.case(first.clause.formula)

        def extended(numbers: list[int], states: list[Rows], binding: Binding) -> tuple[list[int], list[Rows]] | None:
            move, before = self._moves[numbers[-1]], states[-1]
            if move.new.relation != move.old.relation and move.new.relation in before:
                return None
            rows = {name: each for name, each in before.items() if name != move.old.relation}
            rows[move.new.relation] = [tuple(case.resolved(replaced(term, binding)) for term in move.new.terms)]
            if rows == case.rows:
                return (numbers, states) if self._is_closed([self._moves[number] for number in numbers]) else None
            for number in self._followers[numbers[-1]] if len(numbers) < _LONGEST else ():
                follower = self._moves[number]
                if number not in numbers and len(rows.get(follower.old.relation, ())) == 1:
                    match = next(self._prover.matches(case, follower.clause.formula, follower.clause.free, rows), None)
                    if match is not None and (ring := extended([*numbers, number], [*states, rows], match)):
                        return ring
            return None

        ring = extended([start], [case.rows], {})
        return (ring[0], case, ring[1]) if ring else None

    def _is_closed(self, moves: Sequence[_Move]) -> bool:
        changed = {each.relation for move in moves for each in (move.old, move.new)}
        return all(self._subject.sees_only_by_patterns(move.rule, changed) for move in moves)


def _constants(change: Change) -> Iterator[tuple[int, Term]]:
    return ((at, term) for at, term in enumerate(change.terms) if isinstance(term, Const))
