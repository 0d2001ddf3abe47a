"""Duplicate and subsumed statements, up to renaming and the order of conditions."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from typing import NamedTuple

from prodsys.authoring.lint.findings import Finding, name_span, placed, title
from prodsys.authoring.lint.logic.bounds import Interval
from prodsys.authoring.lint.logic.boxes import BoxIndex, members
from prodsys.authoring.lint.logic.cases import Case
from prodsys.authoring.lint.logic.formulas import (
    Absent,
    App,
    Atom,
    Binding,
    Const,
    Formula,
    literals_within,
    replaced,
    skeleton,
    terms_of,
)
from prodsys.authoring.lint.logic.translation import ANYTHING, Change, shape_of
from prodsys.authoring.lint.logic.unfolding import Unfolding
from prodsys.authoring.lint.subject import Clause, Subject
from prodsys.language import nodes
from prodsys.language.analysis import changed_relations, reads
from prodsys.language.node_base import Node
from prodsys.language.program import Method, Operator, Rule

_MOST_COMPARED = 12
_MOST_LOOKED_AT = 200
_MOST_WORK_UNFOLDED = 400_000  # in all
_ORDERED = ("print", "focus")  # facts change all at once


class _Entry(NamedTuple):
    """Another can subsume this one only if it `needs` no more than this `has`, and its box has this first box."""

    clause: Clause
    needs: frozenset[Hashable]
    has: frozenset[Hashable]
    effects: frozenset[Hashable]
    box: dict[Hashable, Interval]
    first_box: dict[Hashable, Interval]  # of its first case


def redundant_rules(subject: Subject) -> Iterator[Finding]:
    """Those that are left after comparing them as written are compared again, with their derived facts unfolded."""
    groups: dict[str | None, list[_Entry]] = {}
    for clause in subject.clauses:
        if id(clause.statement) not in subject.dead and (
            entry := subject.prover.attempt(partial(_entry, subject, clause))
        ):
            groups.setdefault(getattr(clause.statement, "group", None), []).append(entry)
    judge = _Judge(subject)
    # What one statement of a recursion says of another may rest on that other.
    recursive = [name for each in subject.program.strata if each.recursive for name in each.relations]
    meter, allowance = subject.prover.meter, _MOST_WORK_UNFOLDED
    for entries in groups.values():
        found = list(_verdicts(judge, entries, range(len(entries))))
        yield from filter(None, found)
        left = [entry for entry, finding in zip(entries, found, strict=True) if not finding]
        effects = Counter(label for entry in left for label in entry.effects)
        left = [entry for entry in left if any(effects[label] > 1 for label in entry.effects)]
        unfolded = {at: new for at, entry in enumerate(left) if (new := _unfolded(subject, entry, recursive))}
        left, end = [unfolded.get(at, entry) for at, entry in enumerate(left)], meter.spent + allowance
        for finding in _verdicts(judge, left, unfolded) if unfolded and allowance > 0 else ():
            yield from filter(None, [finding])
            if (allowance := end - meter.spent) <= 0:
                break


def duplicate_steps(subject: Subject) -> Iterator[Finding]:
    """Methods; and operators, unless tasks or players tell them apart by name, or a domain serves other problems."""
    program = subject.program
    are_named = program.from_pddl or program.is_hierarchical or program.players
    operators = () if are_named else (each for each in program.operators if reads(each.conditions, {}))
    steps: list[Method | Operator] = [*program.methods, *operators]
    firsts: dict[Hashable, Method | Operator] = {}
    for step in (each for each in steps if id(each) not in subject.dead):
        subject.budget.check()
        bare = step.replace(name="", description="")
        if isinstance(bare, Operator):
            effects = sorted(bare.effects, key=lambda each: (type(each).__name__, *sorted(changed_relations((each,)))))
            bare = bare.replace(parameters=(), effects=tuple(effects))
        if (first := firsts.setdefault(shape_of(bare, {}), step)) is not step:
            yield _duplicate(step, first)


def _duplicate(statement: Node, other: Node) -> Finding:
    results = "subtasks" if isinstance(statement, Method) else "effects"
    message = f"{title(statement)} has the same conditions and {results} as {placed(other)}"
    return Finding("duplicate-rule", message, name_span(statement), "remove one, or correct what should differ")


def _verdicts(judge: _Judge, entries: Sequence[_Entry], fresh: Container[int]) -> Iterator[Finding | None]:
    """One for each. It compares two only if one of them is `fresh`."""
    for number, candidates in enumerate(_candidates(entries)):
        others = ((entries[at].clause, is_earlier) for at, is_earlier in candidates if number in fresh or at in fresh)
        yield next(filter(None, (judge.finding(entries[number].clause, *each) for each in others)), None)


def _unfolded(subject: Subject, entry: _Entry, kept: Sequence[str]) -> _Entry | None:
    statement = entry.clause.statement
    if subject.fixed.derivations.keys().isdisjoint(reads(statement.conditions, {})):
        return None
    clause = subject.clause(statement, unfolding := Unfolding(subject.fixed, kept))
    return subject.prover.attempt(partial(_entry, subject, clause)) if unfolding.unfolded else None


def _entry(subject: Subject, clause: Clause) -> _Entry:
    case = subject.prover.case(clause.formula)
    box = first_box = _box(clause, case)
    if len(case.literals) < len(clause.formula):
        first_box = _box(clause, next(subject.prover.cases(clause.formula), case))
    absent = {("not", each.relation) for no in case.absences for each in no.body[:1] if isinstance(each, Atom)}
    everything = tuple(literals_within(clause.formula))
    has = {*_features(everything), *(("not", each.relation) for each in everything if isinstance(each, Atom))}
    needs, effects = frozenset({*_features(case.literals), *absent}), frozenset(map(_label, clause.changes))
    return _Entry(clause, needs, frozenset(has), effects, box, first_box)


def _box(clause: Clause, case: Case) -> dict[Hashable, Interval]:
    box: dict[Hashable, Interval] = {}
    for relation, rows in case.rows.items():
        if len(rows) == 1:
            box |= {(relation, column): case.interval(term) for column, term in enumerate(rows[0])}
    computed = [term for term in (*case.values, *case.bounds.terms()) if isinstance(term, App)]
    shapes = Counter(map(skeleton, computed))
    box |= {skeleton(term): case.interval(term) for term in computed if shapes[skeleton(term)] == 1}
    labels = [_label(change) for change in clause.changes]
    for label, change in zip(labels, clause.changes, strict=True):
        if labels.count(label) == 1:
            box |= {(label, place): case.interval(case.resolved(term)) for place, term in enumerate(change.terms)}
    return box


def _features(formula: Formula) -> Iterator[Hashable]:
    for literal in formula:
        if isinstance(literal, Atom):
            yield literal.relation
        elif not isinstance(literal, Absent):
            yield from (
                skeleton(term) for term in terms_of(literal) if isinstance(term, App) and term.operator not in "+-*"
            )


def _label(change: Change) -> Hashable:
    if change.relation:
        return change.verb, change.relation, change.columns, tuple(term is ANYTHING for term in change.terms)
    return skeleton(change.terms[0])


def _candidates(entries: Sequence[_Entry]) -> Iterator[list[tuple[int, bool]]]:
    """For each, a few that may subsume it, and whether they come earlier. Those that look the same come first."""
    index = BoxIndex([entry.box for entry in entries])
    frequency = Counter(feature for entry in entries for feature in entry.needs)
    by_need: dict[Hashable, int] = {}  # each is filed under the rarest
    by_effect: dict[Hashable, int] = {}
    for number, entry in enumerate(entries):
        rarest = min(entry.needs, key=frequency.__getitem__, default=None)
        by_need[rarest] = by_need.get(rarest, 0) | 1 << number
        for label in entry.effects or (None,):
            by_effect[label] = by_effect.get(label, 0) | 1 << number
    alike: dict[Hashable, list[int]] = {}
    for number, entry in enumerate(entries):
        bits = by_need.get(None, 0)
        for feature in entry.has:
            bits |= by_need.get(feature, 0)
        for label in entry.effects or (None,):
            bits &= by_effect[label]
        bits = index.containing(entry.first_box, bits & ~(1 << number))
        values = tuple(skeleton(term) for change in entry.clause.changes for term in change.terms)
        twins = alike.setdefault((entry.needs, entry.effects, frozenset(entry.box.items()), frozenset(values)), [])
        others = (each for each in islice(members(bits), _MOST_LOOKED_AT) if entries[each].needs <= entry.has)
        chosen = dict.fromkeys(chain(twins[:_MOST_COMPARED], islice(others, _MOST_COMPARED)))
        twins.append(number)
        yield [(each, each < number) for each in chosen]


class _Judge:
    def __init__(self, subject: Subject) -> None:
        self._subject, self._prover = subject, subject.prover
        self._is_lasting = cache(self._lasts)
        self._cases: dict[Formula, list[Case] | None] = {}

    def finding(self, clause: Clause, other: Clause, is_earlier: bool) -> Finding | None:
        ours, theirs = self._subject.priority(clause.statement), self._subject.priority(other.statement)
        if ours is None or theirs is None or ours > theirs or not self._covers(other, clause):
            return None
        name, span = title(clause.statement), name_span(clause.statement)
        if ours == theirs and self._covers(clause, other):
            if not is_earlier:
                return None
            if _patterns(clause) == _patterns(other):  # and so they fire equally often
                return _duplicate(clause.statement, other.statement)
        if not self._is_needless(clause, other, ours == theirs):
            return None
        message = f"{name} is subsumed by {placed(other.statement)}, which matches whenever it does and has its effects"
        return Finding("subsumed-rule", message, span, "remove it, or correct the other's conditions")

    def _covers(self, general: Clause, special: Clause) -> bool:
        """Whether each match of the special clause has one of the general clause, with all its effects."""
        prover = self._prover
        if special.formula not in self._cases:
            self._cases[special.formula] = prover.attempt(lambda: list(prover.cases(special.formula)))

        def has_effects(case: Case, binding: Binding) -> bool:
            def resolved(change: Change) -> Change:
                return change._replace(terms=tuple(case.resolved(replaced(term, binding)) for term in change.terms))

            ours, theirs = list(map(resolved, special.changes)), list(map(resolved, general.changes))
            return Counter(ours) <= Counter(theirs) and all(_is_in_order(verb, ours, theirs) for verb in _ORDERED)

        def is_covered(case: Case) -> bool:
            return any(has_effects(case, each) for each in prover.matches(case, general.formula, general.free))

        cases = self._cases[special.formula]
        return bool(cases and prover.attempt(lambda: all(map(is_covered, cases)), len(general.formula)))

    def _is_needless(self, clause: Clause, other: Clause, is_level: bool) -> bool:
        """Doing it twice changes no more facts than once, or else whichever fires first takes the other's fact."""
        if not (clause.changes and clause.is_repeatable and other.is_repeatable):
            return False
        if not isinstance(clause.statement, Rule):
            return True
        is_same = len(clause.changes) == len(other.changes)
        prints_later = not is_level and any(each.verb == "print" for each in clause.changes)  # as a second ruled line
        if not prints_later and all(
            self._is_lasting(each.verb, each.relation, each.columns) for each in clause.changes
        ):
            if is_same or all(each.verb in ("assert", "print") for each in clause.changes):
                return True
        return is_same and all(self._consumes(each) for each in (clause, other))

    def _lasts(self, verb: str, relation: str, columns: tuple[int, ...]) -> bool:
        """Whether no rule undoes such a change."""
        effects = [effect for _, effect in self._subject.writers.get(relation, ())]
        if verb == "print":
            return True
        if verb == "assert":
            return all(isinstance(each, nodes.Assert | nodes.Ask) for each in effects)
        if verb == "retract":
            return all(isinstance(each, nodes.Retract | nodes.RetractFact) for each in effects)
        changes = [pair for each in effects if isinstance(each, nodes.Modify) for pair in each.changes]
        values = {(column, self._subject.fixed.value(value)) for column, value in changes if column in columns}
        return verb == "modify" and len(values) == len(columns) and all(value for _, value in values)

    def _consumes(self, clause: Clause) -> bool:
        """Whether its firing removes a fact that it matched, or gives a tested field another value."""
        case = self._prover.case(clause.formula)
        asserted = {change.relation for change in clause.changes if change.verb == "assert"}
        for verb, relation, terms, columns in clause.changes:
            row = tuple(map(case.resolved, terms))
            if verb == "retract" and row in case.rows.get(relation, ()) and relation not in asserted:
                return True
            for column, new in zip(columns, row[len(row) - len(columns) :], strict=True):
                if isinstance(new, Const) and isinstance(row[column], Const) and new != row[column]:
                    return True
        return False


def _is_in_order(verb: str, some: Sequence[Change], changes: Sequence[Change]) -> bool:
    rest = iter(changes)
    return all(each in rest for each in some if each.verb == verb)


def _patterns(clause: Clause) -> list[str]:
    return sorted(each.relation for each in clause.statement.conditions if isinstance(each, nodes.Pattern))
