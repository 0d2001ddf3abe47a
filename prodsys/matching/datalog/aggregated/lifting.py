"""Lifting: respells a stratum as clauses that read its relations only by patterns among their own conditions.

Each aggregate over those becomes a relation with a row for each *group*: its outer variables, whether it has a value,
and the value. As in magic sets, a *demand* relation says which groups are wanted. An `or` or `exists` over them becomes
a relation too, and a function is written out in place.
"""

from __future__ import annotations

from enum import Enum, auto
from itertools import count
from typing import NamedTuple

from prodsys.errors import LimitReached
from prodsys.language import nodes
from prodsys.language.analysis import needs, reads, settle, shared, variables
from prodsys.language.node_base import Node
from prodsys.language.nodes import Aggregate, Condition, Conditions, Expression, NumberForm, Pattern, Variable
from prodsys.language.program import Derivation, Program, Stratum
from prodsys.language.transform import Tree, map_children, rewrite
from prodsys.matching.compiler.scopes import with_plain_arguments
from prodsys.matching.context import named

_MOST_CALLS = 2_000  # written out in one stratum
_PARTIAL = ("min", "max", "mean")


class Role(Enum):
    """What a clause's terms are."""

    FACT = auto()  # a row
    DEMAND = auto()  # a row, though one too many would do no harm
    GROUP = auto()  # the outer variables of a group, and then any separator
    ELEMENT = auto()  # a value for a group


class Clause(NamedTuple):
    """The first condition of a `GROUP` or an `ELEMENT` is the demand for its group."""

    role: Role
    relation: str
    terms: tuple[Expression, ...]
    conditions: Conditions
    derivation: Derivation


