"""Terms and formulas: conditions without their spelling. A formula is a conjunction of literals."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from prodsys.language.values import Value


class Var:
    """Equal only to itself, so two translations of one statement share none."""

    __slots__ = ("form", "name")

    def __init__(self, name: str = "_", form: Hashable = None) -> None:
        self.name = name
        self.form = form

    def __repr__(self) -> str:
        return self.name


class Const(NamedTuple):
    value: Value


class App(NamedTuple):
    """An operator or a built-in function on arguments; or, as `OPAQUE`, any other function of them.

    `detail` has whatever else its value depends on, such as whether an argument is 2 or 2.0. A partial one may have no
    value, which makes its condition false.
    """

    operator: str
    arguments: tuple[Term, ...]
    detail: Hashable = None
    is_partial: bool = False


Term: TypeAlias = Var | Const | App
OPAQUE, COUNT = "opaque", "count"


class Atom(NamedTuple):
    relation: str
    terms: tuple[Term, ...]


class Compare(NamedTuple):
    sign: str  # ==, !=, < or <=
    left: Term
    right: Term


class Among(NamedTuple):
    term: Term
    values: frozenset[Value]
    holds: bool = True


class OfKind(NamedTuple):
    term: Term
    kind: str  # "int", or the kind of a `ValueType`


class Either(NamedTuple):
    branches: tuple[Formula, ...]


class Absent(NamedTuple):
    """No values of its `own` variables satisfy the body."""

    body: Formula
    own: frozenset[Var]


Literal: TypeAlias = Atom | Compare | Among | OfKind | Either | Absent
Formula: TypeAlias = tuple[Literal, ...]
Binding: TypeAlias = Mapping[Var, Term]

NEVER: Formula = (Either(()),)
_OPPOSITES = {"==": "!=", "!=": "==", "<": "<=", "<=": "<"}


def compare(sign: str, left: Term, right: Term) -> Compare:
    return Compare(sign.replace(">", "<"), right, left) if ">" in sign else Compare(sign, left, right)


def opposite(literal: Compare | Among) -> Compare | Among:
    """Its negation, where its terms have values."""
    if isinstance(literal, Among):
        return literal._replace(holds=not literal.holds)
    return Compare(_OPPOSITES[literal.sign], literal.right, literal.left)


def either(branches: Iterable[Formula]) -> Formula:
    kept = tuple(branch for branch in branches if branch != NEVER)
    return kept[0] if len(kept) == 1 else (Either(kept),)


def equalities(ones: Iterable[Term], others: Iterable[Term]) -> Formula:
    return tuple(Compare("==", one, other) for one, other in zip(ones, others, strict=True))


def subterms(term: Term) -> Iterator[Term]:
    yield term
    if isinstance(term, App):
        for argument in term.arguments:
            yield from subterms(argument)


def literals_within(formula: Formula) -> Iterator[Literal]:
    """At any depth."""
    for literal in formula:
        yield literal
        if isinstance(literal, Either):
            for branch in literal.branches:
                yield from literals_within(branch)
        elif isinstance(literal, Absent):
            yield from literals_within(literal.body)


def terms_of(literal: Literal) -> tuple[Term, ...]:
    """Its own, and not those of a formula within it."""
    if isinstance(literal, Atom):
        return literal.terms
    if isinstance(literal, Compare):
        return literal.left, literal.right
    return (literal.term,) if isinstance(literal, Among | OfKind) else ()


def variables_of(terms: Iterable[Term]) -> list[Var]:
    return [part for term in terms for part in subterms(term) if isinstance(part, Var)]


def is_partial(term: Term) -> bool:
    return any(isinstance(part, App) and part.is_partial for part in subterms(term))


def replaced(term: Term, binding: Binding) -> Term:
    if isinstance(term, App):
        return term._replace(arguments=tuple(replaced(each, binding) for each in term.arguments))
    return binding.get(term, term) if isinstance(term, Var) else term


def substituted(formula: Formula, binding: Binding) -> Formula:
    return tuple(_substituted(literal, binding) for literal in formula)


def _substituted(literal: Literal, binding: Binding) -> Literal:
    if isinstance(literal, Atom):
        return Atom(literal.relation, tuple(replaced(term, binding) for term in literal.terms))
    if isinstance(literal, Compare):
        return Compare(literal.sign, replaced(literal.left, binding), replaced(literal.right, binding))
    if isinstance(literal, Either):
        return Either(tuple(substituted(branch, binding) for branch in literal.branches))
    if isinstance(literal, Absent):
        return Absent(substituted(literal.body, binding), literal.own)
    return literal._replace(term=replaced(literal.term, binding))


def skeleton(term: Term) -> Hashable:
    """The term without the names of its variables."""
    if isinstance(term, App):
        return term.operator, term.detail, *map(skeleton, term.arguments)
    return None if isinstance(term, Var) else term
