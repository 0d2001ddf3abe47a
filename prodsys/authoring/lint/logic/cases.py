"""A case: literals without a choice among them, with what follows from them by equality, keys, types and order."""

from __future__ import annotations

from collections.abc import Iterable
from datetime import MAXYEAR, MINYEAR

from prodsys.authoring.lint.logic.bounds import Bounds, Interval, position
from prodsys.authoring.lint.logic.fixed_values import OF_TEXT, FixedValues
from prodsys.authoring.lint.logic.formulas import (
    COUNT,
    Absent,
    Among,
    App,
    Atom,
    Compare,
    Const,
    Formula,
    OfKind,
    Term,
    Var,
    subterms,
    terms_of,
)
from prodsys.language.values import VALUE_TYPES, Date, Truth, Value, value_type_of
from prodsys.limits import Meter

_WORK_OF_A_CASE = 20
_WHOLE = frozenset({COUNT, *"len floor ceil int year month day weekday hour minute years_between".split()})
_RANGES = {
    **dict.fromkeys((COUNT, "len", "abs", "sqrt"), (0, None)),
    "month": (1, 12),
    "day": (1, 31),
    "weekday": (1, 7),
    "hour": (0, 23),
    "minute": (0, 59),
}
Rows = dict[str, list[tuple[Term, ...]]]


class _ContradictionError(Exception):
    pass


def is_of_kind(value: Value, kind: str) -> bool:
    if kind == "int":
        return VALUE_TYPES["int"].includes(value)
    return (entry := value_type_of(value)) is not None and entry.kind == kind