class Lifted:
    def __init__(self, program: Program, stratum: Stratum) -> None:
        self.clauses: list[Clause] = []
        self.aggregates: dict[str, Aggregate] = {}  # by the relation of its groups
        self._functions, self._own = program.functions, frozenset(stratum.relations)
        self._serial, self._calls = count(1), 0
        for self._derivation in stratum.derivations:
            self._add(Role.FACT, self._derivation.relation, self._derivation.arguments, self._derivation.conditions)

    def _is_recursive(self, part: Tree) -> bool:
        return not self._own.isdisjoint(reads(part, self._functions))

    def _add(self, role: Role, relation: str, terms: tuple[Expression, ...], conditions: Conditions) -> None:
        conditions = with_plain_arguments(conditions)
        parts = [[each] if isinstance(each, Pattern) or not self._is_recursive(each) else [] for each in conditions]
        while not all(parts):
            bound, _ = settle(_joined(parts), frozenset())
            place = next(at for at, each in enumerate(conditions) if not parts[at] and not needs(each, bound))
            parts[place].append(self._condition(conditions[place], parts, parts[place]))
        parts.append([])
        terms = map_children(terms, lambda term: self._value(term, (), parts, parts[-1]))
        self.clauses.append(Clause(role, relation, terms, _joined(parts), self._derivation))

    def _condition(self, condition: Condition, parts: list[list[Condition]], before: list[Condition]) -> Condition:
        """`parts` are the clause's conditions so far. Those that this one comes to need are added to `before`."""
        if not isinstance(condition, nodes.Or | nodes.Exists):
            return map_children(condition, lambda part: self._value(part, (), parts, before))
        demand, name = self._demand(condition.outer, parts), f"choice {next(self._serial)}"
        for branch in condition.branches if isinstance(condition, nodes.Or) else (condition.conditions,):
            self._add(Role.FACT, name, named(condition.outer), (demand, *branch))
        return Pattern(name, named(condition.outer), condition.position)

    def _value(self, node: Node, guards: Conditions, parts: list[list[Condition]], before: list[Condition]) -> Node:
        """It is evaluated only where the `guards` hold."""
        if not self._is_recursive(node):
            return node
        match node:
            case Aggregate():
                return self._aggregate(node, guards, parts, before)
            case nodes.Exists(conditions, outer, position):
                # Whether facts are there may be asked round a shortest path, as a test on their values may not.
                function = "max" if all(isinstance(each, Pattern) for each in conditions) else "count"
                matches = self._value(Aggregate(function, nodes.Literal(1), conditions, outer), guards, parts, before)
                test = nodes.Test(nodes.OperatorChain((">",), (matches, nodes.Literal(0))), position)  # type: ignore[arg-type]
                return nodes.Exists((test,), tuple(variables(test)), position)
            case nodes.Conditional(test, chosen, otherwise) if not self._is_recursive(test):
                opposite = nodes.Not(test.conditions, test.outer, test.position)
                return node.replace(
                    chosen=self._value(chosen, (*guards, test), parts, before),
                    otherwise=self._value(otherwise, (*guards, opposite), parts, before),
                )
        node = map_children(node, lambda part: self._value(part, guards, parts, before))
        if isinstance(node, nodes.Call) and self._is_recursive(node):
            return self._value(self._body(node, guards, before), guards, parts, before)
        return node

    def _aggregate(
        self, node: Aggregate, guards: Conditions, parts: list[list[Condition]], before: list[Condition]
    ) -> Aggregate:
        """What stands for it fails, or raises, only if it is evaluated."""
        separator = () if node.separator is None else (node.separator,)
        outer = tuple(variables((node, guards)))
        demand, name = self._demand(outer, parts), f"aggregate {next(self._serial)}"
        self.aggregates[name] = node
        self._add(Role.GROUP, name, (*named(outer), *separator), (demand,))
        self._add(Role.ELEMENT, name, (node.element,), (demand, *guards, *node.conditions))
        has_value, value = named((f"{name} has a value", f"value of {name}"))
        position = self._derivation.position
        before.append(Pattern(name, (*named(outer), has_value, value), position))
        function = node.function if node.function in _PARTIAL else "the"
        return Aggregate(function, value, (nodes.Test(has_value, position),), (has_value.name, value.name))

    def _demand(self, outer: tuple[str, ...], parts: list[list[Condition]]) -> Pattern:
        """For the values that the conditions so far give to those of these variables that they bind."""
        bound, stuck = settle(_joined(parts), frozenset())
        waiting = {id(condition) for condition, _ in stuck}
        context = tuple(each for each in _joined(parts) if id(each) not in waiting)
        name, terms = f"demand {next(self._serial)}", named(each for each in outer if each in bound)
        self.clauses.append(Clause(Role.DEMAND, name, terms, context, self._derivation))
        return Pattern(name, terms, self._derivation.position)

    def _body(self, call: nodes.Call, guards: Conditions, before: list[Condition]) -> Expression:
        """A function's body, with variables of its own."""
        function, position = self._functions[call.function], self._derivation.position
        self._calls += 1
        if self._calls > _MOST_CALLS:
            raise LimitReached(f"the limit of {_MOST_CALLS:,} calls on the way to an aggregate was reached", position)
        given: dict[str, Variable] = {}
        suffix = f"'{self._calls}"
        for parameter, argument in zip(function.parameters, call.arguments, strict=True):
            if isinstance(argument, Variable):
                given[parameter] = argument
                continue
            if guards:
                test = nodes.Exists(guards, shared(guards, variables(guards)), position)
                argument = nodes.Conditional(test, argument, nodes.Literal(0))
            before.append(nodes.Bind(Variable(parameter + suffix, NumberForm.DEFINITION), argument, position))

        def renamed(node: Node) -> Node:
            if isinstance(node, Variable):
                return given.get(node.name) or node.replace(name=node.name + suffix)
            if isinstance(node, nodes.Scoped):
                names = (given[name].name if name in given else name + suffix for name in node.outer)
                return node.replace(outer=tuple(dict.fromkeys(names)))
            return node

        assert function.body is not None
        return rewrite(function.body, renamed)


def _joined(parts: list[list[Condition]]) -> Conditions:
    return tuple(condition for part in parts for condition in part)
