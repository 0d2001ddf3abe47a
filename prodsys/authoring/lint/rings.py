"""Rules that undo each other for ever: each acts on what the last one did, until the facts are as they began."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from prodsys.authoring.lint.findings import Finding, listing, name_span, placed, title
from prodsys.authoring.lint.interruptions import Interruptions
from prodsys.authoring.lint.laps import Laps
from prodsys.authoring.lint.logic.cases import Case, Rows
from prodsys.authoring.lint.logic.formulas import Absent, Atom, Binding, Const, Formula, Term, replaced
from prodsys.authoring.lint.logic.overlaps import tests_on
from prodsys.authoring.lint.subject import Clause, Subject
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.program import Rule

_LONGEST = 6
_MOST_FOLLOWERS = 8
_MOST_NARROWED = 8
_ABSENT = "absent"


class _Move(NamedTuple):
    """A rule that takes away one matched fact, makes one, or both; and otherwise only prints.

    One that only makes a fact requires its absence. That condition is left out of `rest` and `formula`.
    """

    rule: Rule
    clause: Clause
    old: Atom | None
    new: Atom | None
    rest: nodes.Conditions
    formula: Formula
    may_follow: bool = True  # not if it requires the absence of other facts too


class Rings:
    def __init__(self, subject: Subject, interruptions: Interruptions) -> None:
        self._subject, self._prover, self._interruptions = subject, subject.prover, interruptions
        self._shrunk = {
            change.relation for each in subject.clauses for change in each.changes if change.verb == "retract"
        }
        self._moves = [move for each in subject.clauses if (move := self._prover.attempt(partial(self._move, each)))]
        takers: dict[Hashable, list[int]] = {}
        for number, (rule, _, old, new, *_) in enumerate(self._moves):
            if old:
                made = new.terms if new and new.relation == old.relation else ()
                marks = [(at, term) for at, term in _constants(old) if term not in made[at : at + 1]]
                takers.setdefault((rule.group, old.relation, *marks[:1]), []).append(number)
            elif new:
                takers.setdefault((rule.group, new.relation, _ABSENT), []).append(number)
        self._followers: dict[int, list[int]] = {}
        for number, (rule, _, old, new, *_) in enumerate(self._moves):
            keys: list[Hashable] = [(rule.group, old.relation, _ABSENT)] if old and not new else []
            if new:
                keys += (*((rule.group, new.relation, mark) for mark in _constants(new)), (rule.group, new.relation))
            self._followers[number] = list(islice((n for key in keys for n in takers.get(key, ())), _MOST_FOLLOWERS))

    def findings(self) -> Iterator[Finding]:
        reported: set[int] = set()
        for start in sorted(number for part in components(self._followers) if len(part) > 1 for number in part):
            self._subject.budget.check()
            found = None if start in reported else self._prover.attempt(partial(self._ring_from, start))
            if found and reported.isdisjoint(found[0]):
                numbers, laps = found
                first, *others = rules = [self._moves[number].rule for number in numbers]
                if not self._interruptions.may_end(rules, laps):
                    reported.update(numbers)
                    names = listing([placed(rule) for rule in others])
                    message = f"{title(first)} fires for ever, as {names} undo{'' if others[1:] else 'es'} its change"
                    if laps.case.literals != self._prover.case(self._moves[start].clause.formula).literals:
                        message += " where their conditions overlap"
                    hint = "add a condition to one of them, so that it does not hold once the others have fired"
                    yield Finding("endless-rule", message, name_span(first), hint)

    def _move(self, clause: Clause) -> _Move | None:
        rule = clause.statement
        if not isinstance(rule, Rule) or id(rule) in self._subject.dead or not clause.is_repeatable:
            return None
        changes = sorted((each for each in clause.changes if each.verb != "print"), key=lambda each: each.verb)
        verbs = [each.verb for each in changes]
        if verbs == ["assert"]:
            return self._guarded(rule, clause, Atom(changes[0].relation, changes[0].terms))
        if verbs not in (["modify"], ["retract"], ["assert", "retract"]):
            return None
        case, made, gone = self._prover.case(clause.formula), changes[0], changes[-1]
        old = Atom(gone.relation, tuple(map(case.resolved, gone.terms[: len(gone.made)])))
        new = None if made.verb == "retract" else Atom(made.relation, tuple(map(case.resolved, made.made)))
        if new and new.relation == old.relation:
            if not any(isinstance(new.terms[at], Const) and new.terms[at] != term for at, term in _constants(old)):
                return None
        is_matched = case.rows.get(old.relation) == [old.terms]
        return _Move(rule, clause, old, new, rule.conditions, clause.formula) if is_matched else None

    def _guarded(self, rule: Rule, clause: Clause, new: Atom) -> _Move | None:
        for at, part in enumerate(clause.parts if new.relation in self._shrunk else ()):
            match part:
                case (Absent((Atom(new.relation, terms),)),) if not any(self._prover.cases((*part, new))):
                    formula = tuple(each for each in clause.formula if each is not part[0])
                    rest = rule.conditions[:at] + rule.conditions[at + 1 :]
                    return _Move(rule, clause, None, new, rest, formula, terms == new.terms)
        return None

    def _ring_from(self, start: int) -> tuple[list[int], Laps] | None:
        """It takes on the tests of those that follow only for some values, one rule at a time."""
        pending = [self._prover.case(self._moves[start].clause.formula)]
        for case in islice(pending, _MOST_NARROWED):  # which grows
            wanted: list[Formula] = []
            if ring := self._ring_in(case, start, wanted):
                return ring
            formula = case.literals if case is not pending[0] else self._moves[start].clause.formula
            narrower = (next(self._prover.cases(formula + tests), None) for tests in dict.fromkeys(wanted))
            pending += filter(None, narrower)
        return None

    def _ring_in(self, case: Case, start: int, wanted: list[Formula]) -> tuple[list[int], Laps] | None:
        """Rules that surely follow the first one's firing. `wanted` gets the tests of those that only may."""

        def extended(numbers: list[int], states: list[Rows], binding: Binding) -> tuple[list[int], list[Rows]] | None:
            move = self._moves[numbers[-1]]
            rows = {name: each for name, each in states[-1].items() if not move.old or name != move.old.relation}
            if move.new:
                if move.new.relation in rows:
                    return None
                rows[move.new.relation] = [tuple(case.resolved(replaced(term, binding)) for term in move.new.terms)]
            if rows == case.rows:
                return (numbers, states) if self._is_closed([self._moves[number] for number in numbers]) else None
            if len(numbers) == _LONGEST or (numbers[1:] and not move.old):  # only what was taken is surely absent
                return None
            for number in self._followers[numbers[-1]]:
                follower = self._moves[number]
                if number not in numbers and follower.may_follow:
                    if not follower.old or len(rows.get(follower.old.relation, ())) == 1:
                        match = next(self._prover.matches(case, follower.formula, follower.clause.free, rows), None)
                        if match is None:
                            wanted.extend(filter(None, [tests_on(case, rows, follower.formula, follower.clause.free)]))
                        elif ring := extended([*numbers, number], [*states, rows], match):
                            return ring
            return None

        ring = extended([start], [case.rows], {})
        return (ring[0], Laps(case, ring[1])) if ring else None

    def _is_closed(self, moves: Sequence[_Move]) -> bool:
        changed = {each.relation for move in moves for each in (move.old, move.new) if each}
        return all(self._subject.sees_only_by_patterns(move.rest, changed) for move in moves)


def _constants(fact: Atom) -> Iterator[tuple[int, Term]]:
    return ((at, term) for at, term in enumerate(fact.terms) if isinstance(term, Const))
