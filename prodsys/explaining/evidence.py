"""The facts that make conditions hold."""

from __future__ import annotations

from collections.abc import Container, Iterator
from itertools import islice
from typing import Any

from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.values import Fact
from prodsys.matching.blame import Bindings
from prodsys.matching.delta_rules import guarded
from prodsys.matching.ordered import layout_of
from prodsys.matching.queries import Matcher, Origin, named

_CASES = 10  # of an aggregate or a `forall`


class Evidence:
    """Uses of the `guards` relations must pass their guard functions."""

    def __init__(self, matcher: Matcher, origin: Origin, guards: Container[str] = ()) -> None:
        self._matcher = matcher
        self._origin = origin
        self._guards = guards

    def matches(self, conditions: Conditions, given: Bindings) -> Iterator[tuple[Bindings, list[Fact]]]:
        """Each match's bindings, and the facts of its top-level patterns."""
        layout = layout_of(conditions, given, self._matcher.program)
        names = list(dict.fromkeys(given) | variables(layout.conditions))
        query = self._matcher.query(self._origin, named(given), guarded(layout.conditions, self._guards), named(names))
        for row in query((tuple(given.values()),)):
            found = dict(zip(names, row, strict=True))
            facts = [
                (pattern.relation, found.pop(fact)) for pattern, fact in zip(layout.patterns, layout.facts, strict=True)
            ]
            yield {name: value for name, value in found.items() if name.startswith("?")}, facts

    def cases(self, conditions: Conditions, given: Bindings, most: int) -> list[Fact]:
        """The facts, nested ones included, of the first few matches."""
        found = list(islice(self.matches(conditions, given), most))
        return [fact for bindings, facts in found for fact in (*facts, *self.nested(conditions, bindings))]

    def nested(self, conditions: Conditions, bindings: Bindings) -> list[Fact]:
        """The facts behind conditions that hold, other than those of their top-level patterns."""
        return [fact for condition in conditions for fact in self._behind(condition, bindings)]

    def _behind(self, condition: Condition, bindings: Bindings) -> list[Fact]:
        shared = {name: bindings[name] for name in variables(condition)}
        match condition:
            case nodes.Not():
                return []
            case nodes.Or(branches):
                holding = (branch for branch in branches if next(self.matches(branch, shared), None))
                return self.cases(next(holding, ()), shared, 1)
            case nodes.Forall(left, right):
                found = list(islice(self.matches(left, shared), _CASES))
                outer = {*condition.outer, *variables(left)}
                return [
                    fact
                    for case, facts in found
                    for fact in (*facts, *self.cases(right, {name: case[name] for name in case if name in outer}, 1))
                ]
        return self.in_values(condition, shared)

    def in_values(self, node: Any, bindings: Bindings) -> list[Fact]:
        """The facts that the aggregates, tests and functions within a node read."""
        if isinstance(node, nodes.Aggregate | nodes.Exists):
            most = _CASES if isinstance(node, nodes.Aggregate) else 1
            return self.cases(node.conditions, {name: bindings[name] for name in node.outer}, most)
        if isinstance(node, nodes.Choice):
            holds = next(self.matches((node.test,), bindings), None)
            return self.in_values((node.test, node.chosen if holds else node.otherwise), bindings)
        if not isinstance(node, tuple) or isinstance(node, nodes.Literal | nodes.Variable):
            return []
        found = [fact for part in node for fact in self.in_values(part, bindings)]
        if isinstance(node, nodes.Call) and not node.builtin:
            function = self._matcher.program.functions[node.function]
            query = self._matcher.query(self._origin, named(bindings), (), node.arguments)
            arguments = next(query((tuple(bindings.values()),)))
            found += self.in_values(function.body, dict(zip(function.parameters, arguments, strict=True)))
        return found
