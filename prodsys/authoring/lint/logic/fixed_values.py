"""What the text fixes whatever the data: the values of constants, the members of types, and what fields hold."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from prodsys.authoring.lint.logic.formulas import Among, App, Compare, Const, Formula, OfKind, Term, Var, substituted
from prodsys.errors import Position, RunError, Source
from prodsys.graphs import components
from prodsys.language import nodes
from prodsys.language.program import Derivation, Field, Program
from prodsys.language.resolve.draft import ConstantDefinition, TypePart
from prodsys.language.times import DateTime
from prodsys.language.transform import walk
from prodsys.language.values import FALSE, TRUE, Value
from prodsys.limits import Budget, Meter

if TYPE_CHECKING:
    from prodsys.matching.queries import Matcher

_MOST_LISTED = 2_000  # members of a range that stands beside others in a type
_PURE = (nodes.Literal, nodes.OperatorChain, nodes.Unary)
OF_TEXT = frozenset("len lower upper contains starts_with ends_with".split())
Members = frozenset[Value] | range


class FixedValues:
    def __init__(self, program: Program, budget: Budget) -> None:
        self.program = program
        self._budget = budget
        self._constants: dict[str, Value] = {}
        self._members: dict[str, Members] = {}
        self._field_facts: dict[str, tuple[tuple[Var, ...], Formula]] = {}
        self.derivations: dict[str, list[Derivation]] = {}
        for stratum in program.strata:
            for derivation in stratum.derivations:
                self.derivations.setdefault(derivation.relation, []).append(derivation)
        constants = {name: node for name, node in program.definitions if isinstance(node, ConstantDefinition)}
        uses = {name: [n.name for n in walk(node) if type(n) is nodes.Constant] for name, node in constants.items()}
        for name, *_ in components(uses):
            if found := self.value(constants[name].value):
                self._constants[name] = found.value
        types: dict[str, list[TypePart]] = {}
        for name, node in program.definitions:
            if name and isinstance(node, TypePart):
                types.setdefault(name, []).append(node)
        uses = {name: [n.name for n in walk(tuple(p)) if type(n) is nodes.TypeSet] for name, p in types.items()}
        for name, *_ in components(uses):
            if members := self._union(types[name]):
                self._members[name] = members

    def value(self, expression: nodes.Expression) -> Const | None:
        """Of an expression of literals, constants and built-in functions."""
        if isinstance(expression, nodes.Literal):
            return Const(expression.value)
        if isinstance(expression, nodes.Coercion):
            return self.value(expression.value)
        if isinstance(expression, nodes.Constant):
            return Const(self._constants[expression.name]) if expression.name in self._constants else None
        for node in walk(expression):
            is_known = type(node) is nodes.Constant and node.name in self._constants
            if not (is_known or isinstance(node, _PURE) or (type(node) is nodes.Call and node.builtin)):
                return None
        from prodsys.matching.context import Origin

        with suppress(RunError):
            return Const(self._matcher.value(Origin("a constant", Position(Source("", ""), 0)), expression))
        return None

    def of_text(self, call: App) -> Const | None:
        """The value of a function of strings, if they are known. Unlike a number, a string has one form."""
        texts = [each.value for each in call.arguments if isinstance(each, Const) and isinstance(each.value, str)]
        is_known = len(texts) == len(call.arguments)
        return self.value(nodes.Call(call.operator, tuple(map(nodes.Literal, texts)), True)) if is_known else None

    def membership(self, term: Term, name: str) -> Formula | None:
        """None if data, or a file that is not here, may decide the type's members."""
        members = self._members.get(name)
        if isinstance(members, range):
            low, high = Const(members.start), Const(members.stop - 1)
            return OfKind(term, "int"), Compare("<=", low, term), Compare("<=", term, high)
        return None if members is None else (Among(term, members),)

    def about_fact(self, relation: str, terms: Sequence[Term]) -> Formula:
        """What holds of any fact of a relation."""
        if relation not in self._field_facts:
            fields = self.program.relations[relation].fields if relation in self.program.relations else ()
            row = tuple(Var() for _ in fields)
            typed = (each for field, term in zip(fields, row, strict=True) for each in self._typed(field, term))
            self._field_facts[relation] = row, (*typed, *self._derivable(relation, row))
        row, formula = self._field_facts[relation]
        return substituted(formula, dict(zip(row, terms, strict=True))) if formula else ()

    def _typed(self, field: Field, term: Term) -> Formula:
        formula: Formula = ()
        if field.has_members:
            formula = self.membership(term, field.type) or ()
        elif field.type == "bool":
            formula = (Among(term, frozenset((FALSE, TRUE))),)
        elif field.value_type:
            formula = (OfKind(term, "int" if field.type == "int" else field.value_type.kind),)
        if field.default is None or self.value(field.default) not in (None, Const(None)):
            return formula
        return tuple(Among(term, each.values | {None}) for each in formula if isinstance(each, Among))

    def _derivable(self, relation: str, row: Sequence[Term]) -> Iterator[Among]:
        for column, term in enumerate(row if relation in self.derivations else ()):
            heads = [each.arguments[column] for each in self.derivations[relation]]
            plain = [head.value if isinstance(head, nodes.Coercion) else head for head in heads]
            values = [each.value for each in plain if isinstance(each, nodes.Literal)]  # a constant may be a switch
            if len(values) == len(heads) and not any(type(value) in (float, DateTime) for value in values):
                yield Among(term, frozenset(values))  # a field may hold the others as another value

    def _union(self, parts: Sequence[TypePart]) -> Members | None:
        sets = [self._listed(part.members) for part in parts]
        if len(sets) == 1:
            return sets[0]
        if any(each is None or (isinstance(each, range) and each[_MOST_LISTED:]) for each in sets):
            return None
        return frozenset(value for each in sets for value in each or ())

    def _listed(self, members: nodes.ValueSet | nodes.Aggregate) -> Members | None:
        if isinstance(members, nodes.TypeSet):
            return self._members.get(members.name)
        if isinstance(members, nodes.Aggregate):
            return None
        items = members.items if isinstance(members, nodes.ListOf) else (members.low, members.high)
        values = [found.value for found in map(self.value, items) if found]
        if len(values) < len(items):
            return None
        if isinstance(members, nodes.ListOf):
            return frozenset(values)
        return range(values[0], values[1] + 1) if all(type(value) is int for value in values) else None

    @cached_property
    def _matcher(self) -> Matcher:
        from prodsys.database.tables import Database
        from prodsys.matching.queries import Matcher

        return Matcher(self.program.replace(constants=self._constants), Database(Meter(self._budget)))
