"""Derived relations that only name a sum of changing facts. Their facts have no bound, so they are unfolded."""

from __future__ import annotations

from typing import NamedTuple

from prodsys.grounding.normal_form.expressions import is_tame
from prodsys.grounding.normal_form.keys import Keys
from prodsys.grounding.normal_form.quantifiers import IsFluent, comparison, distinct
from prodsys.grounding.normal_form.substitution import Names
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Derivation, Program


class _View(NamedTuple):
    """The conditions have one match for each fact."""

    arguments: tuple[Expression, ...]
    conditions: Conditions


class Views:
    def __init__(self, program: Program, keys: Keys, is_fluent: IsFluent) -> None:
        self._relations = program.relations
        self._keys = keys
        self._is_fluent = is_fluent
        self._views: dict[str, _View] = {}

    def __contains__(self, relation: str) -> bool:
        return relation in self._views

    def offer(self, derivation: Derivation) -> None:
        """The only derivation of a relation, in normal form."""
        arguments = tuple(map(self._uncoerced, derivation.arguments))
        if not self._is_fluent(arguments) or not is_tame(arguments):
            return
        plain = {term.name for term in arguments if isinstance(term, Variable)}
        if variables(arguments).keys() <= plain:
            self._views[derivation.relation] = _View(
                arguments, distinct(derivation.conditions, plain, derivation.position)
            )
        elif self._keys.determine(derivation.conditions, plain):
            self._views[derivation.relation] = _View(arguments, derivation.conditions)

    def unfolded(self, condition: Condition, names: Names) -> Conditions:
        if not isinstance(condition, Pattern) or condition.relation not in self._views or condition.alias:
            return (condition,)
        arguments, conditions = self._views[condition.relation]
        given: dict[str, str] = {}
        for own, term in zip(arguments, condition.arguments, strict=True):
            if isinstance(own, Variable) and isinstance(term, Variable) and own.form == term.form:
                given.setdefault(own.name, term.name)
        arguments, conditions = names.copied((arguments, conditions), given)
        for own, term in zip(arguments, condition.arguments, strict=True):
            if isinstance(term, Variable):
                conditions += () if term == own else (nodes.Bind(term, own, condition.position),)
            elif term is not None:
                conditions += (comparison(own, "==", term, condition.position),)
        return conditions

    def _uncoerced(self, term: Expression) -> Expression:
        """Without a conversion that changes no value, or that a count always passes."""
        if isinstance(term, nodes.Coercion):
            kind = self._relations[term.relation].fields[term.column].type
            is_count = isinstance(term.value, nodes.Aggregate) and term.value.function == "count"
            if (isinstance(term.value, Variable) and kind == "any") or (is_count and kind in ("any", "int")):
                return term.value
        return term
