"""Support: the facts that make conditions hold."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import islice

from prodsys.errors import RunError
from prodsys.language import nodes
from prodsys.language.analysis import variables
from prodsys.language.askables import is_guard
from prodsys.language.nodes import Condition, Conditions
from prodsys.language.printing import Printer
from prodsys.language.transform import Tree, children
from prodsys.language.values import Fact, Row
from prodsys.matching.context import Origin, Query, named
from prodsys.matching.failing_condition import Bindings, with_named_facts
from prodsys.matching.queries import Matcher

_CASES = 10  # of an aggregate or a `forall`
_MOST_COUNTED = 1_000_000  # matches that are left out, in one explanation
_ALWAYS_COUNTED = 100

Queries = dict[tuple[object, ...], tuple[Conditions, list[str], list[nodes.Pattern], Query]]
Case = tuple[Bindings, list[Fact]]  # a match's bindings, and the facts of its top-level patterns


class OmissionCounter:
    """Counts what an explanation leaves out. Past a limit it gives a lower bound, as counting takes time."""

    def __init__(self) -> None:
        self._left = _MOST_COUNTED

    def more(self, rest: Iterator[object], noun: str, plural: str) -> str:
        """`and 4 more matches`; empty if there are none."""
        most, number = max(self._left, _ALWAYS_COUNTED), 0
        try:
            for _ in islice(rest, most + 1):
                number += 1
        except RunError:  # a run may have stopped at the first match
            return f"and perhaps more {plural}"
        self._left -= number
        return and_more(number, noun, plural, is_exact=number <= most) if number else ""


def and_more(number: int, noun: str, plural: str, is_exact: bool = True) -> str:
    return f"and {'' if is_exact else 'at least '}{number:,} more {noun if number == 1 else plural}"


class Support:
    """`omitted` says what has been left out. Those of one explanation may share their `omissions` and `queries`."""

    def __init__(
        self,
        matcher: Matcher,
        origin: Origin,
        omissions: OmissionCounter | None = None,
        queries: Queries | None = None,
        every_branch: bool = False,
    ) -> None:
        self._matcher = matcher
        self._origin, self._every_branch = origin, every_branch
        self._omissions = omissions or OmissionCounter()
        self._queries = {} if queries is None else queries
        self.omitted: dict[str, None] = {}

    def matches(self, conditions: Conditions, given: Bindings) -> Iterator[Case]:
        rows, case_of = self._rows(conditions, given)
        return map(case_of, rows)

    def first(self, conditions: Conditions, given: Bindings, most: int) -> tuple[list[Case], str]:
        """The first few matches, and words for the rest, if there are any."""
        rows, case_of = self._rows(conditions, given)
        return list(map(case_of, islice(rows, most))), self._omissions.more(rows, "match", "matches")

    def _rows(self, conditions: Conditions, given: Bindings) -> tuple[Iterator[Row], Callable[[Row], Case]]:
        key = self._matcher, self._origin.owner, id(conditions), *given
        if key not in self._queries:
            with_names = with_named_facts(conditions)
            names = list(dict.fromkeys(given) | variables(with_names))
            patterns = [each for each in with_names if type(each) is nodes.Pattern]
            query = self._matcher.query(self._origin, named(given), with_names, named(names))
            self._queries[key] = conditions, names, patterns, query
        _, names, patterns, query = self._queries[key]

        def case_of(row: Row) -> Case:
            found = dict(zip(names, row, strict=True))
            facts = [(pattern.relation, found[pattern.alias.name]) for pattern in patterns if pattern.alias]
            return {name: value for name, value in found.items() if name.startswith("?")}, facts

        return query((tuple(given.values()),)), case_of

    def facts_of(self, conditions: Conditions, cases: list[Case]) -> list[Fact]:
        """Nested ones included."""
        return [fact for bindings, facts in cases for fact in (*facts, *self.nested(conditions, bindings))]

    def _witness(self, conditions: Conditions, given: Bindings) -> list[Fact]:
        """The facts of one match, where one is all that is needed."""
        return self.facts_of(conditions, list(islice(self.matches(conditions, given), 1)))

    def nested(self, conditions: Conditions, bindings: Bindings) -> list[Fact]:
        """The facts behind conditions that hold, other than those of their top-level patterns."""
        return [fact for each in conditions if not is_guard(each) for fact in self._behind(each, bindings)]

    def _behind(self, condition: Condition, bindings: Bindings) -> list[Fact]:
        shared = {name: bindings[name] for name in variables(condition)}
        match condition:
            case nodes.Not():
                return []
            case nodes.Or(branches):
                holding = (branch for branch in branches if next(self.matches(branch, shared), None))
                shown = islice(holding, None if self._every_branch else 1)
                return [fact for branch in shown for fact in self._witness(branch, shared)]
            case nodes.Forall(left, right):
                found, more = self.first(left, shared, _CASES)
                if more:
                    self.omitted[f"{more} of {Printer(self._matcher.program, shared).condition(condition)}"] = None
                outer = {*condition.outer, *variables(left)}
                return [
                    fact
                    for case, facts in found
                    for fact in (
                        *facts,
                        *self.nested(left, case),
                        *self._witness(right, {name: case[name] for name in case if name in outer}),
                    )
                ]
        return self.in_values(condition, shared)

    def in_values(self, node: Tree, bindings: Bindings) -> list[Fact]:
        """The facts that the aggregates, tests and functions within a node read."""
        if isinstance(node, nodes.Exists):
            return self._witness(node.conditions, {name: bindings[name] for name in node.outer})
        if isinstance(node, nodes.Aggregate):
            outer = {name: bindings[name] for name in node.outer}
            cases, more = self.first(node.conditions, outer, _CASES)
            if more:
                self.omitted[f"{more} of {Printer(self._matcher.program, outer).expression(node)}"] = None
            values = [fact for case, _ in cases for fact in self.in_values(node.element, case)]
            return [*self.facts_of(node.conditions, cases), *values]
        if isinstance(node, nodes.Conditional):
            holds = next(self.matches((node.test,), bindings), None)
            return self.in_values((node.test, node.chosen if holds else node.otherwise), bindings)
        found = [fact for part in children(node) for fact in self.in_values(part, bindings)]
        if isinstance(node, nodes.Call) and not node.builtin:
            function = self._matcher.program.functions[node.function]
            query = self._matcher.query(self._origin, named(bindings), (), node.arguments)
            arguments = next(query((tuple(bindings.values()),)))
            found += self.in_values(function.body, dict(zip(function.parameters, arguments, strict=True)))
        return found
