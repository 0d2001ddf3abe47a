"""Translates a derived fact to the conditions of its `derive` statements, which hold just when it does."""

from __future__ import annotations

from collections.abc import Iterable

from prodsys.authoring.lint.logic.fixed_values import FixedValues
from prodsys.authoring.lint.logic.formulas import Formula, Term, either, equalities
from prodsys.authoring.lint.logic.translation import Scope, Translator
from prodsys.language import nodes
from prodsys.language.times import DateTime

_MOST_BRANCHES = 6
_MOST_UNFOLDED = 12  # statements, for one list of conditions


class Unfolding(Translator):
    """The `kept` relations are left as they are."""

    def __init__(self, fixed: FixedValues, kept: Iterable[str] = ()) -> None:
        super().__init__(fixed)
        self._kept = set(kept)
        self.unfolded = 0

    def atom(self, relation: str, terms: tuple[Term, ...]) -> Formula:
        statements = self.fixed.derivations.get(relation, ())
        is_small = 0 < len(statements) <= min(_MOST_BRANCHES, _MOST_UNFOLDED - self.unfolded)
        if (
            not is_small
            or relation in self._kept
            or not all(_is_kept(a) for each in statements for a in each.arguments)
        ):
            return super().atom(relation, terms)
        self.unfolded += len(statements)
        self._kept.add(relation)
        branches = []
        for statement in statements:
            scope = Scope()
            body = self.conjunction(statement.conditions, scope)
            branches.append(body + equalities(terms, (self.term(each, scope) for each in statement.arguments)))
        self._kept.remove(relation)
        return either(branches)


def _is_kept(argument: nodes.Expression) -> bool:
    """Whether the fact has the very value that is written. A field may convert any other."""
    plain = argument.value if isinstance(argument, nodes.Coercion) else argument
    if isinstance(plain, nodes.Literal):
        return type(plain.value) not in (float, DateTime)
    return isinstance(plain, nodes.Variable)
