"""Finds input facts that meet a case, by writing it as a constraint model for our own solver."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import combinations, islice, permutations, product
from math import ceil, floor, isfinite

from prodsys.authoring.lint.keys.moments import CALENDAR, moments
from prodsys.authoring.lint.logic.bounds import position
from prodsys.authoring.lint.logic.cases import Case, is_of_kind
from prodsys.authoring.lint.logic.fixed_values import OF_TEXT
from prodsys.authoring.lint.logic.formulas import (
    COUNT,
    OPAQUE,
    Absent,
    Among,
    App,
    Atom,
    Compare,
    Const,
    Either,
    Formula,
    Literal,
    OfKind,
    Term,
    Var,
    equalities,
    literals_within,
    substituted,
    subterms,
    terms_of,
    variables_of,
)
from prodsys.authoring.lint.subject import Subject
from prodsys.constraints.solving import solutions
from prodsys.database.rows import plain_row
from prodsys.errors import InputError, RunError
from prodsys.language.forms import ARITHMETIC
from prodsys.language.nodes import BUILTINS, FORMED
from prodsys.language.program import Field
from prodsys.language.times import parse_datetime
from prodsys.language.values import FALSE, TRUE, Date, Fact, Value, quoted, value_type_of, written
from prodsys.loading.load import parse

_MOST_ROWS = 200
_MOST_VALUES = 60
_NARROW = 10
_MOST_ROUND = 30
_ROUND = [digit * 10**zeros for zeros in range(13) for digit in (1, 5)]
_WIDEST = 10**12
_SAMPLES: dict[str, tuple[Value, ...]] = {
    "string": tuple("abcdefghijkl"),
    "bool": (FALSE, TRUE),
    "date": (Date(2024, 1, 1),),
    "datetime": (parse_datetime("2024-01-01 12:00"),),
}
_TAKES = {
    **dict.fromkeys(OF_TEXT, "string"),
    **dict.fromkeys("year month day weekday years_between add_months".split(), "date"),
    **dict.fromkeys(("hour", "minute"), "datetime"),
}


class _Spread(Enum):
    """Of the values that a number may take."""

    NARROW = auto()
    ROUND = auto()
    WIDE = auto()


class _InexpressibleError(Exception):
    """The model leaves such a test out, and the trial shows whether that mattered."""


class Examples:
    """A relation's facts are made up if one is about the `key`. Otherwise they are the program's, if it has some.

    `totals` are the aggregates whose matches the case has, and so whose values are the model's to choose.
    """

    def __init__(self, subject: Subject, case: Case, key: Sequence[Term], totals: Sequence[Term] = ()) -> None:
        self._subject, self._case = subject, case
        self._totals = [each for each in map(case.resolved, totals) if isinstance(each, App)]
        about = set(variables_of(map(case.resolved, key)))
        rows = [Atom(name, row) for name, each in case.rows.items() for row in dict.fromkeys(each)]
        self._atoms = rows
        replaced = {atom.relation for atom in rows if not about.isdisjoint(variables_of(atom.terms))}
        self._tables = [
            atom
            for atom in rows
            if self._table(atom.relation) and (atom.relation.startswith("in ") or atom.relation not in replaced)
        ]
        self._made_up = [
            atom for atom in rows if atom not in self._tables and atom.relation in subject.program.relations
        ]
        parts = (term for each in literals_within(case.literals) for term in terms_of(each))
        self._mentions = Counter(part for term in parts for part in subterms(case.expanded(term)))
        self._terms = list(self._mentions)
        self._constants = [term.value for term in self._terms if isinstance(term, Const)]
        self._constants += (
            v
            for each in literals_within(case.literals)
            if isinstance(each, Among)
            for v in sorted(each.values, key=written)[:_MOST_VALUES]
        )
        self._constants += (value for atom in self._tables for row in self._table(atom.relation) for value in row)
        self._names: dict[Term, str] = {}
        self._scales: dict[Term, int] = {}
        self._choices: dict[Term, Sequence[Value]] = {}  # of those that are not any number

    def found(self) -> Iterator[list[Fact]]:
        """Small positive whole numbers read best, and among few values the solver soon gets through a quotient."""
        fine = self._scale()
        tries = [(True, 1, _Spread.NARROW), (True, 1, _Spread.WIDE), (True, fine, _Spread.WIDE)]
        if any(map(_is_nonlinear, self._terms)):
            tries.insert(1, (True, 1, _Spread.ROUND))
        seen: list[list[Fact]] = []
        refusals: list[str] = []
        for is_positive, scale, spread in (*tries, (False, fine, _Spread.WIDE)):
            facts = None
            with self._subject.trial(_InexpressibleError) as limit:
                try:
                    model = parse(self._model(is_positive, scale, spread))
                    solution = next(solutions(model, method="builtin", budget=limit), None)
                except (InputError, RunError) as error:
                    refusals.append(error.message)
                    continue
                if solution:
                    facts = [(atom.relation, self._row(atom, solution)) for atom in self._made_up]
            if facts is not None and facts not in seen:
                seen.append(facts)
                yield facts
        if len(refusals) > len(tries):
            self._subject.refusals.append(refusals[0])

    def _table(self, relation: str) -> list[tuple[Value, ...]]:
        if relation.startswith("in "):
            return [(member,) for member in islice(self._subject.program.types.get(relation[3:], ()), _MOST_ROWS)]
        return self._subject.rows.get(relation, [])[:_MOST_ROWS]

    def _scale(self) -> int:
        """Fine enough for a fraction between any two of the numbers."""
        points = [position(value) for value in self._constants if is_of_kind(value, "number")]
        denominators = [point.denominator for point in points if point is not None]
        return next(
            (10**places for places in range(1, 6) if all(10 ** (places - 1) % each == 0 for each in denominators)),
            10**6,
        )

    def _model(self, is_positive: bool, scale: int, spread: _Spread) -> str:
        case = self._case
        cells = [term for atom in self._atoms for term in atom.terms]
        tested = [case.expanded(term) for each in case.literals for term in terms_of(each)]
        unknowns = dict.fromkeys(variables_of([*cells, *tested, *case.values, *case.kinds]))
        computed = [term for term in dict.fromkeys((*cells, *self._totals)) if isinstance(term, App)]
        self._names, self._scales, self._choices = {}, {}, {}
        lines = ["var unused in 0..0"]
        terms: list[Term] = [*unknowns, *computed]
        for number, term in enumerate(terms):
            lines.append(f"var v{number} in {self._domain(term, is_positive, scale, spread)}")
            self._names[term] = f"v{number}"
        for number, atom in enumerate(self._tables):
            rows = [f"table{number}({', '.join(map(_source, row))})" for row in self._table(atom.relation)]
            arguments = ", ".join(map(self._text, atom.terms))
            lines += [f"facts {', '.join(rows)}", f"constraint table{number}({arguments})"] if atom.terms else []
        for term in computed:
            with suppress(_InexpressibleError):
                lines.append(f"constraint {self._text(term)} == {self._application(term)}")
        typed = (each for atom in self._atoms for each in self._subject.fixed.about_fact(*atom))
        for literal in (*case.literals, *case.tests, *typed):
            with suppress(_InexpressibleError):
                if not isinstance(literal, Atom) and (text := self._condition(literal)) != "true":
                    lines.append(f"constraint {text}")
        for one, other in self._rivals():
            lines.append(f"constraint not {self._all(equalities(*one))} or {self._all(equalities(*other))}")
        return "\n".join(dict.fromkeys(lines))

    def _rivals(self) -> Iterator[tuple[tuple[Sequence[Term], Sequence[Term]], ...]]:
        """The keys and the rows of each two facts that must not break a key themselves."""
        for a, b in combinations(self._made_up, 2):
            if a.relation == b.relation and (key := self._subject.program.relations[a.relation].key):
                yield ([a.terms[at] for at in key], [b.terms[at] for at in key]), (a.terms, b.terms)

    def _domain(self, term: Term, is_positive: bool, scale: int, spread: _Spread) -> str:
        values = self._listed(term)
        if values is not None:
            self._choices[term] = values
            return f"[{', '.join(map(_source, dict.fromkeys(values)))}]"
        scales = (10**field.places for field in self._fields(term) if field.places is not None)
        scale = self._scales[term] = 1 if self._case.is_whole(term) else min([scale, *scales])
        sizes = [abs(ceil(position(value) or 0)) for value in self._constants if is_of_kind(value, "number")]
        reach = min(_WIDEST, 100 + 100 * max(sizes, default=0))
        low, high, *_ = self._case.interval(term)
        if not isfinite(low):
            low = (
                1
                if is_positive and high > 1
                else 0
                if is_positive and high > 0
                else min(high, 0) - (10 if is_positive else reach)
            )
        high = high if isfinite(high) else max(low, 0) + reach
        if spread is _Spread.ROUND:
            near = (each + step for each in sizes for step in (0, 1, -1))
            numbers = [each for each in dict.fromkeys((ceil(low), *near, *_ROUND)) if low <= each <= high]
            return f"[{', '.join(map(str, sorted(numbers[:_MOST_ROUND]) or [ceil(low)]))}]"
        return f"{ceil(low * scale)}..{floor((min(high, low + _NARROW) if spread is _Spread.NARROW else high) * scale)}"

    def _listed(self, term: Term) -> Sequence[Value] | None:
        """The values to choose among, unless it is any number."""
        case = self._case
        for atom in self._tables:
            if term in atom.terms:
                return [row[atom.terms.index(term)] for row in self._table(atom.relation)]
        for field in self._fields(term) if self._mentions[term] == 1 else ():  # nothing tests it
            if field.default is not None and (default := self._subject.fixed.value(field.default)):
                if default.value is not None:
                    return [default.value]
        if term in case.values:
            return sorted(case.values[term], key=written)[:_MOST_ROWS]
        for field in self._fields(term):
            if field.has_members and term not in case.kinds:
                return [row[0] for row in self._table(f"in {field.type}")]
        kind = self._kind(term)
        if kind in ("int", "number"):
            return None
        known = [value for value in dict.fromkeys(self._constants) if is_of_kind(value, kind)][: _MOST_VALUES // 3]
        if kind == "string":
            joined = (one + other for one, other in product(known, ["a", *known]))
            return [*_SAMPLES[kind], *known, "", *islice(joined, _MOST_VALUES)]
        known = known or list(_SAMPLES[kind])
        if kind == "bool":
            return _SAMPLES[kind]
        if self._mentions[term] == 1:
            return [known[0], known[0] + 1]  # two facts may need two keys
        uses = [
            (each, case.interval(case.resolved(each)))
            for each in self._terms
            if isinstance(each, App) and each.operator in CALENDAR and term in subterms(each)
        ]
        return moments(known, [value for value in dict.fromkeys(self._constants) if type(value) is int], uses)

    def _kind(self, term: Term) -> str:
        """That of its field, or else of what it is compared with."""
        case = self._case
        for field in self._fields(term):
            if field.value_type:
                return field.value_type.kind
        related = [term]
        for each in related:  # which grows
            if each in case.kinds:
                return case.kinds[each]
            if isinstance(each, Const) and (entry := value_type_of(each.value)):
                return entry.kind
            for other in self._terms:
                if isinstance(other, App) and each in other.arguments and other.operator in _TAKES:
                    return _TAKES[other.operator]
            related += (
                b for test in case.tests for a, b in permutations(terms_of(test)) if a == each and b not in related
            )
        return "number"

    def _fields(self, term: Term) -> Iterator[Field]:
        for atom in self._made_up:
            fields = self._subject.program.relations[atom.relation].fields
            yield from (field for cell, field in zip(atom.terms, fields, strict=True) if cell == term)

    def _row(self, atom: Atom, solution: dict[str, Value]) -> tuple[Value, ...]:
        def value(term: Term) -> Value:
            if isinstance(term, Const):
                return term.value
            (found,), scale = plain_row((solution[self._names[term]],)), self._scales.get(term, 1)
            return found if scale == 1 else found / scale if found % scale else found // scale

        return tuple(map(value, atom.terms))

    def _text(self, term: Term) -> str:
        term = self._case.expanded(term)
        if isinstance(term, App) and term.operator in (OPAQUE, COUNT):
            term = self._case.resolved(term)
        if isinstance(term, Const):
            return _source(term.value)
        if term in self._names:
            scale = self._scales.get(term, 1)
            return self._names[term] if scale == 1 else f"({self._names[term]} / {scale})"
        if isinstance(term, Var):
            raise _InexpressibleError
        return self._application(term)

    def _application(self, term: App) -> str:
        if term.operator == FORMED:
            return self._text(term.arguments[0])
        arguments = list(map(self._text, term.arguments))
        if term.operator in ARITHMETIC or term.operator == "not":
            return f"({f' {term.operator} '.join(arguments if arguments[1:] else ['', *arguments])})"
        if term.operator not in BUILTINS:
            raise _InexpressibleError
        return f"{term.operator}({', '.join(arguments)})"

    def _all(self, formula: Formula) -> str:
        return f"({' and '.join(map(self._condition, formula)) or 'true'})"

    def _condition(self, literal: Literal) -> str:
        match literal:
            case Compare(sign, left, right):
                one, other = self._case.expanded(left), self._case.expanded(right)
                if sign in ("==", "!=") and (one == other or (isinstance(one, Const) and isinstance(other, Const))):
                    return "true" if (one == other) == (sign == "==") else "false"
                if sign in ("==", "!=") and not (self._may_equal(one, other) and self._may_equal(other, one)):
                    return "true" if sign == "!=" else "false"
                return f"{self._text(left)} {sign} {self._text(right)}"
            case Among(term, values, holds) if len(values) <= _MOST_ROWS:
                possible = [each for each in values if self._may_equal(self._case.expanded(term), Const(each))]
                if not possible:
                    return "false" if holds else "true"
                listed = ", ".join(sorted(map(_source, possible)))
                return f"{self._text(term)} {'in' if holds else 'not in'} [{listed}]"
            case OfKind():
                return "true"
            case Either(branches):
                return f"({' or '.join(map(self._all, branches)) or 'false'})"
            case Absent(body, own):
                ways = list(islice(self._matches(body, own), _MOST_ROWS))
                return f"not ({' or '.join(ways)})" if ways else "true"
        raise _InexpressibleError

    def _may_equal(self, term: Term, other: Term) -> bool:
        """The model's type check refuses a comparison that can never hold, as that of a number with `none`."""
        if not isinstance(other, Const):
            return True
        if isinstance(term, Const):
            return term == other
        if term in self._choices:
            return other.value in self._choices[term]
        return is_of_kind(other.value, "number") if term in self._scales else other.value is not None

    def _matches(self, body: Formula, own: frozenset[Var]) -> Iterator[str]:
        """The ways in which the facts of the example could meet a negation's body."""
        self._subject.budget.check()
        for place, literal in enumerate(body):
            rest = body[:place] + body[place + 1 :]
            if isinstance(literal, Atom):
                rows = [each.terms for each in self._made_up if each.relation == literal.relation]
                for row in rows or [tuple(map(Const, each)) for each in self._table(literal.relation)[:20]]:
                    yield from self._matches(rest + equalities(literal.terms, row), own)
                return
            if isinstance(literal, Either):
                for branch in literal.branches:
                    yield from self._matches(rest + branch, own)
                return
            if isinstance(literal, Compare) and literal.sign == "==":
                for variable, value in permutations(terms_of(literal)):
                    if isinstance(variable, Var) and variable in own and variable not in subterms(value):
                        yield from self._matches(substituted(rest, {variable: value}), own)
                        return
        yield self._all(body)


def _is_nonlinear(term: Term) -> bool:
    if not isinstance(term, App) or term.operator not in ("*", "/", "//", "%", "**"):
        return False
    return not isinstance(term.arguments[-1], Const)


def _source(value: Value) -> str:
    """A bare string might be taken for one of the model's names."""
    return quoted(value) if isinstance(value, str) else f"({written(value)})"
