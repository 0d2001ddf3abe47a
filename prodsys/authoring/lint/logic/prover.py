"""Refutes formulas by splitting them into cases, and shows that a formula follows from a case by matching it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Set
from typing import TypeVar

from prodsys.authoring.lint.logic.cases import Case, Rows
from prodsys.authoring.lint.logic.fixed_values import FixedValues
from prodsys.authoring.lint.logic.formulas import (
    Absent,
    Among,
    App,
    Atom,
    Binding,
    Compare,
    Const,
    Either,
    Formula,
    Literal,
    OfKind,
    Term,
    Var,
    literals_within,
    opposite,
    replaced,
    substituted,
    subterms,
    terms_of,
    variables_of,
)
from prodsys.limits import Budget, Meter, OutOfWork

WORK_PER_QUESTION = 10_000
_LARGEST = 200
_DEEPEST = 3  # negations within negations
Answer = TypeVar("Answer")


class Prover:
    def __init__(self, fixed: FixedValues, budget: Budget) -> None:
        self.fixed = fixed
        self.meter = Meter(budget)

    def attempt(self, question: Callable[[], Answer], size: int = 0) -> Answer | None:
        """None if it takes too much work, which is the same on every run. A `size` in literals allows more."""
        self.meter.cap = self.meter.spent + WORK_PER_QUESTION + 10 * min(size, _LARGEST) ** 2
        try:
            return question()
        except (OutOfWork, RecursionError):
            return None
        finally:
            self.meter.cap = float("inf")

    def refutes(self, formula: Formula) -> bool:
        return bool(self.attempt(lambda: self._is_refuted(formula, 0)))

    def case(self, formula: Formula) -> Case:
        """What holds in all the formula's cases."""
        return Case(tuple(each for each in formula if not isinstance(each, Either)), self.fixed, self.meter)

    def cases(self, formula: Formula, depth: int = 0) -> Iterator[Case]:
        """Those that are not refuted. Wherever the formula holds, one of them does."""
        case = self.case(formula)
        if not case.is_possible or (
            depth < _DEEPEST and any(self._denies(case, each, depth) for each in case.absences)
        ):
            return
        choices = sorted((each for each in formula if isinstance(each, Either)), key=lambda each: len(each.branches))
        if not choices:
            yield case
        for branch in choices[0].branches if choices else ():
            yield from self.cases((*case.literals, *branch, *choices[1:]), depth)

    def matches(self, case: Case, formula: Formula, free: Set[Var], rows: Rows | None = None) -> Iterator[Binding]:
        """Values for the `free` variables under which the formula follows from the case, or from it with other rows."""
        return _Matching(self, case, free, case.rows if rows is None else rows, 0).bindings(formula, {})

    def follows(self, case: Case, literal: Compare | Among | OfKind | Absent, depth: int = 0) -> bool:
        if isinstance(literal, Absent):
            instance = substituted(literal.body, {each: Var(each.name, each.form) for each in literal.own})
            return self._is_refuted(case.literals + instance, depth + 1)
        terms = tuple(map(case.resolved, terms_of(literal)))
        partial = [part for term in terms for part in subterms(term) if isinstance(part, App) and part.is_partial]
        if partial and not set(partial) <= set(case.terms()):
            return False
        if isinstance(literal, OfKind):
            return case.has_kind(terms[0], literal.kind)
        if isinstance(literal, Compare):
            if terms[0] == terms[1]:
                return literal.sign in ("==", "<=")
            if Compare(literal.sign, *terms) in case.tests:
                return True
            if literal.sign in ("==", "!=") and all(isinstance(term, Const) for term in terms):
                return literal.sign == "!="
        return not self.case((*case.literals, opposite(literal))).is_possible

    def _is_refuted(self, formula: Formula, depth: int) -> bool:
        return next(self.cases(formula, depth), None) is None

    def _denies(self, case: Case, absence: Absent, depth: int) -> bool:
        return next(_Matching(self, case, absence.own, case.rows, depth).bindings(absence.body, {}), None) is not None


class _Matching:
    def __init__(self, prover: Prover, case: Case, free: Set[Var], rows: Rows, depth: int) -> None:
        self._prover, self._case, self._free, self._rows, self._depth = prover, case, free, rows, depth

    def bindings(self, formula: Formula, binding: Binding) -> Iterator[Binding]:
        """Definitions and tests go as soon as they can, then facts, negations and choices; last, what is guessed."""
        self._prover.meter.spend(1 + len(formula))
        if not formula:
            yield binding
            return
        if any(isinstance(each, Atom) and each.relation not in self._rows for each in formula):
            return
        ranks = [self._rank(each, binding) for each in formula]
        index = ranks.index(min(ranks))
        literal, rest = formula[index], formula[:index] + formula[index + 1 :]
        if isinstance(literal, Atom):
            for row in dict.fromkeys(self._rows[literal.relation]):
                yield from self._with_row(literal.terms, row, rest, binding)
        elif isinstance(literal, Either):
            for branch in literal.branches:
                yield from self.bindings(branch + rest, binding)
        elif definition := self._definition(literal, binding):
            yield from self.bindings(rest, {**binding, definition[0]: definition[1]})
        elif unbound := self._unbound(literal, binding):
            for term in self._case.terms():
                yield from self.bindings(formula, {**binding, unbound[0]: term})
        else:
            (test,) = substituted((literal,), binding)
            assert not isinstance(test, Atom | Either)
            if self._prover.follows(self._case, test, self._depth):
                yield from self.bindings(rest, binding)

    def _rank(self, literal: Literal, binding: Binding) -> float:
        if isinstance(literal, Atom):
            return 1 + len(self._unbound(literal, binding)) / (len(literal.terms) + 1)
        if isinstance(literal, Either):
            return 4
        if self._unbound(literal, binding):
            return 0 if self._definition(literal, binding) else 5 + isinstance(literal, Absent)
        return 3 if isinstance(literal, Absent) else 0

    def _unbound(self, literal: Literal, binding: Binding) -> list[Var]:
        own = literal.own if isinstance(literal, Absent) else ()
        terms = (term for each in literals_within((literal,)) for term in terms_of(each))
        return [each for each in variables_of(terms) if self._is_open(each, binding) and each not in own]

    def _is_open(self, term: Term, binding: Binding) -> bool:
        return isinstance(term, Var) and term in self._free and term not in binding

    def _definition(self, literal: Literal, binding: Binding) -> tuple[Var, Term] | None:
        """An equation that gives a variable a value, which surely exists."""
        if isinstance(literal, Compare) and literal.sign == "==":
            for variable, value in ((literal.left, literal.right), (literal.right, literal.left)):
                if isinstance(variable, Var) and self._is_open(variable, binding):
                    if not any(self._is_open(part, binding) for part in subterms(value)):
                        value = replaced(value, binding)
                        if self._prover.follows(self._case, Compare("==", value, value)):
                            return variable, value
        return None

    def _with_row(
        self, terms: tuple[Term, ...], row: tuple[Term, ...], rest: Formula, binding: Binding
    ) -> Iterator[Binding]:
        extended = dict(binding)
        for term, value in zip(terms, row, strict=True):
            if isinstance(term, Var) and self._is_open(term, extended):
                extended[term] = value
            elif isinstance(term, App) or isinstance(value, App):
                rest = (Compare("==", term, value), *rest)
            elif self._case.resolved(replaced(term, extended)) != value:
                return
        yield from self.bindings(rest, extended)
