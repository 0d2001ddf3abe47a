"""What a statement's conditions ask of the facts of a case: the tests that are left once its patterns are matched."""

from __future__ import annotations

from collections.abc import Set

from prodsys.authoring.lint.logic.cases import Case, Rows
from prodsys.authoring.lint.logic.formulas import (
    Absent,
    Among,
    App,
    Atom,
    Compare,
    Either,
    Formula,
    Literal,
    Term,
    Var,
    either,
    equalities,
    literals_within,
    opposite,
    replaced,
    substituted,
    subterms,
    terms_of,
    variables_of,
)


def tests_on(case: Case, rows: Rows, formula: Formula, free: Set[Var]) -> Formula | None:
    """Its negations are left out. None unless each pattern has one row to match, and the tests are plain.

    Plain tests that the prover does not refute can be taken to hold of some values.
    """
    rest: list[Literal] = []
    for literal in formula:
        if not isinstance(literal, Atom):
            rest += () if isinstance(literal, Absent) else (literal,)
        elif len(rows.get(literal.relation, ())) == 1:
            rest = [*equalities(literal.terms, rows[literal.relation][0]), *rest]
        else:
            return None
    binding: dict[Var, Term] = {}
    tests: list[Literal] = []
    for literal in rest:
        if not (isinstance(literal, Compare) and literal.sign == "==" and _binds(literal, binding, free)):
            tests.append(literal)
    found = tuple(each for each in substituted(tuple(tests), binding) if not _is_known(case, each))
    literals = list(literals_within(found))
    terms = [term for each in literals for term in terms_of(each)]
    asked = set(variables_of(map(case.expanded, terms)))
    if any(isinstance(each, Atom | Absent) for each in literals) or not asked.isdisjoint(free):
        return None
    for literal in (*literals, *case.literals):
        is_bound = isinstance(literal, Compare) and literal.sign != "!="  # the prover solves no other for a variable
        for term in map(case.expanded, terms_of(literal)):
            if isinstance(term, App) and not asked.isdisjoint(subterms(term)) and not (is_bound and _is_plain(term)):
                return None
    return found


def negation(tests: Formula) -> Formula:
    """A value is taken to be of the kind that a test asks for."""
    ways = [(opposite(each),) for each in tests if isinstance(each, Compare | Among)]
    choices = (each.branches for each in tests if isinstance(each, Either))
    return either([*ways, *(tuple(no for branch in each for no in negation(branch)) for each in choices)])


def _binds(equation: Compare, binding: dict[Var, Term], free: Set[Var]) -> bool:
    for variable, value in ((equation.left, equation.right), (equation.right, equation.left)):
        if isinstance(variable, Var) and variable in free and variable not in binding:
            if free.isdisjoint(subterms(value := replaced(value, binding))):
                binding[variable] = value
                return True
    return False


def _is_known(case: Case, literal: Literal) -> bool:
    if not isinstance(literal, Compare):
        return False
    left, right = case.resolved(literal.left), case.resolved(literal.right)
    return (literal.sign == "==" and left == right) or Compare(literal.sign, left, right) in case.tests


def _is_plain(term: Term) -> bool:
    """One variable at most, which is only added to or scaled."""
    operators = {each.operator for each in subterms(term) if isinstance(each, App)}
    is_divisor = any(
        isinstance(each, App) and each.operator == "/" and variables_of(each.arguments[1:]) for each in subterms(term)
    )
    return operators <= {"+", "-", "*", "/"} and not is_divisor and len(variables_of((term,))) <= 1
