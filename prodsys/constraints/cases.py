"""Splits conditions into those that the matcher can settle and those that wait for the decision variables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Set
from typing import NamedTuple

from prodsys.constraints.rounding import Reader
from prodsys.constraints.terms import Symbolic, Term
from prodsys.errors import InputError
from prodsys.language import nodes
from prodsys.language.analysis import binds, called, settle, variables, walk
from prodsys.language.nodes import Condition, Conditions, Expression, Pattern, Variable
from prodsys.matching.queries import Matcher, Origin, Query, named

Bindings = Mapping[str, Term]


def is_arithmetic(node: Expression) -> bool:
    """As an operand of a decision it is worked out exactly, though it has no decision in it."""
    if isinstance(node, nodes.Chain):
        return node.operators[0] not in (*nodes.COMPARISONS, "and", "or")
    return isinstance(node, nodes.Unary) and node.operator != "not"


class Split(NamedTuple):
    """For each row of `query`, which extends `given` to `names`: bind the `definitions`, and then each of the
    `guards` must hold, and each pair in `lookups` must be equal. Those are the arguments of patterns."""

    given: tuple[str, ...]
    names: tuple[str, ...]
    query: Query
    definitions: tuple[nodes.Bind, ...]
    guards: Conditions
    lookups: tuple[tuple[Expression, str], ...]


class Splitter:
    """Nodes are known by their identity, which is quick; the program keeps them alive."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher
        self.read = Reader(matcher.program).read
        self._facts: dict[int, tuple[object, bool, tuple[str, ...]]] = {}
        self._queries: dict[int, Query] = {}
        self._splits: dict[tuple[int, tuple[str, ...], tuple[str, ...]], tuple[Conditions, Split]] = {}

    def is_open(self, node: object, bindings: Bindings) -> bool:
        """Whether it depends on a decision variable."""
        _, mentions, names = self._about(node)
        return mentions or any(isinstance(bindings.get(name), Symbolic) for name in names)

    def value(self, node: Expression, bindings: Bindings, origin: Origin) -> Term:
        """The value of an expression that is not open."""
        if isinstance(node, nodes.Literal):
            return node.value
        names = self._about(node)[2]
        if id(node) not in self._queries:
            self._queries[id(node)] = self._matcher.query(origin, named(names), (), (node,))
        return next(self._queries[id(node)]((tuple([bindings[name] for name in names]),)))[0]

    def cases(
        self, conditions: Conditions, bindings: Bindings, origin: Origin
    ) -> Iterator[tuple[dict[str, Term], Split]]:
        open_names = tuple([name for name, term in bindings.items() if isinstance(term, Symbolic)])
        key = id(conditions), tuple(bindings), open_names
        if key not in self._splits:
            self._splits[key] = conditions, self._split(conditions, bindings.keys(), set(open_names), origin)
        split = self._splits[key][1]
        for row in split.query((tuple([bindings[name] for name in split.given]),)):
            yield {**bindings, **dict(zip(split.names, row, strict=True))}, split

    def _about(self, node: object) -> tuple[object, bool, tuple[str, ...]]:
        if id(node) not in self._facts:
            bodies = tuple(function.body for function in called(node, self._matcher.program.functions))
            mentions = any(type(each) is nodes.Decision for each in walk((node, bodies)))
            self._facts[id(node)] = node, mentions, tuple(variables(node))
        return self._facts[id(node)]

    def _split(self, conditions: Conditions, bound: Set[str], open_names: set[str], origin: Origin) -> Split:
        def is_open(node: object) -> bool:
            return self._about(node)[1] or not open_names.isdisjoint(self._about(node)[2])

        given = tuple(name for name in bound if name not in open_names)
        listed = binds(
            c
            for c in conditions
            if isinstance(c, Pattern) or (isinstance(c, nodes.Member | nodes.Or) and not is_open(c))
        )
        definitions: list[nodes.Bind] = []
        while fresh := [
            c
            for c in conditions
            if isinstance(c, nodes.Bind) and c.variable.name not in {*bound, *listed, *open_names} and is_open(c.value)
        ]:
            ready = (c for c in fresh if variables(c.value).keys().isdisjoint(binds(fresh)))
            definitions.append(next(ready, fresh[0]))
            open_names.add(definitions[-1].variable.name)
        fixed: list[Condition] = []
        guards = []
        lookups: list[tuple[Expression, str]] = []
        for condition in (c for c in conditions if not any(c is each for each in definitions)):
            if not is_open(condition):
                fixed.append(condition)
            elif isinstance(condition, Pattern):
                arguments = list(condition.arguments)
                for column, term in enumerate(arguments):
                    if term is not None and is_open(term):
                        arguments[column] = stand_in = Variable(f"looked up {len(bound)}.{len(lookups)}")
                        lookups.append((term, stand_in.name))
                fixed.append(condition._replace(arguments=tuple(arguments)))
            else:
                guards.append(condition)
        names = tuple(binds(fixed))
        for condition, missing in settle(tuple(fixed), set(given))[1] + [
            (guard, [name for name in variables(guard) if name not in {*bound, *names, *open_names}])
            for guard in guards
        ]:
            if missing:
                hint = "let it range over a fixed set, and test it against the decision variable"
                raise InputError(f"the values of {missing[0]} depend on a decision variable", condition.position, hint)
        query = self._matcher.query(origin, named(given), tuple(fixed), named(names), in_order=True)
        return Split(given, names, query, tuple(definitions), tuple(guards), tuple(lookups))