class Case:
    """Its `rows`, `values`, `kinds` and `bounds` are of resolved terms. Negations are only listed."""

    def __init__(self, literals: Formula, fixed: FixedValues, meter: Meter) -> None:
        self.literals = literals
        self.absences = [each for each in literals if isinstance(each, Absent)]
        self.rows: Rows = {}
        self.values: dict[Term, frozenset[Value]] = {}
        self.kinds: dict[Term, str] = {}
        self.tests: list[Compare] = []
        self.bounds = Bounds(self.is_whole)
        self._fixed, self._meter = fixed, meter
        self._equals: dict[Term, Term] = {}
        self._excluded: dict[Term, set[Value]] = {}
        typed = (fact for each in literals if isinstance(each, Atom) for fact in fixed.about_fact(*each))
        self._all = (*literals, *typed)
        try:
            self._settle()
            self.is_possible = True
        except _ContradictionError:
            self.is_possible = False

    def resolved(self, term: Term) -> Term:
        """Terms that are known to be equal resolve to one."""
        while isinstance(term, Var) and term in self._equals:
            term = self._equals[term]
        if not isinstance(term, App):
            return term
        self._meter.spend(1)
        term = App(term.operator, tuple(map(self.resolved, term.arguments)), term.detail, term.is_partial)
        return self._equals.get(term) or (term.operator in OF_TEXT and self._fixed.of_text(term)) or term

    def expanded(self, term: Term) -> Term:
        """With its variables resolved. What is computed stays so, even if its value is known."""
        while isinstance(term, Var) and term in self._equals:
            term = self._equals[term]
        return term._replace(arguments=tuple(map(self.expanded, term.arguments))) if isinstance(term, App) else term

    def terms(self) -> list[Term]:
        """All that have a value in it."""
        parts = (part for literal in self.literals for term in terms_of(literal) for part in subterms(term))
        return list(dict.fromkeys(map(self.resolved, parts)))

    def is_whole(self, term: Term) -> bool:
        if self.kinds.get(term) in ("int", "date"):
            return True
        if isinstance(term, App) and term.operator in ("+", "-", "*", "//", "%", "abs"):
            return all(map(self.is_whole, term.arguments))
        if isinstance(term, Const):
            return is_of_kind(term.value, "int")
        return isinstance(term, App) and term.operator in _WHOLE

    def has_kind(self, term: Term, kind: str) -> bool:
        if isinstance(term, Const):
            return is_of_kind(term.value, kind)
        if term in self.values:
            return all(is_of_kind(value, kind) for value in self.values[term])
        known = self.kinds.get(term) or ("int" if isinstance(term, App) and term.operator in _WHOLE else None)
        return known == kind or (known, kind) == ("int", "number")

    def interval(self, term: Term) -> Interval:
        if term in self.values and term not in self.bounds and len(self.values[term]) <= _WORK_OF_A_CASE:
            return _hull(self.values[term]) or Interval()
        return self.bounds.interval(term)

    def _settle(self) -> None:
        equations = [each for each in self._all if isinstance(each, Compare) and each.sign == "=="]
        for each in equations:
            self._unify(each.left, each.right)
        while True:
            self._meter.spend(_WORK_OF_A_CASE + len(self._all))
            known = len(self._equals)
            self._gather()
            self._apply_keys()
            if known == len(self._equals):
                self._bound()
                self._narrow()
            if known == len(self._equals):
                return

    def _unify(self, one: Term, other: Term) -> None:
        one, other = self.resolved(one), self.resolved(other)
        if one == other:
            return
        for variable, value in ((one, other), (other, one)):
            if isinstance(variable, Var) and variable not in subterms(value):
                self._equals[variable] = value
                return
        _require(not (isinstance(one, Const) and isinstance(other, Const)))

    def _gather(self) -> None:
        self.rows, self.values, self.kinds, self.tests, self._excluded = {}, {}, {}, [], {}
        for literal in self._all:
            terms = tuple(map(self.resolved, terms_of(literal)))
            if isinstance(literal, Atom):
                self.rows.setdefault(literal.relation, []).append(terms)
            elif isinstance(literal, Compare):
                self._note_test(Compare(literal.sign, *terms))
            elif isinstance(literal, OfKind):
                self._note_kind(terms[0], literal.kind)
            elif isinstance(literal, Among):
                self._note_values(terms[0], literal.values, literal.holds)

    def _note_test(self, test: Compare) -> None:
        sign, left, right = test
        if left == right:
            _require(sign in ("==", "<="))
            return
        self.tests.append(test)
        for term, value in ((left, right), (right, left)):
            if isinstance(value, Const) and sign in ("==", "!="):
                self._note_values(term, frozenset((value.value,)), sign == "==")

    def _note_values(self, term: Term, values: frozenset[Value], holds: bool) -> None:
        if isinstance(term, Const):
            _require((term.value in values) == holds)
        elif holds:
            self.values[term] = self.values[term] & values if term in self.values else values
        else:
            self._excluded.setdefault(term, set()).update(values)

    def _note_kind(self, term: Term, kind: str) -> None:
        if isinstance(term, Const):
            _require(is_of_kind(term.value, kind))
        elif self.kinds.setdefault(term, kind) != kind:
            _require({kind, self.kinds[term]} == {"int", "number"})
            self.kinds[term] = "int"

    def _apply_keys(self) -> None:
        for name, rows in self.rows.items():
            if len(rows) > 1 and (relation := self._fixed.program.relations.get(name)) and relation.key:
                holders: dict[tuple[Term, ...], tuple[Term, ...]] = {}
                for row in rows:
                    holder = holders.setdefault(tuple(row[column] for column in relation.key), row)
                    for one, other in zip(holder, row, strict=True):
                        self._unify(one, other)

    def _bound(self) -> None:
        bounds = self.bounds = Bounds(self.is_whole)
        for sign, left, right in self.tests:
            if sign != "!=":
                self._order(left, right, sign != "<")
            if sign == "==":
                self._order(right, left, True)
        for term in bounds.terms():
            for low, high in self._ranges(term):
                if low is not None:
                    bounds.add(Const(low), term, True)
                if high is not None:
                    bounds.add(term, Const(high), True)
        self._meter.spend(len(bounds) ** 2)
        _require(bounds.close())
        for sign, left, right in self.tests:
            if sign == "!=" and bounds.coincide(left, right):
                _require(self._may_be_truth(left, right) or self._may_be_truth(right, left))

    def _order(self, left: Term, right: Term, may_equal: bool) -> None:
        """With what follows for the arguments of `abs`, `min`, `max` and `year`."""
        self.bounds.add(left, right, may_equal)
        match left, right:
            case App("abs", (inner,)), Const():
                self._order(inner, right, may_equal)
                self._order(App("-", (right,)), inner, may_equal)
            case App("max", arguments), Const():
                for each in arguments:
                    self._order(each, right, may_equal)
            case Const(), App("min", arguments):
                for each in arguments:
                    self._order(left, each, may_equal)
            case App("year", (day,)), Const(int(year)) if self.kinds.get(day) == "date" and MINYEAR < year < MAXYEAR:
                self.bounds.add(day, Const(Date(year - (not may_equal), 12, 31)), True)
            case Const(int(year)), App("year", (day,)) if self.kinds.get(day) == "date" and MINYEAR < year < MAXYEAR:
                self.bounds.add(Const(Date(year + (not may_equal), 1, 1)), day, True)

    def _ranges(self, term: Term) -> Iterable[tuple[Value, Value]]:
        if (values := self.values.get(term)) and _hull(values):
            self._meter.spend(len(values))
            ordered = sorted(values, key=lambda value: position(value) or 0)
            yield ordered[0], ordered[-1]
        match term:
            case App("%", (_, Const(int(divisor)))) if divisor > 0:
                yield 0, divisor - self.is_whole(term)
            case App(operator) if operator in _RANGES:
                yield _RANGES[operator]

    def _may_be_truth(self, term: Term, other: Term) -> bool:
        """`true` is neither less nor more than 1, and yet not equal to it."""
        if not (self.bounds.interval(other).has(0) or self.bounds.interval(other).has(1)):
            return False
        if isinstance(term, Const):
            return type(term.value) is Truth
        if term in self.values:
            return any(type(value) is Truth for value in self.values[term])
        return term not in self.kinds and not self.is_whole(term)

    def _narrow(self) -> None:
        """A term with one value left is that value."""
        for term in dict.fromkeys((*self.values, *self.bounds.terms())):
            interval, excluded = self.bounds.interval(term), self._excluded.get(term, ())
            values: Iterable[Value] | None = self.values.get(term)
            if values is None:
                if not (self.has_kind(term, "int") and interval.high - interval.low <= len(excluded)):
                    continue
                values = range(int(interval.low), int(interval.high) + 1)
            elif term not in self.bounds and not excluded and term not in self.kinds and len(self.values[term]) > 1:
                continue
            kind = self.kinds.get(term)
            left = frozenset(
                value
                for value in values
                if value not in excluded
                and (kind is None or is_of_kind(value, kind))
                and ((point := position(value)) is None or interval.has(point))
            )
            _require(bool(left))
            self.values[term] = left
            if len(left) == 1 and not isinstance(term, Const):
                self._equals[term] = Const(next(iter(left)))


def _hull(values: Iterable[Value]) -> Interval | None:
    points = [position(value) for value in values]
    known = [point for point in points if point is not None]
    return Interval(min(known), max(known)) if known and len(known) == len(points) else None


def _require(holds: bool) -> None:
    if not holds:
        raise _ContradictionError
