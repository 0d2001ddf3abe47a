"""Resolves the typed parameters of operators and methods."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from prodsys.language import nodes
from prodsys.language.program import BUILTIN_TYPES
from prodsys.language.resolve.effects import EffectResolver
from prodsys.language.resolve.scopes import Scope
from prodsys.language.syntax.tree import ParseNode

Parameters = Iterable[Sequence[ParseNode]]  # each a variable and its annotation


class ParameterResolver(EffectResolver):
    def typed_conditions(
        self, parameters: Parameters, body: Sequence[ParseNode], scope: Scope
    ) -> tuple[nodes.Conditions, Scope]:
        """The parameters' types, and then the body's conditions."""
        tests, listed = self._types(parameters)
        conditions, scope = self.conditions([*listed, *body], scope)
        members = (c.replace(is_type=True) if isinstance(c, nodes.Member) else c for c in conditions[: len(listed)])
        return (*tests, *members, *conditions[len(listed) :]), scope

    def unbound_parameters(self, parameters: Parameters, body: Sequence[ParseNode]) -> tuple[str, ...]:
        """Those that neither a type with members nor a condition gives values."""
        pairs = list(parameters)
        scope = Scope().extended([*self._types(pairs)[1], *body], self.is_pattern)
        return tuple(variable.text for variable, _ in pairs if variable.text not in scope)

    def _types(self, parameters: Parameters) -> tuple[list[nodes.Test], list[ParseNode]]:
        """A built-in type has no list of members, so it tests a parameter and cannot bind it. Any other is an `in`."""
        tests, listed = [], []
        for variable, annotation in parameters:
            for kind in annotation.children:
                if kind.kind == "NAME" and kind.text in BUILTIN_TYPES and kind.text not in self.names.types:
                    tests.append(self._type_test(variable, kind))
                else:
                    parts = [variable, ParseNode("in", variable.offset), kind]
                    listed.append(ParseNode("comparison", variable.offset, "", parts, end=kind.end))
        return tests, listed

    def _type_test(self, variable: ParseNode, kind: ParseNode) -> nodes.Test:
        arguments = (
            nodes.Variable(variable.text, span=self.span(variable)),
            nodes.Literal(kind.text, span=self.span(kind)),
        )
        span = self.span(variable, kind)
        return nodes.Test(nodes.Call("has_type", arguments, True, span=span), self.at(variable), span=span)
