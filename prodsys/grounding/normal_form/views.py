"""Unfolds derived relations: those that hold a changing sum or number, and the static part of one that is negated."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

from prodsys.grounding.normal_form.expressions import is_tame
from prodsys.grounding.normal_form.keys import Keys
from prodsys.grounding.normal_form.quantifiers import IsFluent, comparison, distinct, none
from prodsys.grounding.normal_form.substitution import Names
from prodsys.grounding.numeric.dependencies import Write, computed_columns, writes_by_relation
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.language.program import Derivation, Program


class _View(NamedTuple):
    """The head and the body of a derivation. That of a sum has one match for each fact."""

    arguments: tuple[Expression, ...]
    conditions: Conditions


class Views:
    def __init__(self, program: Program, keys: Keys, is_fluent: IsFluent) -> None:
        self._program, self._relations = program, program.relations
        self._keys = keys
        self._is_fluent = is_fluent
        self._views: dict[str, _View] = {}
        self._static_parts: dict[str, list[_View]] = {}

    def __contains__(self, relation: str) -> bool:
        return relation in self._views

    def offer(self, derivations: tuple[Derivation, ...]) -> None:
        """Those of one relation that is not recursive, in normal form."""
        for derivation in derivations:
            arguments, conditions = tuple(map(self._uncoerced, derivation.arguments)), derivation.conditions
            if not is_tame(arguments):
                continue
            plain = {term.name for term in arguments if isinstance(term, Variable)}
            carried = self._carried(conditions) & variables(arguments).keys() if len(derivations) == 1 else set()
            if carried and self._keys.determine(conditions, plain - carried):
                self._views[derivation.relation] = _View(arguments, conditions)
            elif not self._is_fluent(arguments):
                match conditions:
                    case (nodes.Or(branches),):
                        bodies = branches
                    case _:
                        bodies = (conditions,)
                static = (_View(arguments, body) for body in bodies if not self._is_fluent(body))
                self._static_parts.setdefault(derivation.relation, []).extend(static)
            elif len(derivations) == 1 and variables(arguments).keys() <= plain:
                self._views[derivation.relation] = _View(arguments, distinct(conditions, plain, derivation.position))
            elif len(derivations) == 1 and self._keys.determine(conditions, plain):
                self._views[derivation.relation] = _View(arguments, conditions)

    def unfolded(self, condition: Condition, names: Names) -> Conditions:
        if isinstance(condition, Pattern) and condition.relation in self._views and not condition.alias:
            return _applied(self._views[condition.relation], condition, names)
        return (condition,)

    def implied(self, condition: Condition, names: Names) -> Conditions:
        """Static conditions that follow from a negation, which reachability itself ignores."""
        match condition:
            case nodes.Not((*before, Pattern(relation, terms, _, None) as pattern), outer, position):
                if relation in self._static_parts and not self._is_fluent((*before, terms)):
                    parts = (_applied(part, pattern, names) for part in self._static_parts[relation])
                    return tuple(none((*before, *part), outer, position) for part in parts)
        return ()

    def _carried(self, conditions: Conditions) -> set[str]:
        """The variables whose values come from numbers that steps compute."""
        found: set[str] = set()
        for pattern in (each for each in conditions if isinstance(each, Pattern) and each.relation in self._writes):
            terms = [pattern.arguments[column] for column in computed_columns(self._writes[pattern.relation])]
            found.update(variables((*terms, pattern.alias if terms else None)))
        for bind in 2 * [each for each in conditions if isinstance(each, nodes.Bind)]:
            if not found.isdisjoint(variables(bind.value)):
                found.add(bind.variable.name)
        return found

    @cached_property
    def _writes(self) -> dict[str, list[Write]]:
        return {} if self._program.players else writes_by_relation(self._program)

    def _uncoerced(self, term: Expression) -> Expression:
        """Without a conversion that changes no value, or that a count always passes."""
        if isinstance(term, nodes.Coercion):
            field = self._relations[term.relation].fields[term.column]
            kind = "decimal" if field.is_decimal else field.type
            is_count = isinstance(term.value, nodes.Aggregate) and term.value.function == "count"
            if (isinstance(term.value, Variable) and kind == "any") or (is_count and kind in ("any", "int")):
                return term.value
        return term


def _applied(view: _View, pattern: Pattern, names: Names) -> Conditions:
    given: dict[str, str] = {}
    for own, term in zip(view.arguments, pattern.arguments, strict=True):
        if isinstance(own, Variable) and isinstance(term, Variable) and own.form == term.form:
            given.setdefault(own.name, term.name)
    arguments, conditions = names.copied((view.arguments, view.conditions), given)
    for own, term in zip(arguments, pattern.arguments, strict=True):
        if isinstance(term, Variable):
            conditions += () if term == own else (nodes.Bind(term, own, pattern.position),)
        elif term is not None and isinstance(own, Variable):
            conditions += (nodes.Bind(own, term, pattern.position),)
        elif term is not None:
            conditions += (comparison(own, "==", term, pattern.position),)
    return conditions
