"""Chooses the pairs of makers that may clash. The prover rules most out, and the rest need an example that does."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import cache, partial
from itertools import chain, islice

from prodsys.authoring.lint.findings import Finding, name_span, placed, span_of, title
from prodsys.authoring.lint.keys.confirmation import Confirmation
from prodsys.authoring.lint.keys.makers import Maker, Makers, Making
from prodsys.authoring.lint.keys.trials import Clash, Trials
from prodsys.authoring.lint.logic.bounds import Interval, Number
from prodsys.authoring.lint.logic.boxes import BoxIndex, members
from prodsys.authoring.lint.logic.cases import Case
from prodsys.authoring.lint.logic.formulas import (
    Absent,
    App,
    Atom,
    Compare,
    Const,
    Formula,
    Term,
    Var,
    either,
    equalities,
    literals_within,
    replaced,
    variables_of,
)
from prodsys.authoring.lint.logic.translation import ANYTHING
from prodsys.authoring.lint.subject import Subject
from prodsys.language.program import Relation, Rule
from prodsys.language.values import written_fact

MOST_REPORTED = 20  # for one relation, as are the next two
MOST_TRIED = 60  # pairs that need the solver
PAIRS_PER_MAKER = 4  # that the prover looks at, on average
_LEAST_PAIRS = 2_000
_MOST_CASES = 30
_CASES_TRIED = 8
_Rank = tuple[str, Number | None]  # a group and a priority


def key_clashes(subject: Subject) -> Iterator[Finding]:
    makers = Makers(subject)
    trials = Trials(subject)
    for name, relation in subject.program.relations.items():
        if relation.key and len(relation.key) < len(relation.fields) and name in makers.by_relation:
            subject.budget.activity = partial("looking for two values of a key of {}".format, name)
            yield from _Search(makers, trials, relation).findings()


class _Search:
    def __init__(self, makers: Makers, trials: Trials, relation: Relation) -> None:
        self._makers, self._trials, self._relation = makers, trials, relation
        self._subject, self._prover = makers.subject, makers.subject.prover
        self._all = makers.by_relation[relation.name]
        self._is_functional = cache(self._has_one_row_for)
        self._unfolded = cache(lambda number: makers.making(self._all[number], True))
        self._tried = 0

    def findings(self) -> Iterator[Finding]:
        reported: set[int] = set()
        allowance = _LEAST_PAIRS + PAIRS_PER_MAKER * len(self._all)
        for looked_at, (first, second) in enumerate(self._pairs(reported)):
            if len(reported) == MOST_REPORTED or self._is_spent() or looked_at == allowance:
                yield self._cut_short(second)
                return
            self._subject.budget.check()
            timeouts, refusals = self._subject.timeouts, len(self._subject.refusals)
            if clash := self._clash(first, second):
                reported.add(second)
                yield self._finding(None if first is None else self._all[first], self._all[second], clash)
            elif self._trials.is_spent:
                yield self._cut_short(second)
                return
            elif self._subject.timeouts > timeouts:
                statement = self._all[second].statement
                message = f"it took too long to tell whether {title(statement)} can give one key two values"
                yield Finding("key-clash", message, name_span(statement), severity="note")
            elif reasons := self._subject.refusals[refusals:]:
                statement = self._all[second].statement
                message = f"the solver could not tell whether {title(statement)} can give one key two values"
                yield Finding("key-clash", message, name_span(statement), reasons[0], "note")

    def _cut_short(self, number: int) -> Finding:
        last = placed(self._all[number].statement)
        message = f"the statements that give {self._relation.name} were compared only up to {last}"
        return Finding("key-clash", message, name_span(self._relation), severity="note")

    def _is_spent(self) -> bool:
        return self._tried >= MOST_TRIED or self._trials.is_spent

    def _pairs(self, reported: set[int]) -> Iterator[tuple[int | None, int]]:
        """Each maker with earlier ones, with itself, and with a fact that it finds there, until it is reported."""
        name, key = self._relation.name, self._relation.key
        plain = [self._makers.making(maker, False) for maker in self._all]
        boxes = [self._prover.attempt(partial(self._box, making)) or {} for making in plain]
        index = BoxIndex(boxes)
        same_value: dict[Hashable, int] = {}
        locking: dict[Hashable, int] = {}
        careless: dict[_Rank, int] = {}  # those that assert whatever is there
        careful: dict[_Rank, int] = {}
        for number, making in enumerate(plain):
            values = tuple(term for column, term in enumerate(making.row) if column not in key)
            statement, is_careful = self._all[number].statement, self._is_careful(making)
            group, priority = getattr(statement, "group", ""), self._subject.priority(statement)
            rivals = 0
            for other, bits in (careless if is_careful else careful).items():
                ranks = ((group, priority), other) if is_careful else (other, (group, priority))
                rivals |= bits if _may_precede(*ranks) else 0
            for bits in () if is_careful else careless.values():
                rivals |= bits
            kind = careful if is_careful else careless
            kind[group, priority] = kind.get((group, priority), 0) | 1 << number
            for lock in self._prover.attempt(partial(self._locks, making)) or ():
                rivals &= ~locking.get(lock, 0)
                locking[lock] = locking.get(lock, 0) | 1 << number
            rivals = index.overlapping(boxes[number], rivals & ~same_value.get(values, 0))
            same_value[values] = same_value.get(values, 0) | 1 << number
            firsts: list[int | None] = []
            if not all(isinstance(term, Const) for term in values):
                firsts.append(number)
            if isinstance(statement, Rule) and any(isinstance(a, Atom) and a.relation == name for a in making.formula):
                firsts.append(None)
            for first in chain(members(rivals), firsts):
                if number in reported:
                    break
                yield first, number

    def _is_careful(self, making: Making) -> bool:
        """Whether it retracts whatever has its key, or fires only if nothing has."""
        name, key = self._relation.name, self._relation.key
        row = tuple(term if column in key else Var() for column, term in enumerate(making.row))
        for verb, relation, terms, _ in making.changes:
            if (verb, relation) == ("retract", name) and all(
                a in (ANYTHING, b) for a, b in zip(terms, row, strict=True)
            ):
                return True
        is_guarded = any(isinstance(each, Absent) for each in making.formula)
        return is_guarded and self._prover.refutes((*making.formula, Atom(name, row)))

    def _locks(self, making: Making) -> list[Hashable]:
        """How it keeps itself from firing again for a key. Two makers that do so alike keep each other from it too."""
        case = self._prover.case(making.formula)
        places = {case.resolved(making.row[column]): column for column in self._relation.key}
        found: list[Hashable] = []
        for verb, relation, terms, columns in making.changes if len(making.changes) > 1 else ():
            row = tuple(map(case.resolved, terms))
            about = tuple(places.get(term) for term in row[: len(row) - len(columns)])
            if verb == "assert" and relation != self._relation.name:
                if all(isinstance(term, Const) or term in places for term in row) and case.absences:
                    if not any(self._prover.cases((*making.formula, Atom(relation, terms)))):
                        found.append((relation, tuple(places.get(term, term) for term in row)))
            elif verb == "retract" and row in case.rows.get(relation, ()):
                found.append((verb, relation, about))
            for column, new in zip(columns, row[len(about) :], strict=True):
                if isinstance(new, Const) and isinstance(row[column], Const) and new != row[column]:
                    found.append((relation, about, column, row[column]))
        return found

    def _box(self, making: Making) -> dict[Hashable, Interval]:
        """Its bounds on the values that the key determines. Each is named by the way from the key to it."""
        case = self._prover.case(making.formula)
        key = [case.resolved(making.row[column]) for column in self._relation.key]
        box: dict[Hashable, Interval] = {place: case.interval(term) for place, term in enumerate(key)}
        names: dict[Term, Hashable] = {term: place for place, term in enumerate(key) if isinstance(term, Var)}
        waiting = [(relation, rows[0]) for relation, rows in case.rows.items() if len(rows) == 1]
        while waiting:
            relation, row = max(waiting, key=lambda each: sum(term in names for term in each[1]))
            waiting.remove((relation, row))
            declared = self._subject.program.relations.get(relation)
            known = tuple(column for column, term in enumerate(row) if term in names)
            columns = declared.key if declared and declared.key else known
            if all(row[at] in names or isinstance(row[at], Const) for at in columns) and self._is_functional(
                relation, columns
            ):
                way = relation, tuple((at, names.get(row[at], row[at])) for at in columns)
                for column, term in enumerate(row):
                    box[way, column] = case.interval(term)
                    if isinstance(term, Var):
                        names.setdefault(term, (way, column))
        for term in case.bounds.terms():
            if isinstance(term, App) and all(each in names for each in variables_of((term,))):
                box[replaced(term, {each: Const(names[each]) for each in variables_of((term,))})] = case.interval(term)
        return box

    def _has_one_row_for(self, relation: str, columns: tuple[int, ...]) -> bool:
        """An input without a key is taken to have one fact for each thing, unless the program shows otherwise."""
        declared = self._subject.program.relations.get(relation)
        if declared is None or not self._makers.is_input(relation):
            return False
        if declared.key:
            return set(declared.key) <= set(columns)
        multiplicity = self._makers.multiplicity
        return multiplicity.is_single(relation, columns) and not multiplicity.is_told_apart(relation, columns)

    def _clash(self, first: int | None, second: int) -> Clash | None:
        relation = self._relation
        other = self._unfolded(second)
        if first is None:
            there = next((a.terms for a in other.formula if isinstance(a, Atom) and a.relation == relation.name), None)
            if there is None or any(each.relation == relation.name and each.verb != "assert" for each in other.changes):
                return None
            one = Making((), there, ())
        else:
            one = self._makers.making(self._all[first], True) if first == second else self._unfolded(first)
        key = [one.row[column] for column in relation.key]
        differences = [
            (Compare("!=", a, b),)
            for at, (a, b) in enumerate(zip(one.row, other.row, strict=True))
            if at not in relation.key
        ]
        same_key = equalities(key, (other.row[column] for column in relation.key))
        cases = self._cases(one, other, same_key + either(differences))
        self._tried += bool(cases)
        statements = [self._all[number].statement for number in (first, second) if number is not None]
        confirmation = Confirmation(self._makers, self._trials, relation, statements, key)
        return next(filter(None, map(confirmation.clash, cases)), None)

    def _cases(self, one: Making, other: Making, clash: Formula) -> list[Case]:
        ours = {id(each) for each in literals_within(one.formula)}

        def possible() -> Iterator[Case]:
            for case in islice(self._prover.cases(one.formula + other.formula + clash), _MOST_CASES):
                merged = self._with_one_fact_each(case, ours)
                if merged and not (_takes(merged, one, ours, False) and _takes(merged, other, ours, True)):
                    yield merged

        found: list[Case] = []  # which keeps those that come before the work runs out
        self._prover.attempt(lambda: found.extend(islice(possible(), _CASES_TRIED)))
        return found

    def _with_one_fact_each(self, case: Case, ours: set[int]) -> Case | None:
        """Where both makers read an input about one thing, they read one fact. The closest pairs are joined first."""
        atoms = [each for each in case.literals if isinstance(each, Atom)]
        pairs = [
            (a, b) for a in atoms if id(a) in ours for b in atoms if id(b) not in ours and a.relation == b.relation
        ]

        def agreeing(pair: tuple[Atom, Atom]) -> tuple[int, ...]:
            terms = zip(pair[0].terms, pair[1].terms, strict=True)
            return tuple(at for at, (a, b) in enumerate(terms) if case.resolved(a) == case.resolved(b))

        while pairs:
            a, b = max(pairs, key=lambda pair: len(agreeing(pair)))
            pairs = [pair for pair in pairs if pair[0] is not a and pair[1] is not b]
            if len(columns := agreeing((a, b))) < len(a.terms) and self._is_functional(a.relation, columns):
                if (joined := next(self._prover.cases(case.literals + equalities(a.terms, b.terms)), None)) is None:
                    return None
                case = joined
        return case

    def _finding(self, first: Maker | None, second: Maker, clash: Clash) -> Finding:
        name = self._relation.name
        who = title(second.statement)
        if first and first.statement is not second.statement:
            who += f" and {placed(first.statement)}"
        given = f", given {', '.join(written_fact(*fact) for fact in clash.given)}" if clash.given else ""
        rows = " and ".join(written_fact(name, row) for row in clash.rows)
        hint = "make the conditions exclude each other, or test with `not` that the key has no fact"
        if first is None:
            hint = "modify the fact that is there, or retract it"
        elif first is second:
            hint = "make the key determine the other fields, as with `min`, `max` or a longer key"
        return Finding("key-clash", f"{who} can give one key two values: {rows}{given}", span_of(second.effect), hint)


def _may_precede(one: _Rank, other: _Rank) -> bool:
    return one[0] != other[0] or one[1] is None or other[1] is None or one[1] >= other[1]


def _takes(case: Case, making: Making, ours: set[int], from_ours: bool) -> bool:
    """Whether it retracts a fact that the other maker needs."""
    needed = [each for each in case.literals if isinstance(each, Atom) and (id(each) in ours) == from_ours]
    gone = {(each.relation, *map(case.resolved, each.terms)) for each in making.changes if each.verb == "retract"}
    return any((each.relation, *map(case.resolved, each.terms)) in gone for each in needed)
